//! Makes the gangs of a group take turns, each running as far as its next barrier.
//!
//! Needs vectorised code, in which a gang's control flow is scalar, and must be the last pass,
//! since it relies on where values are computed. A `for` becomes a loop; one with barriers, a loop
//! around a `resume`. A value that a barrier separates from its use is computed again if that is
//! cheap, and otherwise kept in the gang's private memory. A gang that has finished is skipped, so
//! no barrier can hang.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use raddle_ir::{
    Access, Builder, Def, Effect, Function, Global, GlobalId, Inst, InstData, Module, Op, Region,
    Rewrite, Rewriter, Scalar, Space, Span, Storage, Type, Value, rewrite,
};

use super::gangs::count;
use crate::Target;
use crate::analysis::holders;

/// The state of a gang that has reached its end. The `and` of all states is this only if all are.
const FINISHED: u32 = u32::MAX;

/// The most instructions that are repeated in place of saving a value.
const MAX_RECOMPUTED: u32 = 3;

pub(crate) fn split_at_barriers(module: &mut Module, _: &Target) {
    let kernel = &module.functions[module.kernel.function];
    if !kernel.ops().any(|op| matches!(op, Op::For(_))) {
        return;
    }
    let mut splitter = Splitter {
        phases: Phases::of(kernel),
        globals: &mut module.globals,
        slots: SecondaryMap::new(),
        at_hand: Vec::new(),
        suspensions: 0,
        copies: 1,
    };
    let split = rewrite(kernel, &mut splitter);
    if let Some(tiling) = &mut module.kernel.tiling {
        tiling.private_copies = splitter.copies;
    }
    module.functions[module.kernel.function] = split;
}

/// Numbers stretches of code so that no barrier can lie between two places with the same number.
#[derive(Default)]
struct Phases {
    /// The instructions that are barriers or hold one.
    waits: EntitySet<Inst>,
    of_inst: SecondaryMap<Inst, u32>,
    /// Zero for a value that is the same throughout a gang's turns: one from outside the `for`.
    of_value: SecondaryMap<Value, u32>,
    /// How many instructions it takes to compute a value again, if that can be done.
    recompute: SecondaryMap<Value, Option<u32>>,
    saved: EntitySet<Value>,
    current: u32,
}

impl Phases {
    fn of(function: &Function) -> Phases {
        let waits = holders(function, |op| op == Op::Barrier);
        let mut phases = Phases { waits, ..Phases::default() };
        phases.region(function, function.body());
        phases
    }

    fn region(&mut self, function: &Function, region: Region) {
        for &inst in function.insts(region) {
            let data = &function[inst];
            self.of_inst[inst] = self.current;
            for &arg in &data.args {
                if self.is_stale(arg, self.current) && self.recompute[arg].is_none() {
                    self.saved.insert(arg);
                }
            }
            let is_for = matches!(data.op, Op::For(_));
            let waits = self.waits.contains(inst) && (is_for || self.current > 0);
            self.current += u32::from(waits && matches!(data.op, Op::For(_) | Op::Loop(_)));
            for &region in &data.regions {
                let phase = if is_for { 0 } else { self.current };
                function.params(region).iter().for_each(|&param| self.of_value[param] = phase);
                self.region(function, region);
            }
            self.current = if is_for { 0 } else { self.current + u32::from(waits) };
            for &result in &data.results {
                self.of_value[result] = self.current;
                self.recompute[result] = self.recomputing_cost(data);
            }
        }
    }

    fn recomputing_cost(&self, data: &InstData) -> Option<u32> {
        let costs = data
            .args
            .iter()
            .map(|&arg| if self.of_value[arg] == 0 { Some(0) } else { self.recompute[arg] });
        let is_quick = data.op.effect() == Effect::Pure
            && !matches!(data.op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FDiv | Op::Sqrt);
        Some(1 + costs.sum::<Option<u32>>()?).filter(|&cost| is_quick && cost <= MAX_RECOMPUTED)
    }

    fn is_stale(&self, value: Value, phase: u32) -> bool {
        ![0, phase].contains(&self.of_value[value])
    }
}

struct Splitter<'a> {
    phases: Phases,
    globals: &'a mut PrimaryMap<GlobalId, Global>,
    slots: SecondaryMap<Value, Option<GlobalId>>,
    /// The stale values that have been fetched in the open regions: the phase for which, and
    /// what stood for each before.
    at_hand: Vec<(Value, u32, Value)>,
    suspensions: u32,
    copies: u32,
}

/// Memory holds neither masks nor memories, so those are kept as integers.
fn stored_type(ty: &Type) -> Type {
    if ty.scalar().is_none_or(|scalar| scalar == Scalar::Bool) {
        ty.with_scalar(Scalar::I32)
    } else {
        ty.clone()
    }
}

fn start_of(builder: &mut Builder, slot: GlobalId, stored: &Type) -> [Value; 3] {
    [
        builder.global(slot, Space::Private),
        builder.i32(0),
        builder.bits(stored.with_scalar(Scalar::Bool), 1),
    ]
}

impl Splitter<'_> {
    fn allocate(&mut self, name: &str, storage: Storage) -> GlobalId {
        self.globals.push(Global { name: name.into(), storage, span: Span::NONE })
    }

    fn save(&mut self, rewriter: &mut Rewriter<'_>, values: &[Value]) {
        for &old in values {
            if !self.phases.saved.contains(old) {
                continue;
            }
            let (value, stored) = (rewriter.get(old), stored_type(rewriter.old.ty(old)));
            let slot = self.allocate("saved", Storage::Private { size: stored.size() });
            self.slots[old] = Some(slot);
            let value = match rewriter.old.ty(old).scalar() {
                None => rewriter.op(Op::MemoryId, &[value]),
                Some(Scalar::Bool) => rewriter.typed(Op::SExt, &[value], stored.clone()),
                Some(_) => value,
            };
            let [memory, index, guard] = start_of(rewriter, slot, &stored);
            rewriter.effect(Op::Write(Access::Plain), &[memory, index, guard, value]);
        }
    }

    /// Makes a value usable in a phase.
    fn fetch(&mut self, rewriter: &mut Rewriter<'_>, old: Value, phase: u32) {
        let mut in_phase = self.at_hand.iter().rev().take_while(|fetched| fetched.1 == phase);
        if !self.phases.is_stale(old, phase) || in_phase.any(|fetched| fetched.0 == old) {
            return;
        }
        let (before, ty) = (rewriter.get(old), rewriter.old.ty(old));
        if let Some(slot) = self.slots[old] {
            let stored = stored_type(ty);
            let place = start_of(rewriter, slot, &stored);
            let value = rewriter.typed(Op::Read(Access::Plain), &place, stored);
            let value = match ty.scalar() {
                None => rewriter.typed(Op::MemoryOf, &[value], ty.clone()),
                Some(Scalar::Bool) => rewriter.op_with(Op::SLt, value, 0),
                Some(_) => value,
            };
            rewriter.set(old, value);
        } else if let Def::Result(inst) = *rewriter.old.def(old) {
            rewriter.old[inst].args.iter().for_each(|&arg| self.fetch(rewriter, arg, phase));
            rewriter.copy(&mut (), inst);
        }
        self.at_hand.push((old, phase, before));
    }

    /// Runs a `for`'s region for one gang.
    fn turn(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, gang: Value) {
        let label = data.op.label().expect("a `for` has a label");
        let end = rewriter.relabel(label);
        rewriter.set(rewriter.old.params(data.regions[0])[0], gang);
        rewriter.open(&[]);
        self.region(rewriter, data.regions[0]);
        let region = rewriter.close();
        rewriter.enclose(Op::Block(end), &[], &[region], &[]);
    }

    fn one_after_another(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let (first, gangs) = (rewriter.i32(0), rewriter.get(data.args[0]));
        count(rewriter, first, gangs, |rewriter, gang| self.turn(rewriter, data, gang));
    }

    fn round_robin(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let gangs = rewriter.get(data.args[0]);
        self.copies = rewriter.as_bits(gangs).expect("a group's size is known") as u32;
        let states = self.allocate("states", Storage::Shared { size: 4 * u64::from(self.copies) });
        let states = rewriter.global(states, Space::Shared);
        let (zero, finished, yes) = (rewriter.i32(0), rewriter.i32(FINISHED), rewriter.bool(true));
        rewriter.effect(Op::Clear, &[states]);

        let (rounds, resume) = (rewriter.label(), rewriter.label());
        let params = rewriter.open(&[Type::I32; 2]);
        let (gang, so_far) = (params[0], params[1]);
        let state = rewriter.typed(Op::Read(Access::Plain), &[states, gang, yes], Type::I32);
        rewriter.open(&[]);
        self.turn(rewriter, data, gang);
        rewriter.effect(Op::Break(resume), &[finished]);
        let region = rewriter.close();
        let state =
            rewriter.enclose(Op::Resume(resume), &[state, gang], &[region], &[Type::I32])[0];
        rewriter.effect(Op::Write(Access::Plain), &[states, gang, yes, state]);

        let so_far = rewriter.op(Op::And, &[so_far, state]);
        let next = rewriter.op_with(Op::Add, gang, 1);
        let round_is_over = rewriter.op(Op::Eq, &[next, gangs]);
        let start_again = |builder: &mut Builder| {
            let all_finished = builder.op(Op::Eq, &[so_far, finished]);
            builder.when(all_finished, |builder| builder.effect(Op::Break(rounds), &[]));
            [zero, finished].into_iter().collect()
        };
        let carried =
            rewriter.if_else(round_is_over, start_again, |_| [next, so_far].into_iter().collect());
        rewriter.effect(Op::Continue(rounds), &carried);
        let region = rewriter.close();
        rewriter.enclose(Op::Loop(rounds), &[zero, finished], &[region], &[]);
    }
}

impl Rewrite for Splitter<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let old = rewriter.old;
        let (data, phase, waits) =
            (&old[inst], self.phases.of_inst[inst], self.phases.waits.contains(inst));
        data.args.iter().for_each(|&arg| self.fetch(rewriter, arg, phase));
        match data.op {
            Op::For(_) if waits => self.round_robin(rewriter, data),
            Op::For(_) => self.one_after_another(rewriter, data),
            Op::Barrier => {
                self.suspensions += 1;
                let number = rewriter.i32(self.suspensions);
                rewriter.effect(Op::Suspend, &[number]);
            }
            Op::Loop(_) if !waits => {
                // Fetch what the loop needs ahead of it, and not on every trip.
                let operands = old.walk(data.regions[0]).flat_map(|inner| &old[inner].args);
                operands.for_each(|&arg| self.fetch(rewriter, arg, phase));
                rewriter.copy(self, inst);
            }
            _ => rewriter.copy(self, inst),
        }
        self.save(rewriter, &data.results);
    }

    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let outer = self.at_hand.len();
        self.save(rewriter, rewriter.old.params(region));
        rewriter.walk(self, region);
        for (old, _, before) in self.at_hand.drain(outer..).rev() {
            rewriter.set(old, before);
        }
    }
}
