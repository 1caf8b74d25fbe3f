//! Where each thread runs along a row of its own, as in a matrix times a vector, takes four trips
//! at a time. A gather of four neighbouring words costs a CPU no more than a gather of one.
//!
//! Needs tidy code with invariants hoisted, before gangs are chosen.

use raddle_ir::{
    Access, Function, Inst, InstData, Module, Op, Rewrite, Rewriter, Value, Values, rewrite,
};

use super::gang::Gang;
use super::loops::{Counter, is_outside, with_head_start};
use super::neighbours::checked_length;
use super::pattern::Pattern;
use super::shapes::{Analysis, Shape, Shapes};
use crate::Target;
use crate::coalesce::Guard;
use crate::tidy::tidy;

const TRIPS: u64 = 4;

/// With more instructions than this in a loop, its gathers are not what takes the time.
const MAX_SIZE: usize = 60;

pub(crate) fn read_rows_ahead(module: &mut Module, target: &Target) {
    let kernel = &module.functions[module.kernel.function];
    if target.aliasing || !kernel.ops().any(|op| matches!(op, Op::Loop(_))) {
        return;
    }
    let gang = Gang::typical(module, target.isa);
    let mut analysis = Analysis::new(module, gang);
    let shapes = analysis.shapes(&analysis.kernel());
    let mut reader = Reader { module, shapes: &shapes, gang, has_changed: false };
    let kernel = rewrite(kernel, &mut reader);
    if reader.has_changed {
        module.functions[module.kernel.function] = kernel;
        tidy(module, target);
    }
}

struct Reader<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    gang: Gang,
    has_changed: bool,
}

/// A read of the element at some start from outside the loop, plus the counter.
struct Row {
    read: Inst,
    start: Value,
    offset: i64,
    length: Value,
}

impl Reader<'_> {
    fn rows(&self, old: &Function, data: &InstData, counter: Counter) -> Vec<Row> {
        let row = |&read: &Inst| {
            let access = Some(&old[read]).filter(|it| it.op == Op::Read(Access::Plain))?;
            let (global, length) = (old.as_global(access.args[0])?, checked_length(old, access)?);
            let (base, offset) = old.split_constant(access.args[1]);
            let (Op::Add, &[a, b]) = old.expression(base)? else { return None };
            let (start, moving) = if a == counter.value { (b, a) } else { (a, b) };
            let is_row = moving == counter.value
                && !self.module.globals[global].is_writable()
                && [start, length].iter().all(|&value| is_outside(old, data, value))
                && Pattern::of(old, self.shapes, self.gang, access) == Pattern::Gathered;
            is_row.then_some(Row { read, start, offset, length })
        };
        old.insts(data.regions[0]).iter().filter_map(row).collect()
    }

    fn suits(&self, old: &Function, data: &InstData, counter: Counter) -> bool {
        let mut insts = old.walk(data.regions[0]).enumerate();
        counter.step == 1
            && [counter.value, counter.limit].map(|value| self.shapes.of(value))
                == [Shape::Uniform; 2]
            && insts.all(|(count, inst)| {
                count < MAX_SIZE && !matches!(old[inst].op, Op::Loop(_) | Op::Barrier)
            })
    }
}

impl Rewrite for Reader<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if matches!(data.op, Op::Loop(_))
            && let Some(counter) = Counter::of(old, data).filter(|&it| self.suits(old, data, it))
            && let rows @ [_, ..] = &self.rows(old, data, counter)[..]
        {
            self.has_changed = true;
            with_head_start(rewriter, data, |rewriter| in_fours(rewriter, data, counter, rows));
        } else {
            rewriter.copy(self, inst);
        }
    }
}

/// Gives what is carried on once fewer than four trips are left.
fn in_fours(
    rewriter: &mut Rewriter<'_>,
    data: &InstData,
    counter: Counter,
    rows: &[Row],
) -> Values {
    let (old, label, first) = (rewriter.old, rewriter.label(), rewriter.get_all(&data.args));
    let (params, types) = (old.params(data.regions[0]), rewriter.types(&first));
    let mut carried = rewriter.open(&types);
    rewriter.set_all(params, &carried);
    let [count, limit] = [counter.value, counter.limit].map(|value| rewriter.get(value));
    let left = rewriter.op(Op::Sub, &[limit, count]);
    let is_short = rewriter.op_with(Op::ULt, left, TRIPS - 1 + counter.gap() as u64);
    let goes_on = rewriter.op(counter.compare, &[count, limit]);
    let is_over = rewriter.not(goes_on);
    let stops = rewriter.op(Op::Or, &[is_short, is_over]);
    rewriter.when(stops, |builder| builder.effect(Op::Break(label), &carried));

    let read_ahead = |row: &Row| {
        let read = &old[row.read];
        let [memory, length, start] =
            [read.args[0], row.length, row.start].map(|it| rewriter.get(it));
        let base = rewriter.op(Op::Add, &[start, count]);
        let first = rewriter.op_with(Op::Add, base, row.offset as u64);
        let types = vec![old.ty(read.results[0]).clone(); TRIPS as usize];
        Guard::Below(length).access(rewriter, [memory, first], &[], &types)
    };
    let mut runs: Vec<Values> = rows.iter().map(read_ahead).collect();
    let (&repeat, insts) = old.insts(data.regions[0]).split_last().expect("a region has an exit");
    for _ in 0..TRIPS {
        rewriter.set_all(params, &carried);
        for (position, &inst) in insts.iter().enumerate() {
            match rows.iter().position(|row| row.read == inst) {
                Some(row) => rewriter.set(old[inst].results[0], runs[row].remove(0)),
                None if position == counter.test && is_bare(old, &old[inst]) => {}
                None => rewriter.visit(&mut (), inst),
            }
        }
        carried = rewriter.get_all(&old[repeat].args);
    }
    rewriter.effect(Op::Continue(label), &carried);
    let region = rewriter.close();
    rewriter.enclose(Op::Loop(label), &first, &[region], &types)
}

/// Whether a loop's test does nothing when it passes.
fn is_bare(function: &Function, test: &InstData) -> bool {
    let stays =
        |&arm| function.insts(arm).len() == 1 && function.exit(arm).op.label() == test.op.label();
    test.results.is_empty() && test.regions.iter().any(stays)
}
