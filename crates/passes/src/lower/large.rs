//! Keeps aggregates that are too large for registers in memory.
//!
//! Such a value becomes a pointer to memory that does not change while the value is needed. That is
//! the memory it was loaded from if possible, and else a copy, which a loop makes.
//!
//! Needs: no large value in a function's signature.
//! Leaves: no large value.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Const, Diagnostic, Function, Inst, Label, Module, Op, Rewriter, Span, Type,
    Types, Value, Values,
};

use super::types::{Handled, Lowering, gives, lower_types};
use crate::analysis::{Root, Writes, is_control};
use crate::context::{Context, Globals};
use crate::{Target, constant_data};

const MAX_ARRAY_LEAVES: u64 = 64;
const MAX_LEAVES: u64 = 512;
/// The most pieces, other than elements of arrays, that one copy may take.
const MAX_PIECES: u32 = 1 << 10;

pub(crate) fn is_large(ty: &Type) -> bool {
    let is_long_array = |ty: &Type| matches!(ty, Type::Array(..)) && ty.leaves() > MAX_ARRAY_LEAVES;
    ty.leaves() > MAX_LEAVES || ty.leaves() > MAX_ARRAY_LEAVES && ty.contains(&is_long_array)
}

pub(crate) fn large_values(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    let (context, functions) = Context::of(module, target);
    let has_large = |function: &Function| function.values().any(|v| is_large(function.ty(v)));
    let ids = context.reached.iter().copied().filter(|&id| has_large(&functions[id]));
    let plans: Vec<_> = ids.map(|id| (id, Plan::of(&functions[id], &context))).collect();
    for (id, plan) in plans {
        let (homes, too_intricate) = Default::default();
        let mut client = Large { globals: context.globals, plan, homes, too_intricate };
        functions[id] = lower_types(&functions[id], &mut client);
        if let Some(span) = client.too_intricate {
            return Err(Diagnostic::error(span, "this value has too many fields to be copied"));
        }
    }
    Ok(())
}

struct Plan {
    copied: EntitySet<Inst>,
    /// The stores of zero to locals that are still new, and so zero but on `check`.
    needless: EntitySet<Inst>,
}

impl Plan {
    fn of(function: &Function, context: &Context<'_>) -> Plan {
        let (writes, mut needless) = (Writes::of(function, context), EntitySet::new());
        for local in writes.locals.all.iter().filter(|_| !context.target.checks()) {
            needless.extend(local.users.first().copied().filter(|&first| {
                matches!(function[first].op, Op::Store(_))
                    && function.as_const(function[first].args[1]) == Some(&Const::Zero)
                    && writes.order.reach(local.declaration, first) == writes.order.start(first)
            }));
        }
        Plan { copied: loads_to_copy(function, &writes), needless }
    }
}

/// The loads of large values whose memory may change while the value, or a part of it, is needed.
fn loads_to_copy(function: &Function, writes: &Writes<'_>) -> EntitySet<Inst> {
    let (order, mut copied) = (&writes.order, EntitySet::new());
    let mut needed_until = SecondaryMap::<Value, u32>::new();
    for inst in function.walk(function.body()).collect::<Vec<_>>().into_iter().rev() {
        let data = &function[inst];
        let result_needed = data.results.first().map_or(0, |&result| needed_until[result]);
        for &arg in data.args.iter().filter(|&&arg| is_large(function.ty(arg))) {
            let Some(definer) = function.definer(arg) else { continue };
            let through = match data.op {
                Op::Extract(_) | Op::Select => result_needed,
                _ => order.end(inst),
            };
            needed_until[arg] = needed_until[arg].max(order.reach(definer, inst)).max(through);
        }
        if let Op::Load(access) = data.op {
            let root = Root::of(function, data.args[0]);
            if access != Access::Plain || writes.within(root, order.start(inst)..=result_needed) {
                copied.insert(inst);
            }
        }
    }
    copied
}

struct Large<'a> {
    globals: &'a mut Globals,
    plan: Plan,
    /// For each label, the memory of its large results, and of its large carried values.
    homes: SecondaryMap<Label, [Vec<Value>; 2]>,
    too_intricate: Option<Span>,
}

impl Lowering for Large<'_> {
    fn types(&self, ty: &Type) -> Types {
        Types::from_iter([if is_large(ty) { Type::pointer(ty.clone()) } else { ty.clone() }])
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let large = |&value: &Value| is_large(old.ty(value));
        if !data.args.iter().chain(&data.results).any(large) {
            return Handled::No;
        }
        for &arg in data.args.iter().filter(|arg| large(arg)) {
            if old.as_const(arg) == Some(&Const::Unwritten) {
                let unwritten = r.local(old.ty(arg).clone());
                r.set(arg, unwritten);
            }
        }
        let args = r.get_all(&data.args);
        let result = match (data.op, data.op.label()) {
            (Op::Load(access), _) if self.plan.copied.contains(inst) => {
                self.duplicate(r, args[0], &|b, from| b.op(Op::Load(access), &[from]))
            }
            (Op::Load(_), _) => args[0],
            (Op::Shuffle, _) => self.duplicate(r, args[0], &|b, from| {
                let own = b.load(from);
                b.op(Op::Shuffle, &[own, args[1]])
            }),
            _ if self.plan.needless.contains(inst) => return Handled::Yes,
            (Op::Store(access), _) => {
                self.each_piece(r, args[0], args[1], &|b, to, from| {
                    let piece = b.load(from);
                    b.effect(Op::Store(access), &[to, piece]);
                });
                return Handled::Yes;
            }
            (Op::Extract(index), _) => {
                let member = r.op(Op::Field(index), &[args[0]]);
                if large(&data.results[0]) { member } else { r.load(member) }
            }
            (Op::Construct, _) => self.construct(r, inst, &args),
            (Op::Break(label) | Op::Continue(label), _) => return self.exit(r, inst, label, args),
            (op, Some(label)) if is_control(op) => {
                self.homes[label] = [&data.results, &data.args].map(|values| {
                    let types = values.iter().filter(|value| large(value)).map(|&v| old.ty(v));
                    types.map(|ty| r.local(ty.clone())).collect()
                });
                return Handled::No;
            }
            _ => return Handled::No,
        };
        gives(r, inst, result)
    }
}

impl Large<'_> {
    fn construct(&mut self, r: &mut Rewriter<'_>, inst: Inst, members: &[Value]) -> Value {
        let (old, data) = (r.old, &r.old[inst]);
        let ty = old.ty(data.results[0]);
        if let Some(global) = constant_data::intern(old, data.results[0], self.globals) {
            return constant_data::address(r, global, ty);
        }
        let whole = r.local(ty.clone());
        for ((index, &member), &old_member) in (0..).zip(members).zip(&data.args) {
            let field = r.op(Op::Field(index), &[whole]);
            match is_large(old.ty(old_member)) {
                true => self.fill(r, field, member, &Builder::load),
                false => r.store(field, member),
            }
        }
        whole
    }

    /// What an exit gives must outlast its region, so it moves to memory from outside.
    fn exit(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        label: Label,
        mut args: Values,
    ) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let repeats = data.op == Op::Continue(label);
        let large: Vec<_> = (0..args.len()).filter(|&at| is_large(old.ty(data.args[at]))).collect();
        // Carried values may be changing places with each other.
        for &at in large.iter().filter(|_| repeats) {
            args[at] = self.duplicate(r, args[at], &Builder::load);
        }
        for (&at, home) in large.iter().zip(self.homes[label][usize::from(repeats)].clone()) {
            self.fill(r, home, args[at], &Builder::load);
            args[at] = home;
        }
        let op = data.op.with_label(r.get_label(label));
        r.effect(op, &args);
        Handled::Yes
    }

    fn duplicate(&mut self, b: &mut Builder, from: Value, read: &Read<'_>) -> Value {
        let copy = b.local(b.pointee(from).clone());
        self.fill(b, copy, from, read);
        copy
    }

    fn fill(&mut self, b: &mut Builder, to: Value, from: Value, read: &Read<'_>) {
        self.each_piece(b, to, from, &|b, to, from| {
            let piece = read(b, from);
            b.store(to, piece);
        });
    }

    fn each_piece(&mut self, b: &mut Builder, to: Value, from: Value, visit: &Visit<'_>) {
        let mut allowance = MAX_PIECES;
        if each_piece(b, to, from, visit, &mut allowance).is_none() {
            self.too_intricate = Some(b.span);
        }
    }
}

/// Makes a piece of a copy from a pointer to that of the original.
type Read<'a> = dyn Fn(&mut Builder, Value) -> Value + 'a;
/// Takes pointers to a piece of the copy and of the original.
type Visit<'a> = dyn Fn(&mut Builder, Value, Value) + 'a;

fn each_piece(
    b: &mut Builder,
    to: Value,
    from: Value,
    visit: &Visit<'_>,
    allowance: &mut u32,
) -> Option<()> {
    *allowance = allowance.checked_sub(1)?;
    let mut inner = |b: &mut Builder, op: Op, index: &[Value]| {
        let [to, from] = [to, from].map(|whole| b.op(op, &[&[whole], index].concat()));
        each_piece(b, to, from, visit, allowance)
    };
    match b.pointee(to).clone() {
        ty if !is_large(&ty) => {
            visit(b, to, from);
            Some(())
        }
        Type::Array(_, count) => {
            let count = b.i32(count);
            b.count_to(count, |b, index| inner(b, Op::Element, &[index]))
        }
        ty => (0..ty.member_count()?).try_for_each(|index| inner(b, Op::Field(index), &[])),
    }
}
