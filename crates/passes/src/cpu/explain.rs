//! Tells a user how each part of a kernel runs on a CPU, and so why it is fast or slow.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::ControlFlow;

use raddle_ir::{
    DeviceKind, Diagnostic, Function, InstData, Module, Op, Region, Space, Span, Storage,
};
use rustc_hash::FxHashSet;

use super::gang::Gang;
use super::pattern::{Pattern, combined_update, is_fallback, is_in};
use super::shapes::{Analysis, Instance, Shape, Shapes};
use crate::Target;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub span: Span,
    /// A few words, such as "gathered read of `table`".
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// A sentence on the gang.
    pub summary: String,
    /// In source order.
    pub facts: Vec<Fact>,
}

/// Takes a front end's module as far as the vectoriser, and says what that would do.
pub fn explain(mut module: Module, target: &Target) -> Result<Explanation, Diagnostic> {
    let target = &Target { device: DeviceKind::Cpu, ..target.clone() };
    if module.host.is_some() {
        return crate::arrays::explain_host(module, target);
    }
    let mut ungrouped = None;
    crate::lower_watched(&mut module, target, &mut |pass, _, module| {
        if pass == "limits" {
            ungrouped = Some(module.clone());
        }
        if pass == "neighbours" { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(explain_lowered(&module, ungrouped.as_ref().unwrap_or(&module), target))
}

/// Takes a kernel as it is just before the vectoriser, and as it was before it had gangs.
pub(crate) fn explain_lowered(module: &Module, ungrouped: &Module, target: &Target) -> Explanation {
    // Where threads run one at a time, what would have been gathered is the reason why.
    let gang = Gang::of(module, target);
    let is_scalar = gang.lanes() == 1;
    let analysis = match is_scalar {
        true => Analysis::new(ungrouped, Gang::new([target.isa.lanes(), 1], target.isa)),
        false => Analysis::new(module, gang),
    };
    let mut explainer = Explainer { analysis, seen: FxHashSet::default(), facts: BTreeSet::new() };
    explainer.instance(explainer.analysis.kernel(), Span::NONE, Mask::Full);
    let summary = if is_scalar {
        "Threads run one at a time, as scalar code. In a gang, they would do this:".into()
    } else {
        format!("Threads run in gangs of {}.", explainer.analysis.gang)
    };
    let summary = match module.kernel.leading_axis {
        0 => summary,
        axis => {
            format!("To follow memory, x and {} change places. {summary}", ["y", "z"][axis - 1])
        }
    };
    Explanation { summary, facts: explainer.facts.into_iter().collect() }
}

impl fmt::Display for Gang {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let vectors = if self.parts() == 1 { "vector" } else { "vectors" };
        write!(
            out,
            "{} x {}, as {} {vectors} of {} lanes",
            self.columns,
            self.rows,
            self.parts(),
            self.width
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mask {
    Full,
    Partial,
}

struct Explainer<'a> {
    analysis: Analysis<'a>,
    seen: FxHashSet<(Instance, Span, Mask)>,
    facts: BTreeSet<Fact>,
}

impl Explainer<'_> {
    fn instance(&mut self, instance: Instance, call: Span, mask: Mask) {
        let (function, shapes) =
            (&self.analysis.module.functions[instance.0], self.analysis.shapes(&instance));
        if self.seen.insert((instance, call, mask)) {
            self.region(function, &shapes, function.body(), call, mask);
        }
    }

    fn region(
        &mut self,
        function: &Function,
        shapes: &Shapes,
        region: Region,
        call: Span,
        mut mask: Mask,
    ) {
        let tiling = self.analysis.module.kernel.tiling;
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            let span = data.span.or(call);
            let label = data.op.label().filter(|_| !data.op.is_exit());
            let diverges = label.is_some_and(|label| shapes.is_divergent(label));
            let leaks = label.is_some_and(|label| shapes.is_leaky(label));
            // The copy for a launch's interior only leaves out checks, so the other tells all.
            // Where the usual way is to do nothing, the other is too rare to tell of.
            if let (Op::If(_), Some((Op::Usually, _))) =
                (data.op, data.args.first().and_then(|&test| function.expression(test)))
            {
                if !is_fallback(function, data) {
                    self.region(function, shapes, data.regions[1], call, mask);
                }
                continue;
            }
            let text = match data.op {
                Op::Read(_) | Op::Write(_) | Op::Update(_) => {
                    self.access(function, shapes, data, mask)
                }
                Op::If(_) | Op::Switch(_) if shapes.of(data.args[0]) == Shape::Uniform => {
                    Some("uniform branch".into())
                }
                Op::If(_) | Op::Switch(_) => Some("masked branch".into()),
                Op::Loop(_) if diverges => {
                    Some("masked loop, which runs until its last lane leaves".into())
                }
                Op::Loop(_) => Some("uniform loop".into()),
                Op::Barrier if tiling.is_some_and(|tiling| tiling.gangs() == 1) => {
                    Some("barrier, which is free since the group is one gang".into())
                }
                Op::Barrier => Some("barrier, at which gangs take turns".into()),
                Op::Headcount => Some("packet, until the gang's threads go separate ways".into()),
                op if self.analysis.module.is_rare_call(op) => None,
                Op::Call(callee) => {
                    self.instance(shapes.instance(callee, &data.args), span, mask);
                    Some(format!(
                        "call of `{}`, not inlined",
                        self.analysis.module.functions[callee].name
                    ))
                }
                _ => None,
            };
            self.facts.extend(text.filter(|_| span != Span::NONE).map(|text| Fact { span, text }));
            let masks_its_start = match data.op {
                Op::Loop(_) => diverges || leaks,
                _ => data.args.first().is_some_and(|&test| shapes.of(test) != Shape::Uniform),
            };
            let inner = if masks_its_start { Mask::Partial } else { mask };
            data.regions
                .iter()
                .for_each(|&region| self.region(function, shapes, region, call, inner));
            mask = if leaks { Mask::Partial } else { mask };
        }
    }

    fn access(
        &self,
        function: &Function,
        shapes: &Shapes,
        data: &InstData,
        mask: Mask,
    ) -> Option<String> {
        let module = self.analysis.module;
        let memory = match function.as_global(data.args[0]).map(|id| &module.globals[id]) {
            Some(global) if matches!(global.storage, Storage::Buffer { slot, .. } if slot == module.log_slot) =>
            {
                return None;
            }
            Some(global) => format!("`{}`", global.name),
            None => "a buffer chosen at run time".into(),
        };
        let pattern = Pattern::of(function, shapes, self.analysis.gang, data);
        let (how, what) = match (pattern, data.op) {
            (Pattern::Scalar, Op::Read(_)) if is_in(function, data, Space::Uniform) => return None,
            (_, Op::Update(_)) if combined_update(function, shapes, data).is_some() => {
                ("combined".into(), "atomic update")
            }
            (_, Op::Update(_)) => ("lane-by-lane".into(), "atomic update"),
            (Pattern::Gathered, Op::Write(_)) => ("scattered".into(), "write"),
            (_, op) => {
                let how = match pattern {
                    Pattern::Scalar => "uniform".into(),
                    Pattern::Level => "row-uniform".into(),
                    Pattern::Consecutive | Pattern::Interleaved => "contiguous".into(),
                    Pattern::Exchanged => "shuffled".into(),
                    Pattern::Strided(stride) => format!("strided (by {stride})"),
                    Pattern::Gathered => String::from("gathered"),
                };
                (how, op.name())
            }
        };
        let is_tested = pattern != Pattern::Gathered
            && matches!(shapes.of(data.args[1]), Shape::MostlyAffine(_));
        let mostly = if is_tested { "mostly " } else { "" };
        let masked =
            if mask == Mask::Partial && pattern != Pattern::Scalar { ", masked" } else { "" };
        Some(format!("{mostly}{how} {what} of {memory}{masked}"))
    }
}
