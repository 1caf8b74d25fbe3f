//! Moves an array operation out of the loops, and the other array operations, that it does not
//! vary in. One that leaves them all becomes a launch of its own. A reduction that varies with only
//! some axes of host code's `tabulate` becomes a `tabulate` over those.
//!
//! Needs: fusion done, since what has left a loop is no longer fused into it.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Def, Function, Inst, Module, Op, Region, Rewrite, Rewriter, Type, Types, Value, Values, rewrite,
};

use super::array_code;
use super::work::{Meter, Nesting, escapes, operands};
use crate::Target;
use crate::analysis::Order;

pub(crate) fn hoist_array_loops(module: &mut Module, target: &Target) {
    let Some((ids, meter)) = array_code(module, target) else { return };
    for id in ids {
        let function = &module.functions[id];
        let mut planner = Planner::new(function, &meter);
        let loops =
            function.walk(function.body()).filter(|&inst| function[inst].op.is_array_loop());
        loops.for_each(|inst| planner.plan(inst));
        if !planner.moves.moved.is_empty() {
            module.functions[id] = rewrite(function, &mut planner.moves);
        }
        let function = &module.functions[id];
        let planner = Planner::new(function, &meter);
        let tables: Vec<_> =
            function.walk(function.body()).filter_map(|inst| planner.table(inst)).collect();
        if module.host.is_some() && !tables.is_empty() {
            module.functions[id] = rewrite(function, &mut Tables(tables));
        }
    }
}

/// Instructions that are to run earlier.
#[derive(Default)]
struct Moves {
    before: SecondaryMap<Inst, Vec<Inst>>,
    moved: EntitySet<Inst>,
}

/// A reduction inside a `tabulate`, to be worked out before it for the axes that it varies with.
struct Table {
    outer: Inst,
    /// What it needs, and then itself.
    insts: Vec<Inst>,
    /// Each one's index and size.
    axes: (Values, Values),
    /// One for each of its results, once they are built.
    arrays: Values,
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

struct Tables(Vec<Table>);

impl Rewrite for Tables {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        self.0.iter_mut().filter(|table| table.outer == inst).for_each(|table| table.build(r));
        r.locate(inst);
        let Some(table) = self.0.iter().find(|table| table.insts.last() == Some(&inst)) else {
            return r.copy(self, inst);
        };
        let indices = r.get_all(&table.axes.0);
        let values: Values = table.arrays.iter().map(|&array| r.index(array, &indices)).collect();
        r.set_all(&r.old[inst].results, &values);
    }
}

impl Table {
    fn build(&mut self, r: &mut Rewriter<'_>) {
        let (old, sizes) = (r.old, r.get_all(&self.axes.1));
        let indices = r.open(&old.types(&self.axes.0));
        r.set_all(&self.axes.0, &indices);
        self.insts.iter().for_each(|&inst| r.visit(&mut (), inst));
        let results = self.insts.last().map_or(&[][..], |&last| &old[last].results);
        let values = r.get_all(results);
        r.effect(Op::Yield, &values);
        let (map, array) =
            (r.close(), |ty| Type::nd_array(ty, sizes.len(), old.scalar(self.axes.1[0])));
        let types: Types = old.types(results).into_iter().map(array).collect();
        self.arrays = r.enclose(Op::Tabulate, &sizes, &[map], &types);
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
        let outermost =
            loops.map_while(|outer| Some((outer, self.needs(inst, outer, &[])?))).last();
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

    fn table(&self, inst: Inst) -> Option<Table> {
        let function = self.function;
        let outer = self.nesting.certain_loops(function, inst).next()?;
        let is_launch =
            function[outer].op == Op::Tabulate && !self.nesting.is_nested(function, outer);
        if !is_launch || !matches!(function[inst].op, Op::Reduce(_)) {
            return None;
        }
        let indices = function.params(function[outer].regions[0]);
        let insts = self.needs(inst, outer, indices)?;
        let is_used = |(index, _): &(Value, Value)| {
            insts.iter().any(|&need| operands(function, need).any(|value| value == *index))
        };
        let axes: (Values, Values) =
            indices.iter().copied().zip(function[outer].args.clone()).filter(is_used).unzip();
        (1..indices.len()).contains(&axes.0.len()).then(|| Table {
            outer,
            insts,
            axes,
            arrays: Values::new(),
        })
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

    /// An instruction and all in `outer` that it depends on, in order, if they can go before that
    /// with only the `given` values from inside it.
    fn needs(&self, inst: Inst, outer: Inst, given: &[Value]) -> Option<Vec<Inst>> {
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
            let mut foreign =
                operands(function, inst).filter(is_foreign).filter(|value| !given.contains(value));
            foreign.try_for_each(|value| self.add_maker(&mut pending, value, outer))?;
        }
        let mut needs: Vec<_> = needs.iter().collect();
        needs.sort_by_key(|&inst| self.order.end(inst));
        Some(needs)
    }
}
