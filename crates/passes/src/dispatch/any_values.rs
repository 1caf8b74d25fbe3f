//! Lowers interface values to plain structs: a type's id, a table's id, and an any-value.
//!
//! Needs: numbered tables, and no `dispatch`.
//! Leaves: no interface and no witness table.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    AnyValue, AnyValues, Diagnostic, FuncId, Function, Inst, InterfaceId, Module, Op, Rewriter,
    Space, TableId, Type, Types,
};
use rustc_hash::FxHashMap;

use super::packing::{packer, unpacker};
use crate::Target;
use crate::lower::types::{Handled, Lowering, gives, lower_types};

pub(crate) fn lower_any_values(module: &mut Module, _: &Target) -> Result<(), Diagnostic> {
    if module.interfaces.is_empty() {
        return Ok(());
    }
    let (layouts, reached) = (AnyValues::of(module)?, module.callees_first());
    reached.iter().try_for_each(|&id| check_buffers(module, &module.functions[id], &layouts))?;
    let (type_ids, helpers) = (type_ids(module), FxHashMap::default());
    let mut client = Existentials { module, layouts, type_ids, helpers };
    for id in reached {
        let function = client.module.functions[id].clone();
        client.module.functions[id] = lower_types(&function, &mut client);
    }
    module.interfaces.clear();
    module.tables.clear();
    Ok(())
}

/// Types count from one, in the order of their first tables. Zero is no type.
fn type_ids(module: &Module) -> SecondaryMap<TableId, u32> {
    let (mut by_type, mut ids) = (FxHashMap::default(), SecondaryMap::new());
    for (key, table) in &module.tables {
        let next = by_type.len() as u32 + 1;
        ids[key] = *by_type.entry((&table.name, &table.ty)).or_insert(next);
    }
    ids
}

/// A host cannot lay out values that have room for resources.
fn check_buffers(
    module: &Module,
    function: &Function,
    layouts: &AnyValues,
) -> Result<(), Diagnostic> {
    let is_buffer = |memory| *function.ty(memory) == Type::Memory(Space::Device);
    let insts = function.walk(function.body()).map(|inst| &function[inst]);
    for view in insts.filter(|data| data.op == Op::View && is_buffer(data.args[0])) {
        let is_held = |id| function.pointee(view.results[0]).contains(&|ty| *ty == Type::Any(id));
        let mut interfaces = module.interfaces.iter();
        if let Some((_, held)) =
            interfaces.find(|&(id, _)| !layouts.layout(id).handles.is_empty() && is_held(id))
        {
            let problem = format!("a buffer cannot hold values of `{}`", held.name);
            return Err(Diagnostic::error(view.span.or(held.span), problem)
                .with_note("one of the types that implement it holds a resource"));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    Pack,
    Unpack,
}

struct Existentials<'a> {
    module: &'a mut Module,
    layouts: AnyValues,
    type_ids: SecondaryMap<TableId, u32>,
    helpers: FxHashMap<(Direction, InterfaceId, Type), FuncId>,
}

impl Lowering for Existentials<'_> {
    fn types(&self, ty: &Type) -> Types {
        Types::from_iter([self.layouts.concrete(ty)])
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let args = r.get_all(&data.args);
        let (direction, any, plain, args) = match data.op {
            Op::TableOf | Op::Holds(_) => {
                let mut result = r.op(Op::Extract(AnyValue::TABLE_ID), &args);
                if let Op::Holds(table) = data.op {
                    result = r.op_with(Op::Eq, result, self.module.tables[table].number().into());
                }
                return gives(r, inst, result);
            }
            Op::Pack(table) => {
                let ids =
                    [self.type_ids[table], self.module.tables[table].number()].map(|id| r.i32(id));
                (Direction::Pack, data.results[0], data.args[0], vec![ids[0], ids[1], args[0]])
            }
            Op::Assemble => {
                (Direction::Pack, data.results[0], data.args[1], vec![r.i32(0), args[0], args[1]])
            }
            Op::Unpack(_) => (Direction::Unpack, data.args[0], data.results[0], args.to_vec()),
            _ => return Handled::No,
        };
        let Type::Any(interface) = *old.ty(any) else { return Handled::No };
        let helper = self.helper(direction, interface, old.ty(plain));
        let result =
            r.typed(Op::Call(helper), &args, self.layouts.concrete(old.ty(data.results[0])));
        gives(r, inst, result)
    }
}

impl Existentials<'_> {
    fn helper(&mut self, direction: Direction, interface: InterfaceId, ty: &Type) -> FuncId {
        *self.helpers.entry((direction, interface, ty.clone())).or_insert_with(|| {
            let generate = if direction == Direction::Pack { packer } else { unpacker };
            self.module
                .functions
                .push(generate(self.layouts.layout(interface), &self.layouts.concrete(ty)))
        })
    }
}
