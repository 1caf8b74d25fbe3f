//! A buffer with a type and a shape.

use std::any::type_name;

use bytemuck::Pod;
use raddle_formats::{Dtype, Header};
use raddle_ir::interface::DataType;
use raddle_runtime::Memory;

use crate::arguments::shown;
use crate::view::scalar_of;
use crate::{Buffer, Error, View};

/// An array that Raddle holds: a function's result, or memory that stays on a device from launch
/// to launch until it is read. A clone is the same memory.
#[derive(Clone)]
pub struct Array {
    header: Header,
    buffer: Buffer,
}

/// The type and axes of an array that holds one value of a program's type.
pub fn header_of(ty: &DataType) -> Header {
    shown(ty, &[]).0
}

impl Array {
    pub(crate) fn new(header: Header, buffer: Buffer) -> Self {
        debug_assert_eq!(header.size(), buffer.size());
        Self { header, buffer }
    }

    /// The same memory, with as many items along other axes.
    pub(crate) fn reshaped(&self, shape: Vec<usize>) -> Self {
        Self::new(Header { dtype: self.header.dtype.clone(), shape }, self.buffer.clone())
    }

    /// An array of zeros.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no memory for it.
    pub fn zeros(header: Header) -> Result<Self, Error> {
        Buffer::zeroed(header.size()).map(|buffer| Self { header, buffer })
    }

    /// A contiguous copy of an array on the host.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no memory for it, and [`Error::Input`] for a view on CUDA.
    pub fn copy_of(view: &View) -> Result<Self, Error> {
        Ok(Self::new(view.header(), Buffer::new(view.gather()?, None)))
    }

    /// Replaces the contents with those of an array on the host.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the view has another type or shape or is on CUDA, and
    /// [`Error::Device`] if there is no memory.
    pub fn copy_from(&self, view: &View) -> Result<(), Error> {
        if view.header() != self.header {
            let (from, to) = (view.header(), &self.header);
            return Err(Error::Input(format!("cannot copy an array of {from} to one of {to}")));
        }
        view.gather_into(self.buffer.lock().overwrite()?)
    }

    /// Its items' type, and its shape.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Its size along each axis, with the last fastest. A single value has no axes.
    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// Its bytes, which [`Buffer::read`] lends with no copy.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// A copy of the contents. `T` is the type of its numbers, a short array of them, or a struct
    /// of the size of its items. Bools are `u8`s.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if `T` is none of those, and [`Error::Device`] if a GPU fails.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>, Error> {
        use raddle_formats::Scalar::{Bool, U8};
        let suits = match (&self.header.dtype, scalar_of::<T>()) {
            (Dtype::Scalar(Bool), Some(U8)) => true,
            (&Dtype::Scalar(own), Some(asked)) => own == asked,
            (Dtype::Scalar(_), None) => size_of::<T>() > 0,
            (&Dtype::Record { size, .. }, _) => size > 0 && size == size_of::<T>(),
        };
        if !suits || !self.buffer.size().is_multiple_of(size_of::<T>()) {
            return Err(self.is_not_of::<T>());
        }
        self.buffer.fetch().map(|()| self.buffer.to_vec())
    }

    pub(crate) fn is_not_of<T>(&self) -> Error {
        Error::Input(format!("an array of {} does not hold `{}`s", self.header, type_name::<T>()))
    }

    /// Hands over the bytes, on the host. They are copied only if a clone of the array lives on.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if a GPU fails, or there is no memory for a copy.
    pub fn into_memory(self) -> Result<Memory, Error> {
        self.buffer.into_memory()
    }
}
