//! The loop of super-steps, and the kernel that runs the strands' methods.
//!
//! Strands that cannot affect each other take many steps in one launch. Between launches, those
//! that have finished are taken off the list.

use raddle_ir::{AtomicOp, MessageKind, Op, Scalar, Value};

use super::grid::Grid;
use super::memory::{load_run, store_run};
use super::population::{ACTIVE, List, Status};
use super::{Binding, Lowerer};
use crate::facts::Facts;
use crate::tree::Role;

/// How many steps independent strands take in their first launch, and the most in any.
const FIRST_ROUND: u32 = 4;
const LONGEST_ROUND: u64 = 256;
const TRIAL_STRANDS: u64 = 256;

impl<'a> Lowerer<'a> {
    /// Whether it makes no difference in what order strands take their steps.
    pub(super) fn are_independent(&self) -> bool {
        let Facts { radii, prints, spawns, .. } = self.methods;
        self.tree.update.is_empty() && radii.is_empty() && !prints && !spawns
    }

    /// Steps until no strand is active, or an unsigned limit is reached.
    pub(super) fn run(&mut self, limit: Value) {
        let tree = self.tree;
        let global = Facts::of_blocks(tree, [&tree.start, &tree.update]);
        let is_sequence = |id: &_| {
            tree.variables[*id].role == Role::Global && tree.variables[*id].ty.is_dynamic()
        };
        let sequences: Vec<_> = global.assigns.iter().copied().filter(is_sequence).collect();
        let yes = self.bool(true);
        self.needs_trial = (!self.are_radii_global()).then(|| self.cell(yes));
        self.method(&tree.start, None);
        let [taken, round] =
            [0, if self.are_independent() { FIRST_ROUND } else { 1 }].map(|first| {
                let first = self.i32(first);
                self.cell(first)
            });
        self.repeat(|l, finished| {
            let (before, so_far, planned) = (l.active().count, l.load(taken), l.load(round));
            let (left, slots) = (l.op(Op::Sub, &[limit, so_far]), l.slot_count());
            let work = l.op(Op::UMin, &[before, left]);
            let is_over = l.op_with(Op::Eq, work, 0);
            l.leave_if(is_over, finished);
            l.send(MessageKind::Progress, "", &[so_far, before, slots]);
            let steps =
                if l.are_independent() { l.op(Op::UMin, &[planned, left]) } else { l.i32(1) };
            l.advance(steps);
            l.update(taken, Op::Add, steps);
            if l.are_independent() {
                l.plan_round(round, before);
            }
            l.method(&tree.update, None);
            if l.methods.allocates || global.allocates {
                l.collect_garbage(&sequences);
            }
        });
    }

    /// Rounds get longer while few strands finish in them, and shorter when many leave lanes idle.
    fn plan_round(&mut self, round: Value, before: Value) {
        let (after, last) = (self.active().count, self.load(round));
        let finished = self.op(Op::Sub, &[before, after]);
        let [eighth, half] = [3, 1].map(|shift| self.op_with(Op::LShr, before, shift));
        let (are_few, are_many) =
            (self.op(Op::ULe, &[finished, eighth]), self.op(Op::ULt, &[half, finished]));
        let (longer, shorter) = (self.op_with(Op::Shl, last, 1), self.op_with(Op::LShr, last, 1));
        let next = self.op(Op::Select, &[are_many, shorter, last]);
        let next = self.op(Op::Select, &[are_few, longer, next]);
        let next = self.op_with(Op::UMax, next, FIRST_ROUND.into());
        let next = self.op_with(Op::UMin, next, LONGEST_ROUND);
        self.store(round, next);
    }

    /// Has each active strand take up to so many steps, and brings the list up to date.
    fn advance(&mut self, steps: Value) {
        let (strand, facts, active) = (&self.tree.strand, self.methods, self.active());
        let born = facts.spawns.then(|| {
            let slots = self.slot_count();
            let (words, zero) = (self.word_of(slots, 2, 0), self.i32(0));
            let born = self.new_view(Scalar::I32, words);
            self.each(words, |l, word| l.set(born, word, zero));
            born
        });
        let tallies = (born.is_none() && (facts.stabilizes || facts.dies)).then(|| {
            let (two, zero) = (self.i32(2), self.i32(0));
            let tallies = self.new_view(Scalar::I32, two);
            store_run(self, tallies, zero, &[zero; 2]);
            tallies
        });
        self.for_each_active(facts, |l, slot, status| {
            l.births = born.map(|_| l.accumulator());
            let (is_new, running) = (l.has(status, Status::New), l.i32(Status::Running as u32));
            l.store(status, running);
            l.only_if(is_new, |l| l.method(&strand.start, Some(status)));
            l.labelled(|l, finished| {
                l.count_up(steps, |l, _| {
                    let is_running = l.has(status, Status::Running);
                    let has_finished = l.not(is_running);
                    l.leave_if(has_finished, finished);
                    l.method(&strand.update, Some(status));
                });
                Default::default()
            });
            let is_stable = l.has(status, Status::Stable);
            l.only_if(is_stable, |l| l.method(&strand.stabilize, Some(status)));
            if let (Some(born), Some(births)) = (born, l.births) {
                let (litter, start) = (l.accumulated(births), l.word_of(slot, 2, 0));
                store_run(l, born, start, &[litter.start, litter.length]);
            }
            tallies.into_iter().for_each(|tallies| l.tally(tallies, status));
        });
        born.into_iter().for_each(|born| self.admit(born));
        tallies.into_iter().for_each(|tallies| self.drop_finished(active, tallies));
    }

    /// Counts a strand as one that runs on, or as one that has finished. A launch that is repeated
    /// counts it again, so only a zero says anything.
    fn tally(&mut self, tallies: Value, status: Value) {
        let is_running = self.has(status, Status::Running);
        for (word, counts) in (0..).zip([is_running, self.not(is_running)]) {
            let (word, count) = (self.i32(word), self.resize(counts, Scalar::I32));
            let tally = self.op(Op::Element, &[tallies, word]);
            self.op(Op::Atomic(AtomicOp::Add), &[tally, count]);
        }
    }

    /// Strands often all finish in one round, and then there is no list to go through.
    fn drop_finished(&mut self, active: List, tallies: Value) {
        let zero = self.i32(0);
        let counts = load_run(self, tallies, zero, 2);
        let [any_run, any_finished] = [0, 1].map(|at| self.op_with(Op::Ne, counts[at], 0));
        self.only_if(any_finished, |l| {
            let count = l.op(Op::Select, &[any_run, active.count, zero]);
            let still_active = l.select(List { count, ..active }, ACTIVE);
            l.set_active(still_active);
        });
    }

    /// Whether the launch is not a trial.
    pub(super) fn is_real(&mut self) -> Value {
        let is_trial = self.is_trial.unwrap_or(self.bool(false));
        self.not(is_trial)
    }

    fn has(&mut self, cell: Value, status: Status) -> Value {
        let current = self.load(cell);
        self.op_with(Op::Eq, current, status as u64)
    }

    /// The `stabilize` or `die` of a global step.
    pub(super) fn finish_all(&mut self, status: Status) {
        let method = (status == Status::Stable).then_some(&self.tree.strand.stabilize);
        self.for_each_active(&Facts::of_blocks(self.tree, method), |l, _, cell| {
            let status = l.i32(status as u32);
            l.store(cell, status);
            method.into_iter().for_each(|method| l.method(method, Some(cell)));
        });
        let (none, count) = (self.i32(0), self.population().active.count);
        self.store(count, none);
    }

    /// Runs code that has these facts in a thread for each active strand, with the strand's
    /// variables in scope. `body` gets its slot, and the variable that has its status.
    ///
    /// If only the strands know their radii, a few of them first have a trial run, to tell those.
    fn for_each_active(&mut self, facts: &Facts, body: impl FnOnce(&mut Self, Value, Value)) {
        let active = self.active();
        let Some(needs_trial) = self.needs_trial.filter(|_| !facts.radii.is_empty()) else {
            return self.launch_strands(active, facts, body);
        };
        self.repeat(|l, finished| {
            let (is_trial, few) =
                (l.load(needs_trial), l.op_with(Op::UMin, active.count, TRIAL_STRANDS));
            let count = l.op(Op::Select, &[is_trial, few, active.count]);
            l.is_trial = Some(is_trial);
            l.launch_strands(List { count, ..active }, facts, body);
            l.is_trial = None;
            let (was_real, no) = (l.not(is_trial), l.bool(false));
            l.store(needs_trial, no);
            l.leave_if(was_real, finished);
        });
    }

    fn launch_strands(
        &mut self,
        active: List,
        facts: &Facts,
        body: impl FnOnce(&mut Self, Value, Value),
    ) {
        let grid = (!facts.radii.is_empty()).then(|| self.build_grid());
        // Text is printed in the order of the threads.
        let order = grid.filter(|_| !facts.prints).map(|grid| self.by_place(grid, active));
        let (list, records, layout) =
            (order.unwrap_or(active), self.records(), self.record.clone());
        let header = layout.variables.first().map_or(layout.width(), |(_, range)| range.start);
        let end_of = |is_wanted: &dyn Fn(&_) -> bool| {
            let wanted = layout.variables.iter().filter(|(id, _)| is_wanted(id));
            wanted.map(|(_, range)| range.end).max().unwrap_or(header)
        };
        let changed = end_of(&|id| facts.assigns.contains(id));
        let used = end_of(&|id| facts.reads.contains(id)).max(changed);
        let within =
            |end: usize| layout.variables.iter().filter(move |(_, range)| range.end <= end);
        let run = |l: &mut Self, slot| {
            let leaves = l.read_record(records, slot, 0..used);
            within(used).for_each(|(id, range)| {
                l.declare(*id, Binding::Data(leaves[range.clone()].to_vec()))
            });
            let cells: Vec<_> =
                l.force_all(&leaves[..header]).into_iter().map(|value| l.cell(value)).collect();
            l.search = grid.map(|grid| l.begin_search(grid, slot, cells.get(1).copied()));
            body(l, slot, cells[0]);
            let values: Vec<_> = cells.iter().map(|&cell| l.load(cell)).collect();
            let mut leaves = l.terms(&values);
            leaves.extend(within(changed).flat_map(|(id, _)| l.variable(*id)));
            l.commit(|l| {
                if let Some(is_trial) = l.is_trial {
                    l.only_if(is_trial, |l| l.write_record(records, slot, 1, &leaves[1..header]));
                }
                let is_real = l.is_real();
                l.only_if(is_real, |l| l.write_record(records, slot, 0, &leaves));
            });
        };
        self.launch(list.count, facts, |l, index| {
            let slot = l.slot_at(list, index);
            let is_active = if order.is_some() { l.has_status(slot, ACTIVE) } else { l.bool(true) };
            l.only_if(is_active, |l| run(l, slot));
        });
    }

    /// The grid's list, if enough of it is active to keep lanes busy. A trial keeps to its own.
    fn by_place(&mut self, grid: Grid, active: List) -> List {
        let (living, is_real) = (grid.strands(), self.is_real());
        let half = self.op_with(Op::LShr, living.count, 1);
        let is_busy = self.op(Op::ULe, &[half, active.count]);
        let suits = self.op(Op::And, &[is_busy, is_real]);
        let [slots, count] = [[living.slots, active.slots], [living.count, active.count]]
            .map(|[theirs, own]| self.op(Op::Select, &[suits, theirs, own]));
        List { slots, count }
    }
}
