//! A program's messages as C functions that print them.

use raddle_ir::interface::Number;
use raddle_ir::{Diagnostic, Message, MessageKind};

use crate::printf::{self, Piece};
use crate::signature::Signature;
use crate::{Error, log};

/// Any text as a C string. Every byte but the plainest is a number, so none can end it early.
pub(super) fn c_string(text: &str) -> String {
    let byte = |byte: u8| match byte.is_ascii_alphanumeric() || b" %.,:_-()".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}

/// An argument's value, from its word.
fn value(number: Number, at: usize) -> String {
    match number {
        Number::F16 => format!("from_half(words[{at}])"),
        Number::F32 => format!("from_float(words[{at}])"),
        Number::F64 => format!("from_double(words[{at}])"),
        _ => format!("({})words[{at}]", super::header::c_number(number)),
    }
}

fn is_harmless(message: &Message) -> bool {
    matches!(message.kind, MessageKind::Print | MessageKind::Progress)
}

/// How the text of an error starts.
pub(super) fn place(message: &Message, signature: &Signature) -> Option<String> {
    let at = signature.sources.locate(message.span).filter(|_| !is_harmless(message))?;
    Some(format!("{}:{}:{}: ", at.file, at.line, at.column))
}

/// Defines a `Message` of `runtime.c`.
pub(super) fn definition(
    name: &str,
    message: &Message,
    signature: &Signature,
) -> Result<String, Error> {
    let mut pieces = Vec::from_iter(place(message, signature).map(Piece::Text));
    match message.kind {
        MessageKind::FailedAssert | MessageKind::MisalignedView => {
            pieces.push(Piece::Text(log::title(message, &[])))
        }
        _ => pieces.extend(printf::in_c(&message.text, &message.arguments).ok_or_else(|| {
            signature.reject(Diagnostic::error(
                message.span,
                "a library cannot print with a width or a precision of `*`",
            ))
        })?),
    }
    let statement = |piece| match piece {
        Piece::Text(text) => format!("    fputs({}, out);\n", c_string(&text)),
        Piece::Character { width, cast, argument } => {
            let code = value(message.arguments[argument], argument);
            format!("    put_character(out, {cast}{code}, {width});\n")
        }
        Piece::Number { format, casts, argument } => {
            format!(
                "    fprintf(out, {}, {casts}{});\n",
                c_string(&format),
                value(message.arguments[argument], argument)
            )
        }
    };
    let body: String = pieces.into_iter().map(statement).collect();
    let status = match message.kind {
        _ if is_harmless(message) => "OK",
        MessageKind::TooWide => "TOO_WIDE",
        _ => "FAILED",
    };
    let is_wide = |number: &Number| matches!(number, Number::I64 | Number::U64 | Number::F64);
    let widths: String =
        message.arguments.iter().map(|number| if is_wide(number) { '2' } else { '1' }).collect();
    Ok(format!(
        "static void write_{name}(FILE *out, const uint64_t *words) {{\n{body}}}\n\
         static const Message {name} = {{{status}, \"{widths}\", write_{name}}};\n"
    ))
}
