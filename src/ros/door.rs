//! Everything that ROS may ask of the robot, put on the node.

use std::sync::{Arc, Mutex};

use r2r::builtin_interfaces::msg::Time as Stamp;
use r2r::control_msgs::action::{FollowJointTrajectory, GripperCommand};
use r2r::reins::action::{Drive, Grip, Head, MoveJoints, MoveToPose, Run, Steer};
use tokio::runtime::Handle;

use super::action::ActionClient;
use super::dispatch::{Handovers, OverRos, Route};
use super::goal_server::{GoalServer, Served};
use super::services::Services;
use super::{Node, streams};
use crate::config::{Config, ToolName};
use crate::observers::views::Layout;
use crate::robot::{Operator, Robot};
use crate::tools::{Toolbox, table};

/// What the action servers share.
#[derive(Clone)]
pub struct Door {
    /// Its motions go straight to the core: they are inside a goal already.
    pub(super) toolbox: Toolbox,
    pub(super) config: Arc<Config>,
    pub(super) layout: Arc<Layout>,
    pub(super) runtime: Handle,
    pub(super) handovers: Arc<Handovers>,
    ros_clock: Arc<Mutex<r2r::Clock>>,
}

impl Door {
    /// Adds the servers for the hardware that is there, and returns the way to send them goals. With an
    /// `operator`, it also offers the services `go` and `reset`.
    pub fn open(
        node: &mut Node,
        config: &Config,
        toolbox: &Toolbox,
        operator: Option<&Operator>,
        runtime: &Handle,
    ) -> anyhow::Result<OverRos> {
        let door = Self {
            toolbox: toolbox.clone(),
            config: Arc::new(config.clone()),
            layout: Arc::new(Layout::new(config, toolbox.robot().limits())),
            runtime: runtime.clone(),
            handovers: Arc::default(),
            ros_clock: node.ros.get_ros_clock(),
        };
        let services = Services::new(node, operator.cloned(), runtime)?;
        node.add_first(services);

        let tools = table(door.robot().limits());
        let has = |name| tools.iter().any(|tool| tool.name == name);
        if has(ToolName::MoveJoints) {
            door.serve::<FollowJointTrajectory::Action>(node)?;
        }
        if has(ToolName::OpenGripper) {
            door.serve::<GripperCommand::Action>(node)?;
        }
        if has(ToolName::Drive) {
            streams::listen(node, &door)?;
        }
        let routes = [
            has(ToolName::MoveToPose).then(|| door.route::<MoveToPose::Action>(node)),
            has(ToolName::MoveJoints).then(|| door.route::<MoveJoints::Action>(node)),
            has(ToolName::OpenGripper).then(|| door.route::<Grip::Action>(node)),
            has(ToolName::Drive).then(|| door.route::<Drive::Action>(node)),
            has(ToolName::Steer).then(|| door.route::<Steer::Action>(node)),
            has(ToolName::Head).then(|| door.route::<Head::Action>(node)),
            // Last, because it fits every motion.
            Some(door.route::<Run::Action>(node)),
        ];
        Ok(OverRos::new(door, routes.into_iter().flatten().collect::<r2r::Result<_>>()?)?)
    }

    pub(super) fn robot(&self) -> &Robot {
        self.toolbox.robot()
    }

    /// ROS time, which is for stamps only: nothing expires by it.
    pub(super) fn stamp(&self) -> Stamp {
        let now = self.ros_clock.lock().ok().and_then(|mut clock| clock.get_now().ok());
        r2r::Clock::to_builtin_time(&now.unwrap_or_default())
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
