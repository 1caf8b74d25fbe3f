//! The loop of super-steps, and the kernel that runs the strands' methods.
//!
//! Strands that cannot affect each other take many steps in one launch. Between launches, those
//! that have finished are taken off the list.

use raddle_ir::{MessageKind, Op, Scalar, Value};

use super::memory::store_run;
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
            let words = self.op_with(Op::Shl, active.count, 1);
            self.new_view(Scalar::I32, words)
        });
        self.for_each_active(facts, |l, index, status| {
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
                let (litter, start) = (l.accumulated(births), l.word_of(index, 2, 0));
                store_run(l, born, start, &[litter.start, litter.length]);
            }
        });
        if let Some(born) = born {
            self.admit(active.count, born);
        } else if facts.stabilizes || facts.dies {
            let still_active = self.select(active, ACTIVE);
            self.set_active(still_active);
        }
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
    /// variables in scope. `body` gets its index in the list, and the variable that has its status.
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
        let (records, layout) = (self.records(), self.record.clone());
        let header = layout.variables.first().map_or(layout.width(), |(_, range)| range.start);
        let end_of = |is_wanted: &dyn Fn(&_) -> bool| {
            let wanted = layout.variables.iter().filter(|(id, _)| is_wanted(id));
            wanted.map(|(_, range)| range.end).max().unwrap_or(header)
        };
        let changed = end_of(&|id| facts.assigns.contains(id));
        let used = end_of(&|id| facts.reads.contains(id)).max(changed);
        let within =
            |end: usize| layout.variables.iter().filter(move |(_, range)| range.end <= end);
        self.launch(active.count, facts, |l, index| {
            let slot = l.slot_at(active, index);
            let leaves = l.read_record(records, slot, 0..used);
            within(used).for_each(|(id, range)| {
                l.declare(*id, Binding::Data(leaves[range.clone()].to_vec()))
            });
            let cells: Vec<_> =
                l.force_all(&leaves[..header]).into_iter().map(|value| l.cell(value)).collect();
            l.search = grid.map(|grid| l.begin_search(grid, slot, cells.get(1).copied()));
            body(l, index, cells[0]);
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
        });
    }
}
