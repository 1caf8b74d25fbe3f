//! Makes a plain call of each dispatch on a value whose type is known. Inlining shows more such
//! values, and the new calls can be inlined, so the two take turns until neither gains.
//!
//! Needs: SSA, and one exit in each function.
//! Leaves: no `dispatch` on a `pack`.

use raddle_ir::{
    DeviceKind, Diagnostic, Function, Inst, Module, Op, Rewrite, Rewriter, TableId, Value, rewrite,
};

use super::recursion::refuse_recursion;
use super::{make_switches, number_tables};
use crate::context::functions_with;
use crate::{Target, inline};

/// How many dispatches, each found only by inlining the last, are followed.
const MAX_ROUNDS: usize = 16;

pub(crate) fn devirtualise(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    // `check` does without, unless it would then refuse a program that the other devices run.
    if module.tables.is_empty() || target.checks() && can_stay_dynamic(module.clone(), target) {
        return Ok(());
    }
    let target = &Target { device: DeviceKind::Cpu, ..target.clone() };
    for round in 0..MAX_ROUNDS {
        let has_resolved = resolve(module);
        refuse_recursion(module)?;
        if !has_resolved && round > 0 || functions_with(module, is_dispatch).is_empty() {
            break;
        }
        inline::inline(module, target)?;
    }
    Ok(())
}

fn can_stay_dynamic(mut module: Module, target: &Target) -> bool {
    number_tables(&mut module, target).and_then(|()| make_switches(&mut module, target)).is_ok()
}

pub(super) fn is_dispatch(op: Op) -> bool {
    matches!(op, Op::Dispatch(_))
}

/// Says whether it has changed anything.
fn resolve(module: &mut Module) -> bool {
    let mut ids = functions_with(module, is_dispatch);
    ids.retain(|&id| {
        let function = &module.functions[id];
        function.walk(function.body()).any(|inst| known(function, inst).is_some())
    });
    for &id in &ids {
        module.functions[id] = rewrite(&module.functions[id], &mut Resolver { module });
    }
    !ids.is_empty()
}

/// The table, the method and the concrete value of a dispatch on a `pack`.
fn known(function: &Function, inst: Inst) -> Option<(TableId, u32, Value)> {
    let Op::Dispatch(method) = function[inst].op else { return None };
    let (Op::Pack(table), &[value]) = function.expression(function[inst].args[0])? else {
        return None;
    };
    Some((table, method, value))
}

struct Resolver<'a> {
    module: &'a Module,
}

impl Rewrite for Resolver<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let Some((table, method, value)) = known(old, inst) else { return r.copy(self, inst) };
        let call = Op::Call(self.module.tables[table].methods[method as usize]);
        let args = r.get_all(&[&[value], &data.args[1..]].concat());
        let results = r.emit(call, &args, &old.types(&data.results));
        r.set_all(&data.results, &results);
    }
}
