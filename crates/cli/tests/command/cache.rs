//! The compile cache never changes a result.

use std::fs;

use crate::Folder;

const SOURCE: &str =
    "#include \"value.h\"\n[numthreads(1, 1, 1)] void main() { printf(\"%d\", VALUE + MORE); }";
const RUN: &str = "run a.slang -I first -I second -D MORE=0";

fn folder() -> Folder {
    let folder = Folder::with(SOURCE);
    folder.write("second/value.h", "#define VALUE 1");
    folder
}

fn runs_without_llvm(folder: &Folder, line: &str) -> bool {
    folder
        .command(line)
        .env("RADDLE_LLVM", folder.path("none.so"))
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
fn a_cached_kernel_needs_no_llvm() {
    let folder = folder();
    assert_eq!(folder.succeeds(&format!("{RUN} --no-cache")), "1");
    assert!(!folder.path("cache").exists());
    assert_eq!(folder.succeeds(RUN), "1");
    assert!(runs_without_llvm(&folder, RUN));
    assert!(!runs_without_llvm(&folder, &format!("{RUN} --no-cache")));
    assert!(!runs_without_llvm(&folder, &format!("{RUN} --fast-math")));
}

#[test]
fn code_for_one_count_is_kept_and_serves_no_other() {
    let folder = Folder::with(
        "uniform int n; [numthreads(1, 1, 1)] void main()
        { int product = 1; for (int i = 1; i <= n; i++) product *= i; printf(\"%d\", product); }",
    );
    let run = |n: u32| format!("run a.slang --as-if-large --set n={n}");
    assert_eq!([3, 4, 3, 0].map(|n| folder.succeeds(&run(n))), ["6", "24", "6", "1"]);
    assert_eq!([3, 4, 5].map(|n| runs_without_llvm(&folder, &run(n))), [true, true, false]);
}

#[test]
fn every_change_is_seen() {
    let folder = folder();
    assert_eq!(folder.succeeds(RUN), "1");
    folder.write("second/value.h", "#define VALUE 2");
    assert_eq!(folder.succeeds(RUN), "2");
    // A file that was looked for and not found.
    folder.write("first/value.h", "#define VALUE 3");
    assert_eq!(folder.succeeds(RUN), "3");
    assert_eq!(folder.succeeds(&RUN.replace("MORE=0", "MORE=1")), "4");
    folder.write("a.slang", SOURCE.replace("VALUE +", "-VALUE +"));
    assert_eq!(folder.succeeds(RUN), "-3");
}

#[test]
fn a_damaged_or_unusable_cache_is_harmless() {
    let folder = folder();
    folder.succeeds(RUN);
    for file in fs::read_dir(folder.path("cache/kernels")).unwrap() {
        let path = file.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        let near_end = bytes.len() - 200;
        bytes[near_end] ^= 0xff;
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(folder.succeeds(RUN), "1");
    assert!(runs_without_llvm(&folder, RUN));

    fs::remove_dir_all(folder.path("cache")).unwrap();
    folder.write("cache", "a file, in which no folder can be made");
    assert_eq!(folder.succeeds(RUN), "1");
}

#[test]
fn a_cached_kernel_gains_variants_and_still_points_at_its_source() {
    let folder = Folder::with(
        "RWTexture1D<float> t;\n[numthreads(1, 1, 1)] void main() { t[0] = 2; assert(t[0] == 2); }",
    );
    let (exact, clamped) =
        ("run a.slang --zeros t=1", "run a.slang --zeros t=1 --format t=r8unorm");
    folder.succeeds(exact);
    for _ in 0..2 {
        folder.fails(clamped, 1, "a.slang:2");
    }
    assert!(runs_without_llvm(&folder, exact));
}

#[test]
fn processes_share_a_cache_while_they_fill_it() {
    let folder = folder();
    let start = |more: u32| {
        let mut command = folder.command(&RUN.replace("MORE=0", &format!("MORE={more}")));
        (command.stdout(std::process::Stdio::piped()).spawn().unwrap(), 1 + more)
    };
    for (child, expected) in [0, 1, 0, 1, 0, 1].map(start) {
        assert_eq!(child.wait_with_output().unwrap().stdout, expected.to_string().as_bytes());
    }
    assert_eq!(fs::read_dir(folder.path("cache/kernels")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn the_cache_is_private_and_may_be_read_only() {
    use std::os::unix::fs::PermissionsExt;

    let folder = folder();
    folder.succeeds(RUN);
    let kernels = folder.path("cache/kernels");
    let entry = fs::read_dir(&kernels).unwrap().next().unwrap().unwrap().path();
    let set = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let modes =
        [&kernels, &entry].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);

    set(&entry, 0o666);
    assert!(!runs_without_llvm(&folder, RUN), "code that anyone could have written is not run");
    set(&entry, 0o400);
    set(&kernels, 0o500);
    assert!(runs_without_llvm(&folder, RUN));
    folder.write("second/value.h", "#define VALUE 2");
    assert_eq!(folder.succeeds(RUN), "2");
    set(&kernels, 0o700);
}
