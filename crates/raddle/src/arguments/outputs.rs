//! What host code gives back, which is read by name as its arguments are.

use raddle_ir::interface::{DataType, Output};

use super::{Arguments, Bound, array};
use crate::error::list;
use crate::{Array, Buffer, Error, host};

impl Arguments {
    /// The names of what a call gives: `result`, its fields that are arrays, and `out` parameters.
    pub fn output_names(&self) -> impl Iterator<Item = &str> {
        self.signature.interface.outputs.iter().map(|output| &*output.name)
    }

    pub(super) fn output(&self, name: &str) -> Option<(&DataType, &Bound)> {
        let mut outputs = self.signature.interface.outputs.iter().zip(&self.outputs);
        outputs
            .find(|(output, _)| output.name == name)
            .map(|(output, bound)| (&output.element, bound))
    }

    /// Adds their names to a complaint about an unknown one.
    pub(super) fn with_outputs(&self, error: Error) -> Error {
        match self.output_names().next() {
            Some(_) => {
                Error::Input(format!("{error}\nthe outputs are {}", list(self.output_names())))
            }
            None => error,
        }
    }

    /// Makes each array empty, and each plain value zero.
    pub(crate) fn clear_outputs(&mut self) -> Result<(), Error> {
        let blanks = self.signature.interface.outputs.iter().map(|output| {
            let bytes = if output.rank == 0 { output.element.size as usize } else { 0 };
            Ok(Bound::new(Buffer::zeroed(bytes)?, vec![0; output.rank.into()]))
        });
        self.outputs = blanks.collect::<Result<_, Error>>()?;
        Ok(())
    }

    /// Each output as an array, with no copy unless its bools must be narrowed.
    pub(crate) fn into_outputs(self) -> Result<Vec<(String, Array)>, Error> {
        let array = |(output, bound): (&Output, Bound)| {
            let (header, recode) = array::shown(&output.element, &bound.shape);
            Ok((output.name.clone(), Array::new(header, bound.buffer.converted(recode.as_ref())?)))
        };
        self.signature.interface.outputs.iter().zip(self.outputs).map(array).collect()
    }

    pub(crate) fn set_outputs(&mut self, outputs: Vec<host::Output>) {
        self.outputs =
            outputs.into_iter().map(|(buffer, shape)| Bound::new(buffer, shape)).collect();
    }

    /// Whether a size needs more than 31 bits, as one of an empty array may.
    pub(crate) fn has_wide_shape(&self) -> bool {
        self.slots
            .iter()
            .flatten()
            .flat_map(|bound| &bound.shape)
            .any(|&size| i32::try_from(size).is_err())
    }
}
