//! Runs one thread until it has to do with others.

use crate::JUNK;
use crate::memory::{self, Block, Intent, Memory};
use crate::program::{ALWAYS, Inst, Op, Order, Program, SPECIAL, Slot};

#[derive(Default)]
pub struct Thread {
    pub registers: Vec<u64>,
    own: Vec<Block>,
    /// The next instruction.
    pub next: usize,
    /// The calls under way, with the instruction after each.
    stack: Vec<(usize, usize)>,
}

pub enum Stop {
    /// After a fence or a strong access. It may be waiting in a loop for another thread.
    Pause,
    /// At a barrier or an instruction of its warp.
    Wait,
    Exit,
}

impl Thread {
    pub fn start(&mut self, program: &Program, at: usize, special: [u64; SPECIAL.len()]) {
        self.registers.clone_from(&program.registers);
        self.registers[ALWAYS as usize + 1..][..SPECIAL.len()].copy_from_slice(&special);
        if self.own.is_empty() {
            self.own = program.own.clone();
        }
        self.own.iter_mut().for_each(|block| block.bytes.fill(JUNK as u8));
        self.stack.clear();
        self.next = at;
    }

    pub fn get(&self, slot: Slot) -> u64 {
        self.registers[slot as usize]
    }

    /// The instruction at which it stopped.
    pub fn last<'a>(&self, program: &'a Program) -> &'a Inst {
        &program.code[self.next - 1]
    }

    pub fn run(&mut self, program: &Program, memory: &mut Memory) -> Result<Stop, &'static str> {
        loop {
            let inst = self.compute(&program.code);
            let first = self.get(inst.first);
            match inst.op {
                Op::Compute(_) | Op::Branch => unreachable!("`compute` runs these"),
                Op::Convert(conversion) => {
                    self.registers[inst.first as usize] = conversion.apply(self.get(inst.rest[0]));
                }
                Op::Split { bits, count } => {
                    for (at, &slot) in (0..).zip(&inst.rest[..count]) {
                        self.registers[slot as usize] = first >> (at * bits);
                    }
                }
                Op::Load(access) => {
                    let bytes = memory.reach(&mut self.own, first, access, Intent::Read)?;
                    for (part, slot) in bytes.chunks(access.element.bytes()).zip(inst.rest) {
                        let value = access.element.integer(memory::read(part));
                        self.registers[slot as usize] = value as u64;
                    }
                    if access.order == Order::Strong {
                        return Ok(Stop::Pause);
                    }
                }
                Op::Store(access) => {
                    let bytes = memory.reach(&mut self.own, first, access, Intent::Write)?;
                    for (part, slot) in bytes.chunks_mut(access.element.bytes()).zip(inst.rest) {
                        memory::write(part, self.registers[slot as usize]);
                    }
                }
                Op::Atom(access, formula) => {
                    let [_, b, c, _] = inst.rest.map(|slot| self.get(slot));
                    let bytes = memory.reach(&mut self.own, first, access, Intent::Write)?;
                    let old = memory::read(bytes);
                    memory::write(bytes, formula(old, b, c, 0));
                    self.registers[inst.rest[0] as usize] = old;
                    return Ok(Stop::Pause);
                }
                Op::Fence => return Ok(Stop::Pause),
                Op::BranchBy(table) => {
                    let label = program.tables[table].get(first as u32 as usize);
                    self.next = self.get(*label.ok_or("the index is past the table")?) as usize;
                }
                Op::Call(call) => self.call(program, call)?,
                Op::Return => match self.stack.pop() {
                    Some((call, next)) => self.finish(program, call, next)?,
                    None => return Ok(Stop::Exit),
                },
                Op::Exit => return Ok(Stop::Exit),
                Op::End => return Err("it ran past the end of a function"),
                Op::Barrier { .. } | Op::Warp(_) => return Ok(Stop::Wait),
            }
        }
    }

    /// Runs arithmetic and branches, which are most of the work. Gives the first other instruction.
    #[inline(always)]
    fn compute<'a>(&mut self, code: &'a [Inst]) -> &'a Inst {
        let (registers, mut next) = (&mut self.registers[..], self.next);
        loop {
            let inst = &code[next];
            next += 1;
            if (registers[inst.guard as usize] & 1 == 1) == inst.skip_on {
                continue;
            }
            match inst.op {
                Op::Compute(formula) => {
                    let get = |at: usize| registers[inst.rest[at] as usize];
                    registers[inst.first as usize] = formula(get(0), get(1), get(2), get(3));
                }
                Op::Branch => next = registers[inst.first as usize] as usize,
                _ => {
                    self.next = next;
                    return inst;
                }
            }
        }
    }

    fn call(&mut self, program: &Program, index: usize) -> Result<(), &'static str> {
        let call = &program.calls[index];
        if self.stack.iter().any(|&(outer, _)| program.calls[outer].callee == call.callee) {
            return Err("recursion is not simulated");
        }
        let callee = &program.functions[call.callee];
        self.pass(&call.variables.params, &callee.variables.params)?;
        self.stack.push((index, self.next));
        self.next = callee.start.expect("every function is defined");
        Ok(())
    }

    fn finish(&mut self, program: &Program, call: usize, next: usize) -> Result<(), &'static str> {
        let call = &program.calls[call];
        self.next = next;
        self.pass(&program.functions[call.callee].variables.results, &call.variables.results)
    }

    /// Moves the values of `.param` variables, and leaves junk behind.
    fn pass(&mut self, from: &[u64], to: &[u64]) -> Result<(), &'static str> {
        const MISMATCH: &str = "the call does not match the function";
        for (&from, &to) in from.iter().zip(to) {
            match self.own.get_disjoint_mut([from, to].map(memory::index)) {
                Ok([from, to]) if from.bytes.len() == to.bytes.len() => {
                    to.bytes.copy_from_slice(&from.bytes);
                    from.bytes.fill(JUNK as u8);
                }
                _ => return Err(MISMATCH),
            }
        }
        if from.len() == to.len() { Ok(()) } else { Err(MISMATCH) }
    }
}
