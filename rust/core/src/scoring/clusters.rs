//! Clusters: each becomes one row, of its cases' sums.

use super::Error;
use super::parallel::{map, worthwhile};
use super::series::{Series, for_chunks};
use super::sums::{Grid, Sum};

pub struct Clusters<'a> {
    codes: &'a [u32],
    /// Cases under each code. Codes may go unused.
    counts: Vec<u32>,
}

impl<'a> Clusters<'a> {
    pub fn new(codes: &'a [u32]) -> Self {
        let mut counts = vec![0; codes.iter().max().map_or(0, |&last| last as usize + 1)];
        codes.iter().for_each(|&code| counts[code as usize] += 1);
        Self { codes, counts }
    }

    pub fn sizes(&self) -> Vec<f64> {
        self.counts
            .iter()
            .filter(|&&count| count > 0)
            .map(|&count| count.into())
            .collect()
    }

    /// Each column's sums, in the order of [`Self::sizes`].
    pub fn sums(&self, columns: &[&dyn Series], threads: usize) -> Result<Vec<Vec<f64>>, Error> {
        let rows = self.codes.len();
        let sum_column = |column: &&dyn Series| {
            let grid = Grid::new(column.magnitude(1)?, rows);
            let mut sums = vec![Sum::default(); self.counts.len()];
            for_chunks(*column, 0..rows, |start, values| {
                for (&code, &value) in self.codes[start..].iter().zip(values) {
                    sums[code as usize] += grid.cut(value);
                }
            });
            let used = sums
                .iter()
                .zip(&self.counts)
                .filter(|&(_, &count)| count > 0);
            Ok(used.map(|(sum, _)| sum.value()).collect())
        };
        map(
            worthwhile(threads, rows * columns.len()),
            columns,
            sum_column,
        )
        .into_iter()
        .collect()
    }
}
