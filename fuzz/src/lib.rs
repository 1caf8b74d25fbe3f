//! What the fuzz targets share.

mod mutate;

use std::hint::black_box;

use raddle_ir::{Diagnostic, Module, Sources, Style, verify};

pub use mutate::mutate_tokens;

/// Runs `work` with as much stack as `raddle` gives the compiler.
pub fn on_large_stack(work: impl FnOnce()) {
    stacker::grow(64 << 20, work);
}

/// Shows the first few messages, which proves that their spans lie in the text.
pub fn render(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics.iter().take(3) {
        black_box(diagnostic.render(sources, Style::Plain));
    }
}

/// A front end must give either errors or a module that keeps the IR's rules.
pub fn judge(lowered: Result<Module, Vec<Diagnostic>>, sources: &Sources) {
    match lowered {
        Ok(module) => assert_eq!(verify(&module), Ok(())),
        Err(errors) => {
            assert_ne!(errors, []);
            render(&errors, sources);
        }
    }
}

/// An input holds several files, with a form feed between each two. They are named `0`, `1`, ….
pub fn file<'a>(input: &'a [u8], name: &str) -> Option<&'a [u8]> {
    input.split(|&byte| byte == 0x0C).nth(name.parse().ok()?)
}
