//! NRRD, versions 1 to 5, with its data attached or in other files.

mod data;
mod fields;
mod geometry;

use std::io::{self, Write};
use std::path::Path;

use crate::file::{Body, Source};
use crate::grid::{Geometry, header_of};
use crate::{Array, Dtype, Header, Scalar, invalid};
use fields::Fields;

/// Each type's names. The first is the one that is written.
const TYPES: &[(Scalar, &str)] = &[
    (Scalar::I8, "int8,signed char,int8_t"),
    (Scalar::U8, "uint8,uchar,unsigned char,uint8_t"),
    (Scalar::I16, "int16,short,short int,signed short,signed short int,int16_t"),
    (Scalar::U16, "uint16,ushort,unsigned short,unsigned short int,uint16_t"),
    (Scalar::I32, "int32,int,signed int,int32_t"),
    (Scalar::U32, "uint32,uint,unsigned int,uint32_t"),
    (
        Scalar::I64,
        "int64,longlong,long long,long long int,signed long long,signed long long int,int64_t",
    ),
    (Scalar::U64, "uint64,ulonglong,unsigned long long,unsigned long long int,uint64_t"),
    (Scalar::F32, "float"),
    (Scalar::F64, "double"),
];

const MOST_AXES: usize = 16;

pub(crate) fn open(
    path: &Path,
    mut source: Box<dyn Source>,
    length: u64,
) -> io::Result<(Header, Body, Geometry)> {
    let fields = Fields::read(&mut source)?;
    let name = fields.required("type")?.to_ascii_lowercase();
    let is_named = |(_, names): &&(Scalar, &str)| names.split(',').any(|known| known == name);
    let Some(&(scalar, _)) = TYPES.iter().find(is_named) else {
        return Err(fields.fault("type", "which is not a type of number"));
    };
    let dimension = fields.number("dimension")?.ok_or_else(|| fields::missing("dimension"))?;
    if !(1..=MOST_AXES).contains(&dimension) {
        return Err(fields.fault("dimension", format!("which is not from 1 to {MOST_AXES}")));
    }
    let sizes = fields.per_axis("sizes", dimension, |word| word.parse().ok())?;
    let sizes: Vec<usize> = sizes.ok_or_else(|| fields::missing("sizes"))?;
    let geometry = geometry::of(&fields, &sizes)?;
    let body = data::open(&fields, path, (source, length), scalar, &sizes)?;
    Ok((header_of(scalar, &sizes), body, geometry))
}

/// Writes a header. `kinds` are of the axes, fastest first, and may be left out.
pub(crate) fn write_header(out: &mut impl Write, array: &Array, kinds: &[&str]) -> io::Result<()> {
    let Header { dtype, shape } = &array.header;
    let stored =
        if *dtype == Dtype::Scalar(Scalar::Bool) { &Dtype::Scalar(Scalar::U8) } else { dtype };
    let Some((_, names)) = TYPES.iter().find(|(scalar, _)| Dtype::Scalar(*scalar) == *stored)
    else {
        return Err(invalid(format!("NRRD has no type for {dtype}; write a .npy")));
    };
    let sizes: Vec<_> =
        shape.iter().rev().chain(shape.is_empty().then_some(&1)).map(usize::to_string).collect();
    writeln!(out, "NRRD0005\ntype: {}", names.split(',').next().unwrap_or(names))?;
    writeln!(out, "dimension: {}\nsizes: {}", sizes.len(), sizes.join(" "))?;
    if !kinds.is_empty() {
        writeln!(out, "kinds: {}", kinds.join(" "))?;
    }
    writeln!(out, "endian: little\nencoding: raw")
}
