//! The bootstrap of column means, by rows or by whole clusters.

use super::Error;
use super::clusters::Clusters;
use super::kernel::{Resampling, resample_sums};
use super::parallel::{map, worthwhile};
use super::pool::Pool;
use super::series::{Series, borrowed, extremes};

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
    let summarise = |index: usize| {
        let (sum, span) = sum_and_extremes(pool.column(index));
        let (low, high) = if largest == 1 {
            span
        } else {
            extremes(columns[index], 1)?
        };
        Ok(((sum / rows as f64).clamp(low, high), (low, high)))
    };
    let summaries = map(worthwhile(plan.threads, rows * width), 0..width, summarise);
    let (means, extremes): (Vec<_>, Vec<_>) = summaries.into_iter().collect::<Result<_, _>>()?;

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

/// The sum is compensated (Knuth's two-sum), and the pool has fixed its order.
fn sum_and_extremes(values: impl Iterator<Item = (f64, u32)>) -> (f64, (f64, f64)) {
    let (mut sum, mut lost, mut low, mut high) = (0.0, 0.0, f64::MAX, f64::MIN);
    values.for_each(|(value, count)| {
        let term = value * f64::from(count);
        let next = sum + term;
        let added = next - sum;
        lost += (sum - (next - added)) + (term - added);
        (sum, low, high) = (next, low.min(value), high.max(value));
    });
    (sum + lost, (low, high))
}
