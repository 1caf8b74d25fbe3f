//! Brings every thread of a group to every barrier, as Vulkan, Metal and DirectX require.
//!
//! Where threads may part before a barrier (say, because some have returned), none really leaves
//! the control flow that holds barriers. It notes where it is going, and idles until it gets there:
//! the arms of a branch run in turn, and a loop repeats while any thread of the group is in it.
//!
//! Needs: one `return`, and barriers only in the kernel.
//! Leaves: `local`s, for `tidy` to promote.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Global, Inst, InstData, Label, Module, Op, Region, Rewrite, Rewriter, Space,
    Storage, Type, Value, Values,
};

use super::uniformity::Uniformity;
use super::{holders, zeros};
use crate::Target;

/// What a thread awaits when it is not idle.
const NOTHING: u32 = 0;

pub(crate) fn gather_at_barriers(module: &mut Module, _: &Target) {
    let old = &module.functions[module.kernel.function];
    let holders = holders(old, |op| op == Op::Barrier);
    if holders.is_empty() || !Uniformity::of(old).has_divergent_barrier {
        return;
    }
    let mut builder = Builder::replacing(old, &[], &[]);
    let has_loop = holders.iter().any(|inst| matches!(old[inst].op, Op::Loop(_)));
    let poll = has_loop.then(|| {
        let storage = Storage::Shared { size: 8 };
        let votes = module.globals.push(Global { name: "votes".into(), storage, span: old.span });
        let votes = builder.global(votes, Space::Shared);
        Poll::new(&mut builder, votes)
    });
    let awaited = builder.local(Type::I32);
    let nothing = builder.i32(NOTHING);
    builder.store(awaited, nothing);
    let (places, last_point, stretch) = (SecondaryMap::new(), NOTHING, None);
    let mut pass = Gather { holders, poll, awaited, places, last_point, stretch };
    pass.flatten(&mut Rewriter::new(old, &mut builder), old.body());
    builder.effect(Op::Return, &[]);
    module.functions[module.kernel.function] = builder.finish();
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
    fn new(builder: &mut Builder, votes: Value) -> Poll {
        let (round, zero, always) = (builder.local(Type::I32), builder.i32(0), builder.bool(true));
        builder.store(round, zero);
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
    poll: Option<Poll>,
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

    fn awaits(&self, builder: &mut Builder, point: u32) -> Value {
        let awaited = builder.load(self.awaited);
        builder.op_with(Op::Eq, awaited, point.into())
    }

    /// Has the threads that await the point `from` await `to` instead.
    fn redirect(&self, builder: &mut Builder, from: u32, to: Value) {
        let (matches, awaited) = (self.awaits(builder, from), builder.load(self.awaited));
        let next = builder.op(Op::Select, &[matches, to, awaited]);
        builder.store(self.awaited, next);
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
                None => rewriter.copy(self, rest[at]),
            }
            rest = &rest[at + 1..];
        }
        self.stretch(rewriter, rest);
    }

    /// Copies instructions that hold no barrier, for the threads that are not idle.
    fn stretch(&mut self, rewriter: &mut Rewriter<'_>, insts: &[Inst]) {
        let old = rewriter.old;
        let defined: Values = insts.iter().flat_map(|&inst| old[inst].results.clone()).collect();
        let types = old.types(&defined);
        let (label, blanks) = (rewriter.label(), zeros(rewriter, &types));
        let awake = self.awaits(rewriter, NOTHING);
        let idle = rewriter.region(|builder| builder.effect(Op::Break(label), &blanks));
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
        rewriter.set_all(&defined, &results);
    }

    fn construct(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let params = old.params(data.regions[0]);
        let mut variables = |values: &[Value]| -> Values {
            values.iter().map(|&value| rewriter.local(old.ty(value).clone())).collect()
        };
        let place = Place {
            end: self.point(),
            results: variables(&data.results),
            params: variables(params),
        };
        self.places[label] = Some(place.clone());
        let args = rewriter.get_all(&data.args);
        match (data.op, self.poll) {
            (Op::Loop(_), Some(poll)) => {
                store_all(rewriter, &place.params, &args);
                let repeat = rewriter.label();
                rewriter.open(&[]);
                let awake = self.awaits(rewriter, NOTHING);
                let done = poll.nobody(rewriter, awake);
                rewriter.when(done, |builder| builder.effect(Op::Break(repeat), &[]));
                load_all(rewriter, params, &place.params);
                self.flatten(rewriter, data.regions[0]);
                rewriter.effect(Op::Continue(repeat), &[]);
                let body = rewriter.close();
                rewriter.enclose(Op::Loop(repeat), &[], &[body], &[]);
            }
            _ => self.arms(rewriter, data, &args),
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
            (Op::Return, _) => (&[][..], NOTHING),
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

fn load_all(rewriter: &mut Rewriter<'_>, old: &[Value], variables: &[Value]) {
    let values: Values = variables.iter().map(|&variable| rewriter.load(variable)).collect();
    rewriter.set_all(old, &values);
}
