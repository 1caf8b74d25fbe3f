//! Binds an array with a type and a shape, from memory or a file, to any kind of parameter.

use raddle_formats::{Dtype, Header, Recode, TexelFormat};
use raddle_ir::interface::{BufferKind, DataType};
use serde_json::Value;

use super::array::{self, Conversion};
use super::files::file_format;
use super::place::{Place, Receiver, Spot};
use super::{Arguments, Bound, cannot_bind, format, json};
use crate::{Array, Buffer, Error};

/// What a parameter asks of the memory that is bound to it.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub alignment: usize,
    /// Whether the kernel may write it, if only through a pointer made from an integer.
    pub is_written: bool,
    /// Whether its type says that it is written.
    pub is_output: bool,
}

impl Need {
    pub fn of(element: &DataType, kind: BufferKind, is_written: bool, writable: bool) -> Self {
        let alignment = match kind {
            // Its atomics may be of 64 bits.
            BufferKind::ByteAddress if is_written => size_of::<u64>(),
            BufferKind::Texture(_) => array::alignment(element).max(size_of::<u32>()),
            _ => array::alignment(element),
        };
        Self { alignment, is_written, is_output: is_written && writable }
    }
}

/// The copy that a kernel is given of an array whose items are not laid out as its elements.
pub(crate) struct Converted {
    pub copy: Buffer,
    back: Option<Recode>,
}

impl Converted {
    /// Makes the array's own buffer what the copy now holds.
    pub fn undo(&self, own: &Buffer) -> Result<(), Error> {
        let Some(back) = &self.back else { return own.copy_from(&self.copy) };
        back.apply(self.copy.share().bytes()?, own.lock().bytes_mut()?);
        Ok(())
    }
}

/// Gives the buffer for an array's items, once it is known how they are to be converted.
pub(super) type Supply<'a> = &'a mut dyn FnMut(Conversion) -> Result<Buffer, Error>;

impl Arguments {
    pub(crate) fn need(&self, name: &str) -> Result<Need, Error> {
        Ok(match self.place(&self.signature, name)? {
            Place::Value(_) => Need { alignment: 1, is_written: false, is_output: false },
            Place::Array(Receiver { element, kind, writable, slot, .. }) => {
                let is_written = slot.is_none_or(|slot| self.signature.may_write(slot as u32));
                Need::of(element, kind, is_written, writable)
            }
        })
    }

    /// An error about what was given for a name.
    pub(crate) fn refuse(&self, name: &str, problem: impl std::fmt::Display) -> Error {
        match self.place(&self.signature, name) {
            Ok(Place::Value(spot)) => cannot_bind(name, &spot.ty.name, problem),
            Ok(Place::Array(receiver)) => receiver.refuse(problem),
            Err(error) => error,
        }
    }

    /// Whether a buffer is bound to any parameter.
    pub(crate) fn holds(&self, buffer: &Buffer) -> bool {
        self.slots.iter().flatten().any(|bound| bound.buffer.identity() == buffer.identity())
    }

    /// Binds an array's own buffer, or else a converted copy, which it gives.
    pub(crate) fn bind_array(
        &mut self,
        name: &str,
        array: &Array,
    ) -> Result<Option<Converted>, Error> {
        let (signature, mut converted) = (self.signature.clone(), None);
        let supply: Supply = &mut |Conversion { forth, back }| {
            let copy = array.buffer().converted(forth.as_ref())?;
            converted = forth.map(|_| Converted { copy: copy.clone(), back });
            Ok(copy)
        };
        match self.place(&signature, name)? {
            Place::Array(receiver) if let Some(kind) = self.input_kind(name).cloned() => {
                self.bind_input(&receiver, &kind, array, supply)?;
            }
            Place::Value(spot) if let Some(numbers) = other_numbers(spot.ty, array)? => {
                let bytes = json::encode_as_stored(spot.ty, &numbers);
                let bytes = bytes.map_err(|why| cannot_bind(name, &spot.ty.name, why))?;
                self.store(spot.home, spot.offset, &bytes)?;
            }
            place => self.bind_items(name, place, array.header(), supply)?,
        }
        Ok(converted)
    }

    pub(super) fn bind_items(
        &mut self,
        name: &str,
        place: Place,
        header: &Header,
        supply: Supply,
    ) -> Result<(), Error> {
        let receiver = match place {
            Place::Value(spot) => return self.store_item(name, &spot, header, supply),
            Place::Array(receiver) => receiver,
        };
        let (shape, conversion) = match (receiver.kind, self.chosen_format(&receiver)?) {
            (BufferKind::Texture(shape), _) => {
                return self.bind_texels(&receiver, shape, header, supply);
            }
            (BufferKind::ByteAddress, _) => {
                Ok((vec![receiver.count(header.size())?], Conversion::default()))
            }
            (_, Some(format)) => fit_formatted(receiver.element, format, header),
            _ => array::fit(receiver.element, header),
        }
        .map_err(|why| receiver.refuse(why))?;
        let header = conversion.forth.is_none().then(|| header.clone());
        self.attach(&receiver, Bound { header, ..Bound::new(supply(conversion)?, shape) })
    }

    fn store_item(
        &mut self,
        name: &str,
        spot: &Spot,
        header: &Header,
        supply: Supply,
    ) -> Result<(), Error> {
        let refuse = |why| cannot_bind(name, &spot.ty.name, why);
        let (shape, conversion) = array::fit(spot.ty, header).map_err(refuse)?;
        if shape.iter().any(|&axis| axis != 1) {
            return Err(refuse(format!("it is one value, but the array is {header}")));
        }
        let bytes = supply(conversion)?.share().bytes()?.to_vec();
        self.store(spot.home, spot.offset, &bytes)
    }
}

/// The numbers of an array that has as many as one value, but of another type.
fn other_numbers(ty: &DataType, array: &Array) -> Result<Option<Vec<Value>>, Error> {
    let (own, given) = (array::stored(ty), array.header());
    match given.dtype {
        Dtype::Scalar(scalar)
            if own.dtype != given.dtype
                && !matches!(own.dtype, Dtype::Record { .. })
                && own.count() == given.count() =>
        {
            let storage = array.buffer().share();
            Ok(Some(
                storage.bytes()?.chunks(scalar.size()).map(|it| json::decode(scalar, it)).collect(),
            ))
        }
        _ => Ok(None),
    }
}

/// A typed buffer's elements are what its format makes of an array's numbers.
fn fit_formatted(
    element: &DataType,
    format: TexelFormat,
    header: &Header,
) -> Result<(Vec<usize>, Conversion), String> {
    let own = format::natural(element)?;
    let (Dtype::Scalar(scalar), Some(shape)) =
        (&header.dtype, array::leading_axes(&header.shape, own.channels()))
    else {
        return Err(format!("{header} does not make whole elements of {format}"));
    };
    let given = file_format(&Header::new(*scalar, [own.channels()]), format);
    let forth = Recode::chain(given.recode(format), format.recode(own));
    Ok((shape, Conversion { forth, back: own.recode(given) }))
}
