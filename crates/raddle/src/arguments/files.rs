//! Binds parameters to files.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use raddle_formats::{Dtype, Encoding, FileKind, Header, Reader, Recode, Scalar, TexelFormat};
use raddle_ir::interface::{BufferKind, DataType};
use raddle_runtime::Memory;

use super::place::{Place, Receiver};
use super::{Arguments, Bound, array, format};
use crate::storage::Origin;
use crate::{Buffer, Error};

/// A smaller file is copied, where a way back to its contents is needed, and not read again.
const REREAD_BYTES: usize = 1 << 20;

impl Arguments {
    /// Binds the contents of a `.npy`, NRRD, NIfTI or picture file, or the raw bytes of a `.bin`.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if the file cannot be read, and [`Error::Input`] if nothing has that name,
    /// or its contents do not suit the parameter.
    pub fn load(&mut self, name: &str, path: &Path) -> Result<(), Error> {
        let signature = self.signature.clone();
        let (place, reader) = (self.place(&signature, name)?, Reader::open(path)?);
        match (place, reader.kind()) {
            (Place::Value(_), FileKind::Raw) => {
                read_buffer(path, reader, None)?.read(|bytes| self.set_bytes(name, bytes))
            }
            (Place::Array(receiver), file)
                if let Some(kind) = self.input_kind(name).cloned()
                    && file != FileKind::Raw =>
            {
                self.load_input(&receiver, &kind, path, reader)
            }
            (place @ Place::Value(_), _)
            | (place, FileKind::Npy | FileKind::Nrrd | FileKind::Nifti) => {
                let (header, mut reader) = (reader.header().clone(), Some(reader));
                self.bind_items(name, place, &header, &mut |conversion| {
                    read_buffer(path, reader.take().expect("it is read once"), conversion.forth)
                })
            }
            (Place::Array(receiver @ Receiver { kind: BufferKind::Texture(shape), .. }), _) => {
                self.load_texture(&receiver, shape, path, reader)
            }
            (Place::Array(receiver), _) => {
                let bound = match self.chosen_format(&receiver)? {
                    Some(format) => load_formatted(&receiver, format, path, reader),
                    None => load_elements(&receiver, path, reader),
                }?;
                self.attach(&receiver, bound)
            }
        }
    }
}

/// Reads a buffer's elements from raw bytes or a picture.
fn load_elements(receiver: &Receiver, path: &Path, reader: Reader) -> Result<Bound, Error> {
    let header = reader.header().clone();
    if reader.kind() == FileKind::Raw || receiver.kind == BufferKind::ByteAddress {
        let shape = vec![receiver.count(header.size())?];
        return Ok(Bound::new(read_buffer(path, reader, None)?, shape));
    }
    let format =
        pixel_format(receiver.element, header.shape[2]).map_err(|why| receiver.refuse(why))?;
    let buffer = read_buffer(path, reader, file_format(&header, format).recode_image(format))?;
    Ok(Bound { texels: Some(format), ..Bound::new(buffer, header.shape[..2].into()) })
}

/// As [`load_elements`], by way of a typed buffer's format, which is what raw bytes are in.
fn load_formatted(
    receiver: &Receiver,
    format: TexelFormat,
    path: &Path,
    reader: Reader,
) -> Result<Bound, Error> {
    let own = format::natural(receiver.element).map_err(|why| receiver.refuse(why))?;
    let header = reader.header();
    let (shape, encode) = match reader.kind() {
        FileKind::Raw => (array::leading_axes(&header.shape, format.size()), None),
        _ => (Some(header.shape[..2].into()), file_format(header, format).recode_image(format)),
    };
    let shape = shape.ok_or_else(|| {
        receiver.refuse(format!("{header} does not make whole elements of {format}"))
    })?;
    Ok(Bound::new(read_buffer(path, reader, Recode::chain(encode, format.recode(own)))?, shape))
}

/// Reads straight into the buffer's own memory.
pub(super) fn read_buffer(
    path: &Path,
    reader: Reader,
    recode: Option<Recode>,
) -> Result<Buffer, Error> {
    let header = reader.header().clone();
    let size = recode.as_ref().map_or(header.size(), |recode| recode.size_after(header.size()));
    let read = move |reader: Reader, bytes: &mut [u8]| match &recode {
        Some(recode) => reader.read_recoded(recode, bytes),
        None => reader.read_into(bytes),
    };
    let stamp =
        |path: &Path| fs::metadata(path).ok().filter(fs::Metadata::is_file)?.modified().ok();
    let (path, first_stamp, mut memory) = (path.to_owned(), stamp(path), Memory::zeroed(size)?);
    read(reader, &mut memory)?;
    let origin: Origin = Arc::new(move |bytes| match Reader::open(&path)? {
        reader if (reader.header(), stamp(&path)) == (&header, first_stamp) => {
            Ok(read(reader, bytes)?)
        }
        _ => Err(Error::Input(format!("`{}` changed while it was in use", path.display()))),
    });
    Ok(Buffer::new(memory, (first_stamp.is_some() && size >= REREAD_BYTES).then_some(origin)))
}

/// What an element is as a pixel. One 32-bit integer holds a colour as four bytes, red first.
pub(super) fn pixel_format(
    element: &DataType,
    image_channels: usize,
) -> Result<TexelFormat, String> {
    let own = format::natural(element)?;
    let is_packed =
        own.is_integer() && (own.channels(), own.size()) == (1, 4) && image_channels > 2;
    Ok(if is_packed { TexelFormat::plain(Encoding::Unorm, 4, 1) } else { own })
}

/// The format of a file's pixels. Its integers run from 0 to 1, unless `other` holds integers too.
pub(crate) fn file_format(header: &Header, other: TexelFormat) -> TexelFormat {
    let channels = header.shape.last().copied().unwrap_or(1);
    let scalar = if let Dtype::Scalar(scalar) = header.dtype { scalar } else { Scalar::U8 };
    let format = TexelFormat::of(scalar, channels);
    let encoding = match format.encoding {
        _ if other.is_integer() => format.encoding,
        Encoding::Uint if other.encoding == Encoding::Srgb => Encoding::Srgb,
        Encoding::Uint => Encoding::Unorm,
        Encoding::Sint => Encoding::Snorm,
        encoding => encoding,
    };
    TexelFormat { encoding, ..format }
}
