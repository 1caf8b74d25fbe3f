//! Interprets host code, for every device but the CPU. It is scalar and runs once, so this is plain.

use cranelift_entity::SecondaryMap;
use raddle_ir::host::{Runtime, Stop};
use raddle_ir::{
    Const, Diagnostic, FuncId, Function, GlobalId, InstData, Label, Module, Op, Region, Span,
    Storage, Value, eval,
};
use smallvec::SmallVec;

use crate::findings::out_of_bounds;

type Words = SmallVec<[u64; 4]>;

/// Runs a Low module's host code to its end, or until the runtime stops it. Gives the first index
/// that was out of bounds at each place, if the module was compiled to look.
pub fn run_host(module: &Module, uniforms: &[u8], runtime: &mut dyn Runtime) -> Vec<Diagnostic> {
    let mut machine =
        Machine { module, runtime, memories: SecondaryMap::new(), findings: Vec::new() };
    for (id, global) in &module.globals {
        machine.memories[id] = match &global.storage {
            Storage::Buffer { .. } => Vec::new(),
            Storage::Uniform { offset, size } => {
                uniforms[*offset as usize..][..*size as usize].to_vec()
            }
            Storage::Constant(bytes) => bytes.to_vec(),
            Storage::Shared { size } | Storage::Private { size } => vec![0; *size as usize],
        };
    }
    let (Ok(_) | Err(Stop)) = machine.call(module.kernel.function, &[]);
    machine.findings
}

struct Machine<'a> {
    module: &'a Module,
    runtime: &'a mut dyn Runtime,
    /// The bytes of each global that is not a buffer.
    memories: SecondaryMap<GlobalId, Vec<u8>>,
    findings: Vec<Diagnostic>,
}

struct Frame<'a> {
    function: &'a Function,
    values: SecondaryMap<Value, u64>,
}

/// How a region ends.
enum Exit {
    Break(Label, Words),
    Continue(Words),
    Return(Words),
}

impl Frame<'_> {
    fn get(&self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.values[value]).collect()
    }

    fn set(&mut self, values: &[Value], words: &[u64]) {
        values.iter().zip(words).for_each(|(&value, &word)| self.values[value] = word);
    }
}

impl<'a> Machine<'a> {
    fn call(&mut self, id: FuncId, args: &[u64]) -> Result<Words, Stop> {
        let function = &self.module.functions[id];
        let mut frame = Frame { function, values: SecondaryMap::new() };
        for value in function.values() {
            frame.values[value] = match function.as_const(value) {
                Some(Const::Bits(bits)) => *bits,
                Some(Const::Global(global)) => self.module.memory_id(*global).into(),
                _ => 0,
            };
        }
        match self.region(&mut frame, function.body(), args)? {
            Exit::Return(results) => Ok(results),
            _ => unreachable!("an exit lies inside what it leaves"),
        }
    }

    fn region(
        &mut self,
        frame: &mut Frame<'a>,
        region: Region,
        args: &[u64],
    ) -> Result<Exit, Stop> {
        let function = frame.function;
        frame.set(function.params(region), args);
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            let args = frame.get(&data.args);
            let results = match (data.op, data.op.label()) {
                (Op::Break(label), _) => return Ok(Exit::Break(label, args)),
                (Op::Continue(_), _) => return Ok(Exit::Continue(args)),
                (Op::Return, _) => return Ok(Exit::Return(args)),
                (_, Some(own)) => match self.control(frame, data, args)? {
                    Exit::Break(label, results) if label == own => results,
                    outwards => return Ok(outwards),
                },
                _ => self.operation(function, data, &args)?,
            };
            frame.set(&data.results, &results);
        }
        unreachable!("a region ends with an exit")
    }

    fn control(
        &mut self,
        frame: &mut Frame<'a>,
        data: &InstData,
        mut args: Words,
    ) -> Result<Exit, Stop> {
        let taken = match data.op {
            Op::If(_) => usize::from(args[0] == 0),
            Op::Switch(_) => args[1..].iter().take_while(|&&case| case != args[0]).count(),
            _ => 0,
        };
        loop {
            match self.region(frame, data.regions[taken], &args)? {
                Exit::Continue(next) => args = next,
                exit => return Ok(exit),
            }
            self.runtime.goes_on()?;
        }
    }

    fn operation(
        &mut self,
        function: &Function,
        data: &InstData,
        args: &[u64],
    ) -> Result<Words, Stop> {
        let memory = args.first().map_or(0, |&id| id as u32);
        let own = data.args.first().and_then(|&first| function.as_global(first));
        let own = own.filter(|&global| self.module.globals[global].size().is_some());
        match (data.op, own) {
            (Op::Retain, _) => self.runtime.retain(memory),
            (Op::Release, _) => self.runtime.release(memory),
            (Op::Launch(kernel), _) => self.runtime.launch(kernel, args)?,
            (Op::Print(message), _) => self.runtime.print(message, args)?,
            (Op::Output(number), _) => self.runtime.output(number, memory, &args[1..]),
            (Op::Clear, Some(global)) => self.memories[global].fill(0),
            (Op::Write(_), _) if args[2] == 0 => {}
            (Op::Write(_), _) => {
                let size = function.ty(data.args[3]).size();
                let bytes = args[3..]
                    .iter()
                    .flat_map(|word| word.to_le_bytes().into_iter().take(size as usize));
                self.write(own, memory, args[1] * size, &bytes.collect::<Vec<_>>())?;
            }
            (Op::Read(_), _) => {
                let size = function.ty(data.results[0]).size() as usize;
                let mut bytes = vec![0; size * data.results.len()];
                if args[2] != 0 {
                    self.read(own, memory, args[1] * size as u64, &mut bytes)?;
                }
                let word = |bytes: &[u8]| {
                    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
                };
                return Ok(bytes.chunks(size).map(word).collect());
            }
            (Op::Call(callee), _) => return self.call(callee, args),
            _ => return Ok(Words::from_elem(self.value(function, data, own, args)?, 1)),
        }
        Ok(Words::new())
    }

    /// An operation that has one result.
    fn value(
        &mut self,
        function: &Function,
        data: &InstData,
        own: Option<GlobalId>,
        args: &[u64],
    ) -> Result<u64, Stop> {
        Ok(match (data.op, own) {
            (Op::Allocate(bytes), _) => self.runtime.allocate(bytes, args)?.into(),
            (Op::Upload, Some(global)) => {
                let bytes = &self.memories[global];
                let memory = self.runtime.allocate(1, &[bytes.len() as u64])?;
                self.runtime.write(memory, 0, bytes)?;
                memory.into()
            }
            (Op::Size, Some(global)) => self.memories[global].len() as u64,
            (Op::Size, None) => self.runtime.size(args[0] as u32),
            (Op::MemoryOf | Op::MemoryId, _) => args[0],
            (Op::Select, _) => args[if args[0] == 0 { 2 } else { 1 }],
            (Op::InBounds, _) => self.check_bounds(data.span, args[0], args[1]).into(),
            (op, _) => {
                let (from, to) = (function.scalar(data.args[0]), function.scalar(data.results[0]));
                eval::scalar(op, from, to, args).expect("host code has no other operation")
            }
        })
    }

    fn check_bounds(&mut self, span: Span, index: u64, length: u64) -> bool {
        if index >= length && self.findings.iter().all(|finding| finding.span != span) {
            self.findings.push(out_of_bounds(span, index, length));
        }
        index < length
    }

    fn read(
        &mut self,
        own: Option<GlobalId>,
        memory: u32,
        offset: u64,
        bytes: &mut [u8],
    ) -> Result<(), Stop> {
        let Some(global) = own else { return self.runtime.read(memory, offset, bytes) };
        bytes.copy_from_slice(&self.memories[global][offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn write(
        &mut self,
        own: Option<GlobalId>,
        memory: u32,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), Stop> {
        let Some(global) = own else { return self.runtime.write(memory, offset, bytes) };
        self.memories[global][offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}
