//! Devices that have their own memory: CUDA and wgpu.
//!
//! A kernel on either is told about its launch by one block, in rows of 16 bytes: the first group
//! of the grid that is running; the launch's groups and its number of buffers; the uniforms; and a
//! row for each buffer.

#[cfg(feature = "cuda")]
pub mod cuda;
#[cfg(feature = "wgpu")]
pub mod wgpu;

const ROW: usize = 16;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Why there is no such device, and the remedy.
    #[error("{0}")]
    Unavailable(String),
    #[error("the device is out of memory")]
    OutOfMemory,
    #[error("the adapter allows {0} bytes")]
    TooLarge(u64),
    #[error("the device failed: {0}")]
    Failed(String),
}

/// Every call returns once the device has done what it asks.
pub trait Gpu: Send + Sync + 'static {
    type Buffer: Send + Sync;
    type Kernel;

    /// Memory that holds anything until it is uploaded to.
    fn allocate(&self, bytes: usize) -> Result<Self::Buffer, Error>;

    /// Writes from `offset` on. The bytes must lie within the buffer, as for `download`.
    fn upload(&self, buffer: &Self::Buffer, offset: usize, bytes: &[u8]) -> Result<(), Error>;

    fn download(&self, buffer: &Self::Buffer, offset: usize, bytes: &mut [u8])
    -> Result<(), Error>;

    fn launch(&self, kernel: &Self::Kernel, launch: &Launch<'_, Self::Buffer>)
    -> Result<(), Error>;
}

pub struct Launch<'a, Buffer> {
    pub groups: [u32; 3],
    pub uniforms: &'a [u8],
    /// By slot. One buffer may be in several.
    pub buffers: &'a [&'a Buffer],
}

/// As many of a launch's groups as a device runs at once.
#[derive(Debug, PartialEq, Eq)]
pub struct Grid {
    pub first: [u32; 3],
    pub groups: [u32; 3],
}

impl Grid {
    /// The first row of the launch block.
    pub fn row(&self) -> [u8; ROW] {
        let [x, y, z] = self.first;
        bytemuck::cast([x, y, z, 0])
    }
}

impl<Buffer> Launch<'_, Buffer> {
    /// The launch block, for the first grid.
    pub fn block(&self, uniform_rows: u32, buffers: impl Iterator<Item = [u8; ROW]>) -> Vec<u8> {
        let [x, y, z] = self.groups;
        let header = [0, 0, 0, 0, x, y, z, self.buffers.len() as u32];
        let mut block = [bytemuck::cast_slice(&header), self.uniforms].concat();
        block.resize((2 + uniform_rows as usize) * ROW, 0);
        block.extend(buffers.flatten());
        block
    }

    /// Cuts the launch into grids with at most so many groups on each axis.
    pub fn grids(&self, most: [u32; 3]) -> impl Iterator<Item = Grid> + use<Buffer> {
        let groups = self.groups;
        let starts = move |axis: usize| (0..groups[axis]).step_by(most[axis] as usize);
        let rows = starts(2).flat_map(move |z| starts(1).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| starts(0).map(move |x| [x, y, z])).map(move |first| Grid {
            first,
            groups: [0, 1, 2].map(|axis| most[axis].min(groups[axis] - first[axis])),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_launch_is_cut_into_grids_that_cover_it() {
        let grids = |groups| Launch::<()> { groups, uniforms: &[], buffers: &[] }.grids([4, 2, 1]);
        let expected = [
            Grid { first: [0, 0, 0], groups: [4, 2, 1] },
            Grid { first: [4, 0, 0], groups: [1, 2, 1] },
            Grid { first: [0, 2, 0], groups: [4, 1, 1] },
            Grid { first: [4, 2, 0], groups: [1, 1, 1] },
        ];
        assert!(grids([5, 3, 1]).eq(expected));
        assert_eq!(grids([5, 0, 1]).count(), 0);
    }
}
