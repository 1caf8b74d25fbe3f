//! PNG and JPEG. Palettes and samples of under a byte are read as 8-bit channels.

use std::io::{self, Write};

use image::{ImageDecoder, ImageReader};

use crate::file::{Body, Source};
use crate::{Array, Dtype, Header, Scalar, invalid};

const JPEG_START: [u8; 2] = [0xff, 0xd8];
const JPEG_SCAN: u8 = 0xda;
const JPEG_END: [u8; 2] = [0xff, 0xd9];

pub(crate) fn open(mut source: Box<dyn Source>) -> io::Result<(Header, Body)> {
    if source.fill_buf()?.starts_with(&JPEG_START) {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        if is_cut_short(&bytes[JPEG_START.len()..]) {
            return Err(invalid("it ends before its picture does"));
        }
        source.rewind()?;
    }
    let reader = ImageReader::new(source).with_guessed_format()?;
    let decoder = reader.into_decoder().map_err(io::Error::other)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let channels = colour.channel_count();
    let scalar = if colour.bytes_per_pixel() == channels { Scalar::U8 } else { Scalar::U16 };
    let header = Header::new(scalar, [height as usize, width as usize, channels.into()]);
    Ok((header, Box::new(|target| decoder.read_image(target).map_err(io::Error::other))))
}

/// The decoder would fill the missing part of a JPEG with grey, and say nothing.
fn is_cut_short(mut segments: &[u8]) -> bool {
    // A segment before the first scan can hold a thumbnail, with an end of its own.
    while let &[0xff, marker @ 0xc0..=0xfe, high, low, ..] = segments
        && marker != JPEG_SCAN
    {
        segments =
            segments.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !segments.windows(2).any(|pair| pair == JPEG_END)
}

/// The height, width and channels of an array that can be an image.
pub(crate) fn dimensions(header: &Header) -> io::Result<[usize; 3]> {
    const SIDES: std::ops::RangeInclusive<usize> = 1..=1 << 29;
    match header.shape[..] {
        [height, width, channels @ 1..=4] if SIDES.contains(&height) && SIDES.contains(&width) => {
            Ok([height, width, channels])
        }
        _ => Err(invalid(format!(
            "an image has the shape (height, width, 1 to 4 channels), not {}",
            header.shape_text()
        ))),
    }
}

pub(crate) fn write_png(out: impl Write, array: &Array) -> io::Result<()> {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};

    let [height, width, channels] = dimensions(&array.header)?;
    let depth = match &array.header.dtype {
        Dtype::Scalar(Scalar::U8) => png::BitDepth::Eight,
        Dtype::Scalar(Scalar::U16) => png::BitDepth::Sixteen,
        other => return Err(invalid(format!("a PNG holds uint8 or uint16, not {other}"))),
    };
    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][channels - 1]);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    let (row_size, mut spare, mut row) = (array.header.size() / height, Vec::new(), Vec::new());
    for y in 0..height {
        array.part(y * row_size..(y + 1) * row_size, &mut spare).clone_into(&mut row);
        // PNG is big-endian.
        row.chunks_exact_mut(array.header.dtype.size()).for_each(<[u8]>::reverse);
        rows.write_all(&row)?;
    }
    rows.finish()?;
    Ok(writer.finish()?)
}
