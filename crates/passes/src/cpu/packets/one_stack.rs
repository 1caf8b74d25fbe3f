//! A packet for a [`Binary`] walk: the gang has the only stack, and each thread a word with a bit for
//! each place of it that holds one of its own nodes.

use cranelift_entity::SecondaryMap;
use raddle_ir::{Access, Builder, Inst, Op, Rewriter, Space, Type, Value, Values};

use super::binary::Binary;
use super::trip::{Fare, Packet, next_level};
use crate::cpu::loops::Trip;

/// The word is compared with a sign, which AVX2 does in one instruction.
const MOST_PLACES: u64 = 31;

const FARE: Fare = Fare(2);

impl Packet<'_> {
    /// Builds the packet's loop, and gives what is carried on from it when it is done or stops paying.
    pub(super) fn with_one_stack(&self, rewriter: &mut Rewriter<'_>, binary: &Binary) -> Values {
        let (old, yes, label) = (rewriter.old, rewriter.bool(true), rewriter.label());
        let (params, ty) = (old.params(self.data.regions[0]), old.ty(binary.root));
        let capacity = (self.walk.bytes / ty.size()).min(MOST_PLACES);
        let pushes = binary.pushes.values().max().map_or(0, |&last| i64::from(last) + 1);
        let settled = self.settled_by_depth(rewriter, capacity);
        let common = rewriter.global(self.common, Space::Shared);
        let (zero, one, root) = (rewriter.i32(0), rewriter.i32(1), rewriter.get(binary.root));
        rewriter.effect(Op::Write(Access::Plain), &[common, zero, yes, root]);
        let owned = rewriter.local(Type::I32);
        rewriter.store(owned, one);

        let mut first = rewriter.get_all(&self.data.args);
        first.extend([zero, FARE.first_credit(rewriter)]);
        let types = rewriter.types(&first);
        let all = rewriter.open(&types);
        let (carried, &[top, credit]) = all.split_last_chunk().expect("they were added");
        // No thread's stack is deeper than the gang's, so none overflows while that has room.
        let room = (capacity + 1).saturating_sub(pushes.max(1) as u64);
        for (op, [a, b]) in [(Op::ULe, [rewriter.i32(room as u32), top]), (Op::SLt, [credit, zero])]
        {
            let stops = rewriter.op(op, &[a, b]);
            rewriter.when(stops, |builder| builder.effect(Op::Break(label), &all));
        }
        let node = rewriter.typed(Op::Read(Access::Plain), &[common, top, yes], ty.clone());
        let (before, bit) = (rewriter.load(owned), rewriter.op(Op::Shl, &[one, top]));
        let below = rewriter.op_with(Op::Sub, bit, 1);
        let (runs, rest) =
            (rewriter.op(Op::SLt, &[below, before]), rewriter.op(Op::And, &[before, below]));
        rewriter.store(owned, rest);
        rewriter.set_all(params, carried);
        let depth = rewriter.op(Op::PopCount, &[before]);
        rewriter.set(self.walk.depth, depth);

        let substitute = |rewriter: &mut Rewriter<'_>, inst: Inst| {
            if let Some(&earlier) = binary.pushes.get(&inst) {
                let (place, child) = (
                    rewriter.op_with(Op::Add, top, earlier.into()),
                    rewriter.get(old[inst].args[3]),
                );
                rewriter.effect(Op::Write(Access::Plain), &[common, place, yes, child]);
                let (word, bit) =
                    (rewriter.load(owned), rewriter.op_with(Op::Shl, bit, earlier.into()));
                let word = rewriter.op(Op::Or, &[word, bit]);
                rewriter.store(owned, word);
                return true;
            }
            let result = if inst == binary.pop { Some(node) } else { settled[inst] };
            result.inspect(|&result| rewriter.set(old[inst].results[0], result)).is_some()
        };
        let credit = FARE.next_credit(rewriter, credit, runs);
        let mut next = self.trip(rewriter, runs, carried, &substitute);
        let after = rewriter.load(owned);
        let is_deeper = rewriter.op(Op::SLt, &[below, after]);
        next.extend([next_level(rewriter, is_deeper, top, [pushes - 1, -1]), credit]);
        rewriter.effect(Op::Continue(label), &next);
        let region = rewriter.close();

        let results = rewriter.enclose(Op::Loop(label), &first, &[region], &types);
        let (carried, _) = results.split_last_chunk::<2>().expect("they were added");
        let owned = rewriter.load(owned);
        let depth = self.hand_back(rewriter, owned, capacity, ty);
        let with_depth = |(&param, &value)| if param == self.walk.depth { depth } else { value };
        params.iter().zip(carried).map(with_depth).collect()
    }

    /// The conditions on the depth that come out the same for every stack with a node in it.
    fn settled_by_depth(
        &self,
        rewriter: &mut Rewriter<'_>,
        capacity: u64,
    ) -> SecondaryMap<Inst, Option<Value>> {
        let (old, mut settled) = (rewriter.old, SecondaryMap::new());
        for &inst in &self.walk.indexing {
            let &[result] = &old[inst].results[..] else { continue };
            let at_depth = |depth: u64| {
                let given = (self.walk.depth, rewriter.i32(depth as u32));
                Trip::new(self.data, [given])
                    .value(rewriter, result)
                    .and_then(|it| rewriter.as_bits(it))
            };
            let mut truths = (1..=capacity).filter(|_| *old.ty(result) == Type::BOOL).map(at_depth);
            let truth = truths.next().flatten().filter(|&first| truths.all(|it| it == Some(first)));
            settled[inst] = truth.map(|truth| rewriter.bool(truth == 1));
        }
        settled
    }

    /// Gives each thread the nodes that it has left, in its own stack, and says how many they are.
    fn hand_back(&self, builder: &mut Builder, owned: Value, capacity: u64, ty: &Type) -> Value {
        let common = builder.global(self.common, Space::Shared);
        let (stack, yes) = (builder.global(self.walk.stack, Space::Private), builder.bool(true));
        let has_any = builder.op_with(Op::Ne, owned, 0);
        builder.when(has_any, |builder| {
            let (one, places) = (builder.i32(1), builder.i32(capacity as u32));
            builder.count_to(places, |builder, place| {
                let bit = builder.op(Op::Shl, &[one, place]);
                let below = builder.op_with(Op::Sub, bit, 1);
                let [own, earlier] = [bit, below].map(|bits| builder.op(Op::And, &[owned, bits]));
                let is_own = builder.op_with(Op::Ne, own, 0);
                builder.when(is_own, |builder| {
                    let node =
                        builder.typed(Op::Read(Access::Plain), &[common, place, yes], ty.clone());
                    let index = builder.op(Op::PopCount, &[earlier]);
                    builder.effect(Op::Write(Access::Plain), &[stack, index, yes, node]);
                });
            });
        });
        builder.op(Op::PopCount, &[owned])
    }
}
