//! Source files, and the spans that point into them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A range of bytes in one file of a [`Sources`], whose files all share one line of offsets.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// No place. Library code has this span, and takes that of the call that reached it.
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// This span, or `fallback` if it is [`Span::NONE`].
    pub fn or(self, fallback: Span) -> Span {
        if self == Span::NONE { fallback } else { self }
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.end) }
    }
}

/// One file's text, and where it lies on the line of offsets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub text: Cow<'static, str>,
    base: u32,
}

impl SourceFile {
    /// The span of some bytes of `text`.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span { start: self.base + bytes.start as u32, end: self.base + bytes.end as u32 }
    }

    /// The bytes of `text` that a span covers. A span that runs on into another file is cut short.
    pub fn bytes(&self, span: Span) -> Range<usize> {
        let local = |at: u32| self.text.floor_char_boundary((at - self.base) as usize);
        local(span.start)..local(span.end.max(span.start))
    }
}

/// A place as people name it. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Every file that a compilation has read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    /// Adds a file. The caller keeps the total under 4 GiB.
    pub fn add(
        &mut self,
        name: impl Into<String>,
        text: impl Into<Cow<'static, str>>,
    ) -> &SourceFile {
        // The gap of one byte gives the end of each file a place, and keeps offset 0 for `NONE`.
        let base = self.files.last().map_or(0, |last| last.base + last.text.len() as u32) + 1;
        self.files.push_mut(SourceFile { name: name.into(), text: text.into(), base })
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The file in which a span starts.
    pub fn file(&self, span: Span) -> Option<&SourceFile> {
        self.files[..self.files.partition_point(|file| file.base <= span.start)].last()
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let file = self.file(span)?;
        let before = &file.text[..file.bytes(span).start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Some(Location {
            file: &file.name,
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        })
    }
}

/// Reads UTF-8, or UTF-16 after its byte order mark. Bytes that are neither are Latin-1.
/// Every line then ends in `\n`.
pub fn decode_source(bytes: &[u8]) -> String {
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => decode_utf8(rest),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// The control character that a letter stands for after a backslash, in C and both languages.
pub fn escaped_control(letter: char) -> Option<char> {
    "abtnvfr".find(letter).map(|at| char::from(7 + at as u8))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_find_their_file_line_and_column() {
        let mut sources = Sources::default();
        let end_of_first = sources.add("a", "one").span(3..3);
        let in_second = sources.add("b", "x\né y").span(5..6);
        assert_eq!(sources.locate(end_of_first).unwrap().to_string(), "a:1:4");
        assert_eq!(sources.locate(in_second).unwrap().to_string(), "b:2:3");
        assert_eq!(sources.locate(Span::NONE), None);
    }
}
