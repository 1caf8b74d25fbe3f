//! Writes the exported function that applies another to each element of some arrays.
//!
//! Its inputs have the names of that function's parameters, so that complaints name those.

use raddle_formats::Scalar;
use raddle_ir::interface::DataShape;
use raddle_slang::{Direction, Function, Overload};

use super::broadcast::Axes;
use super::operand::{is_float, number_in, spelling};
use super::{Broadcast, Operand};

pub(super) const ENTRY: &str = "__each";

/// All that the text depends on, which is far quicker to make.
#[derive(PartialEq)]
pub(super) struct Key {
    /// Its address, since overloads never move.
    overload: usize,
    /// Each one's parameter, the numbers that it is converted from, and its axes.
    operands: Vec<(usize, Option<Scalar>, Axes)>,
}

impl Key {
    pub fn of(overload: &Overload, operands: &[&Operand], broadcast: &Broadcast) -> Self {
        let operands =
            operands.iter().map(|it| (it.index, it.converted_from, broadcast.axes_of(it)));
        Self { overload: std::ptr::from_ref(overload).addr(), operands: operands.collect() }
    }
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn array_of(element: &str, rank: usize) -> String {
    if rank == 0 { element.into() } else { format!("NDArray<{element}, {rank}>") }
}

fn axes(sizes: &[String]) -> String {
    format!("__Axes<{}>({{ {} }})", sizes.len(), sizes.join(", "))
}

/// The text to put after the module's own.
pub(super) fn write(overload: &Overload, operands: &[&Operand], broadcast: &Broadcast) -> String {
    let (function, rank) = (&overload.function, broadcast.axes.len());
    let inputs = operands.iter().map(|operand| {
        let element = given_type(overload, operand);
        format!("{} {}", array_of(&element, broadcast.axes_of(operand).len()), operand.name)
    });
    let outputs = || function.outputs().enumerate();
    let results = outputs().map(|(at, (_, ty))| format!("out {} __out{at}", array_of(ty, rank)));
    let element = |operand: &&Operand| {
        let indices =
            Vec::from_iter(broadcast.axes_of(operand).iter().map(|axis| format!("__i.at[{axis}]")));
        if indices.is_empty() {
            operand.name.into()
        } else {
            format!("__get({}, {})", operand.name, axes(&indices))
        }
    };
    let size = |axis| {
        let mut places = operands
            .iter()
            .filter_map(|it| Some((it.name, broadcast.axes_of(it).binary_search(&axis).ok()?)));
        let (name, own) = places.next().expect("some operand has each axis");
        format!("__shape({name}).at[{own}]")
    };
    let each = |value: String| match rank {
        0 => value,
        _ => format!(
            "__tabulate({}, (__Axes<{rank}> __i) => {value})",
            axes(&Vec::from_iter((0..rank).map(size)))
        ),
    };
    let all = if rank == 0 { "__all" } else { "__get(__all, __i)" };
    let body =
        outputs().map(|(at, _)| format!("    __out{at} = {};\n", each(format!("{all}.out{at}"))));
    format!(
        "\n\nimport arrays;\n{}{}export void {ENTRY}({}) {{\n    let __all = {};\n{}}}\n{}",
        String::from_iter(overload.namespaces.iter().map(|name| format!("namespace {name} {{\n"))),
        one_call(overload, operands),
        commas(inputs.chain(results)),
        each(format!("__one({})", commas(operands.iter().map(element)))),
        String::from_iter(body),
        "}".repeat(overload.namespaces.len()),
    )
}

/// The type of an operand's elements as they are given.
fn given_type(overload: &Overload, operand: &Operand) -> String {
    let shape = operand.ty.map(|ty| &ty.shape);
    match (operand.converted_from.map(spelling), shape) {
        (Some(number), Some(DataShape::Vector { count, .. })) => {
            format!("vector<{number}, {count}>")
        }
        (Some(number), Some(DataShape::Matrix { rows, columns, .. })) => {
            format!("matrix<{number}, {rows}, {columns}>")
        }
        (Some(number), _) => number,
        (None, _) => overload.function.parameters[operand.index].type_name.clone(),
    }
}

/// A function of one element of each operand, which gives all the outputs in a struct.
fn one_call(overload: &Overload, operands: &[&Operand]) -> String {
    let Function { parameters, result, .. } = &overload.function;
    let fields =
        overload.function.outputs().enumerate().map(|(at, (_, ty))| format!("{ty} out{at}; "));
    let (mut body, mut arguments) = (String::new(), Vec::new());
    let mut written = (usize::from(result != "void")..).map(|at| format!("__all.out{at}"));
    for (index, parameter) in parameters.iter().enumerate() {
        let operand = operands.iter().find(|operand| operand.index == index);
        let value = operand.map(|operand| converted(overload, operand, &mut body));
        match (parameter.direction, value) {
            (Direction::In, value) => arguments.extend(value),
            (_, value) => {
                let place = written.next().expect("the numbers do not end");
                body.extend(value.map(|value| format!("    {place} = {value};\n")));
                arguments.push(place);
            }
        }
    }
    format!(
        "struct __Outputs {{ {}bool done; }};\n\
         __Outputs __one({}) {{\n    __Outputs __all = {{}};\n{body}    {}{}({});\n    return __all;\n}}\n",
        String::from_iter(fields),
        commas(operands.iter().map(|it| format!("{} __in{}", given_type(overload, it), it.index))),
        if result == "void" { "" } else { "__all.out0 = " },
        overload.callee,
        commas(arguments),
    )
}

/// An operand's element as its parameter's type. Any check that it fits is added to `body`.
fn converted(overload: &Overload, operand: &Operand, body: &mut String) -> String {
    let (given, ty) =
        (format!("__in{}", operand.index), &overload.function.parameters[operand.index].type_name);
    let (Some(from), Some(to)) = (operand.converted_from, operand.ty.and_then(number_in)) else {
        return given;
    };
    let value = format!("({ty})({given})");
    let is_signed = |it: Scalar| matches!(it, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64);
    let always_fits =
        from == Scalar::Bool || to.size() > from.size() && is_signed(to) >= is_signed(from);
    if !is_float(to) && !always_fits {
        let (own, name) = (given_type(overload, operand), operand.name);
        let keeps_sign = match (is_signed(from), is_signed(to)) {
            (true, false) => format!(" && all({given} >= 0)"),
            (false, true) => format!(" && all({value} >= 0)"),
            _ => String::new(),
        };
        *body += &format!(
            "    if (!(all(({own})({value}) == {given}){keeps_sign}))\n        \
             __fail(\"the array for `{name}` holds a number that is not a value of type {to}\");\n"
        );
    }
    value
}
