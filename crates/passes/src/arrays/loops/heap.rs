//! Memory for the arrays that threads make: an arena for each operation of host code.
//!
//! A thread that finds it full stops. The host then repeats the operation with a larger one.
//! The arena counts in words of eight bytes. Its first two `i32`s are the words that have been
//! asked for, which may wrap, and the most that this count has been.

use raddle_ir::{
    Access, ArrayLoop, AtomicOp, Builder, Inst, Label, Op, Rewriter, Scalar, Type, Value, Values,
};

use super::stored::Stored;
use super::{Body, Lowering, Place};
use crate::arrays::work::with_inner;

const WORD: u64 = 8;
const FIRST_CAPACITY: u64 = 1 << 17;
/// Larger requests count as this, so that the count passes the capacity before it wraps.
const MAX_WORDS: u64 = 1 << 31;

#[derive(Clone, Copy)]
pub(super) struct Heap {
    memory: Value,
    /// In words, as an `i64`.
    capacity: Value,
    /// What a thread leaves to stop.
    exit: Option<Label>,
}

impl Heap {
    pub fn allocate(self, b: &mut Builder, element: &Type, sizes: &[Value]) -> Stored {
        let (size, bytes) = (element.size().max(1), MAX_WORDS * WORD);
        let count = sizes.iter().fold(b.bits(Type::I64, 1), |count, &size| {
            let size = b.resize(size, Scalar::I64);
            let size = b.op_with(Op::UMin, size, MAX_WORDS);
            let count = b.op(Op::Mul, &[count, size]);
            b.op_with(Op::UMin, count, MAX_WORDS)
        });
        // One more element leaves room to start at a multiple of the element's size.
        let padded = b.op_with(Op::Add, count, 1);
        let padded = b.op_with(Op::Mul, padded, size);
        let padded = b.op_with(Op::UMin, padded, bytes - WORD);
        let words = b.op_with(Op::UDiv, padded, WORD);
        let words = b.op_with(Op::Add, words, 1);
        let first = self.update(b, AtomicOp::Add, 0, words);
        let end = b.op(Op::Add, &[first, words]);
        let most = b.op_with(Op::UMin, end, u32::MAX.into());
        self.update(b, AtomicOp::UMax, 1, most);
        let is_full = b.op(Op::ULt, &[self.capacity, end]);
        b.when(is_full, |b| b.effect(Op::Break(self.exit.expect("a thread is being built")), &[]));

        let offset = b.op_with(Op::Mul, first, WORD);
        let offset = b.op_with(Op::Add, offset, size - 1);
        let start = b.op_with(Op::UDiv, offset, size);
        let start = b.resize(start, sizes.first().map_or(Scalar::I32, |&size| b.scalar(size)));
        Stored { memory: self.memory, start, sizes: sizes.into(), element: element.clone() }
    }

    fn update(self, b: &mut Builder, op: AtomicOp, index: u32, words: Value) -> Value {
        let args = [self.memory, b.i32(index), b.bool(true), b.resize(words, Scalar::I32)];
        let old = b.op(Op::Update(op), &args);
        b.resize(old, Scalar::I64)
    }
}

impl<'a> Lowering<'a> {
    /// Lowers an array operation, with an arena if it is host code's and its threads need one.
    pub(super) fn with_heap(&mut self, r: &mut Rewriter<'_>, inst: Inst, parts: ArrayLoop<'_>) {
        let (old, data) = (r.old, &r.old[inst]);
        let stores =
            |inner: Inst| old[inner].op.is_array_loop() && !matches!(old[inner].op, Op::Reduce(_));
        let results = if self.place == Place::Host && with_inner(old, inst).skip(1).any(stores) {
            if self.meter.inst(old, inst).acts {
                self.fail(
                    r.span,
                    "array code that prints or writes a buffer cannot also store arrays of its own",
                );
            }
            self.until_it_fits(r, inst, parts)
        } else {
            self.array_loop(r, inst, parts)
        };
        data.results.iter().zip(results).for_each(|(&old, parts)| r.set_parts(old, &parts));
    }

    fn until_it_fits(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        parts: ArrayLoop<'_>,
    ) -> Vec<Values> {
        let (label, first) = (r.label(), r.bits(Type::I64, FIRST_CAPACITY));
        let capacity = r.open(&[Type::I64])[0];
        let memory = r.allocate(&Type::I64, &[capacity]);
        let (header, always, one) = (r.i32(0), r.bool(true), r.i32(1));
        r.effect(Op::Write(Access::Plain), &[memory, header, always, one, one]);
        let outer = self.heap.replace(Heap { memory, capacity, exit: None });
        let mut results = self.array_loop(r, inst, parts);
        self.heap = outer;

        let most = r.typed(Op::Read(Access::Plain), &[memory, one, always], Type::I32);
        let most = r.resize(most, Scalar::I64);
        // Sizes and starts come from outside the loop, and pass through it all the same.
        let given: Values = results.iter().flatten().copied().collect();
        let fitted = r.op(Op::ULe, &[most, capacity]);
        r.when(fitted, |b| b.effect(Op::Break(label), &given));
        let (larger, is_hopeless) =
            (r.op_with(Op::Mul, most, 2), r.op_with(Op::Eq, most, u32::MAX.into()));
        let too_much = r.bits(Type::I64, u64::MAX);
        let larger = r.op(Op::Select, &[is_hopeless, too_much, larger]);
        r.effect(Op::Continue(label), &[larger]);
        let (region, types) = (r.close(), r.types(&given));
        let left = r.enclose(Op::Loop(label), &[first], &[region], &types);
        results.iter_mut().flatten().zip(left).for_each(|(part, value)| *part = value);
        results
    }

    /// Builds a thread's body, which ends early if it finds the arena full.
    pub(super) fn until_heap_is_full(&mut self, r: &mut Rewriter<'_>, body: Body<'_, 'a>) {
        let Some(heap) = &mut self.heap else { return body(self, r, &[]) };
        let label = *heap.exit.insert(r.label());
        r.open(&[]);
        body(self, r, &[]);
        r.effect(Op::Break(label), &[]);
        let region = r.close();
        r.enclose(Op::Block(label), &[], &[region], &[]);
    }
}
