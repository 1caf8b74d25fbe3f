//! Tells a user what became of each array operation in host code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use raddle_ir::{Diagnostic, Module, Op, Span};

use super::work::Nesting;
use crate::cpu::explain_lowered;
use crate::{Explanation, Fact, Target, lower_watched};

/// Each operation that `wanted` picks: its place, and whether a loop is around it.
fn places(module: &Module, wanted: fn(Op) -> bool) -> Vec<(Span, bool)> {
    let mut places = Vec::new();
    for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
        let nesting = Nesting::of(function);
        for inst in function.walk(function.body()).filter(|&inst| wanted(function[inst].op)) {
            let repeats =
                nesting.around(inst).any(|(outer, _)| matches!(function[outer].op, Op::Loop(_)));
            places.push((function[inst].span, repeats));
        }
    }
    places
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// As [`crate::explain`], for host code and the kernels that it launches.
pub(crate) fn explain_host(mut module: Module, target: &Target) -> Result<Explanation, Diagnostic> {
    let (mut fused, mut ungrouped) = (BTreeSet::new(), Vec::new());
    lower_watched(&mut module, target, &mut |pass, _, module| {
        let arrays = || places(module, |op| op == Op::Tabulate).into_iter().map(|(span, _)| span);
        match pass {
            "siblings" => fused.extend(arrays()),
            "fuse" => arrays().for_each(|span| _ = fused.remove(&span)),
            "limits" => ungrouped = module.launched().to_vec(),
            "neighbours" => return ControlFlow::Break(()),
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    let fact = |span, text: &str| Fact { span, text: text.into() };
    let mut facts: BTreeSet<_> = fused.into_iter().map(|span| fact(span, "fused")).collect();
    let launches = places(&module, |op| matches!(op, Op::Launch(_)));
    let allocations = places(&module, |op| matches!(op, Op::Allocate(_)));
    for (all, one, many) in
        [(&launches, "launch", "launches"), (&allocations, "allocation", "allocations")]
    {
        let mut counts = BTreeMap::<_, usize>::new();
        all.iter().for_each(|&place| *counts.entry(place).or_default() += 1);
        for ((span, repeats), count) in counts {
            let when = if repeats { " on each trip of a loop" } else { "" };
            facts.insert(fact(span, &(counted(count, one, many) + when)));
        }
    }
    for (kernel, ungrouped) in module.launched().iter().zip(&ungrouped) {
        facts.extend(explain_lowered(kernel, ungrouped, target).facts);
    }
    let summary = format!(
        "Host code with {} and {}, {} of them in a loop.",
        counted(launches.len(), "launch", "launches"),
        counted(allocations.len(), "allocation", "allocations"),
        allocations.iter().filter(|(_, repeats)| *repeats).count()
    );
    Ok(Explanation { summary, facts: facts.into_iter().collect() })
}
