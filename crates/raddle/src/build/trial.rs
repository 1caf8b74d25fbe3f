//! Runs an entry point as a library for C would, perhaps on another kind of machine.
//!
//! The library is linked with a `main` that reads the arguments from files, calls it as its header
//! says, and writes back what it has changed.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use raddle_ir::interface::{DataShape, Output, POINTER_OFFSET_BITS};
use raddle_ir::{Diagnostic, MessageKind};

use super::header::c_number;
use super::inputs::{Form, Input, texture_axes};
use super::link::{Platform, trouble};
use super::{Entry, Parts};
use crate::table::Slot;
use crate::threads::on_large_stack;
use crate::{Arguments, Buffer, Error, Extent, Fault, Kernel};

/// Where and how [`Kernel::try_library`] runs.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The triple of the platform. That of another machine runs under QEMU.
    pub target: String,
    /// What a compute shader is launched over.
    pub extent: Extent,
    /// The library's threads. By default there is one for each core.
    pub workers: Option<NonZero<usize>>,
}

impl Kernel {
    /// Builds this entry point as [`Module::build`](crate::Module::build) would, and calls it once
    /// from C. `arguments` then hold its results. Gives what it printed.
    ///
    /// # Errors
    ///
    /// Those of building and of launching, and [`Error::Device`] if the emulator cannot be run.
    pub fn try_library(&self, arguments: &mut Arguments, trial: &Trial) -> Result<String, Error> {
        let (platform, module) = (Platform::named(Some(&trial.target))?, &self.variants.module);
        arguments.load_defaults()?;
        let (uniforms, slots) = arguments.for_launch(self)?;
        let name = self.variants.entry.as_deref();
        let entry = on_large_stack(|| module.entry(name, |_| Ok(&*arguments)))?;
        let parts = module.parts("program", std::slice::from_ref(&entry), platform)?;

        let mut main = Main::new(&entry, uniforms, &slots);
        if !self.is_host_code() {
            let groups = self.groups(arguments, trial.extent)?;
            main.operands.extend(groups.map(|count| format!("{count}u")));
        }
        entry.inputs.iter().try_for_each(|input| main.input(input, arguments))?;
        let outputs = &entry.signature.interface.outputs;
        outputs.iter().enumerate().for_each(|(number, output)| main.output(number, output));

        let folder = tempfile::tempdir().map_err(trouble)?;
        let source = main.finish(&parts.header.functions[0], trial.workers);
        main.write_files(folder.path())?;
        let printed = platform.run_program(folder.path(), &parts, &source)?;
        main.read_back(folder.path())?;
        let message = read(folder.path(), "error")?;
        if let Some(fault) = self.fault(&String::from_utf8_lossy(&message), &parts) {
            return Err(Error::Faulted { faults: entry.signature.locate(vec![fault]), printed });
        }
        let results = (0..outputs.len()).map(|number| read_output(folder.path(), number));
        arguments.set_outputs(results.collect::<Result<_, _>>()?);
        Ok(printed)
    }

    /// A library's error text as a report at its place, unless there is none or it is allowed.
    fn fault(&self, text: &str, parts: &Parts) -> Option<Diagnostic> {
        let mut messages = parts.code.iter().flat_map(|code| &code.messages);
        let located = messages.find_map(|message| {
            let place = super::messages::place(message, self.signature())?;
            Some((message, text.strip_prefix(&place)?))
        });
        let allows = |fault| self.device().allowed.contains(&fault);
        match located {
            None => (!text.is_empty()).then(|| Diagnostic::error(Default::default(), text)),
            Some((message, title)) => match message.kind {
                MessageKind::FailedAssert if allows(Fault::Assert) => None,
                MessageKind::MisalignedView if allows(Fault::Alignment) => None,
                _ => Some(match title.split_once('\n') {
                    Some((title, note)) => Diagnostic::error(message.span, title).with_note(note),
                    None => Diagnostic::error(message.span, title),
                }),
            },
        }
    }
}

fn read(folder: &Path, file: &str) -> Result<Vec<u8>, Error> {
    fs::read(folder.join(file)).map_err(trouble)
}

fn read_output(folder: &Path, number: usize) -> Result<crate::host::Output, Error> {
    let shape: Vec<u64> = bytemuck::pod_collect_to_vec(&read(folder, &format!("shape_{number}"))?);
    let elements = Buffer::from_slice(&read(folder, &format!("output_{number}"))?)?;
    Ok((elements, shape.into_iter().map(|size| size as usize).collect()))
}

/// The C function `main`. Each of its variables has a file of the same name.
struct Main<'a> {
    entry: &'a Entry,
    uniforms: &'a [u8],
    slots: &'a [Slot],
    before: String,
    operands: Vec<String>,
    after: String,
}

impl<'a> Main<'a> {
    fn new(entry: &'a Entry, uniforms: &'a [u8], slots: &'a [Slot]) -> Self {
        let (before, operands, after) = Default::default();
        Main { entry, uniforms, slots, before, operands, after }
    }

    /// The variable for a slot's buffer, which it shares with any other slot that has that buffer.
    fn variable(&self, slot: usize) -> String {
        let is_same = |other: &Slot| other.buffer.identity() == self.slots[slot].buffer.identity();
        format!("buffer_{}", self.slots.iter().position(is_same).unwrap_or(slot))
    }

    fn address(&self, slot: usize) -> String {
        format!("(void *)((char *){} + {})", self.variable(slot), self.slots[slot].skipped)
    }

    /// Each buffer once, with its variable.
    fn buffers(&self) -> impl Iterator<Item = (String, &Buffer)> {
        let named = self.slots.iter().enumerate().map(|(at, slot)| (at, self.variable(at), slot));
        let firsts = named.filter(|(at, name, _)| *name == format!("buffer_{at}"));
        firsts.map(|(_, name, slot)| (name, &slot.buffer))
    }

    fn input(&mut self, Input { name, form }: &Input, arguments: &Arguments) -> Result<(), Error> {
        let count =
            |slot: usize, bytes: u64| (slot, vec![self.slots[slot].size() / bytes.max(1) as usize]);
        let (slot, sizes) = match *form {
            Form::Value { offset, ref ty } => {
                self.operands.push(match ty.shape {
                    DataShape::Number(it) => format!("*({} *)(uniforms + {offset})", c_number(it)),
                    _ => format!("(void *)(uniforms + {offset})"),
                });
                return Ok(());
            }
            Form::Buffer { slot, ref element, .. } => count(slot as usize, element.size),
            Form::Array { slot, rank, sizes_offset, .. } => {
                let sizes = (0..u64::from(rank)).map(|axis| self.word(sizes_offset + 8 * axis));
                (slot as usize, sizes.map(|size| size as usize).collect())
            }
            Form::Pointer { offset, ref element } => {
                let id = (self.word(offset) >> POINTER_OFFSET_BITS) as usize;
                // The log's slot is empty, and stands in for no memory.
                let slot = id.checked_sub(1).filter(|&slot| slot < self.slots.len());
                count(slot.unwrap_or(self.log_slot()), element.size)
            }
            Form::Texture { slot, shape, has_mips, .. } => {
                let texture = arguments.texture(name)?;
                if texture.bytes_of(0).start > 0 {
                    return Err(Error::Input(format!(
                        "`{name}` must start at its first mip level"
                    )));
                }
                let sizes = texture_axes(shape).iter().map(|&(_, axis)| texture.size_of(0)[axis]);
                (slot as usize, sizes.chain(has_mips.then_some(texture.levels())).collect())
            }
        };
        self.operands.push(self.address(slot));
        self.operands.extend(sizes.iter().map(usize::to_string));
        Ok(())
    }

    fn word(&self, offset: u64) -> u64 {
        bytemuck::pod_read_unaligned(&self.uniforms[offset as usize..][..8])
    }

    fn log_slot(&self) -> usize {
        self.entry.signature.interface.slots as usize
    }

    fn output(&mut self, number: usize, Output { element, rank, .. }: &Output) {
        let (output, shape) = (format!("output_{number}"), format!("shape_{number}"));
        let bytes = element.size;
        self.before += &format!("    void *{output} = malloc({bytes} + 1);\n");
        self.before += &format!("    int64_t {shape}[{rank} + 1] = {{0}};\n");
        self.operands.push(match rank {
            0 => output.clone(),
            _ => format!("(void *)&{output}, {shape}"),
        });
        self.after += &format!("    save(\"{shape}\", {shape}, 8 * {rank});\n");
        self.after +=
            &format!("    save_array(\"{output}\", {output}, {bytes}, {shape}, {rank});\n");
    }

    /// The whole C file.
    fn finish(&self, function: &str, workers: Option<NonZero<usize>>) -> String {
        let Main { before, after, .. } = self;
        let (mut loads, mut saves, mut operands) =
            (String::new(), String::new(), self.operands.clone());
        for (name, buffer) in self.buffers() {
            loads += &format!("    void *{name} = load(\"{name}\", {});\n", buffer.size());
            saves += &format!("    save(\"{name}\", {name}, {});\n", buffer.size());
        }
        if self.entry.takes_memories() {
            let slots = self.log_slot() + 1..self.slots.len();
            let memory = |at| format!("{{{}, {}}}, ", self.address(at), self.slots[at].size());
            let (count, memories): (_, String) = (slots.len(), slots.map(memory).collect());
            operands.push(format!("(program_Memory[]){{{memories}{{0}}}}, {count}"));
        }
        format!(
            "{}\nint main(void) {{\n    char *uniforms = load(\"uniforms\", {});\n{loads}{before}    \
             program_set_workers({});\n    \
             const char *error = {function}({}) == PROGRAM_OK ? \"\" : program_error();\n    \
             save(\"error\", error, strlen(error));\n{saves}{after}}}\n",
            include_str!("trial.c"),
            self.uniforms.len().next_multiple_of(8),
            workers.map_or(0, NonZero::get),
            operands.join(", "),
        )
    }

    fn write_files(&self, folder: &Path) -> Result<(), Error> {
        for (name, buffer) in self.buffers() {
            buffer.fetch()?;
            buffer.read(|bytes| fs::write(folder.join(name), bytes)).map_err(trouble)?;
        }
        fs::write(folder.join("uniforms"), [self.uniforms, &[0; 8]].concat()).map_err(trouble)
    }

    fn read_back(&self, folder: &Path) -> Result<(), Error> {
        for (at, Slot { buffer, .. }) in self.slots.iter().enumerate().filter(|(_, it)| it.written)
        {
            let contents = read(folder, &self.variable(at))?;
            buffer.write(|bytes| bytes.copy_from_slice(&contents));
        }
        Ok(())
    }
}
