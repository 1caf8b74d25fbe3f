//! Refuses a kernel that needs more memory than a device will give it, or waves of another size.

use std::collections::BTreeSet;

use raddle_ir::{Builtin, Diagnostic, Effect, Global, Module, Op, Space};

use crate::Target;
use crate::context::functions_with;

pub(crate) fn check_limits(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    check_wave_size(module, target)?;
    let mut used = BTreeSet::new();
    for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
        used.extend(function.globals());
    }
    let used: Vec<_> = used.into_iter().map(|id| &module.globals[id]).collect();
    let local_limit = if target.is_gpu() { 512 << 10 } else { 4 << 20 };
    check(&used, Space::Private, local_limit, "local arrays take", "thread")?;
    check(&used, Space::Shared, target.shared_bytes, "`groupshared` variables take", "group")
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
    space: Space,
    limit: u64,
    subject: &str,
    owner: &str,
) -> Result<(), Diagnostic> {
    let in_space = used.iter().filter(|global| global.space() == space);
    let total = in_space.clone().filter_map(|global| global.size()).fold(0, u64::saturating_add);
    match in_space.max_by_key(|global| global.size()).filter(|_| total > limit) {
        None => Ok(()),
        Some(largest) => {
            let problem =
                format!("{subject} {total} bytes, but a {owner} can have at most {limit}");
            Err(Diagnostic::error(largest.span, problem).with_help("keep the data in a buffer"))
        }
    }
}
