//! Macros, conditionals, includes and encodings.

use bumpalo::Bump;

use super::*;
use crate::syntax::preprocess::Preprocessor;

/// The tokens that come out, with a space between each two.
fn expand_with(text: &str, others: &[(&str, &str)]) -> String {
    let (arena, mut sources, mut diagnostics) = (Bump::new(), Sources::default(), Vec::new());
    let mut includes = Memory(others);
    let mut preprocessor = Preprocessor::new(&arena, &mut includes, &mut sources, &mut diagnostics);
    let defines = [("GIVEN(x)".to_owned(), "x + 1".to_owned())];
    preprocessor.start(file("main", text), &Settings { defines: &defines, ..Settings::default() });
    let texts: Vec<_> = preprocessor.run().tokens.iter().map(|token| token.text).collect();
    assert_eq!(diagnostics, []);
    texts.join(" ").trim_end().to_owned()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(expand_with(text, &[]), *expected, "for {text}");
    }
}

#[test]
fn macros_expand_as_in_c() {
    check(&[
        ("GIVEN(2) GIVEN", "2 + 1 GIVEN"),
        ("#define A (x)\nA", "( x )"),
        ("#define A B a\n#define B A b\nA B", "A b a B a b"),
        ("#define F(x) [x]\nF(F((1, 2))) F()", "[ [ ( 1 , 2 ) ] ] [ ]"),
        ("#define F(x) x F\nF(1)(2)", "1 F ( 2 )"),
        ("#define G F\n#define F(x) -x\nG\n(3)", "- 3"),
        ("#define A 1 + \\\r\n 2 // c\nA lo\\\nng", "1 + 2 long"),
        ("#define A 1\n#undef A\nA", "A"),
        ("#define F(x) x\nF(\n#if 0\na\n#else\nb\n#endif\n)", "b"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
    ]);
}

#[test]
fn stringising_pasting_and_variadics() {
    check(&[
        ("#define N 1\n#define S(x) #x\n#define T(x) S(x)\nS(N  +\"a\") T(N)", r#""N +\"a\"" "1""#),
        ("#define N 4\n#define P(a, b) a##b\n#define Q(a, b) P(a, b)\nP(v, N) Q(v, N)", "vN v4"),
        ("#define P(a, b, c) x a##b##c\nP(,,) P(1,,3) P(,2 2,3)", "x x 13 x 2 23"),
        ("#define V(a, ...) a(__VA_ARGS__)\nV(f, 1, 2) V(g)", "f ( 1 , 2 ) g ( )"),
        ("#define V(a, ...) (a, ##__VA_ARGS__)\nV(1) V(1, 2)", "( 1 ) ( 1 , 2 )"),
        ("#define V(...) 0 __VA_OPT__(+ (__VA_ARGS__))\nV() V(1)", "0 0 + ( 1 )"),
    ]);
}

#[test]
fn conditions_are_integer_expressions() {
    let holds =
        |condition: &str| expand_with(&format!("#if {condition}\nyes\n#endif"), &[]) == "yes";
    for condition in ["GIVEN(1) == 2", "defined GIVEN && !defined(X)", "-1 < 0", "1 || 1 / 0"] {
        assert!(holds(condition), "{condition}");
    }
    for condition in ["UNKNOWN", "-1 < 0u", "7 / -2 != -3", "1 << 3 >> 4 ? true : false"] {
        assert!(!holds(condition), "{condition}");
    }
    check(&[("#if 0\n#if (\n#else\n'\n#endif\n#elif 1\na\n#elif 1 / 0\nb\n#else\nc\n#endif", "a")]);
}

#[test]
fn includes_lines_and_files() {
    let others = [("once.h", "#pragma once\n__FILE__"), ("a/b.h", "\n__LINE__")];
    let text =
        "#include \"once.h\"\n#include \"once.h\"\n#define B <a/b.h>\n#include B\n/*\n*/__LINE__";
    assert_eq!(expand_with(text, &others), "\"once.h\" 2 6");
    check(&[("#line 40 \"x\"\n__LINE__ __FILE__", "40 \"x\"")]);
}

#[test]
fn faulty_directives_are_located() {
    let text = "#error no  good\n#include \"x\"\n#else\n#what\n#define F(a) a\nF(1, 2)\n#if 1 +\n";
    assert_eq!(
        errors(text),
        [
            "1: #error no good",
            "2: no `x`",
            "3: `#else` without `#if`",
            "4: `#what` is not a directive",
            "6: `F` takes 1 argument, not 2",
            "7: expected an expression after this",
            "7: this conditional has no `#endif`",
        ]
    );
}

#[test]
fn runaway_text_is_refused() {
    let cycle = "#include \"h\"\n#include \"h\"";
    let (_, found) = parse_with(cycle, Settings::default(), &[("h", cycle)]);
    assert_eq!(found, ["1: includes nest more than 200 deep"]);

    let calls = |depth: usize| format!("{}a{}", "F(".repeat(depth), ")".repeat(depth));
    let doubling = format!("#define P(x) x##x\n#define F(x) P(x)\n{}", calls(40));
    assert_eq!(errors(&doubling), ["3: the text expands to more than 4194304 tokens"]);
    let nested = format!("#define F(x) x\n{}", calls(300));
    assert_eq!(errors(&nested), ["2: macro calls nest more than 256 deep"]);
}

#[test]
fn files_decode_as_they_were_saved() {
    let decoded = |bytes: &[u8]| File::decode(String::new(), bytes).text;
    for bytes in
        [&b"\xEF\xBB\xBFa\xC3\xA9"[..], b"a\xE9", b"\xFF\xFEa\0\xE9\0", b"\xFE\xFF\0a\0\xE9"]
    {
        assert_eq!(decoded(bytes), "aé");
    }
}
