//! The rows to resample, in an order that follows from their values alone.

use std::ops::Range;

use super::grouping::{Key, Rows};
use super::parallel::{map, worthwhile};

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
    /// Where groups are bins: the Cholesky factor of what their rows' differences add to a sum,
    pub within: Vec<f64>,
    /// and each column's least and greatest row.
    pub extremes: Vec<(f64, f64)>,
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
    pub fn of((keys, values): (Vec<Key>, Rows), threads: usize) -> Self {
        let rows = keys.iter().map(|key| key.count as usize).sum();
        let width = values.width();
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
        let gather = match lanes {
            1 => gather::<1>,
            2 => gather::<2>,
            4 => gather::<4>,
            _ => gather::<MOST_LANES>,
        };
        let tile = |first| gather(&values, &singles, first, threads);
        let tiles = (0..width).step_by(lanes).map(tile).collect();
        Self {
            rows,
            width,
            group_counts,
            group_values,
            tiles,
            within: vec![],
            extremes: vec![],
        }
    }

    /// Each column's sum, least value and greatest.
    pub fn summaries(&self) -> Vec<Summary> {
        let mut summaries = vec![Summary::EMPTY; self.width];
        for (row, &count) in self.group_values.chunks(self.width).zip(&self.group_counts) {
            for (summary, &value) in summaries.iter_mut().zip(row) {
                summary.add(0, value * f64::from(count), (value, value));
            }
        }
        for (tile, summaries) in self.tiles.iter().zip(summaries.chunks_mut(MOST_LANES)) {
            // Whatever the width, values are taken eight at a time, so that vectors can serve.
            let mut wide = Summary::<MOST_LANES>::EMPTY;
            let mut add = |values: &[f64]| {
                for (lane, &value) in values.iter().enumerate() {
                    wide.add(lane, value, (value, value));
                }
            };
            let (whole, rest) = tile.values().as_chunks::<MOST_LANES>();
            whole.iter().for_each(|eight| add(eight));
            add(rest);
            for lane in 0..MOST_LANES {
                if let Some(summary) = summaries.get_mut(lane % tile.lanes) {
                    summary.add(0, wide.rounded[lane], (wide.low[lane], wide.high[lane]));
                    summary.lost[0] += wide.lost[lane];
                }
            }
        }
        for (summary, &ends) in summaries.iter_mut().zip(&self.extremes) {
            (summary.low[0], summary.high[0]) = ends;
        }
        summaries
    }
}

/// Running sums and extremes, side by side.
#[derive(Clone, Copy)]
pub struct Summary<const LANES: usize = 1> {
    rounded: [f64; LANES],
    lost: [f64; LANES],
    low: [f64; LANES],
    high: [f64; LANES],
}

impl<const LANES: usize> Summary<LANES> {
    const EMPTY: Self = Self {
        rounded: [0.0; LANES],
        lost: [0.0; LANES],
        low: [f64::MAX; LANES],
        high: [f64::MIN; LANES],
    };

    /// Keeps what each addition rounds away (Knuth's two-sum). The pool has fixed the order.
    #[inline(always)]
    fn add(&mut self, lane: usize, term: f64, (low, high): (f64, f64)) {
        let before = self.rounded[lane];
        let next = before + term;
        let added = next - before;
        self.lost[lane] += (before - (next - added)) + (term - added);
        self.rounded[lane] = next;
        let (least, most) = (self.low[lane], self.high[lane]);
        self.low[lane] = if low < least { low } else { least };
        self.high[lane] = if high > most { high } else { most };
    }
}

impl Summary {
    pub fn sum(self) -> f64 {
        self.rounded[0] + self.lost[0]
    }

    pub fn extremes(self) -> (f64, f64) {
        (self.low[0], self.high[0])
    }
}

/// A tile of the rows at `places`, from column `first` on.
fn gather<const LANES: usize>(rows: &Rows, places: &[u32], first: usize, threads: usize) -> Tile {
    const ROWS_A_TASK: usize = 1 << 15;
    let mut tile = Tile::zeroed(places.len(), LANES);
    let targets = tile.storage[tile.used.clone()].as_chunks_mut::<LANES>().0;
    let tasks = targets
        .chunks_mut(ROWS_A_TASK)
        .zip(places.chunks(ROWS_A_TASK));
    map(
        worthwhile(threads, places.len()),
        tasks,
        |(targets, places)| {
            for (target, &place) in targets.iter_mut().zip(places) {
                // A copy of fixed size is no call, so many rows' cache misses overlap.
                let row = &rows.get(place)[first..];
                *target = match row.first_chunk() {
                    Some(values) => *values,
                    None => std::array::from_fn(|lane| row.get(lane).copied().unwrap_or(0.0)),
                };
            }
        },
    );
    tile
}
