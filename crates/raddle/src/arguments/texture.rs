//! Binds textures and samplers.
//!
//! A texture's array has the axes of its type, last fastest, and then any channels.

use std::path::Path;

use raddle_formats::{Dtype, Header, Reader, Recode, TexelFormat};
use raddle_ir::interface::{BufferKind, TextureShape};
use serde_json::Value;

use super::array::{Conversion, stored};
use super::arrays::Supply;
use super::files::{file_format, read_buffer};
use super::place::Receiver;
use super::{Arguments, Bound, format, sampler};
use crate::{Buffer, Depth, Error, Texture};

fn depth_of(shape: TextureShape) -> Depth {
    if shape == TextureShape::Volume { Depth::Slices } else { Depth::Layers }
}

/// The width, height and depth of an array with these axes. Leading ones may be left out.
fn size_of(shape: TextureShape, axes: &[usize]) -> Result<[usize; 3], String> {
    use TextureShape::*;
    let size = match (shape, axes) {
        (Line | Lines, &[width]) => Some([width, 1, 1]),
        (Lines, &[layers, width]) => Some([width, 1, layers]),
        (Plane | Planes | Volume, &[height, width]) => Some([width, height, 1]),
        (Cube | Cubes, &[height, width]) => Some([width, height, 6]),
        (Planes | Volume | Cube | Cubes, &[depth, height, width]) => Some([width, height, depth]),
        _ => None,
    };
    size.filter(|&size| suits(shape, size)).ok_or_else(|| {
        let given = Header::new(raddle_formats::Scalar::U8, axes).shape_text();
        format!("its texels have the shape ({}), not {given}", shape.axis_names().join(", "))
    })
}

fn suits(shape: TextureShape, [width, height, depth]: [usize; 3]) -> bool {
    match shape {
        TextureShape::Line => (height, depth) == (1, 1),
        TextureShape::Lines => height == 1,
        TextureShape::Plane => depth == 1,
        TextureShape::Planes | TextureShape::Volume => true,
        TextureShape::Cube => width == height && (depth == 6 || width == 0),
        TextureShape::Cubes => width == height && depth % 6 == 0,
    }
}

fn axes_of(shape: TextureShape, [width, height, depth]: [usize; 3]) -> Vec<usize> {
    match shape {
        TextureShape::Lines => vec![depth, width],
        _ => [depth, height, width][3 - shape.axis_names().len()..].into(),
    }
}

/// The axes of the texels in an array, and what each texel is.
fn split_array(shape: TextureShape, header: &Header) -> Result<(Vec<usize>, Header), String> {
    let (Header { dtype, shape: axes }, rank) = (header, shape.axis_names().len());
    let (axes, channels) = match (dtype, &axes[..]) {
        (Dtype::Record { .. }, _) => {
            return Err(format!("it takes an array of numbers, not of {dtype}"));
        }
        _ if axes.len() == rank => (axes.clone(), 1),
        (_, [axes @ .., channels @ 1..=4]) if axes.len() == rank => (axes.into(), *channels),
        _ => {
            let (names, given) = (shape.axis_names().join(", "), header.shape_text());
            return Err(format!(
                "it takes an array of shape ({names}, 1 to 4 channels), not {given}"
            ));
        }
    };
    Ok((axes, Header { dtype: dtype.clone(), shape: vec![channels] }))
}

/// The axes of the texels in a picture, which holds the faces of cubes one below another.
fn picture_axes(shape: TextureShape, height: usize, width: usize) -> Vec<usize> {
    match shape {
        TextureShape::Line if height == 1 => vec![width],
        TextureShape::Cube | TextureShape::Cubes if width > 0 && height.is_multiple_of(width) => {
            vec![height / width, width, width]
        }
        _ => vec![height, width],
    }
}

impl Arguments {
    /// Binds a texture, or one mip level of it from [`Texture::level`]. Nothing is copied.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing has that name, or the texture has a shape or format that the
    /// parameter cannot take.
    pub fn bind_texture(&mut self, name: &str, texture: &Texture) -> Result<(), Error> {
        let signature = self.signature.clone();
        let receiver = self.receiver(&signature, name)?;
        match receiver.kind {
            BufferKind::Texture(shape)
                if suits(shape, texture.size_of(0)) && depth_of(shape) == texture.depth() =>
            {
                format::check_format(&receiver, texture.format())?;
                self.attach_texture(&receiver, shape, texture.clone())
            }
            _ => Err(receiver.refuse("the texture has another shape")),
        }
    }

    /// The texture that is bound to a name.
    ///
    /// # Errors
    ///
    /// As for [`Arguments::buffer`], and [`Error::Input`] if it is no texture or lacks the level.
    pub fn texture(&self, name: &str) -> Result<Texture, Error> {
        let receiver = self.receiver(&self.signature, name)?;
        let texture = self.bound(&receiver)?.texture.as_ref();
        let texture = texture.ok_or_else(|| Error::Input(format!("`{name}` is not a texture")))?;
        receiver.level.map_or(Some(texture.clone()), |level| texture.level(level)).ok_or_else(
            || {
                Error::Input(format!(
                    "cannot find `{name}`: the texture has {} mip levels",
                    texture.levels()
                ))
            },
        )
    }

    /// Gives a texture this many mip levels, or else all that it can have, by averaging.
    ///
    /// # Errors
    ///
    /// As for [`Arguments::texture`] and [`Texture::with_levels`].
    pub fn make_mips(&mut self, name: &str, levels: Option<usize>) -> Result<(), Error> {
        let texture = self.texture(name)?;
        self.bind_texture(name, &texture.with_levels(levels.unwrap_or(texture.most_levels()))?)
    }

    /// The one level that is shown of a texture, as if it were a buffer.
    pub(super) fn shown_level(&self, name: &str, shape: TextureShape) -> Result<Bound, Error> {
        Ok(bound_texture(shape, self.texture(name)?))
    }

    pub(super) fn set_sampler(
        &mut self,
        receiver: &Receiver,
        settings: &Value,
    ) -> Result<(), Error> {
        let words = sampler::words(settings).map_err(|why| receiver.refuse(why))?;
        receiver.slot.map_or(Ok(()), |slot| self.attach_words(slot, &words))
    }

    pub(super) fn zero_texture(
        &mut self,
        receiver: &Receiver,
        shape: TextureShape,
        axes: &[usize],
    ) -> Result<(), Error> {
        let size = size_of(shape, axes).map_err(|why| receiver.refuse(why))?;
        let texture = Texture::zeroed(self.storage_format(receiver)?, size, depth_of(shape), 1);
        self.attach_texture(receiver, shape, texture.map_err(|why| receiver.refuse(why))?)
    }

    /// From texels that are the program's own elements.
    pub(super) fn set_texture(
        &mut self,
        receiver: &Receiver,
        shape: TextureShape,
        axes: &[usize],
        elements: &[u8],
    ) -> Result<(), Error> {
        let own = format::natural(receiver.element).map_err(|why| receiver.refuse(why))?;
        let format = self.storage_format(receiver)?;
        let buffer = Buffer::from_slice(&Recode::convert(&own.recode(format), elements))?;
        self.attach_texels(receiver, shape, axes, format, buffer)
    }

    /// From an array of numbers.
    pub(super) fn bind_texels(
        &mut self,
        receiver: &Receiver,
        shape: TextureShape,
        header: &Header,
        supply: Supply,
    ) -> Result<(), Error> {
        let (axes, texel) = split_array(shape, header).map_err(|why| receiver.refuse(why))?;
        let format = self.format_for(receiver, &texel)?;
        let given = file_format(&texel, format);
        let buffer =
            supply(Conversion { forth: given.recode(format), back: format.recode(given) })?;
        self.attach_texels(receiver, shape, &axes, format, buffer)
    }

    /// From a picture, or from raw bytes if it has its shape already.
    pub(super) fn load_texture(
        &mut self,
        receiver: &Receiver,
        shape: TextureShape,
        path: &Path,
        reader: Reader,
    ) -> Result<(), Error> {
        let header = reader.header();
        let (axes, format, recode) = match header.shape[..] {
            [height, width, channels] => {
                let texel = Header { dtype: header.dtype.clone(), shape: vec![channels] };
                let format = self.format_for(receiver, &texel)?;
                let recode = file_format(&texel, format).recode_image(format);
                (picture_axes(shape, height, width), format, recode)
            }
            _ => {
                let texture = self.texture(receiver.name).map_err(|_| {
                    receiver.refuse("raw bytes have no shape; give it that first, as zeros")
                })?;
                let (given, taken, format) =
                    (header.size(), texture.bytes_of(0).len(), texture.format());
                if given != taken {
                    return Err(
                        receiver.refuse(format!("it takes {taken} bytes of {format}, not {given}"))
                    );
                }
                (axes_of(shape, texture.size_of(0)), format, None)
            }
        };
        self.attach_texels(receiver, shape, &axes, format, read_buffer(path, reader, recode)?)
    }

    /// As [`Arguments::fixed_format`], or else the format that suits the texels of an array.
    fn format_for(&self, receiver: &Receiver, texel: &Header) -> Result<TexelFormat, Error> {
        self.fixed_format(receiver)?.map_or_else(|| format::suited_to(receiver, texel), Ok)
    }

    /// The format that was chosen for a texture, or that one of its levels must have.
    fn fixed_format(&self, receiver: &Receiver) -> Result<Option<TexelFormat>, Error> {
        match self.whole_of_level(receiver)? {
            Some((whole, _)) => Ok(Some(whole.format())),
            None => self.chosen_format(receiver),
        }
    }

    /// As [`Arguments::fixed_format`], or else that of the program's own elements.
    fn storage_format(&self, receiver: &Receiver) -> Result<TexelFormat, Error> {
        self.format_for(receiver, &stored(receiver.element))
    }

    /// If a mip level is named, the texture that it is to be a part of, and its number.
    fn whole_of_level(&self, receiver: &Receiver) -> Result<Option<(Texture, usize)>, Error> {
        let Some(level) = receiver.level else { return Ok(None) };
        match self.bound(receiver).ok().and_then(|bound| bound.texture.clone()) {
            None if level > 0 => {
                Err(receiver.refuse("the texture's first level must be bound before it"))
            }
            whole => Ok(whole.map(|whole| (whole, level))),
        }
    }

    fn attach_texels(
        &mut self,
        receiver: &Receiver,
        shape: TextureShape,
        axes: &[usize],
        format: TexelFormat,
        buffer: Buffer,
    ) -> Result<(), Error> {
        let size = size_of(shape, axes).map_err(|why| receiver.refuse(why))?;
        let texture = Texture::over(buffer, format, size, depth_of(shape))
            .map_err(|why| receiver.refuse(why))?;
        self.attach_texture(receiver, shape, texture)
    }

    fn attach_texture(
        &mut self,
        receiver: &Receiver,
        shape: TextureShape,
        mut texture: Texture,
    ) -> Result<(), Error> {
        if let Some((whole, level)) = self.whole_of_level(receiver)? {
            texture = with_level(&whole, level, &texture).map_err(|why| receiver.refuse(why))?;
        }
        let slot = receiver.slot.expect("a texture is a parameter");
        self.attach_words(slot + 1, texture.level_words().as_flattened())?;
        self.attach_words(slot + 2, &format::words(receiver, texture.format(), texture.levels())?)?;
        self.slots[slot] = Some(bound_texture(shape, texture));
        Ok(())
    }
}

fn bound_texture(shape: TextureShape, texture: Texture) -> Bound {
    let (format, bound) = (
        Some(texture.format()),
        Bound::new(texture.buffer().clone(), axes_of(shape, texture.size_of(0))),
    );
    Bound { texels: format, format, texture: Some(texture), ..bound }
}

/// A copy of `whole` in which a level, which may be a new one, holds the texels of `part`.
fn with_level(whole: &Texture, level: usize, part: &Texture) -> Result<Texture, Error> {
    let whole = whole.with_levels(whole.levels().max(level.saturating_add(1)))?;
    let describe = |texture: &Texture, level| {
        let [x, y, z] = texture.size_of(level);
        format!("{x}x{y}x{z} texels of {}", texture.format())
    };
    let (taken, given) = (describe(&whole, level), describe(part, 0));
    if taken != given {
        return Err(Error::Input(format!("that level has {taken}, not {given}")));
    }
    let copy = |to: &mut [u8], from: &[u8]| {
        to[whole.bytes_of(level)].copy_from_slice(&from[part.bytes_of(0)])
    };
    whole.buffer().write(|to| part.buffer().read(|from| copy(to, from)));
    Ok(whole)
}
