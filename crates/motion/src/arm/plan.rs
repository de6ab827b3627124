//! A checked sequence of steps for the arm.

use std::sync::Arc;

use reins_model::{Applied, ArmState, Joints, Tolerances};

use super::{PlanningScene, Trajectory};

/// The arm's joints and gripper: all that a plan depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Configuration {
    pub joints: Joints,
    /// The gripper's opening: 0 is shut and 1 is fully open.
    pub opening: f64,
    pub holding: bool,
}

impl From<&ArmState> for Configuration {
    fn from(state: &ArmState) -> Self {
        Self { joints: state.joints, opening: state.opening, holding: state.holding }
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Move(Trajectory),
    Open(f64),
    /// Closes the gripper until it meets something.
    Close,
    /// Lets the arm sink until it rests, then turns torque off.
    Release,
}

/// Steps whose whole path has been checked, from one start and in one scene. Only the planner can make one.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) start: Configuration,
    pub(super) scene_version: u64,
    pub(super) steps: Vec<Step>,
    /// For each step, the scene with the contacts that it is allowed.
    pub(super) scenes: Vec<Arc<PlanningScene>>,
    pub(super) end: Configuration,
    pub(super) tolerances: Tolerances,
}

impl Step {
    /// A generous time for the gripper's whole stroke.
    const GRIP_SECONDS: f64 = 1.5;

    pub fn seconds(&self) -> f64 {
        match self {
            Self::Move(trajectory) => trajectory.seconds(),
            Self::Open(_) | Self::Close => Self::GRIP_SECONDS,
            Self::Release => 0.5,
        }
    }
}

impl Plan {
    /// How near the arm must still be to where a plan was planned from, for the plan to hold.
    const START_TOLERANCE: f64 = 2f64.to_radians();

    pub fn scene_version(&self) -> u64 {
        self.scene_version
    }

    /// A step, and the scene that it was checked in.
    pub fn step(&self, index: usize) -> Option<(&Step, &PlanningScene)> {
        Some((self.steps.get(index)?, self.scenes.get(index)?))
    }

    /// This plan, and then one that is made from its end.
    pub(super) fn then<E>(mut self, next: impl FnOnce(&Configuration) -> Result<Self, E>) -> Result<Self, E> {
        let next = next(&self.end)?;
        self.steps.extend(next.steps);
        self.scenes.extend(next.scenes);
        Ok(Self { end: next.end, ..self })
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Where it leaves the arm, if a closing gripper meets nothing.
    pub fn end(&self) -> Configuration {
        self.end
    }

    /// What the sender of a trajectory demands of the last step.
    pub fn tolerances(&self) -> &Tolerances {
        &self.tolerances
    }

    pub fn with_tolerances(self, tolerances: Tolerances) -> Self {
        Self { tolerances, ..self }
    }

    /// Whether the plan still holds for this arm, which may have travelled on for `grace` seconds.
    pub fn starts_at(&self, arm: &ArmState, grace: f64) -> bool {
        let fastest = arm.velocities.distance(&arm.velocities.map(|_| 0.0));
        self.start.joints.distance(&arm.joints) <= Self::START_TOLERANCE + fastest * grace
    }

    pub fn applied(&self) -> Applied {
        Applied::Arm { joints: self.end.joints, opening: self.end.opening, seconds: self.seconds() }
    }

    pub fn seconds(&self) -> f64 {
        self.steps.iter().map(Step::seconds).sum()
    }

    pub fn trajectories(&self) -> impl Iterator<Item = &Trajectory> {
        self.steps.iter().filter_map(|step| if let Step::Move(trajectory) = step { Some(trajectory) } else { None })
    }
}
