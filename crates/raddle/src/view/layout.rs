//! Where the items of a strided array lie, in bytes from the first.

use std::ops::Range;

use smallvec::SmallVec;

use crate::buffer::intersection;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Layout {
    item: usize,
    shape: SmallVec<[usize; 4]>,
    strides: SmallVec<[isize; 4]>,
}

impl Layout {
    #[inline]
    pub fn new(item: usize, shape: &[usize], strides: &[isize]) -> Self {
        assert_eq!(shape.len(), strides.len(), "each axis has a stride");
        Self { item, shape: short(shape), strides: short(strides) }
    }

    /// Items end to end, with the last axis fastest.
    #[inline]
    pub fn dense(item: usize, shape: &[usize]) -> Self {
        let stride = |axis: usize| bytes_of(item, &shape[axis + 1..]) as isize;
        Self {
            item,
            shape: shape.iter().copied().collect(),
            strides: (0..shape.len()).map(stride).collect(),
        }
    }

    /// Takes each item as so many smaller ones, along a new last axis.
    pub fn split_items(&mut self, count: usize) {
        self.item /= count;
        self.shape.push(count);
        self.strides.push(self.item as isize);
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The bytes of all items. It saturates, so a wild shape is merely too large for any memory.
    #[inline]
    pub fn size(&self) -> usize {
        bytes_of(self.item, &self.shape)
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        self.runs().0 == 0 || self.size() == 0
    }

    /// How many axes are left once the last ones are taken as one run of bytes, and its length.
    #[inline]
    fn runs(&self) -> (usize, usize) {
        let (mut axes, mut run) = (self.shape.len(), self.item);
        while axes > 0 && (self.shape[axes - 1] == 1 || self.strides[axes - 1] == run as isize) {
            axes -= 1;
            run = run.saturating_mul(self.shape[axes]);
        }
        (axes, run)
    }

    /// Gives each run of bytes in order: its offset, its position among the items' bytes, and its length.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(isize, usize, usize)) {
        // A copy whose length is a constant is one instruction.
        match self.runs() {
            _ if self.size() == 0 => {}
            (axes, 1) => self.walk(axes, |offset, index| visit(offset, index, 1)),
            (axes, 4) => self.walk(axes, |offset, index| visit(offset, index * 4, 4)),
            (axes, 8) => self.walk(axes, |offset, index| visit(offset, index * 8, 8)),
            (axes, run) => self.walk(axes, |offset, index| visit(offset, index * run, run)),
        }
    }

    /// Gives the offset and the number of each place along the first few axes.
    #[inline]
    fn walk(&self, axes: usize, mut visit: impl FnMut(isize, usize)) {
        let Some(last) = axes.checked_sub(1) else { return visit(0, 0) };
        let (columns, step) = (self.shape[last], self.strides[last]);
        for row in 0..self.shape[..last].iter().product() {
            let (mut start, mut rest) = (0, row);
            for (&size, &stride) in self.shape[..last].iter().zip(&self.strides[..last]).rev() {
                (start, rest) = (start + (rest % size) as isize * stride, rest / size);
            }
            (0..columns).for_each(|at| visit(start + at as isize * step, row * columns + at));
        }
    }

    /// Whether two items may share a byte: some axis steps less far than the finer ones reach.
    pub fn may_overlap_itself(&self) -> bool {
        let axes = self.strides.iter().map(|stride| stride.unsigned_abs()).zip(&self.shape);
        let mut axes: SmallVec<[_; 4]> = axes.filter(|&(_, &size)| size > 1).collect();
        axes.sort_unstable();
        let step = |reach: usize, &(stride, size): &(usize, &usize)| {
            (stride >= reach).then(|| reach + stride * (size - 1))
        };
        self.size() > 0 && axes.iter().try_fold(self.item, step).is_none()
    }

    /// The addresses from its lowest byte to its highest, if its first item is at `start`.
    fn span(&self, start: usize) -> Range<usize> {
        if self.size() == 0 {
            return 0..0;
        }
        let reaches =
            self.shape.iter().zip(&self.strides).map(|(&n, stride)| (n as isize - 1) * stride);
        let (below, above) = reaches.fold((0, 0), |(a, b), far| (a + far.min(0), b + far.max(0)));
        start.wrapping_add_signed(below)..start.wrapping_add_signed(above) + self.item
    }

    /// Whether two arrays have a byte in common. Those that interleave, as columns do, have none.
    pub fn meets(&self, start: usize, other: &Self, other_start: usize) -> bool {
        let common = intersection(self.span(start), other.span(other_start));
        if common.is_empty() || self.is_dense() && other.is_dense() {
            return !common.is_empty();
        }
        let bits = |start: usize, offset: isize, bytes: usize| {
            let (first, lowest) = (start.wrapping_add_signed(offset), common.start);
            let run = intersection(first..first + bytes, common.clone());
            run.map(move |address| ((address - lowest) / 8, 1u8 << ((address - lowest) % 8)))
        };
        let (mut taken, mut meets) = (vec![0; common.len().div_ceil(8)], false);
        self.for_each_run(|offset, _, bytes| {
            bits(start, offset, bytes).for_each(|(byte, bit)| taken[byte] |= bit);
        });
        other.for_each_run(|offset, _, bytes| {
            meets |= bits(other_start, offset, bytes).any(|(byte, bit)| taken[byte] & bit != 0);
        });
        meets
    }
}

/// A call of `memcpy` would cost more than these few words.
#[inline]
fn short<T: Copy + Default>(items: &[T]) -> SmallVec<[T; 4]> {
    let padded = std::array::from_fn(|at| items.get(at).copied().unwrap_or_default());
    if items.len() <= 4 { SmallVec::from_buf_and_len(padded, items.len()) } else { items.into() }
}

#[inline]
fn bytes_of(item: usize, shape: &[usize]) -> usize {
    shape.iter().fold(item, |bytes, &axis| bytes.saturating_mul(axis))
}
