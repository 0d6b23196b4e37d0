//! Pairs a long list of decisions by case, and counts the kinds on the cases that all arms share.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::Error;
use super::panel::{ArmKinds, Panel, Use};
use super::parallel::{map, map_parts, worthwhile};
use super::series::Series;
use super::sums::{Grid, Sum};

/// The arm of a kind that is left out, and the kind of a decision that was never made.
const NONE: u32 = u32::MAX;

/// A ledger in long form: decision `d` is of kind `kind[d]` and belongs to case `case[d]`.
#[derive(Clone, Copy)]
pub struct Decisions<'a> {
    pub case: &'a [u32],
    pub kind: &'a [u32],
    /// Each kind's arm, or `u32::MAX` to leave the kind out.
    pub kind_arm: &'a [u32],
    pub arms: usize,
    pub cases: usize,
    pub stake: Option<&'a [f64]>,
}

pub struct Tally {
    /// For each case, whether every arm decided it.
    pub shared: Vec<bool>,
    /// For each arm, how many cases it decided.
    pub covered: Vec<i64>,
    /// For each kind, over the shared cases: its decisions,
    pub count: Vec<i64>,
    /// their sum of `1 / trials`,
    pub weight: Vec<f64>,
    /// and their sum of `stake / trials`.
    pub staked: Vec<f64>,
    pub panel: Panel,
}

struct Pairing {
    shared: Vec<bool>,
    covered: Vec<i64>,
    by_arm: Vec<ArmKinds>,
}

pub fn tally(decisions: Decisions, threads: usize) -> Result<Tally, Error> {
    let Decisions {
        case,
        kind,
        kind_arm,
        arms,
        cases,
        stake,
    } = decisions;
    assert!(case.len() == kind.len() && stake.is_none_or(|stake| stake.len() == cases));
    if kind_arm
        .iter()
        .any(|&arm| arm != NONE && arm as usize >= arms)
    {
        return Err(Error::OutOfRange);
    }
    let Pairing {
        shared,
        covered,
        by_arm,
    } = match pair_single_trials(decisions, threads)? {
        Some(pairing) => pairing,
        None => pair_any(decisions)?,
    };
    let cases = shared.iter().filter(|&&shared| shared).count();
    let stake = stake.map(|stake| keep(stake.to_vec(), &shared, cases));
    let largest_stake = match &stake {
        Some(stake) if cases > 0 => stake.magnitude(threads)?,
        _ => 1.0,
    };
    let mut panel = Panel {
        by_arm,
        cases,
        stake,
        largest_stake,
    };

    let (count, sums) = total_kinds(&panel, kind_arm.len(), threads);
    let (mut weights, mut stakes) = (vec![0.0; count.len()], vec![0.0; count.len()]);
    for kind in (0..count.len()).filter(|&kind| count[kind] > 0) {
        let own = &mut panel.by_arm[kind_arm[kind] as usize];
        let weight = if own.starts.is_empty() {
            count[kind].into()
        } else {
            sums[kind][0].value()
        };
        let [staked, squared] = [1, 2].map(|power| {
            if panel.stake.is_some() {
                sums[kind][power].value()
            } else {
                weight
            }
        });
        own.used.push(Use {
            kind,
            weight,
            staked,
            squared,
        });
        (weights[kind], stakes[kind]) = (weight, staked);
    }
    let count = count.into_iter().map(i64::from).collect();
    Ok(Tally {
        shared,
        covered,
        count,
        weight: weights,
        staked: stakes,
        panel,
    })
}

fn keep<T>(mut values: Vec<T>, shared: &[bool], count: usize) -> Vec<T> {
    if count < shared.len() {
        let mut flags = shared.iter();
        values.retain(|_| flags.next() == Some(&true));
    }
    values
}

/// The usual ledger fills a table of arms by cases. `None` if some cell has several decisions,
/// or if the table would be much larger than the ledger.
fn pair_single_trials(decisions: Decisions, threads: usize) -> Result<Option<Pairing>, Error> {
    let Decisions {
        case,
        kind,
        kind_arm,
        arms,
        cases,
        ..
    } = decisions;
    if arms.saturating_mul(cases) / 4 > case.len() {
        return Ok(None);
    }
    let threads = worthwhile(threads, case.len());
    let table: Vec<Vec<AtomicU32>> = map(threads, 0..arms, |_| {
        (0..cases).map(|_| AtomicU32::new(NONE)).collect()
    });
    let placed = map_parts(threads, case.len(), |part| {
        let mut placed = 0;
        for (&case, &kind) in case[part.clone()].iter().zip(&kind[part]) {
            if let Some(own) = table.get(*kind_arm.get(kind as usize)? as usize) {
                own.get(case as usize)?.store(kind, Relaxed);
                placed += 1;
            }
        }
        Some(placed)
    });
    let placed = placed
        .into_iter()
        .sum::<Option<i64>>()
        .ok_or(Error::OutOfRange)?;
    let (table, covered): (Vec<_>, Vec<_>) = map(threads, table, |own| {
        let kinds: Vec<u32> = own.into_iter().map(AtomicU32::into_inner).collect();
        let covered: u32 = kinds.iter().map(|&kind| u32::from(kind != NONE)).sum();
        (kinds, i64::from(covered))
    })
    .into_iter()
    .unzip();
    if covered.iter().sum::<i64>() < placed {
        return Ok(None);
    }
    let mut shared = vec![true; cases];
    for (kinds, _) in table
        .iter()
        .zip(&covered)
        .filter(|&(_, &count)| count < cases as i64)
    {
        shared
            .iter_mut()
            .zip(kinds)
            .for_each(|(shared, &kind)| *shared &= kind != NONE);
    }
    let count = shared.iter().filter(|&&shared| shared).count();
    let own = |kinds| ArmKinds {
        kinds: keep(kinds, &shared, count),
        ..ArmKinds::default()
    };
    let by_arm = map(threads, table, own);
    Ok(Some(Pairing {
        shared,
        covered,
        by_arm,
    }))
}

/// Sorts the decisions by case, then deals each shared case's out to the arms.
fn pair_any(decisions: Decisions) -> Result<Pairing, Error> {
    let Decisions {
        case,
        kind,
        kind_arm,
        arms,
        cases,
        ..
    } = decisions;
    let mut ends = vec![0_u32; cases + 1];
    for (&case, &kind) in case.iter().zip(kind) {
        if *kind_arm.get(kind as usize).ok_or(Error::OutOfRange)? != NONE {
            *ends.get_mut(case as usize + 1).ok_or(Error::OutOfRange)? += 1;
        }
    }
    (0..cases).for_each(|case| ends[case + 1] += ends[case]);
    let mut by_case = vec![0; ends[cases] as usize];
    for (&case, &kind) in case.iter().zip(kind) {
        if kind_arm[kind as usize] != NONE {
            by_case[ends[case as usize] as usize] = kind;
            ends[case as usize] += 1;
        }
    }

    let mut by_arm = vec![
        ArmKinds {
            starts: vec![0],
            ..ArmKinds::default()
        };
        arms
    ];
    let (mut shared, mut covered) = (vec![false; cases], vec![0; arms]);
    let mut last_case = vec![usize::MAX; arms];
    let mut start = 0;
    for (case, &end) in ends[..cases].iter().enumerate() {
        let kinds = &by_case[std::mem::replace(&mut start, end as usize)..end as usize];
        let mut present = 0;
        for &kind in kinds {
            let arm = kind_arm[kind as usize] as usize;
            let is_first = std::mem::replace(&mut last_case[arm], case) != case;
            covered[arm] += i64::from(is_first);
            present += usize::from(is_first);
        }
        if present == arms {
            shared[case] = true;
            kinds
                .iter()
                .for_each(|&kind| by_arm[kind_arm[kind as usize] as usize].kinds.push(kind));
            by_arm
                .iter_mut()
                .for_each(|own| own.starts.push(own.kinds.len() as u32));
        }
    }
    for own in by_arm
        .iter_mut()
        .filter(|own| own.kinds.len() + 1 == own.starts.len())
    {
        own.starts = vec![];
    }
    Ok(Pairing {
        shared,
        covered,
        by_arm,
    })
}

/// Each kind's decisions, and its sums of the powers 0 to 2 of the stake, each over the trials.
/// The sums are left out where the counts say it all.
fn total_kinds(panel: &Panel, kinds: usize, threads: usize) -> (Vec<u32>, Vec<[Sum; 3]>) {
    let decisions: usize = panel.by_arm.iter().map(|own| own.kinds.len()).sum();
    let has_sums = panel.stake.is_some() || decisions > panel.by_arm.len() * panel.cases;
    let empty = || {
        (
            vec![0; kinds],
            vec![[Sum::default(); 3]; if has_sums { kinds } else { 0 }],
        )
    };
    let powers = |stake: f64| [1.0, stake, stake * stake];
    let grids = powers(panel.largest_stake).map(|largest| Grid::new(largest, decisions));
    let parts_of = |case: usize, trials: f64| {
        let powers = powers(panel.stake.as_ref().map_or(1.0, |stake| stake[case]));
        [0, 1, 2].map(|power| grids[power].cut(powers[power] / trials))
    };
    let add =
        |sums: &mut [Sum; 3], parts: [Sum; 3]| (0..3).for_each(|power| sums[power] += parts[power]);
    // Each thread keeps totals of its own, which pays only while kinds are few.
    let threads = threads.min(decisions / (8 * kinds + 1));
    let parts = map_parts(threads, panel.cases, |cases| {
        let (mut count, mut sums) = empty();
        for own in &panel.by_arm {
            if own.starts.is_empty() {
                let kinds = &own.kinds[cases.clone()];
                kinds.iter().for_each(|&kind| count[kind as usize] += 1);
                if panel.stake.is_some() {
                    for (case, &kind) in cases.clone().zip(kinds) {
                        add(&mut sums[kind as usize], parts_of(case, 1.0));
                    }
                }
                continue;
            }
            for case in cases.clone() {
                let trials = own.trials(case);
                let parts = parts_of(case, trials.len() as f64);
                for &kind in trials {
                    count[kind as usize] += 1;
                    add(&mut sums[kind as usize], parts);
                }
            }
        }
        (count, sums)
    });
    let merged = parts.into_iter().reduce(|(mut count, mut sums), other| {
        count
            .iter_mut()
            .zip(other.0)
            .for_each(|(count, more)| *count += more);
        sums.iter_mut()
            .zip(other.1)
            .for_each(|(sums, more)| add(sums, more));
        (count, sums)
    });
    merged.unwrap_or_else(empty)
}
