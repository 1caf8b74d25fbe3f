//! Puts the bodies of functions in place of their calls.
//!
//! Needs: one exit in each function, and no recursion.
//! Leaves: tidy functions. No callee has a barrier, a wave operation, the `inline` mark, or a
//! pointer or a large value in its signature. Unless on `check`, a callee that remains is
//! `noinline`, large and called from several places, or would make its caller very large.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Diagnostic, FuncId, Function, Inlining, Inst, Module, Op, Region, Rewrite, Rewriter, Span,
    Type, Values, rewrite,
};

use crate::Target;
use crate::analysis::takes_time;
use crate::arrays::has_arrays;
use crate::context::{Context, Functions};
use crate::lower::is_large;
use crate::tidy::tidied;

/// A function of up to this many operations is inlined however often it is called.
const SMALL: u64 = 80;
/// The most that the copies of one larger function may add to the program.
const MAX_GROWTH: u64 = 1200;
/// The most that all of them may add, beyond doubling it.
const SPARE_GROWTH: u64 = 4000;
/// Past this size, LLVM takes more time for each operation of a function.
const COMFORTABLE: u64 = 2500;
const MAX_SIZE: u64 = 1 << 20;
const MAX_DEPTH: u64 = 4000;

pub(crate) fn inline(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    let methods = module.tables.values().flat_map(|table| &table.methods);
    let mut roots = EntitySet::new();
    roots.extend(methods.copied().chain([module.kernel.function]));
    let (mut context, functions) = Context::of(module, target);
    if !target.checks() {
        inline_small(functions, &mut context);
    }
    let chosen = choose(functions, &context, &roots)?;
    inline_chosen(functions, &mut context, &chosen, roots);
    Ok(())
}

/// Works upwards from the callees, so that each is measured once its own calls have folded away.
fn inline_small(functions: &mut Functions, context: &mut Context<'_>) {
    let mut small = EntitySet::new();
    for id in context.reached.clone() {
        // A large one can wait, and be tidied only once.
        if id != context.kernel.function && size(&functions[id]) <= SMALL {
            expand(functions, id, &small, context);
        }
        let function = &functions[id];
        if !matches!(function.inlining, Inlining::Never | Inlining::Rare) && size(function) <= SMALL
        {
            small.insert(id);
        }
    }
}

/// Works downwards from the callers, so that a long chain of calls is copied only once.
fn inline_chosen(
    functions: &mut Functions,
    context: &mut Context<'_>,
    chosen: &EntitySet<FuncId>,
    mut needed: EntitySet<FuncId>,
) {
    for id in context.reached.clone().into_iter().rev() {
        if needed.contains(id) {
            expand(functions, id, chosen, context);
            needed.extend(callees(&functions[id]));
        }
    }
}

/// What a function will amount to once the chosen calls in it are inlined.
#[derive(Clone, Copy, Default)]
struct Bulk {
    size: u64,
    depth: u64,
    /// Whether it has one call, which could as well stay.
    is_optional: bool,
}

fn choose(
    functions: &Functions,
    context: &Context<'_>,
    roots: &EntitySet<FuncId>,
) -> Result<EntitySet<FuncId>, Diagnostic> {
    let (mut calls, mut spare) = (SecondaryMap::<FuncId, u64>::new(), SPARE_GROWTH);
    for &id in context.reached.iter().rev() {
        // Small functions that were inlined everywhere have left their calls behind.
        if calls[id] > 0 || roots.contains(id) {
            callees(&functions[id]).for_each(|callee| calls[callee] += 1);
            spare += size(&functions[id]);
        }
    }
    let (mut chosen, mut bulks) = (EntitySet::new(), SecondaryMap::<FuncId, Bulk>::new());
    for &id in &context.reached {
        let function = &functions[id];
        shed_callees(function, &bulks, &mut chosen);
        let inlined = || callees(function).filter(|&f| chosen.contains(f)).map(|f| bulks[f]);
        let size = size(function) + inlined().map(|bulk| bulk.size).sum::<u64>();
        let deepest = inlined().map(|bulk| bulk.depth).max().unwrap_or(0);
        let depth = nesting(function, function.body()) + deepest;
        if size > MAX_SIZE || depth > MAX_DEPTH {
            return Err(too_big(function, size));
        }
        let growth = size * calls[id].saturating_sub(1);
        let pays = !context.target.checks()
            && function.inlining == Inlining::Auto
            && (size <= SMALL || growth <= MAX_GROWTH.min(spare))
            && size <= MAX_SIZE / 64
            && depth <= MAX_DEPTH / 8;
        let fuses = function.inlining == Inlining::Auto && has_arrays(function);
        let folds = !context.target.checks()
            && function.inlining == Inlining::Auto
            && calls[id] == 1
            && size <= MAX_SIZE / 8
            && depth <= MAX_DEPTH / 8
            && takes_view(function);
        let is_needed = fuses || folds || must_inline(function, id, context);
        bulks[id] = Bulk { size, depth, is_optional: !is_needed && calls[id] == 1 && size > SMALL };
        if pays || is_needed {
            spare = spare.saturating_sub(if size <= SMALL { 0 } else { growth });
            chosen.insert(id);
        }
    }
    Ok(chosen)
}

/// Keeps the largest callees of an oversized function as calls, so that compile time stays in
/// proportion to the program. One that is nearly all of the function would only move the problem.
fn shed_callees(
    function: &Function,
    bulks: &SecondaryMap<FuncId, Bulk>,
    chosen: &mut EntitySet<FuncId>,
) {
    let mut inlined: Vec<_> = callees(function).filter(|&id| chosen.contains(id)).collect();
    let mut total = size(function) + inlined.iter().map(|&id| bulks[id].size).sum::<u64>();
    inlined.retain(|&id| bulks[id].is_optional);
    inlined.sort_by_key(|&id| std::cmp::Reverse(bulks[id].size));
    for id in inlined {
        if total > COMFORTABLE && total - bulks[id].size > total / 4 {
            total -= bulks[id].size;
            chosen.remove(id);
        }
    }
}

/// Most of such a function may fold away in its caller, which knows a texture's format and sampler.
fn takes_view(function: &Function) -> bool {
    let mut params = function.params(function.body()).iter();
    params.any(|&param| function.ty(param).contains(&|ty| matches!(ty, Type::View(_))))
}

fn must_inline(function: &Function, id: FuncId, context: &Context<'_>) -> bool {
    let summary = context.summaries.of_function(id);
    let params = function.params(function.body()).iter().map(|&param| function.ty(param));
    let needs_memory =
        |ty: &Type| is_large(ty) || ty.contains(&|ty| matches!(ty, Type::Pointer(_)));
    // A message from the library is to point at the user's call.
    let lacks_place = function.span == Span::NONE && summary.reports;
    function.inlining == Inlining::Always
        || function.inlining == Inlining::Auto && lacks_place
        || summary.converges
        || params.chain(&function.results).any(needs_memory)
}

fn too_big(function: &Function, size: u64) -> Diagnostic {
    let excess = if size > MAX_SIZE {
        format!("has more than {MAX_SIZE} operations")
    } else {
        format!("nests more than {MAX_DEPTH} deep")
    };
    let problem = format!("`{}` {excess} once its calls are inlined", function.name);
    Diagnostic::error(function.span, problem).with_note(
        "a function is always inlined if it is marked so, has a barrier or a wave operation, or \
         takes a reference or a large array",
    )
}

fn callees(function: &Function) -> impl Iterator<Item = FuncId> {
    function.ops().filter_map(|op| if let Op::Call(callee) = op { Some(callee) } else { None })
}

fn size(function: &Function) -> u64 {
    function.ops().filter(|&op| takes_time(op)).count() as u64
}

fn nesting(function: &Function, region: Region) -> u64 {
    let inner = function.insts(region).iter().flat_map(|&inst| &function[inst].regions);
    1 + inner.map(|&inner| nesting(function, inner)).max().unwrap_or(0)
}

fn expand(
    functions: &mut Functions,
    id: FuncId,
    chosen: &EntitySet<FuncId>,
    context: &mut Context<'_>,
) {
    if callees(&functions[id]).any(|callee| chosen.contains(callee)) {
        let mut inliner = Inliner { functions, chosen, depth: 0, returned: Values::new() };
        functions[id] = tidied(rewrite(&functions[id], &mut inliner), context);
    }
}

struct Inliner<'a> {
    functions: &'a Functions,
    chosen: &'a EntitySet<FuncId>,
    /// How many calls are being inlined.
    depth: usize,
    returned: Values,
}

impl Rewrite for Inliner<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        match data.op {
            Op::Call(callee) if self.chosen.contains(callee) => {
                let (callee, args) = (&self.functions[callee], r.get_all(&data.args));
                let mut inner = Rewriter::new(callee, r);
                inner.set_all(callee.params(callee.body()), &args);
                self.depth += 1;
                inner.walk(self, callee.body());
                self.depth -= 1;
                if !r.has_ended() {
                    r.set_all(&data.results, &self.returned);
                }
            }
            Op::Return if self.depth > 0 => self.returned = r.get_all(&data.args),
            _ => r.copy(self, inst),
        }
    }
}
