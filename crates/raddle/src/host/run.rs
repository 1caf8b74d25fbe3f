//! One run of host code: what allocating, launching and printing do.

use std::time::Duration;

use raddle_interp::Kind;
use raddle_ir::host::{Runtime, Stop};
use raddle_ir::{Diagnostic, MessageId, MessageKind};

use super::memories::Memories;
use super::{Call, KernelFacts, Output, Program};
use crate::device::Launch;
use crate::kernel::WIDE_BYTES;
use crate::log::{self, Heard, Log};
use crate::table::{Slot, Slots};
use crate::{Error, Fault, Progress};

pub(crate) enum Ending {
    Finished {
        outputs: Vec<Output>,
        elapsed: Duration,
    },
    /// It must be run again with 64-bit sizes, and has printed this many bytes.
    TooWide {
        printed: usize,
    },
}

enum Halt {
    TooWide,
    /// The last of the faults says why.
    Failed,
    Error(Error),
}

pub(super) struct Run<'a, 'c> {
    program: &'a Program,
    call: &'a mut Call<'c>,
    memories: Memories<'c>,
    log: Log<'c>,
    /// The memory and the sizes of each.
    outputs: Vec<(u32, Vec<usize>)>,
    faults: Vec<Diagnostic>,
    halt: Option<Halt>,
    /// The bytes of text so far, and how many of them an earlier attempt has printed.
    said: usize,
    printed: usize,
}

impl<'a, 'c> Run<'a, 'c> {
    pub fn new(
        program: &'a Program,
        call: &'a mut Call<'c>,
        printed: usize,
    ) -> Result<Self, Error> {
        let memories = Memories::new(&*call.device.backend, call.slots)?;
        let outputs = call
            .signature
            .interface
            .outputs
            .iter()
            .map(|output| (0, vec![0; output.rank.into()]))
            .collect();
        Ok(Self {
            program,
            log: Log::new(call.device, log::FIRST_WORDS),
            call,
            memories,
            outputs,
            faults: Vec::new(),
            halt: None,
            said: 0,
            printed,
        })
    }

    pub fn add_host_findings(&mut self, findings: Vec<Diagnostic>) {
        if !self.call.device.allowed.contains(&Fault::Finding(Kind::Bounds)) {
            self.faults.splice(..0, findings);
        }
    }

    pub fn end(mut self, elapsed: Duration) -> Result<Ending, Error> {
        let signature = self.call.signature;
        match self.halt {
            Some(Halt::Error(error)) => return Err(error),
            Some(Halt::TooWide) => return Ok(Ending::TooWide { printed: self.said }),
            Some(Halt::Failed) | None => {}
        }
        if !self.faults.is_empty() {
            return Err(Error::Faulted {
                faults: signature.locate(self.faults),
                printed: String::new(),
            });
        }
        let take =
            |((memory, shape), output): ((u32, Vec<usize>), &raddle_ir::interface::Output)| {
                let bytes = shape.iter().product::<usize>() * output.element.size as usize;
                // An output that was never set has no memory.
                let bytes = bytes.min(self.memories.get(memory).size());
                Ok((self.memories.take(memory, bytes)?, shape))
            };
        let outputs = self.outputs.into_iter().zip(&signature.interface.outputs).map(take);
        Ok(Ending::Finished { outputs: outputs.collect::<Result<_, Error>>()?, elapsed })
    }

    fn stop<T>(&mut self, halt: Halt) -> Result<T, Stop> {
        self.halt = Some(halt);
        Err(Stop)
    }

    fn or_stop<T>(&mut self, result: Result<T, Error>) -> Result<T, Stop> {
        result.or_else(|error| self.stop(Halt::Error(error)))
    }

    /// Each place is reported once, however many launches go wrong there.
    fn add_faults(&mut self, faults: Vec<Diagnostic>) {
        for fault in faults {
            if self.faults.iter().all(|known| known.span != fault.span) {
                self.faults.push(fault);
            }
        }
    }

    fn hear(&mut self, heard: Heard) -> Result<(), Stop> {
        if heard.stop == Some(MessageKind::TooWide) && !self.program.facts.is_wide {
            return self.stop(Halt::TooWide);
        }
        let new = heard
            .printed
            .as_bytes()
            .get(self.printed.saturating_sub(self.said)..)
            .unwrap_or_default();
        self.said += heard.printed.len();
        let written = self.call.out.write_all(new);
        self.or_stop(written.map_err(Error::Output))?;
        self.add_faults(heard.faults);
        if heard.stop.is_some() { self.stop(Halt::Failed) } else { Ok(()) }
    }

    fn launch_kernel(
        &mut self,
        kernel: usize,
        launch: &Launch,
        ids: &[u64],
    ) -> Result<Heard, Error> {
        let KernelFacts { writes, messages } = &self.program.facts.kernels[kernel];
        let slot = |(&id, &written): (&u64, &bool)| {
            Slot::whole(self.memories.get(id as u32).clone(), written)
        };
        let mut slots: Slots = ids.iter().zip(writes).map(slot).collect();
        let code = &*self.program.kernels[kernel];
        Ok(self.log.launch(code, messages, launch, &mut slots, writes.len())?.1)
    }
}

impl Runtime for Run<'_, '_> {
    fn allocate(&mut self, element_bytes: u32, sizes: &[u64]) -> Result<u32, Stop> {
        let bytes = sizes
            .iter()
            .fold(element_bytes as usize, |bytes, &size| bytes.saturating_mul(size as usize));
        if bytes >= WIDE_BYTES && !self.program.facts.is_wide {
            return self.stop(Halt::TooWide);
        }
        let allocated = self.memories.allocate(bytes);
        self.or_stop(allocated)
    }

    fn retain(&mut self, memory: u32) {
        self.memories.retain(memory);
    }

    fn release(&mut self, memory: u32) {
        self.memories.release(memory);
    }

    fn size(&mut self, memory: u32) -> u64 {
        self.memories.get(memory).size() as u64
    }

    fn read(&mut self, memory: u32, offset: u64, bytes: &mut [u8]) -> Result<(), Stop> {
        let read = self.memories.get(memory).share().read_part(offset as usize, bytes);
        self.or_stop(read)
    }

    fn write(&mut self, memory: u32, offset: u64, bytes: &[u8]) -> Result<(), Stop> {
        let written = self.memories.get(memory).lock().write_part(offset as usize, bytes);
        self.or_stop(written)
    }

    fn launch(&mut self, kernel: u32, operands: &[u64]) -> Result<(), Stop> {
        let buffers = self.program.facts.kernels[kernel as usize].writes.len();
        let (scalars, ids) = operands[3..].split_at(operands.len() - 3 - buffers);
        let groups = [0, 1, 2].map(|axis| operands[axis] as u32);
        if groups.contains(&0) {
            return Ok(());
        }
        let uniforms = [bytemuck::cast_slice(scalars), self.call.uniforms].concat();
        let (sources, cancel) = (&*self.call.signature.sources, self.call.cancel);
        let launch = Launch { groups, uniforms: &uniforms, sources, cancel };
        let heard = self.launch_kernel(kernel as usize, &launch, ids);
        let heard = self.or_stop(heard)?;
        self.hear(heard)
    }

    fn print(&mut self, message: MessageId, arguments: &[u64]) -> Result<(), Stop> {
        let message = &self.program.facts.messages[message.as_u32() as usize];
        if let (MessageKind::Progress, &[steps, active, strands]) = (message.kind, arguments) {
            let [steps, active, strands] = [steps, active, strands].map(|count| count as u32);
            self.call.watcher.inspect(|watch| watch(Progress { steps, active, strands }));
            return Ok(());
        }
        self.hear(Heard::from_host(message, arguments, &self.call.device.allowed))
    }

    fn goes_on(&mut self) -> Result<(), Stop> {
        self.or_stop(self.call.cancel.check())
    }

    fn output(&mut self, number: u32, memory: u32, sizes: &[u64]) {
        self.memories.retain(memory);
        let shape = sizes.iter().map(|&size| size as usize).collect();
        let (earlier, _) = std::mem::replace(&mut self.outputs[number as usize], (memory, shape));
        self.memories.release(earlier);
    }
}
