//! NumPy's dtypes, to and from Raddle's.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use raddle::formats::{Dtype, Field, Header, Scalar};

use crate::error::bad_argument;

pub const SCALARS: [Scalar; 12] = {
    use Scalar::*;
    [F32, I32, U32, F64, U8, I64, U64, Bool, F16, I8, I16, U16]
};

/// NumPy's letter for the family of a number.
pub fn kind(scalar: Scalar) -> u8 {
    use Scalar::*;
    match scalar {
        Bool => b'b',
        I8 | I16 | I32 | I64 => b'i',
        U8 | U16 | U32 | U64 => b'u',
        F16 | F32 | F64 => b'f',
    }
}

/// `None` if it is not numbers in this machine's byte order, or records of them that are apart.
#[inline]
pub fn from_numpy(descr: &Bound<PyArrayDescr>) -> Option<Dtype> {
    let (letter, size) = (descr.kind(), descr.itemsize());
    if letter == b'V' {
        return record_from_numpy(descr);
    }
    let scalar = SCALARS.into_iter().find(|&it| (kind(it), it.size()) == (letter, size))?;
    (descr.is_native_byteorder() != Some(false)).then_some(Dtype::Scalar(scalar))
}

fn record_from_numpy(descr: &Bound<PyArrayDescr>) -> Option<Dtype> {
    let field = |name: String| {
        let (descr, offset) = descr.get_field(&name).ok()?;
        Some(Field { name, offset, content: header_from_numpy(&descr)? })
    };
    // Other packages' numbers, such as bfloat16, have this letter too.
    let is_void = descr.char() == b'V';
    let names = is_void.then(|| descr.names().unwrap_or_default())?;
    let mut fields = names.into_iter().map(field).collect::<Option<Vec<_>>>()?;
    fields.sort_by_key(|field| field.offset);
    let are_apart = fields.array_windows().all(|[a, b]| a.offset + a.content.size() <= b.offset);
    are_apart.then_some(Dtype::Record { size: descr.itemsize(), fields })
}

/// A dtype may have axes of its own.
pub fn header_from_numpy(descr: &Bound<PyArrayDescr>) -> Option<Header> {
    if !descr.has_subarray() {
        return Some(Header { dtype: from_numpy(descr)?, shape: Vec::new() });
    }
    let inner = header_from_numpy(&descr.base())?;
    Some(Header { shape: [descr.shape(), inner.shape].concat(), ..inner })
}

pub fn to_numpy<'py>(py: Python<'py>, dtype: &Dtype) -> PyResult<Bound<'py, PyArrayDescr>> {
    static KNOWN: [PyOnceLock<Py<PyArrayDescr>>; 12] = [const { PyOnceLock::new() }; 12];
    let (size, fields) = match dtype {
        &Dtype::Scalar(scalar) => {
            let make = || PyArrayDescr::new(py, scalar.to_string()).map(Bound::unbind);
            return Ok(KNOWN[scalar as usize].get_or_try_init(py, make)?.bind(py).clone());
        }
        Dtype::Record { size, fields } => (size, fields),
    };
    let formats = fields.iter().map(|field| header_to_numpy(py, &field.content));
    let record = PyDict::new(py);
    record.set_item("names", Vec::from_iter(fields.iter().map(|field| &field.name)))?;
    record.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
    record.set_item("offsets", Vec::from_iter(fields.iter().map(|field| field.offset)))?;
    record.set_item("itemsize", size)?;
    PyArrayDescr::new(py, record)
}

pub fn header_to_numpy<'py>(
    py: Python<'py>,
    header: &Header,
) -> PyResult<Bound<'py, PyArrayDescr>> {
    PyArrayDescr::new(py, (to_numpy(py, &header.dtype)?, PyTuple::new(py, &header.shape)?))
}

pub fn unsupported(name: &str, descr: &Bound<PyArrayDescr>) -> PyErr {
    bad_argument(format!(
        "`{name}` has the dtype {descr}, which is not a bool, an integer, a float of up to 64 bits \
         or a struct of those"
    ))
}
