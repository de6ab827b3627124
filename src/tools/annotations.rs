//! What an MCP client is told about a tool besides its schema: a title for people, and hints on what it does.

use serde::Serialize;

use super::{Tool, publish};
use crate::config::ToolName::{self, *};

/// MCP's tool annotations. Clients ask their user before a destructive call, so a stop must never be one.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hints {
    read_only_hint: bool,
    /// Whether it can lose or damage something. MCP has this and the next only for a tool that is not read-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    destructive_hint: Option<bool>,
    /// Whether a second call with the same arguments changes nothing more.
    #[serde(skip_serializing_if = "Option::is_none")]
    idempotent_hint: Option<bool>,
    /// Whether it senses or acts on the robot's surroundings, where anything may be.
    open_world_hint: bool,
}

impl Hints {
    pub fn of(tool: &Tool, has_chat: bool) -> Self {
        let publishes = has_chat && publish::is_offered(tool);
        let effects = match tool.name {
            Snapshot | Perceive if publishes => Some((false, false)),
            Say => Some((false, false)),
            Perceive if tool.moves() => Some((false, true)),
            GetStatus | Health | ListSkills | Ultrasonic | Snapshot | Perceive | FindMarkers | FindObjects => None,
            Stop | Halt | ActivateSkill | DeactivateSkill | Steer | Head => Some((false, true)),
            SaveSkill | SaveRoutine | DeleteSkill | SavePlace => Some((true, true)),
            MoveToPose | MoveJoints | OpenGripper | CloseGripper | GoHome | Park => Some((true, true)),
            // A trip that its call's time cut short goes on with the next.
            Drive | DriveDistance | DriveStep | NavigateTo | FollowLine | GraspMarker => Some((true, false)),
            MoveBy | Pick | Place | RunRoutine | RunPolicy | Stream => Some((true, false)),
        };
        let (destructive_hint, idempotent_hint) = effects.unzip();
        let open_world_hint = tool.name == Say || (tool.name.group().is_some() && tool.name != SaveRoutine);
        Self { read_only_hint: effects.is_none(), destructive_hint, idempotent_hint, open_world_hint }
    }
}

pub fn title(tool: ToolName) -> &'static str {
    match tool {
        GetStatus => "Read the status",
        Stop => "Emergency stop",
        Halt => "Halt",
        Health => "Check the robot's health",
        ListSkills => "List the skills",
        ActivateSkill => "Activate a skill",
        DeactivateSkill => "Deactivate a skill",
        SaveSkill => "Save a skill",
        DeleteSkill => "Delete a skill",
        MoveToPose => "Move the gripper to a point",
        MoveJoints => "Move the arm's joints",
        OpenGripper => "Open the gripper",
        CloseGripper => "Close the gripper",
        GoHome => "Send the arm home",
        Park => "Park the arm",
        MoveBy => "Move the gripper in a straight line",
        Pick => "Pick up an object",
        Place => "Put the object down",
        RunRoutine => "Run a routine",
        SaveRoutine => "Save a routine",
        RunPolicy => "Run a learned policy",
        Stream => "Follow a joint stream",
        Drive => "Drive briefly",
        Steer => "Steer",
        Head => "Turn the camera head",
        Ultrasonic => "Measure the distance ahead",
        DriveDistance => "Drive a distance",
        DriveStep => "Look and drive",
        SavePlace => "Save this place",
        NavigateTo => "Drive to a goal",
        FollowLine => "Follow a line",
        Say => "Speak",
        Snapshot => "Take a picture",
        Perceive => "Look ahead",
        FindMarkers => "Find markers",
        FindObjects => "Find objects",
        GraspMarker => "Pick up a marked block",
    }
}
