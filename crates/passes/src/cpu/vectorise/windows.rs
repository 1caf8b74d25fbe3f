//! Gathers that resample an image, whose lanes mostly read from one or two short runs of memory.
//!
//! A window is two vectors of consecutive words. One starts at the first lane's index and one ends at
//! the last lane's, which covers a row, or a slanting line that crosses into the next. If every lane
//! is in a window then shuffles stand in for the gather.

use raddle_ir::{
    Access, Builder, Function, InstData, Module, Op, Region, Rewriter, Scalar, Type, Value, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Vectoriser;
use super::memory::Part;
use super::values::or_zero;
use crate::Target;
use crate::cpu::gang::Gang;
use crate::cpu::neighbours::checked_length;
use crate::cpu::shapes::{Shape, Shapes};

/// Lanes that each read more words than this lie too far apart.
const LONGEST_RUN: usize = 2;
/// How far a window goes past the last lane's index, for the reads that share it.
const SLACK: u64 = 4;
/// The four texels of a bilinear sample. More would not fit the registers.
const LARGEST_BATCH: usize = 4;
/// With more than this, the longer compile is the greater cost.
const MOST_BATCHES: usize = 16;
const SEARCH_DEPTH: u32 = 8;

/// Reads of one memory that are made together with the first, and so share one test.
struct Batch {
    members: Vec<Member>,
    /// For each row that they read, the index that places its windows.
    anchors: Vec<Value>,
}

struct Member {
    /// Its first result, by which it is known.
    result: Value,
    index: Value,
    row: usize,
}

#[derive(Default)]
pub(super) struct Windows {
    /// By their first members.
    batches: FxHashMap<Value, Batch>,
    /// The results, by part, of the reads that were made ahead of their place.
    fetched: FxHashMap<Value, Vec<Values>>,
}

impl Windows {
    pub(super) fn of(
        module: &Module,
        target: &Target,
        function: &Function,
        shapes: &Shapes,
        gang: Gang,
    ) -> Windows {
        // A batch's reads are made ahead of the writes among them.
        if target.aliasing {
            return Windows::default();
        }
        // Narrower machines have no shuffle by run-time indices.
        if gang.width < 8 || gang.span() < gang.width || module.kernel.group_size[1] == 1 {
            return Windows::default();
        }
        let inner = function.walk(function.body()).flat_map(|inst| &function[inst].regions);
        let regions = inner.copied().chain([function.body()]);
        let batches: Vec<_> =
            regions.flat_map(|region| batches(module, function, shapes, region)).collect();
        let is_worth_it = batches.len() <= MOST_BATCHES;
        let named = batches.into_iter().map(|batch| (batch.members[0].result, batch));
        Windows { batches: named.filter(|_| is_worth_it).collect(), ..Windows::default() }
    }
}

fn batches(module: &Module, function: &Function, shapes: &Shapes, region: Region) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    // The last batch's first read, its rows, and the values that have been made since.
    let (mut first, mut rows, mut since) = (None::<&InstData>, Vec::new(), FxHashSet::default());
    for read in function.insts(region).iter().map(|&inst| &function[inst]) {
        let is_candidate = reads_few_fixed_words(module, function, read);
        let place = is_candidate.then(|| row_and_column(function, shapes, read.args[1])).flatten();
        if let Some(place) = place {
            let (result, index) = (read.results[0], read.args[1]);
            let is_alike = first.is_some_and(|first| {
                first.args[0] == read.args[0]
                    && function.types(&first.results) == function.types(&read.results)
            });
            let has_room = batches.last().is_some_and(|last| last.members.len() < LARGEST_BATCH);
            if !is_alike || !has_room || since.contains(&index) {
                batches.push(Batch { members: Vec::new(), anchors: Vec::new() });
                (first, rows, since) = (Some(read), Vec::new(), FxHashSet::default());
            }
            let batch = batches.last_mut().expect("one has been started");
            let row = rows.iter().position(|&known| known == place).unwrap_or_else(|| {
                rows.push(place);
                batch.anchors.push(index);
                rows.len() - 1
            });
            batch.members.push(Member { result, index, row });
        }
        since.extend(first.into_iter().flat_map(|_| read.results.iter().copied()));
    }
    batches
}

fn reads_few_fixed_words(module: &Module, function: &Function, read: &InstData) -> bool {
    let global = || function.as_global(read.args[0]).map(|id| &module.globals[id]);
    read.op == Op::Read(Access::Plain)
        && global().is_some_and(|global| !global.is_writable() && global.size().is_none())
        && read.results.len() <= LONGEST_RUN
        && function.ty(read.results[0]).size() == 4
        && *function.ty(read.args[1]) == Type::I32
}

/// Splits an index into the start of a row, and the source of a column that moves smoothly.
fn row_and_column(function: &Function, shapes: &Shapes, index: Value) -> Option<[Value; 2]> {
    match function.expression(index)? {
        (Op::Shl, &[texel, count]) if function.as_bits(count) == Some(1) => {
            row_and_column(function, shapes, texel)
        }
        (Op::Add, &[a, b]) => [[a, b], [b, a]].into_iter().find_map(|[row, column]| {
            Some([row, smooth_source(function, shapes, column, SEARCH_DEPTH)?])
        }),
        _ => None,
    }
}

/// The float coordinate, or the fraction of the thread's own, that a column is addressed from.
fn smooth_source(function: &Function, shapes: &Shapes, column: Value, depth: u32) -> Option<Value> {
    let (op, args) = function.expression(column).filter(|_| depth > 0)?;
    let among = |args: &[Value]| {
        args.iter().find_map(|&arg| smooth_source(function, shapes, arg, depth - 1))
    };
    match op {
        _ if shapes.of(column) != Shape::Varying => None,
        Op::FToS | Op::FToU => Some(column),
        Op::LShr | Op::AShr | Op::UDiv | Op::SDiv if shapes.of(args[0]).stride() == Some(1) => {
            Some(column)
        }
        Op::Add | Op::Sub | Op::SMin | Op::SMax | Op::UMin => among(args),
        Op::Select => among(&args[1..]),
        _ => None,
    }
}

/// Where two windows start, as scalars.
type Starts = [Value; 2];

impl Vectoriser<'_, '_> {
    /// The results of a read, by part, if it is one of a batch.
    pub(super) fn through_windows(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        read: &InstData,
        parts: &[Part],
    ) -> Option<Vec<Values>> {
        let name = read.results.first()?;
        if let Some(batch) = self.windows.batches.remove(name) {
            self.fetch_batch(rewriter, &batch, parts);
            self.windows.batches.insert(*name, batch);
        }
        let mut fetched = self.windows.fetched.remove(name)?;
        if checked_length(rewriter.old, read).is_none() {
            for (values, part) in fetched.iter_mut().zip(parts) {
                values.iter_mut().for_each(|value| *value = or_zero(rewriter, part.mask, *value));
            }
        }
        Some(fetched)
    }

    fn fetch_batch(&mut self, rewriter: &mut Rewriter<'_>, batch: &Batch, parts: &[Part]) {
        for (position, part) in parts.iter().enumerate() {
            let anchors: Values =
                batch.anchors.iter().map(|&index| self.vector(rewriter, index, position)).collect();
            let member =
                |member: &Member| (self.vector(rewriter, member.index, position), member.row);
            let indices: Vec<_> = batch.members.iter().map(member).collect();
            let running = Part { mask: self.mask[position], ..part.clone() };
            let results = self.fetch(rewriter, &running, &anchors, &indices);
            for (member, results) in batch.members.iter().zip(results.chunks(part.results.len())) {
                self.windows.fetched.entry(member.result).or_default().push(results.into());
            }
        }
    }

    /// Reads at each index, which comes with its row. Out of bounds, that gives zero.
    fn fetch(
        &self,
        builder: &mut Builder,
        part: &Part,
        anchors: &[Value],
        indices: &[(Value, usize)],
    ) -> Values {
        let (words, run) = (2 * u64::from(self.gang.width), part.results.len() as u64);
        let size = builder.typed(Op::Size, &[part.memory], Type::I32);
        let length = builder.op_with(Op::LShr, size, 2);
        let last_start = builder.op_with(Op::Sub, length, words);
        let starts: Vec<_> =
            anchors.iter().map(|&anchor| self.starts(builder, anchor, last_start)).collect();

        let mut offsets = Vec::new();
        let mut furthest = builder.zero(self.lanes_of(Scalar::I32));
        for &(index, row) in indices {
            let both = starts[row].map(|start| {
                let start = self.splat(builder, start);
                builder.op(Op::Sub, &[index, start])
            });
            let nearer = builder.op(Op::UMin, &both);
            furthest = builder.op(Op::UMax, &[furthest, nearer]);
            offsets.push(both);
        }
        let furthest = or_zero(builder, part.mask, furthest);
        let is_held = builder.op_with(Op::ULe, furthest, words - run);
        let all_held = builder.op(Op::All, &[is_held]);
        let has_room = builder.op(Op::ULt, &[last_start, length]);
        let fits = builder.op(Op::And, &[all_held, has_room]);
        let fits = builder.op(Op::Usually, &[fits]);

        let shuffled = |builder: &mut Builder| {
            let each = indices.iter().zip(offsets);
            each.flat_map(|(&(_, row), offsets)| {
                self.shuffle_out(builder, part, starts[row], offsets)
            })
            .collect()
        };
        let gathered = |builder: &mut Builder| {
            let spare = builder.i32(run as u32 - 1);
            let spare = builder.op(Op::UMin, &[spare, length]);
            let end = builder.op(Op::Sub, &[length, spare]);
            let end = self.splat(builder, end);
            let gather = |&(index, _): &(Value, usize)| {
                let is_within = builder.op(Op::ULt, &[index, end]);
                let guard = builder.op(Op::And, &[part.mask, is_within]);
                part.emit(builder, index, guard, &[], &part.results)
            };
            indices.iter().flat_map(gather).collect()
        };
        builder.if_else(fits, shuffled, gathered)
    }

    fn starts(&self, builder: &mut Builder, anchor: Value, last_start: Value) -> Starts {
        let [first, last] = [0, self.gang.width - 1].map(|lane| {
            let lane = builder.i32(lane);
            builder.op(Op::Lane, &[anchor, lane])
        });
        let before_last = builder.op_with(Op::Sub, last, 2 * u64::from(self.gang.width) - SLACK);
        let starts = [first, builder.op_with(Op::SMax, before_last, 0)];
        starts.map(|start| builder.op(Op::UMin, &[start, last_start]))
    }

    /// Each lane's run, from the first of two windows that holds it.
    fn shuffle_out(
        &self,
        builder: &mut Builder,
        part: &Part,
        starts: Starts,
        offsets: [Value; 2],
    ) -> Values {
        let (width, run) = (u64::from(self.gang.width), part.results.len() as u64);
        let all = builder.bits(self.lanes_of(Scalar::Bool), 1);
        let windows = starts.map(|start| {
            [0, width].map(|distance| {
                let start = builder.op_with(Op::Add, start, distance);
                part.emit(builder, start, all, &[], part.one_result())[0]
            })
        });
        let is_in_first = builder.op_with(Op::ULe, offsets[0], 2 * width - run);
        let word = |word: u64| {
            let [first, second] = [0, 1].map(|which| {
                let offsets = builder.op_with(Op::Add, offsets[which], word);
                builder.op(Op::Permute, &[offsets, windows[which][0], windows[which][1]])
            });
            builder.op(Op::Select, &[is_in_first, first, second])
        };
        (0..run).map(word).collect()
    }
}
