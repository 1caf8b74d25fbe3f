//! The memory of a launch, which registers name by handles.
//!
//! Handle 0 is no memory. The module's globals come next, and then the slots of the buffer table.

use std::cell::Cell;

use cranelift_entity::EntityRef;
use raddle_ir::interface::buffer_id;
use raddle_ir::{GlobalId, Module, Space, Storage};
use rustc_hash::FxHashMap;

use crate::Launch;
use crate::unwritten::Taint;

pub fn handle_of(global: GlobalId) -> u64 {
    global.index() as u64 + 1
}

/// Bytes that start unwritten.
pub struct Scratch {
    bytes: Vec<Cell<u8>>,
    /// For each byte, its unwritten bits and, above them, their origin.
    taints: Vec<Cell<u32>>,
}

impl Scratch {
    pub fn new(size: usize) -> Scratch {
        Scratch { bytes: vec![Cell::new(0); size], taints: vec![Cell::new(0xff); size] }
    }

    pub fn all(&self) -> Bytes<'_> {
        Bytes { bytes: &self.bytes, taints: &self.taints }
    }
}

#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    bytes: &'a [Cell<u8>],
    /// Empty for memory that is always written.
    taints: &'a [Cell<u32>],
}

impl<'a> Bytes<'a> {
    fn written(bytes: &'a [Cell<u8>]) -> Bytes<'a> {
        Bytes { bytes, taints: &[] }
    }

    /// These bytes as one scalar.
    #[inline(always)]
    pub fn load(self) -> u64 {
        let mut word = [0; 8];
        word.iter_mut().zip(self.bytes).for_each(|(byte, cell)| *byte = cell.get());
        u64::from_le_bytes(word)
    }

    #[inline(always)]
    pub fn taint(self) -> Taint {
        if self.taints.iter().fold(0, |any, byte| any | byte.get()) == 0 {
            return Taint::NONE;
        }
        self.taints.iter().map(Cell::get).rfold(Taint::NONE, |taint, byte| Taint {
            bits: taint.bits << 8 | u64::from(byte as u8),
            origin: taint.origin.max(byte >> 8),
        })
    }

    #[inline(always)]
    pub fn store(self, value: u64, taint: Taint) {
        self.bytes.iter().zip(value.to_le_bytes()).for_each(|(cell, byte)| cell.set(byte));
        for (cell, bits) in self.taints.iter().zip(taint.bits.to_le_bytes()) {
            cell.set(if bits == 0 { 0 } else { taint.origin << 8 | u32::from(bits) });
        }
    }

    pub fn clear(self) {
        self.bytes.iter().for_each(|byte| byte.set(0));
        self.taints.iter().for_each(|taint| taint.set(0xff));
    }
}

/// A memory of which each lane may have its own copy.
#[derive(Clone, Copy)]
pub struct Opened<'a> {
    all: Bytes<'a>,
    start: usize,
    /// From one lane's copy to the next.
    pitch: usize,
    size: usize,
}

impl<'a> Opened<'a> {
    pub fn is_always_written(self) -> bool {
        self.all.taints.is_empty()
    }

    pub fn whole(self, lane: usize) -> Bytes<'a> {
        self.part(lane, 0, self.size).expect("the scratch has room for every lane")
    }

    #[inline(always)]
    pub fn part(self, lane: usize, start: usize, size: usize) -> Option<Bytes<'a>> {
        (start.checked_add(size)? <= self.size).then_some(())?;
        let start = self.start + lane * self.pitch + start;
        let taints = self.all.taints.get(start..start + size).unwrap_or_default();
        Some(Bytes { bytes: &self.all.bytes[start..][..size], taints })
    }
}

pub enum Home<'a> {
    Buffer(&'a [Cell<u8>]),
    ReadOnly(Vec<Cell<u8>>),
    Shared(Scratch),
    /// This far into each thread's part of its wave's scratch.
    Private(usize),
}

pub struct Memory<'a> {
    pub name: &'a str,
    pub id: u32,
    /// No memory is in the generic space.
    pub space: Space,
    pub size: usize,
    pub home: Home<'a>,
}

pub struct Memories<'a> {
    pub all: Vec<Memory<'a>>,
    handles: FxHashMap<u64, u64>,
    /// The bytes of all of one thread's private memory.
    pub private_size: usize,
}

fn read_only(bytes: &[u8], size: usize) -> Home<'static> {
    let padded = bytes.iter().copied().chain(std::iter::repeat(0));
    Home::ReadOnly(padded.take(size).map(Cell::new).collect())
}

impl<'a> Memories<'a> {
    pub fn new(module: &'a Module, launch: &Launch<'a>) -> Memories<'a> {
        let buffer = |name, slot: u32| {
            let bytes = launch.buffers.get(slot as usize).copied().unwrap_or_default();
            let (id, size) = (buffer_id(slot), bytes.len());
            Memory { name, id, space: Space::Device, size, home: Home::Buffer(bytes) }
        };
        let home = Home::Buffer(&[]);
        let mut all = vec![Memory { name: "", id: 0, space: Space::Generic, size: 0, home }];
        let mut private_size = 0;
        for (id, global) in &module.globals {
            let (name, size) = (global.name.as_str(), global.size().unwrap_or(0) as usize);
            let home = match &global.storage {
                Storage::Buffer { slot, .. } => {
                    all.push(buffer(name, *slot));
                    continue;
                }
                Storage::Uniform { offset, .. } => {
                    read_only(launch.uniforms.get(*offset as usize..).unwrap_or_default(), size)
                }
                Storage::Constant(bytes) => read_only(bytes, size),
                Storage::Shared { .. } => Home::Shared(Scratch::new(size)),
                Storage::Private { .. } => {
                    private_size += size;
                    Home::Private(private_size - size)
                }
            };
            all.push(Memory { name, id: module.memory_id(id), space: global.space(), size, home });
        }
        all.extend((0..launch.buffers.len()).map(|slot| buffer("", slot as u32)));
        // Backwards, so that a buffer's id leads to the handle that has its name.
        let handles = all.iter().enumerate().rev();
        let handles = handles.map(|(handle, memory)| (memory.id.into(), handle as u64)).collect();
        Memories { all, handles, private_size }
    }

    pub fn get(&self, handle: u64) -> &Memory<'a> {
        &self.all[handle as usize]
    }

    pub fn with_id(&self, id: u64) -> u64 {
        self.handles.get(&id).copied().unwrap_or(0)
    }

    /// The same handle, or that of no memory if its memory lies in another space.
    pub fn in_space(&self, handle: u64, space: Space) -> u64 {
        if space == Space::Generic || space == self.get(handle).space { handle } else { 0 }
    }

    /// Some memory as a wave sees it, given its private scratch.
    #[inline]
    pub fn open<'s>(&'s self, handle: u64, private: &'s Scratch) -> Opened<'s> {
        let Memory { ref home, size, .. } = *self.get(handle);
        let (all, start, pitch) = match home {
            Home::Buffer(bytes) => (Bytes::written(bytes), 0, 0),
            Home::ReadOnly(bytes) => (Bytes::written(bytes), 0, 0),
            Home::Shared(scratch) => (scratch.all(), 0, 0),
            Home::Private(offset) => (private.all(), *offset, self.private_size),
        };
        Opened { all, start, pitch, size }
    }

    pub fn start_group(&self) {
        for memory in &self.all {
            if let Home::Shared(scratch) = &memory.home {
                scratch.all().clear();
            }
        }
    }
}

impl Memory<'_> {
    /// As a message names it.
    pub fn describe(&self) -> String {
        match (self.space, self.name) {
            (Space::Shared, name) => format!("groupshared `{name}`"),
            (Space::Device, "") => "the buffer behind a pointer".into(),
            (Space::Device, name) => format!("buffer `{name}`"),
            _ => "a local variable".into(),
        }
    }
}
