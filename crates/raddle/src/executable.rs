//! Makes a Diderot program an executable: a copy of a launcher, with the program's code after it.
//!
//! The file ends with a [`Bundle`], its length in eight bytes, and [`MAGIC`].

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use raddle_formats::Staged;
use raddle_ir::{DeviceKind, Isa};
use raddle_llvm::Cpu;
use serde::{Deserialize, Serialize};

use crate::{Device, DeviceOptions, Error, Module};

const MAGIC: &[u8; 8] = b"\0raddle\x01";

#[derive(Serialize, Deserialize)]
struct Bundle {
    module: Vec<u8>,
    /// The name of each CPU, oldest first, and what the cache would hold for it.
    code: Vec<(String, Vec<u8>)>,
}

/// What the cache would hold for the `cpu` device with an instruction set.
pub(crate) type Prebuilt = Arc<(Isa, Vec<u8>)>;

/// The program in an executable.
pub struct Embedded {
    /// Its source and options, with its code.
    pub module: Module,
    /// The best of those that it has code for that this machine is.
    pub cpu: Option<Cpu>,
}

impl Module {
    /// Writes an executable that has code for each instruction set of this machine. `launcher` is
    /// a program of this version of Raddle that runs what [`Embedded::find`] finds in it.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile, and [`Error::File`] if the launcher
    /// cannot be read or the executable written.
    pub fn build_executable(&self, launcher: &Path, path: &Path) -> Result<(), Error> {
        Staged::probe(path)?;
        let compile = |cpu: Cpu| {
            let options = DeviceOptions { cpu: Some(cpu), ..DeviceOptions::default() };
            let kernel = self.kernel(None, &Device::open(DeviceKind::Cpu, &options)?)?;
            Ok((cpu.name().into(), kernel.variants.prebuilt()?))
        };
        let cpus = crate::build::own_cpus()?.into_iter().filter(|cpu| cpu.runs_here());
        let code = cpus.map(compile).collect::<Result<_, Error>>()?;
        let unreadable = |cause| raddle_formats::Error::Read { path: launcher.into(), cause };
        let bundle = Bundle { module: self.to_bytes()?, code };
        let bundle =
            postcard::to_allocvec(&bundle).map_err(|error| Error::Input(error.to_string()))?;
        let mut bytes = fs::read(launcher).map_err(unreadable)?;
        bytes.extend([&bundle[..], &(bundle.len() as u64).to_le_bytes(), MAGIC].concat());
        Ok(Staged::bytes(path, &bytes)?.with_permissions_of(launcher)?.commit()?)
    }
}

impl Embedded {
    /// The program that [`Module::build_executable`] has put in a file, if any.
    pub fn find(executable: &Path) -> Option<Embedded> {
        let Bundle { module, code } = postcard::from_bytes(&read_bundle(executable).ok()?).ok()?;
        let mut module = Module::from_bytes(&module, None).ok()?;
        let named =
            code.into_iter().filter_map(|(name, code)| Some((Cpu::named(&name).ok()?, code)));
        let best = named.rev().find(|(cpu, _)| cpu.runs_here());
        let cpu = best.as_ref().map(|(cpu, _)| *cpu);
        module.prebuilt = best.map(|(cpu, code)| Arc::new((cpu.isa(), code)));
        Some(Embedded { module, cpu })
    }
}

fn read_bundle(executable: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut trailer) = (File::open(executable)?, [[0; 8]; 2]);
    let end = file.seek(SeekFrom::End(-16))?;
    file.read_exact(trailer.as_flattened_mut())?;
    let length = u64::from_le_bytes(trailer[0]);
    let start = end.checked_sub(length).filter(|_| trailer[1] == *MAGIC);
    file.seek(SeekFrom::Start(start.ok_or(io::ErrorKind::NotFound)?))?;
    let mut bundle = vec![0; length as usize];
    file.read_exact(&mut bundle).map(|()| bundle)
}
