//! The forest in a few arrays, for taking one case down all of its trees at once.
//!
//! The trees are walked a level at a time, and nodes are sorted into lists without branching.
//! Walking each tree to its end is slower, for its many mispredicted branches.

use crate::learning::cases::{Field, Sources};
use crate::learning::forest::{FACTORS, NEGLIGIBLE, Tree};
use crate::learning::quantize::{KINDS, Quantizer};

/// A set of trees, one bit each.
pub type TreeSet = u128;

/// A node, and the chance that a case has come to it.
pub type Reach = (u32, f32);

/// What is known of one case.
pub struct View {
    pub owned: Sources,
    /// Each field's bin, or `UNKNOWN`.
    pub bins: Vec<u8>,
    /// The kind under each quantizer, or `KINDS` if that is not known.
    kinds: Vec<u8>,
}

pub const UNKNOWN: u8 = u8::MAX;

impl View {
    pub fn new(
        fields: &[Field],
        quantizers: &[Quantizer],
        owned: Sources,
        bin: impl Fn(usize) -> u8,
    ) -> Self {
        let known = |(at, field): (usize, &Field)| match field.needs & !owned {
            0 => bin(at),
            _ => UNKNOWN,
        };
        let bins: Vec<u8> = fields.iter().enumerate().map(known).collect();
        let kind = |quantizer: &Quantizer| match quantizer.needs & !owned {
            0 => quantizer.kind(&bins),
            _ => KINDS as u8,
        };
        Self {
            owned,
            kinds: quantizers.iter().map(kind).collect(),
            bins,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Node {
    bins: u64,
    field: u32,
    /// Zero for a leaf.
    yes: u32,
    odds: f32,
    first_hint: u32,
    hints: u32,
    tree: u32,
}

struct Hint {
    quantizer: u32,
    /// Last comes no evidence, for a kind that is not known.
    evidence: [u8; KINDS + 1],
}

#[derive(Default)]
pub struct FlatForest {
    nodes: Vec<Node>,
    roots: Vec<u32>,
    hints: Vec<Hint>,
    shares: Vec<f32>,
    classes: usize,
    /// Where each node's `kinds` start, and last their count.
    first_kinds: Vec<u32>,
    kinds: Vec<[u16; KINDS]>,
}

impl FlatForest {
    pub fn new(trees: &[Tree], classes: usize) -> Self {
        let mut flat = Self {
            classes,
            first_kinds: vec![0],
            ..Self::default()
        };
        for (index, tree) in trees.iter().enumerate() {
            let root = flat.nodes.len() as u32;
            flat.roots.push(root);
            for node in tree {
                let mut own = Node {
                    tree: index as u32,
                    first_hint: flat.hints.len() as u32,
                    ..Node::default()
                };
                if let Some(fork) = &node.fork {
                    (own.bins, own.field) = (fork.split.bins, fork.split.field as u32);
                    (own.yes, own.odds) = (root + fork.yes as u32, fork.odds);
                    own.hints = fork.hints.len() as u32;
                    flat.hints.extend(fork.hints.iter().map(|hint| Hint {
                        quantizer: hint.quantizer as u32,
                        evidence: std::array::from_fn(|k| {
                            *hint.evidence.get(k).unwrap_or(&0) as u8
                        }),
                    }));
                }
                flat.nodes.push(own);
                flat.shares.extend(&node.shares);
                flat.kinds.extend(&node.kinds);
                flat.first_kinds.push(flat.kinds.len() as u32);
            }
        }
        flat
    }

    /// The nodes of these trees at which a case ends.
    pub fn ends(&self, view: &View, trees: TreeSet) -> Vec<Reach> {
        let asked = (self.roots.iter().enumerate()).filter(|root| trees >> root.0 & 1 == 1);
        let mut level: Vec<Reach> = Vec::with_capacity(512);
        level.extend(asked.map(|(_, &root)| (root, 1.0)));
        let mut ends = Vec::with_capacity(1024);
        let (mut next, mut open) = (Vec::with_capacity(512), Vec::with_capacity(256));
        let factors = &*FACTORS;
        while !level.is_empty() {
            let (mut ended, mut sent, mut opened) = (ends.len(), 0, 0);
            ends.resize(ended + level.len(), (0, 0.0));
            next.resize(2 * level.len(), (0, 0.0));
            open.resize(level.len(), (0, 0.0));
            for &(at, chance) in &level {
                let node = &self.nodes[at as usize];
                let bin = *view.bins.get(node.field as usize).unwrap_or(&UNKNOWN);
                let (forks, known) = (node.yes != 0, bin != UNKNOWN);
                let matters = chance >= NEGLIGIBLE;
                let no = !node.bins.wrapping_shr(bin.into()) as u32 & 1;
                (ends[ended], open[opened]) = ((at, chance), (at, chance));
                next[sent] = (node.yes + no, chance);
                sent += usize::from(forks & known);
                opened += usize::from(forks & !known & matters);
                ended += usize::from(!(forks & (known | matters)));
            }
            for &(at, chance) in &open[..opened] {
                let node = &self.nodes[at as usize];
                let (mut odds, mut rank) = (node.odds, 0);
                for hint in &self.hints[node.first_hint as usize..][..node.hints as usize] {
                    let kind = usize::from(view.kinds[hint.quantizer as usize]).min(KINDS);
                    odds *= factors[rank.min(factors.len() - 1)][usize::from(hint.evidence[kind])];
                    rank += usize::from(kind < KINDS);
                }
                let no = chance / (1.0 + odds);
                (next[sent], next[sent + 1]) = ((node.yes, no * odds), (node.yes + 1, no));
                sent += 2;
            }
            ends.truncate(ended);
            next.truncate(sent);
            std::mem::swap(&mut level, &mut next);
        }
        ends
    }

    #[inline]
    fn shares(&self, node: u32) -> &[f32] {
        &self.shares[node as usize * self.classes..][..self.classes]
    }

    /// Each label's share, summed over the trees.
    pub fn votes(&self, ends: &[Reach]) -> Vec<f64> {
        let vote = |label: usize| {
            let part = |&(node, chance): &Reach| chance * self.shares(node)[label];
            let (fours, rest) = ends.as_chunks::<4>();
            let four = |[a, b, c, d]: &[Reach; 4]| (part(a) + part(b)) + (part(c) + part(d));
            let parts = fours.iter().map(four).chain(rest.iter().map(part));
            parts.map(f64::from).sum()
        };
        (0..self.classes).map(vote).collect()
    }

    /// Label by label, for each source, the chance of that label together with each kind of record.
    #[inline(always)]
    pub fn foresee(&self, ends: &[Reach], trees: TreeSet, sources: &[usize]) -> Vec<[f32; KINDS]> {
        if sources.is_empty() {
            return Vec::new();
        }
        let mut joint = vec![[0.0; KINDS]; self.classes * sources.len()];
        let mut counts = vec![[0.0; KINDS]; sources.len()];
        let asked: [bool; TreeSet::BITS as usize] = std::array::from_fn(|at| trees >> at & 1 == 1);
        for &(node, chance) in ends {
            let at = node as usize;
            if !asked[self.nodes[at].tree as usize] {
                continue;
            }
            let kinds =
                &self.kinds[self.first_kinds[at] as usize..self.first_kinds[at + 1] as usize];
            let Some(first) = kinds.first() else { continue };
            let weight = chance / first.iter().map(|&n| u32::from(n)).sum::<u32>().max(1) as f32;
            for (counts, &source) in counts.iter_mut().zip(sources) {
                *counts = kinds[source].map(f32::from);
            }
            let by_label = joint.chunks_exact_mut(sources.len());
            for (joint, share) in by_label.zip(self.shares(node)) {
                let weight = weight * share;
                for (sum, count) in joint
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(counts.as_flattened())
                {
                    *sum += weight * count;
                }
            }
        }
        joint
    }
}
