//! The values of number, string and character tokens.

use super::ast::{ExprKind, FloatLiteral, FloatWidth, IntLiteral, IntWidth};

pub fn number(text: &str) -> Result<ExprKind, String> {
    let lower = text.to_ascii_lowercase().replace('_', "");
    let literal = match lower.strip_prefix("0x") {
        Some(digits) if digits.contains('p') => hex_float(digits),
        Some(digits) => integer(digits, 16)?,
        None if lower.contains(['.', 'e']) || lower.ends_with(['f', 'h']) => decimal_float(&lower),
        None => match lower.as_bytes() {
            [b'0', b'b', ..] => integer(&lower[2..], 2)?,
            [b'0', b'0'..=b'9', ..] => integer(&lower[1..], 8)?,
            _ => integer(&lower, 10)?,
        },
    };
    literal.ok_or_else(|| format!("`{text}` is not a valid number"))
}

fn integer(text: &str, radix: u32) -> Result<Option<ExprKind>, String> {
    let (digits, suffix) =
        text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let size = suffix.strip_prefix('u').or_else(|| suffix.strip_suffix('u'));
    let width = match size.unwrap_or(suffix) {
        _ if digits.is_empty() => return Ok(None),
        "" => IntWidth::Unspecified,
        "l" => IntWidth::Long,
        "ll" => IntWidth::LongLong,
        "z" => IntWidth::Pointer,
        _ => return Ok(None),
    };
    let value = u64::from_str_radix(digits, radix)
        .map_err(|_| "this integer does not fit in 64 bits".to_owned())?;
    let (is_unsigned, is_decimal) = (size.is_some(), radix == 10);
    Ok(Some(ExprKind::Int(IntLiteral { value, is_unsigned, width, is_decimal })))
}

fn float(value: f64, suffix: &str) -> Option<ExprKind> {
    let width = match suffix {
        "" => FloatWidth::Unspecified,
        "h" | "hf" | "fh" => FloatWidth::Half,
        "f" => FloatWidth::Float,
        "l" | "lf" | "fl" => FloatWidth::Double,
        _ => return None,
    };
    Some(ExprKind::Float(FloatLiteral { value, width }))
}

fn split_suffix(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len())
}

fn decimal_float(text: &str) -> Option<ExprKind> {
    if let Some((_, suffix)) = text.split_once("#inf") {
        return float(f64::INFINITY, suffix);
    }
    let (digits, suffix) = split_suffix(text);
    // Going through a double would round a float twice.
    let value =
        if suffix == "f" { digits.parse::<f32>().ok()?.into() } else { digits.parse().ok()? };
    float(value, suffix)
}

fn hex_float(text: &str) -> Option<ExprKind> {
    let (digits, exponent) = text.split_once('p')?;
    let (exponent, suffix) = split_suffix(exponent);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let mantissa = u128::from_str_radix(&format!("0{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i16>().ok()? as i32 - 4 * fraction.len() as i32;
    // In two steps, since the power alone may be out of range when the value is not.
    let half = (exponent / 2).clamp(-1000, 1000);
    let rest = (exponent - half).clamp(-1000, 1000);
    float(mantissa as f64 * 2f64.powi(half) * 2f64.powi(rest), suffix)
}

/// The text of a string or character token, without its quotes and with escapes resolved.
pub fn string(token: &str) -> Result<String, String> {
    if token.starts_with('R') {
        let delimiter = token.find('(').unwrap_or_default();
        return Ok(token[delimiter + 1..token.len() - delimiter].to_owned());
    }
    let (mut rest, mut text) = (&token[1..token.len() - 1], String::new());
    while let Some((plain, after)) = rest.split_once('\\') {
        text.push_str(plain);
        let (escaped, length) = escape(after)?;
        text.extend(escaped);
        rest = &after[length..];
    }
    Ok(text + rest)
}

/// What the text after a backslash stands for, and how long that escape is.
fn escape(text: &str) -> Result<(Option<char>, usize), String> {
    let first = text.chars().next().unwrap_or('\\');
    let simple = match first {
        '\r' if text.starts_with("\r\n") => return Ok((None, 2)),
        '\r' | '\n' => return Ok((None, 1)),
        '0'..='7' => return numeric_escape(text, 0, 8, 3),
        'x' => return numeric_escape(text, 1, 16, 8),
        'u' => return numeric_escape(text, 1, 16, 4),
        'U' => return numeric_escape(text, 1, 16, 8),
        other => raddle_ir::escaped_control(other).unwrap_or(other),
    };
    Ok((Some(simple), first.len_utf8()))
}

fn numeric_escape(
    text: &str,
    start: usize,
    radix: u32,
    most_digits: usize,
) -> Result<(Option<char>, usize), String> {
    let end =
        start + text[start..].chars().take(most_digits).take_while(|c| c.is_digit(radix)).count();
    match u32::from_str_radix(&text[start..end], radix).ok().and_then(char::from_u32) {
        Some(code) => Ok((Some(code), end)),
        None => Err(format!("`\\{}` is not a valid escape", &text[..end])),
    }
}

pub fn character(token: &str) -> Result<ExprKind, String> {
    let text = string(token)?;
    let code = text.parse::<char>().map_err(|_| format!("{token} is not one character"))?;
    let (value, width) = (code.into(), IntWidth::Unspecified);
    Ok(ExprKind::Int(IntLiteral { value, is_unsigned: false, width, is_decimal: true }))
}
