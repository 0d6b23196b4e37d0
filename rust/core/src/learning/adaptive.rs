//! Plans that ask the model which check to buy next, and so follow each case's exact values.
//!
//! Looking one check ahead stops too soon where no single check could change the label. So each
//! outcome of a check is valued at what the checks after it could still make of it. They are taken
//! to shrink the risk by the factors that they promise now, to the power of the plan's `foresight`.

use std::sync::Arc;

use super::cases::{Sources, members};
use super::maths::{dot, exp, ln, sort_by_key};
use super::model::Model;
use super::predict::lookahead::{Outlook, Prospect};
use super::subsets::{Outcomes, Sample};
use super::terms::{Plan, Terms};
use crate::scoring::parallel;

const ROWS_A_TASK: usize = 64;
/// Of checks that save the same but for rounding, the first is bought.
const ROUNDING: f64 = 1e-6;

/// A source is dropped if it is bought for at most one row in this many.
const RAREST: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adaptive {
    /// Those that it may buy.
    pub sources: Sources,
    /// Zero looks one check ahead, and no further.
    pub foresight: f64,
}

/// A check that can be had.
struct Offer<'a> {
    prospect: &'a Prospect,
    price: f64,
    /// By how many nats it is counted on to shrink the risk.
    progress: f64,
}

impl Adaptive {
    pub fn plan(self, terms: &Terms) -> Plan {
        Plan::Select {
            sources: self.sources,
            foresight: self.foresight,
            prices: terms.prices.clone(),
        }
    }

    /// Without the sources that it hardly ever bought, which a team need not then keep at hand.
    pub(super) fn pruned(self, outcomes: &Outcomes) -> Self {
        let times = |source: usize| outcomes.0.iter().filter(|o| o.0 >> source & 1 == 1).count();
        let used = members(self.sources).filter(|&s| times(s) > outcomes.0.len() / RAREST);
        let sources = used.fold(0, |set, source| set | 1 << source);
        Self { sources, ..self }
    }

    /// The check to buy next, if any is worth its price.
    fn next(self, outlook: &Outlook, terms: &Terms, bought: Sources, stake: f64) -> Option<usize> {
        let risk = outlook.risk * stake;
        let offer = |prospect| {
            let &Prospect { source, .. } = prospect;
            let price = terms.price(bought, 1 << source);
            let usable = (self.sources & !bought) >> source & 1 == 1 && price < risk;
            usable.then(|| Offer {
                prospect,
                price,
                progress: self.foresight * progress(prospect),
            })
        };
        let mut offers: Vec<Offer> = outlook.prospects.iter().filter_map(offer).collect();
        let mut best = (None, 0.0);
        for Offer {
            prospect, price, ..
        } in &offers
        {
            let saved = prospect.saving * stake;
            if saved - price > best.1 {
                best = (Some(prospect.source), saved - price + ROUNDING * saved);
            }
        }
        offers.retain(|offer| offer.progress > 1e-3);
        sort_by_key(&mut offers, |offer| offer.price / offer.progress);
        let mut owned = bought;
        for offer in &offers {
            let source = offer.prospect.source;
            // A check of little use would otherwise be bought to put off facing the others' results.
            let useful = risk * (1.0 - exp(-offer.progress)) > terms.price(owned, 1 << source);
            if useful || offer.prospect.saving * stake > offer.price {
                owned |= 1 << source;
                let after = cost_after(offer.prospect, &offers, terms, bought, risk);
                if risk - after - offer.price > best.1 + ROUNDING * risk {
                    best = (Some(source), risk - after - offer.price);
                }
            }
        }
        best.0
    }

    /// `next` for a case. It has `bought` some sources, and those that it `owned` have told something.
    pub fn next_check(
        self,
        model: &Model,
        (values, stake): (&[f64], f64),
        (bought, owned): (Sources, Sources),
        terms: &Terms,
        loss: &Arc<[f64]>,
    ) -> Option<usize> {
        let offered = self.sources & terms.allowed & !bought;
        let wanted = |risk| cheaper_than(risk * stake, offered, terms, bought);
        let outlook =
            (offered != 0).then(|| model.outlook(&model.view(values, owned), wanted, loss))?;
        self.next(&outlook, terms, bought, stake)
    }

    /// What each plan does with one row in every `gap`, by the parts of the model that never saw it.
    pub(super) fn try_out(
        plans: &[Self],
        sample: &Sample,
        gap: usize,
        terms: &Terms,
    ) -> Vec<Outcomes> {
        let (learner, loss) = (&sample.learner, Arc::from(&sample.loss[..]));
        let offered = plans.iter().fold(0, |set, plan| set | plan.sources) & terms.allowed;
        let of_row = |&place: &usize| -> Vec<(Sources, u16)> {
            let row = sample.rows[place];
            let stake = learner.table.stakes[row as usize];
            let mut seen: Vec<(Sources, Arc<Outlook>, Option<u16>)> = Vec::new();
            let follow = |plan: &Self| {
                let mut bought = 0;
                loop {
                    let at = seen.iter().position(|seen| seen.0 == bought);
                    let at = at.unwrap_or_else(|| {
                        let wanted = |risk| cheaper_than(risk * stake, offered, terms, bought);
                        let (outlook, label) = learner.held_out_outlook(row, bought, wanted, &loss);
                        seen.push((bought, outlook, label));
                        seen.len() - 1
                    });
                    let (_, outlook, label) = &seen[at];
                    match plan.next(outlook, terms, bought, stake) {
                        Some(source) => bought |= 1 << source,
                        None => {
                            return (
                                bought,
                                label.unwrap_or_else(|| sample.verdicts(bought).labels[place]),
                            );
                        }
                    }
                }
            };
            plans.iter().map(follow).collect()
        };
        let places: Vec<usize> = (0..sample.rows.len()).step_by(gap).collect();
        let tasks = places.chunks(ROWS_A_TASK);
        let by_row = parallel::map(learner.threads, tasks, |rows| {
            rows.iter().map(of_row).collect::<Vec<_>>()
        });
        let of_plan = |at: usize| Outcomes(by_row.iter().flatten().map(|row| row[at]).collect());
        (0..plans.len()).map(of_plan).collect()
    }
}

fn cheaper_than(risk: f64, offered: Sources, terms: &Terms, bought: Sources) -> Sources {
    let cheap = members(offered & !bought).filter(|source| terms.price(bought, 1 << source) < risk);
    cheap.fold(0, |set, source| set | 1 << source)
}

/// The typical drop in the log of the risk. Averaging roots keeps one lucky outcome from ruling it.
fn progress(prospect: &Prospect) -> f64 {
    let kinds = prospect.shares.iter().zip(prospect.risks);
    let root: f32 = kinds.map(|(share, risk)| share * risk.sqrt()).sum();
    -2.0 * ln(f64::from(root).clamp(1e-3, 1.0))
}

/// The expected cost from there on, if each outcome goes on down the offers as far as pays.
fn cost_after(
    first: &Prospect,
    offers: &[Offer],
    terms: &Terms,
    bought: Sources,
    risk: f64,
) -> f64 {
    let mut left = first.risks.map(|factor| risk * f64::from(factor));
    let (mut costs, mut owned, mut paid) = (left, bought | 1 << first.source, 0.0);
    for offer in offers.iter().filter(|o| o.prospect.source != first.source) {
        let price = terms.price(owned, 1 << offer.prospect.source);
        if price.is_finite() {
            (owned, paid) = (owned | 1 << offer.prospect.source, paid + price);
            let factor = exp(-offer.progress);
            for (cost, left) in costs.iter_mut().zip(&mut left) {
                *left *= factor;
                *cost = cost.min(paid + *left);
            }
        }
    }
    dot(&costs, &first.shares.map(f64::from))
}
