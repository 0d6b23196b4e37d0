//! A confidence sequence for a bounded mean, by betting (Waudby-Smith and Ramdas,
//! arXiv:2010.09686).
//!
//! To rule out a mean of `m`, bet on each unit that it lies below `m`. A unit of mean `d` and of
//! weight `w`, as a share of the heaviest, multiplies the capital by
//! `1 + bet * w * (m - d) / (most - m)`. That is never negative, and averages at most 1 if the true
//! mean is `m` or more. So by Ville's inequality the capital ever reaches `1 / tail` with a chance
//! of at most `tail`. The capital is split over constant bets: bets that adapt would make the
//! result depend on the order of the units.

use super::{Error, usable};

const BETS: usize = 32;
/// So many factors can be multiplied with no overflow, before one logarithm is taken.
const RUN: usize = 16;
const HALVINGS: usize = 44;

type ForEachBet = [f64; BETS];

/// Rows of a sample. A row occurs `counts` times; that cannot go with `clusters`.
#[derive(Clone, Copy, Default)]
pub struct Rows<'a> {
    pub values: &'a [f64],
    pub clusters: Option<&'a [u32]>,
    pub weights: Option<&'a [f64]>,
    pub counts: Option<&'a [u32]>,
}

/// A case or a whole cluster: its weight, and its weighted distance below the bound.
type Unit = [f64; 2];

/// A sample, ready for bets that its mean is low.
pub struct Betting {
    most: f64,
    single: Vec<Unit>,
    repeated: Vec<(Unit, f64)>,
    bets: ForEachBet,
    shares: ForEachBet,
}

impl Betting {
    /// No value may exceed `most`, nor any unit outweigh `heaviest`, whether seen or not. Each is
    /// raised if the rows say otherwise.
    pub fn new(rows: Rows, most: f64, heaviest: f64) -> Result<Self, Error> {
        let mut most = usable(most)?;
        for &value in rows.values {
            most = most.max(usable(value)?);
        }
        let mut units = units(rows, most);
        units.retain(|(unit, count)| unit[0] > 0.0 && *count > 0.0);
        units.sort_unstable_by(|a, b| by_value(&a.0, &b.0));
        let heaviest = units.last().map_or(1.0, |last| last.0[0].max(heaviest));
        let (mut single, mut repeated) = (Vec::new(), Vec::new());
        for equal in units.chunk_by(|a, b| a.0 == b.0) {
            let unit = equal[0].0.map(|part| part / heaviest);
            match equal.iter().map(|(_, count)| count).sum() {
                1.0 => single.push(unit),
                count => repeated.push((unit, count)),
            }
        }
        // Large bets get the most, since they are the best where costly cases are rare.
        let shares: ForEachBet = std::array::from_fn(|at| 1.0 / (at as f64 + 3.0).powi(2));
        let total: f64 = shares.iter().sum();
        Ok(Self {
            most,
            single,
            repeated,
            bets: std::array::from_fn(|at| libm::exp2(at as f64 / -2.0)),
            shares: shares.map(|share| share / total),
        })
    }

    /// The least mean that is ruled out, or the bound if none is.
    pub fn upper_end(&self, tail: f64) -> f64 {
        let singles = self.single.iter().map(|unit| (*unit, 1.0));
        let [weight, slack] = singles
            .chain(self.repeated.iter().copied())
            .fold([0.0; 2], |sum, (unit, count)| {
                [sum[0] + count * unit[0], sum[1] + count * unit[1]]
            });
        if slack <= 0.0 {
            return self.most;
        }
        // Distances below the bound. No bet gains against the sample's own mean.
        let (mut ruled_out, mut possible) = (0.0, slack / weight);
        for _ in 0..HALVINGS {
            let middle = (ruled_out + possible) / 2.0;
            if self.capital(&self.log_gains(middle), 1.0) * tail >= 1.0 {
                ruled_out = middle;
            } else {
                possible = middle;
            }
        }
        self.most - ruled_out
    }

    /// How many times this sample would rule out a mean of zero. Infinite if none would.
    pub fn times_needed(&self, tail: f64) -> f64 {
        if self.most <= 0.0 {
            return 0.0;
        }
        let gains = self.log_gains(self.most);
        let best = gains.iter().fold(0.0, |best: f64, gain| best.max(*gain));
        if best <= 0.0 {
            return f64::INFINITY;
        }
        let (mut too_few, mut enough) = (0.0, -libm::log(tail * self.shares[BETS - 1]) / best);
        for _ in 0..HALVINGS {
            let middle = (too_few + enough) / 2.0;
            if self.capital(&gains, middle) * tail >= 1.0 {
                enough = middle;
            } else {
                too_few = middle;
            }
        }
        enough
    }

    fn capital(&self, log_gains: &ForEachBet, times: f64) -> f64 {
        let each = self.shares.iter().zip(log_gains);
        each.map(|(share, gain)| share * libm::exp(times * gain))
            .sum()
    }

    /// What each bet makes against a mean that lies `distance` below the bound.
    fn log_gains(&self, distance: f64) -> ForEachBet {
        let mut logs = [0.0; BETS];
        for run in self.single.chunks(RUN) {
            let mut products = [1.0; BETS];
            for [weight, slack] in run {
                let payoff = slack / distance - weight;
                for (product, bet) in products.iter_mut().zip(&self.bets) {
                    *product *= 1.0 + bet * payoff;
                }
            }
            for (log, product) in logs.iter_mut().zip(products) {
                *log += libm::log(product);
            }
        }
        for ([weight, slack], count) in &self.repeated {
            let payoff = slack / distance - weight;
            for (log, bet) in logs.iter_mut().zip(&self.bets) {
                *log += count * libm::log1p(bet * payoff);
            }
        }
        logs
    }
}

fn by_value(a: &Unit, b: &Unit) -> std::cmp::Ordering {
    a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
}

/// Each unit, and how often it occurs.
fn units(rows: Rows, most: f64) -> Vec<(Unit, f64)> {
    let each = rows.values.iter().enumerate().map(|(row, value)| {
        let weight = rows.weights.map_or(1.0, |weights| weights[row]);
        [weight, weight * (most - value)]
    });
    let Some(clusters) = rows.clusters else {
        let count = |row: usize| rows.counts.map_or(1.0, |counts| f64::from(counts[row]));
        return each.zip((0..).map(count)).collect();
    };
    let mut members: Vec<(u32, Unit)> = clusters.iter().copied().zip(each).collect();
    // Sorted within a cluster too, so that its sums do not depend on the order of rows.
    members.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(by_value(&a.1, &b.1)));
    let total = |own: &[(u32, Unit)]| [0, 1].map(|at| own.iter().map(|row| row.1[at]).sum());
    let whole = members.chunk_by(|a, b| a.0 == b.0);
    whole.map(|own| (total(own), 1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(values: &[f64], most: f64) -> Betting {
        let rows = Rows {
            values,
            ..Rows::default()
        };
        Betting::new(rows, most, 1.0).unwrap()
    }

    #[test]
    fn capital_averages_one_at_the_true_mean() {
        // Every sample of six units, each 3 with a chance of a quarter and else -1.
        let expected: f64 = (0..64_u32)
            .map(|bits| {
                let values: Vec<f64> = (0..6)
                    .map(|at| f64::from(bits >> at & 1) * 4.0 - 1.0)
                    .collect();
                let high = bits.count_ones() as i32;
                let betting = plain(&values, 5.0);
                0.25_f64.powi(high)
                    * 0.75_f64.powi(6 - high)
                    * betting.capital(&betting.log_gains(5.0), 1.0)
            })
            .sum();
        assert!((expected - 1.0).abs() < 1e-12);
    }

    #[test]
    fn the_sample_that_is_said_to_be_needed_just_rules_out_zero() {
        let times = plain(&[-0.1], 20.0).times_needed(0.025).ceil() as usize;
        assert!(plain(&vec![-0.1; times], 20.0).upper_end(0.025) < 0.0);
        assert!(plain(&vec![-0.1; times - 1], 20.0).upper_end(0.025) > 0.0);
        assert!(plain(&[0.1], 20.0).times_needed(0.025).is_infinite());
    }

    #[test]
    fn a_sample_that_says_nothing_leaves_the_bound() {
        assert_eq!(plain(&[], 2.0).upper_end(0.025), 2.0);
        assert_eq!(plain(&[3.0, 3.0], 2.0).upper_end(0.025), 3.0);
    }
}
