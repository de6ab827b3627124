//! A gripper behind a `GripperCommand` action: one goal for each motion, and its result says how it ended.

use std::time::Duration;

use reins_config::RosArmConfig;
use reins_model::{ArmLimits, Time};

use super::{Controller, GoalStatus};

const ANSWERS_WITHIN: Duration = Duration::from_secs(1);
/// A slow stroke, and the second for which a controller waits before it calls a stall.
const ENDS_WITHIN: Duration = Duration::from_secs(8);

struct Order {
    opening: f64,
    sent: Time,
    /// Its motion goes on, so the same opening is no new order.
    current: bool,
}

pub struct Gripper {
    /// Its goal is a position of the gripper's joint.
    controller: Box<dyn Controller<f64>>,
    shut: f64,
    stroke: f64,
    order: Option<Order>,
}

impl Gripper {
    pub fn new(controller: Box<dyn Controller<f64>>, config: &RosArmConfig) -> Self {
        Self { controller, shut: config.gripper_shut, stroke: config.gripper_open - config.gripper_shut, order: None }
    }

    pub(super) fn absence(&mut self, now: Time) -> Option<String> {
        self.controller.absence(now)
    }

    pub(super) fn opening(&self, position: f64) -> f64 {
        ArmLimits::OPENING.clamp((position - self.shut) / self.stroke)
    }

    pub(super) fn is_squeezing(&mut self, opening: f64) -> bool {
        self.order.as_ref().is_some_and(|order| order.opening < opening)
            && self.controller.status() == GoalStatus::Stalled
    }

    pub(super) fn grip(&mut self, now: Time, opening: f64) -> Result<(), String> {
        if !self.order.as_ref().is_some_and(|order| order.current && order.opening == opening) {
            self.controller.send(self.shut + opening * self.stroke);
            self.order = Some(Order { opening, sent: now, current: true });
        }
        match self.status(now) {
            Some(GoalStatus::Failed(how)) => Err(format!("{} {how}", self.controller.name())),
            _ => Ok(()),
        }
    }

    /// The motion's goal has neither been reached nor met anything.
    pub(super) fn is_under_way(&mut self, now: Time) -> bool {
        self.order.as_ref().is_some_and(|order| order.current)
            && !matches!(self.status(now), Some(GoalStatus::Reached | GoalStatus::Stalled))
    }

    pub(super) fn end_motion(&mut self) {
        if let Some(order) = &mut self.order {
            order.current = false;
        }
    }

    /// Cancels a goal that is running, and so keeps a grip. False while one may yet begin.
    pub(super) fn hold(&mut self, now: Time) -> bool {
        self.end_motion();
        self.controller.cancel();
        self.status(now) != Some(GoalStatus::Unanswered)
    }

    fn status(&mut self, now: Time) -> Option<GoalStatus> {
        let age = now - self.order.as_ref()?.sent;
        Some(match self.controller.status() {
            GoalStatus::Unanswered if age > ANSWERS_WITHIN => GoalStatus::Failed("does not answer".to_owned()),
            GoalStatus::Running if age > ENDS_WITHIN => {
                GoalStatus::Failed(format!("has not finished after {} s", ENDS_WITHIN.as_secs()))
            }
            status => status,
        })
    }
}
