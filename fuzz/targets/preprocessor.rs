//! The lexer, the preprocessor and the parser of Slang, on files that include each other.
#![no_main]

use raddle_fuzz_targets::{file, on_large_stack, render};
use raddle_ir::Sources;
use raddle_slang::syntax::{File, Includes, Settings, parse};

struct Parts<'a>(&'a [u8]);

impl Includes for Parts<'_> {
    fn include(&mut self, path: &str, _from: &str) -> Result<File, String> {
        Ok(File::decode(path.into(), file(self.0, path).ok_or("there is no such file")?))
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_large_stack(|| {
    let (mut parts, mut sources, mut diagnostics) = (Parts(input), Sources::default(), Vec::new());
    let main = parts.include("0", "").unwrap();
    parse(main, &Settings::default(), &mut parts, &mut sources, &mut diagnostics);
    render(&diagnostics, &sources);
}));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    raddle_fuzz_targets::mutate_tokens(data, size, max_size, seed)
});
