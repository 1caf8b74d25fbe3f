//! A texture: a buffer of texels, with their format, their sizes and their mip levels.

use std::ops::Range;

use raddle_formats::{Dtype, Encoding, Header, Recode, Scalar, TexelFormat};
use raddle_runtime::Memory;

use crate::arguments::file_format;
use crate::{Array, Buffer, Error, View};

/// What a texture's third axis is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Layers, or the faces of cubes. Every mip level has all of them.
    Layers,
    /// That of a volume, which shrinks from level to level.
    Slices,
}

/// Texels with x fastest, one mip level after another. A clone is the same memory.
#[derive(Clone)]
pub struct Texture {
    buffer: Buffer,
    format: TexelFormat,
    /// Of the buffer's first level.
    size: [usize; 3],
    depth: Depth,
    /// Those of the buffer's that belong to it.
    levels: Range<usize>,
}

impl Texture {
    /// `size` is the width, the height and the depth. Axes that a texture lacks have size 1.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for a size past the limits, too many levels, or texels of 3 or 6 bytes, and
    /// [`Error::Device`] if there is no memory for it.
    pub fn zeroed(
        format: TexelFormat,
        size: [usize; 3],
        depth: Depth,
        levels: usize,
    ) -> Result<Self, Error> {
        let mut texture = Self::over(Buffer::zeroed(0)?, format, size, depth)?;
        let most = texture.most_levels();
        if !(1..=most).contains(&levels) {
            return Err(Error::Input(format!(
                "a texture of that size has from 1 to {most} mip levels, not {levels}"
            )));
        }
        texture.levels = 0..levels;
        texture.buffer = Buffer::zeroed(texture.first_texel(levels).max(1) * format.size())?;
        Ok(texture)
    }

    /// One level, from an array of the shape (height, width), (height, width, channels) or
    /// (depth, height, width, channels). Without a format, the texels are stored as they are
    /// given, and integers of one or two bytes stand for fractions.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for any other shape, for records, and as for [`Texture::zeroed`].
    pub fn copy_of(view: &View, format: Option<TexelFormat>, depth: Depth) -> Result<Self, Error> {
        let header = view.header();
        let (scalar, size, channels) = match (&header.dtype, &header.shape[..]) {
            (&Dtype::Scalar(scalar), &[y, x]) => (scalar, [x, y, 1], 1),
            (&Dtype::Scalar(scalar), &[y, x, channels @ 1..=4]) => (scalar, [x, y, 1], channels),
            (&Dtype::Scalar(scalar), &[z, y, x, channels @ 1..=4]) => (scalar, [x, y, z], channels),
            _ => {
                return Err(Error::Input(format!(
                    "a texture takes numbers of the shape ([depth,] height, width, 1 to 4 channels), not {header}"
                )));
            }
        };
        let (texel, is_narrow) = (Header::new(scalar, [channels]), scalar.size() < 4);
        let format = format.unwrap_or_else(|| {
            let like = TexelFormat::of(if is_narrow { Scalar::F32 } else { scalar }, 1);
            let channels = if is_narrow && channels == 3 { 4 } else { channels };
            file_format(&Header::new(scalar, [channels]), like)
        });
        let (given, recode) = (Array::copy_of(view)?, file_format(&texel, format).recode(format));
        Self::over(given.buffer().converted(recode.as_ref())?, format, size, depth)
    }

    /// A copy of a level, of the shape (depth, height, width, channels). Texels whose channels are
    /// all one type of number come as they are stored, and packed ones as 32-bit numbers.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if there is no such level, and [`Error::Device`] if a GPU fails.
    pub fn to_array(&self, level: usize) -> Result<Array, Error> {
        if level >= self.levels() {
            let levels = self.levels();
            return Err(Error::Input(format!(
                "a texture with {levels} mip levels has no level {level}"
            )));
        }
        let (format, [x, y, z]) = (self.format, self.size_of(level));
        let texel = |scalar| Header::new(scalar, [format.channels()]);
        let wide = if format.is_integer() { Scalar::U32 } else { Scalar::F32 };
        let is_stored = |&scalar: &Scalar| file_format(&texel(scalar), format) == format;
        let numbers = Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Bool);
        let scalar = { numbers }.find(is_stored).unwrap_or(wide);
        let mut texels = Memory::zeroed(self.bytes_of(level).len())?;
        self.buffer.share().read_part(self.bytes_of(level).start, &mut texels)?;
        let recode = format.recode(file_format(&texel(scalar), format));
        let buffer = Buffer::new(texels, None).converted(recode.as_ref())?;
        Ok(Array::new(Header::new(scalar, [z, y, x, format.channels()]), buffer))
    }

    /// One level, whose texels are a buffer's bytes.
    pub(crate) fn over(
        buffer: Buffer,
        format: TexelFormat,
        size: [usize; 3],
        depth: Depth,
    ) -> Result<Self, Error> {
        const MOST_TEXELS: usize = 1 << 31;
        const LONGEST_SIDE: usize = 1 << 24;
        if !format.size().is_multiple_of(4) && format.size() > 2 {
            return Err(Error::Input(format!(
                "a texture cannot be stored as {format}; add an alpha channel"
            )));
        } else if size.iter().any(|&side| side > LONGEST_SIDE)
            || size.iter().fold(1usize, |n, &side| n.saturating_mul(side)) > MOST_TEXELS
        {
            return Err(Error::Input(format!(
                "a texture has at most {LONGEST_SIDE} texels to a side and {MOST_TEXELS} in all"
            )));
        }
        // Sampling reads the nearest texel, so even an empty texture has one.
        let buffer = if buffer.size() == 0 { Buffer::zeroed(format.size())? } else { buffer };
        Ok(Self { buffer, format, size, depth, levels: 0..1 })
    }

    /// The memory of all its levels, which [`Texture::bytes_of`] finds its way in.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// How its texels are stored.
    pub fn format(&self) -> TexelFormat {
        self.format
    }

    /// What its third axis is.
    pub fn depth(&self) -> Depth {
        self.depth
    }

    /// How many mip levels it has.
    pub fn levels(&self) -> usize {
        self.levels.len()
    }

    /// Each side is half that of the level before, rounded down, and at least 1.
    pub fn size_of(&self, level: usize) -> [usize; 3] {
        self.stored_size(self.levels.start + level)
    }

    /// Where a level lies in the buffer.
    pub fn bytes_of(&self, level: usize) -> Range<usize> {
        let start = |level| self.first_texel(self.levels.start + level) * self.format.size();
        start(level)..start(level + 1)
    }

    /// One level, as a texture that shares its memory.
    pub fn level(&self, level: usize) -> Option<Self> {
        let level = self.levels.clone().nth(level)?;
        Some(Self { levels: level..level + 1, ..self.clone() })
    }

    /// As many as end in a single texel.
    pub fn most_levels(&self) -> usize {
        let shrinking = if self.depth == Depth::Slices { 3 } else { 2 };
        self.size_of(0)[..shrinking].iter().fold(1, |longest, &side| longest.max(side)).ilog2()
            as usize
            + 1
    }

    /// A copy with this many levels. In each one that is new, a texel is the mean of what it covers.
    ///
    /// # Errors
    ///
    /// As for [`Texture::zeroed`].
    pub fn with_levels(&self, levels: usize) -> Result<Self, Error> {
        let copy = Self::zeroed(self.format, self.size_of(0), self.depth, levels)?;
        let kept = self.bytes_of(0).start..self.bytes_of(levels.min(self.levels()) - 1).end;
        copy.buffer.write(|bytes| {
            self.buffer.read(|own| bytes[..kept.len()].copy_from_slice(&own[kept]));
            for level in self.levels()..levels {
                let (before, rest) = bytes.split_at_mut(copy.bytes_of(level).start);
                copy.shrink(level, &before[copy.bytes_of(level - 1)], rest);
            }
        });
        Ok(copy)
    }

    /// Makes a level from the one before, a row at a time.
    fn shrink(&self, level: usize, source: &[u8], target: &mut [u8]) {
        let (from, to, size) = (self.size_of(level - 1), self.size_of(level), self.format.size());
        let exact = TexelFormat::plain(Encoding::Float, 4, 8);
        let (decode, encode) = (self.format.recode(exact), exact.recode(self.format));
        let rows = (0..to[2]).flat_map(|z| (0..to[1]).map(move |y| (y, z)));
        for ((y, z), row) in rows.zip(target.chunks_exact_mut((to[0] * size).max(1))) {
            let mut means = vec![[0.0f64; 4]; to[0]];
            for (z, depth) in covered(z, from[2], to[2]) {
                for (y, height) in covered(y, from[1], to[1]) {
                    let line = &source[(z * from[1] + y) * from[0] * size..][..from[0] * size];
                    let line: Vec<[f64; 4]> =
                        bytemuck::pod_collect_to_vec(&Recode::convert(&decode, line));
                    for (mean, x) in means.iter_mut().zip(0..) {
                        for (x, width) in covered(x, from[0], to[0]) {
                            mean.iter_mut()
                                .zip(line[x])
                                .for_each(|(sum, value)| *sum += value * depth * height * width);
                        }
                    }
                }
            }
            row.copy_from_slice(&Recode::convert(&encode, bytemuck::cast_slice(&means)));
        }
    }

    fn stored_size(&self, level: usize) -> [usize; 3] {
        let halved = self.size.map(|side| side.unbounded_shr(level as u32).max(side.min(1)));
        if self.depth == Depth::Slices { halved } else { [halved[0], halved[1], self.size[2]] }
    }

    fn first_texel(&self, level: usize) -> usize {
        (0..level).map(|level| self.stored_size(level).iter().product::<usize>()).sum()
    }

    /// For each level, its three sizes and the index of its first texel, as a kernel reads them.
    pub(crate) fn level_words(&self) -> Vec<[u32; 4]> {
        let words = |level| {
            let [x, y, z] = self.stored_size(level);
            [x, y, z, self.first_texel(level)].map(|word| word as u32)
        };
        self.levels.clone().map(words).collect()
    }
}

/// The texels of an axis of size `from` that one of an axis of size `to` covers, with their shares.
fn covered(index: usize, from: usize, to: usize) -> impl Iterator<Item = (usize, f64)> {
    let (start, end) = (index * from, (index + 1) * from);
    let share = move |texel: usize| {
        (end.min((texel + 1) * to) - start.max(texel * to)) as f64 / from as f64
    };
    (start / to..end.div_ceil(to)).map(move |texel| (texel, share(texel)))
}
