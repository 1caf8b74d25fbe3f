//! What stands for a value of each shape, and conversions between shapes.

use raddle_ir::{Builder, Function, Op, Rewriter, Scalar, Type, Types, Value, Values};

use super::Vectoriser;
use super::affine::Segment;
use crate::cpu::shapes::Shape;

/// `op` on each pair of parts.
pub(super) fn zip(builder: &mut Builder, op: Op, a: &[Value], b: &[Value]) -> Values {
    a.iter().zip(b).map(|(&a, &b)| builder.op(op, &[a, b])).collect()
}

/// Whether any lane of any part is on.
pub(super) fn any(builder: &mut Builder, mask: &[Value]) -> Value {
    let either = merge(builder, mask);
    builder.op(Op::Any, &[either])
}

pub(super) fn merge(builder: &mut Builder, parts: &[Value]) -> Value {
    if let [only] = parts {
        return *only;
    }
    let halves = <[_; 2]>::from(parts.split_at(parts.len() / 2)).map(|half| merge(builder, half));
    builder.op(Op::Or, &halves)
}

/// The value where the mask is on, and zero elsewhere.
pub(super) fn or_zero(builder: &mut Builder, mask: Value, value: Value) -> Value {
    let zero = builder.zero(builder.ty(value).clone());
    builder.op(Op::Select, &[mask, value, zero])
}

impl Vectoriser<'_, '_> {
    pub(super) fn splat(&self, builder: &mut Builder, scalar: Value) -> Value {
        let ty = self.lanes_of(builder.scalar(scalar));
        builder.typed(Op::Splat, &[scalar], ty)
    }

    /// A part's mask with every lane on.
    pub(super) fn all_lanes(&self, builder: &mut Builder) -> Value {
        builder.bits(self.lanes_of(Scalar::Bool), 1)
    }

    /// A constant vector, from each lane's number in its part.
    pub(super) fn by_lane(
        &self,
        builder: &mut Builder,
        scalar: Scalar,
        bits: impl Fn(u32) -> u64,
    ) -> Value {
        builder.lanes(scalar, (0..self.gang.width).map(bits))
    }

    /// The lanes of a part that belong to its `position`th segment.
    pub(super) fn segment_mask(&self, builder: &mut Builder, position: usize) -> Value {
        self.by_lane(builder, Scalar::Bool, |lane| {
            u64::from((lane / self.gang.span()) as usize == position)
        })
    }

    /// One vector of a part's segments, each from the vector that has that segment's lanes.
    pub(super) fn blend(&self, builder: &mut Builder, segments: &[Value]) -> Value {
        (1..segments.len()).fold(segments[0], |blended, position| {
            let mask = self.segment_mask(builder, position);
            builder.op(Op::Select, &[mask, segments[position], blended])
        })
    }

    /// A value of any shape, as a vector for each part.
    pub(super) fn vectors(&self, rewriter: &mut Rewriter<'_>, value: Value) -> Values {
        (0..self.gang.parts()).map(|part| self.vector(rewriter, value, part)).collect()
    }

    pub(super) fn vector(&self, rewriter: &mut Rewriter<'_>, value: Value, part: usize) -> Value {
        match self.shapes.of(value) {
            Shape::Uniform => {
                let scalar = rewriter.get(value);
                self.splat(rewriter, scalar)
            }
            Shape::Affine(stride) => {
                self.spread(rewriter, &self.segments[value][self.gang.segments_of(part)], stride)
            }
            Shape::MostlyAffine(_) | Shape::Varying => rewriter.parts(value)[part],
        }
    }

    pub(super) fn spread(&self, builder: &mut Builder, segments: &[Segment], stride: i64) -> Value {
        let mut splats = Values::new();
        for (position, segment) in segments.iter().enumerate() {
            let repeats = position > 0 && segments[position - 1].base == segment.base;
            splats.push(if repeats {
                splats[position - 1]
            } else {
                self.splat(builder, segment.base)
            });
        }
        let (bases, span) = (self.blend(builder, &splats), self.gang.span());
        let scalar = builder.scalar(bases);
        if !scalar.is_int() {
            return bases;
        }
        let offset = |lane: u32| {
            segments[(lane / span) as usize].offset.wrapping_add(stride * i64::from(lane % span))
                as u64
        };
        let offsets = self.by_lane(builder, scalar, offset);
        builder.op(Op::Add, &[bases, offsets])
    }

    pub(super) fn mask_types(&self) -> impl Iterator<Item = Type> + use<> {
        std::iter::repeat_n(self.lanes_of(Scalar::Bool), self.gang.parts())
    }

    /// The types that carry a value into or out of a region or function.
    pub(super) fn types_for(&self, ty: &Type, shape: Shape) -> Types {
        match (shape, ty.scalar()) {
            (Shape::Uniform, _) => Types::from_elem(ty.clone(), 1),
            (Shape::Affine(_), _) => Types::from_elem(ty.clone(), self.gang.segments()),
            (_, scalar) => Types::from_elem(
                self.lanes_of(scalar.expect("memory is carried as its id")),
                self.gang.parts(),
            ),
        }
    }

    pub(super) fn carried_types(&self, old: &Function, values: &[Value]) -> Vec<Type> {
        values
            .iter()
            .flat_map(|&value| self.types_for(old.ty(value), self.shapes.of(value)))
            .collect()
    }

    /// A value in the form in which one of a wider shape is carried.
    pub(super) fn carried(
        &self,
        rewriter: &mut Rewriter<'_>,
        value: Value,
        shape: Shape,
    ) -> Values {
        match shape {
            Shape::Uniform => rewriter.parts(value),
            Shape::Affine(_) => self
                .segments_of(rewriter, value)
                .iter()
                .map(|segment| segment.first(rewriter))
                .collect(),
            _ => self.vectors(rewriter, value),
        }
    }

    /// The operands that carry `values` to the parameters or results `to`.
    pub(super) fn send(
        &self,
        rewriter: &mut Rewriter<'_>,
        values: &[Value],
        to: &[Value],
    ) -> Values {
        values
            .iter()
            .zip(to)
            .flat_map(|(&value, &to)| self.carried(rewriter, value, self.shapes.of(to)))
            .collect()
    }

    /// Sets old values from the new ones that carry them, and gives those left over.
    pub(super) fn receive<'v>(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        old: &[Value],
        mut new: &'v [Value],
    ) -> &'v [Value] {
        for &value in old {
            let shape = self.shapes.of(value);
            let (own, rest) = new.split_at(self.types_for(rewriter.old.ty(value), shape).len());
            match shape {
                Shape::Affine(_) => {
                    self.segments[value] = own.iter().map(|&base| Segment::sure(base)).collect()
                }
                _ => rewriter.set_parts(value, own),
            }
            new = rest;
        }
        new
    }
}
