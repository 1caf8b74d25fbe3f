//! Takes an array as samples in space: which axes are spatial, and where the samples lie.

use half::f16;

use crate::recode::zeroed;
use crate::{Dtype, Error, Header, Reader, Recode, Scalar, invalid};

/// What a file says about where its samples lie.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Geometry {
    /// Fastest first. Empty if it says nothing.
    pub axes: Vec<Axis>,
    pub origin: Option<Vec<f64>>,
    /// A stored number `x` stands for `slope * x + intercept`.
    pub slope_and_intercept: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Axis {
    /// The step in space from one sample to the next.
    pub direction: Option<Vec<f64>>,
    /// Without a direction: the step along this axis alone, and the place of the first sample.
    pub spacing: Option<f64>,
    pub start: f64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Unknown,
    Space,
    Components,
    /// For each entry of a matrix, row by row, the component that holds it.
    Matrix(&'static [usize]),
}

/// An array as an image, whose samples each have the same number of components.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Fastest first.
    pub sizes: Vec<usize>,
    /// The position of the first sample.
    pub origin: Vec<f64>,
    /// For each axis, the step from one sample to the next.
    pub directions: Vec<Vec<f64>>,
    /// How far apart the file has neighbours along each axis, and where it has each component.
    strides: Vec<usize>,
    components: Vec<usize>,
}

impl Grid {
    /// The numbers in all its samples.
    pub fn count(&self) -> usize {
        self.sizes.iter().fold(self.components.len(), |count, &size| count.saturating_mul(size))
    }
}

/// An axis, with its size and stride.
type Placed<'a> = (&'a Axis, usize, usize);

impl Reader {
    /// The file as an image of some dimension, or why it is none.
    pub fn grid(&self, dimension: usize, components: usize) -> Result<Grid, String> {
        let (geometry, shape, unknown) = (self.geometry(), &self.header().shape, Axis::default());
        let mut axes: Vec<Placed> = Vec::new();
        for (at, &size) in shape.iter().rev().enumerate() {
            let stride = axes.last().map_or(1, |&(_, size, stride)| size.saturating_mul(stride));
            axes.push((geometry.axes.get(at).unwrap_or(&unknown), size, stride));
        }
        let sizes = || axes.iter().map(|axis| axis.1.to_string()).collect::<Vec<_>>().join(" ");
        if shape.contains(&0) {
            return Err(format!("its sizes are {}, so it has no samples", sizes()));
        }
        let (space, rest) = split(&axes, dimension, components);
        if space.len() != dimension {
            let found = space.len();
            return Err(format!(
                "its dimension in space is {found}, not {dimension} (sizes {})",
                sizes()
            ));
        }
        let offsets = component_offsets(&rest, components).ok_or_else(|| {
            let found: usize = rest.iter().map(|axis| axis.1).product();
            format!("its sizes {} give each sample {found} component(s), not {components}", sizes())
        })?;
        let (origin, directions) = frame(&space, geometry.origin.as_deref())?;
        let (sizes, strides) = space.iter().map(|&(_, size, stride)| (size, stride)).unzip();
        Ok(Grid { sizes, origin, directions, strides, components: offsets })
    }

    /// Reads every number, converted to a type. `target` must be just large enough.
    pub fn read_as(self, to: Scalar, target: &mut [u8]) -> Result<(), Error> {
        let Dtype::Scalar(from) = self.header().dtype else {
            return Err(self.failure(invalid("it holds records, not plain numbers")));
        };
        let line = self.geometry().slope_and_intercept;
        if from == to && line.is_none() {
            return self.read_into(target);
        }
        let convert = Recode::new(from.size(), to.size(), move |source, target| {
            let number = from.decode(source);
            to.encode(line.map_or(number, |(slope, intercept)| slope * number + intercept), target);
        });
        self.read_recoded(&convert, target)
    }

    /// As [`Reader::read_as`], with each sample's components together.
    pub fn read_grid(self, grid: &Grid, to: Scalar, target: &mut [u8]) -> Result<(), Error> {
        let (count, size) = (self.header().count(), to.size());
        if grid.count() == count && grid.components.iter().copied().eq(0..grid.components.len()) {
            return self.read_as(to, target);
        }
        let mut stored = zeroed(count * size).map_err(|cause| self.failure(cause))?;
        self.read_as(to, &mut stored)?;
        for (mut index, sample) in target.chunks_exact_mut(grid.components.len() * size).enumerate()
        {
            let mut start = 0;
            for (size, stride) in grid.sizes.iter().zip(&grid.strides) {
                (start, index) = (start + index % size * stride, index / size);
            }
            for (number, offset) in sample.chunks_exact_mut(size).zip(&grid.components) {
                number.copy_from_slice(&stored[(start + offset) * size..][..size]);
            }
        }
        Ok(())
    }
}

/// The axes in space, and the others. Where the file does not say, components come first.
fn split<'a>(
    axes: &[Placed<'a>],
    dimension: usize,
    components: usize,
) -> (Vec<Placed<'a>>, Vec<Placed<'a>>) {
    let has_directions = axes.iter().any(|(axis, ..)| axis.direction.is_some());
    let (mut space, mut rest): (Vec<Placed>, Vec<Placed>) = axes.iter().partition(|(axis, ..)| {
        if has_directions {
            axis.direction.is_some()
        } else {
            matches!(axis.role, Role::Unknown | Role::Space)
        }
    });
    while space.len() > dimension {
        let held: usize = rest.iter().map(|axis| axis.1).product();
        let is_unknown =
            |(axis, ..): &Placed| axis.role == Role::Unknown && axis.direction.is_none();
        let spare = match space.iter().position(is_unknown) {
            Some(first) if held < components || space[first].1 == 1 => Some(first),
            _ => space.iter().rposition(|axis| axis.1 == 1),
        };
        let Some(spare) = spare else { break };
        rest.push(space.remove(spare));
    }
    rest.sort_by_key(|axis| axis.2);
    (space, rest)
}

fn component_offsets(axes: &[Placed], wanted: usize) -> Option<Vec<usize>> {
    let axes: Vec<_> = axes.iter().filter(|axis| axis.1 > 1).collect();
    if let [(Axis { role: Role::Matrix(entries), .. }, _, stride)] = axes[..]
        && entries.len() == wanted
    {
        return Some(entries.iter().map(|entry| entry * stride).collect());
    }
    (axes.iter().map(|axis| axis.1).product::<usize>() == wanted).then(|| {
        axes.iter().fold(vec![0], |inner, &&(_, size, stride)| {
            (0..size)
                .flat_map(|index| inner.iter().map(move |offset| index * stride + offset))
                .collect()
        })
    })
}

/// The origin and the directions. A slice of a larger space must lie along its first axes.
fn frame(space: &[Placed], origin: Option<&[f64]>) -> Result<(Vec<f64>, Vec<Vec<f64>>), String> {
    let dimension = space.len();
    let mut directions = Vec::new();
    for (at, (axis, ..)) in space.iter().enumerate() {
        let aligned =
            (0..dimension).map(|other| if other == at { axis.spacing.unwrap_or(1.0) } else { 0.0 });
        let mut direction = axis.direction.clone().unwrap_or_else(|| aligned.collect());
        if direction.len() < dimension || direction[dimension..].iter().any(|&part| part != 0.0) {
            let found = direction.len();
            return Err(format!("its space directions lie in {found} dimensions, not {dimension}"));
        }
        direction.truncate(dimension);
        directions.push(direction);
    }
    if !spans_space(&directions) {
        return Err(format!("its space directions or spacings {directions:?} do not span space"));
    }
    let start = |(at, (axis, ..)): (usize, &Placed)| {
        origin.and_then(|o| o.get(at)).map_or(axis.start, |&part| part)
    };
    let origin: Vec<_> = space.iter().enumerate().map(start).collect();
    match origin.iter().all(|part| part.is_finite()) {
        true => Ok((origin, directions)),
        false => Err(format!("its space origin is {origin:?}")),
    }
}

fn spans_space(directions: &[Vec<f64>]) -> bool {
    let unit = |direction: &Vec<f64>, part: usize| {
        direction[part] / direction.iter().map(|x| x * x).sum::<f64>().sqrt()
    };
    let entry =
        |row: usize, column: usize| match directions.get(row).filter(|_| column < directions.len())
        {
            Some(direction) => unit(direction, column),
            None => f64::from(row == column),
        };
    let term = |[i, j, k]: [usize; 3]| {
        entry(0, i) * (entry(1, j) * entry(2, k) - entry(1, k) * entry(2, j))
    };
    [[0, 1, 2], [1, 2, 0], [2, 0, 1]].map(term).iter().sum::<f64>().abs() > 1e-12
}

impl Scalar {
    /// The number that some little-endian bytes hold.
    pub fn decode(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * bytes.len();
        match self {
            Scalar::F16 => f16::from_bits(bits as u16).into(),
            Scalar::F32 => f32::from_bits(bits as u32).into(),
            Scalar::F64 => f64::from_bits(bits),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
                ((bits << spare) as i64 >> spare) as f64
            }
            _ => bits as f64,
        }
    }

    /// An integer takes the low bits of the number's whole part.
    pub fn encode(self, number: f64, bytes: &mut [u8]) {
        let bits = match self {
            Scalar::F16 => f16::from_f64(number).to_bits().into(),
            Scalar::F32 => (number as f32).to_bits().into(),
            Scalar::F64 => number.to_bits(),
            _ => number as i128 as u64,
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    }
}

/// The array whose sizes, fastest first, are these.
pub(crate) fn header_of(scalar: Scalar, sizes: &[usize]) -> Header {
    Header::new(scalar, sizes.iter().rev().copied().collect::<Vec<_>>())
}
