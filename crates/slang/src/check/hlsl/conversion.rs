//! `operator T()`, by which a struct says what it converts to.

use crate::check::Checker;
use crate::check::convert::Conversion;
use crate::syntax::Name;
use crate::types::Ty;

const OPERATOR_COST: u32 = 600;

impl Checker<'_> {
    /// The operator whose result is nearest to `to`.
    pub(in crate::check) fn conversion_operator(
        &mut self,
        from: Ty,
        to: Ty,
    ) -> Option<(Conversion, u32)> {
        if !self.modules.is_hlsl() || !self.is_struct(from) {
            return None;
        }
        let operators = self.members(from, Name::new("operator")).into_iter();
        let usable = operators.filter_map(|found| {
            let chosen = self.fit(found, &[], &[]).ok()?;
            let result = self.instance_signature(chosen.callee).result;
            let cost = if result == to { 0 } else { self.builtin_cost(result, to)? };
            Some((Conversion::Operator(Box::new(chosen)), OPERATOR_COST + cost))
        });
        usable.min_by_key(|&(_, cost)| cost)
    }
}
