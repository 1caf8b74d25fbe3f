//! Converts the elements of an array on their way from a file or to one, a part at a time.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use crate::Header;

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
}
