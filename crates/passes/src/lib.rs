//! Raddle's compiler passes and the pipeline that orders them.
