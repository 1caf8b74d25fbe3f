//! The type and shape of an array.

use std::fmt;
use std::ops::Range;

/// A number as NumPy stores it, so a `Bool` is one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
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

impl Scalar {
    pub const ALL: [Scalar; 12] = {
        use Scalar::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };

    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// NumPy's word for this kind of number.
    pub(crate) fn family(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => "int",
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => "uint",
            Self::F16 | Self::F32 | Self::F64 => "float",
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => out.write_str(self.family()),
            _ => write!(out, "{}{}", self.family(), 8 * self.size()),
        }
    }
}

/// The type of an array's items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dtype {
    Scalar(Scalar),
    /// NumPy's structured type. Its fields are in order of offset and do not overlap.
    Record {
        size: usize,
        fields: Vec<Field>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub content: Header,
}

/// Numbers of one type that lie side by side in an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub offset: usize,
    pub scalar: Scalar,
    pub count: usize,
}

impl Dtype {
    /// In bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Record { size, .. } => *size,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = match self {
            Self::Scalar(scalar) => return scalar.fmt(out),
            Self::Record { fields, .. } => fields.iter().map(|Field { name, content, .. }| {
                let axes: String = content.shape.iter().map(|axis| format!("[{axis}]")).collect();
                format!("{name}: {}{axes}", content.dtype)
            }),
        };
        write!(out, "{{{}}}", fields.collect::<Vec<_>>().join(", "))
    }
}

/// An array's type and shape. The last axis varies fastest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

impl Header {
    pub fn new(scalar: Scalar, shape: impl Into<Vec<usize>>) -> Self {
        Self { dtype: Dtype::Scalar(scalar), shape: shape.into() }
    }

    /// The number of items. It saturates, so a wild shape is merely too large for any memory.
    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &axis| count.saturating_mul(axis))
    }

    /// In bytes. It saturates too.
    pub fn size(&self) -> usize {
        self.count().saturating_mul(self.dtype.size())
    }

    /// Every number of the array, in as few runs as will hold them.
    pub fn runs(&self) -> Vec<Run> {
        let (size, fields) = match &self.dtype {
            _ if self.size() == 0 => return Vec::new(),
            &Dtype::Scalar(scalar) => return vec![Run { offset: 0, scalar, count: self.count() }],
            Dtype::Record { size, fields } => (size, fields),
        };
        let shifted = |run: Run, by: usize| Run { offset: run.offset + by, ..run };
        let item: Vec<Run> = (fields.iter())
            .flat_map(|field| field.content.runs().into_iter().map(|r| shifted(r, field.offset)))
            .collect();
        let mut runs: Vec<Run> = Vec::new();
        for index in 0..self.count() {
            for run in item.iter().map(|&run| shifted(run, index * size)) {
                match runs.last_mut() {
                    Some(last) if last.scalar == run.scalar && last.bytes().end == run.offset => {
                        last.count += run.count;
                    }
                    _ => runs.push(run),
                }
            }
        }
        runs
    }

    /// The shape as Python writes a tuple.
    pub fn shape_text(&self) -> String {
        let axes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        format!("({}{})", axes.join(", "), if axes.len() == 1 { "," } else { "" })
    }
}

impl fmt::Display for Header {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of shape {}", self.dtype, self.shape_text())
    }
}

impl Run {
    pub fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.count * self.scalar.size()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_across_fields_and_items_but_not_padding() {
        let field = |offset, count| Field {
            name: String::new(),
            offset,
            content: Header::new(Scalar::F32, [count]),
        };
        let dtype =
            Dtype::Record { size: 20, fields: vec![field(0, 2), field(8, 1), field(16, 1)] };
        let runs = Header { dtype, shape: vec![2] }.runs();
        let found: Vec<_> = runs.iter().map(|run| (run.offset, run.count)).collect();
        assert_eq!(found, [(0, 3), (16, 4), (36, 1)]);
    }
}
