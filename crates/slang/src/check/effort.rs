//! Bounds the depth and the amount of the work that checking and lowering take, since a few lines
//! of generics, default arguments or `$for` can ask for any amount.

use raddle_ir::{Diagnostic, Span};

use super::Checker;
use crate::load::ModuleId;
use crate::types::MAX_TERMS;

/// How deep expressions, statements and the declarations that they need may nest in all.
const MAX_DEPTH: u32 = 5000;
/// A step is about one expression, statement, type or instruction.
const BASE_STEPS: usize = 1 << 20;
const STEPS_PER_TOKEN: usize = 8;

#[derive(Default)]
pub struct Effort {
    pub depth: u32,
    steps: usize,
    /// The last place in the user's code on which work was done.
    site: Span,
    /// The messages up to the one that ended all work. Any later one would only follow from that.
    refusal: Option<Vec<Diagnostic>>,
}

impl Effort {
    /// Counts work that cannot be broken off. The next [`Checker::spend`] answers for it.
    pub fn count(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    /// Gives the next request an allowance of its own.
    pub fn renew(&mut self) {
        self.steps = 0;
    }

    pub fn refusal(&self) -> Option<&[Diagnostic]> {
        self.refusal.as_deref()
    }
}

impl Checker<'_> {
    /// Counts work on a place in the user's code, if one is known. Gives whether work may go on.
    pub fn spend(&mut self, steps: usize, site: Span) -> bool {
        self.effort.count(steps);
        self.effort.site = site.or(self.effort.site);
        if self.effort.refusal.is_none()
            && let Some(error) = self.excess()
        {
            self.diagnostics.push(error);
            self.effort.refusal = Some(std::mem::take(&mut self.diagnostics));
        }
        self.effort.refusal.is_none()
    }

    fn excess(&self) -> Option<Diagnostic> {
        let Effort { depth, steps, site, .. } = self.effort;
        let allowed = BASE_STEPS + STEPS_PER_TOKEN * self.modules.tokens;
        let error = |message: String| Diagnostic::error(site, message);
        if depth > MAX_DEPTH {
            Some(error(format!("this depends on more than {MAX_DEPTH} nested definitions")))
        } else if self.types.has_overgrown() {
            Some(error(format!("this needs a type of more than {MAX_TERMS} parts")))
        } else if steps > allowed {
            let note = "generics, `$for`, default arguments and `defer` are expanded at each use";
            Some(
                error(format!("the program takes more than {allowed} steps to expand"))
                    .with_note(note),
            )
        } else {
            None
        }
    }

    /// Runs `check` one level deeper, unless that is past a limit.
    pub(super) fn deeper<T>(
        &mut self,
        span: Span,
        check: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let site = if self.cx.module == ModuleId::LIBRARY { Span::NONE } else { span };
        self.effort.depth += 1;
        let result = self.spend(1, site).then(|| check(self));
        self.effort.depth -= 1;
        result
    }
}
