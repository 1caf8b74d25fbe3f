//! Loads and stores of any type, as reads and writes of runs of scalars.
//!
//! In memory a `bool` is an `i32`, and a pointer or a view is an id, an offset and an extent. A
//! program can overwrite those, so they are checked against their memory when they are loaded.

use raddle_ir::{Access, Builder, Op, Scalar, Type, Value, Values};

use super::places::{GENERIC, Place, at_most, elements, lowered, rest};

/// The most scalars in one read or write.
pub(crate) const MAX_RUN: usize = 16;

/// Consecutive scalars of one type.
struct Run {
    scalar: Scalar,
    offset: u64,
    /// Where each comes among the scalars that the value is stored as.
    slots: Vec<usize>,
}

fn runs(ty: &Type, access: Access) -> Vec<Run> {
    let stored = |(leaf, offset): (Type, u64)| match leaf.scalar() {
        Some(Scalar::Bool) => vec![(Scalar::I32, offset)],
        Some(scalar) => vec![(scalar, offset)],
        None => {
            let offsets = Type::VIEW_PART_OFFSETS.map(|part| offset + part);
            [Scalar::I32, Scalar::I64, Scalar::I64].into_iter().zip(offsets).collect()
        }
    };
    let mut scalars: Vec<_> = ty.leaf_layout().into_iter().flat_map(stored).enumerate().collect();
    scalars.sort_by_key(|(_, (_, offset))| *offset);
    let longest = if access == Access::Plain { MAX_RUN } else { 1 };
    (scalars.chunk_by(|(_, a), (_, b)| a.0 == b.0 && a.1 + a.0.size() == b.1))
        .flat_map(|run| run.chunks(longest))
        .map(|run| {
            let (scalar, offset) = run[0].1;
            Run { scalar, offset, slots: run.iter().map(|(slot, _)| *slot).collect() }
        })
        .collect()
}

impl Run {
    fn operands(&self, b: &mut Builder, pointer: Place, pointee: &Type) -> Values {
        let start = b.op_with(Op::Mul, pointer.index, pointee.align() / self.scalar.size());
        let index = b.op_with(Op::Add, start, self.offset / self.scalar.size());
        Values::from_slice(&Place { index, ..pointer }.parts())
    }
}

pub(crate) fn load(b: &mut Builder, pointer: Place, ty: &Type, access: Access) -> Value {
    let mut scalars = Vec::new();
    for run in runs(ty, access) {
        let (operands, types) =
            (run.operands(b, pointer, ty), vec![run.scalar.into(); run.slots.len()]);
        scalars.extend(run.slots.into_iter().zip(b.emit(Op::Read(access), &operands, &types)));
    }
    scalars.sort_unstable();
    let mut scalars = scalars.into_iter().map(|(_, value)| value);
    let mut next = || scalars.next().expect("every scalar has been read");
    let (index, mut leaves) = (b.scalar(pointer.index), Vec::new());
    for (leaf, _) in ty.leaf_layout() {
        match leaf.scalar() {
            Some(Scalar::Bool) => leaves.push(b.op_with(Op::Ne, next(), 0)),
            Some(_) => leaves.push(next()),
            None => leaves.extend(revived(b, &leaf, [next(), next(), next()], index).parts()),
        }
    }
    b.put_together(&lowered(ty, index), &mut leaves.into_iter())
}

fn revived(b: &mut Builder, ty: &Type, [id, offset, extent]: [Value; 3], index: Scalar) -> Place {
    let pointee = ty.target().expect("a pointer or a view");
    let memory = b.typed(Op::MemoryOf, &[id], GENERIC);
    let size = b.typed(Op::Size, &[memory], index.into());
    let bytes = rest(b, size, offset);
    let room = elements(b, bytes, pointee);
    let (start, length) = (b.op_with(Op::UDiv, offset, pointee.align()), at_most(b, extent, room));
    let extent = if matches!(ty, Type::View(_)) { length } else { b.op_with(Op::Ne, length, 0) };
    Place { memory, index: b.resize(start, index), extent }
}

pub(crate) fn store(b: &mut Builder, pointer: Place, ty: &Type, access: Access, value: Value) {
    let mut leaves = b.take_apart(value).into_iter();
    let mut next = || leaves.next().expect("there is a value for each leaf");
    let mut scalars = Vec::new();
    for (leaf, _) in ty.leaf_layout() {
        match (leaf.scalar(), leaf.target()) {
            (Some(Scalar::Bool), _) => scalars.push(b.resize(next(), Scalar::I32)),
            (_, None) => scalars.push(next()),
            (_, Some(pointee)) => {
                let place = Place { memory: next(), index: next(), extent: next() };
                scalars.extend(place.id_and_offset(b, pointee));
                scalars.push(b.resize(place.extent, Scalar::I64));
            }
        }
    }
    for run in runs(ty, access) {
        let mut operands = run.operands(b, pointer, ty);
        operands.extend(run.slots.iter().map(|&slot| scalars[slot]));
        b.effect(Op::Write(access), &operands);
    }
}
