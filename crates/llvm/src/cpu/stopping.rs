//! Lets a launch be stopped from outside: loops look at its flag, and return once that is set.

use std::collections::{BTreeMap, BTreeSet};

use raddle_ir::imp::{Block, Exit, Graph};
use raddle_ir::{FuncId, Function, Op, Value};

use crate::emit::Emitter;
use crate::emit::writer::{LIKELY, Ty, Val};

/// Where the flag's address is in the launch block.
const FLAG_OFFSET: u64 = 16;
/// An innermost loop that counts to no more than this ends soon enough by itself.
const FEW_TRIPS: u64 = 1 << 16;

#[derive(Default)]
pub(super) struct Polls {
    /// The functions that may return early.
    functions: BTreeSet<FuncId>,
    /// The blocks of the function being written that start by looking.
    blocks: BTreeSet<Block>,
}

impl Polls {
    pub fn start_function(&mut self, emitter: &mut Emitter<'_>) {
        let (function, graph) = (emitter.function, emitter.graph);
        self.blocks = long_loops(function, graph);
        let may_stop = |op| matches!(op, Op::Call(callee) if self.functions.contains(&callee));
        if !self.blocks.is_empty() || function.ops().any(may_stop) {
            self.functions.insert(graph.function);
            let launch = Val::new(Ty::PTR, "%launch");
            let field = emitter.out.bytes_past(&launch, FLAG_OFFSET);
            emitter.out.line(format_args!("%stop = load ptr, {field}, !invariant.load !{{}}"));
        }
    }

    pub fn start_block(&self, emitter: &mut Emitter<'_>) {
        if self.blocks.contains(&emitter.block) {
            poll(emitter);
        }
    }

    pub fn after_call(&self, emitter: &mut Emitter<'_>, callee: FuncId) {
        if self.functions.contains(&callee) {
            poll(emitter);
        }
    }
}

fn poll(emitter: &mut Emitter<'_>) {
    let flag = emitter.out.assign(Ty::I8, "load volatile i8, ptr %stop");
    return_unless_zero(emitter, &flag);
}

pub(super) fn return_unless_zero(emitter: &mut Emitter<'_>, flag: &Val) {
    let result = emitter.result_type(&emitter.function.results);
    let out = &mut *emitter.out;
    let goes_on = out.compare("icmp eq", flag, &flag.ty.constant(0));
    let [on, stop] = [(); 2].map(|()| out.fresh_label());
    out.line(format_args!("br {goes_on}, label %{on}, label %{stop}{LIKELY}"));
    out.start_block(&stop);
    out.line(if result == "void" {
        "ret void".into()
    } else {
        format!("ret {result} zeroinitializer")
    });
    out.start_block(&on);
}

/// The first block of each loop that may run for long.
fn long_loops(function: &Function, graph: &Graph) -> BTreeSet<Block> {
    let edges = graph
        .blocks
        .iter()
        .flat_map(|(from, data)| data.exit.successors().into_iter().map(move |to| (to, from)));
    let loops: BTreeMap<Block, Block> = edges.filter(|(to, from)| to <= from).collect();
    let is_long = |&(&first, &last): &(&Block, &Block)| {
        loops.range(first..=last).count() > 1 || !is_short(function, graph, first, last)
    };
    loops.iter().filter(is_long).map(|(&first, _)| first).collect()
}

/// Whether an innermost loop counts to a small number, or no further than some memory is long.
fn is_short(function: &Function, graph: &Graph, first: Block, last: Block) -> bool {
    let blocks = || (first.as_u32()..=last.as_u32()).map(|it| &graph.blocks[Block::from_u32(it)]);
    let next = if let Exit::Jump(_, next) = &graph.blocks[last].exit { &next[..] } else { &[] };
    let counter = |value: Value| {
        let (counter, _) = function.split_constant(value);
        let at = graph.blocks[first].params.iter().position(|&param| param == counter)?;
        let (stepped, step) = function.split_constant(*next.get(at)?);
        (stepped == counter && step > 0).then_some((counter, step as u64))
    };
    let is_always_in_bounds = |index: Value| {
        blocks().flat_map(|block| &block.insts).map(|&inst| &function[inst]).any(|inst| {
            matches!(inst.op, Op::Read(_))
                && counter(inst.args[1]).is_some_and(|(counter, _)| counter == index)
                && function.as_bits(inst.args[2]) == Some(1)
        })
    };
    let leaves = |arm: Block| matches!(graph.blocks[arm].exit, Exit::Jump(to, _) if to > last);
    let is_on_every_trip = |test: Block| {
        let earlier = blocks().take((test.as_u32() - first.as_u32()) as usize);
        earlier.flat_map(|block| block.exit.successors()).all(|to| to <= test || to > last)
    };
    (first.as_u32()..).map(Block::from_u32).zip(blocks()).any(|(test, block)| {
        let Some((value, bound, at_bound)) = bound_test(function, &block.exit) else {
            return false;
        };
        let Some((counter, step)) = counter(value) else { return false };
        // A counter that wraps could step over every value that ends the loop.
        let room = (function.scalar(counter).ones() >> 1).saturating_sub(step);
        let is_near = function.as_bits(bound).is_some_and(|it| it <= FEW_TRIPS.min(room));
        // A wide counter may start too far below.
        let is_near = is_near && function.scalar(counter).bits() <= 32;
        leaves(at_bound) && is_on_every_trip(test) && (is_near || is_always_in_bounds(counter))
    })
}

/// For a branch on whether a value is below a bound: those two, and where it goes if not.
fn bound_test(function: &Function, exit: &Exit) -> Option<(Value, Value, Block)> {
    let Exit::Branch { condition, then, otherwise } = *exit else { return None };
    match function.expression(condition)? {
        (Op::SLt | Op::ULt, &[value, bound]) => Some((value, bound, otherwise)),
        (Op::SLe | Op::ULe, &[bound, value]) => Some((value, bound, then)),
        _ => None,
    }
}
