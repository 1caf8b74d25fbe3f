//! Facts about a function that several passes need. Each is a side table, made in one walk.

mod locals;
mod memory;
mod order;
mod summaries;

pub(crate) use locals::{Local, Locals};
pub(crate) use memory::{Root, Writes};
pub(crate) use order::Order;
pub(crate) use summaries::Summaries;

use cranelift_entity::EntitySet;
use raddle_ir::{Function, Inst, InstData, Op, Region};

/// Whether an operation has regions that a `break` can leave, as an array operation's are not.
pub(crate) fn is_control(op: Op) -> bool {
    matches!(op, Op::Block(_) | Op::If(_) | Op::Switch(_) | Op::Loop(_) | Op::For(_))
}

pub(crate) fn repeats(op: Op) -> bool {
    matches!(op, Op::Loop(_) | Op::For(_))
}

/// The instructions whose operation is `wanted`, and all that enclose one.
pub(crate) fn holders(function: &Function, wanted: fn(Op) -> bool) -> EntitySet<Inst> {
    let mut holders = EntitySet::new();
    let order: Vec<Inst> = function.walk(function.body()).collect();
    for &inst in order.iter().rev() {
        let mut inside = function[inst].regions.iter().flat_map(|&region| function.insts(region));
        if wanted(function[inst].op) || inside.any(|&inner| holders.contains(inner)) {
            holders.insert(inst);
        }
    }
    holders
}

/// The region that an `if` or a `switch` runs when its first operand has these bits.
pub(crate) fn taken(function: &Function, choice: &InstData, bits: u64) -> Region {
    let cases = &choice.args[1..];
    choice.regions[match choice.op {
        Op::If(_) => usize::from(bits == 0),
        _ => cases.iter().take_while(|&&case| function.as_bits(case) != Some(bits)).count(),
    }]
}

/// Whether an operation leaves any instruction in the machine's code.
pub(crate) fn takes_time(op: Op) -> bool {
    use Op::*;
    !matches!(op, Construct | Extract(_) | Address | View | Field(_) | Bitcast | Unroll(_))
        && !matches!(op, Block(_) | Thread(_))
        && !op.is_exit()
}
