//! The rows to resample, in an order that follows from their values alone.

use std::ops::Range;

use super::Error;
use super::grouping::{Rows, distinct_rows};
use super::parallel::{map, pieces, worthwhile};
use super::series::Series;

/// One binomial costs about as much as drawing this many rows one by one.
const COMMON: u32 = 64;
/// Columns that share one vector add.
const MOST_LANES: usize = 8;

/// A multiset of rows: those that occur often as groups, the others one by one.
pub struct Pool {
    pub rows: usize,
    pub width: usize,
    pub group_counts: Vec<u32>,
    /// Row-major, `width` values a group.
    pub group_values: Vec<f64>,
    /// The other rows, each tile holding up to [`MOST_LANES`] of their columns.
    pub tiles: Vec<Tile>,
}

/// Row-major values that start on a cache line, so that no row straddles two.
pub struct Tile {
    pub lanes: usize,
    storage: Vec<f64>,
    used: Range<usize>,
}

impl Tile {
    fn zeroed(rows: usize, lanes: usize) -> Self {
        let storage = vec![0.0; rows * lanes + 7];
        let start = storage.as_ptr().addr().wrapping_neg() % 64 / 8;
        Self {
            lanes,
            storage,
            used: start..start + rows * lanes,
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.storage[self.used.clone()]
    }
}

impl Pool {
    pub fn new(columns: &[&dyn Series], threads: usize) -> Result<Self, Error> {
        let (rows, width) = (columns[0].rows(), columns.len());
        let (keys, values) = distinct_rows(columns, threads)?;
        let (mut group_counts, mut group_values, mut singles) = (vec![], vec![], vec![]);
        for key in keys {
            if key.count >= COMMON {
                group_counts.push(key.count);
                group_values.extend_from_slice(values.get(key.place));
            } else {
                (0..key.count).for_each(|_| singles.push(key.place));
            }
        }
        let lanes = width.min(MOST_LANES).next_power_of_two();
        let tile = |columns| gather(&values, &singles, columns, lanes, threads);
        let tiles = pieces(0..width, lanes).map(tile).collect();
        Ok(Self {
            rows,
            width,
            group_counts,
            group_values,
            tiles,
        })
    }

    /// Each column's sum, least value and greatest.
    pub fn summaries(&self) -> Vec<Summary> {
        let mut summaries = vec![Summary::EMPTY; self.width];
        for (row, &count) in self.group_values.chunks(self.width).zip(&self.group_counts) {
            summaries
                .iter_mut()
                .zip(row)
                .for_each(|(summary, &value)| summary.add(value, count));
        }
        for (tile, summaries) in self.tiles.iter().zip(summaries.chunks_mut(MOST_LANES)) {
            for rows in tile.values().chunks(256 * tile.lanes) {
                for (lane, kept) in summaries.iter_mut().enumerate() {
                    let mut summary = *kept;
                    rows.chunks_exact(tile.lanes)
                        .for_each(|row| summary.add(row[lane], 1));
                    *kept = summary;
                }
            }
        }
        summaries
    }
}

#[derive(Clone, Copy)]
pub struct Summary {
    rounded: f64,
    lost: f64,
    pub extremes: (f64, f64),
}

impl Summary {
    const EMPTY: Self = Self {
        rounded: 0.0,
        lost: 0.0,
        extremes: (f64::MAX, f64::MIN),
    };

    /// Keeps what each addition rounds away (Knuth's two-sum). The pool has fixed the order.
    #[inline(always)]
    fn add(&mut self, value: f64, count: u32) {
        let term = value * f64::from(count);
        let next = self.rounded + term;
        let added = next - self.rounded;
        self.lost += (self.rounded - (next - added)) + (term - added);
        self.rounded = next;
        let (low, high) = self.extremes;
        self.extremes = (
            if value < low { value } else { low },
            if value > high { value } else { high },
        );
    }

    pub fn sum(self) -> f64 {
        self.rounded + self.lost
    }
}

fn gather(
    rows: &Rows,
    places: &[u32],
    columns: Range<usize>,
    lanes: usize,
    threads: usize,
) -> Tile {
    const ROWS_A_TASK: usize = 1 << 15;
    let mut tile = Tile::zeroed(places.len(), lanes);
    let targets = tile.storage[tile.used.clone()].chunks_mut(ROWS_A_TASK * lanes);
    let tasks = targets.zip(places.chunks(ROWS_A_TASK));
    map(
        worthwhile(threads, places.len()),
        tasks,
        |(target, places)| {
            for (target, &place) in target.chunks_exact_mut(lanes).zip(places) {
                target[..columns.len()].copy_from_slice(&rows.get(place)[columns.clone()]);
            }
        },
    );
    tile
}
