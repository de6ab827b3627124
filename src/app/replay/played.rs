//! One command of a replay, from its start until it is counted.

use std::time::Duration;

use super::ReplayReport;
use super::ending::Ending;
use super::judge::Judge;
use super::report::Difference;
use crate::base::steering_for;
use crate::config::SwitchName;
use crate::model::{
    Applied, BaseMotion, Call, Code, Command, Device, Limits, Motion, Refusal, STREAM_WENT_SILENT, Time, Turn,
    shortened,
};
use crate::robot::{Camera, Look, Operator, PendingCapture, Robot};
use crate::safety::GoEnd;
use crate::store::command_name;

pub struct Played {
    /// Its id in the recording.
    pub id: u64,
    pub call: Call,
    pub began: Time,
    /// How much time has been left out so that it would not end too soon.
    pub spared: Duration,
    pub recorded: Option<Ending>,
    pub replayed: Option<Ending>,
    ts: String,
    command: Command,
    ended_at_once: bool,
    look: Option<PendingCapture<Look>>,
}

impl Played {
    /// Sends the command to the robot. Every ending comes back as an event, so no answer is kept.
    pub fn begin(operator: &Operator, id: u64, ts: String, call: Call, command: Command) -> Self {
        let robot = operator.robot();
        let unreadable = || Refusal::new(Code::WrongType, "This command cannot be read as a motion.");
        let mut look = None;
        match &command {
            Command::Motion(motion) if motion.follows_targets() => drop(robot.reject(&call, "stream", unreadable())),
            Command::Motion(motion) => drop(robot.submit(call.clone(), motion.clone())),
            Command::Stop { reason } => drop(robot.stop(&call, reason)),
            Command::Release => drop(operator.release(&call)),
            Command::Halt => drop(robot.halt(&call)),
            Command::Revoke => drop(operator.revoke(&call, GoEnd::Revoked)),
            Command::Go { seconds, scope } => {
                drop(operator.go_within(
                    &call,
                    seconds.map(|seconds| seconds / 60.0),
                    &scope.clone().unwrap_or_default(),
                ));
            }
            Command::Approve { request_id } => drop(operator.approve(&call, *request_id)),
            Command::Deny { request_id } => drop(operator.deny(&call, *request_id)),
            Command::Reset { outdated } => {
                let other = robot.state().safety.stop.filter(|_| *outdated).map(|stop| stop.id.wrapping_sub(1));
                drop(operator.reset(&call, other));
            }
            Command::Switch { tool, on } => match tool.parse::<SwitchName>() {
                Ok(tool) => drop(operator.switch(&call, tool.switch(), *on)),
                Err(_) => drop(robot.reject(&call, "switch", unreadable())),
            },
            Command::Look { camera } => look = robot.cameras().named(camera).map(Camera::look).ok(),
            Command::Forget => drop(operator.forget(&call)),
            Command::Cancel => robot.cancel(&call),
            Command::Unusable { name } => drop(robot.reject(&call, name, unreadable())),
        }
        let (began, spared) = (robot.clock().now(), Duration::ZERO);
        Self { id, call, began, spared, recorded: None, replayed: None, ts, command, ended_at_once: false, look }
    }

    /// Notes whether the command ended at once. Call it before any time has passed.
    pub fn note_start(&mut self) {
        self.ended_at_once = self.replayed.is_some();
    }

    /// Takes the ending of a look, which comes as an answer and not as an event.
    pub fn note_look(&mut self, robot: &Robot) {
        let (Command::Look { camera }, None) = (&self.command, &self.replayed) else { return };
        let missing = || Err(Refusal::new(Code::NotFound, format!("There is no camera {:?}.", shortened(camera, 40))));
        let Some(look) = self.look.as_mut().map_or_else(|| Some(missing()), |look| look.try_recv().ok()?) else {
            return;
        };
        self.replayed = Some(match look.and_then(|look| look.survey) {
            Ok(survey) => Ending {
                message: format!("the camera {camera} sees {}", survey.in_words()),
                whereabouts: Some(robot.whereabouts_of_objects().into()),
                ..Ending::default()
            },
            Err(Refusal { code, message, .. }) => Ending { code: Some(code), message, ..Ending::default() },
        });
    }

    /// Whether it is a motion of the arm.
    pub fn moves_arm(&self) -> bool {
        matches!(&self.command, Command::Motion(motion) if motion.devices().contains(&Device::Arm))
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.command, Command::Motion(Motion::Base(BaseMotion::Stream { .. })))
    }

    pub fn count(self, limits: &Limits, judge: &mut Judge, report: &mut ReplayReport) {
        let Some(mut replayed) = self.replayed else { return };
        if matches!(&self.command, Command::Motion(motion) if motion.follows_targets()) {
            if self.recorded.is_none_or(|recorded| recorded.applied.is_some()) {
                judge.on_gap();
                report.warn("a joint stream's targets are not recorded, so what follows one may differ".to_owned());
            }
            return;
        }
        // Its adapter refused it, and what the adapter saw is not recorded.
        if let (Command::Unusable { name }, Some(recorded)) = (&self.command, &self.recorded) {
            replayed.code = recorded.code.or(replayed.code);
            if recorded.applied.is_some() {
                judge.on_gap();
                let name = shortened(name, 60);
                report.warn(format!("this release cannot play {name} commands, so what follows one may differ too"));
            }
        }
        match (&self.command, replayed.code) {
            (Command::Motion(_) | Command::Unusable { .. }, Some(code))
                if self.ended_at_once || replayed.applied.is_none() =>
            {
                report.refused += 1;
                *report.refusals.entry(code).or_default() += 1;
            }
            (Command::Motion(motion), code) => {
                report.accepted += 1;
                report.clamped +=
                    u64::from(replayed.applied.is_some_and(|applied| is_clamped(limits, motion, applied)));
                match code {
                    Some(_) if replayed.message == STREAM_WENT_SILENT => report.deadman_stops += 1,
                    Some(code) => *report.cut_short.entry(code).or_default() += 1,
                    None => {}
                }
            }
            _ => {}
        }
        let Some(recorded) = self.recorded else { return judge.on_gap() };
        report.compared += 1;
        let apart = judge.compare(&self.command, &recorded, &replayed, report);
        if recorded.code != replayed.code || !apart.is_empty() {
            let word = |code: Option<Code>| code.map_or("ok".to_owned(), |code| code.to_string());
            report.differ(Difference {
                ts: self.ts,
                id: self.id,
                command: command_name(&self.command),
                recorded: word(recorded.code),
                replayed: word(replayed.code),
                recorded_message: recorded.message,
                replayed_message: replayed.message,
                apart,
            });
        }
    }
}

fn is_clamped(limits: &Limits, motion: &Motion, applied: Applied) -> bool {
    let Motion::Base(motion) = *motion else { return false };
    let differs = |asked: f64, applied: f64| (asked - applied).abs() > 1e-6;
    let given_differs =
        |asked: Option<f64>, applied: Option<f64>| asked.zip(applied).is_some_and(|(a, b)| differs(a, b));
    match (motion, applied) {
        (BaseMotion::Drive { speed: asked, seconds: asked_seconds }, Applied::Drive { speed, seconds, .. }) => {
            differs(asked, speed) || differs(asked_seconds, seconds)
        }
        (BaseMotion::Stream { speed: asked, turn }, Applied::Drive { speed, steering, .. }) => {
            let angle = match turn {
                Turn::Steering(angle) => Some(angle),
                Turn::YawRate(rate) => limits.base.as_ref().map(|base| steering_for(asked, rate, base.wheelbase)),
            };
            differs(asked, speed) || given_differs(angle, steering)
        }
        (BaseMotion::Steer { angle: asked }, Applied::Steer { angle }) => differs(asked, angle),
        (BaseMotion::Head { pan: asked_pan, tilt: asked_tilt }, Applied::Head { pan, tilt }) => {
            given_differs(asked_pan, pan) || given_differs(asked_tilt, tilt)
        }
        _ => false,
    }
}
