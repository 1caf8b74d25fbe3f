//! Draws what is settled before a program is written, and the options that it is then run with.

use clap::ValueEnum;
use fastrand::Rng;

use super::Generator;
use crate::tree::Node;
use crate::{Case, Device};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// A kernel of statements of every sort
    Tangle,
    /// A short kernel around one of the loops that optimisers look for
    Idiom,
    /// A short kernel around an algorithm for a whole group
    Collective,
    /// Host code over whole arrays
    Arrays,
    /// Arithmetic that asserts its own answers, which the generator has worked out
    Answers,
    /// A kernel of nothing but the chains of operations that the simplifier has rules for
    Algebra,
    /// Diderot's strands, with fields, sequences and queries
    Diderot,
}

impl Kind {
    /// Each as often as it is drawn by default.
    pub const MIX: [Kind; 14] = {
        use Kind::*;
        [
            Tangle, Tangle, Tangle, Tangle, Idiom, Idiom, Idiom, Idiom, Collective, Collective,
            Arrays, Answers, Algebra, Diderot,
        ]
    };
}

/// A program has only some of these, so that none drowns out the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    Floats,
    Halves,
    Doubles,
    /// 8 and 16-bit integers
    Narrow,
    /// 64-bit integers
    Wide,
    Vectors,
    Matrices,
    Structs,
    /// Arrays of a fixed size
    Arrays,
    /// Arrays that are too large for registers
    LargeValues,
    /// `exp`, `sin` and the like
    Math,
    Calls,
    /// Interface values and generic functions
    Interfaces,
    Barriers,
    Atomics,
    Waves,
    /// `[WaveSize]`
    WaveSizes,
    /// Pointers and spans
    Pointers,
    Textures,
    /// Array code inside a kernel
    Reductions,
    /// Buffers that are bound twice
    Overlap,
    /// Those that are bound again from a later element
    PartialOverlap,
    Print,
    /// A short kernel, as some of the CPU's passes need
    Brevity,
    /// More branches, loops and exits
    Tangles,
    /// Deeper expressions
    Depth,
}

impl Feature {
    /// In how many of a hundred programs of a kind it appears.
    fn share(self, kind: Kind) -> u8 {
        use Feature::*;
        match (kind, self) {
            (_, PartialOverlap) => 60,
            (Kind::Diderot, Doubles) => 25,
            (Kind::Algebra, Floats | Halves | Doubles | Narrow | Wide) => 50,
            (Kind::Algebra | Kind::Diderot, _) => 0,
            (Kind::Collective, Barriers) | (Kind::Idiom | Kind::Collective, Brevity) => 100,
            (Kind::Answers, _) | (Kind::Idiom | Kind::Collective | Kind::Arrays, Floats) => 60,
            (Kind::Arrays, Halves | Doubles | Narrow | Wide | Math) => 20,
            (Kind::Arrays, _) => 0,
            (Kind::Idiom | Kind::Collective, Interfaces | Print | LargeValues | Reductions) => 3,
            (Kind::Idiom | Kind::Collective, Barriers | Depth) => 3,
            (Kind::Idiom | Kind::Collective, Halves | Doubles | Calls | Pointers | Textures) => 10,
            (Kind::Idiom | Kind::Collective, _) => 20,
            (Kind::Tangle, Print | LargeValues | Reductions) => 8,
            (Kind::Tangle, Halves | Doubles | Interfaces | Textures | Overlap | Depth) => 20,
            (Kind::Tangle, Pointers | Waves | Barriers) => 33,
            (Kind::Tangle, _) => 50,
        }
    }
}

/// The last few are those that real kernels have.
const GROUP_SIZES: [[usize; 3]; 22] = [
    [1, 1, 1],
    [3, 1, 1],
    [8, 1, 1],
    [17, 1, 1],
    [33, 1, 1],
    [100, 1, 1],
    [1, 24, 1],
    [2, 2, 1],
    [5, 7, 1],
    [32, 3, 1],
    [3, 2, 5],
    [16, 2, 2],
    [8, 16, 8],
    [4, 4, 4],
    [32, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [128, 1, 1],
    [256, 1, 1],
    [8, 8, 1],
    [16, 16, 1],
    [32, 8, 1],
];
const FIRST_USUAL_SIZE: usize = 13;

const MOST_THREADS: usize = 3000;

/// What cases are drawn from.
pub struct Recipe {
    pub devices: Vec<Device>,
    pub kinds: Vec<Kind>,
    pub without: Vec<Feature>,
}

impl Recipe {
    /// The case that a seed stands for.
    pub fn case(&self, seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        // One number makes each choice, so that the rest do not depend on the lists' lengths.
        let device = self.devices[rng.u32(..) as usize % self.devices.len()];
        let kind = match self.kinds[rng.u32(..) as usize % self.kinds.len()] {
            Kind::Diderot if !device.agrees_on(Feature::Floats) => Kind::Arrays,
            kind => kind,
        };
        let mut features = Feature::value_variants().to_vec();
        features.retain(|feature| rng.u8(..100) < feature.share(kind));
        features.retain(|&feature| device.agrees_on(feature) && !self.without.contains(&feature));
        if features.contains(&Feature::Reductions) {
            // The language has no pointers beside arrays.
            features.retain(|&feature| feature != Feature::Pointers);
        }
        let first_size = if kind != Kind::Tangle && rng.bool() { FIRST_USUAL_SIZE } else { 0 };
        let group_size = GROUP_SIZES[rng.usize(first_size..GROUP_SIZES.len())];
        let groups = groups(&mut rng, group_size);

        let double = kind == Kind::Diderot && features.contains(&Feature::Doubles);
        let mut generator = Generator::new(rng.fork(), kind, features, group_size, groups);
        match kind {
            Kind::Arrays => generator.array_program(),
            Kind::Answers => generator.answers(),
            Kind::Diderot => generator.diderot_program(),
            _ => generator.kernel_program(),
        }
        let (program, parameters) = (Node::list(generator.items), generator.parameters);
        let processor = rng.choice(device.processors()).copied();
        let tuning = processor.map_or(Vec::new(), |(_, lanes)| tuning(&mut rng, lanes, &program));
        let is_launched = !matches!(kind, Kind::Arrays | Kind::Diderot);
        let (groups, cpu) = (is_launched.then_some(groups), processor.map(|it| it.0));
        Case { kind, program, parameters, groups, double, device, cpu, tuning }
    }
}

fn groups(rng: &mut Rng, group_size: [usize; 3]) -> [usize; 3] {
    let columns = rng.usize(1..=9) * if group_size[0] < 9 { 5 } else { 1 };
    let mut groups = [columns, rng.usize(1..=3), rng.usize(1..=2)];
    for axis in [2, 1, 0] {
        let threads: usize = groups.iter().chain(&group_size).product();
        if threads > MOST_THREADS || (axis > 0 && group_size[axis] == 1 && rng.u8(..4) > 0) {
            groups[axis] = if axis == 0 { 2 } else { 1 };
        }
    }
    groups
}

/// Options that choose other code for a CPU whose vectors have this many lanes.
fn tuning(rng: &mut Rng, lanes: u32, program: &Node) -> Vec<String> {
    // LLVM's time grows faster than the vectors of a gang do, so only short programs get many.
    let vectors = (12_000 / program.flat().len() as u32).clamp(2, 8);
    let gang = 1 << rng.u32(..=(lanes * vectors).ilog2());
    let options = [
        (1, format!("--workers={}", rng.u32(1..=4))),
        (3, format!("--gang={gang}")),
        (6, "--wide-indices".into()),
        (3, "--as-if-large".into()),
    ];
    options.into_iter().filter(|&(odds, _)| rng.u8(..odds) == 0).map(|it| it.1).collect()
}
