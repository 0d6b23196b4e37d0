use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;
use satisfice_core::scoring::{self as core, Resampling, Series, Strided};

use super::columns::{Column, series};
use super::{Out, optional, refused};

/// Resamples, seed, threads, and whether very many rows may be binned.
type Plan = (usize, u64, Option<usize>, bool);

fn resampling((resamples, seed, threads, may_bin): Plan) -> Resampling {
    Resampling {
        may_bin,
        ..Resampling::new(resamples, seed, threads)
    }
}

/// Clusters, weights and counts.
pub(super) type Design<'py> = (
    Option<In<'py, u32>>,
    Option<In<'py, f64>>,
    Option<In<'py, u32>>,
);

fn design<'a>(given: &'a Design, weights: &'a Option<Strided>) -> PyResult<core::Design<'a>> {
    Ok(core::Design {
        clusters: optional(&given.0)?,
        weights: weights.as_ref().map(|weights| weights as &dyn Series),
        counts: optional(&given.2)?,
    })
}

fn borrowed<'a>(series: &'a [Box<dyn Series + 'a>]) -> Vec<&'a dyn Series> {
    series.iter().map(Box::as_ref).collect()
}

#[pyfunction]
fn bootstrap<'py>(
    py: Python<'py>,
    a: Vec<Column>,
    b: Vec<Column>,
    given: Design,
    plan: Plan,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let (a, b, weights) = (
        series(&a)?,
        series(&b)?,
        optional(&given.1)?.map(Strided::from),
    );
    let design = design(&given, &weights)?;
    let (a, b, plan) = (borrowed(&a), borrowed(&b), resampling(plan));
    let out = py.detach(|| core::paired_bootstrap(&a, &b, design, plan));
    let out = out.map_err(refused)?;
    let [means, sizes] = [out.distribution, out.sizes].map(|values| values.into_pyarray(py));
    Ok((
        out.means,
        out.extremes,
        means,
        sizes,
        (out.size, out.units, out.largest),
    ))
}

#[pyfunction]
fn percentile_interval(py: Python<'_>, means: In<f64>, confidence: f64) -> PyResult<[f64; 2]> {
    let means = means.as_slice()?;
    Ok(py.detach(|| core::percentile_interval(means, confidence)))
}

#[pyfunction]
fn safe_interval(
    py: Python<'_>,
    column: (f64, In<f64>, In<f64>, f64, usize, f64),
    bounds: [f64; 2],
    confidence: f64,
) -> PyResult<[f64; 2]> {
    let (mean, distribution, sizes, size, units, largest) = column;
    let (distribution, sizes) = (distribution.as_slice()?, sizes.as_slice()?);
    let column = core::Resampled {
        mean,
        distribution,
        sizes,
        size,
        units,
        largest,
    };
    Ok(py.detach(|| core::safe_interval(column, bounds, confidence)))
}

#[pyfunction]
fn unseen_shares<'py>(py: Python<'py>, sizes: In<f64>, largest: f64) -> PyResult<Out<'py>> {
    Ok(core::unseen_shares(sizes.as_slice()?, largest).into_pyarray(py))
}

#[pyfunction]
fn sweep<'py>(
    py: Python<'py>,
    fixed: Vec<Column>,
    scaled: Vec<Column>,
    multipliers: Vec<f64>,
    given: Design,
    plan: Plan,
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let (fixed, scaled) = (series(&fixed)?, series(&scaled)?);
    let weights = optional(&given.1)?.map(Strided::from);
    let design = design(&given, &weights)?;
    let (fixed, scaled) = (borrowed(&fixed), borrowed(&scaled));
    let plan = resampling(plan);
    let out = py.detach(|| core::sweep(&fixed, &scaled, &multipliers, design, plan));
    let out = out.map_err(refused)?;
    let point = |at: &core::BreakEven| (at.multiplier, at.below, at.above);
    let points: Vec<_> = out.break_even.iter().map(point).collect();
    let [costs, shares] = [out.mean_costs, out.win_shares].map(|values| values.into_pyarray(py));
    Ok((costs, points, shares))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(bootstrap, module)?)?;
    module.add_function(wrap_pyfunction!(percentile_interval, module)?)?;
    module.add_function(wrap_pyfunction!(safe_interval, module)?)?;
    module.add_function(wrap_pyfunction!(unseen_shares, module)?)?;
    module.add_function(wrap_pyfunction!(sweep, module)?)
}
