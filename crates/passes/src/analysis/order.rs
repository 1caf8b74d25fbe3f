//! Numbers the instructions in program order, so that "between" and "inside" are comparisons.

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use raddle_ir::{Function, Inst, Region};

use super::repeats;

#[derive(Clone, Copy, Default)]
struct Position {
    start: u32,
    end: u32,
    region_end: u32,
    innermost_loop: Option<Inst>,
}

pub(crate) struct Order {
    positions: SecondaryMap<Inst, Position>,
    next: u32,
}

impl Order {
    pub(crate) fn of(function: &Function) -> Order {
        let mut order = Order { positions: SecondaryMap::with_capacity(function.size()), next: 1 };
        order.number(function, function.body(), None);
        order
    }

    fn number(&mut self, function: &Function, region: Region, innermost_loop: Option<Inst>) {
        for &inst in function.insts(region) {
            let start = self.next;
            self.next += 1;
            let comes_back = repeats(function[inst].op) || function[inst].op.is_array_loop();
            let inner_loop = if comes_back { Some(inst) } else { innermost_loop };
            function[inst]
                .regions
                .iter()
                .for_each(|&inner| self.number(function, inner, inner_loop));
            let end = self.next - 1;
            self.positions[inst] = Position { start, end, region_end: 0, innermost_loop };
        }
        for &inst in function.insts(region) {
            self.positions[inst].region_end = self.next - 1;
        }
    }

    /// An instruction's position, which is never zero.
    pub(crate) fn start(&self, inst: Inst) -> u32 {
        self.positions[inst].start
    }

    /// The position of the last instruction inside it.
    pub(crate) fn end(&self, inst: Inst) -> u32 {
        self.positions[inst].end
    }

    pub(crate) fn extent(&self, inst: Inst) -> RangeInclusive<u32> {
        self.start(inst)..=self.end(inst)
    }

    /// Whether `first` has always run by the time that `later` does.
    pub(crate) fn dominates(&self, first: Inst, later: Inst) -> bool {
        (self.end(first) + 1..=self.positions[first].region_end).contains(&self.start(later))
    }

    /// The furthest position that can run between `first` and a `later` one that it dominates.
    /// That is past `later` if a loop can come back to it.
    pub(crate) fn reach(&self, first: Inst, later: Inst) -> u32 {
        let around = |&inst: &Inst| self.positions[inst].innermost_loop;
        let loops = std::iter::successors(around(&later), around);
        let outermost = loops.take_while(|&inst| self.start(inst) > self.start(first)).last();
        outermost.map_or(self.start(later), |inst| self.end(inst))
    }
}
