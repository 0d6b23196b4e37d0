//! The `learned` decision-maker and the planner.
//!
//! A seed gives the same model and the same plan at any number of threads.

mod adaptive;
mod binning;
mod blend;
mod cascade;
mod cases;
mod codec;
mod forest;
mod histogram;
mod interactions;
mod learner;
mod linear;
mod maths;
mod model;
mod planner;
mod predict;
mod quantize;
mod search;
mod subsets;
mod table;
mod terms;
mod tree;
mod tree_fitter;

pub use adaptive::Adaptive;
pub use cases::{Cases, Column, Field, Formula, Sources, Split};
pub use learner::Learner;
pub use model::Model;
pub use planner::{Planner, Recipe};
pub use terms::{Plan, Terms};
pub use tree_fitter::{Grown, Trees};
