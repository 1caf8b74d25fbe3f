//! The passes that fit Low code to what wgpu and CUDA can run.

mod barriers;
mod exits;
mod narrow;
mod pairs;
mod thread_ids;
mod uniformity;
mod wave_masks;

pub(crate) use barriers::gather_at_barriers;
pub(crate) use exits::shorten_exits;
pub(crate) use narrow::widen_narrow;
pub(crate) use pairs::split_wide_integers;
pub(crate) use thread_ids::lower_thread_ids;
pub(crate) use wave_masks::name_wave_members;

use raddle_ir::{
    Builder, Function, Module, Op, Region, Rewrite, Rewriter, Scalar, Type, Value, Values, rewrite,
};

/// Rewrites each function that has a value of one of the `scalars`.
fn rewrite_users(module: &mut Module, scalars: &[Scalar], pass: &mut impl Rewrite) {
    for id in module.callees_first() {
        let function = &mut module.functions[id];
        if has_any(function, scalars) {
            *function = rewrite(function, pass);
        }
    }
}

fn has_any(function: &Function, scalars: &[Scalar]) -> bool {
    function
        .values()
        .filter_map(|value| function.ty(value).scalar())
        .any(|it| scalars.contains(&it))
}

/// Walks a region. Before the outermost, sets what `convert` makes of each constant of a type.
fn walk_converting(
    rewriter: &mut Rewriter<'_>,
    pass: &mut impl Rewrite,
    region: Region,
    convert: impl Fn(&mut Builder, u64) -> Values,
) {
    let old = rewriter.old;
    if region == old.body() {
        for value in old.values().filter(|&value| old.as_const(value).is_some()) {
            if pass.types(old.ty(value))[..] != [old.ty(value).clone()] {
                let parts = convert(rewriter, old.as_bits(value).unwrap_or(0));
                rewriter.set_parts(value, &parts);
            }
        }
    }
    rewriter.walk(pass, region);
}

fn zeros(builder: &mut Builder, types: &[Type]) -> Values {
    types.iter().map(|ty| builder.zero(ty.clone())).collect()
}

/// Whether an `if` or `switch` with these operands takes an arm, which is not its last.
fn takes_arm(builder: &mut Builder, args: &[Value], arm: usize) -> Value {
    args.get(arm + 1).map_or(args[0], |&case| builder.op(Op::Eq, &[args[0], case]))
}
