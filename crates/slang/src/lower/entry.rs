//! The kernel: it starts the static variables off, and runs the entry point with its inputs.

use raddle_ir::{Builtin, Diagnostic, Function, Host, Inlining, Op, Value, Values};
use rustc_hash::FxHashSet;

use super::Lowerer;
use super::function::Shape;
use super::instances::Job;
use super::place::Place;
use crate::EntryKind;
use crate::check::Field;
use crate::decls::DeclKind;
use crate::syntax::ast::{self, Keyword, Modifiers};
use crate::types::{DeclRef, Ty};

const SYSTEM_VALUES: [(&str, &[Builtin]); 5] = [
    ("SV_DispatchThreadID", &Builtin::GLOBAL),
    ("SV_GroupThreadID", &Builtin::LOCAL),
    ("SV_GroupID", &Builtin::GROUP),
    ("SV_GroupIndex", &[Builtin::LocalIndex]),
    ("SV_WaveLaneIndex", &[Builtin::Lane]),
];

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn lower_kernel(&mut self, entry: DeclRef) {
        match self
            .checker
            .group_size(entry)
            .and_then(|size| Ok((size, self.checker.wave_size(entry)?)))
        {
            Ok(sizes) => (self.module.kernel.group_size, self.module.kernel.wave_size) = sizes,
            Err(error) => return self.errors.push(error),
        }
        let is_host_code =
            self.checker.entry_kind(entry.decl).is_some_and(|kind| kind != EntryKind::Kernel);
        self.module.host = is_host_code.then(Host::default);
        self.declare_parameters(Some(entry));
        self.module.log_slot = self.parameters.interface.slots;
        let start = self.schedule(Job::Start(entry));
        self.build_waiting();
        while self.errors.is_empty() && self.fill_empty_interfaces() {
            self.build_waiting();
        }
        self.check_recursion();
        self.module.kernel.function = start;

        let initialisers = self.globals.initialisers();
        if !initialisers.is_empty() {
            let mut order = self.functions.in_order(&initialisers);
            let initialisers = FxHashSet::from_iter(initialisers);
            order.retain(|function| initialisers.contains(function));
            let kernel = self.function("kernel".into(), &Shape::NOTHING, None, |this, _| {
                order
                    .into_iter()
                    .chain([start])
                    .for_each(|function| this.b.effect(Op::Call(function), &[]));
                None
            });
            self.module.kernel.function = self.module.functions.push(kernel);
        }
    }

    pub(super) fn entry_params(&self, entry: DeclRef) -> &'a [ast::Param] {
        match self.checker.decls[entry.decl].kind {
            DeclKind::Function(function) => &function.params,
            _ => &[],
        }
    }

    pub(super) fn start_function(&mut self, entry: DeclRef) -> Function {
        let (decl, signature, syntax) =
            (self.checker.decls[entry.decl], self.signature(entry), self.entry_params(entry));
        let mut function =
            self.function(decl.name.to_string(), &Shape::NOTHING, None, |this, _| {
                if signature.throws.is_some() {
                    this.b.span = decl.span;
                    this.error("an entry point cannot throw");
                } else if this.module.host.is_some() {
                    this.start_host_code(entry, &signature, decl.span);
                    return None;
                }
                let mut args = Vec::new();
                for (index, (param, syntax)) in signature.params.iter().zip(syntax).enumerate() {
                    this.b.span = param.name.span;
                    args.push(match this.is_input(&syntax.modifiers, param.ty) {
                        true => Place::Value(this.input(&syntax.modifiers, param.ty)),
                        false => this.entry_uniform(index, param.ty),
                    });
                }
                this.b.span = decl.span;
                // Expanded here, a uniform that the body never reads need not be bound.
                let body = this.body(entry)?;
                this.expand(entry, &signature, body, args);
                None
            });
        (function.inlining, function.span) = (Inlining::Always, decl.span);
        function
    }

    /// Whether a parameter of an entry point is a system value, or a struct of them.
    pub(super) fn is_input(&mut self, modifiers: &Modifiers, ty: Ty) -> bool {
        let fields = self.checker.fields(ty).unwrap_or_default();
        let is_input = |field: &Field| {
            field
                .decl
                .is_some_and(|decl| self.is_input(self.checker.decls[decl].modifiers, field.ty))
        };
        !modifiers.has(Keyword::Uniform)
            && (modifiers.semantic.is_some() || fields.iter().any(is_input))
    }

    pub(super) fn input(&mut self, modifiers: &Modifiers, ty: Ty) -> Value {
        self.not_constant();
        let Some(semantic) = modifiers.semantic else {
            let Some(fields) = self.checker.fields(ty) else {
                return self.fail(
                    ty,
                    "every field of this input needs a system value, such as `SV_DispatchThreadID`",
                );
            };
            let field = |field: &Field| {
                self.input(
                    field.decl.map_or(modifiers, |decl| self.checker.decls[decl].modifiers),
                    field.ty,
                )
            };
            let members = fields.iter().map(field).collect();
            return self.construct(ty, members);
        };
        let Some((_, builtins)) =
            SYSTEM_VALUES.iter().find(|(name, _)| semantic.name.eq_ignore_ascii_case(name))
        else {
            let names = SYSTEM_VALUES.map(|(name, _)| name.to_string()).to_vec();
            let error = Diagnostic::error(
                semantic.span,
                format!("a compute shader has no `{}`", semantic.name),
            );
            self.errors.push(error.with_suggestion(&semantic.name, names));
            return self.zero(ty);
        };
        let components: Values =
            builtins.iter().map(|&builtin| self.b.op(Op::Thread(builtin), &[])).collect();
        let whole = self.checker.types.vector(Ty::UINT, components.len());
        let value = self.construct(whole, components);
        self.convert(value, whole, ty)
    }
}
