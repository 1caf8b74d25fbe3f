//! Where each global lies on an NVIDIA GPU, and what may be assumed of it.
//!
//! The launch block is in rows of 16 bytes: the first group of this grid; the launch's groups and
//! its number of buffers; the uniforms; then the address and size of each buffer.

use cranelift_entity::EntitySet;
use raddle_ir::imp::Program;
use raddle_ir::{Access, GlobalId, InstData, Module, Op, Space, Storage, Type, Uses, Value};

use crate::emit::Emitter;
use crate::emit::layout::Layout;
use crate::emit::writer::{Element, Ty, Val, Writer};

const fn pointer(space: u32) -> Ty {
    Ty { element: Element::Pointer(space), lanes: None }
}

pub(super) const GLOBAL: Ty = pointer(1);
pub(super) const SHARED: Ty = pointer(3);
pub(super) const LOCAL: Ty = pointer(5);

/// Also the widest access, and the alignment of everything but uniforms.
pub(super) const ROW: u64 = 16;
const HEADER_ROWS: u32 = 2;
/// A kernel's parameters may take 4 KiB.
const MOST_HEAD_ROWS: u32 = 255;

/// The start of some memory.
pub(super) struct Base {
    pub address: Val,
    pub align: u64,
    /// Whether nothing changes it during the launch.
    pub is_fixed: bool,
    /// Metadata for each access, which tells LLVM that no other global overlaps this one.
    pub tag: String,
}

pub(super) struct Memory {
    pub layout: Layout,
    pub uniform_rows: u32,
    pub head_rows: u32,
    /// Whether a thread may learn what another group has done.
    pub groups_communicate: bool,
    /// Whether a thread may put its writes before a flag, for the flag's readers to see.
    pub publishes: bool,
    written: EntitySet<GlobalId>,
    /// Whether a buffer may be reached other than by its own name.
    aliased: bool,
    writes_buffers: bool,
}

pub(super) fn word(out: &mut Writer, block: &Val, index: u64) -> Val {
    let address = out.bytes_past(block, 4 * index);
    out.load_invariant(Ty::I32, &address)
}

/// Whether a thread may learn from an instruction what another has done.
pub(super) fn observes(inst: &InstData, uses: &Uses) -> bool {
    match inst.op {
        Op::Update(_) => uses.count(inst.results[0]) > 0,
        op => op == Op::Read(Access::Coherent),
    }
}

impl Memory {
    pub fn lay_out(program: &Program, aliasing: bool) -> Memory {
        let module = &program.module;
        let mut memory = Memory {
            layout: Layout::of(program, ROW),
            uniform_rows: module.uniform_bytes().div_ceil(ROW) as u32,
            head_rows: HEADER_ROWS,
            groups_communicate: false,
            publishes: false,
            written: EntitySet::new(),
            aliased: aliasing,
            writes_buffers: false,
        };
        let (mut slots, mut has_barrier) = (0, false);
        for function in program.graphs.iter().map(|graph| &module.functions[graph.function]) {
            for global in function.globals() {
                if let Storage::Buffer { slot, .. } = module.globals[global].storage {
                    slots = slots.max(slot + 1);
                }
            }
            memory.publishes |= function.ops().any(|op| op == Op::Fence);
            has_barrier |= function.ops().any(|op| op == Op::Barrier);
            let uses = Uses::of(function);
            for inst in function.walk(function.body()).map(|inst| &function[inst]) {
                let on_buffer = |&first: &Value| *function.ty(first) == Type::Memory(Space::Device);
                let Some(buffer) = inst.args.first().copied().filter(on_buffer) else { continue };
                memory.aliased |= function.as_const(buffer).is_none();
                if let Op::Write(_) | Op::Update(_) = inst.op {
                    memory.writes_buffers = true;
                    memory.written.extend(function.as_global(buffer));
                }
                memory.groups_communicate |= observes(inst, &uses);
            }
        }
        memory.publishes |= has_barrier && memory.groups_communicate;
        let rows = HEADER_ROWS + memory.uniform_rows + slots;
        memory.head_rows = if rows <= MOST_HEAD_ROWS { rows } else { HEADER_ROWS };
        memory
    }

    pub fn definitions(&self, module: &Module) -> String {
        let shared = format!("@shared = external addrspace(3) global [0 x i8], align {ROW}\n");
        shared + &self.layout.constants(module, 1)
    }

    /// Makes the thread's private memory, and joins in zeroing the group's shared memory.
    pub fn allocate(&self, out: &mut Writer, thread: &Val, threads: u32) {
        let own = out
            .at_entry(Ty::PTR, format!("alloca [{} x i8], align {ROW}", self.layout.private_bytes));
        out.line(format_args!("%private = addrspacecast {own} to {LOCAL}"));
        let rows = self.layout.shared_bytes / ROW;
        if rows > 0 {
            let has_row = out.compare("icmp ult", thread, &Ty::I32.constant(rows));
            let shared = Val::new(SHARED, "@shared");
            let zero = |out: &mut Writer| zero_rows(out, &shared, thread, threads, rows);
            out.either(&has_row, zero, |_| Vec::new());
            super::barrier(out);
        }
    }

    pub fn clear(&self, emitter: &mut Emitter<'_>, memory: Value) {
        let global = emitter.function.as_global(memory).expect("only a known global is cleared");
        let rows = emitter.module.globals[global].size().unwrap_or(0).div_ceil(ROW);
        if rows > 0 {
            let start = self.base(emitter, memory).address;
            zero_rows(emitter.out, &start, &Ty::I32.constant(0), 1, rows);
        }
    }

    /// The cheapest copy of the launch block that has everything that the program names.
    fn block(&self, emitter: &Emitter<'_>) -> Val {
        let in_kernel = emitter.graph.function == emitter.module.kernel.function;
        match in_kernel && self.head_rows > HEADER_ROWS {
            true => Val::new(Ty::PTR, "%head"),
            false => Val::new(GLOBAL, "%launch"),
        }
    }

    pub fn group_count(&self, emitter: &mut Emitter<'_>, axis: u64) -> Val {
        let block = self.block(emitter);
        word(emitter.out, &block, 4 + axis)
    }

    /// The id if a buffer has it, or else 0.
    pub fn checked_id(&self, emitter: &mut Emitter<'_>, id: &Val) -> Val {
        let buffers = self.group_count(emitter, 3);
        let exists = emitter.out.compare("icmp ule", id, &buffers);
        emitter.out.select(&exists, id, &Ty::I32.constant(0))
    }

    /// Reads a buffer's row, at an offset. No memory reads whatever comes before the first buffer's.
    fn fact(&self, emitter: &mut Emitter<'_>, buffer: Value, offset: u64, ty: Ty) -> Val {
        let id = emitter.value(buffer);
        let block =
            if id.is_constant() { self.block(emitter) } else { Val::new(GLOBAL, "%launch") };
        let before_first = u64::from(HEADER_ROWS + self.uniform_rows - 1) * ROW;
        let table = emitter.out.bytes_past(&block, before_first + offset);
        let address = emitter.out.offset(&table, Ty::int(128), &id);
        emitter.out.load_invariant(ty, &address)
    }

    pub fn size(&self, emitter: &mut Emitter<'_>, memory: Value) -> Val {
        let global = emitter.function.as_global(memory);
        if let Some(size) = global.and_then(|id| emitter.module.globals[id].size()) {
            return Ty::I64.constant(size);
        }
        let (id, size) = (emitter.value(memory), self.fact(emitter, memory, 8, Ty::I64));
        let exists = emitter.out.compare("icmp ne", &id, &Ty::I32.constant(0));
        emitter.out.select(&exists, &size, &Ty::I64.constant(0))
    }

    pub fn base(&self, emitter: &mut Emitter<'_>, memory: Value) -> Base {
        let Some(id) = emitter.function.as_global(memory) else {
            let address = self.fact(emitter, memory, 0, GLOBAL);
            return Base { address, align: ROW, is_fixed: false, tag: String::new() };
        };
        let kind = format!("!{{!\"{id}\", !{{!\"globals\"}}, i64 0}}");
        let own = |address, is_fixed| Base {
            address,
            align: ROW,
            is_fixed,
            tag: format!(", !tbaa !{{{kind}, {kind}, i64 0}}"),
        };
        let (block, offset) = (self.block(emitter), self.layout.offset(id));
        match emitter.module.globals[id].storage {
            Storage::Buffer { .. } if self.aliased => {
                let address = self.fact(emitter, memory, 0, GLOBAL);
                Base { tag: String::new(), ..own(address, !self.writes_buffers) }
            }
            Storage::Buffer { .. } => {
                own(self.fact(emitter, memory, 0, GLOBAL), !self.written.contains(id))
            }
            Storage::Uniform { offset, .. } => {
                let address = emitter.out.bytes_past(&block, u64::from(HEADER_ROWS) * ROW + offset);
                Base { align: 1 << (offset | ROW).trailing_zeros(), ..own(address, true) }
            }
            Storage::Constant(_) => own(Val::new(GLOBAL, format!("@{id}")), true),
            Storage::Shared { .. } => {
                own(emitter.out.bytes_past(&Val::new(SHARED, "@shared"), offset), false)
            }
            Storage::Private { .. } => {
                own(emitter.out.bytes_past(&Val::new(LOCAL, "%private"), offset), false)
            }
        }
    }
}

/// Zeroes every `step`th row below `end`, from `first`, which is one of them.
fn zero_rows(out: &mut Writer, start: &Val, first: &Val, step: u32, end: u64) -> Vec<Val> {
    out.repeat(first, |out, row| {
        let address = out.offset(start, Ty::int(128), row);
        out.line(format_args!("store <4 x i32> zeroinitializer, {address}, align {ROW}"));
        let next = out.binary("add nuw", row, &Ty::I32.constant(step.into()));
        let more = out.compare("icmp ult", &next, &Ty::I32.constant(end));
        (next, more)
    });
    Vec::new()
}
