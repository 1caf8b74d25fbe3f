//! Lowers statements, and keeps track of what variables hold.

use raddle_ir::{Op, Values};

use super::population::Status;
use super::terms::Term;
use super::{Binding, Exit, Lowerer, Mode};
use crate::tree::{Block, Expr, Operation, Stmt, StmtKind, VarId};

impl<'a> Lowerer<'a> {
    pub(super) fn bind(&mut self, id: VarId, binding: Binding) {
        self.f.bindings.insert(id, binding);
    }

    /// What the expression names, if it is a variable.
    pub(super) fn binding_of(&self, expr: &Expr) -> Option<&Binding> {
        if let Operation::Variable(id) = expr.op { self.f.bindings.get(&id) } else { None }
    }

    pub(super) fn declare(&mut self, id: VarId, binding: Binding) {
        let binding = match binding {
            Binding::Data(leaves)
                if self.mode == Mode::Emit && self.tree.variables[id].is_assigned =>
            {
                let values = self.force_all(&leaves);
                let cells = values.iter().map(|&value| self.cell(value)).collect();
                Binding::Cells { cells, last: self.terms(&values), scope: self.f.scopes.current() }
            }
            // A `bool` stays a term, so that a test of it tells as much as a test of its value.
            Binding::Data(leaves) if self.tree.variables[id].ty == crate::types::Ty::Bool => {
                if self.mode != Mode::Unfold {
                    self.force(leaves[0]);
                }
                Binding::Data(leaves)
            }
            Binding::Data(leaves) if self.mode != Mode::Unfold => {
                Binding::Data(self.settle(&leaves))
            }
            other => other,
        };
        self.bind(id, binding);
    }

    /// What a variable that is not static holds now.
    pub(super) fn variable(&mut self, id: VarId) -> Vec<Term> {
        match self.f.bindings.get(&id).cloned() {
            Some(Binding::Data(leaves)) => leaves,
            Some(Binding::Cells { last, scope, .. }) if self.f.scopes.is_straight_from(scope) => {
                last
            }
            Some(Binding::Cells { cells, .. }) => {
                let values: Values = cells.iter().map(|&cell| self.load(cell)).collect();
                let (last, scope) = (self.terms(&values), self.f.scopes.current());
                self.bind(id, Binding::Cells { cells, last: last.clone(), scope });
                last
            }
            _ => self.blank(&self.tree.variables[id].ty),
        }
    }

    pub(super) fn assign(&mut self, id: VarId, leaves: &[Term]) {
        let Some(Binding::Cells { cells, .. }) = self.f.bindings.remove(&id) else {
            unreachable!("a variable that is assigned has cells")
        };
        let values = self.force_all(leaves);
        cells.iter().zip(&values).for_each(|(&cell, &value)| self.store(cell, value));
        let (last, scope) = (self.terms(&values), self.f.scopes.current());
        self.bind(id, Binding::Cells { cells, last, scope });
    }

    pub(super) fn block(&mut self, block: &'a Block) {
        self.deeper(|l| block.iter().for_each(|stmt| l.stmt(stmt)));
    }

    pub(super) fn block_with_exit(&mut self, block: &'a Block, exit: Exit) {
        let outer = self.exit.replace(exit);
        self.block(block);
        self.exit = outer;
    }

    /// A method or a global step. `status` is the strand's.
    pub(super) fn method(&mut self, block: &'a Block, status: Option<raddle_ir::Value>) {
        self.labelled(|l, label| {
            l.block_with_exit(block, Exit { label, status });
            Values::new()
        });
    }

    pub(super) fn stmt(&mut self, stmt: &'a Stmt) {
        let outer = std::mem::replace(&mut self.span, stmt.span);
        match &stmt.kind {
            StmtKind::Declare(id, None) if self.tree.variables[*id].ty.is_static() => {}
            StmtKind::Declare(id, value) => {
                let value = match value {
                    Some(value) => self.binding(value),
                    None => Binding::Data(self.blank(&self.tree.variables[*id].ty)),
                };
                self.declare(*id, value);
            }
            StmtKind::Assign(id, value) if value.ty.is_static() => {
                let value = self.binding(value);
                self.bind(*id, value);
            }
            StmtKind::Assign(id, value) => {
                let leaves = self.concatenation(value, &mut Some(*id));
                self.assign(*id, &leaves);
            }
            StmtKind::If(test, then, otherwise) => self.if_stmt(test, then, otherwise),
            StmtKind::Foreach(id, source, body) => self.iterate(source, &mut |l, element| {
                l.declare(*id, Binding::Data(element));
                l.block(body);
            }),
            StmtKind::Print(args) => self.print(args),
            StmtKind::New(args) => self.spawn(args),
            StmtKind::Stabilize => self.finish_as(Status::Stable),
            StmtKind::Die => self.finish_as(Status::Dead),
            StmtKind::Continue => self.leave(&[]),
            StmtKind::Return(value) => {
                let value = self.data(value);
                self.leave(&value);
            }
        }
        self.span = outer;
    }

    fn if_stmt(&mut self, test: &'a Expr, then: &'a Block, otherwise: &'a Block) {
        let (span, mut ends) = (self.span, [false; 2]);
        self.span = test.span;
        let test = self.data(test)[0];
        let value = self.force(test);
        self.span = span;
        let arm = |l: &mut Self, block, holds, has_ended: &mut bool| {
            l.assume(test, holds);
            l.block(block);
            *has_ended = l.has_ended();
            Values::new()
        };
        let [then_ends, otherwise_ends] = &mut ends;
        self.branch(
            value,
            |l| arm(l, then, true, then_ends),
            |l| arm(l, otherwise, false, otherwise_ends),
        );
        if ends[0] != ends[1] {
            self.assume(test, ends[1]);
        }
    }

    fn leave(&mut self, leaves: &[Term]) {
        let (exit, values) =
            (self.exit.expect("the checker allows it here"), self.force_all(leaves));
        self.effect(Op::Break(exit.label), &values);
    }

    /// In a method this ends the strand. In a global step it ends all that are active.
    fn finish_as(&mut self, status: Status) {
        let Some(cell) = self.exit.and_then(|exit| exit.status) else {
            return self.finish_all(status);
        };
        let status = self.i32(status as u32);
        self.store(cell, status);
        self.leave(&[]);
    }
}
