//! Chooses among a tree, a ladder, a fixed set and no checks, on rows that each was not fitted on.

use std::sync::{Arc, OnceLock};

use super::histogram::tally;
use super::ladder::Ladder;
use super::learner::Learner;
use super::maths::{dot, least, ln, sort_by_key};
use super::rules::{Judge, Rule};
use super::search::Search;
use super::subsets::Panel;
use super::table::{Sources, members};
use super::terms::{Plan, Terms};
use crate::scoring::parallel;

const SEARCH_ROWS: usize = 2000;
const PROOF_ROWS: usize = 16_000;
/// Each tree is grown with the first caution of a row, and also tried pruned with the others.
const CAUTIONS: [[f64; 3]; 2] = [[0.5, 1.0, 1.5], [2.5, 5.0, 12.0]];
/// A leaf must save this share of the total cost.
const BREVITY: f64 = 0.0004;
/// A source must save this many leaves' charges, besides those of its own leaves.
const SOURCE_LEAVES: f64 = 2.0;
/// A more cautious tree is preferred unless it does worse by this many standard errors.
const NEAR: f64 = 0.3;

/// The plan that won, as a start for fitting it again on other terms.
#[derive(Clone)]
pub struct Recipe(Kind);

#[derive(Clone)]
enum Kind {
    Fixed,
    Ladder(Vec<usize>),
    Tree(Cautions, Rule),
}

/// To grow with, and to prune with.
type Cautions = (f64, f64);

pub struct Planner {
    learner: Arc<Learner>,
    panel: Panel,
    proof: OnceLock<Panel>,
    weights: Option<Vec<f64>>,
    staked_loss: Vec<f64>,
    usual: Vec<f64>,
}

/// What each row of the proof panel cost, without having been learned from.
type Trial = Vec<f64>;

impl Planner {
    /// `loss` has a row for each label that may be given, and a column for each class.
    pub fn new(learner: Arc<Learner>, loss: &[f64]) -> Self {
        let table = &learner.table;
        let stake = table.stakes.iter().sum::<f64>() / table.rows() as f64;
        let varied = table.stakes.iter().any(|&other| other != table.stakes[0]);
        let staked_loss: Vec<f64> = loss.iter().map(|penalty| penalty * stake).collect();
        let prior = table.prior();
        let usual = |row: &[f64]| {
            let wrong = row.iter().zip(&prior).filter(|cell| *cell.0 > 0.0);
            dot(row, &prior) / wrong.map(|cell| cell.1).sum::<f64>().max(1e-300)
        };
        Self {
            panel: Panel::new(&learner, loss, SEARCH_ROWS),
            proof: OnceLock::new(),
            weights: varied.then(|| table.stakes.iter().map(|own| own / stake).collect()),
            usual: staked_loss.chunks(table.classes).map(usual).collect(),
            staked_loss,
            learner,
        }
    }

    fn proof(&self) -> &Panel {
        if self.panel.rows.len() == self.learner.table.rows() {
            return &self.panel;
        }
        self.proof
            .get_or_init(|| Panel::new(&self.learner, &self.panel.loss, PROOF_ROWS))
    }

    /// The best fixed set of checks; none unless the rows show that they tell something.
    pub fn best_subset(&self, terms: &Terms) -> Sources {
        let mut starts = self.panel.path(terms);
        for at in 1..starts.len() {
            starts[at] |= starts[at - 1];
        }
        starts.extend(self.learner.teams.iter().map(|team| team.needs));
        starts.extend([terms.allowed, self.quick_tree(terms).sources()]);
        let best = self.panel.best_subset(terms, &starts);
        if self.informs(best) { best } else { 0 }
    }

    pub fn plan(&self, terms: &Terms) -> (Plan, Recipe) {
        let proof = self.proof();
        let subset = self.best_subset(terms);
        let fixed = Ladder::fixed(subset);
        let ladder = self.ladder(terms, subset);
        let blind = Ladder::fixed(0).costs(proof, terms);
        let sure = |plan: &Plan, trial: &Trial| {
            self.informs(plan.sources()) || self.beats(trial, &blind, 4.0)
        };
        // The fixed set is itself a ladder, so the search has already compared these two.
        let climbed = ladder.costs(proof, terms);
        let (plan, trial, kind) = if sure(&ladder.plan(), &climbed) {
            (ladder.plan(), climbed, Kind::Ladder(ladder.order))
        } else {
            (fixed.plan(), fixed.costs(proof, terms), Kind::Fixed)
        };
        let (rules, trees) = self.cross_validate(terms, self.mean(&trial));
        let best = least(0..trees.len(), |&at| self.mean(&trees[at].1)).unwrap_or(0);
        let near = |at: &usize| !self.beats(&trees[best].1, &trees[*at].1, NEAR);
        let (cautions, pruned) = &trees[(best..trees.len()).rfind(near).unwrap_or(best)];
        // A tree can be read to the end and needs no model, so it wins a tie.
        if self.mean(pruned) <= 1.005 * self.mean(&trial) {
            let (tree, rule) = self.tree(terms, *cautions, &rules);
            if tree.sources() == 0 || sure(&tree, pruned) {
                return (tree, Recipe(Kind::Tree(*cautions, rule)));
            }
        }
        (plan, Recipe(kind))
    }

    /// A plan of the same kind. It starts from the old one, so that little else changes.
    pub fn plan_again(&self, terms: &Terms, recipe: &Recipe) -> Plan {
        match &recipe.0 {
            Kind::Fixed => Ladder::fixed(self.best_subset(terms)).plan(),
            Kind::Ladder(order) => {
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
            Kind::Tree((grown, pruned), known) => {
                let table = &self.learner.table;
                let (sample, rows) = (table.first(PROOF_ROWS), table.first(usize::MAX));
                let found = self
                    .search(terms, &sample, *grown)
                    .run(&sample, known, 2, 1.0)
                    .rule;
                let judge = self.search(terms, &rows, *grown).judge;
                let best = judge
                    .prune(known, &rows, 0)
                    .or(judge.prune(&found, &rows, 0));
                judge.plan(&reprune(&judge, &best.rule, &rows, *pruned), 0)
            }
        }
    }

    fn path(&self, terms: &Terms) -> Vec<usize> {
        self.panel
            .path(terms)
            .into_iter()
            .flat_map(members)
            .collect()
    }

    fn ladder(&self, terms: &Terms, subset: Sources) -> Ladder {
        let path = self.path(terms);
        let mut subset_first: Vec<usize> = members(subset).collect();
        let place = |source: &usize| path.iter().position(|s| s == source).unwrap_or(path.len());
        sort_by_key(&mut subset_first, |source| place(source) as f64);
        subset_first.extend(path.iter().filter(|&source| subset >> source & 1 == 0));
        self.climb(terms, &[path, subset_first], 1.0)
    }

    fn climb(&self, terms: &Terms, starts: &[Vec<usize>], effort: f64) -> Ladder {
        let found = Ladder::search(&self.panel, terms, starts, effort);
        Ladder::fit(self.proof(), terms, &found.order)
    }

    fn search<'a>(&'a self, terms: &'a Terms, rows: &[u32], caution: f64) -> Search<'a> {
        let mut judge = Judge {
            table: &self.learner.table,
            terms,
            weights: self.weights.as_deref(),
            loss: &self.staked_loss,
            usual: &self.usual,
            caution,
            mistake: 0.0,
            brevity: 0.0,
        };
        let all = tally(judge.table, rows, judge.weights);
        judge.mistake = self.usual[judge.label(&all).0];
        judge.brevity = 0.25 * BREVITY * judge.at_risk(&all);
        let mut search = Search {
            judge,
            teams: &self.learner.teams,
            work: Default::default(),
        };
        search.judge.brevity = BREVITY * search.run(rows, &Rule::Label(0), 0, 0.0).cost;
        search
    }

    fn quick_tree(&self, terms: &Terms) -> Plan {
        let rows = self.learner.table.first(PROOF_ROWS);
        let search = self.search(terms, &rows, CAUTIONS[1][0]);
        search
            .judge
            .plan(&search.run(&rows, &Rule::Label(0), 0, 0.0).rule, 0)
    }

    /// The folds' trees, and a trial for each caution from least to most.
    fn cross_validate(&self, terms: &Terms, rival: f64) -> (Vec<Rule>, Vec<(Cautions, Trial)>) {
        let (table, proof) = (&self.learner.table, self.proof());
        let folds = match table.rows() {
            ..500 => 10,
            500..10_000 => 5,
            _ => 3,
        };
        let judge = self.search(terms, &[], 0.0).judge;
        let (mut all, mut trials, mut effort) = (Vec::new(), Vec::new(), 1.0);
        for cautions in CAUTIONS.iter().rev() {
            let rules = parallel::map(self.learner.threads, 0..folds, |fold| {
                let mut rows = table.first(usize::MAX);
                rows.retain(|&row| table.fold(row, folds) != fold);
                let search = self.search(terms, &rows, cautions[0]);
                let rule = search.run(&rows, &Rule::Label(0), 2, effort).rule;
                cautions.map(|caution| reprune(&search.judge, &rule, &rows, caution))
            });
            for (at, &caution) in cautions.iter().enumerate().rev() {
                let cost = |&row: &u32| judge.cost(&rules[table.fold(row, folds)][at], row, 0);
                let trial: Trial = proof.rows.iter().map(cost).collect();
                trials.insert(0, ((cautions[0], caution), trial));
            }
            all.extend(rules.into_iter().flatten());
            // Bold trees are dear to search, and seldom catch up where cautious ones are far behind.
            if trials.iter().all(|trial| self.mean(&trial.1) > 1.1 * rival) {
                effort = 0.2;
            }
        }
        (all, trials)
    }

    /// The tree for all rows. The best of the folds' trees is its start.
    fn tree(&self, terms: &Terms, (grown, pruned): Cautions, starts: &[Rule]) -> (Plan, Rule) {
        let rows = self.learner.table.first(usize::MAX);
        let search = self.search(terms, &rows, grown);
        let known = starts.iter().map(|rule| search.judge.prune(rule, &rows, 0));
        let start = least(known, |known| known.cost).map_or(Rule::Label(0), |known| known.rule);
        let rule = search.run(&rows, &start, 3, 4.0).rule;
        let rule = reprune(&search.judge, &rule, &rows, pruned);
        (search.judge.plan(&rule, 0), rule)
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

    fn mean(&self, costs: &[f64]) -> f64 {
        dot(costs, &self.proof().shares)
    }

    /// The standard error of the difference between two trials.
    fn error(&self, a: &[f64], b: &[f64]) -> f64 {
        let gap = self.mean(a) - self.mean(b);
        let rows = a.iter().zip(b).zip(&self.proof().shares);
        rows.map(|((a, b), share)| ((a - b - gap) * share).powi(2))
            .sum::<f64>()
            .sqrt()
    }

    fn beats(&self, a: &[f64], b: &[f64], errors: f64) -> bool {
        self.mean(a) + errors * self.error(a, b) < self.mean(b)
    }
}

/// Prunes with this caution, and then drops each source that saves too little to be believed.
fn reprune(judge: &Judge, rule: &Rule, rows: &[u32], caution: f64) -> Rule {
    let judge = Judge {
        caution,
        ..judge.clone()
    };
    let charge = SOURCE_LEAVES * (caution * judge.mistake + judge.brevity);
    let mut best = judge.prune(rule, rows, 0);
    for source in members(judge.plan(&best.rule, 0).sources()) {
        let terms = Terms {
            allowed: judge.terms.allowed & !(1 << source),
            ..judge.terms.clone()
        };
        let judge = Judge {
            terms: &terms,
            ..judge.clone()
        };
        let without = judge.prune(&best.rule, rows, 0);
        if without.cost < best.cost + charge {
            best = without;
        }
    }
    best.rule
}
