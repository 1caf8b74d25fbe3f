//! Source text to a syntax tree: the lexer, the preprocessor and the parser.

pub mod ast;
mod name;

use raddle_ir::{Diagnostic, Span};

pub use name::Name;

fn parse_skipped(_text: &'static str, span: Span) -> (ast::Block, Vec<Diagnostic>) {
    (ast::Block { stmts: Vec::new(), span }, Vec::new())
}
