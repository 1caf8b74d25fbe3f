//! The syntax tree of Slang and HLSL. Types are expressions, since only name lookup tells them apart.
//!
//! The parser removes differences of mere spelling: `func f() -> T` and `T f()`, `typedef` and
//! `typealias`, `__generic<T>`, `template<typename T>` and `f<T>`, `int a[3]` and `int[3] a`.

mod decl;
mod expr;
mod modifiers;
mod stmt;

pub use decl::*;
pub use expr::*;
pub use modifiers::*;
pub use stmt::*;

pub use super::Name;
use raddle_ir::Span;

/// A name where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// One file with all that it `#include`s.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub decls: Vec<Decl>,
    /// The functions of a library file, which are parsed when they are looked up.
    pub deferred: Vec<super::Deferred>,
    /// The year in `#language slang 2026`.
    pub language_version: Option<u32>,
    /// What it counts for against the limit on a program's tokens.
    pub tokens: usize,
}
