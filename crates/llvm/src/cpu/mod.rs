//! The machine for x86-64 and AArch64.
//!
//! The kernel is `raddle_kernel(uniforms, buffers, launch, scratch, x_begin, x_end, y, z)`, where
//! `buffers` holds an address and a size for each slot, and `launch` the group counts, the number
//! of slots, and the address of a byte that is set to stop it. Shared and private memory lie in
//! the worker's `scratch`.

mod access;
mod gather;
mod host;
mod lanes;
mod memory;
mod model;
mod stopping;
mod x86;

pub use model::Cpu;

use cranelift_entity::EntitySet;
use raddle_ir::imp::Program;
use raddle_ir::{Builtin, FuncId, InstData, Isa, Op};

use crate::emit::writer::{Ty, Val};
use crate::emit::{self, Emitter, Machine};
use gather::Distances;
use memory::Memory;
use stopping::Polls;

pub const KERNEL_SYMBOL: &str = "raddle_kernel";

const KERNEL_PARAMS: [&str; 4] = ["%uniforms", "%buffers", "%launch", "%scratch"];

pub struct CpuCode {
    /// LLVM's text IR.
    pub text: String,
    /// What each worker needs, aligned to 64 bytes.
    pub scratch_bytes: u64,
}

impl CpuCode {
    /// The same code under another name, which a shared library that holds it does not export.
    pub fn hidden_as(self, symbol: &str) -> CpuCode {
        let header = format!("define void @{KERNEL_SYMBOL}(");
        CpuCode {
            text: self.text.replacen(&header, &format!("define hidden void @{symbol}("), 1),
            ..self
        }
    }
}

/// Writes host code, or a kernel that the CPU's passes have made for `cpu`'s instruction set.
pub fn emit_cpu(program: &Program, cpu: &Cpu) -> CpuCode {
    let kernel = program.module.kernel.function;
    let functions = program.graphs.iter().map(|graph| graph.function);
    let mut rare = EntitySet::new();
    rare.extend(functions.filter(|&id| program.module.is_rare_call(Op::Call(id))));
    let mut machine = CpuMachine {
        isa: cpu.isa(),
        kernel,
        rare,
        memory: Memory::lay_out(program),
        polls: Polls::default(),
        distances: Distances::default(),
    };
    let functions = match program.module.host {
        Some(_) => emit::functions(program, &mut host::HostMachine(&mut machine)),
        None => emit::functions(program, &mut machine),
    };
    // Probes make a frame too big for the stack fault on its guard page, not write beyond it.
    let attributes = format!(
        r#"nounwind "tune-cpu"="{}" "min-legal-vector-width"="512" "probe-stack"="inline-asm" "no-builtins""#,
        cpu.name()
    );
    // Kernels, callees, and rare callees. The last save the vectors that they use, whole, so that
    // their callers can keep values in registers.
    let saves_all = match cpu.isa() {
        Isa::Neon => String::new(),
        Isa::Sse4 => r#""no_caller_saved_registers""#.into(),
        _ => format!(
            r#""no_caller_saved_registers" "target-features"="-vzeroupper,{}""#,
            cpu.settings().features
        ),
    };
    let group = |(kind, own)| format!("attributes #{kind} = {{ {attributes} {own} }}\n");
    let groups: String =
        ["", "noinline", &format!("cold {saves_all}")].into_iter().enumerate().map(group).collect();
    let (triple, constants) = (cpu.triple(), machine.memory.constants(&program.module));
    let text = format!("target triple = \"{triple}\"\n\n{constants}\n{functions}\n{groups}");
    CpuCode { text, scratch_bytes: machine.memory.scratch_bytes }
}

struct CpuMachine {
    isa: Isa,
    kernel: FuncId,
    rare: EntitySet<FuncId>,
    memory: Memory,
    polls: Polls,
    distances: Distances,
}

impl Machine for CpuMachine {
    /// Without mask registers, LLVM would pack `i1` lanes into narrow integers between blocks.
    fn mask_bits(&self) -> u32 {
        if self.isa == Isa::Avx512 { 1 } else { 32 }
    }

    fn hidden_params(&self, function: FuncId) -> Vec<Val> {
        let private = (function != self.kernel).then_some("%private");
        KERNEL_PARAMS.into_iter().chain(private).map(|name| Val::new(Ty::PTR, name)).collect()
    }

    fn hidden_args(&mut self, emitter: &mut Emitter<'_>) -> Vec<Val> {
        let mut args = self.hidden_params(self.kernel);
        args.push(self.memory.private_copy(emitter));
        args
    }

    fn header(&self, function: FuncId, result: &str, params: &str) -> String {
        if function == self.kernel {
            format!("define {result} @{KERNEL_SYMBOL}({params}) #0")
        } else {
            let (name, kind) = (emit::symbol(function), 1 + u8::from(self.rare.contains(function)));
            format!("define internal fastcc {result} {name}({params}) #{kind}")
        }
    }

    fn prologue(&mut self, emitter: &mut Emitter<'_>) {
        self.distances = Distances::default();
        self.memory.find_buffers(emitter);
        self.polls.start_function(emitter);
    }

    fn start_block(&mut self, emitter: &mut Emitter<'_>) {
        self.polls.start_block(emitter);
    }

    fn after_call(&mut self, emitter: &mut Emitter<'_>, callee: FuncId) {
        self.polls.after_call(emitter, callee);
    }

    fn inst(&mut self, emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Vec<Val>> {
        let result = match inst.op {
            Op::Read(_) | Op::Write(_) | Op::Update(_) => {
                let base = self.memory.address(emitter, inst.args[0]);
                let row = self.distances.gather(emitter, self.isa, inst, &base);
                return row.or_else(|| Some(access::emit(emitter, self.isa, inst, base)));
            }
            Op::Apart => self.distances.note(emitter, inst),
            Op::Prefetch(size) => {
                let base = self.memory.address(emitter, inst.args[0]);
                let address = access::address(emitter, &base, Ty::int(8 * size), inst.args[1]);
                let [to_read, nearest_cache, data] = [0, 3, 1].map(|word| Ty::I32.constant(word));
                emitter
                    .out
                    .call_void("llvm.prefetch.p0", &[&address, &to_read, &nearest_cache, &data]);
                return Some(Vec::new());
            }
            Op::Locate => {
                let address = self.memory.address(emitter, inst.args[0]);
                emitter.out.cast("ptrtoint", &address, Ty::I64)
            }
            Op::Clear => {
                self.memory.clear(emitter, inst.args[0]);
                return Some(Vec::new());
            }
            Op::Fence => {
                emitter.out.line("fence seq_cst");
                return Some(Vec::new());
            }
            Op::Size => {
                let (size, ty) =
                    (self.memory.size(emitter, inst.args[0]), emitter.type_of(inst.results[0]));
                emitter.out.cast("trunc", &size, ty)
            }
            Op::MemoryOf => memory::checked_id(emitter, inst.args[0]),
            Op::Thread(count) => {
                let axis = count.axis_in(Builtin::GROUP_COUNT)?;
                memory::launch_word(emitter.out, axis as u64)
            }
            Op::Splat | Op::Lane | Op::Permute | Op::Any | Op::All | Op::MaskBits => {
                lanes::emit(emitter, self.isa, inst)
            }
            Op::Scale => {
                let args = emitter.values(&inst.args);
                x86::scale(emitter.out, &args[0], &args[1])
            }
            Op::Select if self.isa == Isa::Avx512 => x86::select_by_constant(emitter, inst)?,
            _ if self.isa == Isa::Neon => lanes::divide(emitter, inst)?,
            _ => lanes::divide(emitter, inst).or_else(|| x86::float_to_int(emitter, inst))?,
        };
        Some(vec![result])
    }
}
