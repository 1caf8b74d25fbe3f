//! Draws arithmetic together with its answers, which the kernel then asserts.
//!
//! `check` shares the front end, the builder's folds and `eval.rs` with every device, so agreeing
//! with it says nothing of those. The answers here come from Rust's arithmetic and from what the
//! manual says of each operation. Operands are constant, uniform and varying.

use super::Generator;
use super::parameters::READABLE;
use crate::tree::Node;
use crate::types::{Scalar, Ty};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Number {
    /// Within the range of its type. A `bool` is 0 or 1.
    Whole(i128),
    /// One that its type can hold exactly.
    Real(f64),
}

#[derive(Clone)]
struct Known {
    name: String,
    scalar: Scalar,
    number: Number,
    is_constant: bool,
}

const COMPARISONS: &[&str] = &["A < B", "A <= B", "A > B", "A >= B", "A == B", "A != B"];
#[rustfmt::skip]
const ON_INTEGERS: &[&str] = &[
    "A + B", "A - B", "A * B", "A / B", "A % B", "A & B", "A | B", "A ^ B", "A << B", "A >> B",
    "-A", "~A", "min(A, B)", "max(A, B)", "abs(A)", "countbits(A)", "reversebits(A)",
];
#[rustfmt::skip]
const ON_FLOATS: &[&str] = &[
    "A + B", "A - B", "A * B", "A / B", "-A", "min(A, B)", "max(A, B)", "abs(A)", "sqrt(A)",
    "floor(A)", "ceil(A)", "trunc(A)", "round(A)",
];

fn bits_of(scalar: Scalar) -> u32 {
    8 * scalar.size() as u32
}

fn range(scalar: Scalar) -> (i128, i128) {
    let span = 1 << bits_of(scalar);
    if matches!(scalar, Scalar::Int(_)) { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
}

fn wrapped(scalar: Scalar, whole: i128) -> Number {
    let (least, most) = range(scalar);
    Number::Whole(whole.wrapping_sub(least).rem_euclid(most - least + 1) + least)
}

fn from_bits(scalar: Scalar, bits: u64) -> Number {
    scalar.float_value(bits).map_or_else(|| wrapped(scalar, bits.into()), Number::Real)
}

/// Rounding twice is harmless for the result of one operation, given twice the digits.
fn rounded(scalar: Scalar, real: f64) -> Number {
    from_bits(scalar, scalar.float_bits(real))
}

fn compare(operation: &str, a: Number, b: Number) -> bool {
    match operation {
        "A < B" => a < b,
        "A <= B" => a <= b,
        "A > B" => a > b,
        "A >= B" => a >= b,
        "A == B" => a == b,
        _ => a != b,
    }
}

fn on_integers(operation: &str, a: i128, b: i128, bits: u32) -> i128 {
    let (count, unsigned) = (b.rem_euclid(bits.into()), a.rem_euclid(1 << bits));
    match operation {
        "A + B" => a + b,
        "A - B" => a - b,
        "A * B" => a.wrapping_mul(b),
        "A / B" => a.checked_div(b).unwrap_or(-1),
        "A % B" => a.checked_rem(b).unwrap_or(-1),
        "A & B" => a & b,
        "A | B" => a | b,
        "A ^ B" => a ^ b,
        "A << B" => a.wrapping_mul(1 << count),
        "A >> B" => a.div_euclid(1 << count),
        "-A" => -a,
        "~A" => -a - 1,
        "min(A, B)" => a.min(b),
        "max(A, B)" => a.max(b),
        "abs(A)" => a.abs(),
        "countbits(A)" => unsigned.count_ones().into(),
        _ => (0..bits).map(|bit| (unsigned >> bit & 1) << (bits - 1 - bit)).sum(),
    }
}

fn on_floats(operation: &str, a: f64, b: f64) -> Option<f64> {
    Some(match operation {
        "A + B" => a + b,
        "A - B" => a - b,
        "A * B" => a * b,
        "A / B" => a / b,
        "-A" => -a,
        // Either zero is the lesser.
        "min(A, B)" | "max(A, B)" if a == 0.0 && b == 0.0 => return None,
        "min(A, B)" => a.min(b),
        "max(A, B)" => a.max(b),
        "abs(A)" => a.abs(),
        "sqrt(A)" => a.sqrt(),
        "floor(A)" => a.floor(),
        "ceil(A)" => a.ceil(),
        "trunc(A)" => a.trunc(),
        _ => a.round_ties_even(),
    })
}

fn convert(from: &Known, to: Scalar) -> Option<Number> {
    Some(match (from.number, to) {
        (Number::Whole(whole), Scalar::Bool) => Number::Whole((whole != 0).into()),
        (Number::Real(real), Scalar::Bool) => Number::Whole((real != 0.0).into()),
        (Number::Whole(whole), Scalar::Float(64)) => Number::Real(whole as f64),
        (Number::Whole(whole), Scalar::Float(_)) => rounded(to, (whole as f32).into()),
        (Number::Whole(whole), _) => wrapped(to, whole),
        // That would be rounded twice here.
        (_, Scalar::Float(16)) if from.scalar == Scalar::Float(64) => return None,
        (Number::Real(real), Scalar::Float(_)) => rounded(to, real),
        (Number::Real(real), _) => Number::Whole((real as i128).clamp(range(to).0, range(to).1)),
    })
}

fn literal(scalar: Scalar, number: Number) -> String {
    match number {
        Number::Whole(whole) if whole < 0 => format!("{scalar}(-{}ll - 1)", -whole - 1),
        Number::Whole(whole) => format!("{scalar}({whole}ull)"),
        Number::Real(real) if real.is_finite() => format!("{scalar}({real:e}l)"),
        Number::Real(real) => format!("{scalar}(asfloat({:#x}u))", (real as f32).to_bits()),
    }
}

/// A test that a variable does not hold what it should.
fn is_wrong(Known { name, scalar, number, .. }: &Known) -> String {
    match *number {
        Number::Real(real) if real.is_nan() => format!("{name} == {name}"),
        Number::Real(real) => {
            let bits = scalar.float_bits(real);
            format!("uint64_t(bit_cast<{}>({name})) != {bits}ull", Scalar::Uint(bits_of(*scalar)))
        }
        Number::Whole(whole) => format!("uint64_t({name}) != {}ull", whole as u64),
    }
}

impl Generator {
    pub(super) fn answers(&mut self) {
        let (mut known, mut lines) = (Vec::new(), Vec::new());
        self.filled(READABLE, "zeros", &Ty::UINT, vec![0; 4 * 64]);
        for _ in 0..3 {
            let scalar = self.number();
            for _ in 0..4 {
                let (operand, value) = self.operand(scalar);
                lines.extend(self.define(&operand, &value));
                known.push(operand);
            }
        }
        for bit in 0..64 {
            let Some((result, value)) = self.operation(&known) else { continue };
            lines.extend(self.define(&result, &value));
            lines.push(Node::text(format!("wrong |= uint64_t({}) << {bit};", is_wrong(&result))));
            known.push(result);
        }
        self.items.push(Node::new(
            "[numthreads(20, 1, 1)]\nvoid main(uint3 id : SV_DispatchThreadID) {\nuint64_t wrong = 0;\n\
             $assert(wrong == 0);\n}",
            [Node::list(lines)],
        ));
    }

    /// Declares a constant for the front end to work out, or else gives a statement.
    fn define(
        &mut self,
        Known { name, scalar, is_constant, .. }: &Known,
        value: &str,
    ) -> Option<Node> {
        let text = format!("{scalar} {name} = {value};");
        self.items.extend(is_constant.then(|| Node::text(format!("static const {text}"))));
        (!is_constant).then(|| Node::text(text))
    }

    fn operand(&mut self, scalar: Scalar) -> (Known, String) {
        let (name, bits, origin) = (self.name("v"), scalar.draw(&mut self.rng), self.rng.u8(..5));
        let number = from_bits(scalar, bits);
        let value = if origin < 3 {
            literal(scalar, number)
        } else {
            let (buffer, bytes) = (self.name("input"), bits.to_le_bytes()[..scalar.size()].into());
            self.filled(READABLE, &buffer, &Ty::Scalar(scalar), bytes);
            format!("{buffer}[{}]", if origin == 3 { "0" } else { "zeros[id.x % 64]" })
        };
        (Known { name, scalar, number, is_constant: origin < 2 }, value)
    }

    fn operation(&mut self, known: &[Known]) -> Option<(Known, String)> {
        let a = self.rng.choice(known)?;
        let peers: Vec<_> = known.iter().filter(|other| other.scalar == a.scalar).collect();
        let b = self.pick(&peers);
        let (operation, scalar, number) = match (self.rng.u8(..6), a.number, b.number) {
            (choice, ..) if choice == 0 || a.scalar == Scalar::Bool => {
                let to = self.scalar();
                ("A", to, convert(a, to)?)
            }
            (1, x, y) => {
                let operation = self.pick(COMPARISONS);
                (operation, Scalar::Bool, Number::Whole(compare(operation, x, y).into()))
            }
            (_, Number::Whole(x), Number::Whole(y)) => {
                let operation = self.pick(ON_INTEGERS);
                let whole = on_integers(operation, x, y, bits_of(a.scalar));
                (operation, a.scalar, wrapped(a.scalar, whole))
            }
            (_, Number::Real(x), Number::Real(y)) => {
                let operation = self.pick(ON_FLOATS);
                (operation, a.scalar, rounded(a.scalar, on_floats(operation, x, y)?))
            }
            _ => unreachable!("both have one type"),
        };
        let value = format!("{scalar}({})", operation.replace('A', &a.name).replace('B', &b.name));
        let is_constant = a.is_constant && b.is_constant && self.rng.bool();
        Some((Known { name: self.name("v"), scalar, number, is_constant }, value))
    }
}
