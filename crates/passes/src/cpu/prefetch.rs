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
use super::loops::Trip;
use super::pattern::is_in;
use crate::Target;

const LINE_BYTES: i64 = 64;

/// About what a core consumes in the time that memory takes to answer.
const AHEAD_BYTES: i64 = 4096;

/// An access that leaps by more elements than this is left to the processor.
const MAX_STEP: i64 = 1 << 16;

/// One that moves by no more than this wants few new lines.
const MAX_SLIDE: i64 = 4;

pub(crate) fn prefetch(module: &mut Module, target: &Target) {
    let (gang, kernel) = (Gang::of(module, target), &mut module.functions[module.kernel.function]);
    let mut steps = Steps::default();
    steps.region(kernel, kernel.body(), 0);
    *kernel =
        rewrite(kernel, &mut Prefetcher { gang, steps: steps.0, prefetched: Default::default() });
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

impl Step {
    /// Whether an index creeps over the same lines, as a filter's window does.
    fn slides(self) -> bool {
        self.depth > 1 && self.factor.is_none() && self.size.is_some_and(|size| size <= MAX_SLIDE)
    }
}

#[derive(Default)]
struct Steps(SecondaryMap<Value, Step>);

impl Steps {
    /// `open` is how many loops are around the region.
    fn region(&mut self, function: &Function, region: Region, open: usize) {
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            let inner = open + usize::from(matches!(data.op, Op::Loop(_)));
            if inner > open {
                let (body, exit) = (data.regions[0], function.exit(data.regions[0]));
                for (position, &param) in function.params(body).iter().enumerate() {
                    let next =
                        exit.args.get(position).filter(|_| matches!(exit.op, Op::Continue(_)));
                    let next = next.map(|&next| function.split_constant(next));
                    let size = next.filter(|(base, _)| *base == param).map(|(_, size)| size);
                    self.0[param] = Step { depth: inner, size, factor: None };
                }
            }
            data.regions.iter().for_each(|&region| self.region(function, region, inner));
            let step = self.step(function, data, open);
            data.results.iter().for_each(|&result| self.0[result] = step);
        }
    }

    fn step(&self, function: &Function, data: &InstData, open: usize) -> Step {
        let depth = data.args.iter().map(|&arg| self.0[arg].depth).max().unwrap_or(0);
        let of = |position: usize| match self.0[data.args[position]] {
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
                (self.0[factor].depth < depth).then_some((size, Some(factor)))
            }),
            Op::Shl => scaled(1 << (constant()? & 31)),
            Op::ZExt | Op::SExt | Op::Narrow => of(0),
            _ => None,
        };
        let is_pure = data.op.effect() == Effect::Pure || is_in(function, data, Space::Uniform);
        let (size, factor) = growth().unzip();
        Step { depth: if is_pure { depth } else { open }, size, factor: factor.flatten() }
    }
}

struct Prefetcher {
    gang: Gang,
    steps: SecondaryMap<Value, Step>,
    /// The lines, by memory and base, that this region has asked for.
    prefetched: FxHashSet<(Value, Value, i64)>,
}

impl Prefetcher {
    /// Asks for the lines that a consecutive access will want some trips after `new_index`.
    fn prefetch(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        access: &InstData,
        new_index: impl FnOnce(&mut Rewriter<'_>) -> Option<Value>,
    ) -> Option<()> {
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
        let ((base, offset), new_index) = (old.split_constant(index), new_index(rewriter)?);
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
            let (memory, later) =
                (rewriter.get(memory), rewriter.op(Op::Add, &[new_index, distance]));
            let later = rewriter.op_with(Op::Add, later, (within / bytes) as u64);
            rewriter.effect(Op::Prefetch(bytes as u32), &[memory, later]);
        }
        Some(())
    }

    /// Asks once, before a loop, on behalf of the accesses that would ask for the same lines in it.
    fn ahead_of(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let (old, body) = (rewriter.old, data.regions[0]);
        let carried = old.params(body).iter().copied().zip(rewriter.get_all(&data.args));
        let (mut trip, mut depth) = (Trip::new(data, carried), None);
        for (&counter, &first) in old.params(body).iter().zip(&data.args) {
            depth = Some(self.steps[counter].depth);
            if self.steps[counter].size == Some(1) && old.as_const(first).is_none() {
                prefetch_run(rewriter, body, counter, first);
            }
        }
        for access in old.walk(body).map(|inst| &old[inst]).filter(|data| is_plain(data)) {
            let (index, step) = (access.args[1], self.steps[access.args[1]]);
            if step.slides() && Some(step.depth) == depth && old.as_global(access.args[0]).is_some()
            {
                self.prefetch(rewriter, access, |rewriter| trip.value(rewriter, index));
            }
        }
    }
}

fn is_plain(data: &InstData) -> bool {
    matches!(data.op, Op::Read(Access::Plain) | Op::Write(Access::Plain))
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
        let data = &rewriter.old[inst];
        if is_plain(data) && !self.steps[data.args[1]].slides() {
            self.prefetch(rewriter, data, |rewriter| Some(rewriter.get(data.args[1])));
        } else if let Op::Loop(_) = data.op {
            self.ahead_of(rewriter, data);
        }
        rewriter.copy(self, inst);
    }

    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let outer = std::mem::take(&mut self.prefetched);
        rewriter.walk(self, region);
        self.prefetched = outer;
    }
}
