//! Has Python call a [`Callable`] without building a tuple and a dict, which would cost as much as
//! a small launch. PyO3's classes cannot ask for that, so a subclass is made here that does.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::OnceLock;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use smallvec::SmallVec;

use crate::callable::{Callable, Given};

/// These two are in the stable ABI from Python 3.12 on, and have the same values in 3.11.
const HAVE_VECTORCALL: c_uint = 1 << 11;
const COUNT_MASK: usize = usize::MAX >> 1;

/// Where an instance holds the function that Python calls.
static OFFSET: OnceLock<usize> = OnceLock::new();

/// Decorates the package's one subclass of `Callable`.
#[pyfunction]
pub fn with_vectorcall<'py>(base: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    let offset: usize = base.getattr("__basicsize__")?.extract()?;
    if !base.is_subclass_of::<Callable>()? || *OFFSET.get_or_init(|| offset) != offset {
        return Err(PyTypeError::new_err("only `raddle.Function` can be called that way"));
    }
    let member = ffi::PyMemberDef {
        name: c"__vectorcalloffset__".as_ptr(),
        type_code: ffi::Py_T_PYSSIZET,
        offset: offset as isize,
        flags: ffi::Py_READONLY,
        doc: ptr::null(),
    };
    let mut members = [member, ffi::PyMemberDef::default()];
    let slot = |slot, pfunc| ffi::PyType_Slot { slot, pfunc };
    let mut slots = [
        slot(ffi::Py_tp_members, members.as_mut_ptr().cast()),
        slot(ffi::Py_tp_alloc, allocate as *mut c_void),
        slot(0, ptr::null_mut()),
    ];
    let mut spec = ffi::PyType_Spec {
        name: c"raddle.Function".as_ptr(),
        basicsize: (offset + size_of::<ffi::vectorcallfunc>()) as c_int,
        itemsize: 0,
        flags: HAVE_VECTORCALL,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: both lists end as they must, and Python copies them. It gives a new reference.
    let class = unsafe {
        let class = ffi::PyType_FromSpecWithBases(&mut spec, base.as_ptr());
        Bound::from_owned_ptr_or_err(base.py(), class)?
    };
    class.setattr("__doc__", base.getattr("__dict__")?.get_item("__doc__")?)?;
    Ok(class)
}

unsafe extern "C" fn allocate(class: *mut ffi::PyTypeObject, items: isize) -> *mut ffi::PyObject {
    // SAFETY: Python passes the class made above, whose instances have room at that offset.
    unsafe {
        let object = ffi::PyType_GenericAlloc(class, items);
        if !object.is_null() {
            object.byte_add(*OFFSET.wait()).cast::<ffi::vectorcallfunc>().write(call);
        }
        object
    }
}

unsafe extern "C" fn call(
    callable: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let run = |py: Python| {
        // SAFETY: by the protocol, the caller lends an instance of our class, and a tuple or null.
        let (callable, names) = unsafe {
            let names = Borrowed::from_ptr_or_opt(py, names);
            let callable = Borrowed::from_ptr(py, callable).cast_unchecked::<Callable>();
            (callable, names.map(|names| names.cast_unchecked::<PyTuple>()))
        };
        let mut keywords = SmallVec::<[&str; 8]>::new();
        if let Some(names) = &names {
            for name in names.iter_borrowed() {
                keywords.push(name.extract()?);
            }
        }
        let values = match (count & COUNT_MASK) + keywords.len() {
            0 => &[],
            // SAFETY: and a value for each positional argument and each name. A `Bound` is a
            // transparent pointer to an object.
            all => unsafe { std::slice::from_raw_parts(values.cast(), all) },
        };
        Callable::call(&callable, Given { values, keywords: &keywords }).map(Bound::into_ptr)
    };
    Python::attach(|py| {
        let panicked = |_| Err(PanicException::new_err("Raddle has a bug, as told above"));
        match catch_unwind(AssertUnwindSafe(|| run(py))).unwrap_or_else(panicked) {
            Ok(result) => result,
            Err(error) => {
                error.restore(py);
                ptr::null_mut()
            }
        }
    })
}
