use numpy::PyReadonlyArray1 as In;
use pyo3::prelude::*;
use satisfice_core::scoring::{Betting, Rows};

use super::resampling::Design;
use super::{optional, refused};

#[pyfunction]
fn betting_ends(
    py: Python<'_>,
    values: In<f64>,
    given: Design,
    limits: (f64, f64),
    tails: Vec<f64>,
) -> PyResult<Vec<(f64, f64)>> {
    let rows = Rows {
        values: values.as_slice()?,
        clusters: optional(&given.0)?,
        weights: optional(&given.1)?,
        counts: optional(&given.2)?,
    };
    py.detach(|| {
        let betting = Betting::new(rows, limits.0, limits.1).map_err(refused)?;
        let found = |tail: &f64| (betting.upper_end(*tail), betting.times_needed(*tail));
        Ok(tails.iter().map(found).collect())
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(betting_ends, module)?)
}
