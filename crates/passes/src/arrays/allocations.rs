//! Moves allocations out of host code's loops, where their sizes do not change.
//!
//! Memory that one trip leaves to the next becomes two memories, which change places on each trip.
//!
//! Needs: kernels outlined, and owners not yet counted.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Def, Function, Inst, Label, Module, Op, Rewrite, Rewriter, Type, Value, Values, rewrite,
};

use super::work::Nesting;
use crate::analysis::Order;
use crate::context::functions_with;
use crate::{Target, hoist, tidy};

/// Each round moves allocations out of one level of loops.
const MAX_ROUNDS: usize = 8;

pub(crate) fn hoist_allocations(module: &mut Module, target: &Target) {
    let ids = functions_with(module, |op| matches!(op, Op::Allocate(_)));
    if !ids.is_empty() {
        tidy(module, target);
        hoist(module, target);
    }
    for id in ids {
        for _ in 0..MAX_ROUNDS {
            let Some(mut plan) = Plan::of(&module.functions[id]) else { break };
            module.functions[id] = rewrite(&module.functions[id], &mut plan);
        }
    }
}

/// Where each memory can go next.
#[derive(Default)]
struct Flows {
    next: SecondaryMap<Value, Vec<Value>>,
    /// The instructions that keep a memory where no value shows it.
    keepers: Vec<Inst>,
}

impl Flows {
    fn of(function: &Function) -> Flows {
        let (mut flows, mut definers) =
            (Flows::default(), SecondaryMap::<Label, Option<Inst>>::new());
        for inst in function.walk(function.body()) {
            let data = &function[inst];
            let left = data.op.label().map(|label| &function[*definers[label].get_or_insert(inst)]);
            let memories = data
                .args
                .iter()
                .enumerate()
                .filter(|(_, arg)| matches!(function.ty(**arg), Type::Memory(_)));
            for (at, &memory) in memories {
                match (data.op, left) {
                    (Op::Break(_), Some(left)) => flows.next[memory].push(left.results[at]),
                    (_, Some(left)) => {
                        flows.next[memory].push(function.params(left.regions[0])[at])
                    }
                    (Op::Select | Op::SpaceCast | Op::Call(_), _) => {
                        flows.next[memory].extend(&data.results)
                    }
                    (Op::MemoryId | Op::Output(_), _) => flows.keepers.push(inst),
                    _ => {}
                }
            }
        }
        flows
    }

    /// All that some memories can become.
    fn after(&self, memories: &[Value]) -> EntitySet<Value> {
        let (mut reached, mut pending) = (EntitySet::new(), memories.to_vec());
        while let Some(memory) = pending.pop() {
            pending.extend(self.next[memory].iter().filter(|&&next| reached.insert(next)));
        }
        reached
    }
}

#[derive(Clone, Default)]
struct Hoisted {
    /// Allocations whose memory is dead by the next trip.
    single: Vec<Inst>,
    /// Those whose memory is dead by the trip after that.
    double: Vec<Inst>,
}

#[derive(Default)]
struct Plan {
    loops: SecondaryMap<Inst, Hoisted>,
    moved: EntitySet<Inst>,
    /// What each open loop's `continue` gives to the parameters that have been added.
    swapped: SecondaryMap<Label, Values>,
}

impl Plan {
    fn of(function: &Function) -> Option<Plan> {
        let (flows, nesting, order) =
            (Flows::of(function), Nesting::of(function), Order::of(function));
        let mut plan = Plan::default();
        for inst in function
            .walk(function.body())
            .filter(|&inst| matches!(function[inst].op, Op::Allocate(_)))
        {
            let Some(outer) = nesting.certain_loops(function, inst).next() else { continue };
            let (data, body) = (&function[inst], function[outer].regions[0]);
            let is_inside = |inst| order.extent(outer).contains(&order.start(inst));
            let varies = |&size: &Value| match *function.def(size) {
                Def::Result(maker) => is_inside(maker),
                Def::Param(region) => region == body,
                Def::Const(_) => false,
            };
            let carriers = |from: &[Value]| -> Vec<Value> {
                let reached = flows.after(from);
                function
                    .params(body)
                    .iter()
                    .copied()
                    .filter(|&param| reached.contains(param))
                    .collect()
            };
            let mut copies = flows.after(&data.results);
            copies.insert(data.results[0]);
            let mut keepers = flows.keepers.iter().filter(|&&keeper| is_inside(keeper));
            let is_kept = keepers.any(|&keeper| copies.contains(function[keeper].args[0]));
            let next_trip = carriers(&data.results);
            if data.args.iter().any(varies) || is_kept || !carriers(&next_trip).is_empty() {
                continue;
            }
            let hoisted = &mut plan.loops[outer];
            if next_trip.is_empty() { &mut hoisted.single } else { &mut hoisted.double }.push(inst);
            plan.moved.insert(inst);
        }
        (!plan.moved.is_empty()).then_some(plan)
    }

    fn repeat(&mut self, r: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let (old, data, hoisted) = (r.old, &r.old[inst], self.loops[inst].clone());
        let mut allocate = |allocation: Inst| {
            r.locate(allocation);
            r.copy(&mut (), allocation);
            r.get(old[allocation].results[0])
        };
        hoisted.single.iter().for_each(|&allocation| _ = allocate(allocation));
        let pairs: Values = hoisted
            .double
            .iter()
            .flat_map(|&allocation| [allocate(allocation), allocate(allocation)])
            .collect();
        let args: Values = r.get_all(&data.args).into_iter().chain(pairs).collect();
        let (op, types) = (Op::Loop(r.relabel(label)), r.types(&args));
        let params = r.open(&types);
        let (own, added) = params.split_at(data.args.len());
        r.set_all(old.params(data.regions[0]), own);
        hoisted
            .double
            .iter()
            .zip(added.chunks(2))
            .for_each(|(&allocation, pair)| r.set(old[allocation].results[0], pair[0]));
        self.swapped[label] = added.chunks(2).flat_map(|pair| [pair[1], pair[0]]).collect();
        r.walk(self, data.regions[0]);
        let region = r.close();
        r.locate(inst);
        let results = r.enclose(op, &args, &[region], &old.types(&data.results));
        r.set_all(&data.results, &results);
    }
}

impl Rewrite for Plan {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        match r.old[inst].op {
            _ if self.moved.contains(inst) => {}
            Op::Loop(label) => self.repeat(r, inst, label),
            Op::Continue(label) => {
                let (mut args, op) =
                    (r.get_all(&r.old[inst].args), Op::Continue(r.get_label(label)));
                args.extend_from_slice(&self.swapped[label]);
                r.effect(op, &args);
            }
            _ => r.copy(self, inst),
        }
    }
}
