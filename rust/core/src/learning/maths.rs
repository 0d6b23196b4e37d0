//! Small numerics. None calls the platform's library, whose last bits differ between systems.

pub use libm::{exp, log as ln};

/// Most counts are small whole numbers.
static WHOLE_X_LN_X: [f64; 4096] = {
    let (mut table, mut at) = ([0.0; 4096], 0);
    while at < table.len() {
        table[at] = series_x_ln_x(at as f64);
        at += 1;
    }
    table
};

/// `x ln x` to nine digits. Choosing splits spends most of its time here.
#[inline]
pub fn x_ln_x(x: f64) -> f64 {
    // Adding 2^52 leaves a whole number in the low bits, which is quicker than a cast.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let at = (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as usize;
    match WHOLE_X_LN_X.get(at) {
        Some(&known) if (x + SHIFT) - SHIFT == x => known,
        _ => series_x_ln_x(x),
    }
}

#[inline]
const fn series_x_ln_x(x: f64) -> f64 {
    if x < 1e-9 {
        return 0.0;
    }
    const ROOT_HALF: u64 = 0x3fe6_a09e_667f_3bcd;
    let exponent = (x.to_bits().wrapping_sub(ROOT_HALF) as i64) >> 52;
    let mantissa = f64::from_bits(x.to_bits().wrapping_sub((exponent << 52) as u64));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let t = s * s;
    let series = 2.0 + t * (2.0 / 3.0 + t * (0.4 + t * (2.0 / 7.0 + t * (2.0 / 9.0))));
    x * (exponent as f64 * std::f64::consts::LN_2 + s * series)
}

/// `ln x` to six digits, in a form that the compiler does several at a time. `x` is above zero.
#[inline(always)]
pub fn quick_ln<const N: usize>(mut all: [f32; N]) -> [f32; N] {
    const ROOT_HALF: u32 = 0x3f35_04f3;
    for x in &mut all {
        let exponent = (x.to_bits().wrapping_sub(ROOT_HALF) as i32) >> 23;
        let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
        let s = (mantissa - 1.0) / (mantissa + 1.0);
        let t = s * s;
        let series = 2.0 + t * (2.0 / 3.0 + t * (0.4 + t * (2.0 / 7.0)));
        *x = exponent as f32 * std::f32::consts::LN_2 + s * series;
    }
    all
}

/// `exp x` likewise, for `x` of at most zero. It stops at `exp -50`, above the slow tiny numbers.
#[inline(always)]
pub fn quick_exp<const N: usize>(mut all: [f32; N]) -> [f32; N] {
    const SHIFT: f32 = (3 << 22) as f32;
    for own in &mut all {
        let x = if *own > -50.0 { *own } else { -50.0 };
        let shifted = x * std::f32::consts::LOG2_E + SHIFT;
        let r = x - (shifted - SHIFT) * std::f32::consts::LN_2;
        let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
        let series = 1.0 + r * (1.0 + r * (0.5 + r * tail));
        *own = f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23));
    }
    all
}

/// Runs an inlined job with wider vectors where there are any. The results are the same.
#[inline(always)]
pub fn vectorised<T>(job: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn by_avx2<T>(job: impl FnOnce() -> T) -> T {
            job()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { by_avx2(job) };
    }
    job()
}

/// The entropy of these counts in nats, times their sum.
#[inline(always)]
pub fn entropy(counts: &[f64]) -> f64 {
    x_ln_x(counts.iter().sum()) - counts.iter().map(|&count| x_ln_x(count)).sum::<f64>()
}

pub fn normalise(shares: &mut [f64]) {
    let sum: f64 = shares.iter().sum();
    if sum > 0.0 {
        shares.iter_mut().for_each(|share| *share /= sum);
    }
}

/// Turns scores into probabilities.
pub fn softmax(scores: &mut [f64]) {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    scores.iter_mut().for_each(|s| *s = exp(*s - top));
    normalise(scores);
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The first of the items with the least key.
pub fn least<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    let keyed = items.into_iter().map(|item| (key(&item), item));
    keyed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

pub fn sort_by_key<T>(items: &mut [T], key: impl Fn(&T) -> f64) {
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
}

/// Puts Cholesky's factor in the lower triangle.
pub fn factorise(matrix: &mut [f64], size: usize) {
    for i in 0..size {
        for j in 0..=i {
            let rest = matrix[i * size + j] - dot(&matrix[i * size..][..j], &matrix[j * size..]);
            matrix[i * size + j] = if i == j {
                rest.max(1e-9).sqrt()
            } else {
                rest / matrix[j * size + j]
            };
        }
    }
}

/// Solves `matrix x = b` in place for each `b` in `sides`.
pub fn solve(mut matrix: Vec<f64>, size: usize, sides: &mut [f64]) {
    factorise(&mut matrix, size);
    for side in sides.chunks_mut(size.max(1)) {
        for i in 0..size {
            side[i] = (side[i] - dot(&matrix[i * size..][..i], side)) / matrix[i * size + i];
        }
        for i in (0..size).rev() {
            side[i] /= matrix[i * size + i];
            for j in 0..i {
                side[j] -= matrix[i * size + j] * side[i];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_logarithm_agrees_with_the_exact_one() {
        for x in [1e-6, 0.3, 0.707, 0.708, 1.0, 1.5, 2.0, 977.0, 1e12] {
            assert!((x_ln_x(x) - x * ln(x)).abs() <= 2e-9 * x, "{x}");
        }
    }

    #[test]
    fn single_precision_agrees_with_double() {
        for x in [1e-20, 1e-3, 0.3, 0.707, 0.708, 1.0] {
            let (logs, exact) = (quick_ln([x as f32, 1.0 / x as f32]), ln(x));
            assert!((f64::from(logs[0]) - exact).abs() < 1e-5, "{x}");
            assert!((f64::from(logs[1]) + exact).abs() < 1e-5, "{x}");
            assert!(
                (f64::from(quick_exp([exact as f32])[0]) / x - 1.0).abs() < 1e-5,
                "{x}"
            );
        }
    }

    #[test]
    fn solves_a_small_system() {
        let mut sides = [8.0, 8.0, 4.0, 2.0];
        solve(vec![4.0, 2.0, 2.0, 3.0], 2, &mut sides);
        for (found, right) in sides.iter().zip([1.0, 2.0, 1.0, 0.0]) {
            assert!((found - right).abs() < 1e-12);
        }
    }
}
