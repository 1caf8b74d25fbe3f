//! The standard library, which is Slang source inside the program.

use std::sync::OnceLock;

use raddle_ir::{Diagnostic, Sources, Span};

use crate::syntax::{self, ast};

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        [$((concat!("lib/", $name, ".slang"), include_str!(concat!("../lib/", $name, ".slang"))),)*]
    };
}

/// Some files that are parsed together, and only for a program that may use them.
struct Part {
    files: &'static [(&'static str, &'static str)],
    /// In lower case. Each name that the part declares for users holds one of these.
    cues: &'static [&'static str],
}

/// A part may use the first, and those after it.
const PARTS: &[Part] = &[
    Part {
        files: &files![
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
        ],
        cues: &[""],
    },
    Part { files: &files!["lanes", "waves"], cues: &["wave", "quad"] },
    Part { files: &files!["eigen"], cues: &["__eigen"] },
    Part { files: &files!["error_function"], cues: &["__erf"] },
    Part { files: &files!["atomics"], cues: &["atomic", "interlocked", "memoryorder"] },
    Part { files: &files!["texture_sampling", "textures"], cues: &["texture", "sampler"] },
    // A writable typed buffer needs the storage formats too.
    Part {
        files: &files!["texture_formats", "texture_texels"],
        cues: &["texel", "rwbuffer", "orderedbuffer"],
    },
];

/// What `import arrays;` adds, with sizes of 32 bits or of 64.
pub fn array_files(has_wide_sizes: bool) -> impl Iterator<Item = (&'static str, &'static str)> {
    let sizes = files!["arrays/narrow", "arrays/wide",][usize::from(has_wide_sizes)];
    let rest = files![
        "arrays/core",
        "arrays/views",
        "arrays/elementwise",
        "arrays/reductions",
        "arrays/products",
        "arrays/ordering",
        "arrays/sorting",
        "arrays/printing",
    ];
    std::iter::once(sizes).chain(rest)
}

/// The library's files, with which every program's sources start, so that its spans hold in all.
pub fn sources() -> Sources {
    sources_of(PARTS)
}

fn sources_of(parts: &[Part]) -> Sources {
    let mut sources = Sources::default();
    for (name, text) in parts.iter().flat_map(|part| part.files) {
        sources.add(*name, *text);
    }
    sources
}

fn file_count() -> usize {
    PARTS.iter().map(|part| part.files.len()).sum()
}

/// Whether a span of a program's sources lies in the library.
pub fn holds(sources: &Sources, span: Span) -> bool {
    sources.files().get(file_count()).is_none_or(|first| span.start < first.span(0..0).start)
}

#[derive(Default)]
pub struct Parsed {
    pub units: Vec<ast::Unit>,
    pub diagnostics: Vec<Diagnostic>,
}

fn parsed(index: usize) -> &'static Parsed {
    static PARSED: [OnceLock<Parsed>; PARTS.len()] = [const { OnceLock::new() }; PARTS.len()];
    PARSED[index].get_or_init(|| {
        let (mut sources, mut parsed) = (sources_of(&PARTS[..index]), Parsed::default());
        for (name, text) in PARTS[index].files {
            parsed.units.push(syntax::parse_library(
                name,
                text,
                &mut sources,
                &mut parsed.diagnostics,
            ));
        }
        parsed
    })
}

/// The parts that a program may use, going by the text of its files.
pub fn parts_for(sources: &Sources) -> Vec<&'static Parsed> {
    let own = sources.files()[file_count()..].iter();
    let mut texts: Vec<String> = own.map(|file| file.text.to_ascii_lowercase()).collect();
    let mut parts = vec![parsed(0)];
    for (index, part) in PARTS.iter().enumerate().skip(1) {
        if part.cues.iter().any(|cue| texts.iter().any(|text| text.contains(cue))) {
            texts.extend(part.files.iter().map(|(_, text)| text.to_ascii_lowercase()));
            parts.push(parsed(index));
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With those that are deferred, each of which must parse to the function that it is listed as.
    fn declarations(unit: &ast::Unit) -> impl Iterator<Item = &ast::Decl> {
        let deferred = unit.deferred.iter().map(|function| {
            let (decls, errors) = function.parse();
            assert_eq!((decls.len(), &errors[..]), (1, &[][..]), "{}", function.name);
            assert_eq!(decls[0].name.name, function.name);
            &decls[0]
        });
        unit.decls.iter().chain(deferred)
    }

    #[test]
    fn the_functions_on_arrays_parse() {
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        for (name, text) in array_files(false).chain(array_files(true)) {
            let unit = syntax::parse_library(name, text, &mut sources, &mut diagnostics);
            assert_ne!(declarations(&unit).count(), 0);
        }
        assert_eq!(diagnostics, []);
    }

    #[test]
    fn every_public_name_of_a_part_holds_one_of_its_cues() {
        for (index, part) in PARTS.iter().enumerate() {
            assert_eq!(parsed(index).diagnostics, []);
            for decl in parsed(index).units.iter().flat_map(declarations) {
                let name = decl.name.name.to_ascii_lowercase();
                // Operators and extensions are reached only through some other name.
                let is_named =
                    !["__", "operator", "extension"].iter().any(|start| name.starts_with(start));
                assert!(!is_named || part.cues.iter().any(|cue| name.contains(cue)), "{name}");
            }
        }
    }
}
