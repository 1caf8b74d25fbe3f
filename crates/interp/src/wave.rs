//! Runs one wave until it ends, meets a barrier, or has looped for long enough.

use std::hash::{Hash, Hasher};

use raddle_ir::Diagnostic;
use rustc_hash::FxHasher;

use crate::Kind;
use crate::access::Deed;
use crate::code::{Compute, Pc, Reg, Site, Step, Test};
use crate::findings::Fault;
use crate::machine::Machine;
use crate::mask::{self, Mask};
use crate::memory::Scratch;
use crate::registers::Registers;
use crate::threads::Thread;
use crate::unwritten::Taint;

/// After this many iterations of its loops a wave lets the others run, since it may wait for one.
const ITERATIONS_PER_TURN: u32 = 1 << 14;

pub enum Pause {
    End,
    Barrier,
    Loop(Site),
}

#[derive(Clone, Copy, Default, Hash)]
struct Scope {
    /// The lanes that have yet to take an arm.
    undecided: Mask,
    left: Mask,
}

pub struct Wave {
    /// Its place in the group.
    pub index: usize,
    first: Thread,
    all: Mask,
    pub active: Mask,
    pc: Pc,
    /// Where each open call returns to, and the site for the library code that it runs.
    calls: Vec<(Pc, Site)>,
    scopes: Vec<Scope>,
    iterations: u32,
    pub registers: Registers,
    pub private: Scratch,
}

impl Wave {
    pub fn new(machine: &Machine<'_>) -> Wave {
        let width = machine.threads.lanes_from(0);
        Wave {
            index: 0,
            first: Thread { group: 0, index: 0 },
            all: 0,
            active: 0,
            pc: 0,
            calls: Vec::new(),
            scopes: vec![Scope::default(); machine.code.scopes],
            iterations: 0,
            registers: Registers::new(machine.code, width),
            private: Scratch::new(width * machine.memories.private_size),
        }
    }

    pub fn start(&mut self, index: usize, machine: &mut Machine<'_>) {
        self.index = index;
        self.first = Thread { group: machine.group, index: index * machine.threads.wave_size };
        self.all = mask::first(machine.threads.lanes_from(self.first.index));
        (self.active, self.pc, self.iterations) = (self.all, machine.code.entry, 0);
        machine.attendance[index].start(self.first.index, machine.code);
    }

    pub fn thread(&self, lane: usize) -> Thread {
        Thread { index: self.first.index + lane, ..self.first }
    }

    pub fn first_active(&self) -> Thread {
        self.thread(mask::lowest(self.active))
    }

    /// A hash of all that decides what some waves do next, apart from memory.
    pub fn fingerprint(waves: &[Wave]) -> u64 {
        let mut hasher = FxHasher::default();
        for wave in waves {
            (wave.pc, wave.active, &wave.calls, &wave.scopes, &wave.registers).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn run(&mut self, machine: &mut Machine<'_>) -> Result<Pause, Diagnostic> {
        let code = machine.code;
        loop {
            let (step, site) = &code.steps[self.pc];
            let site = site.or(self.calls.last().map_or(Site::NONE, |&(_, site)| site));
            self.pc += 1;
            if let Some(pause) = self.step(step, site, machine)? {
                return Ok(pause);
            }
        }
    }

    #[inline(always)]
    fn step(
        &mut self,
        step: &Step,
        site: Site,
        machine: &mut Machine<'_>,
    ) -> Result<Option<Pause>, Diagnostic> {
        match *step {
            Step::Compute(ref compute) => self.compute(compute, site, machine),
            Step::InBounds(ref compute) => self.in_bounds(compute, site, machine),
            Step::Move { from, to } => self.registers.copy(from, to, self.active),
            Step::Thread(builtin, result) => {
                machine.threads.query(builtin, self.first, self.registers.define(result));
            }
            Step::Among(members) => {
                let claimed = |active| self.registers.holding(members, active);
                if self.active & !u64::try_from(self.active).map_or(0, claimed) != 0 {
                    let problem = "a wave operation names the wrong lanes";
                    return Err(machine.miscompiled(site, problem));
                }
            }
            Step::Ballot { word, test, result } => {
                self.depend_on(&[test], self.active, site, machine);
                let set = self.active & !self.registers.holding(test, 0);
                let bits = set.checked_shr(word.saturating_mul(32)).unwrap_or(0) as u32;
                self.registers.define(result).fill(bits.into());
                machine.order.meet(self.first.index, self.active);
            }
            Step::Shuffle { value, lane, result } => {
                self.shuffle(value, lane, result, site, machine)
            }

            Step::Read(ref place, ref results) => {
                self.access(place, Deed::Read(results), site, machine)?
            }
            Step::Write(ref place, ref values) => {
                self.access(place, Deed::Write(values), site, machine)?
            }
            Step::Update { ref place, op, operands, result } => {
                self.access(place, Deed::Update { op, operands, result }, site, machine)?;
            }
            Step::Clear(memory) => self.clear(memory, machine),
            Step::Size { memory, scalar, result } => self.map(memory, result, |handle| {
                (machine.memories.get(handle).size as u64).min(scalar.ones())
            }),
            Step::InSpace { memory, space, result } => {
                self.map(memory, result, |handle| machine.memories.in_space(handle, space));
            }
            Step::MemoryId { memory, result } => {
                self.map(memory, result, |handle| machine.memories.get(handle).id.into());
            }
            Step::MemoryOf { id, space, result } => self.map(id, result, |id| {
                machine.memories.in_space(machine.memories.with_id(id), space)
            }),
            Step::Fence => machine.order.fence(self.first.index, self.active),
            Step::Barrier => {
                let attendance = &mut machine.attendance[self.index];
                let skips = attendance.arrive(self.pc - 1, self.active, self.all);
                machine.report_skips(skips);
                return Ok(Some(Pause::Barrier));
            }

            Step::Enter(scope) => self.scopes[scope] = Scope { undecided: self.active, left: 0 },
            Step::Arm { scope, selector, ref test, end } => {
                self.arm(scope, selector, test, site, machine);
                self.jump_if_idle(end);
            }
            Step::Break(scope) => self.scopes[scope].left |= self.active,
            Step::Join { scope, otherwise } => {
                self.active = self.scopes[scope].left;
                self.jump_if_idle(otherwise);
            }
            Step::Passed(detour) => {
                let skips = machine.attendance[self.index].pass(detour, self.active, machine.code);
                machine.report_skips(skips);
            }
            Step::Repeat(start) => {
                self.pc = start;
                self.iterations = (self.iterations + 1) % ITERATIONS_PER_TURN;
                return Ok((self.iterations == 0).then_some(Pause::Loop(site)));
            }
            Step::Call(entry) => self.calls.push((std::mem::replace(&mut self.pc, entry), site)),
            Step::Return => match self.calls.pop() {
                Some((pc, _)) => self.pc = pc,
                None => return Ok(Some(Pause::End)),
            },
            Step::Unreachable => return Err(machine.miscompiled(site, "`unreachable` was reached")),
        }
        Ok(None)
    }

    fn jump_if_idle(&mut self, to: Pc) {
        if self.active == 0 {
            self.pc = to;
        }
    }

    fn arm(
        &mut self,
        scope: usize,
        selector: Reg,
        test: &Test,
        site: Site,
        machine: &mut Machine<'_>,
    ) {
        let undecided = self.scopes[scope].undecided;
        let holding = |case: &u64| self.registers.holding(selector, *case);
        self.active = match test {
            _ if undecided == 0 => 0,
            Test::Is(case) => undecided & holding(case),
            Test::IsNoneOf(cases) => {
                cases.iter().fold(undecided, |rest, case| rest & !holding(case))
            }
            Test::Rest => undecided,
        };
        self.scopes[scope].undecided &= !self.active;
        self.depend_on(&[selector], self.active, site, machine);
    }

    #[inline]
    fn tainted(&self, regs: &[Reg]) -> Mask {
        regs.iter().fold(0, |lanes, &reg| lanes | self.registers.tainted(reg))
    }

    #[inline(always)]
    fn compute(&mut self, compute: &Compute, site: Site, machine: &mut Machine<'_>) {
        self.registers.compute(compute);
        let tainted = self.tainted(&compute.args) & self.active;
        if tainted != 0 {
            self.pass_taints(compute, tainted, site, machine);
        }
    }

    #[cold]
    fn pass_taints(
        &mut self,
        compute: &Compute,
        lanes: Mask,
        site: Site,
        machine: &mut Machine<'_>,
    ) {
        for lane in mask::lanes(lanes) {
            let values = compute.args.map(|arg| self.registers.get(arg, lane));
            let taints = compute.args.map(|arg| self.registers.taint(arg, lane));
            let taint = machine.origins.through(compute, values, taints, site);
            self.registers.set_taint(compute.result, lane, taint);
        }
    }

    fn in_bounds(&mut self, compute: &Compute, site: Site, machine: &mut Machine<'_>) {
        self.compute(compute, site, machine);
        let outside = self.registers.holding(compute.result, 0) & self.active;
        if outside != 0 {
            let lane = mask::lowest(outside);
            let [index, length, _] = compute.args.map(|arg| self.registers.get(arg, lane));
            let fault = || Fault::Bounds { thread: self.thread(lane), index, length };
            machine.findings.add(Kind::Bounds, [site; 2], outside.count_ones(), fault);
        }
    }

    /// An operation on one operand, whose result is unwritten if any of that is.
    fn map(&mut self, from: Reg, to: Reg, compute: impl Fn(u64) -> u64) {
        let mut left = self.active;
        self.registers.define(to);
        while left != 0 {
            let (value, alike) = self.first_alike(from, left);
            self.registers.fill(to, alike, compute(value));
            left &= !alike;
        }
        for lane in mask::lanes(self.registers.tainted(from) & self.active) {
            let taint = Taint { bits: u64::MAX, ..self.registers.taint(from, lane) };
            self.registers.set_taint(to, lane, taint);
        }
    }

    /// What a register holds in the lowest of some lanes, and the run of them in which it holds that.
    #[inline]
    pub fn first_alike(&self, reg: Reg, lanes: Mask) -> (u64, Mask) {
        let value = self.registers.get(reg, mask::lowest(lanes));
        if self.registers.is_constant(reg) {
            return (value, lanes);
        }
        (value, lanes & mask::before(lanes & !self.registers.holding(reg, value)))
    }

    fn shuffle(
        &mut self,
        value: Reg,
        lane: Reg,
        result: Reg,
        site: Site,
        machine: &mut Machine<'_>,
    ) {
        self.depend_on(&[lane], self.active, site, machine);
        self.registers.define(result);
        for to in mask::lanes(self.active) {
            let from = self.registers.get(lane, to) as usize;
            let (value, from) =
                if mask::has(self.active, from) { (value, from) } else { (Reg::ZERO, 0) };
            self.registers.set(result, to, self.registers.get(value, from));
            self.registers.set_taint(result, to, self.registers.taint(value, from));
        }
        machine.order.meet(self.first.index, self.active);
    }

    /// Reports the lanes in which what the program does next depends on unwritten bits of `regs`.
    #[inline]
    pub fn depend_on(&self, regs: &[Reg], lanes: Mask, site: Site, machine: &mut Machine<'_>) {
        let tainted = self.tainted(regs) & lanes;
        if tainted != 0 {
            self.report_taints(regs, tainted, site, machine);
        }
    }

    #[cold]
    fn report_taints(&self, regs: &[Reg], lanes: Mask, site: Site, machine: &mut Machine<'_>) {
        for lane in mask::lanes(lanes) {
            let taints = regs.iter().map(|&reg| self.registers.taint(reg, lane));
            if let Some(taint) = taints.into_iter().find(|taint| taint.bits != 0) {
                machine.report_unwritten(taint, self.thread(lane), site);
            }
        }
    }
}
