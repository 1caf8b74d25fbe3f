//! Source text to tokens.

use logos::Logos;
use raddle_ir::{Diagnostic, SourceFile, Span, escaped_control};

use super::Version;

const MAX_TOKENS: usize = 1 << 20;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C\x1A\u{A0}\u{FEFF}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
pub enum Kind {
    #[regex(r"[a-zA-Z_Α-Ωα-ω][a-zA-Z0-9_'Α-Ωα-ω]*")]
    Name,
    #[regex(r"[0-9]+")]
    Int,
    #[regex(r"[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?")]
    Real,
    #[regex(r"[0-9]+\.?[eE][+-]?[0-9]+")]
    MalformedReal,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*"?"#)]
    String,
    #[regex(r"#version[ \t]*[0-9.]*")]
    Version,
    #[token("/*")]
    Comment,
    /// Punctuation, an operator or a reserved word, which is known by its text.
    #[regex(r"[-+*/%<>=!]=?|\|\|?|&&|\.\.?|[()\[\]{},;:#^@⊛•⋅×⊗∘∞]|∇[•⋅⊗×]?")]
    Fixed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "bool", "continue", "die", "else", "false", "field", "foreach", "function", "identity", "if",
    "image", "in", "inf", "input", "int", "kernel", "nan", "new", "output", "print", "real",
    "return", "stabilize", "strand", "string", "tensor", "true", "update", "vec2", "vec3", "vec4",
    "zeros", "π",
];
pub const ONLY_IN_ONE: &[&str] = &["global", "initially", "load"];
#[rustfmt::skip]
pub const ONLY_IN_TWO: &[&str] = &[
    "const", "create_array", "create_collection", "initialize", "load_image", "load_sequence",
    "mat2", "mat3", "mat4", "start",
];

/// The tokens of a file, without its `#version` and ending with [`Kind::End`], unless too many.
pub fn lex<'a>(
    file: &'a SourceFile,
    errors: &mut Vec<Diagnostic>,
) -> Option<(Version, Vec<Token<'a>>)> {
    let (mut version, mut tokens) = (Version::One, Vec::new());
    let mut lexer = Kind::lexer(&file.text);
    while let Some(kind) = lexer.next().filter(|_| errors.len() < crate::MAX_ERRORS) {
        let (text, span) = (lexer.slice(), file.span(lexer.span()));
        let mut fail = |message: &str| errors.push(Diagnostic::error(span, message));
        match kind {
            _ if tokens.len() == MAX_TOKENS => {
                fail(&format!("the program has more than {MAX_TOKENS} tokens"));
                return None;
            }
            Ok(Kind::Comment) => {
                let end = lexer.remainder().find("*/").map(|at| at + 2);
                if end.is_none() {
                    fail("this comment has no end");
                }
                lexer.bump(end.unwrap_or(lexer.remainder().len()));
            }
            Ok(Kind::Version) if !tokens.is_empty() => fail("`#version` must come first"),
            Ok(Kind::Version) => match text["#version".len()..].trim() {
                "1" | "1.0" => version = Version::One,
                "2" | "2.0" => version = Version::Two,
                _ => fail("the version must be 1.0 or 2.0"),
            },
            Ok(Kind::MalformedReal) => {
                fail("a real needs digits on both sides of its point, as in `1.0e3`");
                tokens.push(Token { kind: Kind::Real, text, span });
            }
            Ok(Kind::Name) if is_reserved(text, version) => {
                tokens.push(Token { kind: Kind::Fixed, text, span });
            }
            Ok(kind) => tokens.push(Token { kind, text: usual_spelling(text), span }),
            Err(()) if text == "?" => fail("a conditional is written `a if test else b`"),
            Err(()) => fail(&format!("`{}` means nothing in Diderot", text.escape_debug())),
        }
    }
    let end = file.text.trim_end().len();
    tokens.push(Token { kind: Kind::End, text: "", span: file.span(end..end) });
    Some((version, tokens))
}

fn is_reserved(word: &str, version: Version) -> bool {
    let own = if version == Version::One { ONLY_IN_ONE } else { ONLY_IN_TWO };
    RESERVED.contains(&word) || own.contains(&word)
}

fn usual_spelling(text: &str) -> &str {
    match text {
        "⋅" => "•",
        "∇⋅" => "∇•",
        "∞" => "inf",
        _ => text,
    }
}

/// What a string token stands for.
pub fn unquote(text: &str) -> Result<String, String> {
    let (mut rest, mut value) = (text[1..].chars(), String::new());
    loop {
        value.push(match rest.next().ok_or("this string has no end on its line")? {
            '"' => return Ok(value),
            '\\' => escaped(&mut rest)?,
            other => other,
        });
    }
}

fn escaped(rest: &mut std::str::Chars<'_>) -> Result<char, String> {
    let digits = rest.as_str().get(..3).filter(|code| code.bytes().all(|b| b.is_ascii_digit()));
    if let Some(code) = digits.and_then(|code| code.parse::<u8>().ok()) {
        rest.nth(2);
        return Ok(code.into());
    }
    match rest.next().unwrap_or(' ') {
        same @ ('\\' | '"') => Ok(same),
        other => escaped_control(other).ok_or_else(|| format!("`\\{other}` is not an escape")),
    }
}
