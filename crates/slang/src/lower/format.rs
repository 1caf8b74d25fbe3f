//! Writes `printf`'s strings into its format, so that only numbers are left for a device to send.

pub(super) struct Format {
    done: String,
    rest: String,
    /// How many more numbers the last conversion takes.
    owed: usize,
}

impl Format {
    pub fn new(text: String) -> Format {
        Format { done: String::new(), rest: text, owed: 0 }
    }

    pub fn pass_number(&mut self) {
        if self.owed == 0 {
            let conversion = self.take_conversion();
            let components = conversion.split_once('v').map_or(1, |(_, rest)| leading_number(rest));
            self.owed = components.max(1) + conversion.matches('*').count();
            self.done += &conversion;
        }
        self.owed -= 1;
    }

    pub fn insert_string(&mut self, string: &str) -> Result<(), &'static str> {
        if self.owed > 0 {
            return Err(
                "`printf` needs a number in this string's place, and cannot pad a string by `*`",
            );
        }
        let conversion = self.take_conversion();
        let sizes = conversion.trim_start_matches(['%', '-', '+', ' ', '#', '0']);
        let most = sizes.split_once('.').map_or(usize::MAX, |(_, rest)| leading_number(rest));
        let (shown, width) = (String::from_iter(string.chars().take(most)), leading_number(sizes));
        let padded = match conversion.contains('-') {
            true => format!("{shown:<width$}"),
            false => format!("{shown:>width$}"),
        };
        self.done += &padded.replace('%', "%%");
        Ok(())
    }

    pub fn finish(self) -> String {
        self.done + &self.rest
    }

    /// Passes the text before the next conversion, and gives that conversion.
    fn take_conversion(&mut self) -> String {
        let mut start = 0;
        let at = loop {
            match self.rest[start..].find('%').map(|at| start + at) {
                Some(at) if self.rest[at..].starts_with("%%") => start = at + 2,
                found => break found.unwrap_or(self.rest.len()),
            }
        };
        self.done.extend(self.rest.drain(..at));
        let is_type = |letter: char| letter.is_ascii_alphabetic() && !"hlLjztv".contains(letter);
        let end = self.rest.find(is_type).map_or(self.rest.len(), |last| last + 1);
        self.rest.drain(..end).collect()
    }
}

/// As for numbers, a width or a precision is at most 4,096.
fn leading_number(text: &str) -> usize {
    let digits = text.chars().map_while(|letter| letter.to_digit(10));
    digits.fold(0, |number, digit| (10 * number + digit as usize).min(4096))
}
