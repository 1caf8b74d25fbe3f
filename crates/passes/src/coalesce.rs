//! Joins the accesses to neighbouring members of one element, as in `points[i].xyz`, into one, which
//! a CPU transposes and a GPU makes wide.
//!
//! Needs: tidy Low code, where they have one guard, and indices of the form `base + constant`.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Access, Effect, Function, Inst, Module, Op, Region, Rewrite, Rewriter, Type, Value, Values,
    rewrite,
};

use crate::Target;
use crate::context::{Context, each_function};
use crate::lower::MAX_RUN;

/// How many runs may be growing at once.
const MAX_OPEN: usize = 8;

pub(crate) fn coalesce(module: &mut Module, target: &Target) {
    each_function(module, target, |function, context| {
        let mut runs = Runs::default();
        runs.find(function, function.body(), context);
        (!runs.joined.is_empty()).then(|| rewrite(function, &mut runs))
    });
}

/// What accesses must share to be joined.
#[derive(Clone, PartialEq)]
struct Place {
    op: Op,
    memory: Value,
    base: Value,
    guard: Value,
    scalar: Type,
}

struct Run {
    place: Place,
    /// The scalars that are covered, counted from the base.
    start: i64,
    end: i64,
    /// Each with the place of its first scalar, in program order.
    members: Vec<(Inst, i64)>,
}

impl Run {
    fn of(function: &Function, inst: Inst) -> Option<Run> {
        let data = &function[inst];
        let scalars = match data.op {
            Op::Read(Access::Plain) => &data.results[..],
            Op::Write(Access::Plain) => &data.args[3..],
            _ => return None,
        };
        let (memory, index, guard) = (data.args[0], data.args[1], data.args[2]);
        let (base, start) = function.split_constant(index);
        // The ends of runs are subtracted from one another, which must not overflow.
        i32::try_from(start).ok()?;
        let place =
            Place { op: data.op, memory, base, guard, scalar: function.ty(scalars[0]).clone() };
        let end = start + scalars.len() as i64;
        // A constant guard is shared by accesses that have nothing else in common.
        function.as_const(guard).is_none().then(|| Run {
            place,
            start,
            end,
            members: vec![(inst, start)],
        })
    }

    /// Reads may overlap, and skip what lies between them. Writes must meet end to end.
    fn can_take(&self, other: &Run) -> bool {
        let gap = self.start.max(other.start) - self.end.min(other.end);
        self.place == other.place
            && self.end.max(other.end) - self.start.min(other.start) <= MAX_RUN as i64
            && if self.reads() { gap <= 2 } else { gap == 0 }
    }

    fn reads(&self) -> bool {
        matches!(self.place.op, Op::Read(_))
    }

    /// The member in whose place the joined access is made.
    fn anchor(&self) -> Inst {
        self.members[if self.reads() { 0 } else { self.members.len() - 1 }].0
    }
}

#[derive(Default)]
struct Runs {
    joined: Vec<Run>,
    of_member: SecondaryMap<Inst, Option<usize>>,
}

impl Runs {
    fn find(&mut self, function: &Function, region: Region, context: &Context<'_>) {
        let is_fixed = |memory| function.as_global(memory).is_some_and(|id| context.is_fixed(id));
        let mut open: Vec<Run> = Vec::new();
        for &inst in function.insts(region) {
            let data = &function[inst];
            data.regions.iter().for_each(|&inner| self.find(function, inner, context));
            if data.op.effect() == Effect::Pure {
                continue;
            }
            let mut run = Run::of(function, inst);
            if let Some(new) = &mut run
                && let Some(at) = open.iter().position(|old| old.can_take(new))
            {
                let old = open.remove(at);
                (new.start, new.end) = (new.start.min(old.start), new.end.max(old.end));
                new.members.splice(..0, old.members);
            }
            // Any two accesses may overlap, which is harmless if nothing writes there meanwhile.
            let reads = data.op == Op::Read(Access::Plain);
            let is_full = open.len() == MAX_OPEN;
            let can_pass = |old: &Run| match reads {
                true => old.reads() || is_fixed(data.args[0]),
                false => data.op == Op::Write(Access::Plain) && is_fixed(old.place.memory),
            };
            let ended = open.extract_if(.., |old| is_full || !can_pass(old));
            ended.for_each(|old| self.finish(old));
            open.extend(run);
        }
    }

    fn finish(&mut self, run: Run) {
        if run.members.len() > 1 {
            run.members
                .iter()
                .for_each(|&(inst, _)| self.of_member[inst] = Some(self.joined.len()));
            self.joined.push(run);
        }
    }
}

impl Rewrite for Runs {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let Some(run) = self.of_member[inst].map(|at| &self.joined[at]) else {
            return r.copy(self, inst);
        };
        if inst != run.anchor() {
            return;
        }
        let (old, Place { op, memory, base, guard, ref scalar }) = (r.old, run.place.clone());
        let mut args: Values = r.get_all(&[memory, base, guard]);
        args[1] = r.op_with(Op::Add, args[1], run.start as u64);
        let mut members = run.members.clone();
        if run.reads() {
            let values = r.emit(op, &args, &vec![scalar.clone(); (run.end - run.start) as usize]);
            for (member, start) in members {
                let results = &old[member].results;
                r.set_all(results, &values[(start - run.start) as usize..][..results.len()]);
            }
        } else {
            members.sort_by_key(|&(_, start)| start);
            args.extend(members.iter().flat_map(|&(member, _)| r.get_all(&old[member].args[3..])));
            r.effect(op, &args);
        }
    }
}
