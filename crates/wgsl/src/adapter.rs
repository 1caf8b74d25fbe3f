//! What an adapter can do, and the errors for a program that needs more.

use raddle_ir::{Builtin, Diagnostic, Function, InstData, Module, Op, Scalar};

use crate::instructions;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Adapter {
    pub int64: bool,
    pub float64: bool,
    pub atomic64: bool,
    /// The fewest and the most lanes that a wave may have, if it has waves.
    pub wave_sizes: Option<(u32, u32)>,
    pub group_threads: u32,
    pub uniform_bytes: u64,
    pub storage_buffers: u32,
}

impl Adapter {
    /// For code that is to be read, or run elsewhere: it refuses nothing that some adapter has.
    pub const ANY: Adapter = Adapter {
        int64: true,
        float64: true,
        atomic64: true,
        wave_sizes: Some((4, 128)),
        group_threads: 1024,
        uniform_bytes: 1 << 16,
        storage_buffers: u32::MAX,
    };

    /// The size of a wave, if it is always the same.
    pub fn wave_size(&self) -> Option<u32> {
        self.wave_sizes.and_then(|(fewest, most)| (fewest == most).then_some(most))
    }

    pub(crate) fn check(&self, module: &Module) -> Result<(), Diagnostic> {
        let kernel = module.functions[module.kernel.function].span;
        let threads: u32 = module.kernel.group_size.iter().product();
        if threads > self.group_threads {
            let most = self.group_threads;
            let message = format!("this group has {threads} threads; the adapter allows {most}");
            return Err(Diagnostic::error(kernel, message));
        }
        type Test = fn(&Function, &InstData) -> bool;
        let needs: [(bool, Test, &str); 4] = [
            (self.float64 && self.int64, |f, inst| has(f, inst, Scalar::F64), "`double`"),
            (self.atomic64 && self.int64, is_wide_atomic, "64-bit atomics"),
            (self.int64, |f, inst| has(f, inst, Scalar::I64), "64-bit integers"),
            (self.wave_sizes.is_some(), |_, inst| uses_waves(inst.op), "waves"),
        ];
        for (_, uses, what) in needs.into_iter().filter(|(present, ..)| !present) {
            if let Some((function, inst)) = instructions(module).find(|(f, inst)| uses(f, inst)) {
                let span = inst.span.or(function.span).or(kernel);
                return Err(Diagnostic::error(
                    span,
                    format!("the adapter does not support {what}"),
                )
                .with_help("`raddle devices` lists the adapter's features"));
            }
        }
        Ok(())
    }
}

/// Whether an instruction takes or gives a type.
pub(crate) fn has(function: &Function, inst: &InstData, scalar: Scalar) -> bool {
    inst.args.iter().chain(&inst.results).any(|&value| function.ty(value).scalar() == Some(scalar))
}

fn is_wide_atomic(function: &Function, inst: &InstData) -> bool {
    matches!(inst.op, Op::Update(_)) && function.scalar(inst.results[0]).bits() == 64
}

fn uses_waves(op: Op) -> bool {
    matches!(op, Op::Ballot(_) | Op::Shuffle | Op::WaveSize | Op::Thread(Builtin::Lane))
}
