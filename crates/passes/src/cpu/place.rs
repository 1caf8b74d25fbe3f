//! A thread's ids, as arithmetic on its tile, its gang, and its column and row in the gang.

use raddle_ir::{Builder, Builtin, Op, Value};

use super::plan::Plan;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub plan: Plan,
    /// The tile's x, y and z, and the gang's number within it.
    pub position: [Value; 4],
    pub threads: Threads,
}

/// Which of the gang's threads are meant.
#[derive(Clone, Copy)]
pub(super) enum Threads {
    All,
    /// Those of one machine vector, which run as a gang of their own.
    Part(Value),
    /// The first of each row.
    FirstColumn,
    /// The one at this column and row.
    One([u32; 2]),
}

fn thread(builder: &mut Builder, builtin: Builtin) -> Value {
    builder.op(Op::Thread(builtin), &[])
}

/// `high * scale + low`
fn scaled(builder: &mut Builder, high: Value, scale: u32, low: Value) -> Value {
    let high = builder.op_with(Op::Mul, high, scale.into());
    builder.op(Op::Add, &[high, low])
}

/// How much an id grows from one column of a gang to the next, if that is always the same.
pub(super) fn stride(plan: Plan, builtin: Builtin) -> Option<i64> {
    use Builtin::*;
    let [x, y, z] = plan.group;
    let has_whole_rows = x.is_multiple_of(plan.tiling.gang[0]) || plan.is_grouped && y * z == 1;
    let is_regular = has_whole_rows
        || match builtin {
            GlobalX | GlobalY | GlobalZ | LocalY | LocalZ => !plan.is_grouped,
            GroupX | LocalIndex => plan.is_grouped,
            _ => builtin != LocalX,
        };
    is_regular.then_some(matches!(builtin, GlobalX | LocalX | LocalIndex | Lane).into())
}

impl Place {
    /// Whether the lane has a thread, since a gang may reach past the end of a group or launch.
    pub fn exists(self, builder: &mut Builder) -> Value {
        let threads: u32 = self.plan.group.iter().product();
        if self.plan.is_grouped && !threads.is_multiple_of(self.plan.lanes()) {
            let index = self.builtin(builder, Builtin::LocalIndex);
            return builder.op_with(Op::ULt, index, threads.into());
        }
        let overhangs =
            |&axis: &usize| !self.plan.group[axis].is_multiple_of(self.plan.tiling.tile[axis]);
        (0..3).filter(overhangs).fold(builder.bool(true), |exists, axis| {
            let global = self.builtin(builder, Builtin::GLOBAL[axis]);
            // The number of threads may be 2^32, but the last of them has an id.
            let (groups, minus_one) =
                (thread(builder, Builtin::GROUP_COUNT[axis]), builder.i32(u32::MAX));
            let last = scaled(builder, groups, self.plan.group[axis], minus_one);
            let within = builder.op(Op::ULe, &[global, last]);
            builder.op(Op::And, &[exists, within])
        })
    }

    /// The thread's column and row in the gang.
    fn in_gang(self, builder: &mut Builder) -> [Value; 3] {
        let [columns, rows] = self.plan.tiling.gang;
        let along = |builder: &mut Builder, extent, builtin| {
            if extent > 1 { thread(builder, builtin) } else { builder.i32(0) }
        };
        let [column, row] = match self.threads {
            Threads::One(place) => place.map(|place| builder.i32(place)),
            Threads::FirstColumn => [builder.i32(0), along(builder, rows, Builtin::GangRow)],
            Threads::All => [
                along(builder, columns, Builtin::GangColumn),
                along(builder, rows, Builtin::GangRow),
            ],
            Threads::Part(part) => {
                let width = self.plan.lanes() / self.plan.edge_parts;
                let span = columns.min(width);
                let [down, across] = [Op::UDiv, Op::URem]
                    .map(|op| builder.op_with(op, part, (columns / span).into()));
                let (column, row) = (
                    along(builder, span, Builtin::GangColumn),
                    along(builder, width / span, Builtin::GangRow),
                );
                [scaled(builder, across, span, column), scaled(builder, down, width / span, row)]
            }
        };
        [column, row, builder.i32(0)]
    }

    pub fn builtin(self, builder: &mut Builder, builtin: Builtin) -> Value {
        let mut families =
            [Builtin::GLOBAL, Builtin::GROUP, Builtin::LOCAL].into_iter().enumerate();
        if let Some((family, axis)) =
            families.find_map(|(index, family)| Some((index, builtin.axis_in(family)?)))
        {
            return self.place(builder, axis)[family];
        }
        let [column, row, _] = self.in_gang(builder);
        let lane = scaled(builder, row, self.plan.tiling.gang[0], column);
        match builtin {
            Builtin::Lane => lane,
            Builtin::LocalIndex if self.plan.is_grouped => {
                scaled(builder, self.position[3], self.plan.lanes(), lane)
            }
            Builtin::LocalIndex => (0..3).rev().fold(builder.i32(0), |index, axis| {
                let local = self.place(builder, axis)[2];
                scaled(builder, index, self.plan.group[axis], local)
            }),
            _ => thread(builder, builtin),
        }
    }

    /// Along one axis: the thread's global id, its group's id, and its id in the group.
    fn place(self, builder: &mut Builder, axis: usize) -> [Value; 3] {
        let (size, extent, tile) =
            (self.plan.group[axis], self.plan.tiling.tile[axis], self.position[axis]);
        if self.plan.is_grouped {
            let local = self.in_group(builder, axis);
            return [scaled(builder, tile, size, local), tile, local];
        }
        let within = self.in_gang(builder)[axis];
        let global = scaled(builder, tile, extent, within);
        if !size.is_multiple_of(extent) {
            let [group, local] =
                [Op::UDiv, Op::URem].map(|op| builder.op_with(op, global, size.into()));
            return [global, group, local];
        }
        let [group, gang] =
            [Op::UDiv, Op::URem].map(|op| builder.op_with(op, tile, (size / extent).into()));
        [global, group, scaled(builder, gang, extent, within)]
    }

    /// Takes apart a count of whole rows where it can, so that the column stays a plain term.
    fn in_group(self, builder: &mut Builder, axis: usize) -> Value {
        let [columns, rows] = self.plan.tiling.gang;
        let [column, row, _] = self.in_gang(builder);
        let (mut sizes, has_whole_rows) =
            (self.plan.group, self.plan.group[0].is_multiple_of(columns));
        let counted = if has_whole_rows {
            sizes[0] /= columns;
            scaled(builder, self.position[3], rows, row)
        } else {
            self.builtin(builder, Builtin::LocalIndex)
        };
        let digits =
            builder.op_with(Op::UDiv, counted, sizes[..axis].iter().product::<u32>().into());
        let digit = match (sizes[axis], sizes[axis + 1..].iter().product::<u32>()) {
            (1, _) => builder.i32(0),
            (_, 1) => digits,
            (size, _) => builder.op_with(Op::URem, digits, size.into()),
        };
        if axis == 0 && has_whole_rows { scaled(builder, digit, columns, column) } else { digit }
    }
}
