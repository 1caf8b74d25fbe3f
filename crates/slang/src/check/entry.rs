//! Entry points, and what the options say about them and about conformances.

use raddle_ir::{Diagnostic, Span};

use super::Checker;
use super::lookup::Found;
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{ExprKind, Keyword};
use crate::syntax::{Name, SCRIPT};
use crate::types::{DeclRef, List, Ty, Tys};
use crate::{EntryKind, EntryPoint};

/// The most threads that a group can have.
const MAX_GROUP_SIZE: i128 = 1024;

/// A conformance that the options ask for.
#[derive(Clone, Copy)]
pub struct Registered {
    pub ty: Ty,
    pub interface: Ty,
    pub id: Option<u32>,
}

impl Checker<'_> {
    /// The user's functions that are not members of a type, the main module's first.
    pub fn free_functions(&self) -> Vec<DeclId> {
        let is_free = |&id: &DeclId| {
            let decl = &self.decls[id];
            !decl.is_library()
                && matches!(decl.kind, DeclKind::Function(_))
                && matches!(self.decls.parent(id).kind, DeclKind::Namespace)
                && self.decls.is_defined(id)
        };
        let mut functions: Vec<DeclId> = self.decls.ids().filter(is_free).collect();
        functions.sort_by_key(|&id| self.decls[id].module != self.modules.main());
        functions
    }

    /// The stage that `[shader]` names.
    fn stage(&self, id: DeclId) -> Option<&str> {
        match &*self.decls[id].modifiers.attribute("shader")?.args.first()?.kind {
            ExprKind::String(stage) => Some(stage),
            _ => None,
        }
    }

    pub fn entry_kind(&self, id: DeclId) -> Option<EntryKind> {
        let decl = &self.decls[id];
        match self.stage(id) {
            Some(stage) => (stage == "compute").then_some(EntryKind::Kernel),
            None if decl.has_attribute("numthreads") => Some(EntryKind::Kernel),
            None if decl.name == SCRIPT => Some(EntryKind::Script),
            None => decl.has(Keyword::Export).then_some(EntryKind::Exported),
        }
    }

    fn entry_functions(&self) -> Vec<DeclId> {
        let mut entries = self.free_functions();
        let is_own = |id: DeclId| self.decls[id].module == self.modules.main();
        let is_kernel = |id| self.entry_kind(id) == Some(EntryKind::Kernel);
        let has_own_kernel = entries.iter().any(|&id| is_own(id) && is_kernel(id));
        entries.retain(|&id| {
            if is_own(id) {
                self.entry_kind(id).is_some()
            } else {
                is_kernel(id) && !has_own_kernel
            }
        });
        entries
    }

    /// Those that have all their generic arguments.
    pub fn complete_entry_points(&mut self) -> Vec<DeclRef> {
        self.entry_functions().into_iter().filter_map(|id| self.specialised(id).ok()).collect()
    }

    pub fn entry_points(&mut self) -> Vec<EntryPoint> {
        let entries = self.entry_functions();
        let describe = |id| {
            let instance = self.specialised(id).unwrap_or_else(|_| self.own_ref(id));
            let numthreads = self.group_size(instance).ok();
            let kind = self.entry_kind(id).unwrap_or(EntryKind::Kernel);
            self.take_diagnostics();
            EntryPoint {
                name: self.decls[id].name.to_string(),
                numthreads: numthreads.filter(|_| kind == EntryKind::Kernel),
                kind,
                span: self.decls[id].span,
            }
        };
        entries.into_iter().map(describe).collect()
    }

    /// The function of a name, with the generic arguments that the options give.
    pub fn entry_point(&mut self, name: &str) -> Result<DeclRef, Diagnostic> {
        let functions = self.free_functions();
        let named = functions.iter().copied().filter(|&id| self.decls[id].name == name);
        let Some(id) = named.min_by_key(|&id| self.entry_kind(id).is_none()) else {
            let names = functions.iter().map(|&id| self.decls[id].name.as_str());
            let error = Diagnostic::error(Span::NONE, format!("there is no entry point `{name}`"));
            return Err(error.with_suggestion(name, names));
        };
        match self.stage(id) {
            Some(stage) if stage != "compute" => {
                let message =
                    format!("`{name}` is a {stage} shader, and only compute shaders are supported");
                Err(Diagnostic::error(self.decls[id].span, message))
            }
            _ => self.specialised(id),
        }
    }

    /// The library's function of a name, with its one generic argument.
    pub fn library_function(&mut self, name: &str, argument: Ty) -> Result<DeclRef, Diagnostic> {
        self.decls.load(Name::new(name));
        let missing = || Diagnostic::error(Span::NONE, format!("the library has no `{name}`"));
        let decl = *self.decls.named(DeclId::ROOT, Name::new(name)).first().ok_or_else(missing)?;
        Ok(DeclRef { decl, args: self.types.list(&[argument]) })
    }

    pub fn specialised(&mut self, id: DeclId) -> Result<DeclRef, Diagnostic> {
        let modules = self.modules;
        let explicit: Tys = modules
            .specializations
            .iter()
            .map(|argument| self.generic_argument(argument))
            .collect();
        let (found, signature) =
            (Found { decl: id, outer: List::EMPTY, owner: None, rank: 0 }, self.signature(id));
        self.infer_call(found, &explicit, &signature, &[]).map_err(|mismatch| {
            let problem = self.describe_mismatch(id, &mismatch, &[]);
            let message = format!("cannot specialise `{}`: {problem}", self.decls[id].name);
            Diagnostic::error(self.decls[id].span, message)
                .with_help("give each generic argument with `--specialize`")
        })
    }

    pub fn group_size(&mut self, entry: DeclRef) -> Result<[u32; 3], Diagnostic> {
        let Some(attribute) = self.decls[entry.decl].modifiers.attribute("numthreads") else {
            return Ok([1; 3]);
        };
        let error = |message: String| Diagnostic::error(attribute.span, message);
        let sizes = attribute
            .args
            .iter()
            .map(|size| self.attribute_value(entry, size))
            .collect::<Option<Vec<_>>>();
        let sizes = sizes
            .filter(|sizes| sizes.len() <= 3)
            .ok_or_else(|| error("`numthreads` takes three constants".into()))?;
        let total = sizes.iter().fold(1, |total: i128, &size| total.saturating_mul(size.max(0)));
        if !(1..=MAX_GROUP_SIZE).contains(&total) {
            return Err(error(format!(
                "a group must have from 1 to {MAX_GROUP_SIZE} threads, not {total}"
            )));
        }
        Ok(std::array::from_fn(|axis| sizes.get(axis).map_or(1, |&size| size as u32)))
    }

    /// What `[WaveSize]` asks for. Of a range, that is its preferred size, or else the nearest to 32.
    pub fn wave_size(&mut self, entry: DeclRef) -> Result<Option<u32>, Diagnostic> {
        let Some(attribute) = self.decls[entry.decl].modifiers.attribute("WaveSize") else {
            return Ok(None);
        };
        let sizes: Option<Vec<i128>> =
            attribute.args.iter().map(|size| self.attribute_value(entry, size)).collect();
        match sizes.as_deref() {
            Some(&[least, most]) if least <= most => Some(32.clamp(least, most)),
            Some(&[size] | &[_, _, size]) => Some(size),
            _ => None,
        }
        .filter(|size| [4, 8, 16, 32, 64, 128].contains(size))
        .map(|size| Some(size as u32))
        .ok_or_else(|| {
            Diagnostic::error(attribute.span, "a wave's size must be a power of two from 4 to 128")
        })
    }

    pub fn registered_conformances(&mut self) -> Vec<Registered> {
        let modules = self.modules;
        let mut registered = Vec::new();
        for syntax in &modules.conformances {
            let (ty, interface) = (self.ty(&syntax.ty), self.ty(&syntax.interface));
            if self.conforms(ty, interface) && !self.is_abstract(ty) {
                registered.push(Registered { ty, interface, id: syntax.id });
            } else {
                let message =
                    format!("`{}` does not conform to `{}`", self.show(ty), self.show(interface));
                self.error(syntax.ty.span, message);
            }
        }
        registered
    }

    /// The user's types that conform to an interface, short of generic ones.
    pub fn declared_conformers(&mut self, interface: Ty) -> Vec<Ty> {
        let mut types = Vec::new();
        for id in self.decls.ids() {
            let decl = self.decls[id];
            let is_type = matches!(
                decl.kind,
                DeclKind::Struct(_) | DeclKind::Enum(_) | DeclKind::Extension { .. }
            );
            if is_type && !decl.is_library() && self.identity(id) == List::EMPTY {
                let ty = self.self_type(id);
                if !self.types.has_error(ty) && !types.contains(&ty) && self.conforms(ty, interface)
                {
                    types.push(ty);
                }
            }
        }
        types
    }
}
