//! Finds data races, from a short history of the accesses to each piece of memory.
//!
//! For each way of touching it, a piece keeps the last two accesses that are in no order with each
//! other. Whoever comes next is a stranger to at least one of them, which is all that barriers need.

use std::ops::Range;

use cranelift_entity::EntityRef;
use raddle_ir::interface::buffer_id;
use raddle_ir::{Access, Module, Op, Storage, Type};
use smallvec::SmallVec;

use crate::code::Site;
use crate::memory::{Home, Memories, handle_of};
use crate::order::{Order, Time};
use crate::threads::Thread;

/// A way of touching memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    CoherentRead,
    CoherentWrite,
}

impl Touch {
    pub fn read(access: Access) -> Touch {
        if access == Access::Plain { Touch::Read } else { Touch::CoherentRead }
    }

    pub fn write(access: Access) -> Touch {
        if access == Access::Plain { Touch::Write } else { Touch::CoherentWrite }
    }

    fn rivals(self) -> &'static [Touch] {
        match self {
            Touch::Read => &[Touch::Write, Touch::CoherentWrite],
            Touch::Write => &[Touch::Write, Touch::Read, Touch::CoherentWrite, Touch::CoherentRead],
            Touch::CoherentRead => &[Touch::Write],
            Touch::CoherentWrite => &[Touch::Write, Touch::Read],
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Touch::Read => "read",
            Touch::Write => "write",
            Touch::CoherentRead => "atomic or coherent read",
            Touch::CoherentWrite => "atomic or coherent write",
        }
    }
}

/// One side of a race.
#[derive(Clone, Copy)]
pub struct Party {
    pub touch: Touch,
    pub thread: Thread,
    pub site: Site,
}

/// An access in one word: its time, its thread's index and its site. Zero is none.
#[derive(Clone, Copy)]
struct Record(u64);

impl Record {
    const SITE_BITS: u32 = 20;
    const THREAD_BITS: u32 = 10;

    fn new(time: Time, thread: usize, site: Site) -> Record {
        let site = if site.index() >> Self::SITE_BITS == 0 { site } else { Site::NONE };
        Record((time << Self::THREAD_BITS | thread as u64) << Self::SITE_BITS | site.index() as u64)
    }

    fn time(self) -> Time {
        self.0 >> (Self::SITE_BITS + Self::THREAD_BITS)
    }

    fn thread(self) -> usize {
        (self.0 >> Self::SITE_BITS) as usize % (1 << Self::THREAD_BITS)
    }

    fn site(self) -> Site {
        Site::new(self.0 as usize % (1 << Self::SITE_BITS))
    }
}

/// The history of a groupshared variable, or of a run of buffers that overlap.
#[derive(Default)]
struct History {
    size: usize,
    /// A piece has `1 << shift` bytes: as many as the smallest access.
    shift: u32,
    is_shared: bool,
    /// By [`Touch`], two records for each piece.
    records: [[Table; 2]; 4],
    /// What coherent writes have left on each piece. See [`Order::release`].
    released: Table,
}

impl History {
    /// The time before which its records are of another group's copy.
    fn born(&self, order: &Order) -> Time {
        if self.is_shared { order.group_start() } else { 1 }
    }
}

/// A word for each piece, which is zero until it is set.
#[derive(Default)]
struct Table {
    /// Empty until one is set.
    words: Vec<u64>,
    /// None from here on has been set. A page that is read before it is written faults twice.
    end: usize,
}

impl Table {
    #[inline(always)]
    fn get(&self, piece: usize) -> u64 {
        if piece < self.end { self.words[piece] } else { 0 }
    }

    #[inline(always)]
    fn set(&mut self, piece: usize, pieces: usize, word: u64) {
        if self.words.is_empty() {
            self.words = vec![0; pieces];
        }
        self.words[piece] = word;
        self.end = self.end.max(piece + 1);
    }
}

pub struct Races {
    histories: Vec<History>,
    /// For each handle of memory that can be raced on, its history and its offset in that.
    watched: Vec<Option<(usize, usize)>>,
}

/// What a module may do to some memory.
#[derive(Clone, Copy)]
struct Usage {
    is_written: bool,
    smallest: usize,
}

fn usages(module: &Module, memories: &Memories<'_>) -> Vec<Usage> {
    let mut usages = vec![Usage { is_written: false, smallest: 8 }; memories.all.len()];
    for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
        for inst in function.walk(function.body()).map(|inst| &function[inst]) {
            let value = match inst.op {
                Op::Read(_) | Op::Update(_) => inst.results[0],
                Op::Write(_) => inst.args[3],
                _ => continue,
            };
            let mut reach = |handle: u64| {
                let usage = &mut usages[handle as usize];
                usage.is_written |= !matches!(inst.op, Op::Read(_));
                usage.smallest = usage.smallest.min(function.ty(value).size() as usize);
            };
            if let Some(global) = function.as_global(inst.args[0]) {
                reach(handle_of(global));
            } else if let Type::Memory(space) = *function.ty(inst.args[0]) {
                let handles = 0..memories.all.len() as u64;
                handles.for_each(|handle| reach(memories.in_space(handle, space)));
            }
        }
    }
    for (id, global) in &module.globals {
        if let Storage::Buffer { writable: false, .. } = global.storage {
            usages[handle_of(id) as usize].is_written = false;
        }
    }
    usages
}

impl Races {
    /// Watches nothing.
    pub fn ignored() -> Races {
        Races { histories: Vec::new(), watched: Vec::new() }
    }

    pub fn new(module: &Module, memories: &Memories<'_>) -> Races {
        let usages = usages(module, memories);
        let mut races = Races { histories: Vec::new(), watched: vec![None; usages.len()] };
        let mut buffers = Vec::new();
        for (handle, memory) in memories.all.iter().enumerate() {
            match memory.home {
                Home::Shared(_) => {
                    let history = History { is_shared: true, ..History::default() };
                    races.keep(history, &[(handle, 0..memory.size)], &usages);
                }
                Home::Buffer(bytes) if memory.id != buffer_id(module.log_slot) => {
                    let start = bytes.as_ptr().addr();
                    buffers.push((handle, start..start + bytes.len()));
                }
                _ => {}
            }
        }
        buffers.sort_by_key(|(_, addresses)| addresses.start);
        let mut end = 0;
        let overlapping = buffers.chunk_by(|(_, last), (_, next)| {
            end = last.end.max(end);
            next.start < end
        });
        overlapping.for_each(|run| races.keep(History::default(), run, &usages));
        races
    }

    /// Gives one history to some handles, whose addresses are in order.
    fn keep(&mut self, mut history: History, run: &[(usize, Range<usize>)], usages: &[Usage]) {
        if !run.iter().any(|&(handle, _)| usages[handle].is_written) {
            return;
        }
        let (base, mut alignments) = (run[0].1.start, 0);
        for (handle, addresses) in run {
            self.watched[*handle] = Some((self.histories.len(), addresses.start - base));
            alignments |= (addresses.start - base) | usages[*handle].smallest;
            history.size = history.size.max(addresses.end - base);
        }
        history.shift = alignments.trailing_zeros();
        self.histories.push(history);
    }

    /// For one instruction's touches of some memory, unless that cannot be raced on.
    #[inline]
    pub fn watch<'a>(
        &'a mut self,
        order: &'a mut Order,
        handle: u64,
        touch: Touch,
        site: Site,
    ) -> Option<Watch<'a>> {
        let (history, offset) = (*self.watched.get(handle as usize)?)?;
        let history = &mut self.histories[history];
        let is_used = |&rival: &Touch| rival == touch || history.records[rival as usize][0].end > 0;
        let rivals = touch.rivals().iter().copied().filter(is_used).collect();
        Some(Watch { born: history.born(order), history, order, offset, touch, site, rivals })
    }
}

pub struct Watch<'a> {
    history: &'a mut History,
    order: &'a mut Order,
    /// Of the memory, in its history.
    offset: usize,
    born: Time,
    touch: Touch,
    site: Site,
    /// Those that there may be records of.
    rivals: SmallVec<[Touch; 4]>,
}

impl Watch<'_> {
    fn pieces(&self, bytes: Range<usize>) -> Range<usize> {
        (self.offset + bytes.start) >> self.history.shift
            ..(self.offset + bytes.end) >> self.history.shift
    }

    /// The record in a table of an access that a thread is not sure to come after.
    #[inline(always)]
    fn stranger(&self, table: &Table, piece: usize, thread: usize) -> Option<Record> {
        let record = Record(table.get(piece));
        let (time, earlier) = (record.time(), record.thread());
        (time >= self.born && !self.order.precedes(time, earlier, thread)).then_some(record)
    }

    /// Records an access, and gives an earlier one that it races with.
    #[inline(always)]
    pub fn touch(&mut self, bytes: Range<usize>, thread: usize) -> Option<Party> {
        let count = self.history.size >> self.history.shift;
        let mut rival = None;
        for piece in self.pieces(bytes.clone()) {
            for &touch in &self.rivals {
                let [first, second] = &self.history.records[touch as usize];
                let stranger = |table| self.stranger(table, piece, thread);
                if let Some(record) = stranger(first).or_else(|| stranger(second)) {
                    rival.get_or_insert((touch, record));
                }
            }
            let first = &self.history.records[self.touch as usize][0];
            let table = usize::from(self.stranger(first, piece, thread).is_some());
            let record = Record::new(self.order.now, thread, self.site);
            self.history.records[self.touch as usize][table].set(piece, count, record.0);
        }
        if self.touch == Touch::CoherentWrite {
            self.release(bytes, thread);
        }
        let (touch, record) = rival?;
        let thread = self.order.thread_at(record.time(), record.thread());
        Some(Party { touch, thread, site: record.site() })
    }

    fn release(&mut self, bytes: Range<usize>, thread: usize) {
        let (time, count) = (self.order.release(thread), self.history.size >> self.history.shift);
        for piece in self.pieces(bytes) {
            if time > self.history.released.get(piece) {
                self.history.released.set(piece, count, time);
            }
        }
    }

    /// A coherent read comes after the writes that were handed over through its memory.
    pub fn acquire(&mut self, bytes: Range<usize>, thread: usize) {
        let times = self.pieces(bytes).map(|piece| self.history.released.get(piece));
        let time = times.max().filter(|&time| time >= self.born);
        self.order.acquire(thread, time.unwrap_or(0));
    }
}
