//! What some checked code does, with all that it calls.

use std::collections::BTreeSet;

use crate::tree::{Block, Expr, Operation, Role, StmtKind, Tree, VarId};
use crate::types::Ty;

#[derive(Clone, Default)]
pub struct Facts {
    /// Of the variables in the functions that it calls, only the globals are here.
    pub reads: BTreeSet<VarId>,
    pub assigns: BTreeSet<VarId>,
    /// The state that it reads from other strands.
    pub members: BTreeSet<VarId>,
    /// The radius of each query.
    pub radii: Vec<Expr>,
    /// The least continuity of the fields that it probes.
    pub continuity: Option<u8>,
    pub prints: bool,
    /// Whether it stores a dynamic sequence or a new strand.
    pub allocates: bool,
    /// Whether it handles an image, a field or a dynamic sequence.
    pub needs_context: bool,
    pub loops: bool,
    pub solves_eigensystem: bool,
    pub spawns: bool,
    pub stabilizes: bool,
    pub dies: bool,
}

impl Facts {
    pub fn of_blocks<'a>(tree: &Tree, blocks: impl IntoIterator<Item = &'a Block>) -> Facts {
        let mut facts = Facts::default();
        blocks.into_iter().for_each(|block| facts.add_block(tree, block));
        facts
    }

    pub fn of_exprs<'a>(tree: &Tree, exprs: impl IntoIterator<Item = &'a Expr>) -> Facts {
        let mut facts = Facts::default();
        exprs.into_iter().for_each(|expr| facts.add_expr(tree, expr));
        facts
    }

    pub fn has_effects(&self) -> bool {
        self.prints || self.allocates
    }

    pub fn is_differentiable(&self) -> bool {
        !(self.has_effects() || self.loops || self.solves_eigensystem)
    }

    /// The globals and constants that it reads.
    pub fn globals<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = VarId> + 'a {
        let is_global =
            |&id: &VarId| matches!(tree.variables[id].role, Role::Global | Role::Constant);
        self.reads.iter().copied().filter(is_global)
    }

    fn add_block(&mut self, tree: &Tree, block: &Block) {
        for stmt in block {
            let (exprs, blocks): (&[Expr], &[&Block]) = match &stmt.kind {
                StmtKind::Declare(id, value) => {
                    self.add_type(&tree.variables[*id].ty);
                    (value.as_slice(), &[])
                }
                StmtKind::Assign(_, value) | StmtKind::Return(value) => {
                    (std::slice::from_ref(value), &[])
                }
                StmtKind::If(test, then, other) => (std::slice::from_ref(test), &[then, other]),
                StmtKind::Foreach(_, source, body) => (std::slice::from_ref(source), &[body]),
                StmtKind::Print(args) | StmtKind::New(args) => (args, &[]),
                StmtKind::Stabilize | StmtKind::Die | StmtKind::Continue => (&[], &[]),
            };
            exprs.iter().for_each(|expr| self.add_expr(tree, expr));
            blocks.iter().for_each(|block| self.add_block(tree, block));
            match stmt.kind {
                StmtKind::Assign(id, _) => self.assigns.extend([id]),
                StmtKind::Foreach(..) => self.loops = true,
                StmtKind::Print(_) => self.prints = true,
                StmtKind::New(_) => {
                    (self.spawns, self.allocates) = (true, true);
                    self.prints |= Facts::of_blocks(tree, [&tree.strand.initialize]).prints;
                }
                StmtKind::Stabilize => self.stabilizes = true,
                StmtKind::Die => self.dies = true,
                _ => {}
            }
        }
    }

    fn add_type(&mut self, ty: &Ty) {
        self.needs_context |= ty.is_static() || ty.is_dynamic();
    }

    fn add_expr(&mut self, tree: &Tree, expr: &Expr) {
        expr.args.iter().for_each(|arg| self.add_expr(tree, arg));
        self.add_type(&expr.ty);
        match (&expr.op, &expr.args[..]) {
            (Operation::Variable(id), _) => self.reads.extend([*id]),
            (Operation::Member(id), _) => self.members.extend([*id]),
            (Operation::Sphere, [_, radius]) => self.radii.push(radius.clone()),
            (Operation::Probe, [Expr { ty: Ty::Field { continuity, .. }, .. }, _]) => {
                self.add_continuity(Some(*continuity));
            }
            (Operation::Convert, [from]) if from.ty.numbers() == 0 => {}
            (Operation::Convert, _) => self.allocates |= expr.ty.is_dynamic(),
            (Operation::Collect | Operation::Concatenate, _) => self.allocates = true,
            (Operation::Reduce(_), _) => self.loops = true,
            (Operation::Eigenvalues | Operation::Eigenvectors, _) => self.solves_eigensystem = true,
            (Operation::Call(id), _) => {
                let callee = &tree.functions[*id].facts;
                self.reads.extend(callee.globals(tree));
                self.add_continuity(callee.continuity);
                self.prints |= callee.prints;
                self.allocates |= callee.allocates;
                self.needs_context |= callee.needs_context;
                self.loops |= callee.loops;
                self.solves_eigensystem |= callee.solves_eigensystem;
            }
            _ => {}
        }
    }

    fn add_continuity(&mut self, other: Option<u8>) {
        self.continuity = self.continuity.into_iter().chain(other).min();
    }
}
