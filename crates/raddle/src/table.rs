//! The buffers of one launch, locked for as long as it lasts.

use std::sync::{RwLockReadGuard, RwLockWriteGuard};

use smallvec::SmallVec;

use crate::storage::{Origin, Storage};
use crate::{Buffer, Error};

/// Something for each slot. Few kernels have so many that it must be allocated.
pub(crate) type BySlot<T> = SmallVec<[T; 12]>;

/// A buffer, and whether the kernel may write it.
#[derive(Clone)]
pub(crate) struct Slot {
    pub buffer: Buffer,
    pub written: bool,
    /// The bytes at its start that the kernel does not see.
    pub skipped: usize,
}

impl Slot {
    pub fn whole(buffer: Buffer, written: bool) -> Self {
        Self { buffer, written, skipped: 0 }
    }

    /// The bytes that the kernel sees.
    pub fn size(&self) -> usize {
        self.buffer.size() - self.skipped
    }
}

pub(crate) type Slots = BySlot<Slot>;

/// The ways back to what some buffers of a table held, each with the number of its guard.
pub(crate) type Snapshot = Vec<(usize, Origin)>;

pub(crate) enum Guard<'a> {
    Shared(RwLockReadGuard<'a, Storage>),
    Exclusive(RwLockWriteGuard<'a, Storage>),
}

impl Guard<'_> {
    /// The address and size of the bytes on the host. They hold while the guard stays borrowed,
    /// and may be written through if it is exclusive.
    pub fn place(&mut self) -> Result<[usize; 2], Error> {
        let memory = match self {
            Self::Shared(storage) => storage.memory()?,
            Self::Exclusive(storage) => storage.memory_mut()?,
        };
        Ok([memory.address() as usize, memory.size()])
    }
}

pub(crate) struct Table<'a> {
    guards: BySlot<Guard<'a>>,
    /// For each slot, its guard. Slots that hold one buffer have one guard.
    slots: BySlot<usize>,
    skipped: BySlot<usize>,
}

/// Whether the kernel may write memory that is also in another slot.
pub(crate) fn has_aliases(slots: &[Slot]) -> bool {
    let uses = |buffer: &Buffer| slots.iter().filter(|slot| slot.buffer.overlaps(buffer)).count();
    slots.iter().any(|slot| slot.written && uses(&slot.buffer) > 1)
}

impl<'a> Table<'a> {
    /// All launches take their locks in one order, so none waits for another that waits for it.
    pub fn lock(slots: &'a [Slot]) -> Self {
        let mut distinct: BySlot<&Slot> = slots.iter().collect();
        distinct.sort_unstable_by_key(|slot| (slot.buffer.identity(), !slot.written));
        distinct.dedup_by_key(|slot| slot.buffer.identity());
        let guard_of = |slot: &Slot| {
            distinct.partition_point(|other| other.buffer.identity() < slot.buffer.identity())
        };
        let guards = distinct.iter().map(|Slot { buffer, written, .. }| match written {
            true => Guard::Exclusive(buffer.lock()),
            false => Guard::Shared(buffer.share()),
        });
        let skipped = slots.iter().map(|slot| slot.skipped).collect();
        Self { guards: guards.collect(), skipped, slots: slots.iter().map(guard_of).collect() }
    }

    pub fn storage(&self, slot: usize) -> &Storage {
        match &self.guards[self.slots[slot]] {
            Guard::Shared(storage) => storage,
            Guard::Exclusive(storage) => storage,
        }
    }

    /// Of a slot that the kernel may write.
    pub fn storage_mut(&mut self, slot: usize) -> &mut Storage {
        match &mut self.guards[self.slots[slot]] {
            Guard::Shared(_) => unreachable!("a slot that is written is locked alone"),
            Guard::Exclusive(storage) => storage,
        }
    }

    /// By slot.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub fn storages(&self) -> impl Iterator<Item = &Storage> {
        (0..self.slots.len()).map(|slot| self.storage(slot))
    }

    /// The [`Guard::place`] of each slot.
    pub fn addresses(&mut self) -> Result<BySlot<[usize; 2]>, Error> {
        let place = |(&guard, skipped): (&usize, &usize)| {
            let [address, size] = self.guards[guard].place()?;
            Ok([address + skipped, size - skipped])
        };
        self.slots.iter().zip(&self.skipped).map(place).collect()
    }

    /// All that the kernel may write, each with the number of its guard.
    pub fn written(&mut self) -> impl Iterator<Item = (usize, &mut Storage)> {
        self.guards.iter_mut().enumerate().filter_map(|(number, guard)| match guard {
            Guard::Exclusive(storage) => Some((number, &mut **storage)),
            Guard::Shared(_) => None,
        })
    }

    /// A way back to the present contents of all that the kernel may write, but for the log.
    pub fn snapshot_but(&mut self, log_slot: usize) -> Result<Snapshot, Error> {
        let log = self.slots[log_slot];
        let others = self.written().filter(|&(number, _)| number != log);
        others.map(|(number, storage)| Ok((number, storage.snapshot()?))).collect()
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        snapshot.iter().try_for_each(|(number, origin)| match &mut self.guards[*number] {
            Guard::Exclusive(storage) => storage.restore(origin),
            Guard::Shared(_) => unreachable!("a snapshot is of what is written"),
        })
    }
}
