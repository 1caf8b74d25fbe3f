//! Runs passes: it chooses those that a target needs, times them and verifies what they leave.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use raddle_ir::{Diagnostic, Module, Stage, verify};

use crate::pipeline::PIPELINE;
use crate::{Target, context, tidy};

enum Run {
    Total(fn(&mut Module, &Target)),
    Checked(fn(&mut Module, &Target) -> Result<(), Diagnostic>),
}

pub(crate) struct Pass {
    name: &'static str,
    run: Run,
    applies: fn(&Target) -> bool,
    takes_host_code: bool,
    leaves: Stage,
}

/// A pass that cannot fail.
pub(crate) const fn pass(name: &'static str, run: fn(&mut Module, &Target)) -> Pass {
    Pass::new(name, Run::Total(run))
}

/// A pass that can find fault with the program.
pub(crate) const fn checked(
    name: &'static str,
    run: fn(&mut Module, &Target) -> Result<(), Diagnostic>,
) -> Pass {
    Pass::new(name, Run::Checked(run))
}

impl Pass {
    const fn new(name: &'static str, run: Run) -> Pass {
        Pass { name, run, applies: |_| true, takes_host_code: true, leaves: Stage::High }
    }

    pub(crate) const fn when(self, applies: fn(&Target) -> bool) -> Pass {
        Pass { applies, ..self }
    }

    /// Says that the module has reached a stage once the pass has run.
    pub(crate) const fn leaving(self, leaves: Stage) -> Pass {
        Pass { leaves, ..self }
    }

    /// As `when`, for a pass that is about threads, which host code skips.
    pub(crate) const fn for_kernels(self, applies: fn(&Target) -> bool) -> Pass {
        Pass { applies, takes_host_code: false, ..self }
    }

    fn run(&self, module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
        for kernel in module.host.iter_mut().flat_map(|host| &mut host.kernels) {
            self.run(kernel, target)?;
        }
        match self.run {
            _ if module.host.is_some() && !self.takes_host_code => {}
            Run::Total(run) => run(module, target),
            Run::Checked(run) => run(module, target)?,
        }
        module.stage = module.stage.max(self.leaves);
        Ok(())
    }
}

fn passes(target: &Target) -> impl Iterator<Item = &'static Pass> {
    PIPELINE.iter().filter(|pass| (pass.applies)(target))
}

/// The passes that a target takes, in order.
pub fn pass_names(target: &Target) -> Vec<&'static str> {
    passes(target).map(|pass| pass.name).collect()
}

/// Takes a module from a front end to the form that the target's back end reads.
pub fn lower(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    lower_watched(module, target, &mut |_, _, _| ControlFlow::Continue(()))
}

/// As [`lower`], but `watch` sees each pass's name, time and result, and may stop there.
pub fn lower_watched(
    module: &mut Module,
    target: &Target,
    watch: &mut dyn FnMut(&str, Duration, &Module) -> ControlFlow<()>,
) -> Result<(), Diagnostic> {
    blame("the front end", module);
    for pass in passes(target) {
        let start = Instant::now();
        pass.run(module, target)?;
        let time = start.elapsed();
        blame(pass.name, module);
        if watch(pass.name, time, module).is_break() {
            break;
        }
    }
    Ok(())
}

/// Runs one pass, or one step of `tidy`, by its name. `None` if there is none such.
pub fn run_alone(
    name: &str,
    module: &mut Module,
    target: &Target,
) -> Option<Result<(), Diagnostic>> {
    let result = match tidy::STEPS.iter().find(|(step, _)| *step == name) {
        Some((_, step)) => {
            context::each_function(module, target, step);
            Ok(())
        }
        None => PIPELINE.iter().find(|pass| pass.name == name)?.run(module, target),
    };
    Some(result.inspect(|()| blame(name, module)))
}

/// In a debug build, stops at a module that breaks the IR's rules, and names what made it.
fn blame(maker: &str, module: &Module) {
    module.launched().iter().for_each(|kernel| blame(maker, kernel));
    if cfg!(debug_assertions)
        && let Err(faults) = verify(module)
    {
        let faults: Vec<_> = faults.iter().take(10).map(ToString::to_string).collect();
        panic!("{maker} left faulty IR:\n{}\n\n{module}", faults.join("\n"));
    }
}
