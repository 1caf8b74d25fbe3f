//! Mistakes, what is said of them, and what they leave alone.

use std::fs;
use std::process::Stdio;

use raddle::formats::{Header, Scalar};

use crate::{Folder, SAXPY};

const GOOD: &str = "run a.slang --set x=[1,2] --zeros y=2 --set factor=3";

#[test]
fn wrong_usage_has_status_2() {
    let folder = Folder::with(SAXPY);
    for (options, complaint) in [
        ("--device gpu", "possible values"),
        ("--groups 1,2,3,4", "at most three axes"),
        ("--groups 1 --threads 1", "cannot be used with"),
        ("--zeros z=-1", "not a whole number"),
        ("--set z=[1,", "not JSON"),
        ("--in z", "expected a name"),
        ("--repeat 0", "--repeat"),
        ("--workers 0", "--workers"),
        ("--gang 3", "--gang"),
        ("--cpu pentium", "x86-64-v3"),
        ("--format y=rgba9", "unknown format"),
    ] {
        folder.fails(&format!("{GOOD} {options}"), 2, complaint);
    }
}

#[test]
fn wrong_input_has_status_1_and_touches_no_output() {
    let folder = Folder::with(SAXPY);
    folder.write("old.bin", "precious");
    folder.write("odd.bin", [0; 7]);
    folder.save("doubles.npy", Header::new(Scalar::F64, [1]), &[0; 8]);
    let with_y = "run a.slang --zeros y=2 --out y=old.bin";
    for (options, complaint) in [
        ("--set factor=1", "give it `--in x=FILE` or `--zeros x=SHAPE`"),
        ("--set x=[1]", "give it `--set factor=VALUE`"),
        ("--set factro=1", "did you mean `factor`?"),
        ("--set factor=[1,2]", "a list of 2 is not a value of type float32"),
        ("--set factor=1e39", "not a value of type float32"),
        ("--set factor=1 --set factor=2", "given a value twice"),
        ("--set y=[1]", "given a value twice"),
        ("--zeros factor=1", "not a buffer"),
        ("--in x=doubles.npy", "astype(\"float32\")"),
        ("--in x=odd.bin", "7 bytes are not a whole number of its 4-byte elements"),
        ("--in x=missing.npy", "cannot read `missing.npy`"),
        ("--in x=a.slang", "cannot tell the format"),
        ("--zeros x=99999999999x99999999999", "cannot allocate"),
        ("--zero-unbound --entry mian", "`main`"),
        ("--zero-unbound --groups 1073741824", "the launch is too large"),
        ("--zero-unbound --out y=y.png", "an image needs a height and a width"),
        ("--zero-unbound --out x=nowhere/x.npy", "its folder does not exist"),
        ("--zero-unbound --out x=old.bin", "two outputs"),
        ("--zero-unbound --print z", "no parameter is named `z`"),
        ("--zero-unbound --format y=r8unorm", "only a texture or a typed buffer"),
    ] {
        folder.fails(&format!("{with_y} {options}"), 1, complaint);
    }
    folder.fails("run missing.slang", 1, "cannot read `missing.slang`");
    assert_eq!(fs::read(folder.path("old.bin")).unwrap(), b"precious");
}

#[test]
fn a_faulty_launch_writes_nothing() {
    let folder = Folder::with(SAXPY);
    let past_the_end = format!("{GOOD} --device check --out y=y.npy --timing t.json");
    folder.fails(&past_the_end, 1, "a.slang:5");
    assert!(!folder.path("y.npy").exists() && !folder.path("t.json").exists());
    assert_eq!(
        folder.succeeds(&format!("{past_the_end} --allow bounds --print y")),
        "[3.0, 6.0]\n"
    );
}

#[test]
fn several_entry_points_need_a_name() {
    let folder = Folder::with(
        "[numthreads(1, 1, 1)] void a() {} [numthreads(1, 1, 1)] void b() { printf(\"b\"); }",
    );
    folder.fails("run a.slang", 1, "`a`, `b`");
    assert_eq!(folder.succeeds("run a.slang --entry b"), "b");
}

#[test]
fn a_missing_llvm_is_explained() {
    let folder = Folder::with(SAXPY);
    let output = folder.command(GOOD).env("RADDLE_LLVM", folder.path("none.so")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("set RADDLE_LLVM"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with(SAXPY);
    let mut command =
        folder.command("run a.slang --zero-unbound --zeros y=100000 --print y --out y=y.bin");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    assert!(folder.path("y.bin").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn standard_output_is_added_to_and_not_replaced() {
    let folder = Folder::with(SAXPY);
    folder.write("log", "before\n");
    let log = fs::File::options().append(true).open(folder.path("log")).unwrap();
    assert!(
        folder
            .command(&format!("{GOOD} --timing /dev/stdout"))
            .stdout(log)
            .status()
            .unwrap()
            .success()
    );
    assert!(fs::read_to_string(folder.path("log")).unwrap().starts_with("before\n{\"compile_ms\""));
}
