//! Checks statements.

use cranelift_entity::EntityRef;
use raddle_ir::{Diagnostic, Span};

use super::{Checker, Place};
use crate::syntax::ast::{self, Declaration, Word};
use crate::tree::{Block, Expr, Operation, Role, Stmt, StmtKind, VarId};
use crate::types::{SMOOTH, Ty};

pub(super) fn always_returns(stmt: &ast::Stmt<'_>) -> bool {
    match &stmt.kind {
        ast::StmtKind::Return(_) | ast::StmtKind::Error => true,
        ast::StmtKind::Block(stmts) => stmts.iter().any(always_returns),
        ast::StmtKind::If(_, then, Some(other)) => always_returns(then) && always_returns(other),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, stmt: &'a ast::Stmt<'a>) -> Block {
        let mut block = Vec::new();
        self.scoped(|checker| checker.stmt(stmt, &mut block));
        block
    }

    /// A block that may run any number of times.
    fn conditional_block(&mut self, stmt: &'a ast::Stmt<'a>) -> Block {
        let outer = std::mem::replace(&mut self.first_unconditional, self.tree.variables.len());
        let block = self.block(stmt);
        self.first_unconditional = outer;
        block
    }

    fn stmt(&mut self, stmt: &'a ast::Stmt<'a>, block: &mut Block) {
        let span = stmt.span;
        let kind = match &stmt.kind {
            ast::StmtKind::Error => return,
            ast::StmtKind::Block(stmts) => {
                return self.scoped(|checker| stmts.iter().for_each(|s| checker.stmt(s, block)));
            }
            ast::StmtKind::Declare(declaration) => self.declaration(declaration, Role::Local).kind,
            ast::StmtKind::Assign(name, operator, value) => {
                let Some(kind) = self.assignment(*name, *operator, value) else { return };
                kind
            }
            ast::StmtKind::If(test, then, other) => StmtKind::If(
                self.expr_as(test, &Ty::Bool),
                self.conditional_block(then),
                other.as_ref().map_or(Vec::new(), |other| self.conditional_block(other)),
            ),
            ast::StmtKind::Foreach(ty, iteration, body) => self.foreach(ty, iteration, body),
            ast::StmtKind::Print(args) => {
                StmtKind::Print(args.iter().map(|arg| self.printed(arg)).collect())
            }
            ast::StmtKind::New(strand, args) => StmtKind::New(self.strand_arguments(*strand, args)),
            ast::StmtKind::Stabilize => StmtKind::Stabilize,
            ast::StmtKind::Die => StmtKind::Die,
            ast::StmtKind::Continue => StmtKind::Continue,
            ast::StmtKind::Return(value) if self.place == Place::Function => {
                StmtKind::Return(self.expr_as(value, &self.result.clone()))
            }
            ast::StmtKind::Return(_) => {
                self.fail(span, "`return` belongs in a function");
                return;
            }
        };
        match self.misplacement(&kind) {
            Some(message) => drop(self.fail(span, message)),
            None => block.push(Stmt { kind, span }),
        }
    }

    /// Why a statement cannot stand here.
    fn misplacement(&self, kind: &StmtKind) -> Option<&'static str> {
        let is_step = matches!(self.place, Place::StrandStep | Place::GlobalStep);
        Some(match kind {
            StmtKind::New(_) if self.place != Place::StrandStep => {
                "`new` belongs in a strand's `start` or `update`"
            }
            StmtKind::Stabilize if !is_step => "`stabilize` belongs in a `start` or an `update`",
            StmtKind::Die if !is_step => "`die` belongs in a `start` or an `update`",
            StmtKind::Continue if !is_step && self.place != Place::StrandStabilize => {
                "`continue` ends a method or a global step, and belongs in one"
            }
            StmtKind::New(_) | StmtKind::Die if self.tree.create.is_array => {
                "an array of strands cannot grow or shrink: create a collection"
            }
            _ => return None,
        })
    }

    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>, role: Role) -> Stmt {
        let (mut ty, written) = (self.ty(&declaration.ty), declaration.ty.span);
        if role == Role::State || role == Role::Global && !ty.is_static() {
            ty = self.require_value(ty, written, "a state variable or a global");
        }
        let value = declaration.value.as_ref().map(|value| {
            let value = self.expr(value, Some(&ty));
            if let (Ty::Field { continuity: SMOOTH, .. }, Ty::Field { continuity, .. }) =
                (&ty, &value.ty)
            {
                ty = ty.with_continuity(*continuity);
            }
            self.convert(value, &ty)
        });
        let is_unset = ty.is_static() && value.is_none();
        let id = self.declare(declaration.name, ty, role);
        self.unset.extend(is_unset.then_some(id));
        Stmt { kind: StmtKind::Declare(id, value), span: declaration.name.span }
    }

    fn assignment(
        &mut self,
        name: Word<'a>,
        operator: Option<Word<'a>>,
        value: &'a ast::Expr<'a>,
    ) -> Option<StmtKind> {
        let Some(id) = self.lookup(name.text) else {
            self.unknown("variable", name, self.visible_names());
            self.expr(value, Some(&Ty::Error));
            return None;
        };
        let variable = &mut self.tree.variables[id];
        variable.is_assigned = true;
        let (ty, declared) = (variable.ty.clone(), variable.span);
        let reason = match variable.role {
            Role::Constant => Some("it is a constant"),
            Role::StrandParameter => Some("it is a strand's parameter"),
            Role::Iterator => Some("it is a loop's variable"),
            Role::Global if !matches!(self.place, Place::GlobalInitialize | Place::GlobalStep) => {
                Some("only a global block can change a global")
            }
            _ if ty.is_static() && id.index() < self.first_unconditional => {
                Some("an image, a kernel or a field is settled when the program is compiled")
            }
            _ => None,
        };
        if let Some(reason) = reason {
            let message = format!("`{}` cannot be assigned here: {reason}", name.text);
            self.report(
                Diagnostic::error(name.span, message).with_label(declared, "declared here"),
            );
        }
        let mut value = self.expr(value, Some(&ty));
        if let Some(operator) = operator {
            let span = name.span.to(value.span);
            self.require_set(id, name.span);
            value = self.operate(operator, vec![self.variable(id, name.span), value], span);
        }
        self.unset.remove(&id);
        Some(StmtKind::Assign(id, self.convert(value, &ty)))
    }

    fn foreach(
        &mut self,
        ty: &'a ast::Type<'a>,
        iteration: &'a ast::Iteration<'a>,
        body: &'a ast::Stmt<'a>,
    ) -> StmtKind {
        let (declared, (element, mut source)) =
            (self.ty(ty), self.iteration_source(&iteration.source));
        if !element.converts_to(&declared) {
            self.fail(ty.span, format!("the elements are `{element}`, not `{declared}`"));
        } else if element != declared && declared != Ty::Error {
            source = self.convert(source, &Ty::Dynamic(declared.clone().into())).iterated();
        }
        self.scoped(|checker| {
            let id = checker.declare(iteration.name, declared, Role::Iterator);
            StmtKind::Foreach(id, source, checker.conditional_block(body))
        })
    }

    fn printed(&mut self, written: &'a ast::Expr<'a>) -> Expr {
        if let ast::ExprKind::String(text) = &written.kind {
            return Expr::new(Operation::String(text.clone()), [], Ty::String, written.span);
        }
        let value = self.expr(written, None);
        self.require_value(value.ty.clone(), value.span, "what is printed");
        value
    }

    pub(super) fn strand_arguments(
        &mut self,
        name: Word<'a>,
        args: &'a [ast::Expr<'a>],
    ) -> Vec<Expr> {
        let strand = self.strand.map(|strand| strand.text);
        if strand != Some(name.text) {
            self.unknown("strand", name, strand);
            return Vec::new();
        }
        self.arguments(name, &self.tree.strand.params.clone(), args)
    }

    /// The arguments of a strand or a function, as the types of its parameters.
    pub(super) fn arguments(
        &mut self,
        callee: Word<'_>,
        params: &[VarId],
        args: &'a [ast::Expr<'a>],
    ) -> Vec<Expr> {
        let types: Vec<_> = params.iter().map(|&id| self.tree.variables[id].ty.clone()).collect();
        if args.len() != types.len() {
            let (name, wanted, count) = (callee.text, super::listed(&types), args.len());
            let span = args.iter().fold(callee.span, |span: Span, arg| span.to(arg.span));
            let given = if count == 1 { "1 argument".into() } else { format!("{count} arguments") };
            self.fail(span, format!("`{name}` takes ({wanted}), but is given {given}"));
        }
        args.iter().zip(&types).map(|(arg, ty)| self.expr_as(arg, ty)).collect()
    }
}
