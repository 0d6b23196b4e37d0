//! A random forest that can be asked with any of its fields unknown.
//!
//! At a question that it cannot answer, a case goes down both sides, in the shares that the
//! quantizers of its known sources suggest.

use std::sync::LazyLock;

use super::cases::{Sources, Split};
use super::histogram::{Histogram, count, masses};
use super::interactions::Interaction;
use super::maths::{exp, least, ln, sort_by_key};
use super::quantize::{KINDS, Quantizer};
use super::table::Table;
use crate::scoring::random::Stream;

pub const TREES: usize = 48;
/// So many trees of a model remember which kinds of record each leaf held.
pub const FORESEEING_TREES: usize = 12;
const ROWS: usize = 24_000;
const LEAVES: usize = 160;
/// Past one leaf for so many rows, or `FEW_LEAVES`, a split must gain `CLEAR_GAIN` nats. The others
/// fit noise, which averages out but makes the forest slow to ask.
const ROWS_A_LEAF: usize = 20;
const FEW_LEAVES: usize = 32;
const CLEAR_GAIN: f64 = 7.0;
const IN_BAG: f64 = 0.63;
const FIELD_SHARE: f64 = 0.4;
/// A leaf's shares lean on its parent's as if by this many rows.
const SHRINKAGE: f64 = 2.0;
const HINTS: usize = 12;
/// Sources overlap in what they tell, so each further hint counts for less.
pub const HINT_WEIGHTS: [f64; 4] = [1.0, 0.7, 0.5, 0.35];
/// Hints are kept in steps of this many nats.
const HINT_STEP: f64 = 1.0 / 16.0;
/// A case goes no further down both sides once its chance is below this.
pub const NEGLIGIBLE: f32 = 2e-3;

/// What a hint multiplies the odds by: for each of the weights and then for none, by the bits of
/// its evidence.
pub static FACTORS: LazyLock<[[f32; 256]; HINT_WEIGHTS.len() + 1]> = LazyLock::new(|| {
    std::array::from_fn(|rank| {
        let step = HINT_WEIGHTS.get(rank).unwrap_or(&0.0) * HINT_STEP;
        std::array::from_fn(|bits| exp(step * f64::from(bits as u8 as i8)) as f32)
    })
});

pub struct Hint {
    pub quantizer: usize,
    /// For each kind, the evidence for yes.
    pub evidence: [i8; KINDS],
}

pub struct Fork {
    pub split: Split,
    /// The node for yes; the next is for no.
    pub yes: usize,
    /// Of yes, before any hint.
    pub odds: f32,
    pub hints: Vec<Hint>,
}

impl Fork {
    /// The strongest hints that can be read from these sources, each with its factors.
    pub fn known_hints(
        &self,
        quantizers: &[Quantizer],
        owned: Sources,
    ) -> impl Iterator<Item = (&Hint, &'static [f32; 256])> {
        let known = move |hint: &&Hint| quantizers[hint.quantizer].needs & !owned == 0;
        self.hints
            .iter()
            .filter(known)
            .zip(&FACTORS[..HINT_WEIGHTS.len()])
    }
}

pub struct Node {
    pub shares: Vec<f32>,
    pub fork: Option<Fork>,
    /// For a leaf of a foreseeing tree: its rows, counted by quantizer and kind.
    pub kinds: Vec<[u16; KINDS]>,
}

pub type Tree = Vec<Node>;

/// Whether a tree was grown on a cluster.
pub fn in_bag(seed: u64, tree: usize, cluster: u32) -> bool {
    Stream::new(seed ^ ((tree as u64 + 1) << 32), cluster as usize).uniform() < IN_BAG
}

pub struct Grower<'a> {
    pub table: &'a Table,
    pub interactions: &'a [Interaction],
    pub quantizers: &'a [Quantizer],
    /// Row by row, the kind under each quantizer.
    pub kinds: &'a [u8],
    pub seed: u64,
}

struct OpenLeaf<'a> {
    node: usize,
    rows: Vec<u32>,
    held: Histogram<'a>,
    next: Option<(f64, Split)>,
}

impl<'a> Grower<'a> {
    pub fn grow(&self, index: usize) -> Tree {
        let (table, weights) = (self.table, self.table.relative.as_deref());
        let mut random = Stream::new(self.seed, index);
        let drawn = |&row: &u32| in_bag(self.seed, index, table.clusters[row as usize]);
        let mut rows: Vec<u32> = (0..table.rows() as u32).filter(drawn).collect();
        let start = random.word() as usize % rows.len().max(1);
        rows.rotate_left(start);
        rows.truncate(ROWS);
        let held = Histogram::new(table, &rows, weights);
        let prior: Vec<f32> = table.prior().iter().map(|&share| share as f32).collect();
        let mut tree = vec![node(&held, &prior)];
        let mut open_leaves = vec![self.open_leaf(0, rows, held, &mut random)];
        while open_leaves.len() < LEAVES {
            let open =
                (open_leaves.iter().enumerate()).filter_map(|(at, leaf)| Some((at, leaf.next?)));
            let Some((at, (gain, split))) = least(open, |(_, next)| -next.0) else {
                break;
            };
            if gain < CLEAR_GAIN && open_leaves.len() >= FEW_LEAVES.max(table.rows() / ROWS_A_LEAF)
            {
                break;
            }
            let leaf = open_leaves.swap_remove(at);
            let (yes, no) = table.divide(&leaf.rows, split);
            let (held_yes, held_no) = leaf.held.of_parts(&yes, &no, weights);
            tree[leaf.node].fork = Some(Fork {
                split,
                yes: tree.len(),
                odds: mass(&held_yes) as f32 / mass(&held_no) as f32,
                hints: self.hints(split, &yes, &no),
            });
            for (rows, held) in [(yes, held_yes), (no, held_no)] {
                tree.push(node(&held, &tree[leaf.node].shares));
                open_leaves.push(self.open_leaf(tree.len() - 1, rows, held, &mut random));
            }
        }
        for leaf in &open_leaves {
            tree[leaf.node].kinds = self.count_kinds(&leaf.rows);
        }
        tree
    }

    fn open_leaf(
        &self,
        node: usize,
        rows: Vec<u32>,
        held: Histogram<'a>,
        random: &mut Stream,
    ) -> OpenLeaf<'a> {
        let mut next = None;
        if masses(&held.total).iter().filter(|&&m| m > 1e-9).count() != 1 {
            let (drawn, others): (Vec<usize>, Vec<usize>) =
                (0..self.table.fields.len()).partition(|_| random.uniform() < FIELD_SHARE);
            let best = |fields: &[usize]| {
                least(
                    fields.iter().filter_map(|&f| held.most_telling(f)),
                    |best| -best.0,
                )
            };
            let single = best(&drawn).filter(|best| best.0 > 1.0);
            let single = single.or_else(|| best(&[drawn, others].concat()));
            let leads = self.interactions.iter().filter(|_| random.uniform() < 0.7);
            let leads =
                leads.filter_map(|interaction| interaction.lead(self.table, &rows, held.freedom()));
            next = least(single.into_iter().chain(leads), |best| -best.0);
        }
        OpenLeaf {
            node,
            rows,
            held,
            next: next.filter(|best| best.0 > 0.0),
        }
    }

    fn count_kinds(&self, rows: &[u32]) -> Vec<[u16; KINDS]> {
        let width = self.quantizers.len();
        let mut counts = vec![[0; KINDS]; width];
        for &row in rows {
            for (counts, &kind) in counts.iter_mut().zip(&self.kinds[row as usize * width..]) {
                counts[usize::from(kind)] += 1;
            }
        }
        counts
    }

    /// The quantizers that clearly bear on a split, strongest first.
    fn hints(&self, split: Split, yes: &[u32], no: &[u32]) -> Vec<Hint> {
        let needs = self.table.fields[split.field].needs;
        let share = yes.len() as f64 / (yes.len() + no.len()) as f64;
        let counts = self.count_kinds(yes).into_iter().zip(self.count_kinds(no));
        let mut hints = Vec::new();
        for (quantizer, (yes, no)) in counts.enumerate() {
            let cells = [0, 1, 2, 3, 4, 5, 6, 7].map(|k| (f64::from(yes[k]), f64::from(no[k])));
            let seen = || cells.iter().filter(|(yes, no)| yes + no > 0.0);
            let freedom = seen().count() as f64 - 1.0;
            let pearson = seen().map(|(yes, no)| (yes - share * (yes + no)).powi(2) / (yes + no));
            let pearson = pearson.sum::<f64>() / (share * (1.0 - share));
            if needs & !self.quantizers[quantizer].needs == 0 || pearson < 1.5 * freedom + 2.0 {
                continue;
            }
            // Rows of the common mixture are added, the more the weaker the link.
            let rows = seen().map(|(yes, no)| yes + no).sum::<f64>() / (freedom + 1.0);
            let added = 0.5 + rows * freedom / (pearson - freedom);
            let evidence = cells.map(|(yes, no)| {
                let odds = (yes / share + added) / (no / (1.0 - share) + added);
                (ln(odds) / HINT_STEP).round() as i8
            });
            hints.push((
                pearson - freedom,
                Hint {
                    quantizer,
                    evidence,
                },
            ));
        }
        sort_by_key(&mut hints, |hint| -hint.0);
        hints.into_iter().take(HINTS).map(|hint| hint.1).collect()
    }
}

fn mass(held: &Histogram) -> f64 {
    masses(&held.total).iter().sum::<f64>().max(1e-9)
}

fn node(held: &Histogram, parent: &[f32]) -> Node {
    // The shrinkage is in rows, whatever these rows weigh.
    let rows = count(&held.total);
    let rows_a_mass = rows / mass(held);
    let share = |(mass, &above): (&f64, &f32)| {
        ((mass.max(0.0) * rows_a_mass + SHRINKAGE * f64::from(above)) / (rows + SHRINKAGE)) as f32
    };
    Node {
        shares: masses(&held.total).iter().zip(parent).map(share).collect(),
        fork: None,
        kinds: Vec::new(),
    }
}
