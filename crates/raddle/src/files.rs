//! The source files of a module, each read once, so that all its compilations see the same text.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::threads::lock;

const MOST_BYTES: u64 = 64 << 20;

/// A file that was looked for, with the hash of its contents if it could be read.
pub(crate) type Fingerprint = (PathBuf, Option<[u8; 32]>);

#[derive(Default)]
pub(crate) struct SourceFiles {
    seen: Mutex<BTreeMap<PathBuf, io::Result<Vec<u8>>>>,
}

/// Each file that was looked for, with its contents if it could be read.
pub(crate) type Contents = Vec<(PathBuf, Option<Vec<u8>>)>;

impl SourceFiles {
    pub fn from_contents(contents: Contents) -> Self {
        let file =
            |(path, bytes): (_, Option<_>)| (path, bytes.ok_or(io::ErrorKind::NotFound.into()));
        Self { seen: Mutex::new(contents.into_iter().map(file).collect()) }
    }

    pub fn contents(&self) -> Contents {
        lock(&self.seen)
            .iter()
            .map(|(path, it)| (path.clone(), it.as_ref().ok().cloned()))
            .collect()
    }

    /// Gives a path some contents, whatever the disk holds.
    pub fn provide(&self, path: &Path, contents: Vec<u8>) {
        lock(&self.seen).insert(path.into(), Ok(contents));
    }

    pub fn fingerprint(&self, path: &Path) -> Fingerprint {
        let hash =
            self.with(path, |contents| Some(*blake3::hash(contents.as_ref().ok()?).as_bytes()));
        (path.into(), hash)
    }

    /// Of every file that has been looked for.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        let paths: Vec<PathBuf> = lock(&self.seen).keys().cloned().collect();
        paths.iter().map(|path| self.fingerprint(path)).collect()
    }

    fn with<R>(&self, path: &Path, look: impl FnOnce(&io::Result<Vec<u8>>) -> R) -> R {
        look(lock(&self.seen).entry(path.into()).or_insert_with(|| read_bounded(path)))
    }
}

impl raddle_slang::Files for SourceFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.with(path, |contents| match contents {
            Ok(bytes) => Ok(bytes.clone()),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        })
    }
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MOST_BYTES => Ok(bytes),
        _ => Err(io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20))),
    }
}
