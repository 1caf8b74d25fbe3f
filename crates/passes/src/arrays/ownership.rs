//! Counts the owners of host code's memories, so that each is freed once it has no more use.
//!
//! Every value that is a memory is an owner, from its definition to its last use, except a
//! function's parameters, which the caller owns, and a cast, which prolongs what it casts.
//!
//! Needs: kernels outlined, and no aggregates.
//! Leaves: a `retain` for each owner that is a copy, and a `release` on every way out of its life.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Builder, Function, Inst, Label, Module, Op, Region, Rewrite, Rewriter, Space, Type, Value,
    rewrite,
};

use super::work::operands;
use crate::Target;
use crate::context::functions_with;

pub(crate) fn count_owners(module: &mut Module, _: &Target) {
    if !functions_with(module, |op| matches!(op, Op::Allocate(_) | Op::Upload)).is_empty() {
        for id in module.callees_first() {
            module.functions[id] = rewrite(&module.functions[id], &mut Counter::default());
        }
    }
}

#[derive(Default)]
struct Counter {
    /// The old values that are owners here, outermost first.
    held: Vec<Value>,
    /// How many of them are outside each open label.
    outside: SecondaryMap<Label, usize>,
}

fn is_memory(function: &Function, value: Value) -> bool {
    matches!(function.ty(value), Type::Memory(Space::Device | Space::Generic))
}

fn uncast(function: &Function, mut memory: Value) -> Value {
    while let Some((Op::SpaceCast, &[inner])) = function.expression(memory) {
        memory = inner;
    }
    memory
}

fn count(b: &mut Builder, op: Op, mut memory: Value) {
    let device = Type::Memory(Space::Device);
    if b.as_const(uncast(b, memory)).is_none() {
        if *b.ty(memory) != device {
            memory = b.typed(Op::SpaceCast, &[memory], device);
        }
        b.effect(op, &[memory]);
    }
}

impl Rewrite for Counter {
    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let (old, outer) = (r.old, self.held.len());
        let mut last_uses = SecondaryMap::<Value, Option<Inst>>::new();
        for &inst in old.insts(region) {
            let memories = operands(old, inst).filter(|&value| is_memory(old, value));
            memories.for_each(|memory| last_uses[uncast(old, memory)] = Some(inst));
        }
        if region != old.body() {
            self.held.extend(old.params(region).iter().filter(|&&param| is_memory(old, param)));
        }
        for &inst in old.insts(region) {
            r.visit(self, inst);
            let is_dead = |owner: &mut Value| last_uses[*owner].is_none_or(|last| last == inst);
            for owner in self.held.extract_if(outer.., is_dead) {
                let memory = r.get(owner);
                count(r, Op::Release, memory);
            }
        }
        self.held.truncate(outer);
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        match data.op {
            Op::Break(label) | Op::Continue(label) => {
                self.hand_over(r, &data.args, self.outside[label])
            }
            Op::Return => self.hand_over(r, &data.args, 0),
            Op::Loop(_) => self.hand_over(r, &data.args, self.held.len()),
            _ => {}
        }
        if let Some(label) = data.op.label().filter(|_| !data.op.is_exit()) {
            self.outside[label] = self.held.len();
        }
        r.copy(self, inst);
        for &result in data
            .results
            .iter()
            .filter(|&&result| is_memory(old, result) && data.op != Op::SpaceCast)
        {
            if matches!(data.op, Op::Select | Op::MemoryOf) {
                let memory = r.get(result);
                count(r, Op::Retain, memory);
            }
            self.held.push(result);
        }
        // An id that goes into a variable cannot be followed, so its memory lasts to the end.
        if data.op == Op::MemoryId {
            let memory = r.get(data.args[0]);
            count(r, Op::Retain, memory);
        }
    }
}

impl Counter {
    /// Gives an owner to each memory that is passed on, and ends all but the first `kept` owners.
    fn hand_over(&self, r: &mut Rewriter<'_>, passed: &[Value], kept: usize) {
        let (old, mut ending) = (r.old, self.held[kept..].to_vec());
        for &memory in passed.iter().filter(|&&value| is_memory(old, value)) {
            match ending.iter().position(|&owner| owner == uncast(old, memory)) {
                Some(at) => _ = ending.swap_remove(at),
                None => {
                    let memory = r.get(memory);
                    count(r, Op::Retain, memory);
                }
            }
        }
        r.get_all(&ending).into_iter().for_each(|memory| count(r, Op::Release, memory));
    }
}
