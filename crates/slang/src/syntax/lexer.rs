//! Text to tokens. Keywords are plain words here, since most of them are also legal names.

use bumpalo::Bump;
use logos::{Lexer, Logos};
use raddle_ir::Span;

/// Of all the files and macro expansions that make up one program. The lexer stops there too.
pub const MAX_TOKENS: usize = 1 << 22;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex(r"[A-Za-z_\u{C0}-\u{FEFE}\u{10000}-\u{10FFFF}]", word)]
    Word,
    #[regex(r"\.?[0-9]", number)]
    Number,
    #[regex(r#""([^"\\\r\n]|\\[^\r]|\\\r\n?)*""#)]
    #[regex(r#"R"[A-Za-z0-9_]*\("#, raw_string)]
    String,
    #[regex(r"'([^'\\\r\n]|\\[^\r\n])+'")]
    Char,
    #[regex(r"[()\[\]{},;~$@.:?#]|[-+*/%^&|!=<>]=?|<<=?|>>=?")]
    #[regex(r"\+\+|--|&&|\|\||::|->|=>|\?\?|##|\.\.\.")]
    Punctuation,

    // The next four only separate tokens.
    #[regex(r"[ \t\x0B\x0C\x1A\u{A0}\u{FEFF}]+")]
    Space,
    #[regex(r"\r\n?|\n")]
    Newline,
    #[regex(r"\\[ \t]*(\r\n?|\n)")]
    Splice,
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,

    /// What starts no token. It is an error only if it reaches the parser.
    Invalid,
    /// A function's body, braces included, that has not been split into tokens.
    Skipped,
    /// The `row_major` or `column_major` of `#pragma pack_matrix`.
    MatrixOrder,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    pub line: u32,
    pub starts_line: bool,
    pub follows_space: bool,
    /// False for a macro's name that came out of that macro, which must never expand again.
    pub may_expand: bool,
}

impl Token<'_> {
    /// A token with other text at the same place.
    pub fn replaced<'b>(self, kind: Kind, text: &'b str) -> Token<'b> {
        let Token { span, line, follows_space, .. } = self;
        Token { kind, text, span, line, starts_line: false, follows_space, may_expand: true }
    }
}

/// What to do with the bodies of functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bodies {
    Lex,
    Skip,
}

/// The tokens of a text that starts at offset `start`. The last is [`Kind::End`].
pub fn lex<'a>(text: &'a str, start: u32, bodies: Bodies, arena: &'a Bump) -> Vec<Token<'a>> {
    let mut lexer = Kind::lexer(text);
    let mut tokens: Vec<Token<'a>> = Vec::with_capacity((text.len() / 8).min(MAX_TOKENS));
    let (mut line, mut starts_line, mut follows_space, mut in_directive) = (1, true, false, false);
    loop {
        let next = if tokens.len() < MAX_TOKENS { lexer.next() } else { None };
        let mut kind = next.map_or(Kind::End, |kind| kind.unwrap_or(Kind::Invalid));
        match kind {
            Kind::Space => follows_space = true,
            Kind::Newline => (line, starts_line, follows_space) = (line + 1, true, true),
            Kind::Splice => line += 1,
            Kind::Comment => (line, follows_space) = (line + newlines(lexer.slice()), true),
            _ => {
                if starts_line {
                    in_directive = lexer.slice() == "#";
                }
                if bodies == Bodies::Skip && !in_directive && opens_body(&lexer, &tokens) {
                    lexer.bump(super::deferred::item_length(lexer.remainder(), 1));
                    kind = Kind::Skipped;
                }
                let (raw, bytes) = (lexer.slice(), lexer.span());
                tokens.push(Token {
                    kind,
                    text: if kind == Kind::Word { without_splices(raw, arena) } else { raw },
                    span: Span { start: start + bytes.start as u32, end: start + bytes.end as u32 },
                    line,
                    starts_line: starts_line || kind == Kind::End,
                    follows_space,
                    may_expand: true,
                });
                if kind == Kind::End {
                    return tokens;
                }
                if kind != Kind::Skipped && kind != Kind::Punctuation {
                    line += newlines(raw);
                }
                (starts_line, follows_space) = (false, false);
            }
        }
    }
}

fn newlines(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}

fn without_splices<'a>(word: &'a str, arena: &'a Bump) -> &'a str {
    if !word.bytes().any(|byte| byte == b'\\') {
        return word;
    }
    arena.alloc_str(&word.replace(['\\', '\r', '\n'], ""))
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn count(bytes: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| test(byte)).count()
}

fn word(lexer: &mut Lexer<'_, Kind>) {
    loop {
        lexer.bump(count(lexer.remainder().as_bytes(), is_word_byte));
        let rest = lexer.remainder();
        match rest.as_bytes() {
            [b'\\', b'\n', next, ..] if is_word_byte(next) => lexer.bump(2),
            [b'\\', b'\r', b'\n', next, ..] if is_word_byte(next) => lexer.bump(3),
            _ => match rest.chars().next() {
                Some(letter) if letter.is_alphanumeric() => lexer.bump(letter.len_utf8()),
                _ => return,
            },
        }
    }
}

/// Takes all that may belong to a number. Whether it is a valid one is decided later.
fn number(lexer: &mut Lexer<'_, Kind>) {
    let is_hex = lexer.slice() == "0" && lexer.remainder().starts_with(['x', 'X']);
    let exponent: &[char] = if is_hex { &['p', 'P'] } else { &['e', 'E'] };
    loop {
        lexer.bump(count(lexer.remainder().as_bytes(), is_word_byte));
        let (taken, rest) = (lexer.slice(), lexer.remainder().as_bytes());
        match rest {
            [b'+' | b'-', b'0'..=b'9', ..] if taken.ends_with(exponent) => lexer.bump(1),
            [b'#', b'I', b'N', b'F', ..] if taken.contains('.') => lexer.bump(1),
            // `1.xxx` is a swizzle of an integer.
            [b'.', b'x' | b'r', ..] => return,
            [b'.', ..] if !taken.contains('.') => lexer.bump(1),
            _ => return,
        }
    }
}

fn raw_string(lexer: &mut Lexer<'_, Kind>) -> bool {
    let opening = lexer.slice();
    take_through(lexer, &format!("){}\"", &opening[2..opening.len() - 1]))
}

fn block_comment(lexer: &mut Lexer<'_, Kind>) -> bool {
    take_through(lexer, "*/")
}

/// Takes everything up to the end of `closing`, or of the text if there is none.
fn take_through(lexer: &mut Lexer<'_, Kind>, closing: &str) -> bool {
    let rest = lexer.remainder();
    let found = rest.find(closing);
    lexer.bump(found.map_or(rest.len(), |at| at + closing.len()));
    found.is_some()
}

fn line_comment(lexer: &mut Lexer<'_, Kind>) {
    loop {
        let rest = lexer.remainder().as_bytes();
        lexer.bump(count(rest, |byte| !matches!(byte, b'\r' | b'\n')));
        if !lexer.slice().ends_with('\\') || lexer.remainder().is_empty() {
            return;
        }
        lexer.bump(if lexer.remainder().starts_with("\r\n") { 2 } else { 1 });
    }
}

fn opens_body(lexer: &Lexer<'_, Kind>, before: &[Token<'_>]) -> bool {
    lexer.slice() == "{"
        && before.last().is_some_and(|last| matches!(last.text, ")" | "get" | "set" | "ref"))
}
