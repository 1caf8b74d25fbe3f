//! Makes every array's sizes ordinary values, and shows where an array has to be in memory.
//!
//! Needs: SSA, and calls inlined unless they are `noinline`.
//! Leaves: no array in an aggregate, a signature, an exit or a `select`, and no `extent`. Such an
//! array travels as its `elements` and its sizes, and is a `wrap` where it arrives. No thread calls
//! a function that has arrays. Sizes that broadcast the same set of sizes are one value.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Diagnostic, FuncId, Function, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Space,
    Type, Types, Value, Values, rewrite,
};

use super::ranges::broadcast_leaves;
use super::scoped::Scoped;
use super::{functions_with_arrays, tidied_fully};
use crate::Target;
use crate::context::{Context, Functions};

pub(crate) fn expose_shapes(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    let ids = functions_with_arrays(module);
    if ids.is_empty() {
        return Ok(());
    }
    let (mut with_arrays, is_host) = (EntitySet::new(), module.host.is_some());
    with_arrays.extend(ids.iter().copied());
    let (mut context, functions) = Context::of(module, target);
    // Callers come first, while their callees do not yet take themselves to be host code.
    for &id in ids.iter().rev() {
        let depth = usize::from(!is_host);
        let mut inliner = Inliner { functions, with_arrays: &with_arrays, depth, returned: None };
        functions[id] = tidied_fully(rewrite(&functions[id], &mut inliner), &mut context);
    }
    for id in ids {
        refuse_stored_arrays(&functions[id])?;
        let exposed = rewrite(&functions[id], &mut Exposer::default());
        functions[id] = tidied_fully(exposed, &mut context);
    }
    Ok(())
}

/// Inlines what threads call. A function that host code calls launches kernels, which they cannot.
struct Inliner<'a> {
    functions: &'a Functions,
    with_arrays: &'a EntitySet<FuncId>,
    /// How many array operations are open. A kernel counts as one.
    depth: usize,
    /// What the callee gives, while one is being copied.
    returned: Option<Values>,
}

impl Rewrite for Inliner<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        match (data.op, &mut self.returned) {
            (Op::Call(callee), _) if self.depth > 0 && self.with_arrays.contains(callee) => {
                let (callee, args) = (&self.functions[callee], r.get_all(&data.args));
                let zeros = callee.results.iter().map(|ty| r.zero(ty.clone())).collect();
                let outer = self.returned.replace(zeros);
                let mut inner = Rewriter::new(callee, r);
                inner.set_all(callee.params(callee.body()), &args);
                inner.walk(self, callee.body());
                let returned = std::mem::replace(&mut self.returned, outer);
                r.set_all(&data.results, &returned.unwrap_or_default());
            }
            (Op::OnHost, _) => {
                let is_on_host = r.bool(self.depth == 0);
                r.set(data.results[0], is_on_host);
            }
            (Op::Return, Some(returned)) => *returned = r.get_all(&data.args),
            (op, _) => {
                self.depth += usize::from(op.is_array_loop());
                r.copy(self, inst);
                self.depth -= usize::from(op.is_array_loop());
            }
        }
    }
}

fn refuse_stored_arrays(function: &Function) -> Result<(), Diagnostic> {
    let is_unfit = |ty: &Type| !matches!(ty, Type::Scalar(_)) && ty.member_count().is_none();
    for data in function.walk(function.body()).map(|inst| &function[inst]) {
        let mut results = data.results.iter().map(|&result| function.ty(result));
        if results.clone().any(|ty| ty.target().is_some_and(Type::holds_nd_array)) {
            return Err(Diagnostic::error(data.span, "an `NDArray` cannot be stored here")
                .with_note("it cannot be in a buffer, in a long array, or in a `static` that a `noinline` function uses"));
        }
        if data.op == Op::FromInteger {
            return Err(Diagnostic::error(data.span, "pointers cannot be used beside arrays"));
        }
        if results.any(|ty| match ty.as_nd_array() {
            Some(array) => array.element.contains(&is_unfit),
            None => matches!(data.op, Op::Reduce(_)) && ty.contains(&is_unfit),
        }) {
            return Err(Diagnostic::error(data.span, "an array's elements must be plain data")
                .with_help("for an array of arrays, use one array of a higher rank"));
        }
    }
    Ok(())
}

/// The parts of an array are its memory, its start and its sizes.
#[derive(Default)]
struct Exposer {
    broadcasts: Scoped<BTreeSet<Value>, Value>,
    /// The new values that are plainly sizes, and so not negative.
    sizes: SecondaryMap<Value, bool>,
    /// The new memories that the program itself asked for, through which nothing is to be fused.
    sealed: SecondaryMap<Value, bool>,
}

impl Rewrite for Exposer {
    fn types(&self, ty: &Type) -> Types {
        match ty.as_nd_array() {
            Some(array) => {
                let numbers = std::iter::repeat_n(array.size.into(), usize::from(array.rank) + 1);
                std::iter::once(Type::Memory(Space::Device)).chain(numbers).collect()
            }
            None if ty.holds_nd_array() => ty.members().flat_map(|ty| self.types(&ty)).collect(),
            None => Types::from_iter([ty.clone()]),
        }
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let old = r.old;
        if region == old.body() {
            let is_blank =
                |&value: &Value| old.as_const(value).is_some() && old.ty(value).holds_nd_array();
            for value in old.values().filter(is_blank) {
                let zeros: Values =
                    self.types(old.ty(value)).into_iter().map(|ty| r.zero(ty)).collect();
                r.set_parts(value, &zeros);
            }
        }
        let scope = self.broadcasts.enter();
        r.walk(self, region);
        self.broadcasts.leave(scope);
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let holds = |value: Value| old.ty(value).holds_nd_array();
        let parts = match (data.op, &data.args[..]) {
            (Op::Tabulate | Op::Scan(_) | Op::Scatter | Op::Accumulate, _) => {
                return self.maker(r, data);
            }
            (Op::Wrap, args) => {
                let parts = r.get_all(args);
                parts[2..]
                    .iter()
                    .for_each(|&size| self.sizes[size] |= old.as_global(args[0]).is_some());
                parts
            }
            (Op::Construct, members) if holds(data.results[0]) => r.get_all(members),
            (Op::Extract(index), &[whole]) if holds(whole) => {
                let before = old.ty(whole).members().take(index as usize);
                let start: usize = before.map(|ty| self.types(&ty).len()).sum();
                r.parts(whole)[start..][..self.types(old.ty(data.results[0])).len()].into()
            }
            (Op::Select, &[test, a, b]) if holds(a) => {
                let (test, pairs) = (r.get(test), r.parts(a).into_iter().zip(r.parts(b)));
                pairs.map(|(a, b)| r.op(Op::Select, &[test, a, b])).collect()
            }
            (Op::Elements, &[array]) => {
                let array = self.whole(r, array);
                let elements = r.elements(array);
                self.sealed[elements[0]] = true;
                return r.set_all(&data.results, &elements);
            }
            (Op::Extent(axis), &[array]) => {
                let size = r.parts(array)[2 + axis as usize];
                self.sizes[size] = true;
                Values::from_slice(&[size])
            }
            (Op::Index, [array, indices @ ..]) => {
                let (array, indices) = (self.whole(r, *array), r.get_all(indices));
                Values::from_slice(&[r.index(array, &indices)])
            }
            _ => match self.size_arithmetic(r, data) {
                Some(value) => Values::from_slice(&[value]),
                None => return r.copy(self, inst),
            },
        };
        r.set_parts(data.results[0], &parts);
    }
}

impl Exposer {
    fn maker(&mut self, r: &mut Rewriter<'_>, data: &InstData) {
        let (args, span) = (r.get_all(&data.args), r.span);
        let regions: Vec<_> =
            data.regions.iter().map(|&region| r.copy_region(self, region)).collect();
        r.span = span;
        let types = r.old.types(&data.results);
        for (&old, array) in data.results.iter().zip(r.enclose(data.op, &args, &regions, &types)) {
            let parts: Values = r.elements(array).into_iter().chain(r.shape(array)).collect();
            r.set_parts(old, &parts);
        }
    }

    /// Gives equal sizes one value, on which fusion and the removal of bounds checks depend.
    fn size_arithmetic(&mut self, r: &mut Rewriter<'_>, data: &InstData) -> Option<Value> {
        let (Op::Broadcast | Op::SMax | Op::SLt, &[a, b]) = (data.op, &data.args[..]) else {
            return None;
        };
        let (a, b) = (r.get(a), r.get(b));
        let size = match data.op {
            Op::Broadcast => {
                let leaves: BTreeSet<_> = &broadcast_leaves(r, a) | &broadcast_leaves(r, b);
                let known = self.broadcasts.get(&leaves).copied();
                let size = known.unwrap_or_else(|| r.op(Op::Broadcast, &[a, b]));
                self.broadcasts.insert(leaves, size);
                size
            }
            _ if r.as_bits(b) != Some(0) => return None,
            Op::SLt => return self.sizes[a].then(|| r.bool(false)),
            _ if self.sizes[a] => a,
            _ => r.op(Op::SMax, &[a, b]),
        };
        self.sizes[size] = true;
        Some(size)
    }

    /// An old array as one new value.
    fn whole(&self, r: &mut Rewriter<'_>, array: Value) -> Value {
        let (parts, ty) = (r.parts(array), r.old.ty(array));
        let made =
            r.producer(parts[0]).filter(|data| data.op == Op::Elements).map(|data| data.args[0]);
        let made = made.filter(|&made| {
            !self.sealed[parts[0]] && r.ty(made) == ty && r.shape(made)[..] == parts[2..]
        });
        made.unwrap_or_else(|| r.typed(Op::Wrap, &parts, ty.clone()))
    }
}
