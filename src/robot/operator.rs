//! What only the person in charge may do.

use std::sync::Arc;
use std::time::Duration;

use super::{Occasion, Receiver, Robot, StopResult};
use crate::arm::PlanningScene;
use crate::model::{Call, Code, Command, GoScope, Range, Refusal, rounded, shortened};
use crate::rules::check_range;
use crate::safety::{GoEnd, JointSpeed, OperatorKey, Scope, Switch, Torque};

pub const DEFAULT_GO_MINUTES: f64 = 5.0;
/// How long GO may be granted for: up to a day.
pub const GO_MINUTES: Range = Range::new(0.001, 1440.0);

/// The handle of the person in charge. It is made with the robot, and no [`Robot`] leads to it.
#[derive(Clone)]
pub struct Operator {
    robot: Robot,
    pub(super) key: Arc<OperatorKey>,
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
        self.go_within(call, minutes, &GoScope::default())
    }

    /// As [`Self::go`], for only this much.
    pub fn go_within(&self, call: &Call, minutes: Option<f64>, asked: &GoScope) -> Result<String, Refusal> {
        let Self { robot, key } = self;
        robot.check_age(call, "go")?;
        let scope = Some(asked.clone()).filter(|asked| *asked != GoScope::default());
        robot.announce(call, Command::Go { seconds: minutes.map(|minutes| minutes * 60.0), scope });
        let now = robot.clock().now();
        robot.supervisor.notice_outside_stop(now);
        let checked =
            minutes.map_or(Ok(()), |minutes| check_range("minutes", minutes, GO_MINUTES, "how long GO lasts"));
        let result = checked.and_then(|()| {
            let span = minutes.map(|minutes| Duration::from_secs_f64(minutes * 60.0));
            let scope = self.scope_of(asked)?;
            let limits = if scope.is_everything() { String::new() } else { format!(", {}", GoScope::from(&scope)) };
            robot.shared.with_gate(now, |gate| gate.grant(key, now, &call.request(), span, scope))?;
            let time =
                minutes.map_or("with no expiry".to_owned(), |minutes| format!("for {} min", rounded(minutes, 3)));
            Ok(format!("GO {time}{limits}"))
        });
        self.report(call, result)
    }

    fn scope_of(&self, GoScope { only, zone, max_speed }: &GoScope) -> Result<Scope, Refusal> {
        let unknown = |what: &str, name: &str, known: &str| {
            Refusal::new(
                Code::NotFound,
                format!("No GO was granted, because there is no {what} {:?}. {known}", shortened(name, 60)),
            )
        };
        let allowed = |name: &String| {
            let (name, known) =
                (name.trim().to_lowercase().replace('-', "_"), "Name a tool, or arm, wheels, base or navigation.");
            let switches =
                (self.robot.switch_names.allowed_by)(&name).ok_or_else(|| unknown("tool or group", &name, known))?;
            Ok((name, switches))
        };
        let arm = || {
            let message = "No GO was granted, because zone and speed limits need an arm, and this robot has none.";
            self.robot.limits.arm.as_ref().ok_or_else(|| Refusal::new(Code::NotFound, message))
        };
        let zone = zone.as_ref().map(|name| {
            let known = match Vec::from_iter(arm()?.zones.iter().map(|zone| zone.name.as_str())).join(", ") {
                none if none.is_empty() => "An arm whose shape is unknown has no zones.".to_owned(),
                names => format!("The zones are {names}."),
            };
            arm()?.zone(name).map(|zone| zone.name.clone()).ok_or_else(|| unknown("zone", name, &known))
        });
        let max_speed = max_speed.map(|speed| {
            let range = Range::new(arm()?.speed.to_degrees().min, f64::INFINITY);
            check_range("max_speed_dps", speed.to_degrees(), range, "degrees a second").map(|()| JointSpeed::new(speed))
        });
        let only = only.iter().map(allowed).collect::<Result<_, Refusal>>()?;
        Ok(Scope { only, zone: zone.transpose()?, max_speed: max_speed.transpose()? })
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
        let epoch = robot.shared.latch(robot.clock().now(), "the arm was released", &call.caller, torque);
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
            Some(stop) => {
                let reasons = Vec::from_iter(stop.all_causes().into_iter().map(|cause| cause.reason)).join("; ");
                format!("cleared the stop ({reasons}); nothing moves until GO is granted")
            }
            None => "there was no stop to clear".to_owned(),
        });
        self.report(call, result)
    }

    pub(super) fn report(&self, call: &Call, result: Result<String, Refusal>) -> Result<String, Refusal> {
        self.robot.shared.report(call, None, result.as_deref());
        result
    }
}
