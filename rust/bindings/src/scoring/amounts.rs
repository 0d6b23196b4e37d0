use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;
use satisfice_core::scoring as core;

use super::refused;

#[pyfunction]
fn equal_rows<'py>(
    py: Python<'py>,
    rows: usize,
    codes: Vec<In<u32>>,
    amounts: Vec<In<f64>>,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let codes: Vec<_> = codes.iter().map(In::as_slice).collect::<Result<_, _>>()?;
    let amounts: Vec<_> = amounts.iter().map(In::as_slice).collect::<Result<_, _>>()?;
    let (numbers, firsts) = py.detach(|| core::equal_rows(rows, &codes, &amounts));
    Ok((numbers.into_pyarray(py), firsts.into_pyarray(py)))
}

#[pyfunction]
fn split_amounts<'py>(
    py: Python<'py>,
    codes: [In<u32>; 3],
    arms: usize,
    amounts: In<f64>,
    shared: In<bool>,
    weight: In<f64>,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let [case, kind, kind_arm] = codes.each_ref().map(In::as_slice);
    let (amounts, shared, weight) = (amounts.as_slice()?, shared.as_slice()?, weight.as_slice()?);
    let decisions = core::Decisions {
        case: case?,
        kind: kind?,
        kind_arm: kind_arm?,
        arms,
        cases: shared.len(),
        stake: None,
    };
    let threads = core::available_threads();
    let out = py.detach(|| core::split_amounts(decisions, amounts, shared, weight, threads));
    let out = out.map_err(refused)?;
    Ok((
        out.means.into_pyarray(py),
        out.residuals.into_pyarray(py),
        out.largest,
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(equal_rows, module)?)?;
    module.add_function(wrap_pyfunction!(split_amounts, module)?)
}
