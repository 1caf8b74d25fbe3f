//! Host code as machine code, and the table of functions through which it reaches its runtime.

#![allow(unsafe_code)]

use std::slice;

use raddle_ir::host::{Runtime, Service, Stop};
use raddle_ir::{MessageId, Module};
use raddle_llvm::{Cpu, Llvm};
use raddle_runtime::Memory;
use raddle_runtime::cpu::{Code, LaunchBlock};
use serde::{Deserialize, Serialize};

use crate::{Cancel, Error};

pub(super) struct Native {
    pub saved: Saved,
    code: Code,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Saved {
    object: Vec<u8>,
    scratch_bytes: usize,
}

type Function = unsafe extern "C" fn(*mut Table<'_>, u32, *const u64, u32) -> u64;

/// It starts as [`Service`] describes.
#[repr(C)]
struct Table<'a> {
    stopped: u64,
    functions: [Function; Service::ALL.len()],
    runtime: &'a mut dyn Runtime,
}

impl Native {
    pub fn compile(module: Module, cpu: Cpu) -> Result<Self, Error> {
        let code = raddle_llvm::emit_cpu(&raddle_passes::flatten(module), &cpu);
        let object = Llvm::load()?.object(&code.text, &cpu)?;
        Self::load(Saved { object, scratch_bytes: code.scratch_bytes as usize }, cpu)
    }

    pub fn load(saved: Saved, cpu: Cpu) -> Result<Self, Error> {
        Ok(Self { code: crate::device::load_code(&saved.object, cpu)?, saved })
    }

    pub fn run(
        &self,
        uniforms: &[u8],
        runtime: &mut dyn Runtime,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        let mut scratch = Memory::zeroed(self.saved.scratch_bytes)?;
        let functions: [Function; _] = [
            serve::<0>, serve::<1>, serve::<2>, serve::<3>, serve::<4>, serve::<5>, serve::<6>,
            serve::<7>, serve::<8>,
        ];
        let mut table = Table { stopped: 0, functions, runtime };
        let table = (&raw mut table).cast_const().cast();
        // SAFETY: the compiler made this code for the uniform block, the table, the flag and the
        // scratch memory that are passed. Host code uses none of a kernel's other parameters.
        let run = || unsafe {
            self.code.entry()(
                uniforms.as_ptr(),
                table,
                &LaunchBlock { sizes: [0; 4], stop: &cancel.0 },
                scratch.as_mut_ptr(),
                0,
                0,
                0,
                0,
            )
        };
        self.code.stack().run(run);
        Ok(())
    }
}

/// # Safety
///
/// Only host code calls it, with the table that it was given and `count` operands.
unsafe extern "C" fn serve<const SERVICE: usize>(
    table: *mut Table<'_>,
    immediate: u32,
    operands: *const u64,
    count: u32,
) -> u64 {
    // SAFETY: the caller's promise. Host code waits for this, so nothing else uses the table.
    let (table, operands) =
        unsafe { (&mut *table, slice::from_raw_parts(operands, count as usize)) };
    let (runtime, memory) = (&mut *table.runtime, operands.first().map_or(0, |&id| id as u32));
    // SAFETY: to read or write, host code passes the address and size of some memory of its own.
    let bytes =
        || unsafe { slice::from_raw_parts_mut(operands[2] as *mut u8, operands[3] as usize) };
    let mut answer = 0;
    let mut serve = || {
        match Service::ALL[SERVICE] {
            Service::Allocate => answer = runtime.allocate(immediate, operands)?.into(),
            Service::Retain => runtime.retain(memory),
            Service::Release => runtime.release(memory),
            Service::Size => answer = runtime.size(memory),
            Service::Read | Service::Write if operands[3] == 0 => {}
            Service::Read => runtime.read(memory, operands[1], bytes())?,
            Service::Write => runtime.write(memory, operands[1], bytes())?,
            Service::Launch => runtime.launch(immediate, operands)?,
            Service::Print => runtime.print(MessageId::from_u32(immediate), operands)?,
            Service::Output => runtime.output(immediate, memory, &operands[1..]),
        }
        Ok(())
    };
    table.stopped = u64::from(serve() == Err(Stop));
    answer
}
