//! Takes many rows down a tree together, so that each fork is read once and not once a row.

use super::cases::Sources;
use super::forest::{HINT_WEIGHTS, NEGLIGIBLE, Tree};
use super::model::Model;
use super::quantize::KINDS;

const BATCH_ROWS: usize = 2048;

/// A row's place among `RowBatch::rows`, and the chance that it has come this way.
type Reach = (u32, f32);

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
        let scorer = self.scorer(owned);
        let mut chances = Vec::with_capacity(count * self.classes());
        for start in (0..count).step_by(BATCH_ROWS) {
            let rows: Vec<u32> = (0..BATCH_ROWS.min(count - start) as u32).collect();
            let read = |&row: &u32| self.read(&values[(start + row as usize) * self.columns..]);
            let (bins, kinds): (Vec<_>, Vec<_>) = rows.iter().map(read).unzip();
            let batch = RowBatch {
                model: self,
                bins: &bins.concat(),
                kinds: &kinds.concat(),
                rows: &rows,
                owned,
            };
            for (shares, bins) in batch
                .shares(|_| u128::MAX)
                .chunks(self.classes())
                .zip(&bins)
            {
                let forest = shares.iter().map(|&share| f64::from(share)).collect();
                chances.extend(self.blended(&self.opinions_from(forest, bins, owned, &scorer)));
            }
        }
        chances
    }
}

impl RowBatch<'_> {
    /// For each row, the label shares summed over its `trees`, which have a bit each.
    pub fn shares(&self, trees: impl Fn(u32) -> u128) -> Vec<f32> {
        let mut sums = vec![0.0; self.rows.len() * self.model.classes()];
        let mut spare = Vec::new();
        for (index, tree) in self.model.trees.iter().enumerate() {
            let asked = |&at: &u32| trees(self.rows[at as usize]) >> index & 1 == 1;
            let start = (0..self.rows.len() as u32).filter(asked);
            let mut reached: Vec<Reach> = start.map(|at| (at, 1.0)).collect();
            self.descend(tree, 0, &mut reached, &mut spare, &mut sums);
        }
        sums
    }

    /// As `View::descend` does for one case. `spare` lends buffers, to save allocating them.
    fn descend(
        &self,
        tree: &Tree,
        mut at: usize,
        here: &mut Vec<Reach>,
        spare: &mut Vec<Vec<Reach>>,
        sums: &mut [f32],
    ) {
        let (classes, width) = (self.model.classes(), self.model.quantizers.len());
        let arrive = |sums: &mut [f32], shares: &[f32], (place, chance): Reach| {
            let own = &mut sums[place as usize * classes..][..classes];
            own.iter_mut()
                .zip(shares)
                .for_each(|(sum, share)| *sum += chance * share);
        };
        let mut yes = spare.pop().unwrap_or_default();
        while !here.is_empty() {
            let node = &tree[at];
            let Some(fork) = &node.fork else {
                here.iter().for_each(|&one| arrive(sums, &node.shares, one));
                break;
            };
            yes.resize(here.len(), (0, 0.0));
            let (mut yeses, mut noes) = (0, 0);
            if self.model.fields[fork.split.field].needs & !self.owned == 0 {
                for index in 0..here.len() {
                    let one = here[index];
                    let row = self.rows[one.0 as usize] as usize;
                    let holds = fork
                        .split
                        .holds(&self.bins[row * self.model.fields.len()..]);
                    (yes[yeses], here[noes]) = (one, one);
                    yeses += usize::from(holds);
                    noes += usize::from(!holds);
                }
            } else {
                let mut hints = [(0, [1.0; KINDS]); HINT_WEIGHTS.len()];
                let mut known = 0;
                for (hint, factors) in fork.known_hints(&self.model.quantizers, self.owned) {
                    hints[known] = (
                        hint.quantizer,
                        hint.evidence.map(|e| factors[e as u8 as usize]),
                    );
                    known += 1;
                }
                for index in 0..here.len() {
                    let (place, chance) = here[index];
                    if f64::from(chance) < NEGLIGIBLE {
                        arrive(sums, &node.shares, (place, chance));
                        continue;
                    }
                    let kinds = &self.kinds[self.rows[place as usize] as usize * width..][..width];
                    let odds =
                        hints[..known]
                            .iter()
                            .fold(fork.odds, |odds, (quantizer, factors)| {
                                odds * factors[usize::from(kinds[*quantizer]) % KINDS]
                            });
                    let no = chance / (1.0 + odds);
                    (yes[noes], here[noes]) = ((place, no * odds), (place, no));
                    noes += 1;
                }
                yeses = noes;
            }
            yes.truncate(yeses);
            here.truncate(noes);
            self.descend(tree, fork.yes, &mut yes, spare, sums);
            at = fork.yes + 1;
        }
        spare.push(yes);
    }
}
