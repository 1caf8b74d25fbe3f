//! DLPack, by which other libraries lend their arrays, and borrow ours that are on CUDA.
//!
//! The structs are those of `dlpack.h`, version 1.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use raddle::formats::{Dtype, Header, Scalar};
use raddle::{Access, Place, View};

use crate::dtype::SCALARS;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;

const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

#[repr(C)]
struct DlTensor {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In items. Null stands for C's order.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Legacy {
    tensor: DlTensor,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    tensor: DlTensor,
}

/// One of the two forms of a tensor in a capsule.
trait Managed: Sized {
    /// The capsule's, until a consumer renames it to take the tensor over.
    const NAME: &CStr;

    fn new(tensor: DlTensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self;
}

impl Managed for Legacy {
    const NAME: &CStr = c"dltensor";

    fn new(tensor: DlTensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self {
        Self { tensor, context: ptr::null_mut(), deleter: Some(deleter) }
    }
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";

    fn new(tensor: DlTensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self {
        Self { version: [1, 0], context: ptr::null_mut(), deleter: Some(deleter), flags: 0, tensor }
    }
}

fn type_code(scalar: Scalar) -> u8 {
    match crate::dtype::kind(scalar) {
        b'i' => 0,
        b'u' => 1,
        b'f' => 2,
        _ => 6,
    }
}

/// Another library's array. Its capsule is left as it came, to free the tensor when it goes.
#[pyclass(frozen, module = "raddle._native")]
pub struct Tensor {
    _capsule: Py<PyCapsule>,
    address: usize,
    pub is_on_cuda: bool,
    access: Access,
    scalar: Scalar,
    shape: Vec<usize>,
    /// In bytes.
    strides: Vec<isize>,
}

#[pymethods]
impl Tensor {
    #[new]
    fn new(capsule: Bound<PyCapsule>, is_immutable: bool) -> PyResult<Self> {
        let (tensor, flags) = contents(&capsule)?;
        let is_on_cuda = match tensor.device {
            [CPU | CUDA_HOST, _] => false,
            [CUDA | CUDA_MANAGED, 0] => true,
            [CUDA | CUDA_MANAGED, gpu] => {
                return refuse(format!("it is on GPU {gpu}, and Raddle uses the first"));
            }
            [kind, _] => return refuse(format!("it is on a device of DLPack's type {kind}")),
        };
        let (code, bits, lanes) = (tensor.code, usize::from(tensor.bits), tensor.lanes);
        let is_same = |&it: &Scalar| (type_code(it), 8 * it.size(), 1) == (code, bits, lanes);
        let Some(scalar) = SCALARS.into_iter().find(is_same) else {
            return refuse("its dtype is not a bool, an integer, or a float16, float32 or float64");
        };
        // SAFETY: each list that is not null has an item for each axis.
        let [shape, strides] = [tensor.shape, tensor.strides].map(|list| unsafe {
            Some(&*ptr::slice_from_raw_parts(
                NonNull::new(list.cast_mut())?.as_ptr(),
                tensor.rank as usize,
            ))
        });
        let shape = shape.unwrap_or_default();
        let strides = strides.map_or_else(|| c_strides(shape), Vec::from);
        let is_own_memory = !is_immutable && flags & (READ_ONLY | IS_COPIED) == 0;
        Ok(Self {
            address: tensor.data.expose_provenance() + tensor.byte_offset as usize,
            is_on_cuda,
            access: if is_own_memory { Access::ReadWrite } else { Access::Read },
            scalar,
            shape: shape.iter().map(|&size| size as usize).collect(),
            strides: strides.iter().map(|&step| step as isize * scalar.size() as isize).collect(),
            _capsule: capsule.clone().unbind(),
        })
    }
}

fn refuse<T>(why: impl Into<String>) -> PyResult<T> {
    Err(PyBufferError::new_err(why.into()))
}

/// The tensor in a capsule, and its flags.
fn contents<'a>(capsule: &'a Bound<PyCapsule>) -> PyResult<(&'a DlTensor, u64)> {
    // SAFETY: a capsule's name tells what it points to, which lives as long as it does. Every
    // version starts with its number.
    unsafe {
        if !capsule.is_valid_checked(Some(Versioned::NAME)) {
            let legacy = capsule.pointer_checked(Some(Legacy::NAME))?.cast::<Legacy>();
            return Ok((&legacy.as_ref().tensor, 0));
        }
        let managed = capsule.pointer_checked(Some(Versioned::NAME))?.cast::<Versioned>();
        match managed.cast::<u32>().read() {
            1 => Ok((&managed.as_ref().tensor, managed.as_ref().flags)),
            major => refuse(format!("it has version {major} of DLPack, not 1")),
        }
    }
}

fn c_strides(shape: &[i64]) -> Vec<i64> {
    (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect()
}

impl Tensor {
    pub fn view(&self) -> View<'_> {
        let place = match self.is_on_cuda {
            true => Place::Cuda(self.address as u64),
            false => Place::Host(ptr::with_exposed_provenance_mut(self.address)),
        };
        let dtype = Dtype::Scalar(self.scalar);
        // SAFETY: the producer says that the array lies so, and keeps it while the capsule lives.
        unsafe { View::from_raw(place, self.access, dtype, &self.shape, &self.strides) }
    }
}

/// What a consumer gets a pointer to the start of.
#[repr(C)]
struct Export<M> {
    managed: M,
    axes: [Vec<i64>; 2],
    memory: raddle::CudaMemory,
}

/// A capsule that lends some memory on the first GPU, in a form that is not past `max_version`.
pub fn export<'py>(
    py: Python<'py>,
    memory: raddle::CudaMemory,
    header: &Header,
    max_version: Option<(u32, u32)>,
) -> PyResult<Bound<'py, PyAny>> {
    match max_version {
        Some((1.., _)) => export_as::<Versioned>(py, memory, header),
        _ => export_as::<Legacy>(py, memory, header),
    }
}

fn export_as<'py, M: Managed>(
    py: Python<'py>,
    memory: raddle::CudaMemory,
    header: &Header,
) -> PyResult<Bound<'py, PyAny>> {
    let Dtype::Scalar(scalar) = header.dtype else { return refuse("DLPack has no structs") };
    let shape: Vec<i64> = header.shape.iter().map(|&size| size as i64).collect();
    let strides = c_strides(&shape);
    let address = if header.count() == 0 { 0 } else { memory.address() as usize };
    let tensor = DlTensor {
        data: ptr::without_provenance_mut(address),
        device: [CUDA, 0],
        rank: shape.len() as i32,
        code: type_code(scalar),
        bits: 8 * scalar.size() as u8,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let export = Export { managed: M::new(tensor, delete), axes: [shape, strides], memory };
    let pointer = Box::into_raw(Box::new(export)).cast();
    // SAFETY: the name is static, and just one of the capsule and its consumer frees the box.
    unsafe {
        let capsule = ffi::PyCapsule_New(pointer, M::NAME.as_ptr(), Some(delete_unless_taken::<M>));
        Bound::from_owned_ptr_or_err(py, capsule)
    }
}

/// It needs no Python, so a consumer may call it on any thread.
unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: it is the start of a box from `export_as`, and is called once.
    drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
}

unsafe extern "C" fn delete_unless_taken<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes a capsule from `export_as`, which owns the box if it has that name.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0 {
            delete::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast());
        }
    }
}
