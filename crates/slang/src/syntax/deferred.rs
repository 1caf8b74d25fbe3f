//! Lets the library cost time only where a program reaches it. Its functions are found by counting
//! braces, and neither split into tokens nor parsed until their names are looked up.
//!
//! For that, the library has no block comments, and no braces in its strings.

use std::sync::OnceLock;

use bumpalo::Bump;
use raddle_ir::{Diagnostic, Span};

use super::lexer::{Bodies, Token, lex};
use super::parser::Parser;
use super::{Language, Name, ast};

/// A function at the top level of a library file.
#[derive(Clone, Debug)]
pub struct Deferred {
    pub name: Name,
    text: &'static str,
    start: u32,
    parsed: OnceLock<(Vec<ast::Decl>, Vec<Diagnostic>)>,
}

impl Deferred {
    /// The declaration, if it could be parsed, and its errors.
    pub fn parse(&self) -> &(Vec<ast::Decl>, Vec<Diagnostic>) {
        self.parsed.get_or_init(|| {
            let (arena, mut diagnostics) = (Bump::new(), Vec::new());
            let tokens = lex(self.text, self.start, Bodies::Skip, &arena);
            let parser = Parser::new(tokens, Language::Slang, &mut diagnostics);
            (parser.with_library(self.text, self.start).unit(None).decls, diagnostics)
        })
    }
}

pub fn parse_body(text: &'static str, span: Span) -> (ast::Block, Vec<Diagnostic>) {
    let (arena, mut diagnostics) = (Bump::new(), Vec::new());
    let tokens = lex(text, span.start, Bodies::Lex, &arena);
    let block = Parser::new(tokens, Language::Slang, &mut diagnostics).block();
    (block.unwrap_or_default(), diagnostics)
}

/// The functions of a file, and the tokens of all else. A file with directives is left whole.
pub fn split<'a>(
    text: &'static str,
    start: u32,
    arena: &'a Bump,
) -> (Vec<Deferred>, Vec<Token<'a>>) {
    let (mut functions, mut tokens) = (Vec::new(), Vec::new());
    let (mut at, mut lexed_to) = (if text.contains("\n#") { text.len() } else { 0 }, 0);
    while at < text.len() {
        at += blank_length(&text[at..]);
        let item = &text[at..at + item_length(&text[at..], 0)];
        if let Some(name) = function_name(item) {
            if text[lexed_to..at].len() > blank_length(&text[lexed_to..at]) {
                tokens.extend(lex(
                    &text[lexed_to..at],
                    start + lexed_to as u32,
                    Bodies::Skip,
                    arena,
                ));
                tokens.pop();
            }
            let (name, start) = (Name::new(name), start + at as u32);
            functions.push(Deferred { name, text: item, start, parsed: OnceLock::new() });
            lexed_to = at + item.len();
        }
        at += item.len();
    }
    let rest = lex(&text[lexed_to..], start + lexed_to as u32, Bodies::Skip, arena);
    if tokens.is_empty() { (functions, rest) } else { (functions, [tokens, rest].concat()) }
}

/// Of the spaces and comments at the start of a text.
fn blank_length(text: &str) -> usize {
    let mut rest = text.trim_ascii_start();
    while rest.starts_with("//") {
        rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_ascii_start());
    }
    text.len() - rest.len()
}

/// Up to and with the `;` or `}` that leaves no brace open, when `depth` of them are open at first.
pub fn item_length(text: &str, mut depth: u32) -> usize {
    let mut at = 0;
    while let Some(found) = text.as_bytes()[at..].iter().position(|byte| b"{};/".contains(byte)) {
        at += found;
        match text.as_bytes()[at..] {
            [b'{', ..] => depth += 1,
            [b'}', ..] if depth > 1 => depth -= 1,
            [b'}', ..] => return at + 1,
            [b';', ..] if depth == 0 => return at + 1,
            [b'/', b'/', ..] => at += blank_length(&text[at..]) - 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

/// The name in `[attributes] Result name<…>(`. Operators are not looked up by name alone.
fn function_name(mut item: &str) -> Option<&str> {
    while item.starts_with('[') {
        item = item.split_once(']')?.1.trim_ascii_start();
    }
    let mut head = item.split_once('(')?.0;
    let is_inside_type = head.matches('<').count() != head.matches('>').count();
    if is_inside_type || head.contains(['{', '=']) || head.contains("operator") {
        return None;
    }
    let mut depth = 0;
    while head.ends_with('>') || depth > 0 {
        let bracket = head.rfind(['<', '>'])?;
        depth += if head[bracket..].starts_with('>') { 1 } else { -1 };
        head = &head[..bracket];
    }
    Some(head.rsplit_once([' ', '\n'])?.1)
}
