//! The contents of a buffer, which are on the host, on a GPU, or on both.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use raddle_runtime::Memory;

use crate::Error;
use crate::threads::lock;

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

impl Storage {
    pub fn new(memory: Memory, origin: Option<Origin>) -> Self {
        Self { size: memory.size(), memory: memory.into(), mirror: Mutex::default(), origin }
    }

    /// Contents that are only on a GPU so far.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub fn on_device(size: usize, memory: Arc<dyn DeviceMemory>) -> Self {
        let mirror = Mutex::new(Mirror { memory: Some(memory), is_current: true });
        Self { size, memory: OnceLock::new(), mirror, origin: None }
    }

    pub fn into_memory(self) -> Result<Memory, Error> {
        self.memory()?;
        Ok(self.memory.into_inner().expect("the contents have been fetched"))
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
