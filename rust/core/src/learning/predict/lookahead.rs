//! What the model would believe after one more check, for each kind of record that it might give.

use std::array::from_fn;
use std::sync::Arc;

use super::flat::{FlatForest, TreeSet, View};
use crate::learning::blend::Opinions;
use crate::learning::cases::{Sources, members};
use crate::learning::linear::Gaussian;
use crate::learning::maths::{quick_exp, quick_ln, vectorised};
use crate::learning::model::{LINEAR_FLOOR, Model, cheapest};
use crate::learning::quantize::KINDS;

/// A number for each kind of record.
pub type ByKind = [f32; KINDS];

const TINY: f32 = 1e-30;

/// The parts of a model that are asked: all of it, or those that never saw a row.
pub struct Parts<'a> {
    pub forest: &'a FlatForest,
    pub voting: TreeSet,
    pub foreseeing: TreeSet,
    pub gaussian: &'a Gaussian,
}

/// What buying one source would do, at a stake of one.
pub struct Prospect {
    pub source: usize,
    /// The expected drop in loss.
    pub saving: f64,
    /// The chance of each kind of record, and the expected loss after it over that before.
    pub shares: ByKind,
    pub risks: ByKind,
}

pub struct Outlook {
    /// The label of least expected loss as things stand, and that loss.
    pub label: usize,
    pub risk: f64,
    pub chances: Vec<f64>,
    pub offered: Sources,
    pub prospects: Vec<Prospect>,
    pub loss: Arc<[f64]>,
}

impl Model {
    /// `loss` has a row for each label that may be given. `wanted` is given the risk as things
    /// stand, and names the sources to look at: none can save more than that.
    pub(in crate::learning) fn look_ahead(
        &self,
        parts: &Parts,
        view: &View,
        wanted: impl Fn(f64) -> Sources,
        loss: &Arc<[f64]>,
    ) -> Outlook {
        let ends = parts.forest.ends(view, parts.voting);
        let linear = parts.gaussian.given(&self.axes, view, self.classes());
        let now = self.opinions_from(parts.forest.votes(&ends), linear.scores(), view.owned);
        let chances = self.blended(&now);
        let (label, risk) = cheapest(loss, &chances);
        let offered = wanted(risk);
        let sources = members(offered & !view.owned).filter(|&source| source < self.sources);
        let sources: Vec<usize> = sources.collect();
        let joint = vectorised(
            #[inline(always)]
            || parts.forest.foresee(&ends, parts.foreseeing, &sources),
        );
        // Penalties can be of any size, and single precision cannot.
        let unit = loss.iter().copied().fold(1e-300, f64::max);
        let penalties: Vec<f32> = loss.iter().map(|penalty| (penalty / unit) as f32).collect();
        let prospect = |(at, &source): (usize, &usize)| {
            let forest = joint[at..].iter().step_by(sources.len());
            let scores = linear.scores_after(&self.axes, &self.typical, source);
            let forest = forest.copied().collect();
            let after = vectorised(
                #[inline(always)]
                || self.after(&now, &chances, forest, scores),
            );
            let risk_of = |row: &[f32]| weighted(&after, row.iter().copied());
            let present = risk_of(&penalties[label * after.len()..][..after.len()]);
            let others = penalties.chunks(after.len()).map(risk_of);
            let least = others.fold(present, |a, b| from_fn(|k| a[k].min(b[k])));
            let shares = weighted(&after, std::iter::repeat(1.0));
            let saving: f32 = (0..KINDS).map(|k| present[k] - least[k]).sum();
            Prospect {
                source,
                saving: unit * f64::from(saving),
                risks: from_fn(|k| {
                    least[k] / shares[k].max(TINY) / ((risk / unit) as f32).max(TINY)
                }),
                shares,
            }
        };
        Outlook {
            label,
            risk,
            offered,
            prospects: sources.iter().enumerate().map(prospect).collect(),
            loss: Arc::clone(loss),
            chances,
        }
    }

    /// The chance of each label together with each kind, from what the forest and the linear model
    /// make of that pair.
    #[inline(always)]
    fn after(
        &self,
        now: &Opinions,
        chances: &[f64],
        mut forest: Vec<ByKind>,
        mut linear: Vec<ByKind>,
    ) -> Vec<ByKind> {
        let single = |&number: &f64| number as f32;
        for kinds in &mut forest {
            let all = kinds.iter().sum::<f32>().max(TINY);
            *kinds = kinds.map(|kind| kind / all);
        }
        let shares = weighted(&forest, chances.iter().map(single));
        let shares = shares.map(|share| if share < 1e-9 { 0.0 } else { share });
        linear
            .iter_mut()
            .for_each(|scores| *scores = quick_exp(*scores));
        let sums = weighted(&linear, self.prior.iter().map(single));
        let [by_forest, by_linear] = self.blend.weights(now.known).map(|weight| weight as f32);
        let (floor, mut top) = (self.floor as f32, [f32::MIN; KINDS]);
        for (label, (own, linear)) in forest.iter_mut().zip(&linear).enumerate() {
            let shift: ByKind = quick_ln(from_fn(|k| own[k] / shares[k].max(1e-9) + floor));
            let line: ByKind = quick_ln(from_fn(|k| {
                linear[k] / sums[k].max(TINY) + LINEAR_FLOOR as f32
            }));
            let base = self.log_prior[label] as f32 + by_forest * now.forest[label] as f32;
            *own = from_fn(|k| base + by_forest * shift[k] + by_linear * line[k]);
            top = from_fn(|k| top[k].max(own[k]));
        }
        for (label, own) in forest.iter_mut().enumerate() {
            let tilt = self.tilt.as_ref().map_or(1.0, |tilt| tilt[label] as f32);
            *own = quick_exp(from_fn(|k| own[k] - top[k])).map(|chance| chance * tilt);
        }
        let sums = weighted(&forest, std::iter::repeat(1.0));
        for (own, &chance) in forest.iter_mut().zip(chances) {
            *own = from_fn(|k| own[k] / sums[k].max(TINY) * shares[k]);
            // What is expected after a check must average to what is believed before it.
            let scale = chance as f32 / own.iter().sum::<f32>().max(TINY);
            *own = own.map(|joint| joint * scale);
        }
        forest
    }
}

#[inline(always)]
fn weighted(by_label: &[ByKind], weights: impl Iterator<Item = f32>) -> ByKind {
    let terms = by_label.iter().zip(weights);
    terms.fold([0.0; KINDS], |sum, (own, by)| {
        from_fn(|k| sum[k] + by * own[k])
    })
}
