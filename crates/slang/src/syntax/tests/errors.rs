//! Recovery from errors, and the limits on nesting.

use super::*;

#[test]
fn every_error_is_reported_once() {
    let text = "int a = 1 +;
        void f(int) {
            int b = 2
            if (b ==) { g(1 2); }
            for (int i = 0; i < ; i++) { h(]); }
            return 09;
        }
        struct S { int 3; float ok; };
        }
        int c = `1;";
    assert_eq!(
        errors(text),
        [
            "10: unexpected character ```",
            "1: expected an expression, found `;`",
            "3: expected `;`",
            "4: expected an expression, found `)`",
            "4: expected `,` or `)`, found `2`",
            "5: expected an expression, found `;`",
            "5: expected an expression, found `]`",
            "6: `09` is not a valid number",
            "8: expected a name, found `3`",
            "9: expected a type, found `}`",
        ]
    );
}

#[test]
fn a_variable_outlives_its_faulty_value() {
    let (unit, errors) = parse_with("int a = (1 +), b = 2;", Settings::default(), &[]);
    assert_eq!((unit.decls.len(), errors.len()), (2, 1));
}

#[test]
fn unclosed_things_are_reported_where_they_open() {
    assert_eq!(errors("\nvoid f() {\n\n"), ["2: this `{` has no `}`"]);
    assert_eq!(errors("\n/* a\n\n"), ["2: this comment has no `*/`"]);
    assert_eq!(errors("int a = \"b;\n;")[0], "1: this string has no closing quote");
}

#[test]
fn deep_nesting_is_one_error() {
    let openers = ["(", "{", "-", "a = ", "a ? b : ", "if (a) ", "a[", "(int)", "() => ", "x: "];
    for opener in openers.into_iter().chain(["struct S {", "const A<", "expand ", "a ?? "]) {
        let found = errors(&format!("void f() {{ {} 1; }}", opener.repeat(5000)));
        assert_eq!(found, ["1: this nests more than 256 levels deep"], "for {opener}");
    }
}

#[test]
fn long_chains_are_fine_up_to_their_limit() {
    for (first, link) in [("a", " + a"), ("a", ".b"), ("if (a) b", "; else if (a) b")] {
        let chain =
            |links: usize| errors(&format!("void f() {{ {first}{}; }}", link.repeat(links)));
        assert_eq!(chain(1900), [""; 0]);
        assert_eq!(chain(2100), ["1: this chain has more than 2000 links"]);
    }
    let stacked = format!("int a = ((a{0}){0}){0};", " + a".repeat(900));
    assert_eq!(errors(&stacked), ["1: this chain has more than 2000 links"]);
}

#[test]
fn every_prefix_of_a_program_parses_to_an_end() {
    let text =
        "#define M(x) x\n[a(1)] struct S<T : I> : J { property int p { get { return M(1); } } }
        func f(a : A<B<int>>) -> int { switch (a) { case 'é': do { g(\"\\n\"); } catch { } } }";
    let faulty = text.char_indices().filter(|&(at, _)| !errors(&text[..at]).is_empty());
    assert!(faulty.count() > text.len() / 2);
    assert_eq!(errors(text), [""; 0]);
}
