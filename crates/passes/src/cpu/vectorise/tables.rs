//! Gathers from tables so small that they can be held in registers and shuffled.

use raddle_ir::{Access, Builder, InstData, Op, Rewriter, Scalar, Type, Value, Values};

use super::Vectoriser;
use super::memory::Part;
use super::values::or_zero;

/// With more vectors than this, the shuffles take as long as a gather.
const MAX_VECTORS: u64 = 4;

impl Vectoriser<'_, '_> {
    /// The whole of the memory that a read names, as vectors, if it is small and of a known size.
    pub(super) fn small_table(
        &self,
        rewriter: &mut Rewriter<'_>,
        data: &InstData,
    ) -> Option<Values> {
        let (old, width) = (rewriter.old, u64::from(self.gang.width));
        let global = &self.program.analysis.module.globals[old.as_global(data.args[0])?];
        let (scalar, words) = (old.scalar(*data.results.first()?), global.size()? / 4);
        let is_plain = data.op == Op::Read(Access::Plain);
        // Narrower machines have no shuffle by run-time indices.
        let fits = scalar.size() == 4 && width >= 8 && (1..=MAX_VECTORS * width).contains(&words);
        (is_plain && fits && *old.ty(data.args[1]) == Type::I32).then_some(())?;
        let memory = rewriter.get(data.args[0]);
        let vector = |position: u64| {
            let first = position * width;
            let exists = self
                .by_lane(rewriter, Scalar::Bool, |lane| u64::from(first + u64::from(lane) < words));
            let index = rewriter.i32(first as u32);
            rewriter.typed(data.op, &[memory, index, exists], self.lanes_of(scalar))
        };
        Some((0..words.div_ceil(width).next_power_of_two()).map(vector).collect())
    }

    pub(super) fn look_up(
        &self,
        builder: &mut Builder,
        part: &Part,
        table: &[Value],
        index: Value,
    ) -> Values {
        let member = |member: usize| {
            let index = builder.op_with(Op::Add, index, member as u64);
            let args: Values = [index].iter().chain(table).copied().collect();
            let found = builder.op(Op::Permute, &args);
            or_zero(builder, part.guard, found)
        };
        (0..part.results.len()).map(member).collect()
    }
}
