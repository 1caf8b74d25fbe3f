//! A library's header: the names and the C types of its functions and their data.

use std::collections::BTreeSet;

use raddle_ir::interface::{
    DataField, DataShape, DataType, MatrixOrder, Number, POINTER_OFFSET_BITS, buffer_id,
};

use super::Entry;
use super::inputs::{Form, Input};

/// The keywords of C and C++ that Slang allows as names, and macros that a system may define.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit \
    continue decltype default delete do double dynamic_cast else enum EOF errno explicit export \
    extern false float for friend goto I if inline int linux long mutable namespace new noexcept \
    not not_eq NULL nullptr operator or or_eq private protected public register reinterpret_cast \
    requires restrict return short signed SIZE_MAX sizeof static static_assert static_cast stderr \
    stdin stdout struct switch template this thread_local throw true try typedef typeid typename \
    typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq";

const STATUSES: [(&str, &str); 5] = [
    ("OK", "Success."),
    ("FAILED", "The program stopped itself: shapes do not match, or an assert failed."),
    ("OUT_OF_MEMORY", "There was no memory for an array."),
    ("BAD_ARGUMENT", "A size is negative or too large, or a pointer is null."),
    ("OLD_CPU", "This CPU has none of the instruction sets that the library was built for."),
];

/// Makes identifiers of any text, each unlike the others.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    fn take(&mut self, text: &str) -> String {
        let words: Vec<_> = text
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let mut name = words.join("_");
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            name.insert(0, 'n');
        }
        while RESERVED.split(' ').any(|word| word == name)
            || name.ends_with("_t")
            || !self.0.insert(name.clone())
        {
            name.push('_');
        }
        name
    }
}

pub(super) struct Header {
    pub prefix: String,
    /// The symbol of each entry point.
    pub functions: Vec<String>,
    pub text: String,
}

struct Writer {
    prefix: String,
    names: Names,
    types: Vec<(DataType, String)>,
    definitions: String,
}

/// A `bool` is four bytes, and a `half` is its bits.
pub(super) fn c_number(number: Number) -> &'static str {
    match number {
        Number::I8 => "int8_t",
        Number::U8 => "uint8_t",
        Number::I16 => "int16_t",
        Number::U16 | Number::F16 => "uint16_t",
        Number::I32 => "int32_t",
        Number::U32 | Number::Bool => "uint32_t",
        Number::I64 => "int64_t",
        Number::U64 => "uint64_t",
        Number::F32 => "float",
        Number::F64 => "double",
    }
}

impl Header {
    pub fn new(name: &str, entries: &[Entry]) -> Header {
        let prefix = Names::default().take(name).trim_end_matches('_').to_string();
        let mut writer = Writer {
            prefix: prefix.clone(),
            names: Names::default(),
            types: Vec::new(),
            definitions: String::new(),
        };
        let [error, free, workers] =
            ["error", "free", "set_workers"].map(|word| writer.global(word));
        let capitals = prefix.to_uppercase();
        let status = |(word, meaning): &(&str, &str)| {
            format!(
                "    /* {meaning} */\n    {},\n",
                writer.names.take(&format!("{capitals}_{word}"))
            )
        };
        let statuses: String = STATUSES.iter().map(status).collect();
        let functions: Vec<_> = entries.iter().map(|entry| writer.global(&entry.name)).collect();
        let prototypes: String = entries
            .iter()
            .zip(&functions)
            .map(|(entry, name)| writer.prototype(entry, name))
            .collect();
        let definitions = writer.definitions;
        let text = format!(
            "/* Made by `raddle build`. Link with -pthread. Any thread may call these functions. */\n\n\
             #ifndef {capitals}_RADDLE_H\n#define {capitals}_RADDLE_H\n\n#include <stdint.h>\n\n\
             #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n\
             /* What the program's functions return. */\nenum {{\n{statuses}}};\n\n\
             /* Why this thread's last call failed. */\nconst char *{error}(void);\n\n\
             /* Frees an array that a function has given. */\nvoid {free}(void *array);\n\n\
             /* Sets how many threads share a launch. 0, the default, is one for each core. */\nvoid {workers}(int count);\n\
             {definitions}{prototypes}\n#ifdef __cplusplus\n}}\n#endif\n\n#endif\n"
        );
        Header { prefix, functions, text }
    }
}

impl Writer {
    fn global(&mut self, name: &str) -> String {
        self.names.take(&format!("{}_{name}", self.prefix))
    }

    /// With what the types alone do not say.
    fn prototype(&mut self, entry: &Entry, function: &str) -> String {
        let (mut names, mut text) = (Names::default(), String::from("\n"));
        let mut list = self.parameters(entry, &mut names);
        for Input { name, form } in &entry.inputs {
            if let Form::Texture { format, .. } = form {
                text += &format!("/* {} holds {format} texels. */\n", Names::default().take(name));
            }
        }
        if entry.takes_memories() {
            let (memory, memories) = (self.memory_type(), names.take("memories"));
            list.push(format!(
                "const {memory} *{memories}, int64_t {}",
                names.take("memories_size")
            ));
            let pointer = self.names.take(&format!("{}_POINTER", function.to_uppercase()));
            let first = buffer_id(entry.signature.interface.slots + 1);
            text += &format!(
                "/* A pointer to the start of one of its memories. Add bytes to it for any other. */\n\
                 #define {pointer}(index) ((uint64_t)((index) + {first}) << {POINTER_OFFSET_BITS})\n"
            );
        }
        let list = if list.is_empty() { "void".into() } else { list.join(", ") };
        format!("{text}int {function}({list});\n")
    }

    fn memory_type(&mut self) -> String {
        let ty = DataType { name: "Memory".into(), size: 16, shape: DataShape::Opaque };
        self.known(&ty)
            .unwrap_or_else(|| self.define(&ty, &["void *address".into(), "uint64_t bytes".into()]))
    }

    /// The type of its first parameter, up to that one's name.
    fn input_type(&mut self, form: &Form) -> String {
        let qualifier = |writable: &bool| if *writable { "" } else { "const " };
        match form {
            Form::Value { ty: ty @ DataType { shape: DataShape::Number(_), .. }, .. } => {
                self.ty(ty) + " "
            }
            Form::Value { ty: element, .. } | Form::Array { element, .. } => {
                format!("const {} *", self.ty(element))
            }
            Form::Buffer { element, writable, .. } => {
                format!("{}{} *", qualifier(writable), self.ty(element))
            }
            Form::Pointer { element, .. } => self.ty(element) + " *",
            Form::Texture { writable, .. } => format!("{}void *", qualifier(writable)),
        }
    }

    /// In the order in which `glue` takes them, but for the memories at their end.
    fn parameters(&mut self, entry: &Entry, names: &mut Names) -> Vec<String> {
        let mut list = Vec::new();
        if !entry.signature.is_host_code {
            list.extend(
                ["groups_x", "groups_y", "groups_z"]
                    .map(|name| format!("uint32_t {}", names.take(name))),
            );
        }
        for Input { name, form } in &entry.inputs {
            let name = names.take(name);
            list.push(self.input_type(form) + &name);
            let size = |size| format!("int64_t {}", names.take(&format!("{name}_{size}")));
            list.extend(form.sizes().into_iter().map(size));
        }
        for output in &entry.signature.interface.outputs {
            let is_input = entry.inputs.iter().any(|input| input.name == output.name);
            let (ty, name) = (
                self.ty(&output.element),
                names.take(&format!("{}{}", output.name, if is_input { "_out" } else { "" })),
            );
            list.push(match output.rank {
                0 => format!("{ty} *{name}"),
                rank => format!(
                    "{ty} **{name}, int64_t {}[{rank}]",
                    names.take(&format!("{name}_shape"))
                ),
            });
        }
        list
    }

    /// The name of a type, which is defined if it is new. Natural layout is C's.
    fn ty(&mut self, ty: &DataType) -> String {
        if let Some(name) = self.known(ty) {
            return name;
        }
        let fields = match &ty.shape {
            &DataShape::Number(number) => return c_number(number).into(),
            DataShape::Pointer(_) => return c_number(Number::U64).into(),
            &DataShape::Vector { element, count: count @ 1..=4 } => {
                vec![format!(
                    "{} {}",
                    c_number(element),
                    ["x", "y", "z", "w"][..count as usize].join(", ")
                )]
            }
            &DataShape::Vector { element, count } => {
                vec![format!("{} items[{count}]", c_number(element))]
            }
            &DataShape::Matrix { element, rows, columns, order } => vec![match order {
                MatrixOrder::RowMajor => format!("{} rows[{rows}][{columns}]", c_number(element)),
                MatrixOrder::ColumnMajor => {
                    format!("{} columns[{columns}][{rows}]", c_number(element))
                }
            }],
            DataShape::Array { element, count } => {
                vec![format!("{} items[{count}]", self.ty(element))]
            }
            DataShape::Struct(fields) if !fields.is_empty() => {
                let mut names = Names::default();
                let field =
                    |it: &DataField| format!("{} {}", self.ty(&it.ty), names.take(&it.name));
                fields.iter().map(field).collect()
            }
            DataShape::Struct(_) | DataShape::Opaque => {
                vec![format!("uint32_t words[{}]", ty.size.div_ceil(4).max(1))]
            }
        };
        self.define(ty, &fields)
    }

    fn known(&self, ty: &DataType) -> Option<String> {
        self.types.iter().find(|(known, _)| known == ty).map(|(_, name)| name.clone())
    }

    fn define(&mut self, ty: &DataType, fields: &[String]) -> String {
        let (name, fields) = (self.global(&ty.name), fields.join(";\n    "));
        self.definitions += &format!("\ntypedef struct {{\n    {fields};\n}} {name};\n");
        self.types.push((ty.clone(), name.clone()));
        name
    }
}
