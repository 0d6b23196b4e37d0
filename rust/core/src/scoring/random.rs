//! Random streams keyed by position, and exact binomial draws from them.
//!
//! General-purpose samplers call the platform's `ln` and `exp`, whose last bits vary with the
//! processor. These use `libm` alone, so a seed means the same everywhere.

/// A bijection that spreads every bit over the word (the finaliser of SplitMix64).
pub fn scramble(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// Wang Yi's wyrand: one multiplication a word, and a state that fits in a register.
#[derive(Clone, Copy)]
pub struct Stream(u64);

impl Stream {
    const STEP: u64 = 0xa076_1d64_78bd_642f;

    pub fn new(seed: u64, position: usize) -> Self {
        let key = scramble(seed.wrapping_add(Self::STEP));
        Self(scramble(key.wrapping_add(position as u64)))
    }

    #[inline(always)]
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(Self::STEP);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0xe703_7ed1_a0b4_28db);
        (product >> 64) as u64 ^ product as u64
    }

    /// Uniform on the open interval from 0 to 1.
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        f64::from_bits(self.word() >> 12 | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
    }
}

/// The chance that a draw from `whole` rows lands among `part` of them.
#[derive(Clone, Copy)]
pub struct Chance {
    /// At most a half: the samplers count the rarer outcome.
    p: f64,
    flipped: bool,
}

impl Chance {
    pub fn new(part: usize, whole: usize) -> Self {
        let rarer = part.min(whole - part);
        Self {
            p: rarer as f64 / whole as f64,
            flipped: rarer != part,
        }
    }

    /// How many of `draws` land in the part.
    #[inline(always)]
    pub fn hits(self, draws: u32, stream: &mut Stream) -> u32 {
        let n = f64::from(draws);
        let rarer = if n * self.p < 10.0 {
            by_inversion(n, self.p, stream)
        } else {
            by_rejection(n, self.p, stream)
        };
        if self.flipped { draws - rarer } else { rarer }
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

/// Hörmann's transformed rejection, BTRS ("The generation of binomial random variates", 1993).
#[inline(always)]
fn by_rejection(n: f64, p: f64, stream: &mut Stream) -> u32 {
    let spread = (n * p * (1.0 - p)).sqrt();
    let b = 1.15 + 2.53 * spread;
    let a = -0.0873 + 0.0248 * b + 0.01 * p;
    loop {
        let (u, v) = (stream.uniform() - 0.5, stream.uniform());
        let edge = 0.5 - u.abs();
        let x = (2.0 * a / edge + b) * u + n * p + 0.5;
        if edge >= 0.07 && v * b <= 0.92 * b - 4.2 {
            return x as u32;
        }
        if x >= 0.0 && x < n + 1.0 {
            let height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b);
            if is_under_mass(height, f64::from(x as u32), n, p) {
                return x as u32;
            }
        }
    }
}

/// Whether `height` is at most the mass at `k`, as a share of the mass at the mode.
fn is_under_mass(height: f64, k: f64, n: f64, p: f64) -> bool {
    let mode = f64::from(((n + 1.0) * p) as u32);
    let (distance, variance) = ((k - mode).abs(), n * p * (1.0 - p));
    let log_height = libm::log(height);
    if distance < variance / 2.0 - 1.0 {
        // Kachitvichyanukul and Schmeiser's bounds on the log of that share settle most draws.
        let centre = -distance * distance / (2.0 * variance);
        let cubic = ((distance / 3.0 + 0.625) * distance + 1.0 / 6.0) / variance;
        let slack = distance / variance * (cubic + 0.5);
        if (log_height - centre).abs() > slack {
            return log_height < centre;
        }
    }
    let odds = p / (1.0 - p);
    if distance <= 24.0 {
        let (mut above, mut below) = (1.0, 1.0);
        for step in 0..distance as u32 {
            let at = k.min(mode) + f64::from(step);
            above *= odds * (n - at);
            below *= at + 1.0;
        }
        return if k > mode {
            height * below <= above
        } else {
            height * above <= below
        };
    }
    let log_ways = |k: f64| -libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    log_height <= log_ways(k) - log_ways(mode) + (k - mode) * libm::log(odds)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many standard deviations Pearson's statistic lies above its mean.
    fn misfit(draws: u32, part: usize, whole: usize) -> f64 {
        const SAMPLES: usize = 1_000_000;
        let mut seen = vec![0.0; draws as usize + 1];
        for position in 0..SAMPLES {
            let mut stream = Stream::new(u64::from(draws), position);
            seen[Chance::new(part, whole).hits(draws, &mut stream) as usize] += 1.0;
        }
        let (n, p) = (f64::from(draws), part as f64 / whole as f64);
        let log_factorial = |k: f64| libm::lgamma(k + 1.0);
        let (mut statistic, mut cells, mut rare) = (0.0, 0.0_f64, (0.0, 1e-9));
        for (k, seen) in seen.into_iter().enumerate() {
            let k = k as f64;
            let ways = log_factorial(n) - log_factorial(k) - log_factorial(n - k);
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
    fn binomial_draws_follow_the_exact_masses() {
        for (draws, part, whole) in [
            (1, 1, 3),
            (7, 2, 3),
            (19, 1, 2),
            (20, 1, 2),
            (40, 32, 41),
            (303, 256, 303),
            (1_000, 1, 101),
            (1_000, 1, 100),
            (5_000, 64, 5_000),
            (1_000_000, 1, 1_000_000),
            (1_000_000, 256, 1_000_000),
            (1_000_000, 2, 5),
        ] {
            let misfit = misfit(draws, part, whole);
            assert!(misfit < 4.0, "{draws} draws at {part}/{whole}: {misfit}");
        }
    }

    #[test]
    fn a_certain_part_takes_every_draw() {
        assert_eq!(Chance::new(9, 9).hits(1234, &mut Stream::new(0, 0)), 1234);
    }
}
