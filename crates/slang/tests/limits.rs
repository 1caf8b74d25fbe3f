//! Programs that would take endless time or memory get an answer instead.

use std::path::Path;

use raddle_slang::{Options, Program};

/// The first error that lowering a kernel with this body gives.
fn first_error(declarations: &str, body: &str) -> Option<String> {
    let source = format!("RWStructuredBuffer<int> out_; {declarations}\nvoid main() {{ {body} }}");
    let read = |_: &Path| Ok(source.clone().into_bytes());
    let mut program = Program::check(Path::new("test.slang"), &Options::default(), &read);
    Some(program.lower("main").err()?.remove(0).message)
}

fn assert_refused(declarations: &str, body: &str, reason: &str) {
    let error = first_error(declarations, body).expect("the program is refused");
    assert!(error.contains(reason), "{error}");
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|n| line(n, n + 1) + "\n").collect()
}

#[test]
fn instances_that_branch_without_end_are_refused() {
    let function = "int f<let N : int>() { return f<N + 1>() + f<N + 2>(); }";
    assert_refused(function, "out_[0] = f<0>();", "ever more instances");
}

#[test]
fn a_struct_that_doubles_at_each_level_is_refused() {
    let levels = lines(40, |n, next| format!("struct S{next} {{ S{n} a, b; }}"));
    assert_refused(&format!("struct S0 {{}} {levels}"), "S40 s = {};", "fields in all");
}

#[test]
fn a_parameter_that_points_to_ever_larger_types_is_refused() {
    let parameter = "struct List<T> { List<List<T>>* next; } uniform List<int> list;";
    assert_refused(parameter, "", "ever larger");
}

#[test]
fn a_huge_array_is_initialised_only_with_zeros() {
    assert_refused("", "int a[100000000] = { 1 };", "initialised at once");
    assert_eq!(first_error("", "int a[100000000] = {};"), None);
}

#[test]
fn a_long_chain_of_forward_references_is_refused() {
    let chain = lines(5000, |n, next| format!("static const int c{n} = c{next} + 1;"));
    assert_refused(&format!("{chain} static const int c5000 = 1;"), "int a[c0];", "nested");
}

#[test]
fn long_chains_of_calls_and_deep_braces_are_accepted() {
    let calls = lines(5000, |n, next| format!("int f{n}(int x) {{ return f{next}(x) + 1; }}"));
    let last = "int f5000(int x) { return x; }";
    assert_eq!(first_error(&format!("{calls} {last}"), "out_[0] = f0(out_[1]);"), None);

    let levels = lines(40, |n, next| format!("struct S{next} {{ S{n} a; }}"));
    let list = format!("S40 s = {}1{};", "{".repeat(41), "}".repeat(41));
    assert_eq!(first_error(&format!("struct S0 {{ int a; }} {levels}"), &list), None);
}
