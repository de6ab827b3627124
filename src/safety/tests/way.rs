use super::*;
use crate::model::{Battery, Echo};
use crate::safety::Way;

fn way(blind_distance: f64) -> Way {
    Way::new(Some(&BaseLimits { blind_distance, ..base() }))
}

fn facing(metres: f64, blind_distance: f64) -> Way {
    let mut way = way(blind_distance);
    way.hear(at(0), &Echo::Distance(metres));
    way
}

/// Whether the car may go forward, stand and go backward.
fn allows(way: &Way, milliseconds: u64) -> [bool; 3] {
    [0.25, 0.0, -0.25].map(|speed| way.check(at(milliseconds), speed).is_ok())
}

#[test]
fn the_car_keeps_15_cm_and_40_ms_of_travel_clear() {
    for (speed, gap) in [(0.25, 0.16), (1.0, 0.19)] {
        assert_eq!(facing(gap + 0.0001, 1.0).check(at(0), speed), Ok(()));
        assert_eq!(code(facing(gap - 0.0001, 1.0).check(at(0), speed)), Some(Code::Obstacle));
    }
    assert_eq!(facing(0.15, 1.0).check(at(0), f64::MIN_POSITIVE), Ok(()));
    let near = facing(0.12, 1.0);
    assert_refused(near.check(at(0), 0.2), Code::Obstacle, "obstacle 12 cm ahead, and the car keeps 15 cm clear");
    assert_eq!(allows(&near, 0), [false, true, true]);
}

#[test]
fn travel_since_the_echo_counts() {
    let mut way = facing(0.3, 1.0);
    way.travel(at(0), 0.2);
    assert_refused(way.check(at(0), 0.2), Code::Obstacle, "obstacle 10 cm");
    way.travel(at(0), 0.2);
    assert_refused(way.check(at(0), 0.2), Code::Obstacle, "obstacle 0 cm");
    way.travel(at(0), -0.3);
    assert_eq!(way.check(at(0), 0.2), Ok(()));
}

#[test]
fn an_obstacle_outlives_its_last_echo_by_a_second() {
    let mut way = facing(0.1, 1.0);
    way.hear(at(500), &Echo::Nothing);
    way.hear(at(600), &Echo::Fault("stuck".into()));
    assert_eq!([1000, 1001].map(|now| allows(&way, now)[0]), [false, true]);
}

#[test]
fn an_echo_vouches_for_the_way_ahead_for_300_ms() {
    let way = facing(2.0, 0.0);
    assert_eq!([300, 301].map(|now| allows(&way, now)), [[true, true, false], [false, true, false]]);
    assert_refused(way.check(at(301), 0.2), Code::Obstacle, "The sensors show nothing of the way ahead");
    assert_refused(way.check(at(0), -0.2), Code::Obstacle, "No sensor looks backward");
}

#[test]
fn blind_travel_is_spent_and_sensed_travel_earns_it_back_up_to_the_budget() {
    let mut way = facing(9.0, 1.0);
    let travels = [(0, -0.25), (301, 0.5), (300, 0.125), (0, 2.0), (0, -3.0)];
    let left = travels.map(|(now, distance)| {
        way.travel(at(now), distance);
        way.blind_left()
    });
    assert_eq!(left, [0.75, 0.25, 0.375, 1.0, 0.0]);
    assert_refused(way.check(at(0), -0.2), Code::Obstacle, "used its 1 m of blind travel");
}

#[test]
fn blind_travel_ends_40_ms_before_its_budget_does() {
    assert_eq!([0.01, 0.0099].map(|budget| allows(&way(budget), 0)), [[true; 3], [false, true, false]]);
}

#[test]
fn go_refills_the_budget() {
    let mut gate = open_gate();
    gate.way.travel(at(0), -0.75);
    gate.halt();
    assert_eq!(gate.way.blind_left(), 0.25);
    gate.grant(at(0), None).unwrap();
    assert_eq!(gate.way.blind_left(), 1.0);
}

#[test]
fn a_cliff_blocks_the_way_ahead_until_the_floor_is_seen_again() {
    let mut way = facing(2.0, 1.0);
    way.see_floor(Some(true));
    way.see_floor(None);
    assert_refused(way.check(at(0), 0.2), Code::Obstacle, "cliff");
    assert_eq!(allows(&way, 0), [false, true, true]);
    way.see_floor(Some(false));
    assert_eq!(allows(&way, 0), [true; 3]);
}

#[test]
fn a_floor_sensor_that_fails_makes_travel_blind_and_one_that_never_worked_does_not() {
    let mut way = facing(2.0, 0.0);
    let forward = [None, Some(false), None, None, Some(false)].map(|cliff| {
        way.see_floor(cliff);
        allows(&way, 0)[0]
    });
    assert_eq!(forward, [true, true, false, false, true]);
}

#[test]
fn a_flat_battery_forbids_driving_until_a_reading_says_otherwise() {
    let battery = |flat| Some(Battery { volts: 6.4, percent: 4.0, flat, settled: true });
    let mut way = facing(2.0, 1.0);
    way.see_battery(battery(true));
    way.see_battery(None);
    assert_refused(way.check(at(0), 0.2), Code::Device, "battery is flat");
    assert_eq!(allows(&way, 0), [false, true, false]);
    way.see_battery(battery(false));
    assert_eq!(allows(&way, 0), [true; 3]);
}
