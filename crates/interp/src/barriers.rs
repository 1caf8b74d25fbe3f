//! Tells a thread that skipped a barrier from one that returned before it.
//!
//! A thread has skipped a barrier if it turns up at another, or at the end of a scope around the
//! barrier with something still to do (see [`Code::detours`]).

use crate::code::{Code, Pc};
use crate::mask::{self, Mask};

/// A barrier that one thread of a group reached and another did not.
pub struct Skip {
    pub barrier: Pc,
    pub present: usize,
    pub absent: usize,
}

/// One wave's dealings with barriers.
#[derive(Default)]
pub struct Attendance {
    /// The index of the wave's first thread.
    first: usize,
    /// The barrier at which the wave waits, and the lanes that do.
    waiting: Option<(Pc, Mask)>,
    /// Barriers that opened without some lanes, which had better return, and the lanes that were there.
    partial: Vec<(Pc, Mask)>,
    /// Since a barrier last opened: how often the wave has passed each detour, and with which lanes.
    passes: Vec<(u64, Mask)>,
}

impl Attendance {
    pub fn start(&mut self, first: usize, code: &Code) {
        self.first = first;
        self.partial.clear();
        self.passes.resize(code.detours.len(), (0, 0));
        self.resume();
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    pub fn resume(&mut self) {
        self.waiting = None;
        self.passes.fill((0, 0));
    }

    fn thread(&self, lanes: Mask) -> usize {
        self.first + mask::lowest(lanes)
    }

    /// Takes out the barriers that the lanes `active` are now known to have skipped.
    fn settle(&mut self, active: Mask, concerns: impl Fn(Pc) -> bool) -> Vec<Skip> {
        let skipped = |&mut (pc, present): &mut (Pc, Mask)| concerns(pc) && active & !present != 0;
        let skipped: Vec<_> = self.partial.extract_if(.., skipped).collect();
        let skip = |(barrier, present)| Skip {
            barrier,
            present: self.thread(present),
            absent: self.thread(active & !present),
        };
        skipped.into_iter().map(skip).collect()
    }

    pub fn arrive(&mut self, barrier: Pc, active: Mask, all: Mask) -> Vec<Skip> {
        let skips = self.settle(active, |_| true);
        self.waiting = Some((barrier, active));
        if active != all {
            self.partial.retain(|&(pc, _)| pc != barrier);
            self.partial.push((barrier, active));
        }
        skips
    }

    pub fn pass(&mut self, detour: usize, active: Mask, code: &Code) -> Vec<Skip> {
        self.passes[detour] = (self.passes[detour].0 + 1, active);
        self.settle(active, |pc| code.detours[detour].contains(&pc))
    }

    /// A thread of this wave that will never join another wave at its barrier.
    fn absentee(&self, barrier: Pc, waiter: &Attendance, code: &Code) -> Option<usize> {
        let elsewhere = self.waiting.filter(|&(pc, _)| pc != barrier).map(|(_, lanes)| lanes);
        let mut passes = code.detours.iter().zip(self.passes.iter().zip(&waiter.passes));
        let beyond = passes.find(|(around, (own, its))| own.0 > its.0 && around.contains(&barrier));
        elsewhere.or(beyond.map(|(_, (own, _))| own.1)).map(|lanes| self.thread(lanes))
    }
}

/// The barriers that whole waves have skipped, once each wave of a group waits or has ended.
pub fn skipped_by_waves(waves: &[Attendance], code: &Code) -> Vec<Skip> {
    let mut skips: Vec<Skip> = Vec::new();
    let mut last_checked = None;
    for waiter in waves {
        let Some((barrier, lanes)) = waiter.waiting else { continue };
        let is_alike = |other: &Attendance| {
            let mut passes = other.passes.iter().zip(&waiter.passes);
            other.waiting.is_some_and(|(pc, _)| pc == barrier) && passes.all(|(a, b)| a.0 == b.0)
        };
        if last_checked.replace(waiter).is_some_and(is_alike) {
            continue;
        }
        if let Some(absent) = waves.iter().find_map(|wave| wave.absentee(barrier, waiter, code)) {
            skips.push(Skip { barrier, present: waiter.thread(lanes), absent });
        }
    }
    skips
}
