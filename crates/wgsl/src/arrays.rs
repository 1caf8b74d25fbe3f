//! Decides which array of words holds each piece of memory, and declares the arrays.

use std::collections::BTreeMap;

use raddle_ir::{
    Access, Function, Global, GlobalId, InstData, Module, Op, Scalar, Space, Storage, Type, Value,
};

use crate::text::{Text, identifier};
use crate::{Adapter, Buffers, instructions, scalar};

/// The bytes in a row of the launch block.
const ROW: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// A binding for each buffer, unless there are too many or the program picks one as it runs.
    Separate,
    /// All buffers in one binding, where they may overlap.
    Pooled,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Home {
    Uniforms,
    Pool,
    Slot(u32),
    Own(GlobalId),
}

pub(crate) struct Array {
    pub(crate) name: String,
    /// `I32`, or `I64` if it takes 64-bit atomics.
    pub(crate) word: Scalar,
    pub(crate) atomic: bool,
    pub(crate) written: bool,
}

pub(crate) struct Arrays {
    arrays: BTreeMap<Home, Array>,
    pub(crate) uniform_rows: u32,
    pub(crate) buffers: Buffers,
}

/// The memory that an instruction reads or changes, and the type of what it moves.
fn access(function: &Function, inst: &InstData) -> Option<(Value, Scalar)> {
    match inst.op {
        Op::Read(_) | Op::Update(_) => Some((inst.args[0], function.scalar(inst.results[0]))),
        Op::Write(_) => Some((inst.args[0], function.scalar(inst.args[3]))),
        Op::Clear => Some((inst.args[0], Scalar::I32)),
        _ => None,
    }
}

fn slot(global: &Global) -> Option<u32> {
    if let Storage::Buffer { slot, .. } = global.storage { Some(slot) } else { None }
}

fn bindings(module: &Module, adapter: &Adapter, packing: Packing) -> Buffers {
    let (mut slots, mut rows) = (Vec::new(), 1);
    for (function, inst) in instructions(module) {
        let is_buffer = |&&value: &&Value| *function.ty(value) == Type::Memory(Space::Device);
        for &buffer in inst.args.iter().chain(&inst.results).filter(is_buffer) {
            if function.as_const(buffer).is_none() {
                return Buffers::Pooled;
            }
            let slot = function.as_global(buffer).and_then(|id| slot(&module.globals[id]));
            rows = slot.map_or(rows, |slot| rows.max(slot + 1));
            slots.extend(slot.filter(|_| access(function, inst).is_some()));
        }
    }
    slots.sort_unstable();
    slots.dedup();
    // The launch block may need a binding of its own.
    let fits = slots.len() < adapter.storage_buffers as usize;
    if slots.is_empty() || fits && packing == Packing::Separate {
        Buffers::Separate { slots, rows }
    } else {
        Buffers::Pooled
    }
}

impl Arrays {
    pub(crate) fn plan(module: &Module, adapter: &Adapter, packing: Packing) -> Arrays {
        let mut plan = Arrays {
            arrays: BTreeMap::new(),
            uniform_rows: module.uniform_bytes().div_ceil(ROW).max(1) as u32,
            buffers: bindings(module, adapter, packing),
        };
        if plan.buffers == Buffers::Pooled {
            plan.add(Home::Pool, String::from("pool"));
        }
        for (function, inst) in instructions(module) {
            plan.note(module, adapter, function, inst);
        }
        plan
    }

    fn add(&mut self, home: Home, name: String) -> &mut Array {
        let array = Array { name, word: Scalar::I32, atomic: false, written: false };
        self.arrays.entry(home).or_insert(array)
    }

    fn note(&mut self, module: &Module, adapter: &Adapter, function: &Function, inst: &InstData) {
        let Some((memory, scalar)) = access(function, inst) else { return };
        let Some(home) = self.home(module, function, memory) else { return };
        let global = function.as_global(memory).map(|id| (id, &module.globals[id]));
        let name = global.map(|(id, global)| identifier(format!("m{}", id.as_u32()), &global.name));
        let array = self.add(home, name.unwrap_or_default());
        array.written |= !matches!(inst.op, Op::Read(_));
        if global.is_some_and(|(_, it)| it.space() == Space::Private || !it.is_writable()) {
            return;
        }
        let coherent = matches!(
            inst.op,
            Op::Update(_) | Op::Read(Access::Coherent) | Op::Write(Access::Coherent)
        );
        // Other threads may be writing the rest of the word.
        let partial = matches!(inst.op, Op::Write(_)) && scalar.bits() < 32;
        array.atomic |= coherent || partial;
        array.written |= coherent;
        if coherent && scalar.bits() == 64 && adapter.atomic64 {
            array.word = Scalar::I64;
        }
    }

    /// Where some memory lives, unless it is no memory.
    pub(crate) fn home(&self, module: &Module, function: &Function, memory: Value) -> Option<Home> {
        let Some(id) = function.as_global(memory) else {
            return function.as_const(memory).is_none().then_some(Home::Pool);
        };
        Some(match module.globals[id].storage {
            Storage::Buffer { .. } if self.buffers == Buffers::Pooled => Home::Pool,
            Storage::Buffer { slot, .. } => Home::Slot(slot),
            Storage::Uniform { .. } => Home::Uniforms,
            _ => Home::Own(id),
        })
    }

    pub(crate) fn get(&self, home: Home) -> &Array {
        &self.arrays[&home]
    }

    /// The arrays that the host binds.
    pub(crate) fn bound(&self) -> impl Iterator<Item = &Array> {
        let is_bound = |home: &Home| matches!(home, Home::Pool | Home::Slot(_));
        self.arrays.iter().filter(move |(home, _)| is_bound(home)).map(|(_, array)| array)
    }

    pub(crate) fn declare(&self, module: &Module, adapter: &Adapter, text: &mut Text) {
        self.declare_launch(adapter, text);
        let mut binding = 0;
        for (home, array) in &self.arrays {
            let (name, word) = (&array.name, scalar::type_name(array.word));
            let element = if array.atomic { format!("atomic<{word}>") } else { word.into() };
            match *home {
                Home::Uniforms => {}
                Home::Pool | Home::Slot(_) => {
                    binding += 1;
                    let mode = if array.written { "read_write" } else { "read" };
                    text.line(format!(
                        "@group(0) @binding({binding}) var<storage, {mode}> {name}: array<{element}>;"
                    ));
                }
                Home::Own(id) => {
                    let global = &module.globals[id];
                    let ty = format!("array<{element}, {}>", words(global, array.word));
                    text.line(match &global.storage {
                        Storage::Shared { .. } => format!("var<workgroup> {name}: {ty};"),
                        Storage::Constant(bytes) if !bytes.is_empty() => {
                            format!("var<private> {name} = {ty}({});", literals(bytes))
                        }
                        _ => format!("var<private> {name}: {ty};"),
                    });
                }
            }
        }
    }

    fn declare_launch(&self, adapter: &Adapter, text: &mut Text) {
        let (table, space) = match self.buffers {
            Buffers::Separate { rows, .. } => {
                let bytes = (2 + u64::from(self.uniform_rows) + u64::from(rows)) * ROW;
                let space = if bytes <= adapter.uniform_bytes { "uniform" } else { "storage" };
                (format!("array<vec4u, {rows}>"), space)
            }
            Buffers::Pooled => ("array<vec4u>".into(), "storage"),
        };
        text.open("struct Launch");
        text.line("first_group: vec3u,");
        text.line("groups: vec3u,");
        text.line("buffer_count: u32,");
        text.line(format!("uniforms: array<vec4u, {}>,", self.uniform_rows));
        text.line(format!("buffers: {table}, // x: size in bytes; y: start in the pool"));
        text.close();
        text.line(format!("@group(0) @binding(0) var<{space}> launch: Launch;"));
    }
}

/// How many words hold a global that is not a buffer. WGSL has no empty array.
pub(crate) fn words(global: &Global, word: Scalar) -> u64 {
    global.size().unwrap_or(0).div_ceil(word.size()).max(1)
}

fn literals(bytes: &[u8]) -> String {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let words = bytes.chunks(4).map(|bytes| scalar::literal(Scalar::I32, word(bytes)));
    words.collect::<Vec<_>>().join(", ")
}
