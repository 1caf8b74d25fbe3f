//! Counts what array programs become: their launches, their loops and their allocations.

use raddle::{Cpu, DeviceKind, Form, Module, Options};

fn module(source: &str) -> Module {
    let prelude =
        "import arrays; typealias Vector = NDArray<float, 1>; typealias Grid = NDArray<float, 2>;";
    Module::from_source("test.slang", format!("{prelude}\n{source}"), Options::default())
}

fn cpu() -> Cpu {
    Cpu::named("x86-64-v3").unwrap()
}

fn ir(module: &Module, after: Option<&str>) -> String {
    String::from_utf8(module.emit(None, DeviceKind::Cpu, cpu(), Form::Ir { after }).unwrap())
        .unwrap()
}

/// The launches, the allocations, and how many of those are in a loop.
fn counts(source: &str) -> Vec<usize> {
    let summary = module(source).explain(None, cpu()).unwrap().summary;
    summary.split(' ').filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn a_chain_allocates_only_its_result() {
    let chain = "export Vector f(Vector x, Vector y) { let d = x - y; return sqrt(d * d + 1.0) * exp(d) / y; }";
    assert_eq!(counts(chain), [1, 1, 0]);
    let views = "export Grid f(Grid a) { return reshape(reverse(a.slice(1, -1)), 4, -1) * 2.0; }";
    assert_eq!(counts(views), [1, 1, 0]);
}

#[test]
fn an_array_that_is_read_twice_at_each_link_does_not_grow_the_code() {
    let source = format!(
        "export Vector f(Vector x, Vector y) {{ {} return x; }}",
        "x = x * y + x;".repeat(40)
    );
    assert_eq!(counts(&source), [1, 1, 0]);
    assert_eq!(ir(&module(&source), Some("fuse")).matches("fmul").count(), 40);
}

#[test]
fn producers_fuse_into_reductions_and_siblings_share_a_loop() {
    assert_eq!(
        counts("export Vector f(Vector x) { let e = exp(x - max(x)); return e / sum(e); }")[0],
        3
    );
    assert_eq!(counts("export float f(Grid a, Grid b) { return sum(exp(a * b) + a); }")[0], 1);
    let moments =
        "export float f(Vector x) { let m = sum(x) / x.size(); return sum(x * x) - m + max(x); }";
    assert_eq!(counts(moments)[0], 1);
    let pair = "export void f(Vector x, out Vector a, out Vector b) { let s = sin(x); a = s + x; b = s - x; }";
    assert_eq!(counts(pair), [1, 2, 0]);
}

#[test]
fn costly_work_is_not_repeated() {
    let outer = "export Grid f(Vector x) { let s = sin(x); return expandDims(s, 1) * s; }";
    assert_eq!(counts(outer), [2, 2, 0]);
    let cheap = "export Grid f(Vector x) { let s = x + 1.0; return expandDims(s, 1) * s; }";
    assert_eq!(counts(cheap), [1, 1, 0]);
    let invariant =
        "export Vector f(Vector x) { return tabulate(x.size(), (int i) => x[i] / sum(x)); }";
    assert_eq!(counts(invariant)[0], 2);
    let by_row = "export Grid f(Grid a) { return tabulate(2000, 9, (int i, int j) => a[i, j] / max(a.row(i))); }";
    assert_eq!(counts(by_row)[1], 2);
    assert_eq!(counts("export Vector f(Vector x) { return stored(x + 1.0) * 2.0; }"), [2, 2, 0]);
}

#[test]
fn allocations_leave_loops() {
    let repeated = |body: &str| {
        counts(&format!(
            "export Vector f(Vector x, Vector v, int n) {{ for (int i = 0; i < n; i++) {{ {body} }} return x; }}"
        ))
    };
    assert_eq!(repeated("x = x * 0.5;"), [1, 2, 0]);
    assert_eq!(repeated("v = v - x; x = x + v;"), [2, 4, 0]);
    assert_eq!(repeated("x = x / sum(x);"), [2, 3, 0]);
    assert_eq!(repeated("x = concat(x, v);"), [1, 1, 1]);
}

#[test]
fn one_body_is_the_same_in_a_script_a_standalone_function_and_an_export() {
    let body = "let e = exp(astype<float>(iota(n))); let total = sum(e); printf(\"%f\", max(cumsum(e / total)));";
    let kinds = [
        format!("uniform int n; {body}"),
        format!("[noinline] void g(int n) {{ {body} }} export void f(int n) {{ g(n); }}"),
        format!("export void f(int n) {{ {body} }}"),
    ];
    let [script, standalone, exported] = kinds.map(|source| {
        let module = module(&source);
        let table = module.pass_times(None, DeviceKind::Cpu, cpu()).unwrap();
        let passes: Vec<String> =
            table.lines().filter_map(|row| row.split(' ').next().map(String::from)).collect();
        // Each kernel's code, without the lines that have the name of its function.
        let text = ir(&module, None);
        let kernels = text
            .split_once("\nlaunches\n")
            .unwrap()
            .1
            .lines()
            .filter(|line| !line.contains(".parallel"));
        (
            passes,
            kernels.map(String::from).collect::<Vec<_>>(),
            text.matches("launch.").count(),
            text.contains("call @g"),
        )
    });
    assert_eq!((script.2, script.3, standalone.3), (4, false, true));
    assert_eq!(script, exported);
    assert_eq!((script.0, script.1), (standalone.0, standalone.1));
}

#[test]
fn rows_that_make_the_same_reads_share_a_loop() {
    let reads = |element: &str| {
        let source = format!(
            "export Grid f(Grid a, Grid b) {{ return tabulate(a.size(0), b.size(1), (int i, int j) => {element}); }}"
        );
        ir(&module(&source), Some("tiles")).matches("= index ").count()
    };
    assert_eq!(reads("sum(a.row(i) * b.column(j))"), 8 + 1);
    assert_eq!(reads("sum(tabulate(i, (int k) => a[i, k] * b[k, j]))"), 2);
}

#[test]
fn a_scan_along_the_last_axis_transposes_nothing() {
    assert_eq!(counts("export Grid f(Grid a) { return cumsum(a, 1); }"), [2, 2, 0]);
}

#[test]
fn a_few_long_reductions_are_cut_into_runs() {
    let sums = |shape: &str| {
        counts(&format!(
            "export Vector f(Vector x) {{ return sum(stored(reshape(x, {shape})), 0); }}"
        ))[0]
    };
    assert_eq!([sums("100000, 4"), sums("100, 4"), sums("100000, 4000")], [3, 2, 2]);
}

#[test]
fn a_mismatch_names_its_own_line() {
    let source = "export Vector f(Vector a, Vector b) {\nlet fits = a + a;\nreturn fits + b; }";
    let kernel = module(source).kernel(None, &raddle::Device::cpu().unwrap()).unwrap();
    let mut arguments = kernel.arguments().unwrap();
    arguments.zeros("a", &[2]).unwrap();
    arguments.zeros("b", &[3]).unwrap();
    let error = kernel.call(&mut arguments, &mut Vec::new()).unwrap_err().to_string();
    assert!(error.contains("(2) and (3)") && error.contains("test.slang:4:"), "{error}");
}
