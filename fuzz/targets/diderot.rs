//! The front end of Diderot, from text to verified IR.
#![no_main]

use raddle_diderot::{Precision, Program};
use raddle_fuzz_targets::{judge, on_large_stack};
use raddle_slang::StandardLibrary;

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_large_stack(|| {
    let precision = if input.starts_with(b" ") { Precision::Double } else { Precision::Single };
    let program = Program::check("0.diderot", input, &[]);
    let lowered = program.lower(precision, &mut StandardLibrary::default());
    judge(lowered.map(|lowered| lowered.module), program.sources());
}));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    raddle_fuzz_targets::mutate_tokens(data, size, max_size, seed)
});
