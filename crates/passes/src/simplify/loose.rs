//! Finds control flow that only became simple as it was simplified, so that a second walk pays.

use cranelift_entity::SecondaryMap;
use raddle_ir::{Function, Inst, Label, Op};

use super::speculate::is_speculable;
use crate::context::Context;

pub(crate) fn has_loose_control(function: &Function, context: &Context<'_>) -> bool {
    let (mut breaks, mut candidates) = (SecondaryMap::<Label, u32>::new(), Vec::new());
    for inst in function.walk(function.body()) {
        match function[inst].op {
            Op::Break(label) => breaks[label] += 1,
            Op::Block(label) | Op::If(label) | Op::Loop(label) => candidates.push((inst, label)),
            _ => {}
        }
    }
    candidates.into_iter().any(|(inst, label)| {
        is_needless(function, inst, label, breaks[label]) || is_speculable(function, inst, context)
    })
}

fn is_needless(function: &Function, inst: Inst, label: Label, breaks: u32) -> bool {
    let data = &function[inst];
    let (region, exit) = (data.regions[0], function.exit(data.regions[0]));
    match data.op {
        Op::Block(_) => breaks <= u32::from(exit.op == Op::Break(label)),
        Op::Loop(_) if exit.op == Op::Continue(label) => {
            let starts = function.params(region).iter().zip(&data.args);
            starts.zip(&exit.args).any(|((param, first), next)| next == param || next == first)
        }
        op => op == Op::Loop(label),
    }
}
