//! `satisfice.stats` checks shapes and ranges before it calls these.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1 as In};
use pyo3::{exceptions::PyValueError, prelude::*};
use satisfice_core::scoring::{self as core, Difference, Resampling, Series};

type Out<'py, T = f64> = Bound<'py, PyArray1<T>>;
/// Resamples, seed and threads.
type Plan = (usize, u64, Option<usize>);

#[pyclass(frozen)]
struct Panel(core::Panel);

#[pymethods]
impl Panel {
    fn mean(&self, arm: usize, flat: In<f64>, per_stake: Option<In<f64>>) -> PyResult<f64> {
        let (panel, flat, per_stake) = (&self.0, flat.as_slice()?, optional(&per_stake)?);
        Ok(core::Priced {
            panel,
            arm,
            flat,
            per_stake,
        }
        .mean())
    }
}

#[derive(FromPyObject)]
enum Column<'py> {
    Strided(In<'py, f64>, usize),
    Priced(Bound<'py, Panel>, usize, In<'py, f64>, Option<In<'py, f64>>),
}

impl Column<'_> {
    fn series(&self) -> PyResult<Box<dyn Series + '_>> {
        Ok(match self {
            Self::Strided(values, stride) => Box::new(core::Strided {
                values: values.as_slice()?,
                stride: *stride,
            }),
            Self::Priced(panel, arm, flat, per_stake) => Box::new(core::Priced {
                panel: &panel.get().0,
                arm: *arm,
                flat: flat.as_slice()?,
                per_stake: optional(per_stake)?,
            }),
        })
    }
}

fn series<'a>(columns: &'a [Column]) -> PyResult<Vec<Box<dyn Series + 'a>>> {
    columns.iter().map(Column::series).collect()
}

fn borrowed<'a>(series: &'a [Box<dyn Series + 'a>]) -> Vec<&'a dyn Series> {
    series.iter().map(Box::as_ref).collect()
}

fn optional<'a, T: numpy::Element>(array: &'a Option<In<T>>) -> PyResult<Option<&'a [T]>> {
    Ok(array.as_ref().map(In::as_slice).transpose()?)
}

fn refused(error: core::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn filled(py: Python<'_>, len: usize, fill: impl FnOnce(&mut [f64]) + Send) -> Out<'_> {
    let mut out = vec![0.0; len];
    py.detach(|| fill(&mut out));
    out.into_pyarray(py)
}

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
    let (checks, model, penalties) = (
        parts[0].as_slice()?,
        parts[1].as_slice()?,
        parts[2].as_slice()?,
    );
    Ok(filled(py, checks.len(), |out| {
        core::total_costs(checks, model, penalties, out)
    }))
}

#[pyfunction]
fn read_column<'py>(py: Python<'py>, column: Column) -> PyResult<Out<'py>> {
    let series = &*column.series()?;
    Ok(filled(py, series.rows(), |out| core::read_all(series, out)))
}

#[pyfunction]
fn bootstrap<'py>(
    py: Python<'py>,
    a: Vec<Column>,
    b: Vec<Column>,
    clusters: Option<In<u32>>,
    plan: Plan,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let (a, b, clusters) = (series(&a)?, series(&b)?, optional(&clusters)?);
    let pairs: Vec<_> = a
        .iter()
        .zip(b.iter().cycle())
        .map(|(a, b)| Difference(&**a, &**b))
        .collect();
    let columns = match b.is_empty() {
        true => borrowed(&a),
        false => pairs.iter().map(|pair| pair as &dyn Series).collect(),
    };
    let plan = Resampling::new(plan.0, plan.1, plan.2);
    let out = py
        .detach(|| core::bootstrap(&columns, clusters, plan))
        .map_err(refused)?;
    let (distribution, sizes) = (
        out.distribution.into_pyarray(py),
        out.sizes.into_pyarray(py),
    );
    Ok((
        out.means,
        out.extremes,
        distribution,
        sizes,
        out.units,
        out.largest,
    ))
}

#[pyfunction]
fn percentile_interval(distribution: In<f64>, confidence: f64) -> PyResult<[f64; 2]> {
    Ok(core::percentile_interval(
        distribution.as_slice()?,
        confidence,
    ))
}

#[pyfunction]
fn safe_interval(
    mean: f64,
    distribution: In<f64>,
    sizes: In<f64>,
    counts: [usize; 3],
    bounds: [f64; 2],
    confidence: f64,
) -> PyResult<[f64; 2]> {
    let (distribution, sizes, [cases, units, largest]) =
        (distribution.as_slice()?, sizes.as_slice()?, counts);
    let column = core::Resampled {
        mean,
        distribution,
        sizes,
        cases,
        units,
        largest,
    };
    Ok(core::safe_interval(column, bounds, confidence))
}

#[pyfunction]
fn unseen_shares<'py>(py: Python<'py>, sizes: In<f64>, largest: usize) -> PyResult<Out<'py>> {
    Ok(core::unseen_shares(sizes.as_slice()?, largest).into_pyarray(py))
}

#[pyfunction]
fn sweep<'py>(
    py: Python<'py>,
    fixed: Vec<Column>,
    scaled: Vec<Column>,
    multipliers: Vec<f64>,
    clusters: Option<In<u32>>,
    plan: Plan,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let (fixed, scaled, clusters) = (series(&fixed)?, series(&scaled)?, optional(&clusters)?);
    let (fixed, scaled) = (borrowed(&fixed), borrowed(&scaled));
    let plan = Resampling::new(plan.0, plan.1, plan.2);
    let out = py
        .detach(|| core::sweep(&fixed, &scaled, &multipliers, clusters, plan))
        .map_err(refused)?;
    let points: Vec<_> = out
        .break_even
        .iter()
        .map(|at| (at.multiplier, at.below, at.above))
        .collect();
    Ok((
        out.mean_costs.into_pyarray(py),
        points,
        out.win_shares.into_pyarray(py),
    ))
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
    let (case, kind, kind_arm) = (
        codes[0].as_slice()?,
        codes[1].as_slice()?,
        codes[2].as_slice()?,
    );
    let decisions = core::Decisions {
        case,
        kind,
        kind_arm,
        arms,
        cases,
        stake: optional(&stake)?,
    };
    let threads = threads.unwrap_or_else(core::available_threads);
    let out = py
        .detach(|| core::tally(decisions, threads))
        .map_err(refused)?;
    let [covered, count] = [out.covered, out.count].map(|values| values.into_pyarray(py));
    let [weight, staked] = [out.weight, out.staked].map(|values| values.into_pyarray(py));
    Ok((
        out.shared.into_pyarray(py),
        covered,
        count,
        weight,
        staked,
        Panel(out.panel),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Panel>()?;
    module.add_function(wrap_pyfunction!(check_costs, module)?)?;
    module.add_function(wrap_pyfunction!(penalties, module)?)?;
    module.add_function(wrap_pyfunction!(total_costs, module)?)?;
    module.add_function(wrap_pyfunction!(read_column, module)?)?;
    module.add_function(wrap_pyfunction!(bootstrap, module)?)?;
    module.add_function(wrap_pyfunction!(percentile_interval, module)?)?;
    module.add_function(wrap_pyfunction!(safe_interval, module)?)?;
    module.add_function(wrap_pyfunction!(unseen_shares, module)?)?;
    module.add_function(wrap_pyfunction!(sweep, module)?)?;
    module.add_function(wrap_pyfunction!(tally, module)?)
}
