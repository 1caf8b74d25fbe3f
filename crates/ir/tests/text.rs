//! The text form parses back, and the verifier refuses what breaks each rule.

use raddle_ir::{Uses, parse, rewrite, verify};

const EVERY_FORM: &str = r#"stage mid
kernel @main group 64 2 1 wave 8
global @y = buffer 0 writable
global @n = uniform 8 4
global @table = constant "01ff"
global @tile = shared 64
message "Print" "x = %d\n" "I32"

func @main() {
  %0: i32 = thread.global_x
  %1: f32 = loop ^0 0:i32, 1e-10:f32 { |%2: i32, %3: f32|
    %4: bool = ult %2, %0
    if ^1 %4 { break ^1 } { break ^0 %3 }
    %5: i32 = add %2, -1:i32
    %6: f32, %7: bool = call @twice %3
    continue ^0 %5, %6
  }
  switch ^2 %0, 3:i32 {
    print.0 %0
    break ^2
  } { break ^2 }
  %8: view<([f32, 3], matrix<f16, 2, 3, column>)> = view @y
  %9: ptr<([f32, 3], matrix<f16, 2, 3, column>)> = element %8, %0
  %10: ptr<[f32, 3]> = field.0 %9
  store.coherent %10, zero:[f32, 3]
  %11: f32x2 = fadd <0.5 0x7fc00000>:f32x2, unwritten:f32x2
  return
}

func @twice(%0: f32) -> f32, bool noinline {
  %1: f32 = fadd %0, %0
  return %1, true
}
"#;

#[test]
fn printed_text_is_what_was_parsed() {
    let module = parse(EVERY_FORM).unwrap();
    assert_eq!(verify(&module), Ok(()));
    assert_eq!(module.to_string(), EVERY_FORM);
}

#[test]
fn an_error_in_a_launched_kernel_has_its_line_in_the_whole_text() {
    let text = "func @host() { return }\nlaunches\nfunc @kernel() {\n  leap\n}";
    assert_eq!(parse(text).unwrap_err().line, 4);
}

#[test]
fn a_rewrite_that_does_nothing_changes_nothing() {
    let mut module = parse(EVERY_FORM).unwrap();
    module.functions.values_mut().for_each(|function| *function = rewrite(function, &mut ()));
    assert_eq!(module.to_string(), EVERY_FORM);
}

#[test]
fn the_census_counts_each_operand() {
    let module = parse(EVERY_FORM).unwrap();
    let twice = module.functions.values().nth(1).unwrap();
    assert_eq!(Uses::of(twice).count(twice.params(twice.body())[0]), 2);
}

#[test]
fn text_cut_short_anywhere_is_an_error_or_a_module() {
    let errors = (0..EVERY_FORM.len()).filter(|&end| parse(&EVERY_FORM[..end]).is_err());
    assert_eq!(errors.count(), EVERY_FORM.len() - 1);
    let deep = format!("func @f(%a: {}", "ptr<".repeat(100_000));
    assert!(parse(&deep).unwrap_err().problem.contains("nesting"));
}

#[test]
fn the_verifier_names_each_broken_rule() {
    for (body, problem) in [
        ("%a: i32 = add 1:i32, 1:i64; return", "breaks its type rule"),
        ("%a: i32 = thread.lane", "has no exit"),
        ("block ^a { %x: i32 = thread.lane; break ^a }; %y: i32 = clz %x; return", "out of scope"),
        ("block ^a { break ^a }; break ^a", "outside what it leaves"),
        ("%x: i32 = block ^a { break ^a true }; return", "wrong results"),
        ("block ^a { break ^a }; block ^a { break ^a }; return", "a second time"),
        ("loop ^a { block ^b { continue ^a }; break ^a }; return", "does not end its loop"),
        ("if ^a true { break ^a }; return", "wrong regions"),
        ("switch ^a 1:i8, 2:i8, 2:i8 { break ^a } { break ^a } { break ^a }; return", "operands"),
        ("call @f; return", "is recursive"),
        ("return 1:i32", "wrong results"),
        ("%a: () = construct; return", "not legal in this stage"),
        ("%a: () = select true, zero:(), zero:(); return", "outlived its stage"),
        ("write @x, 0:i32, true, 1:i8; return", "read-only"),
        ("print.0; return", "names no message"),
    ] {
        let text = format!("stage low\nglobal @x = buffer 0\nfunc @f() {{ {body} }}");
        let faults = verify(&parse(&text).unwrap()).unwrap_err();
        assert!(faults[0].problem.contains(problem), "{body}: {faults:?}");
    }
}

const HOST_CODE: &str = r#"stage mid
host @main
global @x = buffer 0

func @main() {
  %0: array<f32, 1, i32> = wrap @x, 0:i32, 8:i32
  %1: f32 = reduce.commutative 8:i32, 0.0:f32 { |%2: i32|
    %3: f32 = index %0, %2
    yield %3
  } { |%4: f32, %5: f32|
    %6: f32 = fadd %4, %5
    yield %6
  }
  %7: mem<device> = allocate.4 8:i32
  launch.0 1:i32, 1:i32, 1:i32, %1, %7
  output.0 %7, 8:i32
  return
}

launches
stage mid
kernel @fill group 64 1 1

func @fill() {
  return
}
"#;

#[test]
fn host_code_and_its_kernels_parse_back() {
    let module = parse(HOST_CODE).unwrap();
    assert_eq!(verify(&module), Ok(()));
    assert_eq!(module.to_string(), HOST_CODE);
}

#[test]
fn the_verifier_checks_array_operations() {
    for (right, wrong, problem) in [
        ("yield %3", "yield 1:i32", "does not fit its regions"),
        ("yield %6", "return", "does not fit its regions"),
        ("index %0, %2", "index %0, 0:i64", "breaks its type rule"),
        ("launch.0", "launch.1", "names no kernel"),
        ("output.0 %7, 8:i32\n  return", "yield", "ends no array's region"),
    ] {
        let faults = verify(&parse(&HOST_CODE.replace(right, wrong)).unwrap()).unwrap_err();
        assert!(faults[0].problem.contains(problem), "{wrong}: {faults:?}");
    }
}
