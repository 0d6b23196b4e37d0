//! Reads rows, merges equal ones, and sorts them by a hash of their values.

use std::cmp::Ordering;
use std::ops::Range;

use super::parallel::{map_parts, pieces};
use super::series::{CHUNK, Series};
use super::{Error, usable};

#[derive(Clone, Copy, Default)]
pub struct Key {
    hash: u64,
    /// Where the row is kept: its part's first row, plus its place within the part.
    pub place: u32,
    /// Zero in an empty slot.
    pub count: u32,
}

/// The values of the rows that keys stand for.
pub struct Rows(Vec<Part>);

impl Rows {
    pub fn width(&self) -> usize {
        self.0[0].width
    }

    #[inline]
    pub fn get(&self, place: u32) -> &[f64] {
        self.0[self.0.partition_point(|part| part.start <= place as usize) - 1].row(place)
    }

    fn compare(&self, a: &Key, b: &Key) -> Ordering {
        let bits = |key: &Key| self.get(key.place).iter().map(|value| value.to_bits());
        a.hash.cmp(&b.hash).then_with(|| bits(a).cmp(bits(b)))
    }
}

/// One key for each distinct row, in an order that follows from the values alone.
pub fn distinct_rows(columns: &[&dyn Series], threads: usize) -> Result<(Vec<Key>, Rows), Error> {
    let parts = map_parts(threads, columns[0].rows(), |rows| Part::read(columns, rows));
    let (keys, parts): (Vec<_>, Vec<_>) = parts.into_iter().collect::<Result<_, _>>()?;
    let rows = Rows(parts);
    let joined = keys.into_iter().reduce(|mut keys, more| {
        keys.extend(more);
        keys
    });
    Ok(merged(joined.unwrap_or_default(), rows))
}

/// As [`distinct_rows`], for rows that each occur as often as `counts` says.
pub fn counted_rows(columns: &[&dyn Series], counts: &[u32]) -> Result<(Vec<Key>, Rows), Error> {
    let (mut chunk, mut keys, mut values) = (Chunk::new(), vec![], vec![]);
    for range in pieces(0..counts.len(), CHUNK) {
        chunk.read(columns, range.clone());
        keys.extend(chunk.hashes.iter().zip(range).map(|(&hash, row)| Key {
            hash,
            place: row as u32,
            count: counts[row],
        }));
        for &value in &chunk.values {
            values.push(usable(value)?);
        }
    }
    let part = Part {
        start: 0,
        width: columns.len(),
        values,
    };
    Ok(merged(keys, Rows(vec![part])))
}

fn merged(mut keys: Vec<Key>, rows: Rows) -> (Vec<Key>, Rows) {
    // Each part is sorted already, and the stable sort merges such runs.
    keys.sort_by(|a, b| rows.compare(a, b));
    keys.dedup_by(|later, kept| {
        let is_same = rows.compare(later, kept).is_eq();
        kept.count += if is_same { later.count } else { 0 };
        is_same
    });
    (keys, rows)
}

/// One thread's rows. Equal rows are merged for as long as that pays; the result is the same
/// either way, since sorting brings the rest together.
struct Part {
    start: usize,
    width: usize,
    values: Vec<f64>,
}

impl Part {
    fn read(columns: &[&dyn Series], rows: Range<usize>) -> Result<(Vec<Key>, Self), Error> {
        let width = columns.len();
        let mut part = Self {
            start: rows.start,
            width,
            values: vec![],
        };
        // Kept sparse, because a probe that misses costs a mispredicted branch.
        let mut slots = vec![Key::default(); 16 * rows.len().min(CHUNK).next_power_of_two()];
        let mut chunk = Chunk::new();
        let mut chunks = pieces(rows.clone(), CHUNK);
        for range in chunks.by_ref() {
            chunk.read(columns, range.clone());
            part.merge(&chunk, &mut slots);
            let distinct = part.values.len() / width;
            if distinct > 4 * CHUNK && distinct > (range.end - rows.start) / 2 {
                break;
            }
            if distinct * if distinct < 16 * CHUNK { 8 } else { 2 } > slots.len() {
                slots = enlarged(&slots);
            }
        }
        let mut keys: Vec<Key> = slots.into_iter().filter(|slot| slot.count > 0).collect();
        for range in chunks {
            keys.reserve_exact(rows.end - range.start);
            part.values.reserve_exact((rows.end - range.start) * width);
            chunk.read(columns, range);
            let places = chunk.hashes.iter().zip(part.next_place()..);
            keys.extend(places.map(|(&hash, place)| Key {
                hash,
                place,
                count: 1,
            }));
            part.values.extend_from_slice(&chunk.values);
        }
        part.values
            .iter()
            .try_for_each(|&value| usable(value).map(drop))?;
        keys.sort_unstable_by_key(|key| key.hash);
        Ok((keys, part))
    }

    #[inline]
    fn row(&self, place: u32) -> &[f64] {
        &self.values[(place as usize - self.start) * self.width..][..self.width]
    }

    fn next_place(&self) -> u32 {
        (self.start + self.values.len() / self.width) as u32
    }

    /// Counts a chunk's rows in an open-addressed table that has room for them all.
    fn merge(&mut self, chunk: &Chunk, slots: &mut [Key]) {
        let width = self.width;
        let row = |index: usize| &chunk.values[index * width..][..width];
        for (index, &hash) in chunk.hashes.iter().enumerate() {
            let slot = &mut slots[home(hash, slots.len())];
            // The hash of one value is a bijection, so it needs no second look.
            if width == 1 && slot.hash == hash && slot.count > 0 {
                slot.count += 1;
            } else {
                self.insert(hash, row(index), slots);
            }
        }
    }

    #[inline(never)]
    fn insert(&mut self, hash: u64, row: &[f64], slots: &mut [Key]) {
        let mut at = home(hash, slots.len());
        while slots[at].count > 0 {
            let is_same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits();
            if slots[at].hash == hash && self.row(slots[at].place).iter().zip(row).all(is_same) {
                return slots[at].count += 1;
            }
            at = (at + 1) & (slots.len() - 1);
        }
        slots[at] = Key {
            hash,
            place: self.next_place(),
            count: 1,
        };
        self.values.extend_from_slice(row);
    }
}

/// A product's top bits are the well-mixed ones.
#[inline]
fn home(hash: u64, slots: usize) -> usize {
    ((u128::from(hash) * slots as u128) >> 64) as usize
}

fn enlarged(slots: &[Key]) -> Vec<Key> {
    let mut larger = vec![Key::default(); slots.len() * 2];
    for slot in slots.iter().filter(|slot| slot.count > 0) {
        let mut at = home(slot.hash, larger.len());
        while larger[at].count > 0 {
            at = (at + 1) & (larger.len() - 1);
        }
        larger[at] = *slot;
    }
    larger
}

/// Some rows, row-major, with a hash of each.
struct Chunk {
    values: Vec<f64>,
    hashes: Vec<u64>,
    buffer: [f64; CHUNK],
}

impl Chunk {
    fn new() -> Self {
        Self {
            values: vec![],
            hashes: vec![],
            buffer: [0.0; CHUNK],
        }
    }

    fn read(&mut self, columns: &[&dyn Series], rows: Range<usize>) {
        self.values.resize(rows.len() * columns.len(), 0.0);
        self.hashes.resize(rows.len(), 0);
        // Adding zero, below, makes the two zeros one value.
        if let [column] = columns {
            column.read(rows.start, &mut self.values);
            for (value, hash) in self.values.iter_mut().zip(&mut self.hashes) {
                *value += 0.0;
                *hash = mix(0, *value);
            }
            return;
        }
        self.hashes.fill(0);
        for (index, column) in columns.iter().enumerate() {
            column.read(rows.start, &mut self.buffer[..rows.len()]);
            let targets = self
                .values
                .chunks_exact_mut(columns.len())
                .zip(&mut self.hashes);
            for ((row, hash), value) in targets.zip(&self.buffer) {
                row[index] = value + 0.0;
                *hash = mix(*hash, row[index]);
            }
        }
    }
}

#[inline]
pub fn mix(hash: u64, value: f64) -> u64 {
    let word = hash ^ value.to_bits();
    (word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
