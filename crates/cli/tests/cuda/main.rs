//! The `cuda` device's use of the driver, against the PTX simulator.

#![cfg(target_os = "linux")]

mod lent;

use std::path::Path;
use std::process::Command;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda");
const RUN: &str = "run fill.slang --device cuda --no-cache --zeros out=3 --zeros offsets=5 --set value=7 --print out";

fn raddle(trouble: &str, line: &str) -> (Option<i32>, String, String) {
    simulated(env!("CARGO_BIN_EXE_raddle").as_ref(), trouble, line)
}

/// The exit status, standard output and standard error.
fn simulated(program: &Path, trouble: &str, line: &str) -> (Option<i32>, String, String) {
    let mut raddle = Command::new(program);
    raddle.env("LD_LIBRARY_PATH", raddle_ptxsim::library_path().unwrap());
    raddle.env("PTXSIM_TRACE", "1").env("PTXSIM_TROUBLE", trouble);
    let output = raddle.current_dir(FOLDER).args(line.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_tall_launch_is_split_and_everything_is_freed() {
    let line = "run rows.slang --device cuda --no-cache --zeros out=2 --groups 2,70000 --print out";
    let (status, printed, calls) = raddle("", line);
    assert_eq!((status, printed.trim()), (Some(0), "[140000, 69999]"), "{calls}");
    let last = "launch 2x65535x1, 6 threads, 0 shared\n\
                launch 2x4465x1, 6 threads, 0 shared\n\
                download 8\nrelease, with 0 left\n";
    assert!(calls.ends_with(last), "{calls}");
}

#[test]
fn a_group_may_have_more_shared_memory_than_the_default() {
    let (status, printed, calls) = raddle("", RUN);
    assert_eq!((status, printed.trim()), (Some(0), "[7, 7, 7]"), "{calls}");
    assert!(calls.contains("launch 2x1x1, 6 threads, 80000 shared"), "{calls}");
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
        ("old", "PTX simulator has compute capability 6.1; Raddle needs 7.0"),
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
    assert!(raddle("", "devices").1.contains("cuda   PTX simulator, compute capability 8.6"));
    assert!(raddle("absent", "devices").1.contains("cuda   not available: the NVIDIA driver says"));
}
