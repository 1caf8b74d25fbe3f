//! What the instructions on integers, bits and predicates compute.

use crate::JUNK;
use crate::program::{Formula, Kind, Type};

/// `name` is all of an opcode but its type.
pub fn formula(name: &str, ty: Type) -> Option<Formula> {
    match (ty.bits, ty.kind == Kind::Signed) {
        (16, false) => sized::<16, false>(name),
        (16, true) => sized::<16, true>(name),
        (32, false) => sized::<32, false>(name).or_else(|| on_words(name)),
        (32, true) => sized::<32, true>(name),
        (64, false) => sized::<64, false>(name),
        (64, true) => sized::<64, true>(name),
        _ => None,
    }
}

/// Those that treat each bit alone, and so serve predicates too.
pub fn bitwise(name: &str) -> Option<Formula> {
    Some(match name {
        "mov" => |a, _, _, _| a,
        "not" => |a, _, _, _| !a,
        "and" => |a, b, _, _| a & b,
        "or" => |a, b, _, _| a | b,
        "xor" => |a, b, _, _| a ^ b,
        "selp" => |a, b, c, _| if c & 1 == 1 { a } else { b },
        _ => return None,
    })
}

/// `mov` from a list of registers.
pub fn join(bits: u8, count: usize) -> Option<Formula> {
    Some(match (bits, count) {
        (32, 2) => |a, b, _, _| a & 0xffff | b << 16,
        (64, 2) => |a, b, _, _| pair(a, b),
        _ => return None,
    })
}

/// What `atom` leaves in memory that held `a`.
pub fn atomic(name: &str, ty: Type) -> Option<Formula> {
    match (name, ty.bits) {
        ("cas", 16) => Some(|a, b, c, _| if a as u16 == b as u16 { c } else { a }),
        ("cas", 32) => Some(|a, b, c, _| if a as u32 == b as u32 { c } else { a }),
        ("cas", 64) => Some(|a, b, c, _| if a == b { c } else { a }),
        ("exch", 32 | 64) => Some(|_, b, _, _| b),
        ("add" | "and" | "or" | "xor" | "min" | "max", 32 | 64) => formula(name, ty),
        _ => None,
    }
}

fn int<const N: u8, const S: bool>(register: u64) -> i128 {
    Type { kind: if S { Kind::Signed } else { Kind::Unsigned }, bits: N }.integer(register)
}

fn product<const N: u8, const S: bool>(a: u64, b: u64) -> i128 {
    int::<N, S>(a).wrapping_mul(int::<N, S>(b))
}

/// A shift by more than the width is a shift by the width.
fn count<const N: u8>(register: u64) -> u32 {
    (register as u32).min(N.into())
}

fn sized<const N: u8, const S: bool>(name: &str) -> Option<Formula> {
    Some(match name {
        "add" => |a, b, _, _| a.wrapping_add(b),
        "sub" => |a, b, _, _| a.wrapping_sub(b),
        "neg" => |a, _, _, _| a.wrapping_neg(),
        "abs" => |a, _, _, _| int::<N, S>(a).unsigned_abs() as u64,
        "mul.lo" => |a, b, _, _| a.wrapping_mul(b),
        "mad.lo" => |a, b, c, _| a.wrapping_mul(b).wrapping_add(c),
        "mul.hi" => |a, b, _, _| (product::<N, S>(a, b) >> N) as u64,
        "mul.wide" if N < 64 => |a, b, _, _| product::<N, S>(a, b) as u64,
        "mad.wide" if N < 64 => |a, b, c, _| (product::<N, S>(a, b) as u64).wrapping_add(c),
        "div" => |a, b, _, _| int::<N, S>(a).checked_div(int::<N, S>(b)).map_or(JUNK, |d| d as u64),
        "rem" => |a, b, _, _| int::<N, S>(a).checked_rem(int::<N, S>(b)).map_or(JUNK, |d| d as u64),
        "min" => |a, b, _, _| int::<N, S>(a).min(int::<N, S>(b)) as u64,
        "max" => |a, b, _, _| int::<N, S>(a).max(int::<N, S>(b)) as u64,
        "shl" => |a, b, _, _| (int::<N, S>(a) << count::<N>(b)) as u64,
        "shr" => |a, b, _, _| (int::<N, S>(a) >> count::<N>(b)) as u64,
        "popc" => |a, _, _, _| (a << (64 - N)).count_ones().into(),
        "clz" => |a, _, _, _| (a << (64 - N)).leading_zeros().min(N.into()).into(),
        "brev" => |a, _, _, _| a.reverse_bits() >> (64 - N),
        "bfe" => |a, b, c, _| extract(int::<N, S>(a), b as u8, c as u8, S),
        "bfi" => |a, b, c, d| insert(a, b, c as u8, d as u8),
        "setp.eq" => |a, b, _, _| (int::<N, S>(a) == int::<N, S>(b)).into(),
        "setp.ne" => |a, b, _, _| (int::<N, S>(a) != int::<N, S>(b)).into(),
        "setp.lt" => |a, b, _, _| (int::<N, S>(a) < int::<N, S>(b)).into(),
        "setp.le" => |a, b, _, _| (int::<N, S>(a) <= int::<N, S>(b)).into(),
        "setp.gt" => |a, b, _, _| (int::<N, S>(a) > int::<N, S>(b)).into(),
        "setp.ge" => |a, b, _, _| (int::<N, S>(a) >= int::<N, S>(b)).into(),
        _ => return bitwise(name),
    })
}

fn on_words(name: &str) -> Option<Formula> {
    Some(match name {
        "shf.l.wrap" => |a, b, c, _| pair(a, b) << (c & 31) >> 32,
        "shf.r.wrap" => |a, b, c, _| pair(a, b) >> (c & 31),
        "shf.l.clamp" => |a, b, c, _| pair(a, b) << count::<32>(c) >> 32,
        "shf.r.clamp" => |a, b, c, _| pair(a, b) >> count::<32>(c),
        "prmt" => |a, b, c, _| (0..4).map(|at| pick(pair(a, b), c >> (4 * at)) << (8 * at)).sum(),
        _ => return None,
    })
}

fn pair(low: u64, high: u64) -> u64 {
    low & 0xffff_ffff | high << 32
}

/// One of eight bytes, or its sign in every bit.
fn pick(bytes: u64, selector: u64) -> u64 {
    let byte = (bytes >> (8 * (selector & 7))) as u8;
    if selector & 8 == 0 { byte.into() } else { u64::from(byte >> 7) * 0xff }
}

fn extract(value: i128, start: u8, length: u8, is_signed: bool) -> u64 {
    if length == 0 {
        return 0;
    }
    let unused = 64 - length.min(64);
    let field = ((value >> start.min(64)) as u64) << unused;
    if is_signed { (field as i64 >> unused) as u64 } else { field >> unused }
}

fn insert(field: u64, whole: u64, start: u8, length: u8) -> u64 {
    let mask = (!u64::MAX.unbounded_shl(length.into())).unbounded_shl(start.into());
    whole & !mask | field.unbounded_shl(start.into()) & mask
}
