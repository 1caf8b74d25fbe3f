//! NumPy's arrays as views, and Raddle's arrays as NumPy's, with no copy either way.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr;

use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use raddle::{Access, Array, Memory, Place, View};

use crate::dtype;
use crate::error::Raise;

/// `None` if its dtype is not one that Raddle has.
#[inline(always)]
pub fn view<'a>(array: &'a Bound<PyUntypedArray>) -> Option<View<'a>> {
    let dtype = dtype::from_numpy(&array.dtype())?;
    // SAFETY: NumPy keeps the memory that an array describes while the array lives. As with its own
    // functions, it is for the caller to keep other threads from that memory.
    unsafe {
        let fields = &*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr());
        let is_writable = fields.flags & NPY_ARRAY_WRITEABLE != 0;
        let access = if is_writable { Access::ReadWrite } else { Access::Read };
        let place = Place::Host(fields.data.cast());
        Some(View::from_raw(place, access, dtype, array.shape(), array.strides()))
    }
}

/// The base of an array that was Raddle's.
#[pyclass(frozen, module = "raddle._native")]
struct Owner {
    _memory: Memory,
}

pub fn from_array(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
    let descr = dtype::to_numpy(py, &array.header().dtype)?;
    let mut shape: smallvec::SmallVec<[_; 4]> =
        array.shape().iter().map(|&it| it as isize).collect();
    let mut memory = array.into_memory().raise(py)?;
    let data = memory.as_mut_ptr().cast();
    let owner = Bound::new(py, Owner { _memory: memory })?;
    // SAFETY: the memory holds just such an array, and stays where it is while its owner lives.
    // NumPy takes over the references to the dtype and to the owner.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            descr.into_dtype_ptr(),
            shape.len() as c_int,
            shape.as_mut_ptr(),
            ptr::null_mut(),
            data,
            NPY_ARRAY_WRITEABLE,
            ptr::null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        match PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), owner.into_ptr()) {
            0 => Ok(array),
            _ => Err(PyErr::fetch(py)),
        }
    }
}

pub enum Number {
    Float,
    Integer,
}

/// What a NumPy scalar holds, if it is one and holds such a number.
pub fn number_in(value: &Bound<PyAny>) -> Option<Number> {
    // SAFETY: both are live objects.
    let is = |class| unsafe {
        pyo3::ffi::PyObject_TypeCheck(value.as_ptr(), npyffi::get_type_object(value.py(), class))
            != 0
    };
    match is(NpyTypes::PyFloatingArrType_Type) {
        true => Some(Number::Float),
        false => is(NpyTypes::PyIntegerArrType_Type).then_some(Number::Integer),
    }
}
