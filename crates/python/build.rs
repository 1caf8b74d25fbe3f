//! With the `wheel` feature, copies LLVM's shared library to where `pyproject.toml` takes it from.

use std::env;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=RADDLE_LLVM");
    if cfg!(feature = "wheel") {
        let library = env::var_os("RADDLE_LLVM").map_or_else(in_toolchain, |it| Ok(it.into()))?;
        let name = format!("libLLVM{}", env::consts::DLL_SUFFIX);
        fs::copy(&library, Path::new(&env::var("OUT_DIR")?).join(name))
            .map_err(|cause| format!("cannot copy {}: {cause}", library.display()))?;
    }
    Ok(())
}

fn in_toolchain() -> Result<PathBuf, Box<dyn Error>> {
    if env::var("HOST")? != env::var("TARGET")? {
        return Err("set RADDLE_LLVM to a libLLVM for the wheel's platform".into());
    }
    let sysroot = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    let files = Path::new(str::from_utf8(&sysroot)?.trim()).join("lib").read_dir()?.flatten();
    let named = files.filter(|file| file.file_name().to_string_lossy().starts_with("libLLVM"));
    // A linker script has a name of that kind too.
    let largest = named.max_by_key(|file| file.metadata().map_or(0, |facts| facts.len()));
    Ok(largest.ok_or("this Rust has no libLLVM: use rustup's, or set RADDLE_LLVM")?.path())
}
