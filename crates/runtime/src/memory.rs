//! The host memory behind a buffer.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;

use crate::Error;

const LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// From this size on, memory is mapped. Below it, a huge page would be mostly waste.
const LARGE: usize = HUGE_PAGE / 2;

/// Bytes that start on a cache line. At least 64 bytes from their start can be read, however few
/// they are, so that a kernel may load from a safe address and then discard the result.
pub struct Memory {
    block: Block,
    start: usize,
    len: usize,
}

enum Block {
    Heap(Box<[u8]>),
    Mapped(MmapMut),
}

impl Memory {
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let memory = if len < LARGE { Self::on_heap(len) } else { Self::mapped(len) };
        memory.ok_or(Error::OutOfMemory(len))
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self, Error> {
        let mut memory = Self::zeroed(bytes.len())?;
        memory.copy_from_slice(bytes);
        Ok(memory)
    }

    fn on_heap(len: usize) -> Option<Self> {
        let block: Box<[u8]> = bytemuck::try_zeroed_slice_box(len + 2 * LINE).ok()?;
        Some(Self { start: block.as_ptr().align_offset(LINE), block: Block::Heap(block), len })
    }

    fn mapped(len: usize) -> Option<Self> {
        let offset = next_stagger();
        let pages = len.checked_add(offset)?.checked_next_multiple_of(HUGE_PAGE)?;
        let block = MmapMut::map_anon(pages.checked_add(HUGE_PAGE)?).ok()?;
        let first_page = block.as_ptr().align_offset(HUGE_PAGE);
        // A last page that is mostly empty stays small. Without huge pages all is merely slower.
        #[cfg(target_os = "linux")]
        let _ = block.advise_range(
            memmap2::Advice::HugePage,
            first_page,
            (offset + len + LARGE) / HUGE_PAGE * HUGE_PAGE,
        );
        Some(Self { start: first_page + offset, block: Block::Mapped(block), len })
    }
}

/// Buffers that start at one offset in their pages compete for cache sets, and a load from one is
/// taken to depend on a store to another. Steps near the golden section of 4 KiB keep them apart.
fn next_stagger() -> usize {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    MADE.fetch_add(1, Ordering::Relaxed) % 32 * (4096 + 25 * LINE)
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let block: &[u8] = match &self.block {
            Block::Heap(block) => block,
            Block::Mapped(block) => block,
        };
        &block[self.start..][..self.len]
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        let block: &mut [u8] = match &mut self.block {
            Block::Heap(block) => block,
            Block::Mapped(block) => block,
        };
        &mut block[self.start..][..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_aligned_and_zero() {
        for len in [0, 1, 1000, LARGE, 3 * HUGE_PAGE + 5] {
            let memory = Memory::zeroed(len).unwrap();
            assert_eq!((memory.len(), memory.as_ptr() as usize % LINE), (len, 0));
            assert!(*memory == *vec![0; len]);
        }
    }

    #[test]
    fn large_blocks_start_at_different_offsets() {
        let [a, b] = [(); 2].map(|()| Memory::zeroed(LARGE).unwrap());
        assert_ne!(a.as_ptr() as usize % 4096, b.as_ptr() as usize % 4096);
    }

    #[test]
    fn too_much_is_an_error() {
        assert!(matches!(Memory::zeroed(1 << 60), Err(Error::OutOfMemory(_))));
        assert!(matches!(Memory::zeroed(usize::MAX), Err(Error::OutOfMemory(_))));
    }
}
