//! OpenEXR: the colour or grey channels of the first layer that has any, a block at a time.

use std::io::{self, Seek, Write};

use exr::block::UncompressedBlock;
use exr::block::reader::ChunksReader;
use exr::block::writer::ChunksWriter;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::meta::{BlockDescription, header};
use exr::prelude::{Compression, Text, Vec2};
use half::f16;

use crate::file::{Body, Source};
use crate::{Array, Dtype, Header, Scalar, invalid, picture};

/// The names of an image's channels, by their number.
const CHANNELS: [&[&str]; 4] = [&["Y"], &["Y", "A"], &["R", "G", "B"], &["R", "G", "B", "A"]];

/// The indices of the channels to read from a layer, in our order.
fn choose_channels(layer: &header::Header) -> Option<Vec<usize>> {
    let list = &layer.channels.list;
    let find = |name: &&str| {
        let is_named = |full: String| full.rsplit('.').next() == Some(name);
        let exact = list.iter().position(|channel| channel.name.eq(name));
        exact.or_else(|| list.iter().position(|channel| is_named(channel.name.to_string())))
    };
    let mut choices = CHANNELS.into_iter().rev().chain([&["R", "G"][..]]);
    let named = choices.find_map(|names| names.iter().map(find).collect());
    named.or((list.len() == 1).then(|| vec![0])).filter(|_| !layer.deep)
}

pub(crate) fn open(source: Box<dyn Source>) -> io::Result<(Header, Body)> {
    let reader = exr::block::read(source, false).map_err(io::Error::other)?;
    let mut layers = reader.headers().iter().enumerate();
    let (layer, channels) = layers
        .find_map(|(index, layer)| Some((index, choose_channels(layer)?)))
        .ok_or_else(|| invalid("it has no layer with R, G and B channels, or with just one"))?;
    let Vec2(width, height) = reader.headers()[layer].layer_size;
    let header = Header::new(Scalar::F32, [height, width, channels.len()]);
    let body = move |target: &mut [u8]| {
        let samples = target.as_chunks_mut().0;
        let chunks = reader
            .filter_chunks(false, |_, _, block| block.layer == layer && block.level == Vec2(0, 0));
        let copied = chunks.and_then(|chunks| {
            chunks.decompress_sequential(false, |meta, block| {
                copy_block(&block, &meta.headers[layer], &channels, samples)
            })
        });
        copied.map_err(io::Error::other)
    };
    Ok((header, Box::new(body)))
}

fn copy_block(
    block: &UncompressedBlock,
    layer: &header::Header,
    channels: &[usize],
    samples: &mut [[u8; 4]],
) -> exr::error::UnitResult {
    for line in block.lines(&layer.channels) {
        let (channel, Vec2(x, y)) = (line.location.channel, line.location.position);
        let Some(place) = channels.iter().position(|&chosen| chosen == channel) else { continue };
        let values: exr::error::Result<Vec<f32>> = match layer.channels.list[channel].sample_type {
            SampleType::F32 => line.read_samples().collect(),
            SampleType::F16 => line.read_samples().map(|v| v.map(f16::to_f32)).collect(),
            SampleType::U32 => line.read_samples().map(|v| v.map(|v: u32| v as f32)).collect(),
        };
        let first = (y * layer.layer_size.width() + x) * channels.len() + place;
        let row = samples.iter_mut().skip(first).step_by(channels.len());
        row.zip(values?).for_each(|(sample, value)| *sample = value.to_le_bytes());
    }
    Ok(())
}

pub(crate) fn write(out: impl Write + Seek, array: &Array) -> io::Result<()> {
    let [height, width, count] = picture::dimensions(&array.header)?;
    if array.header.dtype != Dtype::Scalar(Scalar::F32) {
        return Err(invalid(format!("an EXR holds float32, not {}", array.header.dtype)));
    }
    // A file lists its channels in alphabetical order.
    let mut channels: Vec<(&str, usize)> = CHANNELS[count - 1].iter().copied().zip(0..).collect();
    channels.sort();
    let list = channels.iter().map(|&(name, _)| ChannelDescription::named(name, SampleType::F32));
    let mut layer = header::Header::new(Text::default(), (width, height), list.collect())
        .with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
    layer.own_attributes.layer_name = None;

    let (row_size, mut spare) = (array.header.size() / height, Vec::new());
    let written = exr::block::write(out, vec![layer].into(), true, |meta, writer| {
        let mut blocks = meta.collect_ordered_blocks(|block| {
            let top = block.pixel_position.y();
            let rows = top * row_size..(top + block.pixel_size.height()) * row_size;
            let samples: &[[u8; 4]] = array.part(rows, &mut spare).as_chunks().0;
            UncompressedBlock::from_lines(&meta.headers[0].channels, block, |line| {
                let place = channels[line.location.channel].1;
                let row = &samples[(line.location.position.y() - top) * width * count + place..];
                let pairs = line.value.as_chunks_mut().0.iter_mut().zip(row.iter().step_by(count));
                pairs.for_each(|(to, from)| *to = *from);
            })
        });
        let mut compressor = writer.sequential_blocks_compressor(&meta);
        blocks.try_for_each(|(index, block)| compressor.compress_block(index, block))
    });
    written.map_err(io::Error::other)
}
