//! The memories of one run of host code, by id, each with a count of its owners.

use crate::device::Backend;
use crate::table::Slot;
use crate::{Buffer, Error};

struct Entry {
    buffer: Buffer,
    owners: usize,
}

pub(super) struct Memories<'a> {
    backend: &'a dyn Backend,
    /// No memory, and then the program's buffers and its log's place. The rest are allocated.
    entries: Vec<Option<Entry>>,
    first_allocated: usize,
    /// The ids of those with no owner, which are kept for the next array of their size.
    spare: Vec<usize>,
    vacant: Vec<usize>,
}

impl<'a> Memories<'a> {
    pub fn new(backend: &'a dyn Backend, slots: &[Slot]) -> Result<Self, Error> {
        let mut entries = vec![Some(Entry { buffer: Buffer::zeroed(0)?, owners: 0 })];
        for slot in slots {
            entries.push(Some(Entry { buffer: slot.buffer.clone(), owners: 0 }));
        }
        Ok(Self {
            backend,
            first_allocated: entries.len(),
            entries,
            spare: Vec::new(),
            vacant: Vec::new(),
        })
    }

    pub fn get(&self, id: u32) -> &Buffer {
        let entry = self.entries.get(id as usize).and_then(Option::as_ref);
        &entry.or(self.entries[0].as_ref()).expect("no memory is never freed").buffer
    }

    fn allocated(&mut self, id: u32) -> Option<&mut Entry> {
        self.entries.get_mut(id as usize).filter(|_| id as usize >= self.first_allocated)?.as_mut()
    }

    pub fn allocate(&mut self, bytes: usize) -> Result<u32, Error> {
        let id = match self.spare.iter().rposition(|&id| self.get(id as u32).size() == bytes) {
            Some(at) => self.spare.swap_remove(at),
            None => {
                self.free_spares(bytes);
                let entry = Some(Entry { buffer: self.backend.allocate(bytes)?, owners: 0 });
                let id = self.vacant.pop().unwrap_or(self.entries.len());
                self.entries.resize_with(self.entries.len().max(id + 1), || None);
                self.entries[id] = entry;
                id
            }
        };
        self.retain(id as u32);
        Ok(id as u32)
    }

    /// Frees the oldest spares, until that makes up for some new bytes and few are left.
    fn free_spares(&mut self, mut bytes: usize) {
        const MOST_SPARES: usize = 32;
        // A small array is not worth freeing a large one for, which a loop may soon need again.
        const TRIFLE: usize = 1 << 20;
        while !self.spare.is_empty() && (bytes > TRIFLE || self.spare.len() > MOST_SPARES) {
            let id = self.spare.remove(0);
            bytes = bytes.saturating_sub(self.get(id as u32).size());
            self.entries[id] = None;
            self.vacant.push(id);
        }
    }

    pub fn retain(&mut self, id: u32) {
        self.allocated(id).into_iter().for_each(|entry| entry.owners += 1);
    }

    pub fn release(&mut self, id: u32) {
        if let Some(entry) = self.allocated(id) {
            entry.owners -= 1;
            let is_spare = entry.owners == 0;
            self.spare.extend(is_spare.then_some(id as usize));
        }
    }

    /// The first bytes of a memory, in a buffer that is the caller's alone. Ends one ownership.
    pub fn take(&mut self, id: u32, bytes: usize) -> Result<Buffer, Error> {
        let is_alone = self.allocated(id).is_some_and(|entry| entry.owners == 1);
        self.release(id);
        let buffer = self.get(id);
        if is_alone && buffer.size() == bytes {
            return Ok(buffer.clone());
        }
        let copy = Buffer::zeroed(bytes)?;
        copy.write(|all| buffer.share().read_part(0, all)).map(|()| copy)
    }
}
