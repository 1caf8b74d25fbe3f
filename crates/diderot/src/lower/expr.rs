//! Lowers expressions to the terms of their leaves.

use raddle_ir::{Global, Op, Scalar, Space, Storage, Type, Values};

use super::control::Helper;
use super::terms::{Kind, Term};
use super::{Binding, Exit, Lowerer, Mode};
use crate::tree::{Block, Expr, FunctionId, Operation, StmtKind};
use crate::types::Ty;

/// The longest fixed sequence from which an element is chosen by comparisons.
const MAX_CHOICES: u32 = 8;

/// Whether working it out when it is not needed does no harm, and costs little.
fn is_light(expr: &Expr) -> bool {
    use Operation::*;
    let is_simple = match &expr.op {
        Bool(_) | Int(_) | Real(_) | String(_) | Variable(_) | Member(_) => true,
        Scalar(_) | Reversed(_) | Conditional | Magnitude | Inside => true,
        Convert => !expr.ty.is_dynamic(),
        Tensor(op) => !matches!(op, crate::tensor::TensorOp::Math(_)),
        _ => false,
    };
    is_simple && expr.args.iter().all(is_light)
}

impl<'a> Lowerer<'a> {
    /// Of an expression that is not an image, a kernel or a field.
    pub(super) fn data(&mut self, expr: &'a Expr) -> Vec<Term> {
        self.deeper(|l| l.operation(expr)).unwrap_or_else(|| self.blank(&expr.ty))
    }

    pub(super) fn scalar_value(&mut self, expr: &'a Expr) -> raddle_ir::Value {
        let term = self.data(expr)[0];
        self.force(term)
    }

    pub(super) fn all_data(&mut self, exprs: &'a [Expr]) -> Vec<Vec<Term>> {
        exprs.iter().map(|expr| self.data(expr)).collect()
    }

    fn operation(&mut self, expr: &'a Expr) -> Vec<Term> {
        let (args, terms) = (&expr.args[..], &mut self.f.terms);
        match &expr.op {
            Operation::Bool(value) => vec![terms.bool(*value)],
            Operation::Int(value) => vec![terms.int(*value)],
            Operation::Real(value) => vec![terms.real(*value)],
            Operation::String(text) => {
                vec![terms.int(self.literals.partition_point(|s| *s < text.as_str()) as i32)]
            }
            Operation::Variable(id) => {
                let value = self.variable(*id);
                self.shared(value, &expr.ty)
            }
            Operation::Filled { diagonal, rest } => {
                let (count, row) = (expr.ty.numbers(), expr.ty.numbers().isqrt());
                (0..count)
                    .map(|at| terms.real(if at % (row + 1) == 0 { *diagonal } else { *rest }))
                    .collect()
            }
            Operation::Convert => self.convert(&args[0], &expr.ty),
            Operation::Conditional => self.conditional(args),
            Operation::Call(id) => self.call(*id, args),
            Operation::Concatenate => self.concatenation(expr, &mut None),
            Operation::Collect => self.collect(&args[0]),
            Operation::Length => {
                let length = self.length_of(&args[0]);
                vec![self.term(length)]
            }
            Operation::Reduce(kind) => self.reduce(*kind, &args[0], &expr.ty),
            Operation::Size => self.image(&args[0]).sizes,
            Operation::Probe => self.probe(&args[0], &args[1]),
            Operation::Inside => vec![self.inside(&args[0], &args[1])],
            _ => {
                let operands = self.all_data(args);
                self.strict(expr, &operands)
            }
        }
    }

    /// An operation whose operands have all been worked out.
    fn strict(&mut self, expr: &'a Expr, args: &[Vec<Term>]) -> Vec<Term> {
        let terms = &mut self.f.terms;
        match &expr.op {
            Operation::Truncate => vec![terms.op(Op::FToS, &args[0])],
            Operation::Magnitude => {
                let zero = terms.int(0);
                let negated = terms.op(Op::Sub, &[zero, args[0][0]]);
                vec![terms.op(Op::SMax, &[args[0][0], negated])]
            }
            Operation::Scalar(op) => vec![terms.op(*op, &args.concat())],
            Operation::Reversed(op) => vec![terms.op(*op, &[args[1][0], args[0][0]])],
            Operation::Tensor(op) => {
                let shapes: Vec<_> = expr.args.iter().flat_map(|arg| arg.ty.shape()).collect();
                terms.tensor(op, args, &shapes)
            }
            Operation::Eigenvalues | Operation::Eigenvectors => {
                let size = args[0].len().isqrt();
                let rows = args[0].chunks(size).enumerate();
                let triangle: Vec<_> = rows.flat_map(|(at, row)| &row[at..]).copied().collect();
                let system = terms.apply(Kind::Eigensystem(size as u32), &triangle);
                let parts = if expr.op == Operation::Eigenvalues {
                    0..size
                } else {
                    size..size * (size + 1)
                };
                parts.map(|part| terms.apply(Kind::Part(part as u32), &[system])).collect()
            }
            Operation::List => args.concat(),
            Operation::Subscript => match expr.args[0].ty {
                Ty::Fixed(_, length) => self.choose(&args[0], length, args[1][0], &expr.ty),
                _ => self.stored_element(&args[0], args[1][0], &expr.ty),
            },
            Operation::Member(id) => {
                let value = args[0][self.members.range(*id)].to_vec();
                self.shared(value, &expr.ty)
            }
            _ => unreachable!("the rest are static, or only iterated over"),
        }
    }

    fn convert(&mut self, from: &'a Expr, to: &Ty) -> Vec<Term> {
        let (mut leaves, terms) = (self.data(from), &mut self.f.terms);
        if from.ty.innermost() != to.innermost() {
            leaves.iter_mut().for_each(|leaf| *leaf = terms.op(Op::SToF, &[*leaf]));
        }
        match (&from.ty, to) {
            (Ty::Fixed(_, 0), _) => self.blank(to),
            (Ty::Fixed(_, length), Ty::Dynamic(_)) => self.store_elements(&leaves, *length),
            _ => leaves,
        }
    }

    fn conditional(&mut self, args: &'a [Expr]) -> Vec<Term> {
        let test = self.data(&args[0])[0];
        if self.mode != Mode::Emit || args[1..].iter().all(is_light) {
            let (yes, no) = (self.data(&args[1]), self.data(&args[2]));
            return self.f.terms.select_each(test, &yes, &no);
        }
        let arm = |value: &'a Expr, holds: bool| {
            move |l: &mut Self| {
                l.assume(test, holds);
                let value = l.data(value);
                l.force_all(&value)
            }
        };
        let value = self.force(test);
        let values = self.branch(value, arm(&args[1], true), arm(&args[2], false));
        self.terms(&values)
    }

    /// An element of a fixed sequence, or zero if there is no such.
    pub(super) fn choose(
        &mut self,
        leaves: &[Term],
        length: u32,
        index: Term,
        element: &Ty,
    ) -> Vec<Term> {
        let mut chosen = self.blank(element);
        let mut elements = leaves.chunks(chosen.len().max(1));
        if let Some(index) = self.f.terms.constant(index) {
            return elements.nth(index as usize).map_or(chosen, <[Term]>::to_vec);
        } else if self.mode == Mode::Emit && length > MAX_CHOICES {
            let (table, at) = (self.table(leaves), self.force(index));
            let (at, scalars) = (self.op_with(Op::UMin, at, length.into()), self.leaves(element));
            let start = self.word_of(at, scalars.len(), 0);
            return self.read(table, start, &scalars);
        } else if self.mode == Mode::Emit {
            let operands = [self.force(index), self.i32(length)];
            self.op(Op::InBounds, &operands);
        }
        for (element, at) in elements.zip(0..) {
            let at = self.f.terms.int(at);
            let is_this = self.f.terms.op(Op::Eq, &[index, at]);
            chosen = self.f.terms.select_each(is_this, element, &chosen);
        }
        chosen
    }

    /// A view of some leaves as words: constant data if they are constants, or else a variable.
    fn table(&mut self, leaves: &[Term]) -> raddle_ir::Value {
        let (words, word) = (self.encode(leaves), self.word());
        let constants: Option<Vec<_>> = words.iter().map(|&word| self.as_bits(word)).collect();
        let place = if let Some(constants) = constants {
            let bytes = constants
                .iter()
                .flat_map(|bits| bits.to_le_bytes().into_iter().take(word.size() as usize));
            let (storage, span) = (Storage::Constant(bytes.collect()), self.span);
            let global =
                self.module.globals.push(Global { name: "sequence".into(), storage, span });
            self.global(global, Space::Constant)
        } else {
            let array =
                self.typed(Op::Construct, &words, Type::array(word.into(), words.len() as u32));
            self.cell(array)
        };
        self.typed(Op::View, &[place], Type::view(word.into()))
    }

    /// Any value, as a variable holds it.
    pub(super) fn binding(&mut self, expr: &'a Expr) -> Binding {
        match expr.ty {
            Ty::Image { .. } => Binding::Image(self.image(expr)),
            Ty::Kernel { .. } => Binding::Kernel(self.kernel(expr)),
            Ty::Field { .. } => Binding::Field(self.field(expr)),
            _ => Binding::Data(self.data(expr)),
        }
    }

    /// A function that needs only its arguments and plain globals becomes a function of the IR.
    /// Any other is expanded where it is called.
    fn call(&mut self, id: FunctionId, args: &'a [Expr]) -> Vec<Term> {
        let function = &self.tree.functions[id];
        let has_static = args.iter().any(|arg| arg.ty.is_static());
        if self.mode == Mode::Emit
            && !(function.facts.needs_context || function.facts.prints || has_static)
        {
            return self.call_apart(id, args);
        }
        let values: Vec<_> = args.iter().map(|arg| self.binding(arg)).collect();
        function.params.iter().zip(values).for_each(|(&param, value)| self.declare(param, value));
        if let [stmt] = &function.body[..]
            && let StmtKind::Return(value) = &stmt.kind
        {
            self.data(value)
        } else if self.mode == Mode::Emit {
            let values = self.function_body(id);
            self.terms(&values)
        } else {
            let [always, never] = [true, false].map(|value| self.f.terms.bool(value));
            let mut returned = (never, self.blank(&function.result));
            self.unfold(&function.body, always, &mut returned);
            returned.1
        }
    }

    fn call_apart(&mut self, id: FunctionId, args: &'a [Expr]) -> Vec<Term> {
        let (tree, function) = (self.tree, &self.tree.functions[id]);
        let variables = || function.params.iter().copied().chain(function.facts.globals(tree));
        let mut leaves = self.all_data(args).concat();
        leaves.extend(function.facts.globals(tree).flat_map(|global| self.variable(global)));
        let (args, results) = (self.force_all(&leaves), self.leaves(&function.result));
        let results: Vec<_> = results.into_iter().map(Scalar::into).collect();
        let values =
            self.call_helper((Helper::User(id), &function.name), &args, &results, |l, params| {
                l.span = function.span;
                let mut leaves = l.terms(params).into_iter();
                for id in variables() {
                    let count = l.leaves(&tree.variables[id].ty).len();
                    l.declare(id, Binding::Data(leaves.by_ref().take(count).collect()));
                }
                l.function_body(id)
            });
        self.terms(&values)
    }

    fn function_body(&mut self, id: FunctionId) -> Values {
        let function = &self.tree.functions[id];
        self.labelled(|l, label| {
            l.block_with_exit(&function.body, Exit { label, status: None });
            let blank = l.blank(&function.result);
            l.force_all(&blank)
        })
    }

    /// Runs both arms of every `if`, and chooses between their results, so that those stay terms.
    /// `returned` says whether the function has returned, and with what.
    fn unfold(&mut self, block: &'a Block, is_live: Term, returned: &mut (Term, Vec<Term>)) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::If(test, then, otherwise) => {
                    let test = self.data(test)[0];
                    for (block, test) in [(then, test), (otherwise, self.f.terms.not(test))] {
                        let is_live = self.f.terms.and(is_live, test);
                        self.deeper(|l| l.unfold(block, is_live, returned));
                    }
                }
                StmtKind::Assign(id, value) if !value.ty.is_static() => {
                    let (new, old) = (self.data(value), self.variable(*id));
                    let merged = self.f.terms.select_each(is_live, &new, &old);
                    self.bind(*id, Binding::Data(merged));
                }
                StmtKind::Return(value) => {
                    let (value, terms) = (self.data(value), &mut self.f.terms);
                    let (result, yes) =
                        (terms.select_each(returned.0, &returned.1, &value), terms.bool(true));
                    *returned = (terms.select(returned.0, yes, is_live), result);
                }
                _ => self.stmt(stmt),
            }
        }
    }
}
