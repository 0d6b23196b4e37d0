//! Where to cut each measure, and which differences and ratios of two deserve to be fields.
//!
//! Quantiles alone would blur a sharp threshold, and at a high penalty the few cases beside it are
//! the whole cost. So small exact trees, one a label, add the cuts that are clearly real.

use super::cases::{Cases, Field, Formula, MAX_BINS};
use super::maths::{entropy, least, ln, sort_by_key};
use crate::scoring::parallel;

const ROWS: usize = 20_000;
const QUANTILES: usize = 24;
const SHARP_CUTS: usize = 14;
const LABELS: usize = 6;
const DEPTH: usize = 6;
const PAIR_DEPTH: usize = 4;
const PAIR_ROWS: usize = 1500;
const PAIRED_COLUMNS: usize = 10;
const PAIRS: usize = 6;
/// A pair must leave at most this share of the doubt that the best single column leaves.
const PAIR_DOUBT: f64 = 0.65;

#[derive(Clone, Copy)]
struct Cut {
    formula: Formula,
    at: f64,
    gain: f64,
}

pub fn fields(cases: &Cases, rows: &[usize], threads: usize) -> Vec<Field> {
    let rows = &rows[..rows.len().min(ROWS)];
    let mut counts = vec![0.0; cases.classes];
    for &row in rows {
        counts[cases.labels[row] as usize] += 1.0;
    }
    let mut labels: Vec<usize> = (0..cases.classes).collect();
    sort_by_key(&mut labels, |&label| -counts[label]);
    labels.truncate(if cases.classes == 2 { 1 } else { LABELS });
    let found = parallel::map(threads, labels, |label| {
        let mut cuts = Vec::new();
        Probe { cases, label }.explore(rows, 0, &mut cuts);
        cuts
    });
    let mut sharp = found.concat();
    sort_by_key(&mut sharp, |cut| -cut.gain);
    let mut formulas: Vec<Formula> = (0..cases.columns.len()).map(Formula::Plain).collect();
    for cut in &sharp {
        if !formulas.contains(&cut.formula) && formulas.len() < cases.columns.len() + PAIRS {
            formulas.push(cut.formula);
        }
    }
    parallel::map(threads, formulas, |formula| {
        let columns = formula.columns().map(|column| &cases.columns[column]);
        let sources = columns.iter().filter_map(|column| column.source);
        let categories = columns[0].categories;
        let own = sharp.iter().filter(|cut| cut.formula == formula);
        Field {
            formula,
            needs: sources.fold(0, |set, source| set | 1 << source),
            categories,
            cuts: match categories {
                0 => cuts(&sorted(cases, rows, formula), &counts, own.map(|c| c.at)),
                _ => Vec::new(),
            },
        }
    })
}

/// The values that are present, in order, each with its label.
fn sorted(cases: &Cases, rows: &[usize], formula: Formula) -> Vec<(f64, usize)> {
    let pair = |&row: &usize| {
        let value = formula.value(|column| cases.columns[column].values[row]);
        (!value.is_nan()).then_some((value, cases.labels[row] as usize))
    };
    let mut pairs: Vec<_> = rows.iter().filter_map(pair).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    pairs
}

fn cuts(pairs: &[(f64, usize)], counts: &[f64], sharp: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut gaps: Vec<usize> = (1..pairs.len())
        .filter(|&at| pairs[at - 1].0 < pairs[at].0)
        .collect();
    let mut cuts = Vec::new();
    if gaps.len() > MAX_BINS - 2 {
        cuts.extend(sharp.take(SHARP_CUTS));
        // The second kind of quantile weighs all labels alike, so a rare one gets bins too.
        let even = quantiles(pairs, &gaps, |_| 1.0);
        gaps = [even, quantiles(pairs, &gaps, |label| 1.0 / counts[label])].concat();
    }
    cuts.extend(gaps.iter().map(|&at| between(pairs[at - 1].0, pairs[at].0)));
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    cuts
}

fn quantiles(pairs: &[(f64, usize)], gaps: &[usize], weight: impl Fn(usize) -> f64) -> Vec<usize> {
    let step = pairs.iter().map(|pair| weight(pair.1)).sum::<f64>() / QUANTILES as f64;
    let (mut chosen, mut from, mut held) = (Vec::new(), 0, 0.0);
    for &gap in gaps {
        held += pairs[from..gap].iter().map(|p| weight(p.1)).sum::<f64>();
        from = gap;
        if held >= step {
            chosen.push(gap);
            held = 0.0;
        }
    }
    chosen
}

/// The shortest decimal near the middle of a gap, since people read it in a flowchart.
fn between(low: f64, high: f64) -> f64 {
    let (middle, slack) = (low / 2.0 + high / 2.0, high / 4.0 - low / 4.0);
    (0..16)
        .filter_map(|digits| format!("{middle:.digits$e}").parse::<f64>().ok())
        .find(|cut| (cut - middle).abs() <= slack && (low..high).contains(cut))
        .unwrap_or(low)
}

/// A whole number that sorts as the value does.
fn to_key(value: f64) -> i64 {
    let size = value.abs().to_bits() as i64;
    if value < 0.0 { -size } else { size }
}

fn from_key(key: i64) -> f64 {
    f64::from_bits(key.unsigned_abs()).copysign(key as f64)
}

fn is_flag(values: &[f64], rows: &[usize]) -> bool {
    let present = || rows.iter().map(|&row| values[row]).filter(|v| !v.is_nan());
    let first = present().next();
    let second = present().find(|&value| Some(value) != first);
    present().all(|value| [first, second].contains(&Some(value)))
}

/// Tells one label from all the others.
struct Probe<'a> {
    cases: &'a Cases<'a>,
    label: usize,
}

impl Probe<'_> {
    fn counts(&self, labels: impl Iterator<Item = usize>) -> [f64; 2] {
        let mut counts = [0.0; 2];
        labels.for_each(|label| counts[usize::from(label == self.label)] += 1.0);
        counts
    }

    fn doubt(&self, rows: &[usize]) -> f64 {
        entropy(&self.counts(rows.iter().map(|&row| self.cases.labels[row] as usize)))
    }

    fn is_category(&self, formula: Formula) -> bool {
        self.cases.columns[formula.columns()[0]].categories > 0
    }

    /// The best threshold of a measure, or the best single category.
    fn best(&self, rows: &[usize], formula: Formula) -> Cut {
        let [others, own] = self.sorted_keys(rows, formula);
        let all = [others.len() as f64, own.len() as f64];
        let (doubt, category) = (entropy(&all), self.is_category(formula));
        let next = |ends: [usize; 2]| {
            let heads = [others.get(ends[0]), own.get(ends[1])];
            heads.into_iter().flatten().min().copied()
        };
        let (mut ends, mut best) = ([0; 2], (0.0, None));
        let mut coming = next(ends);
        while let Some(key) = coming {
            let starts = if category { ends } else { [0; 2] };
            for (end, keys) in ends.iter_mut().zip([&others, &own]) {
                *end += keys[*end..]
                    .iter()
                    .take_while(|&&other| other == key)
                    .count();
            }
            coming = next(ends);
            let yes = [0, 1].map(|side| (ends[side] - starts[side]) as f64);
            let gain = doubt - entropy(&yes) - entropy(&[all[0] - yes[0], all[1] - yes[1]]);
            if gain > best.0 && (category || coming.is_some()) {
                best = (gain, Some((key, coming)));
            }
        }
        let at = match best.1 {
            Some((key, Some(above))) if !category => between(from_key(key), from_key(above)),
            Some((key, _)) => from_key(key),
            None => 0.0,
        };
        let gain = best.0;
        Cut { formula, at, gain }
    }

    /// The values of the other labels' rows and of this one's. Whole numbers are quicker to sort.
    fn sorted_keys(&self, rows: &[usize], formula: Formula) -> [Vec<i64>; 2] {
        let mut keys = [(); 2].map(|()| Vec::with_capacity(rows.len()));
        for &row in rows {
            let value = formula.value(|column| self.cases.columns[column].values[row]);
            if !value.is_nan() {
                keys[usize::from(self.cases.labels[row] as usize == self.label)]
                    .push(to_key(value));
            }
        }
        keys.iter_mut().for_each(|keys| keys.sort_unstable());
        keys
    }

    fn explore(&self, rows: &[usize], depth: usize, found: &mut Vec<Cut>) {
        let columns = self.cases.columns.len();
        let chance = 2.0 + ln((rows.len() * columns) as f64 + 1.0) * 0.75;
        if depth == DEPTH || self.doubt(rows) < chance {
            return;
        }
        let mut cuts: Vec<Cut> = (0..columns)
            .map(|column| self.best(rows, Formula::Plain(column)))
            .collect();
        sort_by_key(&mut cuts, |cut| -cut.gain);
        if depth < PAIR_DEPTH
            && let Some(pair) = self.best_pair(rows, &cuts, chance)
        {
            cuts.insert(0, pair);
        }
        cuts.retain(|cut| cut.gain > chance);
        let Some(&top) = cuts.first() else { return };
        found.extend(cuts.iter().take(3));
        let (yes, no): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| {
            let value = top.formula.value(|c| self.cases.columns[c].values[row]);
            value == top.at || (value < top.at && !self.is_category(top.formula))
        });
        self.explore(&yes, depth + 1, found);
        self.explore(&no, depth + 1, found);
    }

    fn best_pair(&self, rows: &[usize], singles: &[Cut], chance: f64) -> Option<Cut> {
        let (doubt, single) = (self.doubt(rows), singles[0].gain);
        if doubt <= single + chance {
            return None;
        }
        let measures = singles.iter().filter(|cut| !self.is_category(cut.formula));
        let mut columns: Vec<usize> = measures.map(|cut| cut.formula.columns()[0]).collect();
        // A flag minus a measure is two questions in disguise, and means nothing to a reader.
        columns.retain(|&column| !is_flag(self.cases.columns[column].values, rows));
        columns.truncate(PAIRED_COLUMNS);
        columns.sort_unstable();
        let sample = &rows[..rows.len().min(PAIR_ROWS)];
        let positive = |c: usize| {
            !sample
                .iter()
                .any(|&r| self.cases.columns[c].values[r] <= 0.0)
        };
        let mut formulas = Vec::new();
        for (index, &a) in columns.iter().enumerate() {
            for &b in &columns[index + 1..] {
                formulas.push(Formula::Difference(a, b));
                if positive(b) {
                    formulas.push(Formula::Ratio(a, b));
                } else if positive(a) {
                    formulas.push(Formula::Ratio(b, a));
                }
            }
        }
        let pair = self.best(rows, least(formulas, |&f| -self.best(sample, f).gain)?);
        let clear = pair.gain > single + chance;
        (clear && doubt - pair.gain < PAIR_DOUBT * (doubt - single)).then_some(pair)
    }
}

#[cfg(test)]
mod tests {
    use super::{between, from_key, to_key};

    #[test]
    fn keys_sort_as_their_values_do_and_give_them_back() {
        let values = [-f64::INFINITY, -2.5, -5e-324, 0.0, 5e-324, 1.0, f64::MAX];
        assert!(values.map(to_key).is_sorted_by(|a, b| a < b));
        assert_eq!(values.map(to_key).map(from_key), values);
        assert_eq!(to_key(-0.0), to_key(0.0));
    }

    #[test]
    fn a_cut_is_short_and_inside_its_gap() {
        assert_eq!(between(0.0059, 0.00612), 0.006);
        assert_eq!(between(54.0, 55.0), 54.5);
        assert_eq!(between(1.0, 1.0 + f64::EPSILON), 1.0);
        assert_eq!(between(-f64::MAX, f64::MAX), 0.0);
    }
}
