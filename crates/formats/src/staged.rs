//! Writes a file beside its destination and then renames it, so that a failure loses nothing.
//! On Linux the file has no name until then, so a kill leaves nothing behind either.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Array, Error, FileKind, exr, npy, nrrd, picture};

/// A file that is written in full but not yet in place. Dropping it leaves the destination as it was.
#[must_use]
pub struct Staged {
    path: PathBuf,
    /// A pipe or a terminal has none, and is written at once.
    temporary: Option<AtomicWriteFile>,
    /// Other files that belong with it.
    companions: Vec<Staged>,
}

impl Staged {
    /// Writes an array in the format that the path's ending names.
    pub fn array(path: &Path, array: &Array) -> Result<Self, Error> {
        let refuse = |why| Self::write(path, |_| Err(io::Error::other(why)));
        match FileKind::of(path)? {
            FileKind::Npy => Self::write(path, |out| npy::write(out, array)),
            FileKind::Raw => Self::raw(path, array),
            FileKind::Png => Self::write(path, |out| picture::write_png(out, array)),
            FileKind::Exr => Self::write(path, |out| exr::write(out, array)),
            FileKind::Nrrd => Self::nrrd(path, array, &[]),
            FileKind::Jpeg => refuse("JPEG is only read; write a .png or an .exr"),
            FileKind::Nifti => refuse("NIfTI is only read; write a .nrrd"),
        }
    }

    fn raw(path: &Path, array: &Array) -> Result<Self, Error> {
        Self::write(path, |out| array.for_each_part(|part| out.write_all(part)))
    }

    /// Writes NRRD, with the kind of each axis, fastest first, or with no kinds. The data of a
    /// `.nhdr` goes in a `.raw` beside it.
    pub fn nrrd(path: &Path, array: &Array, kinds: &[&str]) -> Result<Self, Error> {
        let is_detached = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("nhdr"));
        let data = is_detached.then(|| path.with_extension("raw"));
        let header = Self::write(path, |out| {
            nrrd::write_header(out, array, kinds)?;
            match data.as_deref().and_then(Path::file_name) {
                Some(name) => writeln!(out, "data file: ./{}", name.display()),
                None => {
                    writeln!(out).and_then(|()| array.for_each_part(|part| out.write_all(part)))
                }
            }
        })?;
        Ok(data
            .map(|data| Self::raw(&data, array))
            .transpose()?
            .into_iter()
            .fold(header, Self::with))
    }

    /// The same, with the permissions that another file has.
    pub fn with_permissions_of(self, model: &Path) -> Result<Self, Error> {
        let copy = |file: &File| file.set_permissions(fs::metadata(model)?.permissions());
        let copied = self.temporary.iter().try_for_each(|file| copy(file.as_file()));
        copied.map_err(|cause| Error::Write { path: self.path.clone(), cause }).map(|()| self)
    }

    /// The same, with another file that is put in place when it is.
    pub fn with(mut self, other: Staged) -> Self {
        self.companions.push(other);
        self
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
                Some(file) => file.as_file().try_clone()?,
                None => File::options().append(true).open(path)?,
            });
            contents(&mut out)?;
            out.flush()?;
            // A disk may say only now that it is full, which must be before any file is replaced.
            temporary.iter().try_for_each(|file| file.sync_all())?;
            Ok(Self { path: path.into(), temporary, companions: Vec::new() })
        };
        attempt().map_err(|cause| Error::Write { path: path.into(), cause })
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<(), Error> {
        self.companions.into_iter().try_for_each(Self::commit)?;
        let committed = self.temporary.map_or(Ok(()), AtomicWriteFile::commit);
        committed.map_err(|cause| Error::Write { path: self.path, cause })
    }
}

/// An empty file that can replace `path`, or the file that `path` links to, with its permissions.
fn create_beside(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
    // These may lead to a file that the shell has opened, which is to be added to and not replaced.
    let is_open_stream =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    let destination = match fs::metadata(path) {
        Ok(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() || is_open_stream => return Ok(None),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Ok(_) => fs::canonicalize(path)?,
        Err(_) => path.into(),
    };
    AtomicWriteFile::open(destination).map(Some).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        _ => error,
    })
}
