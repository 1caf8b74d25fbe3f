//! The compile cache: a folder of files, each named by the hash of what it was made from.
//!
//! It holds machine code, so it trusts only files that no other user could have written. Whatever
//! goes wrong with it is a miss, and never an error.

use std::fs::{self, File, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use raddle_llvm::OwnBinary;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 1000;

/// A folder of compiled kernels, from which a later process starts in a few milliseconds. It is
/// private to its user and bounded in size, and whatever goes wrong with it is only a miss.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// In the folder that `RADDLE_CACHE` names, or else in `raddle` in the user's cache folder.
    pub fn for_user() -> Option<Self> {
        let named = std::env::var_os("RADDLE_CACHE").filter(|folder| !folder.is_empty());
        named.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("raddle"))).map(Self::at)
    }

    /// In a folder that is made when it is first needed.
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().join("kernels") }
    }

    /// The place of what this build of the compiler makes from `key`.
    pub(crate) fn entry(&self, key: &impl Hash) -> Option<Entry> {
        let mut digest = Digest(blake3::Hasher::new());
        (OwnBinary::find()?.build_id?, key).hash(&mut digest);
        Some(Entry { folder: self.folder.clone(), key: digest.0.finalize() })
    }
}

struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        bytemuck::pod_read_unaligned(&self.0.finalize().as_bytes()[..8])
    }
}

/// One file, which holds a checksum of its key and contents, and then the contents.
pub(crate) struct Entry {
    folder: PathBuf,
    key: blake3::Hash,
}

impl Entry {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let is_private_folder = fs::metadata(&self.folder).is_ok_and(|folder| is_private(&folder));
        let mut file = is_private_folder.then(|| File::open(self.path()).ok())??;
        file.metadata().ok().filter(|file| is_private(file) && file.len() <= MOST_BYTES)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, contents) = bytes.split_first_chunk()?;
        // The time tells which files to keep.
        let _ = file.set_modified(SystemTime::now());
        (self.checksum(contents) == *checksum).then(|| postcard::from_bytes(contents).ok())?
    }

    pub fn write(&self, value: &impl Serialize) {
        if let Ok(contents) = postcard::to_allocvec(value) {
            let _ =
                self.replace(&contents).and_then(|()| evict(&self.folder, MOST_FILES, MOST_BYTES));
        }
    }

    fn replace(&self, contents: &[u8]) -> io::Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder)?;
        if !is_private(&fs::metadata(&self.folder)?) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut file = tempfile::NamedTempFile::with_suffix_in(SUFFIX, &self.folder)?;
        file.write_all(&[&self.checksum(contents), contents].concat())?;
        file.persist(self.path())?;
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{}{SUFFIX}", self.key))
    }

    fn checksum(&self, contents: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(self.key.as_bytes(), contents).into()
    }
}

/// Of every file that the cache makes, and so may delete.
const SUFFIX: &str = ".raddle-kernel";

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// Elsewhere, the user's cache folder is the user's alone.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}

/// Deletes the files used longest ago, until those that are left are within both limits.
fn evict(folder: &Path, most_files: usize, most_bytes: u64) -> io::Result<()> {
    let describe = |file: io::Result<fs::DirEntry>| {
        let file = file.ok().filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX))?;
        let metadata = file.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), file.path()))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.filter_map(describe).collect();
    files.sort();
    let mut total = 0;
    for (index, (_, size, path)) in files.iter().rev().enumerate() {
        total += size;
        if index >= most_files || total > most_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_damaged_or_misplaced_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let [entry, other] = ["key", "other"].map(|key| Cache::at(&folder).entry(&key).unwrap());
        entry.write(&"contents");
        assert_eq!(entry.read::<String>().unwrap(), "contents");
        fs::copy(entry.path(), other.path()).unwrap();
        assert_eq!(other.read::<String>(), None);

        let mut bytes = fs::read(entry.path()).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        for damaged in [&bytes[..], &bytes[..10], &[]] {
            fs::write(entry.path(), damaged).unwrap();
            assert_eq!(entry.read::<String>(), None);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        use std::os::unix::fs::PermissionsExt;

        let folder = tempfile::tempdir().unwrap();
        let [entry, later] = [1, 2].map(|key| Cache::at(&folder).entry(&key).unwrap());
        entry.write(&1u8);
        assert_eq!(fs::metadata(&entry.folder).unwrap().permissions().mode() & 0o777, 0o700);
        fs::set_permissions(&entry.folder, fs::Permissions::from_mode(0o777)).unwrap();
        later.write(&2u8);
        assert_eq!((entry.read::<u8>(), later.path().exists()), (None, false));
    }

    #[test]
    fn the_files_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let entries = [0, 1, 2, 3].map(|key| Cache::at(&folder).entry(&key).unwrap());
        for (age, entry) in (1..).zip(&entries) {
            entry.write(&0u8);
            let time = SystemTime::now() - Duration::from_secs(100 * age);
            File::open(entry.path()).unwrap().set_modified(time).unwrap();
        }
        let kept = || entries.each_ref().map(|entry| entry.path().exists());
        assert_eq!(entries[3].read::<u8>(), Some(0));
        evict(&entries[0].folder, 3, u64::MAX).unwrap();
        assert_eq!(kept(), [true, true, false, true]);
        evict(&entries[0].folder, 3, 40).unwrap();
        assert_eq!(kept(), [false, false, false, true]);
    }
}
