//! Checks in a fixed order, stopping as soon as the model is sure enough.
//!
//! Where evidence adds up from many weak signs, a tree of plain questions needs more leaves than
//! a few hundred rows can fill. A cascade has only an order and a few limits to learn.

use std::collections::HashSet;
use std::sync::Arc;

use super::cases::{Sources, members};
use super::maths::{dot, least, normalise};
use super::subsets::{Outcomes, Sample, Verdicts};
use super::terms::{Plan, Terms};
use crate::scoring::parallel;

/// A limit that no expected penalty is within.
const NEVER: f64 = -1.0;
/// The search ends once it has tried this many sets of sources, times the rows of the sample.
const EFFORT: usize = 400_000;
const FOLDS: usize = 5;

#[derive(Clone)]
pub struct Cascade {
    pub order: Vec<usize>,
    /// Before each check, a limit for each label; empty where nothing stops.
    limits: Vec<Vec<f64>>,
    /// The mean cost, with a charge for each step.
    pub cost: f64,
}

fn prefixes(order: &[usize]) -> Vec<Sources> {
    let mut sets = vec![0];
    for source in order {
        sets.push(sets[sets.len() - 1] | 1 << source);
    }
    sets
}

fn stops(limits: &[f64], verdicts: &Verdicts, at: usize) -> bool {
    let limit = limits.get(usize::from(verdicts.labels[at]));
    limit.is_some_and(|&limit| f64::from(verdicts.risks[at]) <= limit)
}

impl Cascade {
    /// Buys the whole set, and then decides.
    pub fn fixed(set: Sources) -> Self {
        let order: Vec<usize> = members(set).collect();
        Self {
            limits: vec![Vec::new(); order.len()],
            order,
            cost: f64::NAN,
        }
    }

    /// The best limits for an order, by backward induction. Its end is dropped where it does not pay.
    pub fn fit(sample: &Sample, terms: &Terms, order: &[usize]) -> Self {
        Self::fit_to(sample, &sample.shares, terms, order)
    }

    fn fit_to(sample: &Sample, shares: &[f64], terms: &Terms, order: &[usize]) -> Self {
        let mut sets = prefixes(order);
        sets.retain(|&set| terms.price(0, set).is_finite());
        let verdicts: Vec<Arc<Verdicts>> = sets.iter().map(|&set| sample.verdicts(set)).collect();
        let (rows, charge) = (sample.rows.len(), sample.charge());
        let penalties = |step: usize| -> Vec<f64> {
            verdicts[step].penalties.iter().map(|&p| p.into()).collect()
        };
        let mut cascade = Self::fixed(0);
        cascade.limits = vec![Vec::new(); sets.len() - 1];
        // The first pass lets every row reach every step; the second uses those that really do.
        for _ in 0..2 {
            let steps = cascade.limits.len();
            let last_step = |at| (0..steps).find(|&s| stops(&cascade.limits[s], &verdicts[s], at));
            let reach: Vec<usize> = (0..rows).map(|at| last_step(at).unwrap_or(steps)).collect();
            let (mut to_go, mut charges) = (penalties(steps), 0.0);
            for step in (0..steps).rev() {
                let (now, price) = (penalties(step), terms.price(sets[step], sets[step + 1]));
                to_go.iter_mut().for_each(|cost| *cost += price);
                let by_risk = verdicts[step].by_risk().iter().map(|&at| at as usize);
                let here: Vec<usize> = by_risk.filter(|&at| reach[at] >= step).collect();
                let saving = |at: usize| shares[at] * (to_go[at] - now[at]);
                let (limits, saved) = limits(sample, &verdicts[step], &here, saving);
                charges += 0.5 * charge;
                let by_ending = here.iter().map(|&at| saving(at)).sum::<f64>() + charges;
                if by_ending >= (saved - charge).max(0.0) {
                    cascade.limits.truncate(step);
                    (to_go, charges) = (now, 0.0);
                    continue;
                }
                cascade.limits[step] = if saved > charge { limits } else { Vec::new() };
                charges += if saved > charge { charge } else { 0.0 };
                for at in (0..rows).filter(|&at| stops(&cascade.limits[step], &verdicts[step], at))
                {
                    to_go[at] = now[at];
                }
            }
            cascade.cost = charges + dot(&to_go, shares);
        }
        cascade.order = order[..cascade.limits.len()].to_vec();
        cascade
    }

    /// The best of these orders, improved by moving, dropping and adding one source at a time.
    pub fn search(sample: &Sample, terms: &Terms, starts: &[Vec<usize>], effort: f64) -> Self {
        let best_of = |known: Self, orders: Vec<Vec<usize>>| {
            let fit = |order: Vec<usize>| Self::fit(sample, terms, &order);
            let fitted = parallel::map(sample.learner.threads, orders, fit);
            let most = known.cost - 0.1 * sample.charge();
            least(fitted, |l| l.cost)
                .filter(|l| l.cost < most)
                .unwrap_or(known)
        };
        let mut best = best_of(Self::fit(sample, terms, &[]), starts.to_vec());
        let most = (effort * EFFORT as f64) as usize / sample.rows.len();
        let mut tried: HashSet<Sources> = prefixes(&best.order).into_iter().collect();
        let most = most + tried.len();
        let mut unchanged = 0;
        for kind in (0..3).cycle() {
            let mut orders = neighbours(&best.order, kind, terms.allowed);
            orders.retain(|order| {
                let affordable = tried.len() < most;
                if affordable {
                    tried.extend(prefixes(order));
                }
                affordable
            });
            let before = best.cost;
            best = best_of(best, orders);
            unchanged = if best.cost < before { 0 } else { unchanged + 1 };
            if unchanged == 3 {
                break;
            }
        }
        best
    }

    /// What it does with the rows that its limits were fitted to.
    pub fn outcomes(&self, sample: &Sample) -> Outcomes {
        let (sets, steps) = (prefixes(&self.order), self.order.len());
        let exits: Vec<usize> = (0..=steps)
            .filter(|&s| s == steps || !self.limits[s].is_empty())
            .collect();
        let verdicts = sample.all_verdicts(exits.iter().map(|&step| sets[step]));
        let outcome = |at: usize| {
            let mut exits = exits.iter().zip(&verdicts);
            let taken = exits.find(|&(&s, then)| s == steps || stops(&self.limits[s], then, at));
            let (&step, then) = taken.expect("the last exit takes every row");
            (sets[step], then.labels[at])
        };
        Outcomes((0..sample.rows.len()).map(outcome).collect())
    }

    /// The same with limits fitted to other rows. With many labels, the others flatter it greatly.
    pub fn held_out(&self, sample: &Sample, terms: &Terms) -> Outcomes {
        let table = &sample.learner.table;
        let folds: Vec<usize> = sample
            .rows
            .iter()
            .map(|&row| table.fold(row, FOLDS))
            .collect();
        let without = |fold: usize| {
            let kept = |(share, &own): (&f64, &usize)| share * f64::from(own != fold);
            let mut shares: Vec<f64> = sample.shares.iter().zip(&folds).map(kept).collect();
            normalise(&mut shares);
            Self::fit_to(sample, &shares, terms, &self.order).outcomes(sample)
        };
        let by_fold: Vec<Outcomes> = (0..FOLDS).map(without).collect();
        let own = |(at, &fold): (usize, &usize)| by_fold[fold].0[at];
        Outcomes(folds.iter().enumerate().map(own).collect())
    }

    pub fn plan(&self) -> Plan {
        let step = |next, (&source, limits): (&usize, &Vec<f64>)| {
            let check = Plan::Check(source, Box::new(next));
            if limits.is_empty() {
                check
            } else {
                Plan::Settle(limits.clone(), Box::new(check))
            }
        };
        self.order
            .iter()
            .zip(&self.limits)
            .rev()
            .fold(Plan::Decide(None), step)
    }
}

/// For each label, the risk up to which stopping saves most; and what that saves in all.
/// The rows are in order of risk.
fn limits(
    sample: &Sample,
    verdicts: &Verdicts,
    rows: &[usize],
    saving: impl Fn(usize) -> f64,
) -> (Vec<f64>, f64) {
    let mut by_label = vec![Vec::new(); sample.loss.len() / sample.learner.table.classes];
    for &at in rows {
        by_label[usize::from(verdicts.labels[at])]
            .push((f64::from(verdicts.risks[at]), saving(at)));
    }
    let mut saved = 0.0;
    let limit = |rows: Vec<(f64, f64)>| {
        let (mut sum, mut best) = (0.0, (0.0, NEVER));
        for (at, &(risk, saving)) in rows.iter().enumerate() {
            sum += saving;
            let next = rows.get(at + 1).map_or(1.5 * risk, |next| next.0);
            if sum > best.0 && next > risk {
                best = (sum, (risk + next) / 2.0);
            }
        }
        saved += best.0;
        best.1
    };
    (by_label.into_iter().map(limit).collect(), saved)
}

fn neighbours(order: &[usize], kind: usize, allowed: Sources) -> Vec<Vec<usize>> {
    let moved = |from: Option<usize>, to: Option<(usize, usize)>| {
        let mut order = order.to_vec();
        from.map(|from| order.remove(from));
        order.splice(to.map_or(0..0, |to| to.0..to.0), to.map(|to| to.1));
        order
    };
    let places = 0..order.len();
    let unused = members(allowed).filter(|source| !order.contains(source));
    match kind {
        0 => places.rev().map(|from| moved(Some(from), None)).collect(),
        1 => {
            let hops =
                (1..=3).flat_map(|hop| (hop..order.len()).map(move |from| (from, from - hop)));
            let to_end = places.rev().skip(2).map(|from| (from, order.len() - 1));
            let moves = hops.chain(to_end);
            moves
                .map(|(from, to)| moved(Some(from), Some((to, order[from]))))
                .collect()
        }
        _ => unused
            .map(|source| moved(None, Some((order.len(), source))))
            .collect(),
    }
}
