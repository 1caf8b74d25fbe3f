//! Reads and writes memory: runs of scalars, and values of any type as runs of words.
//!
//! A word is an integer as wide as a real, so that neighbours of any types move as one access.

use raddle_ir::{Builder, GlobalId, Op, Scalar, Space, Type, Value};

use super::Lowerer;
use super::terms::Term;

/// The longest run that the passes keep as one access.
const RUN: usize = 16;

/// A pointer to some elements of a view, as an array.
fn run_pointer(b: &mut Builder, view: Value, start: Value, skip: usize, count: usize) -> Value {
    let (start, length) = (b.op_with(Op::Add, start, skip as u64), b.i32(count as u32));
    let run = Type::array(b.pointee(view).clone(), count as u32);
    let (slice, zero) = (b.op(Op::Slice, &[view, start, length]), b.i32(0));
    let runs = b.typed(Op::Cast, &[slice], Type::view(run));
    b.op(Op::Element, &[runs, zero])
}

pub fn load_run(b: &mut Builder, view: Value, start: Value, count: usize) -> Vec<Value> {
    let parts = (0..count).step_by(RUN).flat_map(|skip| {
        let pointer = run_pointer(b, view, start, skip, RUN.min(count - skip));
        let run = b.load(pointer);
        b.take_apart(run)
    });
    parts.collect()
}

pub fn store_run(b: &mut Builder, view: Value, start: Value, values: &[Value]) {
    for (run, skip) in values.chunks(RUN).zip((0..).step_by(RUN)) {
        let pointer = run_pointer(b, view, start, skip, run.len());
        let run = b.typed(Op::Construct, run, b.pointee(pointer).clone());
        b.store(pointer, run);
    }
}

/// The sizes of an array that is a parameter, with the fastest axis first.
pub fn sizes_of(b: &mut Builder, shape: GlobalId, rank: usize) -> Vec<Value> {
    let memory = b.global(shape, Space::Uniform);
    let halves =
        b.typed(Op::Address, &[memory], Type::pointer(Type::array(Type::I32, 2 * rank as u32)));
    let halves = b.load(halves);
    b.take_apart(halves).into_iter().step_by(2).rev().collect()
}

impl Lowerer<'_> {
    pub(super) fn word(&self) -> Scalar {
        self.real.as_int()
    }

    /// A view of new, unwritten memory.
    pub(super) fn new_view(&mut self, element: Scalar, count: Value) -> Value {
        let memory = self.allocate(&element.into(), &[count]);
        self.typed(Op::View, &[memory], Type::view(element.into()))
    }

    /// New memory for some records of `width` words.
    pub(super) fn new_records(&mut self, count: Value, width: usize) -> Value {
        let width = self.i32(width as u32);
        let words =
            self.product(&[count, width], "there are too many strands: they need over 2^31 words");
        self.new_view(self.word(), words)
    }

    pub(super) fn length(&mut self, view: Value) -> Value {
        let length = self.op(Op::Length, &[view]);
        self.resize(length, Scalar::I32)
    }

    pub(super) fn get(&mut self, view: Value, index: Value) -> Value {
        let pointer = self.op(Op::Element, &[view, index]);
        self.load(pointer)
    }

    pub(super) fn set(&mut self, view: Value, index: Value, value: Value) {
        let pointer = self.op(Op::Element, &[view, index]);
        self.store(pointer, value);
    }

    /// `start + index * width`
    pub(super) fn step(&mut self, start: Value, index: Value, width: usize) -> Value {
        let distance = self.op_with(Op::Mul, index, width as u64);
        self.op(Op::Add, &[start, distance])
    }

    /// Where a word of a record is.
    pub(super) fn word_of(&mut self, record: Value, width: usize, word: usize) -> Value {
        let word = self.i32(word as u32);
        self.step(word, record, width)
    }

    pub(super) fn encode(&mut self, leaves: &[Term]) -> Vec<Value> {
        let (word, values) = (self.word(), self.force_all(leaves));
        let encode = |value: Value| match self.scalar(value).is_float() {
            true => self.typed(Op::Bitcast, &[value], word.into()),
            false => self.resize(value, word),
        };
        values.into_iter().map(encode).collect()
    }

    pub(super) fn decode(&mut self, words: &[Value], scalars: &[Scalar]) -> Vec<Term> {
        let decode = |(&word, &scalar): (&Value, &Scalar)| {
            let value = match scalar {
                Scalar::Bool => self.op_with(Op::Ne, word, 0),
                Scalar::I32 => self.resize(word, scalar),
                _ => self.typed(Op::Bitcast, &[word], scalar.into()),
            };
            self.term(value)
        };
        words.iter().zip(scalars).map(decode).collect()
    }

    pub(super) fn read(&mut self, words: Value, start: Value, scalars: &[Scalar]) -> Vec<Term> {
        let words = load_run(self, words, start, scalars.len());
        self.decode(&words, scalars)
    }

    pub(super) fn write(&mut self, words: Value, start: Value, leaves: &[Term]) {
        let values = self.encode(leaves);
        store_run(self, words, start, &values);
    }

    /// Copies words one after another. Each place is a view and an index.
    pub(super) fn copy(&mut self, to: [Value; 2], from: [Value; 2], count: Value) {
        self.count_up(count, |l, index| {
            let [source, target] = [from[1], to[1]].map(|start| l.step(start, index, 1));
            let word = l.get(from[0], source);
            l.set(to[0], target, word);
        });
    }
}
