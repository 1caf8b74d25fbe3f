//! What a host must know of a program to bind its parameters: names, types and where they live.

use serde::{Deserialize, Serialize};

use crate::Span;

/// A number as the source language sees it. (The IR's own integers have no sign.)
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Number {
    /// Four bytes in memory, of which any that is not zero means true.
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

/// How a matrix lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MatrixOrder {
    RowMajor,
    ColumnMajor,
}

/// The type of some plain data, in natural layout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataType {
    /// As the source spells it.
    pub name: String,
    /// In bytes, with any padding at the end.
    pub size: u64,
    pub shape: DataShape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DataShape {
    /// A number, or an enum as its tag.
    Number(Number),
    Vector {
        element: Number,
        count: u32,
    },
    Matrix {
        element: Number,
        rows: u32,
        columns: u32,
        order: MatrixOrder,
    },
    Array {
        element: Box<DataType>,
        count: u32,
    },
    /// Fields that are resources are left out: each is a [`Parameter`] of its own.
    Struct(Vec<DataField>),
    /// Eight bytes, as [`pointer_bits`] makes them. Binding an array to it makes a new buffer.
    /// A type that points to itself is `Opaque` the second time.
    Pointer(Box<DataType>),
    /// Can be given only as raw bytes.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataField {
    pub name: String,
    pub offset: u64,
    pub ty: DataType,
}

/// Something that the host binds by name.
///
/// A launch is given one block of uniform bytes and a table of buffers, indexed by slot.
/// Slot [`Interface::slots`] is the log's. Those after it are for what pointers point into.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// A name, or the path to a resource inside a struct or array: `scene.lights[2]`.
    pub name: String,
    /// As the source spells it.
    pub type_name: String,
    pub binding: Binding,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Binding {
    /// Plain data at `offset` in the uniform block.
    Uniform { offset: u64, ty: DataType, kind: UniformKind, default: Option<Vec<u8>> },
    /// A run of elements. The counter of a buffer `b` is a buffer named `b.counter`.
    Buffer { slot: u32, element: DataType, kind: BufferKind, writable: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UniformKind {
    /// A global or entry-point uniform, or a specialisation or push constant.
    Plain,
    /// A `ConstantBuffer` or `ParameterBlock`.
    Block,
    /// A `cbuffer`, whose fields may also be named on their own.
    OpenBlock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BufferKind {
    Structured,
    Typed,
    /// Takes an array of any type. Its element is `uint`.
    ByteAddress,
    /// One `uint`, which starts at zero unless it is bound.
    Counter,
    /// Texels in some format, for which the element is what a program sees. The next slot has four
    /// words for each mip level: its three sizes, and the index of its first texel.
    Texture(TextureShape),
    Sampler,
    /// An array value, with its last axis fastest. Its sizes are as many `u64`s in the uniform
    /// block, from this offset on.
    Array {
        rank: u8,
        sizes: u64,
    },
}

impl BufferKind {
    /// How far past the parameter's own slot its mode is: a few words that say how its texels are
    /// stored or how it samples. Any slots between are the parameter's too.
    pub fn mode_slot(self, writable: bool) -> Option<u32> {
        match self {
            Self::Texture(_) => Some(2),
            Self::Typed if writable => Some(1),
            Self::Sampler => Some(0),
            _ => None,
        }
    }
}

crate::words! {
    /// The plural ones are arrays.
    #[derive(Serialize, Deserialize)]
    pub enum TextureShape {
        Line "1d",
        Lines "1d array",
        Plane "2d",
        Planes "2d array",
        Volume "3d",
        Cube "cube",
        Cubes "cube array",
    }
}

impl TextureShape {
    /// The axes of a texture's array, without its channels.
    pub fn axis_names(self) -> &'static [&'static str] {
        match self {
            Self::Line => &["width"],
            Self::Lines => &["layers", "width"],
            Self::Plane => &["height", "width"],
            Self::Planes => &["layers", "height", "width"],
            Self::Volume => &["depth", "height", "width"],
            Self::Cube => &["6", "side", "side"],
            Self::Cubes => &["6 * cubes", "side", "side"],
        }
    }
}

/// Something that host code gives back. A plain value has rank 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub element: DataType,
    pub rank: u8,
}

/// Every parameter that a program declares, whether or not its entry point reaches it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    pub parameters: Vec<Parameter>,
    /// The size of the uniform block, in bytes.
    pub uniform_size: u64,
    /// How many slots of the buffer table are taken.
    pub slots: u32,
    pub outputs: Vec<Output>,
    /// The storage formats that attributes name, by slot.
    pub formats: Vec<(u32, String)>,
}

/// A pointer as an integer holds its byte offset in this many low bits, and its memory's id above.
pub const POINTER_OFFSET_BITS: u32 = 40;

/// The id of the memory in a slot of the buffer table. Id 0 is no memory, as in a null pointer.
pub fn buffer_id(slot: u32) -> u32 {
    slot + 1
}

/// A pointer to the start of the buffer in a slot.
pub fn pointer_bits(slot: u32) -> u64 {
    u64::from(buffer_id(slot)) << POINTER_OFFSET_BITS
}
