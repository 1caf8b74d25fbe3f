//! What a host must know of a Diderot program, beyond its parameters and outputs in the IR.

use raddle_ir::Span;
use serde::{Deserialize, Serialize};

/// The parameter that has the most super-steps to take. By default there is no limit.
pub const STEP_LIMIT: &str = "run.steps";
/// After an image's name and a `.`: the parameter that has the position of its first sample.
pub const ORIGIN: &str = "origin";
/// Likewise: the step from one sample to the next along each axis, fastest first.
pub const DIRECTIONS: &str = "directions";
/// After the name of an output that is a dynamic sequence: each strand's offset and length.
pub const LENGTHS: &str = "-len";
/// Likewise: all the elements.
pub const ELEMENTS: &str = "-data";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    /// Whether the strands are a grid, rather than a collection.
    pub is_array: bool,
}

/// An `input`, or a file that the source loads, which is named by that file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub ty: String,
    pub description: String,
    /// As the source writes it.
    pub default: Option<String>,
    /// The file that it is loaded from by default.
    pub file: Option<String>,
    pub kind: InputKind,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InputKind {
    /// A uniform, which holds its own default.
    Value,
    /// An array of `int`s, one for each code point.
    Text {
        default: Option<Vec<u8>>,
    },
    Sequence {
        default: Option<Vec<u8>>,
    },
    /// An array of reals, with [`ORIGIN`] and [`DIRECTIONS`] beside it.
    Image {
        dimension: usize,
        components: usize,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub ty: String,
    /// If so, it is two outputs of the IR: [`LENGTHS`] and [`ELEMENTS`].
    pub is_sequence: bool,
}
