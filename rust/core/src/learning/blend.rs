//! How far to believe the forest and the linear model, learned from rows that neither saw.

use super::maths::{dot, softmax};

/// Where the weights start, and how many rows' worth they are held there by.
const START: f64 = 0.45;
const HOLD: f64 = 3.0;
pub const MOST_WEIGHT: f64 = 3.0;
const ROUNDS: usize = 25;

/// The forest's weight with no source and with all, then the linear model's.
#[derive(Clone, Copy)]
pub struct Blend(pub [f64; 4]);

/// For each label, the log of its chance over its prior, by each of the two.
pub struct Opinions {
    pub forest: Vec<f64>,
    pub linear: Vec<f64>,
    /// The share of the sources that is known.
    pub known: f64,
}

impl Opinions {
    fn terms(&self, label: usize) -> [f64; 4] {
        let (forest, linear, known) = (self.forest[label], self.linear[label], self.known);
        let unknown = 1.0 - known;
        [
            forest * unknown,
            forest * known,
            linear * unknown,
            linear * known,
        ]
    }
}

impl Blend {
    pub const EVEN: Self = Self([START; 4]);

    /// The forest's weight and the linear model's, where this share of the sources is known.
    pub fn weights(&self, known: f64) -> [f64; 2] {
        [0, 2].map(|at| self.0[at] * (1.0 - known) + self.0[at + 1] * known)
    }

    /// Whether the forest counts for less than half as much as the linear model.
    pub fn is_mostly_linear(&self) -> bool {
        let [forest, linear] = self.weights(0.5);
        2.0 * forest < linear
    }

    pub fn chances(&self, log_prior: &[f64], opinions: &Opinions, chances: &mut [f64]) {
        for (label, chance) in chances.iter_mut().enumerate() {
            *chance = log_prior[label] + dot(&self.0, &opinions.terms(label));
        }
        softmax(chances);
    }

    /// Maximum likelihood by Newton's method, one weight at a time. A trial has its label and weight.
    pub fn fit(log_prior: &[f64], trials: &[(Opinions, (usize, f64))]) -> Self {
        let mut blend = Self::EVEN;
        let mut chances = vec![0.0; log_prior.len()];
        for _ in 0..ROUNDS {
            let mut slope = blend.0.map(|w| HOLD * (w - START));
            let mut curve = [[0.0; 4]; 4];
            for (opinions, (truth, weight)) in trials {
                blend.chances(log_prior, opinions, &mut chances);
                let mut mean = [0.0; 4];
                for (label, chance) in chances.iter().enumerate() {
                    let terms = opinions.terms(label);
                    (0..4).for_each(|i| mean[i] += chance * terms[i]);
                    (0..16).for_each(|n| {
                        curve[n / 4][n % 4] += weight * chance * terms[n / 4] * terms[n % 4]
                    });
                }
                (0..16).for_each(|n| curve[n / 4][n % 4] -= weight * mean[n / 4] * mean[n % 4]);
                (0..4).for_each(|i| slope[i] += weight * (mean[i] - opinions.terms(*truth)[i]));
            }
            (0..4).for_each(|i| curve[i][i] += HOLD);
            let mut step = [0.0; 4];
            for i in (0..4).cycle().take(200) {
                let free = step[i] - (slope[i] + dot(&curve[i], &step)) / curve[i][i];
                step[i] = free.clamp(
                    (-blend.0[i]).max(-0.25),
                    (MOST_WEIGHT - blend.0[i]).min(0.25),
                );
            }
            (0..4).for_each(|i| blend.0[i] += step[i]);
            if dot(&step, &step) < 1e-6 {
                break;
            }
        }
        blend
    }
}
