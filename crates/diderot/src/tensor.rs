//! The operations on tensors, and the shapes that they take and give.

use crate::types::Shape;

/// A function of reals in the standard library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Exp,
    Log,
    Log2,
    Log10,
    Pow,
    Erf,
    Erfc,
    Fmod,
}

#[rustfmt::skip]
pub const MATH: &[(&str, Math)] = &[
    ("sin", Math::Sin), ("cos", Math::Cos), ("tan", Math::Tan),
    ("asin", Math::Asin), ("acos", Math::Acos), ("atan", Math::Atan), ("atan2", Math::Atan2),
    ("exp", Math::Exp), ("log", Math::Log), ("log2", Math::Log2), ("log10", Math::Log10),
    ("pow", Math::Pow), ("erf", Math::Erf), ("erfc", Math::Erfc), ("fmod", Math::Fmod),
];

impl Math {
    pub fn library_name(self) -> &'static str {
        match self {
            Math::Erf => "__erf",
            Math::Erfc => "__erfc",
            _ => MATH[self as usize].0,
        }
    }

    /// Its value in a constant, which is worked out before any device is at hand.
    pub fn evaluate(self, args: &[f64]) -> f64 {
        let (x, y) = (args[0], args[args.len() - 1]);
        match self {
            Math::Sin => libm::sin(x),
            Math::Cos => libm::cos(x),
            Math::Tan => libm::tan(x),
            Math::Asin => libm::asin(x),
            Math::Acos => libm::acos(x),
            Math::Atan => libm::atan(x),
            Math::Atan2 => libm::atan2(x, y),
            Math::Exp => libm::exp(x),
            Math::Log => libm::log(x),
            Math::Log2 => libm::log2(x),
            Math::Log10 => libm::log10(x),
            Math::Pow => libm::pow(x, y),
            Math::Erf => libm::erf(x),
            Math::Erfc => libm::erfc(x),
            Math::Fmod => libm::fmod(x, y),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TensorOp {
    Add,
    Subtract,
    Negate,
    /// A product with a real on one side.
    Scale,
    Divide,
    Power(i32),
    /// Sums over this many of the left's last indices and the right's first: `⊗`, `•` or `:`.
    Contract(usize),
    Cross,
    Modulate,
    Norm,
    Normalize,
    Distance,
    /// Over the last two indices.
    Trace,
    Transpose,
    Determinant,
    Inverse,
    /// A field's curl, from its derivative.
    Curl,
    /// `None` keeps an index.
    Slice(Vec<Option<u32>>),
    /// `[a, b, …]`
    Stack,
    Lerp,
    ClampedLerp,
    Clamp,
    Min,
    Max,
    Sqrt,
    Floor,
    Ceil,
    Round,
    Trunc,
    Math(Math),
}

impl TensorOp {
    /// The shape of its result, if it takes operands of these shapes.
    pub fn shape(&self, operands: &[&[u32]]) -> Option<Shape> {
        use TensorOp::*;
        let shape: &[u32] = match (self, operands) {
            (Add | Subtract | Modulate, [a, b]) | (Lerp | ClampedLerp, [a, b, []]) if a == b => a,
            (Lerp | ClampedLerp, [a, b, [], [], []]) if a == b => a,
            (Clamp, [low, high, a]) if low == high && (low == a || low.is_empty()) => a,
            (Negate | Normalize, [a]) | (Scale | Divide, [a, []]) | (Scale, [[], a]) => a,
            (Contract(count), [a, b]) if a.len().min(b.len()) >= (*count).max(1) => {
                let ((kept, left), (right, rest)) =
                    (a.split_at(a.len() - count), b.split_at(*count));
                return (left == right).then(|| [kept, rest].concat().into());
            }
            (Cross, [[3], [3]]) | (Curl, [[3, 3]]) => &[3],
            (Cross, [[2], [2]]) | (Curl, [[2, 2]]) | (Determinant, [[2, 2] | [3, 3]]) => &[],
            (Distance, [a, b]) if a == b => &[],
            (Trace, [[rest @ .., m, n]]) if m == n => rest,
            (Transpose, [[m, n]]) => &[*n, *m],
            (Inverse, [a @ ([] | [2, 2] | [3, 3])]) => a,
            (Slice(indices), [a]) if indices.len() == a.len() => {
                let kept = indices.iter().zip(*a).filter(|(index, _)| index.is_none());
                return Some(kept.map(|(_, &size)| size).collect());
            }
            (Stack, [first, rest @ ..]) if rest.iter().all(|other| other == first) => {
                return Some([&[operands.len() as u32], *first].concat().into());
            }
            (Math(self::Math::Atan2 | self::Math::Pow | self::Math::Fmod) | Min | Max, _) => {
                return matches!(operands, [[], []]).then(Shape::new);
            }
            (Norm, [_]) | (Power(_) | Sqrt | Floor | Ceil | Round | Trunc | Math(_), [[]]) => &[],
            _ => return None,
        };
        Some(shape.into())
    }

    /// Whether it applies to fields too. Those with jumps or corners do not.
    pub fn lifts(&self) -> bool {
        use TensorOp::*;
        !matches!(self, ClampedLerp | Clamp | Min | Max | Floor | Ceil | Round | Trunc)
            && *self != Math(self::Math::Fmod)
    }
}
