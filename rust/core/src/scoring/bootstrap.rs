//! The bootstrap of column means, by rows or by whole clusters.

use super::Error;
use super::clusters::Clusters;
use super::grouping::{counted_rows, distinct_rows};
use super::kernel::{Resampling, resample_sums};
use super::pool::{Pool, Summary};
use super::series::{Difference, Product, Series, borrowed, extremes};

/// How the rows were sampled. By default each is one case, drawn by itself.
#[derive(Clone, Copy, Default)]
pub struct Design<'a> {
    /// Rows with the same number are drawn together.
    pub clusters: Option<&'a [u32]>,
    /// How many real cases each row stands for. None is negative, and not all are zero.
    pub weights: Option<&'a dyn Series>,
    /// How many times each row occurs, which is at least once. Not with `clusters`.
    pub counts: Option<&'a [u32]>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bootstrap {
    /// Each column's mean.
    pub means: Vec<f64>,
    /// Each column's least and greatest value.
    pub extremes: Vec<(f64, f64)>,
    /// Each resample's mean of each column, row-major.
    pub distribution: Vec<f64>,
    /// Each resample's weight, which without weights is its number of cases.
    pub sizes: Vec<f64>,
    /// The weight of all the rows.
    pub size: f64,
    /// How many things are resampled: clusters, or else rows.
    pub units: usize,
    /// The weight of the heaviest of them.
    pub largest: f64,
}

/// The bootstrap of `a` less `b`, where `b` has no column, one, or as many as `a`.
pub fn paired_bootstrap(
    a: &[&dyn Series],
    b: &[&dyn Series],
    design: Design,
    plan: Resampling,
) -> Result<Bootstrap, Error> {
    if b.is_empty() {
        return bootstrap(a, design, plan);
    }
    let pairs = a.iter().zip(b.iter().cycle());
    let differences: Vec<_> = pairs.map(|(&a, &b)| Difference(a, b)).collect();
    bootstrap(&borrowed(&differences), design, plan)
}

/// Resamples rows or whole clusters, with all columns sharing each draw.
///
/// There must be at least one column, and all must have the same 1 to `u32::MAX` rows.
pub fn bootstrap(
    columns: &[&dyn Series],
    design: Design,
    plan: Resampling,
) -> Result<Bootstrap, Error> {
    let (rows, width) = (columns[0].rows(), columns.len());
    let mut all = columns.iter().chain(&design.weights);
    assert!(all.all(|column| column.rows() == rows));
    assert!(design.clusters.is_none_or(|codes| codes.len() == rows));
    assert!(design.counts.is_none_or(|counts| counts.len() == rows));
    assert!(design.clusters.is_none() || design.counts.is_none());
    let (pool, each) = pool_of(columns, design, plan)?;
    let summaries = pool.summaries();
    let (size, largest) = match summaries.get(width) {
        Some(sizes) => (sizes.sum(), sizes.extremes().1),
        None => ((each * pool.rows) as f64, each as f64),
    };
    let summarise = |(column, summary): (&&dyn Series, Summary)| {
        // The pool's extremes are those of rows only if it holds them as they are.
        let (low, high) = if each == 1 && pool.width == width {
            summary.extremes()
        } else {
            extremes(*column, plan.threads)?
        };
        Ok(((summary.sum() / size).clamp(low, high), (low, high)))
    };
    let summaries = columns.iter().zip(summaries).map(summarise);
    let (means, extremes): (Vec<_>, Vec<_>) = summaries.collect::<Result<_, _>>()?;
    let sums = resample_sums(&pool, plan);
    let mut distribution = Vec::with_capacity(plan.resamples * width);
    let mut sizes = Vec::with_capacity(plan.resamples);
    for sums in sums.chunks_exact(pool.width) {
        let size = sums.get(width).copied().unwrap_or(size);
        for ((sum, &(low, high)), &mean) in sums.iter().zip(&extremes).zip(&means) {
            // Rounding must not carry a mean outside its values: equal rows give that very value.
            distribution.push(if size > 0.0 { sum / size } else { mean }.clamp(low, high));
        }
        sizes.push(size);
    }
    Ok(Bootstrap {
        means,
        extremes,
        distribution,
        sizes,
        size,
        units: pool.rows,
        largest,
    })
}

/// The units to draw, and the cases in each. Where they differ, a last column weighs them.
fn pool_of(
    columns: &[&dyn Series],
    design: Design,
    plan: Resampling,
) -> Result<(Pool, usize), Error> {
    let threads = plan.threads;
    let weighed = |weights| columns.iter().map(move |&column| Product(column, weights));
    let products: Vec<_> = design.weights.into_iter().flat_map(weighed).collect();
    let columns = match design.weights {
        Some(weights) => [borrowed(&products), vec![weights]].concat(),
        None => columns.to_vec(),
    };
    if let Some(counts) = design.counts {
        return Ok((Pool::of(counted_rows(&columns, counts)?, threads), 1));
    }
    let Some(clusters) = design.clusters.map(Clusters::new) else {
        return Ok((plan.pool(&columns)?, 1));
    };
    let mut table = clusters.sums(&columns, threads)?;
    let sizes = clusters.sizes();
    let largest = sizes.iter().copied().fold(1.0, f64::max) as usize;
    // Equal clusters make equal resamples, and need no column to count their cases.
    if design.weights.is_none() && largest * sizes.len() != columns[0].rows() {
        table.push(sizes);
    }
    Ok((plan.pool(&borrowed(&table))?, largest))
}

/// A column's distinct values, each with how often it occurs.
pub fn distinct(column: &dyn Series, threads: usize) -> Result<(Vec<f64>, Vec<u32>), Error> {
    let (keys, rows) = distinct_rows(&[column], threads)?;
    let found = keys.iter().map(|key| (rows.get(key.place)[0], key.count));
    Ok(found.unzip())
}
