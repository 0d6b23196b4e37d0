//! How the cheapest arm changes as penalties are scaled.
//!
//! An arm's cost is `fixed + multiplier * scaled`: a line in the multiplier.

use super::Error;
use super::bootstrap::Design;
use super::clusters::Clusters;
use super::kernel::{Resampling, resample_sums};
use super::parallel::{map, worthwhile};
use super::series::{Difference, Product, Series, borrowed};
use super::sums::Moments;

/// Costs that agree to this share of their size differ by rounding alone.
const TIE: f64 = 1e-12;
/// An arm is not resampled where its chance to win a resample is under `exp(-HOPELESS)`.
const HOPELESS: f64 = 40.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BreakEven {
    pub multiplier: f64,
    /// The cheapest arm just below the multiplier, and just above it.
    pub below: usize,
    pub above: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sweep {
    /// Row-major, multipliers by arms, as is `win_shares`.
    pub mean_costs: Vec<f64>,
    /// Every change of winner at a positive multiplier, inside the grid or not, in order.
    pub break_even: Vec<BreakEven>,
    pub win_shares: Vec<f64>,
}

/// `fixed` and `scaled` hold a column for each arm. No multiplier may be negative.
pub fn sweep(
    fixed: &[&dyn Series],
    scaled: &[&dyn Series],
    multipliers: &[f64],
    design: Design,
    plan: Resampling,
) -> Result<Sweep, Error> {
    assert!(design.counts.is_none());
    let Some(weights) = design.weights else {
        return sweep_unweighted(fixed, scaled, multipliers, design.clusters, plan);
    };
    // Arms share a resample's weight, so weighted sums alone pick the winner.
    let [fixed, scaled] = [fixed, scaled].map(|columns| {
        let weighed = columns.iter().map(|&column| Product(column, weights));
        weighed.collect::<Vec<_>>()
    });
    let (fixed, scaled) = (borrowed(&fixed), borrowed(&scaled));
    let mut found = sweep_unweighted(&fixed, &scaled, multipliers, design.clusters, plan)?;
    let mean = weights.moments(plan.threads)?.mean;
    found.mean_costs.iter_mut().for_each(|cost| *cost /= mean);
    Ok(found)
}

fn sweep_unweighted(
    fixed: &[&dyn Series],
    scaled: &[&dyn Series],
    multipliers: &[f64],
    clusters: Option<&[u32]>,
    plan: Resampling,
) -> Result<Sweep, Error> {
    let arms = Arms::new(fixed, scaled, plan.threads)?;
    let costs_at = |&multiplier| arms.lines.iter().map(move |line| line.cost(multiplier));
    let win_shares = match clusters.map(Clusters::new) {
        None => arms.win_shares(multipliers, plan)?,
        Some(clusters) => {
            // Arms share a resample's count of cases, so its sums alone pick the winner.
            let fixed = clusters.sums(fixed, plan.threads)?;
            let scaled = clusters.sums(scaled, plan.threads)?;
            Arms::new(&borrowed(&fixed), &borrowed(&scaled), plan.threads)?
                .win_shares(multipliers, plan)?
        }
    };
    Ok(Sweep {
        mean_costs: multipliers.iter().flat_map(costs_at).collect(),
        break_even: break_even(&arms.lines),
        win_shares,
    })
}

#[derive(Clone, Copy)]
struct Line {
    fixed: Moments,
    scaled: Moments,
}

impl Line {
    fn cost(self, multiplier: f64) -> f64 {
        self.fixed.mean + multiplier * self.scaled.mean
    }

    fn moments(self, multiplier: f64) -> Moments {
        Moments {
            mean: self.cost(multiplier),
            spread: self.fixed.spread + multiplier * self.scaled.spread,
            magnitude: self.fixed.magnitude + multiplier * self.scaled.magnitude,
        }
    }
}

fn clearly_less(a: f64, b: f64) -> bool {
    b - a > TIE * a.abs().max(b.abs())
}

/// Walks the lower envelope from a multiplier of zero, always on to a flatter line.
fn break_even(lines: &[Line]) -> Vec<BreakEven> {
    let slope = |arm: usize| lines[arm].scaled.mean;
    // Of the arms that tie at a multiplier, the flattest is the cheapest just above it.
    let winner_above = |multiplier: f64, arms: &[usize]| {
        let cost = |arm: usize| lines[arm].cost(multiplier);
        let least = arms
            .iter()
            .map(|&arm| cost(arm))
            .fold(f64::INFINITY, f64::min);
        let tied = arms
            .iter()
            .copied()
            .filter(|&arm| !clearly_less(least, cost(arm)));
        tied.reduce(|best, arm| {
            if clearly_less(slope(arm), slope(best)) {
                arm
            } else {
                best
            }
        })
    };
    let mut arms: Vec<usize> = (0..lines.len()).collect();
    let mut winner = winner_above(0.0, &arms);
    let mut points = vec![];
    while let Some(below) = winner {
        arms.retain(|&arm| clearly_less(slope(arm), slope(below)));
        let crossing = |&arm: &usize| {
            (lines[arm].fixed.mean - lines[below].fixed.mean) / (slope(below) - slope(arm))
        };
        let multiplier = arms.iter().map(crossing).fold(f64::INFINITY, f64::min);
        winner = winner_above(multiplier, &arms).filter(|_| multiplier.is_finite());
        points.extend(winner.map(|above| BreakEven {
            multiplier,
            below,
            above,
        }));
    }
    points
}

/// Bernstein's inequality, for a resample's mean of `gap` falling to zero.
fn is_hopeless(gap: Moments, rows: usize) -> bool {
    let noise = 2.0 * gap.spread * gap.spread + 2.0 / 3.0 * (gap.magnitude + gap.mean) * gap.mean;
    gap.mean > 0.0 && rows as f64 * gap.mean * gap.mean > HOPELESS * noise
}

/// One arm's cost minus another's, at one multiplier.
struct Gap<'a> {
    fixed: Difference<'a>,
    scaled: Difference<'a>,
    multiplier: f64,
    magnitude: f64,
}

impl Series for Gap<'_> {
    fn rows(&self) -> usize {
        self.fixed.rows()
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        self.fixed.read(start, out);
        self.scaled.add_to(start, self.multiplier, out);
    }

    fn magnitude(&self, _threads: usize) -> Result<f64, Error> {
        Ok(self.magnitude)
    }
}

/// The arms that might be cheapest at one multiplier.
struct Contest {
    multiplier: f64,
    leader: usize,
    rivals: Vec<usize>,
    /// The largest difference in mean cost that is still a tie.
    tie: f64,
}

struct Arms<'a> {
    fixed: &'a [&'a dyn Series],
    scaled: &'a [&'a dyn Series],
    lines: Vec<Line>,
    rows: usize,
}

impl<'a> Arms<'a> {
    fn new(
        fixed: &'a [&'a dyn Series],
        scaled: &'a [&'a dyn Series],
        threads: usize,
    ) -> Result<Self, Error> {
        let rows = fixed[0].rows();
        assert!(fixed.len() == scaled.len());
        assert!(
            fixed
                .iter()
                .chain(scaled)
                .all(|column| column.rows() == rows)
        );
        let threads = worthwhile(threads, rows * fixed.len());
        let moments = map(threads, fixed.iter().chain(scaled), |column| {
            column.moments(1)
        });
        let moments = moments.into_iter().collect::<Result<Vec<_>, _>>()?;
        let lines = moments.iter().zip(&moments[fixed.len()..]);
        let lines = lines
            .map(|(&fixed, &scaled)| Line { fixed, scaled })
            .collect();
        Ok(Self {
            fixed,
            scaled,
            lines,
            rows,
        })
    }

    fn gap(&self, arm: usize, base: usize, multiplier: f64) -> Gap<'a> {
        Gap {
            fixed: Difference(self.fixed[arm], self.fixed[base]),
            scaled: Difference(self.scaled[arm], self.scaled[base]),
            multiplier,
            magnitude: [arm, base]
                .map(|arm| self.lines[arm].moments(multiplier).magnitude)
                .iter()
                .sum(),
        }
    }

    /// Rules rivals out from each arm's own moments, which costs no pass over the rows.
    fn contest(&self, multiplier: f64) -> Contest {
        let costs: Vec<_> = self
            .lines
            .iter()
            .map(|line| line.moments(multiplier))
            .collect();
        let cheaper = |best: usize, arm: usize| {
            if costs[arm].mean < costs[best].mean {
                arm
            } else {
                best
            }
        };
        let leader = (0..costs.len()).fold(0, cheaper);
        let lead = costs[leader];
        let tie = TIE * (lead.mean.abs() + lead.spread);
        let might_win = |&arm: &usize| {
            let gap = Moments {
                mean: costs[arm].mean - lead.mean - tie,
                spread: costs[arm].spread + lead.spread,
                magnitude: costs[arm].magnitude + lead.magnitude,
            };
            arm != leader && !is_hopeless(gap, self.rows)
        };
        Contest {
            multiplier,
            leader,
            rivals: (0..costs.len()).filter(might_win).collect(),
            tie,
        }
    }

    /// Rules more out from their paired gaps, at one pass for each.
    fn narrow(&self, contest: &mut Contest, threads: usize) -> Result<(), Error> {
        for rival in std::mem::take(&mut contest.rivals) {
            let mut gap = Moments::of(
                &self.gap(rival, contest.leader, contest.multiplier),
                threads,
            )?;
            gap.mean -= contest.tie;
            if !is_hopeless(gap, self.rows) {
                contest.rivals.push(rival);
            }
        }
        Ok(())
    }

    fn win_shares(&self, multipliers: &[f64], plan: Resampling) -> Result<Vec<f64>, Error> {
        let arms = self.lines.len();
        let mut contests: Vec<_> = multipliers.iter().map(|&at| self.contest(at)).collect();
        let open = |contests: &[Contest]| contests.iter().map(|c| c.rivals.len()).sum::<usize>();
        if open(&contests) <= 8 * arms {
            contests
                .iter_mut()
                .try_for_each(|contest| self.narrow(contest, plan.threads))?;
        }
        let mut running: Vec<usize> = contests
            .iter()
            .filter(|contest| !contest.rivals.is_empty())
            .flat_map(|contest| contest.rivals.iter().copied().chain([contest.leader]))
            .collect();
        running.sort_unstable();
        running.dedup();

        // Resample whichever takes fewer columns: each open gap, or each running arm's line.
        let by_gap = open(&contests) < 2 * running.len().saturating_sub(1);
        let mut gaps = vec![];
        let mut columns: Vec<&dyn Series> = vec![];
        if by_gap {
            for contest in &contests {
                let gap = |&rival: &usize| self.gap(rival, contest.leader, contest.multiplier);
                gaps.extend(contest.rivals.iter().map(gap));
            }
            columns = borrowed(&gaps);
        } else {
            gaps.extend(
                running
                    .iter()
                    .skip(1)
                    .map(|&arm| self.gap(arm, running[0], 0.0)),
            );
            columns.extend(
                gaps.iter()
                    .flat_map(|gap| [&gap.fixed as &dyn Series, &gap.scaled]),
            );
        }
        let sums = match columns.is_empty() {
            true => vec![],
            false => resample_sums(&plan.pool(&columns)?, plan),
        };

        let mut shares = vec![0.0; contests.len() * arms];
        let mut first_gap = 0;
        for (contest, shares) in contests.iter().zip(shares.chunks_mut(arms)) {
            if contest.rivals.is_empty() {
                shares[contest.leader] = 1.0;
                continue;
            }
            let entrants = [&[contest.leader], contest.rivals.as_slice()].concat();
            let line =
                |arm: usize, sums: &[f64]| match running.partition_point(|&other| other < arm) {
                    0 => 0.0,
                    place => sums[2 * place - 2] + contest.multiplier * sums[2 * place - 1],
                };
            let mut costs = vec![0.0; entrants.len()];
            for sums in sums.chunks_exact(columns.len()) {
                if by_gap {
                    costs[1..].copy_from_slice(&sums[first_gap..][..contest.rivals.len()]);
                } else {
                    costs
                        .iter_mut()
                        .zip(&entrants)
                        .for_each(|(cost, &arm)| *cost = line(arm, sums));
                }
                award(&entrants, &costs, contest.tie * self.rows as f64, shares);
            }
            shares
                .iter_mut()
                .for_each(|share| *share /= plan.resamples as f64);
            first_gap += contest.rivals.len();
        }
        Ok(shares)
    }
}

/// Splits one win evenly among the cheapest entrants.
fn award(entrants: &[usize], costs: &[f64], tie: f64, wins: &mut [f64]) {
    let limit = costs.iter().copied().fold(f64::INFINITY, f64::min) + tie;
    let winners = || {
        entrants
            .iter()
            .zip(costs)
            .filter(|&(_, &cost)| cost <= limit)
    };
    let share = 1.0 / winners().count() as f64;
    winners().for_each(|(&arm, _)| wins[arm] += share);
}
