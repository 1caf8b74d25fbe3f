//! How deep a program, its types and its definitions can be.

use crate::{Program, lines, nested};

#[test]
fn brackets_and_blocks() {
    let parentheses =
        |depth| Program::slang("", &format!("x = {};", nested(depth, ["(1 + ", "x", ")"])));
    let branches = |depth| Program::slang("", &nested(depth, ["if (x > 0) ", "x++;", ""]));
    parentheses(125).prints(126);
    branches(250).prints(2);
    for program in [parentheses(129), branches(257), branches(100_000)] {
        program.is_refused("nests more than 256 levels deep");
    }
}

#[test]
fn chains() {
    let sum = |links| Program::slang("", &format!("x = x{};", " + x".repeat(links)));
    let choice = |links| {
        let tests = lines(links, |n, _| format!("if (x == -{n}) x = 0; else"));
        Program::slang("", &format!("{tests} x = abs(x - 8);"))
    };
    sum(1990).prints(1991);
    choice(1990).prints(7);
    for program in [sum(2001), choice(2001)] {
        program.is_refused("more than 2000 links");
    }
}

#[test]
fn cases_that_fall_through() {
    let cases =
        |count| format!("switch (x) {{ {} }}", lines(count, |n, _| format!("case {n}: x++;")));
    Program::slang("", &cases(300)).prints(300);
    Program::slang("", &cases(4001)).is_refused("nests more than 4000 deep");
}

#[test]
fn definitions_that_wait_on_others() {
    let chain = |length| {
        let links = lines(length, |n, next| format!("static const int c{n} = c{next} + 1;"));
        let first = format!("int f() {{ int a[c0]; return a.getCount(); }}\n{links}");
        Program::slang(&format!("{first} static const int c{length} = 1;"), "x = f();")
    };
    chain(4900).prints(4901);
    chain(5001).is_refused("more than 5000 nested definitions");
}

#[test]
fn a_long_chain_of_calls_is_no_nesting() {
    let calls = lines(6000, |n, next| format!("int f{n}(int x) {{ return f{next}(x) + 1; }}"));
    Program::slang(&format!("{calls} int f6000(int x) {{ return x; }}"), "x = f0(x);").prints(6001);
}

#[test]
fn types_within_types() {
    let deep = |depth: usize| {
        let outer = lines(depth, |n, next| format!("struct S{n} {{ S{next} a; }}"));
        let types = format!("{outer} struct S{depth} {{ int a; }} uniform S0 given = {{}};");
        let path = ".a".repeat(depth + 1);
        Program::slang(&types, &format!("S0 s = given; s{path} += x + 6; x = s{path};"))
    };
    deep(255).prints(7);
    deep(300).is_refused("more than 256 deep");
}

#[test]
fn braces_are_tried_once_at_each_level() {
    let levels = lines(40, |n, next| format!("struct S{next} {{ S{n} a; }}"));
    let statements = format!("S40 s = {}; x = s{};", nested(41, ["{", "7", "}"]), ".a".repeat(41));
    Program::slang(&format!("struct S0 {{ int a; }} {levels}"), &statements).prints(7);
}

#[test]
fn instances_that_lead_to_others() {
    let function = "int f<let N : int>(int x) { return N == 1 ? x : f<N - 1>(x) + 1; }";
    Program::slang(function, "x = f<128>(x);").prints(128);
    Program::slang(function, "x = f<129>(x);").is_refused("ever more instances");
}

#[test]
fn recursion_is_found_without_a_run() {
    let functions = "int f(int x) { return x > 0 ? g(x - 1) : 0; } int g(int x) { return f(x); }";
    let recursive = Program::slang(functions, "x = f(x);");
    recursive.is_refused("calls itself");
    assert!(recursive.complaint("check", "").contains("calls itself"));
}
