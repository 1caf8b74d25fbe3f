//! Tests each pass alone on the IR text in `tests/ir/`.
//!
//! What comes before a file's first `// case: NAME` is part of every case. Comments say what to do:
//!
//! - `run: WORD…` names passes, or `all` for those that every device shares, and sets the target:
//!   `check`, `sse4`, `fast-math`, `aliasing`, `wide`, `no-asserts`.
//! - `has: TEXT` must be in the result, after the text of the last `has`.
//! - `count N: TEXT` must be in the result's functions so many times.
//! - `fails: TEXT` must be in the error.
//! - `gives: N…` are the first words of buffer 0 after a launch.
//!
//! A case without `gives` must compute the same as before the passes. Word `n` of each buffer and of
//! the uniforms starts as `n`. `// unrun` marks what the interpreter cannot take.

mod common;

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use raddle_ir::{DeviceKind, Diagnostic, Isa, Module, parse, verify};
use raddle_passes::{Target, lower_watched, run_alone};

const WORDS: u32 = 256;

fn main() {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir")).unwrap() {
        let path = entry.unwrap().path();
        let (file, text) =
            (path.file_stem().unwrap().display(), fs::read_to_string(&path).unwrap());
        let mut cases = text.split("// case: ");
        let preamble = cases.next().unwrap();
        for (name, case) in cases.filter_map(|case| case.split_once('\n')) {
            let text = format!("{preamble}{case}");
            trials.push(Trial::test(format!("{file}: {name}"), move || test(&text)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn directives(text: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.trim().strip_prefix("// ")?.split_once(": "))
}

fn last<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    directives(text).rfind(|(key, _)| *key == wanted).map(|(_, value)| value)
}

fn test(text: &str) -> Result<(), Failed> {
    let before = parse(text)?;
    verify(&before).map_err(|faults| faults[0].to_string())?;
    let mut after = before.clone();
    match (run(&mut after, last(text, "run").ok_or("no `run`")?), last(text, "fails")) {
        (Err(error), Some(wanted)) if error.message.contains(wanted) => return Ok(()),
        (Err(error), _) => return Err(error.message.into()),
        (Ok(()), Some(_)) => return Err("it did not fail".into()),
        (Ok(()), None) => {}
    }
    let printed = after.to_string();
    let outcome = check_text(text, &printed).and_then(|()| check_results(text, &before, &after));
    Ok(outcome.map_err(|problem| format!("{problem}\n\n{printed}"))?)
}

fn run(module: &mut Module, words: &str) -> Result<(), Diagnostic> {
    let (mut target, mut passes) = (Target::new(DeviceKind::Cpu), Vec::new());
    for word in words.split(' ') {
        match word {
            "check" => target.device = DeviceKind::Check,
            "sse4" => target.isa = Isa::Sse4,
            "fast-math" => target.fast_math = true,
            "aliasing" => target.aliasing = true,
            "wide" => target.wide_indices = true,
            "no-asserts" => target.asserts = false,
            pass => passes.push(pass),
        }
    }
    passes.into_iter().try_for_each(|pass| match pass {
        "all" => lower_watched(module, &target, &mut |name, _, _| match name {
            "hoist-low" => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }),
        _ => run_alone(pass, module, &target).expect("the pass exists"),
    })
}

fn check_text(text: &str, printed: &str) -> Result<(), String> {
    let (mut rest, functions) = (printed, &printed[printed.find("\nfunc").unwrap_or(0)..]);
    for (key, wanted) in directives(text) {
        if key == "has" {
            rest = rest.split_once(wanted).ok_or(format!("`{wanted}` is missing"))?.1;
        } else if let Some(count) = key.strip_prefix("count ") {
            let found = functions.matches(wanted).count();
            if count.parse() != Ok(found) {
                return Err(format!("`{wanted}` is there {found} times, not {count}"));
            }
        }
    }
    Ok(())
}

fn check_results(text: &str, before: &Module, after: &Module) -> Result<(), String> {
    if text.contains("// unrun") {
        return Ok(());
    }
    let bytes: Vec<u8> = (0..WORDS).flat_map(u32::to_le_bytes).collect();
    let mut buffers = vec![bytes.clone(); before.log_slot as usize + 1];
    buffers[before.log_slot as usize].fill(0);
    let results = |module| -> Vec<i32> {
        let all = common::execute(module, &bytes, &buffers).concat();
        all.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
    };
    let wanted = match last(text, "gives") {
        Some(words) => words.split(' ').map(|word| word.parse().unwrap()).collect(),
        None => results(before),
    };
    let got = results(after);
    match wanted.iter().zip(&got).position(|(wanted, got)| wanted != got) {
        Some(at) => Err(format!("word {at} is {}, not {}", got[at], wanted[at])),
        None => Ok(()),
    }
}
