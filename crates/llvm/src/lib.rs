//! Raddle's back end for machine code and PTX.
