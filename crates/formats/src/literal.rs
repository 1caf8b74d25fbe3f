//! The few Python literals that a `.npy` header holds, parsed in time linear in their length.

const MOST_NESTING: usize = 64;

#[derive(Debug, PartialEq)]
pub(crate) enum Literal<'a> {
    /// A string, with its escapes left as they are.
    Text(&'a str),
    /// A number, `True` or `False`.
    Word(&'a str),
    /// A tuple or a list, or a dictionary's keys and values in turn.
    Items(Vec<Literal<'a>>),
}

impl<'a> Literal<'a> {
    pub fn parse(mut text: &'a str) -> Option<Self> {
        Self::take(&mut text, MOST_NESTING).filter(|_| text.trim().is_empty())
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::Items(items) = self { Some(items) } else { None }
    }

    fn take(rest: &mut &'a str, depth_left: usize) -> Option<Self> {
        let text = rest.trim_start();
        let (literal, after) = match text.chars().next()? {
            '(' | '[' | '{' => {
                *rest = &text[1..];
                return Self::take_items(rest, depth_left.checked_sub(1)?);
            }
            quote @ ('\'' | '"') => {
                let (inside, after) = text[1..].split_once(quote)?;
                (Self::Text(inside), after)
            }
            _ => {
                let end = text.find(|c: char| !c.is_ascii_alphanumeric()).filter(|&end| end > 0)?;
                (Self::Word(&text[..end]), &text[end..])
            }
        };
        *rest = after;
        Some(literal)
    }

    fn take_items(rest: &mut &'a str, depth_left: usize) -> Option<Self> {
        let mut items = Vec::new();
        loop {
            *rest = rest.trim_start_matches([' ', ',', ':']);
            if let Some(after) = rest.strip_prefix([')', ']', '}']) {
                *rest = after;
                return Some(Self::Items(items));
            }
            items.push(Self::take(rest, depth_left)?);
        }
    }
}
