//! The storage formats of textures and typed buffers: which one is used, and how a kernel is told.

use raddle_formats::{Dtype, Encoding, Header, Recode, Scalar, TexelFormat};
use raddle_ir::interface::{Binding, BufferKind, DataType};

use super::files::file_format;
use super::place::Receiver;
use super::{Arguments, Bound, array};
use crate::{Buffer, Error};

impl Arguments {
    /// Sets the storage format of a texture or a typed buffer, for what is bound to it from now on.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, or the format cannot hold its elements.
    pub fn set_format(&mut self, name: &str, format: TexelFormat) -> Result<(), Error> {
        let signature = self.signature.clone();
        let receiver = self.receiver(&signature, name)?;
        let slot = receiver
            .slot
            .filter(|_| matches!(receiver.kind, BufferKind::Texture(_) | BufferKind::Typed));
        let slot =
            slot.ok_or_else(|| receiver.refuse("only a texture or a typed buffer has a format"))?;
        check_format(&receiver, format)?;
        self.formats.insert(slot, format);
        Ok(())
    }

    /// The format that was set, or else the one that the program declares.
    pub(super) fn chosen_format(&self, receiver: &Receiver) -> Result<Option<TexelFormat>, Error> {
        let Some(slot) = receiver
            .slot
            .filter(|_| matches!(receiver.kind, BufferKind::Texture(_) | BufferKind::Typed))
        else {
            return Ok(None);
        };
        let declared = self
            .signature
            .interface
            .formats
            .iter()
            .find(|(of, name)| *of as usize == slot && name != "unknown");
        let format = match (self.formats.get(&slot), declared) {
            (Some(&format), _) => format,
            (None, Some((_, name))) => web_name(name)
                .parse()
                .map_err(|_| receiver.refuse(format!("its format `{name}` is not known")))?,
            (None, None) => return Ok(None),
        };
        check_format(receiver, format).map(|()| Some(format))
    }

    /// Rounds the elements of a typed buffer to what its format can hold.
    pub(super) fn rounding(&self, receiver: &Receiver) -> Result<Option<Recode>, Error> {
        let formats = self.chosen_format(receiver)?.zip(natural(receiver.element).ok());
        Ok(formats.and_then(|(format, own)| Recode::chain(own.recode(format), format.recode(own))))
    }

    /// Tells a writable typed buffer what its stores are to be rounded to.
    pub(super) fn attach_format(&mut self, receiver: &Receiver, slot: usize) -> Result<(), Error> {
        let format = self.chosen_format(receiver)?;
        if let Some(bound) = &mut self.slots[slot] {
            bound.format = format;
            bound.texels = format.and(natural(receiver.element).ok()).or(bound.texels);
        }
        if receiver.writable {
            let words = format.map_or(Ok(vec![0]), |format| words(receiver, format, 1))?;
            self.attach_words(slot + 1, &words)?;
        }
        Ok(())
    }

    pub(super) fn attach_words(&mut self, slot: usize, words: &[u32]) -> Result<(), Error> {
        self.slots[slot] = Some(Bound::new(Buffer::from_slice(words)?, vec![words.len()]));
        Ok(())
    }

    /// The formats and samplers that the entry point reaches, by slot. Code is compiled for them.
    pub(crate) fn modes(&self) -> Vec<(u32, Vec<u8>)> {
        let slots = self.signature.interface.parameters.iter().filter_map(|parameter| {
            match parameter.binding {
                Binding::Buffer { slot, kind, writable, .. } => {
                    Some(slot + kind.mode_slot(writable)?)
                }
                Binding::Uniform { .. } => None,
            }
        });
        let used = slots.filter(|slot| self.signature.used.contains(slot));
        used.map(|slot| (slot, self.slot_buffer(slot as usize).to_vec())).collect()
    }
}

/// The format of texels that are a program's own elements, as they stand.
pub(super) fn natural(element: &DataType) -> Result<TexelFormat, String> {
    let header = array::stored(element);
    match header.runs()[..] {
        [run] if run.count <= 4 && run.bytes().len() == header.size() => {
            Ok(TexelFormat::of(run.scalar, run.count))
        }
        _ => Err(format!(
            "a pixel is one to four numbers of one type, and `{}` is not",
            element.name
        )),
    }
}

fn channel_size(format: TexelFormat) -> usize {
    format.size() / format.channels()
}

/// Whether a format can hold the program's elements: floats in no integers, and integers in their own kind.
pub(super) fn check_format(receiver: &Receiver, format: TexelFormat) -> Result<(), Error> {
    let own = natural(receiver.element).map_err(|why| receiver.refuse(why))?;
    let is_same_kind =
        if own.is_integer() { format.encoding == own.encoding } else { !format.is_integer() };
    match format == own || is_same_kind && channel_size(format) <= 4 {
        true => Ok(()),
        false => {
            Err(receiver
                .refuse(format!("its texels cannot be stored as {format}, but can as {own}")))
        }
    }
}

/// The format in which to store an array or image whose last axis is its channels: the array's
/// own, with any more channels that the program reads.
pub(super) fn suited_to(receiver: &Receiver, array: &Header) -> Result<TexelFormat, Error> {
    let own = natural(receiver.element).map_err(|why| receiver.refuse(why))?;
    let mut channels = file_format(array, own).channels().max(own.channels());
    if channels == 3 && array.dtype.size() < 4 {
        channels = 4;
    }
    let format = TexelFormat::plain(file_format(array, own).encoding, channels, array.dtype.size());
    let is_known = TexelFormat::all().any(|known| known == format)
        && array.dtype != Dtype::Scalar(Scalar::Bool);
    (is_known && check_format(receiver, format).is_ok()).then_some(format).ok_or_else(|| {
        let (given, taken) = (&array.dtype, array::stored(receiver.element).dtype);
        receiver.refuse(format!("the array is {given}; convert that with `astype(\"{taken}\")`"))
    })
}

/// What the library's `__FormatWord` describes.
pub(super) fn words(
    receiver: &Receiver,
    format: TexelFormat,
    levels: usize,
) -> Result<Vec<u32>, Error> {
    let own = natural(receiver.element).map_err(|why| receiver.refuse(why))?;
    let bits = [0, 1, 2, 3]
        .map(|channel| if channel < format.channels() { format.bits(channel) } else { (0, 0) });
    let size = if format == own { 0 } else { format.size() };
    let facts = [size, format.encoding as usize, (levels > 1).into()].into_iter();
    let mut words: Vec<u32> = facts
        .chain(bits.map(|bits| bits.0))
        .chain(bits.map(|bits| bits.1))
        .map(|word| word as u32)
        .collect();
    if format.encoding == Encoding::Srgb {
        let decode =
            TexelFormat::plain(Encoding::Srgb, 1, 1).recode(TexelFormat::of(Scalar::F32, 1));
        words.extend(bytemuck::pod_collect_to_vec::<u8, u32>(&Recode::convert(
            &decode,
            &Vec::from_iter(0..=255),
        )));
    }
    Ok(words)
}

/// WebGPU's name for a format that an attribute names as GLSL does.
fn web_name(name: &str) -> String {
    let name = name
        .replace("r11f_g11f_b10f", "rg11b10uf")
        .replace("r11g11b10f", "rg11b10uf")
        .replace('_', "");
    let endings =
        [("ui", "uint"), ("i", "sint"), ("f", "float"), ("snorm", "snorm"), ("", "unorm")];
    endings
        .iter()
        .find_map(|(short, long)| Some(format!("{}{long}", name.strip_suffix(short)?)))
        .unwrap_or(name)
}
