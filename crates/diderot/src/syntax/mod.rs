//! Source text to a syntax tree.

pub mod ast;
mod lexer;
mod parser;

pub use parser::{parse, parse_expression};

/// Which of the two syntaxes a file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    One,
    Two,
}

impl Version {
    /// Advice for one who has written a word of the other version, or of another language.
    pub fn advice_on(self, word: &str) -> Option<&'static str> {
        match self {
            Version::One if lexer::ONLY_IN_TWO.contains(&word) => {
                Some("this belongs to version 2: start the file with `#version 2.0`")
            }
            Version::Two if lexer::ONLY_IN_ONE.contains(&word) => Some(
                "this belongs to version 1: version 2 has `update`, `create_array`, \
                 `create_collection` and `load_sequence`",
            ),
            _ => Some(match word {
                "abs" | "fabs" | "norm" => "write `|x|`",
                "dot" => "write `a • b`",
                "cross" => "write `a × b`",
                "float" | "double" => "write `real`",
                "mix" => "write `lerp`",
                _ => return None,
            }),
        }
    }
}
