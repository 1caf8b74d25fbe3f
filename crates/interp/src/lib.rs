//! Raddle's checking interpreter.
