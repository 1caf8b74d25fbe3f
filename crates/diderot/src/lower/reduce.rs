//! Lowers reductions: over sets of strands in threads, and over anything else as a loop.

use raddle_ir::{Op, Regrouping, Scalar, Type, Value, Values};

use super::sequence::Visit;
use super::terms::{Term, Terms};
use super::{Binding, Lowerer};
use crate::facts::Facts;
use crate::tree::{Expr, Operation, Reduction};
use crate::types::Ty;

/// A reduction as an associative operation on some state, which has a neutral value.
#[derive(Clone, Copy)]
struct Monoid {
    kind: Reduction,
    /// The result's leaves.
    scalar: Scalar,
    count: usize,
}

impl Monoid {
    /// A mean's state is the sum and the count. A variance's is the mean, the sum of squared
    /// deviations and the count, which loses nothing to a large mean.
    fn neutral(self, terms: &mut Terms) -> Vec<Term> {
        let is_real = self.scalar.is_float();
        let mut number = |real, int| if is_real { terms.real(real) } else { terms.int(int) };
        match self.kind {
            Reduction::Min => vec![number(f64::INFINITY, i32::MAX)],
            Reduction::Max => vec![number(f64::NEG_INFINITY, i32::MIN)],
            Reduction::Product => vec![number(1.0, 1)],
            Reduction::Sum => vec![number(0.0, 0); self.count],
            Reduction::Mean => [vec![terms.real(0.0); self.count], vec![terms.int(0)]].concat(),
            Reduction::Variance => vec![terms.real(0.0), terms.real(0.0), terms.int(0)],
            Reduction::All | Reduction::Exists => vec![terms.bool(self.kind == Reduction::All)],
        }
    }

    /// The state of one element.
    fn of(self, terms: &mut Terms, mut element: Vec<Term>) -> Vec<Term> {
        if terms[element[0]].scalar != self.scalar {
            element[0] = terms.op(Op::SToF, &element);
        }
        match self.kind {
            Reduction::Mean => element.push(terms.int(1)),
            Reduction::Variance => element.extend([terms.real(0.0), terms.int(1)]),
            _ => {}
        }
        element
    }

    fn combine(self, terms: &mut Terms, a: &[Term], b: &[Term]) -> Vec<Term> {
        let (whole, real) = match self.kind {
            Reduction::All => (Op::And, Op::And),
            Reduction::Exists => (Op::Or, Op::Or),
            Reduction::Min => (Op::SMin, Op::FMin),
            Reduction::Max => (Op::SMax, Op::FMax),
            Reduction::Product => (Op::Mul, Op::FMul),
            Reduction::Sum | Reduction::Mean => (Op::Add, Op::FAdd),
            Reduction::Variance => return merge_spreads(terms, a, b),
        };
        let pair = |(&a, &b): (&Term, &Term)| {
            terms.op(if terms[a].scalar.is_float() { real } else { whole }, &[a, b])
        };
        a.iter().zip(b).map(pair).collect()
    }

    fn result(self, terms: &mut Terms, state: Vec<Term>) -> Vec<Term> {
        let sums = match self.kind {
            Reduction::Mean => &state[..self.count],
            Reduction::Variance => &state[1..2],
            _ => return state,
        };
        let count = terms.op(Op::SToF, &state[state.len() - 1..]);
        sums.iter().map(|&sum| terms.div(sum, count)).collect()
    }
}

/// The mean, squared deviations and count of two sets together.
fn merge_spreads(terms: &mut Terms, a: &[Term], b: &[Term]) -> Vec<Term> {
    let (count, one) = (terms.op(Op::Add, &[a[2], b[2]]), terms.int(1));
    let divisor = terms.op(Op::SMax, &[count, one]);
    let [first, second, both] = [a[2], b[2], divisor].map(|count| terms.op(Op::SToF, &[count]));
    let (gap, share) = (terms.sub(b[0], a[0]), terms.div(second, both));
    let (shift, pull) = (terms.mul(gap, share), terms.mul(gap, first));
    let (mean, within) = (terms.add(a[0], shift), terms.add(a[1], b[1]));
    vec![mean, terms.op(Op::MulAdd, &[shift, pull, within]), count]
}

impl<'a> Lowerer<'a> {
    pub(super) fn reduce(&mut self, kind: Reduction, source: &'a Expr, ty: &Ty) -> Vec<Term> {
        let leaves = self.leaves(ty);
        let monoid = Monoid { kind, scalar: leaves[0], count: leaves.len() };
        let state = match (&source.op, &source.args[..]) {
            (Operation::Comprehension(id), [Expr { op: Operation::Strands(set), .. }, element])
                if !self.is_in_thread && !Facts::of_exprs(self.tree, [element]).has_effects() =>
            {
                let count = self.candidates(*set);
                self.reduce_in_threads(monoid, count, |l, index, visit| {
                    l.visit_candidate(*set, index, &mut |l, strand| {
                        l.declare(*id, Binding::Data(strand));
                        let element = l.data(element);
                        visit(l, element);
                    });
                })
            }
            _ => self.fold(monoid, |l, visit| l.iterate(source, visit)),
        };
        monoid.result(&mut self.f.terms, state)
    }

    /// The state of all the elements that `elements` visits.
    fn fold(
        &mut self,
        monoid: Monoid,
        elements: impl FnOnce(&mut Self, Visit<'_, 'a>),
    ) -> Vec<Term> {
        let neutral = monoid.neutral(&mut self.f.terms);
        let cells: Values =
            self.force_all(&neutral).into_iter().map(|value| self.cell(value)).collect();
        let current = |l: &mut Self| {
            let values: Values = cells.iter().map(|&cell| l.load(cell)).collect();
            l.terms(&values)
        };
        elements(self, &mut |l, element| {
            let (old, own) = (current(l), monoid.of(&mut l.f.terms, element));
            let new = monoid.combine(&mut l.f.terms, &old, &own);
            cells.iter().zip(l.force_all(&new)).for_each(|(&cell, value)| l.store(cell, value));
        });
        current(self)
    }

    fn reduce_in_threads(
        &mut self,
        monoid: Monoid,
        count: Value,
        elements: impl FnOnce(&mut Self, Value, Visit<'_, 'a>),
    ) -> Vec<Term> {
        let neutral = monoid.neutral(&mut self.f.terms);
        self.combine_in_threads(
            count,
            &neutral,
            |l, index| l.fold(monoid, |l, visit| elements(l, index, visit)),
            |terms, a, b| monoid.combine(terms, a, b),
        )
    }

    /// Combines what `map` gives for each index below a count, with an operator that commutes.
    pub(super) fn combine_in_threads(
        &mut self,
        count: Value,
        neutral: &[Term],
        map: impl FnOnce(&mut Self, Value) -> Vec<Term>,
        operator: impl FnOnce(&mut Terms, &[Term], &[Term]) -> Vec<Term>,
    ) -> Vec<Term> {
        let neutral = self.force_all(neutral);
        let types = self.types(&neutral);
        let map = self.in_threads(&[Type::I32], |l, index| {
            let state = map(l, index[0]);
            l.force_all(&state)
        });
        let operator = self.in_threads(&[&types[..]; 2].concat(), |l, both| {
            let both = l.terms(both);
            let state = operator(&mut l.f.terms, &both[..types.len()], &both[types.len()..]);
            l.force_all(&state)
        });
        let operands = [&[count], &neutral[..]].concat();
        let state =
            self.enclose(Op::Reduce(Regrouping::Commutative), &operands, &[map, operator], &types);
        self.terms(&state)
    }
}
