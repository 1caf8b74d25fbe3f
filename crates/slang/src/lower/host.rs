//! The start of host code: a script, or an exported function with its parameters and results.

use raddle_ir::Span;

use super::Lowerer;
use super::place::Place;
use crate::check::{Mode, Signature};
use crate::types::{DeclRef, Ty};

impl Lowerer<'_, '_> {
    /// Runs the function, and gives the caller its result and its `out` parameters.
    pub(super) fn start_host_code(
        &mut self,
        entry: DeclRef,
        signature: &Signature,
        span: Span,
    ) -> Option<()> {
        let mut args = Vec::new();
        for (index, param) in signature.params.iter().enumerate() {
            self.b.span = param.name.span;
            let given = match param.mode {
                Mode::Out => Place::Value(self.zero(param.ty)),
                _ => self.entry_uniform(index, param.ty),
            };
            args.push(match param.mode.writes() {
                true => {
                    let first = self.load(&given);
                    Place::Memory(self.spill(first))
                }
                false => given,
            });
        }
        self.b.span = span;
        let body = self.body(entry)?;
        let result = self.expand(entry, signature, body, args.clone());
        if let Some(result) = result.filter(|_| signature.result != Ty::VOID) {
            let value = self.load(&result);
            self.give("result".into(), value, signature.result);
        }
        for (param, arg) in
            signature.params.iter().zip(&args).filter(|(param, _)| param.mode.writes())
        {
            let value = self.load(arg);
            self.give(param.name.name.to_string(), value, param.ty);
        }
        Some(())
    }
}
