//! Runs a group's threads, as far out of step as PTX allows.
//!
//! They take turns in a random order, the same in every run. Lanes of a warp meet only where an
//! instruction makes them. Memory is sequentially consistent, so a missing fence does not show.

use crate::JUNK;
use crate::memory::Memory;
use crate::program::{Op, Program, WarpOp};
use crate::thread::{Stop, Thread};

const LANES: usize = 32;

pub struct Group<'a> {
    program: &'a Program,
    memory: Memory<'a>,
    /// Those that have started and not exited.
    threads: Vec<Option<Thread>>,
    /// The storage of those that have exited.
    spare: Vec<Thread>,
    ready: Vec<usize>,
    at_barrier: Vec<usize>,
    /// The lanes of each warp that wait at an instruction of the warp.
    waiting: Vec<u32>,
    random: fastrand::Rng,
}

/// The thread at fault, and what it did.
type Fault = (usize, &'static str);

fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
}

impl<'a> Group<'a> {
    pub fn new(program: &'a Program, memory: Memory<'a>, threads: usize) -> Self {
        Self {
            program,
            memory,
            threads: (0..threads).map(|_| None).collect(),
            spare: Vec::new(),
            ready: Vec::new(),
            at_barrier: Vec::new(),
            waiting: vec![0; threads.div_ceil(LANES)],
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Runs as one of the grid's groups, from an instruction to the end.
    pub fn run(&mut self, start: usize, id: [u64; 3]) -> Result<(), String> {
        self.memory.shared.iter_mut().for_each(|block| block.bytes.fill(JUNK as u8));
        self.ready.extend(0..self.threads.len());
        self.schedule(start, id).map_err(|(index, problem)| {
            let line = self.program.lines[self.thread(index).next - 1];
            format!("line {line}, thread {index} of group {id:?}: {problem}")
        })
    }

    fn thread(&self, index: usize) -> &Thread {
        self.threads[index].as_ref().expect("the thread is under way")
    }

    fn schedule(&mut self, start: usize, [x, y, z]: [u64; 3]) -> Result<(), Fault> {
        while !self.ready.is_empty() {
            let index = self.ready.swap_remove(self.random.usize(..self.ready.len()));
            self.threads[index].get_or_insert_with(|| {
                let mut thread = self.spare.pop().unwrap_or_default();
                thread.start(self.program, start, [index as u64, x, y, z]);
                thread
            });
            self.take_turn(index).map_err(|problem| (index, problem))?;
            if self.ready.is_empty() {
                self.open_barrier()?;
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, index: usize) -> Result<(), &'static str> {
        let thread = self.threads[index].as_mut().expect("the thread has started");
        let stop = loop {
            match thread.run(self.program, &mut self.memory)? {
                // If every pause ended a turn, contended swaps would take quadratic time.
                Stop::Pause if self.random.bool() => {}
                stop => break stop,
            }
        };
        match (stop, thread.last(self.program).op) {
            (Stop::Pause, _) => self.ready.push(index),
            (Stop::Exit, _) => self.spare.extend(self.threads[index].take()),
            (Stop::Wait, Op::Warp(_)) => return self.meet(index),
            (Stop::Wait, _) => self.at_barrier.push(index),
        }
        Ok(())
    }

    /// The instruction that a lane waits at, its member mask, and its operands.
    fn request(&self, index: usize) -> (WarpOp, u32, [u32; 3]) {
        let (thread, inst) = (self.thread(index), self.thread(index).last(self.program));
        let Op::Warp(op) = inst.op else { unreachable!("the lane waits for its warp") };
        let [members, operands @ ..] = inst.rest.map(|slot| thread.get(slot) as u32);
        (op, members, operands)
    }

    /// Has a lane wait for the members that it names. The last to come does the work of all.
    fn meet(&mut self, index: usize) -> Result<(), &'static str> {
        let (warp, own) = (index / LANES, 1 << (index % LANES));
        let (first, (op, members, _)) = (warp * LANES, self.request(index));
        if members & own == 0 {
            return Err("the lane is not in its own member mask");
        }
        self.waiting[warp] |= own;
        if self.waiting[warp] & members != members {
            return Ok(());
        }
        let mut operands = [[JUNK as u32; 3]; LANES];
        for lane in lanes(members) {
            match self.request(first + lane) {
                (its_op, its_members, its) if (its_op, its_members) == (op, members) => {
                    operands[lane] = its;
                }
                _ => return Ok(()),
            }
        }
        self.waiting[warp] &= !members;
        let ballot = lanes(members).map(|lane| (operands[lane][0] & 1) << lane).sum();
        for lane in lanes(members) {
            self.ready.push(first + lane);
            let result: u32 = match op {
                WarpOp::Sync => continue,
                WarpOp::Ballot => ballot,
                WarpOp::ShuffleByIndex => operands[source(lane as u32, operands[lane])][0],
            };
            let thread = self.threads[first + lane].as_mut().expect("the lane is waiting");
            let slot = thread.last(self.program).first;
            thread.registers[slot as usize] = result.into();
        }
        Ok(())
    }

    /// Lets the threads past their barrier, now that none can run.
    fn open_barrier(&mut self) -> Result<(), Fault> {
        // Hardware excuses a member that has exited. Raddle's masks are meant to be exact.
        if let Some(warp) = self.waiting.iter().position(|&lanes| lanes != 0) {
            let index = warp * LANES + self.waiting[warp].trailing_zeros() as usize;
            return Err((index, "a lane in the member mask never arrives with the same mask"));
        }
        let Some(&first) = self.at_barrier.first() else { return Ok(()) };
        let number = |thread: &Thread| thread.get(thread.last(self.program).first) as u32;
        let (model, is_whole) = (self.thread(first), self.at_barrier.len() == self.threads.len());
        for &index in &self.at_barrier {
            let thread = self.thread(index);
            let is_aligned =
                matches!(thread.last(self.program).op, Op::Barrier { is_aligned: true });
            let was_aligned =
                matches!(model.last(self.program).op, Op::Barrier { is_aligned: true });
            if number(thread) != number(model) {
                return Err((index, "threads wait for ever at different barriers"));
            }
            if (is_aligned || was_aligned) && !(is_whole && thread.next == model.next) {
                return Err((index, "not every thread of the group runs this aligned barrier"));
            }
        }
        self.ready.append(&mut self.at_barrier);
        Ok(())
    }
}

/// The lane that `shfl.idx` reads.
fn source(lane: u32, [_, index, limits]: [u32; 3]) -> usize {
    let segment = limits >> 8 & 31;
    let within = |value: u32| lane & segment | value & 31 & !segment;
    (if within(index) <= within(limits) { within(index) } else { lane }) as usize
}
