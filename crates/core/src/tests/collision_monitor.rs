use std::hash::{BuildHasher, RandomState};

use super::*;

fn facing(metres: f64, blind_budget: f64) -> CollisionMonitor {
    let mut monitor = CollisionMonitor::new(0.15, blind_budget);
    monitor.on_echo(at(0), metres);
    monitor
}

/// Whether the car may go forward, stand and go backward.
fn allows(monitor: &CollisionMonitor, milliseconds: u64) -> [bool; 3] {
    [0.25, 0.0, -0.25].map(|speed| monitor.check(at(milliseconds), speed).is_ok())
}

fn obstacle(gap: f64) -> Result<(), Hazard> {
    Err(Hazard::Obstacle { gap, stop_distance: 0.15 })
}

#[test]
fn the_car_keeps_15_cm_and_40_ms_of_travel_clear() {
    for (speed, gap) in [(0.25, 0.16), (1.0, 0.19)] {
        assert_eq!(facing(gap + 0.0001, 1.0).check(at(0), speed), Ok(()));
        assert_eq!(facing(gap - 0.0001, 1.0).check(at(0), speed), obstacle(gap - 0.0001));
    }
    assert_eq!(facing(0.15, 1.0).check(at(0), f64::MIN_POSITIVE), Ok(()));
    assert_eq!(allows(&facing(0.12, 1.0), 0), [false, true, true]);
}

#[test]
fn travel_since_the_echo_counts() {
    let mut monitor = facing(0.375, 1.0);
    let verdicts = [0.25, 0.25, -0.375].map(|distance| {
        monitor.on_travel(at(0), distance);
        monitor.check(at(0), 0.2)
    });
    assert_eq!(verdicts, [obstacle(0.125), obstacle(0.0), Ok(())]);
}

#[test]
fn an_obstacle_outlives_its_last_echo_by_a_second() {
    assert_eq!([1000, 1001].map(|now| allows(&facing(0.1, 1.0), now)[0]), [false, true]);
}

#[test]
fn an_echo_vouches_for_the_way_ahead_for_300_ms() {
    let monitor = facing(2.0, 0.0);
    assert_eq!([300, 301].map(|now| allows(&monitor, now)), [[true, true, false], [false, true, false]]);
    assert_eq!(monitor.check(at(301), 0.2), Err(Hazard::BlindAhead { budget: 0.0 }));
}

#[test]
fn blind_travel_is_spent_and_sensed_travel_earns_it_back_up_to_the_budget() {
    let mut monitor = facing(9.0, 1.0);
    let left = [(0, -0.25), (301, 0.5), (300, 0.125), (0, 2.0), (0, -3.0)].map(|(now, distance)| {
        monitor.on_travel(at(now), distance);
        monitor.blind_left()
    });
    assert_eq!(left, [0.75, 0.25, 0.375, 1.0, 0.0]);
    assert_eq!(monitor.check(at(0), -0.2), Err(Hazard::BlindBehind { budget: 1.0 }));
}

#[test]
fn blind_travel_ends_40_ms_before_its_budget_does() {
    let allowed = [0.01, 0.0099].map(|budget| allows(&CollisionMonitor::new(0.15, budget), 0));
    assert_eq!(allowed, [[true; 3], [false, true, false]]);
}

#[test]
fn go_refills_the_budget() {
    let mut gate = Bench::open();
    gate.monitor.on_travel(at(0), -0.75);
    gate.halt();
    assert_eq!(gate.monitor.blind_left(), 0.25);
    gate.go(0, None).unwrap();
    assert_eq!(gate.monitor.blind_left(), 1.0);
}

#[test]
fn a_cliff_blocks_the_way_ahead_until_the_floor_is_seen_again() {
    let mut monitor = facing(2.0, 1.0);
    monitor.on_floor(Some(true));
    monitor.on_floor(None);
    assert_eq!((monitor.check(at(0), 0.2), allows(&monitor, 0)), (Err(Hazard::Cliff), [false, true, true]));
    monitor.on_floor(Some(false));
    assert_eq!(allows(&monitor, 0), [true; 3]);
}

#[test]
fn a_floor_sensor_that_fails_makes_travel_blind_and_one_that_never_worked_does_not() {
    let mut monitor = facing(2.0, 0.0);
    let forward = [None, Some(false), None, None, Some(false)].map(|cliff| {
        monitor.on_floor(cliff);
        allows(&monitor, 0)[0]
    });
    assert_eq!(forward, [true, true, false, false, true]);
}

#[test]
fn a_flat_battery_forbids_driving_until_a_reading_says_otherwise() {
    let mut monitor = facing(2.0, 1.0);
    monitor.on_battery(Some(true));
    monitor.on_battery(None);
    assert_eq!((monitor.check(at(0), 0.2), allows(&monitor, 0)), (Err(Hazard::FlatBattery), [false, true, false]));
    monitor.on_battery(Some(false));
    assert_eq!(allows(&monitor, 0), [true; 3]);
}

#[test]
fn monitors_that_have_heard_different_things_hash_differently() {
    let hasher = RandomState::new();
    assert_ne!(hasher.hash_one(facing(1.0, 1.0)), hasher.hash_one(facing(2.0, 1.0)));
}
