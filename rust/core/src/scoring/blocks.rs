//! Draws rows one by one, from blocks that fit in the first-level cache.
//!
//! The speed follows from how few instructions a draw takes. Filling a buffer of indices from a
//! vector generator first was no faster with AVX-512, and far slower without it.

use super::binomial::Dealer;
use super::random::Stream;

/// Turns bits of a random word into a row. Every picker picks the same rows.
#[derive(Clone, Copy)]
pub struct Picker {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    has_bmi: bool,
}

impl Picker {
    pub const PORTABLE: Self = Self { has_bmi: false };

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "bmi1")]
    pub fn with_bmi() -> Self {
        Self { has_bmi: true }
    }

    /// The row that the bits from `start` up name, in a block whose length is a power of two.
    #[inline(always)]
    fn pick<const LANES: usize>(
        self,
        block: &[[f64; LANES]],
        word: u64,
        start: usize,
    ) -> &[f64; LANES] {
        #[cfg(target_arch = "x86_64")]
        if self.has_bmi && LANES == 1 && start > 0 {
            let bits = block.len().ilog2();
            // SAFETY: `with_bmi` ran, and so few bits cannot reach the block's length.
            return unsafe {
                block
                    .get_unchecked(std::arch::x86_64::_bextr_u64(word, start as u32, bits) as usize)
            };
        }
        // Counted in values, not rows, which spares each draw a shift.
        let last = (block.len() - 1) * LANES;
        let turn = (64 + start as u32 - LANES.ilog2()) % 64;
        let offset = word.rotate_right(turn) as usize & last;
        // SAFETY: `offset` is at most `last`, where the block's last row starts.
        unsafe { &*block.as_ptr().cast::<f64>().add(offset).cast() }
    }
}

/// Blocks hold `2^BITS` rows; the rows left over fall into smaller powers of two.
#[inline(always)]
pub fn draw_blocks<'a, const LANES: usize, const BITS: usize>(
    values: &[f64],
    dealer: &mut Dealer,
    sums: impl Iterator<Item = &'a mut [f64]>,
    picker: Picker,
) {
    let mut rows = values.as_chunks::<LANES>().0;
    let mut totals = vec![[0.0; LANES]; dealer.hits.len()];
    while !rows.is_empty() {
        let (block, rest) = rows.split_at(1 << rows.len().ilog2().min(BITS as u32));
        dealer.deal(block.len());
        for ((total, stream), &draws) in
            totals.iter_mut().zip(&mut dealer.streams).zip(&dealer.hits)
        {
            let sum = sum_draws::<LANES, BITS>(block, draws as usize, stream, picker);
            add(total, &sum);
        }
        rows = rest;
    }
    for (sums, total) in sums.zip(totals) {
        sums.iter_mut()
            .zip(total)
            .for_each(|(sum, value)| *sum += value);
    }
}

#[inline(always)]
fn sum_draws<const LANES: usize, const BITS: usize>(
    block: &[[f64; LANES]],
    draws: usize,
    shared_stream: &mut Stream,
    picker: Picker,
) -> [f64; LANES] {
    assert!(block.len().is_power_of_two());
    let per_word = 64 / BITS;
    let mut stream = *shared_stream;
    // One running sum for each draw of a word, so that no add waits for the one before.
    let mut partial = [[0.0; LANES]; 8];
    for _ in 0..draws / per_word {
        let word = stream.word();
        for (draw, partial) in partial[..per_word].iter_mut().enumerate() {
            add(partial, picker.pick(block, word, draw * BITS));
        }
    }
    let word = stream.word();
    let mut total = [0.0; LANES];
    for draw in 0..draws % per_word {
        add(&mut total, picker.pick(block, word, draw * BITS));
    }
    partial[..per_word]
        .iter()
        .for_each(|partial| add(&mut total, partial));
    *shared_stream = stream;
    total
}

#[inline(always)]
fn add<const LANES: usize>(sum: &mut [f64; LANES], row: &[f64; LANES]) {
    for lane in 0..LANES {
        sum[lane] += row[lane];
    }
}
