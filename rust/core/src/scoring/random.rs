//! Random streams keyed by a seed and a position.

/// A bijection that spreads every bit over the word (the finaliser of SplitMix64).
fn scramble(mut word: u64) -> u64 {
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
    pub fn uniform(&mut self) -> f64 {
        f64::from_bits(self.word() >> 12 | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
    }

    /// A standard normal (Box and Muller).
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(self.uniform())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.uniform())
    }
}
