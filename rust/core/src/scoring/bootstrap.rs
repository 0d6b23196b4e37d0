//! The bootstrap of column means, by rows or by whole clusters.

use super::Error;
use super::clusters::Clusters;
use super::kernel::{Resampling, resample_sums};
use super::pool::{Pool, Summary};
use super::series::{Difference, Series, borrowed, extremes};

#[derive(Debug, Clone, PartialEq)]
pub struct Bootstrap {
    /// Each column's mean.
    pub means: Vec<f64>,
    /// Each column's least and greatest value.
    pub extremes: Vec<(f64, f64)>,
    /// Each resample's mean of each column, row-major.
    pub distribution: Vec<f64>,
    /// Each resample's number of cases.
    pub sizes: Vec<f64>,
    /// How many things are resampled: clusters, or else rows.
    pub units: usize,
    /// Cases in the largest of them.
    pub largest: usize,
}

/// The bootstrap of `a` less `b`, where `b` has no column, one, or as many as `a`.
pub fn paired_bootstrap(
    a: &[&dyn Series],
    b: &[&dyn Series],
    clusters: Option<&[u32]>,
    plan: Resampling,
) -> Result<Bootstrap, Error> {
    if b.is_empty() {
        return bootstrap(a, clusters, plan);
    }
    let pairs = a.iter().zip(b.iter().cycle());
    let differences: Vec<_> = pairs.map(|(&a, &b)| Difference(a, b)).collect();
    bootstrap(&borrowed(&differences), clusters, plan)
}

/// Resamples rows, or the clusters that `clusters` numbers, with all columns sharing each draw.
///
/// There must be at least one column, and all must have the same 1 to `u32::MAX` rows.
pub fn bootstrap(
    columns: &[&dyn Series],
    clusters: Option<&[u32]>,
    plan: Resampling,
) -> Result<Bootstrap, Error> {
    let (rows, width) = (columns[0].rows(), columns.len());
    assert!(columns.iter().all(|column| column.rows() == rows));
    assert!(clusters.is_none_or(|codes| codes.len() == rows));
    let (pool, largest) = match clusters.map(Clusters::new) {
        None => (Pool::new(columns, plan.threads)?, 1),
        Some(clusters) => {
            let mut table = clusters.sums(columns, plan.threads)?;
            let sizes = clusters.sizes();
            let largest = sizes.iter().copied().fold(1.0, f64::max) as usize;
            // Equal clusters make equal resamples, and need no column to count their cases.
            if largest * sizes.len() != rows {
                table.push(sizes);
            }
            (Pool::new(&borrowed(&table), plan.threads)?, largest)
        }
    };
    let summarise = |(column, summary): (&&dyn Series, Summary)| {
        // The pool's extremes are those of rows only if no cluster holds several.
        let (low, high) = if largest == 1 {
            summary.extremes()
        } else {
            extremes(*column, plan.threads)?
        };
        Ok(((summary.sum() / rows as f64).clamp(low, high), (low, high)))
    };
    let summaries = columns.iter().zip(pool.summaries()).map(summarise);
    let (means, extremes): (Vec<_>, Vec<_>) = summaries.collect::<Result<_, _>>()?;

    let sums = resample_sums(&pool, plan);
    let mut distribution = Vec::with_capacity(plan.resamples * width);
    let mut sizes = Vec::with_capacity(plan.resamples);
    for sums in sums.chunks_exact(pool.width) {
        let size = sums.get(width).copied().unwrap_or(rows as f64);
        // Rounding must not carry a mean outside its values: equal rows give that very value.
        let means = sums
            .iter()
            .zip(&extremes)
            .map(|(sum, &(low, high))| (sum / size).clamp(low, high));
        distribution.extend(means);
        sizes.push(size);
    }
    Ok(Bootstrap {
        means,
        extremes,
        distribution,
        sizes,
        units: pool.rows,
        largest,
    })
}
