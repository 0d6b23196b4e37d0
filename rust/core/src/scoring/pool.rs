//! The rows to resample, in an order that follows from their values alone.

use std::cmp::Ordering;
use std::ops::Range;

use super::parallel::{map, map_parts, pieces, worthwhile};
use super::random::scramble;
use super::series::{CHUNK, Series};
use super::{Error, usable};

/// One binomial costs about as much as drawing this many rows one by one.
const COMMON: u32 = 64;
/// Columns that share one vector add.
pub const MOST_LANES: usize = 8;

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
        let mut parts = map_parts(threads, rows, |rows| Part::read(columns, rows))
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        let mut keys = Vec::with_capacity(parts.iter().map(|part| part.keys.len()).sum());
        for part in &mut parts {
            keys.extend(std::mem::take(&mut part.keys));
        }
        let row = |key: &Key| {
            let part = &parts[parts.partition_point(|part| part.start <= key.place as usize) - 1];
            part.row(key.place)
        };
        let order = |a: &Key, b: &Key| a.hash.cmp(&b.hash).then_with(|| compare(row(a), row(b)));
        // Each part is sorted already, and the stable sort merges such runs.
        keys.sort_by(order);

        let (mut group_counts, mut group_values, mut singles) = (vec![], vec![], vec![]);
        for equal in keys.chunk_by(|a, b| order(a, b).is_eq()) {
            let count = equal.iter().map(|key| key.count).sum();
            if count >= COMMON {
                group_counts.push(count);
                group_values.extend_from_slice(row(&equal[0]));
            } else {
                singles.extend((0..count).map(|_| row(&equal[0])));
            }
        }
        drop(keys);
        let lanes = width.min(MOST_LANES).next_power_of_two();
        let tiles = pieces(0..width, lanes)
            .map(|columns| gather(&singles, columns, lanes, threads))
            .collect();
        Ok(Self {
            rows,
            width,
            group_counts,
            group_values,
            tiles,
        })
    }

    /// A column's values with how often each occurs.
    pub fn column(&self, column: usize) -> impl Iterator<Item = (f64, u32)> {
        let groups = self.group_values.iter().skip(column).step_by(self.width);
        let tile = &self.tiles[column / MOST_LANES];
        let singles = tile
            .values()
            .iter()
            .skip(column % MOST_LANES)
            .step_by(tile.lanes);
        let groups = groups.copied().zip(self.group_counts.iter().copied());
        groups.chain(singles.map(|&value| (value, 1)))
    }
}

fn gather(rows: &[&[f64]], columns: Range<usize>, lanes: usize, threads: usize) -> Tile {
    const ROWS_A_TASK: usize = 1 << 15;
    let mut tile = Tile::zeroed(rows.len(), lanes);
    let targets = tile.storage[tile.used.clone()].chunks_mut(ROWS_A_TASK * lanes);
    let tasks = targets.zip(rows.chunks(ROWS_A_TASK));
    map(worthwhile(threads, rows.len()), tasks, |(target, rows)| {
        for (target, row) in target.chunks_exact_mut(lanes).zip(rows) {
            target
                .iter_mut()
                .zip(&row[columns.clone()])
                .for_each(|(to, from)| *to = *from);
        }
    });
    tile
}

fn compare(a: &[f64], b: &[f64]) -> Ordering {
    a.iter()
        .map(|value| value.to_bits())
        .cmp(b.iter().map(|value| value.to_bits()))
}

#[derive(Clone, Copy, Default)]
struct Key {
    hash: u64,
    /// Where the row is kept: its part's start, plus its place within the part.
    place: u32,
    /// Zero in an empty slot.
    count: u32,
}

/// One thread's rows. Equal rows are merged for as long as that pays; the pool is the same
/// either way, since sorting brings the rest together.
struct Part {
    start: usize,
    width: usize,
    values: Vec<f64>,
    keys: Vec<Key>,
}

impl Part {
    fn read(columns: &[&dyn Series], rows: Range<usize>) -> Result<Self, Error> {
        let width = columns.len();
        let mut part = Self {
            start: rows.start,
            width,
            values: vec![],
            keys: vec![],
        };
        let mut slots = vec![Key::default(); 8 * CHUNK];
        let mut chunk = Chunk::new(width);
        let mut chunks = pieces(rows.clone(), CHUNK);
        for range in chunks.by_ref() {
            chunk.read(columns, range.clone());
            part.merge(&chunk, &mut slots);
            let distinct = part.values.len() / width;
            if distinct > 8 * CHUNK && distinct > (range.end - rows.start) / 4 {
                part.values.reserve_exact((rows.end - range.end) * width);
                part.keys.reserve_exact(rows.end - range.end + distinct);
                break;
            }
            if (distinct + CHUNK) * 4 > slots.len() {
                slots = enlarged(&slots);
            }
        }
        part.keys
            .extend(slots.into_iter().filter(|slot| slot.count > 0));
        for range in chunks {
            chunk.read(columns, range);
            let places = (part.start + part.values.len() / width) as u32..;
            let keys = chunk.hashes.iter().zip(places);
            part.keys.extend(keys.map(|(&hash, place)| Key {
                hash,
                place,
                count: 1,
            }));
            part.values.extend_from_slice(&chunk.values);
        }
        part.values
            .iter()
            .try_for_each(|&value| usable(value).map(drop))?;
        let mut keys = std::mem::take(&mut part.keys);
        keys.sort_unstable_by_key(|key| key.hash);
        Ok(Self { keys, ..part })
    }

    fn row(&self, place: u32) -> &[f64] {
        &self.values[(place as usize - self.start) * self.width..][..self.width]
    }

    /// Counts a chunk's rows in an open-addressed table that has room for them all.
    fn merge(&mut self, chunk: &Chunk, slots: &mut [Key]) {
        let (mask, width) = (slots.len() - 1, self.width);
        for (index, &hash) in chunk.hashes.iter().enumerate() {
            let row = || &chunk.values[index * width..][..width];
            let mut at = hash as usize & mask;
            loop {
                let slot = &mut slots[at];
                if slot.count == 0 {
                    let place = (self.start + self.values.len() / width) as u32;
                    *slot = Key {
                        hash,
                        place,
                        count: 1,
                    };
                    self.values.extend_from_slice(row());
                    break;
                }
                // The hash of one value is a bijection, so it needs no second look.
                if slot.hash == hash && (width == 1 || self.row(slot.place) == row()) {
                    slot.count += 1;
                    break;
                }
                at = (at + 1) & mask;
            }
        }
    }
}

fn enlarged(slots: &[Key]) -> Vec<Key> {
    let mut larger = vec![Key::default(); slots.len() * 4];
    let mask = larger.len() - 1;
    for slot in slots.iter().filter(|slot| slot.count > 0) {
        let mut at = slot.hash as usize & mask;
        while larger[at].count > 0 {
            at = (at + 1) & mask;
        }
        larger[at] = *slot;
    }
    larger
}

/// Some rows, row-major, with a hash of each.
struct Chunk {
    width: usize,
    values: Vec<f64>,
    hashes: Vec<u64>,
}

impl Chunk {
    fn new(width: usize) -> Self {
        Self {
            width,
            values: vec![],
            hashes: vec![],
        }
    }

    fn read(&mut self, columns: &[&dyn Series], rows: Range<usize>) {
        self.values.resize(rows.len() * self.width, 0.0);
        self.hashes.clear();
        self.hashes.resize(rows.len(), 0);
        let mut buffer = [0.0; CHUNK];
        for (index, column) in columns.iter().enumerate() {
            column.read(rows.start, &mut buffer[..rows.len()]);
            let targets = self
                .values
                .chunks_exact_mut(self.width)
                .zip(&mut self.hashes);
            for ((row, hash), value) in targets.zip(&buffer) {
                // Adding zero makes the two zeros one value.
                row[index] = value + 0.0;
                *hash = scramble(*hash ^ row[index].to_bits());
            }
        }
    }
}
