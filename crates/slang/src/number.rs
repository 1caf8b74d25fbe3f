//! The scalar types: their names, ranges, and how they convert and combine.

use raddle_ir::Scalar;
use raddle_ir::interface::Number::{self, *};

/// In order of rank: of two operands, the later type is that of the result.
pub const NUMBERS: [Number; 12] = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

/// The first spelling of each type is the one that messages use.
const NAMES: [(&str, Number); 25] = [
    ("float", F32),
    ("int", I32),
    ("uint", U32),
    ("bool", Bool),
    ("half", F16),
    ("double", F64),
    ("int8_t", I8),
    ("uint8_t", U8),
    ("int16_t", I16),
    ("uint16_t", U16),
    ("int64_t", I64),
    ("uint64_t", U64),
    ("int32_t", I32),
    ("uint32_t", U32),
    ("dword", U32),
    ("intptr_t", I64),
    ("uintptr_t", U64),
    ("float16_t", F16),
    ("float32_t", F32),
    ("float64_t", F64),
    ("min16float", F32),
    ("min10float", F32),
    ("min16int", I32),
    ("min12int", I32),
    ("min16uint", U32),
];

pub fn name(number: Number) -> &'static str {
    NAMES.iter().find(|(_, named)| *named == number).map_or("", |(name, _)| name)
}

/// A name such as `float`, `int3` or `half2x4`: its scalar and its dimensions.
pub fn parse_name(text: &str) -> Option<(Number, Option<u8>, Option<u8>)> {
    NAMES.iter().find_map(|&(name, number)| match *text.strip_prefix(name)?.as_bytes() {
        [] => Some((number, None, None)),
        [count @ b'1'..=b'4'] => Some((number, Some(count - b'0'), None)),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            Some((number, Some(rows - b'0'), Some(columns - b'0')))
        }
        _ => None,
    })
}

/// The names from which to suggest one for a misspelt type.
pub fn common_names() -> impl Iterator<Item = String> {
    let shapes = ["", "2", "3", "4", "2x2", "3x3", "4x4"];
    NAMES[..12].iter().flat_map(move |(name, _)| shapes.map(|shape| format!("{name}{shape}")))
}

pub fn scalar(number: Number) -> Scalar {
    match number {
        Bool => Scalar::Bool,
        I8 | U8 => Scalar::I8,
        I16 | U16 => Scalar::I16,
        I32 | U32 => Scalar::I32,
        I64 | U64 => Scalar::I64,
        F16 => Scalar::F16,
        F32 => Scalar::F32,
        F64 => Scalar::F64,
    }
}

pub fn is_float(number: Number) -> bool {
    scalar(number).is_float()
}

pub fn is_signed(number: Number) -> bool {
    matches!(number, I8 | I16 | I32 | I64)
}

/// The type in which two operands meet.
pub fn common(a: Number, b: Number) -> Number {
    if a as u8 >= b as u8 { a } else { b }
}

/// An integer as a `bool` or integer type holds it.
pub fn wrap(number: Number, value: i128) -> i128 {
    let bits = value as u64 & scalar(number).ones();
    match number {
        Bool => (value != 0).into(),
        _ if is_signed(number) => scalar(number).signed(bits).into(),
        _ => bits.into(),
    }
}

/// How much overload resolution minds an implicit conversion.
pub fn conversion_cost(from: Number, to: Number) -> u32 {
    let (from_bits, to_bits) = (scalar(from).bits(), scalar(to).bits());
    // Among promotions the nearest wins.
    let distance = to_bits.ilog2().abs_diff(from_bits.ilog2());
    match (from, to) {
        _ if from == to => 0,
        (Bool, I32) => 120,
        (_, Bool) => 900,
        (F16 | F32, F32 | F64) => 150 + distance,
        (F16 | F32 | F64, _) => 900,
        (_, F32) => 400,
        (_, F64) => 410,
        (_, F16) => 500,
        (Bool, _) => 150 + distance,
        _ if to_bits < from_bits => 450 + distance,
        _ if is_signed(from) == is_signed(to) => 150 + distance,
        _ if is_signed(from) => 250 + distance,
        _ if to_bits > from_bits => 200 + distance,
        _ => 300,
    }
}
