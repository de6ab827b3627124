//! The promises of `docs/concepts/safety.md`, each in a module that carries its name.

mod a_checked_path_is_kept;
mod a_stop_never_drops;
mod a_stop_stays;
mod a_stop_waits_for_no_request;
mod an_approval_runs_one_call;
mod no_motion_without_go;
mod nothing_old_moves_the_robot;
mod nothing_outside_a_scope;
mod one_motion_per_device;
mod stop_always_wins;
mod success_is_measured;
mod targets_paths_and_time;
mod under_random_abuse;
mod wheels_turn_only_on_a_lease;

use reins::model::{ArmMotion, BaseMotion, Caller, Outcome, Source, Turn};
use reins::robot::Receiver;
use reins::sim::Truth;

use crate::rig::Rig;

const DRIVE: BaseMotion = BaseMotion::Drive { speed: 0.2, seconds: 1.0 };

fn pan_to(degrees: f64, speed_dps: f64) -> ArmMotion {
    ArmMotion::Joints {
        targets: vec![("shoulder_pan".into(), degrees.to_radians())],
        speed: Some(speed_dps.to_radians()),
    }
}

/// Starts a slow move and a drive, and lets both get under way.
fn both_moving(rig: &mut Rig) -> [Receiver<Outcome>; 2] {
    let tickets = [rig.submit(pan_to(90.0, 10.0)), rig.submit(DRIVE)];
    rig.pass(510);
    assert!(rig.wheels_turn() && rig.joint("shoulder_pan") > 2.0);
    tickets
}

/// The wheels are at zero now, and the arm gets no further than a hair from where it is.
#[track_caller]
fn assert_stands_still(rig: &mut Rig) {
    let before = rig.truth();
    assert!(!rig.wheels_turn());
    rig.pass(1500);
    assert!(rig.truth().joints().distance(&before.joints()) < 0.3f64.to_radians());
    assert_eq!(rig.truth().car, before.car);
}

/// The fastest joint's speed, in degrees a second, over stretches of so many seconds.
pub fn top_speed(trace: &[Truth], seconds: f64) -> f64 {
    let speed_from = |from: &Truth| {
        let to = trace[trace.partition_point(|line| line.t < from.t + seconds)..].first()?;
        Some(from.joints().distance(&to.joints()).to_degrees() / (to.t - from.t))
    };
    trace.iter().filter_map(speed_from).fold(0.0, f64::max)
}

/// One message of a stream such as `cmd_vel`.
fn stream(rig: &Rig, speed: f64, yaw_rate: f64) -> Receiver<Outcome> {
    let call = rig.robot.call(Caller::new(Source::RosTopic, "cmd_vel"));
    rig.robot.submit(call, BaseMotion::Stream { speed, turn: Turn::YawRate(yaw_rate) }.into())
}
