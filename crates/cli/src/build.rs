//! `raddle build`.

use std::path::Path;

use raddle::{BuildOptions, DeviceKind, Error};

use crate::options::Build;
use crate::output;

pub fn build(
    Build { output, target, source, format, set, mips }: &Build,
    launcher: Option<&Path>,
) -> Result<(), Error> {
    if source.device != DeviceKind::Cpu || source.cpu.is_some() {
        let problem = "a library has code for every CPU of its `--target`, so it takes no `--device` or `--cpu`";
        return Err(Error::Input(problem.into()));
    }
    let module = source.load()?;
    let is_library = output.extension().is_some_and(|ending| ending == "a" || ending == "so");
    if module.is_diderot() && !is_library {
        if target.is_some() {
            return Err(Error::Input("only a library can be built for another `--target`".into()));
        }
        let unknown = || Error::Input("cannot find the `raddle` program's own file".into());
        return module.build_executable(launcher.ok_or_else(unknown)?, output);
    }
    let options = BuildOptions {
        entry: source.entry.clone(),
        target: target.clone(),
        formats: format.clone(),
        samplers: set.clone(),
        mips: mips.clone(),
    };
    let built = module.build(&options, output)?;
    output::diagnose(&built.warnings);
    Ok(())
}
