//! What NRRD and NIfTI both need of a stream of bytes, which may be compressed.

use std::io::{self, Read};

/// More than gzip can shrink anything by.
pub(crate) const GZIP_RATIO: u64 = 1 << 11;

/// Reads as much as `target` holds, or as there is, and gives how much that was.
pub(crate) fn fill(source: &mut impl Read, mut target: &mut [u8]) -> io::Result<usize> {
    let wanted = target.len() as u64;
    io::copy(&mut source.take(wanted), &mut target).map(|bytes| bytes as usize)
}

/// Reads on past the data, which is when a decoder tests its checksum.
pub(crate) fn finish(decoder: &mut impl Read) -> io::Result<()> {
    decoder.read(&mut [0]).map(drop)
}

/// Changes the byte order of numbers of some size.
pub(crate) fn reverse_each(numbers: &mut [u8], size: usize) {
    numbers.chunks_exact_mut(size).for_each(<[u8]>::reverse);
}
