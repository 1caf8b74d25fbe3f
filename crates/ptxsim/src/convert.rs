//! What `cvt` computes.

use crate::float::{nearest, value};
use crate::program::Kind::{Float, Signed};
use crate::program::Type;

#[derive(Clone, Copy)]
pub struct Conversion {
    to: Type,
    from: Type,
    /// How a float is first made whole, if it is.
    whole: Option<fn(f64) -> f64>,
}

impl Conversion {
    /// Each pair of types requires one sort of rounding, and allows no other.
    pub fn new(modifiers: &[&str], to: Type, from: Type) -> Option<Self> {
        let whole: Option<fn(f64) -> f64> = match modifiers {
            ["rni"] => Some(f64::round_ties_even),
            ["rzi"] => Some(f64::trunc),
            ["rmi"] => Some(f64::floor),
            ["rpi"] => Some(f64::ceil),
            _ => None,
        };
        let is_allowed = match (from.kind, to.kind) {
            (Float, Float) if to.bits > from.bits => modifiers.is_empty(),
            (_, Float) if to != from => modifiers == ["rn"],
            (Float, _) => whole.is_some(),
            _ => modifiers.is_empty(),
        };
        is_allowed.then_some(Self { to, from, whole })
    }

    pub fn apply(self, register: u64) -> u64 {
        let Self { to, from, whole } = self;
        if from.kind != Float {
            let integer = from.integer(register);
            return match (to.kind, to.bits) {
                // Through a double, a long integer would be rounded twice.
                (Float, 32) => (integer as f32).to_bits().into(),
                (Float, bits) => nearest(bits, integer as f64),
                _ => to.integer(integer as u64) as u64,
            };
        }
        let number = value(from.bits, register);
        let number = whole.map_or(number, |round| round(number));
        let half = 1i128 << (to.bits - 1);
        match to.kind {
            Float => nearest(to.bits, number),
            _ if number.is_nan() && from.bits.max(to.bits) == 64 => to.integer(half as u64) as u64,
            Signed => (number as i128).clamp(-half, half - 1) as u64,
            _ => (number as i128).clamp(0, 2 * half - 1) as u64,
        }
    }
}
