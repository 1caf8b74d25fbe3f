//! The values that an integer may have: an interval, and the bits that may be set.
//!
//! The interval is of true integers, one of which the value equals modulo its width. So wrapping
//! arithmetic needs no special case, and it serves signed and unsigned comparisons alike.

use raddle_ir::{Op, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Signed,
    Unsigned,
}

impl Reading {
    /// How a comparison, a minimum, a maximum or a shift reads its operands.
    pub(super) fn of(op: Op) -> Reading {
        let is_signed = matches!(op, Op::SLt | Op::SLe | Op::SMin | Op::SMax | Op::AShr);
        if is_signed { Reading::Signed } else { Reading::Unsigned }
    }

    /// The least and the greatest value of a type.
    pub(super) fn limits(self, scalar: Scalar) -> (i128, i128) {
        let least = if self == Reading::Signed { -(1 << (scalar.bits() - 1)) } else { 0 };
        (least, least + i128::from(scalar.ones()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    scalar: Scalar,
    low: i64,
    /// How far the interval goes above `low`.
    width: u64,
    ones: u64,
}

/// Every bit up to the highest of these.
fn smeared(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Range {
    pub(super) fn full(scalar: Scalar) -> Range {
        Range { scalar, low: 0, width: scalar.ones(), ones: scalar.ones() }
    }

    pub(super) fn exactly(scalar: Scalar, bits: u64) -> Range {
        Range { scalar, low: scalar.signed(bits), width: 0, ones: bits }
    }

    /// An empty interval, which only code that never runs has, is taken as full.
    pub(super) fn between(scalar: Scalar, low: i128, high: i128) -> Range {
        let width = high.checked_sub(low).and_then(|width| u64::try_from(width).ok());
        let Some(width) = width.filter(|&width| width < scalar.ones()) else {
            return Range::full(scalar);
        };
        let range = Range { low: scalar.signed(low as u64), width, ..Range::full(scalar) };
        Range { ones: smeared(range.unsigned().1 as u64), ..range }
    }

    fn with_ones(self, ones: u64) -> Range {
        Range { ones: self.ones & ones, ..self }
    }

    /// The bits that may be set.
    pub(super) fn ones(self) -> u64 {
        self.ones
    }

    /// The interval, or what the bits allow if that is less.
    fn tightest(self) -> (i128, i128) {
        let (low, high) = self.unsigned();
        if high - low < self.width.into() {
            return (low, high);
        }
        (self.low.into(), i128::from(self.low) + i128::from(self.width))
    }

    /// The least and the greatest that the value may be.
    pub(super) fn read(self, reading: Reading) -> (i128, i128) {
        let (least, greatest) = reading.limits(self.scalar);
        let low = least + ((i128::from(self.low) - least) & i128::from(self.scalar.ones()));
        let high = low + i128::from(self.width);
        let (low, high) = if high <= greatest { (low, high) } else { (least, greatest) };
        match i128::from(self.ones) {
            most if most <= greatest && low <= most && high >= 0 => (low.max(0), high.min(most)),
            _ => (low, high),
        }
    }

    pub(super) fn unsigned(self) -> (i128, i128) {
        self.read(Reading::Unsigned)
    }

    pub(super) fn is_natural(self) -> bool {
        self.read(Reading::Signed).0 >= 0
    }

    pub(super) fn exact(self) -> Option<u64> {
        let (low, high) = self.unsigned();
        (low == high).then_some(low as u64)
    }

    pub(super) fn union(self, other: Range) -> Range {
        let hull = |reading| {
            let (a, b) = (self.read(reading), other.read(reading));
            Range::between(self.scalar, a.0.min(b.0), a.1.max(b.1))
        };
        let (signed, unsigned) = (hull(Reading::Signed), hull(Reading::Unsigned));
        let narrower = if signed.width < unsigned.width { signed } else { unsigned };
        narrower.with_ones(self.ones | other.ones)
    }

    /// The part of the range that lies between two bounds.
    pub(super) fn within(self, reading: Reading, least: i128, greatest: i128) -> Range {
        let (low, high) = self.read(reading);
        if least <= low && high <= greatest {
            return self;
        }
        Range::between(self.scalar, low.max(least), high.min(greatest)).with_ones(self.ones)
    }

    /// The range of an operation's result.
    pub(super) fn of(op: Op, args: &[Range], to: Scalar) -> Range {
        let between = |(low, high)| Range::between(to, low, high);
        match (op, args) {
            (Op::ZExt | Op::Narrow, [a]) => between(a.unsigned()).with_ones(a.ones),
            (Op::SExt, [a]) => between(a.read(Reading::Signed)),
            (Op::PopCount | Op::LeadingZeros | Op::TrailingZeros, _) => {
                between((0, to.bits().into()))
            }
            (Op::Splat, [a]) | (Op::Lane, [a, _]) => *a,
            (Op::Select, [_, a, b]) => a.union(*b),
            (_, &[a, b]) => match a.compare(op, b) {
                Some(answer) => Range::exactly(to, answer.into()),
                None => a.combine(op, b).unwrap_or(Range::full(to)),
            },
            _ => Range::full(to),
        }
    }

    /// The answer to a comparison, if the ranges settle it.
    pub(super) fn compare(self, op: Op, other: Range) -> Option<bool> {
        let gap = match op {
            Op::ULt | Op::SLt => 1,
            Op::ULe | Op::SLe | Op::Eq | Op::Ne => 0,
            _ => return None,
        };
        let (a, b) = (self.read(Reading::of(op)), other.read(Reading::of(op)));
        if matches!(op, Op::Eq | Op::Ne) {
            let lacks_bits = other.exact().is_some_and(|bits| bits & !self.ones != 0);
            return (a.1 < b.0 || b.1 < a.0 || lacks_bits).then_some(op == Op::Ne);
        }
        (a.1 + gap <= b.0).then_some(true).or((a.0 + gap > b.1).then_some(false))
    }

    fn combine(self, op: Op, other: Range) -> Option<Range> {
        let scalar = self.scalar;
        let between = |low, high| Range::between(scalar, low, high);
        let multiple_of = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        let (either, zeros) = (self.ones | other.ones, |range: Range| range.ones.trailing_zeros());
        let count = || other.exact().map(|count| count as u32 & (scalar.bits() - 1));
        let (a, b) = match op {
            Op::Add | Op::Sub | Op::Mul => (self.tightest(), other.tightest()),
            _ => (self.read(Reading::of(op)), other.read(Reading::of(op))),
        };
        Some(match op {
            Op::Add => {
                between(a.0 + b.0, a.1 + b.1).with_ones(multiple_of(either.trailing_zeros()))
            }
            Op::Sub => {
                between(a.0 - b.1, a.1 - b.0).with_ones(multiple_of(either.trailing_zeros()))
            }
            Op::Mul => {
                let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
                let products = corners.map(|(x, y)| x.saturating_mul(y)).into_iter();
                let (low, high) = (products.clone().min()?, products.max()?);
                let fits = i128::MIN < low && high < i128::MAX;
                let range = if fits { between(low, high) } else { Range::full(scalar) };
                range.with_ones(multiple_of(zeros(self) + zeros(other)))
            }
            Op::Shl => {
                let product = self.combine(Op::Mul, Range::exactly(scalar, 1 << count()?))?;
                product.with_ones(self.ones << count()?)
            }
            Op::LShr => match count() {
                Some(count) => between(a.0 >> count, a.1 >> count).with_ones(self.ones >> count),
                None => between(0, a.1),
            },
            Op::AShr => between(a.0 >> count()?, a.1 >> count()?),
            Op::And => between(0, a.1.min(b.1)).with_ones(self.ones & other.ones),
            Op::Or => between(a.0.max(b.0), either.into()).with_ones(either),
            Op::Xor => between(0, either.into()).with_ones(either),
            Op::UDiv if b.0 > 0 => between(a.0 / b.1, a.1 / b.0),
            Op::URem if b.0 > 0 => between(0, a.1.min(b.1 - 1)),
            Op::UMin | Op::SMin => between(a.0.min(b.0), a.1.min(b.1)).with_ones(either),
            Op::UMax | Op::SMax => between(a.0.max(b.0), a.1.max(b.1)).with_ones(either),
            _ => return None,
        })
    }
}
