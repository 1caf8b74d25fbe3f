//! Removes dead code. Everything is dead until something with an effect is found to need it.
//!
//! Leaves: no instruction, result or carried value that cannot affect what the function does.
//! A loop with no effect is taken to end.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Def, Effect, Function, Inst, Label, Op, Region, Rewrite, Rewriter, Value, Values,
    rewrite,
};
use smallvec::SmallVec;

use crate::analysis::{Locals, is_control};
use crate::context::Context;

pub(crate) fn remove_dead_code(function: &Function, context: &mut Context<'_>) -> Option<Function> {
    let mut marker = Marker {
        function,
        context,
        locals: Locals::of(function),
        parents: SecondaryMap::with_capacity(function.size()),
        owners: SecondaryMap::new(),
        exits: SecondaryMap::new(),
        live: Live::default(),
        pending: Vec::new(),
    };
    marker.survey(function.body(), None);
    while let Some(need) = marker.pending.pop() {
        match need {
            Need::Inst(inst) => marker.mark_inst(inst),
            Need::Value(value) => marker.mark_value(value),
        }
    }
    let live = &marker.live;
    let is_all_live = function.walk(function.body()).all(|inst| {
        let params = function[inst].regions.iter().flat_map(|&region| function.params(region));
        let mut defined = function[inst].results.iter().chain(params);
        live.insts.contains(inst) && defined.all(|&value| live.values.contains(value))
    });
    (!is_all_live).then(|| rewrite(function, &mut marker.live))
}

enum Need {
    Inst(Inst),
    Value(Value),
}

#[derive(Default)]
struct Live {
    insts: EntitySet<Inst>,
    values: EntitySet<Value>,
    definers: SecondaryMap<Label, Option<Inst>>,
}

struct Marker<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    locals: Locals,
    parents: SecondaryMap<Inst, Option<Inst>>,
    owners: SecondaryMap<Region, Option<Inst>>,
    /// The `break`s to each label.
    exits: SecondaryMap<Label, SmallVec<[Inst; 2]>>,
    live: Live,
    pending: Vec<Need>,
}

impl Marker<'_> {
    fn survey(&mut self, region: Region, owner: Option<Inst>) {
        let function = self.function;
        self.owners[region] = owner;
        for &inst in function.insts(region) {
            let data = &function[inst];
            self.parents[inst] = owner;
            match (data.op, data.op.label()) {
                (Op::Break(label), _) => self.exits[label].push(inst),
                (op, Some(label)) if is_control(op) => self.live.definers[label] = Some(inst),
                _ if self.has_effect(inst) => self.pending.push(Need::Inst(inst)),
                _ => {}
            }
            data.regions.iter().for_each(|&inner| self.survey(inner, Some(inst)));
        }
        if owner.is_none() {
            self.need_ending(region);
        }
    }

    fn has_effect(&self, inst: Inst) -> bool {
        let data = &self.function[inst];
        match (data.op, data.op.effect()) {
            (Op::Unroll(_), _) => false,
            (Op::Return, _) => true,
            // Such a store is needed only if its local is.
            (Op::Store(Access::Plain), _) => self.locals.behind(data.args[0]).is_none(),
            (_, Effect::Writes | Effect::Synchronises | Effect::Reports) => true,
            (op, _) => (self.context.summaries.of_call(op)).is_some_and(|f| f.writes || f.reports),
        }
    }

    /// A region that runs needs its exit, and whatever makes that exit unreachable.
    fn need_ending(&mut self, region: Region) {
        let function = self.function;
        let count = if function.exit(region).op == Op::Unreachable { 2 } else { 1 };
        self.pending
            .extend(function.insts(region).iter().rev().take(count).map(|&i| Need::Inst(i)));
    }

    fn mark_inst(&mut self, inst: Inst) {
        if !self.live.insts.insert(inst) {
            return;
        }
        let (function, data) = (self.function, &self.function[inst]);
        self.pending.extend(self.parents[inst].map(Need::Inst));
        if !matches!(data.op, Op::Loop(_) | Op::Break(_) | Op::Continue(_)) {
            self.pending.extend(data.args.iter().map(|&arg| Need::Value(arg)));
        }
        if let Some(label) = data.op.label().filter(|_| is_control(data.op)) {
            self.pending.extend(self.exits[label].iter().map(|&exit| Need::Inst(exit)));
            data.regions.iter().for_each(|&region| self.need_ending(region));
        } else if data.op.is_array_loop() {
            data.regions.iter().for_each(|&region| self.need_ending(region));
        } else if data.op == Op::Local
            && let Some(local) = self.locals.behind(data.results[0])
        {
            let stores = local.users.iter().filter(|&&at| matches!(function[at].op, Op::Store(_)));
            self.pending.extend(stores.map(|&store| Need::Inst(store)));
        }
    }

    fn mark_value(&mut self, value: Value) {
        if !self.live.values.insert(value) {
            return;
        }
        let function = self.function;
        let place_in = |values: &[Value]| value.as_u32() as usize - values[0].as_u32() as usize;
        match *function.def(value) {
            Def::Const(_) => {}
            Def::Result(inst) => {
                self.pending.push(Need::Inst(inst));
                if let Some(label) = function[inst].op.label() {
                    let at = place_in(&function[inst].results);
                    let given = self.exits[label].iter().map(|&exit| function[exit].args[at]);
                    self.pending.extend(given.map(Need::Value));
                }
            }
            Def::Param(region) => {
                let owner = self.owners[region].map(|owner| &function[owner]);
                if let Some(owner) = owner.filter(|owner| matches!(owner.op, Op::Loop(_))) {
                    let (at, exit) = (place_in(function.params(region)), function.exit(region));
                    self.pending.push(Need::Value(owner.args[at]));
                    if matches!(exit.op, Op::Continue(_)) {
                        self.pending.push(Need::Value(exit.args[at]));
                    }
                }
            }
        }
    }
}

impl Live {
    /// Those of `values` that go to, or are, live ones among `receivers`.
    fn kept(&self, values: &[Value], receivers: &[Value]) -> Values {
        let pairs = values.iter().zip(receivers);
        pairs.filter(|(_, to)| self.values.contains(**to)).map(|(&value, _)| value).collect()
    }

    fn control(&mut self, r: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let (old, data) = (r.old, &r.old[inst]);
        let op = data.op.with_label(r.relabel(label));
        let args = match data.op {
            Op::Loop(_) => self.kept(&data.args, old.params(data.regions[0])),
            _ => data.args.clone(),
        };
        let mut regions = SmallVec::<[Region; 2]>::new();
        for &region in &data.regions {
            let params = self.kept(old.params(region), old.params(region));
            let new_params = r.open(&old.types(&params));
            r.set_all(&params, &new_params);
            r.walk(self, region);
            regions.push(r.close());
        }
        r.locate(inst);
        let (args, results) = (r.get_all(&args), self.kept(&data.results, &data.results));
        let new_results = r.enclose(op, &args, &regions, &old.types(&results));
        r.set_all(&results, &new_results);
    }

    /// Reads only the scalars that are needed, if that at least halves a read.
    fn read(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let is_live = |&result: &Value| self.values.contains(result);
        let first = data.results.iter().position(is_live).unwrap_or(0);
        let wanted = &data.results[first..=data.results.iter().rposition(is_live).unwrap_or(0)];
        if 2 * wanted.len() > data.results.len() {
            return r.copy(self, inst);
        }
        let mut args = r.get_all(&data.args);
        args[1] = r.op_with(Op::Add, args[1], first as u64);
        let results = r.emit(data.op, &args, &old.types(wanted));
        r.set_all(wanted, &results);
    }
}

impl Rewrite for Live {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        match (data.op, data.op.label()) {
            (Op::Unroll(_), _) => r.copy(self, inst),
            _ if !self.insts.contains(inst) => {}
            (Op::Break(label) | Op::Continue(label), _) => {
                let left = &old[self.definers[label].expect("an exit lies inside its label")];
                let is_break = data.op == Op::Break(label);
                let receivers = if is_break { &left.results } else { old.params(left.regions[0]) };
                let args = r.get_all(&self.kept(&data.args, receivers));
                let op = data.op.with_label(r.get_label(label));
                r.effect(op, &args);
            }
            (Op::Read(Access::Plain), _) => self.read(r, inst),
            (Op::For(_), _) | (_, None) => r.copy(self, inst),
            (_, Some(label)) => self.control(r, inst, label),
        }
    }
}
