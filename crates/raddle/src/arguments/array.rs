//! Matches NumPy arrays with the program's types. An array holds numbers in the order of memory.

use std::sync::Arc;

use raddle_formats::{Dtype, Field, Header, Recode, Scalar};
use raddle_ir::interface::{DataShape, DataType, MatrixOrder, Number};

/// How a number lies in memory.
pub(super) fn scalar(number: Number) -> Scalar {
    match number {
        Number::I8 => Scalar::I8,
        Number::U8 => Scalar::U8,
        Number::I16 => Scalar::I16,
        Number::U16 => Scalar::U16,
        Number::I32 => Scalar::I32,
        Number::U32 | Number::Bool => Scalar::U32,
        Number::I64 => Scalar::I64,
        Number::U64 => Scalar::U64,
        Number::F16 => Scalar::F16,
        Number::F32 => Scalar::F32,
        Number::F64 => Scalar::F64,
    }
}

/// The array that has the very bytes of one value.
pub(crate) fn stored(ty: &DataType) -> Header {
    match &ty.shape {
        &DataShape::Number(number) => Header::new(scalar(number), []),
        &DataShape::Vector { element, count } => Header::new(scalar(element), [count as usize]),
        &DataShape::Matrix { element, rows, columns, order } => {
            let axes =
                if order == MatrixOrder::RowMajor { [rows, columns] } else { [columns, rows] };
            Header::new(scalar(element), axes.map(|axis| axis as usize))
        }
        DataShape::Array { element, count } => repeated(&[*count as usize], stored(element)),
        DataShape::Struct(fields) => {
            let fields = fields.iter().map(|field| Field {
                name: field.name.clone(),
                offset: field.offset as usize,
                content: stored(&field.ty),
            });
            Header {
                dtype: Dtype::Record { size: ty.size as usize, fields: fields.collect() },
                shape: Vec::new(),
            }
        }
        DataShape::Pointer(_) => Header::new(Scalar::U64, []),
        DataShape::Opaque => Header::new(Scalar::U8, [ty.size as usize]),
    }
}

fn repeated(shape: &[usize], element: Header) -> Header {
    Header { shape: [shape, &element.shape].concat(), ..element }
}

fn holds_only_bools(ty: &DataType) -> bool {
    match &ty.shape {
        &(DataShape::Number(element)
        | DataShape::Vector { element, .. }
        | DataShape::Matrix { element, .. }) => element == Number::Bool,
        DataShape::Array { element, .. } => holds_only_bools(element),
        _ => false,
    }
}

/// The array that shows some elements, and how their bytes become its own.
pub(crate) fn shown(element: &DataType, shape: &[usize]) -> (Header, Option<Recode>) {
    let header = repeated(shape, stored(element));
    match holds_only_bools(element) {
        true => {
            let narrow = Recode::new(4, 1, |word, byte| byte[0] = u8::from(word != [0; 4]));
            (Header::new(Scalar::Bool, header.shape), Some(narrow))
        }
        false => (header, None),
    }
}

/// How the items of an array become a parameter's elements, and how those become items again.
/// Where there is no way forth, they are the same bytes.
#[derive(Default)]
pub(super) struct Conversion {
    pub forth: Option<Recode>,
    pub back: Option<Recode>,
}

/// The shape, in elements, of what an array holds, and how its bytes become theirs.
pub(super) fn fit(element: &DataType, array: &Header) -> Result<(Vec<usize>, Conversion), String> {
    let wanted = stored(element);
    let runs = wanted.runs();
    let count: usize = runs.iter().map(|run| run.count).sum();
    let (shape, item) = match &array.dtype {
        _ if count == 0 => return Err("it holds no numbers".into()),
        Dtype::Record { size, fields } if fields.is_empty() => {
            let whole = wanted.size().checked_rem(*size) == Some(0);
            let shape = whole.then(|| leading_axes(&array.shape, wanted.size() / size)).flatten();
            return shape.map(|shape| (shape, Conversion::default())).ok_or_else(|| {
                format!(
                    "its elements have {} bytes, but the array's items have {size}",
                    wanted.size()
                )
            });
        }
        Dtype::Record { .. } => {
            (array.shape.clone(), Header { dtype: array.dtype.clone(), shape: Vec::new() })
        }
        &Dtype::Scalar(scalar) => {
            let shape = leading_axes(&array.shape, count).ok_or_else(|| {
                format!(
                    "each element has {count} numbers, but the array has the shape {}",
                    array.shape_text()
                )
            })?;
            (shape, Header::new(scalar, [count]))
        }
    };
    if item.size() == wanted.size() && item.runs() == runs {
        return Ok((shape, Conversion::default()));
    }
    repack(&item, &wanted).map(|conversion| (shape, conversion)).ok_or_else(|| {
        let (given, taken) = (&array.dtype, shown(element, &[]).0.dtype);
        match taken {
            Dtype::Scalar(_) => format!("it takes {taken}, but the array is {given}; convert that with `astype(\"{taken}\")`"),
            _ => format!("it takes records of {taken}, or raw bytes, but the array is {given}"),
        }
    })
}

/// What is left of a shape once its last axes are taken as elements of `count` numbers.
/// A single axis may also hold elements end to end.
pub(super) fn leading_axes(shape: &[usize], count: usize) -> Option<Vec<usize>> {
    match (element_axis(shape, count), shape) {
        (Some(axes), _) => Some(shape[..axes].into()),
        (None, &[length]) if length.is_multiple_of(count) => Some(vec![length / count]),
        _ => None,
    }
}

/// The last axis from which on a shape has `count` numbers.
#[inline]
pub(crate) fn element_axis(shape: &[usize], count: usize) -> Option<usize> {
    let numbers =
        |axis: usize| shape[axis..].iter().fold(1, |n: usize, &size| n.saturating_mul(size));
    (0..=shape.len()).rfind(|&axis| numbers(axis) == count)
}

/// What the address of an element must be a multiple of: the size of its largest number.
pub(super) fn alignment(ty: &DataType) -> usize {
    match &ty.shape {
        &(DataShape::Number(element)
        | DataShape::Vector { element, .. }
        | DataShape::Matrix { element, .. }) => scalar(element).size(),
        DataShape::Array { element, .. } => alignment(element),
        DataShape::Struct(fields) => fields.iter().map(|it| alignment(&it.ty)).max().unwrap_or(1),
        DataShape::Pointer(_) | DataShape::Opaque => size_of::<u64>(),
    }
}

/// Moves the numbers of an item to their places in an element that has the same ones in order,
/// but other padding or wider bools.
fn repack(item: &Header, element: &Header) -> Option<Conversion> {
    let numbers = |header: &Header| -> Vec<(Scalar, usize)> {
        let runs = header.runs().into_iter();
        runs.flat_map(|run| run.bytes().step_by(run.scalar.size()).map(move |at| (run.scalar, at)))
            .collect()
    };
    // An item that is far larger cannot match, and is not worth taking apart.
    let (from, to) =
        (numbers(Some(item).filter(|_| item.size() / 16 <= element.size())?), numbers(element));
    let suits = |(from, to): (&(Scalar, _), &(Scalar, _))| {
        from.0 == to.0 || (from.0, to.0) == (Scalar::Bool, Scalar::U32)
    };
    if from.len() != to.len() || !from.iter().zip(&to).all(suits) {
        return None;
    }
    let moves: Arc<[_]> =
        from.iter().zip(&to).map(|(&(it, from), &(_, to))| (it, from, to)).collect();
    let undone = moves.clone();
    let forth = Recode::new(item.size(), element.size(), move |item, element| {
        element.fill(0);
        for &(scalar, from, to) in &*moves {
            element[to..][..scalar.size()].copy_from_slice(&item[from..][..scalar.size()]);
        }
    });
    // The gaps in an item may hold fields that the array does not show, so they are left alone.
    let back = Recode::new(element.size(), item.size(), move |element, item| {
        for &(scalar, from, to) in &*undone {
            match scalar {
                Scalar::Bool => item[from] = u8::from(element[to..][..4] != [0; 4]),
                _ => item[from..][..scalar.size()].copy_from_slice(&element[to..][..scalar.size()]),
            }
        }
    });
    Some(Conversion { forth: Some(forth), back: Some(back) })
}
