use numpy::PyReadonlyArray1 as In;
use pyo3::prelude::*;
use satisfice_core::scoring as core;

use super::{Out, filled, optional};

#[pyfunction]
fn check_costs<'py>(
    py: Python<'py>,
    rows: usize,
    fetched: In<u8>,
    prices: Vec<f64>,
    groups: Vec<i64>,
    fees: Vec<f64>,
) -> PyResult<Out<'py>> {
    let fetched = fetched.as_slice()?;
    Ok(filled(py, rows, |out| {
        core::check_costs(fetched, &prices, &groups, &fees, out)
    }))
}

#[pyfunction]
fn penalties<'py>(
    py: Python<'py>,
    chosen: In<i64>,
    truth: In<i64>,
    loss: In<f64>,
    stake: Option<In<f64>>,
) -> PyResult<Out<'py>> {
    let (chosen, truth, loss) = (chosen.as_slice()?, truth.as_slice()?, loss.as_slice()?);
    let (labels, stake) = (loss.len().isqrt(), optional(&stake)?);
    Ok(filled(py, chosen.len(), |out| {
        core::penalties(chosen, truth, loss, labels, stake, out)
    }))
}

#[pyfunction]
fn total_costs<'py>(py: Python<'py>, parts: [In<f64>; 3]) -> PyResult<Out<'py>> {
    let [checks, model, penalties] = parts.each_ref().map(In::as_slice);
    let (checks, model, penalties) = (checks?, model?, penalties?);
    Ok(filled(py, checks.len(), |out| {
        core::total_costs(checks, model, penalties, out)
    }))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(check_costs, module)?)?;
    module.add_function(wrap_pyfunction!(penalties, module)?)?;
    module.add_function(wrap_pyfunction!(total_costs, module)?)
}
