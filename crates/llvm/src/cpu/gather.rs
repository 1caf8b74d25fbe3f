//! Gathers. What they cost is a load for each lane, whatever its size, so a run of scalars is
//! fetched in as few loads as may be, and then shuffled apart.

use raddle_ir::Isa;

use super::access::{Place, alignment};
use super::lanes;
use super::memory::zeros;
use crate::emit::writer::{Ty, Val, Writer};

/// Gives a vector of type `ty` for each scalar of the run.
pub(super) fn gather(out: &mut Writer, isa: Isa, place: &Place, ty: Ty, run: u32) -> Vec<Val> {
    let has_gather = isa.masks_memory() && ty.bits() >= 32 && ty.count() >= 8;
    let (mut results, mut scalars) = (Vec::new(), None);
    while let left @ 1.. = run - results.len() as u32 {
        let skipped = Ty::I32.constant(results.len() as u64);
        let words = if ty.bits() == 32 { left.min(4) } else { 1 };
        let base = out.offset(&place.base, ty, &skipped);
        if has_gather && (run == 1 || ty.bits() == 64) {
            results.push(by_instruction(out, place, &base, ty, ty));
        } else if has_gather && isa == Isa::Avx512 && (run, words) == (2, 2) {
            let pairs = by_instruction(out, place, &base, ty, Ty::I64.times(ty.count()));
            let words = out.cast("bitcast", &pairs, ty.times(2 * ty.count()));
            let lanes = |side| (0..ty.count()).map(move |lane| 2 * lane + side);
            results.extend([0, 1].map(|side| out.shuffle(&words, &words, lanes(side))));
        } else {
            let (base, indices) = scalars.get_or_insert_with(|| as_scalars(out, place));
            let base = out.offset(base, ty, &skipped);
            results.extend(by_loads(out, place, &base, indices, ty, words));
        }
    }
    results
}

fn by_instruction(out: &mut Writer, place: &Place, base: &Val, element: Ty, loaded: Ty) -> Val {
    let addresses = out.offset(base, element, &place.index);
    let name = format!("llvm.masked.gather.{}.{}", loaded.suffix(), addresses.ty.suffix());
    out.call(loaded, &name, &[&addresses, &alignment(element), &place.guard, &loaded.constant(0)])
}

/// A base, and for each lane an index from it at which a run can be read.
fn as_scalars(out: &mut Writer, place: &Place) -> (Val, Vec<Val>) {
    // Idle lanes read from index 0, which is there if any lane is not idle.
    let any = lanes::any(out, &place.guard);
    let base = out.select(&any, &place.base, &zeros());
    let indices = out.select(&place.guard, &place.index, &place.index.ty.constant(0));
    (base, lanes::indices_apart(out, &indices))
}

fn by_loads(
    out: &mut Writer,
    place: &Place,
    base: &Val,
    indices: &[Val],
    ty: Ty,
    run: u32,
) -> Vec<Val> {
    let load = |index: &Val| {
        let address = out.offset(base, ty, index);
        out.load(if run == 1 { ty.scalar() } else { ty.times(run) }, &address)
    };
    let loads: Vec<Val> = indices.iter().map(load).collect();
    let results = if run == 1 {
        vec![
            (0..)
                .zip(&loads)
                .fold(ty.poison(), |vector, (lane, value)| out.insert(&vector, value, lane)),
        ]
    } else {
        transpose(out, &loads)
    };
    results.iter().map(|result| out.select(&place.guard, result, &ty.constant(0))).collect()
}

/// From a short vector of two to four words for each lane, a vector of lanes for each word.
fn transpose(out: &mut Writer, rows: &[Val]) -> Vec<Val> {
    let (lanes, words) = (rows.len() as u32, rows[0].ty.count());
    let quads: Vec<Val> = rows.iter().map(|row| out.shuffle(row, &row.ty.poison(), 0..4)).collect();
    // Shuffles within groups of four lanes are the cheap ones, so each group is transposed alone.
    let [a, b, c, d] = [0, 1, 2, 3].map(|first| {
        let every_fourth: Vec<Val> = quads
            .iter()
            .cycle()
            .skip(first)
            .step_by(4)
            .take(rows.len().div_ceil(4))
            .cloned()
            .collect();
        concatenate(out, &every_fourth)
    });
    let width = a.ty.count();
    let mut mix = |x: &Val, y: &Val, count: u32, pattern: [u32; 4]| {
        let source = |lane: u32| {
            pattern[lane as usize % 4] % 4 + lane / 4 * 4 + pattern[lane as usize % 4] / 4 * width
        };
        out.shuffle(x, y, (0..count).map(source))
    };
    let halves = [[0, 4, 1, 5], [2, 6, 3, 7]]
        .map(|pattern| [mix(&a, &b, width, pattern), mix(&c, &d, width, pattern)]);
    let word = |word: u32| {
        let [low, high] = &halves[word as usize / 2];
        mix(low, high, lanes, [0, 1, 4, 5].map(|lane| lane + word % 2 * 2))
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
