//! PTX as words and marks.

pub type Parsed<T> = Result<T, String>;

pub struct Tokens<'a> {
    rest: &'a str,
    pub line: usize,
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_$%.-\"".contains(letter)
}

/// The bits of an integer, or of a float in hexadecimal.
pub fn number(word: &str) -> Option<u64> {
    let word = word.strip_suffix('U').unwrap_or(word);
    match word.split_at_checked(2) {
        Some(("0x" | "0f" | "0d", digits)) => u64::from_str_radix(digits, 16).ok(),
        // That would be octal.
        Some((start, _)) if start.starts_with('0') => None,
        _ => word.parse::<i128>().ok().map(|value| value as u64),
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    /// The next token, which at the end is empty.
    pub fn peek(&mut self) -> &'a str {
        loop {
            let start = self.rest.trim_start();
            self.line += self.rest[..self.rest.len() - start.len()].matches('\n').count();
            self.rest = start;
            if !start.starts_with("//") {
                let word = start.find(|letter| !is_in_word(letter)).unwrap_or(start.len());
                return &start[..word.max(start.chars().next().map_or(0, char::len_utf8))];
            }
            self.rest = start.trim_start_matches(|letter| letter != '\n');
        }
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.take().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        self.eat(token).then_some(()).ok_or_else(|| format!("expected `{token}`"))
    }

    pub fn number(&mut self) -> Parsed<u64> {
        number(self.take()).ok_or_else(|| "expected a number".into())
    }
}
