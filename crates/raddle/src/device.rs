//! Where kernels run, and the two traits that each kind of device implements.

mod check;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use raddle_ir::{DeviceKind, Diagnostic, Sources};
use raddle_llvm::Cpu;
use raddle_passes::Target;
use raddle_runtime::Memory;

use crate::table::Table;
use crate::{Buffer, Cancel, Error, View};
pub(crate) use cpu::{Native, load_code};
#[cfg(feature = "cuda")]
pub use cuda::CudaMemory;

/// Where kernels run. A clone shares its workers, or its GPU.
#[derive(Clone)]
pub struct Device {
    kind: DeviceKind,
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) allowed: Arc<[Fault]>,
}

/// What [`Device::open`] takes.
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// The threads of `cpu`. By default there is one for each core.
    pub workers: Option<NonZero<usize>>,
    /// The processor that `cpu` compiles for and `check` imitates. By default it is this one.
    pub cpu: Option<Cpu>,
    /// What is not to be reported.
    pub allowed: Vec<Fault>,
    /// The GPU whose optimised code `check` is to run, where there is no such GPU.
    pub in_place_of: Option<DeviceKind>,
}

/// A kind of fault that a launch can report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// What only the `check` device finds.
    Finding(raddle_interp::Kind),
    /// A failed `assert`.
    Assert,
    /// A view of a buffer at an offset that its type cannot have.
    Alignment,
}

impl Fault {
    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        let findings = raddle_interp::Kind::ALL.iter().map(|&kind| Self::Finding(kind));
        findings.chain([Self::Assert, Self::Alignment])
    }

    /// Its name on the command line.
    pub fn word(self) -> &'static str {
        match self {
            Self::Finding(kind) => kind.word(),
            Self::Assert => "assert",
            Self::Alignment => "alignment",
        }
    }
}

impl Device {
    /// Every core of this computer.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if Raddle cannot compile for this processor.
    pub fn cpu() -> Result<Self, Error> {
        Self::open(DeviceKind::Cpu, &DeviceOptions::default())
    }

    /// A device of some kind.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there is no such device here or its cargo feature is off, and
    /// [`Error::Input`] if the options do not suit it.
    pub fn open(kind: DeviceKind, options: &DeviceOptions) -> Result<Self, Error> {
        let cpu = || options.cpu.map_or_else(Cpu::host, Ok);
        if options.in_place_of.is_some() && kind != DeviceKind::Check {
            return Err(Error::Input(format!("only `check` can stand in for a GPU, not `{kind}`")));
        }
        let backend: Arc<dyn Backend> = match kind {
            DeviceKind::Cpu => Arc::new(cpu::Processor::new(cpu()?, options.workers)),
            DeviceKind::Check => Arc::new(match options.in_place_of {
                Some(gpu) => check::Checker::in_place_of(gpu)?,
                None => check::Checker::new(cpu()?, &options.allowed),
            }),
            #[cfg(feature = "cuda")]
            DeviceKind::Cuda => Arc::new(cuda::Nvidia::open()?),
            #[cfg(feature = "wgpu")]
            DeviceKind::Wgpu => Arc::new(wgpu::Portable::open()?),
            #[cfg(not(all(feature = "cuda", feature = "wgpu")))]
            _ => {
                return Err(Error::Device(format!(
                    "Raddle was built without its `{kind}` feature"
                )));
            }
        };
        Ok(Self { kind, backend, allowed: options.allowed.as_slice().into() })
    }

    /// What kind of device it is.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// Whether its kernels work in this process's own memory.
    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.kind(), DeviceKind::Cpu | DeviceKind::Check)
    }

    /// A line about what the device is, or else why it cannot compile kernels.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if LLVM cannot be loaded.
    pub fn describe(&self) -> Result<String, Error> {
        self.backend.describe()
    }
}

pub(crate) trait Backend: Send + Sync {
    /// What the passes must know of the device.
    fn target(&self) -> Target;

    /// Whatever else its code depends on. `None` if that code is not worth caching.
    fn cache_key(&self) -> Option<String>;

    fn describe(&self) -> Result<String, Error>;

    /// Loads any library that `compile` needs. That does not count as time spent compiling.
    fn load_compiler(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Takes a module that has been through the pipeline for `target`.
    fn compile(
        &self,
        module: raddle_ir::Module,
        target: &Target,
        sources: &Sources,
    ) -> Result<Box<dyn Executable>, Error>;

    /// The reverse of [`Executable::save`].
    fn reload(&self, _saved: &[u8]) -> Option<Box<dyn Executable>> {
        None
    }

    /// What host code is compiled for. Without one, it is interpreted.
    fn host_cpu(&self) -> Option<Cpu> {
        None
    }

    /// A buffer that may hold anything, for host code's arrays.
    fn allocate(&self, bytes: usize) -> Result<Buffer, Error> {
        Ok(Buffer::new(Memory::unwritten(bytes)?, None))
    }

    /// A buffer that is the dense memory of a view on CUDA. It must not outlive the view.
    fn adopt(&self, _view: &View) -> Result<Buffer, String> {
        Err("the array is in the memory of a CUDA device; use that device, or copy it to the host"
            .into())
    }
}

pub(crate) trait Executable: Send + Sync {
    /// For the compile cache.
    fn save(&self) -> Option<Vec<u8>> {
        None
    }

    /// The code, if it runs straight on the host's memory.
    fn native(&self) -> Option<&Native> {
        None
    }

    /// Returns when the launch has finished and the table's buffers hold its results.
    fn launch(&self, launch: &Launch, table: &mut Table) -> Result<Outcome, Error>;
}

/// A launch whose threads all have 32-bit ids.
pub(crate) struct Launch<'a> {
    pub groups: [u32; 3],
    pub uniforms: &'a [u8],
    pub sources: &'a Sources,
    pub cancel: &'a Cancel,
}

pub(crate) struct Outcome {
    /// Without any copying to and from the device.
    pub elapsed: Duration,
    pub findings: Vec<Diagnostic>,
}
