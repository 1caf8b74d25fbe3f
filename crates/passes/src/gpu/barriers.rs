//! Brings every thread of a group to every barrier, as Vulkan, Metal and DirectX require. CUDA
//! excuses a thread that has exited, so it needs this only where a wave could hold one back.
//!
//! Where threads may part before a barrier (say, because some have returned), the kernel runs in
//! rounds, with one barrier after each. In a round every thread goes through all the code, but idles
//! until the point where it stopped, and again from its next barrier on. It takes a branch or an
//! exit that holds a barrier in the same way: it notes where it is going, and idles until there.
//!
//! Needs: one `return`, and barriers only in the kernel.
//! Leaves: `local`s, for `tidy` to promote.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, DeviceKind, Global, GlobalId, Inst, InstData, Label, Module, Op, Region,
    Rewrite, Rewriter, Space, Storage, Type, Value, Values,
};

use super::uniformity::Uniformity;
use super::wave_masks::left_without_waiting;
use super::zeros;
use crate::Target;
use crate::analysis::holders;

/// What a thread awaits when it is not idle, and when it has returned.
const NOTHING: u32 = 0;
const THE_END: u32 = 1;

pub(crate) fn gather_at_barriers(module: &mut Module, target: &Target) {
    let old = &module.functions[module.kernel.function];
    let holders = holders(old, |op| op == Op::Barrier);
    if holders.is_empty() {
        return;
    }
    let excused = match target.device {
        DeviceKind::Cuda => left_without_waiting(old),
        _ => EntitySet::new(),
    };
    if Uniformity::of(old).parted_at_barrier.iter().all(|inst| excused.contains(inst)) {
        return;
    }
    let mut builder = Builder::replacing(old, &[], &[]);
    let storage = Storage::Shared { size: 8 };
    let votes = module.globals.push(Global { name: "votes".into(), storage, span: old.span });
    let poll = Poll::new(&mut builder, votes);
    let mut variables = SecondaryMap::new();
    let inner = holders.iter().flat_map(|inst| old[inst].regions.clone());
    for region in inner.chain([old.body()]) {
        let results = old.insts(region).iter().flat_map(|&inst| &old[inst].results);
        for &value in results.chain(old.params(region)) {
            variables[value] = Some(zeroed_local(&mut builder, old.ty(value)));
        }
    }
    let awaited = zeroed_local(&mut builder, &Type::I32);
    let places = SecondaryMap::new();
    let mut pass =
        Gather { holders, variables, awaited, places, last_point: THE_END, stretch: None };
    repeat_until(&mut Rewriter::new(old, &mut builder), |rewriter| {
        pass.flatten(rewriter, old.body());
        let has_returned = pass.awaits(rewriter, THE_END);
        let goes_on = rewriter.not(has_returned);
        poll.nobody(rewriter, goes_on)
    });
    builder.effect(Op::Return, &[]);
    module.functions[module.kernel.function] = builder.finish();
}

fn zeroed_local(builder: &mut Builder, ty: &Type) -> Value {
    let (variable, zero) = (builder.local(ty.clone()), builder.zero(ty.clone()));
    builder.store(variable, zero);
    variable
}

/// A loop whose body gives whether it is done.
fn repeat_until(rewriter: &mut Rewriter<'_>, body: impl FnOnce(&mut Rewriter<'_>) -> Value) {
    let label = rewriter.label();
    rewriter.open(&[]);
    let done = body(rewriter);
    rewriter.when(done, |builder| builder.effect(Op::Break(label), &[]));
    rewriter.effect(Op::Continue(label), &[]);
    let region = rewriter.close();
    rewriter.enclose(Op::Loop(label), &[], &[region], &[]);
}

/// Asks the whole group a question, with one barrier.
///
/// Threads that say yes write the round's number. Rounds take turns at two words, so that a slow
/// thread has read one before a fast one can write it again.
#[derive(Clone, Copy)]
struct Poll {
    votes: Value,
    round: Value,
}

impl Poll {
    fn new(builder: &mut Builder, votes: GlobalId) -> Poll {
        let (votes, round) =
            (builder.global(votes, Space::Shared), zeroed_local(builder, &Type::I32));
        let (zero, always) = (builder.i32(0), builder.bool(true));
        builder.effect(Op::Write(Access::Coherent), &[votes, zero, always, zero, zero]);
        builder.effect(Op::Barrier, &[]);
        Poll { votes, round }
    }

    fn nobody(self, builder: &mut Builder, says_yes: Value) -> Value {
        let last = builder.load(self.round);
        let round = builder.op_with(Op::Add, last, 1);
        builder.store(self.round, round);
        let (word, always) = (builder.op_with(Op::And, round, 1), builder.bool(true));
        builder.effect(Op::Write(Access::Coherent), &[self.votes, word, says_yes, round]);
        builder.effect(Op::Barrier, &[]);
        let found =
            builder.typed(Op::Read(Access::Coherent), &[self.votes, word, always], Type::I32);
        builder.op(Op::Ne, &[found, round])
    }
}

/// The point after an instruction that holds a barrier, and the variables for its values.
#[derive(Clone)]
struct Place {
    end: u32,
    results: Values,
    params: Values,
}

struct Gather {
    holders: EntitySet<Inst>,
    /// Where each value that may be needed in a later round is kept.
    variables: SecondaryMap<Value, Option<Value>>,
    /// The variable with the number of the point that this thread is idling until.
    awaited: Value,
    places: SecondaryMap<Label, Option<Place>>,
    last_point: u32,
    /// The exit that skips the rest of the stretch being copied.
    stretch: Option<(Label, Values)>,
}

impl Gather {
    fn point(&mut self) -> u32 {
        self.last_point += 1;
        self.last_point
    }

    fn variables(&self, values: &[Value]) -> Values {
        values.iter().filter_map(|&value| self.variables[value]).collect()
    }

    fn awaits(&self, builder: &mut Builder, point: u32) -> Value {
        let awaited = builder.load(self.awaited);
        builder.op_with(Op::Eq, awaited, point.into())
    }

    /// Has the threads that await the point `from` await `to` instead.
    fn redirect(&self, builder: &mut Builder, from: u32, to: Value) {
        let matches = self.awaits(builder, from);
        store_if(builder, matches, &[self.awaited], &[to]);
    }

    fn wake(&self, builder: &mut Builder, point: u32) {
        let nothing = builder.i32(NOTHING);
        self.redirect(builder, point, nothing);
    }

    /// Adds a region's code to the open region, for every thread to go through.
    fn flatten(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let mut rest = rewriter.old.insts(region);
        while let Some(at) = rest.iter().position(|&inst| self.holders.contains(inst)) {
            self.stretch(rewriter, &rest[..at]);
            rewriter.locate(rest[at]);
            match rewriter.old[rest[at]].op.label() {
                Some(label) => self.construct(rewriter, rest[at], label),
                None => self.barrier(rewriter),
            }
            rest = &rest[at + 1..];
        }
        self.stretch(rewriter, rest);
    }

    /// Threads that come here stop, and those that stopped here in the last round go on.
    fn barrier(&mut self, builder: &mut Builder) {
        let point = self.point();
        let (arrives, here) = (self.awaits(builder, NOTHING), builder.i32(point));
        self.wake(builder, point);
        store_if(builder, arrives, &[self.awaited], &[here]);
    }

    /// Copies instructions that hold no barrier, for the threads that are not idle.
    fn stretch(&mut self, rewriter: &mut Rewriter<'_>, insts: &[Inst]) {
        let old = rewriter.old;
        let defined: Values = insts.iter().flat_map(|&inst| old[inst].results.clone()).collect();
        let types = old.types(&defined);
        let (label, blanks) = (rewriter.label(), zeros(rewriter, &types));
        let awake = self.awaits(rewriter, NOTHING);
        let variables = self.variables(&defined);
        let kept: Values = variables.iter().map(|&variable| rewriter.load(variable)).collect();
        let idle = rewriter.region(|builder| builder.effect(Op::Break(label), &kept));
        self.stretch = Some((label, blanks));
        rewriter.open(&[]);
        for &inst in insts {
            rewriter.locate(inst);
            self.inst(rewriter, inst);
        }
        let values = rewriter.get_all(&defined);
        rewriter.effect(Op::Break(label), &values);
        let arms = [rewriter.close(), idle];
        let results = rewriter.enclose(Op::If(label), &[awake], &arms, &types);
        store_all(rewriter, &variables, &results);
        rewriter.set_all(&defined, &results);
    }

    fn construct(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let params = old.params(data.regions[0]);
        let results = self.variables(&data.results);
        let place = Place { end: self.point(), results, params: self.variables(params) };
        self.places[label] = Some(place.clone());
        let args = rewriter.get_all(&data.args);
        if let Op::Loop(_) = data.op {
            let enters = self.awaits(rewriter, NOTHING);
            store_if(rewriter, enters, &place.params, &args);
            repeat_until(rewriter, |rewriter| {
                load_all(rewriter, params, &place.params);
                self.flatten(rewriter, data.regions[0]);
                let continues = self.awaits(rewriter, NOTHING);
                rewriter.not(continues)
            });
        } else {
            self.arms(rewriter, data, &args);
        }
        self.wake(rewriter, place.end);
        load_all(rewriter, &data.results, &place.results);
    }

    fn arms(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, args: &[Value]) {
        let starts: Vec<u32> = data.regions.iter().map(|_| self.point()).collect();
        let mut chosen = rewriter.i32(starts[starts.len() - 1]);
        for (arm, &start) in starts[..starts.len() - 1].iter().enumerate() {
            let (taken, start) = (super::takes_arm(rewriter, args, arm), rewriter.i32(start));
            chosen = rewriter.op(Op::Select, &[taken, start, chosen]);
        }
        self.redirect(rewriter, NOTHING, chosen);
        for (&start, &arm) in starts.iter().zip(&data.regions) {
            self.wake(rewriter, start);
            self.flatten(rewriter, arm);
        }
    }
}

impl Rewrite for Gather {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let place = data.op.label().and_then(|label| self.places[label].as_ref());
        let (variables, point) = match (data.op, place) {
            (Op::Break(_), Some(place)) => (&place.results[..], place.end),
            (Op::Continue(_), Some(place)) => (&place.params[..], NOTHING),
            (Op::Return, _) => (&[][..], THE_END),
            _ => return rewriter.copy(self, inst),
        };
        let (values, point) = (rewriter.get_all(&data.args), rewriter.i32(point));
        store_all(rewriter, variables, &values);
        rewriter.store(self.awaited, point);
        let (label, blanks) = self.stretch.as_ref().expect("an exit lies in a stretch");
        rewriter.effect(Op::Break(*label), blanks);
    }
}

fn store_all(builder: &mut Builder, variables: &[Value], values: &[Value]) {
    variables.iter().zip(values).for_each(|(&variable, &value)| builder.store(variable, value));
}

fn store_if(builder: &mut Builder, test: Value, variables: &[Value], values: &[Value]) {
    builder.when(test, |builder| store_all(builder, variables, values));
}

fn load_all(rewriter: &mut Rewriter<'_>, old: &[Value], variables: &[Value]) {
    let values: Values = variables.iter().map(|&variable| rewriter.load(variable)).collect();
    rewriter.set_all(old, &values);
}
