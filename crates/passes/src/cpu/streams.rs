//! Stores whole lines of a buffer that is only written past the cache, which saves reading them
//! first, in a launch whose buffers are too large to stay there.
//!
//! Needs tidy vector code.

use std::collections::BTreeSet;

use raddle_ir::{
    Access, Builder, Effect, Function, GlobalId, Inst, InstData, Isa, Module, Op, Rewrite,
    Rewriter, Scalar, Space, Type, Value, Values, rewrite,
};
use rustc_hash::FxHashSet;

use super::gang::Gang;
use crate::Target;

/// Buffers that together are smaller than this may well stay in the cache, for the next launch.
const LEAST_STREAMED_BYTES: u64 = 48 << 20;

pub(crate) fn stream(module: &mut Module, target: &Target) {
    let kernel = &module.functions[module.kernel.function];
    let mut buffers = kernel.globals();
    buffers.retain(|&id| module.globals[id].space() == Space::Device);
    if Gang::of(module, target).columns < 16 || target.isa == Isa::Neon || target.aliasing {
        return;
    }
    let only_written = only_written(module, buffers.clone());
    let mut streamer = Streamer { target, buffers, only_written, writes: Vec::new() };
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

struct Streamer<'a> {
    target: &'a Target,
    buffers: BTreeSet<GlobalId>,
    only_written: BTreeSet<GlobalId>,
    /// Writes that are held back so as to share one test.
    writes: Vec<Inst>,
}

impl Streamer<'_> {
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
        let least = if self.target.as_if_large { 0 } else { LEAST_STREAMED_BYTES };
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
        let write = |access| {
            let operands = &operands;
            move |builder: &mut Builder| {
                for mut args in operands.iter().cloned() {
                    if access == Access::Streaming {
                        args[2] = builder.bits(builder.ty(args[2]).clone(), 1);
                    }
                    builder.effect(Op::Write(access), &args);
                }
                Values::new()
            }
        };
        rewriter.if_else(bypasses, write(Access::Streaming), write(Access::Plain));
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
        rewriter.copy(self, inst);
    }
}
