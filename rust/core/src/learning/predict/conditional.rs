//! The linear model given the axes that are known, ready to take in any one source more.
//!
//! Cholesky's method is stopped after the known axes. Solving afresh for each further source would
//! repeat that part, and adaptive plans meet too many sets of sources to keep a solution for each.

use super::flat::View;
use super::lookahead::ByKind;
use crate::learning::cases::Sources;
use crate::learning::linear::{Axis, Gaussian};
use crate::learning::quantize::KINDS;

pub struct Conditional<'a> {
    gaussian: &'a Gaussian,
    owned: Sources,
    /// For each known axis, its column of the factor over all axes.
    columns: Vec<f64>,
    /// Label by label, what is expected on each axis that is not known.
    expected: Vec<f64>,
    scores: Vec<f64>,
}

#[inline]
fn add_scaled(to: &mut [f64], by: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(a, b)| *a += by * b);
}

impl Gaussian {
    pub fn given(&self, axes: &[Axis], view: &View, classes: usize) -> Conditional<'_> {
        let size = axes.len();
        let (mut columns, mut expected) = (Vec::new(), self.means.clone());
        let mut scores = vec![0.0; classes];
        for (at, axis) in axes.iter().enumerate() {
            if axis.needs & !view.owned != 0 {
                continue;
            }
            let done = columns.len();
            columns.extend_from_slice(&self.covariance[at * size..][..size]);
            let (earlier, column) = columns.split_at_mut(done);
            for other in earlier.chunks_exact(size) {
                add_scaled(column, -other[at], other);
            }
            let scale = 1.0 / column[at].max(1e-9).sqrt();
            column.iter_mut().for_each(|cell| *cell *= scale);
            for (expected, score) in expected.chunks_exact_mut(size).zip(&mut scores) {
                let surprise = (axis.at(&view.bins) - expected[at]) * scale;
                *score -= 0.5 * surprise * surprise;
                add_scaled(expected, surprise, column);
            }
        }
        Conditional {
            gaussian: self,
            owned: view.owned,
            columns,
            expected,
            scores,
        }
    }
}

impl Conditional<'_> {
    /// Each label's log-likelihood, up to a constant.
    pub fn scores(&self) -> Vec<f64> {
        self.scores.clone()
    }

    /// The same less the largest, once a source has given the `typical` record of each kind.
    pub fn scores_after(
        &self,
        axes: &[Axis],
        typical: &[[f64; KINDS]],
        source: usize,
    ) -> Vec<ByKind> {
        let is_new = |&at: &usize| axes[at].needs & !self.owned == 1 << source;
        let new: Vec<usize> = (0..axes.len()).filter(is_new).collect();
        let (size, count) = (axes.len(), new.len());
        // Row by row, the factor of the new axes' covariance given the known ones.
        let mut factor = vec![0.0; count * count];
        for (i, &a) in new.iter().enumerate() {
            for (j, &b) in new[..=i].iter().enumerate() {
                let known = self.columns.chunks_exact(size).map(|c| c[a] * c[b]);
                let newer = (0..j).map(|k| factor[i * count + k] * factor[j * count + k]);
                let rest = self.gaussian.covariance[a * size + b] - known.chain(newer).sum::<f64>();
                factor[i * count + j] = match i == j {
                    true => 1.0 / rest.max(1e-9).sqrt(),
                    false => rest * factor[j * count + j],
                };
            }
        }
        let (mut surprises, mut top) = (vec![[0.0; KINDS]; count], [f64::MIN; KINDS]);
        let of_label = |(label, &score): (usize, &f64)| {
            let mut scores = [score; KINDS];
            for (i, &a) in new.iter().enumerate() {
                let mut own = typical[a].map(|value| value - self.expected[label * size + a]);
                for (earlier, by) in surprises[..i].iter().zip(&factor[i * count..]) {
                    add_scaled(&mut own, -by, earlier);
                }
                surprises[i] = own.map(|rest| rest * factor[i * count + i]);
                add_scaled(&mut scores, -0.5, &surprises[i].map(|s| s * s));
            }
            top = std::array::from_fn(|k| top[k].max(scores[k]));
            scores
        };
        let scores: Vec<[f64; KINDS]> = self.scores.iter().enumerate().map(of_label).collect();
        let lowered = |own: &[f64; KINDS]| std::array::from_fn(|k| (own[k] - top[k]) as f32);
        scores.iter().map(lowered).collect()
    }
}
