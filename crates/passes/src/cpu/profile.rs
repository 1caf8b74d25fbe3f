//! Estimates what a kernel spends its time on, for choosing its gang.

use cranelift_entity::EntitySet;
use raddle_ir::{Builtin, Function, InstData, Op, Region, Scalar, Space, Value};

use super::pattern::{Pattern, combined_update, is_fallback, is_in, run_length};
use super::shapes::{Analysis, Instance, Shape, Shapes};

/// How many times a loop is taken to repeat.
const TRIPS: f64 = 16.0;

/// Elements that are this far apart are in different cache lines.
const LEAP: i64 = 16;

/// Counts are for one thread, with those in loops weighted by [`TRIPS`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Profile {
    /// Operations that a gang does once.
    pub uniform: f64,
    /// Operations that a gang does for each of its vectors.
    pub varying: f64,
    /// Gathers and scatters, each of which may move a few neighbouring scalars.
    pub gathers: f64,
    /// Those of them whose threads' elements may lie far apart. One that writes counts twice, since
    /// each line must be both fetched and written back.
    pub leaps: f64,
    /// Other accesses, which are quicker with no mask, outside the loops that must have one.
    pub regular: f64,
    /// Instructions that are repeated for each vector of the gang.
    pub size: u64,
    /// Those of them that fold away if the gang is a whole group, whose local ids are constants.
    pub foldable: u64,
    /// Instructions that compute numbers which no stride describes.
    pub arithmetic: u64,
    /// The most scalars that a thread moves in one access that is shuffled apart.
    pub widest_run: usize,
    /// The most varying values that any loop carries.
    pub carried: usize,
    /// Whether all of a gang's threads update one place in a buffer.
    pub shares_counter: bool,
    /// Whether a gang does together all that any of its threads asks for, which grows with its width.
    pub shares_work: bool,
    pub has_loop: bool,
    pub has_divergent_loop: bool,
}

impl Profile {
    pub fn of(analysis: &mut Analysis<'_>) -> Profile {
        let mut profiler = Profiler { callees: Default::default(), analysis };
        let mut profile = profiler.instance(profiler.analysis.kernel());
        profile.size = profiler.callees.values().map(|callee| callee.size).sum();
        profile
    }

    fn add(&mut self, inner: Profile, weight: f64) {
        self.uniform += weight * inner.uniform;
        self.varying += weight * inner.varying;
        self.gathers += weight * inner.gathers;
        self.leaps += weight * inner.leaps;
        self.regular += weight * inner.regular;
        self.size += inner.size;
        self.foldable += inner.foldable;
        self.arithmetic += inner.arithmetic;
        self.widest_run = self.widest_run.max(inner.widest_run);
        self.carried = self.carried.max(inner.carried);
        self.shares_counter |= inner.shares_counter;
        self.shares_work |= inner.shares_work;
        self.has_loop |= inner.has_loop;
        self.has_divergent_loop |= inner.has_divergent_loop;
    }
}

/// The values that follow from constants and a thread's place in its group.
fn local_values(function: &Function) -> EntitySet<Value> {
    let mut local = EntitySet::new();
    local.extend(function.values().filter(|&value| function.as_bits(value).is_some()));
    for data in function.walk(function.body()).map(|inst| &function[inst]) {
        let is_local = match data.op {
            Op::Thread(id) => Builtin::LOCAL.contains(&id) || id == Builtin::LocalIndex,
            op => op.is_lanewise() && data.args.iter().all(|&arg| local.contains(arg)),
        };
        local.extend(data.results.iter().copied().filter(|_| is_local));
    }
    local
}

struct Facts<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    local: EntitySet<Value>,
}

struct Profiler<'a, 'm> {
    analysis: &'a mut Analysis<'m>,
    callees: rustc_hash::FxHashMap<Instance, Profile>,
}

impl Profiler<'_, '_> {
    fn instance(&mut self, instance: Instance) -> Profile {
        if let Some(profile) = self.callees.get(&instance) {
            return *profile;
        }
        let (function, shapes) =
            (&self.analysis.module.functions[instance.0], self.analysis.shapes(&instance));
        let facts = Facts { function, shapes: &shapes, local: local_values(function) };
        let profile = self.region(&facts, function.body());
        self.callees.insert(instance, profile);
        profile
    }

    fn region(&mut self, facts: &Facts<'_>, region: Region) -> Profile {
        let mut profile = Profile::default();
        for &inst in facts.function.insts(region) {
            profile.add(self.inst(facts, &facts.function[inst]), 1.0);
        }
        profile
    }

    fn inst(&mut self, facts: &Facts<'_>, data: &InstData) -> Profile {
        let Facts { function, shapes, .. } = *facts;
        let is_vector =
            |&value| matches!(shapes.of(value), Shape::Varying | Shape::MostlyAffine(_));
        let mut profile = Profile { shares_work: data.op == Op::Least, ..Profile::default() };
        match data.op {
            op if self.analysis.module.is_rare_call(op) => profile.size = 2,
            Op::Call(callee) => {
                return Profile {
                    size: 0,
                    foldable: 0,
                    ..self.instance(shapes.instance(callee, &data.args))
                };
            }
            Op::Read(_) | Op::Write(_) | Op::Update(_) => {
                let run = run_length(data);
                match Pattern::of(function, shapes, self.analysis.gang, data) {
                    Pattern::Scalar => profile.uniform = run as f64,
                    Pattern::Gathered => {
                        profile.gathers = run.div_ceil(4) as f64;
                        let stride = shapes.of(data.args[1]).stride();
                        if stride.is_none_or(|stride| stride.abs() >= LEAP) {
                            profile.leaps = if matches!(data.op, Op::Write(_)) { 2.0 } else { 1.0 };
                        }
                        // Scalar code would have to load each of the run too.
                        profile.varying = (run - 1) as f64;
                        profile.shares_counter = is_in(function, data, Space::Device)
                            && combined_update(function, shapes, data).is_some();
                        // An update is a loop over the lanes, and a gather of a run many loads.
                        profile.size = if matches!(data.op, Op::Update(_)) {
                            40
                        } else {
                            12 + 3 * (run * run.min(4)) as u64
                        };
                    }
                    _ => {
                        (profile.varying, profile.size) = (run as f64, 2 * run as u64);
                        (profile.regular, profile.widest_run) = (1.0, run);
                    }
                }
            }
            Op::Loop(label) => {
                profile.carried = function
                    .params(data.regions[0])
                    .iter()
                    .filter(|param| is_vector(param))
                    .count();
                (profile.has_loop, profile.has_divergent_loop) = (true, shapes.is_divergent(label));
            }
            _ if let Some(&result) = data.results.iter().find(|result| is_vector(result)) => {
                let is_number = function.ty(result).scalar() != Some(Scalar::Bool);
                profile.arithmetic = u64::from(is_number && shapes.of(result) == Shape::Varying);
                (profile.varying, profile.size) = (1.0, 1);
            }
            op if op.is_exit() => {}
            _ => profile.uniform = 1.0,
        }
        let is_local = |value: Value| facts.local.contains(value);
        let is_forwarded = || {
            is_in(function, data, Space::Shared) && is_local(data.args[1]) && run_length(data) == 1
        };
        profile.foldable = match data.op {
            Op::Write(_) if is_forwarded() => profile.size,
            Op::Read(_) if is_forwarded() => profile.size.saturating_sub(1),
            _ if data.results.iter().any(|&result| is_local(result)) => profile.size,
            _ => 0,
        };
        let weight = match data.op {
            Op::Loop(_) => TRIPS,
            _ if is_fallback(function, data) => 0.0,
            _ => 1.0,
        };
        for &region in &data.regions {
            profile.add(self.region(facts, region), weight);
        }
        if matches!(data.op, Op::Loop(label) if shapes.is_divergent(label)) {
            profile.regular = 0.0;
        }
        profile
    }
}
