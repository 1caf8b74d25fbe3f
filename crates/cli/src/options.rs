//! The commands and their options.

use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use raddle::formats::TexelFormat;
use raddle::{Cache, Conformance, Cpu, DeviceKind, Error, Fault, MatrixOrder, Module, RawLayout};

/// Runs compute shaders (Slang, HLSL), array programs and Diderot, on a CPU or a GPU.
#[derive(Parser)]
#[command(name = "raddle", version, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a program and run it
    Run(Box<Run>),
    /// Parse and type-check a program, and print every error
    Check(Source),
    /// List a program's entry points and parameters, as JSON
    Reflect(Source),
    /// Show a program's code
    Emit(Emit),
    /// Show, by line, what is uniform, contiguous, gathered or masked on a CPU, and what is fused
    Explain(Source),
    /// Make a library for C, and its header, from exported functions and kernels
    Build(Build),
    /// List what can run here, and why the rest cannot
    Devices,
}

#[derive(Args, PartialEq)]
#[command(next_help_heading = "Compiling")]
pub struct Source {
    /// A .slang or .diderot file, or HLSL: .hlsl, .comp or .compute
    #[arg(help_heading = None)]
    pub file: PathBuf,
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Where the kernel runs
    #[arg(long, default_value = "cpu", value_parser = one_of(DeviceKind::ALL.iter().map(|&kind| (kind.word(), kind))))]
    pub device: DeviceKind,
    /// A folder to search for includes and imports
    #[arg(short = 'I', value_name = "DIR")]
    include_paths: Vec<PathBuf>,
    /// A preprocessor definition
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// How matrices lie in memory [default: row for Slang, column for HLSL]
    #[arg(long, value_name = "LAYOUT", value_parser = one_of([("row", MatrixOrder::RowMajor), ("column", MatrixOrder::ColumnMajor)]))]
    matrix_layout: Option<MatrixOrder>,
    /// Make a type available for dynamic dispatch, with the id that buffers use for it
    #[arg(long, value_name = "TYPE:INTERFACE[=ID]", value_parser = conformance)]
    conform: Vec<Conformance>,
    /// The next generic argument of the entry point
    #[arg(long, value_name = "TYPE")]
    specialize: Vec<String>,
    /// Compile for this processor, such as x86-64-v3, in place of the host's
    #[arg(long, value_name = "NAME", value_parser = Cpu::named)]
    pub cpu: Option<Cpu>,
    /// Lanes to a gang, in place of the compiler's choice
    #[arg(long, value_name = "N", value_parser = one_of([("1", 1), ("2", 2), ("4", 4), ("8", 8), ("16", 16), ("32", 32), ("64", 64), ("128", 128), ("256", 256u32)]))]
    gang: Option<u32>,
    /// Use the 64-bit indices that buffers of 2 GiB need, however small the buffers are
    #[arg(long)]
    wide_indices: bool,
    /// Tune the CPU's code as for a large launch, however small this one is
    #[arg(long)]
    as_if_large: bool,
    /// Diderot: 64-bit reals
    #[arg(long)]
    double: bool,
    /// Trade exact floats for speed
    #[arg(long)]
    fast_math: bool,
    /// Leave out `assert` and alignment checks
    #[arg(long)]
    no_asserts: bool,
    /// Neither read nor write the compile cache
    #[arg(long)]
    no_cache: bool,
}

#[derive(Args)]
pub struct Run {
    /// Launch this many groups
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = launch_size, conflicts_with = "threads")]
    pub groups: Option<[u64; 3]>,
    /// Launch enough groups to cover this many threads [default: the first output's shape]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = launch_size)]
    pub threads: Option<[u64; 3]>,
    /// Give a parameter a number, bool, vector, matrix, array or struct
    #[arg(long, value_name = "NAME=JSON", value_parser = named(json))]
    pub set: Vec<(String, serde_json::Value)>,
    /// Give a parameter the contents of a .npy, .nrrd, .nii, .png, .jpg or .exr file, or a .bin of raw bytes
    #[arg(long = "in", value_name = "NAME=FILE", value_parser = named(path))]
    pub inputs: Vec<(String, PathBuf)>,
    /// Give a parameter a buffer or texture of zeros; SHAPE is in elements, as 1024 or 640x480
    #[arg(long, value_name = "NAME=SHAPE", value_parser = named(sizes))]
    pub zeros: Vec<(String, Vec<u64>)>,
    /// Give a parameter the very buffer that another has, or with `OTHER+N` all but N of its elements
    #[arg(long, value_name = "NAME=OTHER", value_parser = named(buffer_part))]
    pub alias: Vec<(String, (String, usize))>,
    /// Make a parameter with no value and no default zero or empty, and not an error
    #[arg(long)]
    pub zero_unbound: bool,
    /// The storage format of a texture or typed buffer, such as rgba8unorm
    #[arg(long, value_name = "NAME=FORMAT", value_parser = named(str::parse::<TexelFormat>))]
    pub format: Vec<(String, TexelFormat)>,
    /// Give a texture N mip levels, or all that it can have, by averaging
    #[arg(long, value_name = "NAME[=N]", value_parser = mips)]
    pub mips: Vec<(String, Option<usize>)>,
    /// How raw bytes fill a constant buffer
    #[arg(long, value_name = "LAYOUT", default_value = "natural", value_parser = one_of([("natural", RawLayout::Natural), ("d3d", RawLayout::D3d)]))]
    pub cbuffer_layout: RawLayout,
    /// Write a parameter after the run, as .npy, .nrrd, .png, .exr or .bin
    #[arg(long = "out", value_name = "NAME=FILE", value_parser = named(path))]
    pub outputs: Vec<(String, PathBuf)>,
    /// Print a parameter after the run, as a line of JSON
    #[arg(long, value_name = "NAME")]
    pub print: Vec<String>,
    /// Diderot: the most super-steps to take
    #[arg(long, value_name = "N")]
    pub steps: Option<u32>,
    /// Launch this many times, each from the same inputs
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZero<usize>,
    /// Write the milliseconds of compiling and of each launch, as JSON
    #[arg(long, value_name = "FILE")]
    pub timing: Option<PathBuf>,
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub workers: Option<u16>,
    /// Do not report this kind of fault
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = one_of(Fault::all().map(|fault| (fault.word(), fault))))]
    pub allow: Vec<Fault>,
    /// With `--device check`: interpret the optimised code for this GPU, with no findings
    #[arg(long, value_name = "GPU", value_parser = one_of([DeviceKind::Cuda, DeviceKind::Wgpu].map(|kind| (kind.word(), kind))))]
    pub in_place_of: Option<DeviceKind>,
    /// Run it as a library for C that is built for this platform, under QEMU if that is another machine's
    #[arg(long, value_name = "TRIPLE", conflicts_with_all = ["device", "cpu", "repeat", "timing"])]
    pub target: Option<String>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Build {
    /// The library: libNAME.a or libNAME.so. NAME.h is written beside it. For Diderot, any other name makes an executable
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The platform, such as aarch64-unknown-linux-gnu [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// The storage format of a texture or typed buffer, such as rgba8unorm
    #[arg(long, value_name = "NAME=FORMAT", value_parser = named(str::parse::<TexelFormat>))]
    pub format: Vec<(String, TexelFormat)>,
    /// The settings of a sampler, such as 'point wrap'
    #[arg(long, value_name = "NAME=JSON", value_parser = named(json))]
    pub set: Vec<(String, serde_json::Value)>,
    /// A texture that comes with mip levels
    #[arg(long, value_name = "NAME")]
    pub mips: Vec<String>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Emit {
    /// The form of the code
    #[arg(long, value_name = "FORM", default_value = "ir")]
    pub to: Form,
    /// Show the IR after this pass, or after `front-end`
    #[arg(long, value_name = "PASS")]
    pub after: Option<String>,
    /// Write to this file, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    /// Raddle's IR
    Ir,
    /// Not the code, but each pass's time and the size of what it leaves
    Passes,
    /// The control-flow graph, for Graphviz
    Cfg,
    /// LLVM's IR
    Llvm,
    /// The CPU's assembly language
    Asm,
    /// NVIDIA's assembly language, for `cuda`
    Ptx,
    /// The shader for `wgpu`
    Wgsl,
    /// That shader as binary SPIR-V
    Spirv,
}

impl Run {
    /// Loads the source with each unsized array of resources long enough for the elements that are bound.
    pub fn load(&self) -> Result<Module, Error> {
        let paths = (self.set.iter().map(|(path, _)| path))
            .chain(self.inputs.iter().map(|(path, _)| path))
            .chain(self.zeros.iter().map(|(path, _)| path));
        let length = |step: &str| {
            let (name, rest) = step.split_once('[')?;
            let index: u32 = rest.split_once(']')?.0.parse().ok()?;
            Some((name.to_string(), index.saturating_add(1)))
        };
        self.source.load_with(paths.flat_map(|path| path.split('.')).filter_map(length).collect())
    }
}

impl Source {
    pub fn load(&self) -> Result<Module, Error> {
        self.load_with(Vec::new())
    }

    fn load_with(&self, array_lengths: Vec<(String, u32)>) -> Result<Module, Error> {
        let define = |text: &String| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            (name.into(), value.into())
        };
        let source = raddle::SourceOptions {
            defines: self.defines.iter().map(define).collect(),
            include_paths: self.include_paths.clone(),
            matrix_order: self.matrix_layout,
            conformances: self.conform.clone(),
            specializations: self.specialize.clone(),
            array_lengths,
        };
        let options = raddle::Options {
            source,
            double: self.double,
            fast_math: self.fast_math,
            no_asserts: self.no_asserts,
            gang: self.gang,
            wide_indices: self.wide_indices,
            as_if_large: self.as_if_large,
            cache: Cache::for_user().filter(|_| !self.no_cache),
        };
        Module::load(&self.file, options)
    }

    pub fn cpu_or_host(&self) -> Result<Cpu, Error> {
        Ok(self.cpu.map_or_else(Cpu::host, Ok)?)
    }
}

fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<_> = choices.into_iter().collect();
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(move |word| {
        choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1).ok_or(word)
    })
}

/// Parses `NAME=VALUE`.
fn named<T>(
    value: fn(&str) -> Result<T, String>,
) -> impl Fn(&str) -> Result<(String, T), String> + Clone {
    move |text| match text.split_once('=') {
        Some((name, rest)) if !name.is_empty() && !rest.is_empty() => {
            Ok((name.trim().into(), value(rest)?))
        }
        _ => Err("expected a name, `=` and a value".into()),
    }
}

fn buffer_part(text: &str) -> Result<(String, usize), String> {
    let (other, first) = text.split_once('+').unwrap_or((text, "0"));
    let first = first.trim().parse().map_err(|_| "expected a count of elements after `+`")?;
    Ok((other.trim().into(), first))
}

fn path(text: &str) -> Result<PathBuf, String> {
    Ok(text.into())
}

/// A single word such as `inf`, `0xff` or `.5` needs no quotes.
fn json(text: &str) -> Result<serde_json::Value, String> {
    serde_json::from_str(text).or_else(|error| match text.contains(['[', '{', '"']) {
        true => Err(format!("it is not JSON: {error}")),
        false => Ok(text.into()),
    })
}

fn mips(text: &str) -> Result<(String, Option<usize>), String> {
    let Some((name, count)) = text.split_once('=') else { return Ok((text.into(), None)) };
    Ok((name.into(), Some(count.parse().map_err(|_| format!("`{count}` is not a whole number"))?)))
}

fn sizes(text: &str) -> Result<Vec<u64>, String> {
    let size =
        |part: &str| part.trim().parse().map_err(|_| format!("`{part}` is not a whole number"));
    text.split([',', 'x']).map(size).collect()
}

fn launch_size(text: &str) -> Result<[u64; 3], String> {
    match sizes(text)?[..] {
        [x] => Ok([x, 1, 1]),
        [x, y] => Ok([x, y, 1]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err("a launch has at most three axes".into()),
    }
}

fn conformance(text: &str) -> Result<Conformance, String> {
    let (names, id) = text.split_once('=').map_or((text, None), |(names, id)| (names, Some(id)));
    let id =
        id.map(|id| id.trim().parse().map_err(|_| format!("the id `{id}` is not a whole number")));
    // A `::` is part of a name.
    let colon =
        names.replace("::", "..").rfind(':').ok_or("expected a type, `:` and an interface")?;
    let (ty, interface) = (names[..colon].trim().into(), names[colon + 1..].trim().into());
    Ok(Conformance { ty, interface, id: id.transpose()? })
}
