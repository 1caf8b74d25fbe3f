//! Finds a thread's global id where a kernel works it out for itself, as `group * size + local`.
//! That rises evenly along a gang that is wider than a group, as neither of its terms does.
//!
//! Needs a tidy Low module.

use raddle_ir::{Builder, Builtin, Inst, Module, Op, Rewrite, Rewriter, Value, Values, rewrite};

use crate::Target;
use crate::tidy::tidy;

/// How many additions deep the two terms are looked for.
const MAX_DEPTH: u32 = 3;

pub(crate) fn join_ids(module: &mut Module, target: &Target) {
    let kernel = &module.functions[module.kernel.function];
    let has_groups =
        kernel.ops().any(|op| matches!(op, Op::Thread(id) if Builtin::GROUP.contains(&id)));
    // A gang that stays within its group has no need of this.
    if !has_groups || kernel.ops().any(|op| op == Op::Barrier) {
        return;
    }
    let mut joiner = Joiner { size: module.kernel.group_size, has_changed: false };
    let kernel = rewrite(kernel, &mut joiner);
    if joiner.has_changed {
        module.functions[module.kernel.function] = kernel;
        tidy(module, target);
    }
}

struct Joiner {
    size: [u32; 3],
    has_changed: bool,
}

fn terms(builder: &Builder, value: Value, depth: u32) -> Values {
    match builder.expression(value) {
        Some((Op::Add, args)) if depth > 0 => {
            args.iter().flat_map(|&arg| terms(builder, arg, depth - 1)).collect()
        }
        _ => Values::from_elem(value, 1),
    }
}

/// If a value is a constant multiple of an id, those two.
fn multiple(builder: &Builder, value: Value) -> Option<(Builtin, u32)> {
    let (scaled, factor) = match builder.expression(value)? {
        (Op::Thread(id), _) => return Some((id, 1)),
        (Op::Mul, &[scaled, factor]) => (scaled, builder.as_bits(factor)? as u32),
        (Op::Shl, &[scaled, count]) => (scaled, 1 << (builder.as_bits(count)? & 31)),
        _ => return None,
    };
    let (Op::Thread(id), _) = builder.expression(scaled)? else { return None };
    Some((id, factor))
}

impl Joiner {
    /// Where in a sum are the two terms of a global id; its axis; and its factor.
    fn find(&self, builder: &Builder, terms: &[Value]) -> Option<([usize; 2], usize, u32)> {
        terms.iter().enumerate().find_map(|(local, &term)| {
            let (id, factor) = multiple(builder, term)?;
            let is_x = id == Builtin::LocalIndex && self.size[1..] == [1, 1];
            let axis = id.axis_in(Builtin::LOCAL).or(is_x.then_some(0))?;
            let wanted = Some((Builtin::GROUP[axis], factor.wrapping_mul(self.size[axis])));
            let group = terms.iter().position(|&term| multiple(builder, term) == wanted)?;
            Some(([local, group], axis, factor))
        })
    }
}

impl Rewrite for Joiner {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        rewriter.copy(self, inst);
        if data.op != Op::Add {
            return;
        }
        let sum = rewriter.get(data.results[0]);
        let terms = terms(rewriter, sum, MAX_DEPTH);
        let Some((places, axis, factor)) = self.find(rewriter, &terms) else { return };
        let global = rewriter.op(Op::Thread(Builtin::GLOBAL[axis]), &[]);
        let global = rewriter.op_with(Op::Mul, global, factor.into());
        let others = terms.iter().enumerate().filter(|(at, _)| !places.contains(at));
        let sum = others.fold(global, |sum, (_, &term)| rewriter.op(Op::Add, &[sum, term]));
        rewriter.set(data.results[0], sum);
        self.has_changed = true;
    }
}
