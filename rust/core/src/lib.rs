//! The numerics of Satisfice, free of Python.

pub mod learning;
pub mod scoring;
