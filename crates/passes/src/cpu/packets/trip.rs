//! What both kinds of packet do on a trip: run the loop's body for some threads, and keep score.

use raddle_ir::{Builder, GlobalId, Inst, InstData, Label, Op, Rewrite, Rewriter, Value, Values};

use super::walk::Walk;

/// How many trips that run no lane a gang puts up with, before any has paid.
const PATIENCE: u32 = 16;

pub(super) struct Packet<'a> {
    pub walk: &'a Walk,
    /// The loop as it was written.
    pub data: &'a InstData,
    /// A stack for the whole gang.
    pub common: GlobalId,
    /// The lanes in a vector.
    pub width: u32,
}

/// How many lanes a trip must run to pay. A gang gives up when its credit is below zero.
#[derive(Clone, Copy)]
pub(super) struct Fare(pub u32);

impl Fare {
    pub fn first_credit(self, builder: &mut Builder) -> Value {
        builder.i32(PATIENCE * self.0)
    }

    pub fn next_credit(self, builder: &mut Builder, credit: Value, runs: Value) -> Value {
        let running = builder.op(Op::Headcount, &[runs]);
        let earned = builder.op_with(Op::UMin, running, (2 * self.0).into());
        let gain = builder.op_with(Op::Sub, earned, self.0.into());
        builder.op(Op::Add, &[credit, gain])
    }
}

/// Builds something else in the place of an instruction, or says that it has not.
pub(super) type Substitute<'a> = &'a dyn Fn(&mut Rewriter<'_>, Inst) -> bool;

impl Packet<'_> {
    /// The loop's body, for the threads that run. Gives what each thread carries next.
    pub fn trip(
        &self,
        rewriter: &mut Rewriter<'_>,
        runs: Value,
        carried: &[Value],
        substitute: Substitute<'_>,
    ) -> Values {
        let end = rewriter.label();
        rewriter.open(&[]);
        rewriter.walk(&mut Trip { data: self.data, substitute, end }, self.data.regions[0]);
        let running = rewriter.close();
        let waiting = rewriter.region(|builder| builder.effect(Op::Break(end), carried));
        let types = rewriter.types(carried);
        rewriter.enclose(Op::If(end), &[runs], &[running, waiting], &types)
    }
}

/// Chooses by whether any thread has gone deeper. It is a branch, which a processor can guess and
/// run ahead of.
pub(super) fn next_level(
    builder: &mut Builder,
    is_deeper: Value,
    level: Value,
    [down, up]: [i64; 2],
) -> Value {
    let descends = builder.op(Op::Anyone, &[is_deeper]);
    let descends = builder.op(Op::Usually, &[descends]);
    let step = |by: i64| {
        move |builder: &mut Builder| {
            Values::from_elem(builder.op_with(Op::Add, level, by as u64), 1)
        }
    };
    builder.if_else(descends, step(down), step(up))[0]
}

struct Trip<'a> {
    data: &'a InstData,
    substitute: Substitute<'a>,
    end: Label,
}

impl Rewrite for Trip<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if matches!(data.op, Op::Continue(_)) && data.op.label() == self.data.op.label() {
            let next = rewriter.get_all(&data.args);
            return rewriter.effect(Op::Break(self.end), &next);
        }
        let repeat = old.exit(self.data.regions[0]);
        // One meeting of the lanes, in place of two.
        if let Op::Block(label) = data.op
            && old.insts(self.data.regions[0]).iter().nth_back(1) == Some(&inst)
            && matches!(repeat.op, Op::Continue(_))
            && repeat.args == data.results
        {
            rewriter.set_label(label, self.end);
            return rewriter.walk(self, data.regions[0]);
        }
        if !(self.substitute)(rewriter, inst) {
            rewriter.copy(self, inst);
        }
    }
}
