//! What a program can be tried on, and the options of `raddle run` that choose it.

use std::fmt;

use clap::ValueEnum;

use crate::Feature;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Device {
    Cpu,
    /// A library for C with NEON code, under `qemu-aarch64` on any other machine
    Arm,
    Cuda,
    Wgpu,
    /// The interpreter, on the code that CUDA's back end is given
    CudaIr,
    /// The interpreter, on the code that wgpu's back end is given
    WgpuIr,
}

impl Device {
    pub(crate) fn option(self) -> &'static str {
        match self {
            Device::Cpu => "--device=cpu",
            Device::Arm => "--target=aarch64-unknown-linux-gnu",
            Device::Cuda => "--device=cuda",
            Device::Wgpu => "--device=wgpu",
            Device::CudaIr => "--device=check --in-place-of=cuda",
            Device::WgpuIr => "--device=check --in-place-of=wgpu",
        }
    }

    /// Only a CPU has waves of any size, and an adapter's floats and waves are its own.
    pub(crate) fn agrees_on(self, feature: Feature) -> bool {
        use Feature::{Doubles, Floats, Halves, PartialOverlap, WaveSizes, Waves};
        match feature {
            WaveSizes => matches!(self, Device::Cpu | Device::Arm),
            PartialOverlap => !matches!(self, Device::Cuda | Device::Wgpu),
            Floats | Halves | Doubles | Waves => self != Device::Wgpu,
            _ => true,
        }
    }

    /// The values of `--cpu` that `check` may have to imitate for it, with the lanes of a vector.
    pub(crate) fn processors(self) -> &'static [(&'static str, u32)] {
        match self {
            Device::Cpu if cfg!(target_arch = "x86_64") => {
                &[("x86-64-v2", 4), ("x86-64-v3", 8), ("x86-64-v4", 16)][..x86_sets()]
            }
            Device::Cpu | Device::Arm => &[("generic", 4)],
            _ => &[],
        }
    }
}

/// How many of x86's instruction sets this machine has.
fn x86_sets() -> usize {
    #[cfg(target_arch = "x86_64")]
    let newer = [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512vl")];
    #[cfg(not(target_arch = "x86_64"))]
    let newer = [false; 2];
    1 + newer.into_iter().filter(|&has| has).count()
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.to_possible_value().expect("none is hidden").get_name())
    }
}
