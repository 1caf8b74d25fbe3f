//! The `cuda` device's use of the driver, against a stand-in for the driver's library.

#![cfg(target_os = "linux")]

mod lent;

use std::path::Path;
use std::process::Command;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda");
const RUN: &str = "run fill.slang --device cuda --no-cache --zeros out=3 --zeros offsets=5 --set value=7 --print out";

fn raddle(trouble: &str, line: &str) -> (Option<i32>, String, String) {
    on_mock(env!("CARGO_BIN_EXE_raddle").as_ref(), trouble, line)
}

/// The exit status, standard output and standard error.
fn on_mock(program: &Path, trouble: &str, line: &str) -> (Option<i32>, String, String) {
    let library = tempfile::tempdir().unwrap();
    let mut compiler = Command::new("cc");
    compiler.current_dir(FOLDER).args(["-shared", "-fPIC", "driver.c", "-o"]);
    assert!(compiler.arg(library.path().join("libcuda.so")).status().unwrap().success());
    let mut raddle = Command::new(program);
    raddle.env("LD_LIBRARY_PATH", library.path()).env("MOCK_CUDA", trouble);
    let output = raddle.current_dir(FOLDER).args(line.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_tall_launch_is_split_and_everything_is_freed() {
    let (status, printed, calls) = raddle("", &format!("{RUN} --groups 2,70000"));
    assert_eq!((status, printed.trim()), (Some(0), "[7, 7, 7]"), "{calls}");
    let last = "launch 2x65535x1 from y=0 of 70000, 6 threads, 80000 shared\n\
                launch 2x4465x1 from y=65535 of 70000, 6 threads, 80000 shared\n\
                download 12\nrelease, with 0 left\n";
    assert!(calls.ends_with(last), "{calls}");
}

#[test]
fn only_what_has_changed_is_copied() {
    let (status, _, calls) = raddle("", &format!("{RUN} --repeat 3"));
    let counts =
        ["launch", "upload 12", "upload 20", "download"].map(|it| calls.matches(it).count());
    assert_eq!((status, counts), (Some(0), [3, 3, 1, 1]), "{calls}");
}

#[test]
fn each_trouble_is_a_clear_error() {
    for (trouble, message) in [
        ("absent", "the NVIDIA driver says: no device"),
        ("old", "Mock 0 has compute capability 6.1; Raddle needs 7.0"),
        ("small", "80000 bytes, but a group can have at most 65536\n --> fill.slang:4"),
        ("full", "cannot allocate a buffer of 12 bytes: the device is out of memory"),
        ("fault", "the device failed: it broke"),
    ] {
        let (status, printed, errors) = raddle(trouble, RUN);
        assert!(status == Some(1) && printed.is_empty() && errors.contains(message), "{errors}");
    }
}

#[test]
fn the_list_of_devices_names_the_gpu_or_says_why_not() {
    assert!(raddle("", "devices").1.contains("cuda   Mock 0, compute capability 8.1"));
    assert!(raddle("absent", "devices").1.contains("cuda   not available: the NVIDIA driver says"));
}
