//! Labels counted by bin, and the best split of a field.

use std::borrow::Cow;

use super::cases::{MAX_BINS, Split};
use super::maths::{entropy, least, sort_by_key, x_ln_x};
use super::table::Table;

/// How many labels' shares are tried as an order for categories.
const ORDERS: usize = 3;

/// For each bin a tally: the weight of each label, and last the number of rows.
#[derive(Clone)]
pub struct Histogram<'a> {
    table: &'a Table,
    tallies: Vec<f64>,
    pub total: Vec<f64>,
}

/// The weight of each label in a tally.
#[inline]
pub fn masses(tally: &[f64]) -> &[f64] {
    &tally[..tally.len() - 1]
}

#[inline]
pub fn count(tally: &[f64]) -> f64 {
    tally[tally.len() - 1]
}

/// Without `weights`, every row weighs one.
pub fn tally(table: &Table, rows: &[u32], weights: Option<&[f64]>) -> Vec<f64> {
    let mut tally = vec![0.0; table.classes + 1];
    for &row in rows {
        tally[table.label(row)] += weights.map_or(1.0, |weights| weights[row as usize]);
    }
    tally[table.classes] = rows.len() as f64;
    tally
}

impl<'a> Histogram<'a> {
    pub fn new(table: &'a Table, rows: &[u32], weights: Option<&[f64]>) -> Self {
        let (classes, width) = (table.classes, table.classes + 1);
        let mut tallies = vec![0.0; table.offsets[table.fields.len()] * width];
        for &row in rows {
            let label = table.label(row);
            let places = table.row(row).iter().zip(&table.offsets);
            let places = places.map(|(&bin, offset)| (offset + usize::from(bin)) * width);
            match weights {
                None => places.for_each(|at| tallies[at + label] += 1.0),
                Some(weights) => places.for_each(|at| {
                    tallies[at + label] += weights[row as usize];
                    tallies[at + classes] += 1.0;
                }),
            }
        }
        if weights.is_none() {
            for tally in tallies.chunks_exact_mut(width) {
                tally[classes] = masses(tally).iter().sum();
            }
        }
        Self {
            table,
            tallies,
            total: tally(table, rows, weights),
        }
    }

    /// Counts only these fields, and leaves the others empty.
    pub fn of_fields(table: &'a Table, rows: &[u32], fields: &[usize]) -> Self {
        let mut held = Self::new(table, &[], Some(&[]));
        held.total = tally(table, rows, None);
        for &row in rows {
            for &field in fields {
                let at =
                    (table.offsets[field] + usize::from(table.row(row)[field])) * held.total.len();
                held.tallies[at + table.label(row)] += 1.0;
                held.tallies[at + table.classes] += 1.0;
            }
        }
        held
    }

    /// The histograms of two parts of these rows. Only the smaller is counted.
    pub fn of_parts(&self, yes: &[u32], no: &[u32], weights: Option<&[f64]>) -> (Self, Self) {
        if yes.len() + no.len() < count(&self.total) as usize {
            let part = |rows| Self::new(self.table, rows, weights);
            return (part(yes), part(no));
        }
        let yes_is_smaller = yes.len() <= no.len();
        let small = Self::new(self.table, if yes_is_smaller { yes } else { no }, weights);
        let less = |all: &[f64], part: &[f64]| all.iter().zip(part).map(|(a, b)| a - b).collect();
        let large = Self {
            table: self.table,
            tallies: less(&self.tallies, &small.tallies),
            total: less(&self.total, &small.total),
        };
        if yes_is_smaller {
            (small, large)
        } else {
            (large, small)
        }
    }

    #[inline]
    pub fn bin(&self, field: usize, bin: usize) -> &[f64] {
        let width = self.total.len();
        &self.tallies[(self.table.offsets[field] + bin) * width..][..width]
    }

    /// The tally of the rows on which a field can be asked.
    fn asked(&self, field: usize) -> Cow<'_, [f64]> {
        if self.table.not_run.is_none() {
            return Cow::Borrowed(&self.total);
        }
        let others = self.bin(field, self.table.fields[field].bins());
        let less = |(all, other): (&f64, &f64)| (all - other).max(0.0);
        self.total.iter().zip(others).map(less).collect()
    }

    pub fn filled(&self, field: usize) -> impl Iterator<Item = usize> {
        (0..self.table.fields[field].bins()).filter(move |&bin| count(self.bin(field, bin)) > 0.0)
    }

    /// The tally of the rows that give this answer.
    pub fn side(&self, split: Split, answer: bool) -> Vec<f64> {
        let mut tally = vec![0.0; self.total.len()];
        for bin in self
            .filled(split.field)
            .filter(|bin| (split.bins >> bin & 1 == 1) == answer)
        {
            tally
                .iter_mut()
                .zip(self.bin(split.field, bin))
                .for_each(|(sum, held)| *sum += held);
        }
        tally
    }

    /// The split with the least sum of `cost` over its two sides, and that sum.
    pub fn best(&self, field: usize, cost: impl Fn(&[f64]) -> f64) -> Option<(f64, Split)> {
        self.best_among(field, cost).map(|best| (best.0, best.1))
    }

    /// Also says how many bins hold rows.
    fn best_among(
        &self,
        field: usize,
        cost: impl Fn(&[f64]) -> f64,
    ) -> Option<(f64, Split, usize)> {
        let (mut bins, mut filled, mut set) = ([0; MAX_BINS], 0, 0u64);
        for bin in 0..self.table.fields[field].bins() {
            let held = count(self.bin(field, bin)) > 0.0;
            bins[filled] = bin;
            filled += usize::from(held);
            set |= u64::from(held) << bin;
        }
        let order = &mut bins[..filled];
        if filled < 2 {
            return None;
        }
        let mut best = (f64::INFINITY, 0, 0.0);
        let asked = self.asked(field);
        let mut scan = |order: &[usize]| {
            let (tallies, order) = (&self.tallies, &order[..filled - 1]);
            let tallies = &tallies[self.table.offsets[field] * asked.len()..];
            // With the width known, the sides stay in registers.
            let found = match asked.len() {
                3 => best_cut(tallies, order, &asked, &mut [0.0; 6], &cost),
                4 => best_cut(tallies, order, &asked, &mut [0.0; 8], &cost),
                5 => best_cut(tallies, order, &asked, &mut [0.0; 10], &cost),
                width => best_cut(tallies, order, &asked, &mut vec![0.0; 2 * width], &cost),
            };
            if found.0 < best.0 {
                best = found;
            }
        };
        if filled == 2 {
            scan(order);
        } else if self.table.fields[field].categories == 0 {
            scan(order);
            if order[0] == 0 {
                order.rotate_left(1);
                scan(order);
            }
        } else {
            let mut labels: Vec<usize> = (0..self.table.classes).collect();
            sort_by_key(&mut labels, |&label| -self.total[label]);
            for &label in labels
                .iter()
                .take(if labels.len() == 2 { 1 } else { ORDERS })
            {
                sort_by_key(order, |&bin| {
                    let held = self.bin(field, bin);
                    -held[label] / masses(held).iter().sum::<f64>().max(1e-12)
                });
                scan(order);
            }
        }
        (best.1 != 0).then(|| (best.0, self.completed(field, best.1, set, best.2), filled))
    }

    /// Gives a side to the bins that hold no row: by nearness in a measure, else the larger side.
    pub fn complete(&self, field: usize, yes: u64) -> Split {
        let (mut filled, mut in_yes) = (0u64, 0.0);
        for bin in self.filled(field) {
            filled |= 1 << bin;
            in_yes += count(self.bin(field, bin)) * (yes >> bin & 1) as f64;
        }
        self.completed(field, yes, filled, in_yes)
    }

    fn completed(&self, field: usize, yes: u64, filled: u64, in_yes: f64) -> Split {
        let (yes, no) = (yes & filled, !yes & filled);
        let larger = u64::from(2.0 * in_yes > count(&self.total)).wrapping_neg();
        let mut bins = yes | (larger & !filled);
        if self.table.fields[field].categories == 0 {
            let measures = match (yes & !1, no & !1) {
                (0, _) => 0,
                (_, 0) => u64::MAX,
                (yes, no) => up_to((yes.ilog2() + no.trailing_zeros() - 1) as usize / 2),
            };
            bins = (bins & 1) | (measures & !1);
        }
        Split { field, bins }
    }

    /// The split that tells most about the label, and its gain in nats beyond what chance gives.
    pub fn most_telling(&self, field: usize) -> Option<(f64, Split)> {
        let (doubt, split, filled) = self.best_among(
            field,
            #[inline(always)]
            |side| entropy(masses(side)),
        )?;
        let choices = (filled - 1) as f64;
        let search = match self.table.fields[field].categories {
            0 => 0.6 * x_ln_x(choices) / choices,
            _ => 0.4 * (choices - 1.0),
        };
        let gain = entropy(masses(&self.asked(field))) - doubt;
        Some((gain - search - 0.5 * self.freedom(), split))
    }

    /// The degrees of freedom that one more side adds.
    pub fn freedom(&self) -> f64 {
        let present = masses(&self.total).iter().filter(|&&mass| mass > 1e-9);
        (present.count().max(2) - 1) as f64
    }

    /// The split that puts about `share` of the rows in the first bins, whatever their labels.
    pub fn at_share(&self, field: usize, share: f64) -> Option<Split> {
        let (all, mut below) = (count(&self.asked(field)), 0.0);
        let ends = self.filled(field).map(|bin| {
            below += count(self.bin(field, bin));
            (bin, below)
        });
        let (last, _) = least(ends.filter(|end| end.1 < all), |end| {
            (end.1 - share * all).abs()
        })?;
        Some(self.complete(field, up_to(last)))
    }
}

/// Moves bins from no to yes in this order. Gives the least cost met, its bins, and their rows.
#[inline(always)]
fn best_cut(
    tallies: &[f64],
    order: &[usize],
    all: &[f64],
    sides: &mut [f64],
    cost: &impl Fn(&[f64]) -> f64,
) -> (f64, u64, f64) {
    let width = sides.len() / 2;
    let (yes, no) = sides.split_at_mut(width);
    no.copy_from_slice(all);
    let (mut best, mut chosen) = ((f64::INFINITY, 0, 0.0), 0u64);
    for &bin in order {
        let held = &tallies[bin * width..][..width];
        for at in 0..width {
            yes[at] += held[at];
            no[at] -= held[at];
        }
        chosen |= 1 << bin;
        let sum = cost(yes) + cost(no);
        if sum < best.0 {
            best = (sum, chosen, count(yes));
        }
    }
    best
}

/// Bins 0 to `last`.
pub fn up_to(last: usize) -> u64 {
    u64::MAX >> (MAX_BINS - 1 - last)
}
