//! Host code on a device: a script, an exported function or a Diderot program, with its kernels.

mod memories;
mod native;
mod run;

use std::io;
use std::time::Instant;

use raddle_ir::{Message, Module, Sources, Storage};
use raddle_passes::Target;
use serde::{Deserialize, Serialize};

use crate::device::{Backend, Executable};
use crate::diderot::Watcher;
use crate::signature::Signature;
use crate::table::Slot;
use crate::threads::{in_parallel, on_large_stack};
use crate::{Buffer, Cancel, Device, Error};
use native::Native;
pub(crate) use run::Ending;
use run::Run;

pub(crate) struct Program {
    code: Code,
    kernels: Vec<Box<dyn Executable>>,
    facts: Facts,
}

enum Code {
    Native(Native),
    Interpreted(Box<Module>),
}

/// What running the code needs to know of it.
#[derive(Clone, Serialize, Deserialize)]
struct Facts {
    messages: Vec<Message>,
    kernels: Vec<KernelFacts>,
    is_wide: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct KernelFacts {
    /// For each slot before the log's.
    writes: Vec<bool>,
    /// Empty if it has no log.
    messages: Vec<Message>,
}

#[derive(Serialize, Deserialize)]
enum SavedCode {
    Native(native::Saved),
    Text(String),
}

/// All that one run is given.
pub(crate) struct Call<'a> {
    pub device: &'a Device,
    pub signature: &'a Signature,
    pub uniforms: &'a [u8],
    pub slots: &'a [Slot],
    pub out: &'a mut (dyn io::Write + Send),
    pub watcher: Option<&'a Watcher>,
    pub cancel: &'a Cancel,
}

/// One of a program's outputs: its elements, and its size on each axis.
pub(crate) type Output = (Buffer, Vec<usize>);

fn writes(kernel: &Module, slot: u32) -> bool {
    kernel.globals.values().any(|global| global.storage == Storage::Buffer { slot, writable: true })
}

/// What a lowered module can send. A kernel without a log sends nothing.
pub(crate) fn log_messages(module: &Module) -> Vec<Message> {
    let can_send = module.host.is_some() || writes(module, module.log_slot);
    module.messages.values().filter(|_| can_send).cloned().collect()
}

impl KernelFacts {
    fn of(kernel: &Module) -> Self {
        Self {
            writes: (0..kernel.log_slot).map(|slot| writes(kernel, slot)).collect(),
            messages: log_messages(kernel),
        }
    }
}

impl Program {
    /// Takes a module that has been through the pipeline for `target`.
    pub fn compile(
        backend: &dyn Backend,
        module: Module,
        target: &Target,
        sources: &Sources,
    ) -> Result<Self, Error> {
        let facts = Facts {
            messages: log_messages(&module),
            kernels: module.launched().iter().map(KernelFacts::of).collect(),
            is_wide: target.wide_indices,
        };
        let kernels = in_parallel(module.launched().to_vec(), |kernel| {
            backend.compile(kernel, target, sources)
        })?;
        let code = match backend.host_cpu() {
            Some(cpu) => Code::Native(Native::compile(module, cpu)?),
            None => Code::Interpreted(Box::new(module)),
        };
        Ok(Self { code, kernels, facts })
    }

    pub fn save(&self) -> Option<Vec<u8>> {
        let code = match &self.code {
            Code::Native(native) => SavedCode::Native(native.saved.clone()),
            Code::Interpreted(module) => SavedCode::Text(
                Module { host: Some(Default::default()), ..*module.clone() }.to_string(),
            ),
        };
        let kernels: Vec<_> =
            self.kernels.iter().map(|kernel| kernel.save()).collect::<Option<_>>()?;
        postcard::to_allocvec(&(code, kernels, &self.facts)).ok()
    }

    pub fn reload(backend: &dyn Backend, saved: &[u8]) -> Option<Self> {
        let (code, kernels, facts): (SavedCode, Vec<Vec<u8>>, Facts) =
            postcard::from_bytes(saved).ok()?;
        let code = match code {
            SavedCode::Native(saved) => {
                Code::Native(Native::load(saved, backend.host_cpu()?).ok()?)
            }
            SavedCode::Text(text) => Code::Interpreted(Box::new(raddle_ir::parse(&text).ok()?)),
        };
        let kernels = kernels.iter().map(|kernel| backend.reload(kernel)).collect::<Option<_>>()?;
        Some(Self { code, kernels, facts })
    }

    /// Runs to the end, without printing the first `printed` bytes of its text again.
    pub fn run(&self, call: &mut Call<'_>, printed: usize) -> Result<Ending, Error> {
        let (uniforms, cancel) = (call.uniforms, call.cancel);
        let (mut run, start) = (Run::new(self, call, printed)?, Instant::now());
        match &self.code {
            Code::Native(native) => native.run(uniforms, &mut run, cancel)?,
            Code::Interpreted(module) => {
                let findings =
                    on_large_stack(|| Ok(raddle_interp::run_host(module, uniforms, &mut run)))?;
                run.add_host_findings(findings);
            }
        }
        cancel.check()?;
        run.end(start.elapsed())
    }
}
