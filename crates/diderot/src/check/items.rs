//! Checks what stands at the top of a file: globals, functions, the strand and its creation.

use raddle_ir::{Diagnostic, Span};

use super::{Checker, Place};
use crate::facts::Facts;
use crate::syntax::ast::{self, Declaration, ExprKind, Item, Word};
use crate::tree::*;
use crate::types::{SMOOTH, Ty};

impl<'a> Checker<'a> {
    pub(super) fn unit(&mut self, unit: &'a ast::Unit<'a>) {
        let creates = unit.items.iter().filter_map(|item| match item {
            Item::Create(create) => Some(create),
            _ => None,
        });
        let creates: Vec<_> = creates.collect();
        self.tree.create.is_array = creates.first().is_some_and(|create| create.is_array);
        let mut blocks = Vec::new();
        for item in &unit.items {
            (self.place, self.first_unconditional) = (Place::Globals, self.tree.variables.len());
            match item {
                Item::Const(declaration) => self.const_item(declaration),
                Item::Input { declaration, description } => self.input(declaration, description),
                Item::Global(declaration) => {
                    let stmt = self.declaration(declaration, Role::Global);
                    self.tree.globals.push(stmt);
                }
                Item::FieldFunction { declaration, position } => {
                    self.field_function(declaration, *position);
                }
                Item::Function { result, name, params, body } => {
                    self.function(result, *name, params, body);
                }
                Item::Strand(strand) => self.strand(strand),
                Item::Block(block) => self.global_block(block, &mut blocks),
                Item::Create(create) => self.create(create),
            }
        }
        match (self.strand, &creates[..]) {
            (Some(_), [_]) => return,
            (None, []) => self.fail(unit.end, "the program has no `strand`"),
            (_, [_, second, ..]) => self.fail(second.strand.span, "strands are created only once"),
            (Some(strand), []) => self.fail(strand.span, "the program never creates this strand"),
            (None, [_]) => return,
        };
    }

    fn const_item(&mut self, declaration: &'a Declaration<'a>) {
        let (ty, name) = (self.ty(&declaration.ty), declaration.name);
        let defined = self.definitions.iter().rfind(|(defined, _)| *defined == name.text);
        let value = match defined.map(|(_, value)| value).or(declaration.value.as_ref()) {
            _ if ty.is_static() => {
                self.fail(declaration.ty.span, format!("`{ty}` cannot be `const`"))
            }
            Some(value) => self.constant_expr(value, &ty),
            None => {
                let error = Diagnostic::error(name.span, format!("`{}` has no value", name.text));
                self.report(error.with_help(format!("write one, or pass `-D {}=VALUE`", name.text)))
            }
        };
        let id = self.declare(name, ty, Role::Constant);
        self.constants.extend(self.constant(&value).map(|literal| (id, literal)));
        self.tree
            .constants
            .push(Stmt { kind: StmtKind::Declare(id, Some(value)), span: name.span });
    }

    /// An expression that needs nothing from a run.
    fn constant_expr(&mut self, written: &'a ast::Expr<'a>, ty: &Ty) -> Expr {
        let value = self.expr_as(written, ty);
        let facts = Facts::of_exprs(&self.tree, [&value]);
        let mut read = facts.reads.iter().map(|&id| &self.tree.variables[id]);
        let Some(variable) = read.find(|variable| variable.role == Role::Global) else {
            return value;
        };
        let message = format!("this must be a constant, but it uses `{}`", variable.name);
        self.fail(written.span, message)
    }

    fn input(&mut self, declaration: &'a Declaration<'a>, description: &str) {
        let ty = self.ty(&declaration.ty);
        let is_bindable = match ty.innermost() {
            Ty::Field { .. } | Ty::Kernel { .. } | Ty::Strand => false,
            Ty::String => ty == Ty::String,
            _ => true,
        };
        if !is_bindable {
            self.fail(declaration.ty.span, format!("an input cannot be `{ty}`"));
        }
        let source =
            declaration.value.as_ref().map_or(Source::Nowhere, |value| match &value.kind {
                ExprKind::LoadImage(_) | ExprKind::LoadSequence(_) => {
                    self.file_name(value, &ty).map_or(Source::Nowhere, Source::File)
                }
                _ if is_bindable => Source::Value(self.constant_expr(value, &ty)),
                _ => Source::Nowhere,
            });
        let variable = self.declare(declaration.name, ty, Role::Global);
        self.tree.inputs.push(Input { variable, description: description.into(), source });
    }

    /// The file that `load` names, if it can give this type.
    pub(super) fn file_name(&mut self, load: &'a ast::Expr<'a>, ty: &Ty) -> Option<String> {
        let is_numeric = !matches!(ty.innermost(), Ty::String | Ty::Strand);
        let name = match (&load.kind, ty) {
            (_, Ty::Error) => return None,
            (ExprKind::LoadImage(name), Ty::Image { .. }) => name,
            (ExprKind::LoadSequence(name), Ty::Dynamic(_)) if is_numeric => name,
            (kind, _) => {
                let is_image = matches!(kind, ExprKind::LoadImage(_));
                let what = if is_image { "an image" } else { "a dynamic sequence of numbers" };
                self.fail(load.span, format!("expected `{ty}`, but this loads {what}"));
                return None;
            }
        };
        let name = self.expr_as(name, &Ty::String);
        if let Some(Operation::String(name)) = self.constant(&name) {
            return Some(name);
        } else if name.ty != Ty::Error {
            let error = Diagnostic::error(name.span, "a file's name must be a constant");
            self.report(error.with_help("make what it loads an `input`, and pass `--in`"));
        }
        None
    }

    fn field_function(&mut self, declaration: &'a Declaration<'a>, position: Word<'a>) {
        let (mut ty, name) = (self.ty(&declaration.ty), declaration.name);
        let mut field = None;
        if let (Ty::Field { continuity, dimension, shape }, Some(body)) =
            (ty.clone(), &declaration.value)
        {
            let (position, body) = self.scoped(|checker| {
                let position = checker.declare(position, Ty::position(dimension), Role::Iterator);
                (position, checker.expr_as(body, &Ty::Tensor(shape)))
            });
            ty = ty.with_continuity(self.continuity_of(&body, continuity));
            field =
                Some(Expr::new(Operation::FieldFunction(position), [body], ty.clone(), name.span));
        }
        let kind = StmtKind::Declare(self.declare(name, ty, Role::Global), field);
        self.tree.globals.push(Stmt { kind, span: name.span });
    }

    /// The continuity of a field function, whose type claims some.
    fn continuity_of(&mut self, body: &Expr, claimed: u8) -> u8 {
        let facts = Facts::of_exprs(&self.tree, [body]);
        let (most, reason) = match facts.is_differentiable() {
            true => (facts.continuity.unwrap_or(SMOOTH), "it probes a field that has no more"),
            false => (0, "no derivative is taken through a loop, a reduction or an eigensystem"),
        };
        if facts.has_effects() {
            self.fail(body.span, "a field function can neither print nor make a dynamic sequence");
        } else if claimed != SMOOTH && claimed > most {
            let message = format!("this is at most a `field#{most}`, not a `field#{claimed}`");
            self.report(Diagnostic::error(body.span, message).with_note(reason));
        }
        if claimed == SMOOTH { most } else { claimed }
    }

    fn function(
        &mut self,
        result: &'a ast::Type<'a>,
        name: Word<'a>,
        params: &'a [Declaration<'a>],
        body: &'a ast::Stmt<'a>,
    ) {
        (self.place, self.result) =
            (Place::Function, self.value_type(result, "a function's result"));
        let errors = self.errors.len();
        let (params, checked) = self.scoped(|checker| {
            let declare = |param: &'a Declaration<'a>| {
                let ty = checker.ty(&param.ty);
                checker.declare(param.name, ty, Role::Local)
            };
            (params.iter().map(declare).collect(), checker.block(body))
        });
        if !super::stmt::always_returns(body) && self.errors.len() == errors {
            self.fail(name.span, format!("`{}` can end without a `return`", name.text));
        }
        let id = self.tree.functions.push(Function {
            name: name.text.into(),
            params,
            result: self.result.clone(),
            facts: Facts::of_blocks(&self.tree, [&checked]),
            body: checked,
            span: name.span,
        });
        if let Some(earlier) = self.functions.insert(name.text, id) {
            self.declared_twice(name, self.tree.functions[earlier].span);
        }
    }

    /// A type whose values exist while the program runs, and outlast a super-step.
    fn value_type(&mut self, written: &'a ast::Type<'a>, what: &str) -> Ty {
        let ty = self.ty(written);
        self.require_value(ty, written.span, what)
    }

    pub(super) fn require_value(&mut self, ty: Ty, span: Span, what: &str) -> Ty {
        match ty.is_static() || *ty.innermost() == Ty::Strand {
            true => self.fail(span, format!("{what} cannot be `{ty}`")).ty,
            false => ty,
        }
    }

    fn strand(&mut self, strand: &'a ast::Strand<'a>) {
        if self.strand.is_some() {
            self.fail(strand.name.span, "a program has only one `strand`");
            return;
        }
        (self.strand, self.place) = (Some(strand.name), Place::StrandInitialize);
        self.scoped(|checker| {
            for param in &strand.params {
                let ty = checker.value_type(&param.ty, "a strand's parameter");
                let id = checker.declare(param.name, ty, Role::StrandParameter);
                checker.tree.strand.params.push(id);
            }
            checker.scoped(|checker| {
                strand.state.iter().for_each(|variable| checker.state_variable(variable));
                let mut seen = Vec::new();
                strand.methods.iter().for_each(|method| checker.method(method, &mut seen));
            });
        });
        if strand.methods.iter().all(|method| method.name.text != "update") {
            self.fail(strand.name.span, "this strand has no `update` method");
        }
    }

    fn state_variable(&mut self, variable: &'a ast::StateVariable<'a>) {
        let stmt = self.declaration(&variable.declaration, Role::State);
        let id = self.tree.variables.last().expect("it has just been declared").0;
        let Variable { name, ty, span, .. } = &self.tree.variables[id];
        let strand = &mut self.tree.strand;
        strand.initialize.push(stmt);
        strand.state.push(id);
        strand.outputs.extend(variable.is_output.then_some(id));
        if name == "pos" {
            strand.position = Some(id);
        }
        if variable.is_output && (*ty.innermost() == Ty::String || ty.numbers() == 0) {
            self.fail(*span, format!("an output cannot be `{ty}`"));
        }
    }

    fn note_once(&mut self, name: Word<'a>, seen: &mut Vec<Word<'a>>) {
        if let Some(first) = seen.iter().find(|first| first.text == name.text) {
            self.declared_twice(name, first.span);
        }
        seen.push(name);
    }

    fn method(&mut self, method: &'a ast::Method<'a>, seen: &mut Vec<Word<'a>>) {
        self.note_once(method.name, seen);
        self.place = match method.name.text {
            "initialize" => Place::StrandInitialize,
            "stabilize" => Place::StrandStabilize,
            _ => Place::StrandStep,
        };
        let (body, strand) = (self.block(&method.body), &mut self.tree.strand);
        match method.name.text {
            "initialize" => strand.initialize.extend(body),
            "start" => strand.start = body,
            "update" => strand.update = body,
            _ => strand.stabilize = body,
        }
    }

    fn global_block(&mut self, block: &'a ast::Method<'a>, seen: &mut Vec<Word<'a>>) {
        let Word { text, span } = block.name;
        self.note_once(Word { text: if text == "global" { "update" } else { text }, span }, seen);
        self.place = Place::GlobalStep;
        if text == "initialize" {
            (self.place, self.first_unconditional) = (Place::GlobalInitialize, 0);
        } else if self.strand.is_none() {
            self.fail(span, format!("the global `{text}` comes after the strand"));
        }
        let body = self.block(&block.body);
        match text {
            "initialize" => self.tree.globals.extend(body),
            "start" => self.tree.start = body,
            _ => self.tree.update = body,
        }
    }

    fn create(&mut self, create: &'a ast::Create<'a>) {
        self.scoped(|checker| {
            let mut iterators = Vec::new();
            for iteration in &create.iterators {
                let (element, source) = checker.iteration_source(&iteration.source);
                let reads = Facts::of_exprs(&checker.tree, [&source]).reads;
                if create.is_array && iterators.iter().any(|(id, _)| reads.contains(id)) {
                    let message = "an array's iterators cannot depend on each other";
                    checker.fail(source.span, message);
                }
                iterators.push((checker.declare(iteration.name, element, Role::Iterator), source));
            }
            let args = checker.strand_arguments(create.strand, &create.args);
            let span = create.strand.span;
            checker.tree.create = Create { is_array: create.is_array, args, iterators, span };
        });
    }
}
