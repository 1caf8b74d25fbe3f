//! The C source of a library: its runtime, the tables of its code, and its public functions.
//!
//! No name of the user's is an identifier here. Public symbols get theirs from `asm` labels.

use raddle_ir::Message;
use raddle_ir::interface::{DataShape, TextureShape};

use super::header::{Header, c_number};
use super::inputs::{Form, Input, texture_axes};
use super::messages::{self, c_string};
use super::{Code, Entry, Variant};
use crate::Error;

const RUNTIME: [&str; 3] =
    [include_str!("workers.c"), include_str!("runtime.c"), include_str!("calls.c")];

pub(super) fn source(
    header: &Header,
    entries: &[Entry],
    variants: &[Variant],
) -> Result<String, Error> {
    let mut text = RUNTIME.join("\n");
    let prefix = &header.prefix;
    text += &function(
        "const char *",
        "error_text",
        &format!("{prefix}_error"),
        "void",
        "    return last_error;\n",
    );
    text += &function(
        "void",
        "free_array",
        &format!("{prefix}_free"),
        "void *array",
        "    free(array);\n",
    );
    text += &function(
        "void",
        "set_workers",
        &format!("{prefix}_set_workers"),
        "int count",
        "    pool.wanted = count;\n",
    );
    let each = variants.len() / entries.len();
    for (number, (entry, variants)) in entries.iter().zip(variants.chunks(each)).enumerate() {
        let mut tables =
            Tables { entry, number, text: String::new(), messages: Vec::new(), count: 0 };
        tables.variants(variants)?;
        let (parameters, body) = Wrapper::of(entry, number);
        text += &(tables.text
            + &function(
                "int",
                &format!("entry_{number}"),
                &header.functions[number],
                &parameters,
                &body,
            ));
    }
    Ok(text)
}

fn function(result: &str, name: &str, symbol: &str, parameters: &str, body: &str) -> String {
    format!(
        "\n{result} {name}({parameters}) __asm__(\"{symbol}\");\n{result} {name}({parameters}) {{\n{body}}}\n"
    )
}

fn braced(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("{{{}}}", if items.is_empty() { "0".into() } else { items.join(", ") })
}

/// Defines `variants_N` for one entry point, and all that it refers to.
struct Tables<'a> {
    entry: &'a Entry,
    number: usize,
    text: String,
    messages: Vec<Message>,
    count: usize,
}

impl Tables<'_> {
    fn variants(&mut self, variants: &[Variant]) -> Result<(), Error> {
        let mut rows = Vec::new();
        for variant in variants {
            let kernels =
                variant.iter().map(|code| self.kernel(code)).collect::<Result<Vec<_>, _>>()?;
            let launched = self.array("Kernel", &kernels[1..]);
            rows.push(braced([
                &kernels[0],
                &u8::from(self.entry.signature.is_host_code).to_string(),
                &launched,
            ]));
        }
        self.text += &format!(
            "static const Variant variants_{}[][2] = {};\n",
            self.number,
            braced(rows.chunks(2).map(braced))
        );
        Ok(())
    }

    fn fresh_name(&mut self) -> String {
        self.count += 1;
        format!("table_{}_{}", self.number, self.count)
    }

    fn array(&mut self, element: &str, items: &[String]) -> String {
        let name = self.fresh_name();
        self.text += &format!("static {element} const {name}[] = {};\n", braced(items));
        name
    }

    fn message(&mut self, message: &Message) -> Result<String, Error> {
        let known = self.messages.iter().position(|other| other == message);
        let name = format!("message_{}_{}", self.number, known.unwrap_or(self.messages.len()));
        if known.is_none() {
            self.text += &messages::definition(&name, message, &self.entry.signature)?;
            self.messages.push(message.clone());
        }
        Ok(format!("&{name}"))
    }

    fn kernel(&mut self, code: &Code) -> Result<String, Error> {
        let Code { symbol, kernel, scratch_bytes, log_slot, messages, .. } = code;
        let name = self.fresh_name();
        self.text += &format!("extern Code {name} __asm__(\"{symbol}\");\n");
        let addresses =
            messages.iter().map(|message| self.message(message)).collect::<Result<Vec<_>, _>>()?;
        let (table, has_log) =
            (self.array("const Message *", &addresses), u8::from(!messages.is_empty()));
        // A library does not time its tiles, so it takes any with a loop to be worth sharing.
        let (tile, cost, in_order) = kernel.tiling.map_or(([1; 3], 1, 0), |tiling| {
            let least = if tiling.is_open_ended { 20_000 } else { 1 };
            (tiling.tile, tiling.cost.max(least), tiling.in_order.into())
        });
        let (group, tile, axis) = (braced(kernel.group_size), braced(tile), kernel.leading_axis);
        Ok(format!(
            "{{{name}, {group}, {tile}, {axis}, {cost}u, {scratch_bytes}u, {in_order}, {has_log}, {log_slot}, {table}}}"
        ))
    }
}

/// A public function, which fills a `Call` from the arguments that the header declares.
#[derive(Default)]
struct Wrapper {
    parameters: Vec<String>,
    body: String,
    /// The next slot for what a pointer points to.
    free_slot: u32,
}

impl Wrapper {
    /// Its parameters and its body.
    fn of(entry: &Entry, number: usize) -> (String, String) {
        let (mut wrapper, signature) = (Wrapper::default(), &entry.signature);
        let (interface, [x, y, z]) = (&signature.interface, signature.group_size);
        let groups =
            braced((0..3).filter(|_| !signature.is_host_code).map(|_| wrapper.take("uint32_t")));
        let pointers = entry.inputs.iter().filter(|it| matches!(it.form, Form::Pointer { .. }));
        let (slots, count) = (interface.slots, interface.slots + 1 + pointers.count() as u32);
        let writable: String = (0..slots)
            .map(|slot| if signature.written.contains(&slot) { 'w' } else { 'r' })
            .collect();
        let (bytes, outputs) = (interface.uniform_size, interface.outputs.len());
        let memories = if entry.takes_memories() { "memories, memory_count" } else { "NULL, 0" };
        wrapper.free_slot = slots + 1;
        wrapper.body = format!(
            "    const uint32_t groups[3] = {groups}, group[3] = {{{x}, {y}, {z}}};\n    \
             _Alignas(LINE) char uniforms[{bytes} + LINE] = {{0}};\n    \
             Buffer buffers[{count}] = {{0}};\n    \
             Output outputs[{outputs} + 1];\n    \
             Call call = {{groups, uniforms, {bytes}, buffers, {count}, \"{writable}\", {memories}, outputs, {outputs}, 0}};\n"
        );
        wrapper.require("check_groups(groups, group)");
        wrapper.require("check_memories(&call)");
        entry.inputs.iter().for_each(|input| wrapper.input(input));
        for (at, output) in interface.outputs.iter().enumerate() {
            let (destination, name) = (wrapper.take("void *"), c_string(&output.name));
            let shape = if output.rank > 0 { wrapper.take("int64_t *") } else { "NULL".into() };
            let (rank, size) = (output.rank, output.element.size);
            wrapper.require(&format!("bind_output(&outputs[{at}], {name}, (Output){{{destination}, {shape}, {rank}, {size}, 0}})"));
        }
        if entry.takes_memories() {
            wrapper.parameters.push("const Buffer *memories, int64_t memory_count".into());
        }
        let parameters = if wrapper.parameters.is_empty() {
            "void".into()
        } else {
            wrapper.parameters.join(", ")
        };
        (parameters, format!("{}    return enter(variants_{number}, &call);\n", wrapper.body))
    }

    fn take(&mut self, ty: &str) -> String {
        let name = format!("argument_{}", self.parameters.len());
        self.parameters.push(format!("{ty} {name}"));
        name
    }

    fn require(&mut self, status: &str) {
        self.body += &format!("    if ({status} != OK)\n        return BAD_ARGUMENT;\n");
    }

    fn input(&mut self, Input { name, form }: &Input) {
        let address = match form {
            Form::Value { ty, .. } if let DataShape::Number(number) = ty.shape => {
                format!("&{}", self.take(c_number(number)))
            }
            _ => self.take("const void *"),
        };
        let sizes: Vec<_> = form.sizes().iter().map(|_| self.take("int64_t")).collect();
        let (name, list) = (c_string(name), format!("((int64_t[]){})", braced(&sizes)));
        let bind_buffer = |slot: u32, element_bytes: u64| {
            let rank = sizes.len();
            format!(
                "bind_buffer(&call, {slot}, {name}, {address}, {element_bytes}, {list}, {rank})"
            )
        };
        match *form {
            Form::Value { offset, ref ty } => {
                self.require(&format!(
                    "bind_value(uniforms + {offset}, {name}, {address}, {})",
                    ty.size
                ));
            }
            Form::Buffer { slot, ref element, .. } => {
                self.require(&bind_buffer(slot, element.size))
            }
            Form::Array { slot, ref element, rank, sizes_offset } => {
                self.require(&bind_buffer(slot, element.size));
                self.body +=
                    &format!("    memcpy(uniforms + {sizes_offset}, {list}, 8 * {rank});\n");
            }
            Form::Pointer { offset, ref element } => {
                let slot = self.free_slot;
                self.free_slot += 1;
                self.require(&bind_buffer(slot, element.size));
                self.body += &format!("    bind_pointer(&call, uniforms + {offset}, {slot});\n");
            }
            Form::Texture { slot, shape, format, has_mips, .. } => {
                let (size, bytes) = (braced(texture_size(shape, &sizes)), format.size());
                let levels = if has_mips { &sizes[sizes.len() - 1] } else { "1" };
                let is_volume = u8::from(shape == TextureShape::Volume);
                self.body += &format!(
                    "    Texture texture_{slot} = {{{size}, {levels}, {bytes}, {is_volume}, {{{{0}}}}}};\n"
                );
                self.require(&format!(
                    "bind_texture(&call, {slot}, {name}, {address}, &texture_{slot})"
                ));
            }
        }
    }
}

/// The width, height and depth of a texture, from the sizes that a caller gives.
fn texture_size(shape: TextureShape, given: &[String]) -> [&str; 3] {
    let is_cube = matches!(shape, TextureShape::Cube | TextureShape::Cubes);
    let mut size = if is_cube { [&*given[0], &*given[0], "6"] } else { ["1"; 3] };
    for (&(_, axis), argument) in texture_axes(shape).iter().zip(given) {
        size[axis] = argument;
    }
    size
}
