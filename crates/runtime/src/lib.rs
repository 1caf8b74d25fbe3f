//! Memory, workers and launches on Raddle's devices.
