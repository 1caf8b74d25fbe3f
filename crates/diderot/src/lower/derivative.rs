//! Differentiates terms. The sum, product, quotient and chain rules end at probes, whose
//! derivatives are probes with their kernels differentiated.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use raddle_ir::Op;
use rustc_hash::FxHashMap;

use super::terms::{Kind, Node, Term, Terms};
use crate::tensor::Math;

/// The derivative of each of some terms with respect to a variable.
pub fn derivatives(terms: &mut Terms, of: &[Term], variable: Term) -> Vec<Term> {
    let (zero, one) = (terms.real(0.0), terms.real(1.0));
    let mut known = FxHashMap::from_iter([(variable, Some(one))]);
    of.iter().map(|&term| derivative(terms, term, &mut known).unwrap_or(zero)).collect()
}

/// `None` if the term does not depend on the variable.
fn derivative(
    terms: &mut Terms,
    term: Term,
    known: &mut FxHashMap<Term, Option<Term>>,
) -> Option<Term> {
    if let Some(&found) = known.get(&term) {
        return found;
    }
    let Node { kind, args, scalar } = terms[term].clone();
    let found = match kind {
        _ if !scalar.is_float() => None,
        Kind::Op(Op::Floor | Op::Ceil | Op::Trunc) => None,
        Kind::Op(op @ (Op::Select | Op::FMin | Op::FMax)) => {
            let test = match op {
                Op::Select => args[0],
                Op::FMin => terms.op(Op::FLt, &[args[0], args[1]]),
                _ => terms.op(Op::FLt, &[args[1], args[0]]),
            };
            let zero = terms.real(0.0);
            let [yes, no] = [2, 1].map(|back| derivative(terms, args[args.len() - back], known));
            yes.or(no).map(|_| terms.select(test, yes.unwrap_or(zero), no.unwrap_or(zero)))
        }
        _ => {
            let operands = if let Kind::Sample(_) = kind {
                position_of(terms, args[0])
            } else {
                args.to_vec()
            };
            let chain: Vec<_> = (operands.into_iter().enumerate())
                .filter_map(|(at, operand)| {
                    let inner = derivative(terms, operand, known)?;
                    Some((partial(terms, term, at), inner))
                })
                .collect();
            terms.sum_of_products(chain)
        }
    };
    known.insert(term, found);
    found
}

fn position_of(terms: &Terms, probe: Term) -> Vec<Term> {
    let Kind::Probe(convolution) = terms[probe].kind else {
        unreachable!("a sample is of a probe")
    };
    terms[probe].args[1..=convolution.dimension].to_vec()
}

/// The derivative of a term with respect to one of its operands, or a sample's along one axis.
fn partial(terms: &mut Terms, term: Term, at: usize) -> Term {
    let Node { kind, args, .. } = terms[term].clone();
    let (one, minus_one) = (terms.real(1.0), terms.real(-1.0));
    match (kind, at) {
        (Kind::Variable(_) | Kind::Op(Op::FAdd), _) => one,
        (Kind::Op(Op::FSub), 0) | (Kind::Op(Op::MulAdd), 2) => one,
        (Kind::Op(Op::FSub | Op::FNeg), _) => minus_one,
        (Kind::Op(Op::FMul | Op::MulAdd), _) => args[1 - at],
        (Kind::Op(Op::FDiv), 0) => terms.reciprocal(args[1]),
        (Kind::Op(Op::FDiv), _) => {
            let quotient = terms.div(term, args[1]);
            terms.neg(quotient)
        }
        (Kind::Op(Op::Sqrt), _) => over(terms, 0.5, term),
        (Kind::Op(Op::FAbs), _) => {
            let is_negative = terms.op(Op::FLt, &[args[0], term]);
            terms.select(is_negative, minus_one, one)
        }
        (Kind::Math(function), _) => math_partial(terms, function, term, &args, at),
        (Kind::Sample(mut sample), _) => {
            sample.orders[at] += 1;
            terms.apply(Kind::Sample(sample), &args)
        }
        _ => unreachable!("the checker lets nothing else be differentiated"),
    }
}

fn over(terms: &mut Terms, numerator: f64, denominator: Term) -> Term {
    let numerator = terms.real(numerator);
    terms.div(numerator, denominator)
}

fn math_partial(terms: &mut Terms, function: Math, value: Term, args: &[Term], at: usize) -> Term {
    let (x, one) = (args[0], terms.real(1.0));
    let square = terms.mul(x, x);
    match (function, at) {
        (Math::Sin, _) => terms.math(Math::Cos, args),
        (Math::Cos, _) => {
            let sine = terms.math(Math::Sin, args);
            terms.neg(sine)
        }
        (Math::Tan, _) => terms.op(Op::MulAdd, &[value, value, one]),
        (Math::Asin | Math::Acos, _) => {
            let rest = terms.sub(one, square);
            let root = terms.op(Op::Sqrt, &[rest]);
            over(terms, if function == Math::Asin { 1.0 } else { -1.0 }, root)
        }
        (Math::Atan, _) => {
            let sum = terms.add(one, square);
            terms.reciprocal(sum)
        }
        (Math::Atan2, _) => {
            let radius_squared = terms.op(Op::MulAdd, &[args[1], args[1], square]);
            let across = if at == 0 { args[1] } else { terms.neg(x) };
            terms.div(across, radius_squared)
        }
        (Math::Exp, _) => value,
        (Math::Log, _) => terms.reciprocal(x),
        (Math::Log2, _) => over(terms, 1.0 / LN_2, x),
        (Math::Log10, _) => over(terms, 1.0 / LN_10, x),
        (Math::Pow, 0) => {
            let lower = terms.sub(args[1], one);
            let power = terms.math(Math::Pow, &[x, lower]);
            terms.mul(args[1], power)
        }
        (Math::Pow, _) => {
            let logarithm = terms.math(Math::Log, &[x]);
            terms.mul(value, logarithm)
        }
        (Math::Erf | Math::Erfc, _) => {
            let growth = terms.math(Math::Exp, &[square]);
            over(
                terms,
                if function == Math::Erf { FRAC_2_SQRT_PI } else { -FRAC_2_SQRT_PI },
                growth,
            )
        }
        (Math::Fmod, 0) => one,
        (Math::Fmod, _) => {
            let dropped = terms.sub(value, x);
            terms.div(dropped, args[1])
        }
    }
}
