//! Chooses a kernel's gang, and how its launch is cut into tiles.

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;
use raddle_ir::imp::Tiling;
use raddle_ir::{
    Access, Builtin, FuncId, Function, Global, Inst, Isa, Module, Op, Space, Storage, Uses,
};

use super::gang::Gang;
use super::pattern::index_terms;
use super::profile::Profile;
use super::shapes::Analysis;
use crate::Target;

/// The most instructions that widening a gang may bring the vector code to.
const SIZE_BUDGET: u64 = 2000;

/// The same for a long loop of arithmetic, where each vector counts as often as there are vectors,
/// since each doubling gains less than the last.
const LONG_LOOP_BUDGET: u64 = 11_000;

/// The most operations, over all its threads, for a group with no loop to be one gang.
const GROUP_BUDGET: u64 = 1 << 17;

/// The most private memory that widening a gang may bring it to. This also keeps the indices into
/// that memory within 31 bits, for gangs wider than a user can ask for.
const PRIVATE_BUDGET: u64 = 16 << 20;

/// A check that comes with more operations than this adds too little to their time to matter.
const OPERATIONS_PER_CHECK: u32 = 40;

/// Rows shorter than this are not worth telling apart.
const SHORTEST_ROW: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub tiling: Tiling,
    /// Whether a tile is one group. If not, it is one gang, which need not lie within a group.
    pub is_grouped: bool,
    /// Whether the order of its threads can be seen, through waves or through waiting.
    pub is_ordered: bool,
    pub group: [u32; 3],
    /// How many accesses must lose their checks for the interior to get its own copy of the code.
    pub checks_worth_a_copy: u32,
    /// How many pieces a gang at an edge then runs in, to keep that copy of the code short.
    pub edge_parts: u32,
    /// Whether there would be room for that copy if it did not.
    has_room_for_two: bool,
}

impl Plan {
    pub fn lanes(self) -> u32 {
        self.tiling.gang.iter().product()
    }

    pub fn gangs(self) -> u32 {
        self.tiling.gangs()
    }

    /// For a launch that may be mostly edge, where gangs that run in pieces would be too slow.
    pub fn with_wide_edges(self) -> Plan {
        let checks = if self.has_room_for_two { self.checks_worth_a_copy } else { u32::MAX };
        Plan { edge_parts: 1, checks_worth_a_copy: checks, ..self }
    }

    pub fn of(module: &Module, target: &Target) -> Plan {
        let (size, isa) = (module.kernel.group_size, target.isa);
        let reached = module.callees_first();
        let functions = || reached.iter().map(|&id| &module.functions[id]);
        let uses = |test: fn(Op) -> bool| functions().any(|function| function.ops().any(test));
        let has_waves =
            uses(|op| matches!(op, Op::Ballot(_) | Op::Shuffle | Op::Thread(Builtin::Lane)));
        let has_barriers = uses(|op| op == Op::Barrier);
        let globals: BTreeSet<_> = functions().flat_map(Function::globals).collect();
        let in_space = |space| {
            globals
                .iter()
                .map(|&id| &module.globals[id])
                .filter(move |global| global.space() == space)
        };
        let has_shared = in_space(Space::Shared).next().is_some();
        let private_bytes: u64 = in_space(Space::Private).filter_map(Global::size).sum();
        let most_lanes = (PRIVATE_BUDGET / private_bytes.max(1)).max(1) as u32;
        let in_order = may_wait(module, &reached);

        let profile = Profile::of(&mut Analysis::new(module, Gang::typical(module, isa)));
        let threads: u32 = size.iter().product();
        let whole_group = threads.next_power_of_two();
        let group_fits = whole_group <= most_lanes && fits_as_group(&profile, whole_group, isa);
        let is_solo = threads == 1 && module.kernel.wave_size == Some(1);
        let lanes = match (module.kernel.wave_size, target.gang) {
            (Some(wave), _) if has_waves || is_solo => wave,
            (_, Some(lanes)) => lanes,
            // In one gang, threads are in step, and barriers cost nothing.
            _ if has_barriers && group_fits => whole_group,
            _ => best_lanes(&profile, size[1] * size[2], isa).min(1 << most_lanes.ilog2()),
        };
        let free_columns = free_columns(size, lanes, &profile, isa);
        // A gang that spanned groups would have to gather.
        let is_confined = !size[0].is_multiple_of(free_columns)
            && threads >= isa.lanes().min(lanes)
            && size[0] >= SHORTEST_ROW
            && indexes_by_group(&module.functions[module.kernel.function]);
        let is_grouped = has_waves || has_barriers || has_shared || in_order || is_confined;
        let lanes = if is_grouped && !has_waves { lanes.min(whole_group) } else { lanes };
        let columns = if is_grouped { columns_in_group(size, lanes) } else { free_columns };
        let gang = [columns, lanes / columns];
        let tile = if is_grouped { size } else { [gang[0], gang[1], 1] };
        let cost = thread_cost(&profile, lanes, isa) * f64::from(tile.iter().product::<u32>());
        // A loop's real length is unknown, and waking a worker in vain is the smaller loss.
        let trips = if is_solo { 256.0 } else { 16.0 };
        let cost = (if profile.has_loop { trips * cost } else { cost }) as u64;
        let parts = lanes.div_ceil(isa.lanes());
        let is_one_gang = !is_grouped || lanes >= threads;
        // Parts that take turns each have a copy of the whole gang's private memory.
        let has_memory = !has_barriers || lanes * parts <= most_lanes;
        let can_narrow = is_one_gang && has_memory && !has_waves && !has_calls(module);
        let edge_parts = if can_narrow { parts } else { 1 };
        let has_room = lanes > 1 && fits(&profile, parts / edge_parts * 2);
        let work = (profile.varying + 30.0 * profile.gathers) as u32;
        let may_walk = private_bytes > 0 && profile.has_divergent_loop && profile.gathers > 0.0;
        let unmasked = if profile.has_loop && edge_parts > 1 { profile.regular as u32 } else { 0 };
        let checks_worth_a_copy = match has_room {
            // A packet has no registers to spare for the mask of an edge.
            true if may_walk && edge_parts > 1 => 1,
            true => (1 + work / OPERATIONS_PER_CHECK).saturating_sub(unmasked),
            false => u32::MAX,
        };
        Plan {
            group: size,
            checks_worth_a_copy,
            edge_parts,
            has_room_for_two: fits(&profile, 2 * parts),
            tiling: Tiling {
                tile,
                gang,
                cost: cost.max(1),
                is_open_ended: profile.has_loop,
                in_order,
                private_copies: 1,
            },
            is_grouped,
            is_ordered: has_waves || in_order,
        }
    }
}

/// Whether the kernel calls a function that may do more than compute.
pub(super) fn has_calls(module: &Module) -> bool {
    let mut ops = module.functions[module.kernel.function].ops();
    ops.any(|op| matches!(op, Op::Call(_)) && !module.is_rare_call(op))
}

fn indexes_by_group(kernel: &Function) -> bool {
    let ids = [Builtin::LocalX, Builtin::LocalIndex, Builtin::GroupX].map(Op::Thread);
    let asks = |inst: &Inst| ids.contains(&kernel[*inst].op);
    let asked: Vec<Inst> = kernel.walk(kernel.body()).filter(asks).collect();
    !asked.is_empty() && {
        let terms = index_terms(kernel);
        asked.iter().any(|&inst| terms.contains(kernel[inst].results[0]))
    }
}

fn fits(profile: &Profile, parts: u32) -> bool {
    profile.size * u64::from(parts) <= SIZE_BUDGET
}

/// Code with no loop can be longer, since then all of its shared memory may stay in registers.
fn fits_as_group(profile: &Profile, threads: u32, isa: Isa) -> bool {
    let left = (profile.size - profile.foldable) * u64::from(threads);
    let is_straight = !profile.has_loop && isa.lanes() >= 8;
    fits(profile, threads / isa.lanes()) || is_straight && left <= GROUP_BUDGET
}

/// Roughly the cycles that one thread takes in a gang of this many lanes.
fn thread_cost(profile: &Profile, lanes: u32, isa: Isa) -> f64 {
    let vector = profile.varying / 2.0 / f64::from(isa.lanes().min(lanes));
    let busy_share = if profile.has_divergent_loop { 0.6 } else { 1.0 };
    (profile.uniform / 3.0 / f64::from(lanes) + vector + 1.25 * profile.gathers) / busy_share
}

fn best_lanes(profile: &Profile, rows: u32, isa: Isa) -> u32 {
    // A gather takes longer than scalar loads do, so a loop that does little else is better off without.
    if profile.has_loop && 4.0 * profile.gathers > profile.varying {
        return 1;
    }
    // A loop's operations wait for each other, so only more vectors can fill the processor.
    // Masks have few registers, though, and a wider gang waits longer for its last lane.
    let most = match (profile.has_loop, profile.has_divergent_loop) {
        // Cores fight over a counter, once for each gang.
        (false, _) if profile.shares_counter => 8,
        // The wider a gang is, the more of a short row is edge. But rows share what they gather.
        (false, _) if profile.arithmetic < 16 && rows > 1 && profile.gathers < 1.0 => {
            (16 / isa.lanes()).min(2)
        }
        (true, false) if profile.arithmetic < 16 && profile.gathers < 1.0 => 8,
        (true, true) if profile.size > 200 => 2,
        _ => 4,
    };
    // A struct takes registers twice over while it is shuffled apart.
    let held = (3 * profile.carried).max(4 * profile.widest_run) as u32;
    let has_registers = |parts: u32| held * parts <= 2 * isa.vector_registers();
    let suits = |&parts: &u32| parts <= most && fits(profile, 2 * parts) && has_registers(parts);
    let parts = [8, 4, 2].into_iter().find(|parts| suits(parts) || hides_latency(profile, *parts));
    isa.lanes() * parts.unwrap_or(1)
}

/// Whether a kernel loops over so much arithmetic that this many vectors repay their spills and
/// their time to compile.
fn hides_latency(profile: &Profile, parts: u32) -> bool {
    let (parts, held) = (u64::from(parts), profile.carried.max(profile.widest_run) as u64);
    let only_computes =
        2 * profile.arithmetic > profile.size && profile.varying > 50.0 * profile.gathers;
    profile.has_loop
        && only_computes
        && !profile.shares_work
        && parts <= 4
        && profile.arithmetic >= (4 * parts * held).max(64)
        && profile.size * parts * parts <= LONG_LOOP_BUDGET
}

/// A gang within a group takes its threads in order, so its rows must divide the group's.
fn columns_in_group([x, y, z]: [u32; 3], lanes: u32) -> u32 {
    let columns = lanes.min(1 << x.trailing_zeros());
    if y * z == 1 || columns < SHORTEST_ROW { lanes } else { columns }
}

fn free_columns([x, y, _]: [u32; 3], lanes: u32, profile: &Profile, isa: Isa) -> u32 {
    let square = 1 << lanes.ilog2().div_ceil(2);
    let columns = match y {
        1 => lanes,
        // Threads that are close in both directions tend to leave a loop together.
        _ if profile.has_divergent_loop => square,
        // A group that is narrower than a vector suggests a launch that may be so too.
        _ => x.next_power_of_two().max(isa.lanes()).max(lanes / 4),
    };
    columns.max(SHORTEST_ROW).min(lanes)
}

/// Whether a loop reads what another group may be writing, as it must in order to wait for one.
fn may_wait(module: &Module, callees_first: &[FuncId]) -> bool {
    let mut listeners = EntitySet::<FuncId>::new();
    callees_first.iter().any(|&id| {
        let function = &module.functions[id];
        let uses = Uses::of(function);
        let listens = |inst: Inst| {
            let data = &function[inst];
            let is_exchange =
                || match function.as_global(data.args[0]).map(|id| &module.globals[id].storage) {
                    Some(Storage::Buffer { slot, .. }) => *slot != module.log_slot,
                    storage => storage.is_none(),
                };
            match data.op {
                Op::Call(callee) => listeners.contains(callee),
                Op::Read(Access::Coherent) | Op::Update(_) => {
                    is_exchange() && data.results.iter().any(|&result| uses.count(result) > 0)
                }
                _ => false,
            }
        };
        let mut loops =
            function.walk(function.body()).filter(|&inst| matches!(function[inst].op, Op::Loop(_)));
        let waits = loops.any(|inst| function.walk(function[inst].regions[0]).any(listens));
        if function.walk(function.body()).any(listens) {
            listeners.insert(id);
        }
        waits
    })
}
