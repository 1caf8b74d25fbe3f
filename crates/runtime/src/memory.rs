//! The host memory behind a buffer.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{MmapMut, MmapRaw};

use crate::Error;

const LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// From this size on, memory is mapped. Below it, a huge page would be mostly waste.
const LARGE: usize = HUGE_PAGE / 2;

/// Bytes that keep their address for as long as they live, however the value is moved.
pub struct Memory {
    start: NonNull<u8>,
    len: usize,
    _owner: Owner,
}

/// What frees the bytes. Nothing reaches them through it.
#[derive(Default)]
struct Owner {
    _heap: Vec<u8>,
    _mapping: Option<MmapRaw>,
}

// SAFETY: it stands for a slice of bytes, which it owns or has been lent.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    /// Zeros that start on a cache line.
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let memory = if len < LARGE { Self::on_heap(len) } else { Self::mapped(len) };
        memory.ok_or(Error::OutOfMemory(len))
    }

    /// A copy that starts on a cache line.
    pub fn copy_of(bytes: &[u8]) -> Result<Self, Error> {
        let mut memory = Self::zeroed(bytes.len())?;
        memory.copy_from_slice(bytes);
        Ok(memory)
    }

    /// Bytes that belong to someone else.
    ///
    /// # Safety
    ///
    /// They must stay valid while the result lives, and change only through it or through another
    /// such loan of which no slice is held at the time. If they are read-only, so is the result.
    pub unsafe fn lent(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len, _owner: Owner::default() }
    }

    /// Where the bytes are. Unlike a slice, it claims nothing about who else may reach them.
    pub fn address(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.len
    }

    fn on_heap(len: usize) -> Option<Self> {
        let mut block: Vec<u8> = bytemuck::try_zeroed_vec(len + LINE).ok()?;
        let first = block.as_mut_ptr();
        let start = NonNull::new(first.wrapping_add(first.align_offset(LINE)))?;
        Some(Self { start, len, _owner: Owner { _heap: block, _mapping: None } })
    }

    fn mapped(len: usize) -> Option<Self> {
        let offset = next_stagger();
        let pages = len.checked_add(offset)?.checked_next_multiple_of(HUGE_PAGE)?;
        let block = MmapRaw::from(MmapMut::map_anon(pages.checked_add(HUGE_PAGE)?).ok()?);
        let first_page = block.as_ptr().align_offset(HUGE_PAGE);
        // A last page that is mostly empty stays small. Without huge pages all is merely slower.
        #[cfg(target_os = "linux")]
        let _ = block.advise_range(
            memmap2::Advice::HugePage,
            first_page,
            (offset + len + LARGE) / HUGE_PAGE * HUGE_PAGE,
        );
        let start = NonNull::new(block.as_mut_ptr().wrapping_add(first_page + offset))?;
        Some(Self { start, len, _owner: Owner { _heap: Vec::new(), _mapping: Some(block) } })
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
        // SAFETY: the bytes lie within the owner's, or are as `lent` was promised.
        unsafe { slice::from_raw_parts(self.address(), self.len) }
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.address(), self.len) }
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
