//! Sees how an array operation walks the arrays that it reads, so that lanes can run along memory.
//!
//! Lanes take the operation's last axis. A read lies *across* them if that axis is not the array's
//! last. If such a read is repeated, the array is transposed first. If not, the schedule adapts.
//!
//! Needs: fusion done.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    ArrayLoop, Function, Inst, Module, Op, Region, Regrouping, Rewrite, Rewriter, Value, Values,
    rewrite,
};
use rustc_hash::FxHashMap;

use super::ranges::padded;
use super::work::{repeats, with_inner};
use super::{functions_with_arrays, hoist_array_loops};
use crate::Target;

/// A set of loop counters: the operation's own axes, and then one for each level of inner loops.
type Counters = u64;

/// A read in which the lanes' index picks another axis than the last.
struct Crossing {
    read: Inst,
    axis: usize,
    /// What picks the last axis.
    along: Along,
    is_repeated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Along {
    OuterAxis,
    /// The outermost reduction, which may take its elements in any order.
    Reduction,
    InnerLoop,
}

/// How the indices of a `tabulate` are shared out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Schedule {
    /// A thread for each.
    Threads,
    /// A thread for several along the last axis but one, so that each cache line is read once.
    Strips,
    /// A wave for each, whose lanes share its reductions.
    Waves,
}

impl Schedule {
    pub fn of(function: &Function, inst: Inst) -> Schedule {
        let crossings = crossings(function, inst);
        let crosses = |along| crossings.iter().any(|crossing| crossing.along == along);
        let mut inner = with_inner(function, inst).skip(1).map(|inst| function[inst].op);
        let only_reduces = inner.all(|op| !op.is_array_loop() || matches!(op, Op::Reduce(_)));
        if crosses(Along::Reduction) && only_reduces {
            Schedule::Waves
        } else if crosses(Along::OuterAxis) {
            Schedule::Strips
        } else {
            Schedule::Threads
        }
    }
}

fn crossings(function: &Function, inst: Inst) -> Vec<Crossing> {
    let Some(ArrayLoop { map, space: space @ [_, ..], .. }) = ArrayLoop::of(&function[inst]) else {
        return Vec::new();
    };
    let mut walker = Walker {
        function,
        axes: space.len() as u32,
        counters: SecondaryMap::new(),
        made: SecondaryMap::new(),
        open: Vec::new(),
        crossings: Vec::new(),
    };
    (0..).zip(function.params(map)).for_each(|(axis, &index)| walker.counters[index] = bit(axis));
    walker.region(map);
    walker.crossings
}

fn bit(number: u32) -> Counters {
    1 << number.min(Counters::BITS - 1)
}

struct Walker<'a> {
    function: &'a Function,
    axes: u32,
    /// What each value depends on.
    counters: SecondaryMap<Value, Counters>,
    /// Whether an array is the thread's own, or picked by it.
    made: SecondaryMap<Value, bool>,
    open: Vec<Op>,
    crossings: Vec<Crossing>,
}

impl Walker<'_> {
    /// Gives all that the region's values depend on.
    fn region(&mut self, region: Region) -> Counters {
        let function = self.function;
        function.insts(region).iter().fold(0, |all, &inst| {
            let data = &function[inst];
            let mut counters = data.args.iter().fold(0, |all, &arg| all | self.counters[arg]);
            let own = bit(self.axes + self.open.len() as u32);
            self.open.extend(repeats(data.op).then_some(data.op));
            for &inner in &data.regions {
                function
                    .params(inner)
                    .iter()
                    .for_each(|&param| self.counters[param] = own | counters);
                counters |= self.region(inner) & (own - 1);
            }
            self.open.truncate(self.open.len() - usize::from(repeats(data.op)));
            if data.op == Op::Index && !self.made[data.args[0]] {
                self.crossings.extend(self.crossing(inst));
            }
            for &result in &data.results {
                self.counters[result] = counters;
                self.made[result] =
                    data.op != Op::Wrap || data.args.iter().any(|&arg| self.made[arg]);
            }
            all | counters
        })
    }

    fn crossing(&self, read: Inst) -> Option<Crossing> {
        let indices = self.function[read].args[1..].iter().map(|&index| self.counters[index]);
        let (lanes, last) = (bit(self.axes - 1), indices.clone().next_back()?);
        let axis = indices.clone().position(|counters| counters & lanes != 0)?;
        let reduction = self.open.iter().position(|op| op.is_array_loop());
        let is_shared = |&level: &usize| matches!(self.open[level], Op::Reduce(order) if order != Regrouping::Associative);
        let along = match reduction.filter(is_shared) {
            _ if last == 0 || last & lanes != 0 => return None,
            _ if last < lanes => Along::OuterAxis,
            Some(level) if last & bit(self.axes + level as u32) != 0 => Along::Reduction,
            _ => Along::InnerLoop,
        };
        let every = bit(self.axes + self.open.len() as u32) - 1;
        let is_repeated = indices.fold(0, |all, counters| all | counters) & every != every;
        Some(Crossing { read, axis, along, is_repeated })
    }
}

pub(crate) fn transpose_reused(module: &mut Module, target: &Target) {
    if module.host.is_some() {
        for id in functions_with_arrays(module) {
            module.functions[id] = rewrite(&module.functions[id], &mut Transposer::default());
        }
        hoist_array_loops(module, target);
    }
}

#[derive(Default)]
struct Transposer {
    /// For the reads in the operation being copied: the new array, and the axis that it has last.
    copies: FxHashMap<Inst, (Value, usize)>,
    is_inside: bool,
}

impl Rewrite for Transposer {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        if let Some(&(copy, axis)) = self.copies.get(&inst) {
            let mut indices = r.get_all(&data.args[1..]);
            indices[axis..].rotate_left(1);
            let element = r.index(copy, &indices);
            r.set(data.results[0], element);
        } else if data.op.is_array_loop() && !self.is_inside {
            self.make_copies(r, inst);
            self.is_inside = true;
            r.copy(self, inst);
            self.is_inside = false;
        } else {
            r.copy(self, inst);
        }
    }
}

impl Transposer {
    fn make_copies(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, mut crossings) = (r.old, crossings(r.old, inst));
        crossings.sort_by_key(|crossing| !crossing.is_repeated);
        let mut made = FxHashMap::default();
        for Crossing { read, axis, is_repeated, .. } in crossings {
            let key = (old[read].args[0], axis);
            if is_repeated && !made.contains_key(&key) {
                // A `wrap` inside the operation has all its operands from outside.
                let wrap = old.definer(key.0).filter(|&maker| old[maker].op == Op::Wrap);
                wrap.into_iter().for_each(|wrap| r.copy(&mut (), wrap));
                let array = r.get(key.0);
                let mut sizes = r.shape(array);
                sizes[axis] = padded(r, sizes[axis]);
                sizes[axis..].rotate_left(1);
                let copy = r.tabulate(&sizes, |b, indices| {
                    let mut indices = Values::from_slice(indices);
                    indices[axis..].rotate_right(1);
                    Values::from_slice(&[b.index(array, &indices)])
                });
                made.insert(key, copy[0]);
            }
            self.copies.extend(made.get(&key).map(|&copy| (read, (copy, axis))));
        }
    }
}
