//! The `cpu` device: machine code from LLVM, on the runtime's workers.

#![allow(unsafe_code)]

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use raddle_ir::imp::Tiling;
use raddle_ir::{DeviceKind, Sources};
use raddle_llvm::{Cpu, Llvm};
use raddle_passes::Target;
use raddle_runtime::cpu::{self, Code, LaunchBlock, Order, Workers};
use serde::{Deserialize, Serialize};

use super::{Backend, Executable, Launch, Outcome};
use crate::Error;
use crate::table::Table;

pub(super) struct Processor {
    cpu: Cpu,
    workers: Arc<Workers>,
}

#[derive(Serialize, Deserialize)]
struct Compiled {
    object: Vec<u8>,
    group_size: [u32; 3],
    leading_axis: usize,
    tiling: Tiling,
    scratch_bytes: usize,
}

/// A kernel as machine code that is ready to run.
pub(crate) struct Native {
    compiled: Compiled,
    code: Code,
    workers: Arc<Workers>,
    /// The cycles for each tile of the last launch that was timed.
    pace: AtomicU64,
}

pub(crate) fn load_code(object: &[u8], cpu: Cpu) -> Result<Code, Error> {
    match cpu.runs_here() {
        true => Ok(Code::load(object)?),
        false => Err(Error::Device(format!("this machine cannot run code for `{}`", cpu.name()))),
    }
}

impl Processor {
    pub fn new(cpu: Cpu, workers: Option<NonZero<usize>>) -> Self {
        Self { cpu, workers: Arc::new(Workers::new(workers)) }
    }

    fn load(&self, compiled: Compiled) -> Result<Box<dyn Executable>, Error> {
        let code = load_code(&compiled.object, self.cpu)?;
        Ok(Box::new(Native {
            compiled,
            code,
            workers: self.workers.clone(),
            pace: AtomicU64::new(0),
        }))
    }
}

impl Backend for Processor {
    fn target(&self) -> Target {
        Target { isa: self.cpu.isa(), ..Target::new(DeviceKind::Cpu) }
    }

    fn cache_key(&self) -> Option<String> {
        Some(self.cpu.name().into())
    }

    fn describe(&self) -> Result<String, Error> {
        let (name, workers, llvm) = (self.cpu.name(), self.workers.count(), Llvm::load()?);
        Ok(format!(
            "{name}, {workers} workers, LLVM {} from {}",
            llvm.version(),
            llvm.path().display()
        ))
    }

    fn host_cpu(&self) -> Option<Cpu> {
        Some(self.cpu)
    }

    fn load_compiler(&self) -> Result<(), Error> {
        Ok(Llvm::load().map(drop)?)
    }

    fn compile(
        &self,
        module: raddle_ir::Module,
        _: &Target,
        _: &Sources,
    ) -> Result<Box<dyn Executable>, Error> {
        let kernel = module.kernel;
        let code = raddle_llvm::emit_cpu(&raddle_passes::flatten(module), &self.cpu);
        self.load(Compiled {
            object: Llvm::load()?.object(&code.text, &self.cpu)?,
            group_size: kernel.group_size,
            leading_axis: kernel.leading_axis,
            tiling: kernel.tiling.expect("the pipeline tiles every CPU kernel"),
            scratch_bytes: code.scratch_bytes as usize,
        })
    }

    fn reload(&self, saved: &[u8]) -> Option<Box<dyn Executable>> {
        self.load(postcard::from_bytes(saved).ok()?).ok()
    }
}

impl Executable for Native {
    fn save(&self) -> Option<Vec<u8>> {
        postcard::to_allocvec(&self.compiled).ok()
    }

    fn native(&self) -> Option<&Native> {
        Some(self)
    }

    fn launch(&self, launch: &Launch, table: &mut Table) -> Result<Outcome, Error> {
        let buffers = table.addresses()?;
        // SAFETY: the table stays borrowed, and holds alone what the kernel may write.
        let elapsed = unsafe { self.run(launch, &buffers) }?;
        Ok(Outcome { elapsed, findings: Vec::new() })
    }
}

impl Native {
    /// Whether no launch of it can take much longer than its size tells.
    #[inline]
    pub fn is_bounded(&self) -> bool {
        !self.compiled.tiling.is_open_ended
    }

    /// A launch's groups, in the order that the code has its axes.
    #[inline]
    fn turned(&self, mut groups: [u32; 3]) -> [u32; 3] {
        groups.swap(0, self.compiled.leading_axis);
        groups
    }

    #[inline]
    fn tiles(&self, groups: [u32; 3]) -> [u32; 3] {
        let (Compiled { group_size, tiling, .. }, groups) = (&self.compiled, self.turned(groups));
        std::array::from_fn(|axis| (groups[axis] * group_size[axis]).div_ceil(tiling.tile[axis]))
    }

    #[inline]
    fn tile_count(&self, groups: [u32; 3]) -> u64 {
        self.tiles(groups).iter().fold(1, |count: u64, &more| count.saturating_mul(more.into()))
    }

    /// Roughly how many cycles a launch takes, if it is bounded.
    #[inline]
    pub fn cycles(&self, groups: [u32; 3]) -> u64 {
        self.tile_count(groups).saturating_mul(self.compiled.tiling.cost)
    }

    /// # Safety
    ///
    /// `launch` must have the kernel's uniform block, and `buffers` the address and size of memory
    /// for each of its slots, aligned for its numbers and writable if the kernel may write it.
    pub unsafe fn run(&self, launch: &Launch, buffers: &[[usize; 2]]) -> Result<Duration, Error> {
        let start = Instant::now();
        // SAFETY: the caller's promise.
        unsafe { self.run_at(self.pace.load(Ordering::Relaxed), launch, buffers) }?;
        let (elapsed, count) = (start.elapsed(), self.tile_count(launch.groups));
        self.pace.store(cpu::cycles(elapsed) / count.max(1), Ordering::Relaxed);
        Ok(elapsed)
    }

    /// # Safety
    ///
    /// As for [`Native::run`].
    #[inline]
    pub unsafe fn run_untimed(&self, launch: &Launch, buffers: &[[usize; 2]]) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.run_at(0, launch, buffers) }
    }

    /// `pace` is how many cycles a tile may take, if that is more than the compiler expects.
    ///
    /// # Safety
    ///
    /// As for [`Native::run`].
    #[inline]
    unsafe fn run_at(
        &self,
        pace: u64,
        launch: &Launch,
        buffers: &[[usize; 2]],
    ) -> Result<(), Error> {
        let Compiled { tiling, scratch_bytes, .. } = self.compiled;
        let ([x, y, z], stop) = (self.turned(launch.groups), &launch.cancel.0);
        let launch = cpu::Launch {
            entry: self.code.entry(),
            uniforms: launch.uniforms.as_ptr(),
            buffers: buffers.as_ptr(),
            block: LaunchBlock { sizes: [x, y, z, buffers.len() as u32], stop },
            tiles: self.tiles(launch.groups),
            scratch_bytes,
            stack: self.code.stack(),
            tile_cost: tiling.cost.max(pace),
            is_open_ended: tiling.is_open_ended,
            order: if tiling.in_order { Order::Increasing } else { Order::Any },
        };
        // SAFETY: the caller's promise. The code checks every access against the buffers' sizes.
        Ok(unsafe { self.workers.run(launch) }?)
    }
}
