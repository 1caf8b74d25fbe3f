//! Shader parameters: where the host binds each, and how the program reads it.
//!
//! A parameter's plain data is one run of the uniform block. Each resource within it is a buffer of
//! its own, and those have consecutive slots.

use raddle_ir::interface::{Binding, BufferKind, Interface, Parameter, UniformKind};
use raddle_ir::{Global, GlobalId, Op, Space, Span, Storage, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::place::Place;
use crate::check::{Field, VariableKind, is_coherent};
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{ExprKind, Ident, Modifiers};
use crate::types::{DeclRef, Term, Ty};

/// A longer array of resources is copied to memory, and indexed there.
const MAX_CHOICES: u32 = 256;
/// The most resources that a program can have.
const MAX_SLOTS: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Global(DeclId),
    /// The entry point's parameter of this index.
    Entry(usize),
}

struct Root {
    name: Ident,
    /// Its type without its resources.
    data: Type,
    offset: u64,
    first_slot: u32,
    is_coherent: bool,
    memory: Option<GlobalId>,
}

#[derive(Default)]
pub struct Parameters {
    pub interface: Interface,
    roots: FxHashMap<Key, Root>,
    /// The index of the parameter in each slot, and its memory once that is used.
    slots: Vec<(usize, Option<GlobalId>)>,
}

/// A part of a parameter. Nothing of it is asked of the host until it is read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bound {
    root: Key,
    ty: Ty,
    path: Vec<u32>,
    /// The first of its slots; `None` for a view that the host does not bind.
    slot: Option<u32>,
}

/// What `[__buffer("kind")]` on a field of the library says of it.
pub(super) struct BufferField {
    pub kind: BufferKind,
    pub writable: bool,
}

/// The type with nothing in place of each view.
pub fn without_resources(ty: &Type) -> Type {
    match ty {
        Type::View(_) | Type::NdArray(_) => Type::structure([]),
        _ if !holds_resources(ty) => ty.clone(),
        Type::Array(element, count) => Type::array(without_resources(element), *count),
        _ => Type::structure(ty.members().map(|member| without_resources(&member))),
    }
}

pub fn holds_resources(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::View(_) | Type::NdArray(_)))
}

impl Lowerer<'_, '_> {
    pub(super) fn declare_parameters(&mut self, entry: Option<DeclRef>) {
        for id in self.checker.decls.ids() {
            let decl = self.checker.decls[id];
            let is_variable = matches!(decl.kind, DeclKind::Var(_) | DeclKind::Buffer);
            if decl.is_library()
                || !is_variable
                || !matches!(self.checker.decls.parent(id).kind, DeclKind::Namespace)
            {
                continue;
            }
            let kind = self.checker.variable_kind(id);
            if kind == VariableKind::Parameter
                || (kind == VariableKind::Specialisation && !self.checker.frozen.contains(&id))
            {
                let ty = self.checker.variable_type(id);
                let name = Ident { name: decl.name, span: decl.span };
                let default = self.checker.decls.is_defined(id).then(|| self.checker.own_ref(id));
                self.declare_parameter(Key::Global(id), name, decl.modifiers, ty, default);
            }
        }
        let Some(entry) = entry else { return };
        for (index, (param, syntax)) in
            self.signature(entry).params.iter().zip(self.entry_params(entry)).enumerate()
        {
            if !self.is_input(&syntax.modifiers, param.ty) {
                let (key, default) =
                    (Key::Entry(index), param.default.map(|decl| DeclRef { decl, ..entry }));
                self.declare_parameter(key, param.name, &syntax.modifiers, param.ty, default);
            }
        }
    }

    /// A parameter whose type cannot be lowered is left out, and is an error only if it is used.
    fn declare_parameter(
        &mut self,
        key: Key,
        name: Ident,
        modifiers: &Modifiers,
        ty: Ty,
        default: Option<DeclRef>,
    ) {
        self.b.span = name.span;
        self.take_checker_errors();
        let outer = std::mem::take(&mut self.errors);
        let data = without_resources(&self.ir_type(ty));
        let is_unsized = matches!(self.checker.types[ty], Term::Array(_, Ty::UNSIZED));
        if !std::mem::replace(&mut self.errors, outer).is_empty() || is_unsized {
            return self.types.forget();
        }
        let first_slot = self.parameters.interface.slots;
        if u64::from(first_slot).saturating_add(self.slot_count(ty)) > MAX_SLOTS {
            return self.error(format!("a program can have at most {MAX_SLOTS} resources"));
        }
        self.open_interfaces_in(ty);
        let layout = self.laid_out(&data);
        let offset = self.parameters.interface.uniform_size.next_multiple_of(layout.align().max(4));
        if layout.size() > 0 || self.slot_count(ty) == 0 {
            self.declare_uniform(key, name, ty, offset, default);
            self.parameters.interface.uniform_size = (offset + layout.size()).next_multiple_of(4);
        }
        let is_open = matches!(key, Key::Global(id) if matches!(self.checker.decls[id].kind, DeclKind::Buffer));
        self.declare_resources(
            if is_open { String::new() } else { name.name.to_string() },
            name.span,
            ty,
        );
        self.declare_format(modifiers, first_slot);
        let root = Root {
            name,
            data,
            offset,
            first_slot,
            is_coherent: is_coherent(modifiers),
            memory: None,
        };
        self.parameters.roots.insert(key, root);
    }

    fn declare_uniform(
        &mut self,
        key: Key,
        name: Ident,
        ty: Ty,
        offset: u64,
        default: Option<DeclRef>,
    ) {
        let decl = if let Key::Global(id) = key { Some(id) } else { None };
        let kind = match decl.map(|id| self.checker.decls[id].kind) {
            Some(DeclKind::Buffer) => UniformKind::OpenBlock,
            _ if self.checker.block_contents(ty).is_some() => UniformKind::Block,
            _ => UniformKind::Plain,
        };
        let default =
            default.filter(|_| kind == UniformKind::Plain).and_then(|it| self.initial_bytes(it));
        let binding = Binding::Uniform {
            offset,
            ty: self.data_type(ty, &mut Vec::new()),
            kind,
            default: default.map(|bytes| bytes.to_vec()),
        };
        let type_name = self.checker.show(ty);
        self.parameters.interface.parameters.push(Parameter {
            name: name.name.to_string(),
            type_name,
            binding,
            span: name.span,
        });
    }

    fn declare_resources(&mut self, path: String, span: Span, ty: Ty) {
        if self.slot_count(ty) == 0 || self.declare_texture(&path, span, ty).is_some() {
            return;
        } else if let Some((element, rank)) = self.array_parts(ty) {
            let sizes = self.parameters.interface.uniform_size.next_multiple_of(8);
            self.parameters.interface.uniform_size = sizes + 8 * rank as u64;
            let field = BufferField {
                kind: BufferKind::Array { rank: rank as u8, sizes },
                writable: false,
            };
            return self.declare_buffer(path, span, ty, element, field);
        }
        let Some(fields) = self.checker.fields(ty) else {
            let elements = self.member_types(ty).into_iter().enumerate();
            return elements.for_each(|(index, element)| {
                self.declare_resources(format!("{path}[{index}]"), span, element)
            });
        };
        for (index, field) in fields.iter().enumerate() {
            let extend = |name| if path.is_empty() { name } else { format!("{path}.{name}") };
            let name = self.field_name(ty, index, field).map_or(path.clone(), extend);
            match self.buffer_field(field).zip(self.view_element(field.ty)) {
                // It has its slot from the buffer before it.
                Some(_)
                    if field.decl.is_some_and(|id| self.checker.decls[id].name == "__format") => {}
                Some((buffer, element)) => self.declare_buffer(name, span, ty, element, buffer),
                None => self.declare_resources(name, span, field.ty),
            }
        }
    }

    pub(super) fn declare_buffer(
        &mut self,
        name: String,
        span: Span,
        ty: Ty,
        element: Ty,
        buffer: BufferField,
    ) {
        let BufferField { kind, writable } = buffer;
        let (element, slot) =
            (self.data_type(element, &mut Vec::new()), self.parameters.interface.slots);
        let type_name =
            if kind == BufferKind::Counter { element.name.clone() } else { self.checker.show(ty) };
        let Parameters { interface, slots, .. } = &mut self.parameters;
        interface.slots += 1 + kind.mode_slot(writable).unwrap_or(0);
        slots.resize(interface.slots as usize, (interface.parameters.len(), None));
        let binding = Binding::Buffer { slot, element, kind, writable };
        interface.parameters.push(Parameter { name, type_name, binding, span });
    }

    /// `None` for a field that a host does not name: a base, or what a type of the library wraps.
    pub(super) fn field_name(&self, of: Ty, index: usize, field: &Field) -> Option<String> {
        match field.decl.map(|decl| self.checker.decls[decl]) {
            Some(decl) => {
                (!decl.is_library() || !decl.name.starts_with("__")).then(|| decl.name.to_string())
            }
            None => self.checker.tuple_pack(of).map(|_| format!("_{index}")),
        }
    }

    fn buffer_field(&self, field: &Field) -> Option<BufferField> {
        let decl = Some(&self.checker.decls[field.decl?]).filter(|decl| decl.is_library())?;
        let attribute = decl.modifiers.attribute("__buffer")?;
        let ExprKind::String(word) = &*attribute.args.first()?.kind else { return None };
        let kind = match word.trim_start_matches("rw ") {
            "structured" => BufferKind::Structured,
            "typed" => BufferKind::Typed,
            "bytes" => BufferKind::ByteAddress,
            "optional counter" if !self.checker.uses_counters => return None,
            _ => BufferKind::Counter,
        };
        Some(BufferField { kind, writable: word.starts_with("rw ") })
    }

    fn slot_count(&mut self, ty: Ty) -> u64 {
        let lowered = self.ir_type(ty);
        if lowered.as_nd_array().is_some() {
            1
        } else if holds_resources(&lowered) {
            self.slots_before(ty, lowered.member_count().unwrap_or(0))
        } else {
            0
        }
    }

    /// How many slots the first members of a struct or array take.
    fn slots_before(&mut self, ty: Ty, index: u32) -> u64 {
        if let Term::Array(element, _) = self.checker.types[ty] {
            return self.slot_count(element).saturating_mul(index.into());
        }
        let fields = self.checker.fields(ty).unwrap_or_default().into_iter().take(index as usize);
        let count = |field: Field| {
            if self.buffer_field(&field).is_some() { 1 } else { self.slot_count(field.ty) }
        };
        fields.map(count).fold(0, u64::saturating_add)
    }

    pub(super) fn parameter(&mut self, decl: DeclId, ty: Ty) -> Place {
        self.bound_root(Key::Global(decl), ty)
    }

    pub(super) fn entry_uniform(&mut self, index: usize, ty: Ty) -> Place {
        self.bound_root(Key::Entry(index), ty)
    }

    fn bound_root(&mut self, root: Key, ty: Ty) -> Place {
        self.not_constant();
        match self.parameters.roots.get(&root) {
            _ if self.is_stopped() => Place::Value(self.zero(ty)),
            Some(known) => {
                Place::Bound(Bound { root, ty, path: Vec::new(), slot: Some(known.first_slot) })
            }
            None => {
                // If the fault lies in the type, this says what it is.
                self.ir_type(ty);
                let message =
                    format!("a parameter of type `{}` is not supported", self.checker.show(ty));
                Place::Value(self.fail(Ty::VOID, message))
            }
        }
    }

    pub(super) fn bound_member(&mut self, mut whole: Bound, index: u32) -> Place {
        if let Some(pointer) = self.bound_pointer(&whole) {
            return self.member(Place::Memory(pointer), index);
        }
        let field = self.checker.fields(whole.ty).map(|fields| fields[index as usize]);
        let ty = field.map_or_else(|| self.inner_types(whole.ty)[0], |field| field.ty);
        let is_unbound = self.view_element(ty).is_some()
            && field.is_none_or(|field| self.buffer_field(&field).is_none());
        let before = self.slots_before(whole.ty, index) as u32;
        whole.path.push(index);
        Place::Bound(Bound {
            ty,
            slot: whole.slot.filter(|_| !is_unbound).map(|first| first + before),
            ..whole
        })
    }

    /// An element of an array of resources as a choice among them, which shows the optimiser what
    /// they have in common, such as a format.
    pub(super) fn choose_resource(&mut self, array: &Bound, index: Value) -> Option<Value> {
        let Type::Array(element, count @ ..=MAX_CHOICES) = self.ir_type(array.ty) else {
            return None;
        };
        if !holds_resources(&element) {
            return None;
        }
        let none = self.b.zero((*element).clone());
        let chosen = (0..count).fold(none, |other, position| {
            let candidate = self.bound_member(array.clone(), position);
            let candidate = self.load(&candidate);
            let is_chosen = self.b.op_with(Op::Eq, index, position.into());
            self.b.op(Op::Select, &[is_chosen, candidate, other])
        });
        let exists = self.b.op_with(Op::InBounds, index, count.into());
        Some(self.b.op(Op::Select, &[exists, chosen, none]))
    }

    pub(super) fn has_resources(&mut self, part: &Bound) -> bool {
        holds_resources(&self.ir_type(part.ty))
    }

    /// The memory of a part that holds no resource.
    pub(super) fn bound_pointer(&mut self, part: &Bound) -> Option<Value> {
        if self.has_resources(part) {
            return None;
        }
        let data = self.parameters.roots[&part.root].data.clone();
        let size = self.laid_out(&data).size();
        let root = self.parameters.roots.get_mut(&part.root)?;
        let global = *root.memory.get_or_insert_with(|| {
            let storage = Storage::Uniform { offset: root.offset, size };
            self.module.globals.push(Global {
                name: root.name.name.to_string(),
                storage,
                span: root.name.span,
            })
        });
        let memory = self.b.global(global, Space::Uniform);
        let whole = self.b.typed(Op::Address, &[memory], Type::pointer(data));
        Some(
            part.path.iter().fold(whole, |pointer, &index| self.b.op(Op::Field(index), &[pointer])),
        )
    }

    pub(super) fn load_bound(&mut self, part: &Bound) -> Value {
        let ty = self.ir_type(part.ty);
        if ty.leaves() == 0 {
            return self.b.zero(ty);
        } else if let Some(pointer) = self.bound_pointer(part) {
            return self.b.load(pointer);
        }
        let Some(count) = ty.member_count() else {
            let Some(slot) = part.slot else { return self.b.zero(ty) };
            let global = self.buffer(slot, part.root);
            let memory = self.b.global(global, Space::Device);
            return match self.array_sizes(slot) {
                Some(sizes) => self.bound_array(memory, sizes, ty),
                None => self.b.typed(Op::View, &[memory], ty),
            };
        };
        let member = |index| {
            let member = self.bound_member(part.clone(), index);
            self.load(&member)
        };
        let members: Values = (0..count).map(member).collect();
        self.b.typed(Op::Construct, &members, ty)
    }

    /// The memory that has the sizes of the array in a slot, if one is there.
    fn array_sizes(&mut self, slot: u32) -> Option<Value> {
        let Parameter { name, binding, span, .. } =
            &self.parameters.interface.parameters[self.parameters.slots[slot as usize].0];
        let &Binding::Buffer { kind: BufferKind::Array { rank, sizes }, .. } = binding else {
            return None;
        };
        let storage = Storage::Uniform { offset: sizes, size: 8 * u64::from(rank) };
        let global = Global { name: format!("{name}.sizes"), storage, span: *span };
        let known =
            self.module.globals.iter().find(|(_, other)| **other == global).map(|(id, _)| id);
        let id = known.unwrap_or_else(|| self.module.globals.push(global));
        Some(self.b.global(id, Space::Uniform))
    }

    fn buffer(&mut self, slot: u32, root: Key) -> GlobalId {
        let (index, memory) = &mut self.parameters.slots[slot as usize];
        let Parameter { name, binding, span, .. } = &self.parameters.interface.parameters[*index];
        let storage = Storage::Buffer {
            slot,
            writable: matches!(*binding, Binding::Buffer { slot: own, writable: true, .. } if own == slot),
        };
        let global = *memory.get_or_insert_with(|| {
            self.module.globals.push(Global { name: name.clone(), storage, span: *span })
        });
        if self.parameters.roots[&root].is_coherent {
            self.globals.coherent.insert(global);
        }
        global
    }
}
