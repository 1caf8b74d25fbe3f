//! The types of generated programs: their names, their layout, and telling values for them.

use std::fmt;
use std::rc::Rc;

use fastrand::Rng;
use half::f16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// Of this many bits.
    Int(u32),
    Uint(u32),
    Float(u32),
}

const AWKWARD_FLOATS: [f64; 12] = [
    -0.0,
    0.5,
    -2.5,
    65504.0,
    2147483648.0,
    -4294967296.0,
    1e19,
    1e-6,
    1e-40,
    3e38,
    f64::NEG_INFINITY,
    f64::NAN,
];

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Scalar::Bool => 4,
            Scalar::Int(bits) | Scalar::Uint(bits) | Scalar::Float(bits) => bits as usize / 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Scalar::Int(_) | Scalar::Uint(_))
    }

    /// The value of some bits, if this is a float.
    pub fn float_value(self, bits: u64) -> Option<f64> {
        match self {
            Scalar::Float(16) => Some(f16::from_bits(bits as u16).into()),
            Scalar::Float(32) => Some(f32::from_bits(bits as u32).into()),
            Scalar::Float(_) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The bits of a float of this size. A half is rounded by way of an `f32`.
    pub fn float_bits(self, value: f64) -> u64 {
        match self.size() {
            2 => f16::from_f32(value as f32).to_bits().into(),
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.float_value(bits).is_some_and(f64::is_nan)
    }

    /// The bits of a value: mostly a small one, and now and then one at an edge.
    pub fn draw(self, rng: &mut Rng) -> u64 {
        let width = 8 * self.size() as u32;
        let bits = match (self, rng.u8(..10)) {
            (Scalar::Bool, _) => rng.u64(..2),
            (Scalar::Float(_), _) => self.float_bits(draw_float(rng)),
            (_, 0) => rng.u64(..),
            (_, 1) => (1u64 << (width - 1)) - rng.u64(..2),
            (_, 2) => (1u64 << rng.u32(..width)) - rng.u64(..2),
            (_, 3) => rng.u64(1..5).wrapping_neg(),
            (_, 4) => rng.u64(..100),
            _ => rng.u64(..9),
        };
        bits & u64::MAX >> (64 - width)
    }

    pub fn literal(self, rng: &mut Rng) -> String {
        match self {
            Scalar::Bool => rng.bool().to_string(),
            Scalar::Uint(32) => format!("{}u", self.draw(rng)),
            Scalar::Int(64) | Scalar::Uint(64) => format!("{self}({}ull)", self.draw(rng)),
            Scalar::Int(_) | Scalar::Uint(_) => match self.draw(rng) {
                small @ ..100 if self == Scalar::Int(32) => small.to_string(),
                bits => format!("{self}({bits}u)"),
            },
            Scalar::Float(_) => match draw_float(rng) as f32 {
                value if value.is_finite() => format!("{self}({value:?})"),
                value => format!("{self}(asfloat({:#x}u))", value.to_bits()),
            },
        }
    }
}

fn draw_float(rng: &mut Rng) -> f64 {
    match rng.u8(..12) {
        0 => AWKWARD_FLOATS[rng.usize(..AWKWARD_FLOATS.len())],
        1..5 => rng.i32(-4..9).into(),
        5 => (rng.f64() - 0.5) * 1e4,
        6 | 7 => f64::from(rng.i32(-4..9)) + 0.5,
        _ => (rng.f64() - 0.3) * 4.0,
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool => write!(out, "bool"),
            Scalar::Int(32) => write!(out, "int"),
            Scalar::Uint(32) => write!(out, "uint"),
            Scalar::Int(bits) => write!(out, "int{bits}_t"),
            Scalar::Uint(bits) => write!(out, "uint{bits}_t"),
            Scalar::Float(16) => write!(out, "half"),
            Scalar::Float(32) => write!(out, "float"),
            Scalar::Float(_) => write!(out, "double"),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Ty {
    Scalar(Scalar),
    Vector(Scalar, usize),
    Matrix(Scalar, usize, usize),
    Array(Rc<Ty>, usize),
    /// `S` and a number, with fields `f0`, `f1` and so on.
    Struct(usize, Rc<[Ty]>),
    /// The program's one interface, `IStep`. It is never in a buffer.
    Interface,
    /// An `NDArray`, with its shape.
    Whole(Scalar, Vec<usize>),
}

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(Scalar::Bool);
    pub const INT: Ty = Ty::Scalar(Scalar::Int(32));
    pub const UINT: Ty = Ty::Scalar(Scalar::Uint(32));
    pub const FLOAT: Ty = Ty::Scalar(Scalar::Float(32));

    /// The scalar of a scalar, vector or matrix.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Ty::Scalar(scalar) | Ty::Vector(scalar, _) | Ty::Matrix(scalar, ..) => Some(scalar),
            _ => None,
        }
    }

    /// The same shape, of another scalar.
    pub fn with(&self, scalar: Scalar) -> Ty {
        match *self {
            Ty::Vector(_, count) => Ty::Vector(scalar, count),
            Ty::Matrix(_, rows, columns) => Ty::Matrix(scalar, rows, columns),
            _ => Ty::Scalar(scalar),
        }
    }

    /// In their order in memory.
    pub fn members(&self) -> Vec<Ty> {
        match self {
            Ty::Scalar(_) | Ty::Interface | Ty::Whole(..) => Vec::new(),
            Ty::Vector(scalar, count) => vec![Ty::Scalar(*scalar); *count],
            Ty::Matrix(scalar, rows, columns) => vec![Ty::Vector(*scalar, *columns); *rows],
            Ty::Array(element, count) => vec![(**element).clone(); *count],
            Ty::Struct(_, fields) => fields.to_vec(),
        }
    }

    pub fn holds(&self, part: &Ty) -> bool {
        self == part || self.members().iter().any(|member| member.holds(part))
    }

    pub fn layout(&self) -> Layout {
        if let Ty::Scalar(scalar) = *self {
            return Layout {
                scalars: vec![(0, scalar)],
                size: scalar.size(),
                align: scalar.size(),
            };
        }
        let mut whole = Layout { scalars: Vec::new(), size: 0, align: 1 };
        for member in self.members().iter().map(Ty::layout) {
            let start = whole.size.next_multiple_of(member.align);
            whole.scalars.extend(member.scalars.iter().map(|&(at, scalar)| (start + at, scalar)));
            (whole.size, whole.align) = (start + member.size, whole.align.max(member.align));
        }
        Layout { size: whole.size.next_multiple_of(whole.align), ..whole }
    }

    /// The bytes of this many telling values.
    pub fn draw(&self, count: usize, rng: &mut Rng) -> Vec<u8> {
        let layout = self.layout();
        let mut bytes = vec![0; layout.size * count];
        for item in bytes.chunks_mut(layout.size) {
            for &(offset, scalar) in &layout.scalars {
                let value = scalar.draw(rng).to_le_bytes();
                item[offset..][..scalar.size()].copy_from_slice(&value[..scalar.size()]);
            }
        }
        bytes
    }

    /// The simplest expression of this type.
    pub fn plain_value(&self) -> String {
        match self {
            Ty::Interface => "pick(0u, 0u)".into(),
            Ty::Whole(scalar, shape) => {
                let sizes: String = shape.iter().map(|size| format!("{size}, ")).collect();
                format!("full({sizes}{scalar}(1))")
            }
            _ if self.scalar().is_some() => format!("{self}(1)"),
            _ => format!("(({self})0)"),
        }
    }
}

/// A type's natural layout.
pub struct Layout {
    /// Each with its offset.
    pub scalars: Vec<(usize, Scalar)>,
    pub size: usize,
    align: usize,
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Scalar(scalar) => write!(out, "{scalar}"),
            Ty::Vector(scalar, count) => write!(out, "{scalar}{count}"),
            Ty::Matrix(scalar, rows, columns) => write!(out, "{scalar}{rows}x{columns}"),
            Ty::Array(element, count) => write!(out, "Array<{element}, {count}>"),
            Ty::Struct(number, _) => write!(out, "S{number}"),
            Ty::Interface => write!(out, "IStep"),
            Ty::Whole(scalar, shape) => write!(out, "NDArray<{scalar}, {}>", shape.len()),
        }
    }
}
