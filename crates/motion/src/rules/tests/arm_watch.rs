use reins_model::{ArmState, Effort, Joints};

use super::*;
use crate::rules::Arrival::{self, Arrived, UnderWay};
use crate::rules::{GripWatch, JointWatch};

/// The milliseconds, and the elbow's wanted and measured degrees.
type Sample = (u64, f64, f64);

/// The last verdict. The elbow's angles count from `origin`, and the other joints stay at zero.
fn watch(limits: &ArmLimits, origin: f64, samples: &[Sample], ended: bool) -> Arrival {
    watch_arm(limits, &ArmState::default(), origin, samples, ended)
}

fn watch_arm(limits: &ArmLimits, arm: &ArmState, origin: f64, samples: &[Sample], ended: bool) -> Arrival {
    let mut watch = JointWatch::default();
    let pose = |elbow: f64| Joints::from_degrees(&[0.0, 0.0, origin + elbow, 0.0, 0.0]);
    let judge = |&(now, wanted, measured): &Sample| {
        watch.judge(at(now), limits, &pose(wanted), &ArmState { joints: pose(measured), ..arm.clone() }, ended)
    };
    samples.iter().map(judge).reduce(|_, later| later).unwrap()
}

/// An arm whose driver tells its efforts: the elbow's is this one, with 10° of correction at the most.
fn straining(effort: Effort) -> ArmState {
    let mut efforts = vec![Effort::default(); 5];
    efforts[2] = Effort { max_correction: 10f64.to_radians(), ..effort };
    ArmState { efforts, ..ArmState::default() }
}

/// For a driver that tells no efforts, with the tolerance that a `ros` arm might be given.
fn arm() -> ArmLimits {
    ArmLimits { tolerance: 1f64.to_radians(), ..super::arm() }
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
fn a_move_has_arrived_when_it_has_been_on_target_for_100_ms() {
    for origin in [0.0, 40.0] {
        let ends = |error| watch(&arm(), origin, &[(0, 0.0, error), (100, 0.0, error)], true);
        assert_eq!([0.149, -0.149, 0.151, -0.151].map(ends), [Arrived, Arrived, UnderWay, UnderWay]);
    }
    let stays = |(now, ended)| watch(&arm(), 0.0, &[(0, 0.0, 0.15), (now, 0.0, 0.15)], ended);
    assert_eq!([(100, true), (99, true), (100, false)].map(stays), [Arrived, UnderWay, UnderWay]);
    let swings = [(0, 0.0, 0.0), (50, 0.0, 0.5), (100, 0.0, 0.0)];
    assert_eq!(watch(&arm(), 0.0, &swings, true), UnderWay);
}

#[test]
fn a_free_joint_may_end_two_and_a_half_degrees_off_and_need_not_wait_if_its_driver_has_settled() {
    let ends = |settled, now, error| {
        let state = straining(Effort { settled, ..Effort::default() });
        watch_arm(&super::arm(), &state, 0.0, &[(0, 0.0, error), (now, 0.0, error)], true)
    };
    assert_eq!([ends(true, 100, 0.6), ends(false, 100, 0.6), ends(true, 100, 2.51)], [Arrived, UnderWay, UnderWay]);
    assert_eq!([ends(false, 1499, 2.49), ends(false, 1500, 2.49)], [UnderWay, Arrived]);
    assert!(matches!(ends(false, 1500, 2.51), Arrival::Blocked(_)));
}

#[test]
fn a_joint_that_does_not_stir_is_blocked_when_it_is_pushed_by_six_degrees_and_half_its_load_or_all_there_is() {
    let is_blocked = |offset: f64, saturated, now, moved| {
        let state =
            straining(Effort { offset: offset.to_radians(), load: -1f64.to_radians(), saturated, ..Effort::default() });
        watch_arm(&super::arm(), &state, 0.0, &[(0, 0.5, 0.0), (now, 0.5, moved)], false) != UnderWay
    };
    assert_eq!(
        [5.49, 5.51, -7.49, -7.51].map(|offset| is_blocked(offset, false, 360, 0.0)),
        [false, true, false, true]
    );
    assert_eq!([359, 360].map(|now| is_blocked(0.0, true, now, 0.0)), [false, true]);
    assert_eq!([0.129, 0.131].map(|moved| is_blocked(0.0, true, 360, moved)), [true, false]);
    assert_eq!([439, 440].map(|now| is_blocked(0.0, true, now, 0.131)), [false, true]);
}

#[test]
fn a_stall_is_named_for_its_cause() {
    let verdict = |load: f64, holding, at_range_end| {
        let effort = Effort { load: load.to_radians(), saturated: true, at_range_end, ..Effort::default() };
        watch_arm(
            &super::arm(),
            &ArmState { holding, ..straining(effort) },
            0.0,
            &[(0, 2.0, 0.0), (360, 2.0, 0.0)],
            false,
        )
    };
    let blocked = |words: &str| Arrival::Blocked(words.into());
    assert_eq!(
        verdict(6.01, false, false),
        blocked("the load is too heavy for elbow_flex, which got to 0° on its way to 2°")
    );
    for (load, holding) in [(5.99, false), (-9.0, true)] {
        assert_eq!(verdict(load, holding, false), blocked("elbow_flex is blocked at 0° on its way to 2°"));
    }
    assert!(matches!(verdict(1.0, true, false), Arrival::Blocked(words) if words.ends_with("holds is too heavy")));
    assert!(
        matches!(verdict(9.0, false, true), Arrival::Astray(words) if words.contains("end of its calibrated range"))
    );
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
