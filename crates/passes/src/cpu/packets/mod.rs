//! Lets a gang walk a tree as a packet, one node at a time, where each thread has its own stack.
//!
//! Needs tidy code whose gangs are formed. A trip runs only the threads that are at one node, while
//! the rest wait, so the node is read once and the stack is never gathered. Each thread still takes
//! its own steps in its own order. Threads that go separate ways would be slower so, and a gang whose
//! trips run few of them goes on in the loop as it was written.

mod binary;
mod one_stack;
mod own_stacks;
mod trip;
mod walk;

use raddle_ir::{Global, GlobalId, Inst, Module, Op, Rewrite, Rewriter, Space, Storage, rewrite};
use rustc_hash::FxHashMap;

use super::gang::Gang;
use super::loops::with_head_start;
use super::shapes::Analysis;
use crate::Target;
use crate::tidy::tidy;
use binary::Binary;
use trip::Packet;
use walk::Walk;

/// Narrower vectors gain too little.
const NARROWEST: u32 = 4;

pub(crate) fn walk_in_packets(module: &mut Module, target: &Target) {
    let gang = Gang::of(module, target);
    let has_array = module.globals.values().any(|global| global.space() == Space::Private);
    if gang.width < NARROWEST || !has_array {
        return;
    }
    let mut analysis = Analysis::new(module, gang);
    let (shapes, kernel) =
        (analysis.shapes(&analysis.kernel()), &module.functions[module.kernel.function]);
    let walk_of = |inst: Inst| {
        matches!(kernel[inst].op, Op::Loop(label) if shapes.is_divergent(label)).then_some(())?;
        Some((inst, Walk::of(module, kernel, &shapes, kernel[inst].regions[0])?))
    };
    let walks: FxHashMap<Inst, Walk> = kernel.walk(kernel.body()).filter_map(walk_of).collect();
    if walks.is_empty() {
        return;
    }
    let binary = Binary::all(module, &shapes, &walks);
    let mut packer = Packer { module, walks: &walks, binary, gang, added: Vec::new() };
    let kernel = rewrite(kernel, &mut packer);
    for global in packer.added {
        module.globals.push(global);
    }
    module.functions[module.kernel.function] = kernel;
    tidy(module, target);
}

struct Packer<'a> {
    module: &'a Module,
    walks: &'a FxHashMap<Inst, Walk>,
    binary: FxHashMap<Inst, Binary>,
    gang: Gang,
    added: Vec<Global>,
}

impl Rewrite for Packer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        // Such a walk pops only what it has pushed.
        let is_binary = |stack| self.binary.keys().any(|inst| self.walks[inst].stack == stack);
        if data.op == Op::Clear && old.as_global(data.args[0]).is_some_and(is_binary) {
            return;
        }
        let Some(walk) = self.walks.get(&inst) else { return rewriter.copy(self, inst) };
        let stack = &self.module.globals[walk.stack];
        let common = GlobalId::from_u32((self.module.globals.len() + self.added.len()) as u32);
        self.added.push(Global { storage: Storage::Shared { size: walk.bytes }, ..stack.clone() });
        let packet = Packet { walk, data, common, width: self.gang.width };
        with_head_start(rewriter, data, |rewriter| match self.binary.get(&inst) {
            Some(binary) => packet.with_one_stack(rewriter, binary),
            None => packet.with_own_stacks(rewriter),
        });
    }
}
