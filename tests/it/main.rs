//! The integration tests, as one binary: each further one would be a slow link.

mod arm_judge;
mod arm_tools;
mod behaviours;
mod car_tools;
mod config;
mod layers;
mod promises;
mod reference;
mod refusals;
mod rig;
mod ros_robots;
mod sim_fit;
mod views;
