//! Diderot's types, and which converts to which.

use std::fmt;

use smallvec::SmallVec;

/// A tensor's size along each index. A real has none.
pub type Shape = SmallVec<[u32; 4]>;

/// The continuity of a field that has any number of derivatives.
pub const SMOOTH: u8 = u8::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    /// Of something that has been reported. It converts to and from everything.
    Error,
    Bool,
    Int,
    String,
    Tensor(Shape),
    Fixed(Box<Ty>, u32),
    Dynamic(Box<Ty>),
    Strand,
    Image {
        dimension: u32,
        shape: Shape,
    },
    Kernel {
        continuity: u8,
    },
    Field {
        continuity: u8,
        dimension: u32,
        shape: Shape,
    },
}

/// How many reals a tensor holds. It saturates.
pub fn volume(shape: &[u32]) -> usize {
    shape.iter().fold(1, |volume, &size| volume.saturating_mul(size as usize))
}

/// The shape of a position in a space.
pub fn position_shape(dimension: u32) -> Shape {
    Some(dimension).into_iter().filter(|&dimension| dimension > 1).collect()
}

impl Ty {
    pub const REAL: Ty = Ty::Tensor(Shape::new_const());

    pub fn position(dimension: u32) -> Ty {
        Ty::Tensor(position_shape(dimension))
    }

    /// The dimension of the space in which this is a position.
    pub fn dimension(&self) -> Option<u32> {
        (1..=3).find(|&dimension| Ty::position(dimension) == *self)
    }

    pub fn element(&self) -> Option<&Ty> {
        match self {
            Ty::Fixed(element, _) | Ty::Dynamic(element) => Some(element),
            _ => None,
        }
    }

    /// What is left inside all its sequences.
    pub fn innermost(&self) -> &Ty {
        self.element().map_or(self, Ty::innermost)
    }

    /// The shape of a number, or of an image's or a field's values.
    pub fn shape(&self) -> Option<&[u32]> {
        match self {
            Ty::Int => Some(&[]),
            Ty::Tensor(shape) | Ty::Image { shape, .. } | Ty::Field { shape, .. } => Some(shape),
            _ => None,
        }
    }

    /// Whether its values are settled when the program is compiled.
    pub fn is_static(&self) -> bool {
        matches!(self, Ty::Image { .. } | Ty::Kernel { .. } | Ty::Field { .. })
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Ty::Dynamic(_))
    }

    /// How many numbers a value holds, or one element if it is a dynamic sequence. It saturates.
    pub fn numbers(&self) -> usize {
        match self {
            Ty::Fixed(element, length) => element.numbers().saturating_mul(*length as usize),
            Ty::Dynamic(element) => element.numbers(),
            _ => self.shape().map_or(1, volume),
        }
    }

    pub fn converts_to(&self, to: &Ty) -> bool {
        match (self, to) {
            (Ty::Error, _) | (_, Ty::Error) => true,
            (Ty::Int, _) if *to == Ty::REAL => true,
            (Ty::Fixed(_, 0), Ty::Fixed(_, 0) | Ty::Dynamic(_)) => true,
            (Ty::Fixed(a, m), Ty::Fixed(b, n)) => m == n && a.converts_to(b),
            (Ty::Fixed(a, _) | Ty::Dynamic(a), Ty::Dynamic(b)) => a.converts_to(b),
            (Ty::Kernel { continuity: from }, Ty::Kernel { continuity: to }) => from >= to,
            (Ty::Field { continuity: from, .. }, Ty::Field { continuity, .. }) => {
                from >= continuity && self.with_continuity(*continuity) == *to
            }
            _ => self == to,
        }
    }

    /// The same, but for a field's continuity.
    pub fn with_continuity(&self, continuity: u8) -> Ty {
        match self.clone() {
            Ty::Field { dimension, shape, .. } => Ty::Field { continuity, dimension, shape },
            other => other,
        }
    }

    /// The type to which both convert.
    pub fn join(&self, other: &Ty) -> Option<Ty> {
        let either = [(other, self), (self, other)].into_iter().find(|(a, b)| a.converts_to(b));
        match (either, self, other) {
            (_, _, Ty::Error) => Some(Ty::Error),
            (Some((_, to)), ..) => Some(to.clone()),
            (_, Ty::Fixed(_, 0), Ty::Fixed(element, _))
            | (_, Ty::Fixed(element, _), Ty::Fixed(_, 0)) => Some(Ty::Dynamic(element.clone())),
            _ => Some(Ty::Dynamic(self.element()?.join(other.element()?)?.into())),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |shape: &Shape| shape.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        match self {
            Ty::Error => write!(out, "?"),
            Ty::Bool => write!(out, "bool"),
            Ty::Int => write!(out, "int"),
            Ty::String => write!(out, "string"),
            Ty::Strand => write!(out, "strand"),
            Ty::Tensor(shape) => match shape[..] {
                [] => write!(out, "real"),
                [size @ 2..=4] => write!(out, "vec{size}"),
                _ => write!(out, "tensor[{}]", list(shape)),
            },
            Ty::Fixed(_, 0) => write!(out, "{{}}"),
            Ty::Fixed(element, length) => write!(out, "{element}[{length}]"),
            Ty::Dynamic(element) => write!(out, "{element}[]"),
            Ty::Image { dimension, shape } => write!(out, "image({dimension})[{}]", list(shape)),
            Ty::Kernel { continuity } => write!(out, "kernel#{continuity}"),
            Ty::Field { continuity: SMOOTH, dimension, shape } => {
                write!(out, "field({dimension})[{}]", list(shape))
            }
            Ty::Field { continuity, dimension, shape } => {
                write!(out, "field#{continuity}({dimension})[{}]", list(shape))
            }
        }
    }
}
