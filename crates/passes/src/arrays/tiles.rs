//! Gives each thread of a `tabulate` several rows, if they would all make the same reads in a loop,
//! as in a product of matrices, a table of distances or a convolution. The rows go through the loop
//! together, so what they have in common is read or worked out once, and stays in registers.
//!
//! Needs: layouts settled. Leaves a `scatter` in such a `tabulate`'s place.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    ArrayLoop, Function, Inst, InstData, Label, Module, Op, Region, Rewrite, Rewriter, Types,
    Value, Values, rewrite,
};

use super::control::{pieces_of, replaced};
use super::layout::Schedule;
use super::work::{Meter, Work, escapes, operands, repeats};
use super::{array_code, evaluate};
use crate::Target;

/// The scalars that all the rows may carry through a loop, beyond which they would be spilt.
const MOST_CARRIED: u64 = 8;
/// A costlier element would make too much code, and has less to gain.
const MOST_COST: u64 = 64;

pub(crate) fn tile_rows(module: &mut Module, target: &Target) {
    let Some((ids, meter)) = array_code(module, target).filter(|_| module.host.is_some()) else {
        return;
    };
    for id in ids {
        module.functions[id] = rewrite(&module.functions[id], &mut Tiler { meter: &meter });
    }
}

struct Tiler<'a> {
    meter: &'a Meter,
}

impl Rewrite for Tiler<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        match Tile::of(r.old, inst, self.meter) {
            Some(mut tile) => tile.build(r, inst),
            None if r.old[inst].op.is_array_loop() => r.copy(&mut (), inst),
            None => r.copy(self, inst),
        }
    }
}

struct Tile<'a> {
    function: &'a Function,
    rows: u64,
    /// The values that differ from row to row.
    own: EntitySet<Value>,
    definers: SecondaryMap<Label, Option<Inst>>,
    /// What stands for each of `own` in each row.
    copies: SecondaryMap<Value, Values>,
}

impl<'a> Tile<'a> {
    fn of(function: &'a Function, inst: Inst, meter: &Meter) -> Option<Tile<'a>> {
        let data = &function[inst];
        if data.op != Op::Tabulate || data.args.len() < 2 {
            return None;
        }
        let (work, map) = (meter.inst(function, inst), data.regions[0]);
        let inner = || function.walk(map).map(|inst| (inst, &function[inst]));
        let stores = |op: Op| op == Op::Local || op.is_array_loop() && !matches!(op, Op::Reduce(_));
        let is_fit =
            work.loops && work.cost <= MOST_COST && Work { checks: false, ..work }.is_pure();
        if !is_fit
            || inner().any(|(_, data)| stores(data.op))
            || Schedule::of(function, inst) != Schedule::Threads
        {
            return None;
        }
        let (own, definers, copies) = Default::default();
        let mut tile = Tile { function, rows: 1, own, definers, copies };
        tile.own.insert(function.params(map)[0]);
        while tile.spread_through(map) {}
        if inner().any(|(inst, data)| tile.parts_rows(data) && escapes(function, inst)) {
            return None;
        }
        let loops = inner().map(|(_, data)| data).filter(|data| tile.shares_a_read(data));
        tile.rows = MOST_CARRIED / loops.map(|data| tile.carried(data)).max()?.max(1);
        (tile.rows > 1).then_some(tile)
    }

    /// Whether the rows would take different ways through an instruction's regions.
    fn parts_rows(&self, data: &InstData) -> bool {
        matches!(data.op, Op::If(_) | Op::Switch(_) | Op::Reduce(_))
            && self.own.contains(data.args[0])
    }

    fn shares_a_read(&self, data: &InstData) -> bool {
        let function = self.function;
        let is_shared = |read: &InstData| read.op == Op::Index && !self.is_own(&read.results);
        repeats(data.op)
            && !self.parts_rows(data)
            && self.is_own(&data.results)
            && function.walk(data.regions[0]).any(|inst| is_shared(&function[inst]))
    }

    /// The scalars that one row takes from trip to trip of a loop.
    fn carried(&self, data: &InstData) -> u64 {
        let values = match data.op {
            Op::Loop(_) => self.function.params(data.regions[0]),
            _ => &data.results,
        };
        let own = values.iter().filter(|&&value| self.own.contains(value));
        own.map(|&value| self.function.ty(value).leaves()).sum()
    }

    fn is_own(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.own.contains(value))
    }

    fn uses_own(&self, inst: Inst) -> bool {
        operands(self.function, inst).any(|value| self.own.contains(value))
    }

    /// The values that take an instruction's operands, one for one.
    fn receivers(&self, data: &'a InstData) -> Option<&'a [Value]> {
        let function = self.function;
        let definer = |label| self.definers[label].map(|inst| &function[inst]);
        match data.op {
            Op::Loop(_) => Some(function.params(data.regions[0])),
            Op::Continue(label) => Some(function.params(definer(label)?.regions[0])),
            Op::Break(label) => Some(&definer(label)?.results),
            _ => None,
        }
    }

    /// Gives whether more values were found to differ.
    fn spread_through(&mut self, map: Region) -> bool {
        let (function, mut has_grown) = (self.function, false);
        for (inst, data) in function.walk(map).map(|inst| (inst, &function[inst])) {
            if let Some(label) = data.op.label() {
                self.definers[label].get_or_insert(inst);
            }
            let reached: Values = match self.receivers(data) {
                Some(receivers) => (receivers.iter().zip(&data.args))
                    .filter_map(|(&receiver, &arg)| self.own.contains(arg).then_some(receiver))
                    .collect(),
                None if data.op.label().is_some() && !self.parts_rows(data) => continue,
                None if self.uses_own(inst) => data.results.clone(),
                None => continue,
            };
            reached.into_iter().for_each(|value| has_grown |= self.own.insert(value));
        }
        has_grown
    }

    fn build(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data, span) = (r.old, &r.old[inst], r.span);
        let (map, shape) = (data.regions[0], r.get_all(&data.args));
        let space = replaced(&shape, 0, pieces_of(r, shape[0], self.rows));
        let indices = r.open(&old.types(&data.args));
        r.set_all(old.params(map), &indices);
        // Rows past the end repeat the last, and are not stored.
        let (top, last) =
            (r.op_with(Op::Mul, indices[0], self.rows), r.op_with(Op::Sub, shape[0], 1));
        let places: Values = (0..self.rows).map(|row| r.op_with(Op::Add, top, row)).collect();
        self.copies[old.params(map)[0]] =
            places.iter().map(|&place| r.op(Op::UMin, &[place, last])).collect();
        let elements = self.yielded(r, map);
        r.span = span;
        for (row, sent) in elements.chunks(data.results.len()).enumerate() {
            let op = if row + 1 < places.len() { Op::Put } else { Op::Yield };
            r.effect(op, &[&[places[row]], sent].concat());
        }
        let (region, args) = (r.close(), [&shape[..1], &space].concat());
        let results = r.enclose(Op::Scatter, &args, &[region], &old.types(&data.results));
        r.set_all(&data.results, &results);
    }

    fn in_row(&self, r: &mut Rewriter<'_>, value: Value, row: usize) -> Value {
        if self.own.contains(value) { self.copies[value][row] } else { r.get(value) }
    }

    /// All the values for the first row, then for the second, and so on.
    fn by_row(&self, r: &mut Rewriter<'_>, values: &[Value]) -> Values {
        let pairs = (0..self.rows as usize).flat_map(|row| values.iter().map(move |&v| (v, row)));
        pairs.map(|(value, row)| self.in_row(r, value, row)).collect()
    }

    /// Builds a region of an array operation, and gives what it yields, by row.
    fn yielded(&mut self, r: &mut Rewriter<'_>, region: Region) -> Values {
        let old = r.old;
        let (&exit, insts) = old.insts(region).split_last().expect("a region ends with an exit");
        insts.iter().for_each(|&inst| r.visit(self, inst));
        self.by_row(r, &old[exit].args)
    }

    fn copy_count(&self, value: Value) -> usize {
        if self.own.contains(value) { self.rows as usize } else { 1 }
    }

    /// Each operand, as many times as its receiver has copies.
    fn passed(&self, r: &mut Rewriter<'_>, args: &[Value], receivers: &[Value]) -> Values {
        let pairs = args.iter().zip(receivers);
        let each =
            pairs.flat_map(|(&arg, &to)| (0..self.copy_count(to)).map(move |row| (arg, row)));
        each.map(|(arg, row)| self.in_row(r, arg, row)).collect()
    }

    fn copy_types(&self, values: &[Value]) -> Types {
        let copies = |&v: &Value| vec![self.function.ty(v).clone(); self.copy_count(v)];
        values.iter().flat_map(copies).collect()
    }

    fn receive(&mut self, r: &mut Rewriter<'_>, receivers: &[Value], mut new: &[Value]) {
        for &receiver in receivers {
            let (copies, rest) = new.split_at(self.copy_count(receiver));
            r.set(receiver, copies[0]);
            (self.copies[receiver], new) = (copies.into(), rest);
        }
    }

    fn set_by_row(&mut self, results: &[Value], new: &[Value]) {
        for (at, &result) in results.iter().enumerate() {
            self.copies[result] = new.iter().copied().skip(at).step_by(results.len()).collect();
        }
    }

    fn for_each_row(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, mut new) = (r.old, Values::new());
        for row in 0..self.rows as usize {
            for value in operands(old, inst).filter(|&value| self.own.contains(value)) {
                // What is made inside the instruction has no copies.
                self.copies[value].get(row).into_iter().for_each(|&copy| r.set(value, copy));
            }
            r.visit(&mut (), inst);
            new.extend(r.get_all(&old[inst].results));
        }
        self.set_by_row(&old[inst].results, &new);
    }

    fn reduce_together(&mut self, r: &mut Rewriter<'_>, inst: Inst, parts: ArrayLoop<'_>) {
        let (old, data, starts) = (r.old, &r.old[inst], self.by_row(r, parts.starts));
        let (count, types) = (r.get(parts.space[0]), r.types(&starts));
        let index = r.open(&old.types(parts.space));
        r.set_all(old.params(parts.map), &index);
        let values = self.yielded(r, parts.map);
        r.effect(Op::Yield, &values);
        let (map, both) = (r.close(), r.open(&[&types[..]; 2].concat()));
        let (operator, width) = (data.regions[1], parts.starts.len());
        let mut values = Values::new();
        for row in 0..self.rows as usize {
            for value in old.walk(operator).flat_map(|inst| &old[inst].args) {
                self.copies[*value].get(row).into_iter().for_each(|&copy| r.set(*value, copy));
            }
            let sides = [row, row + self.rows as usize].map(|at| &both[at * width..][..width]);
            values.extend(evaluate(&mut (), r, operator, &sides.concat()));
        }
        r.effect(Op::Yield, &values);
        let regions = [map, r.close()];
        r.locate(inst);
        let results = r.enclose(data.op, &[&[count], &starts[..]].concat(), &regions, &types);
        self.set_by_row(&data.results, &results);
    }

    fn control_together(&mut self, r: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let data = &self.function[inst];
        let args = match self.receivers(data) {
            Some(receivers) => self.passed(r, &data.args, receivers),
            None => r.get_all(&data.args),
        };
        if data.op.is_exit() {
            let op = data.op.with_label(r.get_label(label));
            return r.effect(op, &args);
        }
        let (op, mut regions) = (data.op.with_label(r.relabel(label)), Vec::new());
        for &region in &data.regions {
            let params = self.function.params(region);
            let new = r.open(&self.copy_types(params));
            self.receive(r, params, &new);
            r.walk(self, region);
            regions.push(r.close());
        }
        r.locate(inst);
        let results = r.enclose(op, &args, &regions, &self.copy_types(&data.results));
        self.receive(r, &data.results, &results);
    }
}

impl Rewrite for Tile<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &self.function[inst];
        match (data.op.label(), ArrayLoop::of(data)) {
            _ if self.parts_rows(data) => self.for_each_row(r, inst),
            (Some(label), _) => self.control_together(r, inst, label),
            _ if !self.uses_own(inst) => r.copy(&mut (), inst),
            (_, Some(parts)) => self.reduce_together(r, inst, parts),
            _ => self.for_each_row(r, inst),
        }
    }
}
