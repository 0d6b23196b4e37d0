//! Questions that say little alone and much together.
//!
//! Such an interaction shows in the parity of its answers, which takes one XOR and one bit count for 64
//! rows, so every interaction of a few can be tried. The likeliest are then tested on their full table.

use super::cases::{Sources, Split};
use super::histogram::{Histogram, count};
use super::maths::{entropy, least, ln, sort_by_key};
use super::table::Table;

const ROWS: usize = 8192;
const LARGEST: usize = 5;
const TRIED: f64 = 300_000.0;
const SHORTLIST: usize = 24;
const KEPT: usize = 6;
const LABELS: usize = 3;

#[derive(Clone)]
pub struct Interaction {
    pub splits: Vec<Split>,
    pub needs: Sources,
}

impl Interaction {
    /// The interaction's gain in nats beyond chance on these rows, and the question to ask first.
    pub fn lead(&self, table: &Table, rows: &[u32], freedom: f64) -> Option<(f64, Split)> {
        let joint = joint(table, rows, &self.splits);
        let doubt = |kept: usize| doubt(&joint, table.classes, kept);
        let (none, all) = (doubt(0), doubt(usize::MAX));
        let open = (0..self.splits.len()).filter(|&member| doubt(1 << member).1 > 1.0);
        let first = least(open, |&member| doubt(1 << member).0)?;
        let gain = none.0 - all.0 - freedom * (all.1 - 1.0);
        (all.1 > 2.0).then_some((gain, self.splits[first]))
    }
}

/// Labels counted for each pattern of answers.
fn joint(table: &Table, rows: &[u32], splits: &[Split]) -> Vec<f64> {
    let mut joint = vec![0.0; table.classes << splits.len()];
    for &row in rows {
        let answer =
            |pattern, split: &Split| pattern << 1 | usize::from(split.holds(table.row(row)));
        joint[splits.iter().rev().fold(0, answer) * table.classes + table.label(row)] += 1.0;
    }
    joint
}

/// The entropy left by the members in `kept`, and how many of their patterns occur.
fn doubt(joint: &[f64], classes: usize, kept: usize) -> (f64, f64) {
    let mut merged = vec![0.0; joint.len()];
    for (at, held) in joint.iter().enumerate() {
        merged[((at / classes) & kept) * classes + at % classes] += held;
    }
    let seen = merged
        .chunks(classes)
        .filter(|c| c.iter().any(|&n| n > 0.0));
    seen.fold((0.0, 0.0), |sum, c| (sum.0 + entropy(c), sum.1 + 1.0))
}

pub fn find(table: &Table) -> Vec<Interaction> {
    let rows = table.first(ROWS);
    let whole = Histogram::new(table, &rows, None);
    let questions = questions(table, &whole);
    let bits = |holds: &dyn Fn(u32) -> bool| -> Vec<u64> {
        let word = |rows: &[u32]| {
            rows.iter()
                .fold(0, |w, &row| w << 1 | u64::from(holds(row)))
        };
        rows.chunks(64).map(word).collect()
    };
    let mut labels: Vec<usize> = (0..table.classes).collect();
    sort_by_key(&mut labels, |&label| -whole.total[label]);
    labels.truncate(if labels.len() == 2 { 1 } else { LABELS });
    let mut scan = Scan {
        questions: &questions,
        answers: (questions.iter())
            .map(|split| bits(&|row| split.holds(table.row(row))))
            .collect(),
        labels: (labels.iter())
            .map(|&label| (bits(&|row| table.label(row) == label), whole.total[label]))
            .collect(),
        rows: rows.len() as f64,
        best: Vec::new(),
    };
    let mut interactions: Vec<(f64, Vec<Split>)> = Vec::new();
    let mut tried = questions.len() as f64;
    for size in 2..=LARGEST.min(questions.len()) {
        tried *= (questions.len() + 1 - size) as f64 / size as f64;
        if tried > TRIED && size > 2 {
            break;
        }
        scan.extend(&mut Vec::new(), &vec![0; rows.len().div_ceil(64)], size);
        for (_, members) in scan.best.drain(..) {
            let splits: Vec<Split> = members.iter().map(|&at| questions[at]).collect();
            let surplus = surplus(table, &rows, &splits, whole.freedom());
            if surplus > ln(tried) + 3.0 {
                interactions.push((surplus, splits));
            }
        }
    }
    sort_by_key(&mut interactions, |interaction| -interaction.0);
    let interaction = |(_, splits): (f64, Vec<Split>)| Interaction {
        needs: (splits.iter()).fold(0, |set, split| set | table.fields[split.field].needs),
        splits,
    };
    interactions
        .into_iter()
        .take(KEPT)
        .map(interaction)
        .collect()
}

/// What the last member adds to the others beyond what it tells alone, whichever is last.
fn surplus(table: &Table, rows: &[u32], splits: &[Split], freedom: f64) -> f64 {
    let joint = joint(table, rows, splits);
    let doubt = |kept: usize| doubt(&joint, table.classes, kept);
    let (none, all) = (doubt(0), doubt(usize::MAX));
    let added = (0..splits.len()).map(|member| {
        let (alone, others) = (doubt(1 << member), doubt(!(1 << member)));
        others.0 - all.0 - 2.0 * (none.0 - alone.0) - 0.5 * freedom * (all.1 - others.1)
    });
    added.fold(f64::INFINITY, f64::min)
}

/// Each measure at its median, and each field's commonest categories.
fn questions(table: &Table, whole: &Histogram) -> Vec<Split> {
    let mut questions = Vec::new();
    for (index, field) in table.fields.iter().enumerate() {
        let mut bins: Vec<usize> = whole.filled(index).collect();
        if field.categories == 0 || bins.len() == 2 {
            questions.extend(whole.at_share(index, 0.5).filter(|_| field.is_plain()));
        } else {
            sort_by_key(&mut bins, |&bin| -count(whole.bin(index, bin)));
            bins.truncate(3.min(bins.len() - 1));
            questions.extend(bins.iter().map(|bin| whole.complete(index, 1 << bin)));
        }
    }
    questions
}

struct Scan<'a> {
    questions: &'a [Split],
    answers: Vec<Vec<u64>>,
    labels: Vec<(Vec<u64>, f64)>,
    rows: f64,
    best: Vec<(f64, Vec<usize>)>,
}

impl Scan<'_> {
    fn extend(&mut self, members: &mut Vec<usize>, parity: &[u64], size: usize) {
        if members.len() == size {
            let strength = self.strength(parity);
            let place = self.best.partition_point(|best| best.0 >= strength);
            if place < SHORTLIST {
                self.best.insert(place, (strength, members.clone()));
                self.best.truncate(SHORTLIST);
            }
            return;
        }
        let last = members.last().copied();
        let mut next = parity.to_vec();
        for at in last.map_or(0, |last| last + 1)..self.questions.len() {
            if last.is_some_and(|last| self.questions[last].field == self.questions[at].field) {
                continue;
            }
            for ((next, old), answer) in next.iter_mut().zip(parity).zip(&self.answers[at]) {
                *next = old ^ answer;
            }
            members.push(at);
            self.extend(members, &next, size);
            members.pop();
        }
    }

    /// Pearson's statistic between the parity and the labels.
    fn strength(&self, parity: &[u64]) -> f64 {
        let odd = f64::from(parity.iter().map(|word| word.count_ones()).sum::<u32>());
        let one = |(bits, held): &(Vec<u64>, f64)| {
            let both = parity.iter().zip(bits).map(|(a, b)| (a & b).count_ones());
            let excess = f64::from(both.sum::<u32>()) - odd * held / self.rows;
            excess * excess / (odd * (self.rows - odd) * held * (self.rows - held) + 1.0)
        };
        self.labels.iter().map(one).sum()
    }
}
