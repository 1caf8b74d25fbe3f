//! Interfaces whose values hold a type that is known only at run time, and how those values lie
//! in memory.
//!
//! The front end erases `This` and associated types: a method takes its concrete value first, and
//! whatever else depends on that type as an interface value. Upcasts, lookups of associated types
//! and the instances of a generic method are all methods. One that mutates also gives the new value.

use cranelift_entity::{SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Diagnostic, FuncId, Module, Span, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InterfaceId(u32);
entity_impl!(InterfaceId, "interface");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(u32);
entity_impl!(TableId, "table");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DynamicInterface {
    pub name: String,
    /// The bytes that `[anyValueSize]` sets aside. Without it, the largest type decides.
    pub value_size: Option<u64>,
    pub span: Span,
}

/// How one type implements one interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WitnessTable {
    pub interface: InterfaceId,
    pub ty: Type,
    /// The type's name in the source, which tells it from others of the same structure.
    pub name: String,
    pub span: Span,
    /// What stands for the table in memory, if the user has chosen that.
    pub id: Option<u32>,
    pub methods: Vec<FuncId>,
}

impl WitnessTable {
    /// The id, once every table has been given one.
    pub fn number(&self) -> u32 {
        self.id.expect("the tables have been numbered")
    }
}

/// What an interface's values are made of.
#[derive(Clone, Debug, Default)]
pub struct AnyValue {
    /// How many words hold the value's bytes, in natural layout.
    pub words: u32,
    /// Room for the views and pointers in the value, which have no bytes that a host could give.
    pub handles: Vec<Type>,
}

impl AnyValue {
    /// The fields of the plain struct. The header is the first four, each of them a word.
    pub const TYPE_ID: u32 = 0;
    pub const TABLE_ID: u32 = 2;
    pub const WORDS: u32 = 4;
    pub const HANDLES: u32 = 5;

    /// The most bytes that a value can have.
    const MAX_SIZE: u64 = 1 << 16;

    /// The plain struct that stands for the interface.
    pub fn ty(&self) -> Type {
        let rest = [Type::array(Type::I32, self.words), Type::structure(self.handles.clone())];
        Type::structure([Type::I32; 4].into_iter().chain(rest))
    }

    fn make_room_for(&mut self, ty: &Type) {
        let mut free = self.handles.clone();
        for (leaf, offset) in ty.leaf_layout() {
            if leaf.scalar().is_some() {
                self.words = self.words.max((offset + leaf.size()).div_ceil(4) as u32);
            } else if let Some(at) = free.iter().position(|handle| *handle == leaf) {
                free.swap_remove(at);
            } else {
                self.handles.push(leaf);
            }
        }
        if self.handles.is_empty() {
            self.words = self.words.max(ty.size().div_ceil(4) as u32);
        }
    }
}

/// The layout of each interface of a module whose tables are complete.
pub struct AnyValues {
    layouts: SecondaryMap<InterfaceId, Option<AnyValue>>,
}

impl AnyValues {
    /// Fails if a type is too big for its interface, or holds a value of that interface.
    pub fn of(module: &Module) -> Result<AnyValues, Diagnostic> {
        let mut values = AnyValues { layouts: SecondaryMap::new() };
        for interface in module.interfaces.keys() {
            values.lay_out(module, interface, &mut Vec::new())?;
        }
        Ok(values)
    }

    pub fn layout(&self, interface: InterfaceId) -> &AnyValue {
        self.layouts[interface].as_ref().expect("every interface is laid out")
    }

    /// The type with a plain struct in place of each interface within it.
    pub fn concrete(&self, ty: &Type) -> Type {
        self.substitute(ty, &mut FxHashMap::default())
    }

    fn substitute(&self, ty: &Type, done: &mut FxHashMap<Type, Type>) -> Type {
        match ty {
            Type::Any(interface) => self.layout(*interface).ty(),
            Type::Pointer(to) => Type::pointer(self.substitute(to, done)),
            Type::NdArray(array) => {
                Type::nd_array(self.substitute(&array.element, done), array.rank.into(), array.size)
            }
            Type::View(of) => Type::view(self.substitute(of, done)),
            Type::Array(of, count) => Type::array(self.substitute(of, done), *count),
            Type::Struct(_) => done.get(ty).cloned().unwrap_or_else(|| {
                let plain = Type::structure(ty.members().map(|ty| self.substitute(&ty, done)));
                done.insert(ty.clone(), plain.clone());
                plain
            }),
            _ => ty.clone(),
        }
    }

    /// `open` has the tables whose types are waiting for this layout.
    fn lay_out(
        &mut self,
        module: &Module,
        id: InterfaceId,
        open: &mut Vec<TableId>,
    ) -> Result<(), Diagnostic> {
        if self.layouts[id].is_some() {
            return Ok(());
        }
        let interface = &module.interfaces[id];
        if let Some(table) = open.iter().map(|&t| &module.tables[t]).find(|t| t.interface == id) {
            let (ty, name) = (&table.name, &interface.name);
            let problem = format!("`{ty}` implements `{name}` and holds a value of `{name}`");
            return Err(Diagnostic::error(table.span, problem)
                .with_note("a value of the interface would have to be larger than itself"));
        }
        let reserved = interface.value_size.unwrap_or(0).min(AnyValue::MAX_SIZE);
        let mut layout = AnyValue { words: reserved.div_ceil(4) as u32, handles: Vec::new() };
        for (table_id, table) in module.tables_of(id) {
            open.push(table_id);
            self.lay_out_within(module, &table.ty, open)?;
            open.pop();
            let ty = self.concrete(&table.ty);
            check_size(interface, table, &ty)?;
            layout.make_room_for(&ty);
        }
        self.layouts[id] = Some(layout);
        Ok(())
    }

    fn lay_out_within(
        &mut self,
        module: &Module,
        ty: &Type,
        open: &mut Vec<TableId>,
    ) -> Result<(), Diagnostic> {
        match ty {
            Type::Any(interface) => self.lay_out(module, *interface, open),
            Type::Pointer(inner) | Type::View(inner) | Type::Array(inner, _) => {
                self.lay_out_within(module, inner, open)
            }
            _ => ty.members().try_for_each(|member| self.lay_out_within(module, &member, open)),
        }
    }
}

fn check_size(
    interface: &DynamicInterface,
    table: &WitnessTable,
    ty: &Type,
) -> Result<(), Diagnostic> {
    let limit = interface.value_size.unwrap_or(u64::MAX).min(AnyValue::MAX_SIZE);
    let mut size = ty.size();
    if size <= AnyValue::MAX_SIZE {
        let handles = ty.leaf_layout().into_iter().filter(|(leaf, _)| leaf.scalar().is_none());
        size -= handles.map(|(handle, _)| handle.size()).sum::<u64>();
    }
    if size <= limit {
        return Ok(());
    }
    let (ty, name) = (&table.name, &interface.name);
    let problem =
        format!("`{ty}` takes {size} bytes, but a value of `{name}` holds at most {limit}");
    let error = Diagnostic::error(table.span, problem);
    Err(match interface.value_size {
        Some(size) if size == limit => error.with_label(interface.span, "set by `[anyValueSize]`"),
        _ => error,
    })
}
