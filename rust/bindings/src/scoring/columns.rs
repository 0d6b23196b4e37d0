use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;
use satisfice_core::scoring::{self as core, Series};

use super::{Out, filled, optional, refused};

#[pyclass(frozen)]
pub struct Panel(core::Panel);

#[pymethods]
impl Panel {
    fn mean(&self, arm: usize, flat: In<f64>, per_stake: Option<In<f64>>) -> PyResult<f64> {
        Ok(self
            .0
            .priced(arm, flat.as_slice()?, optional(&per_stake)?)
            .mean())
    }
}

#[derive(FromPyObject)]
pub enum Column<'py> {
    Strided(In<'py, f64>, usize),
    Priced(Bound<'py, Panel>, usize, In<'py, f64>, Option<In<'py, f64>>),
    Plus(
        Bound<'py, Panel>,
        usize,
        In<'py, f64>,
        Option<In<'py, f64>>,
        In<'py, f64>,
    ),
}

impl Column<'_> {
    fn series(&self) -> PyResult<Box<dyn Series + '_>> {
        Ok(match self {
            Self::Strided(values, stride) => Box::new(core::Strided {
                values: values.as_slice()?,
                stride: *stride,
            }),
            Self::Priced(panel, arm, flat, per_stake) => Box::new(panel.get().0.priced(
                *arm,
                flat.as_slice()?,
                optional(per_stake)?,
            )),
            Self::Plus(panel, arm, flat, per_stake, added) => {
                let priced = (panel.get().0).priced(*arm, flat.as_slice()?, optional(per_stake)?);
                Box::new(core::Plus(priced, added.as_slice()?))
            }
        })
    }
}

pub fn series<'a>(columns: &'a [Column]) -> PyResult<Vec<Box<dyn Series + 'a>>> {
    columns.iter().map(Column::series).collect()
}

#[pyfunction]
#[pyo3(signature = (column, less=None))]
fn read_column<'py>(py: Python<'py>, column: Column, less: Option<Column>) -> PyResult<Out<'py>> {
    let (first, second) = (
        column.series()?,
        less.as_ref().map(Column::series).transpose()?,
    );
    let difference = second
        .as_deref()
        .map(|less| core::Difference(&*first, less));
    let series = difference.as_ref().map_or(&*first, |d| d as &dyn Series);
    Ok(filled(py, series.rows(), |out| core::read_all(series, out)))
}

#[pyfunction]
fn distinct<'py>(
    py: Python<'py>,
    column: Column,
    less: Column,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let (first, second) = (column.series()?, less.series()?);
    let difference = core::Difference(&*first, &*second);
    let found = py.detach(|| core::distinct(&difference, core::available_threads()));
    let (values, counts) = found.map_err(refused)?;
    Ok((values.into_pyarray(py), counts.into_pyarray(py)))
}

#[pyfunction]
fn tally<'py>(
    py: Python<'py>,
    codes: [In<u32>; 3],
    arms: usize,
    cases: usize,
    stake: Option<In<f64>>,
    threads: Option<usize>,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let [case, kind, kind_arm] = codes.each_ref().map(In::as_slice);
    let (case, kind, kind_arm, stake) = (case?, kind?, kind_arm?, optional(&stake)?);
    let decisions = core::Decisions {
        case,
        kind,
        kind_arm,
        arms,
        cases,
        stake,
    };
    let threads = threads.unwrap_or_else(core::available_threads);
    let out = py
        .detach(|| core::tally(decisions, threads))
        .map_err(refused)?;
    let shared = out.shared.into_pyarray(py);
    let [covered, count] = [out.covered, out.count].map(|values| values.into_pyarray(py));
    let [weight, staked] = [out.weight, out.staked].map(|values| values.into_pyarray(py));
    Ok((shared, covered, count, weight, staked, Panel(out.panel)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Panel>()?;
    module.add_function(wrap_pyfunction!(read_column, module)?)?;
    module.add_function(wrap_pyfunction!(distinct, module)?)?;
    module.add_function(wrap_pyfunction!(tally, module)?)
}
