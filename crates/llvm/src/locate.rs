//! Where to look for LLVM's shared library.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use findshlibs::{Avma, IterationControl, Segment, SharedLibrary, TargetSharedLibrary};

pub(crate) const OLDEST_VERSION: u32 = 19;
const NEWEST_SOUGHT: u32 = 30;

/// The libraries to try, best first. Each place is searched only if the earlier ones fail.
pub(crate) fn candidates() -> Box<dyn Iterator<Item = PathBuf>> {
    if let Some(path) = env::var_os("RADDLE_LLVM") {
        return Box::new(std::iter::once(path.into()));
    }
    let places: [fn() -> Option<PathBuf>; 3] =
        [beside_own_binary, building_toolchain, active_toolchain];
    let found = places.into_iter().filter_map(|place| place()).flat_map(|dir| libraries_in(&dir));
    Box::new(found.chain((OLDEST_VERSION..=NEWEST_SOUGHT).rev().flat_map(system_names)))
}

/// The program or shared library that Raddle is linked into.
pub struct OwnBinary {
    pub path: PathBuf,
    /// The linker's hash of it.
    pub build_id: Option<Vec<u8>>,
}

impl OwnBinary {
    pub fn find() -> Option<Self> {
        let (here, mut found) = (Avma(Self::find as fn() -> _ as usize), None);
        TargetSharedLibrary::each(|binary| {
            if !binary.segments().any(|part| part.is_code() && part.contains_avma(binary, here)) {
                return IterationControl::Continue;
            }
            let build_id = binary.id().map(|id| id.as_bytes().to_vec());
            found = Some(Self { path: binary.name().into(), build_id });
            IterationControl::Break
        });
        found
    }
}

fn beside_own_binary() -> Option<PathBuf> {
    Some(OwnBinary::find()?.path.parent()?.into())
}

/// Known without starting a process, which would take longer than a compile.
fn building_toolchain() -> Option<PathBuf> {
    Some(Path::new(env!("CARGO")).parent()?.with_file_name("lib"))
}

fn active_toolchain() -> Option<PathBuf> {
    let output = Command::new("rustc").args(["--print", "sysroot"]).output().ok()?;
    Some(Path::new(str::from_utf8(&output.stdout).ok()?.trim()).join("lib"))
}

fn libraries_in(directory: &Path) -> Vec<PathBuf> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("libLLVM"));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn system_names(version: u32) -> Vec<PathBuf> {
    let names = if cfg!(target_os = "macos") {
        [format!("/opt/homebrew/opt/llvm@{version}/lib/libLLVM.dylib"), "libLLVM.dylib".into()]
    } else {
        [format!("libLLVM.so.{version}.1"), format!("libLLVM-{version}.so")]
    };
    names.map(PathBuf::from).into()
}
