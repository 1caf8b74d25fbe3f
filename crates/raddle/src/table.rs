//! The buffers of one launch, locked for as long as it lasts.

use std::collections::BTreeMap;
use std::sync::{RwLockReadGuard, RwLockWriteGuard};

use crate::buffer::{Origin, Storage};
use crate::{Buffer, Error};

/// A buffer, and whether the kernel may write it.
#[derive(Clone)]
pub(crate) struct Slot {
    pub buffer: Buffer,
    pub written: bool,
}

enum Guard<'a> {
    Shared(RwLockReadGuard<'a, Storage>),
    Exclusive(RwLockWriteGuard<'a, Storage>),
}

pub(crate) struct Table<'a> {
    guards: Vec<Guard<'a>>,
    /// For each slot, its guard. Slots that hold one buffer have one guard.
    slots: Vec<usize>,
}

/// Whether the kernel may write a buffer that is also in another slot.
pub(crate) fn has_aliases(slots: &[Slot]) -> bool {
    let filled = || slots.iter().filter(|slot| slot.buffer.size() > 0);
    let uses =
        |buffer: &Buffer| filled().filter(|s| s.buffer.identity() == buffer.identity()).count();
    filled().any(|slot| slot.written && uses(&slot.buffer) > 1)
}

impl<'a> Table<'a> {
    /// All launches take their locks in one order, so none waits for another that waits for it.
    pub fn lock(slots: &'a [Slot]) -> Self {
        let mut distinct = BTreeMap::new();
        for Slot { buffer, written } in slots {
            distinct.entry(buffer.identity()).or_insert((buffer, false)).1 |= written;
        }
        let identities: Vec<usize> = distinct.keys().copied().collect();
        let guard_of = |slot: &Slot| identities.partition_point(|&id| id < slot.buffer.identity());
        let guards = distinct.into_values().map(|(buffer, written)| match written {
            true => Guard::Exclusive(buffer.lock()),
            false => Guard::Shared(buffer.share()),
        });
        Self { guards: guards.collect(), slots: slots.iter().map(guard_of).collect() }
    }

    pub fn storage(&self, slot: usize) -> &Storage {
        match &self.guards[self.slots[slot]] {
            Guard::Shared(storage) => storage,
            Guard::Exclusive(storage) => storage,
        }
    }

    /// By slot.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub fn storages(&self) -> impl Iterator<Item = &Storage> {
        (0..self.slots.len()).map(|slot| self.storage(slot))
    }

    /// The address and size of each slot's bytes. They hold while the table stays borrowed, and
    /// may be written through if the slot is one that the kernel may write.
    pub fn addresses(&mut self) -> Result<Vec<[usize; 2]>, Error> {
        let place = |guard: &mut Guard| match guard {
            Guard::Shared(storage) => storage.bytes().map(|it| [it.as_ptr() as usize, it.len()]),
            Guard::Exclusive(storage) => {
                storage.bytes_mut().map(|it| [it.as_mut_ptr() as usize, it.len()])
            }
        };
        let places = self.guards.iter_mut().map(place).collect::<Result<Vec<_>, _>>()?;
        Ok(self.slots.iter().map(|&guard| places[guard]).collect())
    }

    pub fn written(&mut self) -> impl Iterator<Item = &mut Storage> {
        self.guards.iter_mut().filter_map(|guard| match guard {
            Guard::Exclusive(storage) => Some(&mut **storage),
            Guard::Shared(_) => None,
        })
    }

    /// A way back to the present contents of all that the kernel may write.
    pub fn snapshot(&mut self) -> Result<Vec<Origin>, Error> {
        self.written().map(|storage| storage.snapshot()).collect()
    }

    pub fn restore(&mut self, snapshot: &[Origin]) -> Result<(), Error> {
        self.written().zip(snapshot).try_for_each(|(storage, origin)| storage.restore(origin))
    }

    /// Replaces the contents of a slot that the kernel may write, with any size.
    pub fn replace(&mut self, slot: usize, memory: raddle_runtime::Memory) {
        if let Guard::Exclusive(storage) = &mut self.guards[self.slots[slot]] {
            storage.replace(memory);
        }
    }
}
