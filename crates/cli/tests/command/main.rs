//! The `raddle` command as a user meets it: files, messages, exit statuses and the cache.

mod cache;
mod examples;
mod files;
#[cfg(unix)]
mod losses;
#[cfg(unix)]
mod manual;
mod saved;
mod showing;
mod usage;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use raddle::formats::{Array, Header, Reader, Scalar, Staged};

const SAXPY: &str = "\
StructuredBuffer<float> x;
RWStructuredBuffer<float> y;
uniform float factor;
[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) { y[id.x] += factor * x[id.x]; }
";

/// A folder to run the command in, with a cache of its own.
struct Folder(tempfile::TempDir);

impl Folder {
    /// With `a.slang` in it.
    fn with(source: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("a.slang", source);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn save(&self, name: &str, header: Header, bytes: &[u8]) {
        let array = Array { header, bytes, recode: None };
        Staged::array(&self.path(name), &array).unwrap().commit().unwrap();
    }

    fn save_floats(&self, name: &str, shape: &[usize], values: &[f32]) {
        self.save(name, Header::new(Scalar::F32, shape), &floats(values));
    }

    fn load(&self, name: &str) -> (Header, Vec<u8>) {
        let reader = Reader::open(&self.path(name)).unwrap();
        let (header, mut bytes) = (reader.header().clone(), vec![0; reader.header().size()]);
        reader.read_into(&mut bytes).unwrap();
        (header, bytes)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_raddle"));
        command
            .args(shlex::split(line).unwrap())
            .current_dir(&self.0)
            .env("RADDLE_CACHE", self.path("cache"));
        command
    }

    /// Gives standard output.
    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {status}\n{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, code: i32, complaint: &str) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(stderr.contains(complaint), "{line}: {stderr}");
        assert_eq!((status.code(), &stdout[..]), (Some(code), &[][..]), "{line}: {stderr}");
    }
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
