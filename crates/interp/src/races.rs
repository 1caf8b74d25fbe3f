//! Finds data races, from a short history of the accesses to each piece of memory.
//!
//! For each way of touching it, a piece keeps the last two accesses that are in no order with each
//! other. Whoever comes next is a stranger to at least one of them, which is all that barriers need.

use std::ops::Range;

use cranelift_entity::EntityRef;
use raddle_ir::interface::buffer_id;
use raddle_ir::{Access, Module, Op, Storage, Type};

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
    /// By [`Touch`], two records for each piece. Each table is empty until it is needed.
    records: [[Vec<u64>; 2]; 4],
    /// What coherent writes have left on each piece. See [`Order::release`].
    released: Vec<Time>,
}

impl History {
    fn pieces(&self, bytes: Range<usize>) -> Range<usize> {
        bytes.start >> self.shift..bytes.end >> self.shift
    }

    /// The time before which its records are of another group's copy.
    fn born(&self, order: &Order) -> Time {
        if self.is_shared { order.group_start() } else { 1 }
    }
}

fn put(table: &mut Vec<u64>, pieces: usize, piece: usize, word: u64) {
    if table.is_empty() {
        *table = vec![0; pieces];
    }
    table[piece] = word;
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
                    races.watch(history, &[(handle, 0..memory.size)], &usages);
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
        overlapping.for_each(|run| races.watch(History::default(), run, &usages));
        races
    }

    /// Gives one history to some handles, whose addresses are in order.
    fn watch(&mut self, mut history: History, run: &[(usize, Range<usize>)], usages: &[Usage]) {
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

    #[inline]
    fn find(&mut self, handle: u64, bytes: Range<usize>) -> Option<(&mut History, Range<usize>)> {
        let (history, offset) = (*self.watched.get(handle as usize)?)?;
        let history = &mut self.histories[history];
        let pieces = history.pieces(offset + bytes.start..offset + bytes.end);
        Some((history, pieces))
    }

    /// A coherent read comes after the writes that were handed over through its memory.
    pub fn acquire(&mut self, order: &mut Order, handle: u64, bytes: Range<usize>, thread: usize) {
        if let Some((history, pieces)) = self.find(handle, bytes) {
            let times = history.released.get(pieces).unwrap_or_default().iter().copied();
            let time = times.max().filter(|&time| time >= history.born(order));
            order.acquire(thread, time.unwrap_or(0));
        }
    }

    /// Records an access, and gives an earlier one that it races with.
    #[inline]
    pub fn touch(
        &mut self,
        order: &mut Order,
        handle: u64,
        bytes: Range<usize>,
        Party { touch, thread, site }: Party,
    ) -> Option<Party> {
        let (history, pieces) = self.find(handle, bytes)?;
        let (born, count) = (history.born(order), history.size >> history.shift);
        let released = if touch == Touch::CoherentWrite { order.release(thread.index) } else { 0 };
        let stranger = |table: &[u64], piece: usize| {
            let record = Record(*table.get(piece)?);
            let (time, index) = (record.time(), record.thread());
            (time >= born && !order.precedes(time, index, thread.index)).then_some(record)
        };
        let mut rival = None;
        for piece in pieces {
            for &touch in touch.rivals() {
                let [first, second] = &history.records[touch as usize];
                if let Some(record) = stranger(first, piece).or_else(|| stranger(second, piece)) {
                    let thread = order.thread_at(record.time(), record.thread());
                    rival.get_or_insert(Party { touch, thread, site: record.site() });
                }
            }
            let [first, second] = &mut history.records[touch as usize];
            let table = if stranger(first, piece).is_none() { first } else { second };
            put(table, count, piece, Record::new(order.now, thread.index, site).0);
            if released > history.released.get(piece).copied().unwrap_or(0) {
                put(&mut history.released, count, piece, released);
            }
        }
        rival
    }
}
