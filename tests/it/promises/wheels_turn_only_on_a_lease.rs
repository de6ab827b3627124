use reins::model::Code;
use reins::model::STREAM_WENT_SILENT;
use reins::store::LatchStore;

use super::*;
use crate::rig::{assert_near, ms, wheels_turn};

const REVERSE: BaseMotion = BaseMotion::Drive { speed: -0.2, seconds: 1.0 };

/// Drives until the core refuses, and gives the refusal's words.
fn until_refused(rig: &mut Rig, motion: BaseMotion) -> String {
    let refusal = (0..20).find_map(|_| rig.wait(rig.submit(motion)).result.err()).expect("never refused");
    assert_eq!(refusal.code, Code::Obstacle);
    assert!(!rig.wheels_turn());
    refusal.message
}

#[test]
fn a_stream_renews_its_lease_without_a_gap_and_silence_ends_it() {
    let mut rig = Rig::ready();
    let mut last = stream(&rig, 0.2, 0.0);
    rig.stepper.settle();
    rig.trace();
    for _ in 0..100 {
        rig.pass(20);
        last = stream(&rig, 0.2, 0.0);
    }
    rig.pass(499);
    assert!(rig.trace().iter().all(wheels_turn));
    rig.pass(1);
    assert!(!rig.wheels_turn());
    assert_eq!(rig.wait(last).result.unwrap_err().message, STREAM_WENT_SILENT);
}

#[test]
fn a_stream_that_sends_zero_or_nonsense_stops_at_once() {
    for (speed, yaw_rate) in [(0.0, 0.0), (0.0, 1.0), (f64::NAN, 0.0)] {
        let mut rig = Rig::ready();
        let _driving = stream(&rig, 0.2, 0.0);
        rig.pass(100);
        let _resting = stream(&rig, speed, yaw_rate);
        rig.stepper.settle();
        assert_stands_still(&mut rig);
    }
}

#[test]
fn a_cancel_stops_that_motion_at_once_and_no_other() {
    let mut rig = Rig::ready();
    let call = rig.call();
    let (driving, panning) = (rig.robot.submit(call.clone(), DRIVE.into()), rig.submit(pan_to(20.0, 30.0)));
    rig.pass(110);
    rig.robot.cancel(&call);
    rig.stepper.settle();
    assert!(!rig.wheels_turn());
    assert_eq!([driving, panning].map(|receiver| rig.wait(receiver).code()), [Some(Code::Cancelled), None]);
}

#[test]
fn a_loop_that_stalled_does_not_resume() {
    for (stall, latches) in [(200, false), (201, true)] {
        let mut rig = Rig::ready();
        let _driving = rig.submit(DRIVE);
        rig.pass(100);
        rig.clock.advance(ms(stall));
        rig.stepper.settle();
        assert_eq!((rig.wheels_turn(), rig.latch.load().is_some()), (!latches, latches));
    }
}

#[test]
fn an_obstacle_blocks_travel_towards_it_only() {
    let mut rig = Rig::ready();
    assert!(until_refused(&mut rig, DRIVE).contains("obstacle"));
    let gap = 1.5 - rig.truth().car.x;
    assert!((0.15..0.165).contains(&gap), "{gap}");
    rig.trace();
    assert_eq!(rig.run(DRIVE), Some(Code::Obstacle));
    assert!(!rig.trace().iter().any(wheels_turn));
    assert_eq!(rig.run(REVERSE), None);
}

#[test]
fn a_cliff_blocks_travel_towards_it_only() {
    let mut rig = Rig::with(&[], "cliffs: [{x_m: [0.5, 1.0], y_m: [-1, 1]}]").granted();
    assert!(until_refused(&mut rig, DRIVE).contains("cliff"));
    assert!(rig.truth().car.x > 0.3);
    assert_eq!(rig.run(DRIVE), Some(Code::Obstacle));
    assert_eq!((rig.run(REVERSE), rig.sim.mishaps()), (None, Default::default()));
}

#[test]
fn blind_travel_is_spent_and_refilled_by_go_or_by_sensed_travel() {
    let mut rig = Rig::with(&["base.blind_m=0.5"], "").granted();
    until_refused(&mut rig, REVERSE);
    assert_near(rig.truth().car.x, -0.49, 0.01);
    assert_eq!(rig.run(DRIVE), None);
    until_refused(&mut rig, REVERSE);
    assert_near(rig.truth().car.x, -0.49, 0.015);
    rig = rig.granted();
    until_refused(&mut rig, REVERSE);
    assert_near(rig.truth().car.x, -0.98, 0.02);
}

#[test]
fn forward_travel_with_a_dead_sensor_is_blind() {
    let mut rig = Rig::with(&[], "faults: [{ultrasonic_dead: true}]").granted();
    assert!(until_refused(&mut rig, DRIVE).contains("1 m of blind travel"));
    // The budget is spent by odometry, and the duty's whole percents make the car a little slower than that.
    assert!((0.96..=1.0).contains(&rig.truth().car.x));
}
