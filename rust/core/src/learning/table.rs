//! The training rows as small bin numbers.

use super::binning;
use super::cases::{Cases, Field, Sources, Split};
use crate::scoring::random::Stream;

/// The training rows in a seeded order, so that the first of any selection are a sample of it.
pub struct Table {
    pub fields: Vec<Field>,
    /// Where each field's bins start among all bins, and last their count. With `not_run`, each
    /// field has one bin more, for the rows on which it cannot be asked.
    pub offsets: Vec<usize>,
    pub cells: Vec<u8>,
    pub labels: Vec<u8>,
    pub stakes: Vec<f64>,
    /// Row weights, with a mean of one. None if all are equal.
    pub weights: Option<Vec<f64>>,
    /// Each label's mean weight. Learning leaves this part out and applies it at the end, so that
    /// an oversampled rare label is learned from all of its rows.
    pub tilt: Vec<f64>,
    /// Each row's weight over its label's. None if the labels explain all the weights.
    pub relative: Option<Vec<f64>>,
    /// For each row, the sources that were not run. None if all always were.
    pub not_run: Option<Vec<Sources>>,
    /// Numbered in order of appearance.
    pub clusters: Vec<u32>,
    pub classes: usize,
    pub sources: usize,
}

/// Each label's mean weight, and each row's weight over its label's unless those are all one.
fn by_label(weights: &[f64], labels: &[u8], classes: usize) -> (Vec<f64>, Option<Vec<f64>>) {
    let mut sums = vec![(0.0, 0.0); classes];
    for (weight, &label) in weights.iter().zip(labels) {
        let sum = &mut sums[usize::from(label)];
        *sum = (sum.0 + weight, sum.1 + 1.0);
    }
    let mean = |&(weight, rows): &(f64, f64)| if rows > 0.0 { weight / rows } else { 1.0 };
    let tilt: Vec<f64> = sums.iter().map(mean).collect();
    let over_label = |(weight, &label): (&f64, &u8)| weight / tilt[usize::from(label)];
    let relative: Vec<f64> = weights.iter().zip(labels).map(over_label).collect();
    let varies = relative.iter().any(|weight| (weight - 1.0).abs() > 1e-9);
    (tilt, varies.then_some(relative))
}

impl Table {
    /// The table of these cases, with its rows shuffled into the order that `rows` is left in.
    pub fn shuffled(cases: &Cases, rows: &mut [usize], seed: u64, threads: usize) -> Self {
        let mut random = Stream::new(seed, usize::MAX);
        for at in (1..rows.len()).rev() {
            rows.swap(at, (random.word() % (at as u64 + 1)) as usize);
        }
        Self::new(cases, rows, binning::fields(cases, rows, threads))
    }

    pub fn new(cases: &Cases, rows: &[usize], fields: Vec<Field>) -> Self {
        let lacking = |&row: &usize| -> Sources {
            let sources = cases.not_run.iter().filter(|(_, flags)| flags[row]);
            sources.fold(0, |set, (source, _)| set | 1 << source)
        };
        let not_run: Vec<Sources> = rows.iter().map(lacking).collect();
        let has_gaps = not_run.iter().any(|&set| set != 0);
        let mut cells = vec![0; rows.len() * fields.len()];
        for (index, field) in fields.iter().enumerate() {
            for (at, &row) in rows.iter().enumerate() {
                cells[at * fields.len() + index] = match not_run[at] & field.needs {
                    0 => field.bin(|c| cases.columns[c].values[row]),
                    _ => field.bins() as u8,
                };
            }
        }
        let mut offsets = vec![0];
        for field in &fields {
            offsets.push(offsets[offsets.len() - 1] + field.bins() + usize::from(has_gaps));
        }
        let mut numbers = std::collections::HashMap::new();
        let number = |&row: &usize| {
            let next = numbers.len() as u32;
            *numbers.entry(cases.clusters[row]).or_insert(next)
        };
        let labels: Vec<u8> = rows.iter().map(|&row| cases.labels[row] as u8).collect();
        let weights = cases.weights.map(|weights| {
            let mean = rows.iter().map(|&row| weights[row]).sum::<f64>() / rows.len() as f64;
            rows.iter()
                .map(|&row| weights[row] / mean)
                .collect::<Vec<_>>()
        });
        let (tilt, relative) = match &weights {
            Some(weights) => by_label(weights, &labels, cases.classes),
            None => (vec![1.0; cases.classes], None),
        };
        Self {
            fields,
            offsets,
            cells,
            labels,
            weights,
            tilt,
            relative,
            not_run: has_gaps.then_some(not_run),
            stakes: rows.iter().map(|&row| cases.stakes[row]).collect(),
            clusters: rows.iter().map(number).collect(),
            classes: cases.classes,
            sources: cases.sources,
        }
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    pub fn first(&self, most: usize) -> Vec<u32> {
        (0..self.rows().min(most) as u32).collect()
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[u8] {
        let width = self.fields.len();
        &self.cells[row as usize * width..][..width]
    }

    #[inline]
    pub fn label(&self, row: u32) -> usize {
        self.labels[row as usize].into()
    }

    pub fn fold(&self, row: u32, folds: usize) -> usize {
        self.clusters[row as usize] as usize % folds
    }

    #[inline]
    pub fn weight(&self, row: u32) -> f64 {
        self.weights.as_ref().map_or(1.0, |all| all[row as usize])
    }

    /// Those of these sources that were not run on a row.
    #[inline]
    pub fn lacks(&self, row: u32, sources: Sources) -> Sources {
        self.not_run
            .as_ref()
            .map_or(0, |all| all[row as usize] & sources)
    }

    /// The rows that answer yes, and no. Those that cannot be asked are in neither.
    pub fn divide(&self, rows: &[u32], split: Split) -> (Vec<u32>, Vec<u32>) {
        let (mut no, mut yes) = (rows.to_vec(), rows.to_vec());
        let (mut noes, mut yeses) = (0, 0);
        for &row in rows {
            let holds = split.holds(self.row(row));
            (no[noes], yes[yeses]) = (row, row);
            noes += usize::from(!holds);
            yeses += usize::from(holds);
        }
        no.truncate(noes);
        yes.truncate(yeses);
        if self.not_run.is_some() {
            let needs = self.fields[split.field].needs;
            for side in [&mut no, &mut yes] {
                side.retain(|&row| self.lacks(row, needs) == 0);
            }
        }
        (yes, no)
    }

    /// Each label's share, never quite zero.
    pub fn prior(&self) -> Vec<f64> {
        let mut counts = vec![0.5; self.classes];
        for &label in &self.labels {
            counts[usize::from(label)] += 1.0;
        }
        super::maths::normalise(&mut counts);
        counts
    }
}
