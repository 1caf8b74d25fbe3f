//! The shape that arrays broadcast to, on as few axes as will do.

use raddle_formats::{Header, Scalar};
use smallvec::SmallVec;

use super::Operand;
use crate::{Array, Error};

/// Something for each of a few axes or operands.
pub(super) type Axes = SmallVec<[usize; 4]>;

pub(super) struct Broadcast {
    shape: Axes,
    /// Runs of the shape's axes, joined where the same operands vary along them. Those along which
    /// none does are left out.
    pub axes: Vec<Axis>,
}

pub(super) struct Axis {
    size: usize,
    /// The numbers of the parameters whose arrays have this axis.
    varying: Axes,
}

impl Broadcast {
    pub fn of(operands: &[&Operand]) -> Result<Self, Error> {
        let rank = operands.iter().map(|operand| operand.shape.len()).max().unwrap_or(0);
        let mut broadcast = Self { shape: Axes::new(), axes: Vec::new() };
        for from_end in (0..rank).rev() {
            let size_of =
                |it: &Operand| it.shape.iter().rev().nth(from_end).map_or(1, |&size| size);
            let varying: SmallVec<[_; 4]> = operands.iter().filter(|it| size_of(it) != 1).collect();
            let size = varying.first().map_or(1, |first| size_of(first));
            if let Some(other) = varying.iter().find(|other| size_of(other) != size) {
                let [a, b] = [varying[0], other].map(|it| {
                    format!("`{}` {}", it.name, Header::new(Scalar::U8, &*it.shape).shape_text())
                });
                return Err(Error::Input(format!("the shapes of {a} and {b} do not broadcast")));
            }
            broadcast.shape.push(size);
            let varying: Axes = varying.iter().map(|operand| operand.index).collect();
            match broadcast.axes.last_mut() {
                _ if varying.is_empty() => {}
                Some(last) if last.varying == varying => last.size = last.size.saturating_mul(size),
                _ => broadcast.axes.push(Axis { size, varying }),
            }
        }
        Ok(broadcast)
    }

    /// Which of the joined axes an operand has.
    pub fn axes_of(&self, operand: &Operand) -> Axes {
        Axes::from_iter(
            (0..self.axes.len()).filter(|&axis| self.axes[axis].varying.contains(&operand.index)),
        )
    }

    /// An operand's shape on those axes.
    pub fn shape_of(&self, operand: &Operand) -> Vec<usize> {
        self.axes_of(operand).into_iter().map(|axis| self.axes[axis].size).collect()
    }

    /// An output on the joined axes, as an array of the whole shape.
    pub fn restore(&self, output: &Array) -> Array {
        output.reshaped([&self.shape[..], &output.shape()[self.axes.len()..]].concat())
    }
}
