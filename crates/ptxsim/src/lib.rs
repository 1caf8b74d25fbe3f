//! Stands in for NVIDIA's driver in tests, and runs PTX on the host.
//!
//! It follows NVIDIA's documents and shares no code with the compiler. What they leave undefined is
//! an error here, or else junk. It knows the instructions that LLVM writes for Raddle, and refuses
//! the rest. Whether their operands have the right types is for `ptxas` to say.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `PTXSIM_TRACE` | Copies, launches and the context's end are told on standard error. |
//! | `PTXSIM_TROUBLE` | The GPU is `absent`, `old`, `small` or `full`, or each launch has a `fault`. |

mod convert;
mod decode;
mod driver;
mod ffi;
mod float;
mod group;
mod integer;
mod memory;
mod parse;
mod program;
#[cfg(test)]
mod tests;
mod thread;
mod tokens;

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;

/// What fresh memory and registers hold, and what an undefined result is. No byte of it is zero.
const JUNK: u64 = 0xcbcb_cbcb_cbcb_cbcb;

/// A value for `LD_LIBRARY_PATH` that makes this library the driver. The caller must be a test that
/// depends on this crate, since Cargo then leaves the library beside it.
pub fn library_path() -> io::Result<OsString> {
    let library = env::current_exe()?.with_file_name("libraddle_ptxsim.so").canonicalize()?;
    let folder = library.with_file_name("ptxsim");
    std::fs::create_dir_all(&folder)?;
    match symlink("../libraddle_ptxsim.so", folder.join("libcuda.so")) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let rest = env::var_os("LD_LIBRARY_PATH");
    let folders = [folder].into_iter().chain(rest.iter().flat_map(env::split_paths));
    env::join_paths(folders).map_err(io::Error::other)
}
