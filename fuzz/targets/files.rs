//! The readers of NRRD, `.npy` and NIfTI.
#![no_main]

use std::sync::LazyLock;

use raddle_formats::{Reader, Scalar};
use tempfile::TempDir;

/// A compressed file may rightly hold far more than this, which would only slow the fuzzer.
const MOST_BYTES: usize = 1 << 20;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let name = match input {
        [b'N', ..] if may_leave_folder(input) => return,
        [b'N', ..] => "a.nrrd",
        [0x93, ..] => "a.npy",
        [0x1F, ..] => "a.nii.gz",
        _ => "a.nii",
    };
    let path = FOLDER.path().join(name);
    // Some file systems wait for the disk when a file is overwritten.
    _ = std::fs::remove_file(&path);
    std::fs::write(&path, input).unwrap();
    let open = || Reader::open(&path).ok().filter(|reader| reader.header().size() <= MOST_BYTES);

    let Some(reader) = open() else { return };
    let mut data = vec![0; reader.header().size()];
    if reader.read_into(&mut data).is_err() {
        return;
    }
    for (dimension, components) in [(1, 1), (2, 1), (2, 2), (2, 4), (3, 1), (3, 3), (3, 9)] {
        let reader = open().unwrap();
        if let Ok(grid) = reader.grid(dimension, components) {
            _ = reader.read_grid(&grid, Scalar::F32, &mut vec![0; 4 * grid.count()]);
        }
    }
});

/// Whether a NRRD header could name a data file anywhere but beside it.
fn may_leave_folder(input: &[u8]) -> bool {
    let end = input.windows(2).position(|pair| pair == b"\n\n").unwrap_or(input.len());
    input[..end].iter().any(|byte| b"/\\".contains(byte))
}
