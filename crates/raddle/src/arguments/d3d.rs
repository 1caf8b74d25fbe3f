//! Direct3D's packing of a constant buffer.
//!
//! The buffer is made of 16-byte rows. A vector does not cross from one to the next, and each
//! struct, array element and row or column of a matrix starts a new one.

use raddle_ir::interface::{DataShape, DataType, MatrixOrder, Number};

use super::array::scalar;

const ROW: usize = 16;

/// A value in natural layout, from its bytes as Direct3D packs them. More may follow those.
pub(super) fn unpack(ty: &DataType, packed: &[u8]) -> Result<Vec<u8>, String> {
    let mut unpacker = Unpacker { packed, end: 0, natural: vec![0; ty.size as usize] };
    unpacker.value(ty, 0);
    match unpacker.end {
        end if end <= packed.len() => Ok(unpacker.natural),
        end => Err(format!("it takes {end} bytes in Direct3D's layout, not {}", packed.len())),
    }
}

struct Unpacker<'a> {
    packed: &'a [u8],
    /// Of what has been read.
    end: usize,
    natural: Vec<u8>,
}

impl Unpacker<'_> {
    fn value(&mut self, ty: &DataType, offset: usize) {
        match &ty.shape {
            &DataShape::Number(number) => self.vector(number, 1, offset),
            DataShape::Pointer(_) => self.vector(Number::U64, 1, offset),
            DataShape::Opaque => self.vector(Number::U8, ty.size as u32, offset),
            &DataShape::Vector { element, count } => self.vector(element, count, offset),
            &DataShape::Matrix { element, rows, columns, order } => {
                let (vectors, count) =
                    if order == MatrixOrder::RowMajor { (rows, columns) } else { (columns, rows) };
                for index in 0..vectors {
                    if vectors > 1 {
                        self.new_row();
                    }
                    self.vector(
                        element,
                        count,
                        offset + (index * count) as usize * scalar(element).size(),
                    );
                }
            }
            DataShape::Array { element, count } => {
                for index in 0..*count as usize {
                    self.new_row();
                    self.value(element, offset + index * element.size as usize);
                }
            }
            DataShape::Struct(fields) => {
                if !fields.is_empty() {
                    self.new_row();
                }
                fields
                    .iter()
                    .for_each(|field| self.value(&field.ty, offset + field.offset as usize));
            }
        }
    }

    fn new_row(&mut self) {
        self.end = self.end.next_multiple_of(ROW);
    }

    fn vector(&mut self, element: Number, count: u32, offset: usize) {
        let size = scalar(element).size() * count as usize;
        self.end = self.end.next_multiple_of(scalar(element).size());
        if self.end % ROW + size > ROW {
            self.new_row();
        }
        if let Some(bytes) = self.packed.get(self.end..self.end + size) {
            self.natural[offset..offset + size].copy_from_slice(bytes);
        }
        self.end += size;
    }
}
