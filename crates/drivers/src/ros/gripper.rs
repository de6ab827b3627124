//! A gripper behind a controller: one goal for each motion.
//!
//! A gripper's own controller says when it has met something. A trajectory controller does not, so there the jaw's
//! reports must show it.

use std::time::Duration;

use reins_config::GripperType;
use reins_model::{ArmLimits, GripperJoint, Time};

use super::track::Track;
use super::{Controller, GoalStatus, JawGoal, Shared};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a goal may take: a slow stroke, and the second for which a controller waits before it calls a stall.
const GOAL_TIMEOUT: Duration = Duration::from_secs(8);
/// A stream's opening becomes a new goal no more often than this, and only for so large a change.
const RENEWAL: (Duration, f64) = (Duration::from_millis(100), 0.01);
/// The seconds that a trajectory gets for the whole stroke, the least that it gets, and how long the jaw may trail it.
const STROKE: f64 = 1.0;
const MIN_SECONDS: f64 = 0.1;
const TRAILING: f64 = 0.3;
/// The share of the stroke by which a trajectory controller's goal presses on an object. At shut it would cook the servo.
const SQUEEZE: f64 = 0.05;

struct Command {
    asked: f64,
    /// The openings that its goal leads from and to.
    way: [f64; 2],
    sent: Time,
    /// Its motion goes on, so the same opening is no new command.
    current: bool,
}

impl Command {
    fn seconds(&self) -> f64 {
        (STROKE * (self.way[1] - self.way[0]).abs()).max(MIN_SECONDS)
    }
}

pub struct Gripper {
    controller: Box<dyn Controller<JawGoal>>,
    /// `None` until the graph has shown it.
    kind: Shared<Option<GripperType>>,
    joint: GripperJoint,
    command: Option<Command>,
    /// The opening as last reported, and whether the jaw was still.
    measured: (f64, bool),
    /// For a gripper that is a joint of the arm's controller: how that controller's goal stands.
    carried: GoalStatus,
}

impl Gripper {
    pub fn new(
        controller: Box<dyn Controller<JawGoal>>,
        kind: Shared<Option<GripperType>>,
        joint: GripperJoint,
    ) -> Self {
        Self { controller, kind, joint, command: None, measured: (0.0, true), carried: GoalStatus::Reached }
    }

    /// Whether the arm's own controller moves it, so that each of that one's goals must name it.
    pub(super) fn is_carried(&self) -> bool {
        *self.kind.lock() == Some(GripperType::Joint)
    }

    pub(super) fn absence(&mut self, now: Time) -> Option<String> {
        if self.is_carried() { None } else { self.controller.absence(now) }
    }

    /// Takes in the jaw's report, and gives the opening and whether it squeezes.
    pub(super) fn sense(&mut self, now: Time, jaw: &Track) -> (f64, bool) {
        let opening = ArmLimits::OPENING.clamp(self.joint.opening(jaw.position));
        self.measured = (opening, jaw.is_still());
        let presses = self.command.as_ref().is_some_and(|command| command.way[1] < opening);
        (opening, presses && self.status(now) == Some(GoalStatus::Stalled))
    }

    /// For a carried gripper: where the arm's goals are to keep its joint.
    pub(super) fn carried_position(&self) -> Option<f64> {
        let opening = self.command.as_ref().map_or(self.measured.0, |command| command.way[1]);
        self.is_carried().then(|| self.joint.position(opening))
    }

    pub(super) fn on_carried_status(&mut self, status: GoalStatus) {
        self.carried = status;
    }

    /// Sends a goal if one is due. That of a carried gripper is given back, with the position that it starts from.
    pub(super) fn grip(&mut self, now: Time, opening: f64) -> Result<Option<(f64, JawGoal)>, String> {
        let (measured, status) = (self.measured.0, self.status(now));
        let way = match self.command.as_ref().filter(|command| command.current && command.asked == opening) {
            None => [measured, opening],
            Some(it)
                if !self.tells_of_stalls()
                    && status == Some(GoalStatus::Stalled)
                    && it.way[1] < measured - 1.5 * SQUEEZE =>
            {
                [measured - SQUEEZE; 2]
            }
            Some(_) => return self.check(status).map(|()| None),
        };
        let command = self.command.insert(Command { asked: opening, way, sent: now, current: true });
        let goal = JawGoal { position: self.joint.position(way[1]), seconds: command.seconds() };
        if self.is_carried() {
            self.carried = GoalStatus::Unanswered;
            return Ok(Some((self.joint.position(way[0]), goal)));
        }
        self.controller.send(goal);
        let status = self.status(now);
        self.check(status).map(|()| None)
    }

    /// As [`Self::grip`], for an opening that changes all the time. It says whether a carried gripper has a new goal.
    pub(super) fn follow(&mut self, now: Time, opening: f64) -> Result<bool, String> {
        let least = if self.is_carried() { (Duration::ZERO, 1e-4) } else { RENEWAL };
        let stands = |it: &&Command| it.current && (now - it.sent < least.0 || (it.asked - opening).abs() < least.1);
        let goal = self.grip(now, self.command.as_ref().filter(stands).map_or(opening, |command| command.asked))?;
        Ok(goal.is_some())
    }

    /// Whether the motion's goal has neither been reached nor met anything.
    pub(super) fn is_under_way(&mut self, now: Time) -> bool {
        self.command.as_ref().is_some_and(|command| command.current)
            && !matches!(self.status(now), Some(GoalStatus::Reached | GoalStatus::Stalled))
    }

    pub(super) fn end_motion(&mut self) {
        if let Some(command) = &mut self.command {
            command.current = false;
        }
    }

    /// Ends a carried gripper's motion where it is, unless it grips. True if that takes a new goal.
    pub(super) fn halt_carried(&mut self, now: Time) -> bool {
        let halts = self.is_carried() && matches!(self.status(now), Some(GoalStatus::Unanswered | GoalStatus::Running));
        self.command.take_if(|_| halts).is_some()
    }

    /// Cancels a goal that is running, and so keeps a grip. False while one may yet begin.
    pub(super) fn hold(&mut self, now: Time) -> bool {
        self.end_motion();
        if self.tells_of_stalls() || !self.is_carried() && self.status(now) == Some(GoalStatus::Running) {
            self.controller.cancel();
        }
        self.status(now) != Some(GoalStatus::Unanswered)
    }

    fn tells_of_stalls(&self) -> bool {
        !matches!(*self.kind.lock(), Some(GripperType::Trajectory | GripperType::Joint))
    }

    fn check(&self, status: Option<GoalStatus>) -> Result<(), String> {
        let name = if self.is_carried() { "the arm's controller" } else { self.controller.name() };
        if let Some(GoalStatus::Failed(how)) = status { Err(format!("{name} {how}")) } else { Ok(()) }
    }

    fn status(&mut self, now: Time) -> Option<GoalStatus> {
        let (command, (opening, is_still)) = (self.command.as_ref()?, self.measured);
        let age = now - command.sent;
        Some(match if self.is_carried() { self.carried.clone() } else { self.controller.status() } {
            GoalStatus::Unanswered if age > ANSWER_TIMEOUT => GoalStatus::Failed("does not answer".to_owned()),
            GoalStatus::Running | GoalStatus::Reached | GoalStatus::OffTrack(_) if !self.tells_of_stalls() => {
                let is_short = opening > command.asked + SQUEEZE && opening > command.way[1] + SQUEEZE / 2.0;
                match (is_still && age.as_secs_f64() >= command.seconds() + TRAILING, is_short) {
                    (true, true) => GoalStatus::Stalled,
                    (true, false) => GoalStatus::Reached,
                    // A goal that only eases a grip does not end it.
                    (false, true) if command.way[0] == command.way[1] => GoalStatus::Stalled,
                    (false, _) => GoalStatus::Running,
                }
            }
            GoalStatus::Running if age > GOAL_TIMEOUT => {
                GoalStatus::Failed(format!("has not finished after {} s", GOAL_TIMEOUT.as_secs()))
            }
            status => status,
        })
    }
}
