//! `drive` is one lease and no behaviour, so its witness stands by here.

use futures::future::BoxFuture;
use serde_json::Value;

use crate::behaviours::{Witness, locate_if_needed};
use crate::model::{Applied, BaseMotion, Call, Code, Outcome, Refusal};
use crate::robot::Robot;

/// Measured odometry that gains less than this share of a drive of at least so many metres means stuck.
const NO_HEADWAY: (f64, f64) = (0.1, 0.1);

/// Runs a drive with a witness, and gives what its answer's message and fields gain.
pub async fn witnessed(
    robot: &Robot,
    call: &Call,
    speed: f64,
    seconds: f64,
    drive: impl FnOnce() -> BoxFuture<'static, Outcome>,
) -> (Outcome, (String, Value)) {
    let will_move = speed * seconds != 0.0 && robot.has_leave_for(call, &BaseMotion::Drive { speed, seconds }.into());
    if will_move && let Err(refusal) = locate_if_needed(robot).await {
        return (refusal.into(), Default::default());
    }
    let mut witness = Witness::new(robot);
    if will_move && !robot.state().moving {
        witness.use_camera();
    }
    let Outcome { applied, mut result } = drive().await;
    let Some(Applied::Drive { speed, seconds, .. }) = applied else {
        return (Outcome { applied, result }, Default::default());
    };
    let verdict = if result.is_ok() { witness.conclude().await } else { witness.observe() };
    let (expected, is_measured) = (speed.abs() * seconds, robot.state().base.is_some_and(|car| !car.pose_estimated));
    let verdict = match is_measured && expected >= NO_HEADWAY.1 && witness.travelled() < NO_HEADWAY.0 * expected {
        true => {
            Err(Refusal::new(Code::Stuck, "The car is stuck: its odometry shows no travel. Try the other direction."))
        }
        false => verdict,
    };
    let caveat = witness.caveat();
    witness.take_back();
    let fields = witness.fields(caveat.is_none() && verdict.is_ok());
    result = result.and_then(|done| verdict.map(|()| done));
    (Outcome { applied, result }, (caveat.unwrap_or_default() + &witness.sensor_fault(), fields))
}
