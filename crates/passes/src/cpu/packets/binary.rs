//! Finds the walks that one stack can serve for a whole gang: each trip pops a node, and pushes up to
//! two that follow from it alone. Nothing else may look at the stack.

use raddle_ir::{Function, Inst, InstData, Label, Module, Op, Region, Value};
use rustc_hash::FxHashMap;

use super::walk::Walk;
use crate::cpu::shapes::{Shape, Shapes};

/// Each push leaves a place in the gang's stack, whether or not any thread makes it.
const MOST_PUSHES: u32 = 2;

pub(super) struct Binary {
    /// What every thread's stack starts with.
    pub root: Value,
    pub pop: Inst,
    /// For each push, the most that a trip can have made before it.
    pub pushes: FxHashMap<Inst, u32>,
}

impl Binary {
    /// Those of the kernel's walks that are such.
    pub fn all(
        module: &Module,
        shapes: &Shapes,
        walks: &FxHashMap<Inst, Walk>,
    ) -> FxHashMap<Inst, Binary> {
        let (kernel, mut all) = (&module.functions[module.kernel.function], FxHashMap::default());
        for &region in kernel.walk(kernel.body()).flat_map(|inst| &kernel[inst].regions) {
            let insts = kernel.insts(region);
            for (position, inst) in insts.iter().enumerate() {
                let of =
                    |walk| Binary::of(kernel, shapes, walk, &insts[..position], &kernel[*inst]);
                all.extend(walks.get(inst).and_then(of).map(|binary| (*inst, binary)));
            }
        }
        let pops: Vec<Inst> = all.values().map(|binary: &Binary| binary.pop).collect();
        let is_seen = |walk: &Walk| {
            module.callees_first().into_iter().any(|id| {
                let function = &module.functions[id];
                let is_pop = |inst| id == module.kernel.function && pops.contains(&inst);
                let mut users =
                    function.walk(function.body()).filter(|&it| uses(function, it, walk));
                users.any(|it| !matches!(function[it].op, Op::Write(_) | Op::Clear) && !is_pop(it))
            })
        };
        all.retain(|inst, _| !is_seen(&walks[inst]));
        all
    }

    /// `before` is what precedes the loop in its region.
    fn of(
        function: &Function,
        shapes: &Shapes,
        walk: &Walk,
        before: &[Inst],
        data: &InstData,
    ) -> Option<Binary> {
        let position = function.params(data.regions[0]).iter().position(|&it| it == walk.depth)?;
        let last = before
            .iter()
            .rfind(|&&inst| !function[inst].regions.is_empty() || uses(function, inst, walk))?;
        let (Op::Write(_), &[_, index, guard, root]) =
            (function[*last].op, &function[*last].args[..])
        else {
            return None;
        };
        let starts = [index, guard, data.args[position]].map(|value| function.as_bits(value));
        (starts == [Some(0), Some(1), Some(1)] && shapes.of(root) == Shape::Uniform)
            .then_some(())?;

        let (pop, pushes, arrivals) = Default::default();
        let mut tracer =
            Tracer { function, walk, around: data, position, root, pop, pushes, arrivals };
        tracer.region(data.regions[0], Top { place: (walk.depth, 0), pushes: None })?;
        Some(Binary { root, pop: tracer.pop?, pushes: tracer.pushes })
    }
}

fn uses(function: &Function, inst: Inst, walk: &Walk) -> bool {
    function[inst].args.iter().any(|&arg| function.as_global(arg) == Some(walk.stack))
}

/// A thread's stack at some point of a trip.
#[derive(Clone, Copy)]
struct Top {
    /// The first free place, as a value and a constant.
    place: (Value, i64),
    /// The most pushes so far. `None` before the pop.
    pushes: Option<u32>,
}

/// Follows each path through a trip, to see that it treats the array as a stack and nothing else.
struct Tracer<'a> {
    function: &'a Function,
    walk: &'a Walk,
    around: &'a InstData,
    /// Where the depth is among the carried values.
    position: usize,
    root: Value,
    pop: Option<Inst>,
    pushes: FxHashMap<Inst, u32>,
    /// The exits to each label, with their operands.
    arrivals: FxHashMap<Label, Vec<(Top, &'a [Value])>>,
}

impl<'a> Tracer<'a> {
    fn region(&mut self, region: Region, mut top: Top) -> Option<()> {
        let function = self.function;
        for &inst in function.insts(region) {
            let data = &function[inst];
            match data.op {
                Op::Continue(label) if self.around.op == Op::Loop(label) => {
                    let is_top = function.split_constant(data.args[self.position]) == top.place;
                    (is_top && top.pushes.is_some()).then_some(())?;
                }
                Op::Break(label) => self.arrivals.entry(label).or_default().push((top, &data.args)),
                _ if uses(function, inst, self.walk) => top = self.access(inst, top)?,
                Op::Loop(_) | Op::For(_)
                    if function.walk(data.regions[0]).any(|it| uses(function, it, self.walk)) =>
                {
                    return None;
                }
                op if !data.regions.is_empty() => {
                    data.regions.iter().try_for_each(|&inner| self.region(inner, top))?;
                    top = self.joined(op.label()?, &data.results)?;
                }
                _ => {}
            }
        }
        Some(())
    }

    fn access(&mut self, inst: Inst, top: Top) -> Option<Top> {
        let (function, data, (base, offset)) = (self.function, &self.function[inst], top.place);
        let (&[_, index, guard], written) = data.args.split_first_chunk()?;
        let capacity = self.walk.bytes / function.ty(self.root).size();
        let is_only_bounded = matches!(function.expression(guard), Some((Op::ULt, &[checked, length]))
            if checked == index && function.as_bits(length) == Some(capacity));
        let (&[node], place) =
            (&[&data.results[..], written].concat()[..], function.split_constant(index))
        else {
            return None;
        };
        (is_only_bounded && function.ty(node) == function.ty(self.root)).then_some(())?;
        match (data.op, top.pushes) {
            (Op::Read(_), None) if self.walk.keys == [node] && place == (base, offset - 1) => {
                self.pop = Some(inst);
                Some(Top { place, pushes: Some(0) })
            }
            (Op::Write(_), Some(made @ ..MOST_PUSHES))
                if place == top.place && self.walk.derived.contains(node) =>
            {
                self.pushes.insert(inst, made);
                Some(Top { place: (base, offset + 1), pushes: Some(made + 1) })
            }
            _ => None,
        }
    }

    /// Where paths meet, they must agree on the top, or else pass it on as a result.
    fn joined(&mut self, label: Label, results: &[Value]) -> Option<Top> {
        let arrivals = self.arrivals.remove(&label)?;
        let (first, pushes) = (arrivals[0].0, arrivals.iter().map(|(top, _)| top.pushes).max()?);
        arrivals.iter().all(|(top, _)| top.pushes.is_some() == pushes.is_some()).then_some(())?;
        if arrivals.iter().all(|(top, _)| top.place == first.place) {
            return Some(Top { pushes, ..first });
        }
        let passes = |&at: &usize| {
            arrivals.iter().all(|(top, args)| self.function.split_constant(args[at]) == top.place)
        };
        Some(Top { place: (results[(0..results.len()).find(passes)?], 0), pushes })
    }
}
