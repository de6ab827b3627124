//! The robot's health, as `rqt_robot_monitor` shows it.

use super::{EverySecond, Out, View, text};
use crate::bag::messages::{Byte, DiagnosticArray, DiagnosticStatus, Header, KeyValue, Time};
use crate::bag::{Channel, Outlet};
use crate::config::GRIPPER;
use crate::model::{ArmLimits, ArmState, BaseState, Echo, HostHealth, SafetyState, State, rounded};
use crate::robot::Robot;
use crate::rules::servo_alarm;

const DIAGNOSTICS: Outlet<DiagnosticArray> = Outlet::new("diagnostics", 1);

const OK: Byte = Byte(0);
const WARN: Byte = Byte(1);
const ERROR: Byte = Byte(2);
const STALE: Byte = Byte(3);

#[derive(Default)]
pub struct Diagnostics(EverySecond);

impl View for Diagnostics {
    fn channels(&self) -> Vec<Channel> {
        vec![DIAGNOSTICS.channel()]
    }

    fn look(&mut self, robot: &Robot, state: &State, out: &mut Out) {
        if self.0.is_due(out.now()) {
            out.send(&DIAGNOSTICS, |stamp| all(stamp, robot, state));
        }
    }
}

fn all(stamp: Time, robot: &Robot, state: &State) -> DiagnosticArray {
    let mut status = vec![safety(&state.safety), computer(&robot.host())];
    status.extend(robot.limits().arm.as_ref().map(|limits| arm(limits, state.arm.as_ref())));
    status.extend(state.base.as_ref().map(|base_state| base(base_state, state.blind_left)));
    DiagnosticArray { header: Header::new(stamp, ""), status }
}

fn status(part: &str, level: Byte, message: &str, values: Vec<KeyValue>) -> DiagnosticStatus {
    let (name, hardware_id) = (format!("reins: {part}"), part.to_owned());
    DiagnosticStatus { level, name, message: text(message), hardware_id, values }
}

fn pair(key: &str, value: impl ToString) -> KeyValue {
    KeyValue { key: key.to_owned(), value: value.to_string() }
}

fn safety(state: &SafetyState) -> DiagnosticStatus {
    let (level, message) = match &state.stop {
        Some(stop) => (ERROR, format!("stopped: {}", stop.reason)),
        None => (OK, if state.go { "GO" } else { "no GO" }.to_owned()),
    };
    status("safety", level, &message, vec![pair("stopped", state.stop.is_some()), pair("go", state.go)])
}

fn computer(HostHealth { cpu_celsius, throttled }: &HostHealth) -> DiagnosticStatus {
    let trouble = throttled.as_ref().map(|conditions| conditions.join(", "));
    let mut values = Vec::from_iter(cpu_celsius.iter().map(|&celsius| pair("cpu_temp_c", rounded(celsius, 1))));
    values.extend(trouble.iter().map(|words| pair("throttled", words)));
    match trouble {
        Ok(words) if !words.is_empty() => status("computer", WARN, &words, values),
        _ => status("computer", OK, "ok", values),
    }
}

fn arm(limits: &ArmLimits, state: Option<&ArmState>) -> DiagnosticStatus {
    let Some(state) = state else { return status("arm", STALE, "the arm has not reported its pose", Vec::new()) };
    let mut values = vec![pair("torque", state.torque), pair("holding_something", state.holding)];
    let names = limits.joints.iter().map(|joint| joint.name.as_str()).chain([GRIPPER]);
    for (name, servo) in names.zip(&state.servos) {
        let readings = [("celsius", servo.celsius), ("volts", servo.volts), ("load", servo.load)];
        values.extend(readings.map(|(what, value)| pair(&format!("{name}.{what}"), rounded(value, 2))));
    }
    match state.fault.clone().or_else(|| servo_alarm(limits, state)) {
        Some(trouble) => status("arm", ERROR, &trouble, values),
        None => status("arm", OK, "ok", values),
    }
}

fn base(state: &BaseState, blind_left: f64) -> DiagnosticStatus {
    let mut values = vec![pair("pose_estimated", state.pose_estimated), pair("blind_left_m", rounded(blind_left, 2))];
    if let Some(battery) = state.battery {
        values.extend([pair("battery_v", rounded(battery.volts, 2)), pair("battery_percent", battery.percent.round())]);
    }
    let (level, message) = match (&state.fault, &state.echo, state.cliff) {
        (Some(fault), ..) => (ERROR, fault.as_str()),
        _ if state.battery.is_some_and(|battery| battery.flat) => (ERROR, "the battery is flat"),
        (_, Some((_, Echo::Fault(fault))), _) => (WARN, fault.as_str()),
        (_, _, Some(true)) => (WARN, "there is a drop ahead"),
        _ => (OK, "ok"),
    };
    status("base", level, message, values)
}
