//! Linear discriminant analysis. Leaving a source out is exact: drop its rows and columns.

use super::cases::{Cases, Sources};
use super::histogram::{Histogram, count};
use super::maths::{dot, factorise, ln, solve, sort_by_key};
use super::table::Table;

const ROWS: usize = 30_000;
const AXES: usize = 160;
const CATEGORIES: usize = 16;
const RAREST: f64 = 4.0;
pub const FOLDS: usize = 10;

/// A number made from a field, with mean 0 and variance 1.
pub struct Axis {
    pub field: usize,
    pub needs: Sources,
    pub by_bin: Vec<f64>,
}

pub struct Gaussian {
    /// Label by label, the mean on each axis.
    pub means: Vec<f64>,
    pub covariance: Vec<f64>,
}

/// The log-likelihood of each label from some of the axes, up to a constant.
pub struct Scorer {
    axes: Vec<usize>,
    weights: Vec<f64>,
    offsets: Vec<f64>,
}

impl Scorer {
    pub fn scores(&self, all: &[Axis], bins: &[u8]) -> Vec<f64> {
        let mut scores = self.offsets.clone();
        for (at, &axis) in self.axes.iter().enumerate() {
            let value = all[axis].at(bins);
            for (label, score) in scores.iter_mut().enumerate() {
                *score += self.weights[label * self.axes.len() + at] * value;
            }
        }
        scores
    }
}

impl Gaussian {
    /// Whether the covariance is one: symmetric, and leaving each axis some variance of its own.
    pub fn is_sound(&self, size: usize) -> bool {
        let (cells, mut factor) = (&self.covariance, self.covariance.clone());
        factorise(&mut factor, size);
        (0..size * size).all(|at| cells[at] == cells[at % size * size + at / size])
            && (0..size).all(|at| factor[at * size + at] > 1e-4)
    }

    pub fn scorer(&self, all: &[Axis], owned: Sources, classes: usize) -> Scorer {
        let axes: Vec<usize> = (0..all.len())
            .filter(|&a| all[a].needs & !owned == 0)
            .collect();
        let pick = |from: &[f64], row: usize| -> Vec<f64> {
            axes.iter()
                .map(|axis| from[row * all.len() + axis])
                .collect()
        };
        let means: Vec<f64> = (0..classes).flat_map(|k| pick(&self.means, k)).collect();
        let covariance = axes.iter().flat_map(|&a| pick(&self.covariance, a));
        let (mut weights, size) = (means.clone(), axes.len());
        solve(covariance.collect(), size, &mut weights);
        let offset = |k: usize| -0.5 * dot(&weights[k * size..][..size], &means[k * size..]);
        Scorer {
            offsets: (0..classes).map(offset).collect(),
            axes,
            weights,
        }
    }
}

/// `rows` are the table's rows among the cases.
pub fn axes(table: &Table, cases: &Cases, rows: &[usize]) -> Vec<Axis> {
    let sample = table.first(ROWS);
    let whole = Histogram::new(table, &sample, None);
    let mut axes = Vec::new();
    for (index, field) in table.fields.iter().enumerate().filter(|f| f.1.is_plain()) {
        let counts: Vec<f64> = (0..field.bins())
            .map(|b| count(whole.bin(index, b)))
            .collect();
        let mut marked: Vec<usize> = (0..=field.categories).collect();
        marked.retain(|&bin| counts[bin] >= RAREST);
        sort_by_key(&mut marked, |&bin| -counts[bin]);
        marked.truncate(if whole.filled(index).count() == 2 {
            1
        } else {
            CATEGORIES
        });
        let mark = |&marked: &usize| (0..counts.len()).map(|b| f64::from(b == marked)).collect();
        let mut scales: Vec<Vec<f64>> = marked.iter().map(mark).collect();
        if field.categories == 0 {
            let mut means = vec![0.0; counts.len()];
            for &row in &sample {
                let bin = usize::from(table.row(row)[index]);
                if bin > 0 {
                    means[bin] += cases.columns[index].values[rows[row as usize]] / counts[bin];
                }
            }
            scales.push(measure(means, &counts, &field.cuts));
        }
        let strength = whole.most_telling(index).map_or(0.0, |best| best.0);
        for (rank, mut by_bin) in scales.into_iter().enumerate() {
            if standardise(&mut by_bin, &counts) {
                let (field, needs) = (index, field.needs);
                let axis = Axis {
                    field,
                    needs,
                    by_bin,
                };
                axes.push((strength.max(0.1) / (1 + rank) as f64, axis));
            }
        }
    }
    sort_by_key(&mut axes, |axis| -axis.0);
    axes.into_iter().take(AXES).map(|axis| axis.1).collect()
}

/// Each bin's mean value; or, where a long tail would rule the fit, a bell-shaped score of its rank.
fn measure(mut means: Vec<f64>, counts: &[f64], cuts: &[f64]) -> Vec<f64> {
    for bin in (1..means.len()).filter(|&bin| counts[bin] == 0.0) {
        means[bin] = cuts.get(bin.max(2) - 2).copied().unwrap_or(0.0);
    }
    let (present, counts) = (&mut means[1..], &counts[1..]);
    let rows: f64 = counts.iter().sum();
    let scaled = standardise(present, counts);
    let moment = |power| {
        present
            .iter()
            .zip(counts)
            .map(|(z, n)| z.powi(power) * n)
            .sum::<f64>()
    };
    if !scaled || (moment(3) / rows).abs() > 1.5 || moment(4) / rows > 7.0 {
        let mut below = 0.0;
        for (score, held) in present.iter_mut().zip(counts) {
            let rank = (below + held / 2.0 + 0.5) / (rows + 1.0);
            *score = libm::pow(rank, 0.14) - libm::pow(1.0 - rank, 0.14);
            below += held;
        }
        standardise(present, counts);
    }
    means
}

fn standardise(values: &mut [f64], counts: &[f64]) -> bool {
    let rows: f64 = counts.iter().sum();
    let mean = dot(values, counts) / rows;
    let squares = values
        .iter()
        .zip(counts)
        .map(|(v, n)| (v - mean).powi(2) * n);
    let spread = (squares.sum::<f64>() / rows).sqrt();
    let usable = spread.is_finite() && spread > 1e-12 * mean.abs();
    for value in values {
        *value = if usable {
            (*value - mean) / spread
        } else {
            0.0
        };
    }
    usable
}

#[derive(Clone)]
struct Sums {
    rows: Vec<f64>,
    first: Vec<f64>,
    second: Vec<f64>,
}

/// The fit on all rows, and for each fold the fit without it.
pub fn fit(table: &Table, axes: &[Axis]) -> (Gaussian, Vec<Gaussian>) {
    let size = axes.len();
    let empty = Sums {
        rows: vec![0.0; table.classes],
        first: vec![0.0; table.classes * size],
        second: vec![0.0; size * size],
    };
    let mut folds = vec![empty.clone(); FOLDS];
    for row in table.first(ROWS) {
        let (sums, label) = (&mut folds[table.fold(row, FOLDS)], table.label(row));
        let point: Vec<f64> = axes.iter().map(|axis| axis.at(table.row(row))).collect();
        let weight = table.relative.as_ref().map_or(1.0, |all| all[row as usize]);
        sums.rows[label] += weight;
        for (i, a) in point.iter().map(|a| a * weight).enumerate() {
            sums.first[label * size + i] += a;
            for (sum, b) in sums.second[i * size..].iter_mut().zip(&point[..=i]) {
                *sum += a * b;
            }
        }
    }
    let without = |left_out: usize| {
        let mut all = empty.clone();
        let add = |to: &mut [f64], from: &[f64]| to.iter_mut().zip(from).for_each(|(a, b)| *a += b);
        for (_, fold) in folds.iter().enumerate().filter(|fold| fold.0 != left_out) {
            add(&mut all.rows, &fold.rows);
            add(&mut all.first, &fold.first);
            add(&mut all.second, &fold.second);
        }
        estimate(&all, size)
    };
    (without(FOLDS), (0..FOLDS).map(without).collect())
}

/// Correlations shrink by the share of them that chance explains (Schäfer and Strimmer, 2005).
fn estimate(sums: &Sums, size: usize) -> Gaussian {
    let rows = sums.rows.iter().sum::<f64>().max(1.0);
    let mut covariance = vec![0.0; size * size];
    for i in 0..size {
        for j in 0..=i {
            let first = |k: usize, axis: usize| sums.first[k * size + axis];
            let labels = sums.rows.iter().enumerate();
            let between: f64 = labels
                .map(|(k, n)| first(k, i) * first(k, j) / n.max(1.0))
                .sum();
            covariance[i * size + j] = (sums.second[i * size + j] - between) / rows;
        }
        covariance[i * size + i] += 0.002 + 2.0 / rows;
    }
    let pairs = || (0..size).flat_map(|i| (0..i).map(move |j| (i, j)));
    let at = |i: usize, j: usize| covariance[i * size + j];
    let squares: f64 = pairs()
        .map(|(i, j)| at(i, j).powi(2) / (at(i, i) * at(j, j)))
        .sum();
    let kept = 1.0 - (pairs().count() as f64 / rows / (squares + 1e-12)).min(1.0);
    for (i, j) in pairs() {
        covariance[i * size + j] *= kept;
        covariance[j * size + i] = covariance[i * size + j];
    }
    let mean = |(at, sum): (usize, &f64)| sum / (sums.rows[at / size] + 1.0);
    Gaussian {
        means: sums.first.iter().enumerate().map(mean).collect(),
        covariance,
    }
}

impl Axis {
    #[inline]
    pub fn at(&self, row: &[u8]) -> f64 {
        self.by_bin[usize::from(row[self.field])]
    }
}

/// Turns log-likelihoods into the log of each label's chance over its prior. No bell curve is
/// believed beyond odds of `1 / floor`.
pub fn as_evidence(scores: &mut [f64], prior: &[f64], floor: f64) {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    scores
        .iter_mut()
        .for_each(|s| *s = super::maths::exp(*s - top));
    let sum = dot(scores, prior);
    scores.iter_mut().for_each(|s| *s = ln(*s / sum + floor));
}
