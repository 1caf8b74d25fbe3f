//! Makes `broadcast` and `stretch` ordinary arithmetic, once nothing more is to be proved of them.
//!
//! In `x = x + v`, the size of `x` seems to change on each trip of a loop, but the sum's is always
//! what it was on the first. It is worked out from the first values, so that it can be hoisted.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use raddle_ir::{Builder, Function, Inst, Op, Rewrite, Rewriter, Value, rewrite};

use crate::arrays::control::number;
use crate::arrays::ranges::broadcast_leaves;

pub(super) fn plain_sizes(function: &Function) -> Function {
    let mut carried = SecondaryMap::new();
    for data in function.walk(function.body()).map(|inst| &function[inst]) {
        if let (Op::Loop(label), &[body]) = (data.op, &data.regions[..])
            && function.exit(body).op == Op::Continue(label)
        {
            let values = data.args.iter().zip(&function.exit(body).args);
            for (&param, (&first, &next)) in function.params(body).iter().zip(values) {
                carried[param] = Some(Carried { first, next });
            }
        }
    }
    rewrite(function, &mut PlainSizes { carried })
}

#[derive(Clone, Copy)]
struct Carried {
    first: Value,
    next: Value,
}

struct PlainSizes {
    carried: SecondaryMap<Value, Option<Carried>>,
}

fn or_if_one(b: &mut Builder, size: Value, if_one: Value, otherwise: Value) -> Value {
    let is_one = b.op_with(Op::Eq, size, 1);
    b.op(Op::Select, &[is_one, if_one, otherwise])
}

fn broadcast(b: &mut Builder, x: Value, y: Value) -> Value {
    let least = b.op(Op::UMin, &[x, y]);
    let unless_x = or_if_one(b, y, x, least);
    or_if_one(b, x, y, unless_x)
}

impl PlainSizes {
    /// The first values of some sizes, if each trip only broadcasts the carried ones with the rest.
    fn settled(&self, function: &Function, sizes: &BTreeSet<Value>) -> Option<Vec<Value>> {
        let mut bodies = sizes
            .iter()
            .filter(|&&size| self.carried[size].is_some())
            .map(|&size| function.def(size));
        let body = bodies.next()?;
        // Values are numbered in order, so one from before the loop is below all its parameters.
        let start = sizes.iter().find(|&&size| function.def(size) == body)?;
        let first = |&size: &Value| match self.carried[size].filter(|_| function.def(size) == body)
        {
            Some(Carried { first, next }) => {
                let next = broadcast_leaves(function, next);
                (next.contains(&size) && next.is_subset(sizes)).then_some(first)
            }
            None => (size < *start && function.definer(size).is_some()
                || function.as_const(size).is_some())
            .then_some(size),
        };
        sizes.iter().map(first).collect()
    }
}

impl Rewrite for PlainSizes {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let result = match (data.op, &data.args[..]) {
            (Op::Stretch, &[index, size]) => {
                let (index, size) = (r.get(index), r.get(size));
                let zero = number(r, index, 0);
                or_if_one(r, size, zero, index)
            }
            (Op::Broadcast, both) => {
                let settled = self.settled(old, &broadcast_leaves(old, data.results[0]));
                let sizes = r.get_all(settled.as_deref().unwrap_or(both));
                sizes[1..].iter().fold(sizes[0], |so_far, &size| broadcast(r, so_far, size))
            }
            _ => return r.copy(self, inst),
        };
        r.set(data.results[0], result);
    }
}
