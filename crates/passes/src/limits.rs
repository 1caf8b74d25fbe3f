//! Refuses a kernel that needs more local or shared memory than a device will give it.

use std::collections::BTreeSet;

use raddle_ir::{Diagnostic, Global, Module, Space};

use crate::Target;

pub(crate) fn check_limits(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    let mut used = BTreeSet::new();
    for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
        used.extend(function.globals());
    }
    let used: Vec<_> = used.into_iter().map(|id| &module.globals[id]).collect();
    let local_limit = if target.is_gpu() { 512 << 10 } else { 4 << 20 };
    check(&used, Space::Private, local_limit, "local arrays take", "thread")?;
    check(&used, Space::Shared, target.shared_bytes, "`groupshared` variables take", "group")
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
