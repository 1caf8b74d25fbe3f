//! The heap: the words that hold dynamic sequences and new strands.
//!
//! Host code grows it as it needs to. Threads take from it with an atomic counter. One that finds
//! it full keeps none of its work, and is run again once the heap has grown.

use raddle_ir::{AtomicOp, Op, Scalar, Value, Values};

use super::Lowerer;
use super::control::Helper;
use super::sequence::Sequence;
use super::terms::Term;
use crate::facts::Facts;
use crate::tree::VarId;

/// The most words in the heap. The rest of an `int`'s range is slack for threads that overshoot.
const MAX_WORDS: u64 = 1 << 30;
/// The spare words in a new heap, beside a few for each strand.
const SPARE_WORDS: u64 = 1 << 16;
const SPARE_WORDS_PER_STRAND: usize = 4;

/// Variables of host code.
#[derive(Clone, Copy)]
pub struct Heap {
    words: Value,
    /// The first free word.
    top: Value,
    /// What lies below this was made before the strands, which may all share it. It never moves.
    pinned: Value,
    /// Garbage is collected once the top has passed this.
    limit: Value,
}

/// What a thread that may allocate has.
#[derive(Clone, Copy)]
pub struct Arena {
    words: Value,
    /// A pointer to the top.
    counter: Value,
    /// A pointer to the most words that have been refused at once.
    largest: Value,
    /// A variable.
    has_failed: Value,
    /// False while the launch is only finding out how much room it needs.
    pub is_heard: Value,
}

impl Lowerer<'_> {
    /// Makes the heap, with some words taken, and gives a view of it.
    pub(super) fn make_heap(&mut self, taken: Value) -> Value {
        let capacity = self.op_with(Op::Add, taken, SPARE_WORDS);
        let view = self.new_view(self.word(), capacity);
        let [words, top, pinned, limit] =
            [view, taken, taken, capacity].map(|value| self.cell(value));
        self.heap = Some(Heap { words, top, pinned, limit });
        view
    }

    fn heap(&self) -> Heap {
        self.heap.expect("the heap is made before any code that can use it")
    }

    pub(super) fn heap_words(&mut self) -> Value {
        let cell = self.heap().words;
        self.arena.map(|arena| arena.words).unwrap_or_else(|| self.load(cell))
    }

    pub(super) fn has_failed(&mut self) -> Value {
        match self.arena {
            Some(arena) => self.load(arena.has_failed),
            None => self.bool(false),
        }
    }

    /// The first of some new words for `count` elements, and whether they could be had.
    pub(super) fn reserve(&mut self, count: Value, width: usize) -> (Value, Value) {
        let count = self.op_with(Op::UMin, count, MAX_WORDS / width.max(1) as u64 + 1);
        let (size, words) = (self.op_with(Op::Mul, count, width as u64), self.heap_words());
        let capacity = self.length(words);
        let Some(arena) = self.arena else {
            let top = self.heap().top;
            let start = self.load(top);
            let end = self.op(Op::Add, &[start, size]);
            let is_full = self.op(Op::ULt, &[capacity, end]);
            self.only_if(is_full, |l| l.grow(end));
            self.store(top, end);
            return (start, self.bool(true));
        };
        let beyond = self.op_with(Op::Add, capacity, 1);
        let (wanted, size) = (size, self.op(Op::UMin, &[size, beyond]));
        let start = self.op(Op::Atomic(AtomicOp::Add), &[arena.counter, size]);
        let (room, used) = (self.op(Op::Sub, &[beyond, size]), self.op(Op::UMin, &[start, beyond]));
        let is_granted = self.op(Op::ULt, &[used, room]);
        let is_refused = self.not(is_granted);
        self.only_if(is_refused, |l| {
            // The counter stays near the capacity, so that it cannot wrap round.
            l.op(Op::Atomic(AtomicOp::UMin), &[arena.counter, beyond]);
            l.op(Op::Atomic(AtomicOp::UMax), &[arena.largest, wanted]);
            l.store(arena.has_failed, is_refused);
        });
        (start, is_granted)
    }

    /// A view for twice as many words as are needed.
    fn larger_heap(&mut self, needed: Value) -> Value {
        let most = self.i32(MAX_WORDS as u32);
        let is_too_large = self.op(Op::ULt, &[most, needed]);
        self.fail_if(is_too_large, "the dynamic sequences need more than 2^30 numbers");
        let doubled = self.op(Op::Add, &[needed, needed]);
        let capacity = self.op(Op::UMin, &[doubled, most]);
        self.new_view(self.word(), capacity)
    }

    fn grow(&mut self, needed: Value) {
        let (heap, zero) = (self.heap(), self.i32(0));
        let (old, used, new) =
            (self.load(heap.words), self.load(heap.top), self.larger_heap(needed));
        self.copy_in_threads([new, zero], [old, zero], used);
        self.store(heap.words, new);
    }

    /// As [`Lowerer::copy`], between two memories.
    fn copy_in_threads(&mut self, to: [Value; 2], from: [Value; 2], count: Value) {
        let args = [to[0], to[1], from[0], from[1], count];
        self.call_helper((Helper::CopyWords, "copy_words"), &args, &[], |l, args| {
            l.each(args[4], |l, index| {
                let [target, source] = [args[1], args[3]].map(|start| l.step(start, index, 1));
                let word = l.get(args[2], source);
                l.set(args[0], target, word);
            });
            Values::new()
        });
    }

    /// Runs `work` for each index below a count, in threads. What it changes outside the heap, it
    /// must change inside [`Lowerer::commit`].
    pub(super) fn launch(
        &mut self,
        count: Value,
        facts: &Facts,
        work: impl FnOnce(&mut Self, Value),
    ) {
        if !facts.allocates {
            return self.each(count, work);
        }
        let (heap, zero, one, prints) =
            (self.heap(), self.i32(0), self.i32(1), self.bool(facts.prints));
        let [counter, largest, done] =
            [one, one, count].map(|count| self.new_view(Scalar::I32, count));
        // Text cannot be taken back, so a launch that prints is rehearsed in silence until it fits.
        let is_rehearsal = self.cell(prints);
        let is_first = self.bool(true);
        let is_first = self.cell(is_first);
        self.repeat(|l, finished| {
            let (start, words, is_silent) =
                (l.load(heap.top), l.load(heap.words), l.load(is_rehearsal));
            let (is_heard, is_fresh) = (l.not(is_silent), l.load(is_first));
            l.set(counter, zero, start);
            l.set(largest, zero, zero);
            l.each(count, |l, index| {
                let never_ran = |l: &mut Self| [l.i32(0)][..].into();
                let mark = l.branch(is_fresh, never_ran, |l| [l.get(done, index)][..].into())[0];
                let is_pending = l.op_with(Op::Eq, mark, 0);
                l.only_if(is_pending, |l| {
                    let [counter, largest] =
                        [counter, largest].map(|it| l.op(Op::Element, &[it, zero]));
                    let no = l.bool(false);
                    let has_failed = l.cell(no);
                    l.arena = Some(Arena { words, counter, largest, has_failed, is_heard });
                    l.set(done, index, zero);
                    work(l, index);
                    l.commit(|l| l.set(done, index, one));
                    l.arena = None;
                });
            });
            let (end, capacity) = (l.get(counter, zero), l.length(words));
            let (is_full, used) =
                (l.op(Op::ULt, &[capacity, end]), l.op(Op::UMin, &[capacity, end]));
            let top = l.op(Op::Select, &[is_silent, start, used]);
            l.store(heap.top, top);
            l.only_if(is_full, |l| {
                let largest = l.get(largest, zero);
                let needed = l.op(Op::UMax, &[end, largest]);
                l.grow(needed);
            });
            let must_repeat = l.op(Op::Or, &[is_full, is_silent]);
            let (is_over, no) = (l.not(must_repeat), l.bool(false));
            l.leave_if(is_over, finished);
            l.update(is_rehearsal, Op::And, is_full);
            l.store(is_first, no);
        });
    }

    /// Keeps a thread's work, unless it is to be done again.
    pub(super) fn commit(&mut self, keep: impl FnOnce(&mut Self)) {
        let Some(arena) = self.arena else { return keep(self) };
        let has_failed = self.load(arena.has_failed);
        let is_sound = self.not(has_failed);
        let counts = self.op(Op::And, &[is_sound, arena.is_heard]);
        self.only_if(counts, keep);
    }

    /// From now on, what the heap holds so far stays where it is.
    pub(super) fn pin_heap(&mut self) {
        let heap = self.heap();
        let top = self.load(heap.top);
        self.store(heap.pinned, top);
    }

    /// Frees what no strand and none of `globals` holds, if the heap has grown enough to repay it.
    pub(super) fn collect_garbage(&mut self, globals: &[VarId]) {
        let (heap, held) = (self.heap(), self.record.sequences(self.tree));
        let (top, limit, pinned) =
            (self.load(heap.top), self.load(heap.limit), self.load(heap.pinned));
        if held.is_empty() && globals.is_empty() {
            return self.store(heap.top, pinned);
        }
        let is_due = self.op(Op::ULt, &[limit, top]);
        self.only_if(is_due, |l| {
            let (slots, zero) = (l.slot_count(), l.i32(0));
            let (sums, total) = l.running_sums(slots, |l, slot| {
                held.iter().fold(zero, |sum, &id| {
                    let sequence = l.stored_state(slot, id);
                    let size = l.footprint(&sequence, id, pinned).1;
                    l.op(Op::Add, &[sum, size])
                })
            });
            let values: Vec<_> = globals.iter().map(|&id| (id, l.variable(id))).collect();
            let moves: Vec<_> =
                values.iter().map(|(id, value)| l.footprint(value, *id, pinned)).collect();
            let mut next = l.op(Op::Add, &[pinned, total]);
            let live = moves.iter().fold(next, |sum, (_, size)| l.op(Op::Add, &[sum, *size]));
            let spare = l.op_with(Op::Add, live, SPARE_WORDS);
            let needed = l.step(spare, slots, SPARE_WORDS_PER_STRAND);
            let (old, new) = (l.load(heap.words), l.larger_heap(needed));
            l.copy_in_threads([new, zero], [old, zero], pinned);
            l.each(slots, |l, slot| {
                let before = l.sum_before(sums, slot);
                let mut next = l.op(Op::Add, &[pinned, before]);
                for &id in &held {
                    let mut value = l.stored_state(slot, id);
                    let (block, size) = l.footprint(&value, id, pinned);
                    l.copy([new, next], [old, block], size);
                    next = l.relocate(&mut value, (block, size), next);
                    l.set_stored_state(slot, id, &value);
                }
            });
            for ((id, mut value), (block, size)) in values.into_iter().zip(moves) {
                l.copy_in_threads([new, next], [old, block], size);
                next = l.relocate(&mut value, (block, size), next);
                l.assign(id, &value);
            }
            let limit = l.length(new);
            let limit = l.op(Op::Sub, &[limit, slots]);
            l.store(heap.words, new);
            l.store(heap.top, live);
            l.store(heap.limit, limit);
        });
    }

    /// The first word and the size of a variable's sequence with its room. Pinned, it has no size.
    fn footprint(&mut self, leaves: &[Term], id: VarId, pinned: Value) -> (Value, Value) {
        let Sequence { start, length, room } = self.sequence(leaves);
        let width = self.tree.variables[id].ty.numbers();
        let (before, zero) = (self.op_with(Op::Mul, room[0], width as u64), self.i32(0));
        let rest = self.op(Op::Add, &[length, room[1]]);
        let (size, is_pinned) =
            (self.step(before, rest, width), self.op(Op::ULt, &[start, pinned]));
        (self.op(Op::Sub, &[start, before]), self.op(Op::Select, &[is_pinned, zero, size]))
    }

    /// Makes a sequence follow its footprint to a word, and gives the word after that.
    fn relocate(&mut self, leaves: &mut [Term], (block, size): (Value, Value), to: Value) -> Value {
        let (start, shift) = (self.force(leaves[0]), self.op(Op::Sub, &[to, block]));
        let (moved, stays) = (self.op(Op::Add, &[start, shift]), self.op_with(Op::Eq, size, 0));
        let start = self.op(Op::Select, &[stays, start, moved]);
        leaves[0] = self.term(start);
        self.op(Op::Add, &[to, size])
    }
}
