//! A gang's reads and writes, by their [`Pattern`].

use raddle_ir::{Builder, InstData, Op, Rewriter, Space, Type, Types, Value, Values};

use super::Vectoriser;
use super::affine::Segment;
use super::values::{or_zero, zip};
use crate::cpu::pattern::{Pattern, exchange, is_in, reads_parameter};
use crate::cpu::shapes::Shape;

/// One part's share of an access.
#[derive(Clone)]
pub(super) struct Part {
    pub op: Op,
    pub memory: Value,
    pub guard: Value,
    /// The lanes that are running and whose guard is true.
    pub mask: Value,
    pub operands: Values,
    pub results: Types,
}

impl Part {
    pub fn emit(
        &self,
        builder: &mut Builder,
        index: Value,
        guard: Value,
        operands: &[Value],
        results: &[Type],
    ) -> Values {
        let args: Values = [self.memory, index, guard].iter().chain(operands).copied().collect();
        builder.emit(self.op, &args, results)
    }

    /// The results of reading one scalar of the run: none, for a write.
    pub fn one_result(&self) -> &[Type] {
        &self.results[..self.results.len().min(1)]
    }

    pub fn gathered(&self, builder: &mut Builder, index: Value) -> Values {
        self.emit(builder, index, self.mask, &self.operands, &self.results)
    }
}

fn scalar_types(types: &[Type]) -> Types {
    types.iter().filter_map(Type::scalar).map(Type::Scalar).collect()
}

impl Vectoriser<'_, '_> {
    pub(super) fn access(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let pattern = Pattern::of(rewriter.old, &self.shapes, self.gang, data);
        match pattern {
            Pattern::Scalar => return self.scalar_access(rewriter, data),
            Pattern::Level
                if matches!(data.op, Op::Read(_))
                    && self.shapes.of(data.results[0]) != Shape::Varying =>
            {
                return self.level_read(rewriter, data);
            }
            _ => {}
        }
        let (guards, mask) = (self.vectors(rewriter, data.args[2]), self.mask.clone());
        let masks = zip(rewriter, Op::And, &mask, &guards);
        let operands: Vec<Values> =
            data.args[3..].iter().map(|&arg| self.vectors(rewriter, arg)).collect();
        let results: Types =
            data.results.iter().map(|&result| self.lanes_of(rewriter.old.scalar(result))).collect();
        let memories = rewriter.parts(data.args[0]);
        let part = |part: usize| Part {
            op: data.op,
            memory: memories[part % memories.len()],
            guard: guards[part],
            mask: masks[part],
            operands: operands.iter().map(|operand| operand[part]).collect(),
            results: results.clone(),
        };
        let parts: Vec<Part> = (0..self.gang.parts()).map(part).collect();
        let by_part = if is_in(rewriter.old, data, Space::Private) {
            self.private_access(rewriter, data, &parts, pattern)
        } else {
            self.combined_update(rewriter, data, &parts)
                .or_else(|| self.through_windows(rewriter, data, &parts))
                .or_else(|| self.stencil_row(rewriter, data, &parts))
                .unwrap_or_else(|| self.by_parts(rewriter, data, parts, pattern))
        };
        for (position, &result) in data.results.iter().enumerate() {
            let parts: Values = by_part.iter().map(|part| part[position]).collect();
            rewriter.set_parts(result, &parts);
        }
    }

    /// A guard may have been folded on the strength of a branch that no lane took, so a scalar
    /// access needs a running lane, unless it plainly cannot go wrong.
    fn scalar_access(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let old = rewriter.old;
        if !reads_parameter(old, data) {
            self.skip_if_idle(rewriter);
        }
        let args = rewriter.get_all(&data.args);
        let results = rewriter.emit(data.op, &args, &old.types(&data.results));
        rewriter.set_all(&data.results, &results);
    }

    /// A read whose results stay scalars, one for each segment.
    fn level_read(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let (memory, types) = (rewriter.get(data.args[0]), rewriter.old.types(&data.results));
        let [indices, guards] =
            [1, 2].map(|position| self.segments_of(rewriter, data.args[position]));
        let mut results = vec![Vec::new(); types.len()];
        for part in 0..self.gang.parts() {
            for (position, segment) in self.gang.segments_of(part).enumerate() {
                let running = self.within_segment(rewriter, self.mask[part], position);
                let running = rewriter.op(Op::Any, &[running]);
                let args = [
                    memory,
                    indices[segment].first(rewriter),
                    rewriter.op(Op::And, &[guards[segment].base, running]),
                ];
                let values = rewriter.emit(data.op, &args, &types);
                results
                    .iter_mut()
                    .zip(values)
                    .for_each(|(result, value)| result.push(Segment::sure(value)));
            }
        }
        data.results
            .iter()
            .zip(results)
            .for_each(|(&result, segments)| self.segments[result] = segments);
    }

    fn within_segment(&self, builder: &mut Builder, mask: Value, position: usize) -> Value {
        let segment = self.segment_mask(builder, position);
        builder.op(Op::And, &[mask, segment])
    }

    fn by_parts(
        &self,
        rewriter: &mut Rewriter<'_>,
        data: &InstData,
        parts: Vec<Part>,
        pattern: Pattern,
    ) -> Vec<Values> {
        let indices = self.vectors(rewriter, data.args[1]);
        let is_gather = pattern == Pattern::Gathered && rewriter.as_const(indices[0]).is_none();
        if is_gather && let Some(table) = self.small_table(rewriter, data) {
            let look_up = |(part, index)| self.look_up(rewriter, part, &table, index);
            return parts.iter().zip(indices).map(look_up).collect();
        }
        // Constant indices are left for `forward`, which can do better.
        let is_known = pattern == Pattern::Exchanged && rewriter.as_const(indices[0]).is_some();
        if pattern == Pattern::Gathered || is_known {
            let gather = |(part, index): (Part, Value)| match self.shapes.of(data.args[0]) {
                Shape::Uniform => part.gathered(rewriter, index),
                _ => self.each_buffer(
                    rewriter,
                    part.memory,
                    part.mask,
                    &part.results.clone(),
                    |builder, memory, mask| Part { memory, mask, ..part }.gathered(builder, index),
                ),
            };
            return parts.into_iter().zip(indices).map(gather).collect();
        }
        if let Some(operands) =
            exchange(rewriter.old, &self.shapes, data).filter(|_| pattern == Pattern::Exchanged)
        {
            let (segments, step) =
                (self.segments_of(rewriter, operands[0]), rewriter.get(operands[1]));
            let access =
                |((part, segment), index)| self.exchanged(rewriter, part, segment, step, index);
            return parts.iter().zip(segments).zip(indices).map(access).collect();
        }
        let segments = self.segments_of(rewriter, data.args[1]);
        let access = |(position, part): (usize, &Part)| {
            let segments = &segments[self.gang.segments_of(position)];
            self.by_segments(rewriter, part, segments, pattern, indices[position])
        };
        parts.iter().enumerate().map(access).collect()
    }

    /// An access whose index has a stride. It is gathered where a test shows that it must be.
    fn by_segments(
        &self,
        builder: &mut Builder,
        part: &Part,
        segments: &[Segment],
        pattern: Pattern,
        index: Value,
    ) -> Values {
        let mut conditions: Values = segments.iter().filter_map(|segment| segment.holds).collect();
        // Lanes past the end of a row are clamped, but they are off too.
        let has_idle_lanes = builder.as_const(part.mask).is_none();
        if pattern == Pattern::Consecutive && has_idle_lanes && !conditions.is_empty() {
            let expected = self.spread(builder, segments, 1);
            let differs = builder.op(Op::Ne, &[index, expected]);
            let strays = builder.op(Op::And, &[part.mask, differs]);
            let any_strays = builder.op(Op::Any, &[strays]);
            conditions = Values::from_elem(builder.not(any_strays), 1);
        }
        if let Pattern::Strided(_) = pattern {
            conditions.push(builder.op(Op::All, &[part.mask]));
        }
        let regular = |builder: &mut Builder| match pattern {
            Pattern::Strided(stride) => self.strided(builder, part, segments, stride),
            Pattern::Level => self.level(builder, part, segments),
            _ => self.consecutive(builder, part, segments),
        };
        match conditions.into_iter().reduce(|a, b| builder.op(Op::And, &[a, b])) {
            None => regular(builder),
            Some(condition) => {
                let condition = builder.op(Op::Usually, &[condition]);
                builder.if_else(condition, regular, |builder| part.gathered(builder, index))
            }
        }
    }

    /// Each segment reads one place, or writes its last lane's values there.
    fn level(&self, builder: &mut Builder, part: &Part, segments: &[Segment]) -> Values {
        let mut results = vec![Values::new(); part.results.len()];
        for (position, segment) in segments.iter().enumerate() {
            let mask = self.within_segment(builder, part.mask, position);
            let (index, guard) = (segment.first(builder), builder.op(Op::Any, &[mask]));
            let bits = builder.op(Op::MaskBits, &[mask]);
            let above = builder.op(Op::LeadingZeros, &[bits]);
            let last = builder.op_with(Op::Xor, above, 31);
            let operands: Values =
                part.operands.iter().map(|&lanes| builder.op(Op::Lane, &[lanes, last])).collect();
            let values = part.emit(builder, index, guard, &operands, &scalar_types(&part.results));
            results
                .iter_mut()
                .zip(values)
                .for_each(|(result, value)| result.push(self.splat(builder, value)));
        }
        let finish = |splats: &Values| {
            let blended = self.blend(builder, splats);
            or_zero(builder, part.mask, blended)
        };
        results.iter().map(finish).collect()
    }

    /// Each segment is a whole vector's access with the other segments' lanes off, unless they
    /// follow on from one another.
    fn consecutive(&self, builder: &mut Builder, part: &Part, segments: &[Segment]) -> Values {
        let span = i64::from(self.gang.span());
        let follow_on = segments.windows(2).all(|pair| {
            pair[0].base == pair[1].base && pair[0].offset.wrapping_add(span) == pair[1].offset
        });
        let pieces = if follow_on { &segments[..1] } else { segments };
        let mut results = Values::new();
        for member in 0..part.results.len().max(1) {
            let mut values = Values::new();
            for (position, segment) in pieces.iter().enumerate() {
                let mask = if follow_on {
                    part.mask
                } else {
                    self.within_segment(builder, part.mask, position)
                };
                let index = segment.plus(builder, member as i64 - position as i64 * span);
                values.extend(part.emit(builder, index, mask, &part.operands, part.one_result()));
            }
            results.extend((!values.is_empty()).then(|| self.blend(builder, &values)));
        }
        results
    }

    /// Runs `access` once for each buffer that a lane of the mask names, on the lanes that name it.
    fn each_buffer(
        &self,
        builder: &mut Builder,
        ids: Value,
        mask: Value,
        results: &[Type],
        access: impl FnOnce(&mut Builder, Value, Value) -> Values,
    ) -> Values {
        let label = builder.label();
        let mut first: Values = results.iter().map(|ty| builder.zero(ty.clone())).collect();
        first.push(mask);
        let params = builder.open(&builder.types(&first));
        let (&left, so_far) = params.split_last().expect("the mask is carried");
        let bits = builder.op(Op::MaskBits, &[left]);
        let is_done = builder.op_with(Op::Eq, bits, 0);
        builder.when(is_done, |builder| builder.effect(Op::Break(label), so_far));
        let lane = builder.op(Op::TrailingZeros, &[bits]);
        let id = builder.op(Op::Lane, &[ids, lane]);
        let (memory, id) = (
            builder.typed(Op::MemoryOf, &[id], Type::Memory(Space::Device)),
            self.splat(builder, id),
        );
        let alike = builder.op(Op::Eq, &[ids, id]);
        let now = builder.op(Op::And, &[left, alike]);
        let values = access(builder, memory, now);
        let mut next: Values = values
            .iter()
            .zip(so_far)
            .map(|(&new, &old)| builder.op(Op::Select, &[now, new, old]))
            .collect();
        next.push(builder.op(Op::Xor, &[left, now]));
        builder.effect(Op::Continue(label), &next);
        let region = builder.close();
        builder.enclose(Op::Loop(label), &first, &[region], results)
    }

    pub(super) fn size(&self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let (old, memory) = (rewriter.old, data.args[0]);
        let scalar = old.scalar(data.results[0]);
        // Private memory is about to grow to hold the whole gang's.
        let known =
            old.as_global(memory).and_then(|id| self.program.analysis.module.globals[id].size());
        let size_of = |builder: &mut Builder, memory| match known {
            Some(size) => builder.bits(scalar, size),
            None => builder.typed(Op::Size, &[memory], scalar.into()),
        };
        let mut sizes = Values::new();
        for (memory, &mask) in rewriter.parts(memory).into_iter().zip(&self.mask) {
            if rewriter.ty(memory).lanes().is_none() {
                sizes.push(size_of(rewriter, memory));
                continue;
            }
            sizes.extend(self.each_buffer(
                rewriter,
                memory,
                mask,
                &[self.lanes_of(scalar)],
                |builder, memory, _| {
                    let size = size_of(builder, memory);
                    Values::from_elem(self.splat(builder, size), 1)
                },
            ));
        }
        rewriter.set_parts(data.results[0], &sizes);
    }
}
