//! Maps a relocatable ELF object into memory, so that a cached kernel runs without LLVM.
//!
//! The object is position-independent, has no undefined symbol, and holds only code and constants.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;

use memmap2::{Mmap, MmapMut};
use object::read::elf::ElfFile64;
use object::{
    Architecture, LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags,
    RelocationTarget, SectionKind, elf,
};

use super::Stack;
use crate::Error;

/// What a kernel is told of its launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LaunchBlock {
    /// The number of groups on each axis, then the number of slots.
    pub sizes: [u32; 4],
    /// Once this is set, the work that is left may be skipped.
    pub stop: *const AtomicBool,
}

/// Runs the tiles `x_begin..x_end` of the row (`y`, `z`).
///
/// `buffers` holds an address and a size in bytes for each slot.
pub type Entry = unsafe extern "C" fn(
    uniforms: *const u8,
    buffers: *const [usize; 2],
    launch: *const LaunchBlock,
    scratch: *mut u8,
    x_begin: u32,
    x_end: u32,
    y: u32,
    z: u32,
);

const ENTRY_SYMBOL: &str = "raddle_kernel";

const HOST: Architecture = match () {
    () if cfg!(target_arch = "x86_64") => Architecture::X86_64,
    () if cfg!(target_arch = "aarch64") => Architecture::Aarch64,
    () => Architecture::Unknown,
};

type Elf<'a> = ElfFile64<'a, LittleEndian>;
type Failure = Box<dyn std::error::Error>;

/// Executable memory.
pub struct Code {
    image: Mmap,
    entry: usize,
    stack: Stack,
}

impl Code {
    pub fn load(object: &[u8]) -> Result<Self, Error> {
        Self::link(object).map_err(|failure| Error::Load(failure.to_string()))
    }

    /// The kernel, which may be called for as long as `self` lives.
    pub fn entry(&self) -> Entry {
        // SAFETY: the address is that of a function's symbol. Calling it is what is unsafe.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.image[self.entry..].as_ptr()) }
    }

    pub fn stack(&self) -> Stack {
        self.stack
    }

    fn link(object: &[u8]) -> Result<Self, Failure> {
        let file = Elf::parse(object)?;
        if file.architecture() != HOST {
            return Err(format!("it is for {:?}, not this machine", file.architecture()).into());
        }
        let layout = Layout::of(&file)?;
        let mut image = MmapMut::map_anon(layout.size)?;
        let base = image.as_ptr() as u64;
        for section in file.sections() {
            let Some(start) = layout.starts[section.index().0] else { continue };
            let (bytes, data) = (&mut image[start..], section.data()?);
            bytes[..data.len()].copy_from_slice(data);
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    return Err("a relocation names no symbol".into());
                };
                let target = base + layout.place(&file.symbol_by_index(symbol)?)? as u64;
                let fixup = Fixup {
                    place: base + start as u64 + offset,
                    target: target.wrapping_add_signed(relocation.addend()),
                };
                fixup.apply(HOST, r_type, &mut bytes[offset as usize..])?;
            }
        }
        let entry = file.symbol_by_name(ENTRY_SYMBOL).ok_or("it has no kernel")?;
        let text = file.sections().filter(|section| section.kind() == SectionKind::Text);
        let stack = Stack::for_code(text.map(|section| section.size() as usize).sum());
        // In making pages executable, Linux also brings an Arm core's instruction cache up to date.
        Ok(Self { entry: layout.place(&entry)?, image: image.make_exec()?, stack })
    }
}

/// Where each section that the code needs goes in the image.
struct Layout {
    starts: Vec<Option<usize>>,
    size: usize,
}

impl Layout {
    fn of(file: &Elf) -> Result<Self, Failure> {
        let mut layout = Self { starts: vec![None; file.elf_section_table().len()], size: 0 };
        for section in file.sections() {
            match section.kind() {
                SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {}
                SectionKind::Data if section.name()?.starts_with(".data.rel.ro") => {}
                SectionKind::Data | SectionKind::UninitializedData if section.size() > 0 => {
                    return Err(format!("its section {} is writable", section.name()?).into());
                }
                _ => continue,
            }
            let start = layout.size.next_multiple_of(section.align().max(1) as usize);
            layout.starts[section.index().0] = Some(start);
            layout.size = start + section.data()?.len();
        }
        Ok(layout)
    }

    fn place<'a>(&self, symbol: &impl ObjectSymbol<'a>) -> Result<usize, Failure> {
        match symbol.section_index().and_then(|section| *self.starts.get(section.0)?) {
            Some(start) => Ok(start + symbol.address() as usize),
            None => Err(format!("it needs the symbol `{}`", symbol.name()?).into()),
        }
    }
}

/// A reference, at the address `place`, to the address `target`.
struct Fixup {
    place: u64,
    target: u64,
}

impl Fixup {
    fn apply(
        &self,
        machine: Architecture,
        kind: elf::RelocationType,
        bytes: &mut [u8],
    ) -> Result<(), Failure> {
        use Architecture::{Aarch64, X86_64};

        let distance = self.target.wrapping_sub(self.place) as i64;
        let word = u32::from_le_bytes(*bytes.first_chunk().ok_or("a relocation is out of range")?);
        // The object leaves these fields of an instruction zero.
        let in_page = |shift: u32| word | (self.target as u32 & 0xfff) >> shift << 10;
        let address = |value: u32| word | (value & 3) << 29 | value >> 2 << 5;
        let pages = (self.target >> 12).wrapping_sub(self.place >> 12) as i64;
        let word = match (machine, kind) {
            (X86_64, elf::R_X86_64_64) | (Aarch64, elf::R_AARCH64_ABS64) => {
                bytes[..8].copy_from_slice(&self.target.to_le_bytes());
                return Ok(());
            }
            (X86_64, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32)
            | (Aarch64, elf::R_AARCH64_PREL32) => signed_field(distance, 32)?,
            (Aarch64, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) => {
                word | signed_field(distance >> 2, 26)?
            }
            (Aarch64, elf::R_AARCH64_ADR_PREL_LO21) => address(signed_field(distance, 21)?),
            (Aarch64, elf::R_AARCH64_ADR_PREL_PG_HI21) => address(signed_field(pages, 21)?),
            (Aarch64, elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC) => {
                in_page(0)
            }
            (Aarch64, elf::R_AARCH64_LDST16_ABS_LO12_NC) => in_page(1),
            (Aarch64, elf::R_AARCH64_LDST32_ABS_LO12_NC) => in_page(2),
            (Aarch64, elf::R_AARCH64_LDST64_ABS_LO12_NC) => in_page(3),
            (Aarch64, elf::R_AARCH64_LDST128_ABS_LO12_NC) => in_page(4),
            _ => return Err(format!("it has a relocation of unknown type {kind:?}").into()),
        };
        bytes[..4].copy_from_slice(&word.to_le_bytes());
        Ok(())
    }
}

fn signed_field(value: i64, bits: u32) -> Result<u32, Failure> {
    match value >> (bits - 1) {
        0 | -1 => Ok(value as u32 & u32::MAX >> (32 - bits)),
        _ => Err("a reference does not reach its target".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(machine: Architecture, kind: elf::RelocationType, word: u32, target: u64) -> u32 {
        let mut bytes = word.to_le_bytes();
        Fixup { place: 0x10_0ff0, target }.apply(machine, kind, &mut bytes).unwrap();
        u32::from_le_bytes(bytes)
    }

    #[test]
    fn arm_instructions_get_their_fields() {
        let arm = |kind, word, target| patched(Architecture::Aarch64, kind, word, target);
        // bl .-8; adrp x8, .+5 pages; add x8, x8, #0x230; ldr q0, [x8, #0x230]
        assert_eq!(arm(elf::R_AARCH64_CALL26, 0x9400_0000, 0x10_0fe8), 0x97ff_fffe);
        assert_eq!(arm(elf::R_AARCH64_ADR_PREL_PG_HI21, 0x9000_0008, 0x10_5230), 0xb000_0028);
        assert_eq!(arm(elf::R_AARCH64_ADD_ABS_LO12_NC, 0x9100_0108, 0x10_5230), 0x9108_c108);
        assert_eq!(arm(elf::R_AARCH64_LDST128_ABS_LO12_NC, 0x3dc0_0100, 0x10_5230), 0x3dc0_8d00);
    }

    #[test]
    fn x86_references_are_relative_and_must_reach() {
        assert_eq!(patched(Architecture::X86_64, elf::R_X86_64_PC32, 0, 0x10_0fe0), -16i32 as u32);
        let far = Fixup { place: 0, target: 1 << 31 };
        assert!(far.apply(Architecture::X86_64, elf::R_X86_64_PC32, &mut [0; 4]).is_err());
    }

    #[test]
    fn other_bytes_are_refused() {
        assert!(matches!(Code::load(b"not an object"), Err(Error::Load(_))));
    }
}
