//! The wave operations, for a gang that is exactly one wave.

use raddle_ir::{
    Access, Builder, Global, GlobalId, InstData, Module, Op, Rewriter, Scalar, Space, Span,
    Storage, Value, Values,
};

use super::Vectoriser;
use super::values::{or_zero, zip};
use crate::cpu::gang::Gang;
use crate::cpu::shapes::Shape;

/// Each part of a shuffle chooses among all the parts, which takes the square of their number.
const MAX_PERMUTED_PARTS: usize = 4;

/// The memory that shuffles go through, in a gang with too many parts to permute.
pub(super) fn exchange(module: &mut Module, gang: Gang) -> Option<GlobalId> {
    let shuffles = |id| module.functions[id].ops().any(|op| op == Op::Shuffle);
    if gang.parts() <= MAX_PERMUTED_PARTS || !module.callees_first().into_iter().any(shuffles) {
        return None;
    }
    let storage = Storage::Private { size: Scalar::I32.size() };
    Some(module.globals.push(Global { name: "exchange".into(), storage, span: Span::NONE }))
}

impl Vectoriser<'_, '_> {
    pub(super) fn ballot(&self, rewriter: &mut Rewriter<'_>, data: &InstData, word: u32) {
        let votes = self.vectors(rewriter, data.args[0]);
        let mut ballot = rewriter.i32(0);
        for (part, votes) in (0..).zip(zip(rewriter, Op::And, &votes, &self.mask)) {
            let first_lane = part * self.gang.width;
            if first_lane / 32 == word {
                let bits = rewriter.op(Op::MaskBits, &[votes]);
                let bits = rewriter.op_with(Op::Shl, bits, (first_lane % 32).into());
                ballot = rewriter.op(Op::Or, &[ballot, bits]);
            }
        }
        rewriter.set(data.results[0], ballot);
    }

    pub(super) fn shuffle(&self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let values = self.vectors(rewriter, data.args[0]);
        let sources: Values = self
            .mask
            .iter()
            .zip(values)
            .map(|(&mask, value)| or_zero(rewriter, mask, value))
            .collect();
        let is_uniform = self.shapes.of(data.results[0]) == Shape::Uniform;
        let wanted = if is_uniform {
            rewriter.parts(data.args[1])
        } else {
            self.vectors(rewriter, data.args[1])
        };
        let is_known = wanted.iter().all(|&lanes| rewriter.as_const(lanes).is_some());
        if let Some(exchange) = self.program.exchange.filter(|_| !is_uniform && !is_known) {
            let results = self.through_memory(rewriter, exchange, &sources, &wanted);
            return rewriter.set_parts(data.results[0], &results);
        }
        let fetch = |&lane: &Value| {
            let indices = if is_uniform { self.splat(rewriter, lane) } else { lane };
            let args: Values = [indices].iter().chain(&sources).copied().collect();
            let mut value = rewriter.op(Op::Permute, &args);
            if is_uniform {
                let first = rewriter.i32(0);
                value = rewriter.op(Op::Lane, &[value, first]);
            }
            let exists = rewriter.op_with(Op::ULt, lane, self.gang.lanes().into());
            or_zero(rewriter, exists, value)
        };
        let results: Values = wanted.iter().map(fetch).collect();
        rewriter.set_parts(data.results[0], &results);
    }

    fn through_memory(
        &self,
        builder: &mut Builder,
        exchange: GlobalId,
        sources: &[Value],
        wanted: &[Value],
    ) -> Values {
        let (memory, all) = (builder.global(exchange, Space::Private), self.all_lanes(builder));
        for (part, &source) in (0..).zip(sources) {
            let start = builder.i32(part * self.gang.width);
            builder.effect(Op::Write(Access::Plain), &[memory, start, all, source]);
        }
        let gather = |&lanes: &Value| {
            let exists = builder.op_with(Op::ULt, lanes, self.gang.lanes().into());
            builder.typed(
                Op::Read(Access::Plain),
                &[memory, lanes, exists],
                self.lanes_of(Scalar::I32),
            )
        };
        wanted.iter().map(gather).collect()
    }
}
