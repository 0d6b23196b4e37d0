//! Chooses among the kinds of plan, on rows that each was not fitted on.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::adaptive::Adaptive;
use super::cascade::Cascade;
use super::cases::{Sources, members};
use super::learner::Learner;
use super::maths::{ln, sort_by_key};
use super::subsets::{Outcomes, Sample};
use super::terms::{Plan, Terms};
use super::tree_fitter::{Grown, PROOF_ROWS, Proof, Trees, Trial, WITHIN_REACH};

const SEARCH_ROWS: usize = 2000;
/// On so many rows an adaptive plan shows which further sources it would buy on other terms.
const RETRIED_ROWS: usize = 200;
/// The simpler of two plans is kept if it costs at most this multiple of the other.
const TIE: f64 = 1.005;
/// A plan that was picked from many on the same rows must lead by this many standard errors.
const PICKED: f64 = 0.3;
/// A plan is passed over unless, even `SURE` standard errors dearer than it seems, it costs at most
/// this multiple of looking one check ahead. That has nothing to fit, and so no luck to lose.
const SAFE: f64 = 1.02;
const SURE: f64 = 2.0;
/// Foresight is one choice, not the best of many, so it needs to be less sure.
const SURE_OF_FORESIGHT: f64 = 1.0;
/// An adaptive plan that buys no more sets of sources than this gives way to any safe flowchart.
const FEW_SETS: usize = 4;
/// The order of a cascade is not searched if it starts at this multiple of an adaptive plan's cost.
const FAR_AHEAD: f64 = 1.2;

/// The plan that won, as a start for fitting it again on other terms.
#[derive(Clone)]
pub struct Recipe(Kind);

impl Recipe {
    /// A start for a cascade, with no check yet.
    pub fn blank_cascade() -> Self {
        Self(Kind::Cascade(Vec::new()))
    }
}

#[derive(Clone)]
enum Kind {
    Fixed,
    Cascade(Vec<usize>),
    Tree(Grown),
    /// With the sources that it was offered.
    Adaptive(Adaptive, Sources),
}

/// The best adaptive plan, and what it and the one with no foresight do with the proof's rows.
struct Rival {
    plan: Adaptive,
    outcomes: Outcomes,
    one_ahead: Outcomes,
}

impl Rival {
    fn buys_few_sets(&self) -> bool {
        let sets: HashSet<Sources> = self.outcomes.0.iter().map(|outcome| outcome.0).collect();
        sets.len() <= FEW_SETS
    }
}

pub struct Planner {
    learner: Arc<Learner>,
    sample: Sample,
    proof: OnceLock<Sample>,
    trees: Trees,
}

impl Planner {
    /// `loss` has a row for each label that may be given, and a column for each class.
    pub fn new(learner: Arc<Learner>, loss: &[f64]) -> Self {
        let (table, interactions) = (Arc::clone(&learner.table), learner.interactions.clone());
        Self {
            sample: Sample::new(&learner, loss, SEARCH_ROWS),
            proof: OnceLock::new(),
            trees: Trees::new(table, interactions, loss, learner.threads),
            learner,
        }
    }

    fn proof(&self) -> &Sample {
        if self.sample.rows.len() == self.learner.table.rows() {
            return &self.sample;
        }
        self.proof
            .get_or_init(|| Sample::new(&self.learner, &self.sample.loss, PROOF_ROWS))
    }

    /// The best fixed set of checks; none unless the rows show that they tell something.
    pub fn best_subset(&self, terms: &Terms) -> Sources {
        let mut starts = self.sample.path(terms);
        for at in 1..starts.len() {
            starts[at] |= starts[at - 1];
        }
        starts.extend(
            self.learner
                .interactions
                .iter()
                .map(|interaction| interaction.needs),
        );
        starts.extend([terms.allowed, self.trees.quick(terms).sources()]);
        let best = self.sample.best_subset(terms, &starts);
        if self.informs(best) { best } else { 0 }
    }

    pub fn plan(&self, terms: &Terms) -> (Plan, Recipe) {
        let proof = self.proof();
        let rows = Proof {
            rows: &proof.rows,
            shares: &proof.shares,
        };
        let subset = self.best_subset(terms);
        let blind = Cascade::fixed(0).outcomes(proof).costs(proof, terms);
        let sure = |plan: &Plan, trial: &Trial| {
            self.informs(plan.sources()) || rows.beats(trial, &blind, 4.0)
        };
        let held_out =
            |cascade: &Cascade| cascade.held_out(proof, terms).blended_costs(proof, terms);
        // The fixed set is itself a cascade, so the search compares these two.
        let mut cascade = self.cascade(terms, subset, 0.0);
        let first_look = rows.mean(&held_out(&cascade));
        let rival = self.adaptive(terms, cascade.plan().sources() | subset, first_look);
        let blended = |outcomes: &Outcomes| outcomes.blended_costs(proof, terms);
        let is_far_ahead =
            |rival: &Rival| FAR_AHEAD * rows.mean(&blended(&rival.outcomes)) <= first_look;
        if !rival.as_ref().is_some_and(is_far_ahead) {
            cascade = self.cascade(terms, subset, 1.0);
        }
        let mut plan = cascade.plan();
        let mut trial = cascade.outcomes(proof).costs(proof, terms);
        let (mut kind, mut errors) = (Kind::Cascade(cascade.order.clone()), 0.0);
        // On a few plain values, a tree can do all that a simple adaptive plan does, and be read.
        let rival = rival.filter(|rival| {
            let pruned = rival.plan.pruned(&rival.outcomes);
            !(rival.buys_few_sets() && self.learner.has_few_states(pruned.sources))
                && sure(&pruned.plan(terms), &rival.outcomes.costs(proof, terms))
        });
        let fixed = Cascade::fixed(subset);
        // Where a fixed set does as well, looking one check ahead is nothing to fall back on.
        let fixed_cost = rows.mean(&blended(&fixed.outcomes(proof)));
        let one_ahead = rival.as_ref().map(|rival| &rival.one_ahead);
        let one_ahead = one_ahead.filter(|outcomes| rows.mean(&blended(outcomes)) < fixed_cost);
        if !sure(&plan, &trial) {
            trial = fixed.outcomes(proof).costs(proof, terms);
            (plan, kind) = (fixed.plan(), Kind::Fixed);
        } else if let Some(rival) = &rival
            && let own = held_out(&cascade)
            && !((rival.buys_few_sets() || ties(rows, &own, &blended(&rival.outcomes), PICKED))
                && one_ahead.is_none_or(|done| is_safe(rows, &own, &blended(done))))
        {
            let pruned = rival.plan.pruned(&rival.outcomes);
            (plan, trial) = (pruned.plan(terms), rival.outcomes.costs(proof, terms));
            kind = Kind::Adaptive(pruned, rival.plan.sources);
            errors = if rival.buys_few_sets() { 0.0 } else { PICKED };
        }
        if self.trees.may_rival(terms, rows, rows.mean(&trial)) {
            let choice = self.trees.choose(terms, rows, rows.mean(&trial));
            let one_ahead = one_ahead.map(|outcomes| outcomes.costs(proof, terms));
            if ties(rows, &choice.trial, &trial, errors)
                && one_ahead.is_none_or(|costs| is_safe(rows, &choice.trial, &costs))
            {
                let (tree, grown) = self.trees.grow(terms, &choice);
                if tree.sources() == 0 || sure(&tree, &choice.trial) {
                    return (tree, Recipe(Kind::Tree(grown)));
                }
            }
        }
        (plan, Recipe(kind))
    }

    /// Foresight is tried among the `chosen` sources, which paid in other plans: among all, it buys
    /// idle ones. Many rows are not tried where a `cascade` is far ahead on a few.
    fn adaptive(&self, terms: &Terms, chosen: Sources, cascade: f64) -> Option<Rival> {
        let (sample, proof) = (&self.sample, self.proof());
        let rows = Proof {
            rows: &sample.rows,
            shares: &sample.shares,
        };
        let plans = [(terms.allowed, 0.0), (chosen, 1.0)]
            .map(|(sources, foresight)| Adaptive { sources, foresight });
        let mut tried = Adaptive::try_out(&plans, sample, 1, terms);
        let costs = [0, 1].map(|at| tried[at].blended_costs(sample, terms));
        let best = usize::from(
            rows.beats(&costs[1], &costs[0], PICKED)
                && is_within(rows, &costs[1], &costs[0], SAFE, SURE_OF_FORESIGHT),
        );
        if proof.rows.len() != sample.rows.len() {
            if rows.mean(&costs[best]) >= WITHIN_REACH * cascade {
                return None;
            }
            let pruned = [0, 1].map(|at| plans[at].pruned(&tried[at]));
            tried = Adaptive::try_out(&pruned[..=best], proof, 1, terms);
        }
        Some(Rival {
            plan: plans[best],
            one_ahead: tried[0].clone(),
            outcomes: tried.swap_remove(best),
        })
    }

    /// A plan of the same kind. It starts from the old one, so that little else changes.
    pub fn plan_again(&self, terms: &Terms, recipe: &Recipe) -> Plan {
        match &recipe.0 {
            Kind::Fixed => Cascade::fixed(self.best_subset(terms)).plan(),
            Kind::Cascade(order) => {
                let mut kept = order.clone();
                kept.retain(|source| terms.allowed >> source & 1 == 1);
                let free = members(terms.allowed).filter(|&s| terms.price(0, 1 << s) == 0.0);
                let free_first = free
                    .filter(|s| !kept.contains(s))
                    .chain(kept.clone())
                    .collect();
                self.climb(terms, &[kept, free_first, self.path(terms)], 0.1)
                    .plan()
            }
            &Kind::Adaptive(old, pool) => {
                let free = members(terms.allowed).filter(|&s| terms.price(0, 1 << s) == 0.0);
                let sources = free.fold(pool & terms.allowed, |set, source| set | 1 << source);
                let (plan, kept) = (Adaptive { sources, ..old }, old.sources & terms.allowed);
                if sources == kept {
                    return plan.plan(terms);
                }
                let gap = self.sample.rows.len().div_ceil(RETRIED_ROWS);
                let tried = Adaptive::try_out(&[plan], &self.sample, gap, terms);
                let sources = kept | plan.pruned(&tried[0]).sources;
                Adaptive { sources, ..old }.plan(terms)
            }
            Kind::Tree(grown) => self.trees.plan_again(terms, grown),
        }
    }

    fn path(&self, terms: &Terms) -> Vec<usize> {
        self.sample
            .path(terms)
            .into_iter()
            .flat_map(members)
            .collect()
    }

    fn cascade(&self, terms: &Terms, subset: Sources, effort: f64) -> Cascade {
        let path = self.path(terms);
        let mut subset_first: Vec<usize> = members(subset).collect();
        let place = |source: &usize| path.iter().position(|s| s == source).unwrap_or(path.len());
        sort_by_key(&mut subset_first, |source| place(source) as f64);
        subset_first.extend(path.iter().filter(|&source| subset >> source & 1 == 0));
        self.climb(terms, &[path, subset_first], effort)
    }

    fn climb(&self, terms: &Terms, starts: &[Vec<usize>], effort: f64) -> Cascade {
        let found = Cascade::search(&self.sample, terms, starts, effort);
        Cascade::fit(self.proof(), terms, &found.order)
    }

    /// Whether held-out labels are likelier with these sources than chance could make them,
    /// given that the sources were picked from many.
    fn informs(&self, sources: Sources) -> bool {
        let (learner, proof) = (&self.learner, self.proof());
        let fit = |owned| -> f64 {
            let chances = learner
                .held_out(&proof.rows, owned)
                .zip(&proof.rows)
                .zip(&proof.shares);
            let fit = |((chances, &row), share): ((Vec<f64>, _), _)| {
                share * ln(chances[learner.table.label(row)].max(1e-12))
            };
            chances.map(fit).sum()
        };
        let clusters = learner
            .table
            .clusters
            .iter()
            .max()
            .map_or(0, |&last| last as usize + 1);
        let gain = (fit(sources) - fit(0)) * clusters.min(proof.rows.len()) as f64;
        gain > 2.0 + ln(learner.table.sources as f64 + 1.0)
    }
}

/// Whether a flowchart, so many standard errors dearer than it seems, costs no more than its rival.
fn ties(rows: Proof, flowchart: &[f64], rival: &[f64], errors: f64) -> bool {
    is_within(rows, flowchart, rival, TIE, errors)
}

fn is_safe(rows: Proof, plan: &[f64], one_ahead: &[f64]) -> bool {
    is_within(rows, plan, one_ahead, SAFE, SURE)
}

fn is_within(rows: Proof, plan: &[f64], rival: &[f64], multiple: f64, errors: f64) -> bool {
    let raised: Trial = rival.iter().map(|cost| multiple * cost).collect();
    !rows.beats(&raised, plan, -errors)
}
