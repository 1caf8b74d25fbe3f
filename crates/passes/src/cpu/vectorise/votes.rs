//! What a gang asks of all its running threads.

use raddle_ir::{InstData, Op, Rewriter, Value, Values};

use super::Vectoriser;
use super::values::{any, merge, zip};
use crate::cpu::shapes::Shape;

impl Vectoriser<'_, '_> {
    pub(super) fn vote(&self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let conditions = self.vectors(rewriter, data.args[0]);
        let votes = zip(rewriter, Op::And, &conditions, &self.mask);
        let result = match data.op {
            Op::Anyone => any(rewriter, &votes),
            Op::Headcount => {
                let merged = merge(rewriter, &votes);
                let bits = rewriter.op(Op::MaskBits, &[merged]);
                rewriter.op(Op::PopCount, &[bits])
            }
            _ => self.elect(rewriter, &votes, data.args[1]),
        };
        rewriter.set(data.results[0], result);
    }

    pub(super) fn least(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        self.skip_if_idle(rewriter);
        let (values, scalar) =
            (self.vectors(rewriter, data.args[0]), rewriter.old.scalar(data.args[0]));
        let greatest = rewriter.bits(self.lanes_of(scalar), scalar.ones() >> 1);
        let mut least = greatest;
        for (&mask, value) in self.mask.iter().zip(values) {
            let value = rewriter.op(Op::Select, &[mask, value, greatest]);
            least = rewriter.op(Op::SMin, &[value, least]);
        }
        for step in (0..self.gang.width.ilog2()).rev() {
            let others = self.permute(rewriter, &[least], |lane| lane ^ 1 << step);
            least = rewriter.op(Op::SMin, &[least, others]);
        }
        let first = rewriter.i32(0);
        let least = rewriter.op(Op::Lane, &[least, first]);
        rewriter.set(data.results[0], least);
    }

    fn elect(&self, rewriter: &mut Rewriter<'_>, votes: &[Value], value: Value) -> Value {
        if self.shapes.of(value) == Shape::Uniform {
            return rewriter.get(value);
        }
        let values: Values = self.vectors(rewriter, value);
        let earlier = |(later_votes, later): (Value, Value), (&votes, value): (&Value, Value)| {
            (
                rewriter.op(Op::Or, &[later_votes, votes]),
                rewriter.op(Op::Select, &[votes, value, later]),
            )
        };
        let mut parts = votes.iter().zip(values);
        let (&votes, last) = parts.next_back().expect("a gang has a part");
        let (votes, merged) = parts.fold((votes, last), earlier);
        let bits = rewriter.op(Op::MaskBits, &[votes]);
        let lane = rewriter.op(Op::TrailingZeros, &[bits]);
        rewriter.op(Op::Lane, &[merged, lane])
    }
}
