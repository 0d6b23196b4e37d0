//! Takes many rows down a tree together, so that each fork is read once and not once a row.

use super::cases::Sources;
use super::forest::{HINT_WEIGHTS, NEGLIGIBLE, Tree};
use super::model::Model;
use super::quantize::KINDS;

/// A row's place among `Crowd::rows`, and the chance that it has come this way.
type Traveller = (u32, f32);

pub struct Crowd<'a> {
    pub model: &'a Model,
    /// Row by row, the bin of each field, and the kind under each sketch.
    pub bins: &'a [u8],
    pub kinds: &'a [u8],
    pub rows: &'a [u32],
    pub owned: Sources,
}

impl Crowd<'_> {
    /// For each row, the label shares summed over its `trees`, which have a bit each.
    pub fn shares(&self, trees: impl Fn(u32) -> u128) -> Vec<f32> {
        let mut sums = vec![0.0; self.rows.len() * self.model.classes()];
        let mut spare = Vec::new();
        for (index, tree) in self.model.trees.iter().enumerate() {
            let asked = |&at: &u32| trees(self.rows[at as usize]) >> index & 1 == 1;
            let start = (0..self.rows.len() as u32).filter(asked);
            let mut travellers: Vec<Traveller> = start.map(|at| (at, 1.0)).collect();
            self.descend(tree, 0, &mut travellers, &mut spare, &mut sums);
        }
        sums
    }

    /// As `View::descend` does for one case. `spare` lends buffers, to save allocating them.
    fn descend(
        &self,
        tree: &Tree,
        mut at: usize,
        here: &mut Vec<Traveller>,
        spare: &mut Vec<Vec<Traveller>>,
        sums: &mut [f32],
    ) {
        let (classes, width) = (self.model.classes(), self.model.sketches.len());
        let arrive = |sums: &mut [f32], shares: &[f32], (place, chance): Traveller| {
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
                for (hint, factors) in fork.known_hints(&self.model.sketches, self.owned) {
                    hints[known] = (
                        hint.sketch,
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
                    let odds = hints[..known]
                        .iter()
                        .fold(fork.odds, |odds, (sketch, factors)| {
                            odds * factors[usize::from(kinds[*sketch]) % KINDS]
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
