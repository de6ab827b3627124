//! The integration tests, as one binary: each further one would be a slow link.

mod arm_judge;
mod arm_tools;
mod bags;
mod behaviours;
mod cameras;
mod car_tools;
mod config;
mod grasping;
mod hardware;
mod layers;
mod log;
mod opencv;
mod opencv_judge;
mod perceiving;
mod promises;
mod reference;
mod refusals;
mod replay_bags;
mod replay_logs;
mod rig;
mod ros_robots;
mod sim_fit;
mod skills;
mod switches;
mod views;
mod vocabularies;
