//! Columns of numbers that are read a chunk at a time, so that none need be held whole.

use std::ops::Range;

use super::parallel::{map_parts, pieces};
use super::sums::{Grid, Moments, Sum};
use super::{Error, usable};

/// Rows read at once: few enough to stay in the first-level cache.
pub const CHUNK: usize = 512;

pub trait Series: Sync {
    fn rows(&self) -> usize;

    /// Writes the values from row `start` on into `out`, which holds at most [`CHUNK`].
    fn read(&self, start: usize, out: &mut [f64]);

    /// Adds `factor` times those values to `out`.
    fn add_to(&self, start: usize, factor: f64, out: &mut [f64]) {
        let mut buffer = [0.0; CHUNK];
        self.read(start, &mut buffer[..out.len()]);
        out.iter_mut()
            .zip(&buffer)
            .for_each(|(out, value)| *out += factor * value);
    }

    fn moments(&self, threads: usize) -> Result<Moments, Error> {
        Moments::of(self, threads)
    }

    /// A size that no value exceeds, and that does not depend on the order of the rows.
    fn magnitude(&self, threads: usize) -> Result<f64, Error> {
        let (low, high) = extremes(self, threads)?;
        Ok(high.max(-low))
    }
}

impl Moments {
    pub fn of<S: Series + ?Sized>(series: &S, threads: usize) -> Result<Self, Error> {
        let (rows, magnitude) = (series.rows(), series.magnitude(threads)?);
        let grids = [
            Grid::new(magnitude, rows),
            Grid::new(magnitude * magnitude, rows),
        ];
        let parts = map_parts(threads, rows, |rows| {
            let mut sums = [Sum::default(); 2];
            for_chunks(series, rows, |_, values| {
                sums[0] += grids[0].sum(values, |value| value);
                sums[1] += grids[1].sum(values, |value| value * value);
            });
            sums
        });
        let [mean, mean_square] = [0, 1].map(|power| {
            let mut sum = Sum::default();
            parts.iter().for_each(|part| sum += part[power]);
            sum.value() / rows as f64
        });
        Ok(Self::new(mean, mean_square, magnitude))
    }
}

/// Hands `visit` each chunk of `rows`, with the number of its first row.
pub fn for_chunks<S: Series + ?Sized>(
    series: &S,
    rows: Range<usize>,
    mut visit: impl FnMut(usize, &[f64]),
) {
    let mut buffer = [0.0; CHUNK];
    for chunk in pieces(rows, CHUNK) {
        series.read(chunk.start, &mut buffer[..chunk.len()]);
        visit(chunk.start, &buffer[..chunk.len()]);
    }
}

pub fn read_all(series: &dyn Series, out: &mut [f64]) {
    for (index, chunk) in out.chunks_mut(CHUNK).enumerate() {
        series.read(index * CHUNK, chunk);
    }
}

/// The least and the greatest value.
pub fn extremes<S: Series + ?Sized>(series: &S, threads: usize) -> Result<(f64, f64), Error> {
    let parts = map_parts(threads, series.rows(), |rows| {
        let mut span = Span::EMPTY;
        for_chunks(series, rows, |_, values| span.cover(values));
        span
    });
    let mut whole = Span::EMPTY;
    for part in parts {
        let (low, high) = part.ends()?;
        whole.cover(&[low, high]);
    }
    whole.ends()
}

/// Running extremes, in lanes so that the compiler can use vectors.
struct Span {
    low: [f64; 4],
    high: [f64; 4],
    /// Zero until a NaN or an infinity is met.
    poison: [f64; 4],
}

impl Span {
    const EMPTY: Self = Self {
        low: [f64::MAX; 4],
        high: [f64::MIN; 4],
        poison: [0.0; 4],
    };

    fn cover(&mut self, values: &[f64]) {
        let (whole, rest) = values.as_chunks::<4>();
        let mut cover = |four: &[f64; 4]| {
            for (lane, &value) in four.iter().enumerate() {
                self.low[lane] = if value < self.low[lane] {
                    value
                } else {
                    self.low[lane]
                };
                self.high[lane] = if value > self.high[lane] {
                    value
                } else {
                    self.high[lane]
                };
                self.poison[lane] += value * 0.0;
            }
        };
        whole.iter().for_each(&mut cover);
        rest.iter().for_each(|&value| cover(&[value; 4]));
    }

    fn ends(&self) -> Result<(f64, f64), Error> {
        usable(self.poison.iter().sum())?;
        let low = self.low.into_iter().fold(f64::MAX, f64::min);
        let high = self.high.into_iter().fold(f64::MIN, f64::max);
        // Adding zero turns a negative zero, which may come first or last, into a plain one.
        Ok((usable(low + 0.0)?, usable(high + 0.0)?))
    }
}

/// Every `stride`th value of a slice: a column of a matrix in either layout.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f64],
    pub stride: usize,
}

impl<'a> From<&'a [f64]> for Strided<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self { values, stride: 1 }
    }
}

impl Strided<'_> {
    #[inline(always)]
    fn update(&self, start: usize, out: &mut [f64], change: impl Fn(&mut f64, f64)) {
        let values = &self.values[start * self.stride..];
        if self.stride == 1 {
            out.iter_mut()
                .zip(values)
                .for_each(|(out, &value)| change(out, value));
        } else {
            out.iter_mut()
                .enumerate()
                .for_each(|(row, out)| change(out, values[row * self.stride]));
        }
    }
}

impl Series for Strided<'_> {
    fn rows(&self) -> usize {
        self.values.len().div_ceil(self.stride)
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        self.update(start, out, |out, value| *out = value);
    }

    fn add_to(&self, start: usize, factor: f64, out: &mut [f64]) {
        self.update(start, out, |out, value| *out += factor * value);
    }
}

impl Series for Vec<f64> {
    fn rows(&self) -> usize {
        self.len()
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        Strided::from(self.as_slice()).read(start, out);
    }
}

/// The first series minus the second.
#[derive(Clone, Copy)]
pub struct Difference<'a>(pub &'a dyn Series, pub &'a dyn Series);

impl Series for Difference<'_> {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        self.0.read(start, out);
        self.1.add_to(start, -1.0, out);
    }
}

/// A series, with an amount added to each row.
pub struct Plus<'a, S>(pub S, pub &'a [f64]);

impl<S: Series> Series for Plus<'_, S> {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        self.0.read(start, out);
        Strided::from(self.1).add_to(start, 1.0, out);
    }
}

/// The first series times the second.
#[derive(Clone, Copy)]
pub struct Product<'a>(pub &'a dyn Series, pub &'a dyn Series);

impl Series for Product<'_> {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn read(&self, start: usize, out: &mut [f64]) {
        let mut factors = [0.0; CHUNK];
        self.1.read(start, &mut factors[..out.len()]);
        self.0.read(start, out);
        out.iter_mut()
            .zip(&factors)
            .for_each(|(out, factor)| *out *= factor);
    }
}

pub fn borrowed<S: Series>(columns: &[S]) -> Vec<&dyn Series> {
    columns.iter().map(|column| column as &dyn Series).collect()
}
