//! Changes source text a token at a time. Most changes to its bytes give only a syntax error, and
//! then the checker and the lowering see little.

use std::ops::Range;

use fastrand::Rng;

/// A mutator for libFuzzer, whose own mutations are still taken a third of the time.
pub fn mutate_tokens(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    match changed(&data[..size], &mut random) {
        Some(text) if text.len() <= max_size && random.u8(..3) > 0 => {
            data[..text.len()].copy_from_slice(&text);
            text.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// The text with one piece dropped, or with another like it in its place or before it.
fn changed(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let pieces = match random.u8(..8) {
        0..4 => runs(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_'),
        4 => runs(text, |byte| b"+-*/%<>=!&|^~".contains(&byte) || !byte.is_ascii()),
        5 => runs(text, |byte| byte != b'\n'),
        _ => items(text),
    };
    let (old, new) = (random.choice(&pieces)?.clone(), &text[random.choice(&pieces)?.clone()]);
    let (before, after) = (&text[..old.start], &text[old.end..]);
    Some(match random.u8(..8) {
        0 => [before, after].concat(),
        1 => [before, new, b" ", &text[old], after].concat(),
        _ => [before, new, after].concat(),
    })
}

fn runs(text: &[u8], belongs: fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let all = text.chunk_by(|&a, &b| belongs(a) == belongs(b)).map(|run| {
        end += run.len();
        end - run.len()..end
    });
    all.filter(|run| belongs(text[run.start])).collect()
}

/// What lies between brackets and separators: arguments, operands of `=`, and statements.
fn items(text: &[u8]) -> Vec<Range<usize>> {
    let (mut items, mut starts) = (Vec::new(), vec![0]);
    for (at, byte) in text.iter().enumerate() {
        if b")]},;=".contains(byte) {
            items.extend(starts.pop().map(|start| start..at));
        }
        if b"([{,;=".contains(byte) {
            starts.push(at + 1);
        }
    }
    items
}
