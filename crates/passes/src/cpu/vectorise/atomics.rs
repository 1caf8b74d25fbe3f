//! Makes one atomic update of a gang's updates of one place, such as a counter.

use raddle_ir::{InstData, Op, Rewriter, Type, Values};

use super::Vectoriser;
use super::memory::Part;
use super::values::{any, or_zero};
use crate::cpu::pattern::combined_update;

impl Vectoriser<'_, '_> {
    /// Each lane gets the value that it would have seen had the lanes taken turns.
    pub(super) fn combined_update(
        &self,
        rewriter: &mut Rewriter<'_>,
        data: &InstData,
        parts: &[Part],
    ) -> Option<Vec<Values>> {
        let (op, identity) = combined_update(rewriter.old, &self.shapes, data)?;
        let scalar = rewriter.old.scalar(data.results[0]);
        let (width, nothing) =
            (i64::from(self.gang.width), rewriter.bits(self.lanes_of(scalar), identity));
        let (mut total, last) =
            (rewriter.bits(scalar, identity), rewriter.i32(self.gang.width - 1));
        let mut prefixes = Values::new();
        for part in parts {
            let mut scan = rewriter.op(Op::Select, &[part.mask, part.operands[0], nothing]);
            for step in 0..self.gang.width.ilog2() {
                let earlier =
                    self.permute(rewriter, &[nothing, scan], |lane| width + lane - (1 << step));
                scan = rewriter.op(op, &[scan, earlier]);
            }
            let before = [
                self.splat(rewriter, total),
                self.permute(rewriter, &[nothing, scan], |lane| width + lane - 1),
            ];
            prefixes.push(rewriter.op(op, &before));
            let whole = rewriter.op(Op::Lane, &[scan, last]);
            total = rewriter.op(op, &[total, whole]);
        }
        let masks: Values = parts.iter().map(|part| part.mask).collect();
        let (index, guard) = (rewriter.get(data.args[1]), any(rewriter, &masks));
        let old = parts[0].emit(rewriter, index, guard, &[total], &[Type::Scalar(scalar)])[0];
        let old = self.splat(rewriter, old);
        let seen = |(prefix, mask)| {
            let seen = rewriter.op(op, &[old, prefix]);
            Values::from_elem(or_zero(rewriter, mask, seen), 1)
        };
        Some(prefixes.into_iter().zip(masks).map(seen).collect())
    }
}
