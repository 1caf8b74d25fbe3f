//! Variables that outlive a call: constants, `static` and `groupshared` variables.

use std::sync::Arc;

use raddle_ir::{FuncId, Function, Global, GlobalId, Op, Span, Storage, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::constant::MAX_IN_REGISTERS;
use super::function::Shape;
use super::instances::Job;
use super::place::Place;
use crate::check::{VariableKind, is_coherent};
use crate::decls::DeclId;
use crate::tree::{self, Expr, LocalId};
use crate::types::{DeclRef, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Variable(DeclRef),
    /// A variable inside an instance of a function.
    Local(Option<DeclRef>, LocalId),
    /// Whether such a variable has been given its first value.
    IsSet(Option<DeclRef>, LocalId),
}

#[derive(Default)]
pub struct Globals {
    /// Each variable's memory, and if it is a thread's own the function that starts it off.
    variables: FxHashMap<Key, (GlobalId, Option<FuncId>)>,
    pub constants: FxHashMap<DeclRef, Option<Arc<[u8]>>>,
    pub tables: FxHashMap<Arc<[u8]>, GlobalId>,
    pub coherent: FxHashSet<GlobalId>,
}

impl Globals {
    /// In the order of their declarations.
    pub fn initialisers(&self) -> Vec<FuncId> {
        let position = |key: &Key| {
            if let Key::Variable(variable) = key { variable.decl } else { DeclId::ROOT }
        };
        let mut all: Vec<_> = self
            .variables
            .iter()
            .filter_map(|(key, (_, start))| Some((position(key), (*start)?)))
            .collect();
        all.sort();
        all.into_iter().map(|(_, function)| function).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Thread,
    Group,
}

impl Lowerer<'_, '_> {
    pub(super) fn global(&mut self, variable: DeclRef, ty: Ty) -> Place {
        let decl = self.checker.decls[variable.decl];
        let owner = match self.checker.variable_kind(variable.decl) {
            _ if self.checker.decls.is_requirement(variable.decl) => {
                return self.invoke(variable, Vec::new());
            }
            VariableKind::Specialisation if !self.checker.frozen.contains(&variable.decl) => {
                return self.parameter(variable.decl, ty);
            }
            VariableKind::Parameter => return self.parameter(variable.decl, ty),
            VariableKind::SystemValue => return Place::Value(self.input(decl.modifiers, ty)),
            VariableKind::Constant if self.checker.is_zero_constant(variable.decl) => {
                return Place::Value(self.zero(ty));
            }
            VariableKind::Constant | VariableKind::Specialisation => {
                match self.constant_variable(variable, ty) {
                    Some(place) => return place,
                    None => Owner::Thread,
                }
            }
            VariableKind::Static => Owner::Thread,
            VariableKind::GroupShared => Owner::Group,
        };
        let pointer = self.variable(Key::Variable(variable), ty, owner, &decl.name, decl.span);
        if is_coherent(decl.modifiers) && owner == Owner::Group {
            self.coherent.insert(pointer);
        }
        Place::Memory(pointer)
    }

    /// `None` for a large constant that is not known until the program runs, and so is computed once.
    fn constant_variable(&mut self, variable: DeclRef, ty: Ty) -> Option<Place> {
        let (decl, lowered) = (self.checker.decls[variable.decl], self.ir_type(ty));
        let is_small = lowered.leaves() <= MAX_IN_REGISTERS;
        Some(match self.initial_bytes(variable) {
            Some(bytes) if is_small => Place::Value(self.value_of_bytes(&lowered, &bytes)),
            Some(bytes) => {
                Place::Memory(self.pointer_to_bytes(bytes, lowered, &decl.name, decl.span))
            }
            None if is_small || !self.checker.decls.is_defined(variable.decl) => {
                self.not_constant();
                self.invoke(variable, Vec::new())
            }
            None => return None,
        })
    }

    /// A pointer to a variable's memory, which is made when it is first asked for.
    fn variable(&mut self, key: Key, ty: Ty, owner: Owner, name: &str, span: Span) -> Value {
        let pointer = Type::pointer(self.ir_type(ty));
        self.not_constant();
        if self.is_stopped() {
            return self.b.zero(pointer);
        }
        let (global, initialiser) =
            self.globals.variables.get(&key).copied().unwrap_or_else(|| {
                let size = self.size_of(ty);
                let storage = if owner == Owner::Group {
                    Storage::Shared { size }
                } else {
                    Storage::Private { size }
                };
                let global = self.module.globals.push(Global { name: name.into(), storage, span });
                let initialiser =
                    (owner == Owner::Thread).then(|| self.schedule(Job::Initialiser(key, ty)));
                *self.globals.variables.entry(key).or_insert((global, initialiser))
            });
        self.functions.note_need(initialiser);
        let memory = self.b.global(global, self.module.globals[global].space());
        self.b.typed(Op::Address, &[memory], pointer)
    }

    /// A `static` variable of a function takes its value when control first passes its declaration.
    pub(super) fn static_local(&mut self, id: LocalId, ty: Ty, init: Option<&Expr>) -> Value {
        let tree::Local { name, span, storage, .. } = self.frame.body.locals[id];
        let owner =
            if storage == tree::Storage::GroupShared { Owner::Group } else { Owner::Thread };
        let pointer = self.variable(Key::Local(self.frame.instance, id), ty, owner, &name, span);
        if let Some(init) = init {
            let flag = self.variable(
                Key::IsSet(self.frame.instance, id),
                Ty::BOOL,
                Owner::Thread,
                &name,
                span,
            );
            let is_set = self.b.load(flag);
            let set = |this: &mut Self| {
                let (value, yes) = (this.value(init), this.b.bool(true));
                this.b.store(pointer, value);
                this.b.store(flag, yes);
                Values::new()
            };
            self.branch(is_set, &[], |_| Values::new(), set);
        }
        pointer
    }

    pub(super) fn initialiser_function(&mut self, key: Key, ty: Ty) -> Function {
        let Global { name, span, .. } = self.module.globals[self.globals.variables[&key].0].clone();
        self.function(format!("start_{name}"), &Shape::NOTHING, None, |this, _| {
            this.b.span = span;
            let value = match key {
                Key::Variable(variable) if this.checker.decls.is_defined(variable.decl) => {
                    this.initial_value(variable)
                }
                _ => this.default_value(ty),
            };
            let pointer = this.variable(key, ty, Owner::Thread, &name, span);
            this.b.store(pointer, value);
            None
        })
    }
}
