//! The `cuda` device: PTX from LLVM, which NVIDIA's driver compiles and runs.

#![allow(unsafe_code)]

use std::any::Any;
use std::sync::Arc;

use raddle_ir::{DeviceKind, Module, Sources};
use raddle_llvm::{CudaOptions, KERNEL_SYMBOL, Llvm};
use raddle_passes::Target;
use raddle_runtime::gpu::cuda::{self, Cuda, Kernel, Signature};
use serde::{Deserialize, Serialize};

use super::gpu::OnGpu;
use super::{Backend, Executable, Launch, Outcome, gpu};
use crate::storage::Storage;
use crate::table::Table;
use crate::{Array, Buffer, Error, View};

pub(super) struct Nvidia(Arc<Cuda>);

#[derive(Serialize, Deserialize)]
struct Compiled {
    ptx: String,
    threads: u32,
    shared_bytes: u32,
    uniform_rows: u32,
    head_rows: u32,
}

struct Loaded {
    compiled: Compiled,
    gpu: Arc<Cuda>,
    kernel: Kernel,
}

/// Memory on the CUDA device, which lives at least as long as this does.
pub struct CudaMemory(Arc<OnGpu<Cuda>>);

impl CudaMemory {
    /// Its device pointer, in the first GPU's primary context. No work on it is under way.
    pub fn address(&self) -> u64 {
        self.0.buffer.address()
    }
}

impl Array {
    /// Its memory on the CUDA device, if its present contents are there. Nothing is copied.
    pub fn cuda_memory(&self) -> Option<CudaMemory> {
        let storage = self.buffer().share();
        let mirror = storage.mirror();
        let memory = mirror.memory.clone().filter(|_| mirror.is_current)?;
        (memory as Arc<dyn Any + Send + Sync>).downcast().ok().map(CudaMemory)
    }
}

impl Nvidia {
    pub fn open() -> Result<Self, Error> {
        Ok(Self(Arc::new(Cuda::open()?)))
    }

    fn load(&self, compiled: Compiled) -> Result<Box<dyn Executable>, Error> {
        let Compiled { threads, shared_bytes, uniform_rows, head_rows, .. } = compiled;
        let signature = Signature { threads, shared_bytes, uniform_rows, head_rows };
        // SAFETY: the compiler made this code with this signature, and it checks every access.
        let kernel = unsafe { self.0.load(&compiled.ptx, KERNEL_SYMBOL, signature) }?;
        Ok(Box::new(Loaded { compiled, gpu: self.0.clone(), kernel }))
    }
}

impl Backend for Nvidia {
    fn target(&self) -> Target {
        Target { shared_bytes: self.0.shared_bytes.into(), ..Target::new(DeviceKind::Cuda) }
    }

    /// The PTX is the same for every GPU.
    fn cache_key(&self) -> Option<String> {
        Some(String::new())
    }

    fn describe(&self) -> Result<String, Error> {
        self.load_compiler()?;
        let Cuda { name, version: [major, minor], shared_bytes, .. } = &*self.0;
        let shared = shared_bytes >> 10;
        Ok(format!("{name}, compute capability {major}.{minor}, {shared} KiB groupshared"))
    }

    fn load_compiler(&self) -> Result<(), Error> {
        Ok(Llvm::load().map(drop)?)
    }

    fn compile(
        &self,
        module: Module,
        target: &Target,
        _: &Sources,
    ) -> Result<Box<dyn Executable>, Error> {
        let threads = module.kernel.group_size.iter().product();
        let options = CudaOptions { aliasing: target.aliasing, fast_math: target.fast_math };
        let code = raddle_llvm::emit_cuda(&raddle_passes::flatten(module), options);
        self.load(Compiled {
            ptx: Llvm::load()?.ptx(&code.text)?,
            threads,
            shared_bytes: code.shared_bytes as u32,
            uniform_rows: code.uniform_rows,
            head_rows: code.head_rows,
        })
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer, Error> {
        gpu::temporary(&self.0, bytes)
    }

    fn adopt(&self, view: &View) -> Result<Buffer, String> {
        let (address, size) = (view.address(), view.size());
        if !view.is_dense() || !address.is_multiple_of(cuda::Buffer::ALIGNMENT) {
            return Err(format!(
                "an array on the GPU must be contiguous and aligned to {} bytes; pass a copy",
                cuda::Buffer::ALIGNMENT
            ));
        }
        // SAFETY: the view's maker promised this memory, and the buffer does not outlive the view.
        let buffer = unsafe { cuda::Buffer::lent(address as u64, size) };
        let memory = Arc::new(OnGpu { gpu: self.0.clone(), buffer });
        Ok(Buffer::holding(Storage::on_device(size, memory)).lent_at(address))
    }

    fn reload(&self, saved: &[u8]) -> Option<Box<dyn Executable>> {
        self.load(postcard::from_bytes(saved).ok()?).ok()
    }
}

impl Executable for Loaded {
    fn save(&self) -> Option<Vec<u8>> {
        postcard::to_allocvec(&self.compiled).ok()
    }

    fn launch(&self, launch: &Launch, table: &mut Table) -> Result<Outcome, Error> {
        gpu::launch(&self.gpu, &self.kernel, launch, table)
    }
}
