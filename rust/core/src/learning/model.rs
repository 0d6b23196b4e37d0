//! The chance of each label from any set of sources, and what one more source would save.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::blend::{Blend, Opinions};
use super::cases::{Field, Sources, members};
use super::forest::{Tree, View};
use super::linear::{Axis, Gaussian, Scorer, as_evidence};
use super::maths::{dot, least, ln, normalise};
use super::quantize::{KINDS, Quantizer};

/// The cache of scorers is emptied when it holds about this many weights.
const CACHED_WEIGHTS: usize = 1 << 21;
const LINEAR_FLOOR: f64 = 1e-3;

pub struct Model {
    pub(super) columns: usize,
    pub(super) sources: usize,
    pub(super) fields: Vec<Field>,
    pub(super) prior: Vec<f64>,
    /// With weighted rows, what each label's chance in the sample is multiplied by.
    pub(super) tilt: Option<Vec<f64>>,
    /// No label is thought rarer than this share of its prior.
    pub(super) floor: f64,
    pub(super) quantizers: Vec<Quantizer>,
    pub(super) trees: Vec<Tree>,
    pub(super) axes: Vec<Axis>,
    /// For each axis, its mean within each kind of its source's record.
    pub(super) typical: Vec<[f64; KINDS]>,
    pub(super) gaussian: Gaussian,
    pub(super) blend: Blend,
    pub(super) scorers: Mutex<HashMap<Sources, Arc<Scorer>>>,
}

/// The label of least expected loss, and that loss. `loss` has a row for each label.
pub fn cheapest(loss: &[f64], chances: &[f64]) -> (usize, f64) {
    let risks = loss.chunks(chances.len()).map(|row| dot(row, chances));
    least(risks.enumerate(), |risk| risk.1).unwrap_or((0, 0.0))
}

impl Model {
    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn classes(&self) -> usize {
        self.prior.len()
    }

    pub fn sources(&self) -> usize {
        self.sources
    }

    /// Each label's chance. Values of sources that are not `owned` have no effect.
    pub fn chances(&self, values: &[f64], owned: Sources) -> Vec<f64> {
        let (bins, kinds) = self.read(values);
        let view = self.view(&bins, &kinds, owned);
        self.blended(&self.opinions(&view))
    }

    /// For each source, the expected drop in loss from buying it and no other; zero unless `offered`.
    pub fn savings(
        &self,
        values: &[f64],
        owned: Sources,
        offered: Sources,
        loss: &[f64],
    ) -> Vec<f64> {
        let (bins, kinds) = self.read(values);
        let view = self.view(&bins, &kinds, owned);
        let now = self.opinions(&view);
        let chances = self.blended(&now);
        let classes = self.classes();
        let present = &loss[cheapest(loss, &chances).0 * classes..][..classes];
        let mut savings = vec![0.0; self.sources];
        let offered: Vec<usize> = members(offered & !owned)
            .filter(|&s| s < self.sources)
            .collect();
        let foreseen = self.foresee(&view, &offered);
        for (&source, joint) in offered.iter().zip(foreseen.chunks(classes)) {
            let scorer = self.scorer(owned | 1 << source);
            let by_label: Vec<f64> = joint.iter().map(|kinds| kinds.iter().sum()).collect();
            let mut after = Vec::new();
            for kind in 0..KINDS {
                let given = |(kinds, all): (&[f64; KINDS], &f64)| kinds[kind] / all.max(1e-300);
                let likelihoods: Vec<f64> = joint.iter().zip(&by_label).map(given).collect();
                let share = dot(&likelihoods, &chances);
                if share < 1e-9 {
                    continue;
                }
                let shift = likelihoods.iter().map(|l| ln(l / share + self.floor));
                let mut then = Opinions {
                    forest: now.forest.iter().zip(shift).map(|(a, b)| a + b).collect(),
                    linear: vec![0.0; classes],
                    known: now.known,
                };
                let point = |axis: usize| match self.axes[axis].needs & !owned {
                    0 => self.axes[axis].at(&bins),
                    _ => self.typical[axis][kind],
                };
                scorer.score(point, &mut then.linear);
                as_evidence(&mut then.linear, &self.prior, LINEAR_FLOOR);
                after.push((share, self.blended(&then)));
            }
            // What is expected after a check must average to what is believed before it.
            let mean = |label: usize| after.iter().map(|(s, then)| s * then[label]).sum::<f64>();
            let scales: Vec<f64> = (0..classes)
                .map(|k| chances[k] / mean(k).max(1e-300))
                .collect();
            for (share, then) in &mut after {
                then.iter_mut()
                    .zip(&scales)
                    .for_each(|(chance, scale)| *chance *= scale);
                savings[source] += *share * (dot(present, then) - cheapest(loss, then).1);
            }
        }
        savings
    }

    /// For each source and label, the chance of that label together with each kind of record.
    fn foresee(&self, view: &View, sources: &[usize]) -> Vec<[f64; KINDS]> {
        let classes = self.classes();
        let mut joint = vec![[0.0; KINDS]; sources.len() * classes];
        let foresees = |tree: &&Tree| tree.last().is_some_and(|leaf| !leaf.kinds.is_empty());
        for tree in self.trees.iter().take_while(foresees) {
            view.descend(tree, 0, 1.0, &mut |node, chance| {
                let Some(first) = node.kinds.first() else {
                    return;
                };
                let weight = chance / first.iter().map(|&n| f64::from(n)).sum::<f64>().max(1.0);
                for (&source, joint) in sources.iter().zip(joint.chunks_mut(classes)) {
                    let counts = node.kinds[source].map(f64::from);
                    for (joint, &share) in joint.iter_mut().zip(&node.shares) {
                        let weight = weight * f64::from(share);
                        (0..KINDS).for_each(|kind| joint[kind] += weight * counts[kind]);
                    }
                }
            });
        }
        joint
    }

    pub(super) fn read(&self, values: &[f64]) -> (Vec<u8>, Vec<u8>) {
        let bins: Vec<u8> = self.fields.iter().map(|f| f.bin(|c| values[c])).collect();
        let kinds = self.quantizers.iter().map(|s| s.kind(&bins)).collect();
        (bins, kinds)
    }

    fn view<'a>(&'a self, bins: &'a [u8], kinds: &'a [u8], owned: Sources) -> View<'a> {
        View {
            fields: &self.fields,
            quantizers: &self.quantizers,
            bins,
            kinds,
            owned,
        }
    }

    fn opinions(&self, view: &View) -> Opinions {
        let mut forest = vec![0.0; self.classes()];
        for tree in &self.trees {
            view.descend(tree, 0, 1.0, &mut |node, chance| {
                for (sum, &share) in forest.iter_mut().zip(&node.shares) {
                    *sum += chance * f64::from(share);
                }
            });
        }
        self.opinions_from(forest, view.bins, view.owned, &self.scorer(view.owned))
    }

    /// `forest` is each label's share, summed over some of the trees.
    pub(super) fn opinions_from(
        &self,
        mut forest: Vec<f64>,
        bins: &[u8],
        owned: Sources,
        scorer: &Scorer,
    ) -> Opinions {
        for (sum, prior) in forest.iter_mut().zip(&self.prior) {
            *sum += prior * 1e-9;
        }
        normalise(&mut forest);
        for (chance, prior) in forest.iter_mut().zip(&self.prior) {
            *chance = ln(*chance / prior + self.floor);
        }
        let mut linear = vec![0.0; self.classes()];
        scorer.score(|axis| self.axes[axis].at(bins), &mut linear);
        as_evidence(&mut linear, &self.prior, LINEAR_FLOOR);
        let known = f64::from(owned.count_ones()) / self.sources.max(1) as f64;
        Opinions {
            forest,
            linear,
            known: known.min(1.0),
        }
    }

    pub(super) fn blended(&self, opinions: &Opinions) -> Vec<f64> {
        let mut chances = vec![0.0; self.classes()];
        self.blend.chances(&self.prior, opinions, &mut chances);
        if let Some(tilt) = &self.tilt {
            chances
                .iter_mut()
                .zip(tilt)
                .for_each(|(chance, by)| *chance *= by);
            normalise(&mut chances);
        }
        chances
    }

    pub(super) fn scorer(&self, owned: Sources) -> Arc<Scorer> {
        let cache = || self.scorers.lock().expect("nothing fails under the lock");
        if let Some(scorer) = cache().get(&owned) {
            return Arc::clone(scorer);
        }
        let scorer = Arc::new(self.gaussian.scorer(&self.axes, owned, self.classes()));
        let mut cache = cache();
        if cache.len() * (self.axes.len() + 8) * (self.classes() + 1) > CACHED_WEIGHTS {
            cache.clear();
        }
        cache.insert(owned, Arc::clone(&scorer));
        scorer
    }
}
