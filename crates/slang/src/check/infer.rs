//! Infers generic arguments, by matching a declaration's types against those of a use.

use smallvec::SmallVec;

use super::generics::Constraint;
use super::lookup::Found;
use super::overload::Mismatch;
use super::{Checker, Mode, Signature};
use crate::decls::DeclId;
use crate::types::{DeclRef, List, Term, Ty, Tys};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    Free,
    /// Holds only if nothing else is found: the length 1 of a scalar that is passed as a vector.
    Fallback(Ty),
    /// May still widen to take in another argument.
    Found(Ty),
    Fixed(Ty),
}

impl Binding {
    fn ty(self) -> Option<Ty> {
        match self {
            Binding::Free => None,
            Binding::Fallback(ty) | Binding::Found(ty) | Binding::Fixed(ty) => Some(ty),
        }
    }
}

struct Inference {
    /// By the index of the parameter.
    bindings: SmallVec<[Binding; 4]>,
    /// What `each P` has matched in the current element of an expansion.
    elements: Vec<(u32, Ty)>,
}

impl Inference {
    fn new(outer: &[Ty], own: usize) -> Inference {
        let fixed = outer.iter().map(|&arg| Binding::Fixed(arg));
        Inference {
            bindings: fixed.chain(std::iter::repeat_n(Binding::Free, own)).collect(),
            elements: Vec::new(),
        }
    }

    fn fix(&mut self) {
        for binding in &mut self.bindings {
            if let Binding::Found(ty) = *binding {
                *binding = Binding::Fixed(ty);
            }
        }
    }
}

impl Checker<'_> {
    /// Gives a function all its generic arguments, from those that are written and the types of
    /// the values that are passed.
    pub(super) fn infer_call(
        &mut self,
        found: Found,
        explicit: &[Ty],
        signature: &Signature,
        args: &[Ty],
    ) -> Result<DeclRef, Mismatch> {
        let generics = self.generics(found.decl);
        let mut inference = Inference::new(&self.types[found.outer], generics.params.len());
        if !explicit.is_empty() {
            let params = &generics.params[..generics.written];
            let too_many =
                || format!("it takes {} generic arguments, not {}", params.len(), explicit.len());
            let given = self
                .distribute(params, explicit)
                .ok_or_else(|| Mismatch::GenericArguments(too_many()))?;
            for ((binding, &param), given) in
                inference.bindings[generics.outer..].iter_mut().zip(params).zip(given)
            {
                if let Some(given) = given {
                    *binding = Binding::Fixed(
                        self.fit_argument(param, given).map_err(Mismatch::GenericArguments)?,
                    );
                }
            }
        }
        if !generics.params.is_empty() {
            // Memory cannot be converted, so it decides before the values do.
            for by_reference in [true, false] {
                for (param, &arg) in signature.params.iter().zip(args) {
                    if (param.mode == Mode::Ref) == by_reference {
                        self.unify(&mut inference, param.ty, arg);
                    }
                }
                if by_reference {
                    inference.fix();
                }
            }
        }
        self.conclude(found.decl, inference)
    }

    /// The arguments with which an extension applies to a type, if it does.
    pub(super) fn match_extension(&mut self, extension: DeclId, ty: Ty) -> Option<List> {
        let (target, identity) = (self.self_type(extension), self.identity(extension));
        if identity == List::EMPTY {
            return self.is_same_layout_aside(target, ty).then_some(identity);
        }
        let mut inference = Inference::new(&[], self.types[identity].len());
        self.unify(&mut inference, target, ty);
        inference.fix();
        let args = self.conclude(extension, inference).ok()?.args;
        let target = self.subst(target, args);
        self.is_same_layout_aside(target, ty).then_some(args)
    }

    /// The arguments of a declaration that its patterns suggest for some actual arguments.
    pub(super) fn match_arguments(
        &mut self,
        decl: DeclId,
        patterns: List,
        actuals: List,
    ) -> Option<List> {
        let identity = self.identity(decl);
        let mut inference = Inference::new(&[], self.types[identity].len());
        for (pattern, actual) in
            self.types.items(patterns).into_iter().zip(self.types.items(actuals))
        {
            self.unify(&mut inference, pattern, actual);
            inference.fix();
        }
        Some(self.conclude(decl, inference).ok()?.args)
    }

    fn is_same_layout_aside(&self, a: Ty, b: Ty) -> bool {
        match (self.types[a], self.types[b]) {
            (Term::Matrix(e, r, c, _), Term::Matrix(element, rows, columns, _)) => {
                (e, r, c) == (element, rows, columns)
            }
            _ => a == b && a != Ty::ERROR,
        }
    }

    /// Fills in what the constraints and defaults settle, and checks the constraints.
    fn conclude(&mut self, decl: DeclId, mut inference: Inference) -> Result<DeclRef, Mismatch> {
        let generics = self.generics(decl);
        for constraint in self.constraints(decl) {
            self.infer_from_constraint(&mut inference, constraint);
        }
        let mut args = Tys::new();
        for (index, binding) in inference.bindings.iter().enumerate() {
            let param = generics.params.get(index.wrapping_sub(generics.outer)).copied();
            let so_far = self.types.list(&args);
            let default = |this: &mut Self| match param? {
                param if this.is_pack_param(param) => Some(this.types.pack(&[])),
                param => this.default_argument(param).map(|default| this.subst(default, so_far)),
            };
            args.push(
                binding
                    .ty()
                    .or_else(|| default(self))
                    .ok_or(Mismatch::Uninferred(param.unwrap_or(decl)))?,
            );
        }
        let applied = DeclRef { decl, args: self.types.list(&args) };
        self.broken_constraint(applied)
            .map_or(Ok(applied), |broken| Err(Mismatch::Constraint(broken)))
    }

    fn infer_from_constraint(&mut self, inference: &mut Inference, constraint: Constraint) {
        let (subject, other) = match constraint {
            Constraint::Conforms { subject, interface, is_optional: false } => (subject, interface),
            Constraint::Equals(a, b) => (a, b),
            _ => return,
        };
        if let (Term::Param(_, index), Constraint::Conforms { .. }) =
            (self.types[subject], constraint)
        {
            self.promote(&mut inference.bindings[index as usize], other);
        }
        if self.types.has_params(other) && inference.bindings.contains(&Binding::Free) {
            let known: Tys = inference
                .bindings
                .iter()
                .map(|binding| binding.ty().unwrap_or(Ty::ERROR))
                .collect();
            let known = self.types.list(&known);
            let subject = self.subst(subject, known);
            inference.fix();
            self.unify(inference, other, subject);
        }
    }

    /// Widens a `bool`, enum or integer that an argument gave, if it must be to conform.
    fn promote(&mut self, binding: &mut Binding, interface: Ty) {
        let Binding::Found(ty) = *binding else { return };
        let tag = self.enum_tag(ty);
        let is_integer =
            tag.is_some() || (self.types.as_number(ty).is_some() && !self.is_float_element(ty));
        if is_integer && !self.types.has_params(interface) {
            let mut choices = [ty].into_iter().chain(tag).chain([Ty::INT, Ty::FLOAT]);
            *binding = Binding::Found(
                choices.find(|&choice| self.conforms(choice, interface)).unwrap_or(ty),
            );
        }
    }

    /// Binds the parameters in `pattern` so that `actual` converts to it, if that can be done.
    /// Whether it does is found out afterwards.
    fn unify(&mut self, inference: &mut Inference, pattern: Ty, actual: Ty) {
        if !self.types.has_params(pattern) || actual == Ty::BRACES || actual == Ty::ERROR {
            return;
        }
        self.effort.count(1);
        let (wanted, given) = (self.types[pattern], self.types[actual]);
        let (inner, parts) = (self.types.children(wanted), self.types.children(given));
        let is_alike = match (wanted, given) {
            (Term::Param(_, index), _) => return self.bind(inference, index, actual),
            (Term::Each(pack), _) => {
                if let Term::Param(_, index) = self.types[pack] {
                    inference.elements.push((index, actual));
                }
                return;
            }
            (Term::Pack(_), Term::Pack(_)) => return self.unify_packs(inference, &inner, &parts),
            (Term::Associated(_) | Term::Pending(..), _) => return,
            (Term::Matrix(..), Term::Matrix(..)) => true,
            _ => inner.len() == parts.len() && self.types.with_children(wanted, &parts) == given,
        };
        if is_alike {
            inner
                .into_iter()
                .zip(parts)
                .for_each(|(pattern, actual)| self.unify(inference, pattern, actual));
        } else {
            self.unify_converting(inference, pattern, actual);
        }
    }

    fn unify_converting(&mut self, inference: &mut Inference, pattern: Ty, actual: Ty) {
        let inner = self.types.children(self.types[pattern]);
        if let Some(contents) = self.block_contents(actual) {
            return self.unify(inference, pattern, contents);
        }
        match self.types[pattern] {
            Term::Vector(..) | Term::Matrix(..) => {
                let Some(shape) = self.operand_shape(actual) else { return };
                self.unify(inference, inner[0], shape.element);
                let (rows, columns) = self.extent(shape.dims).unwrap_or((1, 1));
                let counts = if inner.len() == 2 { [rows * columns, 1] } else { [rows, columns] };
                for (&count, fallback) in inner[1..].iter().zip(counts) {
                    if let Term::Param(_, index) = self.types[count]
                        && let Some(binding @ Binding::Free) =
                            inference.bindings.get_mut(index as usize)
                    {
                        *binding = Binding::Fallback(self.types.int(fallback));
                    }
                }
            }
            _ if self.as_library_type(actual, "__None").is_some() => {}
            Term::Named(_) if self.as_library_type(pattern, "Optional").is_some() => {
                self.unify(inference, inner[0], actual)
            }
            Term::Named(named) => {
                let general =
                    self.types.as_named(actual).and_then(|actual| self.unspecialised(actual));
                if let Some(general) = general.filter(|general| general.decl == named.decl) {
                    let general = self.types.intern(Term::Named(general));
                    return self.unify(inference, pattern, general);
                }
                let facets = self.facets(actual);
                if let Some(facet) = facets.iter().find(|facet| facet.scope.decl == named.decl) {
                    self.unify(inference, pattern, facet.interface.unwrap_or(facet.owner));
                }
            }
            _ => {}
        }
    }

    fn bind(&mut self, inference: &mut Inference, index: u32, actual: Ty) {
        let Some(binding) = inference.bindings.get_mut(index as usize) else { return };
        *binding = match *binding {
            Binding::Free | Binding::Fallback(_) => Binding::Found(actual),
            Binding::Found(known) => {
                Binding::Found(match (self.types.as_int(known), self.types.as_int(actual)) {
                    (Some(1), Some(_)) => actual,
                    (Some(a), Some(b)) if self.is_hlsl() && 1 < b && b < a => actual,
                    (Some(_), _) | (_, Some(_)) => known,
                    _ => self.common_type(known, actual).unwrap_or(known),
                })
            }
            fixed => fixed,
        };
    }

    /// The expansions in a pattern share equally what its single types leave over.
    fn unify_packs(&mut self, inference: &mut Inference, patterns: &[Ty], mut actuals: &[Ty]) {
        let runs =
            patterns.iter().filter(|&&ty| matches!(self.types[ty], Term::Expand(..))).count();
        let Some(spare) = actuals.len().checked_sub(patterns.len() - runs) else { return };
        for &pattern in patterns {
            match self.types[pattern] {
                Term::Expand(element, _) => {
                    let run = actuals.split_off(..spare / runs).unwrap_or_default();
                    self.unify_run(inference, element, run);
                }
                _ => {
                    let actual = actuals.split_off_first().copied().unwrap_or(Ty::ERROR);
                    self.unify(inference, pattern, actual);
                }
            }
        }
    }

    fn unify_run(&mut self, inference: &mut Inference, pattern: Ty, run: &[Ty]) {
        let mut packs = vec![Tys::new(); inference.bindings.len()];
        for &actual in run {
            let (element, source) = match self.types[actual] {
                Term::Expand(element, source) => (element, Some(source)),
                _ => (actual, None),
            };
            self.unify(inference, pattern, element);
            let mut matched = std::mem::take(&mut inference.elements);
            matched.dedup_by_key(|(index, _)| *index);
            for (index, element) in matched {
                let item = source
                    .map_or(element, |source| self.types.intern(Term::Expand(element, source)));
                packs[index as usize].push(item);
            }
        }
        for (binding, items) in inference.bindings.iter_mut().zip(packs) {
            if *binding == Binding::Free && !items.is_empty() {
                *binding = Binding::Fixed(self.types.pack(&items));
            }
        }
    }
}
