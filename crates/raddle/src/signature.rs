//! What a host must know to launch an entry point: its parameters, and which of them it reaches.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use raddle_diderot::manifest::Manifest;
use raddle_ir::interface::{Binding, Interface, Parameter};
use raddle_ir::{
    Builtin, Diagnostic, Function, InstData, Module, Op, Sources, Storage, Type, Uses, Value,
};
use serde::{Deserialize, Serialize};

use crate::{Diagnostics, Error};

/// It is the same on every device, since it is taken before any pass.
#[derive(Serialize, Deserialize)]
pub(crate) struct Signature {
    pub interface: Interface,
    /// Set for a Diderot program.
    pub manifest: Option<Manifest>,
    pub group_size: [u32; 3],
    /// Whether its groups are one row, and it tells its threads apart by x alone.
    pub is_linear: bool,
    pub is_host_code: bool,
    /// The bytes of the uniform block that the entry point reaches.
    pub read: Vec<Range<u64>>,
    /// The slots that it reaches.
    pub used: BTreeSet<u32>,
    /// Those of them that it may write.
    pub written: BTreeSet<u32>,
    pub sources: Arc<Sources>,
    warnings: Vec<Diagnostic>,
}

impl Signature {
    pub fn new(module: &Module, interface: Interface, warnings: Diagnostics) -> Self {
        let Diagnostics { list: warnings, sources } = warnings;
        let (read, used, written) = Default::default();
        let (group_size, is_host_code) = (module.kernel.group_size, module.host.is_some());
        let mut signature = Self {
            interface,
            manifest: None,
            group_size,
            is_linear: group_size[1..] == [1, 1],
            is_host_code,
            read,
            used,
            written,
            sources,
            warnings,
        };
        let functions = || module.callees_first().into_iter().map(|id| &module.functions[id]);
        functions().for_each(|function| signature.add_reached(module, function));
        // A pointer can name any buffer, and forgets whether that was read-only.
        if functions().any(|function| function.ops().any(|op| op == Op::FromInteger)) {
            signature.written = (0..signature.interface.slots).collect();
        }
        signature
    }

    fn add_reached(&mut self, module: &Module, function: &Function) {
        let uses = Uses::of(function);
        self.is_linear &= !uses_y_or_z(function, &uses);
        for value in function.values().filter(|&value| uses.count(value) > 0) {
            match function.as_global(value).map(|global| &module.globals[global].storage) {
                Some(&Storage::Buffer { slot, writable }) => {
                    self.used.insert(slot);
                    self.written.extend(writable.then_some(slot));
                }
                Some(&Storage::Uniform { offset, size }) => {
                    self.add_read(function, &uses, value, offset..offset + size);
                }
                _ => {}
            }
        }
    }

    /// Follows a pointer to `bytes` into the fields that are used, so that the others need no value.
    fn add_read(&mut self, function: &Function, uses: &Uses, pointer: Value, bytes: Range<u64>) {
        // An interface value has no size yet.
        let has_layout = |ty: &Type| !ty.contains(&|part| matches!(part, Type::Any(_)));
        for user in uses.users(pointer).iter().map(|&user| &function[user]) {
            let part = match user.op {
                Op::Address => Some(bytes.clone()),
                Op::Field(index) if has_layout(function.pointee(pointer)) => {
                    let member = function.pointee(pointer).member(index);
                    member
                        .map(|(ty, offset)| bytes.start + offset..bytes.start + offset + ty.size())
                }
                _ => None,
            };
            match part {
                Some(part) => self.add_read(function, uses, user.results[0], part),
                None if self.read.contains(&bytes) => {}
                None => self.read.push(bytes.clone()),
            }
        }
    }

    /// Any slot past the log's is what a pointer points into.
    pub fn may_write(&self, slot: u32) -> bool {
        slot > self.interface.slots || self.written.contains(&slot)
    }

    /// Whether the entry point reads any of these bytes of the uniform block.
    pub fn reads(&self, bytes: Range<u64>) -> bool {
        self.read.iter().any(|read| read.start < bytes.end && bytes.start < read.end)
    }

    /// Whether the entry point reaches any part of a parameter.
    pub fn reaches(&self, parameter: &Parameter) -> bool {
        match parameter.binding {
            Binding::Uniform { offset, ref ty, .. } => self.reads(offset..offset + ty.size),
            Binding::Buffer { slot, kind, writable, .. } => {
                let own = slot..=slot + kind.mode_slot(writable).unwrap_or(0);
                self.used.range(own).next().is_some()
            }
        }
    }

    pub fn warnings(&self) -> Diagnostics {
        self.locate(self.warnings.clone())
    }

    pub fn locate(&self, list: Vec<Diagnostic>) -> Diagnostics {
        Diagnostics { list, sources: self.sources.clone() }
    }

    /// An error that a pass found.
    pub fn reject(&self, error: Diagnostic) -> Error {
        Error::Program(self.locate(vec![error]))
    }
}

fn uses_y_or_z(function: &Function, uses: &Uses) -> bool {
    use Builtin::{GlobalY, GlobalZ, GroupCountY, GroupCountZ, GroupY, GroupZ};
    // An id is put together as a vector, even if only its x is ever taken.
    let is_idle = |user: &InstData| user.op == Op::Construct && uses.count(user.results[0]) == 0;
    function.values().any(|value| {
        matches!(
            function.expression(value),
            Some((Op::Thread(GlobalY | GlobalZ | GroupY | GroupZ | GroupCountY | GroupCountZ), _))
        ) && !uses.users(value).iter().all(|&user| is_idle(&function[user]))
    })
}
