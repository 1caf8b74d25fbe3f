//! Draws textures with their formats and samplers, and reads and writes of their texels.

use super::{Feature, Generator};
use crate::case::Parameter;
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// A name, and how a texel is stored: as which numbers, and how many.
type Format = (&'static str, Scalar, usize);

const FLOAT_FORMATS: &[Format] = &[
    ("rgba32float", Scalar::Float(32), 4),
    ("r32float", Scalar::Float(32), 1),
    ("rg16float", Scalar::Float(16), 2),
    ("rgba16float", Scalar::Float(16), 4),
    ("rgba8unorm", Scalar::Uint(32), 1),
    ("rgba8unorm", Scalar::Uint(32), 1),
    ("bgra8unorm-srgb", Scalar::Uint(32), 1),
    ("r8unorm", Scalar::Uint(8), 1),
    ("rg8snorm", Scalar::Uint(8), 2),
    ("rgba16unorm", Scalar::Uint(16), 4),
    ("rgb10a2unorm", Scalar::Uint(32), 1),
];
const UINT_FORMATS: &[Format] = &[
    ("r32uint", Scalar::Uint(32), 1),
    ("rgba32uint", Scalar::Uint(32), 4),
    ("rgba8uint", Scalar::Uint(8), 4),
    ("r16uint", Scalar::Uint(16), 1),
    ("rgb10a2uint", Scalar::Uint(32), 1),
];

/// The end of a type's name, and how many numbers a place in it has.
const SHAPES: &[(&str, usize)] =
    &[("1D", 1), ("2D", 2), ("2D", 2), ("2D", 2), ("2DArray", 3), ("3D", 3), ("Cube", 3)];

/// The one texture that is written. A thread has the texel at its own place in the launch.
const OWN_TEXEL: &str = "canvas[uint2(at.id.x, at.me / width)]";

#[derive(Clone)]
pub(super) struct Texture {
    name: String,
    shape: &'static str,
    sizes: Vec<usize>,
    scalar: Scalar,
}

impl Generator {
    pub(super) fn textures(&mut self) {
        if !self.has(Feature::Textures) {
            return;
        }
        let size = [self.width(), self.threads() / self.width()];
        let size = size.map(|side| (side + self.rng.usize(..3)).max(2) - 1);
        self.texture("RW", "canvas".into(), "2D", size.into());
        for _ in 0..2 {
            let (name, (shape, axes)) = (self.name("texture"), self.pick(SHAPES));
            let mut sizes: Vec<_> = (0..axes).map(|_| self.pick(&[1, 2, 5, 8, 13])).collect();
            if shape == "Cube" {
                sizes = vec![sizes[0], sizes[0], 6];
            }
            self.texture("", name, shape, sizes);
        }
        let filter = self.pick(&["point", "linear", "linear"]);
        let address = self.pick(&["clamp", "wrap", "mirror", "border", "mirror_once"]);
        let settings = format!("{filter},{address}");
        self.parameter("SamplerState", Parameter::new("smooth", "set", settings));
    }

    fn texture(&mut self, access: &str, name: String, shape: &'static str, sizes: Vec<usize>) {
        let (scalar, formats) = match self.has(Feature::Floats) && !self.one_in(5) {
            true => (Scalar::Float(32), FLOAT_FORMATS),
            false => (Scalar::Uint(32), UINT_FORMATS),
        };
        let (format, stored, count) = self.pick(formats);
        let numbers = count * sizes.iter().product::<usize>();
        let bytes = match stored.is_float() {
            true => Ty::Scalar(stored).draw(numbers, &mut self.rng),
            false => (0..numbers * stored.size()).map(|_| self.rng.u8(..)).collect(),
        };
        let mut parameter = Parameter::from_file(&name, "bin", bytes);
        let sides: Vec<_> = sizes.iter().map(usize::to_string).collect();
        parameter.options.push(format!("--zeros={name}={}", sides.join("x")));
        parameter.options.push(format!("--format={name}={format}"));
        if access == "RW" {
            parameter.compared_as = Some(Ty::Scalar(stored));
        } else if self.one_in(3) {
            parameter.options.push(format!("--mips={name}"));
        }
        self.parameter(&format!("{access}Texture{shape}<{scalar}4>"), parameter);
        self.textures.push(Texture { name, shape, sizes, scalar });
    }

    /// A channel of a texel that is loaded, sampled or gathered, as a scalar of any type.
    pub(super) fn texel(&mut self, ty: &Ty, depth: usize) -> Option<Node> {
        // Sampling is a lot of code, so a program has only so much.
        let (&Ty::Scalar(_), true) = (ty, self.one_in(3)) else { return None };
        let Texture { name, shape, sizes, scalar } = self.pick(&self.textures.clone());
        let axes = sizes.len();
        let mut place: Vec<_> = sizes.iter().map(|&size| self.index(size, depth)).collect();
        let texel = match self.rng.u8(..6) {
            _ if name == "canvas" => (!self.context.uniform).then(|| Node::text(OWN_TEXEL))?,
            0..2 if shape != "Cube" => Node::commas(&format!("{name}[uint{axes}("), place, ")]"),
            2 if shape != "Cube" => {
                place.push(self.index(3, 0));
                Node::commas(&format!("{name}.Load(int{}(", axes + 1), place, "))")
            }
            _ if !self.has(Feature::Floats) => return None,
            choice => {
                let along = |_| Node::new("float($) * 0.13 - $", [self.term(0), self.fraction()]);
                let along = (0..axes).map(along).collect();
                let place = Node::call(format!("float{axes}"), along);
                match choice == 3 && !["1D", "3D"].contains(&shape) {
                    true => Node::new(format!("{name}.Gather(smooth, $)"), [place]),
                    false => {
                        let level = self.fraction();
                        Node::new(format!("{name}.SampleLevel(smooth, $, $)"), [place, level])
                    }
                }
            }
        };
        let scale = if scalar.is_float() && *ty != Ty::FLOAT { " * 100" } else { "" };
        Some(Node::new(format!("{ty}($.{}{scale})", self.pick(&['x', 'x', 'y', 'w'])), [texel]))
    }

    fn fraction(&mut self) -> Node {
        match self.rng.u8(..3) {
            0 => self.value(&Ty::FLOAT, 0),
            _ => Node::text(self.pick(&["0.0", "0.0", "0.5", "1.25"])),
        }
    }

    pub(super) fn texel_store(&mut self, depth: usize) -> Node {
        let texel = self.value(&Ty::Vector(self.textures[0].scalar, 4), depth.min(2));
        Node::new(format!("{OWN_TEXEL} = $;"), [texel])
    }
}
