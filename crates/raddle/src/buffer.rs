//! Memory that kernels read and write.

use std::num::NonZero;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bytemuck::Pod;
use raddle_formats::Recode;
use raddle_runtime::Memory;

use crate::Error;
use crate::storage::{Origin, Storage};
use crate::table::Guard;

/// Bytes that can be bound to a parameter. A clone is the same memory.
///
/// Launches on several threads may share a buffer: those that write it take turns.
///
/// What a GPU writes stays there until the host needs it. [`Buffer::read`], `write` and `to_vec`
/// panic if the GPU then fails to hand it over; [`Buffer::fetch`] gives the error instead.
#[derive(Clone)]
pub struct Buffer {
    storage: Arc<RwLock<Storage>>,
    size: usize,
    /// Where its bytes are, on the host or on CUDA, if they are a caller's. Others may overlap them.
    lent_at: Option<NonZero<usize>>,
}

impl Buffer {
    /// So many bytes, all zero. A large buffer takes memory only where it is written.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no memory for it.
    pub fn zeroed(size: usize) -> Result<Self, Error> {
        let zeros = |bytes: &mut [u8]| {
            bytes.fill(0);
            Ok(())
        };
        Ok(Self::new(Memory::zeroed(size)?, Some(Arc::new(zeros))))
    }

    /// A copy of some values.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no memory for it.
    pub fn from_slice<T: Pod>(values: &[T]) -> Result<Self, Error> {
        Ok(Self::new(Memory::copy_of(bytemuck::cast_slice(values))?, None))
    }

    pub(crate) fn new(memory: Memory, origin: Option<Origin>) -> Self {
        Self::holding(Storage::new(memory, origin))
    }

    pub(crate) fn holding(storage: Storage) -> Self {
        Self { size: storage.size, storage: Arc::new(RwLock::new(storage)), lent_at: None }
    }

    /// The same buffer, known to be a caller's memory at some address.
    pub(crate) fn lent_at(self, address: usize) -> Self {
        Self { lent_at: NonZero::new(address), ..self }
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.lent_at.is_some()
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Brings the contents to the host, if a GPU has changed them.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if the GPU fails, or the host has no memory for them.
    pub fn fetch(&self) -> Result<(), Error> {
        self.share().bytes().map(drop)
    }

    /// The contents, as whole values of `T`.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        self.read(|bytes| {
            bytemuck::pod_collect_to_vec(&bytes[..bytes.len() - bytes.len() % size_of::<T>()])
        })
    }

    /// Lends the contents to `read`, which must not launch a kernel that writes this buffer.
    pub fn read<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        read(self.share().bytes().expect("the GPU hands over the contents"))
    }

    /// Lends the contents to `write`, which must not use this buffer in another way.
    pub fn write<R>(&self, write: impl FnOnce(&mut [u8]) -> R) -> R {
        write(self.lock().bytes_mut().expect("the GPU hands over the contents"))
    }

    /// The contents, which are copied only if a clone of the buffer lives on.
    pub(crate) fn into_memory(self) -> Result<Memory, Error> {
        match Arc::try_unwrap(self.storage) {
            Ok(storage) => {
                storage.into_inner().unwrap_or_else(PoisonError::into_inner).into_memory()
            }
            Err(storage) => Ok(Memory::copy_of(Self { storage, ..self }.share().bytes()?)?),
        }
    }

    /// Replaces the contents with those of another buffer of the same size.
    pub(crate) fn copy_from(&self, other: &Self) -> Result<(), Error> {
        other.share().read_part(0, self.lock().overwrite()?)
    }

    /// A copy with each element converted, or with no conversion the same buffer.
    pub(crate) fn converted(&self, recode: Option<&Recode>) -> Result<Self, Error> {
        let Some(recode) = recode else { return Ok(self.clone()) };
        let mut memory = Memory::zeroed(recode.size_after(self.size))?;
        recode.apply(self.share().bytes()?, &mut memory);
        Ok(Self::new(memory, None))
    }

    /// Whether they have a byte in common.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let range = |it: &Self| it.lent_at.map_or(0..0, |start| start.get()..start.get() + it.size);
        self.size > 0 && self.identity() == other.identity()
            || !intersection(range(self), range(other)).is_empty()
    }

    /// Equal for clones, and for nothing else.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.storage).addr()
    }

    // Any bytes are valid, so a panic under the lock breaks nothing.
    pub(crate) fn share(&self) -> RwLockReadGuard<'_, Storage> {
        self.storage.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn lock(&self) -> RwLockWriteGuard<'_, Storage> {
        self.storage.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn try_share(&self) -> Option<Guard<'_>> {
        self.storage.try_read().ok().map(Guard::Shared)
    }

    pub(crate) fn try_lock(&self) -> Option<Guard<'_>> {
        self.storage.try_write().ok().map(Guard::Exclusive)
    }
}

pub(crate) fn intersection(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}
