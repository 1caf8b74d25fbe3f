//! Keeps shared memory in registers, where one gang is the whole group and its indices are constants.
//!
//! Needs tidy vector code. A read of what is known to have been written becomes a shuffle, and
//! memory that is then never read is no longer written.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Access, Builder, Function, GlobalId, Inst, InstData, Module, Op, Region, Rewrite, Rewriter,
    Scalar, Space, Type, Value, Values, rewrite,
};
use rustc_hash::FxHashMap;

use super::pattern::is_in;
use super::plan::has_calls;
use crate::Target;

/// With more scalar reads than this, memory is the quicker way to spread a lane.
const MAX_SCALAR_READS: usize = 4;

pub(crate) fn forward_shared(module: &mut Module, target: &Target) {
    let kernel = &module.functions[module.kernel.function];
    let is_one_gang = module.kernel.tiling.is_some_and(|tiling| tiling.gangs() == 1);
    let accesses = shared_accesses(kernel, kernel.body());
    if !is_one_gang || accesses.is_empty() || has_calls(module) {
        return;
    }
    let is_scalar_read = |data: &InstData| {
        matches!(data.op, Op::Read(_)) && kernel.ty(data.results[0]).lanes().is_none()
    };
    let takes_scalars =
        accesses.iter().filter(|(_, data)| is_scalar_read(data)).count() <= MAX_SCALAR_READS;
    let mut fixed = kernel.globals();
    fixed.retain(|&id| !target.aliasing && !module.globals[id].is_writable());
    let forwarded =
        rewrite(kernel, &mut Forwarder { known: FxHashMap::default(), takes_scalars, fixed });

    let mut sweeper = Sweeper { reads: SecondaryMap::new(), loops: 0 };
    sweeper.count(&forwarded, forwarded.body(), 1);
    module.functions[module.kernel.function] = rewrite(&forwarded, &mut sweeper);
}

fn shared_global(function: &Function, data: &InstData) -> Option<GlobalId> {
    let is_access = matches!(data.op, Op::Read(_) | Op::Write(_) | Op::Update(_) | Op::Clear);
    (is_access && is_in(function, data, Space::Shared)).then(|| function.as_global(data.args[0]))?
}

/// Leaves out any `for`: it is the code for the launch's edges, which runs in place of the rest.
fn shared_accesses(function: &Function, region: Region) -> Vec<(GlobalId, &InstData)> {
    let mut accesses = Vec::new();
    for data in function.insts(region).iter().map(|&inst| &function[inst]) {
        accesses.extend(shared_global(function, data).map(|global| (global, data)));
        if !matches!(data.op, Op::For(_)) {
            accesses
                .extend(data.regions.iter().flat_map(|&inner| shared_accesses(function, inner)));
        }
    }
    accesses
}

/// A lane of a vector.
type Source = (Value, u32);

/// What one global is known to hold.
#[derive(Clone, Default)]
struct Contents {
    /// The type in which `elements` counts.
    scalar: Option<Scalar>,
    /// `None` for one that has been written but is not known.
    elements: FxHashMap<u64, Option<Source>>,
    /// Whether the other elements are zero.
    is_cleared: bool,
}

impl Contents {
    /// The vector of these elements, with zero where there is none.
    fn vector(&self, builder: &mut Builder, ty: &Type, indices: &[Option<u64>]) -> Option<Value> {
        self.scalar.is_none_or(|scalar| Some(scalar) == ty.scalar()).then_some(())?;
        let (zero, width) = (builder.zero(ty.clone()), indices.len() as u64);
        let (mut sources, mut lanes) = (Values::new(), Vec::new());
        for (lane, index) in (0..).zip(indices) {
            let (vector, lane) = match index.map(|index| self.elements.get(&index)) {
                Some(Some(source)) => (*source)?,
                Some(None) if !self.is_cleared => return None,
                _ => (zero, lane),
            };
            let position =
                sources.iter().position(|&source| source == vector).unwrap_or(sources.len());
            sources.extend((position == sources.len()).then_some(vector));
            lanes.push(position as u64 * width + u64::from(lane));
        }
        if lanes.iter().copied().eq(0..width) {
            return Some(sources[0]);
        }
        sources.resize(sources.len().next_power_of_two(), zero);
        sources.insert(0, builder.lanes(Scalar::I32, lanes));
        Some(builder.op(Op::Permute, &sources))
    }
}

/// Each lane's index, if those are constants; `None` for a lane whose guard is known to be false.
fn indices(function: &Function, index: Value, guard: Value) -> Option<Vec<Option<u64>>> {
    let step = u64::from(function.ty(index).lanes().is_none());
    let lane = |lane: u8| {
        let bits = function.lane_bits(index, lane.into())?.wrapping_add(step * u64::from(lane));
        Some(
            (function.lane_bits(guard, lane.into()) != Some(0))
                .then_some(bits & function.scalar(index).ones()),
        )
    };
    (0..function.ty(guard).lanes()?).map(lane).collect()
}

struct Forwarder {
    known: FxHashMap<GlobalId, Contents>,
    takes_scalars: bool,
    /// The memory that nothing writes.
    fixed: BTreeSet<GlobalId>,
}

impl Forwarder {
    fn read(
        &self,
        builder: &mut Builder,
        global: GlobalId,
        args: &[Value],
        ty: &Type,
    ) -> Option<Value> {
        let (contents, guard) = (self.known.get(&global)?, args[2]);
        let value = if ty.lanes().is_some() {
            let indices = indices(builder, args[1], guard)?;
            contents.vector(builder, ty, &indices)?
        } else {
            (contents.scalar == ty.scalar()).then_some(())?;
            let source = (*contents.elements.get(&builder.as_bits(args[1])?)?)?;
            self.reread(builder, source, ty).or_else(|| {
                let lane = builder.i32(source.1);
                self.takes_scalars.then(|| builder.op(Op::Lane, &[source.0, lane]))
            })?
        };
        if builder.ty(guard).lanes().is_some() && builder.as_const(guard).is_some() {
            return Some(value);
        }
        let zero = builder.zero(ty.clone());
        Some(builder.op(Op::Select, &[guard, value, zero]))
    }

    /// Reads a lane again from the buffer that it came from, if that cannot have changed. Reading
    /// what has only just been written takes longer.
    fn reread(&self, builder: &mut Builder, (vector, lane): Source, ty: &Type) -> Option<Value> {
        let (read @ Op::Read(Access::Plain), &[memory, index, guard]) =
            builder.expression(vector)?
        else {
            return None;
        };
        let is_whole = builder.as_bits(guard) == Some(1) && builder.ty(index).lanes().is_none();
        (is_whole && self.fixed.contains(&builder.as_global(memory)?)).then(|| {
            let args = [memory, builder.op_with(Op::Add, index, lane.into()), builder.bool(true)];
            builder.typed(read, &args, ty.clone())
        })
    }

    /// Gives `None` if nothing is then known of the global.
    fn write(&mut self, builder: &mut Builder, global: GlobalId, args: &[Value]) -> Option<()> {
        let &[_, index, guard, value] = args else { return None };
        let (indices, ty) = (indices(builder, index, guard)?, builder.ty(value).clone());
        let contents = self.known.entry(global).or_default();
        (contents.scalar.get_or_insert(ty.scalar()?) == &ty.scalar()?).then_some(())?;
        let written = match builder.as_const(guard) {
            Some(_) => Some(value),
            // Scattered lanes may share an element, and then the last of them need not be on.
            None if builder.ty(index).lanes().is_some() => None,
            None => contents
                .vector(builder, &ty, &indices)
                .map(|old| builder.op(Op::Select, &[guard, value, old])),
        };
        for (lane, index) in (0..).zip(indices) {
            contents
                .elements
                .extend(index.map(|index| (index, written.map(|vector| (vector, lane)))));
        }
        Some(())
    }

    fn forget_written(&mut self, function: &Function, data: &InstData) {
        for (global, access) in
            data.regions.iter().flat_map(|&region| shared_accesses(function, region))
        {
            if !matches!(access.op, Op::Read(_)) {
                self.known.remove(&global);
            }
        }
    }
}

impl Rewrite for Forwarder {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if matches!(data.op, Op::For(_)) {
            self.known.clear();
            return rewriter.copy(&mut (), inst);
        }
        if matches!(data.op, Op::Loop(_)) {
            self.forget_written(old, data);
        }
        if let Some(global) = shared_global(old, data) {
            let args = rewriter.get_all(&data.args);
            match (data.op, &data.results[..]) {
                (Op::Read(Access::Plain), &[result]) => {
                    if let Some(value) = self.read(rewriter, global, &args, old.ty(result)) {
                        return rewriter.set(result, value);
                    }
                }
                (Op::Read(_), _) => {}
                (Op::Clear, _) => {
                    _ = self
                        .known
                        .insert(global, Contents { is_cleared: true, ..Contents::default() })
                }
                (Op::Write(_), _) if self.write(rewriter, global, &args).is_some() => {}
                _ => _ = self.known.remove(&global),
            }
        }
        rewriter.copy(self, inst);
        self.forget_written(old, data);
    }

    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let writes = shared_accesses(rewriter.old, region)
            .iter()
            .any(|(_, data)| !matches!(data.op, Op::Read(_)));
        let before = writes.then(|| self.known.clone());
        rewriter.walk(self, region);
        if let Some(before) = before {
            self.known = before;
        }
    }
}

/// Removes the writes that nothing is left to read.
struct Sweeper {
    /// How many reads of each global a group may run along with the code in hand.
    reads: SecondaryMap<GlobalId, i32>,
    /// How many loops are open, of which the first is over the groups.
    loops: u32,
}

impl Sweeper {
    fn count(&mut self, function: &Function, region: Region, sign: i32) {
        for (global, access) in shared_accesses(function, region) {
            self.reads[global] += sign * i32::from(!access.results.is_empty());
        }
    }
}

impl Rewrite for Sweeper {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        match data.op {
            Op::For(_) => rewriter.copy(&mut (), inst),
            // A group takes only one of the arms.
            Op::If(label) if self.loops == 1 => {
                let (test, label) = (rewriter.get(data.args[0]), rewriter.relabel(label));
                let arms = [0, 1].map(|arm| {
                    self.count(old, data.regions[1 - arm], -1);
                    let region = rewriter.copy_region(self, data.regions[arm]);
                    self.count(old, data.regions[1 - arm], 1);
                    region
                });
                rewriter.locate(inst);
                let types = old.types(&data.results);
                let results = rewriter.enclose(Op::If(label), &[test], &arms, &types);
                rewriter.set_all(&data.results, &results);
            }
            _ if shared_global(old, data).is_some_and(|global| self.reads[global] == 0) => {}
            op => {
                let repeats = u32::from(matches!(op, Op::Loop(_)));
                self.loops += repeats;
                rewriter.copy(self, inst);
                self.loops -= repeats;
            }
        }
    }
}
