//! What only the person in charge may do.

use std::sync::Arc;
use std::time::Duration;

use super::{Occasion, Receiver, Robot, StopResult};
use crate::arm::PlanningScene;
use crate::model::{Call, Code, Command, Range, Refusal, rounded};
use crate::rules::check_range;
use crate::safety::{GoEnd, OperatorKey, Switch, Torque};

pub const DEFAULT_GO_MINUTES: f64 = 5.0;
/// How long GO may be granted for: up to a day.
pub const GO_MINUTES: Range = Range::new(0.001, 1440.0);

/// The handle of the person in charge. It is made with the robot, and no [`Robot`] leads to it.
#[derive(Clone)]
pub struct Operator {
    robot: Robot,
    key: Arc<OperatorKey>,
}

impl Operator {
    pub(super) fn new(robot: Robot, key: OperatorKey) -> Self {
        Self { robot, key: Arc::new(key) }
    }

    pub fn robot(&self) -> &Robot {
        &self.robot
    }

    /// Grants GO for so many minutes from now, or with no expiry. It waits for the disk.
    pub fn go(&self, call: &Call, minutes: Option<f64>) -> Result<String, Refusal> {
        let Self { robot, key } = self;
        robot.check_age(call, "go")?;
        robot.announce(call, Command::Go { seconds: minutes.map(|minutes| minutes * 60.0) });
        let now = robot.clock().now();
        robot.supervisor.notice_outside_stop(now);
        let checked =
            minutes.map_or(Ok(()), |minutes| check_range("minutes", minutes, GO_MINUTES, "how long GO lasts"));
        let result = checked.and_then(|()| {
            let span = minutes.map(|minutes| Duration::from_secs_f64(minutes * 60.0));
            robot.shared.with_gate(now, |gate| gate.grant(key, now, &call.request(), span))?;
            Ok(minutes.map_or("GO with no expiry".to_owned(), |minutes| format!("GO for {} min", rounded(minutes, 3))))
        });
        self.report(call, result)
    }

    /// Ends GO, and with it all motion.
    pub fn revoke(&self, call: &Call, cause: GoEnd) -> Receiver<StopResult> {
        let (robot, now) = (&self.robot, self.robot.clock().now());
        robot.announce(call, Command::Revoke);
        let epoch = robot.shared.with_gate(now, |gate| {
            gate.end_go(now, cause);
            gate.epoch()
        });
        robot.supervisor.await_ack(call, epoch, Occasion::EndOfGo)
    }

    /// Latches a stop and makes the arm limp at once, as for a pinched finger. A raised arm falls.
    pub fn release(&self, call: &Call) -> Result<Receiver<StopResult>, Refusal> {
        let robot = &self.robot;
        robot.announce(call, Command::Release);
        let has_switch = robot.limits.arm.as_ref().is_some_and(|arm| arm.build.torque_switch);
        let torque = if has_switch { Torque::Release } else { Torque::Keep };
        let epoch = robot.shared.latch(robot.clock().now(), "the arm was released", call.caller.source, torque);
        if has_switch {
            return Ok(robot.supervisor.await_ack(call, epoch, Occasion::Stop));
        }
        let message = "The robot is stopped, but it has no arm whose torque reins can turn off. Cut its power.";
        let refusal = Refusal::new(Code::Device, message);
        robot.shared.report(call, None, Err(&refusal));
        Err(refusal)
    }

    /// Sets a switch for every source. Off also ends a motion that it governs.
    pub fn switch(&self, call: &Call, switch: Switch, on: bool) -> Result<String, Refusal> {
        let (Self { robot, key }, Switch(name)) = (self, switch);
        if on {
            robot.check_age(call, "switch")?;
        }
        robot.announce(call, Command::Switch { tool: name.to_owned(), on });
        let result = robot.with_gate(|gate| gate.switch(key, &call.request(), switch, on));
        robot.shared.notify_loops();
        let words = format!("{name} is switched {}", if on { "on" } else { "off" });
        self.report(call, result.map(|()| words).map_err(Refusal::from))
    }

    /// Forgets the objects that cameras have seen. What the owner configured stays, and so does what the gripper holds.
    pub fn forget(&self, call: &Call) -> Result<String, Refusal> {
        self.robot.check_age(call, "forget")?;
        self.robot.announce(call, Command::Forget);
        let forget = |scene: &mut PlanningScene| {
            let count = scene.objects().len();
            scene.set_objects(Vec::new());
            count
        };
        let count = self.robot.planner().map_or(0, |(_, scene)| scene.update(forget));
        self.report(call, Ok(format!("forgot {count} {}", if count == 1 { "object" } else { "objects" })))
    }

    /// Clears the stop with the id `named`, or else the one that stood when `call` arrived. It waits for the disk.
    pub fn reset(&self, call: &Call, named: Option<u64>) -> Result<String, Refusal> {
        let Self { robot, key } = self;
        robot.check_age(call, "reset")?;
        let outdated = robot.with_gate(|gate| gate.check_reset(&call.request(), named)).is_err();
        robot.announce(call, Command::Reset { outdated });
        let result = robot.supervisor.reset(key, robot.clock().now(), call, named).map(|cleared| match cleared {
            Some(stop) => format!("cleared the stop ({}); nothing moves until GO is granted", stop.reason),
            None => "there was no stop to clear".to_owned(),
        });
        self.report(call, result)
    }

    fn report(&self, call: &Call, result: Result<String, Refusal>) -> Result<String, Refusal> {
        self.robot.shared.report(call, None, result.as_deref());
        result
    }
}
