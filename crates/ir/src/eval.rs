//! What each scalar operation computes, for the constant folder and the interpreter alike.
//!
//! A value is its bits, in the low end of a `u64` whose other bits are zero. Lanes that are not
//! running are computed too, and may hold anything, so no operands may cause a panic.

use half::f16;

use crate::{Op, Scalar};

/// Takes an operation as a closure, so that a loop over lanes can be compiled around it.
pub trait Evaluator {
    type Output;

    /// The closure ignores the operands that the operation lacks.
    fn with(
        self,
        compute: impl Fn(u64, u64, u64) -> u64 + Copy + Send + Sync + 'static,
    ) -> Self::Output;
}

/// The result of `op` on operands of type `from`; `None` if it is not a scalar operation.
pub fn scalar(op: Op, from: Scalar, to: Scalar, args: &[u64]) -> Option<u64> {
    struct Once<'a>(&'a [u64]);
    impl Evaluator for Once<'_> {
        type Output = u64;

        fn with(self, compute: impl Fn(u64, u64, u64) -> u64) -> u64 {
            let arg = |index| self.0.get(index).copied().unwrap_or(0);
            compute(arg(0), arg(1), arg(2))
        }
    }
    dispatch(op, from, to, Once(args))
}

/// Hands `evaluator` the operation whose first operand has type `from` and result type `to`.
pub fn dispatch<E: Evaluator>(op: Op, from: Scalar, to: Scalar, evaluator: E) -> Option<E::Output> {
    match from {
        Scalar::F16 => float::<Half, E>(op, to, evaluator),
        Scalar::F32 => float::<Single, E>(op, to, evaluator),
        Scalar::F64 => float::<Double, E>(op, to, evaluator),
        _ => integer(op, from, to, evaluator),
    }
}

/// The value of a float's bits.
#[inline]
pub fn float_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of a type.
#[inline]
pub fn float_bits(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::F16 => {
            // Rounding to odd on the way keeps the second rounding from being a double one.
            let near = value as f32;
            let inexact = f64::from(near) != value && !value.is_nan();
            let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
            f16::from_f32(f32::from_bits(towards_zero | u32::from(inexact))).to_bits().into()
        }
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn integer<E: Evaluator>(op: Op, from: Scalar, to: Scalar, evaluator: E) -> Option<E::Output> {
    let (ones, spare, count_mask) = (to.ones(), 64 - from.bits(), u64::from(from.bits() - 1));
    let signed = move |bits: u64| ((bits << spare) as i64) >> spare;
    macro_rules! gives {
        (|$a:ident $(, $b:ident)?| $result:expr) => {
            evaluator.with(move |$a, _second, _| { $(let $b = _second;)? ($result) as u64 & ones })
        };
    }
    Some(match op {
        Op::Apart => gives!(|a| a),
        Op::Add => gives!(|a, b| a.wrapping_add(b)),
        Op::Sub => gives!(|a, b| a.wrapping_sub(b)),
        Op::Mul => gives!(|a, b| a.wrapping_mul(b)),
        Op::MulHigh => gives!(|a, b| (u128::from(a) * u128::from(b)) >> (64 - spare)),
        Op::SDiv => {
            gives!(|a, b| if signed(b) == 0 { -1 } else { signed(a).wrapping_div(signed(b)) })
        }
        Op::SRem => {
            gives!(|a, b| if signed(b) == 0 { -1 } else { signed(a).wrapping_rem(signed(b)) })
        }
        Op::UDiv => gives!(|a, b| a.checked_div(b).unwrap_or(ones)),
        Op::URem => gives!(|a, b| a.checked_rem(b).unwrap_or(ones)),
        Op::SMin => gives!(|a, b| signed(a).min(signed(b))),
        Op::SMax => gives!(|a, b| signed(a).max(signed(b))),
        Op::UMin => gives!(|a, b| a.min(b)),
        Op::UMax => gives!(|a, b| a.max(b)),
        Op::Shl => gives!(|a, b| a << (b & count_mask)),
        Op::LShr => gives!(|a, b| a >> (b & count_mask)),
        Op::AShr => gives!(|a, b| signed(a) >> (b & count_mask)),
        Op::And => gives!(|a, b| a & b),
        Op::Or => gives!(|a, b| a | b),
        Op::Xor => gives!(|a, b| a ^ b),
        Op::PopCount => gives!(|a| a.count_ones()),
        Op::LeadingZeros => gives!(|a| a.leading_zeros().wrapping_sub(spare)),
        Op::TrailingZeros => gives!(|a| a.trailing_zeros().min(64 - spare)),
        Op::ReverseBits => gives!(|a| a.reverse_bits() >> spare),
        Op::Eq => gives!(|a, b| a == b),
        Op::Ne => gives!(|a, b| a != b),
        Op::SLt => gives!(|a, b| signed(a) < signed(b)),
        Op::SLe => gives!(|a, b| signed(a) <= signed(b)),
        Op::ULt | Op::InBounds => gives!(|a, b| a < b),
        Op::ULe => gives!(|a, b| a <= b),
        Op::ZExt | Op::Narrow | Op::Bitcast | Op::Usually => gives!(|a| a),
        Op::SExt => gives!(|a| signed(a)),
        // A 64-bit integer must not be rounded to `f64` on its way to `f32`.
        Op::SToF if to == Scalar::F32 => gives!(|a| (signed(a) as f32).to_bits()),
        Op::UToF if to == Scalar::F32 => gives!(|a| (a as f32).to_bits()),
        Op::SToF => gives!(|a| float_bits(to, signed(a) as f64)),
        Op::UToF => gives!(|a| float_bits(to, a as f64)),
        Op::Select => evaluator.with(|test, a, b| if test != 0 { a } else { b }),
        _ => return None,
    })
}

/// A float type. Its arithmetic is done in `f64` and rounded again, which gives the correctly
/// rounded result for everything but `muladd`, since `f64` has more than twice the digits.
trait Float {
    const SCALAR: Scalar;

    fn mul_add(a: f64, b: f64, c: f64) -> f64 {
        f64::from((a as f32).mul_add(b as f32, c as f32))
    }
}

struct Half;
struct Single;
struct Double;

impl Float for Half {
    const SCALAR: Scalar = Scalar::F16;
}

impl Float for Single {
    const SCALAR: Scalar = Scalar::F32;
}

impl Float for Double {
    const SCALAR: Scalar = Scalar::F64;

    fn mul_add(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }
}

fn float<F: Float, E: Evaluator>(op: Op, to: Scalar, evaluator: E) -> Option<E::Output> {
    let value = |bits| float_value(F::SCALAR, bits);
    let bits = |value| float_bits(F::SCALAR, value);
    let (sign, ones) = (1 << (F::SCALAR.bits() - 1), to.ones());
    macro_rules! gives {
        (|$a:ident $(, $b:ident)?| $result:expr) => {
            evaluator.with(move |first, _second, _| {
                let $a = value(first);
                $(let $b = value(_second);)?
                $result
            })
        };
    }
    Some(match op {
        Op::FAdd => gives!(|a, b| bits(a + b)),
        Op::FSub => gives!(|a, b| bits(a - b)),
        Op::FMul => gives!(|a, b| bits(a * b)),
        Op::FDiv => gives!(|a, b| bits(a / b)),
        Op::FMin => gives!(|a, b| bits(if a < b || b.is_nan() { a } else { b })),
        Op::FMax => gives!(|a, b| bits(if a > b || b.is_nan() { a } else { b })),
        Op::Scale => gives!(|a, b| {
            let half = b as i32 / 2;
            bits(a * 2f64.powi(half) * 2f64.powi(b as i32 - half))
        }),
        Op::MulAdd => evaluator.with(move |a, b, c| bits(F::mul_add(value(a), value(b), value(c)))),
        Op::FNeg => evaluator.with(move |a, _, _| a ^ sign),
        Op::FAbs => evaluator.with(move |a, _, _| a & !sign),
        Op::Bitcast => evaluator.with(|a, _, _| a),
        Op::Sqrt => gives!(|a| bits(a.sqrt())),
        Op::Floor => gives!(|a| bits(a.floor())),
        Op::Ceil => gives!(|a| bits(a.ceil())),
        Op::Trunc => gives!(|a| bits(a.trunc())),
        Op::Round => gives!(|a| bits(a.round_ties_even())),
        Op::FEq => gives!(|a, b| u64::from(a == b)),
        Op::FNe => gives!(|a, b| u64::from(a != b)),
        Op::FLt => gives!(|a, b| u64::from(a < b)),
        Op::FLe => gives!(|a, b| u64::from(a <= b)),
        Op::FToS => {
            let most = (ones >> 1) as i64;
            gives!(|a| (a as i64).clamp(-most - 1, most) as u64 & ones)
        }
        Op::FToU => gives!(|a| (a as u64).min(ones)),
        Op::FConvert => gives!(|a| float_bits(to, a)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::op::Spelling;
    use Scalar::*;

    #[test]
    fn integer_corners_have_fixed_values() {
        for (op, a, b, expected) in [
            (Op::UDiv, 7, 0, 0xff),
            (Op::SRem, 7, 0, 0xff),
            (Op::SDiv, 0x80, 0xff, 0x80),
            (Op::SRem, 0x80, 0xff, 0),
            (Op::SRem, 0xf9, 3, 0xff),
            (Op::Shl, 1, 9, 2),
            (Op::AShr, 0x80, 7, 0xff),
            (Op::LeadingZeros, 0, 0, 8),
            (Op::TrailingZeros, 0, 0, 8),
            (Op::ReverseBits, 3, 0, 0xc0),
        ] {
            assert_eq!(scalar(op, I8, I8, &[a, b]), Some(expected), "{op:?} {a} {b}");
        }
    }

    #[test]
    fn stray_high_bits_cause_no_panic() {
        let names = "add sub mul mul_high sdiv srem udiv urem shl lshr ashr popcount clz ctz \
            reverse_bits sext stof utof fadd fdiv scale muladd sqrt round ftos ftou fconvert";
        let strays = [0, 1 << 32, 1 << 63, u64::MAX];
        for op in names.split(' ').map(|name| Op::spelt(name, Spelling::Nothing).unwrap()) {
            for args in strays.into_iter().flat_map(|a| strays.map(|b| [a, b, a])) {
                let to = |from| if matches!(op, Op::SToF | Op::UToF) { F16 } else { from };
                let results =
                    [I8, I32, I64, F16, F32, F64].map(|from| scalar(op, from, to(from), &args));
                assert_eq!(results.iter().flatten().count(), 3, "{op:?}");
            }
        }
    }

    #[test]
    fn floats_saturate_on_the_way_to_integers() {
        let convert = |op, to, value: f64| scalar(op, F64, to, &[value.to_bits()]).unwrap();
        assert_eq!(convert(Op::FToS, I16, 1e9), 0x7fff);
        assert_eq!(convert(Op::FToS, I16, f64::NEG_INFINITY), 0x8000);
        assert_eq!(convert(Op::FToU, I32, -3.0), 0);
        assert_eq!(convert(Op::FToS, I64, f64::NAN), 0);
    }

    #[test]
    fn narrowing_rounds_once() {
        // Just above the tie between 1 and the next half, by less than an `f32` can hold.
        assert_eq!(float_bits(F16, 1.0 + 2f64.powi(-11) + 2f64.powi(-40)), 0x3c01);
        assert_eq!(float_bits(F16, 1e300), 0x7c00);
        let above_tie = (1 << 60) + (1 << 36) + 1;
        assert_eq!(scalar(Op::UToF, I64, F32, &[above_tie]), Some(0x5d80_0001));
    }
}
