//! NIfTI-1 and NIfTI-2, as one file or a `.hdr` and an `.img`, either of which may be gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::file::{Body, Source};
use crate::grid::{Axis, Geometry, Role, header_of};
use crate::stream::{GZIP_RATIO, fill, finish, reverse_each};
use crate::{Header, Scalar, invalid};

/// The offset and the type of a field of the header, or of its first item.
type Field = (usize, Scalar);

/// The fields that matter here.
struct Layout {
    size: usize,
    magic: usize,
    dim: Field,
    intent_code: Field,
    datatype: Field,
    pixdim: Field,
    vox_offset: Field,
    /// `scl_slope` and `scl_inter`
    scaling: Field,
    /// `qform_code` and `sform_code`
    forms: Field,
    /// `quatern_b` to `qoffset_z`, and then `srow_x` to `srow_z`
    transforms: Field,
}

const VERSIONS: [Layout; 2] = [
    Layout {
        size: 348,
        magic: 344,
        dim: (40, Scalar::I16),
        intent_code: (68, Scalar::I16),
        datatype: (70, Scalar::I16),
        pixdim: (76, Scalar::F32),
        vox_offset: (108, Scalar::F32),
        scaling: (112, Scalar::F32),
        forms: (252, Scalar::I16),
        transforms: (256, Scalar::F32),
    },
    Layout {
        size: 540,
        magic: 4,
        dim: (16, Scalar::I64),
        intent_code: (504, Scalar::I32),
        datatype: (12, Scalar::I16),
        pixdim: (104, Scalar::F64),
        vox_offset: (168, Scalar::I64),
        scaling: (176, Scalar::F64),
        forms: (344, Scalar::I32),
        transforms: (352, Scalar::F64),
    },
];

/// Each `datatype`, as some numbers of one type.
#[rustfmt::skip]
const DATATYPES: &[(u16, Scalar, usize)] = &[
    (2, Scalar::U8, 1), (4, Scalar::I16, 1), (8, Scalar::I32, 1), (16, Scalar::F32, 1),
    (32, Scalar::F32, 2), (64, Scalar::F64, 1), (128, Scalar::U8, 3), (256, Scalar::I8, 1),
    (512, Scalar::U16, 1), (768, Scalar::U32, 1), (1024, Scalar::I64, 1), (1280, Scalar::U64, 1),
    (1792, Scalar::F64, 2), (2304, Scalar::U8, 4),
];

/// The `intent_code` of a symmetric matrix, whose lower triangle is stored row by row.
const SYMMETRIC_MATRIX: f64 = 1005.0;

struct Fields {
    layout: &'static Layout,
    bytes: Vec<u8>,
    is_big_endian: bool,
}

/// A file's contents, and the most bytes that they can be.
fn decompressed(mut source: Box<dyn Source>, length: u64) -> io::Result<(Box<dyn Read>, u64)> {
    Ok(match source.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
        true => (Box::new(MultiGzDecoder::new(source)), length.saturating_mul(GZIP_RATIO)),
        false => (source, length),
    })
}

pub(crate) fn open(
    path: &Path,
    source: Box<dyn Source>,
    length: u64,
) -> io::Result<(Header, Body, Geometry)> {
    let (mut stream, mut most) = decompressed(source, length)?;
    let fields = Fields::read(&mut stream)?;
    let (layout, [offset]) = (fields.layout, fields.get(fields.layout.vox_offset));
    let mut skip = offset as u64;
    match fields.bytes[layout.magic..][..2] {
        [b'n', b'+'] => skip = skip.max(layout.size as u64 + 4) - layout.size as u64,
        [b'n', b'i'] => (stream, most) = companion(path)?,
        _ => return Err(invalid("its `magic` is not NIfTI's")),
    }
    let (header, geometry, scalar) = fields.array()?;
    if (header.size() as u64).saturating_add(skip) > most {
        return Err(invalid(format!(
            "its `dim`, `datatype` and `vox_offset` call for {header}, which it cannot hold"
        )));
    }
    let body = move |target: &mut [u8]| {
        io::copy(&mut stream.by_ref().take(skip), &mut io::sink())?;
        let (got, wanted) = (fill(&mut stream, target)?, target.len());
        if got < wanted {
            return Err(invalid(format!(
                "its data ends after {got} of the {wanted} bytes that its `dim` calls for"
            )));
        } else if fields.is_big_endian {
            reverse_each(target, scalar.size());
        }
        finish(&mut stream)
    };
    Ok((header, Box::new(body), geometry))
}

/// The `.img` that goes with a `.hdr`.
fn companion(header: &Path) -> io::Result<(Box<dyn Read>, u64)> {
    let is_gzipped = header.extension().is_some_and(|ending| ending == "gz");
    let path = if is_gzipped {
        header.with_extension("").with_extension("img.gz")
    } else {
        header.with_extension("img")
    };
    let attempt =
        || decompressed(Box::new(BufReader::new(File::open(&path)?)), path.metadata()?.len());
    attempt().map_err(|cause| invalid(format!("its data, in `{}`: {cause}", path.display())))
}

impl Fields {
    fn read(stream: &mut impl Read) -> io::Result<Fields> {
        let mut start = [0; 4];
        fill(stream, &mut start)?;
        let sizes =
            [u32::from_le_bytes(start), u32::from_be_bytes(start)].map(|size| size as usize);
        let Some(layout) = VERSIONS.iter().find(|layout| sizes.contains(&layout.size)) else {
            return Err(invalid("it is not a NIfTI file: its `sizeof_hdr` is neither 348 nor 540"));
        };
        let mut bytes = vec![0; layout.size];
        if fill(stream, &mut bytes[4..])? < layout.size - 4 {
            return Err(invalid("it ends before its header does"));
        }
        Ok(Fields { layout, bytes, is_big_endian: sizes[1] == layout.size })
    }

    fn get<const N: usize>(&self, (offset, scalar): Field) -> [f64; N] {
        let mut bytes = self.bytes[offset..][..N * scalar.size()].to_vec();
        if self.is_big_endian {
            reverse_each(&mut bytes, scalar.size());
        }
        std::array::from_fn(|at| scalar.decode(&bytes[at * scalar.size()..][..scalar.size()]))
    }

    fn array(&self) -> io::Result<(Header, Geometry, Scalar)> {
        let ([rank, dim @ ..], [datatype]) =
            (self.get::<8>(self.layout.dim), self.get(self.layout.datatype));
        let Some(dim) = dim
            .get(..rank as usize)
            .filter(|dim| !dim.is_empty() && dim.iter().all(|&size| size >= 1.0))
        else {
            return Err(invalid(format!("its `dim` has {rank} axes of sizes {dim:?}")));
        };
        let Some(&(_, scalar, parts)) =
            DATATYPES.iter().find(|(code, ..)| f64::from(*code) == datatype)
        else {
            return Err(invalid(format!("its `datatype`, {datatype}, is not supported")));
        };
        let mut sizes: Vec<_> = dim.iter().map(|&size| size as usize).collect();
        let (origin, directions) = self.frame();
        let axis = |(at, &size): (usize, &usize)| Axis {
            direction: directions.get(at).map(|direction| direction.to_vec()),
            role: match (self.get(self.layout.intent_code), size) {
                ([SYMMETRIC_MATRIX], 3) => Role::Matrix(&[0, 1, 1, 2]),
                ([SYMMETRIC_MATRIX], 6) => Role::Matrix(&[0, 1, 3, 1, 2, 4, 3, 4, 5]),
                _ => Role::Components,
            },
            ..Axis::default()
        };
        let mut axes: Vec<_> = sizes.iter().enumerate().map(axis).collect();
        if parts > 1 {
            sizes.insert(0, parts);
            axes.insert(0, Axis { role: Role::Components, ..Axis::default() });
        }
        let [slope, intercept] = self.get(self.layout.scaling);
        let is_scaled = slope.is_normal()
            && intercept.is_finite()
            && (slope, intercept) != (1.0, 0.0)
            && parts < 3;
        let slope_and_intercept = is_scaled.then_some((slope, intercept));
        Ok((
            header_of(scalar, &sizes),
            Geometry { axes, origin: Some(origin.into()), slope_and_intercept },
            scalar,
        ))
    }

    /// The origin and the directions: by the `sform`, or else the `qform`, or else `pixdim` alone.
    fn frame(&self) -> ([f64; 3], [[f64; 3]; 3]) {
        let ([qform, sform], [handedness, steps @ ..]) =
            (self.get(self.layout.forms), self.get::<4>(self.layout.pixdim));
        let [b, c, d, x, y, z, rows @ ..] = self.get::<18>(self.layout.transforms);
        let column = |at: usize| [rows[at], rows[4 + at], rows[8 + at]];
        if sform > 0.0 {
            return (column(3), [0, 1, 2].map(column));
        }
        let ([b, c, d], origin) =
            if qform > 0.0 { ([b, c, d], [x, y, z]) } else { Default::default() };
        let a = (1.0 - b * b - c * c - d * d).max(0.0).sqrt();
        let flip = if qform > 0.0 && handedness < 0.0 { -1.0 } else { 1.0 };
        let turned = [
            [a * a + b * b - c * c - d * d, 2.0 * (b * c + a * d), 2.0 * (b * d - a * c)],
            [2.0 * (b * c - a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d + a * b)],
            [2.0 * (b * d + a * c), 2.0 * (c * d - a * b), a * a + d * d - b * b - c * c]
                .map(|part| flip * part),
        ];
        let step = |at: usize| if steps[at].is_normal() { steps[at].abs() } else { 1.0 };
        (origin, [0, 1, 2].map(|at| turned[at].map(|part| part * step(at))))
    }
}
