//! Source text to a syntax tree: the lexer, the preprocessor and the parser.

pub mod ast;
mod deferred;
mod file;
mod lexer;
mod literal;
mod name;
mod parser;
mod preprocess;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use bumpalo::Bump;
use raddle_ir::{Diagnostic, Sources};

pub use deferred::Deferred;
pub use file::{File, Includes};
pub use name::Name;
use parser::Parser;
pub use parser::script::SCRIPT;
use preprocess::{Expanded, Preprocessor};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    #[default]
    Slang,
    Hlsl,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    pub language: Language,
    /// The name, which may have parameters, and the text of each macro that is defined at the start.
    pub defines: &'a [(String, String)],
    /// What the program's other files have taken of its allowance.
    pub earlier_tokens: usize,
}

/// Parses a file. The tree holds whatever could be read around its errors.
pub fn parse(
    file: File,
    settings: &Settings<'_>,
    includes: &mut dyn Includes,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> ast::Unit {
    let arena = Bump::new();
    let mut preprocessor = Preprocessor::new(&arena, includes, sources, diagnostics);
    preprocessor.start(file, settings);
    let Expanded { tokens, version, spent } = preprocessor.run();
    let unit = Parser::new(tokens, settings.language, diagnostics).unit(version);
    ast::Unit { tokens: spent - settings.earlier_tokens, ..unit }
}

/// Parses a file of the standard library, except for its functions and the bodies of its methods.
///
/// A body is taken to be whatever is in braces right after `)`, `get`, `set` or `ref`, outside any
/// directive. It is not even split into tokens until it is needed, and so sees no macro.
pub fn parse_library(
    name: &str,
    text: &'static str,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> ast::Unit {
    let arena = Bump::new();
    let start = sources.add(name, text).span(0..0).start;
    let (deferred, tokens) = deferred::split(text, start, &arena);
    let mut includes = file::NoIncludes;
    let mut preprocessor = Preprocessor::new(&arena, &mut includes, sources, diagnostics);
    preprocessor.enter_tokens(name, Rc::new(tokens));
    let Expanded { tokens, version, .. } = preprocessor.run();
    let parser = Parser::new(tokens, Language::Slang, diagnostics).with_library(text, start);
    ast::Unit { deferred, ..parser.unit(version) }
}
