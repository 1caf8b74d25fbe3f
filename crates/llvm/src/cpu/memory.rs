//! Where each global lies on a CPU.

use cranelift_entity::SecondaryMap;
use raddle_ir::imp::Program;
use raddle_ir::{GlobalId, Module, Space, Storage, Value};

use crate::emit::Emitter;
use crate::emit::layout::Layout;
use crate::emit::writer::{Ty, Val, Writer};

const LINE: u64 = 64;

/// The longest run that one thread reads.
pub(super) const ZEROS_BYTES: u64 = 128;

/// Some zeros: where a gather with no lane on reads, and the table entry of no memory.
pub(super) fn zeros() -> Val {
    Val::new(Ty::PTR, "@zeros")
}

pub(super) struct Memory {
    layout: Layout,
    pub scratch_bytes: u64,
    /// The address and size of each buffer that the function being written names.
    buffers: SecondaryMap<GlobalId, Option<(Val, Val)>>,
}

fn pointer(name: &str) -> Val {
    Val::new(Ty::PTR, name)
}

pub(super) fn launch_word(out: &mut Writer, index: u64) -> Val {
    let address = out.bytes_past(&pointer("%launch"), 4 * index);
    out.load_invariant(Ty::I32, &address)
}

/// The id if a buffer has it, or else 0.
pub(super) fn checked_id(emitter: &mut Emitter<'_>, id: Value) -> Val {
    let (id, slots) = (emitter.value(id), launch_word(emitter.out, 3));
    let exists = emitter.out.compare("icmp ule", &id, &slots);
    emitter.out.select(&exists, &id, &Ty::I32.constant(0))
}

fn table_entry(out: &mut Writer, entry: &Val) -> (Val, Val) {
    let size = out.bytes_past(entry, 8);
    (out.load_invariant(Ty::PTR, entry), out.load_invariant(Ty::I64, &size))
}

impl Memory {
    pub fn lay_out(program: &Program) -> Memory {
        let layout = Layout::of(program, LINE);
        let copies = program.module.kernel.tiling.map_or(1, |tiling| tiling.private_copies);
        let scratch_bytes = layout.shared_bytes + layout.private_bytes * u64::from(copies);
        Memory { layout, scratch_bytes, buffers: SecondaryMap::new() }
    }

    pub fn constants(&self, module: &Module) -> String {
        let zeros = format!("[{ZEROS_BYTES} x i8] zeroinitializer, align {LINE}");
        format!("@zeros = private constant {zeros}\n{}", self.layout.constants(module, 0))
    }

    pub fn find_buffers(&mut self, emitter: &mut Emitter<'_>) {
        self.buffers.clear();
        for global in emitter.function.globals() {
            if let Storage::Buffer { slot, .. } = emitter.module.globals[global].storage {
                let entry = emitter.out.bytes_past(&pointer("%buffers"), 16 * u64::from(slot));
                self.buffers[global] = Some(table_entry(emitter.out, &entry));
            }
        }
    }

    /// The address and size of a buffer, which may be known only at run time.
    fn buffer(&self, emitter: &mut Emitter<'_>, memory: Value) -> (Val, Val) {
        if let Some(known) =
            emitter.function.as_global(memory).and_then(|id| self.buffers[id].clone())
        {
            return known;
        }
        let id = emitter.value(memory);
        let out = &mut *emitter.out;
        let slot = out.binary("sub", &id, &Ty::I32.constant(1));
        let entry = out.offset(&pointer("%buffers"), Ty::int(128), &slot);
        let is_none = out.compare("icmp eq", &id, &Ty::I32.constant(0));
        let entry = out.select(&is_none, &zeros(), &entry);
        table_entry(out, &entry)
    }

    /// The start of the private memory of the gang that is running.
    pub fn private_copy(&self, emitter: &mut Emitter<'_>) -> Val {
        if emitter.graph.function != emitter.module.kernel.function {
            return pointer("%private");
        }
        let first = emitter.out.bytes_past(&pointer("%scratch"), self.layout.shared_bytes);
        let Some(copy) = emitter.graph.blocks[emitter.block].private_copy else { return first };
        let copy = emitter.out.cast("zext", &emitter.value(copy), Ty::I64);
        let skipped =
            emitter.out.binary("mul", &copy, &Ty::I64.constant(self.layout.private_bytes));
        emitter.out.offset(&first, Ty::I8, &skipped)
    }

    pub fn address(&self, emitter: &mut Emitter<'_>, memory: Value) -> Val {
        let Some(id) = emitter.function.as_global(memory) else {
            return self.buffer(emitter, memory).0;
        };
        let offset = self.layout.offset(id);
        match emitter.module.globals[id].storage {
            Storage::Buffer { .. } => self.buffer(emitter, memory).0,
            Storage::Uniform { offset, .. } => {
                emitter.out.bytes_past(&pointer("%uniforms"), offset)
            }
            Storage::Constant(_) => pointer(&format!("@{id}")),
            Storage::Shared { .. } => emitter.out.bytes_past(&pointer("%scratch"), offset),
            Storage::Private { .. } => {
                let copy = self.private_copy(emitter);
                emitter.out.bytes_past(&copy, offset)
            }
        }
    }

    pub fn size(&self, emitter: &mut Emitter<'_>, memory: Value) -> Val {
        let global = emitter.function.as_global(memory).map(|id| &emitter.module.globals[id]);
        match global
            .filter(|global| global.space() != Space::Device)
            .and_then(|global| global.size())
        {
            Some(size) => Ty::I64.constant(size),
            None => self.buffer(emitter, memory).1,
        }
    }

    /// Zeroes a global, a cache line at a time. A `memset` would be an undefined symbol.
    pub fn clear(&self, emitter: &mut Emitter<'_>, memory: Value) {
        const UNROLLED: u64 = 8;
        let global = emitter.function.as_global(memory).expect("only a known global is cleared");
        let lines = emitter.module.globals[global].size().unwrap_or(0).div_ceil(LINE);
        let base = self.address(emitter, memory);
        let zero_lines = |out: &mut Writer, start: &Val, lines: std::ops::Range<u64>| {
            for line in lines {
                let address = out.bytes_past(start, line * LINE);
                out.store(&Ty::I32.times(16).constant(0), &address);
            }
        };
        let looped = lines - lines % UNROLLED;
        if looped > 0 {
            emitter.out.repeat(&Ty::I64.constant(0), |out, done| {
                let start = out.offset(&base, Ty::I8, done);
                zero_lines(out, &start, 0..UNROLLED);
                let done = out.binary("add", done, &Ty::I64.constant(UNROLLED * LINE));
                let more = out.compare("icmp ne", &done, &Ty::I64.constant(looped * LINE));
                (done, more)
            });
        }
        zero_lines(emitter.out, &base, looped..lines);
    }
}
