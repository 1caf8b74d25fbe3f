//! Chooses the step that runs an instruction.

use raddle_ir::eval::{self, Evaluator};
use raddle_ir::{Access, Function, InstData, Op, Scalar, Space, Type, Value};

use crate::code::{Compute, Lanewise, Place, Reg, Step};
use crate::lanes;

struct OverLanes;

impl Evaluator for OverLanes {
    type Output = Lanewise;

    fn with(self, compute: impl Fn(u64, u64, u64) -> u64 + Copy + 'static) -> Lanewise {
        Box::new(move |results, args| lanes::compute(results, args, compute))
    }
}

/// The step for an instruction that has no regions, if it is one of the Low stage on scalars.
pub fn step(f: &Function, inst: &InstData, args: &[Reg], results: &[Reg]) -> Option<Step> {
    let arg = |index: usize| args.get(index).copied().unwrap_or(Reg::ZERO);
    let result = results.first().copied().unwrap_or(Reg::ZERO);
    let scalar = |value: Value| match *f.ty(value) {
        Type::Scalar(scalar) => Some(scalar),
        Type::Memory(_) => Some(Scalar::I32),
        _ => None,
    };
    let space = || match *f.ty(inst.results[0]) {
        Type::Memory(space) => space,
        _ => Space::Generic,
    };
    let place = |access, value| {
        let (memory, index, guard) = (arg(0), arg(1), arg(2));
        Some(Place { memory, index, guard, scalar: scalar(value)?, access })
    };
    Some(match inst.op {
        Op::Local => Step::Move { from: Reg::UNWRITTEN, to: result },
        Op::Load(_) => Step::Move { from: arg(0), to: result },
        Op::Store(_) => Step::Move { from: arg(1), to: arg(0) },
        Op::Thread(builtin) => Step::Thread(builtin, result),
        Op::Ballot(word) => Step::Ballot { word, test: arg(0), result },
        Op::Shuffle => Step::Shuffle { value: arg(0), lane: arg(1), result },
        Op::BallotAmong => Step::Ballot { word: 0, test: arg(1), result },
        Op::ShuffleAmong => Step::Shuffle { value: arg(1), lane: arg(2), result },
        Op::Read(access) => Step::Read(place(access, inst.results[0])?, results.into()),
        Op::Write(access) => Step::Write(place(access, inst.args[3])?, args[3..].into()),
        Op::Update(op) => {
            let place = place(Access::Coherent, inst.results[0])?;
            Step::Update { place, op, operands: [arg(3), arg(4)], result }
        }
        Op::Clear => Step::Clear(arg(0)),
        Op::Size => Step::Size { memory: arg(0), scalar: scalar(inst.results[0])?, result },
        Op::SpaceCast => Step::InSpace { memory: arg(0), space: space(), result },
        Op::MemoryId => Step::MemoryId { memory: arg(0), result },
        Op::MemoryOf => Step::MemoryOf { id: arg(0), space: space(), result },
        Op::Fence => Step::Fence,
        Op::Barrier => Step::Barrier,
        op => {
            let (from, to) = (scalar(*inst.args.first()?)?, scalar(*inst.results.first()?)?);
            let lanewise = eval::dispatch(op, from, to, OverLanes)?;
            let compute = Compute { op, from, to, lanewise, args: [0, 1, 2].map(arg), result };
            if op == Op::InBounds { Step::InBounds(compute) } else { Step::Compute(compute) }
        }
    })
}
