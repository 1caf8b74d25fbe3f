//! What the instructions on floats compute.
//!
//! Each works in a double. That is wide enough for a second rounding to change nothing, except in
//! `fma.f32`. Arithmetic that names no rounding is refused, since the assembler may fuse it.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::integer;
use crate::memory::Space;
use crate::program::Formula;

/// The least half, of which the subnormal ones are multiples.
const HALF_STEP: f64 = 1.0 / (1 << 24) as f64;

/// The number that a register's low bits are.
#[inline]
pub fn value(bits: u8, register: u64) -> f64 {
    match bits {
        16 => half_value(register),
        32 => f32::from_bits(register as u32).into(),
        _ => f64::from_bits(register),
    }
}

/// The nearest float, with ties to even. Only a double keeps a NaN's sign and payload.
#[inline]
pub fn nearest(bits: u8, value: f64) -> u64 {
    match bits {
        16 | 32 if value.is_nan() => (1 << (bits - 1)) - 1,
        16 => nearest_half(value),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn half_value(register: u64) -> f64 {
    let size = match (register >> 10 & 31, register & 1023) {
        (0, fraction) => fraction as f64 * HALF_STEP,
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (exponent, fraction) => ((1024 + fraction) << (exponent - 1)) as f64 * HALF_STEP,
    };
    if register & 0x8000 == 0 { size } else { -size }
}

fn nearest_half(value: f64) -> u64 {
    let steps = value.abs().min(65536.0) / HALF_STEP;
    let doublings = (steps as u64 | 1024).ilog2() - 10;
    // A carry out of the fraction goes into the exponent, and from the greatest half to infinity.
    let fraction = (steps / (1u64 << doublings) as f64).round_ties_even() as u64;
    (u64::from(value.is_sign_negative()) << 15) + (u64::from(doublings) << 10) + fraction
}

/// `name` is all of an opcode but its type.
pub fn formula(name: &str, bits: u8) -> Option<Formula> {
    match (name, bits) {
        ("fma.rn", 32) => Some(|a, b, c, _| {
            let [a, b, c] = [a, b, c].map(|register| f32::from_bits(register as u32));
            nearest(32, a.mul_add(b, c).into())
        }),
        ("div.full", 32) => Some(|a, b, _, _| roughly(binary::<32>(a, b, |a, b| a / b))),
        ("sqrt.approx", 32) => Some(|a, _, _, _| roughly(unary::<32>(a, f64::sqrt))),
        ("mov" | "selp", _) => integer::bitwise(name),
        (_, 16) => sized::<16>(name),
        (_, 32) => sized::<32>(name),
        _ => sized::<64>(name),
    }
}

/// What `atom` leaves in memory that held `a`.
pub fn atomic(name: &str, bits: u8, space: Space) -> Option<Formula> {
    match (name, bits, space) {
        ("add", 32, Space::Global) => {
            Some(|a, b, _, _| flush(binary::<32>(flush(a), flush(b), |a, b| a + b)))
        }
        ("add", 32 | 64, _) => formula("add.rn", bits),
        _ => None,
    }
}

fn flush(single: u64) -> u64 {
    if f32::from_bits(single as u32).is_subnormal() { single & 1 << 31 } else { single }
}

/// An approximation need never be exact, so this one never is.
fn roughly(single: u64) -> u64 {
    single ^ u64::from(f32::from_bits(single as u32).is_normal())
}

fn unary<const N: u8>(a: u64, compute: impl Fn(f64) -> f64) -> u64 {
    nearest(N, compute(value(N, a)))
}

fn binary<const N: u8>(a: u64, b: u64, compute: impl Fn(f64, f64) -> f64) -> u64 {
    nearest(N, compute(value(N, a), value(N, b)))
}

/// `neg` and `abs` do not promise a NaN its bits, even in a double.
fn set_sign<const N: u8>(a: u64, compute: impl Fn(f64) -> f64) -> u64 {
    unary::<N>(a, |a| if a.is_nan() { a } else { compute(a) })
}

/// A NaN loses to any number, and -0 is less than +0.
fn extreme(a: f64, b: f64, wanted: Ordering) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b) == wanted { a } else { b }
}

fn order<const N: u8>(a: u64, b: u64) -> Option<Ordering> {
    value(N, a).partial_cmp(&value(N, b))
}

fn sized<const N: u8>(name: &str) -> Option<Formula> {
    Some(match name {
        "add.rn" => |a, b, _, _| binary::<N>(a, b, |a, b| a + b),
        "sub.rn" => |a, b, _, _| binary::<N>(a, b, |a, b| a - b),
        "mul.rn" => |a, b, _, _| binary::<N>(a, b, |a, b| a * b),
        "div.rn" => |a, b, _, _| binary::<N>(a, b, |a, b| a / b),
        "fma.rn" => |a, b, c, _| binary::<N>(a, b, |a, b| a.mul_add(b, value(N, c))),
        "rcp.rn" => |a, _, _, _| unary::<N>(a, f64::recip),
        "sqrt.rn" => |a, _, _, _| unary::<N>(a, f64::sqrt),
        "neg" => |a, _, _, _| set_sign::<N>(a, |a| -a),
        "abs" => |a, _, _, _| set_sign::<N>(a, f64::abs),
        "min" => |a, b, _, _| binary::<N>(a, b, |a, b| extreme(a, b, Less)),
        "max" => |a, b, _, _| binary::<N>(a, b, |a, b| extreme(a, b, Greater)),
        "copysign" => |a, b, _, _| b ^ (a ^ b) & 1 << (N - 1),
        "setp.eq" => |a, b, _, _| matches!(order::<N>(a, b), Some(Equal)).into(),
        "setp.ne" => |a, b, _, _| matches!(order::<N>(a, b), Some(Less | Greater)).into(),
        "setp.lt" => |a, b, _, _| matches!(order::<N>(a, b), Some(Less)).into(),
        "setp.le" => |a, b, _, _| matches!(order::<N>(a, b), Some(Less | Equal)).into(),
        "setp.gt" => |a, b, _, _| matches!(order::<N>(a, b), Some(Greater)).into(),
        "setp.ge" => |a, b, _, _| matches!(order::<N>(a, b), Some(Greater | Equal)).into(),
        "setp.equ" => |a, b, _, _| order::<N>(a, b).is_none_or(Ordering::is_eq).into(),
        "setp.neu" => |a, b, _, _| order::<N>(a, b).is_none_or(Ordering::is_ne).into(),
        "setp.ltu" => |a, b, _, _| order::<N>(a, b).is_none_or(Ordering::is_lt).into(),
        "setp.leu" => |a, b, _, _| order::<N>(a, b).is_none_or(Ordering::is_le).into(),
        "setp.gtu" => |a, b, _, _| order::<N>(a, b).is_none_or(Ordering::is_gt).into(),
        "setp.geu" => |a, b, _, _| order::<N>(a, b).is_none_or(Ordering::is_ge).into(),
        "setp.num" => |a, b, _, _| order::<N>(a, b).is_some().into(),
        "setp.nan" => |a, b, _, _| order::<N>(a, b).is_none().into(),
        _ => return None,
    })
}
