//! The standard library, which is Slang source inside the program.

use std::sync::LazyLock;

use raddle_ir::{Diagnostic, Sources, Span};

use crate::syntax::{self, ast};

macro_rules! files {
    ($($name:literal,)*) => {
        [$((concat!("lib/", $name, ".slang"), include_str!(concat!("../lib/", $name, ".slang"))),)*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "interfaces",
    "types",
    "core",
    "buffers",
    "float",
    "elementary",
    "exponential",
    "trigonometry",
    "arithmetic",
    "bits",
    "packing",
    "linear",
    "barriers",
    "atomics",
    "lanes",
    "waves",
];

/// What `import arrays;` adds, with sizes of 32 bits or of 64.
pub fn array_files(has_wide_sizes: bool) -> impl Iterator<Item = (&'static str, &'static str)> {
    let sizes = files!["arrays/narrow", "arrays/wide",][usize::from(has_wide_sizes)];
    let rest = files![
        "arrays/core",
        "arrays/views",
        "arrays/elementwise",
        "arrays/reductions",
        "arrays/ordering",
        "arrays/printing",
    ];
    std::iter::once(sizes).chain(rest)
}

#[derive(Default)]
pub struct Library {
    /// Every program's sources start as a copy of these, so that the spans here hold in all.
    pub sources: Sources,
    pub units: Vec<ast::Unit>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Library {
    pub fn holds(&self, span: Span) -> bool {
        self.sources
            .files()
            .last()
            .is_some_and(|last| span.start <= last.span(0..last.text.len()).end)
    }
}

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::default();
    for (name, text) in FILES {
        let unit =
            syntax::parse_library(name, text, &mut library.sources, &mut library.diagnostics);
        library.units.push(unit);
    }
    library
});
