use super::*;
use crate::model::{ArmState, Joints, ServoHealth};
use crate::safety::Arrival::{self, Arrived, UnderWay};
use crate::safety::{GripWatch, JointWatch, servo_alarm};

/// The milliseconds, and the elbow's wanted and measured degrees.
type Sample = (u64, f64, f64);

/// The last verdict. The elbow's angles count from `origin`, and the other joints stay at zero.
fn watch(limits: &ArmLimits, origin: f64, samples: &[Sample], ended: bool) -> Arrival {
    let mut watch = JointWatch::default();
    let pose = |elbow: f64| Joints::from_degrees(&[0.0, 0.0, origin + elbow, 0.0, 0.0]);
    let judge = |&(now, wanted, measured): &Sample| watch.judge(at(now), limits, &pose(wanted), &pose(measured), ended);
    samples.iter().map(judge).reduce(|_, later| later).unwrap()
}

/// On the way, and the same wherever in its range the joint is.
#[track_caller]
fn is_blocked(samples: &[Sample]) -> bool {
    let [here, there] = [0.0, 40.0].map(|origin| watch(&arm(), origin, samples, false) != UnderWay);
    assert_eq!(here, there);
    here
}

fn grip(wanted: f64, samples: &[(u64, f64)]) -> Arrival {
    let mut watch = GripWatch::default();
    samples.iter().map(|&(now, measured)| watch.judge(at(now), wanted, measured)).reduce(|_, later| later).unwrap()
}

#[test]
fn a_joint_is_blocked_after_360_ms_without_headway() {
    assert_eq!([359, 360].map(|now| is_blocked(&[(0, 0.0, 0.0), (now, 3.0, 0.0)])), [false, true]);
    let blocked = Arrival::Blocked("elbow_flex is blocked at 40° on its way to 37°".into());
    assert_eq!(watch(&arm(), 40.0, &[(0, 0.0, 0.0), (360, -3.0, 0.0)], false), blocked);
}

#[test]
fn headway_is_more_than_three_ticks() {
    assert_eq!([0.259, 0.261].map(|moved| is_blocked(&[(0, 0.0, 0.0), (360, 3.0, moved)])), [true, false]);
    assert_ne!(watch(&arm(), 0.0, &[(0, 0.0, 0.0), (360, 3.0, 0.26)], false), UnderWay);
    let then_stuck = |now| is_blocked(&[(0, 0.0, 0.0), (100, 1.0, 0.5), (now, 4.0, 0.5)]);
    assert_eq!([459, 460].map(then_stuck), [false, true]);
}

#[test]
fn a_joint_that_is_where_it_should_be_needs_no_headway() {
    let waiting = |error| [(0, 0.0, 0.0), (300, error, 0.0), (400, 3.0, 0.0)];
    assert_eq!([0.259, 0.261].map(|error| is_blocked(&waiting(error))), [false, true]);
    assert_ne!(watch(&arm(), 0.0, &waiting(0.26), false), UnderWay);
}

#[test]
fn a_joint_that_sags_is_blocked_only_when_it_falls_a_further_one_and_a_half_degrees_behind() {
    assert_eq!([5.49, 5.51].map(|wanted| is_blocked(&[(0, 4.0, 0.0), (900, wanted, 0.0)])), [false, true]);
    assert_eq!(watch(&arm(), 0.0, &[(0, 0.0, 0.0), (900, 1.5, 0.0)], false), UnderWay);
}

#[test]
fn a_coarse_arm_is_judged_by_its_own_noise_and_tolerance() {
    let coarse = ArmLimits { noise: 1f64.to_radians(), tolerance: 4f64.to_radians(), ..arm() };
    let is_free =
        |(wanted, measured)| watch(&coarse, 0.0, &[(0, 0.0, 0.0), (360, wanted, measured)], false) == UnderWay;
    assert_eq!([(3.9, 0.0), (4.1, 0.0), (6.0, 0.9), (6.0, 1.1)].map(is_free), [true, false, false, true]);
}

#[test]
fn a_joint_that_is_pushed_ten_degrees_off_its_path_is_blocked_though_it_moves() {
    for sign in [1.0, -1.0] {
        assert_eq!([9.99, 10.01].map(|off| is_blocked(&[(0, 0.0, 0.0), (20, 0.0, sign * off)])), [false, true]);
    }
    assert_eq!(watch(&arm(), 0.0, &[(0, 0.0, 0.0), (20, 0.0, 10.0)], false), UnderWay);
}

#[test]
fn a_joint_may_trail_its_path_by_half_a_second_and_ten_degrees() {
    // After half a second the straggler has come 1 - 1/e of the way, which is 31.6°.
    assert_eq!([21.7, 21.5].map(|reached| is_blocked(&[(0, 0.0, 0.0), (500, 50.0, reached)])), [false, true]);
    let path_at_60_dps = |joint_dps: f64| {
        let samples =
            (0..60).map(|tick: u32| (u64::from(tick) * 20, f64::from(tick) * 1.2, f64::from(tick) * joint_dps / 50.0));
        is_blocked(&samples.collect::<Vec<_>>())
    };
    assert_eq!([60.0, 30.0, 2.0].map(path_at_60_dps), [false, false, true]);
}

#[test]
fn a_move_has_arrived_at_once_when_it_is_on_target() {
    for origin in [0.0, 40.0] {
        let ends = |error| watch(&arm(), origin, &[(0, 0.0, error)], true);
        assert_eq!([0.149, -0.149, 0.151, -0.151].map(ends), [Arrived, Arrived, UnderWay, UnderWay]);
    }
    assert_eq!([true, false].map(|ended| watch(&arm(), 0.0, &[(0, 0.0, 0.15)], ended)), [Arrived, UnderWay]);
}

#[test]
fn after_one_and_a_half_seconds_a_move_is_within_a_degree_or_blocked() {
    let settles = |now, error| watch(&arm(), 0.0, &[(0, 0.0, error), (now, 0.0, error)], true);
    assert_eq!([settles(1499, 1.0), settles(1500, 1.0), settles(1499, 1.1)], [UnderWay, Arrived, UnderWay]);
    assert_eq!(settles(1500, 1.001), Arrival::Blocked("elbow_flex is blocked at 1° on its way to 0°".into()));
}

#[test]
fn the_gripper_has_arrived_within_three_thousandths_of_its_stroke() {
    let reads = |opening| grip(0.5, &[(0, opening)]);
    assert_eq!([0.4971, 0.5029, 0.4969, 0.5031].map(reads), [Arrived, Arrived, UnderWay, UnderWay]);
}

#[test]
fn closing_ends_when_the_fingers_have_stood_for_300_ms() {
    let closes = |(now, opening)| grip(0.0, &[(0, 0.9), (100, 0.4), (now, opening)]);
    assert_eq!(
        [(399, 0.4), (400, 0.4), (400, 0.3971), (400, 0.3969)].map(closes),
        [UnderWay, Arrived, Arrived, UnderWay]
    );
}

#[test]
fn opening_is_blocked_when_it_stalls_three_percent_short() {
    let stalls = |opening| grip(1.0, &[(0, opening), (300, opening)]);
    assert_eq!(stalls(0.971), Arrived);
    assert_eq!(stalls(0.97), Arrival::Blocked("the gripper is blocked at 97 percent open".into()));
}

#[test]
fn a_servo_is_in_distress_at_65_degrees_or_by_its_own_alarms() {
    let well = ServoHealth { celsius: 64.0, ..ServoHealth::default() };
    let alarm = |index: usize, health| {
        let mut servos = vec![well; 6];
        servos[index] = health;
        servo_alarm(&arm(), &ArmState { servos, ..ArmState::default() })
    };
    assert_eq!(alarm(0, well), None);
    assert_eq!(alarm(2, ServoHealth { celsius: 65.0, ..well }).unwrap(), "elbow_flex is too hot, at 65 °C");
    assert_eq!(alarm(0, ServoHealth { overheated: true, ..well }).unwrap(), "shoulder_pan is too hot, at 64 °C");
    assert_eq!(alarm(5, ServoHealth { overloaded: true, ..well }).unwrap(), "gripper is overloaded");
}
