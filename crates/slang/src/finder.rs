//! Finds the file that an `#include` or an `import` names.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::Files;
use crate::syntax::{File, Includes};

pub struct Finder<'a> {
    files: &'a dyn Files,
    include_paths: &'a [PathBuf],
    main: &'a Path,
    /// The folder of each file that has been read. Its name may have lost bytes that are not UTF-8.
    folders: FxHashMap<String, PathBuf>,
    pub has_failed: bool,
}

impl<'a> Finder<'a> {
    pub fn new(files: &'a dyn Files, include_paths: &'a [PathBuf], main: &'a Path) -> Self {
        Finder { files, include_paths, main, folders: FxHashMap::default(), has_failed: false }
    }

    pub fn main_file(&mut self) -> Result<File, String> {
        self.read(self.main).map_err(|error| cannot_read(self.main, &error))
    }

    /// Looks beside the file named `from`, on the include path, and beside the main file.
    pub fn find(&mut self, spellings: &[String], from: &str) -> Result<File, String> {
        let (here, root) = (self.folders.get(from).cloned(), folder_of(self.main));
        for folder in here.iter().chain(self.include_paths).chain([&root]) {
            for path in spellings.iter().map(|name| folder.join(name.replace('\\', "/"))) {
                match self.read(&path) {
                    Ok(file) => return Ok(file),
                    Err(error) if is_absent(&error) => {}
                    Err(error) => return Err(cannot_read(&path, &error)),
                }
            }
        }
        Err(format!(
            "cannot find `{}` beside this file or on the include path (`-I`)",
            spellings[0]
        ))
    }

    fn read(&mut self, path: &Path) -> io::Result<File> {
        let file = File::decode(tidy(path).display().to_string(), &self.files.read(path)?);
        self.folders.entry(file.name.clone()).or_insert_with(|| folder_of(path));
        Ok(file)
    }
}

impl Includes for Finder<'_> {
    fn include(&mut self, path: &str, from: &str) -> Result<File, String> {
        self.find(&[path.into()], from).inspect_err(|_| self.has_failed = true)
    }
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).into()
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn cannot_read(path: &Path, error: &io::Error) -> String {
    format!("cannot read `{}`: {error}", path.display())
}

/// A path without `.` and `..`, so that a file has one name however it is reached.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match (component, tidy.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(tidy.pop()),
            _ => tidy.push(component),
        }
    }
    tidy
}
