//! Splits local structs into their fields, so that one field that needs memory, such as an array
//! with a run-time index, does not keep the others there.
//!
//! Leaves: no local of a struct type but those that escape or can be promoted whole.

use raddle_ir::{Builder, Function, Inst, Op, Rewrite, Rewriter, Type, Value, Values, rewrite};

use crate::analysis::{Local, Locals};
use crate::context::Context;

/// Structs nested to a depth of `n` can have `2^n` fields in all. Past this, they stay whole.
const MAX_NEW_LOCALS: usize = 4096;

pub(crate) fn split_structs(function: &Function, _: &mut Context<'_>) -> Option<Function> {
    let mut result: Option<Function> = None;
    let mut limit = None;
    loop {
        let function = result.as_ref().unwrap_or(function);
        let locals = Locals::of(function);
        let limit = *limit.get_or_insert(locals.all.len() + MAX_NEW_LOCALS);
        if locals.all.len() > limit || !locals.all.iter().any(|local| splits(function, local)) {
            return result;
        }
        result = Some(rewrite(function, &mut Splitter { locals }));
    }
}

fn splits(function: &Function, local: &Local) -> bool {
    matches!(function.pointee(local.pointer), Type::Struct(_))
        && !local.escapes
        && !local.is_promotable
}

/// The parts that stand for a split local's pointer are the pointers of its fields.
struct Splitter {
    locals: Locals,
}

impl Rewrite for Splitter {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let is_split = |&pointer: &Value| {
            self.locals.behind(pointer).is_some_and(|l| l.pointer == pointer && splits(old, l))
        };
        let subject = if data.op == Op::Local { data.results.first() } else { data.args.first() };
        let Some(whole) = subject.copied().filter(is_split) else { return r.copy(self, inst) };
        let result = match data.op {
            Op::Local => {
                let fields: Values = old.pointee(whole).members().map(|ty| r.local(ty)).collect();
                return r.set_parts(whole, &fields);
            }
            Op::Field(index) => r.parts(whole)[index as usize],
            Op::Load(_) => {
                let members: Values = r.parts(whole).iter().map(|&field| r.load(field)).collect();
                r.typed(Op::Construct, &members, old.pointee(whole).clone())
            }
            _ => {
                let (fields, value) = (r.parts(whole), r.get(data.args[1]));
                return store_members(r, &fields, value);
            }
        };
        r.set(data.results[0], result);
    }
}

fn store_members(b: &mut Builder, fields: &[Value], value: Value) {
    for (index, &field) in (0..).zip(fields) {
        let member = b.op(Op::Extract(index), &[value]);
        b.store(field, member);
    }
}
