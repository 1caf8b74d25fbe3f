//! The `check` device: the interpreter, which reports what other devices absorb.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::time::Instant;

use raddle_interp::Kind;
use raddle_ir::{DeviceKind, Module, Sources};
use raddle_llvm::Cpu;
use raddle_passes::Target;

use super::{Backend, Executable, Launch, Outcome};
use crate::table::Table;
use crate::threads::on_large_stack;
use crate::{Error, Fault};

pub(super) struct Checker {
    target: Target,
    allowed: Vec<Kind>,
}

struct Interpreted {
    module: Module,
    allowed: Vec<Kind>,
}

impl Checker {
    pub fn new(cpu: Cpu, allowed: &[Fault]) -> Self {
        let kinds = Kind::ALL.iter().filter(|&&kind| allowed.contains(&Fault::Finding(kind)));
        let target = Target { isa: cpu.isa(), ..Target::new(DeviceKind::Check) };
        Self { target, allowed: kinds.copied().collect() }
    }

    /// Runs the IR that a GPU's back end is given. That is optimised, so it shows no findings.
    pub fn in_place_of(gpu: DeviceKind) -> Result<Self, Error> {
        let target = Target::portable(gpu);
        match target.is_gpu() {
            true => Ok(Self { target, allowed: Kind::ALL.to_vec() }),
            false => Err(Error::Input(format!("`check` can stand in for a GPU, not for `{gpu}`"))),
        }
    }
}

impl Backend for Checker {
    fn target(&self) -> Target {
        self.target.clone()
    }

    fn cache_key(&self) -> Option<String> {
        None
    }

    fn describe(&self) -> Result<String, Error> {
        Ok("an interpreter that finds races, bad indices, unwritten values and stray barriers"
            .into())
    }

    fn compile(
        &self,
        module: Module,
        _: &Target,
        _: &Sources,
    ) -> Result<Box<dyn Executable>, Error> {
        Ok(Box::new(Interpreted { module, allowed: self.allowed.clone() }))
    }
}

impl Executable for Interpreted {
    fn launch(&self, launch: &Launch, table: &mut Table) -> Result<Outcome, Error> {
        let (start, addresses) = (Instant::now(), table.addresses()?);
        let cells = |&[address, size]: &[usize; 2]| {
            // SAFETY: the table stays borrowed, cells may overlap, and the interpreter writes only
            // the slots that the kernel may write, which no other thread can see.
            unsafe { std::slice::from_raw_parts(address as *const Cell<u8>, size) }
        };
        let findings = on_large_stack(|| {
            let buffers: Vec<_> = addresses.iter().map(cells).collect();
            let &Launch { groups, uniforms, sources, cancel } = launch;
            let launch = raddle_interp::Launch {
                groups,
                uniforms,
                buffers: &buffers,
                allowed: &self.allowed,
                stop: &cancel.0,
            };
            Ok(raddle_interp::run(&self.module, sources, &launch))
        })?;
        Ok(Outcome { elapsed: start.elapsed(), findings })
    }
}
