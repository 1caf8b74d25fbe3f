//! Raddle's intermediate representation.

mod diagnostic;
pub mod interface;
mod source;

pub use diagnostic::{Diagnostic, Severity, Style};
pub use source::{Location, SourceFile, Sources, Span};
