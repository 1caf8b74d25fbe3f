//! Source files as the parser receives them.

pub struct File {
    /// What messages call it, and what tells it from other files for `#pragma once`.
    pub name: String,
    pub text: String,
}

impl File {
    pub fn decode(name: String, bytes: &[u8]) -> File {
        File { name, text: raddle_ir::decode_source(bytes) }
    }
}

/// Finds the files that `#include` names.
pub trait Includes {
    /// The file `path`, as written in the file named `from`, or a message that says why not.
    fn include(&mut self, path: &str, from: &str) -> Result<File, String>;
}

/// For text that stands alone.
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn include(&mut self, path: &str, _from: &str) -> Result<File, String> {
        Err(format!("`{path}` cannot be included here"))
    }
}
