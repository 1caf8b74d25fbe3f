//! Lets a gang walk a tree as a packet, one node at a time, where each thread has its own stack.
//!
//! Needs tidy code whose gangs are formed. A trip runs only the deepest threads that are at one
//! node, while the rest wait, so the node is read once and the stack is never gathered. Each thread
//! still takes its own steps in its own order. Threads that go separate ways would be slower so, and
//! a gang whose trips run few of them goes on in the loop as it was written.

mod walk;

use raddle_ir::{
    Access, Builder, Global, GlobalId, Inst, InstData, Label, Module, Op, Rewrite, Rewriter, Space,
    Storage, Value, Values, rewrite,
};

use super::gang::Gang;
use super::loops::with_head_start;
use super::shapes::{Analysis, Shapes};
use crate::Target;
use crate::tidy::tidy;
use walk::Walk;

/// A packet's trip is worth its time if it runs at least one in this many of a vector's lanes.
const BREAK_EVEN: u32 = 4;
/// How many trips that run no lane a gang puts up with, before any has paid.
const PATIENCE: u32 = 16;

pub(crate) fn walk_in_packets(module: &mut Module, target: &Target) {
    let gang = Gang::of(module, target);
    let has_array = module.globals.values().any(|global| global.space() == Space::Private);
    if gang.width < BREAK_EVEN || !has_array {
        return;
    }
    let mut analysis = Analysis::new(module, gang);
    let shapes = analysis.shapes(&analysis.kernel());
    let mut packer = Packer { module, shapes: &shapes, gang, added: Vec::new() };
    let kernel = rewrite(&module.functions[module.kernel.function], &mut packer);
    if packer.added.is_empty() {
        return;
    }
    for global in packer.added {
        module.globals.push(global);
    }
    module.functions[module.kernel.function] = kernel;
    tidy(module, target);
}

struct Packer<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    gang: Gang,
    added: Vec<Global>,
}

impl Rewrite for Packer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        match data.op {
            Op::Loop(label)
                if self.shapes.is_divergent(label)
                    && let Some(walk) =
                        Walk::of(self.module, old, self.shapes, data.regions[0]) =>
            {
                self.pack(rewriter, data, &walk)
            }
            _ => rewriter.copy(self, inst),
        }
    }
}

impl Packer<'_> {
    fn pack(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, walk: &Walk) {
        let stack = &self.module.globals[walk.stack];
        let size = stack.size().expect("private memory has a size");
        let guesses = GlobalId::from_u32((self.module.globals.len() + self.added.len()) as u32);
        self.added.push(Global { storage: Storage::Shared { size }, ..stack.clone() });

        let fair = (self.gang.width / BREAK_EVEN).max(2);
        let packet = Packet { walk, data, guesses, size, fair };
        with_head_start(rewriter, data, |rewriter| packet.build(rewriter));
    }
}

struct Packet<'a> {
    walk: &'a Walk,
    /// The loop as it was written.
    data: &'a InstData,
    /// The gang's own stack, of what was last pushed to each place. It only suggests the next node,
    /// but does so without waiting for any lane.
    guesses: GlobalId,
    /// The bytes in a stack.
    size: u64,
    /// How many lanes a trip must run to pay.
    fair: u32,
}

impl Packet<'_> {
    /// Builds the packet's loop, and gives what is carried on from it when it stops paying.
    fn build(&self, rewriter: &mut Rewriter<'_>) -> Values {
        let params = rewriter.old.params(self.data.regions[0]);
        let at = params.iter().position(|&param| param == self.walk.depth).expect("it is carried");
        let mut first = rewriter.get_all(&self.data.args);
        let (own, yes, label) = (first.len(), rewriter.bool(true), rewriter.label());
        first.extend([
            rewriter.op(Op::Elect, &[yes, first[at]]),
            rewriter.i32(PATIENCE * self.fair),
        ]);
        let types = rewriter.types(&first);
        let carried = rewriter.open(&types);
        let (&[level, credit], carried) = (&carried[own..], &carried[..own]) else {
            unreachable!()
        };
        rewriter.set_all(params, carried);
        rewriter.set(self.walk.depth, level);
        self.walk.indexing.iter().for_each(|&inst| rewriter.copy(&mut (), inst));
        let give_up = |builder: &mut Builder| builder.effect(Op::Break(label), carried);
        let is_spent = rewriter.op_with(Op::SLt, credit, 0);
        rewriter.when(is_spent, give_up);
        for &(condition, truth) in &self.walk.entry {
            let condition = rewriter.get(condition);
            let fails = rewriter.op_with(Op::Xor, condition, truth.into());
            rewriter.when(fails, give_up);
        }

        let mut runs = rewriter.op(Op::Eq, &[carried[at], level]);
        let choose = |&key: &Value| (key, self.choose(rewriter, key, &mut runs));
        let chosen: Vec<(Value, Value)> = self.walk.keys.iter().map(choose).collect();
        let running = rewriter.op(Op::Headcount, &[runs]);
        let earned = rewriter.op_with(Op::UMin, running, (2 * self.fair).into());
        let gain = rewriter.op_with(Op::Sub, earned, self.fair.into());
        let credit = rewriter.op(Op::Add, &[credit, gain]);
        let mut next = self.trip(rewriter, runs, &chosen, carried);
        next.extend([next_level(rewriter, next[at], level), credit]);
        rewriter.effect(Op::Continue(label), &next);
        let region = rewriter.close();
        rewriter.enclose(Op::Loop(label), &first, &[region], &types[..own])
    }

    /// Picks one value for a key, and narrows the threads that run to those that have it.
    fn choose(&self, rewriter: &mut Rewriter<'_>, key: Value, runs: &mut Value) -> Value {
        let (old, candidates) = (rewriter.old, *runs);
        let elect = |builder: &mut Builder, own: Value| {
            let chosen = builder.op(Op::Elect, &[candidates, own]);
            let agrees = builder.op(Op::Eq, &[own, chosen]);
            Values::from_slice(&[chosen, builder.op(Op::And, &[candidates, agrees])])
        };
        let Some(pop) = old.producer(key) else {
            let own = rewriter.get(key);
            let results = elect(rewriter, own);
            *runs = results[1];
            return results[0];
        };
        let member = pop.results.iter().position(|&result| result == key).expect("it is a result");
        let index = rewriter.get(pop.args[1]);
        let index = rewriter.op_with(Op::Add, index, member as u64);
        let exists = rewriter.op_with(Op::ULt, index, self.size / old.ty(key).size());
        let memories = [rewriter.get(pop.args[0]), rewriter.global(self.guesses, Space::Shared)];
        let [own, guess] = memories.map(|memory| {
            rewriter.typed(Op::Read(Access::Plain), &[memory, index, exists], old.ty(key).clone())
        });
        let differs = rewriter.op(Op::Ne, &[own, guess]);
        let is_wrong = rewriter.op(Op::And, &[candidates, differs]);
        let is_wrong = rewriter.op(Op::Anyone, &[is_wrong]);
        let is_right = rewriter.not(is_wrong);
        let is_right = rewriter.op(Op::Usually, &[is_right]);
        let guessed = |_: &mut Builder| [guess, candidates].into_iter().collect();
        let results = rewriter.if_else(is_right, guessed, |builder| elect(builder, own));
        *runs = results[1];
        results[0]
    }

    /// The loop's body, for the threads that run. Gives what each thread carries next.
    fn trip(
        &self,
        rewriter: &mut Rewriter<'_>,
        runs: Value,
        chosen: &[(Value, Value)],
        carried: &[Value],
    ) -> Values {
        let end = rewriter.label();
        chosen.iter().for_each(|&(key, value)| rewriter.set(key, value));
        rewriter.open(&[]);
        rewriter.walk(&mut Trip { packet: self, chosen, end }, self.data.regions[0]);
        let running = rewriter.close();
        let waiting = rewriter.region(|builder| builder.effect(Op::Break(end), carried));
        let types = rewriter.types(carried);
        rewriter.enclose(Op::If(end), &[runs], &[running, waiting], &types)
    }
}

/// Heads for the deepest threads. It is a branch, which a processor can guess and run ahead of.
fn next_level(builder: &mut Builder, depth: Value, level: Value) -> Value {
    let is_below = builder.op(Op::SLe, &[level, depth]);
    let is_below = builder.op(Op::Anyone, &[is_below]);
    let descends = builder.op(Op::Usually, &[is_below]);
    let step =
        |op| move |builder: &mut Builder| Values::from_elem(builder.op_with(op, level, 1), 1);
    builder.if_else(descends, step(Op::Add), step(Op::Sub))[0]
}

struct Trip<'a> {
    packet: &'a Packet<'a>,
    chosen: &'a [(Value, Value)],
    end: Label,
}

impl Rewrite for Trip<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if matches!(data.op, Op::Continue(_)) && data.op.label() == self.packet.data.op.label() {
            let next = rewriter.get_all(&data.args);
            return rewriter.effect(Op::Break(self.end), &next);
        }
        let repeat = old.exit(self.packet.data.regions[0]);
        // One meeting of the lanes, in place of two.
        if let Op::Block(label) = data.op
            && old.insts(self.packet.data.regions[0]).iter().nth_back(1) == Some(&inst)
            && matches!(repeat.op, Op::Continue(_))
            && repeat.args == data.results
        {
            rewriter.set_label(label, self.end);
            return rewriter.walk(self, data.regions[0]);
        }
        if self.packet.walk.pushes.contains(inst) {
            return self.push(rewriter, data);
        }
        rewriter.copy(self, inst);
        for &(key, value) in self.chosen.iter().filter(|(key, _)| data.results.contains(key)) {
            let (guard, zero) = (rewriter.get(data.args[2]), rewriter.zero(old.ty(key).clone()));
            let popped = rewriter.op(Op::Select, &[guard, value, zero]);
            rewriter.set(key, popped);
        }
    }
}

impl Trip<'_> {
    /// Writes the threads' stacks and the gang's.
    fn push(&self, rewriter: &mut Rewriter<'_>, write: &InstData) {
        let (mut args, yes) = (rewriter.get_all(&write.args), rewriter.bool(true));
        let guard = std::mem::replace(&mut args[2], yes);
        rewriter.when(guard, |builder| {
            builder.effect(write.op, &args);
            args[0] = builder.global(self.packet.guesses, Space::Shared);
            args[3..].iter_mut().for_each(|value| *value = builder.op(Op::Elect, &[yes, *value]));
            builder.effect(write.op, &args);
        });
    }
}
