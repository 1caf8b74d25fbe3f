//! Arithmetic on a 64-bit integer that is held in two words.

use raddle_ir::{Builder, Op, Scalar, Type, Value, Values};

const WORD: f64 = (1u64 << 32) as f64;

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) low: Value,
    pub(super) high: Value,
}

impl From<Pair> for Values {
    fn from(pair: Pair) -> Values {
        Values::from_slice(&[pair.low, pair.high])
    }
}

impl Pair {
    pub(super) fn constant(b: &mut Builder, bits: u64) -> Pair {
        Pair { low: b.bits(Type::I32, bits), high: b.bits(Type::I32, bits >> 32) }
    }

    /// From a `bool` or an `i32`.
    pub(super) fn unsigned(b: &mut Builder, value: Value) -> Pair {
        Pair { low: b.resize(value, Scalar::I32), high: b.i32(0) }
    }

    pub(super) fn signed(b: &mut Builder, mut low: Value) -> Pair {
        if b.scalar(low) == Scalar::Bool {
            low = b.typed(Op::SExt, &[low], Type::I32);
        }
        Pair { low, high: b.op_with(Op::AShr, low, 31) }
    }

    pub(super) fn select(b: &mut Builder, test: Value, then: Pair, otherwise: Pair) -> Pair {
        let low = b.op(Op::Select, &[test, then.low, otherwise.low]);
        Pair { low, high: b.op(Op::Select, &[test, then.high, otherwise.high]) }
    }

    pub(super) fn wordwise(self, b: &mut Builder, op: Op, other: Pair) -> Pair {
        Pair { low: b.op(op, &[self.low, other.low]), high: b.op(op, &[self.high, other.high]) }
    }

    pub(super) fn compare(self, b: &mut Builder, op: Op, other: Pair) -> Value {
        let (on_low, on_high) = match op {
            Op::SLt => (Op::ULt, op),
            Op::SLe => (Op::ULe, op),
            Op::InBounds => (Op::ULt, Op::ULt),
            _ => (op, op),
        };
        let tied = b.op(Op::Eq, &[self.high, other.high]);
        let (low, high) =
            (b.op(on_low, &[self.low, other.low]), b.op(on_high, &[self.high, other.high]));
        b.op(Op::Select, &[tied, low, high])
    }

    pub(super) fn add(self, b: &mut Builder, other: Pair) -> Pair {
        let sum = self.wordwise(b, Op::Add, other);
        let carry = b.op(Op::ULt, &[sum.low, self.low]);
        let carry = b.resize(carry, Scalar::I32);
        Pair { high: b.op(Op::Add, &[sum.high, carry]), ..sum }
    }

    pub(super) fn sub(self, b: &mut Builder, other: Pair) -> Pair {
        let difference = self.wordwise(b, Op::Sub, other);
        let borrow = b.op(Op::ULt, &[self.low, other.low]);
        let borrow = b.resize(borrow, Scalar::I32);
        Pair { high: b.op(Op::Sub, &[difference.high, borrow]), ..difference }
    }

    fn negate_if(self, b: &mut Builder, test: Value) -> Pair {
        let negated = Pair::constant(b, 0).sub(b, self);
        Pair::select(b, test, negated, self)
    }

    /// Whether it is negative, and its distance from zero.
    fn sign_and_size(self, b: &mut Builder) -> (Value, Pair) {
        let negative = b.op_with(Op::SLt, self.high, 0);
        (negative, self.negate_if(b, negative))
    }

    pub(super) fn mul(self, b: &mut Builder, other: Pair) -> Pair {
        let mut halves = |word| [b.op_with(Op::And, word, 0xffff), b.op_with(Op::LShr, word, 16)];
        let ([x0, x1], [y0, y1]) = (halves(self.low), halves(other.low));
        let mut high = b.i32(0);
        for factors in [[x1, y1], [self.low, other.high], [self.high, other.low]] {
            let product = b.op(Op::Mul, &factors);
            high = b.op(Op::Add, &[high, product]);
        }
        let outer = Pair { low: b.op(Op::Mul, &[x0, y0]), high };
        [[x0, y1], [x1, y0]].iter().fold(outer, |sum, factors| {
            let product = b.op(Op::Mul, factors);
            let (low, high) = (b.op_with(Op::Shl, product, 16), b.op_with(Op::LShr, product, 16));
            sum.add(b, Pair { low, high })
        })
    }

    /// Any of the four divisions and remainders.
    pub(super) fn divide(self, b: &mut Builder, op: Op, divisor: Pair) -> Pair {
        let result = match op {
            Op::UDiv => self.quotient_and_remainder(b, divisor)[0],
            Op::URem => self.quotient_and_remainder(b, divisor)[1],
            _ => {
                let ((x_negative, x), (y_negative, y)) =
                    (self.sign_and_size(b), divisor.sign_and_size(b));
                let [quotient, remainder] = x.quotient_and_remainder(b, y);
                let signs_differ = b.op(Op::Xor, &[x_negative, y_negative]);
                match op {
                    Op::SDiv => quotient.negate_if(b, signs_differ),
                    _ => remainder.negate_if(b, x_negative),
                }
            }
        };
        let (zero, ones) = (Pair::constant(b, 0), Pair::constant(b, u64::MAX));
        let by_zero = divisor.compare(b, Op::Eq, zero);
        Pair::select(b, by_zero, ones, result)
    }

    fn quotient_and_remainder(self, b: &mut Builder, divisor: Pair) -> [Pair; 2] {
        let highs = b.op(Op::Or, &[self.high, divisor.high]);
        let fit_in_words = b.op_with(Op::Eq, highs, 0);
        let (lows, zero) = ([self.low, divisor.low], b.i32(0));
        let short = |b: &mut Builder| {
            Values::from([b.op(Op::UDiv, &lows), zero, b.op(Op::URem, &lows), zero])
        };
        let words = b.if_else(fit_in_words, short, |b| self.long_division(b, divisor));
        [0, 2].map(|at| Pair { low: words[at], high: words[at + 1] })
    }

    /// Shifts the dividend into the remainder a bit at a time, and the quotient in behind it.
    fn long_division(self, b: &mut Builder, divisor: Pair) -> Values {
        let (label, zero, one, steps) = (b.label(), b.i32(0), b.i32(1), b.i32(64));
        let state = b.open(&[Type::I32; 5]);
        let done = b.op(Op::Eq, &[state[4], steps]);
        b.when(done, |b| b.effect(Op::Break(label), &state[..4]));
        // The remainder has no more bits than there have been steps, so it cannot overflow.
        let [mut quotient, mut remainder] =
            [0, 2].map(|at| Pair { low: state[at], high: state[at + 1] }.shift(b, Op::Shl, one));
        let next_bit = b.op_with(Op::LShr, state[1], 31);
        remainder.low = b.op(Op::Or, &[remainder.low, next_bit]);
        let goes = divisor.compare(b, Op::ULe, remainder);
        let less = remainder.sub(b, divisor);
        let remainder = Pair::select(b, goes, less, remainder);
        let digit = b.resize(goes, Scalar::I32);
        quotient.low = b.op(Op::Or, &[quotient.low, digit]);
        let step = b.op(Op::Add, &[state[4], one]);
        let next = [quotient.low, quotient.high, remainder.low, remainder.high, step];
        b.effect(Op::Continue(label), &next);
        let (body, first) = (b.close(), [self.low, self.high, zero, zero, zero]);
        b.enclose(Op::Loop(label), &first, &[body], &[Type::I32; 4])
    }

    pub(super) fn shift(self, b: &mut Builder, op: Op, count: Value) -> Pair {
        // Bits move from the `source` word into the `sink` word.
        let (source, sink, forth, back) = match op {
            Op::Shl => (self.low, self.high, Op::Shl, Op::LShr),
            _ => (self.high, self.low, Op::LShr, Op::Shl),
        };
        // In two steps, since a shift by 32 would be one by nothing.
        let (nudged, rest) = (b.op_with(back, source, 1), b.not(count));
        let (crossing, staying) = (b.op(back, &[nudged, rest]), b.op(forth, &[sink, count]));
        let (moved, merged) = (b.op(op, &[source, count]), b.op(Op::Or, &[staying, crossing]));
        let fill = if op == Op::AShr { b.op_with(op, source, 31) } else { b.i32(0) };
        let whole_word = b.op_with(Op::And, count, 32);
        let within = b.op_with(Op::Eq, whole_word, 0);
        let source = b.op(Op::Select, &[within, moved, fill]);
        let sink = b.op(Op::Select, &[within, merged, moved]);
        if op == Op::Shl {
            Pair { low: source, high: sink }
        } else {
            Pair { low: sink, high: source }
        }
    }

    /// Counts set bits, or leading or trailing zeros.
    pub(super) fn count(self, b: &mut Builder, op: Op) -> Value {
        let words =
            if op == Op::LeadingZeros { [self.high, self.low] } else { [self.low, self.high] };
        let [first, second] = words.map(|word| b.op(op, &[word]));
        let both = b.op(Op::Add, &[first, second]);
        let goes_on =
            if op == Op::PopCount { b.bool(true) } else { b.op_with(Op::Eq, words[0], 0) };
        b.op(Op::Select, &[goes_on, both, first])
    }

    pub(super) fn to_unsigned_float(self, b: &mut Builder) -> Value {
        let spare = b.op(Op::LeadingZeros, &[self.high]);
        let raised = self.shift(b, Op::Shl, spare);
        // Whether any lower bit is set decides a tie, and nothing else.
        let sticky = b.op_with(Op::UMin, raised.low, 1);
        let top = b.op(Op::Or, &[raised.high, sticky]);
        let rounded = b.typed(Op::UToF, &[top], Type::F32);
        let most = b.i32(127 + 32);
        let exponent = b.op(Op::Sub, &[most, spare]);
        let power = b.op_with(Op::Shl, exponent, 23);
        let power = b.typed(Op::Bitcast, &[power], Type::F32);
        b.op(Op::FMul, &[rounded, power])
    }

    pub(super) fn to_float(self, b: &mut Builder) -> Value {
        let (negative, size) = self.sign_and_size(b);
        let size = size.to_unsigned_float(b);
        let negated = b.op(Op::FNeg, &[size]);
        b.op(Op::Select, &[negative, negated, size])
    }

    pub(super) fn from_unsigned_float(b: &mut Builder, value: Value) -> Pair {
        let [down, up, limit] = [1.0 / WORD, WORD, WORD * WORD].map(|it| b.float(Type::F32, it));
        let words = b.op(Op::FMul, &[value, down]);
        let high = b.typed(Op::FToU, &[words], Type::I32);
        let whole = b.typed(Op::UToF, &[high], Type::F32);
        let taken = b.op(Op::FMul, &[whole, up]);
        let rest = b.op(Op::FSub, &[value, taken]);
        let low = b.typed(Op::FToU, &[rest], Type::I32);
        let too_large = b.op(Op::FLe, &[limit, value]);
        Pair { low: b.op(Op::Select, &[too_large, high, low]), high }
    }

    pub(super) fn from_float(b: &mut Builder, value: Value) -> Pair {
        let size = b.op(Op::FAbs, &[value]);
        let size = Pair::from_unsigned_float(b, size);
        let negative = b.op_with(Op::FLt, value, 0);
        let (least, most) = (Pair::constant(b, 1 << 63), Pair::constant(b, u64::MAX >> 1));
        let (limit, exact) = (Pair::select(b, negative, least, most), size.negate_if(b, negative));
        let too_large = b.op_with(Op::SLt, size.high, 0);
        Pair::select(b, too_large, limit, exact)
    }
}
