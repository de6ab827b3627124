//! `drive_distance`: drives one segment, measured by odometry.

use serde_json::json;

use super::Steps;
use super::wheels::Wheels;
use crate::model::{Code, Range, Refusal, Report, Segment, rounded};
use crate::rules::check_range;

pub async fn drive_distance(steps: &Steps, asked: Segment) -> Result<Report, Refusal> {
    check_range("distance", asked.distance, Range::new(0.0, f64::INFINITY), "metres")?;
    let wheels = Wheels::located(steps).await?;
    let segment = wheels.dry_run(asked)?;
    let estimated = wheels.state().pose_estimated;
    if steps.is_dry_run() {
        let seconds = rounded(segment.distance / segment.speed.abs(), 1);
        let message = format!("would drive {} m {}, in about {seconds} s", segment.distance, way(segment));
        return Ok(Report::new(message, json!({"travelled_m": 0, "estimated": estimated})));
    }

    let mut wheels = wheels.with_camera();
    let covered = wheels.cover(segment, |travelled| steps.set_progress(travelled / segment.distance)).await;
    let ending = wheels.finish(covered).await;
    let travelled = rounded(wheels.travelled(), 3);
    let method = if estimated { " (estimated from speed and time)" } else { "" };
    let caveat = wheels.witness.caveat();
    let mut fields =
        wheels.witness.fields(caveat.is_none() && ending.as_ref().err().is_none_or(|it| it.code != Code::Stuck));
    (fields["travelled_m"], fields["estimated"]) = (travelled.into(), estimated.into());
    let Err(refusal) = ending else {
        let remarks = caveat.unwrap_or_default() + &wheels.witness.sensor_fault();
        return Ok(Report::new(format!("drove {travelled} m {}{method}{remarks}", way(segment)), fields));
    };
    let left = rounded((segment.distance - travelled).max(0.0), 3);
    fields["left_m"] = left.into();
    Err(refusal.after(Report::new(format!("The car drove {travelled} m{method}, and {left} m is left."), fields)))
}

pub fn way(segment: Segment) -> String {
    let direction = if segment.speed < 0.0 { "backward" } else { "forward" };
    match segment.steering {
        0.0 => direction.to_owned(),
        steering => format!("{direction} on an arc to the {}", if steering > 0.0 { "left" } else { "right" }),
    }
}
