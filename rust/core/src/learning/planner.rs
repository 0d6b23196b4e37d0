//! Chooses among a tree, a cascade, a fixed set and no checks, on rows that each was not fitted on.

use std::sync::{Arc, OnceLock};

use super::cascade::Cascade;
use super::cases::{Sources, members};
use super::learner::Learner;
use super::maths::{ln, sort_by_key};
use super::subsets::Sample;
use super::terms::{Plan, Terms};
use super::tree_fitter::{Grown, PROOF_ROWS, Proof, Trees, Trial};

const SEARCH_ROWS: usize = 2000;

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
        let fixed = Cascade::fixed(subset);
        let cascade = self.cascade(terms, subset);
        let blind = Cascade::fixed(0).costs(proof, terms);
        let sure = |plan: &Plan, trial: &Trial| {
            self.informs(plan.sources()) || rows.beats(trial, &blind, 4.0)
        };
        // The fixed set is itself a cascade, so the search has already compared these two.
        let climbed = cascade.costs(proof, terms);
        let (plan, trial, kind) = if sure(&cascade.plan(), &climbed) {
            (cascade.plan(), climbed, Kind::Cascade(cascade.order))
        } else {
            (fixed.plan(), fixed.costs(proof, terms), Kind::Fixed)
        };
        let choice = self.trees.choose(terms, rows, rows.mean(&trial));
        // A tree can be read to the end and needs no model, so it wins a tie.
        if rows.mean(&choice.trial) <= 1.005 * rows.mean(&trial) {
            let (tree, grown) = self.trees.grow(terms, &choice);
            if tree.sources() == 0 || sure(&tree, &choice.trial) {
                return (tree, Recipe(Kind::Tree(grown)));
            }
        }
        (plan, Recipe(kind))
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

    fn cascade(&self, terms: &Terms, subset: Sources) -> Cascade {
        let path = self.path(terms);
        let mut subset_first: Vec<usize> = members(subset).collect();
        let place = |source: &usize| path.iter().position(|s| s == source).unwrap_or(path.len());
        sort_by_key(&mut subset_first, |source| place(source) as f64);
        subset_first.extend(path.iter().filter(|&source| subset >> source & 1 == 0));
        self.climb(terms, &[path, subset_first], 1.0)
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
