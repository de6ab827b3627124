//! `follow_line`: keeps the car's nose over dark tape.

use std::time::Duration;

use serde_json::json;

use super::Steps;
use super::lookout::Lookout;
use super::wheels::Wheels;
use crate::base::{LineFollower, LineStep};
use crate::model::{Code, LineReading, Refusal, Report, Segment, rounded};

/// The speed in m/s, as far as the motors go so slowly, and how often it steers. The sensors span only 4 cm.
const SPEED: f64 = 0.15;
const PERIOD: Duration = Duration::from_millis(40);
/// No lease outlasts the steering that came with it by more than this many metres.
const MAX_LEASE: f64 = 0.03;
const CLOSE_ENOUGH: f64 = 0.002;

pub async fn follow_line(steps: &Steps, distance: Option<f64>) -> Result<Report, Refusal> {
    let wheels = Wheels::located(steps).await?;
    if steps.is_exact() {
        return Err(Refusal::new(Code::NoGo, "A line's course cannot be shown beforehand, so following one needs GO."));
    }
    let on_tape = shares(&wheels)?;
    let speed = wheels
        .dry_run(Segment { distance: 0.0, speed: SPEED, steering: 0.0 })
        .map_err(|it| explained(&wheels, it))?
        .speed;
    if !LineFollower::sees_line(on_tape) {
        let message = "No line is under the car's nose. Drive onto it, or ask the user to stand the car on it.";
        return Err(Refusal::new(Code::NotFound, message));
    }
    if steps.is_dry_run() {
        return Ok(Report::new("would follow the line that is under the car's nose", json!({"travelled_m": 0})));
    }

    let mut wheels = wheels.with_camera();
    wheels.renewal = wheels.renewal.min(PERIOD);
    let followed = follow(steps, &mut wheels, speed, distance.unwrap_or(f64::INFINITY)).await;
    let followed = followed.map_err(|refusal| explained(&wheels, refusal));
    // The steering stays as it is until the car stands, which keeps its nose on the line.
    let stood = wheels.stand().await;
    let ending = wheels.finish(followed.clone().and(stood)).await.and(followed);
    let (travelled, caveat) = (rounded(wheels.travelled(), 3), wheels.witness.caveat());
    let is_stuck = ending.as_ref().is_err_and(|refusal| refusal.code == Code::Stuck);
    let mut fields = wheels.witness.fields(caveat.is_none() && !is_stuck);
    (fields["travelled_m"], fields["estimated"]) = (travelled.into(), wheels.state().pose_estimated.into());
    match ending {
        Ok(has_ended) => {
            fields["ended"] = if has_ended { "line_end" } else { "distance" }.into();
            let (why, remarks) = (if has_ended { "to its end" } else { "and it goes on" }, caveat.unwrap_or_default());
            Ok(Report::new(
                format!("followed the line for {travelled} m, {why}{remarks}{}", wheels.witness.sensor_fault()),
                fields,
            ))
        }
        Err(refusal) => {
            let mut message = format!("The car followed the line for {travelled} m.");
            fields["ended"] = json!(refusal.code);
            if refusal.code == Code::Cancelled && steps.is_out_of_time() {
                let left = distance.map(|distance| json!({"distance_m": rounded((distance - travelled).max(0.0), 3)}));
                fields["suggestion"] = left.unwrap_or(json!({}));
                message += &format!(" To go on, call again with {}.", fields["suggestion"]);
            }
            Err(refusal.after(Report::new(message, fields)))
        }
    }
}

/// Drives until the line ends, which gives true, or for the distance.
async fn follow(steps: &Steps, wheels: &mut Wheels<'_>, speed: f64, distance: f64) -> Result<bool, Refusal> {
    let (mut follower, mut before) = (LineFollower::default(), 0.0);
    let mut lookout = Lookout::new(steps);
    wheels.steer(0.0).await?;
    loop {
        if let Some(lookout) = &mut lookout {
            lookout.check(wheels, follower.is_centred()).await?;
        }
        let travelled = wheels.travelled();
        if distance - travelled < CLOSE_ENOUGH {
            return Ok(false);
        }
        steps.check_time()?;
        steps.set_progress(travelled / distance);
        let steering = match follower.step(shares(wheels)?, travelled - std::mem::replace(&mut before, travelled)) {
            LineStep::Steer(share) => share * wheels.limits.max_steering,
            LineStep::Ended => return Ok(true),
            LineStep::Lost => {
                let message =
                    "The car has lost the line, which bends more tightly than it can steer, or ends in a bend. Look.";
                return Err(Refusal::new(Code::NotFound, message));
            }
        };
        wheels.roll(Segment { distance: MAX_LEASE.min(distance - travelled), speed, steering }).await?;
    }
}

fn shares(wheels: &Wheels) -> Result<[f64; 3], Refusal> {
    let (code, cause, cure) = match wheels.state().line {
        LineReading::Shares(shares) => return Ok(shares),
        LineReading::Uncalibrated => (Code::NotFound, "have no levels for a line", "calibrate them on the tape"),
        LineReading::LikeADrop => {
            (Code::Rule, "cannot tell the tape from a drop", "use lighter tape, and calibrate them")
        }
        LineReading::Unknown => (Code::Device, "give no reading", "check them"),
    };
    Err(Refusal::new(code, format!("The car's floor sensors {cause}, so it follows no line. Ask the user to {cure}.")))
}

fn explained(wheels: &Wheels, refusal: Refusal) -> Refusal {
    match refusal.code == Code::Obstacle && wheels.state().cliff == Some(true) {
        true => refusal
            .and("If that is only the tape, the sensors cannot tell it from a drop, and the car will not follow it."),
        false => refusal,
    }
}
