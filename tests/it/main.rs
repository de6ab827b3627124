//! The integration tests, as one binary: each further one would be a slow link.

mod arm_judge;
mod arm_tools;
mod rig;
mod sim_fit;
