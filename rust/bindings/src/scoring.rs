//! `satisfice.stats` checks shapes and ranges before it calls these.

use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1 as In};
use pyo3::{exceptions::PyValueError, prelude::*};

mod amounts;
mod betting;
mod columns;
mod costs;
mod resampling;

type Out<'py> = Bound<'py, PyArray1<f64>>;

fn optional<'a, T: Element>(array: &'a Option<In<T>>) -> PyResult<Option<&'a [T]>> {
    Ok(array.as_ref().map(In::as_slice).transpose()?)
}

fn refused(error: satisfice_core::scoring::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn filled(py: Python<'_>, len: usize, fill: impl FnOnce(&mut [f64]) + Send) -> Out<'_> {
    let mut out = vec![0.0; len];
    py.detach(|| fill(&mut out));
    out.into_pyarray(py)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    amounts::register(module)?;
    betting::register(module)?;
    columns::register(module)?;
    costs::register(module)?;
    resampling::register(module)
}
