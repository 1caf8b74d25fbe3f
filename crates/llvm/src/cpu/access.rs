//! Reads and writes on a CPU: scalar, of consecutive lanes, and gathered or scattered.

use raddle_ir::{Access, InstData, Isa, Op, Space, Type, Value};

use super::memory::{ZEROS_BYTES, zeros};
use super::{gather, lanes};
use crate::emit::writer::{Ty, Val, Writer};
use crate::emit::{Emitter, atomics};

/// The operands that say where an access goes.
pub(super) struct Place {
    pub base: Val,
    pub index: Val,
    pub guard: Val,
    is_private: bool,
}

/// The address of a scalar index.
///
/// A constant in it is added last, so that neighbouring accesses share the rest. An index that is
/// used is below 2^30 for these sizes, so what is left of it has not wrapped.
pub(super) fn address(emitter: &mut Emitter<'_>, base: &Val, element: Ty, index: Value) -> Val {
    let (rest, constant) = match emitter.function.split_constant(index) {
        (rest, constant) if element.bytes() > 1 && constant.unsigned_abs() < 1 << 29 => {
            (rest, constant)
        }
        _ => (index, 0),
    };
    let rest = emitter.value(rest);
    let start = emitter.out.offset(base, element, &rest);
    match constant {
        0 => start,
        _ => emitter.out.offset(&start, element, &Ty::I64.constant(constant as u64)),
    }
}

/// Writes a `read`, `write` or `update` of the memory at `base`.
pub(super) fn emit(emitter: &mut Emitter<'_>, isa: Isa, inst: &InstData, base: Val) -> Vec<Val> {
    let values = emitter.values(&inst.args[3..]);
    let results: Vec<Ty> = inst.results.iter().map(|&result| emitter.type_of(result)).collect();
    let ty = results.first().copied().unwrap_or_else(|| values[0].ty);
    // One worker runs a whole group, so only a buffer can be in use by another.
    let is_contended = *emitter.function.ty(inst.args[0]) == Type::Memory(Space::Device);
    let is_atomic =
        is_contended && matches!(inst.op, Op::Read(Access::Coherent) | Op::Write(Access::Coherent));
    let (index, guard) = (emitter.value(inst.args[1]), emitter.condition(inst.args[2]));
    let is_private = *emitter.function.ty(inst.args[0]) == Type::Memory(Space::Private);
    let has_offset = emitter.function.split_constant(inst.args[1]).1 != 0;
    let place = match index.ty.lanes {
        None if has_offset => {
            let base = address(emitter, &base, ty, inst.args[1]);
            Place { base, index: index.ty.constant(0), guard, is_private }
        }
        _ => Place { base, index, guard, is_private },
    };
    let gang_lanes: u32 =
        emitter.module.kernel.tiling.map_or(1, |tiling| tiling.gang.iter().product());
    let out = &mut *emitter.out;
    let update = if is_contended { atomics::update } else { atomics::update_alone };
    let run = results.len() as u64;
    match (inst.op, ty.lanes, place.index.ty.lanes) {
        (Op::Update(op), ..) => {
            let wanted = &results[..usize::from(emitter.uses.count(inst.results[0]) > 0)];
            let scalar = |out: &mut Writer, address: &Val, operands: &[Val]| {
                let old = update(out, op, address, operands);
                vec![old; wanted.len()]
            };
            // A wide gang that may have lanes off would be slow to compile both ways.
            let is_long = gang_lanes > 4 * isa.lanes() && !place.guard.is_all_ones();
            if is_contended || is_long || place.index.ty.lanes.is_none() {
                return place.each(out, ty, &values, wanted, scalar);
            }
            let all = lanes::all(out, &place.guard);
            let every = |out: &mut Writer| place.every(out, ty, &values, wanted, scalar);
            out.either(&all, every, |out| place.each(out, ty, &values, wanted, scalar))
        }
        (Op::Read(_), ..) if is_atomic => place.each(out, ty, &[], &results, |out, address, _| {
            read_run(out, ty.scalar(), address, run, atomics::load)
        }),
        (Op::Write(_), ..) if is_atomic => {
            place.each(out, ty, &values, &[], |out, address, values| {
                write_run(out, address, values, atomics::store)
            })
        }
        // With no branch between them, a load and the spreading of its value are one instruction.
        (Op::Read(_), None, _) if gang_lanes > 1 && run * u64::from(ty.bytes()) <= ZEROS_BYTES => {
            let index = out.cast("zext", &place.index, Ty::I64);
            let start = out.offset(&place.base, ty, &index);
            let start = out.select(&place.guard, &start, &zeros());
            read_run(out, ty, &start, run, Writer::load)
        }
        (Op::Read(_), None, _) => place.each(out, ty, &[], &results, |out, address, _| {
            read_run(out, ty, address, run, Writer::load)
        }),
        (_, None, _) => place.write_each(out, &values),
        (Op::Read(_), _, None) => vec![place.read_consecutive(out, isa, ty)],
        (Op::Write(Access::Streaming), ..) => {
            // Without `volatile`, LLVM would merge it with the ordinary store in the other branch.
            let (value, start) = (&values[0], out.offset(&place.base, ty, &place.index));
            let align = 4 * isa.lanes();
            out.line(format_args!(
                "store volatile {value}, {start}, align {align}, !nontemporal !{{i32 1}}"
            ));
            Vec::new()
        }
        (_, _, None) => place.write_consecutive(out, isa, &values[0]),
        (Op::Read(_), ..) => gather::gather(out, isa, &place, ty, run as u32),
        _ => place.scatter(out, isa, &values),
    }
}

fn read_run(
    out: &mut Writer,
    ty: Ty,
    start: &Val,
    count: u64,
    load: fn(&mut Writer, Ty, &Val) -> Val,
) -> Vec<Val> {
    let read = |position| {
        let address = out.offset(start, ty, &Ty::I32.constant(position));
        load(out, ty, &address)
    };
    (0..count).map(read).collect()
}

fn write_run(
    out: &mut Writer,
    start: &Val,
    values: &[Val],
    store: fn(&mut Writer, &Val, &Val),
) -> Vec<Val> {
    for (position, value) in (0..).zip(values) {
        let address = out.offset(start, value.ty, &Ty::I32.constant(position));
        store(out, value, &address);
    }
    Vec::new()
}

/// Whether the instruction set loads and stores this type under a mask.
fn masks(isa: Isa, ty: Ty) -> bool {
    ty.count() > 1 && (isa == Isa::Avx512 || isa == Isa::Avx2 && ty.bits() >= 32)
}

impl Place {
    /// Runs scalar code for each lane whose guard is true, in order, on its address and operands.
    /// The results are zero for the others.
    fn each(
        &self,
        out: &mut Writer,
        element: Ty,
        operands: &[Val],
        results: &[Ty],
        scalar: impl Fn(&mut Writer, &Val, &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        if self.guard.ty.lanes.is_none() {
            // Where it is used, the index is not negative, and extending with zeros is free.
            let index = out.cast("zext", &self.index, Ty::I64);
            let address = out.offset(&self.base, element, &index);
            let zeros = |_: &mut Writer| results.iter().map(|ty| ty.constant(0)).collect();
            return out.either(&self.guard, |out| scalar(out, &address, operands), zeros);
        }
        let index = self.index.ty.lanes.map(|_| self.index.clone());
        let inputs: Vec<Val> = operands.iter().cloned().chain(index).collect();
        lanes::each_active(out, &self.guard, &inputs, results, |out, lane, inputs| {
            let (operands, index) = inputs.split_at(operands.len());
            let start = out.offset(&self.base, element, index.first().unwrap_or(&self.index));
            let address = if index.is_empty() { out.offset(&start, element, lane) } else { start };
            scalar(out, &address, operands)
        })
    }

    /// As `each`, but unrolled, for lanes that are all on and code so short that a loop would show.
    fn every(
        &self,
        out: &mut Writer,
        element: Ty,
        operands: &[Val],
        results: &[Ty],
        scalar: impl Fn(&mut Writer, &Val, &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        let mut vectors: Vec<Val> = results.iter().map(|ty| ty.poison()).collect();
        for (lane, index) in (0..).zip(lanes::indices_apart(out, &self.index)) {
            let address = out.offset(&self.base, element, &index);
            let operands: Vec<Val> = operands.iter().map(|vector| out.lane(vector, lane)).collect();
            for (vector, value) in vectors.iter_mut().zip(scalar(out, &address, &operands)) {
                *vector = out.insert(vector, &value, lane);
            }
        }
        vectors
    }

    fn read_consecutive(&self, out: &mut Writer, isa: Isa, ty: Ty) -> Val {
        let start = out.offset(&self.base, ty, &self.index);
        if masks(isa, ty) && !self.guard.is_all_ones() {
            let name = format!("llvm.masked.load.{}.p0", ty.suffix());
            return out.call(ty, &name, &[&start, &alignment(ty), &self.guard, &ty.constant(0)]);
        }
        let all = lanes::all(out, &self.guard);
        let some = |out: &mut Writer| {
            self.each(out, ty, &[], &[ty], |out, address, _| vec![out.load(ty.scalar(), address)])
        };
        out.either(&all, |out| vec![out.load(ty, &start)], some).remove(0)
    }

    fn write_consecutive(&self, out: &mut Writer, isa: Isa, value: &Val) -> Vec<Val> {
        let (ty, values) = (value.ty, std::slice::from_ref(value));
        let start = out.offset(&self.base, ty, &self.index);
        let some = |out: &mut Writer| {
            if !masks(isa, ty) {
                return self.write_each(out, values);
            }
            let name = format!("llvm.masked.store.{}.p0", ty.suffix());
            out.call_void(&name, &[value, &start, &alignment(ty), &self.guard]);
            Vec::new()
        };
        if isa == Isa::Avx512 && !self.guard.is_all_ones() {
            return some(out);
        }
        // AVX2's masked store takes dozens of cycles on AMD's processors.
        let all = lanes::all(out, &self.guard);
        let store = if self.is_private { Writer::store_whole } else { Writer::store };
        out.either(&all, |out| write_run(out, &start, values, store), some)
    }

    fn write_each(&self, out: &mut Writer, values: &[Val]) -> Vec<Val> {
        self.each(out, values[0].ty, values, &[], |out, address, values| {
            write_run(out, address, values, Writer::store)
        })
    }

    fn scatter(&self, out: &mut Writer, isa: Isa, values: &[Val]) -> Vec<Val> {
        match values {
            [value] if isa == Isa::Avx512 && value.ty.bits() >= 32 && value.ty.count() >= 8 => {
                let addresses = out.offset(&self.base, value.ty, &self.index);
                let name =
                    format!("llvm.masked.scatter.{}.{}", value.ty.suffix(), addresses.ty.suffix());
                out.call_void(&name, &[value, &addresses, &alignment(value.ty), &self.guard]);
                Vec::new()
            }
            _ => self.write_each(out, values),
        }
    }
}

/// The operand that masked intrinsics took before LLVM 22, whose parser still accepts it.
pub(super) fn alignment(ty: Ty) -> Val {
    Ty::I32.constant(ty.bytes().into())
}
