//! Memory that kernels read and write.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bytemuck::Pod;
use raddle_runtime::Memory;

use crate::Error;

/// Bytes that can be bound to a parameter. A clone is the same memory.
///
/// Launches on several threads may share a buffer: those that write it take turns.
#[derive(Clone)]
pub struct Buffer {
    storage: Arc<RwLock<Storage>>,
    size: usize,
}

/// Writes again what some memory once held.
pub(crate) type Origin = Arc<dyn Fn(&mut [u8]) -> Result<(), Error> + Send + Sync>;

pub(crate) struct Storage {
    memory: Memory,
    /// Where the contents came from, until they change. It spares keeping a copy of them.
    origin: Option<Origin>,
}

impl Buffer {
    pub fn zeroed(size: usize) -> Result<Self, Error> {
        let zeros = |bytes: &mut [u8]| {
            bytes.fill(0);
            Ok(())
        };
        Ok(Self::new(Memory::zeroed(size)?, Some(Arc::new(zeros))))
    }

    pub fn from_slice<T: Pod>(values: &[T]) -> Result<Self, Error> {
        Ok(Self::new(Memory::copy_of(bytemuck::cast_slice(values))?, None))
    }

    pub(crate) fn new(memory: Memory, origin: Option<Origin>) -> Self {
        Self { size: memory.len(), storage: Arc::new(RwLock::new(Storage { memory, origin })) }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The contents, as whole values of `T`.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        self.read(|bytes| {
            bytemuck::pod_collect_to_vec(&bytes[..bytes.len() - bytes.len() % size_of::<T>()])
        })
    }

    /// Lends the contents to `read`, which must not launch a kernel that writes this buffer.
    pub fn read<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        read(self.share().bytes())
    }

    /// Lends the contents to `write`, which must not use this buffer in another way.
    pub fn write<R>(&self, write: impl FnOnce(&mut [u8]) -> R) -> R {
        write(self.lock().bytes_mut())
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
}

impl Storage {
    pub fn bytes(&self) -> &[u8] {
        &self.memory
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.origin = None;
        &mut self.memory
    }

    /// Only the log changes its size, and no caller sees that buffer.
    pub fn replace(&mut self, memory: Memory) {
        *self = Self { memory, origin: None };
    }

    /// A way back to the present contents.
    pub fn snapshot(&self) -> Result<Origin, Error> {
        if let Some(origin) = &self.origin {
            return Ok(origin.clone());
        }
        let copy = Memory::copy_of(&self.memory)?;
        Ok(Arc::new(move |bytes| {
            bytes.copy_from_slice(&copy);
            Ok(())
        }))
    }

    pub fn restore(&mut self, snapshot: &Origin) -> Result<(), Error> {
        snapshot(self.bytes_mut())?;
        self.origin = Some(snapshot.clone());
        Ok(())
    }
}
