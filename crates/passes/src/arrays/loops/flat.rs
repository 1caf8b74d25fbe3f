//! A `tabulate` of several axes as one flat loop, so that short rows leave no lanes idle.
//!
//! That takes one whose indices go straight into arrays, and at run time those having its shape.

use cranelift_entity::EntitySet;
use raddle_ir::{ArrayLoop, Function, Inst, Op, Rewriter, Team, Value, Values};

use super::{Body, Lowering};
use crate::arrays::control::{number, product};
use crate::arrays::work::with_inner;

/// The reads at the operation's own indices, with the `stretch`es on the way, if nothing else
/// uses those indices and all the arrays come from outside.
fn straight_reads(function: &Function, inst: Inst, parts: ArrayLoop<'_>) -> Option<Vec<Inst>> {
    let indices = function.params(parts.map);
    let plain = |&index: &Value| match function.expression(index) {
        Some((Op::Stretch, &[inner, _])) => inner,
        _ => index,
    };
    let is_outside = |value: Value| value < indices[0] || function.as_const(value).is_some();
    let users = with_inner(function, inst)
        .filter(|&user| function[user].args.iter().any(|arg| indices.contains(&plain(arg))));
    let straight = |user: Inst| match (function[user].op, &function[user].args[..]) {
        (Op::Stretch, &[_, size]) => {
            (is_outside(size) && function.as_const(size).is_none()).then_some(user)
        }
        (Op::Index, &[array, ref own @ ..]) => {
            let wraps_outside = matches!(function.expression(array), Some((Op::Wrap, parts)) if parts.iter().all(|&part| is_outside(part)));
            ((is_outside(array) || wraps_outside)
                && own.iter().map(plain).eq(indices.iter().copied()))
            .then_some(user)
        }
        _ => None,
    };
    users.map(straight).collect()
}

impl<'a> Lowering<'a> {
    /// Runs `body` for each index of a `tabulate` in host code, as one flat loop where it can.
    pub(super) fn flat_if_alike(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        parts: ArrayLoop<'_>,
        body: Body<'_, 'a>,
    ) {
        let (old, space) = (r.old, r.get_all(parts.space));
        let Some(reads) = (space.len() > 1).then(|| straight_reads(old, inst, parts)).flatten()
        else {
            return self.for_each(r, Team::Thread, &space, body);
        };
        let mut are_alike = r.bool(true);
        for data in reads.iter().map(|&read| &old[read]) {
            let pairs: Vec<_> = match (data.op, old.expression(data.args[0])) {
                (Op::Stretch, _) => {
                    let axis =
                        old.params(parts.map).iter().position(|&index| index == data.args[0]);
                    vec![(r.get(data.args[1]), space[axis.unwrap_or_default()])]
                }
                (_, Some((Op::Wrap, parts))) => {
                    r.get_all(&parts[2..]).into_iter().zip(space.clone()).collect()
                }
                _ => r.parts(data.args[0]).into_iter().skip(2).zip(space.clone()).collect(),
            };
            for (size, wanted) in pairs.into_iter().filter(|(size, wanted)| size != wanted) {
                let is_same = r.op(Op::Eq, &[size, wanted]);
                are_alike = r.op(Op::And, &[are_alike, is_same]);
            }
        }
        self.either(r, are_alike, &mut |this, r, is_flat| {
            if !is_flat {
                return this.for_each(r, Team::Thread, &space, body);
            }
            let count = product(r, &space);
            let mut indices = Values::from_elem(number(r, count, 0), space.len());
            this.flat_reads.extend(reads.iter().copied());
            this.for_each(r, Team::Thread, &[count], &mut |this, r, flat| {
                indices[space.len() - 1] = flat[0];
                body(this, r, &indices);
            });
            this.flat_reads = EntitySet::new();
        });
    }
}
