//! Values to and from JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use half::f16;
use raddle_formats::Scalar;
use raddle_ir::interface::{DataShape, DataType, MatrixOrder, Number};
use serde_json::Value;

use super::array::scalar;
use crate::error::suggest;
use crate::printf::{integer, real};

/// A member of an aggregate, as the source sees it: a matrix has rows, however they are stored.
struct Part<'a> {
    shape: Cow<'a, DataShape>,
    offset: usize,
    /// From one number of a vector to the next. It is zero if they lie side by side.
    stride: usize,
}

impl<'a> Part<'a> {
    fn whole(ty: &'a DataType, offset: usize) -> Self {
        Self { shape: Cow::Borrowed(&ty.shape), offset, stride: 0 }
    }

    /// The number that it is, if it has no members. A pointer shows as its bits.
    fn number(&self) -> Option<Number> {
        match *self.shape {
            DataShape::Number(number) => Some(number),
            DataShape::Pointer(_) => Some(Number::U64),
            _ => None,
        }
    }

    fn members(&self) -> Vec<Part<'_>> {
        let steps = |shape: DataShape, count: u32, step: usize, stride: usize| {
            let offsets = (0..count as usize).map(|index| self.offset + index * step);
            offsets
                .map(|offset| Part { shape: Cow::Owned(shape.clone()), offset, stride })
                .collect()
        };
        match &*self.shape {
            &DataShape::Vector { element, count } => {
                steps(DataShape::Number(element), count, self.stride.max(size(element)), 0)
            }
            &DataShape::Matrix { element, rows, columns, order } => {
                let row = DataShape::Vector { element, count: columns };
                match order {
                    MatrixOrder::RowMajor => steps(row, rows, columns as usize * size(element), 0),
                    MatrixOrder::ColumnMajor => {
                        steps(row, rows, size(element), rows as usize * size(element))
                    }
                }
            }
            DataShape::Array { element, count } => {
                let offsets = (0..*count as usize).map(|index| index * element.size as usize);
                offsets.map(|offset| Part::whole(element, self.offset + offset)).collect()
            }
            DataShape::Struct(fields) => fields
                .iter()
                .map(|field| Part::whole(&field.ty, self.offset + field.offset as usize))
                .collect(),
            DataShape::Number(_) | DataShape::Pointer(_) | DataShape::Opaque => Vec::new(),
        }
    }

    /// Every number in it, with its offset.
    fn leaves(&self) -> Vec<(Number, usize)> {
        match self.number() {
            Some(number) => vec![(number, self.offset)],
            None => self.members().iter().flat_map(Part::leaves).collect(),
        }
    }

    fn encode(&self, value: &Value, bytes: &mut [u8]) -> Result<(), String> {
        if let Some(number) = self.number() {
            return encode_number(number, value, &mut bytes[self.offset..]);
        }
        let members = self.members();
        match (value, &*self.shape) {
            (_, DataShape::Opaque) => Err("it can be given only as raw bytes".into()),
            (Value::Object(given), DataShape::Struct(fields)) => {
                let names = || fields.iter().map(|field| &*field.name);
                if let Some(key) = given.keys().find(|&key| !names().any(|name| name == key)) {
                    return Err(format!("no field is named `{key}`; {}", suggest(key, names())));
                }
                names().zip(&members).try_for_each(|(name, member)| {
                    let value =
                        given.get(name).ok_or_else(|| format!("the field `{name}` is missing"))?;
                    member.encode(value, bytes).map_err(|why| format!("in `{name}`, {why}"))
                })
            }
            (Value::Array(items), _) if is_flat(items) && items.len() == self.leaves().len() => {
                encode_flat(&self.leaves(), items, bytes)
            }
            (Value::Array(items), _) if items.len() == members.len() => {
                members.iter().zip(items).try_for_each(|(member, item)| member.encode(item, bytes))
            }
            _ => Err(format!("expected a list of {}, found {}", members.len(), describe(value))),
        }
    }

    fn print(&self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        if let Some(number) = self.number() {
            return print_number(number, &bytes[self.offset..], out);
        }
        let members = self.members();
        match &*self.shape {
            DataShape::Opaque => out.write_all(b"null"),
            DataShape::Struct(fields) => print_list(["{", "}"], fields.len(), out, |index, out| {
                write!(out, "{}: ", Value::from(&*fields[index].name))?;
                members[index].print(bytes, out)
            }),
            _ => print_list(["[", "]"], members.len(), out, |index, out| {
                members[index].print(bytes, out)
            }),
        }
    }

    /// How many lists lie around `innermost`, the first thing in such a value that is not a list.
    fn depth(&self, innermost: &Value) -> usize {
        let is_named = matches!(*self.shape, DataShape::Struct(_)) && innermost.is_object();
        self.members().first().filter(|_| !is_named).map_or(0, |first| 1 + first.depth(innermost))
    }
}

fn size(number: Number) -> usize {
    scalar(number).size()
}

fn is_flat(items: &[Value]) -> bool {
    items.iter().all(|item| !item.is_array() && !item.is_object())
}

fn describe(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".into(),
        _ => value.to_string(),
    }
}

pub(crate) fn encode(ty: &DataType, value: &Value) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; ty.size as usize];
    encode_into(ty, value, &mut bytes).map(|()| bytes)
}

#[inline]
pub(crate) fn encode_into(ty: &DataType, value: &Value, bytes: &mut [u8]) -> Result<(), String> {
    match (&ty.shape, value) {
        (&DataShape::Number(number), _) => encode_number(number, value, bytes),
        // The general way allocates, which would double the cost of a small launch.
        (&DataShape::Vector { element, count }, Value::Array(items))
            if items.len() == count as usize =>
        {
            let mut parts = items.iter().zip(bytes.chunks_mut(size(element)));
            parts.try_for_each(|(item, bytes)| encode_number(element, item, bytes))
        }
        _ => Part::whole(ty, 0).encode(value, bytes),
    }
}

/// A value from all its numbers, in the order of memory.
pub(super) fn encode_as_stored(ty: &DataType, numbers: &[Value]) -> Result<Vec<u8>, String> {
    let (mut leaves, mut bytes) = (Part::whole(ty, 0).leaves(), vec![0; ty.size as usize]);
    leaves.sort_by_key(|&(_, offset)| offset);
    match leaves.len() == numbers.len() {
        true => encode_flat(&leaves, numbers, &mut bytes).map(|()| bytes),
        false => Err("it can be given only as raw bytes".into()),
    }
}

/// JSON has no infinity or NaN, so those are words.
#[inline]
pub(crate) fn float(number: f64) -> Value {
    serde_json::Number::from_f64(number).map_or_else(|| number.to_string().into(), Value::Number)
}

/// One number of an array.
pub(super) fn decode(scalar: Scalar, bytes: &[u8]) -> Value {
    match scalar {
        Scalar::Bool => (bytes[0] != 0).into(),
        Scalar::I64 => bytemuck::pod_read_unaligned::<i64>(bytes).into(),
        Scalar::U64 => bytemuck::pod_read_unaligned::<u64>(bytes).into(),
        _ => float(scalar.decode(bytes)),
    }
}

/// The bytes and the shape of a buffer, from nested lists of elements or one list of numbers.
pub(crate) fn encode_elements(
    element: &DataType,
    value: &Value,
) -> Result<(Vec<u8>, Vec<usize>), String> {
    let (part, size) = (Part::whole(element, 0), element.size as usize);
    let (mut shape, mut innermost) = (Vec::new(), value);
    while let Some(items) = innermost.as_array() {
        shape.push(items.len());
        innermost = items.first().unwrap_or(&Value::Null);
    }
    let numbers = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if is_flat(numbers) {
        let leaves = part.leaves();
        if leaves.is_empty() || !numbers.len().is_multiple_of(leaves.len()) {
            return Err(format!(
                "{} numbers do not make whole elements of {} each",
                numbers.len(),
                leaves.len()
            ));
        }
        let mut bytes = vec![0; numbers.len() / leaves.len() * size];
        let mut elements = numbers.chunks(leaves.len()).zip(bytes.chunks_mut(size));
        elements.try_for_each(|(numbers, bytes)| encode_flat(&leaves, numbers, bytes))?;
        return Ok((bytes, vec![numbers.len() / leaves.len()]));
    }
    shape.truncate(shape.len().saturating_sub(part.depth(innermost)).max(1));
    let mut bytes = Vec::new();
    encode_nested(element, &shape, value, &mut bytes)?;
    Ok((bytes, if shape.is_empty() { vec![1] } else { shape }))
}

fn encode_nested(
    element: &DataType,
    shape: &[usize],
    value: &Value,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    match (shape, value) {
        ([], _) => encode(element, value).map(|encoded| bytes.extend(encoded)),
        ([count, inner @ ..], Value::Array(items)) if items.len() == *count => {
            items.iter().try_for_each(|item| encode_nested(element, inner, item, bytes))
        }
        ([count, ..], _) => Err(format!("expected a list of {count}, found {}", describe(value))),
    }
}

fn encode_flat(
    leaves: &[(Number, usize)],
    values: &[Value],
    bytes: &mut [u8],
) -> Result<(), String> {
    let mut pairs = leaves.iter().zip(values);
    pairs.try_for_each(|(&(number, offset), value)| {
        encode_number(number, value, &mut bytes[offset..])
    })
}

#[inline]
fn encode_number(number: Number, value: &Value, bytes: &mut [u8]) -> Result<(), String> {
    let float = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
    // A finite value that a narrower float cannot hold is refused, as an integer out of range is.
    let fitting =
        |float: f64, is_finite: bool, bits: u64| (is_finite == float.is_finite()).then_some(bits);
    let bits = match number {
        Number::F16 => float().and_then(|it| {
            fitting(it, f16::from_f64(it).is_finite(), f16::from_f64(it).to_bits().into())
        }),
        Number::F32 => float()
            .and_then(|it| fitting(it, (it as f32).is_finite(), (it as f32).to_bits().into())),
        Number::F64 => float().map(f64::to_bits),
        _ => integer_bits(number, value, float),
    };
    let bits = bits.ok_or_else(|| {
        let kind = if number == Number::Bool { "bool".into() } else { scalar(number).to_string() };
        format!("{} is not a value of type {kind}", describe(value))
    })?;
    bytes.iter_mut().zip(bits.to_le_bytes()).take(size(number)).for_each(|(to, byte)| *to = byte);
    Ok(())
}

/// Hexadecimal gives the bits themselves, whatever the sign.
fn integer_bits(number: Number, value: &Value, float: impl Fn() -> Option<f64>) -> Option<u64> {
    let mask = u64::MAX >> (64 - 8 * size(number));
    let exact = match value {
        Value::String(text) if let Some(digits) = text.strip_prefix("0x") => {
            return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= mask);
        }
        Value::String(text) => text.parse().ok(),
        Value::Number(number) => number.as_i128(),
        &Value::Bool(truth) => (scalar(number) == Scalar::U32).then_some(truth.into()),
        _ => None,
    };
    let whole = || float().filter(|float| float.fract() == 0.0 && float.abs() < 2f64.powi(53));
    let value = exact.or_else(|| whole().map(|float| float as i128))?;
    Some(value as u64 & mask).filter(|&bits| integer((number, bits)) == value)
}

/// Elements, in lists nested as `shape` says.
pub(super) fn print(
    element: &DataType,
    shape: &[usize],
    bytes: &[u8],
    out: &mut dyn Write,
) -> io::Result<()> {
    let [count, inner @ ..] = shape else { return Part::whole(element, 0).print(bytes, out) };
    let step = inner.iter().product::<usize>() * element.size as usize;
    print_list(["[", "]"], *count, out, |index, out| {
        print(element, inner, &bytes[index * step..], out)
    })
}

fn print_list(
    [open, close]: [&str; 2],
    count: usize,
    out: &mut dyn Write,
    mut item: impl FnMut(usize, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(open.as_bytes())?;
    for index in 0..count {
        out.write_all(if index == 0 { b"" } else { b", " })?;
        item(index, out)?;
    }
    out.write_all(close.as_bytes())
}

fn print_number(number: Number, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let bits =
        bytes[..size(number)].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let float = real((number, bits));
    match number {
        Number::Bool => write!(out, "{}", bits != 0),
        _ if float.is_nan() => write!(out, "\"nan\""),
        _ if float.is_infinite() => write!(out, "\"{float}\""),
        Number::F16 | Number::F32 => write!(out, "{:?}", float as f32),
        Number::F64 => write!(out, "{float:?}"),
        _ => write!(out, "{}", integer((number, bits))),
    }
}
