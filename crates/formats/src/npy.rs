//! NumPy's `.npy` format, versions 1 to 3.

use std::io::{self, Read, Write};

use crate::file::{Body, Source};
use crate::literal::Literal;
use crate::recode::PART_BYTES;
use crate::{Array, Dtype, Field, Header, Run, Scalar, invalid};

const MAGIC: &[u8] = b"\x93NUMPY";
const MOST_HEADER_BYTES: usize = 1 << 18;
/// NumPy's own limit.
const MOST_AXES: usize = 64;
/// Of an item of an empty array, whose size no data bears out.
const MOST_UNSEEN_BYTES: u64 = 1 << 20;

pub(crate) fn open(mut source: Box<dyn Source>, length: u64) -> io::Result<(Header, Body)> {
    let text = read_header_text(&mut source).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => invalid("it ends before its .npy header does"),
        _ => error,
    })?;
    let dictionary = Literal::parse(&text).ok_or_else(malformed)?;
    let entry = |key| {
        let mut entries = dictionary.items().unwrap_or_default().as_chunks().0.iter();
        let found =
            entries.find_map(|[name, value]| (*name == Literal::Text(key)).then_some(value));
        found.ok_or_else(|| invalid(format!("its header has no `{key}`")))
    };
    let (descr, shape) = (entry("descr")?, parse_shape(entry("shape")?)?);
    let fortran_order = match entry("fortran_order")? {
        Literal::Word("True") => true,
        Literal::Word("False") => false,
        _ => return Err(malformed()),
    };
    let header = Header { dtype: parse_dtype(descr, Keep::All)?, shape };

    let held = length.saturating_sub(source.stream_position()?);
    if header.dtype.size() == 0 {
        return Err(invalid("its dtype has no bytes"));
    } else if header.size() as u64 > held
        || header.dtype.size() as u64 > held.max(MOST_UNSEEN_BYTES)
    {
        let claim = format!("its header claims {header}");
        return Err(invalid(format!("{claim}, but only {held} bytes of data follow")));
    }
    let big_endian = Header { dtype: parse_dtype(descr, Keep::BigEndian)?, shape: Vec::new() };
    let layout = header.clone();
    let body = move |target: &mut [u8]| {
        if target.is_empty() {
            return Ok(());
        }
        match fortran_order {
            true => read_transposed(&mut source, &layout, target)?,
            false => source.read_exact(target)?,
        }
        swap_bytes(target, layout.dtype.size(), &big_endian.runs());
        Ok(())
    };
    Ok((header, Box::new(body)))
}

fn malformed() -> io::Error {
    invalid("its .npy header is malformed")
}

fn read_header_text(source: &mut impl Read) -> io::Result<String> {
    let mut start = [0; 8];
    source.read_exact(&mut start)?;
    let mut length = [0; 4];
    match start.strip_prefix(MAGIC) {
        Some([1, _]) => source.read_exact(&mut length[..2])?,
        Some([2 | 3, _]) => source.read_exact(&mut length)?,
        Some([major, minor]) => return Err(invalid(format!("unknown version {major}.{minor}"))),
        _ => return Err(invalid("it is not a .npy file; raw bytes need a name that ends in .bin")),
    }
    let length = u32::from_le_bytes(length) as usize;
    if length > MOST_HEADER_BYTES {
        return Err(invalid(format!("its header is longer than {MOST_HEADER_BYTES} bytes")));
    }
    let mut bytes = vec![0; length];
    source.read_exact(&mut bytes)?;
    match start[MAGIC.len()] {
        3 => String::from_utf8(bytes).map_err(|_| malformed()),
        _ => Ok(bytes.into_iter().map(char::from).collect()),
    }
}

fn parse_shape(shape: &Literal) -> io::Result<Vec<usize>> {
    let axis = |axis: &Literal| match axis {
        // Python 2 wrote long integers with an `L`.
        Literal::Word(digits) => digits.trim_end_matches('L').parse().ok(),
        _ => None,
    };
    let axes = shape.items().ok_or_else(malformed)?;
    if axes.len() > MOST_AXES {
        return Err(invalid(format!("its shape has more than {MOST_AXES} axes")));
    }
    axes.iter().map(axis).collect::<Option<_>>().ok_or_else(malformed)
}

/// Which numbers of an item a type is to describe. The rest are as padding.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    All,
    BigEndian,
}

fn parse_dtype(descr: &Literal, keep: Keep) -> io::Result<Dtype> {
    match descr {
        Literal::Text(code) => parse_type_code(code, keep),
        Literal::Items(entries) => parse_record(entries, keep),
        _ => Err(malformed()),
    }
}

fn parse_type_code(code: &str, keep: Keep) -> io::Result<Dtype> {
    let bare = code.trim_start_matches(['<', '>', '|', '=']);
    let padding = |size| Dtype::Record { size, fields: Vec::new() };
    if let Some(size) = bare.strip_prefix('V').and_then(|size| size.parse().ok()) {
        return Ok(padding(size));
    }
    match Scalar::ALL.into_iter().find(|&scalar| type_code(scalar) == bare) {
        Some(scalar) if keep == Keep::All || code.starts_with('>') => Ok(Dtype::Scalar(scalar)),
        Some(scalar) => Ok(padding(scalar.size())),
        None => Err(invalid(format!(
            "its dtype `{code}` is not a bool, an integer or a float of up to 64 bits"
        ))),
    }
}

fn parse_record(entries: &[Literal], keep: Keep) -> io::Result<Dtype> {
    let (mut size, mut fields) = (0usize, Vec::new());
    for entry in entries {
        let (name, descr, shape) = match entry.items() {
            Some([name, descr]) => (name, descr, Vec::new()),
            Some([name, descr, shape]) => (name, descr, parse_shape(shape)?),
            _ => return Err(malformed()),
        };
        // A field with a title is named by the pair (title, name).
        let Literal::Text(name) = name.items().and_then(<[_]>::last).unwrap_or(name) else {
            return Err(malformed());
        };
        let (offset, content) = (size, Header { dtype: parse_dtype(descr, keep)?, shape });
        size = size.saturating_add(content.size());
        if !matches!(&content.dtype, Dtype::Record { fields, .. } if fields.is_empty()) {
            fields.push(Field { name: name.to_string(), offset, content });
        }
    }
    Ok(Dtype::Record { size, fields })
}

fn type_code(scalar: Scalar) -> String {
    format!("{}{}", &scalar.family()[..1], scalar.size())
}

/// Reads items whose first axis varies fastest, and puts each in its place in C order.
fn read_transposed(source: &mut impl Read, header: &Header, target: &mut [u8]) -> io::Result<()> {
    let (size, shape) = (header.dtype.size(), &header.shape);
    let strides: Vec<usize> =
        (1..=shape.len()).map(|axis| size * shape[axis..].iter().product::<usize>()).collect();
    let (mut index, mut place) = (vec![0; shape.len()], 0);
    let mut part = vec![0; PART_BYTES.next_multiple_of(size)];
    for start in (0..target.len()).step_by(part.len()) {
        part.truncate(target.len() - start);
        source.read_exact(&mut part)?;
        for item in part.chunks_exact(size) {
            target[place..place + size].copy_from_slice(item);
            for axis in 0..shape.len() {
                index[axis] += 1;
                place += strides[axis];
                if index[axis] < shape[axis] {
                    break;
                }
                index[axis] = 0;
                place -= strides[axis] * shape[axis];
            }
        }
    }
    Ok(())
}

fn swap_bytes(items: &mut [u8], item_size: usize, runs: &[Run]) {
    for run in runs {
        for item in items.chunks_exact_mut(item_size) {
            item[run.bytes()].chunks_exact_mut(run.scalar.size()).for_each(<[u8]>::reverse);
        }
    }
}

pub(crate) fn write(out: &mut impl Write, array: &Array) -> io::Result<()> {
    let (descr, shape) = (describe(&array.header.dtype), array.header.shape_text());
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    let (version, length_bytes) =
        if text.is_ascii() && text.len() < 65_000 { (1, 2) } else { (3, 4) };
    let start = MAGIC.len() + 2 + length_bytes;
    let length = (start + text.len() + 1).next_multiple_of(64) - start;
    let padding = " ".repeat(length - text.len() - 1);
    let length = &length.to_le_bytes()[..length_bytes];
    out.write_all(
        &[MAGIC, &[version, 0], length, text.as_bytes(), padding.as_bytes(), b"\n"].concat(),
    )?;
    array.for_each_part(|part| out.write_all(part))
}

/// A type as a Python literal.
fn describe(dtype: &Dtype) -> String {
    let (size, fields) = match dtype {
        &Dtype::Scalar(scalar) => {
            return format!(
                "'{}{}'",
                if scalar.size() == 1 { '|' } else { '<' },
                type_code(scalar)
            );
        }
        Dtype::Record { size, fields } => (*size, fields),
    };
    let padding = |bytes: usize| (bytes > 0).then(|| format!("('', '|V{bytes}')"));
    let (mut entries, mut end) = (Vec::new(), 0);
    for Field { name, offset, content } in fields {
        entries.extend(padding(offset - end));
        let descr = describe(&content.dtype);
        entries.push(match content.shape.is_empty() {
            true => format!("('{name}', {descr})"),
            false => format!("('{name}', {descr}, {})", content.shape_text()),
        });
        end = offset + content.size();
    }
    entries.extend(padding(size - end));
    format!("[{}]", entries.join(", "))
}
