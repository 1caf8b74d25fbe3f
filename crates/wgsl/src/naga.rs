//! From a shader's text to naga's IR, which wgpu takes, and to SPIR-V.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Barrier, Span, Statement};

use crate::Shader;
use crate::entry::FENCE;

#[derive(Debug, thiserror::Error)]
#[error("naga refused the generated code, which is a bug in Raddle:\n{0}")]
pub struct Refused(String);

pub fn to_naga(shader: &Shader) -> Result<naga::Module, Refused> {
    let text = &shader.text;
    let mut module =
        naga::front::wgsl::parse_str(text).map_err(|error| Refused(error.emit_to_string(text)))?;
    for (_, function) in module.functions.iter_mut() {
        if function.name.as_deref() == Some(FENCE) {
            let fence = Statement::MemoryBarrier(Barrier::STORAGE | Barrier::WORK_GROUP);
            function.body = naga::Block::new();
            function.body.push(fence, Span::UNDEFINED);
            function.body.push(Statement::Return { value: None }, Span::UNDEFINED);
        }
    }
    Ok(module)
}

/// The words of a validated SPIR-V 1.3 module.
pub fn to_spirv(shader: &Shader) -> Result<Vec<u32>, Refused> {
    let module = to_naga(shader)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info =
        validator.validate(&module).map_err(|error| Refused(error.emit_to_string(&shader.text)))?;
    let options =
        spv::Options { lang_version: (1, 3), force_loop_bounding: false, ..Default::default() };
    spv::write_vec(&module, &info, &options, None).map_err(|error| Refused(error.to_string()))
}
