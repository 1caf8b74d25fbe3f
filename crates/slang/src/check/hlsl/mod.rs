//! The rules of HLSL that Slang does not have. The rest of the checker calls in at a few points.

mod conversion;
mod flatten;
mod literal;
mod precision;
mod template;
