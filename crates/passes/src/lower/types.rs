//! The one type-lowering driver. A client says what a type becomes, and rewrites the operations
//! that look inside it. The driver repairs everything that only carries one: null and unwritten
//! values, selects, shuffles, results, carried values, calls and returns.

use raddle_ir::{
    Const, Function, Inst, Op, Rewrite, Rewriter, Type, Types, Value, Values, rewrite,
};

/// Whether a client has rewritten an instruction.
#[derive(PartialEq, Eq)]
pub(crate) enum Handled {
    Yes,
    No,
}

pub(crate) trait Lowering {
    /// The types of the values that stand for one of this type, which may be any number.
    fn types(&self, ty: &Type) -> Types;

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> Handled;
}

pub(crate) fn lower_types(function: &Function, client: &mut impl Lowering) -> Function {
    rewrite(function, &mut Driver(client))
}

/// Sets what stands for an instruction's one result.
pub(crate) fn gives(r: &mut Rewriter<'_>, inst: Inst, value: Value) -> Handled {
    r.set(r.old[inst].results[0], value);
    Handled::Yes
}

struct Driver<'a, Client>(&'a mut Client);

impl<Client: Lowering> Rewrite for Driver<'_, Client> {
    fn types(&self, ty: &Type) -> Types {
        self.0.types(ty)
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        for &arg in &data.args {
            if let Some(blank @ (Const::Zero | Const::Unwritten)) = old.as_const(arg) {
                let types = self.types(old.ty(arg)).into_iter();
                let parts: Values = types.map(|ty| r.constant(ty, blank.clone())).collect();
                r.set_parts(arg, &parts);
            }
        }
        if self.0.inst(r, inst) == Handled::Yes {
            return;
        }
        let parts: Values = match (data.op, &data.args[..]) {
            (Op::Select, &[test, a, b]) => {
                let (test, pairs) = (r.get(test), r.parts(a).into_iter().zip(r.parts(b)));
                pairs.map(|(a, b)| r.op(Op::Select, &[test, a, b])).collect()
            }
            (Op::Shuffle, &[value, lane]) => {
                let (parts, lane) = (r.parts(value), r.get(lane));
                parts.into_iter().map(|part| r.op(Op::Shuffle, &[part, lane])).collect()
            }
            _ => return r.copy(self, inst),
        };
        r.set_parts(data.results[0], &parts);
    }
}
