//! Finds what is true of nearly every gang: that it lies inside the launch's arrays, so that its
//! indices are in bounds, its clamps do nothing, and it takes no early exit at an edge.
//!
//! One scalar test at a gang's start can then choose a copy of the kernel without those checks.

mod periods;
mod ranges;

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builtin, Effect, Function, GlobalId, InstData, Op, Region, Space, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use ranges::{Linear, Ranges};

use super::loops::Counter;
use super::pattern::{is_in, reads_parameter};
use periods::Periods;
use ranges::Bound;

/// How far a condition is taken apart, and the longest chain that a gang's start repeats.
const MAX_DEPTH: u32 = 256;

/// How many operations lie between an index and its coordinates, at most.
const MAX_AXES: u32 = 6;

/// How many times a counted loop is taken to repeat.
const TRIPS: u32 = 16;

/// Constants stay far below what could wrap twice.
const MAX_CONSTANT: i64 = 1 << 20;

/// An `i32` that can be computed at a gang's start: a sum of multiples of atoms, and a constant.
/// An atom is a thread's id, a remainder of one, a value that is the same along a row, or a counter
/// between two such.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Sum {
    terms: Vec<(Value, i64)>,
    constant: i64,
    /// How much it grows from one column to the next.
    stride: i64,
    /// The clamps that must do nothing for it to be this sum: each, and the operand that it gives.
    clamps: Vec<(Value, Value)>,
}

impl Sum {
    /// `self + other * factor`
    fn plus(mut self, other: &Sum, factor: i64) -> Option<Sum> {
        let fits = |number: i64| (number.abs() < MAX_CONSTANT).then_some(number);
        let factor = fits(factor)?;
        for &(atom, times) in &other.terms {
            self.terms.push((atom, fits(times * factor)?));
        }
        self.terms.sort();
        self.clamps.extend(&other.clamps);
        (self.constant, self.stride) = (
            fits(self.constant + other.constant * factor)?,
            fits(self.stride + other.stride * factor)?,
        );
        (self.terms.len() + self.clamps.len() <= 16).then_some(self)
    }
}

/// What is taken to stand for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Assumed {
    Bool(bool),
    Operand(Value),
    /// Its first operand less its second.
    Difference,
    /// Its value in a row's first column, which the other columns share.
    Level,
    /// That, plus the column.
    Rising,
}

/// How a thread's ids behave along a row of its gang: their strides, where they have one.
pub(super) type Strides<'a> = &'a dyn Fn(Builtin) -> Option<i64>;

pub(super) struct Interior<'a> {
    function: &'a Function,
    fixed: &'a EntitySet<GlobalId>,
    /// For each value that is the same along a row, and can be computed at a gang's start: the
    /// longest chain of instructions that this takes.
    level: SecondaryMap<Value, Option<u32>>,
    /// The values that depend on where the group is in the launch.
    placed: EntitySet<Value>,
    /// The conditions that pick out first and last rows or columns: `x == 0 || x == n - 1`.
    borders: EntitySet<Value>,
    sums: SecondaryMap<Value, Option<Sum>>,
    counters: FxHashMap<Value, Counter>,
    periods: Periods,
    /// Each bound, with the least and the most of its constants.
    bounds: Vec<(Bound, [i64; 2])>,
    /// Where each is in `bounds`.
    positions: FxHashMap<Bound, usize>,
    /// The conditions that cannot wholly be assumed to have some truth.
    refused: FxHashSet<(Value, bool)>,
    pub assumed: SecondaryMap<Value, Option<Assumed>>,
    /// How many accesses lose a check or a clamp. One in a loop counts for several.
    pub accesses: u32,
}

impl<'a> Interior<'a> {
    /// `fixed` has the globals that hold the same bytes throughout a launch.
    pub fn of(
        function: &'a Function,
        fixed: &'a EntitySet<GlobalId>,
        strides: Strides<'_>,
        columns: u32,
    ) -> Interior<'a> {
        let mut interior = Interior {
            function,
            fixed,
            level: SecondaryMap::new(),
            placed: EntitySet::new(),
            borders: EntitySet::new(),
            sums: SecondaryMap::new(),
            counters: FxHashMap::default(),
            periods: Periods::new(function, columns),
            bounds: Vec::new(),
            positions: FxHashMap::default(),
            refused: FxHashSet::default(),
            assumed: SecondaryMap::new(),
            accesses: 0,
        };
        for value in function.values() {
            interior.level[value] = function.as_const(value).map(|_| 0);
        }
        function.walk(function.body()).for_each(|inst| interior.classify(&function[inst], strides));
        interior.region(function.body(), true, 1);
        interior
    }

    /// Whether something is assumed of every trip of a loop, which few gangs may turn out to meet.
    pub fn spans_loops(&self) -> bool {
        let mut terms = self.bounds.iter().flat_map(|(bound, _)| &bound.terms);
        terms.any(|(term, _)| self.counters.contains_key(term))
    }

    fn is_level(&self, value: Value) -> bool {
        self.level[value].is_some()
    }

    fn classify(&mut self, data: &InstData, strides: Strides<'_>) {
        if matches!(data.op, Op::Loop(_))
            && let Some(counter) = Counter::of(self.function, data)
            && self.is_level(counter.first)
            && self.is_level(counter.limit)
        {
            self.counters.insert(counter.value, counter);
            self.sums[counter.value] =
                Some(Sum { terms: vec![(counter.value, 1)], ..Sum::default() });
        }
        let unwrapped = self.assume_unwrapped(data);
        let wrapped = if unwrapped.is_none() { self.assume_within_period(data) } else { None };
        let keeps_level = match data.op {
            Op::Thread(builtin) => strides(builtin) == Some(0),
            Op::Read(Access::Plain) => {
                reads_parameter(self.function, data) || self.reads_header(data)
            }
            op => op.effect() == Effect::Pure,
        };
        let depth =
            data.args.iter().try_fold(1, |depth, &arg| Some(depth.max(1 + self.level[arg]?)));
        let level = match wrapped {
            Some(Assumed::Level) => Some(1),
            _ => depth.filter(|&depth| keeps_level && depth <= MAX_DEPTH),
        };
        let stride = if wrapped == Some(Assumed::Rising) { Some(1) } else { level.map(|_| 0) };
        let places = |id| Builtin::GLOBAL.contains(&id) || Builtin::GROUP.contains(&id);
        let is_placed = data.args.iter().any(|&arg| self.placed.contains(arg))
            || matches!(data.op, Op::Thread(id) if places(id));
        let is_border = match (data.op, &data.args[..]) {
            (Op::Or, &[a, b]) => self.borders.contains(a) && self.borders.contains(b),
            (Op::Eq, &[a, b]) => self.inside_border(a, b).is_some(),
            _ => false,
        };
        for &result in &data.results {
            self.borders.extend(is_border.then_some(result));
            self.level[result] = level;
            self.placed.extend(is_placed.then_some(result));
            if *self.function.ty(result) == Type::I32 {
                let atom = |stride| Sum { terms: vec![(result, 1)], stride, ..Sum::default() };
                let sum = unwrapped.clone().or_else(|| self.combined(data, strides));
                self.sums[result] = sum.or_else(|| stride.map(atom));
            }
        }
    }

    /// Whether a read is of a fixed place in a fixed buffer, such as a texture's sizes, under a guard
    /// that makes it safe anywhere.
    fn reads_header(&self, read: &InstData) -> bool {
        let (function, memory) = (self.function, read.args[0]);
        let Some((Op::ULt, &[last, size])) = function.expression(read.args[2]) else {
            return false;
        };
        let [Some(index), Some(last)] = [read.args[1], last].map(|value| function.as_bits(value))
        else {
            return false;
        };
        let end = index.saturating_add(read.results.len() as u64);
        function.as_global(memory).is_some_and(|global| self.fixed.contains(global))
            && function.expression(size) == Some((Op::Size, &[memory]))
            && end.saturating_mul(function.ty(read.results[0]).size()) - 1 <= last
    }

    fn sum(&self, value: Value) -> Option<Sum> {
        match self.function.as_bits(value) {
            Some(bits) if *self.function.ty(value) == Type::I32 => {
                Sum::default().plus(&Sum { constant: 1, ..Sum::default() }, i64::from(bits as i32))
            }
            _ => self.sums[value].clone(),
        }
    }

    fn combined(&self, data: &InstData, strides: Strides<'_>) -> Option<Sum> {
        let constant = |value| self.function.as_bits(value).map(|bits| i64::from(bits as i32));
        match (data.op, &data.args[..]) {
            (Op::Thread(builtin), _) => Some(Sum {
                terms: vec![(data.results[0], 1)],
                stride: strides(builtin)?,
                ..Sum::default()
            }),
            (Op::Add, &[a, b]) => self.sum(a)?.plus(&self.sum(b)?, 1),
            (Op::Sub, &[a, b]) => self.sum(a)?.plus(&self.sum(b)?, -1),
            (Op::Mul, &[a, b]) => Sum::default().plus(&self.sum(a)?, constant(b)?),
            (Op::Shl, &[a, b]) => Sum::default().plus(&self.sum(a)?, 1 << (constant(b)? & 31)),
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[a, b])
                if self.is_level(a) != self.is_level(b) =>
            {
                let moving = if self.is_level(a) { b } else { a };
                let mut sum = self.sum(moving).filter(|_| self.placed.contains(moving))?;
                sum.clamps.push((data.results[0], moving));
                Some(sum)
            }
            _ => None,
        }
    }

    /// `is_certain` says that an interior gang is sure to run the region.
    fn region(&mut self, region: Region, is_certain: bool, weight: u32) {
        let function = self.function;
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            match data.op {
                Op::Read(_) | Op::Write(_) if is_in(function, data, Space::Device) => {
                    let moves = self.sum(data.args[1]).is_some_and(|index| index.stride != 0);
                    let gains = moves && self.assume(data.args[2], true, 0)
                        || weight > 1 && self.loosen_within(data.args[1], 0)
                        || self.periods.affects(data.args[1]);
                    self.accesses = self.accesses.saturating_add(weight * u32::from(gains));
                }
                Op::If(_) | Op::Select if is_certain && self.borders.contains(data.args[0]) => {
                    self.assume(data.args[0], false, 0);
                    data.regions.iter().skip(1).for_each(|&inner| self.region(inner, true, weight));
                }
                Op::If(label) => {
                    // The arm that does more is taken to be the inner one.
                    let work = |arm: usize| {
                        (
                            function.insts(data.regions[arm]).len(),
                            function.exit(data.regions[arm]).op == Op::Break(label),
                        )
                    };
                    let (inner, edge) = if work(0) > work(1) { (0, 1) } else { (1, 0) };
                    let is_edge_test = is_certain && work(edge).0 == 1 && work(edge) != work(inner);
                    if is_edge_test
                        && self.placed.contains(data.args[0])
                        && self.assume(data.args[0], inner == 0, 0)
                    {
                        self.accesses = self.accesses.saturating_add(weight - 1);
                        self.region(data.regions[inner], true, weight);
                    } else {
                        data.regions.iter().for_each(|&arm| self.region(arm, false, weight));
                    }
                }
                Op::Loop(_) => {
                    let mut params = function.params(data.regions[0]).iter();
                    let is_counted = params.any(|param| self.counters.contains_key(param));
                    let weight = if is_counted { (weight * TRIPS).min(1 << 16) } else { weight };
                    self.region(data.regions[0], is_certain && is_counted, weight);
                }
                op => data.regions.iter().for_each(|&inner| {
                    self.region(inner, is_certain && matches!(op, Op::Block(_)), weight)
                }),
            }
        }
    }

    /// Loosens the clamps of the coordinates that an index is made of, and says whether it has any.
    fn loosen_within(&mut self, index: Value, depth: u32) -> bool {
        match (self.sum(index), self.function.expression(index)) {
            (Some(sum), _) => {
                sum.clamps.iter().for_each(|&(clamp, operand)| self.loosen(clamp, operand));
                !sum.clamps.is_empty()
            }
            (None, Some((Op::Add | Op::Mul | Op::Shl, &[a, b]))) if depth < MAX_AXES => {
                self.loosen_within(a, depth + 1) | self.loosen_within(b, depth + 1)
            }
            _ => false,
        }
    }

    /// For `a == b` at a border: the two in the order that they have inside it.
    fn inside_border(&self, a: Value, b: Value) -> Option<[Value; 2]> {
        let (place, end) = if self.placed.contains(a) { (a, b) } else { (b, a) };
        let is_id = matches!(self.function.expression(place), Some((Op::Thread(_), _)));
        match self.function.expression(end) {
            _ if !is_id || !self.placed.contains(place) || self.placed.contains(end) => None,
            Some((Op::Add, &[_, step])) if self.function.as_bits(step) == Some(u32::MAX.into()) => {
                Some([place, end])
            }
            _ => (self.function.as_bits(end) == Some(0)).then_some([end, place]),
        }
    }

    /// Assumes as much as it can of a condition's having some truth, and says whether that is all.
    fn assume(&mut self, condition: Value, truth: bool, depth: u32) -> bool {
        if let Some(assumed) = self.assumed[condition] {
            return assumed == Assumed::Bool(truth);
        }
        if depth > MAX_DEPTH || self.refused.contains(&(condition, truth)) {
            return false;
        }
        let is_whole = match (self.function.expression(condition), truth) {
            (Some((Op::And, &[a, b])), true) | (Some((Op::Or, &[a, b])), false) => {
                self.assume(a, truth, depth + 1) & self.assume(b, truth, depth + 1)
            }
            (Some((Op::Xor, &[a, b])), _) if self.function.as_bits(b) == Some(1) => {
                self.assume(a, !truth, depth + 1)
            }
            (Some((op @ (Op::SLt | Op::SLe | Op::ULt | Op::ULe), &[a, b])), true) => {
                self.order(op, a, b)
            }
            (Some((Op::Eq, &[a, b])), false) | (Some((Op::Ne, &[a, b])), true) => {
                self.inside_border(a, b).is_some_and(|[low, high]| self.order(Op::ULt, low, high))
            }
            (Some((Op::SLt, &[a, b])), false) => self.order(Op::SLe, b, a),
            (Some((Op::SLe, &[a, b])), false) => self.order(Op::SLt, b, a),
            (Some((Op::ULt, &[a, b])), false) => self.order(Op::ULe, b, a),
            (Some((Op::ULe, &[a, b])), false) => self.order(Op::ULt, b, a),
            _ => return self.function.as_bits(condition) == Some(truth.into()),
        };
        self.assumed[condition] = is_whole.then_some(Assumed::Bool(truth));
        self.refused.extend((!is_whole).then_some((condition, truth)));
        is_whole
    }

    fn order(&mut self, compare: Op, a: Value, b: Value) -> bool {
        let is_below = self.is_level(b);
        let (moving, limit) = if is_below { (a, b) } else { (b, a) };
        let Some(sum) = self.sum(moving).filter(|_| self.is_level(limit)) else { return false };
        sum.clamps.iter().for_each(|&(clamp, operand)| self.loosen(clamp, operand));
        self.bound(sum, compare, is_below, limit);
        true
    }

    fn bound(&mut self, sum: Sum, compare: Op, is_below: bool, limit: Value) {
        let Sum { terms, constant, stride, .. } = sum;
        let bound = Bound { terms, stride, compare, is_below, limit };
        let position = *self.positions.entry(bound).or_insert_with_key(|bound| {
            self.bounds.push((bound.clone(), [constant; 2]));
            self.bounds.len() - 1
        });
        let [least, most] = &mut self.bounds[position].1;
        (*least, *most) = (constant.min(*least), constant.max(*most));
    }

    fn loosen(&mut self, clamp: Value, operand: Value) {
        let Some((op, &[a, b])) = self.function.expression(clamp) else { return };
        if self.assumed[clamp].replace(Assumed::Operand(operand)).is_none() {
            let (limit, at_most) = (
                if a == operand { b } else { a },
                if matches!(op, Op::SMin | Op::SMax) { Op::SLe } else { Op::ULe },
            );
            let (low, high) =
                if matches!(op, Op::SMin | Op::UMin) { (operand, limit) } else { (limit, operand) };
            self.order(at_most, low, high);
        }
    }
}
