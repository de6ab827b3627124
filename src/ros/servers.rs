//! Everything that ROS may ask of the robot, put on the node.

use std::sync::Arc;

use r2r::control_msgs::action::{FollowJointTrajectory, GripperCommand};
use r2r::reins::action::{Drive, Grip, Head, MoveJoints, MoveToPose, Run, Steer};
use tokio::runtime::Handle;

use super::action::ActionClient;
use super::dispatch::{OverRos, Route};
use super::find_objects::FindObjectsService;
use super::goal_server::{GoalServer, Served};
use super::services::Services;
use super::{Adapter, Node, joint_targets, streams};
use crate::config::{Config, ToolName};
use crate::observers::views::Layout;
use crate::robot::Operator;
use crate::tools::{Toolbox, table};

impl Adapter {
    /// Adds the servers for the hardware that is there, and returns the way to send them goals. With an
    /// `operator`, it also offers the services `go` and `reset`.
    pub fn open(
        node: &mut Node,
        config: &Config,
        toolbox: &Toolbox,
        operator: Option<&Operator>,
        runtime: &Handle,
    ) -> anyhow::Result<OverRos> {
        let adapter = Self {
            toolbox: toolbox.clone(),
            config: Arc::new(config.clone()),
            layout: Arc::new(Layout::new(config, toolbox.robot().limits())),
            runtime: runtime.clone(),
            pending_goals: Arc::default(),
            ros_clock: node.ros.get_ros_clock(),
        };
        let services = Services::new(node, operator.cloned(), runtime)?;
        node.add_first(services);

        let tools = table(adapter.robot().limits());
        let has = |name| tools.iter().any(|tool| tool.name == name);
        if has(ToolName::MoveJoints) {
            adapter.serve::<FollowJointTrajectory::Action>(node)?;
        }
        if has(ToolName::OpenGripper) {
            adapter.serve::<GripperCommand::Action>(node)?;
        }
        if has(ToolName::MoveJoints) {
            joint_targets::listen(node, &adapter)?;
        }
        if has(ToolName::Drive) {
            streams::listen(node, &adapter)?;
        }
        if has(ToolName::FindObjects) {
            let service = FindObjectsService::new(node, adapter.clone())?;
            node.add(service);
        }
        let routes = [
            has(ToolName::MoveToPose).then(|| adapter.route::<MoveToPose::Action>(node)),
            has(ToolName::MoveJoints).then(|| adapter.route::<MoveJoints::Action>(node)),
            has(ToolName::OpenGripper).then(|| adapter.route::<Grip::Action>(node)),
            has(ToolName::Drive).then(|| adapter.route::<Drive::Action>(node)),
            has(ToolName::Steer).then(|| adapter.route::<Steer::Action>(node)),
            has(ToolName::Head).then(|| adapter.route::<Head::Action>(node)),
            // Last, because it fits every motion.
            Some(adapter.route::<Run::Action>(node)),
        ];
        Ok(OverRos::new(adapter, routes.into_iter().flatten().collect::<r2r::Result<_>>()?)?)
    }

    fn serve<A: Served>(&self, node: &mut Node) -> r2r::Result<()> {
        let server = GoalServer::<A>::new(node, self.clone())?;
        node.add(server);
        Ok(())
    }

    fn route<A: Served>(&self, node: &mut Node) -> r2r::Result<Box<dyn Route>> {
        self.serve::<A>(node)?;
        let waker = node.waker();
        Ok(Box::new(ActionClient::<A>::new(&mut node.ros, &A::name(&self.config), waker)?))
    }
}
