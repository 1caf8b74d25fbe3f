//! Interface values whose type is known only at run time.
//!
//! Each interface has a table for every type that is ever made a value of it, and a method for every
//! requirement that is ever asked of one. Both lists grow as code is reached. A method has the
//! signature that the requirement has for the interface itself, so there `This` and associated
//! types are interface values too.

use raddle_ir::{
    Diagnostic, DynamicInterface, Function, InterfaceId, Op, Span, TableId, Type, Value, Values,
    WitnessTable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::function::{Passing, Shape};
use super::instances::Job;
use super::place::Place;
use crate::check::{Mode, Registered};
use crate::types::{DeclRef, Term, Ty};

/// The most terms in a type that a parameter leads to.
const MAX_REACHED_TERMS: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Requirement(DeclRef),
    /// Gives the value as one of another interface.
    Upcast(Ty),
    /// Gives any value of an associated type, for calls of that type's static members.
    Witness(DeclRef),
    Is(Ty),
    /// Gives this `Optional`.
    As(Ty),
}

struct Tables {
    id: InterfaceId,
    types: Vec<(Ty, TableId)>,
    methods: Vec<Method>,
    /// Where a method was first needed.
    site: Span,
}

#[derive(Default)]
pub struct Dynamic {
    pub registered: Vec<Registered>,
    interfaces: FxHashMap<Ty, Tables>,
    /// The types that have been searched for interfaces whose values come from outside.
    opened: FxHashSet<Ty>,
}

impl Lowerer<'_, '_> {
    /// Where the user declares a type, or else where it is used.
    fn span_of(&self, ty: Ty) -> Span {
        let decl = self.checker.types.as_named(ty).map(|named| self.checker.decls[named.decl]);
        decl.filter(|decl| !decl.is_library()).map_or(self.site(), |decl| decl.span)
    }

    pub(super) fn interface_id(&mut self, interface: Ty) -> InterfaceId {
        if let Some(known) = self.dynamic.interfaces.get(&interface) {
            return known.id;
        }
        let value_size = self.checker.types.as_named(interface).and_then(|named| {
            let size =
                self.checker.decls[named.decl].modifiers.attribute("anyValueSize")?.args.first()?;
            u64::try_from(self.checker.attribute_value(named, size)?).ok()
        });
        let span = self.span_of(interface);
        let id = self.module.interfaces.push(DynamicInterface {
            name: self.checker.show(interface),
            value_size,
            span,
        });
        self.dynamic
            .interfaces
            .insert(interface, Tables { id, types: Vec::new(), methods: Vec::new(), site: span });
        id
    }

    fn tables(&mut self, interface: Ty) -> &mut Tables {
        self.interface_id(interface);
        self.dynamic.interfaces.get_mut(&interface).expect("it has just been added")
    }

    fn table(&mut self, interface: Ty, concrete: Ty) -> TableId {
        let ty = self.ir_type(concrete);
        let tables = self.tables(interface);
        if let Some(&(_, table)) = tables.types.iter().find(|(known, _)| *known == concrete) {
            return table;
        }
        let (id, methods) = (tables.id, tables.methods.clone());
        let methods = methods
            .into_iter()
            .map(|method| self.schedule(Job::Method { interface, concrete, method }))
            .collect();
        let registered = self
            .dynamic
            .registered
            .iter()
            .find(|known| (known.ty, known.interface) == (concrete, interface));
        let (span, chosen) =
            (self.span_of(concrete), registered.and_then(|registered| registered.id));
        let name = self.checker.show(concrete);
        let table = self.module.tables.push(WitnessTable {
            interface: id,
            ty,
            name,
            span,
            id: chosen,
            methods,
        });
        self.tables(interface).types.push((concrete, table));
        table
    }

    fn method(&mut self, interface: Ty, method: Method) -> Op {
        let site = self.site();
        let tables = self.tables(interface);
        if let Some(index) = tables.methods.iter().position(|&known| known == method) {
            return Op::Dispatch(index as u32);
        }
        let index = tables.methods.len();
        tables.site = if index == 0 { site } else { tables.site };
        tables.methods.push(method);
        for (concrete, table) in tables.types.clone() {
            let function = self.schedule(Job::Method { interface, concrete, method });
            self.module.tables[table].methods.push(function);
        }
        Op::Dispatch(index as u32)
    }

    /// Gives each interface within a type the tables that a value from outside may name: those of
    /// the conformances that the options ask for, or if there are none, of all that are declared.
    pub(super) fn open_interfaces_in(&mut self, ty: Ty) {
        let mut waiting = vec![ty];
        while let Some(ty) = waiting.pop().filter(|_| self.errors.is_empty()) {
            self.ir_type(ty);
            if self.checker.types.size(ty) > MAX_REACHED_TERMS {
                return self.error("this type points to ever larger instances of itself");
            } else if self.dynamic.opened.insert(ty) {
                waiting.extend(self.open(ty).into_iter().rev());
            }
        }
    }

    /// Opens a type if it is an interface, and gives the types that it leads to.
    fn open(&mut self, ty: Ty) -> Vec<Ty> {
        if let (Term::Pointer(inner), _) | (_, Some(inner)) =
            (self.checker.types[ty], self.view_element(ty))
        {
            return vec![inner];
        } else if !self.checker.is_existential(ty) {
            return self.inner_types(ty);
        }
        let mut types: Vec<Ty> =
            self.dynamic.registered.iter().map(|registered| registered.ty).collect();
        types.retain(|&concrete| self.checker.conforms(concrete, ty));
        if types.is_empty() {
            types = self.checker.declared_conformers(ty);
        }
        types.iter().for_each(|&concrete| _ = self.table(ty, concrete));
        types
    }

    /// Finds types for an interface that is called but of which no value is ever made.
    /// Gives whether there was one.
    pub(super) fn fill_empty_interfaces(&mut self) -> bool {
        let is_empty =
            |(_, tables): &(&Ty, &Tables)| tables.types.is_empty() && !tables.methods.is_empty();
        let Some((&interface, _)) =
            self.dynamic.interfaces.iter().filter(is_empty).min_by_key(|(_, tables)| tables.id)
        else {
            return false;
        };
        self.open_interfaces_in(interface);
        if let &mut Tables { ref types, site, .. } = self.tables(interface)
            && types.is_empty()
        {
            let error = Diagnostic::error(
                site,
                format!("no type implements `{}`", self.checker.show(interface)),
            );
            self.errors.push(
                error.with_help(
                    "declare one, or name an instance of a generic one with `--conform`",
                ),
            );
        }
        true
    }

    pub(super) fn pack(&mut self, value: Value, concrete: Ty, interface: Ty) -> Value {
        self.not_constant();
        if self.is_stopped() {
            return self.zero(interface);
        }
        let (table, ty) = (self.table(interface, concrete), self.ir_type(interface));
        self.b.typed(Op::Pack(table), &[value], ty)
    }

    /// A value as one of an interface.
    pub(super) fn erase(&mut self, place: Place, from: Ty, interface: Ty) -> Place {
        match place {
            _ if from == interface => place,
            Place::Known { value, concrete, .. } => Place::Known { value, concrete, interface },
            _ if self.checker.is_existential(from) => {
                self.call_method(from, Method::Upcast(interface), vec![place])
            }
            _ => Place::Known { value: self.load(&place), concrete: from, interface },
        }
    }

    /// Converts between a type that has `This` or associated types erased and the one that has not.
    fn adapt(&mut self, place: Place, from: Ty, to: Ty) -> Place {
        if from == to || self.checker.is_existential(to) {
            return self.erase(place, from, to);
        } else if let Place::Known { value, concrete, .. } = place
            && concrete == to
        {
            return Place::Value(value);
        }
        let (value, ty) = (self.load(&place), self.ir_type(to));
        if self.checker.is_existential(from) {
            let table = self.table(from, to);
            return Place::Value(self.b.typed(Op::Unpack(table), &[value], ty));
        }
        let (sources, targets) = (self.member_types(from), self.member_types(to));
        if *self.b.ty(value) == ty {
            return Place::Value(value);
        } else if sources.is_empty() || sources.len() != targets.len() {
            let message = format!(
                "`{}` depends on a type that is known only at run time",
                self.checker.show(from)
            );
            return Place::Value(self.fail(to, message));
        }
        let member = |(index, (from, to))| {
            let member = self.member(Place::Value(value), index);
            self.adapted_value(member, from, to)
        };
        let members: Values = (0..).zip(sources.into_iter().zip(targets)).map(member).collect();
        Place::Value(self.construct(to, members))
    }

    fn adapted_value(&mut self, place: Place, from: Ty, to: Ty) -> Value {
        let adapted = self.adapt(place, from, to);
        self.load(&adapted)
    }

    /// A value that says which type an interface stands for here.
    pub(super) fn witness(&mut self, interface: Ty) -> Option<Place> {
        if let Some((_, place)) = self.frame.witnesses.iter().rev().find(|(ty, _)| *ty == interface)
        {
            return Some(place.clone());
        }
        let Term::Associated(member) = self.checker.types[interface] else { return None };
        let owner = self.checker.conforming_type(member);
        let witness = self.witness(owner)?;
        Some(self.call_method(owner, Method::Witness(member), vec![witness]))
    }

    /// Calls a requirement of an interface value.
    pub(super) fn dispatch(
        &mut self,
        requirement: DeclRef,
        interface: Ty,
        mut args: Vec<Place>,
    ) -> Option<Place> {
        if self.signature(requirement).receiver.is_none() {
            let Some(witness) = self.witness(interface) else {
                let (name, interface) =
                    (self.checker.decls[requirement.decl].name, self.checker.show(interface));
                self.error(format!(
                    "`{name}` needs a value of `{interface}` to say which type is meant"
                ));
                return None;
            };
            args.insert(0, witness);
        }
        Some(self.call_method(interface, Method::Requirement(requirement), args))
    }

    fn call_method(&mut self, interface: Ty, method: Method, mut args: Vec<Place>) -> Place {
        if let Place::Known { value, concrete, .. } = args[0] {
            args[0] = Place::Value(value);
            return self.run_method(concrete, method, args);
        }
        self.not_constant();
        let shape = self.method_shape(interface, method);
        if self.is_stopped() {
            return Place::Value(self.zero(shape.result));
        }
        let op = self.method(interface, method);
        self.emit_call(op, &shape, args)
    }

    fn method_shape(&mut self, interface: Ty, method: Method) -> Shape {
        let object = (interface, Passing::Value);
        let result = match method {
            Method::Upcast(result) | Method::As(result) => result,
            Method::Witness(member) => self.checker.types.intern(Term::Associated(member)),
            Method::Is(_) => Ty::BOOL,
            Method::Requirement(requirement) => {
                let signature = self.signature(requirement);
                let mut shape = self.shape(&signature);
                match &signature.receiver {
                    Some(receiver) if receiver.mode.writes() => shape.params[0].1 = Passing::Copied,
                    Some(_) => shape.params[0] = object,
                    None => shape.params.insert(0, object),
                }
                return shape;
            }
        };
        Shape { params: vec![object], result, throws: None }
    }

    pub(super) fn method_function(
        &mut self,
        interface: Ty,
        concrete: Ty,
        method: Method,
    ) -> Function {
        let shape = self.method_shape(interface, method);
        let name = format!("{}_as_{}", self.checker.show(concrete), self.checker.show(interface));
        self.function(name, &shape, Some(concrete), |this, places| {
            let result = this.writing(|this| this.run_method(concrete, method, places));
            Some(this.load(&result))
        })
    }

    /// What a method does for one type. The first argument is a value of that type.
    fn run_method(&mut self, concrete: Ty, method: Method, mut args: Vec<Place>) -> Place {
        match method {
            Method::Upcast(interface) => self.erase(args.remove(0), concrete, interface),
            Method::Is(target) => Place::Value(self.is(None, concrete, target)),
            Method::As(optional) => Place::Value(self.downcast(args.remove(0), concrete, optional)),
            Method::Witness(member) => {
                let interface = self.checker.types.intern(Term::Associated(member));
                let member = self.checker.for_type(member, concrete);
                let concrete = self.checker.simplify(Term::Associated(member));
                Place::Known { value: self.zero(concrete), concrete, interface }
            }
            Method::Requirement(requirement) => self.run_requirement(requirement, concrete, args),
        }
    }

    fn run_requirement(&mut self, requirement: DeclRef, concrete: Ty, args: Vec<Place>) -> Place {
        let callee = self.checker.for_type(requirement, concrete);
        let (erased, own) = (self.signature(requirement), self.signature(callee));
        let mut args = args.into_iter();
        let mut passed = Vec::from_iter(args.next().filter(|_| own.receiver.is_some()));
        let mut copies = Vec::new();
        for ((arg, outer), inner) in args.zip(&erased.params).zip(&own.params) {
            if outer.ty == inner.ty || !inner.mode.writes() {
                passed.push(self.adapt(arg, outer.ty, inner.ty));
                continue;
            }
            let first = if inner.mode == Mode::Out {
                self.zero(inner.ty)
            } else {
                self.adapted_value(arg.clone(), outer.ty, inner.ty)
            };
            let copy = Place::Memory(self.spill(first));
            passed.push(copy.clone());
            copies.push((copy, inner.ty, arg, outer.ty));
        }
        let result = self.invoke(callee, passed);
        for (copy, from, arg, to) in copies {
            let value = self.adapted_value(copy, from, to);
            self.store(&arg, value);
        }
        self.adapt(result, own.result, erased.result)
    }

    pub(super) fn is(&mut self, value: Option<Place>, ty: Ty, target: Ty) -> Value {
        let is_known = self.checker.conforms(ty, target) || !self.checker.is_existential(ty);
        let value = if is_known { None } else { value.or_else(|| self.witness(ty)) };
        let answer = match value {
            None => self.checker.conforms(ty, target),
            Some(place)
                if self.checker.is_existential(target) || matches!(place, Place::Known { .. }) =>
            {
                let answer = self.call_method(ty, Method::Is(target), vec![place]);
                return self.load(&answer);
            }
            Some(_)
                if !matches!(self.checker.types[ty], Term::Associated(_))
                    && !self.checker.conforms(target, ty) =>
            {
                false
            }
            Some(place) => {
                let (value, table) = (self.load(&place), self.table(ty, target));
                return self.b.typed(Op::Holds(table), &[value], Type::BOOL);
            }
        };
        self.b.bool(answer)
    }

    /// `value as T`, whose type is `optional`.
    pub(super) fn downcast(&mut self, mut place: Place, mut ty: Ty, optional: Ty) -> Value {
        let target = self.inner_types(optional)[0];
        let is_open = self.checker.is_existential(ty) && !self.checker.conforms(ty, target);
        if is_open && (self.checker.is_existential(target) || matches!(place, Place::Known { .. }))
        {
            let result = self.call_method(ty, Method::As(optional), vec![place]);
            return self.load(&result);
        }
        let is = self.is(Some(place.clone()), ty, target);
        if self.b.as_bits(is) == Some(0) {
            return self.zero(optional);
        }
        while let Some(base) =
            self.checker.base_struct(ty).filter(|_| ty != target && self.checker.is_struct(target))
        {
            (place, ty) = (self.member(place, 0), base);
        }
        let value = self.adapted_value(place, ty, target);
        self.construct(optional, Values::from_slice(&[value, is]))
    }
}
