//! The CPU instruction sets, as far as passes and back ends must agree on them.

use crate::words;

words! {
    pub enum Isa {
        /// `x86-64-v2`
        Sse4 "sse4",
        /// `x86-64-v3`
        Avx2 "avx2",
        /// `x86-64-v4`
        Avx512 "avx512",
        Neon "neon",
    }
}

impl Isa {
    /// How many 32-bit lanes a vector register has.
    pub fn lanes(self) -> u32 {
        match self {
            Isa::Sse4 | Isa::Neon => 4,
            Isa::Avx2 => 8,
            Isa::Avx512 => 16,
        }
    }

    pub fn vector_registers(self) -> u32 {
        match self {
            Isa::Sse4 | Isa::Avx2 => 16,
            Isa::Avx512 | Isa::Neon => 32,
        }
    }

    pub fn has_fma(self) -> bool {
        self != Isa::Sse4
    }

    /// Whether it converts between `f16` and `f32`.
    pub fn converts_halves(self) -> bool {
        self != Isa::Sse4
    }

    /// Whether it has gathers, and loads and stores under a mask.
    pub fn masks_memory(self) -> bool {
        matches!(self, Isa::Avx2 | Isa::Avx512)
    }
}
