//! `satisfice.stats._learning` checks shapes and ranges before it calls these.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1 as In};
use pyo3::{IntoPyObjectExt, exceptions::PyValueError, prelude::*};
use satisfice_core::learning::{self as core, Formula, Plan, Sources};
use satisfice_core::scoring::available_threads;

/// Prices, groups with their fees, the sources allowed, and the most checks and spend for a case.
type Terms = (Vec<f64>, Vec<(Sources, f64)>, Sources, usize, f64);

/// The sign between its two columns (empty if it is the first alone), and its cuts.
type Field = (&'static str, [usize; 2], Vec<f64>);

fn field(field: &core::Field) -> Field {
    let sign = match field.formula {
        Formula::Plain(_) => "",
        Formula::Difference(..) => "-",
        Formula::Ratio(..) => "/",
    };
    (sign, field.formula.columns(), field.cuts.clone())
}

#[derive(FromPyObject)]
struct Cases<'py> {
    columns: Vec<(In<'py, f64>, Option<usize>, usize)>,
    labels: In<'py, u32>,
    stakes: In<'py, f64>,
    clusters: In<'py, u32>,
    classes: usize,
    sources: usize,
    weights: Option<In<'py, f64>>,
    not_run: Vec<(usize, In<'py, bool>)>,
}

impl Cases<'_> {
    fn borrowed(&self) -> PyResult<core::Cases<'_>> {
        let mut cases = core::Cases {
            columns: Vec::new(),
            labels: self.labels.as_slice()?,
            stakes: self.stakes.as_slice()?,
            weights: self.weights.as_ref().map(In::as_slice).transpose()?,
            not_run: Vec::new(),
            clusters: self.clusters.as_slice()?,
            classes: self.classes,
            sources: self.sources,
        };
        for &(ref values, source, categories) in &self.columns {
            let values = values.as_slice()?;
            cases.columns.push(core::Column {
                values,
                source,
                categories,
            });
        }
        for (source, flags) in &self.not_run {
            cases.not_run.push((*source, flags.as_slice()?));
        }
        Ok(cases)
    }
}

#[pyclass(frozen)]
struct Model(Arc<core::Model>);

#[pymethods]
impl Model {
    #[new]
    fn new(numbers: In<f64>) -> PyResult<Self> {
        let model = core::Model::from_numbers(numbers.as_slice()?);
        Ok(Self(Arc::new(
            model.ok_or_else(|| PyValueError::new_err("not a model"))?,
        )))
    }

    fn numbers<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.to_numbers().into_pyarray(py)
    }

    fn shape(&self) -> (usize, usize, usize) {
        (self.0.columns(), self.0.sources(), self.0.classes())
    }

    fn field(&self, index: usize) -> Field {
        field(&self.0.fields()[index])
    }

    // These two take microseconds, less than it would cost to give up the GIL and win it back.
    fn chances(&self, values: Vec<f64>, owned: Sources) -> Vec<f64> {
        self.0.chances(&values, owned)
    }

    fn savings(
        &self,
        values: Vec<f64>,
        owned: Sources,
        prices: Vec<f64>,
        loss: Vec<f64>,
    ) -> Vec<f64> {
        self.0.savings(&values, owned, &prices, &loss)
    }

    /// For each row of values, with its stake, the check that an adaptive plan buys next.
    fn next_checks(
        &self,
        py: Python<'_>,
        cases: (In<f64>, In<f64>),
        held: (Sources, Sources),
        given: Terms,
        loss: Vec<f64>,
        foresight: f64,
    ) -> PyResult<Vec<Option<usize>>> {
        let (rows, stakes) = (cases.0.as_slice()?, cases.1.as_slice()?);
        let (terms, loss, sources) = (terms(given), loss.into(), Sources::MAX);
        let plan = core::Adaptive { sources, foresight };
        let next = |(at, &stake): (usize, &f64)| {
            let values = &rows[at * self.0.columns()..];
            plan.next_check(&self.0, (values, stake), held, &terms, &loss)
        };
        let all = || stakes.iter().enumerate().map(next).collect();
        Ok(if stakes.len() > 1 {
            py.detach(all)
        } else {
            all()
        })
    }

    fn all_chances<'py>(
        &self,
        py: Python<'py>,
        rows: In<f64>,
        count: usize,
        owned: Sources,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rows = rows.as_slice()?;
        Ok(py
            .detach(|| self.0.all_chances(rows, count, owned))
            .into_pyarray(py))
    }
}

#[pyclass(frozen)]
struct Learner(Arc<core::Learner>);

#[pymethods]
impl Learner {
    #[new]
    fn new(py: Python<'_>, given: Cases, rows: Vec<usize>, seed: u64) -> PyResult<Self> {
        let cases = given.borrowed()?;
        let fit = || core::Learner::fit(&cases, rows, seed, available_threads());
        Ok(Self(Arc::new(py.detach(fit))))
    }

    fn model(&self) -> Model {
        Model(Arc::clone(&self.0.model))
    }

    fn planner(&self, py: Python<'_>, loss: Vec<f64>) -> Planner {
        Planner(py.detach(|| core::Planner::new(Arc::clone(&self.0), &loss)))
    }
}

#[pyclass(frozen)]
struct Recipe(core::Recipe);

#[pymethods]
impl Recipe {
    #[staticmethod]
    fn blank_cascade() -> Self {
        Self(core::Recipe::blank_cascade())
    }
}

#[pyclass(frozen)]
struct Planner(core::Planner);

#[pymethods]
impl Planner {
    fn best_subset(&self, py: Python<'_>, given: Terms) -> Sources {
        py.detach(|| self.0.best_subset(&terms(given)))
    }

    fn plan(&self, py: Python<'_>, given: Terms) -> PyResult<(Py<PyAny>, Recipe)> {
        let (plan, recipe) = py.detach(|| self.0.plan(&terms(given)));
        Ok((nested(py, &plan)?, Recipe(recipe)))
    }

    fn plan_again(&self, py: Python<'_>, given: Terms, recipe: &Recipe) -> PyResult<Py<PyAny>> {
        nested(
            py,
            &py.detach(|| self.0.plan_again(&terms(given), &recipe.0)),
        )
    }
}

#[pyclass(frozen)]
struct Grown(core::Grown);

#[pymethods]
impl Grown {
    #[staticmethod]
    fn blank(grown: f64, pruned: f64) -> Self {
        Self(core::Grown::blank(grown, pruned))
    }
}

#[pyclass(frozen)]
struct Trees(core::Trees);

#[pymethods]
impl Trees {
    #[new]
    fn new(
        py: Python<'_>,
        given: Cases,
        rows: Vec<usize>,
        loss: Vec<f64>,
        seed: u64,
    ) -> PyResult<Self> {
        let cases = given.borrowed()?;
        let fit = || core::Trees::of_cases(&cases, rows, &loss, seed, available_threads());
        Ok(Self(py.detach(fit)))
    }

    fn field(&self, index: usize) -> Field {
        field(&self.0.fields()[index])
    }

    fn plan(&self, py: Python<'_>, given: Terms) -> PyResult<(Py<PyAny>, Grown)> {
        let (plan, grown) = py.detach(|| self.0.plan(&terms(given)));
        Ok((nested(py, &plan)?, Grown(grown)))
    }

    fn plan_again(&self, py: Python<'_>, given: Terms, grown: &Grown) -> PyResult<Py<PyAny>> {
        nested(
            py,
            &py.detach(|| self.0.plan_again(&terms(given), &grown.0)),
        )
    }
}

fn terms((prices, groups, allowed, most_checks, most_spent): Terms) -> core::Terms {
    core::Terms {
        prices,
        groups,
        allowed,
        most_checks,
        most_spent,
    }
}

fn nested(py: Python<'_>, plan: &Plan) -> PyResult<Py<PyAny>> {
    match plan {
        Plan::Decide(label) => ("decide", label).into_py_any(py),
        Plan::Check(source, next) => ("check", source, nested(py, next)?).into_py_any(py),
        Plan::Settle(limits, next) => ("settle", limits, nested(py, next)?).into_py_any(py),
        Plan::Select {
            sources,
            foresight,
            prices,
        } => ("select", sources, foresight, prices).into_py_any(py),
        Plan::Ask(split, sides) => {
            let (yes, no) = (nested(py, &sides[0])?, nested(py, &sides[1])?);
            ("ask", split.field, split.bins, yes, no).into_py_any(py)
        }
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Model>()?;
    module.add_class::<Learner>()?;
    module.add_class::<Recipe>()?;
    module.add_class::<Grown>()?;
    module.add_class::<Trees>()?;
    module.add_class::<Planner>()
}
