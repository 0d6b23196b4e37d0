//! Fits a tree of plain questions, as boldly as rows that it was not fitted on bear out.

use std::sync::Arc;

use super::cases::{Cases, Field, members};
use super::histogram::tally;
use super::interactions::{self, Interaction};
use super::maths::{dot, least};
use super::search::Search;
use super::table::Table;
use super::terms::{Plan, Terms};
use super::tree::{Judge, Rule};
use crate::scoring::parallel;

pub const PROOF_ROWS: usize = 16_000;
/// Each tree is grown with the first caution of a row, and also tried pruned with the others.
const CAUTIONS: [[f64; 3]; 2] = [[0.5, 1.0, 1.5], [2.5, 5.0, 12.0]];
/// A leaf must save this share of the total cost.
const BREVITY: f64 = 0.0004;
/// A source must save this many leaves' charges, besides those of its own leaves.
const SOURCE_LEAVES: f64 = 2.0;
/// A more cautious tree is preferred unless it does worse by this many standard errors.
const NEAR: f64 = 0.3;

/// A kind of plan is tried in full if a first look puts it within this multiple of its rival.
pub const WITHIN_REACH: f64 = 1.04;
/// A first look tries no bold trees where the cautious ones cost this multiple of their rival.
const HOPELESS: f64 = 1.5;

/// To grow with, and to prune with.
type Cautions = (f64, f64);

/// What each row of a proof cost, without having been learned from.
pub type Trial = Vec<f64>;

/// The rows on which plans are compared, and the share of all cases that each stands for.
#[derive(Clone, Copy)]
pub struct Proof<'a> {
    pub rows: &'a [u32],
    pub shares: &'a [f64],
}

impl Proof<'_> {
    pub fn mean(self, costs: &[f64]) -> f64 {
        dot(costs, self.shares)
    }

    /// Whether one trial is cheaper than another by this many standard errors.
    pub fn beats(self, a: &[f64], b: &[f64], errors: f64) -> bool {
        let gap = self.mean(a) - self.mean(b);
        let rows = a.iter().zip(b).zip(self.shares);
        let squares = rows.map(|((a, b), share)| ((a - b - gap) * share).powi(2));
        self.mean(a) + errors * squares.sum::<f64>().sqrt() < self.mean(b)
    }
}

/// A tree, as a start for fitting it again on other terms.
#[derive(Clone)]
pub struct Grown(Cautions, Rule);

impl Grown {
    /// A start with no question yet, which spares the search its cross-validation.
    pub fn blank(grown: f64, pruned: f64) -> Self {
        Self((grown, pruned), Rule::Label(0))
    }
}

/// What cross-validation found: how bold to be, what that costs, and the folds' trees.
pub struct Choice {
    cautions: Cautions,
    pub trial: Trial,
    rules: Vec<Rule>,
}

pub struct Trees {
    table: Arc<Table>,
    interactions: Vec<Interaction>,
    threads: usize,
    weights: Option<Vec<f64>>,
    loss: Vec<f64>,
    worst: Vec<f64>,
    usual: Vec<f64>,
}

impl Trees {
    /// Trees with no model beside them, which alone can allow for checks that were not run.
    pub fn of_cases(
        cases: &Cases,
        mut rows: Vec<usize>,
        loss: &[f64],
        seed: u64,
        threads: usize,
    ) -> Self {
        let table = Table::shuffled(cases, &mut rows, seed, threads);
        let interactions = interactions::find(&table);
        Self::new(Arc::new(table), interactions, loss, threads)
    }

    /// `loss` has a row for each label that may be given, and a column for each class.
    pub(super) fn new(
        table: Arc<Table>,
        interactions: Vec<Interaction>,
        loss: &[f64],
        threads: usize,
    ) -> Self {
        let stake = table.stakes.iter().sum::<f64>() / table.rows() as f64;
        let varied = table.stakes.iter().any(|&other| other != table.stakes[0]);
        let weight = |row: usize| {
            let relative = table.relative.as_ref().map_or(1.0, |all| all[row]);
            relative
                * if varied {
                    table.stakes[row] / stake
                } else {
                    1.0
                }
        };
        let has_weights = varied || table.relative.is_some();
        let cells = loss.iter().zip(table.tilt.iter().cycle());
        let loss: Vec<f64> = cells.map(|(penalty, by)| penalty * stake * by).collect();
        let prior = table.prior();
        let usual = |row: &[f64]| {
            let wrong = row.iter().zip(&prior).filter(|cell| *cell.0 > 0.0);
            dot(row, &prior) / wrong.map(|cell| cell.1).sum::<f64>().max(1e-300)
        };
        let worst = |class: usize| {
            let column = loss[class..].iter().step_by(table.classes);
            column.copied().fold(0.0, f64::max)
        };
        Self {
            weights: has_weights.then(|| (0..table.rows()).map(weight).collect()),
            usual: loss.chunks(table.classes).map(usual).collect(),
            worst: (0..table.classes).map(worst).collect(),
            loss,
            table,
            interactions,
            threads,
        }
    }

    pub fn fields(&self) -> &[Field] {
        &self.table.fields
    }

    /// The best tree.
    pub fn plan(&self, terms: &Terms) -> (Plan, Grown) {
        let rows = self.table.first(4 * PROOF_ROWS);
        let weights: Vec<f64> = rows.iter().map(|&row| self.table.weight(row)).collect();
        let all: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / all).collect();
        let proof = Proof {
            rows: &rows,
            shares: &shares,
        };
        self.grow(terms, &self.choose(terms, proof, f64::INFINITY))
    }

    /// A tree that starts from the old one, so that little else changes.
    pub fn plan_again(&self, terms: &Terms, Grown((grown, pruned), known): &Grown) -> Plan {
        let (sample, rows) = (self.table.first(PROOF_ROWS), self.table.first(usize::MAX));
        let search = self.search(terms, &sample, *grown);
        let found = search.run(&sample, known, 2, 1.0).rule;
        let judge = self.search(terms, &rows, *grown).judge;
        let best = judge
            .prune(known, &rows, 0)
            .or(judge.prune(&found, &rows, 0));
        judge.plan(&reprune(&judge, &best.rule, &rows, *pruned), 0)
    }

    /// A cautious tree, grown with no look ahead.
    pub(super) fn quick(&self, terms: &Terms) -> Plan {
        let rows = self.table.first(PROOF_ROWS);
        let search = self.search(terms, &rows, CAUTIONS[1][0]);
        let rule = search.run(&rows, &Rule::Label(0), 0, 0.0).rule;
        search.judge.plan(&rule, 0)
    }

    /// Whether a full search could find a tree as cheap as a `rival` plan. Greedy trees are tried
    /// on held-out rows, and credited with all that looking ahead saves on the rows that it sees.
    pub(super) fn may_rival(&self, terms: &Terms, proof: Proof, rival: f64) -> bool {
        let trials = self.cross_validate(terms, proof, rival, 0).1;
        let greedy = trials.iter().map(|trial| proof.mean(&trial.1));
        let behind = greedy.fold(f64::INFINITY, f64::min) - WITHIN_REACH * rival;
        let gain = || {
            let rows = self.table.first(PROOF_ROWS);
            let search = self.search(terms, &rows, CAUTIONS[1][0]);
            let cost = |passes| search.run(&rows, &Rule::Label(0), passes, 1.0).cost;
            (cost(0) - cost(1)) / rows.len() as f64
        };
        behind <= 0.0 || behind <= gain()
    }

    /// The most cautious way of growing that does about as well as the best. Less is tried where
    /// trees are far dearer than a `rival` plan.
    pub(super) fn choose(&self, terms: &Terms, proof: Proof, rival: f64) -> Choice {
        let (rules, mut trials) = self.cross_validate(terms, proof, rival, 2);
        let best = least(0..trials.len(), |&at| proof.mean(&trials[at].1)).unwrap_or(0);
        let near = |at: &usize| !proof.beats(&trials[best].1, &trials[*at].1, NEAR);
        let chosen = (best..trials.len()).rfind(near).unwrap_or(best);
        let (cautions, trial) = trials.swap_remove(chosen);
        Choice {
            cautions,
            trial,
            rules,
        }
    }

    /// The tree for all rows. The best of the folds' trees is its start.
    pub(super) fn grow(&self, terms: &Terms, choice: &Choice) -> (Plan, Grown) {
        let (rows, (grown, pruned)) = (self.table.first(usize::MAX), choice.cautions);
        let search = self.search(terms, &rows, grown);
        let known = choice
            .rules
            .iter()
            .map(|rule| search.judge.prune(rule, &rows, 0));
        let start = least(known, |known| known.cost).map_or(Rule::Label(0), |known| known.rule);
        let rule = search.run(&rows, &start, 3, 4.0).rule;
        let rule = reprune(&search.judge, &rule, &rows, pruned);
        (search.judge.plan(&rule, 0), Grown(choice.cautions, rule))
    }

    fn search<'a>(&'a self, terms: &'a Terms, rows: &[u32], caution: f64) -> Search<'a> {
        let mut judge = Judge {
            table: &self.table,
            terms,
            weights: self.weights.as_deref(),
            loss: &self.loss,
            worst: &self.worst,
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
            interactions: &self.interactions,
            work: Default::default(),
        };
        search.judge.brevity = BREVITY * search.run(rows, &Rule::Label(0), 0, 0.0).cost;
        search
    }

    /// The folds' trees, and a trial for each caution from least to most.
    fn cross_validate(
        &self,
        terms: &Terms,
        proof: Proof,
        rival: f64,
        passes: usize,
    ) -> (Vec<Rule>, Vec<(Cautions, Trial)>) {
        let table = &*self.table;
        let folds = match table.rows() {
            ..500 => 10,
            500..10_000 => 5,
            _ => 3,
        };
        let judge = self.search(terms, &[], 0.0).judge;
        let (mut all, mut trials, mut effort) = (Vec::new(), Vec::new(), 1.0);
        for cautions in CAUTIONS.iter().rev() {
            let rules = parallel::map(self.threads, 0..folds, |fold| {
                let mut rows = table.first(usize::MAX);
                rows.retain(|&row| table.fold(row, folds) != fold);
                let search = self.search(terms, &rows, cautions[0]);
                let rule = search.run(&rows, &Rule::Label(0), passes, effort).rule;
                cautions.map(|caution| reprune(&search.judge, &rule, &rows, caution))
            });
            for (at, &caution) in cautions.iter().enumerate().rev() {
                let cost = |&row: &u32| {
                    judge.cost(&rules[table.fold(row, folds)][at], row, 0) / table.weight(row)
                };
                let trial: Trial = proof.rows.iter().map(cost).collect();
                trials.insert(0, ((cautions[0], caution), trial));
            }
            all.extend(rules.into_iter().flatten());
            // Bold trees are dear to search, and seldom catch up where cautious ones are far behind.
            let behind = |by: f64| trials.iter().all(|trial| proof.mean(&trial.1) > by * rival);
            if passes == 0 && behind(HOPELESS) {
                break;
            }
            if behind(1.1) {
                effort = 0.2;
            }
        }
        (all, trials)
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
