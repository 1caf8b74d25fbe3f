//! Writes a file beside its destination and then renames it, so that a failure loses nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Array, Error, FileKind, exr, npy, picture};

/// A file that is written in full but not yet in place. Dropping it leaves the destination as it was.
#[must_use]
pub struct Staged {
    path: PathBuf,
    /// With the file that it replaces. A pipe or a terminal has none, and is written at once.
    temporary: Option<(NamedTempFile, PathBuf)>,
}

impl Staged {
    /// Writes an array in the format that the path's ending names.
    pub fn array(path: &Path, array: &Array) -> Result<Self, Error> {
        let kind = FileKind::of(path)?;
        Self::write(path, |out| match kind {
            FileKind::Npy => npy::write(out, array),
            FileKind::Raw => array.for_each_part(|part| out.write_all(part)),
            FileKind::Png => picture::write_png(out, array),
            FileKind::Exr => exr::write(out, array),
            FileKind::Jpeg => Err(io::Error::other("JPEG is only read; write a .png or an .exr")),
        })
    }

    pub fn bytes(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        Self::write(path, |out| out.write_all(bytes))
    }

    /// Fails if the file could not be written, so that a long computation need not be wasted.
    pub fn probe(path: &Path) -> Result<(), Error> {
        create_beside(path).map(drop).map_err(|cause| Error::Write { path: path.into(), cause })
    }

    fn write(
        path: &Path,
        contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let attempt = || {
            let temporary = create_beside(path)?;
            let mut out = BufWriter::new(match &temporary {
                Some((file, _)) => file.as_file().try_clone()?,
                None => File::options().append(true).open(path)?,
            });
            contents(&mut out)?;
            let file = out.into_inner()?;
            if path.is_file() {
                file.sync_all()?;
            }
            Ok(Self { path: path.into(), temporary })
        };
        attempt().map_err(|cause| Error::Write { path: path.into(), cause })
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<(), Error> {
        let Some((file, destination)) = self.temporary else { return Ok(()) };
        let persisted = file.persist(destination);
        persisted
            .map(drop)
            .map_err(|failure| Error::Write { path: self.path, cause: failure.error })
    }
}

/// An empty file that can replace `path`, or the file that `path` links to, with its permissions.
fn create_beside(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    // These may lead to a file that the shell has opened, which is to be added to and not replaced.
    let is_open_stream =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    let (destination, permissions) = match fs::metadata(path) {
        Ok(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() || is_open_stream => return Ok(None),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Ok(old) => (fs::canonicalize(path)?, Some(old.permissions())),
        Err(_) => (std::path::absolute(path)?, None),
    };
    let folder = destination.parent().unwrap_or(&destination);
    let file = tempfile::Builder::new()
        .prefix(".raddle-")
        .make_in(folder, |p| File::create_new(p))
        .map_err(without_path)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    Ok(Some((file, destination)))
}

/// The temporary file's name would only puzzle.
fn without_path(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    }
}
