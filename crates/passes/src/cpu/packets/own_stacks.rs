//! A packet for any walk: each thread keeps its stack, and a trip runs the deepest that are at one node.
//!
//! The gang's stack has what was last pushed to each place. It only suggests the next node, but does
//! so without waiting for any lane.

use raddle_ir::{Access, Builder, Inst, InstData, Op, Rewriter, Space, Value, Values};

use super::trip::{Fare, Packet, next_level};

/// A trip is worth its time if it runs at least one in this many of a vector's lanes.
const BREAK_EVEN: u32 = 4;

impl Packet<'_> {
    /// Builds the packet's loop, and gives what is carried on from it when it stops paying.
    pub(super) fn with_own_stacks(&self, rewriter: &mut Rewriter<'_>) -> Values {
        let fare = Fare((self.width / BREAK_EVEN).max(2));
        let params = rewriter.old.params(self.data.regions[0]);
        let at = params.iter().position(|&param| param == self.walk.depth).expect("it is carried");
        let mut first = rewriter.get_all(&self.data.args);
        let (own, yes, label) = (first.len(), rewriter.bool(true), rewriter.label());
        first.extend([rewriter.op(Op::Elect, &[yes, first[at]]), fare.first_credit(rewriter)]);
        let types = rewriter.types(&first);
        let carried = rewriter.open(&types);
        let (&[level, credit], carried) = (&carried[own..], &carried[..own]) else {
            unreachable!()
        };
        rewriter.set_all(params, carried);
        rewriter.set(self.walk.depth, level);
        self.walk.indexing.iter().for_each(|&inst| rewriter.copy(&mut (), inst));
        let give_up = |builder: &mut Builder| builder.effect(Op::Break(label), carried);
        let is_spent = rewriter.op_with(Op::SLt, credit, 0);
        rewriter.when(is_spent, give_up);
        for &(condition, truth) in &self.walk.entry {
            let condition = rewriter.get(condition);
            let fails = rewriter.op_with(Op::Xor, condition, truth.into());
            rewriter.when(fails, give_up);
        }

        let mut runs = rewriter.op(Op::Eq, &[carried[at], level]);
        let choose = |&key: &Value| (key, self.choose(rewriter, key, &mut runs));
        let chosen: Vec<(Value, Value)> = self.walk.keys.iter().map(choose).collect();
        let credit = fare.next_credit(rewriter, credit, runs);
        chosen.iter().for_each(|&(key, value)| rewriter.set(key, value));
        let substitute =
            |rewriter: &mut Rewriter<'_>, inst| self.push_or_pop(rewriter, inst, &chosen);
        let mut next = self.trip(rewriter, runs, carried, &substitute);
        let is_deeper = rewriter.op(Op::SLe, &[level, next[at]]);
        next.extend([next_level(rewriter, is_deeper, level, [1, -1]), credit]);
        rewriter.effect(Op::Continue(label), &next);
        let region = rewriter.close();
        rewriter.enclose(Op::Loop(label), &first, &[region], &types[..own])
    }

    /// Picks one value for a key, and narrows the threads that run to those that have it.
    fn choose(&self, rewriter: &mut Rewriter<'_>, key: Value, runs: &mut Value) -> Value {
        let (old, candidates) = (rewriter.old, *runs);
        let elect = |builder: &mut Builder, own: Value| {
            let chosen = builder.op(Op::Elect, &[candidates, own]);
            let agrees = builder.op(Op::Eq, &[own, chosen]);
            Values::from_slice(&[chosen, builder.op(Op::And, &[candidates, agrees])])
        };
        let Some(pop) = old.producer(key) else {
            let own = rewriter.get(key);
            let results = elect(rewriter, own);
            *runs = results[1];
            return results[0];
        };
        let member = pop.results.iter().position(|&result| result == key).expect("it is a result");
        let index = rewriter.get(pop.args[1]);
        let index = rewriter.op_with(Op::Add, index, member as u64);
        let exists = rewriter.op_with(Op::ULt, index, self.walk.bytes / old.ty(key).size());
        let memories = [rewriter.get(pop.args[0]), rewriter.global(self.common, Space::Shared)];
        let [own, guess] = memories.map(|memory| {
            rewriter.typed(Op::Read(Access::Plain), &[memory, index, exists], old.ty(key).clone())
        });
        let differs = rewriter.op(Op::Ne, &[own, guess]);
        let is_wrong = rewriter.op(Op::And, &[candidates, differs]);
        let is_wrong = rewriter.op(Op::Anyone, &[is_wrong]);
        let is_right = rewriter.not(is_wrong);
        let is_right = rewriter.op(Op::Usually, &[is_right]);
        let guessed = |_: &mut Builder| [guess, candidates].into_iter().collect();
        let results = rewriter.if_else(is_right, guessed, |builder| elect(builder, own));
        *runs = results[1];
        results[0]
    }

    fn push_or_pop(
        &self,
        rewriter: &mut Rewriter<'_>,
        inst: Inst,
        chosen: &[(Value, Value)],
    ) -> bool {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        if self.walk.pushes.contains(inst) {
            self.push(rewriter, data);
            return true;
        }
        if !chosen.iter().any(|(key, _)| data.results.contains(key)) {
            return false;
        }
        rewriter.copy(&mut (), inst);
        for &(key, value) in chosen.iter().filter(|(key, _)| data.results.contains(key)) {
            let (guard, zero) = (rewriter.get(data.args[2]), rewriter.zero(old.ty(key).clone()));
            let popped = rewriter.op(Op::Select, &[guard, value, zero]);
            rewriter.set(key, popped);
        }
        true
    }

    /// Writes the threads' stacks and the gang's.
    fn push(&self, rewriter: &mut Rewriter<'_>, write: &InstData) {
        let (mut args, yes) = (rewriter.get_all(&write.args), rewriter.bool(true));
        let guard = std::mem::replace(&mut args[2], yes);
        rewriter.when(guard, |builder| {
            builder.effect(write.op, &args);
            args[0] = builder.global(self.common, Space::Shared);
            args[3..].iter_mut().for_each(|value| *value = builder.op(Op::Elect, &[yes, *value]));
            builder.effect(write.op, &args);
        });
    }
}
