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
