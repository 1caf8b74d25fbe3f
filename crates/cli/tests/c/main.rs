//! Builds libraries with `raddle build`, and runs a C program against them.

use std::path::Path;
use std::process::{Command, Output};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c");

fn build(folder: &Path, options: &[&str]) -> Output {
    let mut raddle = Command::new(env!("CARGO_BIN_EXE_raddle"));
    raddle
        .current_dir(folder)
        .args(["build", &format!("{SOURCES}/demo.slang")])
        .args(options)
        .output()
        .unwrap()
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn call_from_c(library: &str) {
    let folder = tempfile::tempdir().unwrap();
    let textures = ["--format=picture=rgba8unorm", "--mips=picture", "--set=smooth=point wrap"];
    succeeded(build(folder.path(), &[&["-o", library], &textures[..]].concat()));
    let mut compiler = Command::new("cc");
    compiler.current_dir(&folder).args([
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-I.",
        &format!("{SOURCES}/main.c"),
    ]);
    succeeded(
        compiler
            .args([library, "-pthread", "-lm", "-Wl,-rpath,$ORIGIN", "-o", "main"])
            .output()
            .unwrap(),
    );
    let printed = succeeded(Command::new(folder.path().join("main")).env_clear().output().unwrap());
    assert_eq!(printed, "\"*/\" \\ 100% ??/ 002 1.5 0xffffffff\nA  é€  𝄞|nan\n");
}

#[test]
fn c_calls_a_static_library() {
    call_from_c("libdemo.a");
}

#[test]
fn c_calls_a_shared_library() {
    call_from_c("libdemo.so");
}

#[test]
fn what_cannot_be_built_is_refused_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    for (options, problem) in [
        (&["-o", "demo.dll"][..], "ends in `.a`"),
        (&["-o", "libdemo.a", "--target", "riscv64-linux"], "the targets are"),
        (&["-o", "libdemo.a", "--entry", "sofmax"], "no entry point `sofmax`"),
        (&["-o", "libdemo.a", "--device", "check"], "takes no `--device`"),
        (&["-o", "libdemo.a", "--set", "level=1"], "no sampler named `level`"),
        (&["-o", "libdemo.a", "--format", "picture=r32uint"], "cannot be stored as r32uint"),
        (&["-o", "missing/libdemo.a"], "missing/libdemo.a"),
    ] {
        let output = build(folder.path(), options);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(problem), "{message}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
