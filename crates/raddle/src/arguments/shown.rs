//! Gives out what arguments hold: as JSON, or as a file.

use std::io;
use std::path::Path;

use raddle_diderot::manifest::LENGTHS;
use raddle_formats::{
    Array, Dtype, Encoding, FileKind, Header, Recode, Scalar, Staged, TexelFormat,
};
use raddle_ir::interface::{BufferKind, DataType};

use super::files::{file_format, pixel_format};
use super::place::{Home, Place, Receiver, Spot};
use super::{Arguments, Bound, array, format, json};
use crate::Error;

impl Arguments {
    /// The shape of what is bound to a name, in elements and with the last axis fastest.
    /// A single value has no axes.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, and [`Error::Unbound`] if it has no value yet.
    pub fn shape(&self, name: &str) -> Result<Vec<usize>, Error> {
        let lengths = self.is_sequence_output(name).then(|| format!("{name}{LENGTHS}"));
        self.show(lengths.as_deref().unwrap_or(name), |shown| Ok(shown.shape.into()))
    }

    /// Writes a value as the JSON that [`Arguments::set`] takes.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, and [`Error::Unbound`] if it has no value yet. A
    /// failure of `out` is the inner error.
    pub fn print(&self, name: &str, out: &mut dyn io::Write) -> Result<io::Result<()>, Error> {
        if self.is_sequence_output(name) {
            return self.print_sequences(name, out);
        }
        self.show(name, |shown| {
            let elements = Recode::convert(&shown.decoding(), shown.bytes);
            Ok(json::print(shown.element, shown.shape, &elements, out))
        })
    }

    /// Writes a value to a file, in the format of its ending. Commit the result to put it in place.
    ///
    /// # Errors
    ///
    /// As for [`Arguments::shape`], [`Error::Input`] if the format cannot hold the value, and
    /// [`Error::File`] if the file cannot be written. Any old file is left as it was.
    pub fn stage(&self, name: &str, path: &Path) -> Result<Staged, Error> {
        if self.is_sequence_output(name) {
            let [lengths, elements] =
                Self::sequence_files(name, path).map(|(name, path)| self.stage(&name, &path));
            return Ok(lengths?.with(elements?));
        } else if let Some(staged) = self.stage_nrrd(name, path)? {
            return Ok(staged);
        }
        self.show(name, |shown| Ok(Staged::array(path, &shown.for_file(name, path)?)?))
    }

    /// Fails if [`Arguments::stage`] is sure to, so that no launch is wasted.
    ///
    /// # Errors
    ///
    /// As for [`Arguments::stage`].
    pub fn probe(&self, name: &str, path: &Path) -> Result<(), Error> {
        if self.is_sequence_output(name) {
            let files = Self::sequence_files(name, path);
            return files.iter().try_for_each(|(name, path)| self.probe(name, path));
        }
        self.show(name, |shown| shown.for_file(name, path).map(drop))?;
        Ok(Staged::probe(path)?)
    }

    /// Lends what a name holds to `show`.
    pub(super) fn show<R>(
        &self,
        name: &str,
        show: impl FnOnce(Shown) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if let Some((element, output)) = self.output(name) {
            return output.show(element, show);
        }
        match self.place(&self.signature, name).map_err(|error| self.with_outputs(error))? {
            Place::Array(Receiver { kind: BufferKind::Texture(shape), element, .. }) => {
                self.shown_level(name, shape)?.show(element, show)
            }
            Place::Array(receiver) => self.bound(&receiver)?.show(receiver.element, show),
            Place::Value(Spot { home, offset, ty, .. }) => {
                let show = |all: &[u8]| {
                    let bytes = &all[offset..][..ty.size as usize];
                    show(Shown {
                        element: ty,
                        shape: &[],
                        bytes,
                        header: None,
                        texels: None,
                        format: None,
                    })
                };
                match home {
                    Home::Uniforms => show(&self.uniforms),
                    Home::Slot(slot) => {
                        self.slot_buffer(slot).fetch()?;
                        self.slot_buffer(slot).read(show)
                    }
                }
            }
        }
    }
}

/// A buffer or a single value, on its way out. The fields are as in [`Bound`].
pub(super) struct Shown<'a> {
    pub element: &'a DataType,
    pub shape: &'a [usize],
    pub bytes: &'a [u8],
    header: Option<&'a Header>,
    texels: Option<TexelFormat>,
    format: Option<TexelFormat>,
}

impl Bound {
    fn show<R>(
        &self,
        element: &DataType,
        show: impl FnOnce(Shown) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (shape, header, texels) = (&self.shape, self.header.as_ref(), self.texels);
        self.buffer.fetch()?;
        let part =
            self.texture.as_ref().map_or(0..self.buffer.size(), |texture| texture.bytes_of(0));
        self.buffer.read(|all| {
            show(Shown { element, shape, bytes: &all[part], header, texels, format: self.format })
        })
    }
}

impl Shown<'_> {
    fn for_file(&self, name: &str, path: &Path) -> Result<Array<'_>, Error> {
        let refuse =
            |why| Error::Input(format!("cannot write `{name}` to `{}`: {why}", path.display()));
        let (header, recode) = match FileKind::of(path)? {
            FileKind::Raw => {
                let recode =
                    self.texels.zip(self.format).and_then(|(held, format)| held.recode(format));
                let size = recode
                    .as_ref()
                    .map_or(self.bytes.len(), |recode| recode.size_after(self.bytes.len()));
                (Header::new(Scalar::U8, [size]), recode)
            }
            FileKind::Npy | FileKind::Nrrd => self.as_array(),
            FileKind::Nifti => return Err(refuse("NIfTI is only read; write a .nrrd".into())),
            FileKind::Jpeg => {
                return Err(refuse("JPEG is only read; write a .png or an .exr".into()));
            }
            kind @ (FileKind::Png | FileKind::Exr) => self.as_image(kind).map_err(refuse)?,
        };
        Ok(Array { header, bytes: self.bytes, recode })
    }

    /// Turns stored texels into the program's elements.
    fn decoding(&self) -> Option<Recode> {
        self.format.and(self.texels)?.recode(format::natural(self.element).ok()?)
    }

    fn as_array(&self) -> (Header, Option<Recode>) {
        let whole_elements = self.shape.iter().product::<usize>() * self.element.size as usize;
        match self.header {
            Some(header) => (header.clone(), None),
            None if self.format.is_some() => {
                (array::shown(self.element, self.shape).0, self.decoding())
            }
            // Only a byte-address buffer can end within an element.
            None if whole_elements != self.bytes.len() => {
                (Header::new(Scalar::U8, [self.bytes.len()]), None)
            }
            None => array::shown(self.element, self.shape),
        }
    }

    fn as_image(&self, kind: FileKind) -> Result<(Header, Option<Recode>), String> {
        let (height, width, format) = match (self.shape, array::stored(self.element)) {
            ([rows @ .., width], _) if let Some(held) = self.format.and(self.texels) => {
                (rows.iter().product(), *width, held)
            }
            (&[height, width], _) => {
                (height, width, self.texels.map_or_else(|| pixel_format(self.element, 4), Ok)?)
            }
            (
                &[height, width, channels @ 1..=4],
                Header { dtype: Dtype::Scalar(scalar), shape },
            ) if shape.is_empty() => (height, width, TexelFormat::of(scalar, channels)),
            _ => {
                let shape = Header::new(Scalar::U8, self.shape).shape_text();
                return Err(format!(
                    "an image needs a height and a width, and its shape is {shape}"
                ));
            }
        };
        let has_deep_integers =
            format.encoding != Encoding::Float && format.size() == 2 * format.channels();
        let scalar = match kind {
            FileKind::Exr => Scalar::F32,
            _ if has_deep_integers => Scalar::U16,
            _ => Scalar::U8,
        };
        let header = Header::new(scalar, [height, width, format.channels()]);
        let recode = format.recode(file_format(&header, format));
        Ok((header, recode))
    }
}
