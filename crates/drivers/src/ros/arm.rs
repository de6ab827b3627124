//! An arm behind a `FollowJointTrajectory` action, watched through `joint_states`.

use std::time::Duration;

use reins_core::Permit;
use reins_model::{ArmLimits, Joints, Range, Time, Waypoint};
use reins_motion::arm::{StreamGoal, Trajectory};

use super::slice::{MAX_DURATION, Slice};
use super::streaming::trajectory_of;
use super::tempo::Tempo;
use super::track::Track;
use super::{ArmGoal, Controller, GoalStatus, Gripper, JawGoal, JointFeed, Shared};
use crate::{ArmDevice, ArmReading, DeviceError};

/// How soon a slice is replaced, and how late if it has yet to show the controller's tempo.
const RENEW_AFTER: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(220)];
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
    controller: Box<dyn Controller<ArmGoal>>,
    gripper: Option<Gripper>,
    limits: ArmLimits,
    /// What the controller is playing, and since when.
    playing: Option<(Slice, Time)>,
    tempo: Tempo,
    /// Where the last goal left the arm.
    left_at: Option<Joints>,
    /// When all that was sent to the controller has run out.
    runs_out: Time,
    hold: Option<Hold>,
    /// The loop has written since it last sensed, so a motion goes on.
    in_motion: bool,
}

impl RosArm {
    pub fn new(
        feed: Shared<JointFeed>,
        controller: Box<dyn Controller<ArmGoal>>,
        gripper: Option<Gripper>,
        limits: ArmLimits,
    ) -> Self {
        let (tempo, (playing, left_at, runs_out, hold, in_motion)) = (Tempo::new(limits.noise), Default::default());
        Self { feed, controller, gripper, limits, playing, tempo, left_at, runs_out, hold, in_motion }
    }

    fn send(&mut self, waypoints: Vec<Waypoint>, jaw_from: Option<f64>) {
        self.left_at = waypoints.last().map(|last| last.positions);
        let jaw = self.gripper.as_ref().and_then(Gripper::carried_position).map(|to| [jaw_from.unwrap_or(to), to]);
        self.controller.send(ArmGoal { waypoints, jaw });
    }

    /// Has the arm's own controller move the gripper. The arm keeps its last goal, or it would sag a little each time.
    fn carry_jaw(&mut self, now: Time, (from, JawGoal { seconds, .. }): (f64, JawGoal)) {
        let Some(pose) = self.pose(now) else { return };
        let positions = self.left_at.filter(|goal| goal.distance(&pose) <= self.limits.tolerance).unwrap_or(pose);
        let at = |seconds| Waypoint { seconds, positions, velocities: Some(pose.map(|_| 0.0)), accelerations: None };
        self.send(vec![at(0.0), at(seconds)], Some(from));
    }

    fn send_slice(&mut self, now: Time, slice: Slice) {
        self.send(slice.waypoints(), None);
        self.runs_out = now + Duration::from_secs_f64(slice.seconds() / self.tempo.rate());
        self.playing = Some((slice, now));
    }

    /// Whether the controller has taken the slice that it was sent `age` ago.
    fn has_answered(&mut self, age: Duration) -> Result<bool, DeviceError> {
        let how = match self.controller.status() {
            GoalStatus::Failed(how) | GoalStatus::OffTrack(how) => how,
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
        let halts_jaw = self.gripper.as_mut().is_some_and(|gripper| gripper.halt_carried(now));
        let commanded: Joints = match self.playing.take() {
            Some((slice, sent)) => slice.at(self.tempo.played(now - sent)).positions,
            None if halts_jaw => self.left_at?,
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
        Some(self.pose_in(&self.feed.lock().fresh(now).ok()?))
    }

    fn pose_in(&self, tracks: &[Track]) -> Joints {
        tracks.iter().take(self.limits.joints.len()).map(|track| track.position).collect()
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
            self.send(vec![point], None);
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
            if gripper.is_carried() {
                gripper.on_carried_status(self.controller.status());
            }
            gripper.sense(now, jaw)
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
        let Some(playing @ (slice, sent)) = self.playing.as_ref().filter(|_| elapsed > 0.0) else {
            self.tempo = Tempo::new(self.limits.noise);
            self.send_slice(now, Slice::new(trajectory, elapsed));
            return Ok(());
        };
        let tracks = self.feed.lock().fresh(now).unwrap_or_default();
        if let Some(first) = tracks.first() {
            self.tempo.on_report(playing, first.heard, self.pose_in(&tracks));
        }
        let age = now - *sent;
        let is_due = age >= RENEW_AFTER[usize::from(self.tempo.wants_longer(slice))] && !slice.is_last();
        if self.has_answered(age)?
            && let Some((slice, _)) = self.playing.as_ref().filter(|_| is_due)
        {
            self.tempo.end_slice();
            // Not from `elapsed`: that waits through a hiccup of the loop, and the controller does not.
            self.send_slice(now, Slice::new(trajectory, slice.progress(self.tempo.played(age)).0));
        }
        Ok(())
    }

    fn tempo(&self) -> f64 {
        self.tempo.rate()
    }

    fn stream(&mut self, permit: Permit, goal: &StreamGoal) -> Result<(), DeviceError> {
        let now = permit.at();
        self.in_motion = true;
        let path = trajectory_of(goal).ok_or_else(|| DeviceError::Failed("the stream's goal takes no time".into()))?;
        self.tempo = Tempo::new(self.limits.noise);
        let last = self.playing.as_ref().map(|(slice, sent)| (now - *sent, slice.at(MAX_DURATION).positions));
        if let Some((age, _)) = last
            && !(self.has_answered(age)? && age >= STREAM_GAP)
        {
            return Ok(());
        }
        let gripping = self.gripper.as_mut().zip(goal.opening).map(|(gripper, opening)| gripper.follow(now, opening));
        let moves_jaw = gripping.unwrap_or(Ok(false)).map_err(DeviceError::Failed)?;
        if moves_jaw || last.is_none_or(|(_, end)| end.distance(&path.end()) > 1e-5) {
            self.send_slice(now, Slice::new(&path, 0.0));
        }
        Ok(())
    }

    fn grip(&mut self, permit: Permit, opening: f64) -> Result<(), DeviceError> {
        let now = permit.at();
        self.in_motion = true;
        let carried = self.gripper.as_mut().map_or(Ok(None), |gripper| gripper.grip(now, opening));
        if let Some(goal) = carried.map_err(DeviceError::Failed)? {
            self.playing = None;
            self.carry_jaw(now, goal);
        }
        Ok(())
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
