use reins_model::{Applied, rounded};

use super::*;
use crate::rules::{BaseOrder, clamp_base};

/// 60 percent of the way from 0.15 to 0.35 m/s.
const FASTEST: f64 = 0.269192;

fn clamp(motion: BaseMotion) -> Result<BaseOrder, Refusal> {
    clamp_base(&base(), motion)
}

fn degrees(radians: f64) -> f64 {
    rounded(radians.to_degrees(), 3)
}

/// The speed, the steering in degrees and the seconds.
#[track_caller]
fn driven(motion: BaseMotion) -> (f64, Option<f64>, f64) {
    match clamp(motion).map(Applied::from) {
        Ok(Applied::Drive { speed, steering, seconds }) => (rounded(speed, 6), steering.map(degrees), seconds),
        other => panic!("{other:?} is no drive"),
    }
}

fn twist(speed: f64, yaw_rate: f64) -> BaseMotion {
    BaseMotion::Stream { speed, turn: Turn::YawRate(yaw_rate) }
}

fn ackermann(speed: f64, angle: f64) -> BaseMotion {
    BaseMotion::Stream { speed, turn: Turn::Steering(angle) }
}

#[test]
fn a_speed_is_zero_or_one_that_the_motors_can_do() {
    let asked = [0.0, 0.0099, 0.01, 0.149, 0.151, 0.269, 0.27, 1e300];
    let applied = [0.0, 0.0, 0.15, 0.15, 0.151, 0.269, FASTEST, FASTEST];
    for (asked, applied) in asked.into_iter().zip(applied) {
        for sign in [1.0, -1.0] {
            assert_eq!(driven(BaseMotion::Drive { speed: sign * asked, seconds: 0.5 }), (sign * applied, None, 0.5));
        }
    }
}

#[test]
fn a_drive_lasts_one_lease_at_the_most() {
    let drive = |seconds| BaseMotion::Drive { speed: 0.2, seconds };
    assert_eq!([0.0, 0.999, 1.001].map(|seconds| driven(drive(seconds)).2), [0.0, 0.999, 1.0]);
    assert_refused(clamp(drive(-0.001)), Code::OutOfRange, "duration is -0.001");
    let short = BaseLimits { lease: Duration::from_millis(200), ..base() };
    for motion in [drive(1.0), twist(0.2, 0.0)] {
        assert!(matches!(clamp_base(&short, motion), Ok(BaseOrder::Drive { seconds: 0.2, .. })));
    }
}

#[test]
fn steering_is_clamped_to_30_degrees_whoever_asks() {
    for (asked, applied) in [(29.9f64, 29.9), (30.1, 30.0), (-29.9, -29.9), (-30.1, -30.0)] {
        let angle = asked.to_radians();
        let steered = clamp(BaseMotion::Steer { angle }).map(Applied::from);
        assert!(matches!(steered, Ok(Applied::Steer { angle }) if degrees(angle) == applied));
        let leg = BaseMotion::Leg { speed: 9.0, steering: angle, seconds: 9.0 };
        assert_eq!(driven(leg), (FASTEST, Some(applied), 1.0));
        assert_eq!(driven(ackermann(-9.0, angle)), (-FASTEST, Some(applied), 0.5));
    }
}

#[test]
fn the_head_is_clamped_axis_by_axis() {
    let head = |pan: Option<f64>, tilt: Option<f64>| BaseMotion::Head {
        pan: pan.map(f64::to_radians),
        tilt: tilt.map(f64::to_radians),
    };
    let looks = |pan, tilt| match clamp(head(pan, tilt)).map(Applied::from) {
        Ok(Applied::Head { pan, tilt }) => [pan, tilt].map(|angle| angle.map(degrees)),
        other => panic!("{other:?}"),
    };
    assert_eq!(looks(Some(89.9), Some(65.1)), [Some(89.9), Some(65.0)]);
    assert_eq!(looks(Some(-90.1), Some(-34.9)), [Some(-90.0), Some(-34.9)]);
    assert_eq!(looks(None, Some(-35.1)), [None, Some(-35.0)]);
    let headless = BaseLimits { head: None, ..base() };
    assert_refused(clamp_base(&headless, head(Some(0.0), None)), Code::UnknownTool, "no camera head");
}

#[test]
fn a_twist_keeps_its_curve_when_its_speed_is_clamped() {
    // A radius of 0.5 m, with a wheelbase of 0.095 m.
    assert_eq!(driven(twist(0.2, 0.4)), (0.2, Some(10.758), 0.5));
    assert_eq!(driven(twist(2.0, 4.0)), (FASTEST, Some(10.758), 0.5));
    assert_eq!(driven(twist(-0.2, 0.4)), (-0.2, Some(-10.758), 0.5));
    assert_eq!(driven(twist(0.2, 0.0)), (0.2, Some(0.0), 0.5));
}

#[test]
fn a_stream_with_no_speed_rests_steers_or_is_refused() {
    for motion in [twist(0.0, 0.0), twist(-0.0099, 0.0099), ackermann(0.0099, -0.0099)] {
        assert_eq!((clamp(motion), driven(motion)), (Ok(BaseOrder::Rest), (0.0, None, 0.0)));
    }
    assert_refused(clamp(twist(0.0, 0.01)), Code::Unreachable, "cannot turn on the spot");
    assert_eq!(driven(ackermann(0.0, -0.01)), (0.0, Some(-0.573), 0.5));
}

#[test]
fn what_is_not_finite_is_refused_and_never_clamped() {
    for bad in NOT_FINITE {
        let motions = [
            BaseMotion::Drive { speed: bad, seconds: 1.0 },
            BaseMotion::Drive { speed: 0.2, seconds: bad },
            BaseMotion::Leg { speed: bad, steering: 0.0, seconds: 1.0 },
            BaseMotion::Leg { speed: 0.2, steering: bad, seconds: 1.0 },
            BaseMotion::Steer { angle: bad },
            BaseMotion::Head { pan: Some(bad), tilt: None },
            BaseMotion::Head { pan: None, tilt: Some(bad) },
            twist(bad, 0.0),
            twist(0.2, bad),
            ackermann(0.2, bad),
        ];
        assert_eq!(motions.map(|motion| code(clamp(motion))), [Some(Code::OutOfRange); 10]);
    }
}
