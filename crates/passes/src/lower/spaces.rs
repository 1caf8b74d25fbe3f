//! Infers address spaces. A memory in the generic space becomes its id, and each access to one
//! names the global that it must be, or else switches on the id among those that it may be.
//!
//! Needs: no aggregates.
//! Leaves: no `space_cast`. An access names a global, or a `memory_of` in the device space. No write
//! can reach a read-only buffer or the log.

use std::ops::RangeInclusive;

use raddle_ir::interface::buffer_id;
use raddle_ir::{
    Builder, FuncId, GlobalId, Inst, Module, Op, Region, Rewriter, Space, Type, Types, Value,
    Values,
};

use super::places::GENERIC;
use super::reach::{Reach, Reaches};
use super::types::{Handled, Lowering, gives, lower_types};
use crate::Target;

pub(crate) fn infer_spaces(module: &mut Module, _: &Target) {
    let reaches = Reaches::of(module);
    for function in module.callees_first() {
        let mut client = Spaces { module, reaches: &reaches, function };
        module.functions[function] = lower_types(&module.functions[function], &mut client);
    }
}

struct Spaces<'a> {
    module: &'a Module,
    reaches: &'a Reaches,
    function: FuncId,
}

impl Lowering for Spaces<'_> {
    fn types(&self, ty: &Type) -> Types {
        Types::from_iter([if *ty == GENERIC { Type::I32 } else { ty.clone() }])
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let Some(&first) = data.args.first() else { return Handled::No };
        let (is_generic, operand) = (*old.ty(first) == GENERIC, r.get(first));
        let result = match (data.op, old.as_global(first)) {
            (Op::SpaceCast | Op::MemoryId, Some(global)) => r.i32(self.module.memory_id(global)),
            (Op::SpaceCast, _) if is_generic => {
                r.typed(Op::MemoryOf, &[operand], old.ty(data.results[0]).clone())
            }
            (Op::SpaceCast, _) => r.op(Op::MemoryId, &[operand]),
            (Op::MemoryId, _) if is_generic => operand,
            (Op::MemoryOf, _) if *old.ty(data.results[0]) == GENERIC => operand,
            (Op::Read(_) | Op::Write(_) | Op::Update(_) | Op::Size, _) if is_generic => {
                let (args, types) = (r.get_all(&data.args), old.types(&data.results));
                let access = Access { module: self.module, op: data.op, args, types };
                let results = access.build(r, self.reaches.get(self.function, first));
                r.set_all(&data.results, &results);
                return Handled::Yes;
            }
            _ => return Handled::No,
        };
        gives(r, inst, result)
    }
}

/// An access whose first operand is now an id.
struct Access<'a> {
    module: &'a Module,
    op: Op,
    args: Values,
    types: Types,
}

impl Access<'_> {
    fn build(&self, b: &mut Builder, reach: Option<&Reach>) -> Values {
        let Some(reach) = reach else { return self.nothing(b) };
        // The guard is false if the memory is none, so that case needs no arm.
        if let (Some(&only), 1, false) =
            (reach.globals.first(), reach.globals.len(), reach.any_buffer)
        {
            return self.to_global(b, only);
        }
        let is_buffer = |global: &GlobalId| self.module.globals[*global].space() == Space::Device;
        let (buffers, mut cases): (Vec<_>, Vec<_>) =
            reach.globals.iter().copied().partition(is_buffer);
        let is_dynamic = reach.any_buffer || buffers.len() > 1;
        cases.extend(buffers.into_iter().filter(|_| !is_dynamic));
        if cases.is_empty() {
            return self.to_buffer(b, reach);
        }
        let label = b.label();
        let arm = |b: &mut Builder, case: Option<GlobalId>| -> Region {
            b.region(|b| {
                let results = match case {
                    Some(global) => self.to_global(b, global),
                    None if is_dynamic => self.to_buffer(b, reach),
                    None => self.nothing(b),
                };
                b.effect(Op::Break(label), &results);
            })
        };
        let arms: Vec<_> =
            cases.iter().copied().map(Some).chain([None]).map(|c| arm(b, c)).collect();
        let ids = cases.iter().map(|&global| b.i32(self.module.memory_id(global)));
        let operands: Values = [self.args[0]].into_iter().chain(ids).collect();
        b.enclose(Op::Switch(label), &operands, &arms, &self.types)
    }

    fn writes(&self) -> bool {
        matches!(self.op, Op::Write(_) | Op::Update(_))
    }

    fn nothing(&self, b: &mut Builder) -> Values {
        self.types.iter().map(|ty| b.zero(ty.clone())).collect()
    }

    fn to_global(&self, b: &mut Builder, id: GlobalId) -> Values {
        let (global, mut args) = (&self.module.globals[id], self.args.clone());
        match global.size() {
            Some(size) if self.op == Op::Size => {
                Values::from_slice(&[b.bits(self.types[0].clone(), size)])
            }
            _ if self.writes() && !global.is_writable() => self.nothing(b),
            _ => {
                args[0] = b.global(id, global.space());
                b.emit(self.op, &args, &self.types)
            }
        }
    }

    fn to_buffer(&self, b: &mut Builder, reach: &Reach) -> Values {
        let (id, mut args) = (self.args[0], self.args.clone());
        args[0] = b.typed(Op::MemoryOf, &[id], Type::Memory(Space::Device));
        let all_writable = reach.globals.iter().all(|&g| self.module.globals[g].is_writable());
        if self.writes() && (reach.any_buffer || !all_writable) {
            let none = b.bool(false);
            let may_write = self.writable_ids().into_iter().fold(none, |so_far, ids| {
                let is_among = is_within(b, id, ids);
                b.op(Op::Or, &[so_far, is_among])
            });
            args[2] = b.op(Op::And, &[args[2], may_write]);
        }
        b.emit(self.op, &args, &self.types)
    }

    /// Those of the writable parameters, and of the buffers that the host makes for pointers.
    fn writable_ids(&self) -> Vec<RangeInclusive<u32>> {
        let writable = self.module.globals.values().filter(|global| global.is_writable());
        let mut ids: Vec<_> = writable.filter_map(|global| global.buffer_id()).collect();
        ids.sort_unstable();
        let parameters = ids.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]);
        parameters
            .chain([buffer_id(self.module.log_slot + 1)..=Module::FIRST_STATIC_ID - 1])
            .collect()
    }
}

fn is_within(b: &mut Builder, id: Value, ids: RangeInclusive<u32>) -> Value {
    let distance = b.op_with(Op::Sub, id, (*ids.start()).into());
    b.op_with(Op::ULe, distance, (ids.end() - ids.start()).into())
}
