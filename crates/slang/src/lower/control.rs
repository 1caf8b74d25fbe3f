//! Regions, and the ways out of them: `break`, `return` and `throw`, each through deferred code.

use std::sync::Arc;

use raddle_ir::{Label, Op, Region, Type, Value, Values};

use super::Lowerer;
use super::place::{Place, Use};
use crate::tree::{self, Expr, Stmt};
use crate::types::Ty;

/// What `return` does.
pub enum Exit {
    Function(Results),
    /// Leaves the block into which the body is expanded, with a value of this type if it has one.
    Inline(Label, Option<Type>),
    /// The same, for a body that gives a place, which is left here.
    Place(Label, Option<Place>),
}

impl Default for Exit {
    fn default() -> Exit {
        Exit::Function(Results::default())
    }
}

/// What a function gives back: its value, its `out` parameters, and if it can throw a flag and the
/// error.
#[derive(Clone, Default)]
pub struct Results {
    pub value: Option<Type>,
    pub outputs: Vec<Output>,
    pub error: Option<Type>,
}

#[derive(Clone)]
pub struct Output {
    pub place: Place,
    /// The concrete type and the interface, for an object that goes back as an interface value.
    pub packed: Option<(Ty, Ty)>,
}

pub enum Scope {
    Label(tree::Label, Label),
    Defer(Arc<[Stmt]>),
    /// The block that is left for each type of error. `None` takes any, and is given no value.
    Catch(Vec<(Option<Ty>, Label)>),
}

impl Lowerer<'_, '_> {
    /// A region that runs `fill` and then leaves `label` with what that gives.
    pub(super) fn arm(&mut self, label: Label, fill: impl FnOnce(&mut Self) -> Values) -> Region {
        self.b.open(&[]);
        let values = fill(self);
        self.leave(label, &values);
        self.b.close()
    }

    /// An `if`, or just the arm that is taken if that is known.
    pub(super) fn branch(
        &mut self,
        test: Value,
        results: &[Type],
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        match self.b.as_bits(test) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                self.not_constant();
                let label = self.b.label();
                let arms = [self.arm(label, then), self.arm(label, otherwise)];
                self.b.enclose(Op::If(label), &[test], &arms, results)
            }
        }
    }

    /// Code that `break`s to `label` can leave. It gets a `block` only if one does so before its end.
    /// Gives the values with which it is left, and whether it ran straight through.
    pub(super) fn block(
        &mut self,
        label: Label,
        results: &[Type],
        fill: impl FnOnce(&mut Self) -> Values,
    ) -> (Values, bool) {
        if !self.b.has_ended() {
            let region = self.arm(label, fill);
            let is_left_at_end = self.b.exit(region).op == Op::Break(label);
            if self.breaks.remove(&label).unwrap_or(0) > u32::from(is_left_at_end) {
                return (self.b.enclose(Op::Block(label), &[], &[region], results), false);
            }
            let exit = self.b.dissolve(region);
            if is_left_at_end {
                return (exit.args, true);
            }
            self.b.effect(exit.op, &exit.args);
        }
        (results.iter().map(|ty| self.b.zero(ty.clone())).collect(), true)
    }

    pub(super) fn leave(&mut self, label: Label, values: &[Value]) {
        if !self.b.has_ended() {
            *self.breaks.entry(label).or_default() += 1;
            self.b.effect(Op::Break(label), values);
        }
    }

    /// Lowers the deferred code of the scopes from the innermost out to `depth`, which stay open.
    pub(super) fn run_deferred(&mut self, depth: usize) {
        let mut left = Vec::new();
        while self.frame.scopes.len() > depth {
            left.extend(self.frame.scopes.pop());
            if let Some(Scope::Defer(stmts)) = left.last() {
                self.stmts(&stmts.clone());
            }
        }
        self.frame.scopes.extend(left.into_iter().rev());
    }

    pub(super) fn break_to(&mut self, target: tree::Label) {
        let find = |(depth, scope): (usize, &Scope)| match *scope {
            Scope::Label(label, lowered) if label == target => Some((depth, lowered)),
            _ => None,
        };
        let (depth, label) = self
            .frame
            .scopes
            .iter()
            .enumerate()
            .rev()
            .find_map(find)
            .expect("it is inside its target");
        self.run_deferred(depth);
        self.leave(label, &[]);
    }

    pub(super) fn return_expr(&mut self, value: Option<&Expr>) {
        if let (&Exit::Place(label, _), Some(value)) = (&self.frame.exit, value) {
            self.frame.exit = Exit::Place(label, Some(self.place(value, Use::Modify)));
            return self.return_value(None);
        }
        let value = value.map(|value| self.value(value));
        self.return_value(value);
    }

    /// Without a value, a function that should give one gives zero.
    pub(super) fn return_value(&mut self, value: Option<Value>) {
        self.run_deferred(0);
        match self.frame.exit {
            Exit::Function(_) => self.return_results(value, None),
            Exit::Place(label, _) => self.leave(label, &[]),
            Exit::Inline(label, ref ty) => {
                let value = ty.clone().map(|ty| value.unwrap_or_else(|| self.b.zero(ty)));
                self.leave(label, value.as_slice());
            }
        }
    }

    fn return_results(&mut self, value: Option<Value>, thrown: Option<Value>) {
        let Exit::Function(results) = &self.frame.exit else { return };
        let Results { value: value_type, outputs, error } = results.clone();
        let mut values =
            Values::from_iter(value_type.map(|ty| value.unwrap_or_else(|| self.b.zero(ty))));
        for Output { place, packed } in outputs {
            let value = self.load(&place);
            values.push(
                packed.map_or(value, |(concrete, interface)| self.pack(value, concrete, interface)),
            );
        }
        if let Some(error) = error {
            values.extend([
                self.b.bool(thrown.is_some()),
                thrown.unwrap_or_else(|| self.b.zero(error)),
            ]);
        }
        self.b.effect(Op::Return, &values);
    }

    pub(super) fn throw(&mut self, error: Value, ty: Ty) {
        let find = |(depth, scope): (usize, &Scope)| match scope {
            Scope::Catch(handlers) => Some((
                depth,
                *handlers.iter().find(|(caught, _)| caught.is_none_or(|caught| caught == ty))?,
            )),
            _ => None,
        };
        let handler = self.frame.scopes.iter().enumerate().rev().find_map(find);
        self.run_deferred(handler.map_or(0, |(depth, _)| depth));
        match handler {
            Some((_, (caught, label))) => self.leave(label, caught.map(|_| error).as_slice()),
            None => self.return_results(None, Some(error)),
        }
    }
}
