//! Array conversion and GIL release for `satisfice-core`.

use pyo3::prelude::*;

mod learning;
mod scoring;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    scoring::register(module)?;
    learning::register(module)
}
