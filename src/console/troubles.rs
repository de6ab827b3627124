//! What is wrong with the robot now, in its owner's words.

use serde::Serialize;

use crate::model::State;
use crate::robot::Robot;
use crate::rules::servo_alarm;

/// A battery with no more than this many percent is low.
const LOW_BATTERY: f64 = 20.0;

#[derive(Serialize)]
pub struct Trouble {
    /// A few words, for the header and the tab's title.
    headline: String,
    /// What it means, and what to do.
    words: String,
    /// Whether it keeps a part of the robot from moving.
    blocks: bool,
}

/// The present troubles, the worst first.
pub fn troubles(robot: &Robot, state: &State) -> Vec<Trouble> {
    let trouble = |headline: &str, words: String, blocks| Trouble { headline: headline.to_owned(), words, blocks };
    let (arm, car) = (state.arm.as_ref(), state.base.as_ref());
    let arm_fault = arm.and_then(|arm| arm.fault.as_ref()).or(state.arm_silence.as_ref());
    let car_fault = car.and_then(|car| car.fault.as_ref());
    let battery = car.and_then(|car| car.battery).filter(|_| car_fault.is_none());
    let alarm = robot.limits().arm.as_ref().zip(arm.filter(|_| arm_fault.is_none())).and_then(|(limits, arm)| {
        let is_hot = arm.servos.iter().any(|servo| servo.overheated || servo.celsius >= limits.max_temperature);
        let (headline, cure) =
            if is_hot { ("Servo too hot", "Let it cool.") } else { ("Servo alarm", "Cut its power, and see to that.") };
        Some(trouble(headline, format!("The arm cannot move, because {}. {cure}", servo_alarm(limits, arm)?), true))
    });
    let all = [
        arm_fault.map(|fault| trouble("Arm not answering", format!("The arm is out of touch: {fault}."), true)),
        car_fault.map(|fault| trouble("Car not answering", format!("The car is out of touch: {fault}."), true)),
        alarm,
        battery.filter(|battery| battery.flat).map(|battery| {
            let words = format!(
                "The car's battery is at {:.1} V, so the car does not drive. Charge it, or switch it on.",
                battery.volts
            );
            trouble("Battery flat", words, true)
        }),
        battery.filter(|battery| !battery.flat && battery.settled && battery.percent.round() <= LOW_BATTERY).map(
            |battery| {
                trouble(
                    "Battery low",
                    format!("The car's battery is at {:.0} percent. Charge it soon.", battery.percent),
                    false,
                )
            },
        ),
        car.and_then(|car| car.range_fault())
            .map(|fault| trouble("Range sensor failing", format!("The car cannot see ahead: {fault}."), false)),
        state
            .log_fault
            .as_ref()
            .map(|fault| trouble("Log not written", format!("Calls are not being recorded: {fault}."), false)),
    ];
    all.into_iter().flatten().collect()
}
