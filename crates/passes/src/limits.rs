//! Refuses a kernel that needs more memory than a device will give it, or waves of another size.

use std::collections::BTreeSet;

use raddle_ir::{Builtin, Diagnostic, Effect, Function, Global, Module, Op, Space};

use crate::Target;
use crate::context::functions_with;

/// At a barrier, all the threads of a group need their memory at once. This is what a GPU allows.
const KEPT_BYTES: u64 = 512 << 20;

pub(crate) fn check_limits(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    check_wave_size(module, target)?;
    let used = used_globals(module);
    let local_limit = if target.is_gpu() { 512 << 10 } else { 4 << 20 };
    check(&used, (Space::Private, 1), local_limit, "local arrays take", "thread")?;
    check(&used, (Space::Shared, 1), target.shared_bytes, "`groupshared` variables take", "group")?;
    match functions_with(module, |op| op == Op::Barrier).is_empty() {
        true => Ok(()),
        false => check_kept(&used, module.kernel.group_size.iter().product()),
    }
}

/// The same for a CPU's gangs, whose memory has gained the values that they save at barriers.
pub(crate) fn check_frames(module: &mut Module, _: &Target) -> Result<(), Diagnostic> {
    let copies = module.kernel.tiling.map_or(1, |tiling| tiling.private_copies);
    let kernel = module.functions[module.kernel.function].span;
    let located = |error: Diagnostic| Diagnostic { span: error.span.or(kernel), ..error };
    check_kept(&used_globals(module), copies).map_err(located)
}

fn check_kept(used: &[&Global], copies: u32) -> Result<(), Diagnostic> {
    let subject = "the variables that are kept across barriers take";
    check(used, (Space::Private, copies), KEPT_BYTES, subject, "group")
}

fn used_globals(module: &Module) -> Vec<&Global> {
    let functions = module.callees_first().into_iter().map(|id| &module.functions[id]);
    let used: BTreeSet<_> = functions.flat_map(Function::globals).collect();
    used.into_iter().map(|id| &module.globals[id]).collect()
}

/// Only a CPU's waves can have any size. A kernel that does not use them may ask for what it likes.
fn check_wave_size(module: &Module, target: &Target) -> Result<(), Diagnostic> {
    let Some(wanted) = module.kernel.wave_size.filter(|_| target.is_gpu()) else { return Ok(()) };
    let is_wave_op = |op: Op| op.effect() == Effect::Convergent || op == Op::Thread(Builtin::Lane);
    if target.wave_size == Some(wanted) || functions_with(module, is_wave_op).is_empty() {
        return Ok(());
    }
    let actual = target.wave_size.map_or("no fixed size".into(), |size| format!("{size} lanes"));
    let problem =
        format!("the kernel asks for waves of {wanted} lanes; the device's have {actual}");
    Err(Diagnostic::error(module.functions[module.kernel.function].span, problem))
}

fn check(
    used: &[&Global],
    (space, copies): (Space, u32),
    limit: u64,
    subject: &str,
    owner: &str,
) -> Result<(), Diagnostic> {
    let in_space = used.iter().filter(|global| global.space() == space);
    let total = in_space.clone().filter_map(|global| global.size()).fold(0, u64::saturating_add);
    let total = total.saturating_mul(copies.into());
    match in_space.max_by_key(|global| global.size()).filter(|_| total > limit) {
        None => Ok(()),
        Some(largest) => {
            let problem =
                format!("{subject} {total} bytes, but a {owner} can have at most {limit}");
            Err(Diagnostic::error(largest.span, problem).with_help("keep the data in a buffer"))
        }
    }
}
