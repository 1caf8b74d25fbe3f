//! A gang's private memory, in which the threads' copies of each scalar lie side by side.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Function, GlobalId, InstData, Module, Op, Rewriter, Scalar, Storage, Value,
    Values,
};

use super::Vectoriser;
use super::memory::Part;
use super::values::or_zero;
use crate::cpu::gang::Gang;
use crate::cpu::pattern::{Pattern, run_length};

/// With more elements than this, a gather or scatter is quicker than trying each.
const MAX_SEARCHED: u64 = 16;

pub(super) struct PrivateLayout {
    /// Memory that is accessed in scalars of several sizes, which may overlap. Each thread's copy
    /// of such memory stays in one piece.
    whole: EntitySet<GlobalId>,
}

/// Leaves every thread's copy aligned for any scalar.
fn padded(size: u64) -> u64 {
    size.max(1).next_multiple_of(8)
}

pub(super) fn widen_globals(module: &mut Module, gang: Gang) {
    for global in module.globals.values_mut() {
        if let Storage::Private { size } = &mut global.storage {
            *size = padded(*size) * u64::from(gang.lanes());
        }
    }
}

fn accessed(function: &Function, access: &InstData) -> Scalar {
    function.scalar(*access.results.first().unwrap_or_else(|| &access.args[3]))
}

impl PrivateLayout {
    pub fn of(module: &Module) -> PrivateLayout {
        let (mut sizes, mut whole) =
            (SecondaryMap::<GlobalId, Option<u64>>::new(), EntitySet::new());
        for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
            for data in function.walk(function.body()).map(|inst| &function[inst]) {
                if matches!(data.op, Op::Read(_) | Op::Write(_) | Op::Update(_))
                    && let Some(global) = function.as_global(data.args[0])
                    && let size = accessed(function, data).size()
                    && *sizes[global].get_or_insert(size) != size
                {
                    whole.insert(global);
                }
            }
        }
        PrivateLayout { whole }
    }
}

impl Vectoriser<'_, '_> {
    pub(super) fn private_access(
        &self,
        rewriter: &mut Rewriter<'_>,
        data: &InstData,
        parts: &[Part],
        pattern: Pattern,
    ) -> Vec<Values> {
        let global = rewriter.old.as_global(data.args[0]).expect("private memory is known");
        let bytes = self.program.analysis.module.globals[global].size().unwrap_or(0);
        let scalars = padded(bytes) / accessed(rewriter.old, data).size();
        let is_whole = self.program.private.whole.contains(global);
        let (run, lanes) = (run_length(data) as u64, u64::from(self.gang.lanes()));
        if pattern == Pattern::Interleaved && !is_whole && run <= scalars {
            // With the index kept in bounds, idle lanes need no mask to be safe.
            let index = rewriter.get(data.args[1]);
            let index = rewriter.op_with(Op::UMin, index, scalars - run);
            let start = rewriter.op_with(Op::Mul, index, lanes);
            let access = |(position, part): (usize, &Part)| {
                self.interleaved(rewriter, part, position, start, run)
            };
            return parts.iter().enumerate().map(access).collect();
        }
        if !is_whole && scalars <= MAX_SEARCHED && run == 1 && !matches!(data.op, Op::Update(_)) {
            let indices = self.vectors(rewriter, data.args[1]);
            let search = |(position, part)| {
                self.searched(rewriter, part, position, indices[position], scalars)
            };
            return parts.iter().enumerate().map(search).collect();
        }
        let (scalar_step, lane_step) = if is_whole { (1, scalars) } else { (lanes, 1) };
        let indices = self.vectors(rewriter, data.args[1]);
        let gather = |(position, part): (usize, &Part)| {
            let first_lane = position as u64 * u64::from(self.gang.width);
            let scaled = rewriter.op_with(Op::Mul, indices[position], scalar_step);
            let mut results = Values::new();
            for member in 0..run {
                let offset =
                    |lane| (first_lane + u64::from(lane)) * lane_step + member * scalar_step;
                let scalar = rewriter.scalar(scaled);
                let offsets = self.by_lane(rewriter, scalar, offset);
                let index = rewriter.op(Op::Add, &[scaled, offsets]);
                results.extend(part.member(member as usize).gathered(rewriter, index));
            }
            results
        };
        parts.iter().enumerate().map(gather).collect()
    }

    /// Visits every element, each under the mask of the lanes that want it.
    fn searched(
        &self,
        builder: &mut Builder,
        part: &Part,
        position: usize,
        index: Value,
        elements: u64,
    ) -> Values {
        let visit = |found: Values, element: u64| {
            let wants = builder.op_with(Op::Eq, index, element);
            let [guard, mask] = [part.guard, part.mask].map(|on| builder.op(Op::And, &[on, wants]));
            let (start, one) = (builder.i32(element as u32 * self.gang.lanes()), part.member(0));
            let values =
                self.interleaved(builder, &Part { guard, mask, ..one }, position, start, 1);
            match (&found[..], &values[..]) {
                (&[found], &[value]) => {
                    Values::from_elem(builder.op(Op::Select, &[guard, value, found]), 1)
                }
                _ => values,
            }
        };
        (0..elements).fold(Values::new(), visit)
    }

    fn interleaved(
        &self,
        builder: &mut Builder,
        part: &Part,
        position: usize,
        start: Value,
        run: u64,
    ) -> Values {
        let all = self.all_lanes(builder);
        let mut results = Values::new();
        for member in 0..run {
            let offset = member * u64::from(self.gang.lanes())
                + position as u64 * u64::from(self.gang.width);
            let (index, one) =
                (builder.op_with(Op::Add, start, offset), part.member(member as usize));
            let ty = one.results.first().unwrap_or_else(|| builder.ty(one.operands[0])).clone();
            let held = builder.typed(Op::Read(Access::Plain), &[part.memory, index, all], ty);
            match one.operands[..] {
                [new] => {
                    let value = builder.op(Op::Select, &[part.mask, new, held]);
                    one.emit(builder, index, all, &[value], &[]);
                }
                _ => results.push(or_zero(builder, part.guard, held)),
            }
        }
        results
    }
}

impl Part {
    /// The access to one scalar of the run.
    fn member(&self, member: usize) -> Part {
        let operands = if matches!(self.op, Op::Write(_)) {
            &self.operands[member..=member]
        } else {
            &self.operands
        };
        let results = self.one_result().into();
        Part { operands: operands.into(), results, ..*self }
    }
}
