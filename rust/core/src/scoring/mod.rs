//! Cost accounting, the paired bootstrap and the penalty sweep.
//!
//! No result depends on the order of rows, the numbering of clusters, the number of threads or
//! the instruction set.

mod amounts;
mod betting;
mod binned;
mod binomial;
mod blocks;
mod bootstrap;
mod clusters;
mod costs;
mod grouping;
mod intervals;
mod kernel;
mod panel;
pub(crate) mod parallel;
mod pool;
pub(crate) mod random;
mod series;
mod sums;
mod sweep;
mod tally;

pub use amounts::{Amounts, equal_rows, split_amounts};
pub use betting::{Betting, Rows};
pub use bootstrap::{Bootstrap, Design, bootstrap, distinct, paired_bootstrap};
pub use costs::{check_costs, penalties, total_costs};
pub use intervals::{Resampled, percentile_interval, safe_interval, unseen_shares};
pub use kernel::{InstructionSet, Resampling};
pub use panel::{Panel, Priced};
pub use parallel::available_threads;
pub use series::{Difference, Plus, Series, Strided, read_all};
pub use sums::Moments;
pub use sweep::{BreakEven, Sweep, sweep};
pub use tally::{Decisions, Tally, tally};

/// Values beyond this are refused, so that no sum, and no sum of squares, can overflow.
pub const LARGEST_VALUE: f64 = 1e100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Error {
    /// A value is NaN, or beyond [`LARGEST_VALUE`].
    NotFinite,
    /// A case, kind or arm is numbered beyond the end of its table.
    OutOfRange,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::NotFinite => "a value is NaN, infinite or beyond 1e100",
            Self::OutOfRange => "a case, kind or arm is numbered beyond the end of its table",
        })
    }
}

impl std::error::Error for Error {}

fn usable(value: f64) -> Result<f64, Error> {
    (value.abs() <= LARGEST_VALUE)
        .then_some(value)
        .ok_or(Error::NotFinite)
}
