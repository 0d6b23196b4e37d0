//! Fits the model, and keeps what is needed to ask it about training rows as if they were new.

use std::sync::Arc;

use super::blend::{Blend, Opinions};
use super::cases::{Cases, Sources, members};
use super::forest::{FORESEEING_TREES, Grower, TREES, in_bag};
use super::interactions::{self, Interaction};
use super::linear::{self, Axis, FOLDS, Gaussian, Scorer};
use super::maths::ln;
use super::model::Model;
use super::predict::batch::RowBatch;
use super::predict::flat::{FlatForest, TreeSet, View};
use super::predict::lookahead::{Outlook, Parts};
use super::quantize::{self, KINDS};
use super::table::Table;
use crate::scoring::parallel;
use crate::scoring::random::Stream;

const TRIALS: usize = 6000;
const TRIALS_A_SET: usize = 20;
const ROWS_A_SHARED_STATE: f64 = 12.0;

pub struct Learner {
    pub model: Arc<Model>,
    pub(super) table: Arc<Table>,
    pub(super) interactions: Vec<Interaction>,
    pub(super) threads: usize,
    kinds: Vec<u8>,
    /// For each row, the trees that did not see its cluster.
    strangers: Vec<TreeSet>,
    /// Here every tree foresees, so that each row has enough that did not see it.
    forest: FlatForest,
    folds: Vec<Gaussian>,
}

impl Learner {
    /// Learns from `rows` of the cases alone.
    pub fn fit(cases: &Cases, mut rows: Vec<usize>, seed: u64, threads: usize) -> Self {
        assert!(
            cases.not_run.is_empty(),
            "only trees allow for checks not run"
        );
        let table = Table::shuffled(cases, &mut rows, seed, threads);
        let interactions = interactions::find(&table);
        let quantizers = quantize::all(&table, threads);
        let kinds_of = |row| quantizers.iter().map(move |quantizer| (quantizer, row));
        let kinds: Vec<u8> = (0..table.rows() as u32)
            .flat_map(kinds_of)
            .map(|(quantizer, row)| quantizer.kind(table.row(row)))
            .collect();
        let axes = linear::axes(&table, cases, &rows);
        let (gaussian, folds) = linear::fit(&table, &axes);
        let model = Model {
            columns: cases.columns.len(),
            sources: cases.sources,
            fields: table.fields.clone(),
            prior: table.prior(),
            tilt: table.weights.is_some().then(|| table.tilt.clone()),
            floor: 1.0 / (table.rows() as f64 + 2.0),
            typical: axes
                .iter()
                .map(|axis| typical(axis, &table, &kinds))
                .collect(),
            log_prior: table.prior().into_iter().map(ln).collect(),
            flat: FlatForest::default(),
            quantizers,
            trees: Vec::new(),
            axes,
            gaussian,
            blend: Blend::EVEN,
            known_chances: Default::default(),
            known_outlooks: Default::default(),
        };
        let mut learner = Self {
            model: Arc::new(model),
            strangers: vec![0; table.rows()],
            table: Arc::new(table),
            interactions,
            threads,
            kinds,
            forest: FlatForest::default(),
            folds,
        };
        // More trees take noise out of the forest's opinion, which matters as much as that does.
        learner.grow_to(TREES / 2, seed);
        if !learner.model.blend.is_mostly_linear() {
            learner.grow_to(TREES, seed);
        }
        learner.forest = FlatForest::new(&learner.model.trees, learner.table.classes);
        let model = learner.own_model();
        for node in model.trees[FORESEEING_TREES..].iter_mut().flatten() {
            node.kinds = Vec::new();
        }
        model.flat = FlatForest::new(&model.trees, model.classes());
        learner
    }

    fn own_model(&mut self) -> &mut Model {
        Arc::get_mut(&mut self.model).expect("not yet shared")
    }

    /// Adds trees, and weighs the forest anew.
    fn grow_to(&mut self, count: usize, seed: u64) {
        let grower = Grower {
            table: &self.table,
            interactions: &self.interactions,
            quantizers: &self.model.quantizers,
            kinds: &self.kinds,
            seed,
        };
        let new = self.model.trees.len()..count;
        let trees = parallel::map(self.threads, new.clone(), |index| grower.grow(index));
        self.own_model().trees.extend(trees);
        for (strangers, &cluster) in self.strangers.iter_mut().zip(&self.table.clusters) {
            let unseen = new.clone().filter(|&tree| !in_bag(seed, tree, cluster));
            *strangers = unseen.fold(*strangers, |set, tree| set | 1 << tree);
        }
        self.own_model().blend = self.calibrate(seed);
    }

    /// Tries held-out rows on random sets of sources, from none to all.
    fn calibrate(&self, seed: u64) -> Blend {
        let rows = self.table.rows();
        let trials = TRIALS.min(rows * 12).max(rows.min(4 * TRIALS));
        let weight = (2.0 * rows as f64 / trials as f64).min(1.0);
        let sets = parallel::pieces(0..trials, TRIALS_A_SET);
        let trials = parallel::map(self.threads, sets, |set| {
            let mut random = Stream::new(!seed, set.start);
            let share = 1.15 * random.uniform();
            let drawn = (0..self.table.sources).filter(|_| random.uniform() < share);
            let owned = drawn.fold(0, |set, source| set | 1 << source);
            let rows: Vec<u32> = set.map(|trial| (trial % rows) as u32).collect();
            let relative = |row: u32| {
                self.table
                    .relative
                    .as_ref()
                    .map_or(1.0, |w| w[row as usize])
            };
            let labels = rows
                .iter()
                .map(|&row| (self.table.label(row), weight * relative(row)));
            self.opinions(&rows, owned).zip(labels).collect::<Vec<_>>()
        });
        let trials: Vec<_> = trials.into_iter().flatten().collect();
        Blend::fit(&self.model.log_prior, &trials)
    }

    fn opinions(&self, rows: &[u32], owned: Sources) -> impl Iterator<Item = Opinions> {
        let model = &*self.model;
        let batch = RowBatch {
            model,
            bins: &self.table.cells,
            kinds: &self.kinds,
            rows,
            owned,
        };
        let (shares, classes) = (
            batch.shares(|row| self.strangers[row as usize]),
            model.classes(),
        );
        let mut scorers: Vec<Option<Scorer>> = (0..FOLDS).map(|_| None).collect();
        rows.iter().enumerate().map(move |(at, &row)| {
            let fold = self.table.fold(row, FOLDS);
            let scorer = scorers[fold]
                .get_or_insert_with(|| self.folds[fold].scorer(&model.axes, owned, classes));
            let forest = shares[at * classes..][..classes]
                .iter()
                .map(|&s| f64::from(s));
            let linear = scorer.scores(&model.axes, self.table.row(row));
            model.opinions_from(forest.collect(), linear, owned)
        })
    }

    /// What one more check would do for a row, and its label, by the parts of the model that never
    /// saw it. Where many rows know the same, which is also where the trees are slowest to ask, they
    /// share the whole model's outlook, and its label is withheld.
    pub(super) fn held_out_outlook(
        &self,
        row: u32,
        owned: Sources,
        wanted: impl Fn(f64) -> Sources,
        loss: &Arc<[f64]>,
    ) -> (Arc<Outlook>, Option<u16>) {
        let (model, voting) = (&*self.model, self.strangers[row as usize]);
        let first = members(voting).take(FORESEEING_TREES);
        let parts = Parts {
            forest: &self.forest,
            voting,
            foreseeing: first.fold(0, |set, tree| set | 1 << tree),
            gaussian: &self.folds[self.table.fold(row, FOLDS)],
        };
        let bin = |field: usize| self.table.row(row)[field];
        let view = View::new(&model.fields, &model.quantizers, owned, bin);
        if self.has_few_states(owned) {
            return (model.outlook(&view, wanted, loss), None);
        }
        let outlook = model.look_ahead(&parts, &view, wanted, loss);
        let label = outlook.label as u16;
        (Arc::new(outlook), Some(label))
    }

    /// Whether these sources can tell so few things that many rows share each.
    pub(super) fn has_few_states(&self, owned: Sources) -> bool {
        let known = self
            .model
            .fields
            .iter()
            .filter(|field| field.needs & !owned == 0);
        let states: f64 = known.map(|field| (field.bins() - 1) as f64).product();
        states * ROWS_A_SHARED_STATE <= self.table.rows() as f64
    }

    /// Each row's chances, by the parts of the model that never saw it.
    pub(super) fn held_out(&self, rows: &[u32], owned: Sources) -> impl Iterator<Item = Vec<f64>> {
        self.opinions(rows, owned)
            .map(|opinions| self.model.blended(&opinions))
    }
}

fn typical(axis: &Axis, table: &Table, kinds: &[u8]) -> [f64; KINDS] {
    let (mut sums, mut counts) = ([0.0; KINDS], [1e-9; KINDS]);
    if let Some(source) = members(axis.needs).next() {
        let width = kinds.len() / table.rows();
        for row in table.first(20_000) {
            let kind = usize::from(kinds[row as usize * width + source]);
            sums[kind] += axis.at(table.row(row));
            counts[kind] += 1.0;
        }
    }
    std::array::from_fn(|kind| sums[kind] / counts[kind])
}

#[cfg(test)]
mod tests {
    use super::super::cases::Column;
    use super::*;

    fn fitted(threads: usize) -> (Vec<Vec<f64>>, Learner) {
        let mut random = Stream::new(1, 0);
        let labels: Vec<u32> = (0..400).map(|_| (random.word() % 3) as u32).collect();
        let mut noisy = |_| {
            labels
                .iter()
                .map(|&y| f64::from(y) + 3.0 * random.uniform())
                .collect()
        };
        let values: Vec<Vec<f64>> = (0..5).map(&mut noisy).collect();
        let columns = values.iter().enumerate().map(|(source, values)| Column {
            values,
            source: Some(source),
            categories: 0,
        });
        let cases = Cases {
            columns: columns.collect(),
            labels: &labels,
            stakes: &[1.0; 400],
            weights: None,
            not_run: vec![],
            clusters: &(0..400).collect::<Vec<_>>(),
            classes: 3,
            sources: 5,
        };
        let learner = Learner::fit(&cases, (0..400).collect(), 7, threads);
        (values, learner)
    }

    #[test]
    fn threads_change_no_bit_of_the_model() {
        assert_eq!(
            fitted(1).1.model.to_numbers(),
            fitted(3).1.model.to_numbers()
        );
    }

    #[test]
    fn absurd_numbers_are_refused_or_harmless() {
        let (values, learner) = fitted(1);
        let case: Vec<f64> = values.iter().map(|column| column[0]).collect();
        let (numbers, loss) = (learner.model.to_numbers(), [0.0, 1.0, 1.0, 1.0, 0.0, 1.0]);
        assert_eq!(Model::from_numbers(&numbers).unwrap().to_numbers(), numbers);
        let last = numbers.len() - 84;
        let places = (0..last).step_by(last / 150).chain(last..numbers.len());
        for (at, absurd) in places.flat_map(|at| [(at, 1e308), (at, -1e308)]) {
            let mut changed = numbers.clone();
            changed[at] = absurd;
            // A threshold may be of any size; a weight may not.
            if let Some(model) = Model::from_numbers(&changed) {
                assert!(at < last, "{at}");
                let sum: f64 = model.chances(&case, 0b00111).iter().sum();
                assert!((sum - 1.0).abs() < 1e-9, "{at}");
                assert!(
                    model
                        .savings(&case, 1, &[0.0; 5], &loss)
                        .iter()
                        .all(|s| s.is_finite())
                );
            }
        }
    }

    #[test]
    fn a_source_that_is_not_owned_has_no_effect() {
        let (values, learner) = fitted(1);
        let mut case: Vec<f64> = values.iter().map(|column| column[0]).collect();
        let before = learner.model.chances(&case, 0b00101);
        case[1] += 2.0;
        assert_eq!(learner.model.chances(&case, 0b00101), before);
        case[2] += 2.0;
        assert_ne!(learner.model.chances(&case, 0b00101), before);
    }

    #[test]
    fn many_rows_get_the_chances_that_each_would_alone() {
        let (values, learner) = fitted(1);
        let case = |row: usize| values.iter().map(move |column| column[row]);
        let rows: Vec<f64> = (0..50).flat_map(case).collect();
        for owned in [0, 0b00110, 0b11111] {
            let together = learner.model.all_chances(&rows, 50, owned);
            let alone = rows
                .chunks(5)
                .flat_map(|row| learner.model.chances(row, owned));
            assert_eq!(together.len(), 150);
            assert!(alone.zip(together).all(|(a, b)| (a - b).abs() < 1e-4));
        }
    }
}
