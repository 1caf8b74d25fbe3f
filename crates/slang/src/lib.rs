//! Raddle's front end for Slang and HLSL.

pub mod syntax;
