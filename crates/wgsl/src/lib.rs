//! Writes structured Low IR as WGSL, and takes that on to naga's IR and SPIR-V.
//!
//! The module must have been through the pipeline for wgpu: it has no halves, no arithmetic on 8- or
//! 16-bit integers, and no `break` that WGSL cannot spell. Every integer is held unsigned, and all
//! memory is arrays of words, so that layout, bounds and integer rules are ours and not WGSL's.

mod adapter;
mod arrays;
mod entry;
mod function;
mod naga;
mod place;
mod scalar;
mod text;

pub use self::naga::{Refused, to_naga, to_spirv};
pub use adapter::Adapter;
pub use arrays::Packing;

use raddle_ir::{Diagnostic, Function, InstData, Module};
use serde::{Deserialize, Serialize};

use arrays::Arrays;
use text::Text;

/// A compute shader whose entry point is `main`, and what to bind to it.
///
/// Binding 0 is the launch block, in rows of four words: the first group of this dispatch; the
/// launch's groups and its number of buffers; the uniform block; then for each buffer its size and
/// its start in the pool, in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shader {
    pub text: String,
    /// How many rows the uniform block takes.
    pub uniform_rows: u32,
    pub buffers: Buffers,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Buffers {
    /// Bindings from 1 on are the buffers in `slots`. The launch block has `rows` rows for buffers.
    Separate { slots: Vec<u32>, rows: u32 },
    /// Binding 1 holds every buffer.
    Pooled,
}

/// The shader for a module, or an error at the first place that needs more than the adapter has.
pub fn emit(module: &Module, adapter: &Adapter, packing: Packing) -> Result<Shader, Diagnostic> {
    adapter.check(module)?;
    let arrays = Arrays::plan(module, adapter, packing);
    let mut text = Text::default();
    entry::enable(module, &mut text);
    arrays.declare(module, adapter, &mut text);
    entry::write(module, &arrays, &mut text);
    for id in module.callees_first() {
        function::write(module, &arrays, id, &mut text)?;
    }
    Ok(Shader { text: text.finish(), uniform_rows: arrays.uniform_rows, buffers: arrays.buffers })
}

/// Every instruction that the kernel reaches, with its function.
fn instructions(module: &Module) -> impl Iterator<Item = (&Function, &InstData)> {
    module.callees_first().into_iter().flat_map(|id| {
        let function = &module.functions[id];
        function.walk(function.body()).map(move |inst| (function, &function[inst]))
    })
}
