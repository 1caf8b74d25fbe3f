//! One program with all that it takes to run it.

use std::fs;
use std::io;
use std::path::Path;

use crate::tree::Node;
use crate::types::Ty;

#[derive(Clone)]
pub(crate) struct Buffer {
    pub name: String,
    pub element: Ty,
    pub bytes: Vec<u8>,
    pub is_output: bool,
}

impl Buffer {
    pub fn output_file(&self, device: &str) -> String {
        format!("{}.{device}.bin", self.name)
    }
}

#[derive(Clone)]
pub struct Case {
    pub(crate) program: Node,
    pub(crate) buffers: Vec<Buffer>,
    /// Names and values.
    pub(crate) uniforms: Vec<(String, u32)>,
    pub(crate) groups: [usize; 3],
    /// An instruction set, which `check` must know too: without FMA, `a * b + c` rounds twice.
    pub(crate) cpu: Option<&'static str>,
    pub(crate) gang: Option<u32>,
    pub(crate) workers: u32,
}

const FILE: &str = "program.slang";

impl Case {
    pub fn source(&self) -> String {
        self.program.pretty()
    }

    /// Whether shrinking has left a parameter's declaration.
    fn declares(&self, name: &str) -> bool {
        let ending = format!(" {name};");
        self.program
            .children
            .iter()
            .any(|item| item.children.is_empty() && item.flat().ends_with(&ending))
    }

    pub(crate) fn bound(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter().filter(|buffer| self.declares(&buffer.name))
    }

    /// Writes the files that [`Case::arguments`] names.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        for buffer in self.bound() {
            fs::write(folder.join(format!("{}.bin", buffer.name)), &buffer.bytes)?;
        }
        fs::write(folder.join(FILE), self.source())
    }

    /// The arguments of `raddle` that run it on a device.
    pub fn arguments(&self, device: &str) -> Vec<String> {
        let [x, y, z] = self.groups;
        let mut line = format!("run {FILE} --no-cache --groups {x},{y},{z}");
        for (name, value) in self.uniforms.iter().filter(|(name, _)| self.declares(name)) {
            line += &format!(" --set {name}={value}");
        }
        for buffer @ Buffer { name, .. } in self.bound() {
            line += &format!(" --in {name}={name}.bin");
            if buffer.is_output {
                line += &format!(" --out {name}={}", buffer.output_file(device));
            }
        }
        line.extend(self.cpu.map(|cpu| format!(" --cpu {cpu}")));
        line += &match device.strip_suffix("-ir") {
            Some(gpu) => format!(" --device check --in-place-of {gpu}"),
            None => format!(" --device {device}"),
        };
        match device {
            "check" => line += " --allow bounds --allow unwritten",
            "cpu" => {
                line += &format!(" --workers {}", self.workers);
                line.extend(self.gang.map(|gang| format!(" --gang {gang}")));
            }
            _ => {}
        }
        line.split(' ').map(String::from).collect()
    }
}
