//! Arrays to and from files: `.npy`, raw bytes, NRRD, NIfTI, PNG, JPEG and EXR.
//!
//! In memory an array is little-endian and in C order, whatever its file is. Data moves straight
//! between the file and the caller's bytes, so that no large array is ever held twice.

mod array;
mod exr;
mod file;
mod grid;
mod literal;
mod nifti;
mod npy;
mod nrrd;
mod picture;
mod recode;
mod staged;
mod stream;
mod texel;

pub use array::{Dtype, Field, Header, Run, Scalar};
pub use file::{Error, FileKind, Reader};
pub use grid::Grid;
pub use recode::{Array, Recode};
pub use staged::Staged;
pub use texel::{Encoding, Packing, TexelFormat};

/// An error for bytes that are not what their format calls for.
fn invalid(message: impl Into<String>) -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, message.into())
}
