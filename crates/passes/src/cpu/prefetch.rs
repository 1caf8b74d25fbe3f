//! Asks ahead for the lines that an access moving steadily through a buffer will want, since the
//! processor's own prefetching looks too short a way.
//!
//! Needs tidy vector code.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Access, Effect, Function, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Space, Value,
    rewrite,
};
use rustc_hash::FxHashSet;

use super::gang::Gang;
use super::pattern::is_in;
use crate::Target;

const LINE_BYTES: i64 = 64;

/// About what a core consumes in the time that memory takes to answer.
const AHEAD_BYTES: i64 = 4096;

/// An access that leaps by more elements than this is left to the processor.
const MAX_STEP: i64 = 1 << 16;

pub(crate) fn prefetch(module: &mut Module, target: &Target) {
    let (steps, depth, prefetched) = Default::default();
    let mut prefetcher = Prefetcher { gang: Gang::of(module, target), steps, depth, prefetched };
    let kernel = &mut module.functions[module.kernel.function];
    *kernel = rewrite(kernel, &mut prefetcher);
}

/// How much an integer grows on each trip of the innermost loop in which it changes.
#[derive(Clone, Copy, Default)]
struct Step {
    /// That loop's depth, or 0 for none.
    depth: usize,
    size: Option<i64>,
    /// A value from outside the loop by which the size is multiplied, such as a row's length.
    factor: Option<Value>,
}

struct Prefetcher {
    gang: Gang,
    steps: SecondaryMap<Value, Step>,
    /// How many loops are open.
    depth: usize,
    /// The lines, by memory and base, that this region has asked for.
    prefetched: FxHashSet<(Value, Value, i64)>,
}

impl Prefetcher {
    fn step(&self, function: &Function, data: &InstData) -> Step {
        let depth = data.args.iter().map(|&arg| self.steps[arg].depth).max().unwrap_or(0);
        let of = |position: usize| match self.steps[data.args[position]] {
            step if step.depth < depth => Some((0, None)),
            step => Some((step.size?, step.factor)),
        };
        let constant = || {
            function.as_bits(data.args[1]).map(|bits| function.scalar(data.args[1]).signed(bits))
        };
        let scaled =
            |by: i64| of(0).and_then(|(size, factor)| Some((size.checked_mul(by)?, factor)));
        let growth = || match data.op {
            Op::Add | Op::Sub => {
                let ((a, first), (b, second)) = (of(0)?, of(1)?);
                let size = if data.op == Op::Add { a.checked_add(b) } else { a.checked_sub(b) };
                (a == 0 || b == 0 || first == second).then_some((size?, first.or(second)))
            }
            Op::Mul if let Some(constant) = constant() => scaled(constant),
            Op::Mul => [(0, 1), (1, 0)].into_iter().find_map(|(moving, fixed)| {
                let ((size, None), factor) = (of(moving)?, data.args[fixed]) else { return None };
                (self.steps[factor].depth < depth).then_some((size, Some(factor)))
            }),
            Op::Shl => scaled(1 << (constant()? & 31)),
            Op::ZExt | Op::SExt | Op::Narrow => of(0),
            _ => None,
        };
        let is_pure = data.op.effect() == Effect::Pure || is_in(function, data, Space::Uniform);
        let (size, factor) = growth().unzip();
        Step { depth: if is_pure { depth } else { self.depth }, size, factor: factor.flatten() }
    }

    /// Asks for the lines that a consecutive access will want some trips later.
    fn prefetch(&mut self, rewriter: &mut Rewriter<'_>, access: &InstData) -> Option<()> {
        let (old, memory, index) = (rewriter.old, access.args[0], access.args[1]);
        let ty = old.ty(*access.results.first().or(access.args.get(3))?);
        let is_consecutive = ty.lanes().is_some() && old.ty(index).lanes().is_none();
        (is_consecutive && is_in(old, access, Space::Device)).then_some(())?;
        let (bytes, Step { size, factor, .. }) = (ty.scalar()?.size() as i64, self.steps[index]);
        let size = size.filter(|size| (1..=MAX_STEP).contains(size))?;
        // What a gang takes of each step tells how long a trip lasts. One that walks down a column
        // has all its rows to wait for.
        let taken = match factor {
            Some(_) => i64::from(self.gang.lanes()),
            None if self.steps[index].depth == 1 => size,
            None => size.min(self.gang.columns.into()),
        };
        let ahead = size * (AHEAD_BYTES as u64).div_ceil((taken * bytes) as u64).max(2) as i64;
        let (base, offset) = old.split_constant(index);
        for within in (0..ty.size() as i64).step_by(LINE_BYTES as usize) {
            let line = offset.wrapping_mul(bytes).max(0).wrapping_add(within) / LINE_BYTES;
            if !self.prefetched.insert((memory, base, line)) {
                continue;
            }
            let mut distance = rewriter.bits(old.ty(index).clone(), ahead as u64);
            if let Some(factor) = factor {
                let factor = rewriter.get(factor);
                let factor = rewriter.resize(factor, old.scalar(index));
                distance = rewriter.op(Op::Mul, &[factor, distance]);
            }
            let (memory, index) = (rewriter.get(memory), rewriter.get(index));
            let later = rewriter.op(Op::Add, &[index, distance]);
            let later = rewriter.op_with(Op::Add, later, (within / bytes) as u64);
            rewriter.effect(Op::Prefetch(bytes as u32), &[memory, later]);
        }
        Some(())
    }
}

/// A scalar loop over a short run, such as a sparse matrix's row, asks ahead once, before it starts.
fn prefetch_run(rewriter: &mut Rewriter<'_>, body: Region, counter: Value, first: Value) {
    let old = rewriter.old;
    let insts = old.insts(body).iter().map(|&inst| &old[inst]);
    for read in insts.filter(|data| data.op == Op::Read(Access::Plain)) {
        let (memory, ty) = (read.args[0], old.ty(read.results[0]));
        let is_buffer = old.as_global(memory).is_some() && is_in(old, read, Space::Device);
        if is_buffer && read.args[1] == counter && ty.lanes().is_none() {
            for ahead in [AHEAD_BYTES, AHEAD_BYTES + LINE_BYTES] {
                let (memory, first) = (rewriter.get(memory), rewriter.get(first));
                let index = rewriter.op_with(Op::Add, first, ahead as u64 / ty.size());
                rewriter.effect(Op::Prefetch(ty.size() as u32), &[memory, index]);
            }
        }
    }
}

impl Rewrite for Prefetcher {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if matches!(data.op, Op::Read(Access::Plain) | Op::Write(Access::Plain)) {
            self.prefetch(rewriter, data);
        }
        let outer = self.depth;
        if let Op::Loop(_) = data.op {
            let (body, exit) = (data.regions[0], old.exit(data.regions[0]));
            self.depth += 1;
            for (position, &param) in old.params(body).iter().enumerate() {
                let next = exit.args.get(position).filter(|_| matches!(exit.op, Op::Continue(_)));
                let next =
                    next.map(|&next| old.split_constant(next)).filter(|(base, _)| *base == param);
                if next.is_some_and(|(_, size)| size == 1)
                    && rewriter.old.as_const(data.args[position]).is_none()
                {
                    prefetch_run(rewriter, body, param, data.args[position]);
                }
                self.steps[param] =
                    Step { depth: self.depth, size: next.map(|(_, size)| size), factor: None };
            }
        }
        rewriter.copy(self, inst);
        self.depth = outer;
        let step = self.step(old, data);
        data.results.iter().for_each(|&result| self.steps[result] = step);
    }

    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let outer = std::mem::take(&mut self.prefetched);
        rewriter.walk(self, region);
        self.prefetched = outer;
    }
}
