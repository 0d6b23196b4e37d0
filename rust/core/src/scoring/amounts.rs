//! An amount that differs from decision to decision, such as a model's bill, kept apart from the
//! kinds of decision so that those stay few.

use std::ops::Range;

use super::Error;
use super::grouping::mix;
use super::parallel::{map, pieces, worthwhile};
use super::series::{Series, Strided};
use super::sums::{Grid, Sum};
use super::tally::Decisions;

/// Numbers rows so that equal ones share a number. Also gives the first row of each number.
///
/// `amounts` are equal only bit for bit, so that NaN equals itself.
pub fn equal_rows(rows: usize, codes: &[&[u32]], amounts: &[&[f64]]) -> (Vec<u32>, Vec<u32>) {
    let mut hashes = vec![0_u64; rows];
    for column in codes {
        let cells = hashes.iter_mut().zip(&column[..rows]);
        cells.for_each(|(hash, &code)| *hash = mix(*hash, f64::from_bits(code.into())));
    }
    for column in amounts {
        let cells = hashes.iter_mut().zip(&column[..rows]);
        cells.for_each(|(hash, &amount)| *hash = mix(*hash, amount));
    }
    let is_same = |a: usize, b: usize| {
        codes.iter().all(|column| column[a] == column[b])
            && (amounts.iter()).all(|column| column[a].to_bits() == column[b].to_bits())
    };
    let bits = (2 * rows).next_power_of_two().ilog2().max(1);
    let (mut slots, mut firsts) = (vec![u32::MAX; 1 << bits], Vec::<u32>::new());
    let number = |(row, hash): (usize, &u64)| {
        let mut at = (hash >> (64 - bits)) as usize;
        while slots[at] != u32::MAX && !is_same(firsts[slots[at] as usize] as usize, row) {
            at = (at + 1) & (slots.len() - 1);
        }
        if slots[at] == u32::MAX {
            slots[at] = firsts.len() as u32;
            firsts.push(row as u32);
        }
        slots[at]
    };
    (hashes.iter().enumerate().map(number).collect(), firsts)
}

pub struct Amounts {
    /// Each kind's mean on the shared cases, where a case's trials count as one together.
    pub means: Vec<f64>,
    /// Arm by arm, how far each shared case's amount is above the mean of its kind.
    pub residuals: Vec<f64>,
    /// The largest amount on a shared case.
    pub largest: f64,
}

/// `decisions` have been tallied, which gave `shared` and each kind's `weight`. They must be in
/// order of case, and each arm's on one case adjacent.
pub fn split_amounts(
    decisions: Decisions,
    amounts: &[f64],
    shared: &[bool],
    weight: &[f64],
    threads: usize,
) -> Result<Amounts, Error> {
    let (
        Decisions {
            case, kind, arms, ..
        },
        size,
    ) = (decisions, shared.len());
    let threads = worthwhile(threads, case.len());
    let parts: Vec<_> = pieces(0..size, size.div_ceil(threads).max(1)).collect();
    let grid = Grid::new(Strided::from(amounts).magnitude(threads)?, amounts.len());
    let totals = map(threads, parts.clone(), |cases| {
        let (mut sums, mut largest) = (vec![Sum::default(); weight.len()], 0.0_f64);
        for_trials(decisions, shared, cases, |_, _, trials| {
            let share = if trials.len() == 1 {
                1.0
            } else {
                1.0 / trials.len() as f64
            };
            for decision in trials {
                sums[kind[decision] as usize] += grid.cut(amounts[decision] * share);
                largest = largest.max(amounts[decision]);
            }
        });
        (sums, largest)
    });
    let mean = |kind: usize| {
        let mut sum = Sum::default();
        totals.iter().for_each(|(sums, _)| sum += sums[kind]);
        if weight[kind] > 0.0 {
            sum.value() / weight[kind]
        } else {
            0.0
        }
    };
    let means: Vec<f64> = (0..weight.len()).map(mean).collect();

    let count = |cases: Range<usize>| shared[cases].iter().filter(|&&is| is).count();
    let mut residuals = vec![0.0; arms * count(0..size)];
    let mut rest: Vec<_> = residuals.chunks_mut(count(0..size).max(1)).collect();
    let tasks = parts.into_iter().map(|cases| {
        let rows = count(cases.clone());
        let own = rest.iter_mut().filter_map(|arm| arm.split_off_mut(..rows));
        (cases, own.collect::<Vec<_>>())
    });
    map(threads, tasks, |(cases, mut own)| {
        let above = |decision: usize| amounts[decision] - means[kind[decision] as usize];
        for_trials(decisions, shared, cases, |row, arm, trials| {
            own[arm][row] = match trials.len() {
                1 => above(trials.start),
                count => trials.map(above).sum::<f64>() / count as f64,
            };
        });
    });
    let largest = totals.iter().map(|part| part.1).fold(0.0, f64::max);
    Ok(Amounts {
        means,
        residuals,
        largest,
    })
}

/// Hands over each scored arm's trials on each shared one of `cases`, after that case's place
/// among them and the arm.
#[inline(always)]
fn for_trials(
    decisions: Decisions,
    shared: &[bool],
    cases: Range<usize>,
    mut visit: impl FnMut(usize, usize, Range<usize>),
) {
    let Decisions {
        case,
        kind,
        kind_arm,
        arms,
        ..
    } = decisions;
    let arm_of = |decision: usize| kind_arm[kind[decision] as usize] as usize;
    let (mut end, mut row) = (case.partition_point(|&at| (at as usize) < cases.start), 0);
    for current in cases {
        let is_own = |decision: usize| case.get(decision) == Some(&(current as u32));
        while is_own(end) {
            let (start, arm) = (end, arm_of(end));
            end += 1;
            while is_own(end) && arm_of(end) == arm {
                end += 1;
            }
            if arm < arms && shared[current] {
                visit(row, arm, start..end);
            }
        }
        row += usize::from(shared[current]);
    }
}
