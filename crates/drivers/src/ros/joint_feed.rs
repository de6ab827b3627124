//! Merges `joint_states` by name: a message may hold any of the joints, in any order, and several
//! publishers may share the topic.

use std::collections::BTreeSet;
use std::time::Duration;

use reins_model::{ArmLimits, GripperJoint, Time, shortened};

use super::track::Track;

/// How long a report counts: three at 10 Hz. Any longer, and a frozen arm would first be taken for a blocked one.
const FRESH_FOR: Duration = Duration::from_millis(300);
/// The gripper's joint may be in metres, so its noise is scaled as if its stroke were this angle.
const GRIPPER_STROKE: f64 = 60f64.to_radians();
/// How many names of other joints are kept, to be listed in a refusal.
const MAX_OTHERS: usize = 16;

struct JointEntry {
    /// Its name in the robot's stack.
    name: String,
    noise: f64,
    track: Option<Track>,
    stamp: i64,
    /// Why its latest report was of no use.
    flaw: Option<&'static str>,
}

/// The latest state of the arm's joints in order, then of its gripper if it has one.
pub struct JointFeed {
    topic: String,
    entries: Vec<JointEntry>,
    /// Names that were heard, and are no entry's. They are sorted, because a message's order is arbitrary.
    others: BTreeSet<String>,
}

impl JointFeed {
    pub fn new(topic: &str, limits: &ArmLimits) -> Self {
        let joints = limits.joints.iter().map(|joint| (joint.ros_name.clone(), limits.noise));
        let GripperJoint { name, shut, open } = limits.gripper_joint();
        let gripper = (name, limits.noise / GRIPPER_STROKE * (open - shut).abs());
        let entry = |(name, noise)| JointEntry { name, noise, track: None, stamp: 0, flaw: None };
        let entries = joints.chain(limits.build.gripper.then_some(gripper)).map(entry).collect();
        Self { topic: topic.to_owned(), entries, others: BTreeSet::new() }
    }

    /// Takes a message. A `stamp` counts only when it repeats, so the publisher's clock need not agree with ours.
    /// Zero is no stamp.
    pub fn on_message(&mut self, now: Time, stamp: i64, names: &[String], positions: &[f64]) {
        if self.lacks_a_name() {
            for name in names.iter().filter(|&name| self.entries.iter().all(|entry| entry.name != *name)) {
                if self.others.len() < MAX_OTHERS {
                    self.others.insert(shortened(name, 60));
                }
            }
        }
        for entry in &mut self.entries {
            let Some(index) = names.iter().position(|name| *name == entry.name) else { continue };
            entry.flaw = if positions.len() != names.len() {
                Some("its names and positions differ in number")
            } else if !positions[index].is_finite() {
                Some("its position is not a number")
            } else if stamp != 0 && stamp == entry.stamp {
                Some("its stamp stands still")
            } else {
                let position = positions[index];
                entry.track.get_or_insert(Track::new(now, position)).on_message(now, position, entry.noise);
                entry.stamp = stamp;
                None
            };
        }
    }

    /// Every joint, or else which are missing or stale and why, as a clause.
    pub(super) fn fresh(&self, now: Time) -> Result<Vec<Track>, String> {
        let mut tracks = Vec::new();
        let mut lacking: Vec<(String, Vec<&str>)> = Vec::new();
        for entry in &self.entries {
            let why = match (entry.track, entry.flaw) {
                (Some(track), _) if now - track.heard <= FRESH_FOR => {
                    tracks.push(track);
                    continue;
                }
                (_, Some(flaw)) => flaw.to_owned(),
                (Some(_), None) => format!("nothing for over {} s", FRESH_FOR.as_secs_f64()),
                (None, None) => "never heard".to_owned(),
            };
            match lacking.iter_mut().find(|(known, _)| *known == why) {
                Some((_, names)) => names.push(&entry.name),
                None => lacking.push((why, vec![&entry.name])),
            }
        }
        if lacking.is_empty() {
            return Ok(tracks);
        }
        let lacking: Vec<String> = lacking.iter().map(|(why, names)| format!("{} ({why})", names.join(", "))).collect();
        let others = Vec::from_iter(&self.others);
        let cure = match self.lacks_a_name() && !others.is_empty() {
            true => {
                format!("it does have {others:?}, so say in arm.ros.names which joint is which, as `reins doctor` can")
            }
            false => "check that the robot's ROS stack runs, and publishes there".to_owned(),
        };
        Err(format!("{} has no fresh state of {}; {cure}", self.topic, lacking.join(" or ")))
    }

    fn lacks_a_name(&self) -> bool {
        self.entries.iter().any(|entry| entry.track.is_none() && entry.flaw.is_none())
    }
}
