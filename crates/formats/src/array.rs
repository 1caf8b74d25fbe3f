//! The type and shape of an array, and conversions of its elements.

use std::borrow::Cow;
use std::fmt;
use std::io;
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

type Convert = dyn Fn(&[u8], &mut [u8]) + Send + Sync;

/// A conversion of every element of an array, which may change its size.
pub struct Recode {
    from: usize,
    to: usize,
    convert: Box<Convert>,
}

impl Recode {
    /// `convert` turns an element of `from` bytes into one of `to` bytes. Neither size is zero.
    pub fn new(
        from: usize,
        to: usize,
        convert: impl Fn(&[u8], &mut [u8]) + Send + Sync + 'static,
    ) -> Self {
        Self { from, to, convert: Box::new(convert) }
    }

    /// The size that `bytes` have once they are converted.
    pub fn size_after(&self, bytes: usize) -> usize {
        (bytes / self.from).saturating_mul(self.to)
    }

    /// One conversion and then another, where `None` changes nothing.
    pub fn chain(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(first), Some(second)) => {
                Some(Self::new(first.from, second.to, move |from, to| {
                    let mut between = vec![0; first.to];
                    first.apply(from, &mut between);
                    second.apply(&between, to);
                }))
            }
            (first, second) => first.or(second),
        }
    }

    pub fn convert<'a>(recode: &Option<Self>, source: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(recode) = recode else { return source.into() };
        let mut target = vec![0; recode.size_after(source.len())];
        recode.apply(source, &mut target);
        target.into()
    }

    /// Converts each element of `source` over the one in its place in `target`.
    pub fn apply(&self, source: &[u8], target: &mut [u8]) {
        for (from, to) in source.chunks_exact(self.from).zip(target.chunks_exact_mut(self.to)) {
            (self.convert)(from, to);
        }
    }

    /// Fills `target` with the conversion of what `read` writes. Unless elements shrink, that is
    /// written into `target` itself and spread out from the end.
    pub(crate) fn fill(
        &self,
        target: &mut [u8],
        read: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let count = target.len() / self.to;
        if self.from > self.to {
            let mut source = zeroed(count * self.from)?;
            return read(&mut source).map(|()| self.apply(&source, target));
        }
        read(&mut target[..count * self.from])?;
        let batch = PART_BYTES.div_ceil(self.from);
        for start in (0..count).step_by(batch).rev() {
            let end = count.min(start + batch);
            let source = target[start * self.from..end * self.from].to_vec();
            self.apply(&source, &mut target[start * self.to..end * self.to]);
        }
        Ok(())
    }
}

/// Room for a file's data, whose size only its header vouches for.
pub(crate) fn zeroed(bytes: usize) -> io::Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes).map_err(|()| io::ErrorKind::OutOfMemory.into())
}

/// How much is converted at a time.
pub(crate) const PART_BYTES: usize = 1 << 18;

/// An array to be written: `bytes`, converted on the way if need be, are what `header` describes.
pub struct Array<'a> {
    pub header: Header,
    pub bytes: &'a [u8],
    pub recode: Option<Recode>,
}

impl Array<'_> {
    /// A range of the converted bytes that splits no element.
    pub(crate) fn part<'a>(&'a self, range: Range<usize>, spare: &'a mut Vec<u8>) -> &'a [u8] {
        let Some(recode) = &self.recode else { return &self.bytes[range] };
        spare.resize(range.len(), 0);
        recode.apply(&self.bytes[range.start / recode.to * recode.from..], spare);
        spare
    }

    /// Hands the converted bytes to `take`, a part at a time.
    pub fn for_each_part<E>(&self, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let Some(recode) = &self.recode else { return take(self.bytes) };
        let (size, step) = (self.header.size(), PART_BYTES.next_multiple_of(recode.to));
        let mut spare = Vec::new();
        (0..size)
            .step_by(step)
            .try_for_each(|at| take(self.part(at..size.min(at + step), &mut spare)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_grow_in_place_across_batches() {
        let widen = Recode::new(1, 4, |from, to| to.copy_from_slice(&[from[0], 0, 0, 7]));
        let mut target = vec![0xff; 4 * (PART_BYTES + 3)];
        let count_up = |bytes: &mut [u8]| {
            bytes.iter_mut().enumerate().for_each(|(at, byte)| *byte = (at % 251) as u8);
            Ok(())
        };
        widen.fill(&mut target, count_up).unwrap();
        assert!(target.chunks(4).enumerate().all(|(at, word)| word == [(at % 251) as u8, 0, 0, 7]));
    }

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
