//! The joint stream: its targets, and how it went.

use super::{Caller, Joints, rounded};

/// One message of a joint stream, as it was sent. What it leaves out keeps its last target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JointTargets {
    pub joints: Vec<(String, f64)>,
    /// The gripper's opening, from 0 (shut) to 1.
    pub opening: Option<f64>,
}

/// A stream that has the arm.
#[derive(Clone, Debug, PartialEq)]
pub struct Streaming {
    pub sender: Caller,
    /// The goal that the arm was last given.
    pub sent: Joints,
    pub sent_opening: f64,
    /// What has lately kept that goal from the target, such as "the table".
    pub held_back_by: Option<String>,
}

/// How much of a stream was clamped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StreamTally {
    pub seconds: f64,
    pub targets: u64,
    /// How many messages were no valid targets.
    pub rejected: u64,
    /// For how long a goal was kept from its target, and how far at most.
    pub clamped_seconds: f64,
    pub most_clamped: f64,
}

impl StreamTally {
    pub fn clamped_percent(&self) -> f64 {
        rounded(100.0 * self.clamped_seconds / self.seconds.max(f64::EPSILON), 0)
    }
}

impl std::fmt::Display for StreamTally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "followed {} targets for {} s", self.targets, rounded(self.seconds, 1))?;
        match rounded(self.most_clamped.to_degrees(), 0) {
            0.0 => write!(formatter, ", and clamped none")?,
            most => {
                write!(formatter, ", clamped for {} percent of that time by up to {most}°", self.clamped_percent())?
            }
        }
        if self.rejected > 0 { write!(formatter, "; {} more were not valid", self.rejected) } else { Ok(()) }
    }
}
