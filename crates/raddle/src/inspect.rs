//! Shows a module's code without running it: at any stage, and how it is vectorised.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use raddle_ir::{DeviceKind, Sources};
use raddle_llvm::{Cpu, CudaOptions, Llvm};
use raddle_passes::Target;
use raddle_wgsl::{Adapter, Packing};

use crate::error::suggest;
use crate::signature::Signature;
use crate::threads::on_large_stack;
use crate::{Arguments, Error, Module};

/// What `after` names to see the IR before any pass.
const FRONT_END: &str = "front-end";

/// A form in which code can be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form<'a> {
    /// Raddle's IR, after the last pass or a named one.
    Ir {
        /// A pass, or `front-end`.
        after: Option<&'a str>,
    },
    /// The control-flow graph, for Graphviz.
    Cfg,
    /// LLVM's text IR.
    Llvm,
    /// The CPU's assembly language.
    Assembly,
    /// NVIDIA's assembly language.
    Ptx,
    /// The shader for wgpu.
    Wgsl,
    /// The only form that is not text.
    SpirV,
}

/// How a program runs on a CPU.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// How the launch is cut into gangs.
    pub summary: String,
    /// Those that there is something to say about, in order.
    pub lines: Vec<ExplainedLine>,
}

/// A line of source, and what there is to say about it.
#[derive(Clone, Debug)]
pub struct ExplainedLine {
    /// The name of its file.
    pub file: String,
    /// From 1.
    pub number: usize,
    /// Without its end.
    pub text: String,
    /// Each with the column, in characters from 1, of what it is about.
    pub facts: Vec<(usize, String)>,
}

impl Module {
    /// The code of an entry point, for separate buffers of under 2 GiB. PTX, WGSL and SPIR-V are
    /// for their own devices, whatever `device` is.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point,
    /// [`Error::Input`] for an unknown pass or a form that the device lacks, and [`Error::Device`]
    /// if LLVM cannot be loaded.
    pub fn emit(
        &self,
        entry: Option<&str>,
        device: DeviceKind,
        cpu: Cpu,
        form: Form,
    ) -> Result<Vec<u8>, Error> {
        let device = match (form, device) {
            (Form::Ptx, _) => DeviceKind::Cuda,
            (Form::Wgsl | Form::SpirV, _) => DeviceKind::Wgpu,
            (Form::Ir { .. }, _) | (_, DeviceKind::Cpu | DeviceKind::Cuda) => device,
            _ => {
                let problem = format!("that form of code is not made for the {device} device");
                return Err(Error::Input(problem));
            }
        };
        let mut target = self.target(Target { isa: cpu.isa(), ..Target::portable(device) })?;
        target.wave_size.take_if(|_| device == DeviceKind::Wgpu);
        on_large_stack(|| {
            let after = if let Form::Ir { after } = form { after } else { None };
            let (module, signature) = self.lowered_until(entry, &target, after)?;
            let code = |module: &raddle_ir::Module| {
                let program = raddle_passes::flatten(module.clone());
                Ok::<_, Error>(match form {
                    Form::Cfg => program.graphviz(),
                    Form::Llvm => raddle_llvm::emit_cpu(&program, &cpu).text,
                    _ => {
                        Llvm::load()?.assembly(&raddle_llvm::emit_cpu(&program, &cpu).text, &cpu)?
                    }
                })
            };
            let text = match form {
                Form::Ir { .. } => module.to_string(),
                _ if target.is_gpu() && form != Form::Cfg => {
                    return gpu_code(module, &target, form, &signature.sources);
                }
                _ => std::iter::once(&module)
                    .chain(module.launched())
                    .map(code)
                    .collect::<Result<_, _>>()?,
            };
            Ok(text.into_bytes())
        })
    }

    /// A table of how long the front end and each pass take, and how many instructions they leave.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point.
    pub fn pass_times(
        &self,
        entry: Option<&str>,
        device: DeviceKind,
        cpu: Cpu,
    ) -> Result<String, Error> {
        let target = self.target(Target { isa: cpu.isa(), ..Target::new(device) })?;
        on_large_stack(|| {
            let mut table = format!("{:16}{:>10}{:>14}\n", "pass", "ms", "instructions");
            let mut row = |name: &str, time: Duration, module: &raddle_ir::Module| {
                let functions = module.callees_first().into_iter().map(|id| &module.functions[id]);
                let size: usize = functions.map(|function| function.ops().count()).sum();
                table += &format!("{name:16}{:>10.2}{size:>14}\n", time.as_secs_f64() * 1e3);
                ControlFlow::Continue(())
            };
            let start = Instant::now();
            let (mut module, signature) = self.lower_for_defaults(entry)?;
            _ = row(FRONT_END, start.elapsed(), &module);
            raddle_passes::lower_watched(&mut module, &target, &mut row)
                .map_err(|e| signature.reject(e))?;
            Ok(table)
        })
    }

    /// The IR for textures that hold their own elements, and for samplers that are not set.
    fn lower_for_defaults(
        &self,
        entry: Option<&str>,
    ) -> Result<(raddle_ir::Module, Arc<Signature>), Error> {
        let (mut module, signature) = self.lower(entry)?;
        let signature = Arc::new(signature);
        let mut arguments = Arguments::new(signature.clone())?;
        arguments.zero_unbound()?;
        raddle_passes::embed(&mut module, &arguments.modes());
        Ok((module, signature))
    }

    /// Runs the pipeline to its end, or until the last pass that has the name `after`.
    fn lowered_until(
        &self,
        entry: Option<&str>,
        target: &Target,
        after: Option<&str>,
    ) -> Result<(raddle_ir::Module, Arc<Signature>), Error> {
        let names = [vec![FRONT_END], raddle_passes::pass_names(target)].concat();
        let mut left = match after {
            None => usize::MAX,
            Some(after) => names.iter().rposition(|&name| name == after).ok_or_else(|| {
                Error::Input(format!(
                    "no pass is named `{after}`; {}",
                    suggest(after, names.clone())
                ))
            })?,
        };
        let (mut module, signature) = self.lower_for_defaults(entry)?;
        if left > 0 {
            let mut watch = |_: &str, _, _: &raddle_ir::Module| {
                left -= 1;
                if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            raddle_passes::lower_watched(&mut module, target, &mut watch)
                .map_err(|e| signature.reject(e))?;
        }
        Ok((module, signature))
    }

    /// What is uniform, contiguous, gathered or masked on each line, when it runs on a CPU.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the program does not compile or has no such entry point.
    pub fn explain(&self, entry: Option<&str>, cpu: Cpu) -> Result<Explanation, Error> {
        let target = self.target(Target { isa: cpu.isa(), ..Target::new(DeviceKind::Cpu) })?;
        on_large_stack(|| {
            let (module, signature) = self.lower_for_defaults(entry)?;
            let explanation =
                raddle_passes::explain(module, &target).map_err(|e| signature.reject(e))?;
            let (sources, mut lines) = (&signature.sources, Vec::<ExplainedLine>::new());
            for fact in explanation.facts {
                let Some((file, at)) = sources.file(fact.span).zip(sources.locate(fact.span))
                else {
                    continue;
                };
                let line = match lines.last_mut() {
                    Some(last) if (&*last.file, last.number) == (at.file, at.line) => last,
                    _ => lines.push_mut(ExplainedLine {
                        file: at.file.into(),
                        number: at.line,
                        text: file.text.lines().nth(at.line - 1).unwrap_or_default().into(),
                        facts: Vec::new(),
                    }),
                };
                line.facts.push((at.column, fact.text));
            }
            Ok(Explanation { summary: explanation.summary, lines })
        })
    }
}

/// The code of a kernel, or of each that host code launches, one after another.
fn gpu_code(
    module: raddle_ir::Module,
    target: &Target,
    form: Form,
    sources: &Sources,
) -> Result<Vec<u8>, Error> {
    let kernels = if module.host.is_some() { module.launched().to_vec() } else { vec![module] };
    if form == Form::SpirV && kernels.len() != 1 {
        let count = kernels.len();
        let problem =
            format!("SPIR-V holds one kernel, and this has {count}; `--to wgsl` shows all");
        return Err(Error::Input(problem));
    }
    let code = |kernel| {
        if target.device == DeviceKind::Cuda {
            let options = CudaOptions { aliasing: false, fast_math: target.fast_math };
            let text = raddle_llvm::emit_cuda(&raddle_passes::flatten(kernel), options).text;
            return Ok(if form == Form::Llvm { text } else { Llvm::load()?.ptx(&text)? }.into());
        }
        let shader = raddle_wgsl::emit(&kernel, &Adapter::ANY, Packing::Separate);
        let shader = shader.map_err(|error| Error::at(error, sources))?;
        Ok(match form {
            Form::SpirV => bytemuck::cast_slice(&raddle_wgsl::to_spirv(&shader)?).to_vec(),
            _ => shader.text.into(),
        })
    };
    Ok(kernels.into_iter().map(code).collect::<Result<Vec<_>, Error>>()?.join(&b'\n'))
}
