//! The size of a launch.

use crate::signature::Signature;
use crate::{Buffer, Error};

/// The size of a launch, on the axes x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This many groups.
    Groups([u64; 3]),
    /// Enough whole groups to cover these threads.
    Threads([u64; 3]),
    /// As [`Extent::Threads`], but a kernel that uses only the x of its ids gets them all along x.
    Elements([u64; 3]),
    /// As [`Extent::covering`] the first buffer or texture that the kernel may write, or one
    /// group if there is none.
    Output,
}

impl Extent {
    /// A thread for each element of an array. Its last axis is x, the one before that y, and all
    /// others together z.
    pub fn covering(shape: &[usize]) -> Self {
        let mut axes = shape.iter().rev().map(|&axis| axis as u64);
        let [x, y] = [axes.next(), axes.next()].map(|axis| axis.unwrap_or(1));
        Self::Elements([x, y, axes.fold(1, u64::saturating_mul)])
    }

    /// Indirect dispatch: the groups that three `uint`s in a buffer give, from a byte offset on.
    /// Of a buffer that is on a GPU, only those twelve bytes are fetched.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the buffer ends before them, and [`Error::Device`] if its GPU fails.
    pub fn groups_in(buffer: &Buffer, offset: usize) -> Result<Self, Error> {
        let mut groups = [0u32; 3];
        if offset.saturating_add(size_of_val(&groups)) > buffer.size() {
            return Err(Error::Input(format!(
                "a buffer of {} bytes has no three counts of groups at byte {offset}",
                buffer.size()
            )));
        }
        buffer.share().read_part(offset, bytemuck::cast_slice_mut(&mut groups))?;
        Ok(Self::Groups(groups.map(u64::from)))
    }

    /// The groups on each axis, where `output` gives the extent that [`Extent::Output`] stands for.
    #[inline]
    pub(crate) fn groups(
        self,
        signature: &Signature,
        output: impl FnOnce() -> Self,
    ) -> Result<[u32; 3], Error> {
        let extent = match if self == Self::Output { output() } else { self } {
            Self::Elements([x, y, z]) if signature.is_linear => {
                Self::Threads([x.saturating_mul(y).saturating_mul(z), 1, 1])
            }
            extent => extent,
        };
        let mut groups = [0; 3];
        for (axis, size) in signature.group_size.map(u64::from).into_iter().enumerate() {
            let count = match extent {
                Self::Groups(groups) => groups[axis],
                Self::Threads(threads) | Self::Elements(threads) => threads[axis].div_ceil(size),
                Self::Output => 1,
            };
            if count.saturating_mul(size) > u32::MAX.into() {
                return Err(Error::Input(format!(
                    "the launch is too large: {count} groups of {size} threads along {} have ids \
                     of more than 32 bits; spread them over the other axes",
                    ["x", "y", "z"][axis]
                )));
            }
            groups[axis] = count as u32;
        }
        Ok(groups)
    }
}
