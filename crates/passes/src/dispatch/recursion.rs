//! Finds recursion that only a dispatch has closed, which the front end cannot see.

use cranelift_entity::EntitySet;
use raddle_ir::{Diagnostic, Module, Op, Span};

pub(super) fn refuse_recursion(module: &Module) -> Result<(), Diagnostic> {
    let mut finished = EntitySet::new();
    for id in module.callees_first() {
        let caller = &module.functions[id];
        for call in caller.walk(caller.body()).map(|inst| &caller[inst]) {
            if let Op::Call(callee) = call.op
                && !finished.contains(callee)
            {
                let callee = &module.functions[callee];
                let culprit = if call.span == Span::NONE { callee } else { caller };
                let problem = format!("`{}` can call itself through an interface", culprit.name);
                return Err(Diagnostic::error(call.span.or(callee.span), problem)
                    .with_note("recursion is not supported"));
            }
        }
        finished.insert(id);
    }
    Ok(())
}
