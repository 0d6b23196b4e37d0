//! A source's record, reduced to one of a few kinds.
//!
//! Kinds let the forest guess at what it has not seen, and let `select` sum over what a source
//! might say, however many fields it has.

use super::cases::{Sources, Split};
use super::histogram::{Histogram, count};
use super::maths::{least, ln};
use super::table::Table;

pub const KINDS: usize = 8;
const ROWS: usize = 20_000;

/// Step `i` moves the records of one kind that answer no into the new kind `i + 1`.
pub struct Quantizer {
    pub needs: Sources,
    pub steps: Vec<(usize, Split)>,
}

impl Quantizer {
    pub fn kind(&self, row: &[u8]) -> u8 {
        let mut kind = 0;
        for (step, &(from, split)) in self.steps.iter().enumerate() {
            if kind == from && !split.holds(row) {
                kind = step + 1;
            }
        }
        kind as u8
    }

    /// Splits that clearly bear on the label come first; then the largest kind is halved.
    fn new(table: &Table, needs: Sources, fields: &[usize]) -> Self {
        let chance = 3.0 + ln(fields.len().max(1) as f64);
        let part = |rows: Vec<u32>| {
            let held = Histogram::of_fields(table, &rows, fields);
            let telling = fields.iter().filter_map(|&field| held.most_telling(field));
            let clear = least(telling, |best| -best.0).filter(|best| best.0 > chance);
            let halves = fields.iter().filter_map(|&field| {
                let split = held.at_share(field, 0.5)?;
                let yes = count(&held.side(split, true));
                Some((
                    yes.min(rows.len() as f64 - yes) / table.rows() as f64,
                    split,
                ))
            });
            let next = clear.or_else(|| least(halves, |half| -half.0));
            (rows, next)
        };
        let mut parts = vec![part(table.first(ROWS))];
        let mut steps = Vec::new();
        while parts.len() < KINDS {
            let open = (parts.iter().enumerate()).filter_map(|(at, part)| Some((at, part.1?)));
            let Some((from, (_, split))) = least(open, |(_, next)| -next.0) else {
                break;
            };
            let (yes, no) = table.divide(&parts[from].0, split);
            parts[from] = part(yes);
            parts.push(part(no));
            steps.push((from, split));
        }
        Self { needs, steps }
    }
}

/// One quantizer for each source, in their order, and then one for each field that is free.
pub fn all(table: &Table, threads: usize) -> Vec<Quantizer> {
    let needing = |needs: Sources| {
        (0..table.fields.len()).filter(move |&field| table.fields[field].needs == needs)
    };
    let paid = (0..table.sources).map(|source| (1 << source, needing(1 << source).collect()));
    let free = needing(0).map(|field| (0, vec![field]));
    crate::scoring::parallel::map(threads, paid.chain(free), |(needs, fields): (_, Vec<_>)| {
        Quantizer::new(table, needs, &fields)
    })
}
