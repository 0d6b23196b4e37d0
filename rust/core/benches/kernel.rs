//! Nanoseconds a draw on one thread, for each width of row and each instruction set.
//!
//! `cargo bench --bench kernel`

use std::time::Instant;

use satisfice_core::scoring::{Design, InstructionSet, Resampling, Series, bootstrap};

const ROWS: usize = 200_000;
const RESAMPLES: usize = 1_000;

fn best_seconds(columns: &[&dyn Series], resamples: usize, instructions: InstructionSet) -> f64 {
    let plan = Resampling {
        resamples,
        seed: 0,
        threads: 1,
        instructions,
        may_bin: false,
    };
    let time = |_| {
        let start = Instant::now();
        std::hint::black_box(
            bootstrap(columns, Design::default(), plan).expect("the values are finite"),
        );
        start.elapsed().as_secs_f64()
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}

fn main() {
    use InstructionSet::{Avx2, Avx512, Portable};
    let distinct: Vec<f64> = (0..ROWS).map(|row| (row as f64).sqrt()).collect();
    let grouped: Vec<f64> = (0..ROWS).map(|row| (row % 1_000) as f64).collect();
    for instructions in [Portable, Avx2, Avx512] {
        if instructions > InstructionSet::detect() {
            continue;
        }
        let drawing = |columns: &[&dyn Series]| {
            let preparing = best_seconds(columns, 1, instructions);
            1e9 * (best_seconds(columns, RESAMPLES, instructions) - preparing) / RESAMPLES as f64
        };
        for width in [1, 2, 4, 8] {
            let each = drawing(&vec![&distinct as &dyn Series; width]) / ROWS as f64;
            println!("{instructions:?}, width {width}: {each:.3} ns a draw");
        }
        println!(
            "{instructions:?}, grouped: {:.1} ns a group",
            drawing(&[&grouped]) / 1e3
        );
    }
}
