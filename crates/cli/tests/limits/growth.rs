//! Short programs that ask for any amount of work.

use crate::{Program, lines, nested};

const WRAPPERS: &str = "struct A<T> {} struct B<T> {}";

#[test]
fn loops_that_the_front_end_unrolls() {
    let each = |count: usize| format!("$for (i in Range({count})) ");
    Program::slang("", &(each(1024) + "x++;")).prints(1025);
    Program::slang("", &(each(1025) + "x++;")).is_refused("range of at most 1024");
    Program::slang("", &(each(1000).repeat(3) + "x++;")).is_refused("steps to expand");
}

#[test]
fn a_loop_that_is_too_long_to_unroll_stays_a_loop() {
    let loops = lines(3, |n, _| format!("[ForceUnroll] for (int i{n} = 0; i{n} < 40; i{n}++)"));
    Program::slang("", &(loops + "x += x > 0;")).prints(64_001);
}

#[test]
fn instances_that_double() {
    let program = |levels| {
        let calls = lines(levels, |a, b| {
            format!("int f{b}<T>(int x) {{ return f{a}<A<T>>(x) + f{a}<B<T>>(x); }}")
        });
        let functions = format!("{WRAPPERS} int f0<T>(int x) {{ return x; }}\n{calls}");
        Program::slang(&functions, &format!("x = f{levels}<int>(x);"))
    };
    program(10).prints(1024);
    program(40).is_refused("steps to expand");
}

#[test]
fn a_template_that_branches_without_end() {
    let template =
        "template<int N> struct F { static const int v = F<2 * N + 1>::v + F<3 * N>::v; };";
    Program::kernel("a.hlsl", template, "int a[F<1>::v];").is_refused("nested definitions");
}

#[test]
fn default_arguments_that_double() {
    let functions = lines(40, |a, b| format!("int f{b}(int a = f{a}() + f{a}()) {{ return a; }}"));
    let program = Program::slang(&format!("int f0() {{ return 1; }}\n{functions}"), "x = f40();");
    program.is_refused("steps to expand");
}

#[test]
fn deferred_code_that_doubles() {
    let loops = ["for (;;) { defer { ", "x++;", " } if (x > 0) break; if (x < 3) break; }"];
    Program::slang("", &nested(30, loops)).is_refused("steps to expand");
}

#[test]
fn declarations_that_double() {
    let shared = nested(25, ["[hint(() => { ", "", " })] int a, b;"]);
    Program::slang("", &shared).prints(1);
}

#[test]
fn types_that_double() {
    let aliases = lines(40, |a, b| format!("typealias T{b} = Tuple<T{a}, T{a}>;"));
    Program::slang(&format!("typealias T0 = int; {aliases}"), "").is_refused("131072 parts");
    let plain = lines(40, |a, b| format!("struct S{b} {{ S{a} a, b; }}"));
    Program::slang(&format!("struct S0 {{}} {plain}"), "S40 s = {};").is_refused("fields in all");
    let generic = lines(40, |a, b| format!("struct S{b}<T> {{ S{a}<A<T>> a; S{a}<B<T>> b; }}"));
    Program::slang(&format!("{WRAPPERS} struct S0<T> {{}} {generic}"), "").is_refused("steps");
}

#[test]
fn parameters_that_point_to_ever_more() {
    let list = "struct List<T> { List<List<T>>* next; } uniform List<int> list;";
    Program::slang(list, "").is_refused("ever larger");
    let fields = |target| lines(200, |n, _| format!("P{target}* p{n};"));
    let types = lines(5, |a, b| format!("struct P{a} {{ {} }}", fields(b)));
    Program::slang(&(types + "struct P5 {} uniform P0 p;"), "").is_refused("steps to expand");
}

#[test]
fn calls_that_double_are_inlined_only_if_they_must_be() {
    let program = |mark: &str, levels| {
        let calls =
            lines(levels, |a, b| format!("{mark} int f{b}(int x) {{ return f{a}(f{a}(x)); }}"));
        let first = "int f0(int x) { return x + 1 / x + 1; }";
        Program::slang(&format!("{first}\n{calls}"), &format!("x = f{levels}(x);"))
    };
    program("", 16).prints(65_538);
    program("[ForceInline]", 40).is_refused("operations once its calls are inlined");
}

#[test]
fn operations_in_a_function() {
    // Each call is 2,000 operations, which fold away only once they have been counted.
    let function =
        format!("[ForceInline] int f(int y) {{ {} return y; }}", "y = y * y + 3;".repeat(1000));
    let calls = |count| {
        Program::slang(&function, &format!("int y = 1; {} x = y;", "y = f(y);".repeat(count)))
    };
    calls(522).prints((0..522_000).fold(1_i32, |y, _| y.wrapping_mul(y).wrapping_add(3)));
    calls(525).is_refused("more than 1048576 operations");
}
