//! What each decision cost: its checks, its model calls and its mistake.

/// Each row's fetched prices, plus the fee of every group with a fetched member, once.
///
/// `fetched` is row-major, with a column for each price; a negative group is none.
pub fn check_costs(fetched: &[u8], prices: &[f64], groups: &[i64], fees: &[f64], out: &mut [f64]) {
    if prices.is_empty() {
        return out.fill(0.0);
    }
    let mut members = vec![vec![]; fees.len()];
    for (source, &group) in groups.iter().enumerate().filter(|&(_, &group)| group >= 0) {
        members[group as usize].push(source);
    }
    // Multiplying by 0 or 1 beats a branch that the processor cannot predict.
    let charge = |price: f64, flag: u8| price * f64::from(flag.min(1));
    for (row, out) in fetched.chunks_exact(prices.len()).zip(out) {
        let checks = prices
            .iter()
            .zip(row)
            .map(|(&price, &flag)| charge(price, flag));
        let any = |sources: &[usize]| sources.iter().fold(0, |any, &source| any | row[source]);
        let fees = fees
            .iter()
            .zip(&members)
            .map(|(&fee, sources)| charge(fee, any(sources)));
        *out = checks.chain(fees).sum();
    }
}

/// `loss[chosen][truth]` times the stake. `loss` is row-major, `labels` by `labels`.
pub fn penalties(
    chosen: &[i64],
    truth: &[i64],
    loss: &[f64],
    labels: usize,
    stake: Option<&[f64]>,
    out: &mut [f64],
) {
    for (row, out) in out.iter_mut().enumerate() {
        let penalty = loss[chosen[row] as usize * labels..][..labels][truth[row] as usize];
        *out = penalty * stake.map_or(1.0, |stake| stake[row]);
    }
}

/// An unknown (NaN) part leaves the total unknown.
pub fn total_costs(checks: &[f64], model: &[f64], penalties: &[f64], out: &mut [f64]) {
    for (row, out) in out.iter_mut().enumerate() {
        *out = checks[row] + model[row] + penalties[row];
    }
}
