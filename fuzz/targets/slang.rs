//! The front end of Slang and HLSL, from text to verified IR.
#![no_main]

use std::io;
use std::path::Path;

use raddle_fuzz_targets::{file, judge, on_large_stack, render};
use raddle_slang::{Language, Options, Program};

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_large_stack(|| {
    let language = if input.starts_with(b"// hlsl") { Language::Hlsl } else { Language::Slang };
    let read = |path: &Path| {
        let text = path.file_stem().and_then(|name| file(input, name.to_str()?));
        text.map(Vec::from).ok_or(io::ErrorKind::NotFound.into())
    };
    let options = Options { language, ..Options::default() };
    let mut program = Program::check(Path::new("0.slang"), &options, &read);
    render(program.diagnostics(), program.sources());
    if !program.has_errors() {
        for entry in program.entry_points().iter().take(2) {
            judge(program.lower(&entry.name).map(|(module, _)| module), program.sources());
        }
    }
}));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    raddle_fuzz_targets::mutate_tokens(data, size, max_size, seed)
});
