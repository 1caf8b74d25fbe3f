//! How a gang's threads lie in machine vectors.

use std::ops::Range;

use raddle_ir::{Isa, Module};

use crate::Target;

/// Lanes count along each row in turn. They are split into *parts*, each one machine vector, and
/// into *segments*, each the lanes that one row has in one part. Every size is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Gang {
    pub columns: u32,
    pub rows: u32,
    /// The lanes in a part.
    pub width: u32,
}

impl Gang {
    pub fn new([columns, rows]: [u32; 2], isa: Isa) -> Gang {
        Gang { columns, rows, width: isa.lanes().min(columns * rows) }
    }

    /// The gang of a module whose gangs have been formed.
    pub fn of(module: &Module, target: &Target) -> Gang {
        Gang::new(module.kernel.tiling.expect("gangs have been formed").gang, target.isa)
    }

    /// A likely gang, for judging a kernel whose own has not been chosen.
    pub fn typical(module: &Module, isa: Isa) -> Gang {
        let [_, y, z] = module.kernel.group_size;
        Gang::new([isa.lanes(), if y * z > 1 { 2 } else { 1 }], isa)
    }

    /// One of its parts, as a gang of its own.
    pub fn part(self) -> Gang {
        Gang { columns: self.span(), rows: self.width / self.span(), ..self }
    }

    pub fn lanes(self) -> u32 {
        self.columns * self.rows
    }

    pub fn parts(self) -> usize {
        (self.lanes() / self.width) as usize
    }

    /// The lanes in a segment.
    pub fn span(self) -> u32 {
        self.columns.min(self.width)
    }

    pub fn segments(self) -> usize {
        (self.lanes() / self.span()) as usize
    }

    pub fn segments_of(self, part: usize) -> Range<usize> {
        let each = self.segments() / self.parts();
        part * each..(part + 1) * each
    }
}
