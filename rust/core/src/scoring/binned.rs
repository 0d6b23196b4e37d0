//! A pool for very many rows, whose resamples cost the same however many rows differ.
//!
//! Rows fall into bins a few standard deviations wide. A resample deals its draws to the bins
//! exactly, so rare large values keep their effect on the tails. What the rows differ by inside
//! their bins adds up to a sum of many small terms, which is drawn as a normal with the same
//! covariance. Means and covariances are those of the exact bootstrap, and no row's part in the
//! normal is above about a hundredth of a standard error.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Error;
use super::parallel::{map_parts, pieces};
use super::pool::Pool;
use super::series::{CHUNK, Series, extremes};
use super::sums::{Grid, Moments, Sum};

/// With fewer rows the exact bootstrap is quick, and the normal less close.
const FEWEST_ROWS: usize = 1 << 17;
/// A covariance costs the square of this for each row.
const MOST_COLUMNS: usize = 16;
/// In standard deviations.
const BIN_WIDTH: f64 = 4.0;

/// A bin's place in each column, counted from the bin that holds the mean.
type Place = [i16; MOST_COLUMNS];

/// None where the exact bootstrap serves as well.
pub fn binned_pool(columns: &[&dyn Series], threads: usize) -> Result<Option<Pool>, Error> {
    let (rows, width) = (columns[0].rows(), columns.len());
    if rows < FEWEST_ROWS || width > MOST_COLUMNS {
        return Ok(None);
    }
    let scale = |column: &&dyn Series| {
        let Moments { mean, spread, .. } = Moments::of(*column, threads)?;
        Ok((mean, (BIN_WIDTH * spread).max(1e-150)))
    };
    let scales: Vec<(f64, f64)> = columns.iter().map(scale).collect::<Result<_, _>>()?;
    let parts = map_parts(threads, rows, |rows| Totals::read(columns, &scales, rows));
    let totals = parts.into_iter().reduce(Totals::joined).expect("rows");
    if totals.bins.len() > rows / 32 {
        return Ok(None);
    }

    let mut scatter: Vec<f64> = totals.products.iter().map(|sum| sum.value()).collect();
    let (mut group_counts, mut group_values) = (vec![], vec![]);
    for (place, (count, sums)) in totals.bins.iter().filter(|(_, bin)| bin.0 > 0) {
        let mean = |column: usize| sums[column].value() / f64::from(*count);
        for (column, &(centre, step)) in scales.iter().enumerate() {
            group_values.push(centre + step * (f64::from(place[column]) + mean(column)));
            for other in 0..=column {
                scatter[column * width + other] -= f64::from(*count) * mean(column) * mean(other);
            }
        }
        group_counts.push(*count);
    }
    let Some(mut within) = cholesky(scatter, width, 1e-13 * rows as f64) else {
        return Ok(None);
    };
    for (row, (_, step)) in within.chunks_mut(width).zip(&scales) {
        row.iter_mut().for_each(|factor| *factor *= step);
    }
    let ends = columns.iter().map(|&column| extremes(column, threads));
    Ok(Some(Pool {
        rows,
        width,
        group_counts,
        group_values,
        tiles: vec![],
        within,
        extremes: ends.collect::<Result<_, _>>()?,
    }))
}

/// Sums of how far rows lie from the middles of their bins, in bin widths.
struct Totals {
    bins: BTreeMap<Place, (u32, Vec<Sum>)>,
    /// Of each pair of columns, as the lower triangle of a row-major square.
    products: Vec<Sum>,
}

impl Totals {
    fn read(columns: &[&dyn Series], scales: &[(f64, f64)], rows: Range<usize>) -> Self {
        // Adding this and taking it away rounds to a whole number, in vectors.
        const ROUND: f64 = 1.5 * (1_u64 << 52) as f64;
        let (width, grid) = (columns.len(), Grid::new(1.0, columns[0].rows()));
        let empty = || (0, vec![Sum::default(); width]);
        let (mut bins, mut middle) = (BTreeMap::new(), empty());
        let mut products = vec![Sum::default(); width * width];
        let (mut offsets, mut places) = (vec![[0.0; CHUNK]; width], vec![[0.0; CHUNK]; width]);
        for chunk in pieces(rows, CHUNK) {
            let (size, mut away, mut terms) = (chunk.len(), [0.0; CHUNK], [0.0; CHUNK]);
            for (column, &(centre, step)) in scales.iter().enumerate() {
                columns[column].read(chunk.start, &mut offsets[column][..size]);
                let cells = offsets[column][..size].iter_mut().zip(&mut places[column]);
                for ((offset, place), away) in cells.zip(&mut away) {
                    let steps = (*offset - centre) / step;
                    *place = (steps + ROUND) - ROUND;
                    *offset = steps - *place;
                    *away += place.abs();
                }
                for other in 0..=column {
                    let pairs = offsets[column].iter().zip(&offsets[other]);
                    terms
                        .iter_mut()
                        .zip(pairs)
                        .for_each(|(to, (a, b))| *to = a * b);
                    products[column * width + other] += grid.sum(&terms[..size], |term| term);
                }
            }
            // Most rows are in the middle bin, which takes whatever the others leave.
            middle.0 += size as u32;
            for row in (0..size).filter(|&row| away[row] > 0.0) {
                let place = std::array::from_fn(|at| places.get(at).map_or(0, |of| of[row] as i16));
                let bin = bins.entry(place).or_insert_with(empty);
                (bin.0, middle.0) = (bin.0 + 1, middle.0 - 1);
                for (sum, offsets) in bin.1.iter_mut().zip(&mut offsets) {
                    *sum += grid.cut(std::mem::take(&mut offsets[row]));
                }
            }
            for (sum, offsets) in middle.1.iter_mut().zip(&offsets) {
                *sum += grid.sum(&offsets[..size], |term| term);
            }
        }
        bins.insert(Place::default(), middle);
        Self { bins, products }
    }

    fn joined(mut self, other: Self) -> Self {
        let add = |to: &mut [Sum], more: &[Sum]| {
            to.iter_mut().zip(more).for_each(|(to, &more)| *to += more);
        };
        add(&mut self.products, &other.products);
        for (place, (count, sums)) in other.bins {
            let empty = || (0, vec![Sum::default(); sums.len()]);
            let bin = self.bins.entry(place).or_insert_with(empty);
            bin.0 += count;
            add(&mut bin.1, &sums);
        }
        self
    }
}

/// The lower triangle whose square is `matrix`, where `noise` counts as nothing.
///
/// None if a column all but follows from the others, as rounding then hides what it differs by.
fn cholesky(mut matrix: Vec<f64>, width: usize, noise: f64) -> Option<Vec<f64>> {
    let diagonal: Vec<f64> = matrix.iter().copied().step_by(width + 1).collect();
    for (column, whole) in diagonal.into_iter().enumerate() {
        let pivot = matrix[column * width + column];
        if whole > noise && pivot < 1e-6 * whole + noise {
            return None;
        }
        let scale = if pivot > noise {
            1.0 / pivot.sqrt()
        } else {
            0.0
        };
        (column..width).for_each(|row| matrix[row * width + column] *= scale);
        for row in column + 1..width {
            for other in column + 1..=row {
                matrix[row * width + other] -=
                    matrix[row * width + column] * matrix[other * width + column];
            }
        }
    }
    Some(matrix)
}
