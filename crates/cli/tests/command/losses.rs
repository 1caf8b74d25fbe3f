//! Whatever stops a run while it writes, the files that were there stay whole.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use crate::Folder;

const NOISE: &str = "RWStructuredBuffer<uint> small, large;
    [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
    { let x = id.x * 2654435761u; large[id.x] = x * x ^ x >> 13; small[0] = 7; }";
const RUN: &str =
    "run a.slang --zeros small=1 --zeros large=256x256 --threads 65536 --out small=small.bin";

/// Runs the command where no file can grow past a few KiB, after the shell has done `setup`.
fn with_little_room(folder: &Folder, setup: &str, line: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -c 0; ulimit -f 2; {setup} exec \"$0\" {line}"));
    shell.arg(env!("CARGO_BIN_EXE_raddle")).current_dir(folder.path(""));
    shell.env("RADDLE_CACHE", folder.path("cache")).output().unwrap()
}

fn assert_untouched(folder: &Folder, names: &[&str]) {
    names
        .iter()
        .for_each(|name| assert_eq!(fs::read(folder.path(name)).unwrap(), b"old", "{name}"));
}

#[test]
fn a_full_disk_leaves_every_old_file_and_no_other() {
    for large in ["large.npy", "large.bin", "large.nrrd", "large.nhdr", "large.png", "large.exr"] {
        let (folder, names) = (Folder::with(NOISE), ["small.bin", "large.raw", large]);
        names.iter().for_each(|name| folder.write(name, "old"));
        let output =
            with_little_room(&folder, "trap '' XFSZ;", &format!("{RUN} --out large={large}"));
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && complaint.contains("cannot write"),
            "{complaint}"
        );
        assert_untouched(&folder, &names);
        // Those, the source and the cache, which has had no room either.
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), names.len() + 2);
        assert_eq!(fs::read_dir(folder.path("cache/kernels")).unwrap().count(), 0);
    }
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_files_and_a_usable_cache() {
    let (folder, names) = (Folder::with(NOISE), ["small.bin", "large.npy", "code.ll"]);
    names.iter().for_each(|name| folder.write(name, "old"));
    let run = format!("{RUN} --out large=large.npy");
    for line in [&run, &format!("{run} --no-cache"), "emit a.slang --to llvm -o code.ll"] {
        assert!(with_little_room(&folder, "", line).status.signal().is_some(), "{line}");
        assert_untouched(&folder, &names);
        if cfg!(target_os = "linux") {
            assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), names.len() + 2, "{line}");
        }
    }
    assert_eq!(folder.succeeds(&format!("{run} --print small")), "[7]\n");
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_the_links_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(NOISE);
    folder.write("kept/secret.bin", "old");
    fs::set_permissions(folder.path("kept/secret.bin"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("kept/secret.bin", folder.path("small.bin")).unwrap();
    folder.succeeds(RUN);
    let mode = fs::metadata(folder.path("kept/secret.bin")).unwrap().permissions().mode() & 0o777;
    assert_eq!((folder.load("kept/secret.bin").1, mode), (vec![7, 0, 0, 0], 0o600));
}
