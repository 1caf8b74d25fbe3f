//! Where the globals that are not buffers lie: shared and private memory each in one block.

use cranelift_entity::SecondaryMap;
use raddle_ir::imp::Program;
use raddle_ir::{GlobalId, Module, Storage};

pub(crate) struct Layout {
    /// For each global in use: where it starts in shared memory or in a copy of private memory.
    offsets: SecondaryMap<GlobalId, Option<u64>>,
    align: u64,
    pub shared_bytes: u64,
    pub private_bytes: u64,
}

impl Layout {
    /// Each global starts at, and is padded to, a multiple of `align`.
    pub fn of(program: &Program, align: u64) -> Layout {
        let module = &program.module;
        let mut offsets = SecondaryMap::<GlobalId, Option<u64>>::new();
        let (mut shared_bytes, mut private_bytes) = (0, 0);
        for graph in &program.graphs {
            for global in module.functions[graph.function].globals() {
                let (total, size) = match module.globals[global].storage {
                    Storage::Shared { size } => (&mut shared_bytes, size),
                    Storage::Private { size } => (&mut private_bytes, size),
                    _ => (&mut 0, 0),
                };
                if offsets[global].is_none() {
                    offsets[global] = Some(*total);
                    *total += size.next_multiple_of(align);
                }
            }
        }
        Layout { offsets, align, shared_bytes, private_bytes }
    }

    pub fn offset(&self, global: GlobalId) -> u64 {
        self.offsets[global].unwrap_or(0)
    }

    /// Defines the constant data that is in use, in an address space. Each is named by its id.
    pub fn constants(&self, module: &Module, space: u32) -> String {
        let mut text = String::new();
        for (id, global) in module.globals.iter().filter(|(id, _)| self.offsets[*id].is_some()) {
            if let Storage::Constant(bytes) = &global.storage {
                let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
                let (size, align) = (bytes.len(), self.align);
                text += &format!("@{id} = private addrspace({space}) constant ");
                text += &format!("[{size} x i8] c\"{escaped}\", align {align}\n");
            }
        }
        text
    }
}
