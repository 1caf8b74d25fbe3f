//! Settles the ambiguities of the grammar without parsing anything twice.
//!
//! Is `a < b` a comparison, `(a) - b` a cast, `a * b` a declaration? The answers come from a table
//! of matching brackets, from the token after them, and from the names that are in scope.

use raddle_ir::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Keyword, Kind, Language, Parser, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Type,
    /// Or a variable template.
    Function,
    Value,
}

/// What this file has declared. Names from other modules are unknown.
pub struct Names<'a> {
    meanings: FxHashMap<&'a str, Meaning>,
    shadowed: Vec<(&'a str, Option<Meaning>)>,
    /// The values that, after the `:` of a field, are its width and not a semantic.
    pub constants: FxHashSet<&'a str>,
}

impl<'a> Names<'a> {
    /// Slang lets a type be used before its declaration.
    pub fn with_types_of(tokens: &[Token<'a>]) -> Self {
        let declares_type = |pair: &&[Token<'a>]| {
            matches!(pair[0].text, "struct" | "class" | "enum" | "interface" | "typealias")
        };
        let types = tokens.windows(2).filter(declares_type);
        let meanings = types.map(|pair| (pair[1].text, Meaning::Type)).collect();
        Names { meanings, shadowed: Vec::new(), constants: FxHashSet::default() }
    }

    pub fn declare(&mut self, name: &'a str, meaning: Meaning) {
        self.shadowed.push((name, self.meanings.insert(name, meaning)));
    }

    pub fn mark(&self) -> usize {
        self.shadowed.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for (name, earlier) in self.shadowed.drain(mark..).rev() {
            match earlier {
                Some(meaning) => self.meanings.insert(name, meaning),
                None => self.meanings.remove(name),
            };
        }
    }

    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        self.meanings.get(name).copied().or_else(|| is_builtin_type(name).then_some(Meaning::Type))
    }
}

pub fn is_builtin_type(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, 'x' | '_'));
    let stem =
        stem.strip_suffix("_t").unwrap_or(stem).trim_end_matches(|c: char| c.is_ascii_digit());
    let stem = ["min16", "min12", "min10"].iter().fold(stem, |stem, m| stem.trim_start_matches(m));
    matches!(
        stem,
        "bool" | "int" | "uint" | "dword" | "half" | "float" | "double" | "intptr" | "uintptr"
    ) || matches!(name, "void" | "This" | "unsigned" | "size_t")
}

/// Words that are never names.
fn is_reserved(word: &str) -> bool {
    matches!(word, "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return")
        || matches!(word, "break" | "continue" | "struct" | "typedef" | "true" | "false")
}

/// Splits `>>`, `>=` and `>>=`, reports and drops what is not a token, and sets aside where the
/// order of matrices changes.
pub fn prepare<'a>(
    tokens: Vec<Token<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<Token<'a>>, Vec<(usize, Keyword)>) {
    let mut prepared = Vec::with_capacity(tokens.len() + tokens.len() / 16);
    let (mut reported_line, mut orders) = (None, Vec::new());
    for token in tokens {
        if token.kind == Kind::Invalid {
            if reported_line.replace(token.line) != Some(token.line) {
                crate::messages::add(diagnostics, invalid(token));
            }
        } else if token.kind == Kind::MatrixOrder {
            let order =
                if token.text == "row_major" { Keyword::RowMajor } else { Keyword::ColumnMajor };
            orders.push((prepared.len(), order));
        } else if token.text.starts_with('>') {
            prepared.extend((0..token.text.len()).map(|at| Token {
                text: &token.text[at..=at],
                follows_space: at == 0,
                starts_line: at == 0 && token.starts_line,
                ..token
            }));
        } else {
            // `follows_space` is false only for the later parts of a split token.
            prepared.push(Token { follows_space: true, ..token });
        }
    }
    (prepared, orders)
}

fn invalid(token: Token<'_>) -> Diagnostic {
    let first = token.text.chars().next().unwrap_or_default();
    let message = match first {
        '/' => "this comment has no `*/`".to_owned(),
        '"' | 'R' => "this string has no closing quote".to_owned(),
        '\'' => "this character has no closing quote".to_owned(),
        _ => format!("unexpected character `{}`", first.escape_debug()),
    };
    Diagnostic::error(Span { end: token.span.start + 1, ..token.span }, message)
}

/// For each bracket, and each `<` that could open generic arguments, the index of its other end.
pub fn match_brackets(tokens: &[Token<'_>]) -> Vec<u32> {
    let mut partners = vec![0; tokens.len()];
    let mut open: Vec<usize> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        // The opening that this token closes, and those that it shows to be unclosed.
        let (closes, ends): (&str, &[&str]) = match token.text {
            "(" | "[" | "{" => {
                open.push(at);
                continue;
            }
            "<" if at > 0 && tokens[at - 1].kind == Kind::Word => {
                open.push(at);
                continue;
            }
            ">" => ("<", &[]),
            ")" => ("(", &["<", "["]),
            "]" => ("[", &["<"]),
            "}" => ("{", &["<", "[", "("]),
            ";" | "&&" | "||" | "?" => ("", &["<"]),
            _ => continue,
        };
        while open.pop_if(|&mut last| ends.contains(&tokens[last].text)).is_some() {}
        if let Some(opening) = open.pop_if(|&mut last| tokens[last].text == closes) {
            partners[opening] = at as u32;
        }
    }
    partners
}

impl Parser<'_, '_> {
    pub(super) fn partner(&self, index: usize) -> Option<usize> {
        self.partners.get(index).map(|&partner| partner as usize).filter(|&partner| partner != 0)
    }

    pub(super) fn is_name(&self, index: usize) -> bool {
        let token = self.token(index);
        token.kind == Kind::Word && !is_reserved(token.text)
    }

    /// Whether the token is a word other than the operators `is` and `as`.
    pub(super) fn is_operand_word(&self, index: usize) -> bool {
        let token = self.token(index);
        let is_operator =
            matches!(token.text, "is" | "as") && self.token(index + 1).kind == Kind::Word;
        token.kind == Kind::Word && !is_operator
    }

    /// Whether the token is `word`, as a prefix of what follows and not as a name.
    pub(super) fn is_prefix(&self, index: usize, word: &str) -> bool {
        self.token(index).text == word
            && self.names.meaning(word).is_none()
            && (self.is_operand_word(index + 1) || self.token(index + 1).text == "(")
    }

    /// The index after the type that starts at `index`, if the tokens there have a type's form.
    pub(super) fn end_of_type(&self, mut index: usize) -> Option<usize> {
        while ["expand", "each", "some", "dyn", "const", "typename", "unsigned", "signed", "long"]
            .contains(&self.token(index).text)
            && self.is_operand_word(index + 1)
        {
            index += 1;
        }
        index += usize::from(self.token(index).text == "::");
        if !self.is_name(index) {
            return None;
        }
        loop {
            let before = self.token(index).text;
            index += 1;
            index = match self.token(index).text {
                "<" | "[" => self.partner(index)?,
                "(" if super::types::is_type_operator(before) => self.partner(index)?,
                "." | "::" if self.is_name(index + 1) => index + 1,
                "&" if self.language == Language::Slang && self.is_type_name(index + 1) => {
                    index + 1
                }
                "*" => index,
                _ => return Some(index),
            };
        }
    }

    fn is_type_name(&self, index: usize) -> bool {
        self.names.meaning(self.token(index).text) == Some(Meaning::Type)
    }

    /// Whether a type and then a name are next.
    pub(super) fn is_at_typed_name(&self) -> bool {
        if self.is_at("(") {
            return self.has_tuple_syntax
                && self.partner(self.at).is_some_and(|close| {
                    self.is_name(close + 1) && matches!(self.token(close + 2).text, "=" | "(")
                });
        }
        self.is_at("functype")
            || self.end_of_type(self.at).is_some_and(|end| {
                let is_product = self.token(end - 1).text == "*"
                    && (self.names.meaning(self.text()) == Some(Meaning::Value)
                        || self.token(end + 1).text == ".");
                self.is_name(end) && self.is_operand_word(end) && !is_product
            })
    }

    /// Whether the `(` that is next starts a cast.
    pub(super) fn is_at_cast(&self) -> bool {
        let Some(close) = self.partner(self.at) else { return false };
        let mut start = self.at + 1;
        while self.is_modifier(start) {
            start += 1;
        }
        if self.end_of_type(start) != Some(close) {
            return false;
        }
        let (first, next) = (self.names.meaning(self.token(start).text), self.token(close + 1));
        match next.text {
            "!" | "~" | "{" => true,
            "(" | "::" => matches!(first, None | Some(Meaning::Type)),
            "+" | "-" | "*" | "&" | "++" | "--" => {
                matches!(self.token(close - 1).text, ">" | "*")
                    || (first != Some(Meaning::Value) && self.is_type_name(close - 1))
            }
            _ => {
                matches!(next.kind, Kind::Number | Kind::String | Kind::Char)
                    || self.is_operand_word(close + 1)
            }
        }
    }

    /// Whether the `<` that is next, after a name in an expression, opens generic arguments.
    pub(super) fn is_at_generic_arguments(&self) -> bool {
        let Some(close) = self.partner(self.at) else { return false };
        let name = self.tokens[self.at - 1].text;
        let is_member = self.at >= 2 && matches!(self.tokens[self.at - 2].text, "." | "->");
        let is_value = if is_member {
            matches!(name, "x" | "y" | "z" | "w")
        } else {
            self.names.meaning(name) == Some(Meaning::Value)
        };
        let may_follow = match self.token(close + 1).text {
            "(" | ")" | "[" | "]" | "{" | "}" | "." | "::" | "," | ";" | ":" | "?" | "=="
            | "!=" => true,
            "*" | "&" | "&&" | "||" | "/" | "%" | "|" | "^" => true,
            _ if !is_member && self.names.meaning(name) == Some(Meaning::Function) => true,
            _ => self.in_angles || self.is_type_name(self.at - 1),
        };
        !is_value && may_follow
    }

    /// Whether the `{` that is next holds the values of a type that is named before it.
    pub(super) fn is_at_braced_constructor(&self) -> bool {
        self.tokens[self.at - 1].text == ">" || self.is_type_name(self.at - 1)
    }

    /// Whether the `(` that is next starts the parameters of a lambda.
    pub(super) fn is_at_lambda(&self) -> bool {
        self.partner(self.at).is_some_and(|close| self.token(close + 1).text == "=>")
    }

    /// Whether the `*` that is next ends a type, since no operand follows it.
    pub(super) fn is_at_pointer_suffix(&self) -> bool {
        let stars = self.tokens[self.at..].iter().take(8).take_while(|token| token.text == "*");
        matches!(self.text_ahead(stars.count()), ">" | "," | ")" | "[" | ";")
    }
}
