//! Counts a loop's trips by running it on whatever is constant, and weighs the code that is left.
//!
//! Running it is right for any test, step and place of exit, where a formula would know a few.

use cranelift_entity::SecondaryMap;
use raddle_ir::{Function, Inst, InstData, Label, Op, Region, Scalar, Unrolling, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Locals, is_control, taken, takes_time};

/// The most operations that a loop may become: enough for a 5 x 5 filter.
const BUDGET: u32 = 448;
/// A loop with more trips than this gets half of that.
const FEW_TRIPS: u32 = 8;
/// The same, if that makes constants of indices into a local array, which may then be promoted.
const ARRAY_BUDGET: u32 = 2048;
/// The same, if the source asks for it.
const ASKED_BUDGET: u32 = 16384;
/// How many instructions may be evaluated for each operation of the budget.
const STEPS_PER_OPERATION: u32 = 8;

type Bits = SmallVec<[Option<u64>; 4]>;

pub(super) struct Counter<'a> {
    function: &'a Function,
    locals: &'a Locals,
    /// The budget for a loop with a barrier.
    barrier_budget: u32,
    /// The values that have been worked out, and the attempt in which they were.
    values: SecondaryMap<Value, (u32, Option<u64>)>,
    attempt: u32,
}

impl<'a> Counter<'a> {
    pub(super) fn new(function: &'a Function, locals: &'a Locals, barrier_budget: u32) -> Self {
        Counter { function, locals, barrier_budget, values: SecondaryMap::new(), attempt: 0 }
    }

    /// How many copies of a loop's body can replace it, if that is worth doing. `outside` gives the
    /// values from around the loop that are constants.
    pub(super) fn trips(
        &mut self,
        inst: Inst,
        outside: &dyn Fn(Value) -> Option<u64>,
    ) -> Option<u32> {
        self.attempt += 1;
        let (arrivals, budget) = (FxHashMap::default(), BUDGET);
        let mut run =
            Run { counter: self, outside, arrivals, size: 0, steps: 0, budget, decisions: 0 };
        run.unrolled(inst).ok().flatten()
    }
}

/// The budget is spent.
struct TooBig;

struct Run<'a, 'b> {
    counter: &'a mut Counter<'b>,
    outside: &'a dyn Fn(Value) -> Option<u64>,
    /// What all the `break`s to each label that have been reached agree on.
    arrivals: FxHashMap<Label, Bits>,
    size: u32,
    steps: u32,
    budget: u32,
    /// How many branches constants have decided.
    decisions: u32,
}

impl Run<'_, '_> {
    fn get(&self, value: Value) -> Option<u64> {
        match self.counter.values[value] {
            (attempt, bits) if attempt == self.counter.attempt => bits,
            _ => self.counter.function.as_bits(value).or_else(|| (self.outside)(value)),
        }
    }

    fn get_all(&self, values: &[Value]) -> Bits {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set_all(&mut self, values: &[Value], bits: &[Option<u64>]) {
        for (at, &value) in values.iter().enumerate() {
            self.counter.values[value] = (self.counter.attempt, bits.get(at).copied().flatten());
        }
    }

    /// Runs a loop to its end, unless constants do not decide when that comes.
    fn unrolled(&mut self, inst: Inst) -> Result<Option<u32>, TooBig> {
        let (function, data) = (self.counter.function, &self.counter.function[inst]);
        let region = data.regions[0];
        match function[function.insts(region)[0]].op {
            Op::Unroll(Unrolling::Never) => return Ok(None),
            // What is asked of an inner loop is no reason to unroll the outer.
            Op::Unroll(Unrolling::Always) if self.steps == 0 => self.budget = ASKED_BUDGET,
            _ => {}
        }
        let (mut carried, mut trips) = (self.get_all(&data.args), 1);
        loop {
            let decisions = self.decisions;
            self.set_all(function.params(region), &carried);
            let Some(next) = self.region(region)? else { return Ok(Some(trips)) };
            if decisions == self.decisions || next == carried {
                return Ok(None);
            }
            if trips > FEW_TRIPS && self.budget == BUDGET && self.size > BUDGET / 2 {
                return Err(TooBig);
            }
            (carried, trips) = (next, trips + 1);
        }
    }

    /// Gives the next carried values, if a `continue` is reached.
    fn region(&mut self, region: Region) -> Result<Option<Bits>, TooBig> {
        let function = self.counter.function;
        for &inst in function.insts(region) {
            self.steps += 1;
            if self.size > self.budget || self.steps > self.budget * STEPS_PER_OPERATION {
                return Err(TooBig);
            }
            let data = &function[inst];
            match (data.op, data.op.label()) {
                (Op::Continue(_), _) => return Ok(Some(self.get_all(&data.args))),
                (Op::Break(label), _) => self.arrive(label, self.get_all(&data.args)),
                (op, Some(label)) if is_control(op) => {
                    self.arrivals.remove(&label);
                    self.control(inst)?;
                    let Some(results) = self.arrivals.remove(&label) else { break };
                    self.set_all(&data.results, &results);
                }
                _ => self.operation(data),
            }
        }
        Ok(None)
    }

    fn arrive(&mut self, label: Label, values: Bits) {
        let agreed = self.arrivals.entry(label).or_insert_with(|| values.clone());
        agreed.iter_mut().zip(values).filter(|(a, b)| **a != *b).for_each(|(a, _)| *a = None);
    }

    fn control(&mut self, inst: Inst) -> Result<(), TooBig> {
        let (function, data) = (self.counter.function, &self.counter.function[inst]);
        match (data.op, data.args.first().and_then(|&first| self.get(first))) {
            (Op::If(_) | Op::Switch(_), Some(bits)) => {
                self.decisions += 1;
                return self.region(taken(function, data, bits)).map(drop);
            }
            (Op::Loop(_), _) => {
                let (size, decisions) = (self.size, self.decisions);
                let trips = self.unrolled(inst)?;
                self.decisions = decisions;
                if trips.is_some() {
                    return Ok(());
                }
                // Copies of a loop gain little over a loop around it.
                self.size = size + BUDGET / 2;
            }
            (op, _) => self.size += u32::from(takes_time(op)),
        }
        data.regions.iter().try_for_each(|&region| {
            self.set_all(function.params(region), &[]);
            self.region(region).map(drop)
        })
    }

    fn operation(&mut self, data: &InstData) {
        let (function, args) = (self.counter.function, self.get_all(&data.args));
        let is_bool = |value| function.ty(value).scalar() == Some(Scalar::Bool);
        let (result, size) = match (data.op, &args[..]) {
            (Op::Select, &[Some(test), a, b]) => (if test != 0 { a } else { b }, 0),
            (Op::And, [Some(0), _] | [_, Some(0)]) => (Some(0), 0),
            (Op::Or, [Some(1), _] | [_, Some(1)]) if is_bool(data.args[0]) => (Some(1), 0),
            (Op::Element, [_, indices @ ..]) if indices.iter().all(Option::is_some) => {
                let is_new = data.args[1..].iter().any(|&index| function.as_bits(index).is_none());
                let local = self.counter.locals.behind(data.args[0]);
                if is_new && local.is_some_and(|local| local.may_become_promotable(function)) {
                    self.budget = self.budget.max(ARRAY_BUDGET);
                }
                (None, 0)
            }
            (Op::Barrier, _) => {
                self.budget = self.budget.max(self.counter.barrier_budget);
                (None, 1)
            }
            // Each copy would have memory of its own.
            (Op::Local, _) => {
                (None, function.pointee(data.results[0]).leaves().min(1 << 20) as u32)
            }
            (op, _) => {
                let result = evaluate(function, data, &args);
                (result, u32::from(result.is_none() && takes_time(op)))
            }
        };
        self.size += size;
        self.set_all(&data.results, &[result]);
    }
}

fn evaluate(function: &Function, data: &InstData, args: &[Option<u64>]) -> Option<u64> {
    let args: SmallVec<[u64; 3]> = args.iter().copied().collect::<Option<_>>()?;
    let scalar = |values: &[Value]| function.ty(*values.first()?).scalar();
    eval::scalar(data.op, scalar(&data.args)?, scalar(&data.results)?, &args)
}
