//! Accesses with a small stride, such as to an array of structs, and exchanges between
//! neighbours, as whole vectors and shuffles.

use raddle_ir::{Builder, Op, Scalar, Value, Values};

use super::Vectoriser;
use super::affine::Segment;
use super::memory::Part;

impl Vectoriser<'_, '_> {
    /// Needs every lane on, so that all between a segment's first and last scalars is in bounds.
    pub(super) fn strided(
        &self,
        builder: &mut Builder,
        part: &Part,
        segments: &[Segment],
        stride: i64,
    ) -> Values {
        let (width, span) = (i64::from(self.gang.width), i64::from(self.gang.span()));
        let run = part.results.len().max(part.operands.len()) as i64;
        let (lowest, extent) = ((stride * (span - 1)).min(0), stride.abs() * (span - 1) + run);
        // The last vector overlaps the one before it in place of running past the end.
        let starts: Vec<i64> =
            (0..extent).step_by(width as usize).map(|start| start.min(extent - width)).collect();
        let all = self.all_lanes(builder);

        // Whole vectors of whole structs can be halved and halved again.
        let is_even = stride > 2 && stride == run && (run as u64).is_power_of_two();
        let zipped = (is_even && !part.operands.is_empty())
            .then(|| self.interleave(builder, &part.operands));
        let mut vectors = Values::new();
        for (position, segment) in (0..).zip(segments) {
            for &start in &starts {
                let source = |lane: i64| {
                    let (thread, member) = ((start + lane) / run, (start + lane) % run);
                    member * width
                        + position * span
                        + if stride < 0 { span - 1 - thread } else { thread }
                };
                let written = match &zipped {
                    Some(zipped) => {
                        Some(zipped[((position * span * run + start) / width) as usize])
                    }
                    None if part.operands.is_empty() => None,
                    None => Some(self.permute(builder, &part.operands, source)),
                };
                let index = segment.plus(builder, lowest + start);
                vectors.extend(part.emit(
                    builder,
                    index,
                    all,
                    written.as_slice(),
                    part.one_result(),
                ));
            }
        }
        // Where a thread's scalar is among the vectors that were read.
        let source = |lane: i64, member: i64| {
            let place = stride * (lane % span) + member - lowest;
            let vector = place / width;
            (lane / span * starts.len() as i64 + vector) * width + place - starts[vector as usize]
        };
        let members = part.results.len() as i64;
        if is_even && members > 0 {
            return self.deinterleave(builder, &vectors);
        }
        (0..members)
            .map(|member| self.permute(builder, &vectors, |lane| source(lane, member)))
            .collect()
    }

    /// From `n` vectors, those of every `n`th scalar. Each round of halving serves all of them.
    fn deinterleave(&self, builder: &mut Builder, vectors: &[Value]) -> Values {
        (0..vectors.len().ilog2()).fold(vectors.into(), |vectors: Values, _| {
            let pairs =
                [0, 1].into_iter().flat_map(|side| vectors.chunks(2).map(move |pair| (side, pair)));
            pairs.map(|(side, pair)| self.permute(builder, pair, |lane| 2 * lane + side)).collect()
        })
    }

    /// The reverse.
    fn interleave(&self, builder: &mut Builder, vectors: &[Value]) -> Values {
        let (width, half) = (i64::from(self.gang.width), vectors.len() / 2);
        (0..vectors.len().ilog2()).fold(vectors.into(), |vectors: Values, _| {
            let zipped = |at: usize| {
                let (pair, first) =
                    ([vectors[at / 2], vectors[half + at / 2]], at as i64 % 2 * width / 2);
                self.permute(builder, &pair, |lane| first + lane / 2 + lane % 2 * width)
            };
            (0..vectors.len()).map(zipped).collect()
        })
    }

    /// An access at `index`, which is `segment ^ step`. Lanes that start at a multiple of their number
    /// only change places within another such run.
    pub(super) fn exchanged(
        &self,
        builder: &mut Builder,
        part: &Part,
        segment: Segment,
        step: Value,
        index: Value,
    ) -> Values {
        let within = u64::from(self.gang.width - 1);
        let first = segment.first(builder);
        let skew = builder.op_with(Op::And, first, within);
        let is_regular = builder.op_with(Op::Eq, skew, 0);
        let is_regular = builder.op(Op::Usually, &[is_regular]);
        let (lanes, narrow_step) =
            (self.by_lane(builder, Scalar::I32, u64::from), builder.resize(step, Scalar::I32));
        let steps = self.splat(builder, narrow_step);
        let (sources, far) =
            (builder.op(Op::Xor, &[lanes, steps]), builder.op_with(Op::And, step, !within));
        let regular = |builder: &mut Builder| {
            let start = builder.op(Op::Xor, &[first, far]);
            let swap = |builder: &mut Builder, lanes| builder.op(Op::Permute, &[sources, lanes]);
            let mask = match builder.as_bits(part.mask) {
                Some(_) => part.mask,
                None => {
                    let words = builder.typed(Op::SExt, &[part.mask], self.lanes_of(Scalar::I32));
                    let words = swap(builder, words);
                    builder.op_with(Op::SLt, words, 0)
                }
            };
            let written: Values = part.operands.iter().map(|&lanes| swap(builder, lanes)).collect();
            let read = part.emit(builder, start, mask, &written, &part.results);
            read.into_iter().map(|lanes| swap(builder, lanes)).collect()
        };
        builder.if_else(is_regular, regular, |builder| part.gathered(builder, index))
    }

    /// For each lane, the lane that `source` gives, counting through all the vectors.
    pub(super) fn permute(
        &self,
        builder: &mut Builder,
        vectors: &[Value],
        source: impl Fn(i64) -> i64,
    ) -> Value {
        let indices = self.by_lane(builder, Scalar::I32, |lane| source(lane.into()) as u64);
        let padded = vectors.iter().cycle().take(vectors.len().next_power_of_two());
        let args: Values = [indices].iter().chain(padded).copied().collect();
        builder.op(Op::Permute, &args)
    }
}
