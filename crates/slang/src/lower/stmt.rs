//! Lowers statements and local variables.

use raddle_ir::{Label, Op, Type, Value, Values};

use super::Lowerer;
use super::control::Scope;
use super::place::{Place, Use};
use crate::number;
use crate::tree::{self, Case, Expr, ExprKind, Handler, LocalId, Stmt};
use crate::types::{Term, Ty};

/// The most elements of an array that are given their default by a store each.
const MAX_REPEATED: usize = 64;

/// Whether the code that follows a case would run after it.
fn falls_through(stmts: &[Stmt]) -> bool {
    match stmts.last() {
        Some(Stmt::Break(_) | Stmt::Return(_) | Stmt::Throw(_)) => false,
        Some(last @ (Stmt::Block(_) | Stmt::If(..))) => last.blocks().any(falls_through),
        _ => true,
    }
}

/// Whether a type holds an array that is likely to be indexed at run time.
fn holds_array(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::Array(element, count) if *count > 4 || element.scalar().is_none()))
}

impl Lowerer<'_, '_> {
    pub(super) fn stmts(&mut self, stmts: &[Stmt]) -> Values {
        let depth = self.frame.scopes.len();
        for stmt in stmts {
            if self.is_stopped() {
                break;
            }
            self.deeper(|this| this.stmt(stmt));
        }
        self.run_deferred(depth);
        self.frame.scopes.truncate(depth);
        Values::new()
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Expr(expr) => drop(self.place(expr, Use::Read)),
            Stmt::Declare(local, value) => self.at(self.frame.body.locals[*local].span, |this| {
                this.declare(*local, value.as_ref())
            }),
            Stmt::Block(body) => drop(self.stmts(body)),
            Stmt::Labelled(label, body) => self.labelled(*label, |this, _| this.stmts(body)),
            Stmt::If(test, then, otherwise) => self.at(test.span, |this| {
                let test = this.value(test);
                this.branch(test, &[], |this| this.stmts(then), |this| this.stmts(otherwise));
            }),
            Stmt::Loop { exit, unrolling, body, span } => self.at(*span, |this| {
                this.not_constant();
                let label = this.b.label();
                this.b.open(&[]);
                if let Some(unrolling) = *unrolling {
                    this.b.effect(Op::Unroll(unrolling), &[]);
                }
                this.within(Scope::Label(*exit, label), |this| this.stmts(body));
                this.b.effect(Op::Continue(label), &[]);
                let region = this.b.close();
                this.b.enclose(Op::Loop(label), &[], &[region], &[]);
            }),
            Stmt::Switch(label, value, cases) => {
                self.at(value.span, |this| this.switch(*label, value, cases))
            }
            Stmt::Break(label) => self.break_to(*label),
            Stmt::Return(value) => self.return_expr(value.as_ref()),
            Stmt::Defer(body) => self.frame.scopes.push(Scope::Defer(body[..].into())),
            Stmt::Throw(error) => {
                let (value, ty) = (self.value(error), self.concrete(error.ty));
                self.throw(value, ty);
            }
            Stmt::Catch(body, handlers) => {
                let done = self.b.label();
                self.block(done, &[], |this| this.catch(body, handlers, Vec::new(), done));
            }
        }
    }

    fn within<T>(&mut self, scope: Scope, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.scopes.push(scope);
        let result = lower(self);
        self.frame.scopes.pop();
        result
    }

    fn labelled(&mut self, label: tree::Label, fill: impl FnOnce(&mut Self, Label) -> Values) {
        let lowered = self.b.label();
        self.block(lowered, &[], |this| {
            this.within(Scope::Label(label, lowered), |this| fill(this, lowered))
        });
    }

    pub(super) fn local(&mut self, local: LocalId, ty: Ty) -> Place {
        match self.frame.locals.get(&local) {
            Some(place) => place.clone(),
            None => self.constant_local(local, ty),
        }
    }

    fn declare(&mut self, id: LocalId, init: Option<&Expr>) {
        let local = self.frame.body.locals[id].clone();
        let ty = self.concrete(local.ty);
        if local.storage.outlives_calls() {
            let pointer = self.static_local(id, ty, init);
            if !self.frame.hoisted.contains(&id) {
                self.frame.locals.insert(id, Place::Memory(pointer));
            }
            return;
        }
        let read = |this: &mut Self, init: &Expr| match this.place(init, Use::Read) {
            known @ Place::Known { .. } => known,
            Place::Bound(part) if this.has_resources(&part) => Place::Bound(part),
            place => Place::Value(this.at(init.span, |this| this.load(&place))),
        };
        let is_hoisted = self.frame.hoisted.contains(&id);
        let first = match init {
            Some(init) if local.is_precise => self.precisely(|this| read(this, init)),
            Some(init)
                if local.is_mutated
                    && !is_hoisted
                    && let Some(first) = self.few_elements(init) =>
            {
                return self.declare_array(id, ty, first);
            }
            Some(init) => read(self, init),
            None if self.has_default(ty) || self.checker.is_default_initialised(ty) => {
                Place::Value(self.default_value(ty))
            }
            None if is_hoisted => return,
            None => {
                self.allocate(id);
                return;
            }
        };
        if is_hoisted {
            let (place, value) = (self.local(id, ty), self.load(&first));
            self.store(&place, value);
        } else {
            self.bind(id, first);
        }
    }

    /// The elements that an initialiser gives an array, if it leaves many more to their default.
    fn few_elements<'e>(&mut self, init: &'e Expr) -> Option<&'e [Expr]> {
        let ty = self.concrete(init.ty);
        let (ExprKind::Construct(first), Type::Array(_, count)) = (&*init.kind, self.ir_type(ty))
        else {
            return None;
        };
        let is_array = matches!(self.checker.types[ty], Term::Array(..));
        (is_array && count as usize > first.len() + MAX_REPEATED).then_some(first)
    }

    /// Sets every element to its default by a loop, and then the first few.
    fn declare_array(&mut self, id: LocalId, ty: Ty, first: &[Expr]) {
        let first: Values = first.iter().map(|element| self.value(element)).collect();
        let element = self.inner_types(ty)[0];
        let (default, array) = (self.default_value(element), self.allocate(id));
        let count = self.b.pointee(array).member_count().unwrap_or(0);
        let count = self.b.i32(count);
        self.b.count_to(count, |b, index| {
            let element = b.op(Op::Element, &[array, index]);
            b.store(element, default);
        });
        for (index, value) in (0..).zip(first) {
            let element = self.member(Place::Memory(array), index);
            self.store(&element, value);
        }
    }

    /// Gives a variable memory with nothing new in it.
    fn allocate(&mut self, id: LocalId) -> Value {
        let tree::Local { ty, storage, .. } = self.frame.body.locals[id];
        let ty = self.concrete(ty);
        let pointer = if storage.outlives_calls() {
            self.static_local(id, ty, None)
        } else {
            let ty = self.ir_type(ty);
            self.new_local(ty)
        };
        self.frame.locals.insert(id, Place::Memory(pointer));
        pointer
    }

    /// Gives a variable its first value. One that never changes needs no memory.
    pub(super) fn bind(&mut self, id: LocalId, first: Place) {
        let needs_memory = self.frame.body.locals[id].is_mutated
            || matches!(first, Place::Value(value) if holds_array(self.b.ty(value)) && !self.is_constant(value));
        let place = if needs_memory {
            let value = self.load(&first);
            Place::Memory(self.spill(value))
        } else {
            first
        };
        self.frame.locals.insert(id, place);
    }

    fn switch(&mut self, exit: tree::Label, value: &Expr, cases: &[Case]) {
        let (ty, value) = (self.concrete(value.ty), self.value(value));
        let Some(number) = self.number_of(ty).filter(|&number| number::scalar(number).is_int())
        else {
            return self.error("a `switch` needs an integer or an enum");
        };
        // Each distinct constant, with the index of its case.
        let mut labels: Vec<(Value, usize)> = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        for (index, case) in cases.iter().enumerate() {
            for &term in &case.values {
                let term = self.concrete(term);
                let constant = self.b.bits(
                    number::scalar(number),
                    self.checker.types.as_int(term).unwrap_or(0) as u64,
                );
                labels.extend(seen.insert(constant).then_some((constant, index)));
            }
        }
        let default = cases.iter().position(|case| case.is_default);
        self.hoist_declarations(cases);
        self.labelled(exit, |this, end| {
            if this.b.as_bits(value).is_some() {
                let first = labels
                    .iter()
                    .find(|(constant, _)| *constant == value)
                    .map(|(_, index)| *index)
                    .or(default);
                cases[first.unwrap_or(cases.len())..]
                    .iter()
                    .for_each(|case| drop(this.stmts(&case.body)));
            } else {
                this.dispatch_cases(value, &labels, default, cases, end);
            }
            Values::new()
        });
    }

    /// A variable that one case declares is in scope in the later ones, whichever is entered.
    fn hoist_declarations(&mut self, cases: &[Case]) {
        for stmt in cases.iter().flat_map(|case| &case.body) {
            if let &Stmt::Declare(local, _) = stmt {
                self.allocate(local);
                self.frame.hoisted.insert(local);
            }
        }
    }

    /// A case that has one way in is an arm of the `switch`. Any other follows a block that its
    /// arms leave, so that the threads that enter it in different ways run it together.
    fn dispatch_cases(
        &mut self,
        value: Value,
        labels: &[(Value, usize)],
        default: Option<usize>,
        cases: &[Case],
        end: Label,
    ) {
        self.not_constant();
        let targets = labels.iter().map(|(_, index)| Some(*index)).chain([default]);
        let mut entries = vec![0; cases.len()];
        targets.clone().flatten().for_each(|index| entries[index] += 1);
        let falls = |index: usize| index + 1 < cases.len() && falls_through(&cases[index].body);
        let is_apart =
            |index: usize| entries[index] > 1 || falls(index) || (index > 0 && falls(index - 1));
        let blocks: Vec<Option<Label>> =
            (0..cases.len()).map(|index| is_apart(index).then(|| self.b.label())).collect();
        blocks.iter().flatten().for_each(|_| drop(self.b.open(&[])));

        let switch = self.b.label();
        let arm = |target: Option<usize>| match target.map(|index| (index, blocks[index])) {
            Some((_, Some(block))) => self.arm(block, |_| Values::new()),
            Some((index, None)) => self.arm(end, |this| this.stmts(&cases[index].body)),
            None => self.arm(end, |_| Values::new()),
        };
        let arms: Vec<_> = targets.map(arm).collect();
        let operands: Vec<Value> =
            [value].into_iter().chain(labels.iter().map(|(constant, _)| *constant)).collect();
        self.b.enclose(Op::Switch(switch), &operands, &arms, &[]);

        let mut apart =
            blocks.iter().zip(cases).filter_map(|(block, case)| Some(((*block)?, case))).peekable();
        while let Some((block, case)) = apart.next() {
            let region = self.b.close();
            self.b.enclose(Op::Block(block), &[], &[region], &[]);
            self.stmts(&case.body);
            self.leave(apart.peek().map_or(end, |(next, _)| *next), &[]);
        }
    }

    /// Each handler follows a block that its errors leave, the last handler's outermost.
    fn catch(
        &mut self,
        body: &[Stmt],
        handlers: &[Handler],
        mut targets: Vec<(Option<Ty>, Label)>,
        done: Label,
    ) -> Values {
        let Some((handler, earlier)) = handlers.split_last() else {
            return self.within(Scope::Catch(targets), |this| this.stmts(body));
        };
        let caught = handler.error.map(|error| self.concrete(self.frame.body.locals[error].ty));
        let (label, results) = (self.b.label(), Vec::from_iter(caught.map(|ty| self.ir_type(ty))));
        targets.insert(0, (caught, label));
        let (error, _) = self.block(label, &results, |this| {
            this.catch(body, earlier, targets, done);
            this.leave(done, &[]);
            Values::new()
        });
        if let Some(local) = handler.error {
            self.bind(local, Place::Value(error[0]));
        }
        self.stmts(&handler.body)
    }
}
