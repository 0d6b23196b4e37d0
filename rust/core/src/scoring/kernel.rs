//! Draws resamples from a pool and sums their columns.
//!
//! A resample deals its draws out by conditional binomials: first to each group of equal rows,
//! then to each cache-sized block of the other rows, inside which a few random bits pick a row.
//! That is the multinomial distribution exactly. Each resample has a stream of its own, and
//! vectors never span the terms of one sum, so neither threads nor instructions can change a bit.

use super::Error;
use super::binned::binned_pool;
use super::binomial::{BATCH, Dealer};
use super::blocks::{Picker, draw_blocks};
use super::grouping::distinct_rows;
use super::parallel::{available_threads, map, worthwhile};
use super::pool::Pool;
use super::random::Stream;
use super::series::Series;

/// The widest vector instructions to use. `Portable` is SSE2 on x86-64 and NEON on AArch64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    Portable,
    Avx2,
    Avx512,
}

impl InstructionSet {
    /// The widest that this processor has.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            return if is_x86_feature_detected!("avx512f") {
                Self::Avx512
            } else {
                Self::Avx2
            };
        }
        Self::Portable
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Resampling {
    pub resamples: usize,
    pub seed: u64,
    pub threads: usize,
    pub instructions: InstructionSet,
    /// Whether very many rows may be resampled by bins.
    pub may_bin: bool,
}

impl Resampling {
    pub fn new(resamples: usize, seed: u64, threads: Option<usize>) -> Self {
        let threads = threads.unwrap_or_else(available_threads);
        Self {
            resamples,
            seed,
            threads,
            instructions: InstructionSet::detect(),
            may_bin: false,
        }
    }

    /// The rows of `columns`, ready to be resampled.
    pub(super) fn pool(self, columns: &[&dyn Series]) -> Result<Pool, Error> {
        if self.may_bin
            && let Some(pool) = binned_pool(columns, self.threads)?
        {
            return Ok(pool);
        }
        Ok(Pool::of(
            distinct_rows(columns, self.threads)?,
            self.threads,
        ))
    }
}

/// Each resample's sum of each column, row-major.
pub fn resample_sums(pool: &Pool, plan: Resampling) -> Vec<f64> {
    let singles: usize = pool
        .tiles
        .iter()
        .map(|tile| tile.values().len() / tile.lanes)
        .sum();
    let work = plan
        .resamples
        .saturating_mul(singles + 32 * pool.group_counts.len());
    let threads = worthwhile(plan.threads, work);
    let batches = plan.resamples.div_ceil(BATCH).next_multiple_of(threads);
    let batch = plan.resamples.div_ceil(batches);
    let mut sums = vec![0.0; plan.resamples * pool.width];
    map(
        threads,
        sums.chunks_mut(batch * pool.width).enumerate(),
        |(index, sums)| {
            let resamples = index * batch..index * batch + sums.len() / pool.width;
            let streams = resamples.map(|resample| Stream::new(plan.seed, resample));
            dispatch(
                plan.instructions,
                pool,
                &mut Dealer::new(streams.collect(), pool.rows),
                sums,
            );
        },
    );
    if !pool.within.is_empty() {
        add_within_bins(pool, plan.seed, &mut sums);
    }
    sums
}

fn add_within_bins(pool: &Pool, seed: u64, sums: &mut [f64]) {
    for (resample, sums) in sums.chunks_mut(pool.width).enumerate() {
        let mut stream = Stream::new(!seed, resample);
        let normals: Vec<f64> = (0..pool.width).map(|_| stream.normal()).collect();
        for (sum, factors) in sums.iter_mut().zip(pool.within.chunks(pool.width)) {
            *sum += factors
                .iter()
                .zip(&normals)
                .map(|(a, b)| a * b)
                .sum::<f64>();
        }
    }
}

fn dispatch(widest: InstructionSet, pool: &Pool, dealer: &mut Dealer, sums: &mut [f64]) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn avx2(pool: &Pool, dealer: &mut Dealer, sums: &mut [f64]) {
            draw(pool, dealer, sums, Picker::with_bmi());
        }
        #[target_feature(enable = "avx512f,bmi1,bmi2")]
        fn avx512(pool: &Pool, dealer: &mut Dealer, sums: &mut [f64]) {
            draw(pool, dealer, sums, Picker::with_bmi());
        }
        match widest.min(InstructionSet::detect()) {
            // SAFETY: `detect` has found these instructions on this processor.
            InstructionSet::Avx512 => return unsafe { avx512(pool, dealer, sums) },
            // SAFETY: as above.
            InstructionSet::Avx2 => return unsafe { avx2(pool, dealer, sums) },
            InstructionSet::Portable => {}
        }
    }
    let _ = widest;
    draw(pool, dealer, sums, Picker::PORTABLE);
}

#[inline(always)]
fn draw(pool: &Pool, dealer: &mut Dealer, sums: &mut [f64], picker: Picker) {
    for (&count, values) in pool
        .group_counts
        .iter()
        .zip(pool.group_values.chunks(pool.width))
    {
        dealer.deal(count as usize);
        if let [value] = values {
            // The usual case, written so that vectors span resamples.
            sums.iter_mut()
                .zip(&dealer.hits)
                .for_each(|(sum, &hits)| *sum += f64::from(hits) * value);
            continue;
        }
        for (sums, &hits) in sums.chunks_exact_mut(pool.width).zip(&dealer.hits) {
            sums.iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += f64::from(hits) * value);
        }
    }
    for (index, tile) in pool.tiles.iter().enumerate() {
        // Every tile replays the same streams, so all columns see the same draws.
        let dealer = &mut dealer.clone();
        let sums = sums
            .chunks_exact_mut(pool.width)
            .map(|row| &mut row[index * tile.lanes..]);
        match tile.lanes {
            1 => draw_blocks::<1, 12>(tile.values(), dealer, sums, picker),
            2 => draw_blocks::<2, 10>(tile.values(), dealer, sums, picker),
            4 => draw_blocks::<4, 10>(tile.values(), dealer, sums, picker),
            _ => draw_blocks::<8, 9>(tile.values(), dealer, sums, picker),
        }
    }
}
