//! Asks ahead for what a gather will want when it follows a path through an image or volume, as a ray
//! does. The gang's last lane leads the way into memory that earlier gangs have not touched.
//!
//! Needs tidy vector code. Leaves `local`s for SSA construction to remove.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Function, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Space, Value,
    rewrite,
};

use super::gang::Gang;
use super::pattern::{is_fallback, is_in, is_usual};
use crate::Target;

/// The last step is taken to be repeated this many times.
const STEPS_AHEAD: u64 = 4;

/// Of one memory's gathers in a loop: enough for the rows of a trilinear sample.
const MOST_FOLLOWED: usize = 4;

/// From tile to tile every lane moves on to new lines, so one in this many is followed.
const LANES_APART: usize = 4;

pub(crate) fn prefetch_trails(module: &mut Module, target: &Target) {
    let parts = Gang::of(module, target).parts();
    let kernel = &mut module.functions[module.kernel.function];
    if kernel.ops().any(|op| matches!(op, Op::FToS | Op::FToU)) {
        *kernel = rewrite(kernel, &mut Follower { parts, ..Follower::default() });
    }
}

/// The gathers whose indices one loop makes from floats, by memory.
#[derive(Default)]
struct Gathers {
    from_floats: EntitySet<Value>,
    by_memory: BTreeMap<Value, Vec<Inst>>,
}

impl Gathers {
    /// `nested` is how many inner loops are around the region. They only visit a stencil's rows.
    fn find(&mut self, function: &Function, region: Region, nested: u32) {
        for &inst in function.insts(region) {
            let data = &function[inst];
            let moves = |&value: &Value| self.from_floats.contains(value);
            match data.op {
                _ if is_gather(function, data) && moves(&function.without_splats(data.args[1])) => {
                    self.by_memory.entry(data.args[0]).or_default().push(inst);
                }
                op if op.is_lanewise() && nested == 0 => {
                    let moves = matches!(op, Op::FToS | Op::FToU) || data.args.iter().any(moves);
                    self.from_floats.extend(moves.then_some(data.results[0]));
                }
                // A `for` over a group's gangs can carry nothing from one trip to the next.
                Op::For(_) => {}
                _ if is_fallback(function, data) => {}
                op => {
                    let nested = nested + u32::from(matches!(op, Op::Loop(_)));
                    // Where the usual arm gathers, the other is only for strays.
                    let has_gather =
                        |arm| function.walk(arm).any(|it| is_gather(function, &function[it]));
                    let skips = is_usual(function, data) && has_gather(data.regions[0]);
                    let arms = if skips { &data.regions[..1] } else { &data.regions[..] };
                    arms.iter().for_each(|&inner| self.find(function, inner, nested));
                }
            }
        }
    }
}

fn is_gather(function: &Function, data: &InstData) -> bool {
    data.op == Op::Read(Access::Plain)
        && is_in(function, data, Space::Device)
        && function.ty(data.args[1]).lanes().is_some()
}

#[derive(Default)]
struct Follower {
    parts: usize,
    /// How many loops are open, of which the first is over tiles.
    loops: u32,
    followed: EntitySet<Inst>,
    /// For what their indices are but for uniform terms: a variable with its last lane on the trip
    /// before, and then how far ahead to look.
    previous: SecondaryMap<Value, Option<Value>>,
    distances: SecondaryMap<Value, Option<Value>>,
}

fn lane(builder: &mut Builder, lanes: Value, from_last: u32) -> Value {
    let width = builder.ty(lanes).lanes().map_or(1, u32::from);
    let lane = builder.i32(width - 1 - from_last);
    builder.op(Op::Lane, &[lanes, lane])
}

impl Follower {
    fn choose(&mut self, rewriter: &mut Rewriter<'_>, body: Region) {
        let (old, mut gathers) = (rewriter.old, Gathers::default());
        gathers.find(old, body, 0);
        for all in gathers.by_memory.into_values() {
            // Each read is a gather for each part, of which the last comes last.
            let apart = all.len().div_ceil(MOST_FOLLOWED).next_multiple_of(self.parts);
            for gather in all.into_iter().rev().step_by(apart) {
                let origin = old.without_splats(old[gather].args[1]);
                self.followed.insert(gather);
                self.previous[origin].get_or_insert_with(|| {
                    let zero = rewriter.bits(old.scalar(origin), 0);
                    let variable = rewriter.local(old.scalar(origin).into());
                    rewriter.store(variable, zero);
                    variable
                });
            }
        }
    }

    fn prefetch(&self, rewriter: &mut Rewriter<'_>, gather: &InstData) {
        let old = rewriter.old;
        let distance = self.distances[old.without_splats(gather.args[1])].expect("it came first");
        let [memory, indices] = [0, 1].map(|position| rewriter.get(gather.args[position]));
        let followed = old.ty(gather.args[1]).lanes().filter(|_| self.loops == 1).unwrap_or(1);
        for from_last in (0..followed.into()).step_by(LANES_APART) {
            let index = lane(rewriter, indices, from_last);
            let later = rewriter.op(Op::Add, &[index, distance]);
            let bytes = old.scalar(gather.results[0]).size() as u32;
            rewriter.effect(Op::Prefetch(bytes), &[memory, later]);
        }
    }
}

impl Rewrite for Follower {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (data, outer) = (&rewriter.old[inst], self.loops);
        if let Op::Loop(_) = data.op {
            self.choose(rewriter, data.regions[0]);
            self.loops += 1;
        } else if self.followed.contains(inst) {
            self.prefetch(rewriter, data);
        }
        rewriter.copy(self, inst);
        self.loops = outer;
        if let [origin] = data.results[..]
            && let Some(variable) = self.previous[origin]
        {
            let (lanes, previous) = (rewriter.get(origin), rewriter.load(variable));
            let index = lane(rewriter, lanes, 0);
            rewriter.store(variable, index);
            let step = rewriter.op(Op::Sub, &[index, previous]);
            self.distances[origin] = Some(rewriter.op_with(Op::Mul, step, STEPS_AHEAD));
        }
    }
}
