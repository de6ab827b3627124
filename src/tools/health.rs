//! `health`: heat and supply, each figure either measured or null with the reason.

use serde_json::{Map, Value, json};

use super::{Action, Tool};
use crate::config::{GRIPPER, ToolName};
use crate::model::{Battery, Report, rounded};
use crate::robot::Robot;

pub fn tool() -> Tool {
    let description = "Read the battery's charge, and the heat and supply of the computer and servos.";
    Tool::new(ToolName::Health, description, Vec::new(), Action::Read(health))
}

pub fn health(robot: &Robot) -> Report {
    let (host, battery) = (robot.host(), battery(robot));
    let mut summary = Vec::new();
    summary.extend(battery.iter().map(|battery| match battery.flat {
        true => "the battery is flat".to_owned(),
        false => format!("the battery is at {:.0} percent", battery.percent),
    }));
    summary.extend(host.cpu_celsius.iter().map(|celsius| format!("the CPU is at {celsius:.0} C")));
    summary.extend(host.throttled.iter().flatten().cloned());

    let readings = [
        ("cpu_temp_c", host.cpu_celsius.map(|celsius| json!(rounded(celsius, 1)))),
        ("throttled", host.throttled.map(|conditions| json!(conditions))),
        ("battery_v", battery.clone().map(|battery| json!(rounded(battery.volts, 2)))),
        ("battery_percent", battery.map(|battery| json!(battery.percent.round() as u8))),
        ("servos", servos(robot)),
    ];
    let mut fields = json!({});
    let mut reasons = Map::new();
    for (name, reading) in readings {
        fields[name] = reading.unwrap_or_else(|reason| {
            reasons.insert(name.to_owned(), reason.into());
            Value::Null
        });
    }
    if !reasons.is_empty() {
        summary.push("`unknown` says why a figure is null".to_owned());
    }
    fields["unknown"] = reasons.into();
    Report::new(summary.join("; "), fields)
}

fn battery(robot: &Robot) -> Result<Battery, String> {
    let base = robot.state().base.ok_or("only a car has a battery that reins can read")?;
    base.fault.map_or(base.battery.ok_or_else(|| "the car reports no voltage".to_owned()), Err)
}

fn servos(robot: &Robot) -> Result<Value, String> {
    let limits = robot.limits().arm.as_ref().ok_or("only an arm's servos report their heat and volts")?;
    let arm = robot.state().arm.ok_or("the arm has not answered yet")?;
    arm.fault.or(arm.servos.is_empty().then(|| "this arm does not report them".to_owned())).map_or(Ok(()), Err)?;
    let names = limits.joints.iter().map(|joint| joint.name.as_str()).chain([GRIPPER]);
    let each = names
        .zip(arm.servos)
        .map(|(name, servo)| (name, json!({"temp_c": rounded(servo.celsius, 1), "volts": rounded(servo.volts, 1)})));
    Ok(each.collect())
}
