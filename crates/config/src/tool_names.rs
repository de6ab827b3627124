//! The names of the tools. They live here because `tools.disabled` takes them.

use reins_core::Switch;
use reins_model::{ArmMotion, BaseMotion, Behaviour, Motion};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Group {
    Arm,
    Base,
    Vision,
    Navigation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToolName {
    GetStatus,
    Stop,
    Halt,
    Health,
    Say,
    ListSkills,
    ActivateSkill,
    DeactivateSkill,
    SaveSkill,
    DeleteSkill,
    MoveToPose,
    MoveJoints,
    OpenGripper,
    CloseGripper,
    GoHome,
    Park,
    MoveBy,
    Pick,
    Place,
    RunRoutine,
    SaveRoutine,
    RunPolicy,
    // The joint stream. No agent can call it, but it is switched and scoped as a tool is.
    Stream,
    Drive,
    Steer,
    Head,
    Ultrasonic,
    DriveDistance,
    DriveStep,
    SavePlace,
    NavigateTo,
    FollowLine,
    Snapshot,
    Perceive,
    FindMarkers,
    GraspMarker,
    FindObjects,
}

impl ToolName {
    /// The tools whose switches govern a motion, whatever way it came. A behaviour's steps need no other.
    pub fn governing(motion: &Motion) -> Vec<Self> {
        use ToolName::*;
        let tools: &[Self] = match motion {
            Motion::Arm(ArmMotion::Pose { .. }) => &[MoveToPose],
            Motion::Arm(ArmMotion::Joints { .. } | ArmMotion::Trajectory(_)) => &[MoveJoints],
            Motion::Arm(ArmMotion::Open { .. }) => &[OpenGripper],
            Motion::Arm(ArmMotion::Close) => &[CloseGripper],
            Motion::Arm(ArmMotion::Home) => &[GoHome],
            Motion::Arm(ArmMotion::Park) => &[Park],
            Motion::Arm(ArmMotion::JointStream) => &[Stream],
            Motion::Behaviour(Behaviour::RunPolicy { .. }) => &[RunPolicy],
            Motion::Base(BaseMotion::Drive { .. }) => &[Drive],
            Motion::Base(BaseMotion::Steer { .. }) => &[Steer],
            Motion::Base(BaseMotion::Head { .. }) => &[Head],
            Motion::Base(BaseMotion::Stream { .. } | BaseMotion::Leg { .. }) => &[Drive, Steer],
            Motion::Behaviour(Behaviour::DriveDistance(_)) => &[DriveDistance],
            Motion::Behaviour(Behaviour::DriveStep { .. }) => &[DriveStep],
            Motion::Behaviour(Behaviour::NavigateTo { .. }) => &[NavigateTo],
            Motion::Behaviour(Behaviour::FollowLine { .. }) => &[FollowLine],
            // Leave to look is not leave to move.
            Motion::Behaviour(Behaviour::SweepHead) => &[Perceive, Head],
            Motion::Behaviour(Behaviour::GraspMarker { .. }) => &[GraspMarker],
            Motion::Behaviour(Behaviour::Pick { .. }) => &[Pick],
            Motion::Behaviour(Behaviour::Place { .. }) => &[Place],
            Motion::Behaviour(Behaviour::MoveBy { .. }) | Motion::Arm(ArmMotion::Line { .. }) => &[MoveBy],
            // A routine is no way round a switch.
            Motion::Behaviour(Behaviour::Routine { steps, .. }) => {
                return steps.iter().flat_map(Self::governing).chain([RunRoutine]).collect();
            }
        };
        tools.to_vec()
    }

    /// Its switch in the safety core, which knows no tools.
    pub fn switch(self) -> Switch {
        Switch(self.into())
    }

    pub fn group(self) -> Option<Group> {
        use ToolName::*;
        match self {
            ListSkills | ActivateSkill | DeactivateSkill | SaveSkill | DeleteSkill => None,
            GetStatus | Stop | Halt | Health | Say => None,
            MoveToPose | MoveJoints | OpenGripper | CloseGripper | GoHome | Park | GraspMarker => Some(Group::Arm),
            MoveBy | Pick | Place | RunRoutine | SaveRoutine | RunPolicy | Stream => Some(Group::Arm),
            Drive | Steer | Head | Ultrasonic | DriveDistance | DriveStep => Some(Group::Base),
            SavePlace | NavigateTo | FollowLine => Some(Group::Navigation),
            Snapshot | Perceive | FindMarkers | FindObjects => Some(Group::Vision),
        }
    }

    /// Another group without which it is off. To forbid driving is to forbid navigating.
    pub fn also_needs(self) -> Option<Group> {
        match self {
            Self::GraspMarker | Self::Pick | Self::Place | Self::DriveStep => Some(Group::Vision),
            _ => (self.group() == Some(Group::Navigation)).then_some(Group::Base),
        }
    }

    /// Whether it can be switched off. Nothing may take away a way to end motion.
    pub fn can_be_disabled(self) -> bool {
        !matches!(self, Self::Stop | Self::Halt)
    }
}
