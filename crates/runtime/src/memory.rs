//! The host memory behind a buffer.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use memmap2::{MmapMut, MmapRaw};

use crate::Error;

const LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// From this size on, memory is mapped. Below it, a huge page would be mostly waste.
const LARGE: usize = HUGE_PAGE / 2;
/// The most that is kept for [`Memory::unwritten`].
const MOST_SPARE: usize = 256 << 20;

/// Bytes that keep their address for as long as they live, however the value is moved.
pub struct Memory {
    start: NonNull<u8>,
    len: usize,
    owner: Owner,
}

/// What frees the bytes. Nothing reaches them through it.
#[derive(Default)]
struct Owner {
    _heap: Vec<u8>,
    _mapping: Option<MmapRaw>,
    is_reusable: bool,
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

    /// Bytes that start on a cache line, and may hold what earlier ones from here did. Fresh pages
    /// take longer to clear than many programs take to run, so large blocks are kept for reuse.
    pub fn unwritten(len: usize) -> Result<Self, Error> {
        let kept = spares().and_then(|mut spares| {
            let at = spares.iter().rposition(|spare| spare.len == len)?;
            Some(spares.remove(at))
        });
        let mut memory = kept.map_or_else(|| Self::zeroed(len), Ok)?;
        memory.owner.is_reusable = (LARGE..=MOST_SPARE).contains(&len);
        Ok(memory)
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
        Self { start, len, owner: Owner::default() }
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
        Some(Self { start, len, owner: Owner { _heap: block, ..Owner::default() } })
    }

    fn mapped(len: usize) -> Option<Self> {
        spares().into_iter().for_each(|mut spares| make_room(&mut spares, len));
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
        Some(Self { start, len, owner: Owner { _mapping: Some(block), ..Owner::default() } })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(mut spares) = self.owner.is_reusable.then(spares).flatten() {
            let owner = Owner { is_reusable: false, ..std::mem::take(&mut self.owner) };
            spares.push(Memory { owner, ..*self });
            let total: usize = spares.iter().map(|spare| spare.len).sum();
            make_room(&mut spares, total.saturating_sub(MOST_SPARE));
        }
    }
}

/// The blocks that are kept, oldest first. Nobody waits for them, so a fork cannot deadlock here.
fn spares() -> Option<MutexGuard<'static, Vec<Memory>>> {
    static SPARES: Mutex<Vec<Memory>> = Mutex::new(Vec::new());
    SPARES.try_lock().ok()
}

/// Frees the oldest spares until that makes up for some bytes, so that they do not add to a peak.
fn make_room(spares: &mut Vec<Memory>, mut bytes: usize) {
    while bytes > 0 && !spares.is_empty() {
        bytes = bytes.saturating_sub(spares.remove(0).len);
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
    fn only_unwritten_memory_is_reused() {
        let len = LARGE + 12345;
        // Another test may take the spare away, by holding the list or by asking for room.
        let is_reused = (0..100).any(|_| {
            Memory::unwritten(len).unwrap().fill(7);
            Memory::unwritten(len).unwrap()[0] == 7
        });
        assert!(is_reused);
        assert!(*Memory::zeroed(len).unwrap() == *vec![0; len]);
    }

    #[test]
    fn too_much_is_an_error() {
        assert!(matches!(Memory::zeroed(1 << 60), Err(Error::OutOfMemory(_))));
        assert!(matches!(Memory::zeroed(usize::MAX), Err(Error::OutOfMemory(_))));
    }
}
