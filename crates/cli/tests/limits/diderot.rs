//! The limits of Diderot's front end.

use std::fs::File;

use crate::{Program, lines, nested};

/// The statements can change `x`, which is 1 at first and is then printed.
fn diderot(globals: &str, statements: &str) -> Program {
    let update = format!("update {{\n{statements}\nprint(int(x)); stabilize; }}");
    let strand = format!("strand S(int i) {{ output real x = i;\n{update} }}");
    let create = "create_array { S(i) | i in 1..1 }";
    Program::new("a.diderot", &format!("#version 2.0\n{globals}\n{strand}\n{create}"))
}

#[test]
fn tokens() {
    let empty = |count: usize| diderot(&format!("int n = 1{}", ";\n".repeat(count)), "");
    empty((1 << 20) - 100).prints(1);
    empty(1 << 20).is_refused("more than 1048576 tokens");
}

#[test]
fn nesting() {
    let sum = |links| diderot("", &format!("x = x{};", " + x".repeat(links)));
    let branches = |depth| diderot("", &nested(depth, ["if (x > 0) ", "x = 7;", ""]));
    sum(990).prints(991);
    branches(990).prints(7);
    for program in [sum(1001), branches(1001), branches(100_000)] {
        program.is_refused("more than 1000 levels");
    }
}

#[test]
fn numbers_in_a_value() {
    let matrix = |size: usize| diderot("", &format!("x = trace(x * identity[{size}]);"));
    matrix(64).prints(64);
    matrix(65).is_refused("more than 4096 numbers");
}

#[test]
fn fields_and_tensors_that_grow() {
    let fields = lines(40, |a, b| format!("field#1(1)[] F{b} = F{a} ∘ F{a};"));
    let composed = diderot(&format!("field#1(1)[] F0(p) = sin(p);\n{fields}"), "x = F40(x);");
    let products =
        format!("tensor[64,64] m = x * identity[64]; {} x = |m|;", "m = m • m;".repeat(100));
    for program in [composed, diderot("", &products)] {
        program.is_refused("too large or too deep");
    }
}

#[test]
fn numbers_in_an_image() {
    let program = diderot("input image(3)[] a; field#0(3)[] F = tent ⊛ a;", "x = F([x, x, x]);");
    let header = "NRRD0005\ntype: uchar\ndimension: 3\nsizes: 2048 1024 1025\nencoding: raw\n\n";
    let program = program.with("a.nrrd", header);
    let file = File::options().append(true).open(program.folder.path().join("a.nrrd"));
    file.unwrap().set_len(3 << 30).unwrap();
    let complaint = program.complaint("run", "--in a=a.nrrd");
    assert!(complaint.contains("2^31"), "{complaint}");
}

#[test]
fn numbers_in_the_strands_state() {
    let strand = "strand S(int i) { output mat4 m = i * identity[4]; update { m = m • m; } }";
    let source = format!("#version 2.0\n{strand}\ncreate_array {{ S(i) | i in 0..200000000 }}");
    let complaint = Program::new("a.diderot", &source).complaint("run", "");
    assert!(complaint.contains("2^31"), "{complaint}");
}

#[test]
fn numbers_in_sequences() {
    let global = diderot("input int n = 1100000000; int[] s = 0..n;", "x = s[i];");
    let in_strand = diderot("input int n = 1100000000;", "int[] s = 0..n; x = (s @ i)[i];");
    for program in [global, in_strand] {
        assert!(program.complaint("run", "").contains("more than 2^30 numbers"));
    }
}
