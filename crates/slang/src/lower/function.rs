//! The IR's functions: how they take and give values.

use raddle_ir::{Builder, Function, Inlining, Span, Type, Value};

use super::Lowerer;
use super::control::{Exit, Output, Results};
use super::instances::{Instance, Knowledge};
use super::place::Place;
use crate::check::{Mode, Param, Signature};
use crate::types::Ty;

/// A value of more scalars than this is passed by its address.
const MAX_COPIED: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// Goes in as a value, and comes back as a result.
    Copied,
    Returned,
    /// A pointer, through which the callee only reads, unless to atomics.
    Lent,
    Reference,
}

impl Passing {
    pub fn is_returned(self) -> bool {
        matches!(self, Passing::Copied | Passing::Returned)
    }
}

/// What a function takes and gives, in the IR.
pub struct Shape {
    pub params: Vec<(Ty, Passing)>,
    pub result: Ty,
    pub throws: Option<Ty>,
}

impl Shape {
    pub const NOTHING: Shape = Shape { params: Vec::new(), result: Ty::VOID, throws: None };
}

impl Lowerer<'_, '_> {
    pub(super) fn passing(&mut self, param: &Param) -> Passing {
        let by_address = self.ir_type(param.ty).leaves() > MAX_COPIED || self.has_atomics(param.ty);
        match (param.mode, by_address) {
            (Mode::ConstRef, _) | (Mode::In, true) => Passing::Lent,
            (Mode::Ref, _) | (_, true) => Passing::Reference,
            (Mode::In, false) => Passing::Value,
            (Mode::Out, false) => Passing::Returned,
            (Mode::InOut, false) => Passing::Copied,
        }
    }

    pub(super) fn shape(&mut self, signature: &Signature) -> Shape {
        let params = signature.inputs().map(|param| (param.ty, self.passing(param))).collect();
        Shape { params, result: signature.result, throws: signature.throws }
    }

    pub(super) fn shape_of(&mut self, instance: &Instance) -> Shape {
        let signature = self.signature(instance.callee);
        let mut shape = self.shape(&signature);
        for (index, known) in &instance.known {
            let ty = if let Knowledge::Concrete(concrete) = *known { concrete } else { Ty::VOID };
            shape.params[*index] = (ty, Passing::Value);
        }
        shape.params.extend(instance.witnesses.iter().map(|&ty| (ty, Passing::Value)));
        shape
    }

    pub(super) fn result_types(&mut self, shape: &Shape) -> Vec<Type> {
        let outputs =
            shape.params.iter().filter(|(_, passing)| passing.is_returned()).map(|(ty, _)| *ty);
        let thrown = shape.throws.into_iter().flat_map(|error| [Ty::BOOL, error]);
        let all = (shape.result != Ty::VOID)
            .then_some(shape.result)
            .into_iter()
            .chain(outputs)
            .chain(thrown);
        all.map(|ty| self.ir_type(ty)).collect()
    }

    /// Builds a function of a shape. `fill` is given a place for each parameter, and may give the
    /// value to return. `object` is a concrete type to take in place of the first parameter's.
    pub(super) fn function(
        &mut self,
        name: String,
        shape: &Shape,
        object: Option<Ty>,
        fill: impl FnOnce(&mut Self, Vec<Place>) -> Option<Value>,
    ) -> Function {
        let own_type = |(index, &(ty, _)): (usize, &(Ty, Passing))| {
            object.filter(|_| index == 0).unwrap_or(ty)
        };
        let types: Vec<Type> =
            shape.params.iter().enumerate().map(own_type).map(|ty| self.ir_type(ty)).collect();
        let param = |(ty, (_, passing)): (&Type, &(Ty, Passing))| match passing {
            Passing::Value | Passing::Copied => Some(ty.clone()),
            Passing::Lent | Passing::Reference => Some(Type::pointer(ty.clone())),
            Passing::Returned => None,
        };
        let params: Vec<Type> = types.iter().zip(&shape.params).filter_map(param).collect();
        let builder = Builder::new(name, &params, &self.result_types(shape));
        let (builder, ()) = self.building(builder, |this| {
            let places = this.enter(shape, types, object);
            let result = fill(this, places);
            this.return_value(result);
        });
        let mut function = builder.finish();
        if params.iter().any(|param| matches!(param, Type::Pointer(_))) {
            function.inlining = Inlining::Always;
        }
        function
    }

    /// Gives each of a new function's parameters a place, and notes what the function returns.
    fn enter(&mut self, shape: &Shape, types: Vec<Type>, object: Option<Ty>) -> Vec<Place> {
        let mut inputs = self.b.inputs().into_iter();
        let mut next = || inputs.next().expect("each parameter has an input");
        let (mut places, mut outputs) = (Vec::new(), Vec::new());
        for (ty, &(declared, passing)) in types.into_iter().zip(&shape.params) {
            let place = match passing {
                Passing::Value => Place::Value(next()),
                Passing::Copied => Place::Memory(self.spill(next())),
                Passing::Returned => Place::Memory(self.b.local(ty)),
                Passing::Lent | Passing::Reference => Place::Memory(next()),
            };
            let packed = object.filter(|_| places.is_empty()).map(|concrete| (concrete, declared));
            outputs.extend(passing.is_returned().then(|| Output { place: place.clone(), packed }));
            places.push(place);
        }
        let value = (shape.result != Ty::VOID).then(|| self.ir_type(shape.result));
        let error = shape.throws.map(|error| self.ir_type(error));
        self.frame.exit = Exit::Function(Results { value, outputs, error });
        places
    }

    pub(super) fn instance_function(&mut self, instance: &Instance) -> Function {
        let callee = instance.callee;
        let (decl, signature, shape) =
            (self.checker.decls[callee.decl], self.signature(callee), self.shape_of(instance));
        let (name, span) =
            (self.checker.show_ref(callee), if decl.is_library() { Span::NONE } else { decl.span });
        let mut function = self.function(name, &shape, None, |this, mut places| {
            let (body, exit) = (this.body(callee)?, std::mem::take(&mut this.frame.exit));
            (this.frame, this.b.span) = (this.frame_for(callee, body.clone(), exit), span);
            let witnesses = places.split_off(places.len() - instance.witnesses.len());
            this.frame.witnesses = instance.witnesses.iter().copied().zip(witnesses).collect();
            for (index, known) in instance.known.iter().cloned() {
                let (value, interface) =
                    (this.load(&places[index]), signature.inputs().nth(index)?.ty);
                places[index] = match known {
                    Knowledge::Concrete(concrete) => Place::Known { value, concrete, interface },
                    Knowledge::Bound(part) => Place::Bound(part),
                };
            }
            this.bind_parameters(&signature, places);
            this.stmts(&body.stmts);
            None
        });
        function.span = span;
        function.inlining = match function.inlining {
            Inlining::Auto if decl.has_attribute("noinline") => Inlining::Never,
            _ if decl.is_library() && decl.has_attribute("__rare") => Inlining::Rare,
            _ if decl.has_attribute("ForceInline") || decl.has_attribute("__inline") => {
                Inlining::Always
            }
            usual => usual,
        };
        function
    }
}
