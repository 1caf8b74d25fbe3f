//! Merges reductions of one length, and stored arrays of one shape, into one loop each, so that
//! they share their reads and what they compute.
//!
//! Needs: shapes exposed. A later loop moves up to an earlier one, with whatever it needs.

use cranelift_entity::EntitySet;
use raddle_ir::{
    ArrayLoop, Function, Inst, Module, Op, Region, Regrouping, Rewrite, Rewriter, Types, Uses,
    Value, Values, rewrite,
};

use super::work::{Meter, Work, escapes, operands};
use super::{array_code, evaluate};
use crate::Target;

/// More results than this would not stay in registers.
const MAX_RESULTS: usize = 12;
/// How many instructions a loop may move past, which keeps the search linear.
const MAX_DISTANCE: usize = 400;

pub(crate) fn merge_siblings(module: &mut Module, target: &Target) {
    let Some((ids, meter)) = array_code(module, target) else { return };
    for id in ids {
        let function = &module.functions[id];
        let mut merger = Merger { function, meter: &meter, uses: Uses::of(function) };
        module.functions[id] = rewrite(function, &mut merger);
    }
}

/// Instructions that run as one.
type Group = Vec<Inst>;

struct Merger<'a> {
    function: &'a Function,
    meter: &'a Meter,
    uses: Uses,
}

impl Rewrite for Merger<'_> {
    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let mut groups: Vec<Group> = Vec::new();
        for &inst in r.old.insts(region) {
            if !(self.is_candidate(inst) && self.join(&mut groups, inst)) {
                groups.push(vec![inst]);
            }
        }
        for group in groups {
            match group[..] {
                [inst] => r.visit(self, inst),
                _ => self.build(r, &group),
            }
        }
    }
}

/// The tree that some reductions can share. An exact one can take any.
fn shared_op(ops: impl Iterator<Item = Op>) -> Option<Op> {
    let mut ops: Vec<_> = ops.collect();
    ops.sort_by_key(|&op| op == Op::Reduce(Regrouping::Exact));
    let fits =
        |&op: &Op| op == ops[0] || op == Op::Reduce(Regrouping::Exact) && ops[0] != Op::Tabulate;
    ops.iter().all(fits).then_some(ops[0])
}

impl Merger<'_> {
    fn is_candidate(&self, inst: Inst) -> bool {
        let (function, data) = (self.function, &self.function[inst]);
        let mut users = data.results.iter().flat_map(|&result| self.uses.users(result));
        let is_stored =
            data.op == Op::Tabulate && users.any(|&user| function[user].op == Op::Elements);
        let can_move = |work: Work| Work { checks: false, ..work }.is_pure();
        (is_stored || matches!(data.op, Op::Reduce(_))) && can_move(self.meter.inst(function, inst))
    }

    fn accepts(&self, group: &[Inst], inst: Inst) -> bool {
        let function = self.function;
        let space = |inst: Inst| ArrayLoop::of(&function[inst]).map(|parts| parts.space);
        let all = || group.iter().chain([&inst]).map(|&inst| &function[inst]);
        space(group[0]) == space(inst)
            && shared_op(all().map(|data| data.op)).is_some()
            && all().map(|data| data.results.len()).sum::<usize>() <= MAX_RESULTS
            && self.is_candidate(group[0])
    }

    /// Adds a loop to the nearest group that can take it, and moves what it needs before that.
    fn join(&self, groups: &mut Vec<Group>, inst: Inst) -> bool {
        let function = self.function;
        let mut needed = EntitySet::<Value>::new();
        needed.extend(operands(function, inst));
        let mut moved = Vec::new();
        for at in (0..groups.len()).rev().take(MAX_DISTANCE) {
            let group = &groups[at];
            let mut results = group.iter().flat_map(|&member| &function[member].results);
            if escapes(function, group[0]) {
                break;
            } else if results.any(|&result| needed.contains(result)) {
                if !self.meter.inst(function, group[0]).is_pure() {
                    break;
                }
                needed.extend(group.iter().flat_map(|&member| operands(function, member)));
                moved.push(at);
            } else if self.accepts(group, inst) {
                groups[at].push(inst);
                let needs: Vec<_> = moved.into_iter().map(|from| groups.remove(from)).collect();
                groups.splice(at..at, needs.into_iter().rev());
                return true;
            }
        }
        false
    }

    fn build(&mut self, r: &mut Rewriter<'_>, group: &[Inst]) {
        let old = r.old;
        let parts: Vec<_> = group.iter().filter_map(|&inst| ArrayLoop::of(&old[inst])).collect();
        let results: Values = group.iter().flat_map(|&inst| old[inst].results.clone()).collect();
        let op = shared_op(group.iter().map(|&inst| old[inst].op)).expect("the group agrees");
        let mut args = r.get_all(parts[0].space);
        parts.iter().for_each(|part| args.extend(r.get_all(part.starts)));

        let indices = r.open(&old.types(parts[0].space));
        let values: Values =
            parts.iter().flat_map(|part| evaluate(self, r, part.map, &indices)).collect();
        r.effect(Op::Yield, &values);
        let mut regions = vec![r.close()];
        if op != Op::Tabulate {
            regions.push(self.operator(r, &parts, &old.types(&results)));
        }
        r.locate(group[0]);
        let merged = r.enclose(op, &args, &regions, &old.types(&results));
        r.set_all(&results, &merged);
    }

    fn operator(&mut self, r: &mut Rewriter<'_>, parts: &[ArrayLoop<'_>], types: &Types) -> Region {
        let params = r.open(&[&types[..]; 2].concat());
        let (earlier, later) = params.split_at(types.len());
        let mut values = Values::new();
        for part in parts {
            let own = values.len()..values.len() + part.starts.len();
            let args = [&earlier[own.clone()], &later[own]].concat();
            values.extend(evaluate(self, r, part.operator.expect("it is a reduction"), &args));
        }
        r.effect(Op::Yield, &values);
        r.close()
    }
}
