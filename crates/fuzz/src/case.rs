//! One program with all that it takes to run it.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;

use crate::tree::Node;
use crate::types::{Scalar, Ty};
use crate::{Device, Kind};

/// Something that the command line binds or reads back.
#[derive(Clone, Default)]
pub(crate) struct Parameter {
    pub name: String,
    pub options: Vec<String>,
    /// The name and the bytes of a file that the options mention.
    pub file: Option<(String, Vec<u8>)>,
    /// The type of its elements, if they are compared after the run.
    pub compared_as: Option<Ty>,
}

impl Parameter {
    /// One that is bound by `--OPTION NAME=VALUE`.
    pub fn new(name: &str, option: &str, value: impl std::fmt::Display) -> Parameter {
        let options = vec![format!("--{option}={name}={value}")];
        Parameter { name: name.into(), options, ..Parameter::default() }
    }

    /// One that is bound to a `.npy` file.
    pub fn from_array(name: &str, scalar: Scalar, shape: &[usize], elements: &[u8]) -> Parameter {
        let letter = match scalar {
            Scalar::Float(_) => 'f',
            Scalar::Int(_) => 'i',
            Scalar::Uint(_) | Scalar::Bool => 'u',
        };
        let (size, sizes) = (scalar.size(), shape.iter().map(|size| format!("{size},")));
        let sizes: String = sizes.collect();
        let header =
            format!("{{'descr': '<{letter}{size}', 'fortran_order': False, 'shape': ({sizes})}}");
        let header = format!("{header:117}\n");
        let bytes = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), elements].concat();
        Parameter::from_file(name, "npy", bytes)
    }

    /// One that the program only gives.
    pub fn output(name: &str, scalar: Scalar) -> Parameter {
        Parameter {
            name: name.into(),
            compared_as: Some(Ty::Scalar(scalar)),
            ..Parameter::default()
        }
    }

    pub fn from_file(name: &str, ending: &str, bytes: Vec<u8>) -> Parameter {
        let file = format!("{name}.{ending}");
        Parameter { file: Some((file.clone(), bytes)), ..Parameter::new(name, "in", file) }
    }
}

#[derive(Clone)]
pub struct Case {
    pub(crate) kind: Kind,
    pub(crate) program: Node,
    pub(crate) parameters: Vec<Parameter>,
    /// None for host code.
    pub(crate) groups: Option<[usize; 3]>,
    /// Whether Diderot's reals have 64 bits.
    pub(crate) double: bool,
    pub(crate) device: Device,
    /// An instruction set, which `check` must know too: without FMA, `a * b + c` rounds twice.
    pub(crate) cpu: Option<&'static str>,
    /// Options for the device that must not change the result.
    pub(crate) tuning: Vec<String>,
}

/// An array program keeps each array in memory under this, so its reference has nothing fused.
pub(crate) const REFERENCE_MACRO: &str = "REFERENCE";

impl Case {
    pub fn source(&self) -> String {
        self.program.pretty()
    }

    pub(crate) fn file(&self) -> &'static str {
        if self.kind == Kind::Diderot { "program.diderot" } else { "program.slang" }
    }

    /// The parameters whose declarations shrinking has left.
    pub(crate) fn bound(&self) -> Vec<&Parameter> {
        let source = self.program.flat();
        let words: HashSet<_> = source.split(|letter: char| !letter.is_alphanumeric()).collect();
        self.parameters.iter().filter(|parameter| words.contains(&*parameter.name)).collect()
    }

    /// Writes the program, after some comments, and the files that its options name.
    pub(crate) fn save(&self, folder: &Path, comments: &str) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        for (file, bytes) in self.bound().into_iter().flat_map(|parameter| &parameter.file) {
            fs::write(folder.join(file), bytes)?;
        }
        fs::write(folder.join(self.file()), format!("{comments}{}", self.source()))
    }

    /// The options of `raddle run` that are the same on every device.
    pub(crate) fn bindings(&self) -> Vec<String> {
        let groups = self.groups.map(|[x, y, z]| format!("--groups={x},{y},{z}"));
        let bound = self.bound().into_iter().flat_map(|parameter| parameter.options.clone());
        let others =
            ["--allow=bounds,unwritten"].into_iter().chain(self.double.then_some("--double"));
        groups.into_iter().chain(bound).chain(others.map(String::from)).collect()
    }

    pub(crate) fn reference_options(&self) -> Vec<String> {
        let cpu = self.cpu.map(|cpu| format!("--cpu={cpu}"));
        let unfused = (self.kind == Kind::Arrays).then(|| format!("-D{REFERENCE_MACRO}"));
        ["--device=check".into()].into_iter().chain(unfused).chain(cpu).collect()
    }

    pub(crate) fn device_options(&self) -> Vec<String> {
        let cpu = self.cpu.filter(|_| self.device == Device::Cpu).map(|cpu| format!("--cpu={cpu}"));
        let device = self.device.option().split(' ').map(String::from);
        device.chain(cpu).chain(self.tuning.clone()).collect()
    }
}
