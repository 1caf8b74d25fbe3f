//! Declarations and statements.

use super::*;
use crate::syntax::ast::{Decl, Function, Keyword};
use crate::syntax::parse_library;

/// The name of a declaration with its type or members.
fn outline(decl: &Decl) -> String {
    let members = |decls: &[Decl]| decls.iter().map(outline).collect::<Vec<_>>().join("; ");
    let name = decl.name.name;
    match &decl.kind {
        DeclKind::Var(var) => format!("{name}: {}", var.ty.as_ref().map_or("_".into(), show)),
        DeclKind::Alias { target, .. } => format!("{name} = {}", show(target)),
        DeclKind::Function(function) | DeclKind::Constructor(function) => {
            let params: Vec<_> = function.params.iter().map(|param| show(&param.ty)).collect();
            format!("{name}({})", params.join(", "))
        }
        DeclKind::Struct(body) | DeclKind::Interface(body) | DeclKind::Extension { body, .. } => {
            format!("{name} {{{}}}", members(&body.members))
        }
        DeclKind::Namespace(decls) | DeclKind::ConstantBuffer(decls) => {
            format!("{name} {{{}}}", members(decls))
        }
        DeclKind::Property(property) | DeclKind::Subscript(property) => {
            format!("{name} with {}", property.accessors.len())
        }
        DeclKind::Import(module) => format!("import {}", module.path),
        _ => name.to_string(),
    }
}

#[track_caller]
fn check(language: Language, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let outlines: Vec<_> = valid(language, text).decls.iter().map(outline).collect();
        assert_eq!(outlines.join("; "), *expected);
    }
}

#[test]
fn slang_declarations() {
    check(
        Language::Slang,
        &[
            ("int a[2][3], b; int[2] c[3];", "a: int[3][2]; b: int; c: int[2][3]"),
            (
                "int *p, *q; let x = 1; var y : A<B<int>>= z;",
                "p: int*; q: int*; x: _; y: A«B«int»»",
            ),
            ("struct S { int x; } s; struct T {} S t;", "S {x: int}; s: S; T {}; t: S"),
            ("typedef float A[2]; typealias B<T> = T;", "A = float[2]; B = T"),
            ("func f<T>(a : T, out b : int) throws E -> T where T : I, J;", "f(T, int)"),
            ("S operator>>(S a, S b); S operator()();", "operator>>(S, S); operator()()"),
            ("interface I { property int x { get; set; } __init(); }", "I {x with 2; __init()}"),
            (
                "extension<T> A<T> : I { __subscript(int i) -> T; }",
                "extension {__subscript with 0}",
            ),
            ("namespace a.b { enum E { X = 1, } } import c.d;", "a {b {E}}; import c/d"),
            ("cbuffer C : register(b0) { float x : packoffset(c0.y); }", "C {x: float}"),
            ("struct point {} void f(point p, linear float sample);", "point {}; f(point, float)"),
        ],
    );
}

#[test]
fn hlsl_declarations() {
    check(
        Language::Hlsl,
        &[
            ("template<typename T, int N = 2> T f(T a[N]);", "f(T[N])"),
            (
                "struct S { S(int x) {} int operator[](int i) {} };",
                "S {__init(int); __subscript with 1}",
            ),
            ("unsigned int2 a; unsigned b; long long c;", "a: uint2; b: uint; c: int64_t"),
            ("using V = vector<float, 2>; void f(void);", "V = vector«float, 2»; f()"),
        ],
    );
}

#[test]
fn generic_parameters_and_constraints() {
    let text =
        "[a::b(1)] static void f<T : I, let N : int, uint M = 2, each U>() where optional T : J;";
    let decl = &valid(Language::Slang, text).decls[0];
    assert!(decl.modifiers.has(Keyword::Static) && decl.modifiers.attribute("A_B").is_some());
    let generics = decl.generics.as_ref().unwrap();
    let shapes: Vec<_> = generics.params.iter().map(|p| (p.ty.is_some(), p.is_pack)).collect();
    assert_eq!(shapes, [(false, false), (true, false), (true, false), (false, true)]);
    let optional: Vec<_> = generics.constraints.iter().map(|c| c.is_optional).collect();
    assert_eq!(optional, [false, true]);
}

#[test]
fn statements_are_declarations_or_expressions() {
    let is_declaration = |text| matches!(statements("int v;", text)[0].kind, StmtKind::Decls(_));
    for text in ["T x;", "T* p = q;", "A<B>.C[2] x;", "const T x = 1;", "struct L {};"] {
        assert!(is_declaration(text), "{text}");
    }
    for text in ["v * x;", "a[i] = b;", "f<T>(x);", "sample = 1;", "a < b;", "expand f(each x);"] {
        assert!(!is_declaration(text), "{text}");
    }
}

#[test]
fn cases_are_grouped_by_their_labels() {
    let body = "switch (x) { case 1: case E::A: f(); break; default: }";
    let StmtKind::Switch { cases, .. } = &statements("", body)[0].kind else { panic!("no switch") };
    let sizes: Vec<_> = cases.iter().map(|case| (case.labels.len(), case.body.len())).collect();
    assert_eq!(sizes, [(2, 2), (1, 0)]);
}

#[test]
fn a_script_keeps_the_order_of_its_statements() {
    let unit = valid(Language::Slang, "int f() {} f(); let x = f(); for (;;) {} void g() {}");
    let [_, _, script] = &unit.decls[..] else { panic!("the script is the third function") };
    let DeclKind::Function(Function { body: Some(body), .. }) = &script.kind else {
        panic!("it has a body")
    };
    let kinds: Vec<_> =
        body.block().stmts.iter().map(|stmt| matches!(stmt.kind, StmtKind::Decls(_))).collect();
    assert_eq!(kinds, [false, true, false]);
}

#[test]
fn library_functions_are_parsed_on_demand() {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let text = "int f() { { a; } // }\n b; }\nint g() { 1 +; } struct S { int h() {} }\n[a(1)] A<B> i<T : I<T>>();";
    let unit = parse_library("library", text, &mut sources, &mut diagnostics);
    assert_eq!(diagnostics, []);
    let body = |index: usize| match &unit.deferred[index].parse().0[0].kind {
        DeclKind::Function(function) => function.body.as_ref().unwrap(),
        other => panic!("{other:?} is not a function"),
    };
    let names: Vec<_> = unit.deferred.iter().map(|function| function.name.as_str()).collect();
    assert_eq!((names, outline(&unit.decls[0])), (vec!["f", "g", "i"], "S {h()}".into()));
    assert_eq!(body(0).block().stmts.len(), 2);
    assert_eq!(sources.locate(body(1).late_errors()[0].span).unwrap().to_string(), "library:3:14");
}
