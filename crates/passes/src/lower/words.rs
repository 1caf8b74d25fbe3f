//! Any scalar as 32-bit words, low word first, and back.

use raddle_ir::{Builder, Op, Scalar, Value, Values};

pub(crate) fn to_words(b: &mut Builder, value: Value) -> Values {
    let scalar = b.scalar(value);
    let bits = match scalar {
        Scalar::Bool => b.resize(value, Scalar::I32),
        _ => b.typed(Op::Bitcast, &[value], scalar.as_int().into()),
    };
    let word = |word: u64| {
        let shifted = b.op_with(Op::LShr, bits, 32 * word);
        b.resize(shifted, Scalar::I32)
    };
    (0..scalar.size().div_ceil(4)).map(word).collect()
}

pub(crate) fn from_words(b: &mut Builder, words: &[Value], scalar: Scalar) -> Value {
    let mut bits = b.resize(words[0], scalar.as_int());
    if scalar.bits() == 64 {
        let high = b.resize(words[1], Scalar::I64);
        let high = b.op_with(Op::Shl, high, 32);
        bits = b.op(Op::Or, &[bits, high]);
    }
    match scalar {
        Scalar::Bool => b.op_with(Op::Ne, bits, 0),
        _ => b.typed(Op::Bitcast, &[bits], scalar.into()),
    }
}
