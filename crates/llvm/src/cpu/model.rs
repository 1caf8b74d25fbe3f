//! Which CPU code is for.

use raddle_ir::Isa;

use crate::Error;
use crate::library::Settings;

/// LLVM's names for CPUs, under the instruction set that Raddle uses on them.
/// The first of each is the plainest.
const NAMES: [(Isa, &[&str]); 4] = [
    (Isa::Sse4, &["x86-64-v2", "nehalem", "westmere"]),
    (
        Isa::Avx2,
        &[
            "x86-64-v3",
            "haswell",
            "broadwell",
            "skylake",
            "alderlake",
            "znver1",
            "znver2",
            "znver3",
        ],
    ),
    (
        Isa::Avx512,
        &[
            "x86-64-v4",
            "skylake-avx512",
            "cascadelake",
            "icelake-server",
            "sapphirerapids",
            "znver4",
            "znver5",
        ],
    ),
    (
        Isa::Neon,
        &[
            "generic",
            "cortex-a72",
            "cortex-a76",
            "neoverse-n1",
            "neoverse-n2",
            "neoverse-v1",
            "neoverse-v2",
            "apple-m1",
            "apple-m2",
            "apple-m3",
            "apple-m4",
        ],
    ),
];

/// A CPU is known without loading LLVM, so that a cached kernel needs none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    name: &'static str,
    isa: Isa,
}

impl Cpu {
    pub fn host() -> Result<Cpu, Error> {
        let mut plainest = NAMES.iter().rev().map(|&(isa, names)| Cpu { name: names[0], isa });
        plainest.find(Cpu::runs_here).ok_or(Error::UnsupportedHost)
    }

    pub fn named(name: &str) -> Result<Cpu, Error> {
        Cpu::all().find(|cpu| cpu.name == name).ok_or_else(|| Error::UnknownCpu(name.into()))
    }

    pub fn names() -> Vec<&'static str> {
        Cpu::all().map(|cpu| cpu.name).collect()
    }

    fn all() -> impl Iterator<Item = Cpu> {
        NAMES.into_iter().flat_map(|(isa, names)| names.iter().map(move |&name| Cpu { name, isa }))
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// A name only tunes the code, so any CPU with its instruction set runs it.
    pub fn runs_here(&self) -> bool {
        host_has(self.isa)
    }

    /// Objects are ELF on every system, since Raddle loads them itself.
    pub(super) fn triple(&self) -> &'static str {
        if self.isa == Isa::Neon { "aarch64-unknown-linux-gnu" } else { "x86_64-unknown-linux-gnu" }
    }

    pub(crate) fn settings(&self) -> Settings<'static> {
        let (processor, features) = match self.isa {
            Isa::Sse4 => ("x86-64-v2", ""),
            // Without `fast-gather`, LLVM takes AVX2's gathers apart into branches.
            Isa::Avx2 => ("x86-64-v3", "+fast-gather"),
            Isa::Avx512 => ("x86-64-v4", "+fast-gather,-prefer-256-bit"),
            // Apple's systems keep x18 for themselves.
            Isa::Neon => ("generic", "+neon,+reserve-x18,-outline-atomics"),
        };
        // Raddle has already done what LLVM's optimiser would, and compile time counts.
        // Leaving out InstCombine also avoids its moving a masked load past a store, as 22.1's can.
        Settings { triple: self.triple(), processor, features, passes: "function(simplifycfg)" }
    }
}

#[cfg(target_arch = "x86_64")]
fn host_has(isa: Isa) -> bool {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match isa {
        Isa::Sse4 => has!("sse4.2" "ssse3" "popcnt" "cmpxchg16b"),
        Isa::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe"),
        Isa::Avx512 => has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
        Isa::Neon => false,
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn host_has(isa: Isa) -> bool {
    cfg!(target_arch = "aarch64") && isa == Isa::Neon
}
