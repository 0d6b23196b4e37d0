//! Exact binomial draws, for a batch of resamples at once.
//!
//! General-purpose samplers take one draw at a time and call the platform's `ln`, whose last bit
//! varies with the processor. Here a batch's proposals are judged side by side in vectors, with
//! arithmetic that every processor rounds alike.

use super::random::Stream;

/// The most resamples in a batch.
pub const BATCH: usize = 256;
/// Hörmann's hat covers the masses from this mean up.
const LEAST_MEAN: f64 = 10.0;
const REJECTED: f64 = -1.0;
const UNSURE: f64 = -2.0;

/// Deals each resample's draws out among consecutive parts of the rows.
#[derive(Clone)]
pub struct Dealer {
    pub streams: Vec<Stream>,
    /// How many of each resample's draws fell in the latest part.
    pub hits: Vec<u32>,
    draws_left: Vec<u32>,
    rows_left: usize,
    /// The resamples that still await a draw, and each one's next proposal.
    waiting: [usize; BATCH],
    trials: [f64; BATCH],
    u: [f64; BATCH],
    v: [f64; BATCH],
    verdicts: [f64; BATCH],
}

impl Dealer {
    pub fn new(streams: Vec<Stream>, rows: usize) -> Self {
        assert!(streams.len() <= BATCH);
        Self {
            hits: vec![0; streams.len()],
            draws_left: vec![rows as u32; streams.len()],
            streams,
            rows_left: rows,
            waiting: [0; BATCH],
            trials: [0.0; BATCH],
            u: [0.0; BATCH],
            v: [0.0; BATCH],
            verdicts: [0.0; BATCH],
        }
    }

    /// Sets `hits` for the next `rows` rows.
    #[inline(always)]
    pub fn deal(&mut self, rows: usize) {
        // The samplers count the rarer side.
        let rarer = rows.min(self.rows_left - rows);
        let p = rarer as f64 / self.rows_left as f64;
        self.rows_left -= rows;
        let mut count = 0;
        for (resample, &draws) in self.draws_left.iter().enumerate() {
            if f64::from(draws) * p < LEAST_MEAN {
                self.hits[resample] = by_inversion(draws.into(), p, &mut self.streams[resample]);
            } else {
                self.waiting[count] = resample;
                count += 1;
            }
        }
        while count > 0 {
            count = self.propose(count, p);
        }
        for (hits, left) in self.hits.iter_mut().zip(&mut self.draws_left) {
            *hits = if rarer == rows { *hits } else { *left - *hits };
            *left -= *hits;
        }
    }

    /// Gives each waiting resample one proposal, and returns how many still wait.
    #[inline(always)]
    fn propose(&mut self, count: usize, p: f64) -> usize {
        let count = count.min(BATCH);
        let (streams, draws_left) = (&mut self.streams[..], &self.draws_left[..]);
        for at in 0..count {
            let mut stream = streams[self.waiting[at]];
            self.trials[at] = draws_left[self.waiting[at]].into();
            (self.u[at], self.v[at]) = (stream.uniform(), stream.uniform());
            streams[self.waiting[at]] = stream;
        }
        // Whole vectors cost less than a scalar remainder, and stale lanes are ignored.
        for at in 0..count.next_multiple_of(8).min(BATCH) {
            self.verdicts[at] = Proposal::new(self.trials[at], p, self.u[at], self.v[at]).verdict();
        }
        let (hits, mut waiting) = (&mut self.hits[..], 0);
        for at in 0..count {
            let mut verdict = self.verdicts[at];
            if verdict == UNSURE {
                verdict = Proposal::new(self.trials[at], p, self.u[at], self.v[at]).exact_verdict();
            }
            // Stored whatever the verdict, to spare a branch: a rejected one is written again.
            hits[self.waiting[at]] = (verdict + ROUNDER).to_bits() as u32;
            self.waiting[waiting] = self.waiting[at];
            waiting += usize::from(verdict < 0.0);
        }
        waiting
    }
}

fn by_inversion(n: f64, p: f64, stream: &mut Stream) -> u32 {
    if n * p == 0.0 {
        return 0;
    }
    let odds = p / (1.0 - p);
    let mut mass = libm::exp(n * libm::log1p(-p));
    let mut left = stream.uniform();
    let mut k = 0.0;
    while left > mass && k < n && mass > 0.0 {
        left -= mass;
        mass *= odds * (n - k) / (k + 1.0);
        k += 1.0;
    }
    k as u32
}

/// Adding this rounds to a whole number, and leaves it in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

#[inline(always)]
fn nearest(x: f64) -> f64 {
    (x + ROUNDER) - ROUNDER
}

/// A point under the hat of Hörmann's BTRS ("The generation of binomial random variates", 1993).
/// It is accepted if `height` is at most the mass at `k`, as a share of the mass at the mode.
#[derive(Clone, Copy)]
struct Proposal {
    n: f64,
    p: f64,
    k: f64,
    height: f64,
}

impl Proposal {
    #[inline(always)]
    fn new(n: f64, p: f64, u: f64, v: f64) -> Self {
        let spread = (n * p * (1.0 - p)).sqrt();
        let b = 1.15 + 2.53 * spread;
        let a = -0.0873 + 0.0248 * b + 0.01 * p;
        let u = u - 0.5;
        let reach = 1.0 / (0.5 - u.abs());
        let k = nearest((2.0 * a * reach + b) * u + n * p);
        let height = v * (2.83 * b + 5.1) * spread / (b * (a * reach * reach + b));
        Self { n, p, k, height }
    }

    #[inline(always)]
    fn mode(&self) -> f64 {
        nearest((self.n + 1.0) * self.p - 0.5)
    }

    /// The log of that share of the mass, and how far the figure may be off.
    ///
    /// The log is a sum of `ln(mass[i] / mass[i - 1])`, here taken to second order in `i`.
    #[inline(always)]
    fn log_share(&self) -> (f64, f64) {
        let (centre, mode) = ((self.n + 1.0) * self.p, self.mode());
        let per_variance = 1.0 / (centre * (1.0 - self.p));
        let (to, from, steps) = (self.k + 0.5 - centre, mode + 0.5 - centre, self.k - mode);
        let first = 0.5 * (to + from);
        let second = (to * to + to * from + from * from - 0.25) * (1.0 / 6.0);
        let log = steps * per_variance * (second * (1.0 - 2.0 * self.p) * per_variance - first);
        let span = steps.abs() + 2.0;
        let ratio = span * per_variance;
        let error = span * ratio * ratio * ratio * (1.0 / 6.0);
        (log, if ratio <= 0.5 { error } else { f64::INFINITY })
    }

    /// `k`, [`REJECTED`] or [`UNSURE`], with no branch.
    #[inline(always)]
    fn verdict(&self) -> f64 {
        let (log_share, error) = self.log_share();
        let margin = log_share - rough_log(self.height);
        let verdict = if margin > 0.0 { self.k } else { REJECTED };
        let verdict = if margin.abs() > error + ROUGH_LOG_ERROR {
            verdict
        } else {
            UNSURE
        };
        if (self.k >= 0.0) & (self.k <= self.n) {
            verdict
        } else {
            REJECTED
        }
    }

    #[cold]
    fn exact_verdict(&self) -> f64 {
        let (Self { n, p, k, height }, mode) = (*self, self.mode());
        let (distance, odds) = ((k - mode).abs(), p / (1.0 - p));
        let accepted = if distance <= 24.0 {
            let (mut above, mut below) = (1.0, 1.0);
            for step in 0..distance as u32 {
                let at = k.min(mode) + f64::from(step);
                above *= odds * (n - at);
                below *= at + 1.0;
            }
            if k > mode {
                height * below <= above
            } else {
                height * above <= below
            }
        } else {
            libm::log(height) <= log_ways(n, k) - log_ways(n, mode) + (k - mode) * libm::log(odds)
        };
        if accepted { k } else { REJECTED }
    }
}

/// The log of `n` choose `k`, less that of `n!`.
fn log_ways(n: f64, k: f64) -> f64 {
    -libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0)
}

const ROUGH_LOG_ERROR: f64 = 3e-4;

/// Splits off a power of two, and takes six terms of the series for what is left.
#[inline(always)]
fn rough_log(x: f64) -> f64 {
    use std::f64::consts::{LN_2, SQRT_2};
    let biased = (x * SQRT_2).to_bits() >> 52;
    let power = f64::from_bits(ROUNDER.to_bits() + biased) - (ROUNDER + 1023.0);
    let t = x * f64::from_bits(2046_u64.wrapping_sub(biased) << 52) - 1.0;
    let tail = 1.0 / 3.0 + t * (-0.25 + t * (0.2 - t * (1.0 / 6.0)));
    power * LN_2 + t * (1.0 + t * (t * tail - 0.5))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many standard deviations Pearson's statistic lies above its mean.
    fn misfit(rows: usize, part: usize) -> f64 {
        const SAMPLES: usize = 8_000 * BATCH;
        let mut seen = vec![0.0; rows + 1];
        for first in (0..SAMPLES).step_by(BATCH) {
            let streams = (first..first + BATCH).map(|at| Stream::new(part as u64, at));
            let mut dealer = Dealer::new(streams.collect(), rows);
            dealer.deal(part);
            dealer
                .hits
                .iter()
                .for_each(|&hits| seen[hits as usize] += 1.0);
        }
        let (n, p) = (rows as f64, part as f64 / rows as f64);
        let (mut statistic, mut cells, mut rare) = (0.0, 0.0_f64, (0.0, 1e-9));
        for (k, seen) in seen.into_iter().enumerate() {
            let k = k as f64;
            let ways = libm::lgamma(n + 1.0) + log_ways(n, k);
            let expected = SAMPLES as f64 * (ways + k * p.ln() + (n - k) * (-p).ln_1p()).exp();
            if expected < 10.0 {
                rare = (rare.0 + seen, rare.1 + expected);
            } else {
                statistic += (seen - expected).powi(2) / expected;
                cells += 1.0;
            }
        }
        statistic += (rare.0 - rare.1).powi(2) / rare.1;
        (statistic - cells) / (2.0 * cells).sqrt()
    }

    #[test]
    fn draws_follow_the_exact_masses() {
        let small = [
            (3, 1),
            (7, 5),
            (19, 9),
            (20, 10),
            (41, 32),
            (43, 32),
            (303, 256),
        ];
        let large = [1, 9, 11, 64, 256, 4_096, 400_000].map(|part| (1_000_000, part));
        for (rows, part) in small.into_iter().chain(large) {
            let misfit = misfit(rows, part);
            assert!(misfit < 4.0, "{part} of {rows} rows: {misfit}");
        }
    }

    #[test]
    fn every_draw_is_dealt() {
        let mut dealer = Dealer::new((0..99).map(|at| Stream::new(0, at)).collect(), 1_000);
        let mut dealt = [0; 99];
        for rows in [700, 1, 200, 98, 1] {
            dealer.deal(rows);
            dealt
                .iter_mut()
                .zip(&dealer.hits)
                .for_each(|(dealt, hits)| *dealt += hits);
        }
        assert_eq!(dealt, [1_000; 99]);
    }

    #[test]
    fn the_quick_verdict_never_contradicts_the_exact_one() {
        let mut stream = Stream::new(0, 0);
        let mut unsure = 0;
        for _ in 0..2_000_000 {
            let n = nearest(20.0 * 1e6_f64.powf(stream.uniform()));
            let p = 0.5 * (20.0 / n).powf(stream.uniform());
            let proposal = Proposal::new(n, p, stream.uniform(), stream.uniform());
            match proposal.verdict() {
                UNSURE => unsure += 1,
                verdict if !(0.0..=n).contains(&proposal.k) => assert_eq!(verdict, REJECTED),
                verdict => assert_eq!(verdict, proposal.exact_verdict(), "{n} trials at {p}"),
            }
            assert!((rough_log(proposal.height) - proposal.height.ln()).abs() < ROUGH_LOG_ERROR);
        }
        assert!(unsure < 400_000, "{unsure}");
    }
}
