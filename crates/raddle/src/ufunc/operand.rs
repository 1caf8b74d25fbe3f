//! What one argument is to a parameter of a function: a value, or elements of some shape.

use raddle_formats::{Dtype, Header, Scalar};
use raddle_ir::interface::{DataShape, DataType};
use raddle_slang::Overload;
use serde_json::Value;

use super::Broadcast;
use crate::arguments::{cannot_bind, element_axis, encode, encode_elements, stored};
use crate::invocation::Named;
use crate::{Argument, Array, Buffer, Error, header_of};

/// The cost of an argument that binding will refuse.
pub(super) const UNSUITED: u32 = 1 << 10;

pub(super) struct Operand<'a> {
    /// Which parameter it is for.
    pub index: usize,
    pub name: &'a str,
    /// `None` for a resource, which is passed whole.
    pub ty: Option<&'a DataType>,
    /// In elements.
    pub shape: Vec<usize>,
    /// How many of its array's items make an element.
    items: usize,
    /// The numbers of its array, if the program is to convert them.
    pub converted_from: Option<Scalar>,
    pub cost: u32,
    /// The array that nested lists make.
    listed: Option<Array>,
}

pub(super) fn is_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64)
}

/// How Slang spells a number.
pub(super) fn spelling(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        _ => format!("{scalar}_t"),
    }
}

/// What a generic function's type argument is taken to be.
pub(super) fn likely_type(given: &[Named]) -> Option<String> {
    let of_array = |(_, argument): &Named| match argument {
        Argument::View(view) => Some(view.dtype().clone()),
        Argument::Array(array) => Some(array.header().dtype.clone()),
        _ => None,
    };
    let is_whole =
        |(_, it): &Named| !matches!(it, Argument::Value(value) if first_number(value).is_f64());
    match given.iter().find_map(of_array) {
        Some(Dtype::Scalar(scalar)) => Some(spelling(scalar)),
        Some(Dtype::Record { .. }) => None,
        None => Some(if given.iter().all(is_whole) { "int" } else { "float" }.into()),
    }
}

fn first_number(value: &Value) -> &Value {
    value.get(0).map_or(value, first_number)
}

/// What it costs to make one number of another, if that may be done.
fn conversion_cost(from: Scalar, to: Scalar) -> Option<u32> {
    let class = match (is_float(from), is_float(to)) {
        _ if from == to => 0,
        (true, false) => return None,
        _ if to == Scalar::Bool => return None,
        (false, true) => 3,
        _ if to.size() > from.size() => 1,
        _ => 2,
    };
    Some(16 * class + from.size().abs_diff(to.size()) as u32)
}

/// The one type of number that a number, a vector or a matrix is made of.
pub(super) fn number_in(ty: &DataType) -> Option<Scalar> {
    let converts = matches!(
        ty.shape,
        DataShape::Number(_) | DataShape::Vector { .. } | DataShape::Matrix { .. }
    );
    match header_of(ty).dtype {
        Dtype::Scalar(scalar) if converts => Some(scalar),
        _ => None,
    }
}

impl<'a> Operand<'a> {
    pub fn new(overload: &'a Overload, index: usize, argument: &Argument) -> Result<Self, Error> {
        let (name, ty) =
            (&overload.function.parameters[index].name, overload.layouts[index].as_ref());
        let whole = Self {
            index,
            name,
            ty,
            shape: Vec::new(),
            items: 1,
            converted_from: None,
            cost: 0,
            listed: None,
        };
        let Some(ty) = ty else { return Ok(whole) };
        match argument {
            Argument::View(view) => whole.of_array(ty, &view.header()),
            Argument::Array(array) => whole.of_array(ty, array.header()),
            Argument::Value(value) => whole.of_value(ty, value),
            _ => Err("it takes a value or an array".into()),
        }
        .map_err(|why| cannot_bind(name, &ty.name, why))
    }

    fn of_array(self, ty: &DataType, Header { dtype, shape }: &Header) -> Result<Self, String> {
        let (items, cost) = match (dtype, number_in(ty)) {
            (&Dtype::Scalar(from), Some(to)) => (stored(ty).count(), conversion_cost(from, to)),
            (Dtype::Scalar(_), None) => (stored(ty).runs().iter().map(|run| run.count).sum(), None),
            (Dtype::Record { size, fields }, _) if fields.is_empty() => {
                (ty.size as usize / size.max(&1), None)
            }
            (Dtype::Record { .. }, _) => (1, None),
        };
        let axes = element_axis(shape, items).ok_or_else(|| {
            let shape = Header::new(Scalar::U8, &**shape).shape_text();
            format!("each element has {items} numbers, but the array has the shape {shape}")
        })?;
        let converted_from = match (dtype, cost) {
            (&Dtype::Scalar(from), Some(1..)) => Some(from),
            _ => None,
        };
        // Of a number and a vector, the one that takes more of the array's axes is meant.
        let cost = cost.unwrap_or(UNSUITED) + axes as u32;
        Ok(Self { shape: shape[..axes].into(), items, converted_from, cost, ..self })
    }

    fn of_value(self, ty: &DataType, value: &Value) -> Result<Self, String> {
        let from = match first_number(value) {
            Value::Bool(_) => Scalar::Bool,
            Value::Number(number) if !number.is_f64() => Scalar::I32,
            _ => Scalar::F32,
        };
        let cost = number_in(ty).and_then(|to| conversion_cost(from, to)).unwrap_or(UNSUITED);
        match encode(ty, value) {
            Ok(_) => Ok(Self { cost, ..self }),
            Err(_) if value.is_array() => {
                let (bytes, shape) = encode_elements(ty, value)?;
                let element = stored(ty);
                let header = Header { shape: [&*shape, &element.shape].concat(), ..element };
                let buffer = Buffer::from_slice(&bytes).map_err(|why| why.to_string())?;
                let (items, listed) = (stored(ty).count(), Some(Array::new(header, buffer)));
                Ok(Self { cost: cost + shape.len() as u32, shape, items, listed, ..self })
            }
            Err(why) => Err(why),
        }
    }

    /// The shape of the array that the program takes for it.
    fn joined_shape(&self, broadcast: &Broadcast) -> Vec<usize> {
        let mut shape = broadcast.shape_of(self);
        shape.extend((self.items != 1).then_some(self.items));
        shape
    }

    /// The array that the program is given in the argument's place, if the argument will not do.
    pub fn hold(&self, argument: &Argument, broadcast: &Broadcast) -> Result<Option<Array>, Error> {
        let Some(ty) = self.ty else { return Ok(None) };
        let array = match argument {
            Argument::View(view) if !view.is_dense() => {
                Some(Array::copy_of(view).map_err(|why| cannot_bind(self.name, &ty.name, why))?)
            }
            Argument::Array(array) => Some(Array::clone(array)),
            _ => self.listed.clone(),
        };
        Ok(array.map(|array| array.reshaped(self.joined_shape(broadcast))))
    }

    /// The argument itself, on the axes that the program takes.
    pub fn lend<'b>(
        &self,
        argument: &'b mut Argument,
        broadcast: &Broadcast,
    ) -> Result<Argument<'b>, Error> {
        match argument.reborrow() {
            Argument::View(view) if self.ty.is_some() => {
                view.reshape(&self.joined_shape(broadcast)).map(Argument::View)
            }
            whole => Ok(whole),
        }
    }
}
