//! Every path of the kernel, through the public functions.

use satisfice_core::scoring::{
    Bootstrap, Design, Error, InstructionSet, Resampled, Resampling, Series, bootstrap,
    safe_interval, sweep,
};

fn clustered(clusters: Option<&[u32]>) -> Design<'_> {
    Design {
        clusters,
        ..Design::default()
    }
}

/// Skewed values that are all distinct, but for every row that `repeats` gives a group.
fn table(rows: usize, width: usize, repeats: impl Fn(usize) -> Option<usize>) -> Vec<Vec<f64>> {
    let value = |row: usize, column: usize| {
        let key = repeats(row).unwrap_or(row + 100);
        let spread = ((key + 1) as f64 * (2.0 + column as f64).cbrt() * 0.618_033_988_7).fract();
        (1.001 - spread).powf(-0.7)
    };
    (0..width)
        .map(|column| (0..rows).map(|row| value(row, column)).collect())
        .collect()
}

fn columns(table: &[Vec<f64>]) -> Vec<&dyn Series> {
    table.iter().map(|column| column as &dyn Series).collect()
}

fn run(table: &[Vec<f64>], clusters: Option<&[u32]>, plan: Resampling) -> Bootstrap {
    bootstrap(&columns(table), clustered(clusters), plan).unwrap()
}

fn paths(rows: usize) -> Vec<Vec<Vec<f64>>> {
    let of_width = |width| {
        [
            table(rows, width, |_| None),
            table(rows, width, |row| Some(row % 7)),
            table(rows, width, |row| Some(row % 3_001)),
            table(rows, width, |row| (row % 2 == 0).then_some(row % 10)),
        ]
    };
    [1, 2, 3, 8, 11].into_iter().flat_map(of_width).collect()
}

/// Printed floats tell all bit patterns apart, the two zeros too.
fn bits(result: &impl std::fmt::Debug) -> String {
    format!("{result:?}")
}

#[test]
fn a_seed_gives_the_same_bits_on_any_threads_and_instructions() {
    use InstructionSet::{Avx2, Avx512, Portable};
    let rows = 270_001;
    let clusters: Vec<u32> = (0..rows as u32).map(|row| row % 5_000).collect();
    for table in paths(rows) {
        for (clusters, may_bin) in [(None, false), (None, true), (Some(&clusters[..]), false)] {
            let plan = |threads, instructions| Resampling {
                resamples: 67,
                seed: 9,
                threads,
                instructions,
                may_bin,
            };
            let expected = bits(&run(&table, clusters, plan(1, Portable)));
            for (threads, instructions) in [(2, Avx2), (7, Avx512)] {
                assert!(bits(&run(&table, clusters, plan(threads, instructions))) == expected);
            }
        }
    }
}

#[test]
fn the_sweep_gives_the_same_bits_on_any_threads_and_instructions() {
    let table = table(270_001, 6, |_| None);
    let (fixed, scaled) = (columns(&table[..3]), columns(&table[3..]));
    let run = |threads, instructions| {
        let plan = Resampling {
            resamples: 101,
            seed: 1,
            threads,
            instructions,
            may_bin: false,
        };
        sweep(&fixed, &scaled, &[0.5, 1.0, 3.0], Design::default(), plan).unwrap()
    };
    let expected = run(1, InstructionSet::Portable);
    assert!(
        expected
            .win_shares
            .iter()
            .any(|&share| share > 0.0 && share < 1.0)
    );
    assert_eq!(bits(&run(5, InstructionSet::Avx512)), bits(&expected));
}

/// The digest is the same on x86-64 and AArch64. If it moves, saved seeds give new intervals.
#[test]
fn a_seed_gives_the_same_bits_on_every_processor() {
    let mut digest = 0_u64;
    for width in [1, 2, 4, 8] {
        // Square roots, unlike powers, are rounded alike everywhere.
        let key = |row: usize| if row < 9_000 { row } else { row % 90 };
        let column = |shift| {
            (0..20_000)
                .map(|row| ((key(row) + shift) as f64).sqrt())
                .collect()
        };
        let table: Vec<Vec<f64>> = (0..width).map(column).collect();
        let found = run(&table, None, Resampling::new(300, 7, None));
        let means: Vec<f64> = found.distribution.iter().copied().step_by(width).collect();
        let column = Resampled {
            mean: found.means[0],
            distribution: &means,
            sizes: &found.sizes,
            size: found.size,
            units: found.units,
            largest: found.largest,
        };
        let ends = safe_interval(column, [0.0, 999.0], 0.95);
        for value in found.distribution.iter().chain(&found.means).chain(&ends) {
            digest = digest.rotate_left(7).wrapping_add(value.to_bits());
        }
    }
    assert_eq!(digest, 1_889_598_799_860_752_487);
}

#[test]
fn more_resamples_extend_fewer() {
    let table = table(3_000, 1, |row| (row % 2 == 0).then_some(0));
    let draw = |resamples| run(&table, None, Resampling::new(resamples, 4, None)).distribution;
    assert_eq!(draw(1_000)[..300], draw(300));
}

/// One column for each marked row counts how often that row is drawn.
#[test]
fn each_resample_draws_as_many_rows_as_there_are_and_favours_none() {
    const RESAMPLES: usize = 4_000;
    for rows in [1, 2, 3, 41, 255, 257, 700] {
        let marker = |marked| (0..rows).map(|row| f64::from(row == marked)).collect();
        let table: Vec<Vec<f64>> = (0..rows).map(marker).collect();
        let means = run(&table, None, Resampling::new(RESAMPLES, 2, None)).distribution;
        let mut drawn = vec![0.0; rows];
        for resample in means.chunks(rows) {
            assert!((resample.iter().sum::<f64>() - 1.0).abs() < 1e-9);
            drawn
                .iter_mut()
                .zip(resample)
                .for_each(|(drawn, mean)| *drawn += mean * rows as f64);
        }
        let expected = RESAMPLES as f64;
        let pearson: f64 = drawn
            .iter()
            .map(|drawn| (drawn - expected).powi(2) / expected)
            .sum();
        let freedom = rows as f64 - 1.0;
        assert!(
            (pearson - freedom).abs() <= 4.5 * (2.0 * freedom).sqrt(),
            "{rows}: {pearson}"
        );
    }
}

#[test]
fn a_value_that_is_not_finite_is_refused_wherever_it_lies() {
    for bad in [f64::NAN, f64::INFINITY, -1e101] {
        for mut table in [table(20_000, 2, |_| None), table(20_000, 1, |_| Some(0))] {
            table[0][19_999] = bad;
            let (columns, plan) = (columns(&table), Resampling::new(10, 0, None));
            for clusters in [None, Some([0; 20_000].as_slice())] {
                assert_eq!(
                    bootstrap(&columns, clustered(clusters), plan),
                    Err(Error::NotFinite)
                );
                assert_eq!(
                    sweep(&columns, &columns, &[1.0], clustered(clusters), plan),
                    Err(Error::NotFinite)
                );
            }
        }
    }
}

#[test]
fn counted_rows_resample_as_the_rows_written_out() {
    let counts = [500, 3, 70, 1];
    let (values, weights) = (vec![1.5, -2.0, 7.0, 1.5], vec![1.0, 4.0, 0.5, 1.0]);
    let written = |short: &[f64]| -> Vec<f64> {
        let copies = |(&value, count): (&f64, u32)| vec![value; count as usize];
        short.iter().zip(counts).flat_map(copies).collect()
    };
    let draw = |values: &Vec<f64>, weights: &Vec<f64>, counts| {
        let design = Design {
            weights: Some(weights),
            counts,
            clusters: None,
        };
        bootstrap(&[values], design, Resampling::new(200, 3, None)).unwrap()
    };
    let found = draw(&values, &weights, Some(&counts));
    assert_eq!(found, draw(&written(&values), &written(&weights), None));
    assert_eq!((found.size, found.largest, found.units), (548.0, 4.0, 574));
    assert_eq!(found.means, [(751.5 - 24.0 + 245.0) / 548.0]);
}
