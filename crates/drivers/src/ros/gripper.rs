//! A gripper behind a `GripperCommand` action: one goal for each motion, and its result says how it ended.

use std::time::Duration;

use reins_config::RosArmConfig;
use reins_model::{ArmLimits, Time};

use super::{Controller, GoalStatus};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a goal may take: a slow stroke, and the second for which a controller waits before it calls a stall.
const GOAL_TIMEOUT: Duration = Duration::from_secs(8);
/// A stream's opening becomes a new goal no more often than this, and only for so large a change.
const RENEWAL: (Duration, f64) = (Duration::from_millis(100), 0.01);

struct Command {
    opening: f64,
    sent: Time,
    /// Its motion goes on, so the same opening is no new command.
    current: bool,
}

pub struct Gripper {
    /// The gripper's controller, whose goal is a position of the gripper's joint.
    controller: Box<dyn Controller<f64>>,
    shut: f64,
    stroke: f64,
    command: Option<Command>,
}

impl Gripper {
    pub fn new(controller: Box<dyn Controller<f64>>, config: &RosArmConfig) -> Self {
        Self { controller, shut: config.gripper_shut, stroke: config.gripper_open - config.gripper_shut, command: None }
    }

    pub(super) fn absence(&mut self, now: Time) -> Option<String> {
        self.controller.absence(now)
    }

    pub(super) fn opening(&self, position: f64) -> f64 {
        ArmLimits::OPENING.clamp((position - self.shut) / self.stroke)
    }

    pub(super) fn is_squeezing(&mut self, opening: f64) -> bool {
        self.command.as_ref().is_some_and(|command| command.opening < opening)
            && self.controller.status() == GoalStatus::Stalled
    }

    pub(super) fn grip(&mut self, now: Time, opening: f64) -> Result<(), String> {
        if !self.command.as_ref().is_some_and(|command| command.current && command.opening == opening) {
            self.controller.send(self.shut + opening * self.stroke);
            self.command = Some(Command { opening, sent: now, current: true });
        }
        match self.status(now) {
            Some(GoalStatus::Failed(how)) => Err(format!("{} {how}", self.controller.name())),
            _ => Ok(()),
        }
    }

    /// As [`Self::grip`], for an opening that changes all the time.
    pub(super) fn follow(&mut self, now: Time, opening: f64) -> Result<(), String> {
        let stands =
            |it: &&Command| it.current && (now - it.sent < RENEWAL.0 || (it.opening - opening).abs() < RENEWAL.1);
        self.grip(now, self.command.as_ref().filter(stands).map_or(opening, |command| command.opening))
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

    /// Cancels a goal that is running, and so keeps a grip. False while one may yet begin.
    pub(super) fn hold(&mut self, now: Time) -> bool {
        self.end_motion();
        self.controller.cancel();
        self.status(now) != Some(GoalStatus::Unanswered)
    }

    fn status(&mut self, now: Time) -> Option<GoalStatus> {
        let age = now - self.command.as_ref()?.sent;
        Some(match self.controller.status() {
            GoalStatus::Unanswered if age > ANSWER_TIMEOUT => GoalStatus::Failed("does not answer".to_owned()),
            GoalStatus::Running if age > GOAL_TIMEOUT => {
                GoalStatus::Failed(format!("has not finished after {} s", GOAL_TIMEOUT.as_secs()))
            }
            status => status,
        })
    }
}
