//! What the model would make of held-out rows from a set of sources, and the best such set.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::cases::{Sources, members};
use super::learner::Learner;
use super::maths::{dot, least, ln, sort_by_key};
use super::model::cheapest;
use super::terms::Terms;
use crate::scoring::parallel;

/// With this many rows, a row's label and the full model's view of it count the same.
const EVEN_TRUST: f64 = 6000.0;
/// Labels always count for this much, in case the full model has learned noise.
const LEAST_TRUST: f64 = 0.2;
const LONGEST_PATH: usize = 32;
/// At each step, only the sources that last looked best are tried again.
const RETRIED: usize = 8;
const ROUNDS: usize = 4;
const CACHED_ROWS: usize = 4_000_000;

/// The model's decisions on the rows of a sample.
pub struct Verdicts {
    pub labels: Vec<u16>,
    /// The expected penalty by the model's own lights, with the stake.
    pub risks: Vec<f32>,
    /// Each row's penalty, by the sample's account.
    pub penalties: Vec<f32>,
    by_risk: OnceLock<Vec<u32>>,
    /// The mean penalty, by the sample's account.
    pub loss: f64,
    /// The mean log-likelihood of the truth.
    pub fit: f64,
}

impl Verdicts {
    /// The places of the rows, from the least risk to the most.
    pub fn by_risk(&self) -> &[u32] {
        self.by_risk.get_or_init(|| {
            let mut places: Vec<u32> = (0..self.risks.len() as u32).collect();
            sort_by_key(&mut places, |&at| self.risks[at as usize].into());
            places
        })
    }
}

/// What a plan does with each row of a sample: the sources bought, and the label given.
#[derive(Clone)]
pub struct Outcomes(pub Vec<(Sources, u16)>);

impl Outcomes {
    /// What each row costs by the sample's account.
    pub fn blended_costs(&self, sample: &Sample, terms: &Terms) -> Vec<f64> {
        let cost = |(at, &(bought, label))| terms.price(0, bought) + sample.penalty(at, label);
        self.0.iter().enumerate().map(cost).collect()
    }

    /// What each row really costs.
    pub fn costs(&self, sample: &Sample, terms: &Terms) -> Vec<f64> {
        let table = &sample.learner.table;
        let cost = |(&(bought, label), &row): (&(Sources, u16), &u32)| {
            let cell = usize::from(label) * table.classes + table.label(row);
            terms.price(0, bought) + table.stakes[row as usize] * sample.loss[cell]
        };
        self.0.iter().zip(&sample.rows).map(cost).collect()
    }
}

/// Training rows on which sets of sources are tried.
pub struct Sample {
    pub rows: Vec<u32>,
    /// The share of all rows that each stands for.
    pub shares: Vec<f64>,
    /// Row by row, the chance of each label being the truth.
    truths: Vec<f64>,
    pub learner: Arc<Learner>,
    pub loss: Vec<f64>,
    cache: Mutex<HashMap<Sources, Arc<Verdicts>>>,
}

impl Sample {
    /// Holds about `size` rows, with rare labels kept whole. A few thousand labels are too noisy to
    /// choose among many sets, so each is blended with what the full model makes of its row.
    pub fn new(learner: &Arc<Learner>, loss: &[f64], size: usize) -> Self {
        let (table, model) = (&learner.table, &learner.model);
        let mut by_label = vec![Vec::new(); table.classes];
        for row in table.first(usize::MAX) {
            by_label[table.label(row)].push(row);
        }
        by_label.sort_by_key(Vec::len);
        let (mut rows, mut shares) = (Vec::new(), Vec::new());
        for (done, all) in by_label.iter().enumerate() {
            let taken = all
                .len()
                .min(size.saturating_sub(rows.len()) / (table.classes - done) + 1);
            rows.extend(&all[..taken]);
            let share = all.len() as f64 / (taken * table.rows()) as f64;
            shares.extend(all[..taken].iter().map(|&row| share * table.weight(row)));
        }
        let trust = LEAST_TRUST.max(table.rows() as f64 / (table.rows() as f64 + EVEN_TRUST));
        let everything = (0..model.sources()).fold(0, |set, source| set | 1 << source);
        let truths = learner
            .held_out(&rows, everything)
            .zip(&rows)
            .flat_map(|(chances, &row)| {
                let blend = move |(label, chance)| {
                    trust * f64::from(label == table.label(row)) + (1.0 - trust) * chance
                };
                chances.into_iter().enumerate().map(blend)
            });
        Self {
            truths: truths.collect(),
            rows,
            shares,
            learner: Arc::clone(learner),
            loss: loss.to_vec(),
            cache: Mutex::default(),
        }
    }

    /// The penalty of giving `label` to the sample's row number `at`.
    pub fn penalty(&self, at: usize, label: u16) -> f64 {
        let table = &self.learner.table;
        let truths = &self.truths[at * table.classes..][..table.classes];
        let row = &self.loss[usize::from(label) * table.classes..];
        table.stakes[self.rows[at] as usize] * dot(truths, row)
    }

    pub fn verdicts(&self, owned: Sources) -> Arc<Verdicts> {
        let cache = || self.cache.lock().expect("nothing fails under the lock");
        if let Some(known) = cache().get(&owned) {
            return Arc::clone(known);
        }
        let table = &self.learner.table;
        let (mut labels, mut risks, mut loss, mut fit) = (Vec::new(), Vec::new(), 0.0, 0.0);
        let mut penalties = Vec::new();
        for (at, chances) in self.learner.held_out(&self.rows, owned).enumerate() {
            let (label, risk) = cheapest(&self.loss, &chances);
            labels.push(label as u16);
            risks.push((risk * table.stakes[self.rows[at] as usize]) as f32);
            let penalty = self.penalty(at, label as u16);
            penalties.push(penalty as f32);
            loss += self.shares[at] * penalty;
            let truths = self.truths[at * table.classes..].iter().zip(&chances);
            fit += self.shares[at] * truths.map(|(t, &c)| t * ln(c.max(1e-12))).sum::<f64>();
        }
        let verdicts = Arc::new(Verdicts {
            labels,
            risks,
            penalties,
            by_risk: OnceLock::new(),
            loss,
            fit,
        });
        let mut cache = cache();
        if cache.len() * self.rows.len() > CACHED_ROWS {
            cache.clear();
        }
        cache.insert(owned, Arc::clone(&verdicts));
        verdicts
    }

    pub fn all_verdicts(&self, sets: impl IntoIterator<Item = Sources>) -> Vec<Arc<Verdicts>> {
        parallel::map(self.learner.threads, sets, |set| self.verdicts(set))
    }

    /// What a source or a step of a plan must save before it is believed to.
    pub fn charge(&self) -> f64 {
        let blind = self.verdicts(0).loss;
        blind * (0.0005 + 0.5 / self.learner.table.rows() as f64)
    }

    /// Single sources and interactions, in the order of information for the money, while they are affordable.
    pub fn path(&self, terms: &Terms) -> Vec<Sources> {
        let blind = self.verdicts(0).loss;
        let singles = members(terms.allowed).map(|source| 1 << source);
        let interactions = self
            .learner
            .interactions
            .iter()
            .map(|interaction| interaction.needs);
        let mut open: Vec<(f64, Sources)> = singles
            .chain(interactions)
            .map(|set| (f64::MAX, set))
            .collect();
        let (mut path, mut owned) = (Vec::new(), 0);
        while path.len() < LONGEST_PATH {
            open.retain(|&(_, set)| set & !owned != 0 && terms.price(owned, set).is_finite());
            let worth = |&(gain, set): &(f64, Sources)| {
                -gain / (terms.price(owned, set) + 0.002 * blind + 1e-300)
            };
            sort_by_key(&mut open, worth);
            let small = self.rows.len() * open.len() < 20_000;
            let retried = if path.len() < 2 || small {
                open.len()
            } else {
                RETRIED.min(open.len())
            };
            let tried = self.all_verdicts(open[..retried].iter().map(|option| owned | option.1));
            let now = self.verdicts(owned).fit;
            open.iter_mut()
                .zip(tried)
                .for_each(|(option, then)| option.0 = then.fit - now);
            match least(open[..retried].iter().copied(), worth) {
                Some((gain, set)) if gain > 0.0 => {
                    path.push(set & !owned);
                    owned |= set;
                }
                _ if retried < open.len() && open[retried..].iter().any(|o| o.0 > 0.0) => {}
                _ => break,
            }
        }
        path
    }

    /// The cheapest fixed set: the best of these starts, then improved a source at a time.
    pub fn best_subset(&self, terms: &Terms, starts: &[Sources]) -> Sources {
        let charge = self.charge();
        let outlay = |set: Sources| terms.price(0, set) + charge * f64::from(set.count_ones());
        let cost = |set: Sources| outlay(set) + self.verdicts(set).loss;
        let best_of = |known: Sources, mut sets: Vec<Sources>| {
            let most = cost(known);
            sets.retain(|&set| outlay(set) < most);
            self.all_verdicts(sets.iter().copied());
            least([known].into_iter().chain(sets), |&set| cost(set)).unwrap_or(known)
        };
        let mut best = best_of(0, starts.to_vec());
        let mut dropped = 0;
        for _ in 0..ROUNDS {
            let before = best;
            let added = members(terms.allowed & !best).map(|source| 1 << source);
            let bundles = terms.groups.iter().map(|group| group.0 & terms.allowed);
            best = best_of(best, added.chain(bundles).map(|set| best | set).collect());
            loop {
                let singles = members(best).map(|source| 1 << source);
                let parts = singles.chain(terms.groups.iter().map(|group| group.0));
                let smaller = best_of(best, parts.map(|part| best & !part).collect());
                if smaller == best || dropped > 2 * LONGEST_PATH {
                    break;
                }
                (best, dropped) = (smaller, dropped + 1);
            }
            if best == before {
                break;
            }
        }
        best
    }
}
