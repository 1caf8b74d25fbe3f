//! Checks `switch`, and the switches that choose code by target or stage.

use raddle_ir::{DeviceKind, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Checker;
use super::locals::Target;
use crate::syntax::ast::{self, Name};
use crate::tree::{Case, Expr, ExprKind, Stmt, any_stmt};
use crate::types::Ty;

/// The names that Slang has for the targets that each device stands for.
const TARGETS: [(DeviceKind, &[&str]); 4] = [
    (DeviceKind::Cpu, &["llvm", "cpp"]),
    (DeviceKind::Check, &["llvm", "cpp"]),
    (DeviceKind::Cuda, &["cuda"]),
    (DeviceKind::Wgpu, &["wgsl", "spirv"]),
];

/// The case with a label, or with `None` the default.
fn case_named<'a>(cases: &'a [ast::Case], name: Option<&str>) -> Option<&'a ast::Case> {
    let is_named = |label: &ast::CaseLabel| match &label.value {
        Some(value) => value.as_name().is_some_and(|label| Some(label.as_str()) == name),
        None => name.is_none(),
    };
    cases.iter().find(|case| case.labels.iter().any(is_named))
}

impl<'a> Checker<'a> {
    pub(super) fn switch(
        &mut self,
        value: &'a ast::Expr,
        cases: &'a [ast::Case],
        name: Option<Name>,
    ) -> Stmt {
        let mut value = self.expr(value);
        if value.ty == Ty::BOOL || !self.is_integral(value.ty) {
            if self.shape(value.ty).is_some_and(|shape| self.is_float_element(shape.element)) {
                value = self.fail(value.span, "a `switch` needs an integer or an enum");
            }
            value = self.coerce(value, Ty::INT);
        }
        let exit = self.function().label();
        let target = Target { name, exit, next: None, is_breakable: true };
        let mut seen = FxHashMap::default();
        let mut check = |this: &mut Self| {
            cases.iter().map(|case| this.case(case, value.ty, &mut seen)).collect()
        };
        let cases = self.with_target(target, |this| this.scoped(&mut check));
        Stmt::Switch(exit, value, cases)
    }

    fn case(
        &mut self,
        syntax: &'a ast::Case,
        ty: Ty,
        seen: &mut FxHashMap<Option<Ty>, Span>,
    ) -> Case {
        let mut case = Case { values: Vec::new(), is_default: false, body: Vec::new() };
        for label in &syntax.labels {
            let value = label.value.as_ref().map(|value| {
                let value = self.expr(value);
                let value = if self.is_integral(value.ty) {
                    self.cast(value, ty, label.span)
                } else {
                    value
                };
                self.require_constant(&value)
            });
            match (seen.insert(value, label.span), value) {
                (_, Some(Ty::ERROR)) => {}
                (Some(earlier), _) => {
                    let error = Diagnostic::error(label.span, "this case is in the `switch` twice");
                    self.report(error.with_label(earlier, "first here"));
                }
                (None, Some(value)) => case.values.push(value),
                (None, None) => case.is_default = true,
            }
        }
        Case { body: self.stmts(&syntax.body), ..case }
    }

    /// One case's statements, which a `break` may end.
    fn chosen_case(&mut self, case: &'a ast::Case) -> Vec<Stmt> {
        let exit = self.function().label();
        let target = Target { name: None, exit, next: None, is_breakable: true };
        vec![Stmt::Labelled(exit, self.with_target(target, |this| this.block(&case.body)))]
    }

    /// A device takes its own case, unless that is written in another language.
    pub(super) fn target_switch(&mut self, cases: &'a [ast::Case], span: Span) -> Stmt {
        let is_foreign = |stmt: &Stmt| match stmt {
            Stmt::Expr(value) | Stmt::Return(Some(value)) | Stmt::Declare(_, Some(value)) => {
                value.ty == Ty::ERROR
            }
            _ => false,
        };
        let mut own_cases = Vec::new();
        for (device, names) in TARGETS {
            let Some(case) = names.iter().find_map(|name| case_named(cases, Some(name))) else {
                continue;
            };
            let body = self.chosen_case(case);
            if !any_stmt(&body, &is_foreign) {
                own_cases.push((device, body));
            }
        }
        let fallback = match case_named(cases, None) {
            Some(case) => self.chosen_case(case),
            None if own_cases.len() == TARGETS.len() => Vec::new(),
            None => {
                let kind = ExprKind::Unsupported(
                    "this `__target_switch` needs a `default` written in Slang".into(),
                );
                vec![Stmt::Expr(Expr::new(kind, Ty::VOID, span))]
            }
        };
        Stmt::Block(own_cases.into_iter().rev().fold(fallback, |others, (device, body)| {
            vec![Stmt::If(Expr::new(ExprKind::OnDevice(device), Ty::BOOL, span), body, others)]
        }))
    }

    pub(super) fn stage_switch(&mut self, cases: &'a [ast::Case]) -> Stmt {
        let case = case_named(cases, Some("compute")).or(case_named(cases, None));
        Stmt::Block(case.map_or(Vec::new(), |case| self.chosen_case(case)))
    }
}
