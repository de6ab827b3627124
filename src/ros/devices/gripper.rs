//! A gripper's controller. Its client is made once its type is known, since DDS takes only one type under a name.

use std::task::Waker;
use std::time::Duration;

use super::codecs::{Grips, JawTrajectories, ParallelGrips};
use super::controller::Remote;
use crate::config::{GripperType, RosArmConfig};
use crate::drivers::ros::{Controller, GoalStatus, Gripper, JawGoal, Names, Shared, find_gripper, is_of_gripper};
use crate::model::{GripperJoint, Time};
use crate::ros::graph::{JointsQuery, actions, served_as};
use crate::ros::{Node, Part, Spin};

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// An arm's controller that does not tell its joints is taken to move the gripper too, if no other comes for this long.
const PATIENCE: Duration = Duration::from_secs(3);

type Client = Shared<Option<Box<dyn Controller<JawGoal>>>>;

pub fn connect(node: &mut Node, config: &RosArmConfig, joint: GripperJoint, names: &Names) -> r2r::Result<Gripper> {
    let (name, arm) =
        (names.action(config.gripper_action.as_deref().unwrap_or_default()), names.action(&config.trajectory_action));
    let mut finder = Finder {
        query: config.gripper_type.is_none().then(|| JointsQuery::new(&mut node.ros, &arm)).transpose()?,
        action: name.clone(),
        arm,
        joint: joint.name.clone(),
        max_effort: config.gripper_effort,
        waker: node.waker(),
        client: Client::default(),
        wanted: config.gripper_type,
        kind: Shared::new(config.gripper_type.into()),
        next_look: Time::ZERO,
        alone_since: None,
    };
    let gripper = Gripper::new(Box::new(Found { name, client: finder.client.clone() }), finder.kind.clone(), joint);
    match config.gripper_type {
        Some(GripperType::Joint) => {}
        Some(kind @ (GripperType::Command | GripperType::Parallel)) => {
            finder.open(&mut node.ros, kind, &finder.action.clone())?
        }
        _ => node.add(finder),
    }
    Ok(gripper)
}

/// Watches the graph until it shows the gripper's controller.
struct Finder {
    /// The full names of the gripper's action and the arm's.
    action: String,
    arm: String,
    joint: String,
    max_effort: f64,
    waker: Waker,
    client: Client,
    wanted: Option<GripperType>,
    kind: Shared<Option<GripperType>>,
    query: Option<JointsQuery>,
    next_look: Time,
    /// Since when the arm's controller has been there with no gripper's.
    alone_since: Option<Time>,
}

impl Finder {
    fn open(&mut self, node: &mut r2r::Node, kind: GripperType, action: &str) -> r2r::Result<()> {
        let (waker, joint, max_effort) = (self.waker.clone(), self.joint.clone(), self.max_effort);
        let client: Box<dyn Controller<JawGoal>> = match kind {
            GripperType::Command => Box::new(Remote::new(node, waker, action, Grips { max_effort })?),
            GripperType::Parallel => Box::new(Remote::new(node, waker, action, ParallelGrips { joint, max_effort })?),
            _ => Box::new(Remote::new(node, waker, action, JawTrajectories(joint))?),
        };
        *self.client.lock() = Some(client);
        *self.kind.lock() = Some(kind);
        Ok(())
    }

    fn is_carried(&mut self, now: Time, node: &r2r::Node) -> bool {
        let Some(query) = &mut self.query else { return false };
        if let Some(joints) = query.joints(now) {
            return joints.contains(&self.joint);
        }
        let is_alone = served_as(node, &self.arm).is_some() && !actions(node).keys().any(|name| is_of_gripper(name));
        self.alone_since = is_alone.then(|| self.alone_since.unwrap_or(now));
        self.alone_since.is_some_and(|since| now - since >= PATIENCE)
    }
}

impl Part for Finder {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        self.client.lock().is_none().then(|| self.next_look.max(spin.now))
    }

    fn grow(&mut self, now: Time, node: &mut r2r::Node) {
        if now < self.next_look || self.client.lock().is_some() {
            return;
        }
        let is_known = self.kind.lock().is_some();
        self.next_look = now + if is_known { 5 * LOOK_EVERY } else { LOOK_EVERY };
        let found = find_gripper(&self.action, |name| served_as(node, name).filter(|_| name != self.arm));
        match found.filter(|(kind, _)| self.wanted.is_none_or(|wanted| wanted == *kind)) {
            Some((kind, action)) => match self.open(node, kind, &action) {
                Ok(()) => tracing::info!("the gripper is of the type {kind}, at {action}"),
                Err(error) => tracing::warn!("cannot reach {action}: {error}"),
            },
            None if !is_known && self.is_carried(now, node) => {
                tracing::info!("the gripper is a joint of {}", self.arm);
                *self.kind.lock() = Some(GripperType::Joint);
            }
            None => {}
        }
    }
}

/// The controller as the driver has it, which is absent until it has been found.
struct Found {
    name: String,
    client: Client,
}

impl Controller<JawGoal> for Found {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_there(&mut self, now: Time) -> bool {
        let mut client = self.client.lock();
        client.as_mut().is_some_and(|client| {
            client.name().clone_into(&mut self.name);
            client.is_there(now)
        })
    }

    fn send(&mut self, goal: JawGoal) {
        self.client.lock().iter_mut().for_each(|client| client.send(goal));
    }

    fn status(&mut self) -> GoalStatus {
        self.client.lock().as_mut().map_or(GoalStatus::Unanswered, |client| client.status())
    }

    fn cancel(&mut self) {
        self.client.lock().iter_mut().for_each(|client| client.cancel());
    }
}
