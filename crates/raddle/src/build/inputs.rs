//! The parameters that an entry point has in C, on which its header and its code must agree.

use raddle_formats::TexelFormat;
use raddle_ir::interface::{Binding, BufferKind, DataShape, DataType, Parameter, TextureShape};
use serde_json::Value;

use crate::signature::Signature;
use crate::{Arguments, Error};

/// How a library is to be built.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// The one entry point that it is to have, in place of all.
    pub entry: Option<String>,
    /// The triple of its platform, if that is not this one.
    pub target: Option<String>,
    /// The storage formats of textures and typed buffers, in place of those that they declare.
    pub formats: Vec<(String, TexelFormat)>,
    /// The settings of samplers, as [`Arguments::set`] takes them.
    pub samplers: Vec<(String, Value)>,
    /// The textures that come with mip levels.
    pub mips: Vec<String>,
}

pub(super) struct Input {
    pub name: String,
    pub form: Form,
}

/// A number is passed as itself, and any other as an address and then its [`Form::sizes`].
pub(super) enum Form {
    Value { offset: u64, ty: DataType },
    Buffer { slot: u32, element: DataType, writable: bool },
    Array { slot: u32, element: DataType, rank: u8, sizes_offset: u64 },
    Pointer { offset: u64, element: DataType },
    Texture { slot: u32, shape: TextureShape, writable: bool, format: TexelFormat, has_mips: bool },
}

impl Form {
    /// The name of each.
    pub fn sizes(&self) -> Vec<String> {
        let words: &[&str] = match *self {
            Form::Value { .. } => &[],
            Form::Array { rank: rank @ 2.., .. } => {
                return (0..rank).map(|axis| format!("size{axis}")).collect();
            }
            Form::Buffer { .. } | Form::Array { .. } | Form::Pointer { .. } => &["size"],
            Form::Texture { shape, has_mips, .. } => {
                let axes = texture_axes(shape).iter().map(|&(name, _)| name);
                return axes.chain(has_mips.then_some("levels")).map(String::from).collect();
            }
        };
        words.iter().map(|&word| word.into()).collect()
    }
}

/// The sizes that a caller gives, each with the axis of the texels that it is the size of.
pub(super) fn texture_axes(shape: TextureShape) -> &'static [(&'static str, usize)] {
    match shape {
        TextureShape::Line => &[("width", 0)],
        TextureShape::Lines => &[("width", 0), ("layers", 2)],
        TextureShape::Plane => &[("width", 0), ("height", 1)],
        TextureShape::Planes => &[("width", 0), ("height", 1), ("layers", 2)],
        TextureShape::Volume => &[("width", 0), ("height", 1), ("depth", 2)],
        TextureShape::Cube => &[("side", 0)],
        TextureShape::Cubes => &[("side", 0), ("faces", 2)],
    }
}

impl Input {
    /// `arguments` tell how textures are stored. A sampler is no input, since it is compiled in.
    pub fn of(parameter: &Parameter, arguments: &Arguments) -> Option<Input> {
        let form = match parameter.binding.clone() {
            Binding::Uniform { offset, ty, .. } => match ty.shape {
                DataShape::Pointer(element) => Form::Pointer { offset, element: *element },
                _ => Form::Value { offset, ty },
            },
            Binding::Buffer { slot, element, kind, writable } => match kind {
                BufferKind::Sampler => return None,
                BufferKind::Texture(shape) => {
                    let texture = arguments.texture(&parameter.name).ok()?;
                    let (format, has_mips) = (texture.format(), texture.levels() > 1);
                    Form::Texture { slot, shape, writable, format, has_mips }
                }
                BufferKind::Array { rank, sizes } => {
                    Form::Array { slot, element, rank, sizes_offset: sizes }
                }
                _ => Form::Buffer { slot, element, writable },
            },
        };
        Some(Input { name: parameter.name.clone(), form })
    }

    /// Whether its data can hold pointers, for which the caller must list the memories.
    pub fn holds_pointers(&self) -> bool {
        match &self.form {
            Form::Value { ty: element, .. }
            | Form::Buffer { element, .. }
            | Form::Array { element, .. }
            | Form::Pointer { element, .. } => holds_pointers(element),
            Form::Texture { .. } => false,
        }
    }
}

fn holds_pointers(ty: &DataType) -> bool {
    match &ty.shape {
        DataShape::Pointer(_) => true,
        DataShape::Array { element, .. } => holds_pointers(element),
        DataShape::Struct(fields) => fields.iter().any(|field| holds_pointers(&field.ty)),
        _ => false,
    }
}

fn kind_of(signature: &Signature, name: &str) -> Option<BufferKind> {
    signature.interface.parameters.iter().find_map(|parameter| match parameter.binding {
        Binding::Buffer { kind, .. } if parameter.name == name => Some(kind),
        _ => None,
    })
}

impl BuildOptions {
    /// Gives empty arguments the formats, settings and levels that code is to be compiled for.
    pub(super) fn apply(&self, signature: &Signature, to: &mut Arguments) -> Result<(), Error> {
        let kind = |name: &str| kind_of(signature, name);
        for (name, format) in self.formats.iter().filter(|(name, _)| kind(name).is_some()) {
            to.set_format(name, *format)?;
        }
        for (name, settings) in &self.samplers {
            if kind(name) == Some(BufferKind::Sampler) {
                to.set(name, settings)?;
            }
        }
        for name in &self.mips {
            if let Some(BufferKind::Texture(shape)) = kind(name) {
                let is_flat = matches!(shape, TextureShape::Line | TextureShape::Lines);
                to.zeros(name, if is_flat { &[2] } else { &[2, 2] })?;
                to.make_mips(name, None)?;
            }
        }
        to.zero_unbound()
    }

    /// Refuses a name that no entry point has a use for.
    pub(super) fn check_names(&self, signatures: &[&Signature]) -> Result<(), Error> {
        let require = |name: &String, what: &str, suits: fn(BufferKind) -> bool| {
            let mut kinds = signatures.iter().filter_map(|signature| kind_of(signature, name));
            match kinds.any(suits) {
                true => Ok(()),
                false => Err(Error::Input(format!("the program has no {what} named `{name}`"))),
            }
        };
        for (name, _) in &self.formats {
            require(name, "texture or typed buffer", |_| true)?;
        }
        for (name, _) in &self.samplers {
            require(name, "sampler", |kind| kind == BufferKind::Sampler)?;
        }
        let is_texture = |kind| matches!(kind, BufferKind::Texture(_));
        self.mips.iter().try_for_each(|name| require(name, "texture", is_texture))
    }
}
