//! Gathers. What they cost is a load for each lane, whatever its size, so a run of scalars is
//! fetched in as few loads as may be, and then shuffled apart.

use std::collections::BTreeMap;

use raddle_ir::{Access, InstData, Isa, Op, Value};

use super::access::{Place, alignment};
use super::lanes;
use super::memory::zeros;
use crate::emit::Emitter;
use crate::emit::writer::{Ty, Val, Writer};

/// For each `apart` in the function being written: how far each lane is from the first, in pairs.
#[derive(Default)]
pub(super) struct Distances(BTreeMap<Value, Vec<Val>>);

impl Distances {
    pub fn note(&mut self, emitter: &mut Emitter<'_>, apart: &InstData) -> Val {
        let (indices, out) = (emitter.value(apart.args[0]), &mut *emitter.out);
        let first = out.shuffle(&indices, &indices, (0..indices.ty.count()).map(|_| 0));
        let distances = out.binary("sub", &indices, &first);
        self.0.insert(apart.results[0], lanes::pairs_apart(out, &distances));
        indices
    }

    /// A read by all lanes, at such indices plus something uniform. Since all are in bounds, the
    /// distances between them have not wrapped.
    pub fn gather(
        &self,
        emitter: &mut Emitter<'_>,
        isa: Isa,
        read: &InstData,
        base: &Val,
    ) -> Option<Vec<Val>> {
        let function = emitter.function;
        (read.op == Op::Read(Access::Plain) && function.as_bits(read.args[2]) == Some(1))
            .then_some(())?;
        let (pairs, ty) =
            (self.0.get(&function.without_splats(read.args[1]))?, emitter.type_of(read.results[0]));
        let (indices, out) = (emitter.value(read.args[1]), &mut *emitter.out);
        let first = out.lane(&indices, 0);
        let (base, distances) =
            (out.offset(base, ty, &first), lanes::split_pairs(out, pairs, "sext"));
        Some(load_runs(out, isa, &base, &distances, ty, read.results.len() as u32))
    }
}

/// Gives a vector of type `ty` for each scalar of the run.
pub(super) fn gather(out: &mut Writer, isa: Isa, place: &Place, ty: Ty, run: u32) -> Vec<Val> {
    let has_gather = isa.masks_memory() && ty.bits() >= 32 && ty.count() >= 8;
    match (has_gather, run, ty.bits()) {
        (true, 1, _) | (true, _, 64) => {
            (0..run).map(|skipped| by_instruction(out, place, skipped, ty, ty)).collect()
        }
        (true, 2, _) if isa == Isa::Avx512 => {
            let pairs = by_instruction(out, place, 0, ty, Ty::I64.times(ty.count()));
            let words = out.cast("bitcast", &pairs, ty.times(2 * ty.count()));
            let lanes = |side| (0..ty.count()).map(move |lane| 2 * lane + side);
            [0, 1].map(|side| out.shuffle(&words, &words, lanes(side))).into()
        }
        _ => by_loads(out, isa, place, ty, run),
    }
}

fn by_instruction(out: &mut Writer, place: &Place, skipped: u32, element: Ty, loaded: Ty) -> Val {
    let base = out.offset(&place.base, element, &Ty::I32.constant(skipped.into()));
    let addresses = out.offset(&base, element, &place.index);
    let name = format!("llvm.masked.gather.{}.{}", loaded.suffix(), addresses.ty.suffix());
    out.call(loaded, &name, &[&addresses, &alignment(element), &place.guard, &loaded.constant(0)])
}

fn by_loads(out: &mut Writer, isa: Isa, place: &Place, ty: Ty, run: u32) -> Vec<Val> {
    // Idle lanes read from index 0, which is there if any lane is not idle.
    let any = lanes::any(out, &place.guard);
    let base = out.select(&any, &place.base, &zeros());
    let indices = out.select(&place.guard, &place.index, &place.index.ty.constant(0));
    let indices = lanes::indices_apart(out, &indices);
    let results = load_runs(out, isa, &base, &indices, ty, run);
    results.iter().map(|result| out.select(&place.guard, result, &ty.constant(0))).collect()
}

fn load_runs(
    out: &mut Writer,
    isa: Isa,
    base: &Val,
    indices: &[Val],
    ty: Ty,
    run: u32,
) -> Vec<Val> {
    let longest = match (ty.bits(), isa, ty.count()) {
        (32, Isa::Avx512, 16) => 8,
        (32, ..) => 4,
        _ => 1,
    };
    let mut results = Vec::new();
    for skipped in (0..run).step_by(longest as usize) {
        let base = out.offset(base, ty, &Ty::I32.constant(skipped.into()));
        let words = longest.min(run - skipped);
        let loads: Vec<Val> = indices.iter().map(|at| load(out, &base, at, ty, words)).collect();
        let insert = |vector, (lane, value)| out.insert(&vector, value, lane);
        match words {
            1 => results.push((0..).zip(&loads).fold(ty.poison(), insert)),
            _ => results.extend(transpose(out, &loads, words)),
        }
    }
    results
}

/// One lane's words.
fn load(out: &mut Writer, base: &Val, index: &Val, ty: Ty, words: u32) -> Val {
    let address = out.offset(base, ty, index);
    match words {
        1 => out.load(ty.scalar(), &address),
        5..8 => {
            let (row, wanted) = (ty.times(8), Ty::I1.vector((0..8).map(|at| (at < words).into())));
            let name = format!("llvm.masked.load.{}.p0", row.suffix());
            out.call(row, &name, &[&address, &alignment(ty), &wanted, &row.constant(0)])
        }
        _ => out.load(ty.times(words), &address),
    }
}

/// From a short vector of two to eight words for each lane, a vector of lanes for each word.
fn transpose(out: &mut Writer, rows: &[Val], words: u32) -> Vec<Val> {
    let lanes = rows.len() as u32;
    // Shuffles within groups of four lanes are the cheap ones, so each group is transposed alone.
    let every_fourth = |first| -> Vec<Val> {
        rows.iter().cycle().skip(first).step_by(4).take(rows.len().div_ceil(4)).cloned().collect()
    };
    let groups = [0, 1, 2, 3].map(every_fourth);
    if words <= 4 {
        let quads = groups.map(|rows| {
            let quad = |row: &Val| out.shuffle(row, &row.ty.poison(), 0..4);
            let quads: Vec<Val> = rows.iter().map(quad).collect();
            concatenate(out, &quads)
        });
        return transpose_quads(out, quads, lanes, words);
    }
    let pairs = groups.map(|rows| [0, 2].map(|at| concatenate(out, &rows[at..at + 2])));
    let half = |skipped: u32| {
        let words_of_half = (0..lanes).map(|lane| lane / 4 * 8 + skipped + lane % 4);
        let quads = pairs.each_ref().map(|[a, b]| out.shuffle(a, b, words_of_half.clone()));
        transpose_quads(out, quads, lanes, (words - skipped).min(4))
    };
    [0, 4].into_iter().flat_map(half).collect()
}

/// Each of the vectors has four words for every fourth lane.
fn transpose_quads(out: &mut Writer, [a, b, c, d]: [Val; 4], lanes: u32, words: u32) -> Vec<Val> {
    let width = a.ty.count();
    let mut mix = |x: &Val, y: &Val, count: u32, pattern: [u32; 4]| {
        let source = |lane: u32| {
            pattern[lane as usize % 4] % 4 + lane / 4 * 4 + pattern[lane as usize % 4] / 4 * width
        };
        out.shuffle(x, y, (0..count).map(source))
    };
    // Both steps move single words, so that the guard can be the mask of the second.
    let patterns = [[0, 4, 1, 5], [2, 6, 3, 7]];
    let halves = patterns.map(|pattern| [mix(&a, &c, width, pattern), mix(&b, &d, width, pattern)]);
    let word = |word: u32| {
        let [even, odd] = &halves[word as usize / 2];
        mix(even, odd, lanes, patterns[word as usize % 2])
    };
    (0..words).map(word).collect()
}

fn concatenate(out: &mut Writer, vectors: &[Val]) -> Val {
    if let [only] = vectors {
        return only.clone();
    }
    let [low, high] =
        <[_; 2]>::from(vectors.split_at(vectors.len() / 2)).map(|half| concatenate(out, half));
    out.shuffle(&low, &high, 0..2 * low.ty.count())
}
