//! Sums that come out the same, bit for bit, in any order.
//!
//! Each term is cut into a coarse and a fine part on fixed grids, chosen so that adding parts
//! never rounds (after Demmel and Nguyen's reproducible summation). A million terms keep about
//! 62 bits below the largest. Kahan's sum is as accurate, but its last bit follows the order.

use std::ops::AddAssign;

#[derive(Clone, Copy, Default)]
pub struct Sum([f64; 2]);

impl Sum {
    pub fn value(self) -> f64 {
        self.0[0] + self.0[1]
    }
}

impl AddAssign for Sum {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = [self.0[0] + other.0[0], self.0[1] + other.0[1]];
    }
}

/// Two large numbers: adding one to a term and taking it away again rounds the term to its grid.
#[derive(Clone, Copy)]
pub struct Grid([f64; 2]);

impl Grid {
    /// For at most `terms` terms, none larger than `magnitude`.
    pub fn new(magnitude: f64, terms: usize) -> Self {
        let headroom = terms.max(2).next_power_of_two().ilog2() as i32 + 1;
        let coarse = libm::frexp(magnitude).1 + headroom;
        Self([coarse, coarse - 52 + headroom].map(|power| libm::ldexp(1.5, power.max(-1022))))
    }

    #[inline(always)]
    pub fn cut(self, term: f64) -> Sum {
        let coarse = (term + self.0[0]) - self.0[0];
        Sum([coarse, (term - coarse + self.0[1]) - self.0[1]])
    }

    /// The sum of `term` over `values`.
    #[inline(always)]
    pub fn sum(self, values: &[f64], term: impl Fn(f64) -> f64) -> Sum {
        let (whole, rest) = values.as_chunks::<4>();
        let (mut coarse, mut fine) = ([0.0; 4], [0.0; 4]);
        for four in whole {
            for lane in 0..4 {
                let Sum(parts) = self.cut(term(four[lane]));
                coarse[lane] += parts[0];
                fine[lane] += parts[1];
            }
        }
        let mut sum = Sum([coarse.iter().sum(), fine.iter().sum()]);
        rest.iter().for_each(|&value| sum += self.cut(term(value)));
        sum
    }
}

/// The sum of `terms`, of which there are at most `most`.
pub fn steady_sum(terms: &[f64], most: usize) -> f64 {
    let magnitude = terms
        .iter()
        .fold(0.0, |largest, term| term.abs().max(largest));
    Grid::new(magnitude, most).sum(terms, |term| term).value()
}

#[derive(Clone, Copy)]
pub struct Moments {
    pub mean: f64,
    /// No less than the standard deviation.
    pub spread: f64,
    /// No less than the size of any value.
    pub magnitude: f64,
}

impl Moments {
    pub fn new(mean: f64, mean_square: f64, magnitude: f64) -> Self {
        // The margin covers what the subtraction may have cancelled.
        let variance = (mean_square - mean * mean).max(0.0) + 1e-12 * magnitude * magnitude;
        Self {
            mean,
            spread: variance.sqrt(),
            magnitude,
        }
    }
}
