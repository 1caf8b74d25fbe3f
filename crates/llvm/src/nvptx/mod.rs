//! The machine for NVIDIA's GPUs, from Volta on.
//!
//! The kernel is `raddle_kernel(head, launch)`. `launch` is the address of the launch block (see
//! [`memory`]), and `head` is a copy of its first bytes, which as a parameter cost nothing to read.
//! A group is one row of threads. Its shared memory is given at launch, which has the higher limit.

mod access;
mod assembly;
mod memory;

use raddle_ir::imp::Program;
use raddle_ir::{Builtin, FuncId, InstData, Op, Scalar, eval};

use crate::KERNEL_SYMBOL;
use crate::emit::writer::{Ty, Val, Writer};
use crate::emit::{self, Emitter, Machine};
use crate::library::Settings;
use assembly::{Effects, assembly};
use memory::{GLOBAL, LOCAL, Memory};

/// The driver compiles this PTX for any later GPU as well.
pub(crate) const SETTINGS: Settings<'static> = Settings {
    triple: "nvptx64-nvidia-cuda",
    processor: "sm_70",
    features: "+ptx70",
    passes: "default<O2>",
};

/// The hidden parameters that say which group is running.
const GROUP: [&str; 3] = ["%group_x", "%group_y", "%group_z"];

pub struct CudaCode {
    /// LLVM's text IR.
    pub text: String,
    /// How many rows of the launch block the uniforms take.
    pub uniform_rows: u32,
    /// How many rows of the launch block are the kernel's first parameter.
    pub head_rows: u32,
    pub shared_bytes: u64,
}

/// What the code may take for granted.
#[derive(Clone, Copy)]
pub struct CudaOptions {
    /// Whether buffers may overlap.
    pub aliasing: bool,
    /// Whether division and square roots may be approximate.
    pub fast_math: bool,
}

/// Writes a program that has been through the passes for CUDA.
pub fn emit_cuda(program: &Program, CudaOptions { aliasing, fast_math }: CudaOptions) -> CudaCode {
    let module = &program.module;
    let mut machine = Nvptx {
        kernel: module.kernel.function,
        threads: module.kernel.group_size.iter().product(),
        memory: Memory::lay_out(program, aliasing),
        fast_math,
    };
    let functions = emit::functions(program, &mut machine);
    let (Nvptx { memory, threads, .. }, triple) = (machine, SETTINGS.triple);
    // Without `noimplicitfloat`, a mask on a float's bits becomes `abs` or `neg`, which in PTX
    // lose the bits of a NaN.
    let text = format!(
        "target triple = \"{triple}\"\n\n{}\n{functions}\n\
         attributes #0 = {{ nounwind convergent noimplicitfloat \"no-builtins\" }}\n\
         !nvvm.annotations = !{{!0}}\n\
         !0 = !{{ptr @{KERNEL_SYMBOL}, !\"maxntidx\", i32 {threads}}}\n",
        memory.definitions(module),
    );
    CudaCode {
        text,
        uniform_rows: memory.uniform_rows,
        head_rows: memory.head_rows,
        shared_bytes: memory.layout.shared_bytes,
    }
}

struct Nvptx {
    kernel: FuncId,
    threads: u32,
    memory: Memory,
    fast_math: bool,
}

impl Machine for Nvptx {
    fn mask_bits(&self) -> u32 {
        1
    }

    fn hidden_params(&self, function: FuncId) -> Vec<Val> {
        let launch = Val::new(GLOBAL, "%launch");
        if function == self.kernel { vec![launch] } else { callee_params() }
    }

    fn hidden_args(&mut self, _: &mut Emitter<'_>) -> Vec<Val> {
        callee_params()
    }

    fn header(&self, function: FuncId, result: &str, params: &str) -> String {
        if function == self.kernel {
            let head = format!("ptr byval([{} x i128]) align 16 %head", self.memory.head_rows);
            format!("define ptx_kernel void @{KERNEL_SYMBOL}({head}, {params}) #0")
        } else {
            let name = emit::symbol(function);
            format!("define internal fastcc {result} {name}({params}) noinline #0")
        }
    }

    fn prologue(&mut self, emitter: &mut Emitter<'_>) {
        if emitter.graph.function != self.kernel {
            return;
        }
        let out = &mut *emitter.out;
        for (word, (axis, name)) in (0..).zip(["x", "y", "z"].into_iter().zip(GROUP)) {
            let first = memory::word(out, &Val::new(Ty::PTR, "%head"), word);
            let index = out.call(Ty::I32, &format!("llvm.nvvm.read.ptx.sreg.ctaid.{axis}"), &[]);
            out.line(format_args!("{name} = add {first}, {}", index.name));
        }
        let thread = self.local_index(out);
        self.memory.allocate(out, &thread, self.threads);
    }

    fn inst(&mut self, emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Vec<Val>> {
        match inst.op {
            Op::Read(_) | Op::Write(_) | Op::Update(_) => {
                return Some(access::emit(emitter, &self.memory, inst));
            }
            Op::Clear => self.memory.clear(emitter, inst.args[0]),
            Op::Fence => fence(emitter.out),
            Op::Barrier => {
                barrier(emitter.out);
                // A barrier alone orders memory only as its own group sees it. After this, any
                // one thread can publish what all have written.
                if self.memory.groups_communicate {
                    fence(emitter.out);
                }
            }
            _ => return Some(vec![self.expression(emitter, inst)?]),
        }
        Some(Vec::new())
    }
}

impl Nvptx {
    fn local_index(&self, out: &mut Writer) -> Val {
        const NAME: &str = "llvm.nvvm.read.ptx.sreg.tid.x";
        out.declarations.insert(format!("declare i32 @{NAME}()"));
        out.assign(Ty::I32, format_args!("call range(i32 0, {}) i32 @{NAME}()", self.threads))
    }

    fn expression(&self, emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Val> {
        let (args, function) = (emitter.values(&inst.args), emitter.function);
        let from = inst.args.first().and_then(|&arg| function.ty(arg).scalar());
        let to = emitter.type_of(inst.results[0]);
        Some(match inst.op {
            Op::Size => {
                let size = self.memory.size(emitter, inst.args[0]);
                emitter.out.cast("trunc", &size, to)
            }
            Op::MemoryOf => self.memory.checked_id(emitter, &args[0]),
            Op::Thread(builtin) => self.builtin(emitter, builtin),
            Op::BallotAmong => self.among(emitter.out, "vote.ballot.sync", &[&args[0], &args[1]]),
            Op::ShuffleAmong => {
                let operands = [&args[0], &args[1], &args[2], &Ty::I32.constant(31)];
                self.among(emitter.out, "shfl.sync.idx.i32", &operands)
            }
            // From a `float` to a word, PTX saturates and takes NaN to zero, as we do.
            Op::FToS | Op::FToU if from == Some(Scalar::F32) && to == Ty::I32 => {
                let sign = if inst.op == Op::FToS { 's' } else { 'u' };
                let code = format!("cvt.rzi.{sign}32.f32 $0, $1;");
                assembly(emitter.out, &code, &[to], &args, Effects::None).remove(0)
            }
            Op::FDiv | Op::Sqrt if self.fast_math && from == Some(Scalar::F32) => {
                let code = match inst.op {
                    Op::FDiv => "div.full.f32 $0, $1, $2;",
                    _ => "sqrt.approx.f32 $0, $1;",
                };
                assembly(emitter.out, code, &[to], &args, Effects::None).remove(0)
            }
            Op::FMin | Op::FMax => {
                // PTX differs from us only in putting -0 below +0, where we take the second.
                let limit = eval::float_value(from?, function.as_bits(inst.args[1])?);
                let agrees = limit != 0.0 || limit.is_sign_positive() == (inst.op == Op::FMax);
                let name = if inst.op == Op::FMin { "minnum" } else { "maxnum" };
                agrees.then(|| emitter.out.intrinsic(name, &[&args[0], &args[1]]))?
            }
            _ => return None,
        })
    }

    /// A wave operation, whose first operand names its lanes. By itself it orders no memory.
    fn among(&self, out: &mut Writer, name: &str, operands: &[&Val]) -> Val {
        let result = out.call(Ty::I32, &format!("llvm.nvvm.{name}"), operands);
        if self.memory.publishes {
            out.call_void("llvm.nvvm.bar.warp.sync", &operands[..1]);
        }
        result
    }

    fn builtin(&self, emitter: &mut Emitter<'_>, builtin: Builtin) -> Val {
        if let Some(axis) = builtin.axis_in(Builtin::GROUP) {
            return Val::new(Ty::I32, GROUP[axis]);
        }
        if let Some(axis) = builtin.axis_in(Builtin::GROUP_COUNT) {
            return self.memory.group_count(emitter, axis as u64);
        }
        let index = self.local_index(emitter.out);
        match builtin {
            Builtin::Lane => emitter.out.binary("and", &index, &Ty::I32.constant(31)),
            _ => index,
        }
    }
}

fn callee_params() -> Vec<Val> {
    let pointers = [Val::new(GLOBAL, "%launch"), Val::new(LOCAL, "%private")];
    pointers.into_iter().chain(GROUP.map(|name| Val::new(Ty::I32, name))).collect()
}

/// This does not wait for threads that have exited. `bar.sync` is defined only if none has, and
/// where `ptxas` can see that, it gives both the same code.
fn barrier(out: &mut Writer) {
    out.call_void("llvm.nvvm.barrier.sync", &[&Ty::I32.constant(0)]);
}

fn fence(out: &mut Writer) {
    assembly(out, "fence.acq_rel.gpu;", &[], &[], Effects::Any);
}
