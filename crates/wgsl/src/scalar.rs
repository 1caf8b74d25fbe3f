//! Scalar types, constants and operations as WGSL expressions.

use raddle_ir::{Op, Scalar, eval};

/// A name, a literal, or a cheap expression that needs no more brackets.
#[derive(Clone)]
pub(crate) struct Operand {
    pub(crate) text: String,
    pub(crate) scalar: Scalar,
    pub(crate) bits: Option<u64>,
}

impl Operand {
    pub(crate) fn named(text: impl Into<String>, scalar: Scalar) -> Operand {
        Operand { text: text.into(), scalar, bits: None }
    }

    pub(crate) fn constant(scalar: Scalar, bits: u64) -> Operand {
        Operand { text: literal(scalar, bits), scalar, bits: Some(bits) }
    }

    fn signed(&self) -> String {
        let ty = if self.scalar == Scalar::I64 { "i64" } else { "i32" };
        format!("bitcast<{ty}>({self})")
    }

    /// Its bits, as a `u32` or `u64`.
    pub(crate) fn to_bits(&self) -> String {
        match self.bits {
            Some(bits) => literal(self.scalar.as_int(), bits),
            None if self.scalar == Scalar::Bool => format!("u32({self})"),
            None if self.scalar.is_int() => self.text.clone(),
            None => format!("bitcast<{}>({self})", type_name(self.scalar.as_int())),
        }
    }

    /// `op` on this integer and a constant: folded, or else in brackets.
    pub(crate) fn with(&self, op: Op, bits: u64) -> Operand {
        let scalar = self.scalar;
        match self.bits.and_then(|own| eval::scalar(op, scalar, scalar, &[own, bits])) {
            Some(result) => Operand::constant(scalar, result),
            None if bits == 0 && matches!(op, Op::Add | Op::LShr) => self.clone(),
            None => Operand::named(
                format!("({})", binary(op, self, &Operand::constant(scalar, bits))),
                scalar,
            ),
        }
    }

    /// The low and high words of a 64-bit value.
    pub(crate) fn words(&self) -> [Operand; 2] {
        [0, 32].map(|shift| match self.bits {
            Some(bits) => Operand::constant(Scalar::I32, bits >> shift & Scalar::I32.ones()),
            None => Operand::named(format!("u32({} >> {shift}u)", self.to_bits()), Scalar::I32),
        })
    }

    /// Goes by the bits, since a driver may take it that floats are never NaN.
    fn is_nan(&self) -> String {
        if let Some(bits) = self.bits {
            return eval::float_value(self.scalar, bits).is_nan().to_string();
        }
        let int = self.scalar.as_int();
        let infinity = literal(int, eval::float_bits(self.scalar, f64::INFINITY));
        format!("(({} & {}) > {infinity})", self.to_bits(), literal(int, int.ones() >> 1))
    }
}

impl std::fmt::Display for Operand {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.text)
    }
}

/// The 8- and 16-bit integers, which only pass to and from memory, are the low bits of a `u32`.
pub(crate) fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 | Scalar::I16 | Scalar::I32 => "u32",
        Scalar::I64 => "u64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::F16 => unreachable!("halves have been widened"),
    }
}

pub(crate) fn literal(scalar: Scalar, bits: u64) -> String {
    let long = if scalar.bits() == 64 { "l" } else { "" };
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 if f32::from_bits(bits as u32).is_normal() || bits == 0 => {
            format!("{:?}f", f32::from_bits(bits as u32))
        }
        Scalar::F64 if f64::from_bits(bits).is_normal() || bits == 0 => {
            format!("{:?}lf", f64::from_bits(bits))
        }
        // WGSL refuses a constant expression that is infinite or NaN, but not a call's result.
        _ if scalar.is_float() => format!("{scalar}_of({})", literal(scalar.as_int(), bits)),
        _ if bits < 1 << 16 => format!("{bits}{long}u"),
        _ => format!("{bits:#x}{long}u"),
    }
}

/// The reverse of [`Operand::to_bits`].
pub(crate) fn from_bits(scalar: Scalar, bits: String) -> String {
    match scalar {
        Scalar::Bool => format!("({bits} != 0u)"),
        _ if scalar.is_int() => bits,
        _ => format!("bitcast<{}>({bits})", type_name(scalar)),
    }
}

/// The reverse of [`Operand::words`].
pub(crate) fn from_words([low, high]: [String; 2]) -> String {
    format!("u64({low}) | (u64({high}) << 32u)")
}

/// The expression for a scalar operation whose result has type `to`.
pub(crate) fn operation(op: Op, args: &[Operand], to: Scalar) -> String {
    match args {
        [a] => unary(op, a, to),
        [a, b] => binary(op, a, b),
        [test, a, b] if op == Op::Select => format!("select({b}, {a}, {test})"),
        [a, b, c] if op == Op::MulAdd => format!("fma({a}, {b}, {c})"),
        _ => unreachable!("`{}` is not a scalar operation", op.name()),
    }
}

fn unary(op: Op, a: &Operand, to: Scalar) -> String {
    let ty = type_name(to);
    let [low, high] = a.words();
    let zeros = |count: &str, first: &Operand, second: &Operand| {
        format!("u64({count}({first}) + select(0u, {count}({second}), {first} == 0u))")
    };
    match (op, a.scalar) {
        // Vulkan counts and reverses the bits of 32-bit integers only.
        (Op::PopCount, Scalar::I64) => format!("u64(countOneBits({low}) + countOneBits({high}))"),
        (Op::LeadingZeros, Scalar::I64) => zeros("countLeadingZeros", &high, &low),
        (Op::TrailingZeros, Scalar::I64) => zeros("countTrailingZeros", &low, &high),
        (Op::ReverseBits, Scalar::I64) => {
            from_words([high, low].map(|word| format!("reverseBits({word})")))
        }
        (Op::PopCount, _) => format!("countOneBits({a})"),
        (Op::LeadingZeros, _) => format!("countLeadingZeros({a})"),
        (Op::TrailingZeros, _) => format!("countTrailingZeros({a})"),
        (Op::ReverseBits, _) => format!("reverseBits({a})"),
        (Op::FNeg, _) => format!("-{a}"),
        (Op::FAbs, _) => format!("abs({a})"),
        (Op::Sqrt | Op::Floor | Op::Ceil | Op::Trunc | Op::Round, _) => {
            format!("{}({a})", op.name())
        }
        (Op::SExt, Scalar::Bool) => {
            format!("select({}, {}, {a})", literal(to, 0), literal(to, to.ones()))
        }
        (Op::SExt, _) => format!("bitcast<u64>(i64({}))", a.signed()),
        (Op::Narrow, _) if to.bits() < 32 => format!("u32({a}) & {}", literal(to, to.ones())),
        (Op::ZExt | Op::Narrow | Op::UToF | Op::FConvert, _) => format!("{ty}({a})"),
        (Op::SToF, _) => format!("{ty}({})", a.signed()),
        (Op::FToS, _) => {
            let signed = if to == Scalar::I64 { "i64" } else { "i32" };
            saturated(a, format!("bitcast<{ty}>({signed}({a}))"), to, to.bits() - 1)
        }
        (Op::FToU, _) => saturated(a, format!("{ty}({a})"), to, to.bits()),
        (Op::Bitcast, _) => format!("bitcast<{ty}>({a})"),
        _ => unreachable!("`{}` is not a unary operation", op.name()),
    }
}

/// WGSL stops at the largest integer that the float can hold, and leaves NaN open.
fn saturated(a: &Operand, converted: String, to: Scalar, value_bits: u32) -> String {
    let limit = literal(a.scalar, eval::float_bits(a.scalar, f64::from(value_bits).exp2()));
    let (most, zero) = (literal(to, u64::MAX >> (64 - value_bits)), literal(to, 0));
    format!("select(select({converted}, {most}, {a} >= {limit}), {zero}, {})", a.is_nan())
}

fn binary(op: Op, a: &Operand, b: &Operand) -> String {
    let ty = type_name(a.scalar);
    let infix = |symbol: &str| format!("{a} {symbol} {b}");
    let signed = |symbol: &str| format!("{} {symbol} {}", a.signed(), b.signed());
    let signed_call = |name| format!("bitcast<{ty}>({name}({}, {}))", a.signed(), b.signed());
    let quotient = || format!("bitcast<{ty}>({})", signed("/"));
    let pick = |symbol| format!("select({b}, {a}, ({}) | {})", infix(symbol), b.is_nan());
    match op {
        Op::Add | Op::FAdd => infix("+"),
        Op::Sub | Op::FSub => infix("-"),
        Op::Mul | Op::FMul => infix("*"),
        Op::FDiv => infix("/"),
        Op::UDiv => unless_by_zero(infix("/"), b),
        Op::URem => unless_by_zero(infix("%"), b),
        Op::SDiv => unless_by_zero(quotient(), b),
        // Vulkan leaves the remainder of a negative number undefined.
        Op::SRem => unless_by_zero(format!("{a} - {} * {b}", quotient()), b),
        Op::SMin => signed_call("min"),
        Op::SMax => signed_call("max"),
        Op::UMin => format!("min({a}, {b})"),
        Op::UMax => format!("max({a}, {b})"),
        Op::Shl => format!("{a} << {}", shift_count(b)),
        Op::LShr => format!("{a} >> {}", shift_count(b)),
        Op::AShr => format!("bitcast<{ty}>({} >> {})", a.signed(), shift_count(b)),
        Op::And => infix("&"),
        Op::Or => infix("|"),
        Op::Xor if a.scalar == Scalar::Bool && b.bits == Some(1) => format!("!{a}"),
        Op::Xor if a.scalar == Scalar::Bool => infix("!="),
        Op::Xor => infix("^"),
        Op::Ne => infix("!="),
        Op::FEq if a.text == b.text => format!("!{}", a.is_nan()),
        Op::FNe if a.text == b.text => a.is_nan(),
        Op::Eq | Op::FEq => infix("=="),
        // naga's `!=` is false of NaN.
        Op::FNe => format!("!({})", infix("==")),
        Op::SLt => signed("<"),
        Op::SLe => signed("<="),
        Op::ULt | Op::InBounds | Op::FLt => infix("<"),
        Op::ULe | Op::FLe => infix("<="),
        Op::FMin => pick("<"),
        Op::FMax => pick(">"),
        _ => unreachable!("`{}` is not a binary operation", op.name()),
    }
}

fn unless_by_zero(result: String, divisor: &Operand) -> String {
    let ones = literal(divisor.scalar, divisor.scalar.ones());
    match divisor.bits {
        Some(0) => ones,
        Some(_) => result,
        None => format!("select({result}, {ones}, {divisor} == {})", literal(divisor.scalar, 0)),
    }
}

fn shift_count(count: &Operand) -> String {
    let mask = u64::from(count.scalar.bits() - 1);
    match count.bits {
        Some(bits) => format!("{}u", bits & mask),
        None => format!("(u32({count}) & {mask}u)"),
    }
}
