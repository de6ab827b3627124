//! `drive`, `steer` and `head`.

use futures::FutureExt;
use r2r::reins::action::{Drive, Head, Steer};

use super::outcome_message;
use crate::model::{Applied, BaseMotion, Call, Done, Motion, Outcome};
use crate::robot::shutting_down;
use crate::ros::goal_server::{Served, Work, submit};
use crate::ros::{Adapter, sendable};
use crate::tools::{MotionRequest, witnessed};

impl Served for Drive::Action {
    const NAME: &'static str = "drive";

    fn begin(adapter: &Adapter, call: Call, goal: Drive::Goal) -> Work<Self> {
        let (robot, Drive::Goal { speed, duration: seconds }) = (adapter.robot().clone(), goal);
        // Off the node's thread, because the witness compares pictures.
        let driven = adapter.runtime.spawn(async move {
            let drive = || robot.perform(call.clone(), BaseMotion::Drive { speed, seconds }.into());
            witnessed(&robot, &call, speed, seconds, drive).await
        });
        let adapter = adapter.clone();
        Box::pin(driven.map(move |driven| {
            let (outcome, (remarks, _)) = driven.unwrap_or_else(|_| (shutting_down().into(), Default::default()));
            let mut result = Self::result(&adapter, Self::NAME, &outcome);
            if result.outcome.ok {
                result.outcome.message += &sendable(&remarks);
            }
            (outcome.code(), result)
        }))
    }

    fn result(_: &Adapter, _: &str, outcome: &Outcome) -> Drive::Result {
        let (applied_speed, applied_duration) = match outcome.applied {
            Some(Applied::Drive { speed, seconds, .. }) => (speed, seconds),
            _ => (0.0, 0.0),
        };
        Drive::Result { outcome: outcome_message(outcome), applied_speed, applied_duration }
    }

    fn feedback(_: &Adapter, call: &Call) -> Drive::Feedback {
        Drive::Feedback { progress: call.progress() }
    }

    fn goal_for(MotionRequest { motion, .. }: &MotionRequest) -> Option<Drive::Goal> {
        let &Motion::Base(BaseMotion::Drive { speed, seconds }) = motion else { return None };
        Some(Drive::Goal { speed, duration: seconds })
    }
}

impl Served for Steer::Action {
    const NAME: &'static str = "steer";

    fn begin(adapter: &Adapter, call: Call, goal: Steer::Goal) -> Work<Self> {
        submit::<Self>(adapter, call, Ok(BaseMotion::Steer { angle: goal.angle }.into()))
    }

    fn result(_: &Adapter, _: &str, outcome: &Outcome) -> Steer::Result {
        let applied_angle = if let Some(Applied::Steer { angle }) = outcome.applied { angle } else { 0.0 };
        Steer::Result { outcome: outcome_message(outcome), applied_angle }
    }

    fn feedback(_: &Adapter, call: &Call) -> Steer::Feedback {
        Steer::Feedback { progress: call.progress() }
    }

    fn goal_for(MotionRequest { motion, .. }: &MotionRequest) -> Option<Steer::Goal> {
        let &Motion::Base(BaseMotion::Steer { angle }) = motion else { return None };
        Some(Steer::Goal { angle })
    }
}

impl Served for Head::Action {
    const NAME: &'static str = "head";

    fn begin(adapter: &Adapter, call: Call, goal: Head::Goal) -> Work<Self> {
        let (pan, tilt) = ((!goal.keep_pan).then_some(goal.pan), (!goal.keep_tilt).then_some(goal.tilt));
        submit::<Self>(adapter, call, Ok(BaseMotion::Head { pan, tilt }.into()))
    }

    fn result(adapter: &Adapter, _: &str, outcome: &Outcome) -> Head::Result {
        let state = match &outcome.result {
            Ok(Done::Base(state)) => (**state).clone(),
            _ => adapter.robot().state().base.unwrap_or_default(),
        };
        Head::Result { outcome: outcome_message(outcome), applied_pan: state.pan, applied_tilt: state.tilt }
    }

    fn feedback(_: &Adapter, call: &Call) -> Head::Feedback {
        Head::Feedback { progress: call.progress() }
    }

    fn goal_for(MotionRequest { motion, .. }: &MotionRequest) -> Option<Head::Goal> {
        let &Motion::Base(BaseMotion::Head { pan, tilt }) = motion else { return None };
        let (keep_pan, keep_tilt) = (pan.is_none(), tilt.is_none());
        Some(Head::Goal { pan: pan.unwrap_or(0.0), tilt: tilt.unwrap_or(0.0), keep_pan, keep_tilt })
    }
}
