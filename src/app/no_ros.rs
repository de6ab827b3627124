//! What `ros.rs` is in a build without ROS.

use tokio::runtime::Handle;

use super::{ServeOptions, ros_arguments};
use crate::config::{Config, Navigation};
use crate::control::Loop;
use crate::drivers::ros::RosDevices;
use crate::observers::views::Layout;
use crate::robot::{Operator, Robot};
use crate::tools::Toolbox;

pub struct Ros;

pub enum Spinning {}

impl Ros {
    pub fn configure(options: &ServeOptions) -> anyhow::Result<(Config, Self)> {
        // To pass over them could leave a limit wider than its owner believes.
        anyhow::ensure!(
            !ros_arguments::hold_parameters(),
            "this build has no ROS, so it cannot read -p or --params-file; use --set or --config"
        );
        let config = Config::load(&options.config, &options.overrides)?;
        anyhow::ensure!(config.navigation != Navigation::Nav2, "navigation: nav2 needs a build with ROS");
        anyhow::ensure!(!config.arm.awaits_urdf(), "arm.urdf: topic needs a build with ROS; give the file");
        Ok((config, Self))
    }

    pub fn devices(&mut self, _: &Config) -> anyhow::Result<RosDevices> {
        Ok(RosDevices::default())
    }

    pub fn show(&mut self, _: &Robot, _: &Layout) -> anyhow::Result<Vec<Loop>> {
        Ok(Vec::new())
    }

    pub fn start(
        self,
        _: &Config,
        _: &mut Toolbox,
        _: &Operator,
        _: &Handle,
        _: impl FnOnce(&str),
    ) -> anyhow::Result<Option<Spinning>> {
        Ok(None)
    }
}
