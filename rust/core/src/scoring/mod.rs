//! Cost accounting, the paired bootstrap and the penalty sweep.
