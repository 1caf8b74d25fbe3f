//! Turns a value that is made of constants into constant memory.

use raddle_ir::{Builder, Const, Function, Global, GlobalId, Op, Space, Storage, Type, Value};

use crate::context::Globals;

const MAX_BYTES: u64 = 1 << 24;

/// A global that holds a value, if that is constant throughout.
pub(crate) fn intern(function: &Function, value: Value, globals: &mut Globals) -> Option<GlobalId> {
    let size = function.ty(value).size();
    let is_built = matches!(function.expression(value), Some((Op::Construct, _)));
    if !is_built || size > MAX_BYTES {
        return None;
    }
    let mut bytes = vec![0; size as usize];
    write(function, value, &mut bytes)?;
    let storage = Storage::Constant(bytes.into());
    let same = globals.iter().find(|(_, global)| global.storage == storage).map(|(id, _)| id);
    let span = function.producer(value)?.span;
    Some(same.unwrap_or_else(|| globals.push(Global { name: "table".into(), storage, span })))
}

/// A pointer to what [`intern`] made of a value of this type.
pub(crate) fn address(b: &mut Builder, global: GlobalId, ty: &Type) -> Value {
    let memory = b.global(global, Space::Constant);
    b.typed(Op::Address, &[memory], Type::pointer(ty.clone()))
}

fn write(function: &Function, value: Value, bytes: &mut [u8]) -> Option<()> {
    let ty = function.ty(value);
    match (function.as_const(value), function.expression(value)) {
        (Some(Const::Bits(bits)), _) if ty.lanes().is_none() => {
            let size = ty.size() as usize;
            bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            Some(())
        }
        // An interface value's size is not known yet.
        (Some(Const::Zero), _) => (!ty.contains(&|ty| matches!(ty, Type::Any(_)))).then_some(()),
        (_, Some((Op::Construct, members))) => {
            (0..).zip(members).try_for_each(|(index, &member)| {
                write(function, member, &mut bytes[ty.member(index)?.1 as usize..])
            })
        }
        _ => None,
    }
}
