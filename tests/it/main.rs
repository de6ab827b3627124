//! The integration tests, as one binary: each further one would be a slow link.

mod arm_judge;
mod sim_fit;
