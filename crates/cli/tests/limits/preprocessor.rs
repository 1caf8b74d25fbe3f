//! Files, tokens, macros and includes.

use crate::{Program, lines, nested};

#[test]
fn size_of_a_file() {
    let padded = |bytes: usize| Program::slang(&" ".repeat(bytes), "");
    padded((64 << 20) - 200).prints(1);
    assert!(
        padded(64 << 20).complaint("check", "").contains("`a.slang`: it is larger than 64 MiB")
    );
}

#[test]
fn tokens() {
    let skipped = |count: usize| format!("#if 0\n{}\n#endif", ";;;;;;;;\n".repeat(count / 8));
    Program::slang(&skipped(4_190_000), "").prints(1);
    Program::slang(&skipped(4_200_000), "").is_refused("more than 4194304 tokens");
}

#[test]
fn all_modules_share_the_tokens() {
    let header = format!("/*{}*/", " ".repeat(1 << 20));
    let module = "#include \"h\"\n".repeat(200);
    let program = Program::slang("import b; import c;", "").with("h", header);
    program.with("b.slang", &module).with("c.slang", &module).is_refused("more than 4194304");
}

#[test]
fn macros_that_double() {
    let doubling = |first: &str, levels| {
        format!("#define A0 {first}\n") + &lines(levels, |a, b| format!("#define A{b} A{a} A{a}"))
    };
    Program::slang(&doubling("x++;", 10), "A10").prints(1025);
    Program::slang(&doubling("x++;", 40), "A40").is_refused("more than 4194304 tokens");
    let string = format!("\"{}\"", "a".repeat(100_000));
    Program::slang(&doubling(&string, 16), "printf(A16);").is_refused("more than 4194304 tokens");
}

#[test]
fn macro_calls_in_arguments() {
    let calls = |depth| {
        Program::slang(
            "#define F(a) a + 1",
            &nested(1, ["x = ", &nested(depth, ["F(", "x", ")"]), ";"]),
        )
    };
    calls(256).prints(257);
    calls(257).is_refused("macro calls nest more than 256 deep");
}

#[test]
fn parameters_of_a_macro() {
    let list = |count: usize| (0..count).map(|n| format!("p{n}")).collect::<Vec<_>>().join(",");
    let definition = |count| format!("#define F({}) p255", list(count));
    Program::slang(&definition(256), &format!("x = F({}7);", ",".repeat(255))).prints(7);
    Program::slang(&definition(257), "").is_refused("at most 256 parameters");
}

#[test]
fn depth_of_includes_and_imports() {
    type Link = fn(usize) -> String;
    let forms: [(Link, _); 2] = [
        (|n| format!("#include \"m{n}.slang\""), "includes nest more than 200 deep"),
        (|n| format!("__exported import m{n};"), "imports are more than 200 deep"),
    ];
    for (link, reason) in forms {
        let chain = |depth: usize| {
            let first = Program::slang(&link(1), "x = last;");
            let links =
                (1..depth).fold(first, |all, n| all.with(&format!("m{n}.slang"), link(n + 1)));
            links.with(&format!("m{depth}.slang"), "static const int last = 7;")
        };
        chain(200).prints(7);
        chain(201).is_refused(reason);
    }
}

#[test]
fn only_the_first_messages_are_shown() {
    let (syntax, names) = ("x = = ;".repeat(20_000), lines(20_000, |n, _| format!("x = v{n};")));
    let warnings = lines(500, |n, _| format!("#warning {n}"));
    for statements in [syntax, names] {
        let complaint = Program::slang(&warnings, &statements).complaint("check", "");
        let count = |start| complaint.lines().filter(|line| line.starts_with(start)).count();
        assert_eq!((count("warning"), count("error")), (50, 50));
        assert!(complaint.contains("only the first 100 messages are shown"));
    }
}

#[test]
fn a_long_name_is_not_compared_with_others() {
    let name = "a".repeat(100_000);
    Program::slang("", &format!("int {name}b; x = {name}c;")).is_refused("is not defined");
}
