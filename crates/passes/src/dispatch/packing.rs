//! Generates the functions that move a value into an any-value and out again.

use raddle_ir::{AnyValue, Builder, Function, Inlining, Op, Scalar, Type, Value, Values};

use crate::lower::words::{from_words, to_words};

/// `(type id, table id, value) -> any-value`. What does not fit is left out, and the rest is zero.
pub(super) fn packer(layout: &AnyValue, ty: &Type) -> Function {
    let mut b = Builder::new("pack", &[Type::I32, Type::I32, ty.clone()], &[layout.ty()]);
    let (inputs, zero) = (b.inputs(), b.i32(0));
    let mut words = vec![zero; layout.words as usize];
    let mut handles: Values = layout.handles.iter().map(|ty| b.zero(ty.clone())).collect();
    let mut slots = Slots::of(layout);
    for (value, (leaf, offset)) in b.take_apart(inputs[2]).into_iter().zip(ty.leaf_layout()) {
        if leaf.scalar().is_none() {
            slots.take(&leaf).into_iter().for_each(|slot| handles[slot] = value);
            continue;
        }
        for (word, part) in words.iter_mut().skip(offset as usize / 4).zip(to_words(&mut b, value))
        {
            let placed = b.op_with(Op::Shl, part, offset % 4 * 8);
            *word = b.op(Op::Or, &[*word, placed]);
        }
    }
    let mut header = [zero; AnyValue::WORDS as usize];
    header[AnyValue::TYPE_ID as usize] = inputs[0];
    header[AnyValue::TABLE_ID as usize] = inputs[1];
    let packed = b.put_together(&layout.ty(), &mut header.into_iter().chain(words).chain(handles));
    finish(b, packed)
}

/// `any-value -> value`, for a type that the layout has room for.
pub(super) fn unpacker(layout: &AnyValue, ty: &Type) -> Function {
    let mut b = Builder::new("unpack", &[layout.ty()], std::slice::from_ref(ty));
    let packed = b.inputs()[0];
    let [words, handles] =
        [AnyValue::WORDS, AnyValue::HANDLES].map(|at| b.op(Op::Extract(at), &[packed]));
    let mut slots = Slots::of(layout);
    let leaf = |(leaf, offset): (Type, u64)| match leaf.scalar() {
        Some(scalar) => scalar_at(&mut b, words, offset, scalar),
        None => b.op(Op::Extract(slots.take(&leaf).expect("there is room") as u32), &[handles]),
    };
    let leaves: Vec<_> = ty.leaf_layout().into_iter().map(leaf).collect();
    let value = b.put_together(ty, &mut leaves.into_iter());
    finish(b, value)
}

fn scalar_at(b: &mut Builder, words: Value, offset: u64, scalar: Scalar) -> Value {
    let word = |at: u64| {
        let word = b.op(Op::Extract(at as u32), &[words]);
        b.op_with(Op::LShr, word, offset % 4 * 8)
    };
    let parts: Values = (offset / 4..(offset + scalar.size()).div_ceil(4)).map(word).collect();
    from_words(b, &parts, scalar)
}

fn finish(mut b: Builder, result: Value) -> Function {
    b.effect(Op::Return, &[result]);
    let mut function = b.finish();
    function.inlining = Inlining::Always;
    function
}

/// The places for views and pointers that a value has not used yet.
struct Slots<'a>(Vec<Option<&'a Type>>);

impl<'a> Slots<'a> {
    fn of(layout: &'a AnyValue) -> Self {
        Slots(layout.handles.iter().map(Some).collect())
    }

    fn take(&mut self, ty: &Type) -> Option<usize> {
        self.0.iter_mut().position(|slot| slot.take_if(|free| *free == ty).is_some())
    }
}
