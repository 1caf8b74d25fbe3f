//! Expands a probe of a convolution into loads and sums.
//!
//! Each probe is a function that gives the value and every derivative that the kernel allows. Its
//! body is built last, for just the parts that turn out to be wanted, so that they share their
//! loads and weights. Sums go axis by axis, and a row of samples is one load.

use std::collections::{BTreeMap, BTreeSet};

use raddle_ir::{Builder, FuncId, Global, GlobalId, Inlining, Module, Op, Scalar};
use raddle_ir::{Space, Span, Storage, Type, Unrolling, Value, Values};

use super::memory::{load_run, sizes_of};
use crate::kernel::Kernel;
use crate::tree::Border;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Convolution {
    pub samples: GlobalId,
    pub shape: GlobalId,
    pub dimension: usize,
    pub components: usize,
    pub border: Border,
    pub kernel: &'static Kernel,
}

/// One component of the image, differentiated some times along each of the image's own axes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sample {
    pub component: usize,
    pub orders: [u8; 3],
}

impl Sample {
    /// What is summed along an axis to give this: the same, differentiated only along earlier ones.
    fn below(mut self, axis: usize) -> Sample {
        self.orders[axis..].fill(0);
        self
    }
}

impl Convolution {
    /// What the function gives, in increasing order.
    pub fn parts(&self) -> Vec<Sample> {
        let most = |axis| if axis < self.dimension { self.kernel.continuity } else { 0 };
        let orders = (0..=most(0))
            .flat_map(|x| (0..=most(1)).flat_map(move |y| (0..=most(2)).map(move |z| [x, y, z])))
            .filter(|orders| orders.iter().sum::<u8>() <= self.kernel.continuity);
        let of = |component| orders.clone().map(move |orders| Sample { component, orders });
        (0..self.components).flat_map(of).collect()
    }
}

/// A call of a probe's function, which takes the position among the samples and the value outside.
pub struct Site {
    pub function: FuncId,
    pub convolution: Convolution,
    /// Whether the program has made sure that the position is inside.
    pub is_inside: bool,
    pub wanted: BTreeSet<Sample>,
}

impl Site {
    /// Gives the function its body.
    pub fn expand(&self, module: &mut Module) {
        let old = &module.functions[self.function];
        let mut b = Builder::replacing(old, &old.types(old.params(old.body())), &old.results);
        let (inputs, convolution) = (b.inputs(), self.convolution);
        let (position, outside) = inputs.split_at(convolution.dimension);
        let real = b.scalar(position[0]);
        let memory = b.global(convolution.samples, Space::Device);
        let samples = b.typed(Op::View, &[memory], Type::view(real.into()));
        let sizes = sizes_of(&mut b, convolution.shape, convolution.dimension);
        let mut stride = b.i32(convolution.components as u32);
        let axes = position.iter().zip(sizes).map(|(&index, size)| {
            let axis = self.axis(&mut b, index, size, stride);
            stride = b.op(Op::Mul, &[stride, size]);
            axis
        });
        let axes = axes.collect();
        let mut stencil = Stencil { site: self, module, real, samples, outside, axes };
        let sums = stencil.all_sums(&mut b);
        let mut results = vec![b.zero(real.into()); b.results.len()];
        let parts = convolution.parts();
        for (sample, sum) in self.wanted.iter().zip(sums) {
            results[parts.partition_point(|part| part < sample)] = sum;
        }
        b.effect(Op::Return, &results);
        module.functions[self.function] = b.finish();
        module.functions[self.function].inlining = Inlining::Always;
    }

    fn axis(&self, b: &mut Builder, index: Value, size: Value, stride: Value) -> Axis {
        let mut whole = b.op(Op::Floor, &[index]);
        let (fraction, real) = (b.op(Op::FSub, &[index, whole]), b.ty(index).clone());
        if !self.is_inside && self.convolution.border == Border::Wrap {
            // Any whole number of periods may go, so the quotient need not be exact.
            let (period, one) =
                (b.typed(Op::SToF, &[size], real.clone()), b.float(real.clone(), 1.0));
            let (frequency, back) = (b.op(Op::FDiv, &[one, period]), b.op(Op::FNeg, &[period]));
            let periods = b.op(Op::FMul, &[whole, frequency]);
            let periods = b.op(Op::Floor, &[periods]);
            whole = b.op(Op::MulAdd, &[periods, back, whole]);
        }
        if !self.is_inside {
            // This keeps the taps of a far position from wrapping round.
            let [low, high] = [-1e9, 1e9].map(|limit| b.float(real.clone(), limit));
            whole = b.op(Op::FMax, &[whole, low]);
            whole = b.op(Op::FMin, &[whole, high]);
        }
        let centre = b.typed(Op::FToS, &[whole], Type::I32);
        let first = b.op_with(Op::Sub, centre, (self.convolution.kernel.support() - 1).into());
        Axis { first, fraction, size, stride }
    }
}

#[derive(Clone, Copy)]
struct Axis {
    /// The index of the first tap.
    first: Value,
    fraction: Value,
    size: Value,
    /// In reals.
    stride: Value,
}

/// A place among the samples.
#[derive(Clone, Copy)]
struct Cursor {
    offset: Value,
    /// Whether it is in the image. `None` if every tap is, so that no border applies.
    is_within: Option<Value>,
}

type Sums = BTreeMap<Sample, Value>;

struct Stencil<'a> {
    site: &'a Site,
    module: &'a mut Module,
    real: Scalar,
    samples: Value,
    outside: &'a [Value],
    axes: Vec<Axis>,
}

impl Stencil<'_> {
    fn all_sums(&mut self, b: &mut Builder) -> Values {
        let (mut offset, mut fits) = (b.i32(0), b.bool(true));
        for &Axis { first, size, stride, .. } in &self.axes {
            let start = b.op(Op::Mul, &[first, stride]);
            offset = b.op(Op::Add, &[offset, start]);
            let spare = b.op_with(Op::Sub, size, (self.kernel().taps() - 1).into());
            let places = b.op_with(Op::SMax, spare, 0);
            let is_clear = b.op(Op::ULt, &[first, places]);
            fits = b.op(Op::And, &[fits, is_clear]);
        }
        let interior = Cursor { offset, is_within: None };
        if self.site.is_inside {
            return self.sums(b, self.axes.len(), interior).into_values().collect();
        }
        let (label, edge) = (b.label(), Cursor { offset: b.i32(0), is_within: Some(b.bool(true)) });
        let arms = [interior, edge].map(|cursor| {
            b.region(|b| {
                let sums: Values = self.sums(b, self.axes.len(), cursor).into_values().collect();
                b.effect(Op::Break(label), &sums);
            })
        });
        b.enclose(Op::If(label), &[fits], &arms, &vec![self.real.into(); self.site.wanted.len()])
    }

    fn kernel(&self) -> &'static Kernel {
        self.site.convolution.kernel
    }

    /// The sums over the first `count` axes that the wanted parts need.
    fn needed(&self, count: usize) -> BTreeSet<Sample> {
        self.site.wanted.iter().map(|sample| sample.below(count)).collect()
    }

    /// Sums over the first `count` axes. The last axis of a wide stencil, and all that is near a
    /// border, are left as loops, which keeps the code small.
    fn sums(&mut self, b: &mut Builder, count: usize, at: Cursor) -> Sums {
        match (count, at.is_within) {
            (0, _) => self.one_sample(b, at),
            (_, None) if count == 1 || self.kernel().taps() == 2 => {
                let weights = self.flat_weights(b, count);
                self.flat_sums(b, &weights, at.offset)
            }
            _ => self.looped_sums(b, count - 1, at),
        }
    }

    fn one_sample(&self, b: &mut Builder, at: Cursor) -> Sums {
        let parts = load_run(b, self.samples, at.offset, self.site.convolution.components);
        let part = |sample: Sample| match (self.outside.get(sample.component), at.is_within) {
            (Some(&other), Some(test)) => {
                (sample, b.op(Op::Select, &[test, parts[sample.component], other]))
            }
            _ => (sample, parts[sample.component]),
        };
        self.needed(0).into_iter().map(part).collect()
    }

    /// For each of the first `count` axes and each of its taps, the weight of each order.
    fn flat_weights(&self, b: &mut Builder, count: usize) -> Vec<Vec<Values>> {
        let mut weights = |axis: usize, tap| {
            let weight = |order| {
                let terms = self.kernel().weight(tap, order);
                let terms: Values = terms.iter().map(|&term| b.float(self.real, term)).collect();
                polynomial(b, &terms, self.axes[axis].fraction)
            };
            (0..=self.highest_order(axis)).map(weight).collect()
        };
        (0..count)
            .map(|axis| (0..self.kernel().taps()).map(|tap| weights(axis, tap)).collect())
            .collect()
    }

    fn highest_order(&self, axis: usize) -> u8 {
        self.site.wanted.iter().map(|sample| sample.orders[axis]).max().unwrap_or(0)
    }

    /// Sums over the axes that have weights, in straight code.
    fn flat_sums(&self, b: &mut Builder, weights: &[Vec<Values>], offset: Value) -> Sums {
        let (axis, components) = (weights.len() - 1, self.site.convolution.components);
        let run = if axis == 0 { components * weights[0].len() } else { 0 };
        let (row, mut sums) = (load_run(b, self.samples, offset, run), Sums::new());
        for (tap, weight) in weights[axis].iter().enumerate() {
            let inner = if axis == 0 {
                let part = |sample: Sample| (sample, row[tap * components + sample.component]);
                self.needed(0).into_iter().map(part).collect()
            } else {
                let distance = b.op_with(Op::Mul, self.axes[axis].stride, tap as u64);
                let offset = b.op(Op::Add, &[offset, distance]);
                self.flat_sums(b, &weights[..axis], offset)
            };
            self.accumulate(b, &mut sums, axis, weight, &inner);
        }
        sums
    }

    fn accumulate(
        &self,
        b: &mut Builder,
        sums: &mut Sums,
        axis: usize,
        weights: &[Value],
        inner: &Sums,
    ) {
        for sample in self.needed(axis + 1) {
            let (weight, value) =
                (weights[usize::from(sample.orders[axis])], inner[&sample.below(axis)]);
            let sum = match sums.get(&sample) {
                None => b.op(Op::FMul, &[weight, value]),
                Some(&sum) => b.op(Op::MulAdd, &[weight, value, sum]),
            };
            sums.insert(sample, sum);
        }
    }

    fn looped_sums(&mut self, b: &mut Builder, axis: usize, at: Cursor) -> Sums {
        let flat = at.is_within.is_none().then(|| self.flat_weights(b, axis));
        let (needed, label) = (self.needed(axis + 1), b.label());
        let mut first = vec![b.zero(self.real.into()); needed.len()];
        first.push(b.i32(0));
        let params = b.open(&b.types(&first));
        b.effect(Op::Unroll(Unrolling::Never), &[]);
        let (tap, mut sums) = (params[needed.len()], needed.iter().copied().zip(params).collect());
        let here = self.advance(b, self.axes[axis], tap, at);
        let inner = match &flat {
            Some(weights) => self.flat_sums(b, weights, here.offset),
            None => self.sums(b, axis, here),
        };
        let orders = 0..=self.highest_order(axis);
        let weights: Values = orders.map(|order| self.tabled_weight(b, axis, order, tap)).collect();
        self.accumulate(b, &mut sums, axis, &weights, &inner);
        let mut next: Values = sums.into_values().collect();
        let is_last = b.op_with(Op::Eq, tap, (self.kernel().taps() - 1).into());
        b.when(is_last, |b| b.effect(Op::Break(label), &next));
        next.push(b.op_with(Op::Add, tap, 1));
        b.effect(Op::Continue(label), &next);
        let (body, types) = (b.close(), b.types(&first[..needed.len()]));
        needed.into_iter().zip(b.enclose(Op::Loop(label), &first, &[body], &types)).collect()
    }

    /// Moves along an axis to a tap, or to the sample that stands for it.
    fn advance(&self, b: &mut Builder, axis: Axis, tap: Value, at: Cursor) -> Cursor {
        let (mut index, mut is_within) = (tap, None);
        if let Some(so_far) = at.is_within {
            index = b.op(Op::Add, &[axis.first, tap]);
            let is_here = b.op(Op::ULt, &[index, axis.size]);
            is_within = Some(b.op(Op::And, &[so_far, is_here]));
            index = bordered(b, self.site.convolution.border, index, axis.size);
        }
        let distance = b.op(Op::Mul, &[index, axis.stride]);
        Cursor { offset: b.op(Op::Add, &[at.offset, distance]), is_within }
    }

    /// The weight of a tap that is known only at run time.
    fn tabled_weight(&mut self, b: &mut Builder, axis: usize, order: u8, tap: Value) -> Value {
        let rows: Vec<_> =
            (0..self.kernel().taps()).map(|tap| self.kernel().weight(tap, order)).collect();
        let bytes = rows.concat().into_iter().flat_map(|term| {
            let bits = raddle_ir::eval::float_bits(self.real, term);
            bits.to_le_bytes().into_iter().take(self.real.size() as usize)
        });
        let (name, storage) = (self.kernel().name.into(), Storage::Constant(bytes.collect()));
        let (table, globals) =
            (Global { name, storage, span: Span::NONE }, &mut self.module.globals);
        let known = globals.iter().find(|(_, global)| **global == table).map(|(id, _)| id);
        let memory = b.global(known.unwrap_or_else(|| globals.push(table)), Space::Constant);
        let row_type = Type::array(self.real.into(), rows[0].len() as u32);
        let table = b.typed(Op::View, &[memory], Type::view(row_type));
        // This changes nothing, but shows that the row is there.
        let tap = b.op_with(Op::UMin, tap, rows.len() as u64 - 1);
        let row = b.op(Op::Element, &[table, tap]);
        let row = b.load(row);
        let terms = b.take_apart(row);
        polynomial(b, &terms, self.axes[axis].fraction)
    }
}

/// By Horner's rule, from the constant term and those above it.
fn polynomial(b: &mut Builder, terms: &[Value], x: Value) -> Value {
    let step = |sum, term| match b.as_bits(term) {
        Some(0) => b.op(Op::FMul, &[sum, x]),
        _ => b.op(Op::MulAdd, &[sum, x, term]),
    };
    terms.iter().copied().rev().reduce(step).expect("a polynomial has a term")
}

/// The index of the sample that stands for any index along an axis.
fn bordered(b: &mut Builder, border: Border, index: Value, size: Value) -> Value {
    match border {
        Border::Wrap => {
            let rest = b.op(Op::SRem, &[index, size]);
            let raised = b.op(Op::Add, &[rest, size]);
            b.op(Op::UMin, &[rest, raised])
        }
        Border::Mirror => {
            let period = b.op(Op::Add, &[size, size]);
            let (phase, last) =
                (bordered(b, Border::Wrap, index, period), b.op_with(Op::Sub, period, 1));
            let reflected = b.op(Op::Sub, &[last, phase]);
            b.op(Op::UMin, &[phase, reflected])
        }
        Border::Clamp | Border::Constant => {
            let (raised, last) = (b.op_with(Op::SMax, index, 0), b.op_with(Op::Sub, size, 1));
            b.op(Op::SMin, &[raised, last])
        }
    }
}
