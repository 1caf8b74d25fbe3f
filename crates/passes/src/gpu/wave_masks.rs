//! Tells each wave operation which lanes take part, as CUDA requires.
//!
//! NVIDIA's lanes run apart as they please, so asking which are active gives any answer. The set is
//! worked out instead, from a ballot at each branch. First every exit near a wave operation is made
//! to go one step at a time, so that the lanes that enter an instruction all meet again after it.
//!
//! Needs: one `return`, and wave operations only in the kernel.
//! Leaves: `ballot_among` and `shuffle_among` in their place.

use cranelift_entity::EntitySet;
use raddle_ir::{
    Builder, Builtin, Function, Inst, InstData, Label, Module, Op, Rewrite, Rewriter, Type, Value,
};

use super::exits::stop_exits;
use super::takes_arm;
use super::uniformity::Uniformity;
use crate::Target;
use crate::analysis::holders;

const LANES: u32 = 32;

fn is_wave_op(op: Op) -> bool {
    matches!(op, Op::Ballot(_) | Op::Shuffle)
}

pub(crate) fn name_wave_members(module: &mut Module, _: &Target) {
    let old = &module.functions[module.kernel.function];
    if !old.ops().any(is_wave_op) {
        return;
    }
    let mut near = EntitySet::new();
    near.extend(old.insts(old.body()).iter().copied());
    for holder in holders(old, is_wave_op).iter() {
        near.extend(old[holder].regions.iter().flat_map(|&region| old.insts(region)).copied());
    }
    let old = stop_exits(old, |inst| near.contains(inst));
    let mut builder = Builder::replacing(&old, &[], &[]);
    let members = whole_wave(&mut builder, module.kernel.group_size.iter().product());
    let mut pass =
        Masks { holders: holders(&old, is_wave_op), uniformity: Uniformity::of(&old), members };
    Rewriter::new(&old, &mut builder).walk(&mut pass, old.body());
    module.functions[module.kernel.function] = builder.finish();
}

/// The instructions from which a lane can go on to the kernel's end with no wait for its wave.
pub(super) fn left_without_waiting(kernel: &Function) -> EntitySet<Inst> {
    let mut free = EntitySet::new();
    if !kernel.ops().any(is_wave_op) {
        free.extend(kernel.walk(kernel.body()));
        return free;
    }
    let mut regions = vec![kernel.body()];
    while let Some(region) = regions.pop() {
        let may_wait =
            |&&inst: &&Inst| is_wave_op(kernel[inst].op) || !kernel[inst].regions.is_empty();
        if let Some(&last) = kernel.insts(region).iter().rfind(may_wait)
            && !matches!(kernel[last].op, Op::Loop(_))
        {
            free.insert(last);
            regions.extend(kernel[last].regions.iter().copied());
        }
    }
    free
}

/// The lanes of this thread's wave. A group's last wave may be short.
fn whole_wave(builder: &mut Builder, threads: u32) -> Value {
    let (full, short) = (builder.i32(u32::MAX), threads % LANES);
    if short == 0 {
        return full;
    }
    let index = builder.op(Op::Thread(Builtin::LocalIndex), &[]);
    let in_full_wave = builder.op_with(Op::ULt, index, u64::from(threads - short));
    let last = builder.i32((1 << short) - 1);
    builder.op(Op::Select, &[in_full_wave, full, last])
}

struct Masks {
    holders: EntitySet<Inst>,
    uniformity: Uniformity,
    /// The lanes that are here.
    members: Value,
}

impl Masks {
    /// The lanes that take each arm of an `if`, a `switch` or a `block`.
    fn split(&self, rewriter: &mut Rewriter<'_>, data: &InstData, args: &[Value]) -> Vec<Value> {
        let mut arms = vec![self.members; data.regions.len()];
        if data.args.first().is_some_and(|&test| !self.uniformity.is_uniform(test)) {
            let last = arms.len() - 1;
            for arm in 0..last {
                let taken = takes_arm(rewriter, args, arm);
                arms[arm] = rewriter.op(Op::BallotAmong, &[self.members, taken]);
                arms[last] = rewriter.op(Op::Xor, &[arms[last], arms[arm]]);
            }
        }
        arms
    }

    fn construct(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let (old, data, entering) = (rewriter.old, &rewriter.old[inst], self.members);
        let (mut args, op) =
            (rewriter.get_all(&data.args), data.op.with_label(rewriter.relabel(label)));
        let mut regions = Vec::new();
        if let Op::Loop(_) = op {
            args.push(entering);
            let types = rewriter.types(&args);
            let mut params = rewriter.open(&types);
            self.members = params.pop().expect("the last parameter is the members");
            rewriter.set_all(old.params(data.regions[0]), &params);
            rewriter.walk(self, data.regions[0]);
            regions.push(rewriter.close());
        } else {
            for (members, &arm) in self.split(rewriter, data, &args).into_iter().zip(&data.regions)
            {
                self.members = members;
                regions.push(rewriter.copy_region(self, arm));
            }
        }
        self.members = entering;
        rewriter.locate(inst);
        let results = rewriter.enclose(op, &args, &regions, &old.types(&data.results));
        rewriter.set_all(&data.results, &results);
    }

    fn shuffle(&self, builder: &mut Builder, value: Value, lane: Value) -> Value {
        let moved = builder.op(Op::ShuffleAmong, &[self.members, value, lane]);
        let shifted = builder.op(Op::LShr, &[self.members, lane]);
        let bit = builder.op_with(Op::And, shifted, 1);
        let exists = builder.op_with(Op::ULt, lane, LANES.into());
        let is_set = match builder.as_bits(self.members) == Some(u32::MAX.into()) {
            true => builder.bool(true),
            false => builder.op_with(Op::Ne, bit, 0),
        };
        let (is_member, zero) = (builder.op(Op::And, &[exists, is_set]), builder.zero(Type::I32));
        builder.op(Op::Select, &[is_member, moved, zero])
    }
}

/// Sees only the instructions that are directly in a region with a wave operation.
impl Rewrite for Masks {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let mut args = rewriter.get_all(&data.args);
        let result = match (data.op, data.op.label()) {
            (Op::Ballot(0), _) => rewriter.op(Op::BallotAmong, &[self.members, args[0]]),
            (Op::Ballot(_), _) => rewriter.i32(0),
            (Op::Shuffle, _) => self.shuffle(rewriter, args[0], args[1]),
            (Op::Continue(label), _) => {
                args.push(self.members);
                let op = Op::Continue(rewriter.get_label(label));
                return rewriter.effect(op, &args);
            }
            (_, Some(label)) if self.holders.contains(inst) => {
                return self.construct(rewriter, inst, label);
            }
            (Op::If(label), _) if matches!(old.exit(data.regions[0]).op, Op::Break(to) if to != label) =>
            {
                self.members = self.split(rewriter, data, &args)[1];
                return rewriter.copy(&mut (), inst);
            }
            _ => return rewriter.copy(&mut (), inst),
        };
        rewriter.set(data.results[0], result);
    }
}
