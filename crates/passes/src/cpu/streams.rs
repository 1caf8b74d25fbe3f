//! Speeds up a kernel that runs through buffers too large for the cache.
//!
//! Needs tidy vector code. A vector access that moves steadily forward gets a `prefetch`, since the
//! processor's own looks too short a way ahead. Whole lines of a buffer that is only written go
//! past the cache, which saves reading them first.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Access, Builder, Effect, Function, GlobalId, Inst, InstData, Isa, Module, Op, Region, Rewrite,
    Rewriter, Scalar, Space, Type, Value, rewrite,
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

/// Buffers that together are smaller than this may well stay in the cache, for the next launch.
const LEAST_STREAMED_BYTES: u64 = 48 << 20;

pub(crate) fn stream(module: &mut Module, target: &Target) {
    let kernel = &module.functions[module.kernel.function];
    let mut buffers = kernel.globals();
    buffers.retain(|&id| module.globals[id].space() == Space::Device);
    let gang = Gang::of(module, target);
    let can_bypass = gang.columns >= 16 && target.isa != Isa::Neon && !target.aliasing;
    let only_written =
        if can_bypass { only_written(module, buffers.clone()) } else { BTreeSet::new() };
    let mut streamer = Streamer {
        target,
        gang,
        buffers,
        only_written,
        steps: SecondaryMap::new(),
        depth: 0,
        prefetched: FxHashSet::default(),
        writes: Vec::new(),
    };
    module.functions[module.kernel.function] = rewrite(kernel, &mut streamer);
}

fn only_written(module: &Module, mut buffers: BTreeSet<GlobalId>) -> BTreeSet<GlobalId> {
    for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
        for data in function.walk(function.body()).map(|inst| &function[inst]) {
            match (data.op, data.args.first().and_then(|&memory| function.as_global(memory))) {
                // Such writes are weakly ordered, so no other thread may be counting on them.
                (op, _) if op.effect() == Effect::Synchronises && op != Op::Barrier => {
                    buffers.clear()
                }
                (Op::Read(_), Some(read)) => _ = buffers.remove(&read),
                _ => {}
            }
        }
    }
    buffers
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

struct Streamer<'a> {
    target: &'a Target,
    gang: Gang,
    buffers: BTreeSet<GlobalId>,
    only_written: BTreeSet<GlobalId>,
    steps: SecondaryMap<Value, Step>,
    /// How many loops are open.
    depth: usize,
    /// The lines, by memory and base, that this region has asked for.
    prefetched: FxHashSet<(Value, Value, i64)>,
    /// Writes that are held back so as to share one test.
    writes: Vec<Inst>,
}

impl Streamer<'_> {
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

    fn vector_bytes(&self) -> u64 {
        u64::from(4 * self.target.isa.lanes())
    }

    fn may_bypass(&self, function: &Function, data: &InstData) -> bool {
        let (Op::Write(Access::Plain), &[memory, index, _, value]) = (data.op, &data.args[..])
        else {
            return false;
        };
        function.as_global(memory).is_some_and(|buffer| self.only_written.contains(&buffer))
            && function.ty(index).lanes().is_none()
            && function.ty(value).size() >= self.vector_bytes()
    }

    fn is_large(&self, builder: &mut Builder) -> Value {
        let total = self.buffers.iter().fold(builder.bits(Type::I64, 0), |total, &buffer| {
            let memory = builder.global(buffer, Space::Device);
            let size = builder.typed(Op::Size, &[memory], Type::I64);
            builder.op(Op::Add, &[total, size])
        });
        let least = if self.target.streaming { 0 } else { LEAST_STREAMED_BYTES };
        let least = builder.bits(Type::I64, least);
        builder.op(Op::ULe, &[least, total])
    }

    fn flush(&mut self, rewriter: &mut Rewriter<'_>) {
        if self.writes.is_empty() {
            return;
        }
        let (old, alignment) = (rewriter.old, self.vector_bytes());
        let writes: Vec<_> = self.writes.drain(..).map(|write| &old[write]).collect();
        let (mut address_bits, mut tested) = (rewriter.bits(Type::I64, 0), FxHashSet::default());
        for InstData { args, .. } in &writes {
            let ((base, offset), size) = (old.split_constant(args[1]), old.scalar(args[3]).size());
            if tested.insert((args[0], base, size, (offset as u64).wrapping_mul(size) % alignment))
            {
                let (memory, index) = (rewriter.get(args[0]), rewriter.get(args[1]));
                let (start, index) =
                    (rewriter.op(Op::Locate, &[memory]), rewriter.resize(index, Scalar::I64));
                let offset = rewriter.op_with(Op::Shl, index, size.ilog2().into());
                let address = rewriter.op(Op::Add, &[start, offset]);
                address_bits = rewriter.op(Op::Or, &[address_bits, address]);
            }
        }
        let skew = rewriter.op_with(Op::And, address_bits, alignment - 1);
        let conditions = [self.is_large(rewriter), rewriter.op_with(Op::Eq, skew, 0)];
        let mut bypasses = rewriter.op(Op::And, &conditions);
        let operands: Vec<_> = writes.iter().map(|write| rewriter.get_all(&write.args)).collect();
        for args in &operands {
            let is_whole = rewriter.op(Op::All, &[args[2]]);
            bypasses = rewriter.op(Op::And, &[bypasses, is_whole]);
        }
        let label = rewriter.label();
        let past_cache = rewriter.region(|builder| {
            for mut args in operands.iter().cloned() {
                args[2] = builder.bits(builder.ty(args[2]).clone(), 1);
                builder.effect(Op::Write(Access::Streaming), &args);
            }
            builder.effect(Op::Break(label), &[]);
        });
        rewriter.open(&[]);
        for (write, args) in writes.into_iter().zip(&operands) {
            self.prefetch(rewriter, write);
            rewriter.effect(write.op, args);
        }
        rewriter.effect(Op::Break(label), &[]);
        let through_cache = rewriter.close();
        rewriter.enclose(Op::If(label), &[bypasses], &[past_cache, through_cache], &[]);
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

impl Rewrite for Streamer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if self.may_bypass(old, data) {
            return self.writes.push(inst);
        }
        if data.op.effect() != Effect::Pure {
            self.flush(rewriter);
        }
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
