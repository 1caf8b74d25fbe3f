//! The storage formats of textures, and conversions between them by the rules of Direct3D.

use std::fmt;
use std::str::FromStr;

use half::f16;

use crate::{Recode, Scalar};

/// What the bits of a channel mean. The standard library numbers them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Float,
    Uint,
    Sint,
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// As `Unorm`, with sRGB's curve on all channels but alpha.
    Srgb,
}

/// Where a texel's channels lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// Channels of whole bytes, red first.
    Plain {
        channels: usize,
        bytes: usize,
    },
    Bgra8,
    Rgb10A2,
    Rg11B10,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TexelFormat {
    pub packing: Packing,
    pub encoding: Encoding,
}

impl TexelFormat {
    pub fn plain(encoding: Encoding, channels: usize, bytes: usize) -> Self {
        Self { packing: Packing::Plain { channels, bytes }, encoding }
    }

    /// The format whose channels are numbers of this type, as they are.
    pub fn of(scalar: Scalar, channels: usize) -> Self {
        let encoding = match scalar.family() {
            "float" => Encoding::Float,
            "int" => Encoding::Sint,
            _ => Encoding::Uint,
        };
        Self::plain(encoding, channels, scalar.size())
    }

    /// Every format that has a name.
    pub fn all() -> impl Iterator<Item = Self> {
        use Encoding::*;
        let widths: [(usize, &[Encoding]); 4] = [
            (1, &[Unorm, Snorm, Uint, Sint, Srgb]),
            (2, &[Unorm, Snorm, Uint, Sint, Float]),
            (4, &[Uint, Sint, Float]),
            (8, &[Uint, Sint, Float]),
        ];
        let plain = widths.into_iter().flat_map(|(bytes, encodings)| {
            encodings.iter().flat_map(move |&e| (1..=4).map(move |n| Self::plain(e, n, bytes)))
        });
        let packed = [
            (Packing::Bgra8, Unorm),
            (Packing::Bgra8, Srgb),
            (Packing::Rgb10A2, Unorm),
            (Packing::Rgb10A2, Uint),
            (Packing::Rg11B10, Float),
        ];
        plain.chain(packed.map(|(packing, encoding)| Self { packing, encoding }))
    }

    /// Of one texel, in bytes.
    pub fn size(self) -> usize {
        match self.packing {
            Packing::Plain { channels, bytes } => channels * bytes,
            _ => 4,
        }
    }

    pub fn channels(self) -> usize {
        match self.packing {
            Packing::Plain { channels, .. } => channels,
            Packing::Rg11B10 => 3,
            Packing::Bgra8 | Packing::Rgb10A2 => 4,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Uint | Encoding::Sint)
    }

    /// The first bit of a channel, and how many it has.
    pub fn bits(self, channel: usize) -> (usize, usize) {
        match self.packing {
            Packing::Plain { bytes, .. } => (8 * bytes * channel, 8 * bytes),
            Packing::Bgra8 => ([16, 8, 0, 24][channel], 8),
            Packing::Rgb10A2 => (10 * channel, [10, 10, 10, 2][channel]),
            Packing::Rg11B10 => (11 * channel, [11, 11, 10][channel]),
        }
    }

    fn channel(self, channel: usize) -> Channel {
        let (start, width) = self.bits(channel);
        let is_alpha = self.encoding == Encoding::Srgb && channel == 3;
        Channel { start, width, encoding: if is_alpha { Encoding::Unorm } else { self.encoding } }
    }

    /// Converts texels to another format. A channel that they lack is 0, or 1 if it is alpha.
    pub fn recode(self, to: Self) -> Option<Recode> {
        self.recode_from([0, 1, 2, 3], to)
    }

    /// As [`Self::recode`], for an image: one or two channels are grey, or grey and alpha.
    pub fn recode_image(self, to: Self) -> Option<Recode> {
        let is_grey = self.channels() <= 2 && to.channels() > 2;
        self.recode_from(if is_grey { [0, 0, 0, 1] } else { [0, 1, 2, 3] }, to)
    }

    fn recode_from(self, origins: [usize; 4], to: Self) -> Option<Recode> {
        let origin = |index: usize| (index < self.channels()).then(|| self.channel(index));
        let moves: Vec<(Option<Channel>, Channel)> =
            (0..to.channels()).map(|index| (origin(origins[index]), to.channel(index))).collect();
        let convert = move |source: &[u8], target: &mut [u8]| {
            target.fill(0);
            for (index, &(from, to)) in moves.iter().enumerate() {
                let bits = match from {
                    Some(from) if (from.width, from.encoding) == (to.width, to.encoding) => {
                        from.read(source)
                    }
                    Some(from) => to.encode(from.decode(from.read(source))),
                    None => to.encode(f64::from(u8::from(index == 3))),
                };
                to.write(target, bits);
            }
        };
        (self != to).then(|| Recode::new(self.size(), to.size(), convert))
    }
}

/// The names are WebGPU's.
impl fmt::Display for TexelFormat {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.packing {
            Packing::Plain { channels, bytes } => {
                write!(out, "{}{}", &"rgba"[..channels], 8 * bytes)
            }
            Packing::Bgra8 => out.write_str("bgra8"),
            Packing::Rgb10A2 => out.write_str("rgb10a2"),
            Packing::Rg11B10 => out.write_str("rg11b10u"),
        }?;
        out.write_str(match self.encoding {
            Encoding::Float => "float",
            Encoding::Uint => "uint",
            Encoding::Sint => "sint",
            Encoding::Unorm => "unorm",
            Encoding::Snorm => "snorm",
            Encoding::Srgb => "unorm-srgb",
        })
    }
}

impl FromStr for TexelFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|format| format.to_string().eq_ignore_ascii_case(name)).ok_or_else(|| {
            format!(
                "unknown format `{name}`; formats have names like r32float, rg16sint, rgba8unorm, \
                 bgra8unorm-srgb, rgb10a2unorm and rg11b10ufloat"
            )
        })
    }
}

#[derive(Clone, Copy)]
struct Channel {
    start: usize,
    width: usize,
    encoding: Encoding,
}

impl Channel {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    fn bytes(self) -> std::ops::Range<usize> {
        self.start / 8..(self.start + self.width).div_ceil(8)
    }

    fn read(self, texel: &[u8]) -> u64 {
        let word = texel[self.bytes()].iter().rev().fold(0, |word, &b| word << 8 | u64::from(b));
        word >> (self.start % 8) & self.mask()
    }

    fn write(self, texel: &mut [u8], bits: u64) {
        let word = ((bits & self.mask()) << (self.start % 8)).to_le_bytes();
        texel[self.bytes()].iter_mut().zip(word).for_each(|(byte, bits)| *byte |= bits);
    }

    fn decode(self, bits: u64) -> f64 {
        let signed = ((bits << (64 - self.width)) as i64 >> (64 - self.width)) as f64;
        let fraction = bits as f64 / self.mask() as f64;
        match self.encoding {
            Encoding::Float if self.width == 64 => f64::from_bits(bits),
            Encoding::Float if self.width == 32 => f32::from_bits(bits as u32).into(),
            // The small floats are a half less its sign and the end of its fraction.
            Encoding::Float => {
                f16::from_bits((bits as u16) << 15usize.saturating_sub(self.width)).into()
            }
            Encoding::Uint => bits as f64,
            Encoding::Sint => signed,
            Encoding::Unorm => fraction,
            Encoding::Snorm => (signed / (self.mask() / 2) as f64).max(-1.0),
            Encoding::Srgb if fraction <= 0.04045 => fraction / 12.92,
            Encoding::Srgb => ((fraction + 0.055) / 1.055).powf(2.4),
        }
    }

    fn encode(self, value: f64) -> u64 {
        let (most, most_signed) = (self.mask(), (self.mask() / 2) as i64);
        // Scaled in single precision, as a kernel's store is. NaN casts to zero.
        let scale = |value: f64, steps: f32| (value as f32 * steps).round_ties_even() as i64 as u64;
        let unorm = |value: f64| scale(value.clamp(0.0, 1.0), most as f32);
        match self.encoding {
            Encoding::Float if self.width == 64 => value.to_bits(),
            Encoding::Float if self.width == 32 => (value as f32).to_bits().into(),
            Encoding::Float if self.width == 16 => f16::from_f64(value).to_bits().into(),
            Encoding::Float => small_float(value, self.width as i32 - 5),
            Encoding::Uint => (value as u64).min(most),
            Encoding::Sint => (value as i64).clamp(!most_signed, most_signed) as u64,
            Encoding::Unorm => unorm(value),
            Encoding::Snorm => scale(value.clamp(-1.0, 1.0), most_signed as f32),
            Encoding::Srgb if value <= 0.0031308 => unorm(value * 12.92),
            Encoding::Srgb => unorm(1.055 * value.powf(1.0 / 2.4) - 0.055),
        }
    }
}

/// The nearest finite float with no sign and five bits of exponent. Infinity and NaN are kept.
fn small_float(value: f64, fraction_bits: i32) -> u64 {
    let infinity = 31 << fraction_bits;
    if value.is_nan() {
        return (32 << fraction_bits) - 1;
    } else if value == f64::INFINITY {
        return infinity;
    }
    let value = value.clamp(0.0, 65536.0).abs();
    let exponent = ((value.to_bits() >> 52) as i32 - 1023).max(-14);
    let steps = (value * 2f64.powi(fraction_bits - exponent)).round_ties_even() as u64;
    ((((exponent + 14) as u64) << fraction_bits) + steps).min(infinity - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(recode: Option<Recode>, source: &[u8]) -> Vec<u8> {
        Recode::convert(&recode, source).into()
    }

    fn format(name: &str) -> TexelFormat {
        name.parse().unwrap()
    }

    fn store(name: &str, values: [f32; 4]) -> Vec<u8> {
        convert(
            format("rgba32float").recode(format(name)),
            values.map(f32::to_le_bytes).as_flattened(),
        )
    }

    #[test]
    fn stores_round_and_saturate() {
        assert_eq!(store("rgba8unorm", [-1.0, 0.2, 7.0, f32::NAN]), [0, 51, 255, 0]);
        assert_eq!(store("rgba8snorm", [-2.0, 0.25, 1.0, f32::NAN]), [0x81, 32, 127, 0]);
        assert_eq!(store("bgra8unorm-srgb", [0.5, 0.001, 1.0, 0.2]), [255, 3, 188, 51]);
        assert_eq!(store("rg8sint", [-300.0, 300.0, 0.0, 0.0]), [0x80, 0x7f]);
        assert_eq!(store("rgb10a2unorm", [1.0, 0.0, 1.0, 0.34]), 0x7ff0_03ffu32.to_le_bytes());
        // 1 has the exponent 15; the largest finite value has 30 and a full fraction.
        let packed: u32 = 15 << 6 | ((30 << 5 | 31) << 22);
        assert_eq!(store("rg11b10ufloat", [1.0, -3.0, 1e9, 0.0]), packed.to_le_bytes());
    }

    #[test]
    fn every_small_texel_survives_a_trip_through_floats() {
        for name in ["r8unorm", "r8unorm-srgb", "r16unorm", "r16sint", "rg11b10ufloat"] {
            let (narrow, wide) = (format(name), format("rgba32float"));
            let texels =
                (0..=0x7c0u32).flat_map(|bits| bits.to_le_bytes().into_iter().take(narrow.size()));
            let texels: Vec<u8> = texels.collect();
            assert_eq!(
                convert(wide.recode(narrow), &convert(narrow.recode(wide), &texels)),
                texels
            );
        }
    }

    #[test]
    fn grey_images_spread_and_arrays_do_not() {
        let (grey, colour) = (format("rg8unorm"), format("rgba8unorm"));
        assert_eq!(convert(grey.recode_image(colour), &[9, 7]), [9, 9, 9, 7]);
        assert_eq!(convert(grey.recode(colour), &[9, 7]), [9, 7, 0, 255]);
    }
}
