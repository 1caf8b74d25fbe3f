//! From a shader's text to naga's IR, which wgpu takes, and to SPIR-V.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Barrier, Span, Statement};

use crate::Shader;
use crate::entry::FENCE;

/// An error here or in [`to_spirv`] is naga's account of a shader that it does not accept.
pub fn to_naga(shader: &Shader) -> Result<naga::Module, String> {
    let text = &shader.text;
    let mut module = naga::front::wgsl::parse_str(text).map_err(|e| e.emit_to_string(text))?;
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
pub fn to_spirv(shader: &Shader) -> Result<Vec<u32>, String> {
    let module = to_naga(shader)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(&shader.text))?;
    let options =
        spv::Options { lang_version: (1, 3), force_loop_bounding: false, ..Default::default() };
    spv::write_vec(&module, &info, &options, None).map_err(|error| error.to_string())
}
