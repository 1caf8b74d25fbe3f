//! Gives each requirement a function that switches on a value's id, and calls each table's method
//! through a wrapper that unpacks the value. An id that no table has is taken for the last one's.
//!
//! Needs: numbered tables.
//! Leaves: no `dispatch`, and no recursion.

use raddle_ir::{
    Builder, Diagnostic, FuncId, Function, Inst, InterfaceId, Module, Op, Rewrite, Rewriter,
    TableId, Type, Types, Values, rewrite,
};
use rustc_hash::FxHashMap;

use super::devirtualise::is_dispatch;
use super::recursion::refuse_recursion;
use crate::Target;
use crate::context::functions_with;

type Requirement = (InterfaceId, u32);

pub(crate) fn make_switches(module: &mut Module, _: &Target) -> Result<(), Diagnostic> {
    if module.interfaces.is_empty() {
        return Ok(());
    }
    let mut switches = Switches(FxHashMap::default());
    for id in functions_with(module, is_dispatch) {
        let function = module.functions[id].clone();
        for inst in function.walk(function.body()) {
            if let Some(wanted) =
                requirement(&function, inst).filter(|r| !switches.0.contains_key(r))
            {
                let switch = switch(module, wanted, &function, inst)?;
                switches.0.insert(wanted, module.functions.push(switch));
            }
        }
        module.functions[id] = rewrite(&function, &mut switches);
    }
    refuse_recursion(module)
}

fn requirement(function: &Function, inst: Inst) -> Option<Requirement> {
    let Op::Dispatch(method) = function[inst].op else { return None };
    let Type::Any(interface) = *function.ty(function[inst].args[0]) else { return None };
    Some((interface, method))
}

/// The function that does the work of one dispatch, and of all like it.
fn switch(
    module: &mut Module,
    (interface, method): Requirement,
    caller: &Function,
    dispatch: Inst,
) -> Result<Function, Diagnostic> {
    let (params, results) =
        (caller.types(&caller[dispatch].args), caller.types(&caller[dispatch].results));
    let tables: Vec<_> = module.tables_of(interface).map(|(table, _)| table).collect();
    let name = &module.interfaces[interface].name;
    let Some((_, cases)) = tables.split_last() else {
        let problem = format!("no type that implements `{name}` is known here");
        let help =
            format!("make a value of one in the program, or name one with `--conform TYPE:{name}`");
        return Err(Diagnostic::error(caller[dispatch].span, problem).with_help(help));
    };
    let mut b = Builder::new(format!("{name}.{method}"), &params, &results);
    let (args, label) = (b.inputs(), b.label());
    let mut operands = Values::from_slice(&[b.op(Op::TableOf, &args[..1])]);
    operands.extend(cases.iter().map(|&table| b.i32(module.tables[table].number())));
    let arm = |&table: &TableId| {
        let wrapper = wrapper(module, table, method, &params, &results);
        let call = Op::Call(module.functions.push(wrapper));
        b.region(|b| {
            let values = b.emit(call, &args, &results);
            b.effect(Op::Break(label), &values);
        })
    };
    let arms: Vec<_> = tables.iter().map(arm).collect();
    let values = b.enclose(Op::Switch(label), &operands, &arms, &results);
    b.effect(Op::Return, &values);
    let mut switch = b.finish();
    switch.span = module.interfaces[interface].span;
    Ok(switch)
}

/// A table's method, taking an interface value in place of the concrete one.
fn wrapper(module: &Module, id: TableId, method: u32, params: &Types, results: &Types) -> Function {
    let table = &module.tables[id];
    let method = table.methods[method as usize];
    let mut b = Builder::new(&module.functions[method].name, params, results);
    let mut args = b.inputs();
    args[0] = b.typed(Op::Unpack(id), &args[..1], table.ty.clone());
    let values = b.emit(Op::Call(method), &args, results);
    b.effect(Op::Return, &values);
    let mut wrapper = b.finish();
    wrapper.span = table.span;
    wrapper
}

struct Switches(FxHashMap<Requirement, FuncId>);

impl Rewrite for Switches {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        match requirement(r.old, inst) {
            Some(requirement) => r.copy_as(Op::Call(self.0[&requirement]), inst),
            None => r.copy(self, inst),
        }
    }
}
