//! Source files as the parser receives them.

pub struct File {
    /// What messages call it, and what tells it from other files for `#pragma once`.
    pub name: String,
    pub text: String,
}

impl File {
    /// Reads UTF-8, or UTF-16 after its byte order mark. Bytes that are neither are Latin-1.
    pub fn decode(name: String, bytes: &[u8]) -> File {
        let text = match bytes {
            [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
            [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
            [0xEF, 0xBB, 0xBF, rest @ ..] | rest => decode_utf8(rest),
        };
        File { name, text }
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    String::from_utf16_lossy(&units)
}

fn decode_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text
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
