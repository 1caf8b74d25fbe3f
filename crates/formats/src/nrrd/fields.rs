//! The fields of a NRRD header, as text.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, BufRead, Read};
use std::str::FromStr;

use crate::invalid;

const MOST_HEADER_BYTES: u64 = 1 << 24;

/// Every field, with commas between its spellings. Spaces in a name are optional.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "dimension", "type", "sizes", "encoding", "endian", "line skip", "byte skip", "data file",
    "space", "space dimension", "space origin", "space directions", "spacings", "axis mins",
    "axis maxs", "centers,centerings", "kinds", "block size", "content", "min", "max", "old min",
    "old max", "number", "sample units", "thicknesses", "labels", "units", "space units",
    "measurement frame",
];

pub(super) struct Fields {
    values: HashMap<&'static str, String>,
    /// The lines after `data file: LIST`.
    pub listed: Vec<String>,
}

pub(super) fn missing(name: &str) -> io::Error {
    invalid(format!("its header has no `{name}`"))
}

/// The first few characters of some text from the file, safe to show.
fn excerpt(text: &str) -> String {
    text.chars()
        .take(80)
        .flat_map(|c| if c.is_control() { c.escape_debug().collect() } else { vec![c] })
        .collect()
}

fn read_line(source: &mut io::Take<impl BufRead>) -> io::Result<String> {
    let mut line = Vec::new();
    source.read_until(b'\n', &mut line)?;
    match source.limit() {
        0 => Err(invalid(format!("its header is longer than {MOST_HEADER_BYTES} bytes"))),
        _ => Ok(String::from_utf8_lossy(&line).trim_end().into()),
    }
}

impl Fields {
    /// Reads up to the empty line that ends a header, or the end of the file.
    pub fn read(source: &mut impl BufRead) -> io::Result<Fields> {
        let source = &mut source.take(MOST_HEADER_BYTES);
        match read_line(source)?.trim_start_matches('\u{FEFF}').strip_prefix("NRRD") {
            Some("0001" | "0002" | "0003" | "0004" | "0005" | "00.01") => {}
            Some(other) => return Err(invalid(format!("unknown version `{}`", excerpt(other)))),
            None => return Err(invalid("it is not a NRRD file, which starts with `NRRD000`")),
        }
        let mut fields = Fields { values: HashMap::new(), listed: Vec::new() };
        loop {
            let line = read_line(source)?;
            let (name, value) = line.split_once(':').unwrap_or((&line, ""));
            if line.is_empty() {
                return Ok(fields);
            } else if fields.get("data file").is_some_and(is_list) {
                fields.listed.push(line);
            } else if !line.starts_with('#') && !value.starts_with('=') {
                fields
                    .insert(name, value)
                    .or_else(|error| if line.contains(":=") { Ok(()) } else { Err(error) })?;
            }
        }
    }

    fn insert(&mut self, name: &str, value: &str) -> io::Result<()> {
        let bare = |name: &str| name.replace(' ', "").to_ascii_lowercase();
        let spellings =
            NAMES.iter().find(|known| bare(known).split(',').any(|known| known == bare(name)));
        let Some(usual) = spellings.and_then(|spellings| spellings.split(',').next()) else {
            return Err(invalid(format!("its header has the unknown field `{}`", excerpt(name))));
        };
        match self.values.insert(usual, value.trim().into()) {
            Some(_) => Err(invalid(format!("its header has `{usual}` twice"))),
            None => Ok(()),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn required(&self, name: &str) -> io::Result<&str> {
        self.get(name).ok_or_else(|| missing(name))
    }

    /// An error that shows a field.
    pub fn fault(&self, name: &str, problem: impl Display) -> io::Error {
        invalid(format!(
            "its header has `{name}: {}`, {problem}",
            excerpt(self.get(name).unwrap_or(""))
        ))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> io::Result<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|_| self.fault(name, "which is not a count"));
        self.get(name).map(parse).transpose()
    }

    /// A field that has a word, or a vector in brackets, for each axis.
    pub fn per_axis<T>(
        &self,
        name: &str,
        count: usize,
        parse: impl Fn(&str) -> Option<T>,
    ) -> io::Result<Option<Vec<T>>> {
        let Some(mut rest) = self.get(name) else { return Ok(None) };
        let mut items = Vec::new();
        while !rest.is_empty() {
            let end = if rest.starts_with('(') {
                rest.find(')').map(|at| at + 1)
            } else {
                rest.find(char::is_whitespace)
            };
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            let item = parse(&word.to_ascii_lowercase());
            items.push(item.ok_or_else(|| {
                self.fault(name, format!("in which `{}` makes no sense", excerpt(word)))
            })?);
            rest = after.trim_start();
        }
        match items.len() == count {
            true => Ok(Some(items)),
            false => Err(self.fault(name, format!("which should have {count} item(s)"))),
        }
    }
}

pub(super) fn is_list(data_file: &str) -> bool {
    data_file.split_whitespace().next() == Some("LIST")
}
