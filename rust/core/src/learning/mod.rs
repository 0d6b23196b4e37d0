//! The `learned` decision-maker and the planner.
//!
//! A seed gives the same model and the same plan at any number of threads.

mod binning;
mod blend;
mod cases;
mod codec;
mod batch_predict;
mod forest;
mod histogram;
mod cascade;
mod learner;
mod linear;
mod maths;
mod model;
mod planner;
mod tree;
mod search;
mod quantize;
mod subsets;
mod table;
mod interactions;
mod terms;
mod tree_fitter;

pub use cases::{Cases, Column, Field, Formula, Sources, Split};
pub use learner::Learner;
pub use model::Model;
pub use planner::{Planner, Recipe};
pub use terms::{Plan, Terms};
pub use tree_fitter::{Grown, Trees};
