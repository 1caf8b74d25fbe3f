//! Formats numbers as C's `printf` does.
//!
//! An argument's own type says how wide it is, so `ll`, `z` and, but in `%lc`, `l` mean nothing.
//! `%p` is `%#x`. A number of the wrong kind is converted, and a conversion that has no argument is
//! printed as it stands.

use half::f16;
use raddle_ir::interface::Number;

/// The most characters of padding or precision.
const MOST_WIDTH: usize = 4096;

type Argument = (Number, u64);

enum Part<'a> {
    Text(&'a str),
    Number(&'a Conversion, Argument),
}

fn each_part(
    mut text: &str,
    mut arguments: impl Iterator<Item = Argument>,
    mut take: impl FnMut(Part),
) {
    while let Some(at) = text.find('%') {
        take(Part::Text(&text[..at]));
        let mut rest = &text[at + 1..];
        if let Some(after) = rest.strip_prefix('%') {
            take(Part::Text("%"));
            text = after;
            continue;
        }
        let conversion = Conversion::parse(&mut rest, &mut arguments).and_then(|conversion| {
            let components = (0..conversion.components).map(|_| arguments.next());
            Some((components.collect::<Option<Vec<_>>>()?, conversion))
        });
        match conversion {
            Some((components, conversion)) => {
                for (index, argument) in components.into_iter().enumerate() {
                    take(Part::Text(if index > 0 { ", " } else { "" }));
                    take(Part::Number(&conversion, argument));
                }
            }
            None => take(Part::Text(&text[at..text.len() - rest.len()])),
        }
        text = rest;
    }
    take(Part::Text(text));
}

pub(crate) fn format(text: &str, arguments: impl Iterator<Item = Argument>) -> String {
    let mut out = String::new();
    each_part(text, arguments, |part| match part {
        Part::Text(text) => out += text,
        Part::Number(conversion, argument) => out += &conversion.apply(argument),
    });
    out
}

/// A part of a format, for C to print.
pub(crate) enum Piece {
    Text(String),
    /// One conversion, and what the argument of this number must be cast to for it.
    Number {
        format: String,
        casts: String,
        argument: usize,
    },
    /// A code point, which C's own conversions would not write as UTF-8. A negative width pads it
    /// on the right.
    Character {
        width: isize,
        cast: &'static str,
        argument: usize,
    },
}

/// `None` if an argument gives a width or a precision.
pub(crate) fn in_c(text: &str, numbers: &[Number]) -> Option<Vec<Piece>> {
    let (mut pieces, mut next) = (Vec::new(), 0);
    each_part(text, numbers.iter().copied().zip(0..), |part| match part {
        Part::Text("") => {}
        Part::Text(text) => pieces.push(Some(Piece::Text(text.into()))),
        Part::Number(conversion, (number, at)) => {
            pieces.push((at == next).then(|| conversion.in_c(number, at as usize)));
            next += 1;
        }
    });
    pieces.into_iter().collect()
}

struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// More than one for Vulkan's vector form, as in `%v3f`.
    components: usize,
    /// The bits that `h` or `hh` cuts an integer down to.
    bits: u32,
    /// Whether it has an `l`, which makes `c` take a code point.
    is_long: bool,
    letter: char,
}

fn take<'a>(text: &mut &'a str, letters: &str) -> &'a str {
    let (taken, rest) =
        text.split_at(text.len() - text.trim_start_matches(|c| letters.contains(c)).len());
    *text = rest;
    taken
}

impl Conversion {
    fn parse(text: &mut &str, arguments: &mut impl Iterator<Item = Argument>) -> Option<Self> {
        let mut count = |text: &mut &str| match take(text, "*") {
            "" => Some(take(text, "0123456789").parse().unwrap_or(0)),
            _ => arguments.next().map(integer),
        };
        let mut flags = take(text, "-+ #0").to_string();
        let width = count(text)?;
        flags.extend((width < 0).then_some('-'));
        let precision = if take(text, ".").is_empty() { -1 } else { count(text)? };
        let components =
            if take(text, "v").is_empty() { 1 } else { take(text, "234").parse().ok()? };
        let length = take(text, "hlLzjt");
        let (bits, is_long) = (32 >> length.matches('h').count().min(2), length == "l");
        let letter = text.chars().next().filter(|&letter| "diuoxXpcsfFeEgGaA".contains(letter))?;
        *text = &text[1..];
        flags.extend((letter == 'p').then_some('#'));
        let letter = if letter == 'p' { 'x' } else { letter };
        let limit = |count: i128| count.unsigned_abs().min(MOST_WIDTH as u128) as usize;
        let (width, precision) = (limit(width), (precision >= 0).then(|| limit(precision)));
        Some(Self { flags, width, precision, components, bits, is_long, letter })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, argument: Argument) -> String {
        let text = match self.letter.to_ascii_lowercase() {
            'c' if self.is_long => {
                let character = char::from_u32(integer(argument) as u32);
                return self.pad("", &character.unwrap_or('\u{FFFD}').to_string(), ' ');
            }
            'c' => return self.pad("", &char::from(integer(argument) as u8).to_string(), ' '),
            'f' | 'e' | 'g' | 'a' => self.float(real(argument)),
            _ => self.integer(argument),
        };
        if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text }
    }

    /// How many bits of an integer it shows.
    fn shown_bits(&self, number: Number) -> u32 {
        let is_wide = matches!(number, Number::I64 | Number::U64 | Number::F64);
        if is_wide && self.bits == 32 { 64 } else { self.bits }
    }

    fn in_c(&self, number: Number, argument: usize) -> Piece {
        let (bits, letter) = (self.shown_bits(number), self.letter);
        let (ending, casts) = match letter.to_ascii_lowercase() {
            'c' => {
                let width =
                    if self.has('-') { -(self.width as isize) } else { self.width as isize };
                let cast = if self.is_long { "(uint32_t)" } else { "(uint8_t)" };
                return Piece::Character { width, cast, argument };
            }
            'f' | 'e' | 'g' | 'a' => (letter.into(), "(double)".into()),
            'u' | 'o' | 'x' => {
                (format!("ll{letter}"), format!("(unsigned long long)(uint{bits}_t)"))
            }
            _ => ("lld".into(), format!("(long long)(int{bits}_t)")),
        };
        let width = if self.width > 0 { self.width.to_string() } else { String::new() };
        let precision = self.precision.map_or(String::new(), |digits| format!(".{digits}"));
        Piece::Number {
            format: format!("%{}{width}{precision}{ending}", self.flags),
            casts,
            argument,
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let shown = ["+", " "].into_iter().find(|flag| self.flags.contains(flag));
        if is_negative { "-" } else { shown.unwrap_or("") }
    }

    fn pad(&self, prefix: &str, digits: &str, filler: char) -> String {
        let gap = self.width.saturating_sub(prefix.len() + digits.chars().count());
        match () {
            () if self.has('-') => format!("{prefix}{digits}{}", " ".repeat(gap)),
            () if self.has(filler) && filler == '0' => {
                format!("{prefix}{}{digits}", "0".repeat(gap))
            }
            () => format!("{}{prefix}{digits}", " ".repeat(gap)),
        }
    }

    fn integer(&self, argument: Argument) -> String {
        let unused = 128 - self.shown_bits(argument.0);
        let high = integer(argument) << unused;
        let (signed, unsigned) = (high >> unused, high as u128 >> unused);
        let (prefix, digits) = match self.letter.to_ascii_lowercase() {
            'u' => ("", unsigned.to_string()),
            'o' => ("", format!("{unsigned:o}")),
            'x' => {
                (if self.has('#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}"))
            }
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let octal_zero = if self.letter == 'o' && self.has('#') { digits.len() + 1 } else { 0 };
        let digits = format!("{digits:0>0$}", self.precision.unwrap_or(1).max(octal_zero));
        self.pad(prefix, &digits, if self.precision.is_none() { '0' } else { ' ' })
    }

    fn float(&self, value: f64) -> String {
        // Devices differ in the sign that they give a NaN.
        let sign = self.sign(value.is_sign_negative() && !value.is_nan());
        let (value, precision) = (value.abs(), self.precision.unwrap_or(6));
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if value.is_nan() => return self.pad(sign, "nan", ' '),
            _ if value.is_infinite() => return self.pad(sign, "inf", ' '),
            'a' => return self.pad(&format!("{sign}0x"), &hexadecimal(value, self.precision), '0'),
            'f' => (format!("{value:.precision$}"), None),
            'e' => scientific(value, precision),
            _ => shorter(value, precision.max(1) - 1),
        };
        if self.has('#') {
            digits.extend((!digits.contains('.')).then_some('.'));
        } else if self.letter.eq_ignore_ascii_case(&'g') && digits.contains('.') {
            digits = digits.trim_end_matches('0').trim_end_matches('.').into();
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        self.pad(sign, &digits, '0')
    }
}

fn scientific(value: f64, precision: usize) -> (String, Option<i32>) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.into(), exponent.parse().ok())
}

/// The form of `%g`, with `precision` digits after the first.
fn shorter(value: f64, precision: usize) -> (String, Option<i32>) {
    match scientific(value, precision) {
        (_, Some(exponent)) if (-4..=precision as i32).contains(&exponent) => {
            (format!("{value:.0$}", (precision as i32 - exponent) as usize), None)
        }
        other => other,
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> String {
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let step = 1u64 << (4 * 13usize.saturating_sub(precision.unwrap_or(13)));
    let significand = u64::from(biased != 0) << 52 | fraction;
    let rounded = (significand as f64 / step as f64).round_ties_even() as u64 * step;
    let digits = format!("{rounded:014x}");
    let fraction = format!("{:0<1$}", digits[1..].trim_end_matches('0'), precision.unwrap_or(0));
    format!("{}{}{fraction}p{exponent:+}", &digits[..1], if fraction.is_empty() { "" } else { "." })
}

/// The value of a number, from its bits.
pub(crate) fn integer((number, bits): Argument) -> i128 {
    match number {
        Number::Bool => (bits != 0).into(),
        Number::I8 => (bits as i8).into(),
        Number::I16 => (bits as i16).into(),
        Number::I32 => (bits as i32).into(),
        Number::I64 => (bits as i64).into(),
        Number::U8 | Number::U16 | Number::U32 | Number::U64 => bits.into(),
        Number::F16 | Number::F32 | Number::F64 => real((number, bits)) as i128,
    }
}

pub(crate) fn real((number, bits): Argument) -> f64 {
    match number {
        Number::F16 => f16::from_bits(bits as u16).into(),
        Number::F32 => f32::from_bits(bits as u32).into(),
        Number::F64 => f64::from_bits(bits),
        _ => integer((number, bits)) as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn each(text: &str, argument: Argument) -> String {
        format(text, std::iter::repeat(argument))
    }

    fn double(value: f64) -> Argument {
        (Number::F64, value.to_bits())
    }

    #[test]
    fn integers() {
        let minus = (Number::I32, u64::from(-42i32 as u32));
        assert_eq!(
            each("%d|%5d|%-5d|%05d|%.4d|%u|%hhx", minus),
            "-42|  -42|-42  |-0042|-0042|4294967254|d6"
        );
        assert_eq!(
            each("%+d|% i|%#x|%#X|%#o|%c|%08.3d", (Number::U8, 75)),
            "+75| 75|0x4b|0X4B|0113|K|     075"
        );
        assert_eq!(each("%d|%.0d|%#x|%#o", (Number::U32, 0)), "0||0|0");
        assert_eq!(each("%lld|%llu", (Number::U64, u64::MAX)), "-1|18446744073709551615");
    }

    #[test]
    fn floats() {
        assert_eq!(
            each("%f|%.0f|%#.0f|%08.2f|%e|%g", double(-2.5)),
            "-2.500000|-2|-2.|-0002.50|-2.500000e+00|-2.5"
        );
        assert_eq!(
            each("%g|%.3G|%#g|%.10g", double(1234567.0)),
            "1.23457e+06|1.23E+06|1.23457e+06|1234567"
        );
        assert_eq!(each("%g|%.0e", double(0.0001)), "0.0001|1e-04");
        assert_eq!(each("%g|%a", double(0.0)), "0|0x0p+0");
        assert_eq!(each("%a|%.1A", double(0.1)), "0x1.999999999999ap-4|0X1.AP-4");
        assert_eq!(each("%05f|%+F", double(f64::INFINITY)), "  inf|+INF");
        assert_eq!(each("%.2f|%d|%.1v2f", (Number::F16, 0x3e00)), "1.50|1|1.5, 1.5");
    }

    #[test]
    fn stars_and_what_is_not_a_conversion() {
        let arguments = [(Number::I32, 6), (Number::I32, 1), double(0.75)];
        assert_eq!(format("é%*.*f 100%% %y %d %", arguments.into_iter()), "é   0.8 100% %y %d %");
    }
}
