//! Gathers of a stencil's rows, whose indices differ only by what is the same for every thread.
//!
//! Such a gather loads each lane's run by itself, and taking the indices out of their vector is a
//! third of its time. Where every running lane is in bounds, the rows share that work.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Access, Builder, Function, InstData, Op, Region, Rewriter, Space, Type, Value, Values,
};

use super::Vectoriser;
use super::memory::Part;
use super::values::{any, merge, zip};
use crate::cpu::gang::Gang;
use crate::cpu::loops::is_outside;
use crate::cpu::pattern::{Pattern, is_in};
use crate::cpu::shapes::{Shape, Shapes};

/// A shorter run is gathered by one instruction.
const SHORTEST_RUN: usize = 3;

/// With fewer rows than this, the tests cost more than is saved.
const FEWEST_ROWS: u32 = 4;

/// An *origin* is the part of an index that differs between threads.
#[derive(Default)]
pub(super) struct Stencils {
    rows: SecondaryMap<Value, u32>,
    /// For each row's first result.
    origins: SecondaryMap<Value, Option<Value>>,
}

impl Stencils {
    pub(super) fn of(function: &Function, shapes: &Shapes, gang: Gang) -> Stencils {
        let mut stencils = Stencils::default();
        // Narrower machines have no gather instruction for the lanes that stray.
        if gang.width >= 8 {
            stencils.find(function, shapes, gang, function.body(), None);
        }
        stencils
    }

    /// `steady` is the loop whose body this is, if it keeps all its lanes.
    fn find(
        &mut self,
        function: &Function,
        shapes: &Shapes,
        gang: Gang,
        region: Region,
        steady: Option<&InstData>,
    ) {
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            if is_row(function, shapes, data)
                && Pattern::of(function, shapes, gang, data) == Pattern::Gathered
            {
                let origin = origin(function, shapes, data.args[1]);
                let repeats = steady.is_some_and(|around| is_outside(function, around, origin));
                let is_varying = shapes.of(origin) == Shape::Varying;
                self.rows[origin] += if repeats { FEWEST_ROWS } else { is_varying.into() };
                self.origins[data.results[0]] = Some(origin);
            }
            let keeps_lanes = matches!(data.op, Op::Loop(label)
                if !shapes.is_divergent(label) && !shapes.is_leaky(label));
            for &inner in &data.regions {
                self.find(function, shapes, gang, inner, keeps_lanes.then_some(data));
            }
        }
    }
}

fn is_row(function: &Function, shapes: &Shapes, data: &InstData) -> bool {
    data.op == Op::Read(Access::Plain)
        && is_in(function, data, Space::Device)
        && shapes.of(data.args[0]) == Shape::Uniform
        && data.results.len() >= SHORTEST_RUN
        && function.ty(data.results[0]).size() == 4
        && *function.ty(data.args[1]) == Type::I32
}

/// If an index is a sum with a uniform term: the other term, and that one.
fn terms(function: &Function, shapes: &Shapes, index: Value) -> Option<[Value; 2]> {
    let (Op::Add, &[a, b]) = function.expression(index)? else { return None };
    [[a, b], [b, a]].into_iter().find(|&[_, term]| shapes.of(term) == Shape::Uniform)
}

fn origin(function: &Function, shapes: &Shapes, mut index: Value) -> Value {
    while let Some([rest, _]) = terms(function, shapes, index) {
        index = rest;
    }
    index
}

impl Vectoriser<'_, '_> {
    /// The results of a read, by part, if it is a row of a stencil.
    pub(super) fn stencil_row(
        &self,
        rewriter: &mut Rewriter<'_>,
        read: &InstData,
        parts: &[Part],
    ) -> Option<Vec<Values>> {
        let origin = self.stencils.origins[*read.results.first()?];
        let origin = origin.filter(|&origin| self.stencils.rows[origin] >= FEWEST_ROWS)?;
        let (mut offset, mut index) = (rewriter.i32(0), read.args[1]);
        while let Some([rest, term]) = terms(rewriter.old, &self.shapes, index) {
            let term = rewriter.get(term);
            (offset, index) = (rewriter.op(Op::Add, &[offset, term]), rest);
        }
        let offset = self.splat(rewriter, offset);
        let [origins, indices] = [origin, read.args[1]].map(|value| self.vectors(rewriter, value));
        let origins = self.with_idle_lanes_filled(rewriter, &origins);

        let masks: Values = parts.iter().map(|part| part.mask).collect();
        let strays = zip(rewriter, Op::Xor, &masks, &self.mask);
        let strays = merge(rewriter, &strays);
        let any_strays = rewriter.op(Op::Any, &[strays]);
        let conditions = [rewriter.not(any_strays), any(rewriter, &self.mask)];
        let is_regular = rewriter.op(Op::And, &conditions);
        let is_regular = rewriter.op(Op::Usually, &[is_regular]);

        let together = |builder: &mut Builder| {
            let row = |(part, origin): (&Part, Value)| {
                let (index, all) =
                    (builder.op(Op::Add, &[origin, offset]), self.all_lanes(builder));
                part.emit(builder, index, all, &[], &part.results)
            };
            parts.iter().zip(origins).flat_map(row).collect()
        };
        let word_by_word = |builder: &mut Builder| {
            let mut words = Values::new();
            for (part, index) in parts.iter().zip(indices) {
                for word in 0..part.results.len() {
                    let index = builder.op_with(Op::Add, index, word as u64);
                    words.extend(part.emit(builder, index, part.mask, &[], part.one_result()));
                }
            }
            words
        };
        let results = rewriter.if_else(is_regular, together, word_by_word);
        Some(results.chunks(read.results.len()).map(Values::from).collect())
    }

    /// Gives idle lanes the value of a running one, whose reads are as safe for them.
    fn with_idle_lanes_filled(&self, builder: &mut Builder, parts: &[Value]) -> Values {
        let mut fill = None;
        for (&lanes, &mask) in parts.iter().zip(&self.mask) {
            let bits = builder.op(Op::MaskBits, &[mask]);
            let first = builder.op(Op::TrailingZeros, &[bits]);
            let (first, is_running) = (self.splat(builder, first), builder.op(Op::Any, &[mask]));
            let own = builder.op(Op::Permute, &[first, lanes]);
            fill =
                Some(fill.map_or(own, |other| builder.op(Op::Select, &[is_running, own, other])));
        }
        let filled = |(&lanes, &mask)| {
            let filled = builder.op(Op::Select, &[mask, lanes, fill.unwrap_or(lanes)]);
            builder.op(Op::Apart, &[filled])
        };
        parts.iter().zip(&self.mask).map(filled).collect()
    }
}
