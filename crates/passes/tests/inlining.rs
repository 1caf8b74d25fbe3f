//! The inliner's limits, on call graphs too large to write out.

use raddle_ir::{DeviceKind, Module, parse};
use raddle_passes::{Target, run_alone};

/// Functions `@f0` to `@f{last}`. Each squares its argument some times and hands it to `callees`.
fn inlined(
    last: usize,
    mark: &str,
    squarings: usize,
    callees: fn(usize) -> [usize; 2],
) -> Result<Module, String> {
    let mut text = "stage mid\nglobal @out = buffer 0 writable
        func @main() { %x: i32 = thread.lane; %y: i32 = call @f0 %x; write @out, %x, true, %y; return }\n"
        .to_string();
    for n in 0..=last {
        let calls = callees(n).into_iter().filter(|&callee| callee <= last);
        let calls: String = calls.map(|callee| format!("%x: i32 = call @f{callee} %x\n")).collect();
        let work = "%x: i32 = mul %x, %x\n".repeat(squarings);
        text += &format!("func @f{n}(%x: i32) -> i32 {mark} {{\n{work}{calls}return %x }}\n");
    }
    let mut module = parse(&text).unwrap();
    let outcome = run_alone("inline", &mut module, &Target::new(DeviceKind::Cpu)).unwrap();
    outcome.map(|()| module).map_err(|error| error.message)
}

fn sizes(module: &Module) -> Vec<usize> {
    module.callees_first().into_iter().map(|id| module.functions[id].ops().count()).collect()
}

#[test]
fn calls_that_double_at_each_level_do_not_double_the_code() {
    let module = inlined(60, "", 2, |n| [n + 1; 2]).unwrap();
    assert!(sizes(&module).iter().sum::<usize>() < 10_000);
}

#[test]
fn forcing_them_is_an_error() {
    let error = inlined(60, "inline", 2, |n| [n + 1; 2]).unwrap_err();
    assert!(error.contains("operations once its calls are inlined"), "{error}");
}

#[test]
fn a_large_tree_of_single_calls_becomes_several_functions() {
    let sizes = sizes(&inlined(126, "", 100, |n| [2 * n + 1, 2 * n + 2]).unwrap());
    assert!(sizes.len() < 16 && sizes.iter().all(|&size| size < 4000), "{sizes:?}");
}

#[test]
fn one_large_function_under_a_small_kernel_is_inlined() {
    assert_eq!(sizes(&inlined(0, "", 5000, |_| [1; 2]).unwrap()).len(), 1);
}
