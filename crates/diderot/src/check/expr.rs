//! Checks expressions, other than operators and built-in functions.

use raddle_ir::{Diagnostic, Span};

use super::{Checker, Place, any_faulty, builtins, faulty, listed};
use crate::kernel::{KERNELS, Kernel};
use crate::syntax::ast::{self, ExprKind, Word};
use crate::tensor::TensorOp;
use crate::tree::{Expr, Input, Operation, Role, Source, StrandSet};
use crate::types::Ty;

/// A dynamic sequence, from an operation that can only be iterated over.
pub(super) fn collected(op: Operation, args: impl Into<Vec<Expr>>, ty: &Ty, span: Span) -> Expr {
    Expr::new(Operation::Collect, [Expr::new(op, args, ty.clone(), span)], ty.clone(), span)
}

impl<'a> Checker<'a> {
    pub(super) fn expr_as(&mut self, written: &'a ast::Expr<'a>, ty: &Ty) -> Expr {
        let value = self.expr(written, Some(ty));
        self.convert(value, ty)
    }

    /// `hint` is the type that the context wants. Only a file that is loaded needs it.
    pub(super) fn expr(&mut self, written: &'a ast::Expr<'a>, hint: Option<&Ty>) -> Expr {
        let span = written.span;
        let leaf = |op, ty| Expr::new(op, [], ty, span);
        let mut value = match &written.kind {
            ExprKind::Error => faulty(span),
            ExprKind::Bool(value) => leaf(Operation::Bool(*value), Ty::Bool),
            ExprKind::Int(value) => self.int((*value).into(), span),
            ExprKind::Real(value) => leaf(Operation::Real(*value), Ty::REAL),
            ExprKind::String(text) => {
                self.tree.strings.insert(text.clone());
                leaf(Operation::String(text.clone()), Ty::String)
            }
            ExprKind::Name(text) => self.name(Word { text, span }),
            ExprKind::Kernel(text, continuity) => {
                let kernel = self.name(Word { text, span });
                self.convert(kernel, &Ty::Kernel { continuity: *continuity })
            }
            ExprKind::Operator(operator, operands) => match (operator.text, &operands[..]) {
                ("-", [ast::Expr { kind: ExprKind::Int(value), .. }]) => {
                    self.int(-i128::from(*value), span)
                }
                _ => {
                    let operands = self.exprs(operands, hint);
                    self.operate(*operator, operands, span)
                }
            },
            ExprKind::Conditional(parts) => self.conditional(parts, hint, span),
            ExprKind::Call(callee, args) => self.call(callee, args, hint, span),
            ExprKind::Index(base, indices) => self.index(base, indices, span),
            ExprKind::Member(base, name) => self.member(base, *name, span),
            ExprKind::Tensor(parts) => self.tensor(parts, span),
            ExprKind::Sequence(elements) => self.list(elements, span),
            ExprKind::Comprehension(element, iteration) => {
                self.comprehension(element, iteration, span)
            }
            ExprKind::Filled(word, sizes) => self.filled(word, sizes, span),
            ExprKind::LoadImage(_) | ExprKind::LoadSequence(_) => self.load(written, hint),
        };
        value.ty = self.limited(value.ty, span);
        value
    }

    pub(super) fn exprs(&mut self, written: &'a [ast::Expr<'a>], hint: Option<&Ty>) -> Vec<Expr> {
        written.iter().map(|expr| self.expr(expr, hint)).collect()
    }

    fn int(&mut self, value: i128, span: Span) -> Expr {
        match value.try_into() {
            Ok(value) => Expr::new(Operation::Int(value), [], Ty::Int, span),
            Err(_) => self.fail(span, "this does not fit in the 32 bits of an `int`"),
        }
    }

    fn name(&mut self, name: Word<'a>) -> Expr {
        if let Some(id) = self.lookup(name.text) {
            self.require_set(id, name.span);
            self.variable(id, name.span)
        } else if let Some(kernel) = Kernel::named(name.text) {
            let ty = Ty::Kernel { continuity: kernel.continuity };
            Expr::new(Operation::Kernel(kernel), [], ty, name.span)
        } else {
            let kernels = KERNELS.iter().map(|kernel| kernel.name);
            self.unknown("variable", name, self.visible_names().into_iter().chain(kernels))
        }
    }

    fn filled(&mut self, word: &str, sizes: &'a [ast::Expr<'a>], span: Span) -> Expr {
        let Some(mut shape) = self.shape(sizes) else { return faulty(span) };
        let (diagonal, rest) = match (word, &shape[..]) {
            ("identity", &[size]) => {
                shape.push(size);
                (1.0, 0.0)
            }
            ("identity", _) => {
                return self.fail(span, "`identity` takes one size, as in `identity[3]`");
            }
            ("zeros", _) => (0.0, 0.0),
            _ => (f64::NAN, f64::NAN),
        };
        Expr::new(Operation::Filled { diagonal, rest }, [], Ty::Tensor(shape), span)
    }

    /// A file that is loaded in the source is an input whose name is the file's.
    fn load(&mut self, written: &'a ast::Expr<'a>, hint: Option<&Ty>) -> Expr {
        let span = written.span;
        let ty = match hint {
            Some(Ty::Field { dimension, shape, .. }) => {
                Ty::Image { dimension: *dimension, shape: shape.clone() }
            }
            Some(ty @ (Ty::Image { .. } | Ty::Dynamic(_) | Ty::Error)) => ty.clone(),
            _ => {
                let error =
                    Diagnostic::error(span, "the type of what this loads is not known here");
                return self.report(error.with_help("load it into a variable of its own"));
            }
        };
        let Some(file) = self.file_name(written, &ty) else { return faulty(span) };
        let loaded = self.tree.inputs.iter().map(|input| input.variable);
        let namesakes: Vec<_> = loaded.filter(|&id| self.tree.variables[id].name == file).collect();
        match namesakes.first() {
            Some(&id) if self.tree.variables[id].ty == ty => return self.variable(id, span),
            Some(&id) => {
                let first = &self.tree.variables[id];
                let message = format!("`{file}` is loaded both as `{}` and as `{ty}`", first.ty);
                return self
                    .report(Diagnostic::error(span, message).with_label(first.span, "first here"));
            }
            None => {}
        }
        let variable = self.new_variable(Word { text: &file, span }, ty, Role::Global);
        let (description, source) = (String::new(), Source::File(file));
        self.tree.inputs.push(Input { variable, description, source });
        self.variable(variable, span)
    }

    fn conditional(
        &mut self,
        parts: &'a [ast::Expr<'a>; 3],
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let test = self.expr_as(&parts[0], &Ty::Bool);
        let [a, b] = [&parts[1], &parts[2]].map(|part| self.expr(part, hint));
        match a.ty.join(&b.ty) {
            _ if a.ty.is_static() => {
                let error =
                    Diagnostic::error(span, format!("a conditional cannot give `{}`", a.ty));
                self.report(error.with_help("probe both fields, and choose between the values"))
            }
            Some(ty) => {
                let args = [test, self.convert(a, &ty), self.convert(b, &ty)];
                Expr::new(Operation::Conditional, args, ty, span)
            }
            None => self.fail(span, format!("one value is `{}`, but the other `{}`", a.ty, b.ty)),
        }
    }

    fn call(
        &mut self,
        callee: &'a ast::Expr<'a>,
        args: &'a [ast::Expr<'a>],
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let ExprKind::Name(text) = callee.kind else { return self.probe(callee, args, span) };
        let (name, variable) = (Word { text, span: callee.span }, self.lookup(text));
        let ty = variable.map(|id| &self.tree.variables[id].ty);
        if matches!(ty, Some(Ty::Field { .. } | Ty::Error)) {
            self.probe(callee, args, span)
        } else if let Some(&id) = self.functions.get(text) {
            let args = self.arguments(name, &self.tree.functions[id].params.clone(), args);
            let used: Vec<_> = self.tree.functions[id].facts.globals(&self.tree).collect();
            used.into_iter().for_each(|global| self.require_set(global, span));
            Expr::new(Operation::Call(id), args, self.tree.functions[id].result.clone(), span)
        } else if builtins::names().any(|known| known == text) {
            let args = self.exprs(args, hint);
            self.builtin(name, args, span)
        } else if variable.is_some() {
            self.probe(callee, args, span)
        } else {
            let own: Vec<_> = self.functions.keys().copied().chain(self.visible_names()).collect();
            self.exprs(args, Some(&Ty::Error));
            self.unknown("function", name, builtins::names().map(|name| name as &str).chain(own))
        }
    }

    fn probe(&mut self, field: &'a ast::Expr<'a>, args: &'a [ast::Expr<'a>], span: Span) -> Expr {
        let field = self.expr(field, None);
        match (field.ty.clone(), args) {
            (Ty::Field { dimension, shape, .. }, [position]) => {
                let args = [field, self.expr_as(position, &Ty::position(dimension))];
                Expr::new(Operation::Probe, args, Ty::Tensor(shape), span)
            }
            (Ty::Field { .. }, _) => {
                self.fail(span, "a field is probed at one position: `F([x, y])`")
            }
            (Ty::Image { .. }, _) => {
                let error = Diagnostic::error(span, "an image cannot be probed");
                self.report(error.with_help("make a field of it first, as in `bspln3 ⊛ image`"))
            }
            (Ty::Error, _) => faulty(span),
            (ty, _) => self.fail(field.span, format!("`{ty}` is not a function or a field")),
        }
    }

    fn index(
        &mut self,
        base: &'a ast::Expr<'a>,
        indices: &'a [Option<ast::Expr<'a>>],
        span: Span,
    ) -> Expr {
        let base = self.expr(base, None);
        match (base.ty.clone(), indices) {
            (Ty::Fixed(element, _) | Ty::Dynamic(element), [Some(index)]) => {
                let index = self.expr_as(index, &Ty::Int);
                if let (Ty::Fixed(_, length), Some(at)) = (&base.ty, self.constant_int(&index))
                    && at as u32 >= *length
                {
                    return self.fail(index.span, format!("`{}` has no element {at}", base.ty));
                }
                Expr::new(Operation::Subscript, [base, index], *element, span)
            }
            (Ty::Tensor(shape) | Ty::Field { shape, .. }, _) if shape.len() == indices.len() => {
                let checked = indices.iter().zip(shape).map(|(index, size)| match index {
                    None => Some(None),
                    Some(index) => self.tensor_index(index, size).map(Some),
                });
                let slice = checked.collect::<Option<_>>().map(TensorOp::Slice);
                slice.and_then(|op| self.lifted(op, &mut vec![base], span)).unwrap_or(faulty(span))
            }
            (Ty::Error, _) => faulty(span),
            (ty, _) => {
                let count = match &ty {
                    Ty::Tensor(shape) | Ty::Field { shape, .. } => shape.len(),
                    _ => ty.element().iter().len(),
                };
                let message = match count {
                    0 => format!("`{ty}` cannot be indexed"),
                    1 => format!("`{ty}` takes one index"),
                    _ => format!("`{ty}` takes {count} indices, any of which may be `:`"),
                };
                self.fail(span, message)
            }
        }
    }

    fn tensor_index(&mut self, written: &'a ast::Expr<'a>, size: u32) -> Option<u32> {
        let index = self.size(written, "a tensor's index", 0)?;
        if index >= size {
            self.fail(written.span, format!("the index must be less than {size}, not {index}"));
        }
        Some(index).filter(|&index| index < size)
    }

    fn member(&mut self, base: &'a ast::Expr<'a>, name: Word<'a>, span: Span) -> Expr {
        if let (ExprKind::Name(text), Some(strand)) = (&base.kind, self.strand)
            && *text == strand.text
            && self.lookup(text).is_none_or(|id| self.tree.variables[id].ty != Ty::Strand)
        {
            return match name.text {
                "active" => self.strands(StrandSet::Active, span),
                "stable" => self.strands(StrandSet::Stable, span),
                "all" => self.strands(StrandSet::All, span),
                _ => self.unknown("set of strands", name, ["active", "stable", "all"]),
            };
        }
        let base = self.expr(base, None);
        let state = self.tree.strand.state.iter().map(|&id| (id, &self.tree.variables[id]));
        match (&base.ty, state.clone().find(|(_, variable)| variable.name == name.text)) {
            (Ty::Strand, Some((id, variable))) => {
                Expr::new(Operation::Member(id), [base], variable.ty.clone(), span)
            }
            (Ty::Strand, None) => {
                let names: Vec<_> = state.map(|(_, variable)| variable.name.clone()).collect();
                self.unknown("state variable", name, names.iter().map(String::as_str))
            }
            (Ty::Error, _) => faulty(span),
            (ty, _) => self.fail(span, format!("only a strand has members, and this is `{ty}`")),
        }
    }

    pub(super) fn strands(&mut self, set: StrandSet, span: Span) -> Expr {
        if self.place != Place::GlobalStep {
            return self.fail(span, "only a global step can look at all the strands");
        }
        collected(Operation::Strands(set), [], &Ty::Dynamic(Ty::Strand.into()), span)
    }

    fn tensor(&mut self, parts: &'a [ast::Expr<'a>], span: Span) -> Expr {
        let mut parts = self.exprs(parts, None);
        if any_faulty(&parts) {
            return faulty(span);
        } else if parts.len() == 1 {
            return self.fail(span, "a tensor has at least two parts");
        }
        self.lifted(TensorOp::Stack, &mut parts, span).unwrap_or_else(|| {
            let types = listed(parts.iter().map(|part| &part.ty));
            self.fail(span, format!("a tensor's parts must have one shape, but are ({types})"))
        })
    }

    fn list(&mut self, elements: &'a [ast::Expr<'a>], span: Span) -> Expr {
        let elements = self.exprs(elements, None);
        let mut ty = elements.first().map_or(Ty::Int, |first| first.ty.clone());
        for element in &elements {
            let Some(joined) = ty.join(&element.ty) else {
                let message = format!("this is `{}`, but those before it are `{ty}`", element.ty);
                return self.fail(element.span, message);
            };
            ty = joined;
        }
        let Some(ty) = self.element_type(ty, span) else { return faulty(span) };
        let elements: Vec<_> = elements.into_iter().map(|value| self.convert(value, &ty)).collect();
        let ty = Ty::Fixed(ty.into(), elements.len() as u32);
        Expr::new(Operation::List, elements, ty, span)
    }

    fn comprehension(
        &mut self,
        element: &'a ast::Expr<'a>,
        iteration: &'a ast::Iteration<'a>,
        span: Span,
    ) -> Expr {
        let (ty, source) = self.iteration_source(&iteration.source);
        let (id, element) = self.scoped(|checker| {
            (checker.declare(iteration.name, ty, Role::Iterator), checker.expr(element, None))
        });
        let Some(ty) = self.element_type(element.ty.clone(), span) else { return faulty(span) };
        collected(Operation::Comprehension(id), [source, element], &Ty::Dynamic(ty.into()), span)
    }

    /// A sequence to iterate over, after the type of its elements.
    pub(super) fn iteration_source(&mut self, written: &'a ast::Expr<'a>) -> (Ty, Expr) {
        let source = self.expr(written, None).iterated();
        let element = match (source.ty.element(), &source.ty) {
            (Some(element), _) | (_, element @ Ty::Error) => element.clone(),
            (None, ty) => self.fail(source.span, format!("expected a sequence, found `{ty}`")).ty,
        };
        (element, source)
    }
}
