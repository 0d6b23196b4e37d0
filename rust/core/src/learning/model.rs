//! The chance of each label from any set of sources, and what one more source would save.

use std::sync::Arc;

use super::blend::{Blend, Opinions};
use super::cases::{Field, Sources};
use super::forest::Tree;
use super::linear::{Axis, Gaussian, as_evidence};
use super::maths::{dot, least, ln, normalise};
use super::predict::flat::{FlatForest, TreeSet, View};
use super::predict::lookahead::{Outlook, Parts, Prospect};
use super::predict::memo::Memo;
use super::quantize::{KINDS, Quantizer};

pub(super) const LINEAR_FLOOR: f64 = 1e-3;
/// Savings are worked out in single precision, and so can pass the risk by a hair.
const ROUNDED_UP: f64 = 1.001;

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
    /// These two repeat the prior and the trees, in the form that is quickest to ask.
    pub(super) log_prior: Vec<f64>,
    pub(super) flat: FlatForest,
    pub(super) known_chances: Memo<Vec<f64>>,
    pub(super) known_outlooks: Memo<Outlook>,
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
        let view = self.view(values, owned);
        let work_out = || {
            if let Some(outlook) = self.known_outlooks.known(&view) {
                return outlook.chances.clone();
            }
            let votes = self.flat.votes(&self.flat.ends(&view, TreeSet::MAX));
            let linear = self.gaussian.given(&self.axes, &view, self.classes());
            self.blended(&self.opinions_from(votes, linear.scores(), owned))
        };
        let bytes = size_of_val(&self.prior[..]);
        (self.known_chances.get(&view, bytes, |_| true, work_out)).to_vec()
    }

    /// For each source, the expected drop in loss from buying it and no other. It is left at zero
    /// where the whole loss is less than the source's price, which is for a stake of one.
    pub fn savings(
        &self,
        values: &[f64],
        owned: Sources,
        prices: &[f64],
        loss: &[f64],
    ) -> Vec<f64> {
        let wanted = |risk: f64| {
            let cheap = prices
                .iter()
                .enumerate()
                .filter(|p| *p.1 <= ROUNDED_UP * risk);
            cheap.fold(0, |set, (source, _)| set | 1 << source)
        };
        let outlook = self.outlook(&self.view(values, owned), wanted, &loss.into());
        let (mut savings, offered) = (vec![0.0; self.sources], wanted(outlook.risk));
        for prospect in &outlook.prospects {
            if offered >> prospect.source & 1 == 1 {
                savings[prospect.source] = prospect.saving;
            }
        }
        savings
    }

    /// It may hold more sources than were `wanted`.
    pub(super) fn outlook(
        &self,
        view: &View,
        wanted: impl Fn(f64) -> Sources,
        loss: &Arc<[f64]>,
    ) -> Arc<Outlook> {
        let parts = Parts {
            forest: &self.flat,
            voting: TreeSet::MAX,
            foreseeing: TreeSet::MAX,
            gaussian: &self.gaussian,
        };
        let bytes = self.sources * size_of::<Prospect>() + size_of_val(&**loss);
        let serves =
            |known: &Outlook| wanted(known.risk) & !known.offered == 0 && known.loss == *loss;
        let work_out = || self.look_ahead(&parts, view, &wanted, loss);
        self.known_outlooks.get(view, bytes, serves, work_out)
    }

    pub(super) fn read(&self, values: &[f64]) -> (Vec<u8>, Vec<u8>) {
        let bins: Vec<u8> = self.fields.iter().map(|f| f.bin(|c| values[c])).collect();
        let kinds = self.quantizers.iter().map(|s| s.kind(&bins)).collect();
        (bins, kinds)
    }

    pub(super) fn view(&self, values: &[f64], owned: Sources) -> View {
        let bin = |field: usize| self.fields[field].bin(|column| values[column]);
        View::new(&self.fields, &self.quantizers, owned, bin)
    }

    /// `forest` is each label's share, summed over some of the trees; `linear` its log-likelihood.
    pub(super) fn opinions_from(
        &self,
        mut forest: Vec<f64>,
        mut linear: Vec<f64>,
        owned: Sources,
    ) -> Opinions {
        for (sum, prior) in forest.iter_mut().zip(&self.prior) {
            *sum += prior * 1e-9;
        }
        normalise(&mut forest);
        for (chance, prior) in forest.iter_mut().zip(&self.prior) {
            *chance = ln(*chance / prior + self.floor);
        }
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
        self.blend.chances(&self.log_prior, opinions, &mut chances);
        if let Some(tilt) = &self.tilt {
            chances
                .iter_mut()
                .zip(tilt)
                .for_each(|(chance, by)| *chance *= by);
            normalise(&mut chances);
        }
        chances
    }
}
