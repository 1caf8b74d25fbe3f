//! Lowers array operations to loops that write their results straight into their destinations.
//!
//! Needs: shapes exposed.
//! Leaves: no array value. In host code each operation is `allocate`s and `parallel`s; in a thread
//! it is ordinary loops. The parts of an old array are its memory, its start and its sizes.

mod flat;
mod heap;
mod reduce;
mod scan;
mod scatter;
mod sizes;
mod split;
mod stored;

use cranelift_entity::EntitySet;
use raddle_ir::{
    ArrayLoop, DeviceKind, Diagnostic, FuncId, Inst, InstData, Module, Op, Region, Rewrite,
    Rewriter, Span, Team, Type, Value, Values, rewrite,
};

use super::control::{Counting, Guarded, number, piece, pieces_of, product, unflatten};
use super::layout::Schedule;
use super::ranges::Ranges;
use super::work::Meter;
use super::{array_code, evaluate, tidied_fully};
use crate::Target;
use crate::context::{Context, Globals, functions_with};
use heap::Heap;
use sizes::plain_sizes;
use split::Split;
use stored::Stored;

/// The indices that a thread takes in [`Schedule::Strips`]: a cache line of floats.
const STRIP: u64 = 16;

pub(crate) fn lower_to_loops(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    if let Some((ids, meter)) = array_code(module, target) {
        lower_functions(module, target, ids, &meter)?;
    }
    // A function's sizes may have outlived its arrays.
    for id in functions_with(module, |op| matches!(op, Op::Broadcast | Op::Stretch)) {
        module.functions[id] = plain_sizes(&module.functions[id]);
    }
    Ok(())
}

fn lower_functions(
    module: &mut Module,
    target: &Target,
    ids: Vec<FuncId>,
    meter: &Meter,
) -> Result<(), Diagnostic> {
    let place = if module.host.is_some() { Place::Host } else { Place::Thread };
    let (mut context, functions) = Context::of(module, target);
    for id in ids {
        let (ranges, flat_reads, counters, heap, scattering, split, error) = Default::default();
        let globals = &mut *context.globals;
        let mut lowering = Lowering {
            target,
            globals,
            meter,
            place,
            ranges,
            flat_reads,
            counters,
            heap,
            scattering,
            split,
            error,
        };
        let lowered = rewrite(&functions[id], &mut lowering);
        lowering.error.map_or(Ok(()), Err)?;
        functions[id] = tidied_fully(plain_sizes(&lowered), &mut context);
    }
    Ok(())
}

/// What runs the code being built.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Host,
    Thread,
    /// All the lanes of a wave, which compute the same values.
    Wave,
}

struct Lowering<'a> {
    target: &'a Target,
    globals: &'a mut Globals,
    meter: &'a Meter,
    place: Place,
    ranges: Ranges,
    /// The old reads and `stretch`es whose last index now runs through a whole array.
    flat_reads: EntitySet<Inst>,
    /// The new indices that count a reduction's elements within a thread.
    counters: EntitySet<Value>,
    /// Where the threads of the launch being built can allocate.
    heap: Option<Heap>,
    /// The results of the innermost `scatter` being built, and its indices.
    scattering: Option<(Vec<Stored>, Values)>,
    split: Option<Split>,
    error: Option<Diagnostic>,
}

/// Builds what happens at one index of a space.
type Body<'f, 'a> = &'f mut dyn FnMut(&mut Lowering<'a>, &mut Rewriter<'_>, &[Value]);

impl Rewrite for Lowering<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let result = match (data.op, ArrayLoop::of(data)) {
            (_, Some(parts)) => return self.with_heap(r, inst, parts),
            (Op::Put, _) => {
                let sent = r.get_all(&data.args);
                return self.put(r, &sent);
            }
            (Op::Wrap, _) => {
                let parts = r.get_all(&data.args);
                return r.set_parts(data.results[0], &parts);
            }
            (Op::Elements, _) => {
                let parts = r.parts(data.args[0]);
                return r.set_all(&data.results, &parts[..2]);
            }
            (Op::Stretch, _) if self.flat_reads.contains(inst) => r.get(data.args[0]),
            (Op::Index, _) => {
                let array = Stored::from_parts(&r.parts(data.args[0]), old.ty(data.results[0]));
                let indices = r.get_all(&data.args[1..]);
                let within = match self.flat_reads.contains(inst) {
                    true => r.bool(true),
                    false => self.ranges.all_within(r, &indices, &array.sizes),
                };
                let indices: Values = indices.iter().map(|&index| self.paced(r, index)).collect();
                array.load(r, self.target, &indices, within)
            }
            _ => return r.copy(self, inst),
        };
        r.set(data.results[0], result);
    }
}

impl<'a> Lowering<'a> {
    /// A loop's counter that is stretched moves in steps of 0 or 1, which needs no test in the loop.
    fn paced(&self, r: &mut Rewriter<'_>, index: Value) -> Value {
        match r.expression(index) {
            Some((Op::Stretch, &[counter, size])) if self.counters.contains(counter) => {
                let moves = r.op_with(Op::Ne, size, 1);
                let scalar = r.scalar(size);
                let step = r.resize(moves, scalar);
                r.op(Op::Mul, &[counter, step])
            }
            _ => index,
        }
    }

    /// Gives the results: a reduction's values, or the parts of each array.
    fn array_loop(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        parts: ArrayLoop<'_>,
    ) -> Vec<Values> {
        let data = &r.old[inst];
        let arrays = match data.op {
            Op::Reduce(order) => {
                return self
                    .reduce(r, order, parts)
                    .iter()
                    .map(|&v| Values::from_elem(v, 1))
                    .collect();
            }
            _ => self.destinations(r, data, parts),
        };
        match data.op {
            Op::Scan(along) => self.scan(r, along, parts, &arrays),
            Op::Scatter => self.scatter(r, parts, &arrays),
            Op::Accumulate => self.accumulate(r, parts, &arrays),
            _ => self.tabulate(r, inst, parts, &arrays),
        }
        arrays.iter().map(Stored::parts).collect()
    }

    fn destinations(
        &mut self,
        r: &mut Rewriter<'_>,
        data: &InstData,
        parts: ArrayLoop<'_>,
    ) -> Vec<Stored> {
        let (old, shape) = (r.old, r.get_all(&parts.shape()));
        let arrays = data.results.iter().filter_map(|&result| old.ty(result).as_nd_array());
        arrays.map(|array| self.allocate(r, &array.element, &shape)).collect()
    }

    fn allocate(&mut self, r: &mut Rewriter<'_>, element: &Type, sizes: &[Value]) -> Stored {
        match (self.place, self.heap) {
            (Place::Host, _) => Stored::new(r, element, sizes),
            (_, Some(heap)) => heap.allocate(r, element, sizes),
            _ => {
                let problem = "this array needs memory, which a kernel's thread cannot allocate";
                let note = "in a kernel, arrays can be tabulated, mapped, indexed and reduced, \
                            but not scanned, scattered or carried through a loop or an `if`";
                self.error.get_or_insert(Diagnostic::error(r.span, problem).with_note(note));
                Stored::new(r, element, sizes)
            }
        }
    }

    fn allocate_for(
        &mut self,
        r: &mut Rewriter<'_>,
        values: &[Value],
        sizes: &[Value],
    ) -> Vec<Stored> {
        r.types(values).iter().map(|element| self.allocate(r, element, sizes)).collect()
    }

    /// Whether waves have 32 lanes, and are the fast way to share a reduction.
    fn has_waves(&self) -> bool {
        matches!(self.target.device, DeviceKind::Cpu | DeviceKind::Cuda)
    }

    fn tabulate(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        parts: ArrayLoop<'_>,
        arrays: &[Stored],
    ) {
        let (old, space) = (r.old, r.get_all(parts.space));
        let fill: Body<'_, 'a> = &mut |this, r, indices| {
            let values = this.evaluate(r, parts.map, indices);
            this.store(r, arrays, indices, &values);
        };
        if self.place != Place::Host || self.meter.inst(old, inst).acts {
            return self.for_each(r, Team::Thread, &space, fill);
        }
        let Some(reduction) =
            split::sole_reduction(old, inst, self.meter).filter(|_| !self.target.checks())
        else {
            return self.schedule(r, inst, parts, fill);
        };
        let splits = Self::is_worth_splitting(r, reduction, &space);
        self.either(r, splits, &mut |this, r, splits| match splits {
            true => this.split(r, (inst, reduction), &space, fill),
            false => this.schedule(r, inst, parts, fill),
        });
    }

    /// Launches a `tabulate` whose elements may be computed in any way.
    fn schedule(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        parts: ArrayLoop<'_>,
        fill: Body<'_, 'a>,
    ) {
        let space = r.get_all(parts.space);
        match Schedule::of(r.old, inst) {
            Schedule::Waves if self.has_waves() => self.rows(r, inst, &space, fill),
            Schedule::Strips => self.strips(r, &space, fill),
            _ if self.target.checks() => self.for_each(r, Team::Thread, &space, fill),
            _ => self.flat_if_alike(r, inst, parts, fill),
        }
    }

    /// A wave for each index, unless the reductions that its lanes would share turn out short.
    fn rows(&mut self, r: &mut Rewriter<'_>, inst: Inst, space: &[Value], body: Body<'_, 'a>) {
        let Some(are_short) = reduce::are_short(r, inst) else {
            return self.for_each(r, Team::Wave, space, body);
        };
        self.either(r, are_short, &mut |this, r, is_short| {
            this.for_each(r, if is_short { Team::Thread } else { Team::Wave }, space, body);
        });
    }

    /// Builds a launch for each value that a condition can have, to run when it has that.
    fn either(
        &mut self,
        r: &mut Rewriter<'_>,
        condition: Value,
        build: &mut dyn FnMut(&mut Self, &mut Rewriter<'_>, bool),
    ) {
        for (holds, test) in [(true, condition), (false, r.not(condition))] {
            if r.as_bits(test) != Some(0) {
                let guarded = Guarded::begin(r, test);
                build(self, r, holds);
                guarded.end(r, &[], &[]);
            }
        }
    }

    fn strips(&mut self, r: &mut Rewriter<'_>, space: &[Value], body: Body<'_, 'a>) {
        let (axis, mut strips) = (space.len() - 2, Values::from_slice(space));
        strips[axis] = pieces_of(r, space[axis], STRIP);
        self.for_each(r, Team::Thread, &strips, &mut |this, r, indices| {
            let length = number(r, space[axis], STRIP);
            let (first, end) = piece(r, indices[axis], length, space[axis]);
            let (strip, mut indices) =
                (Counting::begin(r, first, end, &[]), Values::from_slice(indices));
            indices[axis] = strip.index;
            this.ranges.assume(r, &indices, space);
            body(this, r, &indices);
            strip.end(r, &[]);
        });
    }

    /// As [`Self::for_each`], for threads that each walk down a column. There are often few columns,
    /// so a CPU takes them a wave at a time, where it would choose a wider gang for such a loop.
    fn for_each_column(&mut self, r: &mut Rewriter<'_>, space: &[Value], body: Body<'_, 'a>) {
        let last = space.len() - 1;
        if last == 0 || self.place != Place::Host || self.target.device != DeviceKind::Cpu {
            return self.for_each(r, Team::Thread, space, body);
        }
        let mut waves = Values::from_slice(space);
        waves[last] = pieces_of(r, space[last], reduce::LANES);
        self.for_each(r, Team::Wave, &waves, &mut |this, r, at| {
            let (mut indices, lane) = (Values::from_slice(at), reduce::lane_like(r, at[last]));
            let first = r.op_with(Op::Mul, at[last], reduce::LANES);
            indices[last] = r.op(Op::Add, &[first, lane]);
            let exists = r.op(Op::ULt, &[indices[last], space[last]]);
            let guarded = Guarded::begin(r, exists);
            this.ranges.assume(r, &indices, space);
            this.at_threads(|this| body(this, r, &indices));
            guarded.end(r, &[], &[]);
        });
    }

    /// As [`Self::for_each`], for threads that each walk along a row.
    fn for_each_solo(&mut self, r: &mut Rewriter<'_>, space: &[Value], body: Body<'_, 'a>) {
        if self.place != Place::Host {
            return self.for_each(r, Team::Thread, space, body);
        }
        let count = product(r, space);
        self.for_each(r, Team::Solo, &[count], &mut |this, r, flat| {
            let indices = unflatten(r, flat[0], space);
            this.ranges.assume(r, &indices, space);
            body(this, r, &indices);
        });
    }

    /// Runs `body` for each index of a space: side by side in host code, and in order in a thread.
    fn for_each(&mut self, r: &mut Rewriter<'_>, team: Team, space: &[Value], body: Body<'_, 'a>) {
        if self.place != Place::Host || space.is_empty() {
            let loops: Vec<_> = space.iter().map(|&size| Counting::below(r, size, &[])).collect();
            let indices: Values = loops.iter().map(|counting| counting.index).collect();
            self.ranges.assume(r, &indices, space);
            body(self, r, &indices);
            return loops.into_iter().rev().for_each(|counting| _ = counting.end(r, &[]));
        }
        // What only the schedule adds has no place in the source.
        let (span, types) = (std::mem::replace(&mut r.span, Span::NONE), r.types(space));
        let indices = r.open(&types);
        self.ranges.assume(r, &indices, space);
        let place = if team == Team::Wave { Place::Wave } else { Place::Thread };
        self.at(place, |this| {
            this.until_heap_is_full(r, &mut |this, r, _| body(this, r, &indices))
        });
        r.span = span;
        r.effect(Op::Yield, &[]);
        let region = r.close();
        r.enclose(Op::Parallel(team), space, &[region], &[]);
    }

    fn at<T>(&mut self, place: Place, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.place, place);
        let result = build(self);
        self.place = outer;
        result
    }

    /// Builds what each lane of a wave does for itself.
    fn at_threads<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.at(if self.place == Place::Wave { Place::Thread } else { self.place }, build)
    }

    fn evaluate(&mut self, r: &mut Rewriter<'_>, region: Region, args: &[Value]) -> Values {
        evaluate(self, r, region, args)
    }

    /// Applies an operation's operator.
    fn combine(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: ArrayLoop<'_>,
        earlier: &[Value],
        later: &[Value],
    ) -> Values {
        let operator = parts.operator.expect("the operation has an operator");
        self.evaluate(r, operator, &[earlier, later].concat())
    }

    /// One element of each array, at indices that are in range.
    fn load(&self, r: &mut Rewriter<'_>, arrays: &[Stored], indices: &[Value]) -> Values {
        let always = r.bool(true);
        arrays.iter().map(|array| array.load(r, self.target, indices, always)).collect()
    }

    /// Of a wave, one lane stores.
    fn store(&self, r: &mut Rewriter<'_>, arrays: &[Stored], indices: &[Value], values: &[Value]) {
        for (array, &value) in arrays.iter().zip(values) {
            let guard = match self.place {
                Place::Wave => {
                    let lane = reduce::lane(r);
                    r.op_with(Op::Eq, lane, 0)
                }
                _ => r.bool(true),
            };
            array.store(r, self.target, indices, guard, value);
        }
    }

    fn fail(&mut self, span: Span, problem: &str) {
        self.error.get_or_insert(Diagnostic::error(span, problem));
    }
}
