//! How a parameter is spelled as a keyword: with a `_` after it, if its own name is taken.

use raddle::Error;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return \
    try while with yield";

/// `options` are the keywords that this kind of function takes for itself.
fn is_taken(name: &str, options: &[&str]) -> bool {
    options.contains(&name) || KEYWORDS.split_whitespace().any(|keyword| keyword == name)
}

pub fn escaped(name: &str, options: &[&str]) -> String {
    if is_taken(name, options) { format!("{name}_") } else { name.into() }
}

/// Dask's options count here too, so that their escapes also suit a plain call.
#[inline]
pub fn unescaped<'a>(keyword: &'a str, options: &[&str]) -> &'a str {
    match keyword.strip_suffix('_') {
        Some(name) if is_taken(name, options) || ["depth", "boundary"].contains(&name) => name,
        _ => keyword,
    }
}

/// Names missing parameters as they are to be passed.
pub fn respelled(mut error: Error, options: &[&str]) -> Error {
    if let Error::Unbound(missing) = &mut error {
        missing.iter_mut().for_each(|it| it.name = escaped(&it.name, options));
    }
    error
}
