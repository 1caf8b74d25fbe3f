//! The IR's parser, and the verifier and printer on what it accepts.
#![no_main]

use raddle_ir::{parse, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(module) = parse(text)
        && verify(&module).is_ok()
    {
        std::hint::black_box(module.to_string());
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    raddle_fuzz_targets::mutate_tokens(data, size, max_size, seed)
});
