//! Memory that kernels read and write.

use std::any::Any;
use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use bytemuck::Pod;
use raddle_runtime::Memory;

use crate::Error;
use crate::kernel::lock;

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
}

/// Writes again what some memory once held.
pub(crate) type Origin = Arc<dyn Fn(&mut [u8]) -> Result<(), Error> + Send + Sync>;

/// Memory on a GPU.
pub(crate) trait DeviceMemory: Any + Send + Sync {
    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<(), Error>;
    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), Error>;
}

/// A buffer's memory on the last GPU that used it.
#[derive(Default)]
pub(crate) struct Mirror {
    pub memory: Option<Arc<dyn DeviceMemory>>,
    pub is_current: bool,
}

pub(crate) struct Storage {
    pub size: usize,
    /// Empty while only the mirror has the contents.
    memory: OnceLock<Memory>,
    mirror: Mutex<Mirror>,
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
        Self { size: memory.len(), storage: Arc::new(RwLock::new(Storage::new(memory, origin))) }
    }

    /// A buffer that is only on a GPU so far.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub(crate) fn on_device(size: usize, memory: Arc<dyn DeviceMemory>) -> Self {
        let mirror = Mutex::new(Mirror { memory: Some(memory), is_current: true });
        let storage = Storage { size, memory: OnceLock::new(), mirror, origin: None };
        Self { size, storage: Arc::new(RwLock::new(storage)) }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Brings the contents to the host, if a GPU has changed them.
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
    fn new(memory: Memory, origin: Option<Origin>) -> Self {
        Self { size: memory.len(), memory: memory.into(), mirror: Mutex::default(), origin }
    }

    pub fn bytes(&self) -> Result<&[u8], Error> {
        if let Some(mirror) = self.away() {
            let mut memory = Memory::zeroed(self.size)?;
            mirror.download(0, &mut memory)?;
            self.memory.get_or_init(|| memory);
        }
        Ok(self.memory.wait())
    }

    pub fn bytes_mut(&mut self) -> Result<&mut [u8], Error> {
        self.bytes()?;
        self.origin = None;
        self.mirror().is_current = false;
        Ok(self.memory.get_mut().expect("the contents have been fetched"))
    }

    /// The mirror, if only it has the contents.
    fn away(&self) -> Option<Arc<dyn DeviceMemory>> {
        self.mirror().memory.clone().filter(|_| self.memory.get().is_none())
    }

    /// Reads some bytes without fetching the rest.
    pub fn read_part(&self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        match self.away() {
            Some(mirror) => mirror.download(offset, bytes)?,
            None => bytes.copy_from_slice(&self.bytes()?[offset..][..bytes.len()]),
        }
        Ok(())
    }

    pub fn write_part(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        match self.away() {
            Some(mirror) => mirror.upload(offset, bytes)?,
            None => self.bytes_mut()?[offset..][..bytes.len()].copy_from_slice(bytes),
        }
        Ok(())
    }

    pub fn mirror(&self) -> MutexGuard<'_, Mirror> {
        lock(&self.mirror)
    }

    /// Drops the host's copy, since a kernel is about to write the mirror.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub fn leave_to_device(&mut self) {
        (self.memory, self.origin) = (OnceLock::new(), None);
    }

    /// Only the log changes its size, and no caller sees that buffer.
    pub fn replace(&mut self, memory: Memory) {
        *self = Self::new(memory, None);
    }

    /// A way back to the present contents.
    pub fn snapshot(&self) -> Result<Origin, Error> {
        if let Some(origin) = &self.origin {
            return Ok(origin.clone());
        }
        let copy = Memory::copy_of(self.bytes()?)?;
        Ok(Arc::new(move |bytes| {
            bytes.copy_from_slice(&copy);
            Ok(())
        }))
    }

    pub fn restore(&mut self, snapshot: &Origin) -> Result<(), Error> {
        // What a GPU holds is not worth fetching.
        if self.memory.get().is_none() {
            self.memory = Memory::zeroed(self.size)?.into();
        }
        snapshot(self.bytes_mut()?)?;
        self.origin = Some(snapshot.clone());
        Ok(())
    }
}
