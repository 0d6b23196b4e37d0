//! A model as a flat list of numbers. Saved plans hold this, so a change needs a new plan version.

use std::ops::RangeInclusive;

use super::blend::{Blend, MOST_WEIGHT};
use super::cases::{Field, Formula, MAX_BINS, MAX_SOURCES, Sources, Split, members};
use super::forest::{Fork, Hint, Node, Tree};
use super::linear::{Axis, Gaussian};
use super::maths::ln;
use super::model::Model;
use super::predict::flat::{FlatForest, TreeSet};
use super::quantize::{KINDS, Quantizer};

const MAX_NODES: usize = 2048;

// Each range is far wider than a fit gives, and narrow enough that asking the model cannot overflow.
type Range = RangeInclusive<f64>;
const SHARE: Range = 0.0..=1.001;
const PRIOR: Range = 1e-12..=1.0;
const ODDS: Range = 0.0..=1e24;
const TILT: Range = 1e-300..=1e12;
/// Axes have a variance of one.
const STANDARD: Range = -1e9..=1e9;
const BLEND: Range = -1e-9..=MOST_WEIGHT + 1e-9;

#[derive(Default)]
struct Writer(Vec<f64>);

impl Writer {
    fn whole(&mut self, number: usize) {
        self.0.push(number as f64);
    }

    fn all<T: Copy + Into<f64>>(&mut self, numbers: &[T]) {
        self.0.extend(numbers.iter().map(|&number| number.into()));
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.whole(items.len());
        items.iter().for_each(|item| write(self, item));
    }

    fn sources(&mut self, set: Sources) {
        self.list(&members(set).collect::<Vec<_>>(), |out, &s| out.whole(s));
    }

    fn split(&mut self, split: Split) {
        self.whole(split.field);
        self.all(&[(split.bins >> 32) as u32, split.bins as u32]);
    }

    fn field(&mut self, field: &Field) {
        self.whole(match field.formula {
            Formula::Plain(_) => 0,
            Formula::Difference(..) => 1,
            Formula::Ratio(..) => 2,
        });
        self.all(&field.formula.columns().map(|column| column as f64));
        self.sources(field.needs);
        self.whole(field.categories);
        self.list(&field.cuts, |out, &cut| out.all(&[cut]));
    }

    fn node(&mut self, node: &Node) {
        self.all(&node.shares);
        self.list(&node.kinds, |out, counts| out.all(counts));
        self.list(node.fork.as_slice(), |out, fork| {
            out.split(fork.split);
            out.whole(fork.yes);
            out.all(&[f64::from(fork.odds)]);
            out.list(&fork.hints, |out, hint| {
                out.whole(hint.quantizer);
                out.all(&hint.evidence);
            });
        });
    }
}

/// Every index is checked as it is read, so whatever reads without fault is safe to ask.
struct Reader<'a>(&'a [f64]);

impl Reader<'_> {
    fn all(&mut self, count: usize) -> Option<Vec<f64>> {
        let (taken, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        taken.iter().all(|n| n.is_finite()).then(|| taken.to_vec())
    }

    fn array<const N: usize>(&mut self) -> Option<[f64; N]> {
        self.all(N)?.try_into().ok()
    }

    fn within(&mut self, count: usize, range: Range) -> Option<Vec<f64>> {
        self.all(count)
            .filter(|all| all.iter().all(|number| range.contains(number)))
    }

    fn array_within<const N: usize>(&mut self, range: Range) -> Option<[f64; N]> {
        self.within(N, range)?.try_into().ok()
    }

    fn below(&mut self, end: usize) -> Option<usize> {
        let [number] = self.array()?;
        (number >= 0.0 && number < end as f64).then_some(number as usize)
    }

    fn list<T>(
        &mut self,
        most: usize,
        mut read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        (0..self.below(most.min(self.0.len()) + 1)?)
            .map(|_| read(self))
            .collect()
    }

    fn sources(&mut self) -> Option<Sources> {
        let sources = self.list(MAX_SOURCES, |from| from.below(MAX_SOURCES))?;
        Some(sources.iter().fold(0, |set, source| set | 1 << source))
    }

    fn split(&mut self, fields: usize) -> Option<Split> {
        let (field, [high, low]) = (
            self.below(fields)?,
            self.array_within(0.0..=u32::MAX.into())?,
        );
        let bins = (high as u64) << 32 | low as u64;
        Some(Split { field, bins })
    }

    fn field(&mut self, columns: usize) -> Option<Field> {
        Some(Field {
            formula: match (self.below(3)?, self.below(columns)?, self.below(columns)?) {
                (0, a, _) => Formula::Plain(a),
                (1, a, b) => Formula::Difference(a, b),
                (_, a, b) => Formula::Ratio(a, b),
            },
            needs: self.sources()?,
            categories: self.below(MAX_BINS)?,
            cuts: self.list(MAX_BINS - 2, |from| Some(from.array::<1>()?[0]))?,
        })
    }

    fn tree(&mut self, classes: usize, fields: usize, quantizers: usize) -> Option<Tree> {
        let hint = |from: &mut Self| {
            let quantizer = from.below(quantizers)?;
            let evidence = from.array_within(-128.0..=127.0)?.map(|e| e as i8);
            Some(Hint {
                quantizer,
                evidence,
            })
        };
        let fork = |from: &mut Self| {
            Some(Fork {
                split: from.split(fields)?,
                yes: from.below(MAX_NODES)?,
                odds: from.array_within::<1>(ODDS)?[0] as f32,
                hints: from.list(quantizers, hint)?,
            })
        };
        let tree = self.list(MAX_NODES, |from| {
            Some(Node {
                shares: from
                    .within(classes, SHARE)?
                    .iter()
                    .map(|&s| s as f32)
                    .collect(),
                kinds: from.list(quantizers, |from| {
                    Some(from.array_within(0.0..=u16::MAX.into())?.map(|n| n as u16))
                })?,
                fork: from.list(1, fork)?.pop(),
            })
        })?;
        let sound = |(at, node): (usize, &Node)| {
            let leads_on = |fork: &Fork| at < fork.yes && fork.yes + 1 < tree.len();
            node.fork.as_ref().is_none_or(leads_on) && [0, quantizers].contains(&node.kinds.len())
        };
        (!tree.is_empty() && tree.iter().enumerate().all(sound)).then_some(tree)
    }
}

impl Model {
    pub fn to_numbers(&self) -> Vec<f64> {
        let mut out = Writer::default();
        out.whole(self.columns);
        out.whole(self.sources);
        out.list(&self.prior, |out, &share| out.all(&[share]));
        out.list(&self.fields, Writer::field);
        out.list(&self.quantizers, |out, quantizer| {
            out.sources(quantizer.needs);
            out.list(&quantizer.steps, |out, &(from, split)| {
                out.whole(from);
                out.split(split);
            });
        });
        out.list(&self.axes, |out, axis| {
            out.whole(axis.field);
            out.all(&axis.by_bin);
        });
        out.all(&[self.floor]);
        out.list(&self.trees, |out, tree| out.list(tree, Writer::node));
        out.all(self.typical.as_flattened());
        out.all(&self.gaussian.means);
        out.all(&self.gaussian.covariance);
        out.all(&self.blend.0);
        out.all(self.tilt.as_deref().unwrap_or_default());
        out.0
    }

    /// None unless the numbers are a whole model.
    pub fn from_numbers(numbers: &[f64]) -> Option<Self> {
        let from = &mut Reader(numbers);
        let any = usize::MAX;
        let (columns, sources) = (from.below(any)?, from.below(MAX_SOURCES + 1)?);
        let prior = from.list(any, |from| Some(from.array_within::<1>(PRIOR)?[0]))?;
        let fields = from.list(any, |from| from.field(columns))?;
        let quantizers = from.list(any, |from| {
            let step = |from: &mut Reader| Some((from.below(KINDS)?, from.split(fields.len())?));
            let (needs, steps) = (from.sources()?, from.list(KINDS - 1, step)?);
            Some(Quantizer { needs, steps })
        })?;
        let axes = from.list(any, |from| {
            let field = from.below(fields.len())?;
            let (needs, by_bin) = (
                fields[field].needs,
                from.within(fields[field].bins(), STANDARD)?,
            );
            Some(Axis {
                field,
                needs,
                by_bin,
            })
        })?;
        let [floor] = from.array_within(PRIOR)?;
        let trees = from.list(TreeSet::BITS as usize, |from| {
            from.tree(prior.len(), fields.len(), quantizers.len())
        })?;
        let typical = axes.iter().map(|_| from.array_within(STANDARD));
        let model = Self {
            typical: typical.collect::<Option<_>>()?,
            gaussian: Gaussian {
                means: from.within(prior.len() * axes.len(), STANDARD)?,
                covariance: from.within(axes.len() * axes.len(), STANDARD)?,
            },
            blend: Blend(from.array_within(BLEND)?),
            tilt: match from.0.is_empty() {
                true => None,
                false => Some(from.within(prior.len(), TILT)?),
            },
            log_prior: prior.iter().copied().map(ln).collect(),
            flat: FlatForest::new(&trees, prior.len()),
            known_chances: Default::default(),
            known_outlooks: Default::default(),
            floor,
            trees,
            columns,
            sources,
            fields,
            prior,
            quantizers,
            axes,
        };
        let whole = from.0.is_empty() && model.classes() > 0 && model.quantizers.len() >= sources;
        (whole && model.gaussian.is_sound(model.axes.len())).then_some(model)
    }
}
