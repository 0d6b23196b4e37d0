//! The decisions on the shared cases, arm by arm, and columns that price them as they are read.

use super::series::Series;
use super::sums::{Moments, steady_sum};
use super::{Error, usable};

/// One arm's kinds of decision, in the order of the shared cases.
#[derive(Default, Clone)]
pub(super) struct ArmKinds {
    pub kinds: Vec<u32>,
    /// Where each case's trials start, and the last one's end. Empty if each case has one.
    pub starts: Vec<u32>,
    /// The kinds that occur in `kinds`.
    pub used: Vec<Use>,
}

/// One kind's sums over its decisions: of 1, the stake and its square, each over the trials.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub kind: usize,
    pub weight: f64,
    pub staked: f64,
    pub squared: f64,
}

impl ArmKinds {
    pub fn trials(&self, case: usize) -> &[u32] {
        &self.kinds[self.starts[case] as usize..self.starts[case + 1] as usize]
    }
}

pub struct Panel {
    pub(super) by_arm: Vec<ArmKinds>,
    pub(super) cases: usize,
    pub(super) stake: Option<Vec<f64>>,
    pub(super) largest_stake: f64,
}

impl Panel {
    pub fn priced<'a>(
        &'a self,
        arm: usize,
        flat: &'a [f64],
        per_stake: Option<&'a [f64]>,
    ) -> Priced<'a> {
        Priced {
            panel: self,
            arm,
            flat,
            per_stake,
        }
    }
}

/// An arm's mean of `flat[kind] + per_stake[kind] * stake` over each shared case's trials.
#[derive(Clone, Copy)]
pub struct Priced<'a> {
    panel: &'a Panel,
    arm: usize,
    flat: &'a [f64],
    per_stake: Option<&'a [f64]>,
}

impl Priced<'_> {
    fn price(&self, kind: u32, stake: f64) -> f64 {
        let flat = self.flat[kind as usize];
        self.per_stake
            .map_or(flat, |per_stake| flat + per_stake[kind as usize] * stake)
    }

    /// A kind's flat price, and its price for each unit of stake.
    fn rates(&self, used: &Use) -> (f64, f64) {
        (
            self.flat[used.kind],
            self.per_stake.map_or(0.0, |table| table[used.kind]),
        )
    }

    fn average_kinds(&self, term: impl Fn(f64, f64, &Use) -> f64) -> f64 {
        let own = &self.panel.by_arm[self.arm];
        let term = |used| {
            let (flat, per_stake) = self.rates(used);
            term(flat, per_stake, used)
        };
        let terms: Vec<f64> = own.used.iter().map(term).collect();
        steady_sum(&terms, own.kinds.len()) / self.panel.cases as f64
    }

    /// From the totals of kinds, with no pass over the cases. NaN if a price is unknown.
    pub fn mean(&self) -> f64 {
        self.average_kinds(|flat, per_stake, used| flat * used.weight + per_stake * used.staked)
    }

    fn average_trials(&self, case: usize, prices: &mut Vec<f64>) -> f64 {
        let stake = self.panel.stake.as_ref().map_or(1.0, |stake| stake[case]);
        let trials = self.panel.by_arm[self.arm].trials(case);
        if trials.iter().all(|&kind| kind == trials[0]) {
            return self.price(trials[0], stake);
        }
        prices.clear();
        prices.extend(trials.iter().map(|&kind| self.price(kind, stake)));
        // Sorted, so that the order in which trials finished cannot move the last bit.
        prices.sort_unstable_by(f64::total_cmp);
        let above_least: f64 = prices.iter().map(|price| price - prices[0]).sum();
        prices[0] + above_least / prices.len() as f64
    }

    #[inline(always)]
    fn update(&self, start: usize, out: &mut [f64], change: impl Fn(&mut f64, f64)) {
        let own = &self.panel.by_arm[self.arm];
        if !own.starts.is_empty() {
            let mut prices = vec![];
            let cells = out.iter_mut().zip(start..);
            return cells
                .for_each(|(out, case)| change(out, self.average_trials(case, &mut prices)));
        }
        let (flat, cells) = (self.flat, out.iter_mut().zip(&own.kinds[start..]));
        match (self.per_stake, &self.panel.stake) {
            (None, _) => cells.for_each(|(out, &kind)| change(out, flat[kind as usize])),
            (_, None) => cells.for_each(|(out, &kind)| change(out, self.price(kind, 1.0))),
            (Some(per_stake), Some(stake)) => {
                for ((out, &kind), stake) in cells.zip(&stake[start..]) {
                    change(out, flat[kind as usize] + per_stake[kind as usize] * stake);
                }
            }
        }
    }
}

impl Series for Priced<'_> {
    fn rows(&self) -> usize {
        self.panel.cases
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        self.update(start, out, |out, value| *out = value);
    }

    fn add_to(&self, start: usize, factor: f64, out: &mut [f64]) {
        self.update(start, out, |out, value| *out += factor * value);
    }

    /// Takes the spread of single trials, which is no less than that of their means.
    fn moments(&self, threads: usize) -> Result<Moments, Error> {
        let mean_square = self.average_kinds(|flat, per_stake, used| {
            flat * flat * used.weight
                + per_stake * (2.0 * flat * used.staked + per_stake * used.squared)
        });
        Ok(Moments::new(
            self.mean(),
            mean_square,
            self.magnitude(threads)?,
        ))
    }

    fn magnitude(&self, _threads: usize) -> Result<f64, Error> {
        self.panel.by_arm[self.arm]
            .used
            .iter()
            .try_fold(0.0, |largest: f64, used| {
                let (flat, per_stake) = self.rates(used);
                Ok(largest.max(usable(
                    flat.abs() + per_stake.abs() * self.panel.largest_stake,
                )?))
            })
    }
}
