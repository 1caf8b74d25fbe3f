//! What a program is being compiled for.

use raddle_ir::{DeviceKind, Isa, Scalar};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub device: DeviceKind,
    /// What `cpu` runs on, and what `check` imitates. GPUs ignore it.
    pub isa: Isa,
    /// Whether `assert` and alignment checks are kept.
    pub asserts: bool,
    /// Whether floats may be rewritten as if they were real numbers.
    pub fast_math: bool,
    /// Whether some buffer has 2 GiB or more, so that indices need 64 bits.
    pub wide_indices: bool,
    /// Whether `cpu` does for any launch what pays only for a large one.
    pub as_if_large: bool,
    /// Whether buffers may overlap.
    pub aliasing: bool,
    /// Values that 32-bit parameters are sure to have, after their offsets in the uniform block.
    pub counts: Vec<(u64, u32)>,
    /// Lanes to a gang on `cpu`, in place of the compiler's choice.
    pub gang: Option<u32>,
    /// Threads to a wave, unless the kernel asks for a size. `None` if only the launch will tell.
    pub wave_size: Option<u32>,
    /// Whether the device has 64-bit integers, as all do but some of wgpu's adapters.
    pub int64: bool,
    /// The most `groupshared` memory that a group can have.
    pub shared_bytes: u64,
}

impl Target {
    /// Exact and with asserts, for separate buffers of under 2 GiB.
    pub fn new(device: DeviceKind) -> Target {
        Target {
            device,
            isa: Isa::Avx2,
            asserts: true,
            fast_math: false,
            wide_indices: false,
            as_if_large: false,
            aliasing: false,
            counts: Vec::new(),
            gang: None,
            wave_size: Some(32),
            int64: true,
            shared_bytes: 4 << 20,
        }
    }

    /// As [`Target::new`], but asking of a wgpu adapter only what they all have.
    pub fn portable(device: DeviceKind) -> Target {
        Target { int64: device != DeviceKind::Wgpu, ..Target::new(device) }
    }

    /// Whether faults are to be reported rather than absorbed. Such a program is not optimised.
    pub fn checks(&self) -> bool {
        self.device == DeviceKind::Check
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self.device, DeviceKind::Cuda | DeviceKind::Wgpu)
    }

    /// The type of an index into memory.
    pub fn index(&self) -> Scalar {
        if self.wide_indices { Scalar::I64 } else { Scalar::I32 }
    }
}
