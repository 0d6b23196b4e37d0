//! The percentile interval, and the safe interval that allows for a case not yet seen.

/// Below this many units, an exponential weight understates how common the unseen may be.
const FEW_UNITS: usize = 20;

/// One column of a [`Bootstrap`](super::Bootstrap).
#[derive(Clone, Copy)]
pub struct Resampled<'a> {
    pub mean: f64,
    pub distribution: &'a [f64],
    pub sizes: &'a [f64],
    pub size: f64,
    pub units: usize,
    pub largest: f64,
}

pub fn percentile_interval(distribution: &[f64], confidence: f64) -> [f64; 2] {
    let tail = (1.0 - confidence) / 2.0;
    let mut values = distribution.to_vec();
    [tail, 1.0 - tail].map(|level| quantile(&mut values, level))
}

/// Each end is a quantile of the resampled means, after each has been mixed with one unseen
/// unit that lies at that end's bound. `bounds` must hold every observed row.
pub fn safe_interval(column: Resampled, bounds: [f64; 2], confidence: f64) -> [f64; 2] {
    let tail = (1.0 - confidence) / 2.0;
    let units = column.units as f64;
    // So few that a fair coin could well have put them all on one side.
    if libm::exp2(-units) > tail {
        return bounds;
    }
    let shares = unseen_shares(column.sizes, column.largest);
    // What the unseen unit weighs at this level. It holds where resamples are too few to
    // reach so far into the tail.
    let mut weight = -libm::log(tail);
    if column.units < FEW_UNITS {
        // Gives it the largest share that so many units could all have missed.
        weight = units * libm::expm1(weight / units);
    }
    let least_share = share(weight * column.largest, column.size);
    let end = |bound: f64, level: f64| {
        let mix = |(mean, share): (&f64, &f64)| mean + share * (bound - mean);
        let mut mixed: Vec<f64> = column.distribution.iter().zip(&shares).map(mix).collect();
        [
            quantile(&mut mixed, level),
            mix((&column.mean, &least_share)),
        ]
    };
    let (low, high) = (end(bounds[0], tail), end(bounds[1], 1.0 - tail));
    [
        low[0].min(low[1]).max(bounds[0]),
        high[0].max(high[1]).min(bounds[1]),
    ]
}

/// The share of each resample that goes to an unseen unit of exponential weight.
///
/// Resamples are independent and alike, so they can take evenly spaced quantiles of the
/// exponential in turn. Random weights would only add noise.
pub fn unseen_shares(sizes: &[f64], largest: f64) -> Vec<f64> {
    let weight = |index: usize| -libm::log((index as f64 + 0.5) / sizes.len() as f64);
    let shares = sizes.iter().enumerate();
    shares
        .map(|(index, &size)| share(weight(index) * largest, size))
        .collect()
}

fn share(unseen: f64, seen: f64) -> f64 {
    unseen / (seen + unseen)
}

/// Interpolates between order statistics, as NumPy does by default.
fn quantile(values: &mut [f64], level: f64) -> f64 {
    let position = level * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
    below + (above - below) * position.fract()
}
