//! Joins the accesses to neighbouring members of one element, as in `points[i].xyz`, into one, which
//! a CPU transposes and a GPU makes wide.
//!
//! Needs: tidy Low code, where they have one guard, and indices of the form `base + constant`.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Access, Builder, Effect, Function, Inst, InstData, Module, Op, Region, Rewrite, Rewriter,
    Space, Type, Value, Values, rewrite,
};

use crate::Target;
use crate::context::{Context, each_function};
use crate::cpu::is_fallback;
use crate::lower::MAX_RUN;

/// How many runs may be growing at once.
const MAX_OPEN: usize = 16;

/// How many accesses to its own element a run may pass.
const MAX_PASSED: usize = 2 * MAX_RUN;

pub(crate) fn coalesce(module: &mut Module, target: &Target) {
    each_function(module, target, |function, context| {
        // A constant guard is shared by accesses that have nothing else in common.
        join_runs(function, context, &|access| {
            function.as_const(access.args[2]).is_none().then_some(Guard::Same(access.args[2]))
        })
    });
}

/// `guard_of` picks the accesses that may be joined. Gives `None` if none are.
pub(crate) fn join_runs(
    function: &Function,
    context: &Context<'_>,
    guard_of: &dyn Fn(&InstData) -> Option<Guard>,
) -> Option<Function> {
    let mut runs = Runs::default();
    runs.find(&Finder { function, context, guard_of }, function.body());
    (!runs.joined.is_empty()).then(|| rewrite(function, &mut runs))
}

/// When the accesses of a run are made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guard {
    Same(Value),
    /// Each where its own index is below this length.
    Below(Value),
}

impl Guard {
    /// Reads `results`, or writes `operands`, from `first` on.
    pub(crate) fn access(
        self,
        builder: &mut Builder,
        [memory, first]: [Value; 2],
        operands: &[Value],
        results: &[Type],
    ) -> Values {
        let op =
            if results.is_empty() { Op::Write(Access::Plain) } else { Op::Read(Access::Plain) };
        let emit = |builder: &mut Builder, place: [Value; 2], operands: &[Value], results| {
            builder.emit(op, &[&[memory], &place[..], operands].concat(), results)
        };
        let length = match self {
            Guard::Same(guard) => return emit(builder, [first, guard], operands, results),
            Guard::Below(length) => length,
        };
        let count = operands.len() + results.len();
        let enough = builder.op_with(Op::UMax, length, count as u64 - 1);
        let starts = builder.op_with(Op::Sub, enough, count as u64 - 1);
        let is_inside = builder.op(Op::ULt, &[first, starts]);
        let run = emit(builder, [first, is_inside], operands, results);
        // A run that is not wholly inside the memory is taken an element at a time.
        let apart = |builder: &mut Builder| {
            let single = |at: usize| {
                let index = builder.op_with(Op::Add, first, at as u64);
                let exists = builder.op(Op::ULt, &[index, length]);
                let operand = operands.get(at..=at).unwrap_or_default();
                emit(builder, [index, exists], operand, results.get(at..=at).unwrap_or_default())
            };
            (0..count).flat_map(single).collect()
        };
        let is_inside = builder.op(Op::Usually, &[is_inside]);
        builder.if_else(is_inside, |_| run, apart)
    }
}

/// What accesses must share to be joined.
#[derive(Clone, PartialEq)]
struct Place {
    op: Op,
    memory: Value,
    base: Value,
    guard: Guard,
    scalar: Type,
}

struct Run {
    place: Place,
    /// The scalars that are covered, counted from the base.
    covered: Range<i64>,
    /// Each with the place of its first scalar, in program order.
    members: Vec<(Inst, i64)>,
    /// The scalars that have been written since a run of reads began.
    stale: Vec<Range<i64>>,
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Run {
    fn hull(&self, other: &Run) -> Range<i64> {
        self.covered.start.min(other.covered.start)..self.covered.end.max(other.covered.end)
    }

    /// Reads may overlap, and skip what lies between them. Writes must meet end to end.
    fn can_take(&self, other: &Run) -> bool {
        let [own, new, both] =
            [&self.covered, &other.covered, &self.hull(other)].map(|range| range.end - range.start);
        let gap = both - own - new;
        self.place == other.place
            && both <= MAX_RUN as i64
            && !self.stale.iter().any(|stale| overlap(stale, &other.covered))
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

struct Finder<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    guard_of: &'a dyn Fn(&InstData) -> Option<Guard>,
}

impl Finder<'_> {
    /// For a plain access: its base, the scalars that it covers from there, and their type.
    fn extent(&self, data: &InstData) -> Option<(Value, Range<i64>, &Type)> {
        let scalars = match data.op {
            Op::Read(Access::Plain) => &data.results[..],
            Op::Write(Access::Plain) => &data.args[3..],
            _ => return None,
        };
        let (base, start) = self.function.split_constant(data.args[1]);
        // Ranges are compared as true integers, so none may wrap onto another.
        (start.unsigned_abs() < 1 << 30)
            .then(|| (base, start..start + scalars.len() as i64, self.function.ty(scalars[0])))
    }

    fn run(&self, inst: Inst) -> Option<Run> {
        let data = &self.function[inst];
        let (base, covered, scalar) = self.extent(data)?;
        let (guard, members) = ((self.guard_of)(data)?, vec![(inst, covered.start)]);
        let place =
            Place { op: data.op, memory: data.args[0], base, guard, scalar: scalar.clone() };
        Some(Run { place, covered, members, stale: Vec::new() })
    }

    fn are_apart(&self, memories: [Value; 2]) -> bool {
        let [Some(a), Some(b)] = memories.map(|memory| self.function.as_global(memory)) else {
            return false;
        };
        let is_buffer = |id| self.context.globals[id].space() == Space::Device;
        a != b && !(self.context.target.aliasing && is_buffer(a) && is_buffer(b))
    }

    /// Whether a run may go on growing after an instruction, in which case it takes note of it.
    fn passes(&self, run: &mut Run, data: &InstData) -> bool {
        let Place { memory, base, guard, ref scalar, .. } = run.place;
        let is_fixed =
            |memory| self.function.as_global(memory).is_some_and(|id| self.context.is_fixed(id));
        let Some((other_base, range, other_scalar)) = self.extent(data) else {
            // Any other guard may have been folded on the strength of an exit.
            return is_fixed(memory) && matches!(guard, Guard::Below(_));
        };
        let (other, reads) = (data.args[0], data.op == Op::Read(Access::Plain));
        if reads && run.reads()
            || is_fixed(memory)
            || is_fixed(other)
            || self.are_apart([memory, other])
        {
            return true;
        }
        if (other, other_base, other_scalar) != (memory, base, scalar) {
            return false;
        }
        let passes = run.reads() || !overlap(&run.covered, &range);
        run.stale.extend(run.reads().then_some(range));
        passes && run.stale.len() <= MAX_PASSED
    }
}

#[derive(Default)]
struct Runs {
    joined: Vec<Run>,
    of_member: SecondaryMap<Inst, Option<usize>>,
}

impl Runs {
    fn find(&mut self, finder: &Finder<'_>, region: Region) {
        let (function, mut open) = (finder.function, Vec::<Run>::new());
        for &inst in function.insts(region) {
            let data = &function[inst];
            if !is_fallback(function, data) {
                data.regions.iter().for_each(|&inner| self.find(finder, inner));
            }
            if data.op.effect() == Effect::Pure {
                continue;
            }
            let mut run = finder.run(inst);
            if let Some(new) = &mut run
                && let Some(at) = open.iter().position(|old| old.can_take(new))
            {
                let old = open.remove(at);
                (new.covered, new.stale) = (new.hull(&old), old.stale);
                new.members.splice(..0, old.members);
            }
            open.extract_if(.., |old| !finder.passes(old, data)).for_each(|old| self.finish(old));
            open.extend(run);
            if open.len() > MAX_OPEN {
                self.finish(open.remove(0));
            }
        }
        open.into_iter().for_each(|old| self.finish(old));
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
        let (old, Range { start, end }) = (r.old, run.covered.clone());
        let [memory, base] = [run.place.memory, run.place.base].map(|value| r.get(value));
        let place = [memory, r.op_with(Op::Add, base, start as u64)];
        let guard = match run.place.guard {
            Guard::Same(guard) => Guard::Same(r.get(guard)),
            Guard::Below(length) => Guard::Below(r.get(length)),
        };
        let mut members = run.members.clone();
        if run.reads() {
            let types = vec![run.place.scalar.clone(); (end - start) as usize];
            let values = guard.access(r, place, &[], &types);
            for (member, at) in members {
                let results = &old[member].results;
                r.set_all(results, &values[(at - start) as usize..][..results.len()]);
            }
        } else {
            members.sort_by_key(|&(_, at)| at);
            let written = members.iter().flat_map(|&(member, _)| &old[member].args[3..]);
            let operands: Values = written.map(|&value| r.get(value)).collect();
            guard.access(r, place, &operands, &[]);
        }
    }
}
