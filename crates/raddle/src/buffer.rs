//! Memory that kernels read and write.

use std::any::Any;
use std::num::NonZero;
use std::ops::Range;
use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use bytemuck::Pod;
use raddle_formats::Recode;
use raddle_runtime::Memory;

use crate::Error;
use crate::table::Guard;
use crate::threads::lock;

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
        Self::holding(Storage::new(memory, origin))
    }

    fn holding(storage: Storage) -> Self {
        Self { size: storage.size, storage: Arc::new(RwLock::new(storage)), lent_at: None }
    }

    /// The same buffer, known to be a caller's memory at some address.
    pub(crate) fn lent_at(self, address: usize) -> Self {
        Self { lent_at: NonZero::new(address), ..self }
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.lent_at.is_some()
    }

    /// A buffer that is only on a GPU so far.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub(crate) fn on_device(size: usize, memory: Arc<dyn DeviceMemory>) -> Self {
        let mirror = Mutex::new(Mirror { memory: Some(memory), is_current: true });
        Self::holding(Storage { size, memory: OnceLock::new(), mirror, origin: None })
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

    /// The contents, which are copied only if a clone of the buffer lives on.
    pub(crate) fn into_memory(self) -> Result<Memory, Error> {
        self.fetch()?;
        match Arc::try_unwrap(self.storage) {
            Ok(storage) => {
                let storage = storage.into_inner().unwrap_or_else(PoisonError::into_inner);
                Ok(storage.memory.into_inner().expect("the contents have been fetched"))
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

impl Storage {
    pub fn new(memory: Memory, origin: Option<Origin>) -> Self {
        Self { size: memory.size(), memory: memory.into(), mirror: Mutex::default(), origin }
    }

    /// The contents, on the host.
    pub fn memory(&self) -> Result<&Memory, Error> {
        if let Some(mirror) = self.away() {
            let mut memory = Memory::zeroed(self.size)?;
            mirror.download(0, &mut memory)?;
            self.memory.get_or_init(|| memory);
        }
        Ok(self.memory.wait())
    }

    pub fn memory_mut(&mut self) -> Result<&mut Memory, Error> {
        self.memory()?;
        self.origin = None;
        self.mirror.get_mut().unwrap_or_else(PoisonError::into_inner).is_current = false;
        Ok(self.memory.get_mut().expect("the contents have been fetched"))
    }

    pub fn bytes(&self) -> Result<&[u8], Error> {
        Ok(self.memory()?)
    }

    pub fn bytes_mut(&mut self) -> Result<&mut [u8], Error> {
        Ok(self.memory_mut()?)
    }

    /// Whether the contents are on the host, at this address.
    pub fn is_at(&self, address: *mut u8) -> bool {
        self.memory.get().is_some_and(|memory| memory.address() == address)
    }

    /// Brings the mirror up to date, if there is one.
    pub fn flush(&self) -> Result<(), Error> {
        let (mut mirror, host) = (self.mirror(), self.memory.get());
        if let (Some(memory), Some(bytes), false) = (&mirror.memory, host, mirror.is_current) {
            memory.upload(0, bytes)?;
            mirror.is_current = true;
        }
        Ok(())
    }

    /// The mirror, if only it has the contents.
    fn away(&self) -> Option<Arc<dyn DeviceMemory>> {
        self.memory.get().is_none().then(|| self.mirror().memory.clone())?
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

    /// The bytes, which are all about to be replaced. What a GPU holds is not worth fetching.
    pub fn overwrite(&mut self) -> Result<&mut [u8], Error> {
        if self.memory.get().is_none() {
            self.memory = Memory::zeroed(self.size)?.into();
        }
        self.bytes_mut()
    }

    pub fn restore(&mut self, snapshot: &Origin) -> Result<(), Error> {
        snapshot(self.overwrite()?)?;
        self.origin = Some(snapshot.clone());
        Ok(())
    }
}
