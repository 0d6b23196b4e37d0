//! Takes many rows down a tree together, each in a lane of its own.
//!
//! Every row visits every node, most with a chance of zero. Keeping a list of those that really
//! come does less work, but cannot use vector instructions.

use std::array::from_fn;

use super::flat::TreeSet;
use crate::learning::cases::Sources;
use crate::learning::forest::{NEGLIGIBLE, Tree};
use crate::learning::model::Model;
use crate::learning::quantize::KINDS;

const BATCH_ROWS: usize = 2048;
/// So many rows' chances stay in the nearest cache.
const CHUNK_ROWS: usize = 384;
const LANES: usize = 8;
const TOGETHER: usize = 4;

type Chances = [f32; LANES];
type Codes = [u32; LANES];

pub struct RowBatch<'a> {
    pub model: &'a Model,
    /// Row by row, the bin of each field, and the kind under each quantizer.
    pub bins: &'a [u8],
    pub kinds: &'a [u8],
    pub rows: &'a [u32],
    pub owned: Sources,
}

impl Model {
    /// `chances` for each of `count` rows, equal but for rounding and several times quicker.
    pub fn all_chances(&self, values: &[f64], count: usize, owned: Sources) -> Vec<f64> {
        let of_row = |row: usize| &values[row * self.columns..];
        if count < LANES {
            let alone = |row| self.chances(of_row(row), owned);
            return (0..count).flat_map(alone).collect();
        }
        let scorer = self.gaussian.scorer(&self.axes, owned, self.classes());
        let mut chances = Vec::with_capacity(count * self.classes());
        for start in (0..count).step_by(BATCH_ROWS) {
            let rows: Vec<u32> = (0..BATCH_ROWS.min(count - start) as u32).collect();
            let read = |&row: &u32| self.read(of_row(start + row as usize));
            let (bins, kinds): (Vec<_>, Vec<_>) = rows.iter().map(read).unzip();
            let batch = RowBatch {
                model: self,
                bins: &bins.concat(),
                kinds: &kinds.concat(),
                rows: &rows,
                owned,
            };
            let shares = batch.shares(|_| TreeSet::MAX);
            for (shares, bins) in shares.chunks(self.classes()).zip(&bins) {
                let forest = shares.iter().map(|&share| f64::from(share)).collect();
                let linear = scorer.scores(&self.axes, bins);
                chances.extend(self.blended(&self.opinions_from(forest, linear, owned)));
            }
        }
        chances
    }
}

/// Buffers for one chunk of rows and one tree, each a run of `width` blocks of lanes.
#[derive(Default)]
struct Lanes {
    width: usize,
    /// The bins of each field, then the kinds of each quantizer. They are filled when first read.
    codes: Vec<Codes>,
    filled: Vec<bool>,
    /// The chances of coming to each node that still waits.
    chances: Vec<Chances>,
    odds: Vec<Chances>,
    arrivals: Arrivals,
}

impl RowBatch<'_> {
    /// For each row, the label shares summed over its `trees`.
    pub fn shares(&self, trees: impl Fn(u32) -> TreeSet) -> Vec<f32> {
        let classes = self.model.classes();
        let (mut sums, mut lanes) = (vec![0.0; self.rows.len() * classes], Lanes::default());
        let trees: Vec<TreeSet> = self.rows.iter().map(|&row| trees(row)).collect();
        let mut places = vec![0; self.rows.len()];
        for (index, tree) in self.model.trees.iter().enumerate() {
            let mut asked = 0;
            for (at, own) in trees.iter().enumerate() {
                places[asked] = at;
                asked += (own >> index & 1) as usize;
            }
            for places in places[..asked].chunks(CHUNK_ROWS) {
                let rows: Vec<usize> = places.iter().map(|&at| self.rows[at] as usize).collect();
                self.vote(tree, &rows, &mut lanes);
                for (label, votes) in lanes.arrivals.votes.chunks(lanes.width).enumerate() {
                    for (&at, vote) in places.iter().zip(votes.as_flattened()) {
                        sums[at * classes + label] += vote;
                    }
                }
            }
        }
        sums
    }

    /// Both ways do the same arithmetic, and give the same bits.
    fn vote(&self, tree: &Tree, rows: &[usize], lanes: &mut Lanes) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { self.vote_by_avx2(tree, rows, lanes) };
        }
        self.descend(tree, rows, lanes, look_up);
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn vote_by_avx2(&self, tree: &Tree, rows: &[usize], lanes: &mut Lanes) {
        use std::arch::x86_64::{__m256, __m256i, _mm256_permutevar8x32_ps as permute};
        use std::mem::transmute;
        // SAFETY: these are all eight lanes of plain numbers.
        self.descend(tree, rows, lanes, |factors, kinds| unsafe {
            let factors = transmute::<[f32; KINDS], __m256>(factors);
            transmute::<__m256, Chances>(permute(factors, transmute::<Codes, __m256i>(kinds)))
        });
    }

    /// As `FlatForest::ends` does for one case. It leaves each label's share in the votes.
    #[inline(always)]
    fn descend(
        &self,
        tree: &Tree,
        rows: &[usize],
        lanes: &mut Lanes,
        look_up: impl Fn([f32; KINDS], Codes) -> Chances,
    ) {
        let (model, width) = (self.model, rows.len().div_ceil(LANES));
        self.start(rows, lanes);
        let mut waiting = vec![0];
        while let Some(at) = waiting.pop() {
            let (node, start) = (&tree[at], waiting.len() * width);
            let Some(fork) = &node.fork else {
                lanes
                    .arrivals
                    .add(&node.shares, &lanes.chances[start..][..width]);
                continue;
            };
            if lanes.chances.len() < start + 2 * width {
                lanes.chances.resize(start + 2 * width, [0.0; LANES]);
            }
            let is_known = model.fields[fork.split.field].needs & !self.owned == 0;
            if is_known {
                self.fill(fork.split.field, rows, lanes);
            } else {
                lanes.odds.fill([fork.odds; LANES]);
                for (hint, factors) in fork.known_hints(&model.quantizers, self.owned) {
                    let column = model.fields.len() + hint.quantizer;
                    self.fill(column, rows, lanes);
                    let factors = from_fn(|kind| factors[hint.evidence[kind] as u8 as usize]);
                    for (odds, &kinds) in lanes.odds.iter_mut().zip(&lanes.codes[column * width..])
                    {
                        let by = look_up(factors, kinds);
                        *odds = from_fn(|lane| odds[lane] * by[lane]);
                    }
                }
            }
            let (noes, yeses) = lanes.chances[start..][..2 * width].split_at_mut(width);
            let (noes, yeses) = (noes.as_flattened_mut(), yeses.as_flattened_mut());
            let (mut any_no, mut any_yes, mut any_stop) = (0, 0, 0);
            if is_known {
                let (low, high) = (fork.split.bins as u32, (fork.split.bins >> 32) as u32);
                let bins = lanes.codes[fork.split.field * width..].as_flattened();
                for ((no, yes), &bin) in noes.iter_mut().zip(yeses).zip(bins) {
                    let holds = (if bin < 32 { low } else { high }).wrapping_shr(bin) & 1 == 1;
                    (*yes, *no) = if holds { (*no, 0.0) } else { (0.0, *no) };
                    (any_no, any_yes) = (any_no | no.to_bits(), any_yes | yes.to_bits());
                }
            } else {
                // The odds give way to the chances of the rows that stop here.
                for ((no, yes), odds) in noes
                    .iter_mut()
                    .zip(yeses)
                    .zip(lanes.odds.as_flattened_mut())
                {
                    let stops = if *no < NEGLIGIBLE { *no } else { 0.0 };
                    *no = (*no - stops) / (1.0 + *odds);
                    (*yes, *odds) = (*no * *odds, stops);
                    (any_no, any_stop) = (any_no | no.to_bits(), any_stop | stops.to_bits());
                }
                any_yes = any_no;
            }
            if any_stop != 0 {
                lanes.arrivals.add(&node.shares, &lanes.odds);
            }
            if any_no != 0 {
                waiting.push(fork.yes + 1);
            } else {
                (lanes.chances).copy_within(start + width..start + 2 * width, start);
            }
            if any_yes != 0 {
                waiting.push(fork.yes);
            }
        }
        lanes.arrivals.count();
    }

    fn start(&self, rows: &[usize], lanes: &mut Lanes) {
        let (model, width) = (self.model, rows.len().div_ceil(LANES));
        let columns = model.fields.len() + model.quantizers.len();
        lanes.width = width;
        lanes
            .codes
            .resize(lanes.codes.len().max(columns * width), [0; LANES]);
        lanes.filled = vec![false; columns];
        lanes
            .chances
            .resize(lanes.chances.len().max(width), [0.0; LANES]);
        lanes.chances[width - 1] = [0.0; LANES];
        lanes.chances.as_flattened_mut()[..rows.len()].fill(1.0);
        lanes.odds.resize(width, [0.0; LANES]);
        lanes.arrivals.clear(model.classes(), width);
    }

    #[inline]
    fn fill(&self, column: usize, rows: &[usize], lanes: &mut Lanes) {
        if std::mem::replace(&mut lanes.filled[column], true) {
            return;
        }
        let (cells, stride) = match column.checked_sub(self.model.fields.len()) {
            None => (&self.bins[column..], self.model.fields.len()),
            Some(quantizer) => (&self.kinds[quantizer..], self.model.quantizers.len()),
        };
        let codes = lanes.codes[column * lanes.width..].as_flattened_mut();
        for (code, row) in codes.iter_mut().zip(rows) {
            *code = cells[row * stride].into();
        }
    }
}

#[inline(always)]
fn look_up(factors: [f32; KINDS], kinds: Codes) -> Chances {
    kinds.map(|kind| factors[kind as usize % KINDS])
}

/// The nodes at which rows end. Counting several at once saves reading and writing the votes.
#[derive(Default)]
struct Arrivals {
    votes: Vec<Chances>,
    waiting: usize,
    shares: Vec<[f32; TOGETHER]>,
    chances: Vec<[Chances; TOGETHER]>,
}

impl Arrivals {
    fn clear(&mut self, classes: usize, width: usize) {
        self.votes.clear();
        self.votes.resize(classes * width, [0.0; LANES]);
        self.shares.resize(classes, [0.0; TOGETHER]);
        self.chances.resize(width, [[0.0; LANES]; TOGETHER]);
    }

    #[inline(always)]
    fn add(&mut self, shares: &[f32], chances: &[Chances]) {
        let at = self.waiting % TOGETHER;
        for (held, &share) in self.shares.iter_mut().zip(shares) {
            held[at] = share;
        }
        for (held, &chances) in self.chances.iter_mut().zip(chances) {
            held[at] = chances;
        }
        self.waiting = at + 1;
        if self.waiting == TOGETHER {
            self.count();
        }
    }

    #[inline(always)]
    fn count(&mut self) {
        let by_label = self.votes.chunks_exact_mut(self.chances.len());
        for (votes, shares) in by_label.zip(&mut self.shares) {
            let [p, q, r, s] = std::mem::take(shares);
            for (votes, &[a, b, c, d]) in votes.iter_mut().zip(&self.chances) {
                let before = *votes;
                *votes = from_fn(|l| before[l] + ((p * a[l] + q * b[l]) + (r * c[l] + s * d[l])));
                // Keeps the compiler to vectors of lanes, and from making them of rounds.
                std::hint::black_box(());
            }
        }
        self.waiting = 0;
    }
}
