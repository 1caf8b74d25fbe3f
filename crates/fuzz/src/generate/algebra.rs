//! Draws the chains of operations that the simplifier has rules for, or nearly has.

use std::collections::BTreeMap;

use super::statements::see;
use super::{Generator, Kind};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

// `X` and `Y` each stand for one value, `C` and `D` for a constant, and `M` and `N` for a count of bits.

#[rustfmt::skip]
const INTEGER_ALGEBRA: &[&str] = &[
    "(X + C) + D", "C - (X + D)", "X - (Y + C)", "(X + C) - Y", "(C - X) + D", "(X + Y) - Y",
    "(X + Y) - X", "X - (X - Y)", "(X - Y) + Y", "X + (Y - X)", "X + (-Y)", "(X + C) * D",
    "(X * C) * D", "(X << M) * C", "(X + C) << M", "(X * C) << M", "(X << M) << N",
    "(X >> M) >> N", "(X << M) >> M", "(X >> M) << M", "((X & C) << M) >> N",
    "((X & C) + (D << M)) >> M", "(X & C) >> M", "X << (Y & C)", "(X & C) / (Y & D)",
    "X % (TYPE(1) << M)", "X / (TYPE(1) << M)", "(X & C) % D", "X % C + X / C",
    "min(min(X, C), D)", "max(X & C, D)", "min(X % C, D)", "max(max(X, C), Y)", "(X & C) & D",
    "(X | C) & D", "(X ^ C) ^ D", "(X ^ Y) ^ Y", "(X & Y) | X", "(X | Y) & X", "~(~X | Y)",
    "TYPE(X + C == D)", "TYPE((X ^ C) != D)", "TYPE(X - Y == TYPE(0))", "TYPE((X >> M) > C)",
    "TYPE(min(X, C) > D)", "TYPE((X < Y ? C : D) <= C)", "X < Y ? X : Y",
    "X < C ? (X < D ? X : Y) : (X >= C ? Y : C)", "TYPE(X < C && X < D)",
    "TYPE(X > C || !(X > D))", "TYPE(uint64_t(X) < uint64_t(Y))", "TYPE(int64_t(X) + int64_t(C))",
    "TYPE(uint8_t(X) + uint8_t(Y))", "TYPE(int16_t(X & C))", "TYPE(uint(uint16_t(X)) >> N)",
];
#[rustfmt::skip]
const FLOAT_ALGEBRA: &[&str] = &[
    "-(-X)", "abs(-X)", "floor(round(X))", "trunc(TYPE(int(X)))", "X + C", "X - C", "X * C",
    "X / C", "X + (-Y)", "-X + Y", "X - (-Y)", "(-X) * (-Y)", "(-X) / (-Y)", "(-X) * C",
    "min(X, X)", "X - X", "X * C + Y", "X * Y + C", "X * C + D", "X < Y ? X : Y",
    "TYPE(!(X < Y))", "TYPE(float(X))", "TYPE(double(X) * 1.0000001l)",
    "round(floor(X) + TYPE(0.5))",
];

impl Generator {
    /// Statements that each observe one chain.
    pub(super) fn much_algebra(&mut self) -> Node {
        let observe = |_| {
            let scalar = self.number();
            see(scalar, self.algebra(scalar, 0).of_type(&Ty::Scalar(scalar)))
        };
        Node::list((0..40).map(observe).collect())
    }

    pub(super) fn algebra(&mut self, scalar: Scalar, depth: usize) -> Node {
        let ty = Ty::Scalar(scalar);
        let template = self.pick(if scalar.is_float() { FLOAT_ALGEBRA } else { INTEGER_ALGEBRA });
        let mut words = BTreeMap::new();
        self.expand(&format!("TYPE({template})"), &mut |this, word| {
            let draw = || match word {
                "TYPE" => Node::text(scalar.to_string()),
                "X" | "Y"
                    if this.kind == Kind::Algebra && scalar.is_integer() && this.rng.bool() =>
                {
                    // Every bit of it varies, so that any bit that a rule loses shows.
                    let noise = format!("(at.me + 1) * {}ull", this.rng.u64(..) | 1);
                    Node::text(format!("{ty}({noise})")).of_type(&ty)
                }
                "X" | "Y" => this.value(&ty, depth),
                "M" | "N" => Node::text(format!("{ty}({})", this.rng.usize(..=8 * scalar.size()))),
                _ => Node::text(scalar.literal(&mut this.rng)),
            };
            words.entry(word.to_string()).or_insert_with(draw).clone()
        })
    }
}
