//! The `learned` decision-maker and the planner.
//!
//! A seed gives the same model and the same plan at any number of threads.

mod binning;
mod blend;
mod cases;
mod codec;
mod crowd;
mod forest;
mod histogram;
mod ladder;
mod learner;
mod linear;
mod maths;
mod model;
mod planner;
mod rules;
mod search;
mod sketch;
mod subsets;
mod table;
mod teams;
mod terms;
mod trees;

pub use cases::{Cases, Column, Field, Formula, Sources, Split};
pub use learner::Learner;
pub use model::Model;
pub use planner::{Planner, Recipe};
pub use terms::{Plan, Terms};
pub use trees::{Grown, Trees};
