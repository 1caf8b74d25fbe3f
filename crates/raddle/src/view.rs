//! An array in the caller's own memory.

#![allow(unsafe_code)]

mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::slice;

use bytemuck::Pod;
use half::f16;
use raddle_formats::{Dtype, Header, Scalar};
use raddle_runtime::Memory;

use crate::{Buffer, Error};
pub(crate) use layout::Layout;

/// Where the first item of a [`View`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In this process's memory.
    Host(*mut u8),
    /// At a device pointer of the first CUDA GPU.
    Cuda(u64),
}

// SAFETY: it is only an address. Using it is what is unsafe.
unsafe impl Send for Place {}
// SAFETY: as above.
unsafe impl Sync for Place {}

/// What may be done with the memory of a [`View`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Giving it to a parameter that the kernel may write is an error.
    Read,
    /// A kernel's writes land in it.
    ReadWrite,
}

/// A borrowed array: numbers or structs, along any axes, with any strides.
///
/// It is made from a slice, a `Vec`, a fixed-size array or, with the `ndarray` feature, an
/// `ndarray` array. Items that are numbers, or arrays of two to four, must be the numbers that the
/// parameter takes. Items of any other type are taken as its elements' very bytes.
///
/// The CPU works in the array's own memory if that is contiguous and aligned for its numbers. Any
/// other array is copied in and, if the kernel may write it, back. So is every array on a GPU.
pub struct View<'a> {
    place: Place,
    access: Access,
    dtype: Dtype,
    layout: Layout,
    memory: PhantomData<&'a mut [u8]>,
}

/// The number that a Rust type is, or else is a short array of, with that array's length.
fn numbers_in<T: Pod>() -> Option<(Scalar, Option<usize>)> {
    fn of<T: Pod, N: Pod>(scalar: Scalar) -> Option<(Scalar, Option<usize>)> {
        let (id, length) = (TypeId::of::<T>(), size_of::<T>() / size_of::<N>());
        let arrays = [TypeId::of::<[N; 2]>(), TypeId::of::<[N; 3]>(), TypeId::of::<[N; 4]>()];
        let is_array = arrays.contains(&id);
        (is_array || id == TypeId::of::<N>()).then_some((scalar, is_array.then_some(length)))
    }
    (of::<T, f32>(Scalar::F32).or(of::<T, f64>(Scalar::F64)).or(of::<T, f16>(Scalar::F16)))
        .or(of::<T, i8>(Scalar::I8).or(of::<T, u8>(Scalar::U8)))
        .or(of::<T, i16>(Scalar::I16).or(of::<T, u16>(Scalar::U16)))
        .or(of::<T, i32>(Scalar::I32).or(of::<T, u32>(Scalar::U32)))
        .or(of::<T, i64>(Scalar::I64).or(of::<T, u64>(Scalar::U64)))
}

/// The number that a Rust type is made of, if it is one or a short array of them.
pub(crate) fn scalar_of<T: Pod>() -> Option<Scalar> {
    numbers_in::<T>().map(|(scalar, _)| scalar)
}

impl<'a> View<'a> {
    /// Memory that Rust does not know of, such as a NumPy array's or a DLPack tensor's.
    ///
    /// Numbers are little-endian. A [`Dtype::Record`] with no fields stands for raw items of its
    /// size. `strides` are in bytes, and may be zero or negative. Views may overlap one another.
    ///
    /// # Safety
    ///
    /// For as long as the view lives, every item must lie in valid memory that allows `access`.
    /// Nothing else may write that memory during a launch or call that is given the view, nor read
    /// it if the kernel writes it.
    ///
    /// CUDA memory must be in the first GPU's primary context, and work that is pending on it must
    /// be ordered before the legacy default stream: ask DLPack's producer for stream 1. Raddle's
    /// own work has finished when a launch returns, so any stream may use the memory then.
    ///
    /// # Panics
    ///
    /// If `shape` and `strides` differ in length.
    #[inline]
    pub unsafe fn from_raw(
        place: Place,
        access: Access,
        dtype: Dtype,
        shape: &[usize],
        strides: &[isize],
    ) -> Self {
        let layout = Layout::new(dtype.size(), shape, strides);
        Self { place, access, dtype, layout, memory: PhantomData }
    }

    /// # Safety
    ///
    /// As for [`View::from_raw`], with the layout's items being `T`s.
    #[inline]
    unsafe fn of_items<T: Pod>(start: *const T, access: Access, mut layout: Layout) -> Self {
        let dtype = match numbers_in::<T>() {
            Some((scalar, length)) => {
                length.into_iter().for_each(|length| layout.split_items(length));
                Dtype::Scalar(scalar)
            }
            None => Dtype::Record { size: size_of::<T>(), fields: Vec::new() },
        };
        let place = Place::Host(start.cast_mut().cast());
        Self { place, access, dtype, layout, memory: PhantomData }
    }

    /// One value, such as a struct for a constant buffer.
    pub fn of<T: Pod>(value: &'a T) -> Self {
        // SAFETY: the value is borrowed for as long as the view lives.
        unsafe { Self::of_items(value, Access::Read, Layout::dense(size_of::<T>(), &[])) }
    }

    /// The same items along other axes, with the last fastest. An item that was an array of
    /// numbers counts as that many.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the view is not contiguous, or `shape` has another number of items.
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        let layout = Layout::dense(self.dtype.size(), shape);
        if !self.is_dense() || layout.size() != self.size() {
            let kind = if self.is_dense() { "an" } else { "a strided" };
            let shape = Header::new(Scalar::U8, shape).shape_text();
            let header = self.header();
            return Err(Error::Input(format!(
                "cannot give {kind} array of {header} the shape {shape}"
            )));
        }
        Ok(Self { layout, ..self })
    }

    /// Its items' type, and its shape.
    pub fn header(&self) -> Header {
        Header { dtype: self.dtype.clone(), shape: self.layout.shape().into() }
    }

    pub(crate) fn reborrow(&mut self) -> View<'_> {
        View { dtype: self.dtype.clone(), layout: self.layout.clone(), ..*self }
    }

    pub(crate) fn place(&self) -> Place {
        self.place
    }

    pub(crate) fn access(&self) -> Access {
        self.access
    }

    pub(crate) fn dtype(&self) -> &Dtype {
        &self.dtype
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn address(&self) -> usize {
        match self.place {
            Place::Host(start) => start as usize,
            Place::Cuda(start) => start as usize,
        }
    }

    /// The bytes of its items, laid end to end.
    pub(crate) fn size(&self) -> usize {
        self.layout.size()
    }

    pub(crate) fn is_dense(&self) -> bool {
        self.layout.is_dense()
    }

    fn start(&self) -> Result<*mut u8, Error> {
        match self.place {
            Place::Host(start) => Ok(start),
            Place::Cuda(_) => Err(Error::Input("the array is in a CUDA device's memory".into())),
        }
    }

    /// A buffer that is the view's own memory, if that is on the host, dense and aligned.
    ///
    /// # Safety
    ///
    /// The buffer must not outlive the view, nor be written unless the view may be.
    pub(crate) unsafe fn lend(&self, alignment: usize) -> Option<Buffer> {
        let start = NonNull::new(self.start().ok()?)?;
        let suits = self.is_dense() && self.address().is_multiple_of(alignment);
        // SAFETY: the caller's promise, and that of the view's maker.
        let memory = suits.then(|| unsafe { Memory::lent(start, self.size()) })?;
        Some(Buffer::new(memory, None).lent_at(self.address()))
    }

    /// A copy of its items, end to end.
    pub(crate) fn gather(&self) -> Result<Memory, Error> {
        let mut memory = Memory::zeroed(self.size())?;
        self.gather_into(&mut memory).map(|()| memory)
    }

    pub(crate) fn gather_into(&self, dense: &mut [u8]) -> Result<(), Error> {
        assert_eq!(dense.len(), self.size());
        let (start, dense) = (self.start()?, dense.as_mut_ptr());
        self.layout.for_each_run(|offset, position, bytes| {
            // SAFETY: a run lies within the view's items, and its position within `dense`.
            unsafe { ptr::copy(start.offset(offset), dense.add(position), bytes) }
        });
        Ok(())
    }

    /// Makes the view's items what a buffer holds, unless the buffer is their own memory still.
    pub(crate) fn update_from(&mut self, buffer: &Buffer) -> Result<(), Error> {
        assert_eq!((self.access, buffer.size()), (Access::ReadWrite, self.size()));
        let storage = buffer.share();
        let Place::Host(start) = self.place else { return storage.flush() };
        if storage.is_at(start) || self.size() == 0 {
            return Ok(());
        } else if self.is_dense() {
            // SAFETY: the items lie end to end and may be written, and the buffer is elsewhere.
            return storage.read_part(0, unsafe { slice::from_raw_parts_mut(start, self.size()) });
        }
        let dense = storage.bytes()?.as_ptr();
        self.layout.for_each_run(|offset, position, bytes| {
            // SAFETY: as for `gather_into`, and the view may be written.
            unsafe { ptr::copy(dense.add(position), start.offset(offset), bytes) }
        });
        Ok(())
    }
}

impl<'a, T: Pod> From<&'a [T]> for View<'a> {
    #[inline]
    fn from(items: &'a [T]) -> Self {
        let layout = Layout::dense(size_of::<T>(), &[items.len()]);
        // SAFETY: the items are borrowed for as long as the view lives.
        unsafe { Self::of_items(items.as_ptr(), Access::Read, layout) }
    }
}

impl<'a, T: Pod> From<&'a mut [T]> for View<'a> {
    #[inline]
    fn from(items: &'a mut [T]) -> Self {
        let layout = Layout::dense(size_of::<T>(), &[items.len()]);
        // SAFETY: the items are borrowed alone for as long as the view lives, and may be any bytes.
        unsafe { Self::of_items(items.as_mut_ptr(), Access::ReadWrite, layout) }
    }
}

impl<'a, T: Pod> From<&'a Vec<T>> for View<'a> {
    fn from(items: &'a Vec<T>) -> Self {
        items.as_slice().into()
    }
}

impl<'a, T: Pod> From<&'a mut Vec<T>> for View<'a> {
    fn from(items: &'a mut Vec<T>) -> Self {
        items.as_mut_slice().into()
    }
}

impl<'a, T: Pod, const N: usize> From<&'a [T; N]> for View<'a> {
    fn from(items: &'a [T; N]) -> Self {
        items.as_slice().into()
    }
}

impl<'a, T: Pod, const N: usize> From<&'a mut [T; N]> for View<'a> {
    fn from(items: &'a mut [T; N]) -> Self {
        items.as_mut_slice().into()
    }
}
