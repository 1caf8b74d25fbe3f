//! The wave operations, for a gang that is exactly one wave.

use raddle_ir::{InstData, Op, Rewriter, Values};

use super::Vectoriser;
use super::values::{or_zero, zip};
use crate::cpu::shapes::Shape;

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
        let fetch = |&lane: &raddle_ir::Value| {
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
}
