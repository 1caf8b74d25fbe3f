//! Finds what the entry point reaches and has no value yet.

use raddle_diderot::manifest::InputKind;
use raddle_ir::interface::{Binding, BufferKind, DataShape, DataType, Parameter, UniformKind};

use super::Arguments;
use crate::{Error, Unbound};

impl Arguments {
    /// Makes every value that has not been given zero, and every such buffer empty.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the program declares a format that its texture cannot have.
    pub fn zero_unbound(&mut self) -> Result<(), Error> {
        self.given.fill(true);
        for Parameter { name, binding, .. } in &self.signature.clone().interface.parameters {
            if let Binding::Buffer { slot, kind, .. } = *binding
                && self.slots[slot as usize].is_none()
            {
                let rank = match kind {
                    BufferKind::Array { rank, .. } => rank.into(),
                    BufferKind::Texture(shape) => shape.axis_names().len(),
                    _ => 1,
                };
                self.zeros(name, &vec![0; rank])?;
            }
        }
        Ok(())
    }

    /// Fails with all that must still be bound before a launch.
    ///
    /// # Errors
    ///
    /// [`Error::Unbound`], which lists them.
    pub fn require_complete(&self) -> Result<(), Error> {
        let mut unbound = Vec::new();
        for parameter in &self.signature.interface.parameters {
            let Parameter { name, type_name, binding, .. } = parameter;
            match binding {
                Binding::Uniform { offset, ty, kind, .. } => {
                    let path = if *kind == UniformKind::OpenBlock { "" } else { name };
                    self.find_unbound(path, ty, *offset, &mut unbound);
                }
                &Binding::Buffer { slot, .. } => {
                    if self.signature.reaches(parameter) && self.slots[slot as usize].is_none() {
                        unbound.push(Unbound {
                            name: name.clone(),
                            type_name: type_name.clone(),
                            takes_array: !matches!(
                                self.input_kind(name),
                                Some(InputKind::Text { .. })
                            ),
                        });
                    }
                }
            }
        }
        if unbound.is_empty() { Ok(()) } else { Err(Error::Unbound(unbound)) }
    }

    fn find_unbound(&self, path: &str, ty: &DataType, offset: u64, unbound: &mut Vec<Unbound>) {
        let end = offset + ty.size;
        let given = &self.given[offset as usize..end as usize];
        if !given.contains(&false) || !self.signature.reads(offset..end) {
            return;
        }
        match &ty.shape {
            DataShape::Struct(fields) => {
                for field in fields {
                    let path = format!("{path}.{}", field.name);
                    self.find_unbound(
                        path.trim_start_matches('.'),
                        &field.ty,
                        offset + field.offset,
                        unbound,
                    );
                }
            }
            DataShape::Array { element, count } if given.contains(&true) => {
                for index in 0..u64::from(*count) {
                    self.find_unbound(
                        &format!("{path}[{index}]"),
                        element,
                        offset + index * element.size,
                        unbound,
                    );
                }
            }
            shape => {
                let takes_array = matches!(shape, DataShape::Pointer(_));
                unbound.push(Unbound {
                    name: path.into(),
                    type_name: ty.name.clone(),
                    takes_array,
                });
            }
        }
    }
}
