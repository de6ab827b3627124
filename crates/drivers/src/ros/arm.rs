//! An arm behind a `FollowJointTrajectory` action, watched through `joint_states`.

use std::time::Duration;

use reins_core::Permit;
use reins_model::{ArmLimits, Joints, Range, Time, Waypoint};
use reins_motion::arm::{StreamGoal, Trajectory};

use super::slice::{MAX_DURATION, Slice};
use super::streaming::trajectory_of;
use super::track::Track;
use super::{Controller, GoalStatus, Gripper, JointFeed, Shared};
use crate::{ArmDevice, ArmReading, DeviceError};

const RENEW_AFTER: Duration = Duration::from_millis(100);
/// How soon after one goal of a stream the next may go.
const STREAM_GAP: Duration = Duration::from_millis(12);
/// The time for an answer. The loop bears with a fault a while longer, and by then the last slice has run out too.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(150);
const MIN_HOLD: f64 = 0.1;
/// An arm that has gone on this far gets another hold. Any less, and holds would follow a sagging arm down.
const STRAYED: f64 = 10f64.to_radians();
/// How long a hold has to be confirmed, before it may be sent again or a motion is refused.
const HOLD_TIMEOUT: Duration = Duration::from_secs(1);

/// A hold that feedback has yet to confirm.
struct Hold {
    began: Time,
    /// When it was last tried, and where the arm was then, if that was known.
    tried: (Time, Option<Joints>),
    /// When its goal ends, if it needed one.
    ends: Option<Time>,
}

pub struct RosArm {
    feed: Shared<JointFeed>,
    controller: Box<dyn Controller<Vec<Waypoint>>>,
    gripper: Option<Gripper>,
    limits: ArmLimits,
    /// What the controller is playing, and since when.
    playing: Option<(Slice, Time)>,
    /// When all that was sent to the controller has run out.
    runs_out: Time,
    hold: Option<Hold>,
    /// The loop has written since it last sensed, so a motion goes on.
    in_motion: bool,
}

impl RosArm {
    pub fn new(
        feed: Shared<JointFeed>,
        controller: Box<dyn Controller<Vec<Waypoint>>>,
        gripper: Option<Gripper>,
        limits: ArmLimits,
    ) -> Self {
        Self { feed, controller, gripper, limits, playing: None, runs_out: Time::ZERO, hold: None, in_motion: false }
    }

    fn send_slice(&mut self, now: Time, slice: Slice) {
        self.controller.send(slice.waypoints());
        self.runs_out = now + Duration::from_secs_f64(slice.seconds());
        self.playing = Some((slice, now));
    }

    /// Whether the controller has taken the slice that it was sent `age` ago.
    fn has_answered(&mut self, age: Duration) -> Result<bool, DeviceError> {
        let how = match self.controller.status() {
            GoalStatus::Failed(how) => how,
            GoalStatus::Unanswered if age > ANSWER_TIMEOUT => "does not answer".to_owned(),
            status => return Ok(status != GoalStatus::Unanswered),
        };
        Err(DeviceError::Failed(format!("{} {how}", self.controller.name())))
    }

    /// Where to hold: on the checked path where the controller now is, since feedback may be old.
    /// `None` for an arm that needs no hold, or of which nothing is known.
    fn hold_point(&mut self, now: Time) -> Option<Waypoint> {
        let tracks = self.feed.lock().fresh(now).unwrap_or_default();
        let joints = || tracks.iter().take(self.limits.joints.len());
        let commanded: Joints = match self.playing.take() {
            Some((slice, sent)) => slice.at((now - sent).as_secs_f64()).positions,
            None if joints().any(|track| track.velocity() != 0.0) => joints().map(|track| track.position).collect(),
            None => return None,
        };
        let mut positions = commanded;
        for (position, track) in positions.iter_mut().zip(joints()) {
            // A blocked joint is pushed no further.
            if track.is_still() && (track.position - *position).abs() > self.limits.tolerance {
                *position = track.position;
            }
        }
        let seconds = (positions.distance(&commanded) / self.limits.speed.max).clamp(MIN_HOLD, MAX_DURATION);
        Some(Waypoint { seconds, positions, velocities: Some(positions.map(|_| 0.0)), accelerations: None })
    }

    fn pose(&self, now: Time) -> Option<Joints> {
        let tracks = self.feed.lock().fresh(now).ok()?;
        Some(tracks.iter().take(self.limits.joints.len()).map(|track| track.position).collect())
    }

    fn has_strayed(&self, now: Time, hold: &Hold) -> bool {
        let (tried, from) = hold.tried;
        now - tried >= HOLD_TIMEOUT
            && self.pose(now).is_some_and(|pose| from.is_none_or(|from| from.distance(&pose) > STRAYED))
    }

    /// Sends a goal that holds the arm. If this is lost, the last slice ends at rest all the same.
    fn send_hold(&mut self, now: Time, began: Time) -> Hold {
        // A controller that has just taken a slice gets its hold, whatever the graph says of it.
        let point = self.hold_point(now).filter(|_| now < self.runs_out || self.controller.is_there(now));
        let ends = point.map(|point| {
            self.controller.send(vec![point]);
            now + Duration::from_secs_f64(point.seconds)
        });
        Hold { began, tried: (now, self.pose(now)), ends }
    }

    fn confirm(&mut self, now: Time, hold: &Hold) -> Result<(), String> {
        let gripper_held = self.gripper.as_mut().is_none_or(|gripper| gripper.hold(now));
        let quiet_from = match (hold.ends, self.controller.status()) {
            (Some(ends), GoalStatus::Running | GoalStatus::Reached) => ends,
            _ => self.runs_out,
        };
        let tracks = self.feed.lock().fresh(now)?;
        let names = self.limits.joints.iter().map(|joint| joint.name.as_str()).chain(["the gripper"]);
        let moving: Vec<&str> =
            names.zip(&tracks).filter(|(_, track)| !track.is_still()).map(|(name, _)| name).collect();
        if !moving.is_empty() {
            Err(format!("its feedback does not show {} at rest", moving.join(", ")))
        } else if !gripper_held || tracks.iter().any(|track| track.heard < quiet_from.max(hold.began)) {
            Err("it has not reported since the hold".to_owned())
        } else {
            Ok(())
        }
    }

    fn check_controllers(&mut self, now: Time) -> Result<(), String> {
        let gripper = self.gripper.as_mut().and_then(|gripper| gripper.absence(now));
        self.controller.absence(now).or(gripper).map_or(Ok(()), Err)
    }
}

impl ArmDevice for RosArm {
    fn calibrated_ranges(&self) -> Vec<Range> {
        Vec::new()
    }

    fn sense(&mut self, now: Time) -> Result<ArmReading, DeviceError> {
        let controllers = self.check_controllers(now);
        let tracks = self.feed.lock().fresh(now).map_err(DeviceError::Failed)?;
        if !std::mem::take(&mut self.in_motion) {
            self.playing = None;
            self.gripper.iter_mut().for_each(Gripper::end_motion);
            // During a motion, its own goals tell sooner and better whether a controller is there.
            controllers.map_err(DeviceError::Failed)?;
        }
        let (joints, jaw) = tracks.split_at(self.limits.joints.len());
        let (opening, squeezing) = self.gripper.as_mut().zip(jaw.first()).map_or((0.0, false), |(gripper, jaw)| {
            let opening = gripper.opening(jaw.position);
            (opening, gripper.is_squeezing(opening))
        });
        Ok(ArmReading {
            joints: joints.iter().map(|track| track.position).collect(),
            velocities: joints.iter().map(Track::velocity).collect(),
            opening,
            squeezing,
            torque: true,
            ..ArmReading::default()
        })
    }

    fn follow(&mut self, permit: Permit, trajectory: &Trajectory, elapsed: f64) -> Result<(), DeviceError> {
        let now = permit.at();
        self.in_motion = true;
        let Some((slice, sent)) = self.playing.as_ref().filter(|_| elapsed > 0.0) else {
            self.send_slice(now, Slice::new(trajectory, elapsed));
            return Ok(());
        };
        let age = now - *sent;
        // Not from `elapsed`: that waits through a hiccup of the loop, and the controller does not.
        let ((from, _), is_due) = (slice.progress(age.as_secs_f64()), !slice.is_last() && age >= RENEW_AFTER);
        if self.has_answered(age)? && is_due {
            self.send_slice(now, Slice::new(trajectory, from));
        }
        Ok(())
    }

    fn stream(&mut self, permit: Permit, goal: &StreamGoal) -> Result<(), DeviceError> {
        let now = permit.at();
        self.in_motion = true;
        let path = trajectory_of(goal).ok_or_else(|| DeviceError::Failed("the stream's goal takes no time".into()))?;
        let last = self.playing.as_ref().map(|(slice, sent)| (now - *sent, slice.at(MAX_DURATION).positions));
        let is_due = match last {
            Some((age, end)) => self.has_answered(age)? && age >= STREAM_GAP && end.distance(&path.end()) > 1e-5,
            None => true,
        };
        if is_due {
            self.send_slice(now, Slice::new(&path, 0.0));
        }
        let gripping = self.gripper.as_mut().zip(goal.opening).map(|(gripper, opening)| gripper.follow(now, opening));
        gripping.unwrap_or(Ok(())).map_err(DeviceError::Failed)
    }

    fn grip(&mut self, permit: Permit, opening: f64) -> Result<(), DeviceError> {
        let now = permit.at();
        self.in_motion = true;
        self.gripper.as_mut().map_or(Ok(()), |gripper| gripper.grip(now, opening)).map_err(DeviceError::Failed)
    }

    fn hold(&mut self, now: Time) -> Result<(), DeviceError> {
        self.in_motion = false;
        let hold = match self.hold.take() {
            Some(hold) if self.has_strayed(now, &hold) => self.send_hold(now, hold.began),
            Some(hold) => hold,
            None => self.send_hold(now, now),
        };
        let confirmed = self.confirm(now, &hold);
        self.hold = confirmed.is_err().then_some(hold);
        confirmed.map_err(DeviceError::Failed)
    }

    fn is_gripping(&mut self, now: Time) -> bool {
        self.gripper.as_mut().is_some_and(|gripper| gripper.is_under_way(now))
    }

    fn is_settling(&self, now: Time) -> bool {
        self.hold.as_ref().is_some_and(|hold| now - hold.began < HOLD_TIMEOUT)
    }
}
