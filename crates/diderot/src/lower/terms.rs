//! Scalar expressions that have not been made into instructions yet.
//!
//! Tensors and fields are worked out as terms. Equal terms are one term, so `F(x)` and `∇F(x)` name
//! the same probe, and a term can be differentiated. Only those that are needed are ever emitted.

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::{Op, Scalar, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::probe::{Convolution, Sample};
use crate::tensor::Math;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(u32);
entity_impl!(Term);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The bits of an `f64` for a real.
    Constant(u64),
    Value(Value),
    Op(Op),
    Math(Math),
    /// Its operand, told apart by a number so that derivatives can be taken with respect to it.
    Variable(u32),
    /// Of the upper triangle of a matrix of this size. It has several parts.
    Eigensystem(u32),
    /// One part of its operand.
    Part(u32),
    /// `is inside, position among the samples…, value outside…`. It has several parts.
    Probe(Convolution),
    /// One part of a probe.
    Sample(Sample),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub args: SmallVec<[Term; 3]>,
    pub scalar: Scalar,
}

pub struct Terms {
    pub real: Scalar,
    /// Each with the length of its longest chain of operands.
    nodes: PrimaryMap<Term, (Node, u32)>,
    ids: FxHashMap<Node, Term>,
    tallest: u32,
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term].0
    }
}

impl Terms {
    pub fn new(real: Scalar) -> Terms {
        Terms { real, nodes: PrimaryMap::new(), ids: FxHashMap::default(), tallest: 0 }
    }

    /// Whether there are so many, or they are so deep, that compiling should stop.
    pub fn is_overgrown(&self) -> bool {
        self.nodes.len() > 1 << 18 || self.tallest > 20_000
    }

    pub fn node(&mut self, kind: Kind, args: &[Term], scalar: Scalar) -> Term {
        let height = args.iter().map(|&arg| self.nodes[arg].1 + 1).max().unwrap_or(0);
        self.tallest = self.tallest.max(height);
        let (node, nodes) = (Node { kind, args: args.into(), scalar }, &mut self.nodes);
        *self.ids.entry(node).or_insert_with_key(|node| nodes.push((node.clone(), height)))
    }

    /// A term that is a real.
    pub fn apply(&mut self, kind: Kind, args: &[Term]) -> Term {
        self.node(kind, args, self.real)
    }

    pub fn variable(&mut self, value: Term) -> Term {
        self.apply(Kind::Variable(self.nodes.len() as u32), &[value])
    }

    /// A term with some of its parts replaced. `known` gains what becomes of the others.
    pub fn substitute(&mut self, term: Term, known: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(found) = known.get(&term).copied().or(self.is_overgrown().then_some(term)) {
            return found;
        }
        let Node { kind, mut args, scalar } = self[term].clone();
        args.iter_mut().for_each(|arg| *arg = self.substitute(*arg, known));
        let new = self.node(kind, &args, scalar);
        *known.entry(term).or_insert(new)
    }

    pub fn real(&mut self, value: f64) -> Term {
        self.apply(Kind::Constant(value.to_bits()), &[])
    }

    pub fn int(&mut self, value: i32) -> Term {
        self.node(Kind::Constant((value as u32).into()), &[], Scalar::I32)
    }

    pub fn bool(&mut self, value: bool) -> Term {
        self.node(Kind::Constant(value.into()), &[], Scalar::Bool)
    }

    pub fn zero(&mut self, scalar: Scalar) -> Term {
        self.node(Kind::Constant(0), &[], scalar)
    }

    /// The bits of a constant.
    pub fn constant(&self, term: Term) -> Option<u64> {
        if let Kind::Constant(bits) = self[term].kind { Some(bits) } else { None }
    }

    pub fn op(&mut self, op: Op, args: &[Term]) -> Term {
        let scalar = match op {
            Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt => Scalar::Bool,
            Op::FEq | Op::FNe | Op::FLt | Op::FLe => Scalar::Bool,
            Op::SToF => self.real,
            Op::FToS => Scalar::I32,
            _ => self[args[args.len() - 1]].scalar,
        };
        self.node(Kind::Op(op), args, scalar)
    }

    pub fn math(&mut self, function: Math, args: &[Term]) -> Term {
        self.apply(Kind::Math(function), args)
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.op(Op::FAdd, &[a, b])
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.op(Op::FSub, &[a, b])
    }

    pub fn neg(&mut self, a: Term) -> Term {
        self.op(Op::FNeg, &[a])
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        match self.real(1.0) {
            one if one == a => b,
            one if one == b => a,
            _ => self.op(Op::FMul, &[a, b]),
        }
    }

    pub fn div(&mut self, a: Term, b: Term) -> Term {
        self.op(Op::FDiv, &[a, b])
    }

    pub fn reciprocal(&mut self, a: Term) -> Term {
        let one = self.real(1.0);
        self.div(one, a)
    }

    /// The sum of some products, or `None` if there are none.
    pub fn sum_of_products(
        &mut self,
        pairs: impl IntoIterator<Item = (Term, Term)>,
    ) -> Option<Term> {
        pairs.into_iter().fold(None, |sum, (a, b)| match sum {
            None => Some(self.mul(a, b)),
            Some(sum) => Some(self.op(Op::MulAdd, &[a, b, sum])),
        })
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        if self.constant(a) == Some(1) { b } else { self.op(Op::And, &[a, b]) }
    }

    pub fn not(&mut self, a: Term) -> Term {
        let yes = self.bool(true);
        self.op(Op::Xor, &[a, yes])
    }

    pub fn select(&mut self, test: Term, yes: Term, no: Term) -> Term {
        let is_bool = self[yes].scalar == Scalar::Bool;
        match (self.constant(test), self.constant(yes), self.constant(no)) {
            (Some(0), ..) => no,
            (Some(_), ..) => yes,
            _ if yes == no => yes,
            (_, Some(1), _) if is_bool => self.op(Op::Or, &[test, no]),
            (_, _, Some(0)) if is_bool => self.and(test, yes),
            _ => self.op(Op::Select, &[test, yes, no]),
        }
    }

    pub fn select_each(&mut self, test: Term, yes: &[Term], no: &[Term]) -> Vec<Term> {
        yes.iter().zip(no).map(|(&yes, &no)| self.select(test, yes, no)).collect()
    }
}
