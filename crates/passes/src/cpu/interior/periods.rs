//! Takes a gang not to straddle a multiple of what its threads' ids are divided by, as in
//! `x = id % width; y = id / width`. The quotient is then level, and the remainder rises with the id.
//! A remainder that only wraps a neighbour around, as in `(x + width - 1) % width`, goes altogether.

use cranelift_entity::EntitySet;
use raddle_ir::{Builder, Builtin, Function, InstData, Op, Value};

use super::{Assumed, Interior, Sum};
use crate::cpu::pattern::index_terms;

/// Each is a test at the start of every gang.
const MAX_PERIODS: usize = 16;

/// A constant period must be this many gangs long, unless it is a whole number of them.
const FEWEST_GANGS: u64 = 4;

/// A greater step than this shifts the whole image, and wraps much of it.
const FURTHEST_NEIGHBOUR: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Length {
    Constant(u64),
    Level(Value),
}

#[derive(Clone, Copy, PartialEq)]
struct Period {
    dividend: Value,
    length: Length,
    /// The operation that gives a remainder.
    remainder: Op,
}

pub(super) struct Periods {
    columns: u32,
    /// The integers that indices are made of.
    in_indices: EntitySet<Value>,
    /// Those of them that are made of a quotient or a remainder.
    affected: EntitySet<Value>,
    assumed: Vec<Period>,
    /// The lengths that are assumed to be short enough to add to a coordinate.
    short: Vec<Value>,
    /// Whether the kernel asks for its y, so that its x is likely a coordinate already.
    has_rows: bool,
}

impl Periods {
    pub fn new(function: &Function, columns: u32) -> Periods {
        let in_indices = index_terms(function);
        let has_rows = function.ops().any(|op| op == Op::Thread(Builtin::GlobalY));
        let (affected, assumed, short) = Default::default();
        Periods { columns, in_indices, affected, assumed, short, has_rows }
    }

    fn is_long(&self, length: u64) -> bool {
        length >= FEWEST_GANGS * u64::from(self.columns)
    }

    pub fn affects(&self, index: Value) -> bool {
        self.affected.contains(index)
    }
}

/// A division's period, and what its result does within one.
fn period_of(function: &Function, data: &InstData) -> Option<(Period, Assumed)> {
    let &[dividend, other] = &data.args[..] else { return None };
    let constant = function.as_bits(other);
    let divisor = constant.map_or(Length::Level(other), Length::Constant);
    let power = || Some(Length::Constant(1 << (constant? & 31)));
    let (length, remainder, assumed) = match data.op {
        Op::UDiv => (divisor, Op::URem, Assumed::Level),
        Op::SDiv => (divisor, Op::SRem, Assumed::Level),
        Op::URem | Op::SRem => (divisor, data.op, Assumed::Rising),
        Op::LShr | Op::AShr => (power()?, Op::URem, Assumed::Level),
        Op::And => {
            let length =
                constant?.checked_add(1).filter(|it| it.is_power_of_two() && *it < 1 << 32)?;
            (Length::Constant(length), Op::URem, Assumed::Rising)
        }
        _ => return None,
    };
    Some((Period { dividend, length, remainder }, assumed))
}

impl Interior<'_> {
    /// For a division whose result is part of an index: also its dividend, which rises with the column.
    fn division(&self, data: &InstData) -> Option<(Period, Assumed, Sum)> {
        self.periods.in_indices.contains(*data.results.first()?).then_some(())?;
        let (period, assumed) = period_of(self.function, data)?;
        let sum = self.sum(period.dividend)?;
        let is_known_at_start = self.is_level(data.args[1])
            && sum.clamps.is_empty()
            && !sum.terms.iter().any(|(term, _)| self.counters.contains_key(term));
        let rises = sum.stride == 1 && self.periods.columns > 1;
        (is_known_at_start && rises && self.placed.contains(period.dividend))
            .then_some((period, assumed, sum))
    }

    /// If an instruction wraps a neighbour's coordinate around: what it gives away from the ends.
    pub(super) fn assume_unwrapped(&mut self, data: &InstData) -> Option<Sum> {
        let (period, Assumed::Rising, mut sum) = self.division(data)? else { return None };
        let is_coordinate = self.periods.has_rows || self.periods.affects(period.dividend);
        let (given, is_mask) = (sum.clone(), data.op == Op::And);
        match period.length {
            Length::Constant(length) if !self.periods.is_long(length) => return None,
            Length::Constant(length) if !is_mask && 2 * sum.constant > length as i64 => {
                sum.constant -= length as i64;
            }
            Length::Level(length) => {
                if let Some(position) = sum.terms.iter().position(|&term| term == (length, 1)) {
                    sum.terms.remove(position);
                }
            }
            Length::Constant(_) => {}
        }
        let is_neighbour = sum.terms.len() == 1 && (sum != given || sum.constant != 0);
        (is_coordinate && is_neighbour && sum.constant.abs() <= FURTHEST_NEIGHBOUR).then_some(())?;
        let assumed =
            if sum == given { Assumed::Operand(period.dividend) } else { Assumed::Difference };
        self.assumed[data.results[0]] = Some(assumed);
        self.bound(sum.clone(), if is_mask { Op::ULe } else { Op::ULt }, true, data.args[1]);
        self.periods.short.push(data.args[1]);
        self.periods.affected.insert(data.results[0]);
        Some(sum)
    }

    pub(super) fn assume_within_period(&mut self, data: &InstData) -> Option<Assumed> {
        if data.op.is_lanewise() && data.args.iter().any(|&arg| self.periods.affects(arg)) {
            self.periods.affected.insert(data.results[0]);
        }
        let (period, assumed, sum) = self.division(data)?;
        if let Length::Constant(length) = period.length {
            let is_aligned = length % u64::from(self.periods.columns) == 0 && sum.constant == 0;
            (is_aligned || self.periods.is_long(length)).then_some(())?;
        }
        if !self.periods.assumed.contains(&period) {
            (self.periods.assumed.len() < MAX_PERIODS).then_some(())?;
            self.periods.assumed.push(period);
        }
        self.periods.affected.insert(data.results[0]);
        Some(*self.assumed[data.results[0]].insert(assumed))
    }

    /// Whether a row of the gang lies within each period. `first` gives a value in its first column.
    pub fn is_within_periods(
        &self,
        builder: &mut Builder,
        first: &mut dyn FnMut(&mut Builder, Value) -> Value,
    ) -> Value {
        let mut conditions = Vec::new();
        for &length in &self.periods.short {
            let length = first(builder, length);
            conditions.push(builder.op_with(Op::ULt, length, 1 << 30));
        }
        for &Period { dividend, length, remainder } in &self.periods.assumed {
            let (dividend, length) = match length {
                Length::Constant(length) => (first(builder, dividend), builder.i32(length as u32)),
                Length::Level(length) => (first(builder, dividend), first(builder, length)),
            };
            // With both below 2^31, signs are no matter, and nothing that follows can wrap.
            let last = builder.op_with(Op::Add, dividend, (self.periods.columns - 1).into());
            let ends = builder.op(Op::Or, &[dividend, last]);
            let signs = builder.op(Op::Or, &[ends, length]);
            conditions.push(builder.op_with(Op::ULt, signs, 1 << 31));
            // The remainder of a division by zero is all ones, which is past the room too.
            let enough = builder.op_with(Op::UMax, length, (self.periods.columns - 1).into());
            let room = builder.op_with(Op::Sub, enough, (self.periods.columns - 1).into());
            let offset = builder.op(remainder, &[dividend, length]);
            conditions.push(builder.op(Op::ULt, &[offset, room]));
        }
        conditions
            .into_iter()
            .fold(builder.bool(true), |all, next| builder.op(Op::And, &[all, next]))
    }
}
