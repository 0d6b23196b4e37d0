//! Chooses among a tree, a ladder, a fixed set and no checks, on rows that each was not fitted on.

use std::sync::{Arc, OnceLock};

use super::histogram::tally;
use super::ladder::Ladder;
use super::learner::Learner;
use super::maths::{dot, least, ln, sort_by_key};
use super::rules::{Judge, Rule};
use super::search::Search;
use super::subsets::{Panel, tuning};
use super::table::{Sources, members};
use super::terms::{Plan, Terms};
use crate::scoring::parallel;

const SEARCH_ROWS: usize = 2000;
const PROOF_ROWS: usize = 16_000;
/// Each tree is grown with the first caution of a row, and also tried pruned with the others.
const CAUTIONS: [[f64; 3]; 2] = [[0.5, 1.0, 1.5], [2.5, 5.0, 12.0]];
/// A leaf must save this share of the total cost.
const BREVITY: f64 = 0.0004;

/// The kind of plan that won, which is enough to fit it again at other prices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recipe {
    Fixed,
    Ladder,
    /// The cautions to grow and to prune with.
    Tree(f64, f64),
}

pub struct Planner {
    learner: Arc<Learner>,
    panel: Panel,
    proof: OnceLock<Panel>,
    weights: Option<Vec<f64>>,
    staked_loss: Vec<f64>,
    usual: Vec<f64>,
}

/// What each row of the proof panel cost, without having been learned from.
struct Trial {
    recipe: Recipe,
    costs: Vec<f64>,
}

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
        let ladder = self.ladder(terms, subset, 1.0);
        let trial = |recipe, ladder: &Ladder| Trial {
            recipe,
            costs: ladder.costs(proof, terms),
        };
        let (tree, mut trees) = self.cross_validate(terms);
        // The most cautious tree that does about as well as the best.
        let best = least(0..trees.len(), |&at| self.mean(&trees[at].costs)).unwrap_or(0);
        let near = |at: &usize| !self.beats(&trees[best], &trees[*at], tuning("NEAR", 0.3));
        let pruned = trees.swap_remove((best..trees.len()).rfind(near).unwrap_or(best));
        let tree = tree(pruned.recipe);
        let blind = trial(Recipe::Fixed, &Ladder::fixed(0));
        let mut chosen = (fixed.plan(), trial(Recipe::Fixed, &fixed));
        let climbed = trial(Recipe::Ladder, &ladder);
        if std::env::var("DEBUG").is_ok() {
            eprintln!(
                "fixed {:.2} ladder {:.2} tree {:.2} {:?} blend {:?}",
                self.mean(&chosen.1.costs),
                self.mean(&climbed.costs),
                self.mean(&pruned.costs),
                pruned.recipe,
                self.learner.model.blend.0
            );
        }
        // The fixed set is itself a ladder, so these two are compared by their smoother costs.
        let sure = |plan: &Plan, trial: &Trial| {
            self.informs(plan.sources()) || self.beats(trial, &blind, 4.0)
        };
        if sure(&ladder.plan(), &climbed) {
            chosen = (ladder.plan(), climbed);
        }
        // A tree can be read to the end and needs no model, so it wins a tie.
        let tie = 0.005 * self.mean(&chosen.1.costs);
        let handicap = self.error(&pruned, &chosen.1) * tuning("TREE_Z", 0.0);
        if (tree.sources() == 0 || sure(&tree, &pruned))
            && self.mean(&pruned.costs) + handicap <= self.mean(&chosen.1.costs) + tie
        {
            chosen = (tree, pruned);
        }
        (chosen.0, chosen.1.recipe)
    }

    /// A plan of a kind already chosen, with a shorter search.
    pub fn plan_again(&self, terms: &Terms, recipe: Recipe) -> Plan {
        match recipe {
            Recipe::Fixed => Ladder::fixed(self.best_subset(terms)).plan(),
            Recipe::Ladder => self.ladder(terms, 0, 0.25).plan(),
            Recipe::Tree(grown, pruned) => {
                let rows = self.learner.table.first(PROOF_ROWS);
                let search = self.search(terms, &rows, grown);
                let rule = search.run(&rows, &Rule::Label(0), 1).rule;
                search
                    .judge
                    .plan(&reprune(&search, &rule, &rows, pruned), 0)
            }
        }
    }

    fn ladder(&self, terms: &Terms, subset: Sources, effort: f64) -> Ladder {
        let path: Vec<usize> = self
            .panel
            .path(terms)
            .into_iter()
            .flat_map(members)
            .collect();
        let mut subset_first: Vec<usize> = members(subset).collect();
        let place = |source: &usize| path.iter().position(|s| s == source).unwrap_or(path.len());
        sort_by_key(&mut subset_first, |source| place(source) as f64);
        subset_first.extend(path.iter().filter(|&source| subset >> source & 1 == 0));
        let found = Ladder::search(&self.panel, terms, &[path, subset_first], effort);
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
        };
        search.judge.brevity = BREVITY * search.run(rows, &Rule::Label(0), 0).cost;
        search
    }

    fn quick_tree(&self, terms: &Terms) -> Plan {
        let rows = self.learner.table.first(PROOF_ROWS);
        let search = self.search(terms, &rows, CAUTIONS[1][0]);
        search
            .judge
            .plan(&search.run(&rows, &Rule::Label(0), 0).rule, 0)
    }

    /// A trial for each caution, from least to most, and a way to get its tree on all rows.
    fn cross_validate<'a>(
        &'a self,
        terms: &'a Terms,
    ) -> (impl Fn(Recipe) -> Plan + 'a, Vec<Trial>) {
        let (table, proof) = (&self.learner.table, self.proof());
        let folds = match table.rows() {
            ..1500 => 10,
            1500..10_000 => 5,
            _ => 3,
        };
        let runs = CAUTIONS
            .iter()
            .flat_map(|cautions| (0..folds).map(move |fold| (cautions, fold)));
        let rules = parallel::map(self.learner.threads, runs, |(cautions, fold)| {
            let mut rows = table.first(usize::MAX);
            rows.retain(|&row| table.fold(row, folds) != fold);
            let search = self.search(terms, &rows, cautions[0]);
            let rule = search.run(&rows, &Rule::Label(0), 2).rule;
            cautions.map(|caution| reprune(&search, &rule, &rows, caution))
        });
        let judge = self.search(terms, &[], 0.0).judge;
        let mut trials = Vec::new();
        for (cautions, rules) in CAUTIONS.iter().zip(rules.chunks(folds)) {
            for (at, &caution) in cautions.iter().enumerate() {
                let cost = |&row: &u32| judge.cost(&rules[table.fold(row, folds)][at], row, 0);
                trials.push(Trial {
                    recipe: Recipe::Tree(cautions[0], caution),
                    costs: proof.rows.iter().map(cost).collect(),
                });
            }
        }
        let on_all_rows = move |recipe| {
            let Recipe::Tree(grown, pruned) = recipe else {
                unreachable!("only trees are tried here")
            };
            let rows = table.first(usize::MAX);
            let search = self.search(terms, &rows, grown);
            // The folds' trees are other good starts.
            let known = rules
                .iter()
                .flatten()
                .map(|rule| search.judge.prune(rule, &rows, 0));
            let start = least(known, |known| known.cost).map_or(Rule::Label(0), |known| known.rule);
            let rule = search.run(&rows, &start, 3).rule;
            search
                .judge
                .plan(&reprune(&search, &rule, &rows, pruned), 0)
        };
        (on_all_rows, trials)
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
    fn error(&self, a: &Trial, b: &Trial) -> f64 {
        let gap = self.mean(&a.costs) - self.mean(&b.costs);
        let rows = a.costs.iter().zip(&b.costs).zip(&self.proof().shares);
        rows.map(|((a, b), share)| ((a - b - gap) * share).powi(2))
            .sum::<f64>()
            .sqrt()
    }

    fn beats(&self, a: &Trial, b: &Trial, errors: f64) -> bool {
        self.mean(&a.costs) + errors * self.error(a, b) < self.mean(&b.costs)
    }
}

fn reprune(search: &Search, rule: &Rule, rows: &[u32], caution: f64) -> Rule {
    let judge = Judge {
        caution,
        ..search.judge.clone()
    };
    judge.prune(rule, rows, 0).rule
}
