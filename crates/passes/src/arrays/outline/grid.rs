//! How the indices of a `parallel` lie in a launch.
//!
//! The last axis is x, or for waves the lanes are. The other axes, counted together, are y.
//! With 64-bit sizes, z counts the pieces of 2^30 by 2^30 that cover the rest.

use raddle_ir::{Builder, Builtin, DeviceKind, Function, Inst, Op, Scalar, Team, Value, Values};

use crate::Target;
use crate::arrays::control::{pieces_of, unflatten};

const WAVE: u32 = 32;
const PIECE: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub(super) struct Grid {
    team: Team,
    pub group: [u32; 3],
}

impl Grid {
    pub fn new(function: &Function, parallel: Inst, team: Team, target: &Target) -> Grid {
        // On a CPU a gang keeps to one row, so that all that depends only on the row is uniform.
        let group = match (team, target.is_gpu()) {
            (Team::Wave, true) => [WAVE, 4, 1],
            (Team::Wave, false) => [WAVE, 1, 1],
            (_, true) if function[parallel].args.len() == 1 => [256, 1, 1],
            (_, true) => [32, 8, 1],
            (Team::Solo, false) if target.device == DeviceKind::Cpu => [1, 1, 1],
            (_, false) => [64, 1, 1],
        };
        Grid { team, group }
    }

    /// Groups of one, in waves of one, make scalar code.
    pub fn wave_size(self) -> Option<u32> {
        (self.team == Team::Wave || self.group == [1; 3]).then_some(self.group[0])
    }

    /// The axes that count as y, and how many threads there are along x and y.
    fn plane<'s>(self, b: &mut Builder, space: &'s [Value]) -> (&'s [Value], [Value; 2]) {
        let scalar = b.scalar(space[0]);
        let (rows, columns) = match self.team {
            Team::Wave => (space, b.bits(scalar, WAVE.into())),
            _ => (&space[..space.len() - 1], space[space.len() - 1]),
        };
        let one = b.bits(scalar, 1);
        (rows, [columns, rows.iter().fold(one, |count, &size| b.op(Op::Mul, &[count, size]))])
    }

    pub fn groups(self, b: &mut Builder, space: &[Value]) -> [Value; 3] {
        let (_, mut threads) = self.plane(b, space);
        let mut depth = b.i32(1);
        if b.scalar(space[0]) == Scalar::I64 {
            let pieces = threads.map(|count| pieces_of(b, count, PIECE));
            depth = b.op(Op::Mul, &pieces);
            threads = threads.map(|count| b.op_with(Op::UMin, count, PIECE));
        }
        let [x, y] = [0, 1].map(|axis| pieces_of(b, threads[axis], self.group[axis].into()));
        [x, y, depth].map(|count| b.resize(count, Scalar::I32))
    }

    /// This thread's indices, and whether they are in the space.
    pub fn indices(self, b: &mut Builder, space: &[Value]) -> (Values, Value) {
        let (rows, threads) = self.plane(b, space);
        let mut place = Builtin::GLOBAL.map(|axis| {
            let id = b.op(Op::Thread(axis), &[]);
            b.resize(id, b.scalar(space[0]))
        });
        if b.scalar(space[0]) == Scalar::I64 {
            let across = pieces_of(b, threads[0], PIECE);
            for (axis, op) in [Op::URem, Op::UDiv].into_iter().enumerate() {
                let piece = b.op(op, &[place[2], across]);
                let skipped = b.op_with(Op::Mul, piece, PIECE);
                place[axis] = b.op(Op::Add, &[skipped, place[axis]]);
            }
        }
        let (mut indices, mut exists) = (unflatten(b, place[1], rows), b.bool(true));
        if !rows.is_empty() {
            exists = b.op(Op::ULt, &[place[1], threads[1]]);
        }
        if !b
            .as_bits(threads[0])
            .is_some_and(|count| count <= PIECE && count.is_multiple_of(self.group[0].into()))
        {
            let is_within = b.op(Op::ULt, &[place[0], threads[0]]);
            exists = b.op(Op::And, &[exists, is_within]);
        }
        indices.extend((self.team != Team::Wave).then_some(place[0]));
        (indices, exists)
    }
}
