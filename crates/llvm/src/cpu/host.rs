//! The machine for host code, which reaches buffers and kernels only through the runtime's table.
//!
//! Its entry is a kernel's, with the table (see [`Service`]) for `buffers`. Nothing else after
//! `scratch` is used. Once the table's flag is set, every function returns.

use raddle_ir::host::Service;
use raddle_ir::{FuncId, InstData, Op, Space, Type, Value};

use super::CpuMachine;
use super::stopping::return_unless_zero;
use crate::emit::writer::{Ty, Val, Writer};
use crate::emit::{Emitter, Machine};

const WORD: u64 = 8;

pub(super) struct HostMachine<'a>(pub &'a mut CpuMachine);

impl Machine for HostMachine<'_> {
    fn mask_bits(&self) -> u32 {
        self.0.mask_bits()
    }

    fn hidden_params(&self, function: FuncId) -> Vec<Val> {
        self.0.hidden_params(function)
    }

    fn hidden_args(&mut self, emitter: &mut Emitter<'_>) -> Vec<Val> {
        self.0.hidden_args(emitter)
    }

    fn header(&self, function: FuncId, result: &str, params: &str) -> String {
        self.0.header(function, result, params)
    }

    fn prologue(&mut self, emitter: &mut Emitter<'_>) {
        self.0.polls.start_function(emitter);
    }

    fn start_block(&mut self, emitter: &mut Emitter<'_>) {
        self.0.start_block(emitter);
    }

    fn after_call(&mut self, emitter: &mut Emitter<'_>, callee: FuncId) {
        self.0.after_call(emitter, callee);
        return_if_stopped(emitter);
    }

    fn inst(&mut self, emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Vec<Val>> {
        let is_buffer =
            |&memory: &Value| *emitter.function.ty(memory) == Type::Memory(Space::Device);
        let (service, immediate) = match (inst.op, inst.args.first().is_some_and(is_buffer)) {
            (Op::Read(_) | Op::Write(_), true) => return Some(access(emitter, inst)),
            (Op::MemoryOf, _) => return Some(emitter.values(&inst.args)),
            (Op::Upload, _) => return Some(vec![self.upload(emitter, inst.args[0])]),
            (Op::Allocate(bytes), _) => (Service::Allocate, bytes),
            (Op::Retain, _) => (Service::Retain, 0),
            (Op::Release, _) => (Service::Release, 0),
            (Op::Size, true) => (Service::Size, 0),
            (Op::Launch(kernel), _) => (Service::Launch, kernel),
            (Op::Print(message), _) => (Service::Print, message.as_u32()),
            (Op::Output(number), _) => (Service::Output, number),
            _ => return self.0.inst(emitter, inst),
        };
        let operands = emitter.values(&inst.args);
        let answer = ask(emitter.out, service, immediate, &operands);
        return_if_stopped(emitter);
        let types: Vec<_> = inst.results.iter().map(|&result| emitter.type_of(result)).collect();
        Some(types.into_iter().map(|ty| emitter.out.cast("trunc", &answer, ty)).collect())
    }
}

impl HostMachine<'_> {
    fn upload(&self, emitter: &mut Emitter<'_>, private: Value) -> Val {
        let (address, size) =
            (self.0.memory.address(emitter, private), self.0.memory.size(emitter, private));
        let memory = ask(emitter.out, Service::Allocate, 1, std::slice::from_ref(&size));
        return_if_stopped(emitter);
        ask(emitter.out, Service::Write, 0, &[memory.clone(), Ty::I64.constant(0), address, size]);
        return_if_stopped(emitter);
        emitter.out.cast("trunc", &memory, Ty::I32)
    }
}

fn table() -> Val {
    Val::new(Ty::PTR, "%buffers")
}

fn as_word(out: &mut Writer, value: &Val) -> Val {
    if value.ty == Ty::PTR {
        return out.cast("ptrtoint", value, Ty::I64);
    }
    let bits = out.cast("bitcast", value, value.ty.as_int());
    out.cast("zext", &bits, Ty::I64)
}

fn at(out: &mut Writer, base: &Val, ty: Ty, index: usize) -> Val {
    out.offset(base, ty, &Ty::I64.constant(index as u64))
}

fn ask(out: &mut Writer, service: Service, immediate: u32, operands: &[Val]) -> Val {
    let count = operands.len();
    let words = out.alloca("operands", (WORD as usize * count.next_power_of_two()) as u32);
    for (index, operand) in operands.iter().enumerate() {
        let (word, address) = (as_word(out, operand), at(out, &words, Ty::I64, index));
        out.store(&word, &address);
    }
    let entry = at(out, &table(), Ty::I64, 1 + service as usize);
    let function = out.assign(Ty::PTR, format_args!("load ptr, {entry}")).name;
    out.assign(
        Ty::I64,
        format_args!("call i64 {function}({}, i32 {immediate}, {words}, i32 {count})", table()),
    )
}

fn return_if_stopped(emitter: &mut Emitter<'_>) {
    let flag = emitter.out.load(Ty::I64, &table());
    return_unless_zero(emitter, &flag);
}

/// A `read` or a `write` of a buffer, through a place on the stack. A false guard copies no bytes.
fn access(emitter: &mut Emitter<'_>, inst: &InstData) -> Vec<Val> {
    let (args, guard) = (emitter.values(&inst.args), emitter.condition(inst.args[2]));
    let scalars = if inst.results.is_empty() { &inst.args[3..] } else { &inst.results[..] };
    let (ty, out) = (emitter.type_of(scalars[0]), &mut *emitter.out);
    let staging = out.alloca("staging", ty.bytes() * scalars.len() as u32);
    let places: Vec<_> = (0..scalars.len()).map(|index| at(out, &staging, ty, index)).collect();
    for (index, place) in places.iter().enumerate() {
        out.store(args.get(3 + index).unwrap_or(&ty.constant(0)), place);
    }
    let (index, size) = (as_word(out, &args[1]), u64::from(ty.bytes()));
    let offset = out.binary("mul", &index, &Ty::I64.constant(size));
    let bytes =
        out.select(&guard, &Ty::I64.constant(size * scalars.len() as u64), &Ty::I64.constant(0));
    let service = if inst.results.is_empty() { Service::Write } else { Service::Read };
    ask(out, service, 0, &[args[0].clone(), offset, staging, bytes]);
    return_if_stopped(emitter);
    places[..inst.results.len()].iter().map(|place| emitter.out.load(ty, place)).collect()
}
