//! The decisions on the shared cases, arm by arm, and columns that price them as they are read.

use super::series::Series;
use super::sums::Grid;
use super::{Error, usable};

/// One arm's kinds of decision, in the order of the shared cases.
#[derive(Default, Clone)]
pub(super) struct Lane {
    pub kinds: Vec<u32>,
    /// Where each case's trials start, and the last one's end. Empty if each case has one.
    pub starts: Vec<u32>,
    /// The kinds that occur in `kinds`.
    pub used: Vec<u32>,
}

impl Lane {
    pub fn trials(&self, case: usize) -> &[u32] {
        &self.kinds[self.starts[case] as usize..self.starts[case + 1] as usize]
    }
}

pub struct Panel {
    pub(super) lanes: Vec<Lane>,
    pub(super) cases: usize,
    pub(super) stake: Option<Vec<f64>>,
    pub(super) largest_stake: f64,
}

impl Panel {
    /// For each arm, the sum of `terms[kind]` over the kinds that it used.
    pub fn sum_by_arm(&self, terms: &[f64]) -> Vec<f64> {
        let sum = |lane: &Lane| {
            let terms: Vec<f64> = lane.used.iter().map(|&kind| terms[kind as usize]).collect();
            let magnitude = terms
                .iter()
                .fold(0.0, |largest, term| term.abs().max(largest));
            Grid::new(magnitude, lane.kinds.len())
                .sum(&terms, |term| term)
                .value()
        };
        self.lanes.iter().map(sum).collect()
    }
}

/// An arm's mean of `flat[kind] + per_stake[kind] * stake` over each shared case's trials.
#[derive(Clone, Copy)]
pub struct Priced<'a> {
    pub panel: &'a Panel,
    pub arm: usize,
    pub flat: &'a [f64],
    pub per_stake: Option<&'a [f64]>,
}

impl Priced<'_> {
    fn price(&self, kind: u32, stake: f64) -> f64 {
        let flat = self.flat[kind as usize];
        self.per_stake
            .map_or(flat, |per_stake| flat + per_stake[kind as usize] * stake)
    }

    fn read_trials(&self, lane: &Lane, start: usize, out: &mut [f64]) {
        let mut prices = vec![];
        for (case, out) in (start..).zip(out) {
            let stake = self.panel.stake.as_ref().map_or(1.0, |stake| stake[case]);
            prices.clear();
            prices.extend(
                lane.trials(case)
                    .iter()
                    .map(|&kind| self.price(kind, stake)),
            );
            // Sorted, so that the order in which trials finished cannot move the last bit.
            prices.sort_unstable_by(f64::total_cmp);
            let above_least: f64 = prices.iter().map(|price| price - prices[0]).sum();
            *out = prices[0] + above_least / prices.len() as f64;
        }
    }
}

impl Series for Priced<'_> {
    fn rows(&self) -> usize {
        self.panel.cases
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        let lane = &self.panel.lanes[self.arm];
        if !lane.starts.is_empty() {
            return self.read_trials(lane, start, out);
        }
        let cells = out.iter_mut().zip(&lane.kinds[start..]);
        match (self.per_stake, &self.panel.stake) {
            (None, _) => cells.for_each(|(out, &kind)| *out = self.flat[kind as usize]),
            (_, None) => cells.for_each(|(out, &kind)| *out = self.price(kind, 1.0)),
            (_, Some(stake)) => cells
                .zip(&stake[start..])
                .for_each(|((out, &kind), &stake)| *out = self.price(kind, stake)),
        }
    }

    /// Read off the table of kinds, which spares a pass over the cases.
    fn magnitude(&self, _threads: usize) -> Result<f64, Error> {
        self.panel.lanes[self.arm]
            .used
            .iter()
            .try_fold(0.0, |largest: f64, &kind| {
                let per_stake = self
                    .per_stake
                    .map_or(0.0, |table| table[kind as usize].abs());
                let size = self.flat[kind as usize].abs() + per_stake * self.panel.largest_stake;
                Ok(largest.max(usable(size)?))
            })
    }
}
