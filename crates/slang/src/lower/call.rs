//! Lowers calls: evaluates the arguments, and then expands the callee or calls its function.

use std::sync::Arc;

use raddle_ir::{Diagnostic, Op, Value, Values};

use super::control::Exit;
use super::function::{Passing, Shape};
use super::instances::{Instance, Knowledge};
use super::place::{Place, Use};
use super::{Frame, Lowerer};
use crate::check::{Mode, Param, Signature};
use crate::decls::DeclKind;
use crate::syntax::ast::Keyword;
use crate::tree::{Body, Call, Expr, ExprKind, Stmt};
use crate::types::{DeclRef, Ty};

/// Whether a body is one statement, which is no loop.
fn is_brief(stmts: &[Stmt]) -> bool {
    match stmts {
        [Stmt::Block(inner)] => is_brief(inner),
        _ => matches!(stmts, [] | [Stmt::Expr(_) | Stmt::Return(_)]),
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn call(&mut self, call: &Call) -> Place {
        let callee = self.concrete_ref(call.callee);
        self.writing(|this| {
            let args = this.arguments(callee, &call.args, Use::Modify);
            this.invoke(callee, args)
        })
    }

    /// A function's signature for one instance, with its receiver passed as its body needs.
    pub(super) fn signature(&mut self, callee: DeclRef) -> Arc<Signature> {
        if let Some(known) = self.functions.signatures.get(&callee) {
            return known.clone();
        }
        let mut signature = self.checker.instance_signature(callee);
        if let (Some(receiver), Some(mode)) =
            (&mut signature.receiver, self.checker.receiver_mode(callee))
        {
            receiver.mode = mode;
        }
        self.functions.signatures.entry(callee).or_insert(Arc::new(signature)).clone()
    }

    /// Evaluates arguments in order. `by_reference` is how a `__ref` argument is used.
    pub(super) fn arguments(
        &mut self,
        callee: DeclRef,
        args: &[Expr],
        by_reference: Use,
    ) -> Vec<Place> {
        let signature = self.signature(callee);
        let is_written = |local| {
            let writes = |(arg, param): (&Expr, &Param)| {
                param.mode != Mode::In
                    && matches!(arg.root(), ExprKind::Local(other) if *other == local)
            };
            args.iter().zip(signature.inputs()).any(writes)
        };
        let argument = |(arg, param): (&Expr, &Param)| match param.mode {
            Mode::Out => self.place(arg, Use::Write),
            Mode::InOut => self.place(arg, Use::Modify),
            Mode::Ref if by_reference == Use::Modify => self.place(arg, Use::Refer),
            Mode::Ref => self.place(arg, by_reference),
            Mode::ConstRef => self.place(arg, Use::Read),
            Mode::In => {
                let place = self.place(arg, Use::Read);
                // Memory that the call cannot change stands for its value, which may be large.
                let is_stable = match (&place, arg.root()) {
                    (Place::Known { .. } | Place::Bound(_), _) => true,
                    _ if self.passing(param) == Passing::Value => false,
                    (&Place::Memory(pointer), _) if self.never_changes(pointer) => true,
                    (_, &ExprKind::Local(local)) if !is_written(local) => true,
                    _ => self.has_atomics(param.ty),
                };
                if is_stable {
                    place
                } else {
                    Place::Value(self.at(arg.span, |this| this.load(&place)))
                }
            }
        };
        args.iter().zip(signature.inputs()).map(argument).collect()
    }

    pub(super) fn elementwise(&mut self, call: &Call, ty: Ty) -> Value {
        let callee = self.concrete_ref(call.callee);
        let signature = self.signature(callee);
        self.writing(|this| {
            let args = this.arguments(callee, &call.args, Use::Modify);
            let types: Vec<Ty> = call.args.iter().map(|arg| this.concrete(arg.ty)).collect();
            let spread: Vec<bool> =
                types.iter().zip(signature.inputs()).map(|(&ty, param)| ty != param.ty).collect();
            let shape = types
                .iter()
                .zip(&spread)
                .find(|(_, is_spread)| **is_spread)
                .map_or(ty, |(&ty, _)| ty);
            let mut components = Values::new();
            for index in 0..this.ir_type(shape).member_count().unwrap_or(0) {
                let part = |(arg, &is_spread): (&Place, &bool)| {
                    if is_spread { this.member(arg.clone(), index) } else { arg.clone() }
                };
                let parts = args.iter().zip(&spread).map(part).collect();
                let result = this.invoke(callee, parts);
                components.push(this.load(&result));
            }
            if ty == Ty::VOID { this.void() } else { this.construct(ty, components) }
        })
    }

    /// Calls a function, accessor or initialiser on arguments that have been evaluated.
    pub(super) fn invoke(&mut self, callee: DeclRef, args: Vec<Place>) -> Place {
        let signature = self.signature(callee);
        let result = self.spend_fuel().then(|| self.try_invoke(callee, &signature, args)).flatten();
        result
            .filter(|_| self.errors.is_empty())
            .unwrap_or_else(|| Place::Value(self.zero(signature.result)))
    }

    fn try_invoke(
        &mut self,
        callee: DeclRef,
        signature: &Signature,
        args: Vec<Place>,
    ) -> Option<Place> {
        let decl = self.checker.decls[callee.decl];
        let is_requirement = self.checker.decls.is_requirement(callee.decl);
        if is_requirement {
            let owner = self.checker.conforming_type(callee);
            if self.checker.is_existential(owner) {
                return self.dispatch(callee, owner, args);
            }
        } else if decl.is_library() && !self.checker.decls.is_defined(callee.decl) {
            return self.intrinsic(callee, signature, &args);
        }
        let body = self.body(callee)?;
        let by_reference =
            signature.inputs().any(|param| matches!(param.mode, Mode::Ref | Mode::ConstRef));
        let is_expanded = match decl.kind {
            _ if signature.throws.is_some() => false,
            _ if signature.returns_place || self.evaluation.is_some() => true,
            DeclKind::Var(_) if !is_requirement => self.checker.decls.is_field(callee.decl),
            DeclKind::Default(_) => true,
            _ if is_requirement && !self.checker.decls.is_defined(callee.decl) => true,
            _ => {
                decl.is_library()
                    && !decl.has_attribute("__rare")
                    && !decl.has_attribute("noinline")
                    && (is_brief(&body.stmts) || by_reference || decl.has_attribute("ForceInline"))
            }
        };
        if is_expanded {
            self.expand(callee, signature, body, args)
        } else {
            Some(self.call_function(callee, signature, &body, args))
        }
    }

    pub(super) fn body(&mut self, callee: DeclRef) -> Option<Arc<Body>> {
        let body = self.checker.body(callee);
        self.take_checker_errors();
        self.errors.extend(body.as_ref().and_then(|body| body.unsupported.clone()));
        if body.is_none() && self.errors.is_empty() {
            let decl = self.checker.decls[callee.decl];
            let error = Diagnostic::error(
                self.site(),
                format!("`{}` is declared, but never defined", decl.name),
            );
            self.errors.push(error.with_label(decl.span, "declared here"));
        }
        body.filter(|_| self.errors.is_empty())
    }

    pub(super) fn frame_for(&self, callee: DeclRef, body: Arc<Body>, exit: Exit) -> Frame {
        let decl = self.checker.decls[callee.decl];
        let (has_spans, is_precise) = (!decl.is_library(), decl.has(Keyword::Precise));
        Frame { body, exit, instance: Some(callee), has_spans, is_precise, ..Frame::default() }
    }

    /// Makes the arguments the current frame's parameters.
    pub(super) fn bind_parameters(&mut self, signature: &Signature, args: Vec<Place>) {
        let generic_args = self
            .frame
            .instance
            .map(|instance| self.checker.types.items(instance.args))
            .unwrap_or_default();
        for ((local, param), arg) in self.frame.body.locals.keys().zip(signature.inputs()).zip(args)
        {
            if let (true, Place::Value(value) | Place::Memory(value)) = (param.is_coherent, &arg) {
                self.coherent.insert(*value);
            }
            if generic_args.contains(&param.ty)
                && param.mode != Mode::Out
                && self.checker.is_existential(param.ty)
            {
                self.frame.witnesses.push((param.ty, arg.clone()));
            }
            if param.mode == Mode::In && !self.has_atomics(param.ty) {
                self.bind(local, arg);
            } else {
                self.frame.locals.insert(local, arg);
            }
        }
    }

    /// Lowers a callee's body in place of its call.
    pub(super) fn expand(
        &mut self,
        callee: DeclRef,
        signature: &Signature,
        body: Arc<Body>,
        args: Vec<Place>,
    ) -> Option<Place> {
        if self.inlined.contains(&callee) {
            let error = self.recursion_error(callee, self.site());
            self.errors.push(error);
            return None;
        }
        let label = self.b.label();
        let gives_value = !signature.returns_place && signature.result != Ty::VOID;
        let result = gives_value.then(|| self.ir_type(signature.result));
        let exit = if signature.returns_place {
            Exit::Place(label, None)
        } else {
            Exit::Inline(label, result.clone())
        };
        let mut frame = self.frame_for(callee, body.clone(), exit);
        frame.is_precise |= self.frame.is_precise && !frame.has_spans;
        frame.witnesses = self.frame.witnesses.clone();
        let outer = std::mem::replace(&mut self.frame, frame);
        self.inlined.push(callee);
        let (values, is_straight) = self.block(label, result.as_slice(), |this| {
            // What is passed for `inout` may have no memory, if it is a temporary.
            let own = |(arg, param): (Place, &Param)| match arg {
                Place::Value(value) if param.mode == Mode::InOut => {
                    Place::Memory(this.spill(value))
                }
                arg => arg,
            };
            let args = args.into_iter().zip(signature.inputs()).map(own).collect();
            this.bind_parameters(signature, args);
            this.stmts(&body.stmts);
            this.return_value(None);
            Values::new()
        });
        self.inlined.pop();
        let mut inner = std::mem::replace(&mut self.frame, outer);
        self.frame.write_backs.append(&mut inner.write_backs);
        match inner.exit {
            Exit::Place(_, Some(place)) if is_straight => Some(place),
            Exit::Place(..) if self.is_stopped() => None,
            Exit::Place(..) => Some(Place::Value(self.fail(
                signature.result,
                "code that gives a reference must have one `return`, at its end",
            ))),
            _ => values.first().copied().map(Place::Value),
        }
    }

    fn call_function(
        &mut self,
        callee: DeclRef,
        signature: &Signature,
        body: &Body,
        mut args: Vec<Place>,
    ) -> Place {
        self.not_constant();
        if self.is_stopped() {
            return Place::Value(self.zero(signature.result));
        }
        let is_standalone = self.checker.decls[callee.decl].has_attribute("noinline");
        let mut instance = Instance { callee, known: Vec::new(), witnesses: Vec::new() };
        for (index, (arg, local)) in args.iter_mut().zip(body.locals.values()).enumerate() {
            let (known, value) = match &*arg {
                _ if local.is_mutated => continue,
                &Place::Known { value, concrete, .. } => (Knowledge::Concrete(concrete), value),
                Place::Bound(part) if !is_standalone && self.has_resources(part) => {
                    (Knowledge::Bound(part.clone()), self.void())
                }
                _ => continue,
            };
            instance.known.push((index, known));
            *arg = Place::Value(value);
        }
        for ty in self.checker.types.items(callee.args) {
            let is_needed =
                self.checker.is_existential(ty) && signature.inputs().all(|param| param.ty != ty);
            if let Some(witness) = is_needed.then(|| self.witness(ty)).flatten() {
                instance.witnesses.push(ty);
                args.push(witness);
            }
        }
        let shape = self.shape_of(&instance);
        let function = self.function_for(instance);
        self.emit_call(Op::Call(function), &shape, args)
    }

    /// Makes a `call` or a `dispatch`, copies out what it writes, and passes on what it throws.
    pub(super) fn emit_call(&mut self, op: Op, shape: &Shape, args: Vec<Place>) -> Place {
        let mut operands = Values::new();
        let mut outputs = Vec::new();
        for (arg, &(_, passing)) in args.into_iter().zip(&shape.params) {
            match (passing, &arg) {
                (Passing::Value | Passing::Copied, _) => operands.push(self.load(&arg)),
                (Passing::Reference, &Place::Memory(pointer)) if self.is_read_only(pointer) => {
                    let copy = self.load(&arg);
                    operands.push(self.spill(copy));
                }
                (Passing::Reference, _) => operands.push(self.pointer_to(arg.clone(), Use::Modify)),
                (Passing::Lent, _) => operands.push(self.pointer_to(arg.clone(), Use::Read)),
                (Passing::Returned, _) => {}
            }
            outputs.extend(passing.is_returned().then_some(arg));
        }
        let results = self.result_types(shape);
        let mut results = self.b.append(op, &operands, &[], &results).into_iter();
        let value = (shape.result != Ty::VOID)
            .then(|| results.next())
            .flatten()
            .unwrap_or_else(|| self.void());
        for (place, value) in outputs.iter().zip(&mut results) {
            self.store(place, value);
        }
        if let (Some(ty), Some(has_failed), Some(error)) =
            (shape.throws, results.next(), results.next())
        {
            let throw = |this: &mut Self| {
                this.throw(error, ty);
                Values::new()
            };
            self.branch(has_failed, &[], throw, |_| Values::new());
        }
        Place::Value(value)
    }
}
