//! Lets each worker keep its own tally of a buffer that threads only add to, such as a histogram,
//! and add that in once it has run its tiles. Atomic updates from many cores fight over cache lines.
//!
//! Needs tidy vector code. Only the first elements of a buffer are tallied.

use std::collections::BTreeMap;

use raddle_ir::{
    Access, AtomicOp, Builder, Global, GlobalId, Inst, Module, Op, Region, Rewrite, Rewriter,
    Scalar, Space, Storage, Uses, Value, rewrite,
};

use crate::Target;

const MAX_ELEMENTS: u64 = 4096;

/// The updates that start from zero and may be regrouped.
const TALLIED: [AtomicOp; 4] = [AtomicOp::Add, AtomicOp::Or, AtomicOp::Xor, AtomicOp::UMax];

#[derive(Clone, Copy)]
struct Tally {
    op: AtomicOp,
    scalar: Scalar,
    /// Shared memory that no group clears.
    memory: GlobalId,
}

impl Tally {
    /// The buffer, and the worker's own tally of it.
    fn memories(self, builder: &mut Builder, buffer: GlobalId) -> (Value, Value) {
        (builder.global(buffer, Space::Device), builder.global(self.memory, Space::Shared))
    }
}

pub(crate) fn keep_tallies(module: &mut Module, target: &Target) {
    let (kernel, tiling) =
        (module.kernel.function, module.kernel.tiling.expect("gangs have been formed"));
    if target.aliasing || tiling.in_order {
        return;
    }
    let mut tallies = BTreeMap::new();
    for (buffer, (op, scalar)) in only_updated(module).unwrap_or_default() {
        let storage = Storage::Shared { size: MAX_ELEMENTS * scalar.size() };
        let memory = module.globals.push(Global { storage, ..module.globals[buffer].clone() });
        tallies.insert(buffer, Tally { op, scalar, memory });
    }
    if !tallies.is_empty() {
        let threads = tiling.tile.iter().product();
        let mut keeper =
            Keeper { tallies, lengths: BTreeMap::new(), threads, index: target.index() };
        module.functions[kernel] = rewrite(&module.functions[kernel], &mut keeper);
    }
}

/// The buffers that the kernel does nothing with but one kind of update, whose result it ignores.
/// `None` if a thread might find out otherwise how far the updates have got.
fn only_updated(module: &Module) -> Option<Vec<(GlobalId, (AtomicOp, Scalar))>> {
    let mut kinds = BTreeMap::<GlobalId, Option<(AtomicOp, Scalar)>>::new();
    for id in module.callees_first() {
        let function = &module.functions[id];
        if !function.ops().any(|op| matches!(op, Op::Update(_))) && id == module.kernel.function {
            return None;
        }
        let uses = Uses::of(function);
        for data in function.walk(function.body()).map(|inst| &function[inst]) {
            let kind = match data.op {
                Op::Fence => return None,
                Op::Update(op) if TALLIED.contains(&op) && id == module.kernel.function => {
                    (uses.count(data.results[0]) == 0)
                        .then(|| (op, function.scalar(data.results[0])))
                }
                Op::Read(_) | Op::Write(_) | Op::Update(_) => None,
                _ => continue,
            };
            let global = function.as_global(data.args[0])?;
            if module.globals[global].space() != Space::Device {
                continue;
            }
            let listens = matches!(data.op, Op::Update(_) | Op::Read(Access::Coherent));
            if listens && data.results.iter().any(|&result| uses.count(result) > 0) {
                return None;
            }
            kinds
                .entry(global)
                .and_modify(|known| *known = known.filter(|_| *known == kind))
                .or_insert(kind);
        }
    }
    Some(kinds.into_iter().filter_map(|(global, kind)| Some((global, kind?))).collect())
}

struct Keeper {
    tallies: BTreeMap<GlobalId, Tally>,
    /// How many elements of each buffer are tallied.
    lengths: BTreeMap<GlobalId, Value>,
    threads: u32,
    index: Scalar,
}

impl Keeper {
    /// Adding a tally in must not take longer than the threads did, so few threads keep few elements.
    fn start(&mut self, builder: &mut Builder) {
        let inputs = builder.inputs();
        let tiles = builder.op(Op::Sub, &[inputs[1], inputs[0]]);
        let tiles = builder.op_with(Op::UMin, tiles, MAX_ELEMENTS);
        let threads = builder.op_with(Op::Mul, tiles, self.threads.into());
        let most = builder.op_with(Op::UMin, threads, MAX_ELEMENTS);
        let most = builder.resize(most, self.index);
        for (&buffer, tally) in &self.tallies {
            let (memory, own) = tally.memories(builder, buffer);
            let size = builder.typed(Op::Size, &[memory], self.index.into());
            let length = builder.op_with(Op::UDiv, size, tally.scalar.size());
            let length = builder.op(Op::UMin, &[length, most]);
            let (yes, zero) = (builder.bool(true), builder.bits(tally.scalar, 0));
            builder.count_to(length, |builder, index| {
                builder.effect(Op::Write(Access::Plain), &[own, index, yes, zero])
            });
            self.lengths.insert(buffer, length);
        }
    }

    fn finish(&self, builder: &mut Builder) {
        for (&buffer, tally) in &self.tallies {
            let (memory, own) = tally.memories(builder, buffer);
            builder.count_to(self.lengths[&buffer], |builder, index| {
                let yes = builder.bool(true);
                let total =
                    builder.typed(Op::Read(Access::Plain), &[own, index, yes], tally.scalar.into());
                let counts = builder.op_with(Op::Ne, total, 0);
                builder.op(Op::Update(tally.op), &[memory, index, counts, total]);
            });
        }
    }
}

impl Rewrite for Keeper {
    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        if region == rewriter.old.body() {
            self.start(rewriter);
        }
        rewriter.walk(self, region);
    }

    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let buffer = data.args.first().and_then(|&memory| rewriter.old.as_global(memory));
        match (data.op, buffer.filter(|buffer| self.tallies.contains_key(buffer))) {
            (Op::Update(_), Some(buffer)) => {
                let args = rewriter.get_all(&data.args);
                let (index, guard, operand) = (args[1], args[2], args[3]);
                let scalar = rewriter.scalar(index);
                let length = rewriter.resize(self.lengths[&buffer], scalar);
                let ty = rewriter.ty(index).clone();
                let length = if ty.lanes().is_some() {
                    rewriter.typed(Op::Splat, &[length], ty)
                } else {
                    length
                };
                let is_kept = rewriter.op(Op::ULt, &[index, length]);
                let (own, kept) = (
                    rewriter.global(self.tallies[&buffer].memory, Space::Shared),
                    rewriter.op(Op::And, &[guard, is_kept]),
                );
                rewriter.op(data.op, &[own, index, kept, operand]);
                let direct = rewriter.op(Op::Xor, &[guard, kept]);
                rewriter.op(data.op, &[args[0], index, direct, operand]);
            }
            (Op::Return, _) => {
                self.finish(rewriter);
                rewriter.copy(self, inst);
            }
            _ => rewriter.copy(self, inst),
        }
    }
}
