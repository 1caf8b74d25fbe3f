//! Reads, writes and atomic updates on an NVIDIA GPU.
//!
//! LLVM has no predicated instructions for PTX, and a branch round each guarded read would make the
//! reads wait for one another. So guarded and atomic accesses are written as PTX.

use raddle_ir::{Access, AtomicOp, Function, InstData, Op, Value};

use super::assembly::{Effects, assembly};
use super::memory::{Base, GLOBAL, Memory, ROW, SHARED, observes};
use crate::emit::writer::{Element, Ty, Val, Writer, commas};
use crate::emit::{Emitter, atomics};

/// How far back to look for the factors of an index.
const SEARCH_DEPTH: u32 = 6;

/// Up to four scalars that one instruction can move.
struct Place<'a> {
    base: &'a Base,
    address: Val,
    guard: &'a Val,
    element: Ty,
    count: u32,
    access: Access,
    /// `acquire` where it may read a flag: later reads could otherwise come from a stale cache.
    order: &'static str,
}

pub(super) fn emit(emitter: &mut Emitter<'_>, memory: &Memory, inst: &InstData) -> Vec<Val> {
    let base = memory.base(emitter, inst.args[0]);
    let (index, past) = split_index(emitter.function, inst.args[1]);
    let (index, guard) = (emitter.value(index), emitter.value(inst.args[2]));
    let values = emitter.values(&inst.args[3..]);
    let element = inst.results.first().map_or_else(|| values[0].ty, |&it| emitter.type_of(it));
    let bytes = u64::from(element.bytes());
    let align =
        base.align.min(bytes << factors_of_two(emitter.function, inst.args[1], SEARCH_DEPTH));
    let order =
        if memory.publishes && observes(inst, emitter.uses) { "acquire" } else { "relaxed" };
    let out = &mut *emitter.out;
    let index = out.cast("sext", &index, Ty::I64);
    let start = out.offset(&base.address, element, &index);
    let is_visible = [GLOBAL, SHARED].contains(&start.ty);
    let (access, total) = match inst.op {
        Op::Read(access) => (access, inst.results.len()),
        Op::Write(access) => (access, values.len()),
        _ => (Access::Coherent, 1),
    };
    let access = if is_visible && !base.is_fixed { access } else { Access::Plain };
    let (mut results, mut done) = (Vec::new(), 0);
    while done < total {
        let fits = |&count: &usize| {
            done + count <= total && done % count == 0 && count as u64 * bytes <= align
        };
        let count = [4, 2].into_iter().find(fits).filter(|_| access == Access::Plain).unwrap_or(1);
        let address = out.offset(&start, element, &Ty::I64.constant((past + done as i64) as u64));
        let place = Place {
            base: &base,
            address,
            guard: &guard,
            element,
            count: count as u32,
            access,
            order,
        };
        match inst.op {
            Op::Update(op) => results.push(place.update(out, op, &values)),
            Op::Write(_) => place.write(out, &values[done..done + count]),
            _ => results.extend(place.read(out)),
        }
        done += count;
    }
    results
}

/// An index as a value and a small constant, which an address takes for nothing. An `i32` index
/// that is in bounds lies far enough below 2^31 for that value, taken as signed, not to have wrapped.
fn split_index(function: &Function, index: Value) -> (Value, i64) {
    let (value, constant) = function.split_constant(index);
    if i16::try_from(constant).is_ok() { (value, constant) } else { (index, 0) }
}

/// How many of an integer's lowest bits are sure to be zero, as far as alignment can matter.
fn factors_of_two(function: &Function, value: Value, depth: u32) -> u32 {
    let of = |value| factors_of_two(function, value, depth - 1);
    let count = match function.expression(value).filter(|_| depth > 0) {
        Some((Op::Add | Op::Sub | Op::Or, &[a, b]) | (Op::Select, &[_, a, b])) => of(a).min(of(b)),
        Some((Op::Mul, &[a, b])) => of(a) + of(b),
        Some((Op::And, &[a, b])) => of(a).max(of(b)),
        Some((Op::Shl, &[a, b])) => {
            let mask = u64::from(function.scalar(b).bits() - 1);
            of(a) + function.as_bits(b).map_or(0, |count| (count & mask) as u32)
        }
        Some((Op::ZExt | Op::SExt | Op::Narrow, &[a])) => of(a),
        _ => function.as_bits(value).map_or(0, u64::trailing_zeros),
    };
    count.min(ROW.ilog2())
}

impl Place<'_> {
    fn is_in_ptx(&self) -> bool {
        [GLOBAL, SHARED].contains(&self.address.ty)
            && (self.access == Access::Coherent || !self.guard.is_all_ones())
    }

    fn whole(&self) -> Ty {
        if self.count > 1 { self.element.times(self.count) } else { self.element }
    }

    /// PTX has no 8-bit registers.
    fn register(&self) -> Ty {
        if self.element == Ty::I8 { Ty::int(16) } else { self.element }
    }

    fn zeros(&self) -> Vec<Val> {
        vec![self.element.constant(0); self.count as usize]
    }

    /// What follows an access in LLVM's IR.
    fn hints(&self) -> String {
        let fixed = if self.base.is_fixed { ", !invariant.load !{}" } else { "" };
        format!("align {}{}{fixed}", self.element.bytes() * self.count, self.base.tag)
    }

    /// An instruction's qualifiers for order and space.
    fn space(&self) -> String {
        match (self.address.ty == SHARED, self.access) {
            (true, Access::Coherent) => format!("{}.cta.shared", self.order),
            (false, Access::Coherent) => format!("{}.gpu.global", self.order),
            (true, _) => "shared".into(),
            _ if self.base.is_fixed => "global.nc".into(),
            _ => "global".into(),
        }
    }

    /// A load's or store's last qualifiers, and its list of registers from `$first` on.
    fn data(&self, first: u32) -> (String, String) {
        let registers = commas((first..first + self.count).map(|at| format!("${at}")));
        match (self.count, self.element.bits()) {
            (1, bits) => (format!("b{bits}"), registers),
            (count, bits) => (format!("v{count}.b{bits}"), format!("{{{registers}}}")),
        }
    }

    /// Writes an instruction that the guard may skip. Its operands are its results, the address,
    /// and `values`.
    fn predicated(&self, out: &mut Writer, code: &str, results: u32, values: &[Val]) -> Vec<Val> {
        let register = self.register();
        let mut args = vec![self.address.clone()];
        args.extend(values.iter().map(|value| out.cast("zext", value, register)));
        let mut text = String::new();
        if !self.guard.is_all_ones() {
            text.extend((0..results).map(|at| format!("mov.b{} ${at}, 0; ", register.bits())));
            text += &format!("@${} ", results as usize + args.len());
            args.push(self.guard.clone());
        }
        let effects = match self.access {
            Access::Coherent => Effects::Any,
            _ if self.base.is_fixed => Effects::None,
            _ if results == 0 => Effects::Writes(&self.base.tag),
            _ => Effects::Reads(&self.base.tag),
        };
        let results =
            assembly(out, &(text + code), &vec![register; results as usize], &args, effects);
        results.iter().map(|result| out.cast("trunc", result, self.element)).collect()
    }

    fn read(&self, out: &mut Writer) -> Vec<Val> {
        if self.is_in_ptx() {
            let (ty, registers) = self.data(0);
            let code = format!("ld.{}.{ty} {registers}, [${}];", self.space(), self.count);
            return self.predicated(out, &code, self.count, &[]);
        }
        let load = |out: &mut Writer| {
            let (ty, address) = (self.whole(), &self.address);
            let whole = out.assign(ty, format_args!("load {ty}, {address}, {}", self.hints()));
            match ty.lanes {
                None => vec![whole],
                Some(count) => (0..count).map(|at| out.lane(&whole, at)).collect(),
            }
        };
        out.either(self.guard, load, |_| self.zeros())
    }

    fn write(&self, out: &mut Writer, values: &[Val]) {
        if self.is_in_ptx() {
            let (ty, registers) = self.data(1);
            self.predicated(
                out,
                &format!("st.{}.{ty} [$0], {registers};", self.space()),
                0,
                values,
            );
            return;
        }
        let store = |out: &mut Writer| {
            let whole = match values {
                [one] => one.clone(),
                _ => (0..)
                    .zip(values)
                    .fold(self.whole().poison(), |all, (at, value)| out.insert(&all, value, at)),
            };
            out.line(format_args!("store {whole}, {}, {}", self.address, self.hints()));
            Vec::new()
        };
        out.either(self.guard, store, |_| Vec::new());
    }

    fn update(&self, out: &mut Writer, op: AtomicOp, operands: &[Val]) -> Val {
        let Some(name) = native(op, self.element).filter(|_| self.is_in_ptx()) else {
            let update = if self.is_in_ptx() { atomics::update } else { atomics::update_alone };
            let update = |out: &mut Writer| vec![update(out, op, &self.address, operands)];
            return out.either(self.guard, update, |_| self.zeros()).remove(0);
        };
        let sources = commas((2..2 + operands.len()).map(|at| format!("${at}")));
        let code =
            format!("atom.{}.{name}{} $0, [$1], {sources};", self.space(), self.element.bits());
        let native = |out: &mut Writer| self.predicated(out, &code, 1, operands);
        if op != AtomicOp::FAdd || self.element.bits() != 32 || self.address.ty != GLOBAL {
            return native(out).remove(0);
        }
        // This one instruction flushes subnormals, which cannot matter beside so large an operand.
        let size = out.intrinsic("fabs", &[&operands[0]]);
        let is_large = out.compare("fcmp uge", &size, &self.element.float(0.5f64.powi(100)));
        out.either(&is_large, native, |out| self.add_exactly(out, operands)).remove(0)
    }

    /// A tiny operand seldom changes anything, and then need not contend for the memory.
    fn add_exactly(&self, out: &mut Writer, operands: &[Val]) -> Vec<Val> {
        let old = self.read(out);
        let sum = out.binary("fadd", &old[0], &operands[0]);
        let [before, after] = [&old[0], &sum].map(|value| out.cast("bitcast", value, Ty::I32));
        let changes = out.compare("icmp ne", &before, &after);
        let changes = out.binary("and", &changes, self.guard);
        let add =
            |out: &mut Writer| vec![atomics::update(out, AtomicOp::FAdd, &self.address, operands)];
        out.either(&changes, add, |_| old)
    }
}

/// The name of `atom`'s operation and the letter of its type, if PTX has it.
fn native(op: AtomicOp, ty: Ty) -> Option<&'static str> {
    if matches!(ty.element, Element::Int(8 | 16)) {
        return None;
    }
    Some(match op {
        AtomicOp::Add => "add.u",
        AtomicOp::FAdd => "add.f",
        AtomicOp::And => "and.b",
        AtomicOp::Or => "or.b",
        AtomicOp::Xor => "xor.b",
        AtomicOp::SMin => "min.s",
        AtomicOp::SMax => "max.s",
        AtomicOp::UMin => "min.u",
        AtomicOp::UMax => "max.u",
        AtomicOp::Exchange => "exch.b",
        AtomicOp::CompareExchange => "cas.b",
        AtomicOp::FMin | AtomicOp::FMax => return None,
    })
}
