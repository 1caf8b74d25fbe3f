//! What a call to each function can do, as its caller sees it.

use cranelift_entity::SecondaryMap;
use raddle_ir::{Effect, FuncId, Function, InstData, Op};

use super::Root;
use crate::context::{Context, Functions};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// It reads memory that can change.
    pub(crate) reads: bool,
    /// It writes memory other than its locals, or lets the writes of other threads appear.
    pub(crate) writes: bool,
    pub(crate) reports: bool,
    /// It has a barrier or a wave operation.
    pub(crate) converges: bool,
}

impl Summary {
    /// Whether it converges matters only to the inliner, which sees that once it is a call.
    const DISPATCH: Summary =
        Summary { reads: true, writes: true, reports: true, converges: false };

    pub(crate) fn is_pure(self) -> bool {
        self == Summary::default()
    }
}

#[derive(Default)]
pub(crate) struct Summaries(SecondaryMap<FuncId, Summary>);

impl Summaries {
    pub(crate) fn of(functions: &Functions, context: &Context<'_>) -> Summaries {
        let mut summaries = Summaries::default();
        for &id in context.reached.iter().filter(|&&id| id != context.kernel.function) {
            let (function, mut summary) = (&functions[id], Summary::default());
            for inst in function.walk(function.body()) {
                summaries.add(&mut summary, function, &function[inst], context);
            }
            summaries.0[id] = summary;
        }
        summaries
    }

    pub(crate) fn of_function(&self, id: FuncId) -> Summary {
        self.0[id]
    }

    /// `None` if the operation is no call.
    pub(crate) fn of_call(&self, op: Op) -> Option<Summary> {
        match op {
            Op::Call(callee) => Some(self.0[callee]),
            Op::Dispatch(_) => Some(Summary::DISPATCH),
            _ => None,
        }
    }

    fn add(&self, sum: &mut Summary, function: &Function, data: &InstData, context: &Context<'_>) {
        let is_shared = || match Root::of(function, data.args[0]) {
            Root::Local(_) => false,
            Root::Global(global) => !context.is_fixed(global),
            Root::Unknown => true,
        };
        match data.op.effect() {
            Effect::Reads => sum.reads = sum.reads || is_shared(),
            Effect::Writes => sum.writes = sum.writes || is_shared(),
            Effect::Synchronises => sum.writes = true,
            Effect::Reports => sum.reports |= !matches!(data.op, Op::Unroll(_)),
            _ => {}
        }
        sum.converges |= data.op == Op::Barrier || data.op.effect() == Effect::Convergent;
        if let Some(callee) = self.of_call(data.op) {
            sum.reads |= callee.reads;
            sum.writes |= callee.writes;
            sum.reports |= callee.reports;
            sum.converges |= callee.converges;
        }
    }
}
