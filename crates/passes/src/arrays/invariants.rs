//! Moves an array operation out of the loops, and the other array operations, that it does not
//! vary in. One that leaves them all becomes a launch of its own.
//!
//! Needs: fusion done, since what has left a loop is no longer fused into it.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{Def, Function, Inst, Module, Region, Rewrite, Rewriter, Value, rewrite};

use super::functions_with_arrays;
use super::work::{Meter, Nesting, escapes, operands};
use crate::Target;
use crate::analysis::Order;

pub(crate) fn hoist_array_loops(module: &mut Module, target: &Target) {
    let meter = Meter::of(module, target);
    for id in functions_with_arrays(module) {
        let function = &module.functions[id];
        let mut planner = Planner::new(function, &meter);
        let loops =
            function.walk(function.body()).filter(|&inst| function[inst].op.is_array_loop());
        loops.for_each(|inst| planner.plan(inst));
        if !planner.moves.moved.is_empty() {
            module.functions[id] = rewrite(function, &mut planner.moves);
        }
    }
}

/// Instructions that are to run earlier.
#[derive(Default)]
struct Moves {
    before: SecondaryMap<Inst, Vec<Inst>>,
    moved: EntitySet<Inst>,
}

impl Rewrite for Moves {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        if !self.moved.contains(inst) {
            self.place(r, inst);
        }
    }
}

impl Moves {
    fn place(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        std::mem::take(&mut self.before[inst]).into_iter().for_each(|early| self.place(r, early));
        r.locate(inst);
        r.copy(self, inst);
    }
}

struct Planner<'a> {
    function: &'a Function,
    meter: &'a Meter,
    order: Order,
    nesting: Nesting,
    owners: SecondaryMap<Region, Option<Inst>>,
    /// For what has moved: the loop that it now stands before.
    homes: SecondaryMap<Inst, Option<Inst>>,
    moves: Moves,
}

impl<'a> Planner<'a> {
    fn new(function: &'a Function, meter: &'a Meter) -> Self {
        let mut owners = SecondaryMap::new();
        for inst in function.walk(function.body()) {
            function[inst].regions.iter().for_each(|&region| owners[region] = Some(inst));
        }
        let (order, nesting) = (Order::of(function), Nesting::of(function));
        let (homes, moves) = Default::default();
        Planner { function, meter, order, nesting, owners, homes, moves }
    }

    fn plan(&mut self, inst: Inst) {
        let loops = self.nesting.certain_loops(self.function, inst);
        let outermost = loops.map_while(|outer| Some((outer, self.needs(inst, outer)?))).last();
        if let Some((outer, needs)) = outermost.filter(|_| self.homes[inst].is_none()) {
            for need in needs {
                if let Some(home) = self.homes[need].replace(outer) {
                    self.moves.before[home].retain(|&other| other != need);
                }
                self.moves.moved.insert(need);
                self.moves.before[outer].push(need);
            }
        }
    }

    fn lies_in(&self, inst: Inst, outer: Inst) -> bool {
        let place = self.homes[inst].unwrap_or(inst);
        place != outer && self.order.extent(outer).contains(&self.order.start(place))
    }

    fn add_maker(&self, makers: &mut Vec<Inst>, value: Value, outer: Inst) -> Option<()> {
        match *self.function.def(value) {
            Def::Result(maker) => makers.extend(self.lies_in(maker, outer).then_some(maker)),
            Def::Param(region) => {
                let varies = |owner| owner == outer || self.lies_in(owner, outer);
                (!self.owners[region].is_some_and(varies)).then_some(())?;
            }
            Def::Const(_) => {}
        }
        Some(())
    }

    /// An instruction and all in `outer` that it depends on, in order, if they can go before that.
    fn needs(&self, inst: Inst, outer: Inst) -> Option<Vec<Inst>> {
        let function = self.function;
        let (mut needs, mut pending) = (EntitySet::new(), vec![inst]);
        while let Some(inst) = pending.pop() {
            if !needs.insert(inst) {
                continue;
            } else if !self.meter.inst(function, inst).is_pure() || escapes(function, inst) {
                return None;
            }
            let is_own = |maker: Inst| maker == inst || self.lies_in(maker, inst);
            let is_foreign = |&value: &Value| match *function.def(value) {
                Def::Result(maker) => !is_own(maker),
                Def::Param(region) => !self.owners[region].is_some_and(is_own),
                Def::Const(_) => false,
            };
            let mut foreign = operands(function, inst).filter(is_foreign);
            foreign.try_for_each(|value| self.add_maker(&mut pending, value, outer))?;
        }
        let mut needs: Vec<_> = needs.iter().collect();
        needs.sort_by_key(|&inst| self.order.end(inst));
        Some(needs)
    }
}
