//! The state spaces. Each allocation and variable lies far from all others, so a stray access hits
//! nothing, and no address is one that the host can use.

use crate::JUNK;
use crate::program::{Access, Order};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Global,
    Shared,
    Local,
    Param,
}

/// Who holds a block. It is the top of an address, over the block's index and the offset in that.
#[derive(Clone, Copy)]
pub enum Holder {
    Device = 1,
    Launch,
    Group,
    Thread,
}

const HOLDER_SHIFT: u32 = 60;
const INDEX_SHIFT: u32 = 36;
/// The most blocks that one holder can ever have.
pub const MOST_BLOCKS: usize = 1 << (HOLDER_SHIFT - INDEX_SHIFT);

/// An allocation or a variable.
#[derive(Clone)]
pub struct Block {
    pub address: u64,
    pub space: Space,
    pub bytes: Vec<u8>,
    /// The last launch that read it with `.nc`, and the last that wrote it.
    cached_in: u64,
    written_in: u64,
}

/// Adds a block of junk, which is aligned as it asks and no better.
pub fn add(blocks: &mut Vec<Block>, holder: Holder, space: Space, align: u64, size: usize) -> u64 {
    let address = (holder as u64) << HOLDER_SHIFT | (blocks.len() as u64) << INDEX_SHIFT | align;
    let bytes = vec![JUNK as u8; size];
    blocks.push(Block { address, space, bytes, cached_in: 0, written_in: 0 });
    address
}

pub fn index(address: u64) -> usize {
    (address >> INDEX_SHIFT) as usize % MOST_BLOCKS
}

impl Block {
    pub fn range(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        self.bytes.get_mut(address.wrapping_sub(self.address) as usize..)?.get_mut(..size)
    }
}

/// All that a group can reach, besides its threads' own blocks.
pub struct Memory<'a> {
    pub device: &'a mut [Block],
    pub params: Vec<Block>,
    pub shared: Vec<Block>,
    /// Which launch this is, from 1.
    pub launch: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Read,
    Write,
}

impl Memory<'_> {
    /// The bytes of an access, if it is allowed.
    #[inline(always)]
    pub fn reach<'b>(
        &'b mut self,
        own: &'b mut [Block],
        base: u64,
        access: Access,
        intent: Intent,
    ) -> Result<&'b mut [u8], &'static str> {
        const OUTSIDE: &str = "the address is out of bounds";
        let address = base.wrapping_add_signed(access.offset.into());
        let size = access.element.bytes() * usize::from(access.count);
        let blocks = match address >> HOLDER_SHIFT {
            holder if holder == Holder::Device as u64 => &mut *self.device,
            holder if holder == Holder::Group as u64 => &mut self.shared,
            holder if holder == Holder::Thread as u64 => own,
            holder if holder == Holder::Launch as u64 => match intent {
                Intent::Read => &mut self.params,
                Intent::Write => return Err("a kernel's parameter is read-only"),
            },
            _ => return Err(OUTSIDE),
        };
        let block = blocks.get_mut(index(address)).ok_or(OUTSIDE)?;
        if block.space != access.space {
            return Err("the address is in another state space");
        }
        if address & (size as u64 - 1) != 0 {
            return Err("the address is misaligned");
        }
        if intent == Intent::Write {
            block.written_in = self.launch;
        } else if access.order == Order::NotCoherent {
            block.cached_in = self.launch;
        }
        if block.written_in == self.launch && block.cached_in == self.launch {
            return Err("one launch both writes this allocation and reads it with `.nc`");
        }
        block.range(address, size).ok_or(OUTSIDE)
    }
}

pub fn read(bytes: &[u8]) -> u64 {
    match bytes.try_into() {
        Ok(word) => u32::from_le_bytes(word).into(),
        Err(_) => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

pub fn write(bytes: &mut [u8], value: u64) {
    match <&mut [u8; 4]>::try_from(&mut *bytes) {
        Ok(word) => *word = (value as u32).to_le_bytes(),
        Err(_) => bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]),
    }
}
