//! Reads a program's files: the main one, and all that it imports and includes.

use std::path::Path;

use cranelift_entity::{PrimaryMap, entity_impl};
use raddle_ir::{Diagnostic, Severity, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finder::Finder;
use crate::library::{self, array_files};
use crate::syntax::ast::{self, DeclKind, Keyword, ModulePath};
use crate::syntax::{self, File, SCRIPT, Settings};
use crate::{Files, Language, Options};

/// How long a chain of imports can be.
const MAX_IMPORT_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

impl ModuleId {
    pub const LIBRARY: ModuleId = ModuleId(0);
    const MAIN: ModuleId = ModuleId(1);
}

#[derive(Default)]
struct Module {
    /// The other modules whose declarations it sees.
    imports: FxHashSet<ModuleId>,
    /// Those of them that it passes on to its own importers.
    exports: Vec<ModuleId>,
    /// Whether it uses any of the syntax of access control. If not, all in it is public.
    has_access_control: bool,
    version: Option<u32>,
}

/// A conformance that the options ask for, parsed.
pub struct Conformance {
    pub ty: ast::Expr,
    pub interface: ast::Expr,
    pub id: Option<u32>,
}

/// A whole program's syntax.
pub struct Modules {
    pub sources: Sources,
    pub conformances: Vec<Conformance>,
    pub specializations: Vec<ast::Expr>,
    pub has_wide_sizes: bool,
    /// What the files count for against the limit on tokens.
    pub tokens: usize,
    /// Whether every file was found.
    pub is_whole: bool,
    /// The words on lines with syntax errors, which may have been meant to declare them.
    pub garbled: FxHashSet<String>,
    language: Language,
    library: Vec<&'static library::Parsed>,
    modules: PrimaryMap<ModuleId, Module>,
    /// Each after those that it imports.
    units: Vec<(ModuleId, ast::Unit)>,
}

impl Modules {
    pub fn load(
        path: &Path,
        options: &Options,
        files: &dyn Files,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Modules {
        let modules = Modules {
            sources: library::sources(),
            library: Vec::new(),
            tokens: 0,
            is_whole: true,
            garbled: FxHashSet::default(),
            conformances: Vec::new(),
            specializations: Vec::new(),
            has_wide_sizes: options.has_wide_sizes,
            language: options.language,
            modules: [Module::default(), Module::default()].into_iter().collect(),
            units: Vec::new(),
        };
        let finder = Finder::new(files, &options.source.include_paths, path);
        let mut loader = Loader {
            modules,
            finder,
            options,
            diagnostics,
            loaded: FxHashMap::default(),
            depth: 0,
        };
        match loader.finder.main_file() {
            Ok(file) => loader.add_file(file, ModuleId::MAIN),
            Err(problem) => loader.diagnostics.push(Diagnostic::error(Span::NONE, problem)),
        }
        loader.parse_options();
        let mut modules = Modules { is_whole: !loader.finder.has_failed, ..loader.modules };
        modules.note_garbled(diagnostics);
        modules.pass_on_exports();
        modules.library = library::parts_for(&modules.sources);
        diagnostics.extend(modules.library.iter().flat_map(|part| part.diagnostics.clone()));
        modules
    }

    pub fn units(&self) -> impl Iterator<Item = (ModuleId, &ast::Unit)> {
        let library =
            self.library.iter().flat_map(|part| &part.units).map(|unit| (ModuleId::LIBRARY, unit));
        library.chain(self.units.iter().map(|(module, unit)| (*module, unit)))
    }

    pub fn is_in_library(&self, span: Span) -> bool {
        let arrays = || array_files(self.has_wide_sizes).map(|(name, _)| name);
        library::holds(&self.sources, span)
            || self.sources.file(span).is_some_and(|file| arrays().any(|name| *name == *file.name))
    }

    pub fn main(&self) -> ModuleId {
        ModuleId::MAIN
    }

    pub fn is_hlsl(&self) -> bool {
        self.language == Language::Hlsl
    }

    pub fn sees(&self, module: ModuleId, other: ModuleId) -> bool {
        module == other
            || other == ModuleId::LIBRARY
            || self.modules[module].imports.contains(&other)
    }

    pub fn is_all_public(&self, module: ModuleId) -> bool {
        !self.modules[module].has_access_control
    }

    /// Whether a member without a modifier is as visible as its type.
    pub fn members_follow_type(&self, module: ModuleId) -> bool {
        self.modules[module].version.is_some_and(|year| year >= 2026)
    }

    fn note_garbled(&mut self, diagnostics: &[Diagnostic]) {
        let mut lines = FxHashSet::default();
        for error in diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
        {
            let Some(file) = self.sources.file(error.span) else { continue };
            let (before, after) = file.text.split_at(file.bytes(error.span).start);
            // The parser may stumble only on the line after the fault.
            let start = before.trim_end().rfind('\n').map_or(0, |newline| newline + 1);
            let end = before.len() + after.find('\n').unwrap_or(after.len());
            if lines.insert(file.span(start..end)) {
                let words = file.text[start..end]
                    .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                self.garbled.extend(words.map(String::from));
            }
        }
    }

    fn pass_on_exports(&mut self) {
        for module in self.modules.keys() {
            let mut waiting: Vec<ModuleId> = self.modules[module].imports.iter().copied().collect();
            while let Some(imported) = waiting.pop() {
                let exports = self.modules[imported].exports.clone();
                waiting.extend(
                    exports.into_iter().filter(|&other| self.modules[module].imports.insert(other)),
                );
            }
        }
    }
}

struct Loader<'a> {
    modules: Modules,
    finder: Finder<'a>,
    options: &'a Options,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The module of each file that has been read, by its name.
    loaded: FxHashMap<String, ModuleId>,
    depth: usize,
}

impl Loader<'_> {
    fn parse(&mut self, file: File, defines: &[(String, String)]) -> ast::Unit {
        let Modules { sources, tokens, language, .. } = &mut self.modules;
        let settings = Settings { language: *language, defines, earlier_tokens: *tokens };
        let unit = syntax::parse(file, &settings, &mut self.finder, sources, self.diagnostics);
        *tokens += unit.tokens;
        unit
    }

    fn add_file(&mut self, file: File, module: ModuleId) {
        self.loaded.insert(file.name.clone(), module);
        let unit = self.parse(file, &self.options.source.defines);
        let entry = &mut self.modules.modules[module];
        entry.version = entry.version.or(unit.language_version);
        entry.has_access_control |= uses_access_control(&unit.decls);
        if let Some(script) =
            unit.decls.last().filter(|last| last.name.name == SCRIPT && self.depth > 0)
        {
            let problem = "only the file that is run can have statements outside a function";
            self.diagnostics.push(Diagnostic::error(script.span, problem));
        }
        self.follow(&unit.decls, module);
        self.modules.units.push((module, unit));
    }

    /// Loads what some declarations import and include.
    fn follow(&mut self, decls: &[ast::Decl], module: ModuleId) {
        for decl in decls {
            match &decl.kind {
                DeclKind::Namespace(inner) => self.follow(inner, module),
                DeclKind::Include(path) => drop(self.load(path, Some(module))),
                DeclKind::Import(path) => {
                    let Some(imported) = self.load(path, None) else { continue };
                    let module = &mut self.modules.modules[module];
                    module.imports.insert(imported);
                    if decl.modifiers.has(Keyword::Exported) {
                        module.exports.push(imported);
                    }
                }
                _ => {}
            }
        }
    }

    /// Loads a file once, into a module or as a new one.
    fn load(&mut self, path: &ModulePath, into: Option<ModuleId>) -> Option<ModuleId> {
        let name = path.path.strip_suffix(".slang").unwrap_or(&path.path);
        let spellings =
            [name.into(), name.replace('_', "-")].map(|name: String| format!("{name}.slang"));
        let from = self.modules.sources.file(path.span).map_or("", |file| &file.name);
        let found = match self.depth {
            MAX_IMPORT_DEPTH => Err(format!("imports are more than {MAX_IMPORT_DEPTH} deep")),
            _ => self.finder.find(&spellings, from),
        };
        if found.is_err() && into.is_none() && name == "arrays" {
            self.load_arrays();
            return None;
        }
        self.finder.has_failed |= found.is_err();
        let file = found
            .map_err(|problem| self.diagnostics.push(Diagnostic::error(path.span, problem)))
            .ok()?;
        if let Some(&module) = self.loaded.get(&file.name) {
            return Some(module);
        }
        let module = into.unwrap_or_else(|| self.modules.modules.push(Module::default()));
        self.depth += 1;
        self.add_file(file, module);
        self.depth -= 1;
        Some(module)
    }

    /// Adds to the library the part that a program has only if it imports it.
    fn load_arrays(&mut self) {
        let Modules { units, sources, has_wide_sizes, .. } = &mut self.modules;
        if units.iter().all(|(module, _)| *module != ModuleId::LIBRARY) {
            let parsed = array_files(*has_wide_sizes)
                .map(|(name, text)| syntax::parse_library(name, text, sources, self.diagnostics));
            units.splice(..0, parsed.map(|unit| (ModuleId::LIBRARY, unit)));
        }
    }

    fn parse_options(&mut self) {
        let options = self.options;
        for text in &options.source.specializations {
            let argument = self.parse_argument("--specialize", text);
            self.modules.specializations.extend(argument);
        }
        for crate::Conformance { ty, interface, id } in &options.source.conformances {
            let parts = self
                .parse_argument("--conform", ty)
                .zip(self.parse_argument("--conform", interface));
            self.modules.conformances.extend(parts.map(|(ty, interface)| Conformance {
                ty,
                interface,
                id: *id,
            }));
        }
    }

    /// Parses a type or a constant, as the argument of a generic.
    fn parse_argument(&mut self, option: &str, text: &str) -> Option<ast::Expr> {
        let file = File { name: option.into(), text: format!("typealias _ = _<\n{text}\n>;") };
        let unit = self.parse(file, &[]);
        if let [ast::Decl { kind: DeclKind::Alias { target, .. }, .. }] = &unit.decls[..]
            && let ast::ExprKind::Generic { args, .. } = &*target.kind
            && let [argument] = &args[..]
        {
            return Some(argument.clone());
        }
        self.diagnostics.push(Diagnostic::error(
            Span::NONE,
            format!("`{option}` needs one type, not `{text}`"),
        ));
        None
    }
}

fn uses_access_control(decls: &[ast::Decl]) -> bool {
    decls.iter().any(|decl| match &decl.kind {
        DeclKind::Module(_) | DeclKind::Include(_) => true,
        _ if [Keyword::Public, Keyword::Internal, Keyword::Private]
            .iter()
            .any(|&word| decl.modifiers.has(word)) =>
        {
            true
        }
        DeclKind::Namespace(inner) => uses_access_control(inner),
        DeclKind::Struct(body) | DeclKind::Extension { body, .. } => {
            uses_access_control(&body.members)
        }
        _ => false,
    })
}
