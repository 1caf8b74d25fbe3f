//! The range of a loop's counter, from its start, its step and the test that keeps it from wrapping.

use raddle_ir::{Function, Op, Region, Value};

use super::comparisons::opposite;
use super::range::{Range, Reading};

/// How many of a region's first instructions are searched.
const WINDOW: usize = 16;
/// How many operations deep a test is taken apart.
const DEPTH: u32 = 4;

/// An order that holds between two values.
type Ordering = (Op, Value, Value);

/// The range of carried value `at`. `outside` gives the ranges of values from around the loop.
pub(super) fn range(
    function: &Function,
    body: Region,
    at: usize,
    start: Range,
    outside: &dyn Fn(Value) -> Option<Range>,
) -> Option<Range> {
    let (counter, next) = (function.params(body)[at], function.exit(body).args[at]);
    let (step_op, &[stepped, step]) = function.expression(next)? else { return None };
    let scalar = function.scalar(counter);
    let step = i128::from(scalar.signed(function.as_bits(step).filter(|_| stepped == counter)?));
    match step_op {
        Op::LShr => return Some(Range::between(scalar, 0, start.unsigned().1)),
        Op::Add => {}
        _ => return None,
    }
    tests(function, body).into_iter().find_map(|(op, small, large)| {
        let reading = Reading::of(op);
        let (gap, limits) = (i128::from(matches!(op, Op::ULt | Op::SLt)), reading.limits(scalar));
        let bound = |value| outside(value).map_or(limits, |range| range.read(reading));
        let (low, high) = start.read(reading);
        let (low, high) = match step {
            1.. if small == counter => (low, high.max(bound(large).1 - gap + step)),
            ..=-1 if large == counter => (low.min(bound(small).0 + gap + step), high),
            _ => return None,
        };
        (limits.0 <= low && high <= limits.1).then(|| Range::between(scalar, low, high))
    })
}

/// What holds whenever the loop repeats.
fn tests(function: &Function, body: Region) -> Vec<Ordering> {
    let mut found = Vec::new();
    for data in function.insts(body).iter().take(WINDOW).map(|&inst| &function[inst]) {
        let Op::If(label) = data.op else { continue };
        let may_stay = |arm: usize| {
            let mut insts = function.walk(data.regions[arm]).enumerate();
            insts.any(|(count, inst)| count == WINDOW || function[inst].op == Op::Break(label))
        };
        if may_stay(0) != may_stay(1) {
            implied(function, data.args[0], may_stay(0), DEPTH, &mut found);
        }
    }
    found
}

fn implied(function: &Function, test: Value, holds: bool, depth: u32, found: &mut Vec<Ordering>) {
    match (function.expression(test), holds) {
        (Some((Op::And, both)), true) | (Some((Op::Or, both)), false) if depth > 0 => {
            both.iter().for_each(|&part| implied(function, part, holds, depth - 1, found));
        }
        (Some((op @ (Op::ULt | Op::ULe | Op::SLt | Op::SLe), &[a, b])), _) => {
            found.extend(if holds { Some((op, a, b)) } else { opposite(op).map(|op| (op, b, a)) });
        }
        _ => {}
    }
}
