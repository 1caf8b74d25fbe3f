//! What each operation on tensors computes, from and to terms in row-major order.

use raddle_ir::Op;

use super::terms::{Term, Terms};
use crate::tensor::TensorOp;
use crate::types::volume;

impl Terms {
    /// `shapes` are the operands'.
    pub fn tensor(&mut self, op: &TensorOp, args: &[Vec<Term>], shapes: &[&[u32]]) -> Vec<Term> {
        let (a, shape) = (&args[0], shapes[0]);
        match op {
            TensorOp::Add => self.each(args, |t, x| t.add(x[0], x[1])),
            TensorOp::Subtract => self.each(args, |t, x| t.sub(x[0], x[1])),
            TensorOp::Negate => self.each(args, |t, x| t.neg(x[0])),
            TensorOp::Scale | TensorOp::Modulate => self.each(args, |t, x| t.mul(x[0], x[1])),
            TensorOp::Divide => self.divide(a, args[1][0]),
            TensorOp::Power(power) => vec![self.power(a[0], *power)],
            TensorOp::Contract(count) => self.contract(a, &args[1], volume(&shapes[1][..*count])),
            TensorOp::Cross => self.cross(a, &args[1]),
            TensorOp::Norm => vec![self.norm(a)],
            TensorOp::Normalize => {
                let norm = self.norm(a);
                self.divide(a, norm)
            }
            TensorOp::Distance => {
                let difference = self.each(args, |t, x| t.sub(x[0], x[1]));
                vec![self.norm(&difference)]
            }
            TensorOp::Trace => {
                let size = shape[shape.len() - 1] as usize;
                let diagonals = a.chunks(size * size).map(|matrix| matrix.iter().step_by(size + 1));
                diagonals.flat_map(|parts| parts.copied().reduce(|x, y| self.add(x, y))).collect()
            }
            TensorOp::Transpose => transpose(a, shape[1] as usize),
            TensorOp::Determinant => vec![self.cofactors(a).1],
            TensorOp::Inverse => self.inverse(a),
            TensorOp::Curl => {
                let pairs = if a.len() == 4 { &[(2, 1)][..] } else { &[(7, 5), (2, 6), (3, 1)] };
                pairs.iter().map(|&(i, j)| self.sub(a[i], a[j])).collect()
            }
            TensorOp::Slice(indices) => slice(a, shape, indices),
            TensorOp::Stack => args.concat(),
            TensorOp::Lerp => self.each(args, Terms::lerp),
            TensorOp::ClampedLerp => self.each(args, |t, x| {
                let (value, low, high) =
                    (t.lerp(x), t.op(Op::FMin, &x[..2]), t.op(Op::FMax, &x[..2]));
                t.clamp(&[low, high, value])
            }),
            TensorOp::Clamp => self.each(args, Terms::clamp),
            TensorOp::Min => self.each(args, |t, x| t.op(Op::FMin, x)),
            TensorOp::Max => self.each(args, |t, x| t.op(Op::FMax, x)),
            TensorOp::Sqrt => vec![self.op(Op::Sqrt, a)],
            TensorOp::Floor => vec![self.op(Op::Floor, a)],
            TensorOp::Ceil => vec![self.op(Op::Ceil, a)],
            TensorOp::Trunc => vec![self.op(Op::Trunc, a)],
            TensorOp::Round => vec![self.round(a[0])],
            TensorOp::Math(function) => vec![self.math(*function, &args.concat())],
        }
    }

    /// Goes part by part. A real goes with every part.
    fn each(&mut self, args: &[Vec<Term>], op: fn(&mut Terms, &[Term]) -> Term) -> Vec<Term> {
        let parts = |at: usize| args.iter().map(|arg| arg[at % arg.len()]).collect::<Vec<_>>();
        (0..args.iter().map(Vec::len).max().unwrap_or(0)).map(|at| op(self, &parts(at))).collect()
    }

    /// Several parts share one division, as they do in the reference compiler.
    fn divide(&mut self, parts: &[Term], divisor: Term) -> Vec<Term> {
        if let &[only] = parts {
            return vec![self.div(only, divisor)];
        }
        let scale = self.reciprocal(divisor);
        parts.iter().map(|&part| self.mul(part, scale)).collect()
    }

    fn power(&mut self, base: Term, power: i32) -> Term {
        let whole = match power.abs() {
            0 => self.real(1.0),
            power => {
                let half = self.power(base, power / 2);
                let square = self.mul(half, half);
                if power % 2 == 1 { self.mul(square, base) } else { square }
            }
        };
        if power < 0 { self.reciprocal(whole) } else { whole }
    }

    /// The product of two matrices, which have `inner` columns and rows.
    pub fn contract(&mut self, a: &[Term], b: &[Term], inner: usize) -> Vec<Term> {
        let columns = b.len() / inner;
        let cells = a.chunks(inner).flat_map(|row| (0..columns).map(move |column| (row, column)));
        let sums = cells.flat_map(|(row, column)| {
            self.sum_of_products(
                row.iter().copied().zip(b[column..].iter().copied().step_by(columns)),
            )
        });
        sums.collect()
    }

    fn cross(&mut self, a: &[Term], b: &[Term]) -> Vec<Term> {
        let pairs = if a.len() == 2 { &[(0, 1)][..] } else { &[(1, 2), (2, 0), (0, 1)] };
        let part = |&(i, j): &(usize, usize)| {
            let (first, second) = (self.mul(a[i], b[j]), self.mul(a[j], b[i]));
            self.sub(first, second)
        };
        pairs.iter().map(part).collect()
    }

    fn norm(&mut self, a: &[Term]) -> Term {
        if a.len() == 1 {
            return self.op(Op::FAbs, a);
        }
        let square = self.contract(a, a, a.len());
        self.op(Op::Sqrt, &square)
    }

    /// A square matrix's cofactors, and its determinant.
    fn cofactors(&mut self, m: &[Term]) -> (Vec<Term>, Term) {
        let (size, cofactors) = match *m {
            [_] => (1, vec![self.real(1.0)]),
            [a, b, c, d] => (2, vec![d, self.neg(c), self.neg(b), a]),
            _ => (
                3,
                [(3, 6), (6, 0), (0, 3)]
                    .map(|(i, j)| self.cross(&m[i..i + 3], &m[j..j + 3]))
                    .concat(),
            ),
        };
        let determinant = self.contract(&m[..size], &cofactors[..size], size)[0];
        (cofactors, determinant)
    }

    pub fn inverse(&mut self, m: &[Term]) -> Vec<Term> {
        let (cofactors, determinant) = self.cofactors(m);
        let adjugate = transpose(&cofactors, m.len().isqrt());
        adjugate.into_iter().map(|part| self.div(part, determinant)).collect()
    }

    fn lerp(&mut self, args: &[Term]) -> Term {
        let fraction = match *args {
            [_, _, start, at, end] => {
                let (gone, whole) = (self.sub(at, start), self.sub(end, start));
                self.div(gone, whole)
            }
            _ => args[2],
        };
        let span = self.sub(args[1], args[0]);
        self.op(Op::MulAdd, &[fraction, span, args[0]])
    }

    /// `low, high, value`
    fn clamp(&mut self, args: &[Term]) -> Term {
        let raised = self.op(Op::FMax, &[args[2], args[0]]);
        self.op(Op::FMin, &[raised, args[1]])
    }

    /// Halves go away from zero.
    fn round(&mut self, x: Term) -> Term {
        let whole = self.op(Op::Trunc, &[x]);
        let fraction = self.sub(x, whole);
        let doubled = self.add(fraction, fraction);
        let carry = self.op(Op::Trunc, &[doubled]);
        let (rounded, is_whole) = (self.add(whole, carry), self.op(Op::FEq, &[x, whole]));
        self.select(is_whole, whole, rounded)
    }
}

pub fn transpose(matrix: &[Term], columns: usize) -> Vec<Term> {
    (0..columns).flat_map(|column| matrix[column..].iter().copied().step_by(columns)).collect()
}

fn slice(parts: &[Term], shape: &[u32], indices: &[Option<u32>]) -> Vec<Term> {
    let Some((first, rest)) = indices.split_first() else { return parts.to_vec() };
    let rows = parts.chunks(volume(&shape[1..])).zip(0..);
    let chosen = rows.filter(|(_, row)| first.is_none_or(|index| index == *row));
    chosen.flat_map(|(row, _)| slice(row, &shape[1..], rest)).collect()
}
