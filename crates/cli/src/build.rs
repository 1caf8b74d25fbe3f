//! `raddle build`.

use raddle::{DeviceKind, Error};

use crate::options::Build;
use crate::output;

pub fn build(Build { output, target, source }: &Build) -> Result<(), Error> {
    if source.device != DeviceKind::Cpu || source.cpu.is_some() {
        let problem = "a library has code for every CPU of its `--target`, so it takes no `--device` or `--cpu`";
        return Err(Error::Input(problem.into()));
    }
    let built = source.load()?.build(source.entry.as_deref(), target.as_deref(), output)?;
    output::diagnose(&built.warnings);
    Ok(())
}
