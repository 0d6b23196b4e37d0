//! The learned decision-maker and the planner.
