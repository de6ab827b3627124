//! The ROS node's share of `reins serve`. `no_ros.rs` takes its place in a build without ROS.

use std::sync::Arc;

use anyhow::Context;
use tokio::runtime::Handle;

use super::{ServeOptions, ros_arguments};
use crate::config::{ArmDriver, Config, Override};
use crate::control::Loop;
use crate::drivers::ros::RosDevices;
use crate::observers::views::Layout;
use crate::robot::{Operator, Robot};
pub use crate::ros::Spinning;
use crate::ros::survey::hear_description;
use crate::ros::{Adapter, Nav2Client, Node, devices, parameters, topics};
use crate::tools::Toolbox;

/// The node before it spins, unless the config turns ROS off. It is there before the robot is
/// assembled, so a driver can make its topics and clients on it.
pub struct Ros(Option<Node>);

impl Ros {
    /// Reads the config, whose keys the node's parameters override.
    pub fn configure(options: &ServeOptions) -> anyhow::Result<(Config, Self)> {
        let create = || Node::new(&options.namespace);
        let early = ros_arguments::hold_parameters().then(create).transpose()?;
        let given = early.as_ref().map(parameters::overrides).transpose()?;
        let overrides = [options.overrides.clone(), given.unwrap_or_default()].concat();
        let mut config = Config::load(&options.config, &overrides)?;
        let mut node = config.ros.enabled.then(|| early.map_or_else(create, Ok)).transpose()?;
        if config.arm.awaits_urdf() && config.arm_driver() != ArmDriver::None {
            let node = node.as_mut().context("arm.urdf: topic needs ros.enabled")?;
            let file = options.folder.keep_urdf(&hear_description(&mut node.ros, &config.arm.ros.description)?)?;
            let heard = Override::new("arm.urdf", file.to_string_lossy());
            config = Config::load(&options.config, &[overrides, vec![heard]].concat())?;
        }
        Ok((config, Self(node)))
    }

    /// The devices that the config leaves to another ROS stack.
    pub fn devices(&mut self, config: &Config) -> anyhow::Result<RosDevices> {
        self.0.as_mut().map_or_else(|| Ok(RosDevices::default()), |node| devices::connect(node, config))
    }

    /// Makes the topics that reins publishes, and returns the loops that serve them.
    pub fn show(&mut self, robot: &Robot, layout: &Layout) -> anyhow::Result<Vec<Loop>> {
        Ok(self.0.as_mut().map(|node| topics::show(node, robot, layout)).transpose()?.unwrap_or_default())
    }

    /// Opens the ROS adapter and spins the node. From then on, the motions of `toolbox` travel as goals.
    pub fn start(
        self,
        config: &Config,
        toolbox: &mut Toolbox,
        operator: &Operator,
        runtime: &Handle,
        on_panic: impl FnOnce(&str) + Send + 'static,
    ) -> anyhow::Result<Option<Spinning>> {
        let Some(mut node) = self.0 else { return Ok(None) };
        parameters::serve(&mut node, config)?;
        let dispatch =
            Adapter::open(&mut node, config, toolbox, config.ros.operator_services.then_some(operator), runtime)?;
        Nav2Client::add(&mut node, &config.nav2, toolbox.robot())?;
        let spinning = node.spin(toolbox.robot().clone(), on_panic)?;
        dispatch.wait_until_ready();
        toolbox.dispatch_by(Arc::new(dispatch));
        Ok(Some(spinning))
    }
}
