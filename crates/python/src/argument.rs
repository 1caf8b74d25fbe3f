//! The Python objects that are arguments as they stand.

use std::path::PathBuf;

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use raddle::Argument;
use serde_json::Value;
use smallvec::SmallVec;

use crate::buffer::Buffer;
use crate::dlpack::Tensor;
use crate::dtype;
use crate::error::bad_argument;
use crate::ndarray::{self, Number};
use crate::texture::Texels;

pub type Named<'a> = SmallVec<[(&'a str, Argument<'a>); 8]>;

/// No type nests as deeply, but a list that holds itself does.
const DEEPEST: usize = 100;

/// A file to read an argument from.
#[pyclass(frozen, module = "raddle._native")]
pub struct File(PathBuf);

#[pymethods]
impl File {
    #[new]
    fn new(path: PathBuf) -> Self {
        Self(path)
    }
}

/// Adds an argument, or gives `None` for an object that the package must adapt first.
///
/// Each common kind has its own `push`, so that it is built in place: an argument is large.
#[inline(always)]
pub fn add<'a>(list: &mut Named<'a>, name: &'a str, value: &'a Bound<PyAny>) -> Option<()> {
    if let Ok(float) = value.cast_exact::<PyFloat>() {
        list.push((name, float.value().into()));
    } else if value.is_exact_instance_of::<PyInt>() {
        list.push((name, Argument::Value(integer(value)?)));
    } else if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
        list.push((name, Argument::View(ndarray::view(array)?)));
    } else if !value.is_none() {
        list.push((name, argument(value)?));
    }
    Some(())
}

fn argument<'a>(value: &'a Bound<PyAny>) -> Option<Argument<'a>> {
    if let Ok(buffer) = value.cast_exact::<Buffer>() {
        Some(Argument::Array(&buffer.get().0))
    } else if let Ok(texels) = value.cast::<Texels>() {
        Some(Argument::Texture(&texels.get().0))
    } else if let Ok(tensor) = value.cast_exact::<Tensor>() {
        Some(Argument::View(tensor.get().view()))
    } else if let Ok(file) = value.cast_exact::<File>() {
        Some(Argument::File(&file.get().0))
    } else if let Ok(array) = value.cast::<PyUntypedArray>() {
        ndarray::view(array).map(Argument::View)
    } else {
        json(value, DEEPEST).map(Argument::Value)
    }
}

/// An array that a result is to be put in, if it needs no adapting.
pub fn receiver<'a>(value: &'a Bound<PyAny>) -> Option<Argument<'a>> {
    argument(value).filter(|it| matches!(it, Argument::View(_) | Argument::Array(_)))
}

/// Whether it lies on a device, as a call's results then will.
pub fn is_resident(value: &Bound<PyAny>) -> bool {
    value.is_exact_instance_of::<Buffer>()
        || value.cast_exact::<Tensor>().is_ok_and(|tensor| tensor.get().is_on_cuda)
}

fn json(value: &Bound<PyAny>, room: usize) -> Option<Value> {
    let inner = |part: &Bound<PyAny>| json(part, room.checked_sub(1)?);
    if value.is_instance_of::<PyFloat>() {
        float(value)
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Some(truth.is_true().into())
    } else if value.is_instance_of::<PyInt>() {
        integer(value)
    } else if let Ok(tuple) = value.cast::<PyTuple>() {
        tuple.iter_borrowed().map(|item| inner(&item)).collect()
    } else if let Ok(list) = value.cast::<PyList>() {
        list.iter().map(|item| inner(&item)).collect()
    } else if let Ok(dict) = value.cast::<PyDict>() {
        dict.iter().map(|(key, it)| Some((key.extract::<String>().ok()?, inner(&it)?))).collect()
    } else if let Ok(text) = value.cast::<PyString>() {
        Some(text.to_str().ok()?.into())
    } else {
        match ndarray::number_in(value)? {
            Number::Float => float(value),
            Number::Integer => integer(value),
        }
    }
}

fn float(value: &Bound<PyAny>) -> Option<Value> {
    match value.extract::<f64>().ok()?.into() {
        Argument::Value(number) => Some(number),
        _ => None,
    }
}

#[inline]
fn integer(value: &Bound<PyAny>) -> Option<Value> {
    let unsigned = || value.extract::<u64>().ok().map(Value::from);
    value.extract::<i64>().ok().map(Value::from).or_else(unsigned).or_else(|| float(value))
}

/// For an object that is no argument even after it was adapted.
pub fn refusal(name: &str, value: &Bound<PyAny>) -> PyErr {
    match value.cast::<PyUntypedArray>() {
        Ok(array) => dtype::unsupported(name, &array.dtype()),
        Err(_) => bad_argument(format!("cannot bind `{name}`: it is not made of numbers that fit")),
    }
}
