//! Chooses which arrays are fused into their readers: all that repeat no costly work by it.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use cranelift_entity::SecondaryMap;
use raddle_ir::{Function, Inst, Op, Uses, Value};
use rustc_hash::FxBuildHasher;

use crate::analysis::Writes;
use crate::arrays::work::{Meter, Nesting, Work, repeats};
use crate::context::Context;

/// The operations for each element that take as long as to store it and load it again.
const STORING_COST: u64 = 64;
/// The most that an element may cost if it is to be computed an unknown number of times.
const TRIFLING_COST: u64 = 6;
/// The most copies that one array's code may have.
const MAX_SITES: usize = 32;
/// How far back an index is followed to the loop that makes it.
const MAX_INDEX_DEPTH: u32 = 6;

/// What runs the code that is outside every array operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runner {
    Host,
    Kernel,
}

#[derive(Clone, Default)]
pub(super) struct Choice {
    pub is_fused: bool,
    /// A fused array may have to be stored as well.
    pub is_stored: bool,
    /// Whether an element that is out of range may be computed and then ignored.
    pub can_speculate: bool,
    demand: Demand,
}

/// How an array's elements are asked for, once its readers have been fused in their turn.
#[derive(Clone, Default)]
struct Demand {
    /// Tells apart the places that would each get a copy of its code.
    sites: Vec<u64>,
    /// Whether one of them may ask for an element many times.
    repeats: bool,
    /// Whether one of them runs the elements one after another.
    is_serial: bool,
    /// The last position at which one of them runs.
    until: u32,
}

pub(super) struct Choices(SecondaryMap<Inst, Choice>);

impl Index<Inst> for Choices {
    type Output = Choice;

    fn index(&self, inst: Inst) -> &Choice {
        &self.0[inst]
    }
}

impl Choices {
    pub fn of(
        function: &Function,
        context: &Context<'_>,
        meter: &Meter,
        runner: Runner,
    ) -> Choices {
        let all = function.walk(function.body());
        let producers: Vec<_> = all.filter(|&inst| function[inst].op == Op::Tabulate).collect();
        let mut chooser = Chooser {
            function,
            uses: Uses::of(function),
            nesting: Nesting::of(function),
            writes: Writes::of(function, context),
            works: SecondaryMap::new(),
            choices: SecondaryMap::new(),
        };
        producers.iter().for_each(|&producer| chooser.measure(producer, meter));
        for &producer in producers.iter().rev() {
            let is_nested = chooser.nesting.is_nested(function, producer);
            let storing = match runner {
                Runner::Kernel => Storing::Impossible,
                Runner::Host if is_nested => Storing::Slow,
                Runner::Host if context.target.checks() => Storing::Preferred,
                Runner::Host => Storing::Possible,
            };
            chooser.choices[producer] = chooser.choose(producer, storing);
        }
        Choices(chooser.choices)
    }
}

#[derive(Clone, Copy)]
enum Storing {
    Impossible,
    /// In a thread.
    Slow,
    Possible,
    /// On `check`, which is the reference for fusion.
    Preferred,
}

struct Chooser<'a> {
    function: &'a Function,
    uses: Uses,
    nesting: Nesting,
    writes: Writes<'a>,
    /// For one element, if everything that it reads were fused into it.
    works: SecondaryMap<Inst, Work>,
    choices: SecondaryMap<Inst, Choice>,
}

fn mixed(site: u64, with: impl Hash) -> u64 {
    FxBuildHasher.hash_one((site, with))
}

impl Chooser<'_> {
    fn measure(&mut self, producer: Inst, meter: &Meter) {
        let (function, region) = (self.function, self.function[producer].regions[0]);
        let mut work = meter.region(function, region);
        let reads = function.walk(region).filter(|&inst| function[inst].op == Op::Index);
        for source in reads.filter_map(|read| function.definer(function[read].args[0])) {
            // What the source writes or reads is for its own choice to weigh.
            work.add(&Work { acts: false, reads: Vec::new(), ..self.works[source].clone() });
        }
        self.works[producer] = work;
    }

    /// Whether it only picks elements of other arrays, or is a constant.
    fn is_view(&self, producer: Inst) -> bool {
        let (function, region) = (self.function, self.function[producer].regions[0]);
        function.walk(region).map(|inst| &function[inst]).all(|data| match data.op {
            Op::Index | Op::Stretch | Op::Wrap | Op::Select | Op::If(_) => true,
            Op::Construct | Op::Extract(_) => true,
            op if op.is_lanewise() => {
                data.results.iter().all(|&result| self.only_indexes(result, 0))
            }
            op => op.is_exit(),
        })
    }

    fn only_indexes(&self, value: Value, depth: u32) -> bool {
        let function = self.function;
        depth < MAX_INDEX_DEPTH
            && self.uses.users(value).iter().map(|&user| &function[user]).all(|user| {
                match user.op {
                    Op::Index | Op::Stretch | Op::If(_) => true,
                    op => op.is_lanewise() && self.only_indexes(user.results[0], depth + 1),
                }
            })
    }

    fn choose(&self, producer: Inst, storing: Storing) -> Choice {
        let (function, work) = (self.function, &self.works[producer]);
        let users = function[producer].results.iter().flat_map(|&result| self.uses.users(result));
        let (reads, others): (Vec<Inst>, _) =
            users.partition(|&&user| function[user].op == Op::Index);
        let mut demand = Demand::default();
        reads.into_iter().for_each(|read| self.add_read(&mut demand, producer, read));
        let since = self.writes.order.end(producer) + 1;
        let is_stale =
            work.reads.iter().any(|&root| self.writes.within(root, since..=demand.until));
        let extra_copies = demand.sites.len().saturating_sub(1) as u64;
        let repeats_loops = work.loops && (demand.repeats || extra_copies > 0);
        let is_cheap = match (demand.repeats, demand.is_serial) {
            (true, _) => work.cost <= TRIFLING_COST,
            (_, true) => work.cost <= STORING_COST && !work.loops,
            _ => work.cost.saturating_mul(extra_copies) <= STORING_COST,
        };
        let pays = match storing {
            Storing::Impossible => true,
            _ if demand.sites.len() > MAX_SITES => false,
            _ if self.is_view(producer) => true,
            Storing::Slow => others.is_empty() && (work.acts || !(work.loops && demand.repeats)),
            Storing::Possible => others.is_empty() && !work.acts && !repeats_loops && is_cheap,
            Storing::Preferred => false,
        };
        let is_fused = pays && !is_stale;
        let is_stored = !is_fused || !others.is_empty() || work.acts && demand.sites.is_empty();
        let can_speculate = !work.loops && !work.acts && !work.checks;
        Choice { is_fused, is_stored, can_speculate, demand }
    }

    fn add_read(&self, demand: &mut Demand, producer: Inst, read: Inst) {
        let (function, order) = (self.function, &self.writes.order);
        let indices = &function[read].args[1..];
        let between = self
            .nesting
            .around(read)
            .take_while(|&(outer, _)| order.start(outer) > order.start(producer));
        let loops: Vec<_> = between.filter(|&(outer, _)| repeats(function[outer].op)).collect();
        demand.until = demand
            .until
            .max(loops.last().map_or(order.start(read), |&(outer, _)| order.end(outer)));
        let mut sites = vec![0];
        for &(outer, region) in &loops {
            let mut counters =
                function.params(region).iter().map(|&counter| self.tells_apart(indices, counter));
            demand.repeats |= match function[outer].op {
                Op::Loop(_) => !counters.any(|is_told| is_told),
                _ => !counters.all(|is_told| is_told),
            };
            demand.is_serial |=
                matches!(function[outer].op, Op::Loop(_) | Op::Scan(_) | Op::Accumulate);
            let theirs = self.sites_of(demand, outer);
            let pairs =
                sites.iter().flat_map(|&site| theirs.iter().map(move |&their| (site, their)));
            let joined =
                pairs.map(|(site, their)| if site == 0 { their } else { mixed(site, their) });
            sites = joined.take(MAX_SITES + 1).collect();
        }
        // An element that goes straight through is shared with all others that do.
        let plain = |&index: &Value| match function.expression(index) {
            Some((Op::Stretch, &[inner, _])) => inner,
            _ => index,
        };
        let is_direct = loops.first().is_some_and(|&(_, region)| {
            indices.iter().map(plain).eq(function.params(region).iter().copied())
        });
        for site in
            sites.into_iter().map(|site| if is_direct { site } else { mixed(site, indices) })
        {
            if !demand.sites.contains(&site) && demand.sites.len() <= MAX_SITES {
                demand.sites.push(site);
            }
        }
    }

    /// Where a loop's code will be. If it is fused, what is asked of it is asked of what it reads.
    fn sites_of(&self, demand: &mut Demand, outer: Inst) -> Vec<u64> {
        let (choice, own) = (&self.choices[outer], mixed(0, outer));
        if !choice.is_fused {
            return vec![own];
        }
        demand.repeats |= choice.demand.repeats;
        demand.is_serial |= choice.demand.is_serial;
        demand.until = demand.until.max(choice.demand.until);
        choice.demand.sites.iter().copied().chain(choice.is_stored.then_some(own)).collect()
    }

    /// Whether different values of a loop's counter mostly give different indices.
    fn tells_apart(&self, indices: &[Value], counter: Value) -> bool {
        let follows =
            |through| indices.iter().any(|&index| self.follows(index, counter, through, 0));
        follows(None) || follows(Some(Op::UDiv)) && follows(Some(Op::URem))
    }

    fn follows(&self, index: Value, counter: Value, through: Option<Op>, depth: u32) -> bool {
        use Op::*;
        let Some((op, args)) = self.function.expression(index).filter(|_| depth < MAX_INDEX_DEPTH)
        else {
            return index == counter;
        };
        let keeps = matches!(op, Add | Sub | Mul | Shl | Stretch | SExt | ZExt | Narrow | Select)
            || matches!(op, SMin | SMax | UMin | UMax);
        let through = match through {
            Some(wanted) if op == wanted => None,
            Some(_) if matches!(op, UDiv | URem) => through,
            _ if keeps => through,
            _ => return false,
        };
        args.iter().any(|&arg| self.follows(arg, counter, through, depth + 1))
    }
}
