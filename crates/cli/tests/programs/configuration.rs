//! The ways in which each program is run, and why some cannot be here.

use std::process::Command;

use raddle::Cpu;

use crate::directives::{Case, Need};
use crate::judge;

#[derive(Clone)]
pub struct Configuration {
    /// The end of a test's name.
    pub name: String,
    /// The device whose cases it takes.
    pub device: &'static str,
    pub method: Method,
    /// What `raddle devices` says of the device, if that is what runs the program.
    description: String,
}

#[derive(Clone)]
pub enum Method {
    /// `raddle run`, with these options.
    Run(Vec<&'static str>),
    /// `raddle emit --to ptx`, and then `ptxas`.
    Assemble,
    Skip(String),
}

fn plain(name: &str, device: &'static str, method: Method) -> Configuration {
    Configuration { name: name.into(), device, method, description: String::new() }
}

/// `check`, and `cpu` with each instruction set that this machine has.
fn on_processors() -> Vec<Configuration> {
    let on = |device| plain(device, device, Method::Run(vec!["--device", device]));
    let (mut all, mut sets) = (vec![on("check"), on("cpu")], vec![Cpu::host().unwrap().isa()]);
    for cpu in Cpu::names().into_iter().map(|name| Cpu::named(name).unwrap()) {
        if cpu.runs_here() && !sets.contains(&cpu.isa()) {
            sets.push(cpu.isa());
            all.push(plain(cpu.name(), "cpu", Method::Run(vec!["--cpu", cpu.name()])));
        }
    }
    all
}

/// Each GPU, and the interpreter on the IR that its back end is given.
fn on_gpus() -> Vec<Configuration> {
    let devices = judge::binary().arg("devices").output().unwrap().stdout;
    let devices = String::from_utf8_lossy(&devices).replace("\n ", " ");
    let both = |device| {
        let description = devices.lines().find_map(|line| line.strip_prefix(device)).unwrap();
        let method = match description.split_once("not available: ") {
            Some((_, why)) => Method::Skip(why.into()),
            None => Method::Run(vec!["--device", device]),
        };
        let stand_in = Method::Run(vec!["--device", "check", "--in-place-of", device]);
        [
            Configuration { description: description.into(), ..plain(device, device, method) },
            plain(&format!("{device}-ir"), device, stand_in),
        ]
    };
    ["cuda", "wgpu"].into_iter().flat_map(both).collect()
}

/// The NEON code, in a library for C under an emulator. An Arm machine has no need of that.
fn on_arm() -> Option<Configuration> {
    let is_missing = |tool: &&str| Command::new(tool).arg("--version").output().is_err();
    let method = match ["aarch64-linux-gnu-gcc", "qemu-aarch64"].into_iter().find(is_missing) {
        Some(tool) => Method::Skip(format!("`{tool}` is not on the PATH")),
        None => Method::Run(vec!["--target", "aarch64-unknown-linux-gnu"]),
    };
    cfg!(not(target_arch = "aarch64")).then(|| plain("arm", "cpu", method))
}

pub fn all() -> Vec<Configuration> {
    let assemble = match Command::new("ptxas").arg("--version").output() {
        Ok(_) => Method::Assemble,
        Err(_) => Method::Skip("`ptxas` is not on the PATH".into()),
    };
    [
        on_processors(),
        on_arm().into_iter().collect(),
        on_gpus(),
        vec![plain("ptxas", "cuda", assemble)],
    ]
    .concat()
}

impl Configuration {
    /// Why an adapter cannot give what a case expects, though it can run the program.
    pub fn excuse(&self, case: &Case) -> Option<&'static str> {
        let excuse = |need: &Need| match need {
            Need::ExactFloats => Some("an adapter's floats are its own"),
            Need::WavesOf32 if self.description.contains("waves of 32,") => None,
            Need::WavesOf32 => Some("the adapter's waves do not have 32 lanes"),
        };
        case.needs.iter().find_map(excuse).filter(|_| self.name == "wgpu")
    }
}
