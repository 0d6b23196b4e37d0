//! Asks a fitted model: about one case, about many at once, and about checks not yet bought.

pub mod batch;
mod conditional;
pub mod flat;
pub mod lookahead;
pub mod memo;
