//! The one list of passes, in order, with the reason for each one's place.

use raddle_ir::{DeviceKind, Stage};

use crate::driver::{Pass, checked, pass};
use crate::{
    Target, arrays, coalesce, counts, cpu, dispatch, gpu, hoist, inline, limits, lower, returns,
    specialise, statics, tidy, unreachable, unroll,
};

fn optimising(target: &Target) -> bool {
    !target.checks()
}

fn on_cuda(target: &Target) -> bool {
    target.device == DeviceKind::Cuda
}

fn on_cpu(target: &Target) -> bool {
    target.device == DeviceKind::Cpu
}

fn on_wgpu(target: &Target) -> bool {
    target.device == DeviceKind::Wgpu
}

pub(crate) const PIPELINE: &[Pass] = &[
    // A body with one exit can be copied to wherever it is called.
    pass("returns", returns::lower_returns),
    // Before any folding, so that constants are computed as the device would compute them.
    pass("specialise", specialise::specialise),
    // The inliner judges a function by its size once tidy. On `check`, this only constructs SSA.
    pass("ssa", tidy::tidy),
    // First, so that only what is truly dynamic pays for the next three.
    checked("devirtualise", dispatch::devirtualise),
    checked("table-ids", dispatch::number_tables),
    checked("switches", dispatch::make_switches),
    checked("any-values", dispatch::lower_any_values).leaving(Stage::Mid),
    // After the functions that dispatch needs have been made, most of which then vanish.
    checked("inline", inline::inline),
    // Only inlining leaves the kernel as the one user of a `static`.
    pass("statics", statics::localise_statics),
    // Inlining has shown which parameters reach which loops.
    pass("counts", counts::fix_counts).for_kernels(on_cpu),
    // Arguments have now made trip counts constant, and unrolling does the same for indices into
    // local arrays, which must be promoted before they are given memory.
    pass("unroll", unroll::unroll).when(optimising),
    // Arrays have now left their variables, and the library's loops over axes are gone.
    checked("shapes", arrays::expose_shapes),
    // Before fusion, which then need not copy a producer into each of them.
    pass("siblings", arrays::merge_siblings).when(optimising),
    // On `check` too, since a thread's arrays mostly have nowhere to be stored.
    pass("fuse", arrays::fuse),
    // After unrolling, which would have made many invariants into constants.
    pass("hoist", hoist::hoist).when(optimising),
    pass("hoist-arrays", arrays::hoist_array_loops).when(optimising),
    // Only now is it settled which operations are launches, and what each one reads.
    pass("transpose", arrays::transpose_reused).when(optimising),
    // Last of these, since nothing fuses with the `scatter`s that it makes.
    pass("tiles", arrays::tile_rows).when(on_cpu),
    checked("loops", arrays::lower_to_loops),
    // This makes pointers, and the next makes aggregates of them.
    checked("large", lower::large_values),
    // While a vector is still one value, so that its load is one access.
    pass("places", lower::places),
    pass("aggregates", lower::aggregates),
    // A `parallel` now captures only scalars and memories. Its kernel takes all that follows.
    checked("launches", arrays::outline_kernels),
    pass("hoist-allocations", arrays::hoist_allocations).when(optimising),
    pass("owners", arrays::count_owners),
    // Each memory is now a value of its own, which can be followed to the globals that it may name.
    pass("spaces", lower::infer_spaces),
    // After `spaces`, which makes an integer of each memory that is shuffled.
    pass("shuffles", lower::shuffles),
    // After `spaces`, so that no forged pointer has the log among its memories.
    pass("messages", lower::messages).leaving(Stage::Low),
    pass("halves", lower::halves).when(optimising),
    pass("unreachable", unreachable::remove_unreachable),
    // Index arithmetic and guards have only now appeared.
    pass("tidy", tidy::tidy).when(optimising),
    // Tidying has shown which accesses are neighbours.
    pass("coalesce", coalesce::coalesce).when(optimising),
    // Lowering has made the lengths of buffers, which loops would otherwise work out each time.
    pass("hoist-low", hoist::hoist).when(optimising),
    // Only now, since the optimiser knows more of a thread's ids than of what they are made from.
    pass("thread-ids", gpu::lower_thread_ids).for_kernels(Target::is_gpu),
    // These two cost something for each branch, so they wait until the fewest are left.
    pass("gather", gpu::gather_at_barriers).for_kernels(Target::is_gpu),
    pass("wave-masks", gpu::name_wave_members).for_kernels(on_cuda),
    pass("tidy-gpu", tidy::tidy).for_kernels(Target::is_gpu),
    // After the last `tidy`, which could bring back the types and exits that WGSL lacks.
    pass("narrow", gpu::widen_narrow).for_kernels(on_wgpu),
    pass("pairs", gpu::split_wide_integers).for_kernels(|target| !target.int64),
    pass("exits", gpu::shorten_exits).for_kernels(on_wgpu),
    // Last, so that memory which was optimised away does not count.
    checked("limits", limits::check_limits),
    // The gang is chosen by what is gathered, which these three change.
    pass("ids", cpu::join_ids).for_kernels(on_cpu),
    pass("axes", cpu::choose_leading_axis).for_kernels(on_cpu),
    pass("rows", cpu::read_rows_ahead).for_kernels(on_cpu),
    pass("gangs", cpu::form_gangs).for_kernels(on_cpu),
    // A thread's place is now arithmetic, which must be in its plainest form to be seen as affine.
    pass("tidy-gangs", tidy::tidy).for_kernels(on_cpu),
    pass("branches", cpu::flatten_branches).for_kernels(on_cpu),
    // Before `neighbours`, which need not join what is no longer gathered.
    pass("packets", cpu::walk_in_packets).for_kernels(on_cpu),
    pass("neighbours", cpu::join_neighbours).for_kernels(on_cpu),
    pass("vectorise", cpu::vectorise).for_kernels(on_cpu),
    // Only now, since the vectoriser knows how a quotient or remainder moves along a row.
    pass("divisors", cpu::multiply_by_reciprocals).for_kernels(on_cpu),
    pass("tidy-lanes", tidy::tidy).for_kernels(on_cpu),
    // Much of what is uniform is the same for a whole row of tiles.
    pass("hoist-lanes", hoist::hoist).for_kernels(on_cpu),
    // This and `prefetch` take what is outside a loop to be all that is fixed in it.
    pass("counted", cpu::check_loops_once).for_kernels(on_cpu),
    // These two need masks, indices and guards folded, and unused results gone.
    pass("forward", cpu::forward_shared).for_kernels(on_cpu),
    pass("tallies", cpu::keep_tallies).for_kernels(on_cpu),
    pass("streams", cpu::stream).for_kernels(on_cpu),
    // After `streams`, so that it asks for no line that is stored past the cache.
    pass("prefetch", cpu::prefetch).for_kernels(on_cpu),
    pass("trails", cpu::prefetch_trails).for_kernels(on_cpu),
    // For the guards that are now true, and the tests that are the same on every trip.
    pass("tidy-counted", tidy::tidy).for_kernels(on_cpu),
    pass("hoist-counted", hoist::hoist).for_kernels(on_cpu),
    // After all that reuses or moves values, since none may now outlive a barrier.
    pass("barriers", cpu::split_at_barriers).for_kernels(on_cpu),
    checked("frames", limits::check_frames).for_kernels(on_cpu),
];
