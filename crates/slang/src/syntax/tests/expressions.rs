//! Precedence, literals, and the ambiguities of `<`, `(` and `*`.

use super::*;
use crate::syntax::ast::{FloatWidth, IntWidth};
use crate::syntax::literal::number;

#[track_caller]
fn check(context: &str, cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        assert_eq!(expression(context, text), *tree, "for {text}");
    }
}

#[test]
fn operators_bind_as_in_c() {
    check(
        "",
        &[
            ("a - b - c * d", "((a - b) - (c * d))"),
            ("a | b ^ c & d == e << 1", "(a | (b ^ (c & (d == (e << 1)))))"),
            ("a = b >>= c >> 1 >= d", "(a = (b >>= ((c >> 1) >= d)))"),
            ("a ? b : c ? d : e", "(a ? b : (c ? d : e))"),
            ("-a++ + *p->q", "((Negate (PostIncrement a)) + (Deref (Deref p).q))"),
            ("a is T && b", "((a is T) && b)"),
            ("a ?? b ?? c", "(a ?? (b ?? c))"),
            ("f(expand (each a) + 1)", "f((expand ((each a) + 1)))"),
            ("f((int x, y : int) => x + y, 1)", "f((lambda of 2), 1)"),
        ],
    );
}

#[test]
fn angle_brackets_are_arguments_or_comparisons() {
    check(
        "int i;",
        &[
            ("f<int, 3>(x)", "f«int, 3»(x)"),
            ("A<B<C<int>>>::x", "A«B«C«int»»».x"),
            ("A<N + 1, (N > 2)>.x", "A«(N + 1), (N > 2)».x"),
            ("f<int*, float[]>(p)", "f«int*, float[]»(p)"),
            ("a < b && c > (d)", "((a < b) && (c > d))"),
            ("f(a < b, c > d)", "f((a < b), (c > d))"),
            ("f(a < 0, c > -1)", "f((a < 0), (c > (Negate 1)))"),
            ("f(i < b, c > (d))", "f((i < b), (c > d))"),
            ("f(v.x < b, c > (d))", "f((v.x < b), (c > d))"),
            ("a < n >> 1", "(a < (n >> 1))"),
        ],
    );
}

#[test]
fn parentheses_are_casts_or_groups() {
    check(
        "int i; typedef float Real;",
        &[
            ("(float3)-a * b", "((cast float3 (Negate a)) * b)"),
            ("(Real)+a", "(cast Real (Plus a))"),
            ("(unknown) - a", "(unknown - a)"),
            ("(i) * a", "(i * a)"),
            ("(Unknown)(a).x", "(cast Unknown a.x)"),
            ("(unsigned int)1", "(cast uint 1)"),
            ("(int*)&a", "(cast int* (AddressOf a))"),
            ("(vector<int, 2>)-a", "(cast vector«int, 2» (Negate a))"),
            ("(int[2])a", "(cast int[2] a)"),
            ("(a * b) - c", "((a * b) - c)"),
            ("(a) is T", "(a is T)"),
            ("sizeof(int*) * 2", "(SizeOf(int*) * 2)"),
        ],
    );
}

#[test]
fn a_list_in_parentheses_is_a_tuple_from_2026_on() {
    check("", &[("(a, b)", "(comma a, b)")]);
    check("#language slang 2026", &[("(a, b)", "(tuple a, b)")]);
}

#[test]
fn literals_have_their_values() {
    check(
        "",
        &[
            ("0x1e+2", "(30 + 2)"),
            ("017 + 0b101", "(15 + 5)"),
            ("1.e2f + .5h + 1e-1", "((100.0 + 0.5) + 0.1)"),
            ("0x1.8p-1 + 0x1p-1074", "(0.75 + 5e-324)"),
            ("1.#INF", "inf"),
            ("1.xx + 2.0.xxx", "(1.xx + 2.0.xxx)"),
            (r"'\n' + 'a'", "(10 + 97)"),
            (r#""a\x41\"" R"x(\)")x""#, r#""aA\"\\)\"""#),
        ],
    );
    let Ok(ExprKind::Int(int)) = number("0xFFuLL") else { panic!("not an integer") };
    assert!(int.is_unsigned && int.width == IntWidth::LongLong && !int.is_decimal);
    let Ok(ExprKind::Float(float)) = number("2.5lf") else { panic!("not a float") };
    assert_eq!(float.width, FloatWidth::Double);
}
