use reins_model::Echo;

use super::*;
use crate::Mishaps;

/// Drives at 0.15 m/s, brakes, and waits for the car to stand.
fn drive(world: &str, seconds: f64) -> Bench {
    let bench = Bench::new(world);
    let (mut car, _) = bench.car();
    car.drive(permit(bench.now()), 0.15f64.copysign(seconds), 0.0).unwrap();
    bench.wait(seconds.abs());
    car.brake(bench.now()).unwrap();
    bench.wait(5.0);
    bench
}

fn echo(world: &str) -> Echo {
    Bench::new(world).car().1.measure(Time::ZERO)
}

#[test]
fn the_car_goes_as_fast_as_it_is_told_and_hears_the_wall_come_nearer() {
    let bench = Bench::new("");
    let (mut car, mut range) = bench.car();
    assert_eq!(car.sense(bench.now()).unwrap().cliff, Some(false));
    car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
    bench.wait(2.0);
    car.brake(bench.now()).unwrap();
    bench.wait(1.0);
    assert_eq!(bench.sim.truth().car, reins_model::Pose2 { x: 0.3, y: 0.0, yaw: 0.0 });
    let Echo::Distance(distance) = range.measure(bench.now()) else { panic!("no echo") };
    assert_near(distance, 1.2, 1e-6);
}

#[test]
fn the_car_turns_as_the_odometry_expects() {
    let bench = Bench::new("");
    let (mut car, _) = bench.car();
    let speed = Config::default().base.limits().max_speed;
    car.drive(permit(bench.now()), speed, 0.4).unwrap();
    bench.wait(1.0);
    let (truth, expected) = (bench.sim.truth().car, reins_motion::base::advance(Default::default(), speed, 0.4, 0.095));
    assert_near(truth.x, expected.x, 0.005);
    assert_near(truth.y, expected.y, 0.005);
}

#[test]
fn a_car_that_meets_a_wall_or_a_box_stays_there_and_it_is_remembered() {
    let boxed = "boxes: [{x_m: [-0.6, -0.5], y_m: [0.06, 0.2]}]";
    for (world, seconds, x, touched_wall) in
        [("", 9.9, 1.485, false), ("", 12.0, 1.5, true), (boxed, -5.0, -0.46, true)]
    {
        let bench = drive(world, seconds);
        assert_near(bench.sim.truth().car.x, x, 0.001);
        assert_eq!(bench.sim.mishaps(), Mishaps { touched_wall, crossed_cliff: false });
    }
}

#[test]
fn a_cliff_is_sensed_before_a_wheel_crosses_it() {
    for (seconds, sensed, crossed_cliff) in [(0.98, false, false), (1.02, true, false), (3.0, true, true)] {
        let bench = drive("cliffs: [{x_m: [0.3, 1], y_m: [-1, 1]}]", seconds);
        assert_eq!(bench.car().0.sense(bench.now()).unwrap().cliff, Some(sensed));
        assert_eq!(bench.sim.mishaps().crossed_cliff, crossed_cliff);
        assert!(bench.sim.truth().car.x < 0.21);
    }
}

#[test]
fn slip_bias_and_coasting_take_the_car_off_its_ideal_path() {
    assert_near(drive("car: {slip_percent: 10}", 2.0).sim.truth().car.x, 0.27, 1e-6);
    assert_near(drive("car: {coast_s: 0.2}", 2.0).sim.truth().car.x, 0.33, 0.001);
    assert_near(drive("car: {steering_bias_deg: 2}", 2.0).sim.truth().car.yaw, -0.1103, 0.001);
}

#[test]
fn open_space_a_slanted_wall_and_a_dead_sensor_all_give_no_distance() {
    let slanted = |degrees| echo(&format!("car: {{yaw_deg: 40, y_m: -1, max_echo_angle_deg: {degrees}}}"));
    assert!(matches!(slanted(26), Echo::Distance(_)));
    assert_eq!(slanted(24), Echo::Nothing);
    let wall_at = |x| echo(&format!("walls: [{{from_m: [{x}, -1], to_m: [{x}, 1]}}]"));
    assert!(matches!(wall_at(4.14), Echo::Distance(_)));
    assert_eq!(wall_at(4.16), Echo::Nothing);
    assert!(matches!(echo("faults: [{ultrasonic_dead: true}]"), Echo::Fault(fault) if fault.contains("no pulse")));
    assert!(matches!(echo("faults: [{ultrasonic_stuck: true}]"), Echo::Fault(_)));
}
