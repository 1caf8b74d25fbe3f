//! Finds and decodes the data of a NRRD file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;

use super::fields::{Fields, is_list, missing};
use crate::file::{Body, Source};
use crate::stream::{GZIP_RATIO, fill, finish, reverse_each};
use crate::{Scalar, invalid};

/// More than bzip2 can shrink anything by.
const BZIP2_RATIO: u64 = 1 << 21;
/// Of all the names that one format gives.
const MOST_NAME_BYTES: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Raw,
    Text,
    Hex,
    Gzip,
    Bzip2,
}

/// How each file holds its share of the data.
#[derive(Clone, Copy)]
struct Storage {
    scalar: Scalar,
    encoding: Encoding,
    is_big_endian: bool,
    line_skip: u64,
    /// `None` if the data is the end of the file. A compressed file skips bytes that it holds.
    byte_skip: Option<u64>,
    bytes: u64,
}

pub(super) fn open(
    fields: &Fields,
    path: &Path,
    (mut source, length): (Box<dyn Source>, u64),
    scalar: Scalar,
    sizes: &[usize],
) -> io::Result<Body> {
    let bytes =
        sizes.iter().fold(scalar.size() as u64, |bytes, &size| bytes.saturating_mul(size as u64));
    let storage = Storage::of(fields, scalar, bytes)?;
    let Some(names) = file_names(fields, sizes)? else {
        storage.find_start(&mut source, length)?;
        return Ok(Box::new(move |target| storage.decode(source, target)));
    };
    let storage = Storage { bytes: bytes / names.len() as u64, ..storage };
    let paths: Vec<PathBuf> =
        names.iter().map(|name| path.parent().unwrap_or(path).join(name)).collect();
    paths.iter().try_for_each(|path| storage.with_file(path, |_| Ok(())))?;
    Ok(Box::new(move |target| {
        let shares = target.chunks_exact_mut(storage.bytes.max(1) as usize);
        shares.zip(&paths).try_for_each(|(share, path)| {
            storage.with_file(path, |file| storage.decode(file, share))
        })
    }))
}

/// The files that have the data, each an equal share of it, if it is detached.
fn file_names(fields: &Fields, sizes: &[usize]) -> io::Result<Option<Vec<String>>> {
    let Some(value) = fields.get("data file") else { return Ok(None) };
    let words: Vec<_> = value.split_whitespace().collect();
    let numbers: Option<Vec<i32>> = words.iter().skip(1).map(|word| word.parse().ok()).collect();
    let (names, rank) = match numbers.as_deref() {
        Some(rank @ ([] | [_])) if is_list(value) => (Some(fields.listed.clone()), rank.first()),
        Some(&[first, last, step, ref rank @ ..]) if rank.len() <= 1 && value.contains('%') => {
            (numbered(words[0], first, last, step), rank.first())
        }
        _ => return Ok(Some(vec![value.into()])),
    };
    let names = names.ok_or_else(|| {
        fields.fault(
            "data file",
            "which needs one `%d`, and a step that leads from first to last in 16 MiB of names",
        )
    })?;
    let fits = match rank.map_or(sizes.len() - 1, |&rank| rank as usize) {
        rank if rank == sizes.len() => sizes[rank - 1].checked_rem(names.len()) == Some(0),
        rank => sizes.get(rank..).is_some_and(|outer| {
            outer.iter().try_fold(1_usize, |count, &size| count.checked_mul(size))
                == Some(names.len().max(1))
        }),
    };
    match fits && !names.is_empty() {
        true => Ok(Some(names)),
        false => {
            Err(fields
                .fault("data file", format!("whose {} files do not match `sizes`", names.len())))
        }
    }
}

/// The names that a format such as `slice%03d.raw` gives.
fn numbered(format: &str, first: i32, last: i32, step: i32) -> Option<Vec<String>> {
    let (before, conversion) = format.split_once('%')?;
    let (digits, after) = conversion.split_once('d')?;
    let width: usize = if digits.is_empty() {
        0
    } else {
        digits.trim_start_matches('.').parse::<u8>().ok()?.into()
    };
    let (first, step) = (i64::from(first), i64::from(step));
    let steps = usize::try_from((i64::from(last) - first).checked_div(step)?)
        .ok()
        .filter(|&steps| steps < MOST_NAME_BYTES / (format.len() + width))?;
    let name = |number: i64| match digits.starts_with(['0', '.']) {
        true => format!("{before}{number:0width$}{after}"),
        false => format!("{before}{number:width$}{after}"),
    };
    Some((0..=steps as i64).map(|index| name(first + index * step)).collect())
}

impl Storage {
    fn of(fields: &Fields, scalar: Scalar, bytes: u64) -> io::Result<Storage> {
        let encoding = match fields.required("encoding")?.to_ascii_lowercase().as_str() {
            "raw" => Encoding::Raw,
            "txt" | "text" | "ascii" => Encoding::Text,
            "hex" => Encoding::Hex,
            "gz" | "gzip" => Encoding::Gzip,
            "bz2" | "bzip2" => Encoding::Bzip2,
            _ => {
                return Err(fields.fault("encoding", "which is not raw, ascii, hex, gzip or bzip2"));
            }
        };
        let is_big_endian = match fields.get("endian").map(str::to_ascii_lowercase).as_deref() {
            _ if encoding == Encoding::Text || scalar.size() == 1 => false,
            Some("little") => false,
            Some("big") => true,
            Some(_) => return Err(fields.fault("endian", "which is not little or big")),
            None => return Err(missing("endian")),
        };
        let byte_skip = match (fields.get("byte skip"), encoding) {
            (Some("-1"), Encoding::Raw | Encoding::Gzip | Encoding::Bzip2) => None,
            _ => Some(fields.number("byte skip")?.unwrap_or(0)),
        };
        let line_skip = fields.number("line skip")?.unwrap_or(0);
        Ok(Storage { scalar, encoding, is_big_endian, line_skip, byte_skip, bytes })
    }

    /// Hands a detached file to `read`, at the start of its data.
    fn with_file(
        self,
        path: &Path,
        read: impl FnOnce(Box<dyn Source>) -> io::Result<()>,
    ) -> io::Result<()> {
        let attempt = || {
            let metadata = path.metadata()?;
            if !metadata.is_file() {
                return Err(invalid("it is not an ordinary file"));
            }
            let mut source: Box<dyn Source> = Box::new(BufReader::new(File::open(path)?));
            self.find_start(&mut source, metadata.len()).and_then(|()| read(source))
        };
        attempt().map_err(|cause| invalid(format!("its `data file` `{}`: {cause}", path.display())))
    }

    /// Makes the skips that come before any decoding, and checks that the rest can hold the data.
    fn find_start(self, source: &mut Box<dyn Source>, length: u64) -> io::Result<()> {
        for _ in 0..self.line_skip {
            if source.skip_until(b'\n')? == 0 {
                return Err(invalid("it ends before the lines of its `line skip` do"));
            }
        }
        let left = length.saturating_sub(source.stream_position()?);
        let skip = match self.encoding {
            Encoding::Gzip | Encoding::Bzip2 => 0,
            _ => self.byte_skip.unwrap_or(left.saturating_sub(self.bytes)),
        };
        let left =
            left.checked_sub(skip).ok_or_else(|| invalid("it ends before its `byte skip` does"))?;
        let most = match self.encoding {
            Encoding::Raw => left,
            Encoding::Text => left.div_ceil(2) * self.scalar.size() as u64,
            Encoding::Hex => left / 2,
            Encoding::Gzip => left.saturating_mul(GZIP_RATIO),
            Encoding::Bzip2 => left.saturating_mul(BZIP2_RATIO),
        };
        if most < self.bytes {
            let (count, scalar) = (self.bytes / self.scalar.size() as u64, self.scalar);
            let claim = format!("its `sizes` and `type` call for {count} numbers of {scalar}");
            return Err(invalid(format!("{claim}, but only {left} bytes of data follow")));
        }
        source.seek(SeekFrom::Current(skip as i64)).map(drop)
    }

    fn decode(self, mut source: Box<dyn Source>, target: &mut [u8]) -> io::Result<()> {
        let got = match self.encoding {
            Encoding::Raw => fill(&mut source, target)?,
            Encoding::Text => self.parse_numbers(source, target)?,
            Encoding::Hex => parse_hex(source, target)?,
            Encoding::Gzip | Encoding::Bzip2 => {
                let inflated = self.inflate(source, target);
                inflated.map_err(|cause| {
                    invalid(format!("its data does not match its `encoding`: {cause}"))
                })?
            }
        };
        if got < target.len() {
            let [got, wanted] = [got, target.len()].map(|bytes| bytes / self.scalar.size());
            return Err(invalid(format!(
                "its data ends after {got} of the {wanted} numbers that its `sizes` call for"
            )));
        } else if self.is_big_endian {
            reverse_each(target, self.scalar.size());
        }
        Ok(())
    }

    fn inflate(self, mut source: Box<dyn Source>, target: &mut [u8]) -> io::Result<usize> {
        let start = source.stream_position()?;
        let skip = match self.byte_skip {
            Some(skip) => skip,
            None => io::copy(&mut self.decoder(&mut source), &mut io::sink())?
                .saturating_sub(self.bytes),
        };
        source.seek(SeekFrom::Start(start))?;
        let mut decoder = self.decoder(&mut source);
        io::copy(&mut decoder.by_ref().take(skip), &mut io::sink())?;
        let got = fill(&mut decoder, target)?;
        finish(&mut decoder).map(|()| got)
    }

    fn decoder<'a>(self, source: &'a mut Box<dyn Source>) -> Box<dyn Read + 'a> {
        match self.encoding {
            Encoding::Gzip => Box::new(MultiGzDecoder::new(source)),
            _ => Box::new(MultiBzDecoder::new(source)),
        }
    }

    /// Gives how many bytes of `target` it has filled.
    fn parse_numbers(self, source: Box<dyn Source>, target: &mut [u8]) -> io::Result<usize> {
        const LONGEST: usize = 1000;
        let (mut text, mut word, size) =
            (source.bytes().peekable(), Vec::new(), self.scalar.size());
        let is_gap = |byte: &io::Result<u8>| matches!(byte, Ok(b' ' | b'\t'..=b'\r' | b','));
        for (index, number) in target.chunks_exact_mut(size).enumerate() {
            while text.next_if(is_gap).is_some() {}
            word.clear();
            while let Some(byte) = text.next_if(|byte| !is_gap(byte) && word.len() <= LONGEST) {
                word.push(byte?);
            }
            if word.is_empty() {
                return Ok(index * size);
            }
            let text = String::from_utf8_lossy(&word);
            if word.len() > LONGEST || parse_number(self.scalar, &text, number).is_none() {
                let (shown, scalar) = (text.chars().take(40).collect::<String>(), self.scalar);
                return Err(invalid(format!(
                    "number {} of its data, {shown:?}, is not of its `type`, {scalar}",
                    index + 1
                )));
            }
        }
        Ok(target.len())
    }
}

fn parse_number(scalar: Scalar, text: &str, target: &mut [u8]) -> Option<()> {
    match scalar {
        Scalar::F32 => target.copy_from_slice(&text.parse::<f32>().ok()?.to_le_bytes()),
        Scalar::F64 => target.copy_from_slice(&text.parse::<f64>().ok()?.to_le_bytes()),
        _ => {
            let number = text.parse::<i128>().ok()?;
            target.copy_from_slice(&number.to_le_bytes()[..target.len()]);
            return (scalar.decode(target) == number as f64).then_some(());
        }
    }
    Some(())
}

/// Gives how many bytes of `target` it has filled.
fn parse_hex(source: Box<dyn Source>, target: &mut [u8]) -> io::Result<usize> {
    let text = source.bytes().filter(|byte| !matches!(byte, Ok(b' ' | b'\t'..=b'\r')));
    let mut digits = 0;
    for byte in text.take(2 * target.len()) {
        let letter = char::from(byte?);
        let digit = letter.to_digit(16).ok_or_else(|| {
            invalid(format!("its `encoding` is hex, but its data has {letter:?}"))
        })?;
        target[digits / 2] = target[digits / 2] << 4 | digit as u8;
        digits += 1;
    }
    Ok(digits / 2)
}
