//! An arm that gravity and friction act on.

use super::*;
use crate::gravity;

const SAGS: &str = "arm: {sags: true}";

#[test]
fn a_host_that_only_sends_goals_misses_by_a_centimetre_when_it_lifts_the_arm() {
    let bench = Bench::new("arm: {sags: true, joints_deg: [0, 70, -20, 40, 0]}");
    let (mut bus, target) = (bench.bus(), pose(0.28, 0.0, 0.05));
    for (servo, angle) in Servo::JOINTS.into_iter().zip(target.iter()) {
        let ticks = crate::calibration::CALIBRATION[servo.index()].ticks_at_angle(*angle);
        bus.write(servo.id(), register::GOAL_POSITION, ticks.round() as i32).unwrap();
    }
    bench.wait(3.0);
    assert!(bench.sim.truth().tip().distance(SO101.tip(&target)) > 0.01);
}

#[test]
fn the_tip_ends_within_three_millimetres_and_stays_off_the_table() {
    let bench = Bench::new(SAGS);
    let (arm, mut random) = (&mut *bench.arm(), fastrand::Rng::with_seed(3));
    let (mut worst, mut lowest) = (0f64, 1f64);
    for turn in 0..40 {
        let z = [0.02, 0.02, 0.07, 0.04][turn % 4];
        let target = pose(0.15 + random.f64() * 0.11, random.f64() * 0.16 - 0.08, z);
        let trajectory = bench.plan(arm, target, [60.0, 30.0, 10.0][turn % 3]);
        bench.follow(arm, &trajectory, trajectory.seconds() + 1.0);
        bench.wait(1.0);
        worst = worst.max(bench.sim.truth().tip().distance(SO101.tip(&target)));
        lowest = bench.sim.take_recorded().iter().map(|line| line.tip().z).fold(lowest, f64::min);
    }
    println!("worst miss {worst} m, lowest tip {lowest} m");
    assert!(worst < 0.003 && lowest > 0.005);
}

#[test]
fn ten_holds_neither_lower_the_arm_nor_drop_its_block() {
    for woken_between in [false, true] {
        let bench = Bench::new(SAGS);
        let arm = &mut *bench.arm();
        bench.pick_up(arm);
        bench.wait(1.0);
        let before = bench.sim.truth();
        for _ in 0..10 {
            if woken_between {
                let here = arm.sense(bench.now()).unwrap().joints;
                let stay = bench.plan(arm, here, 10.0);
                bench.follow(arm, &stay, 0.1);
            }
            arm.hold(bench.now()).unwrap();
            bench.wait(0.5);
        }
        assert_near(bench.sim.truth().tip().z, before.tip().z, 0.001);
        assert_near(bench.sim.truth().blocks[&1].z, before.blocks[&1].z, 0.001);
    }
}

#[test]
fn ten_moves_that_are_halted_at_once_do_not_lower_the_arm() {
    for target in [pose(0.2, 0.1, 0.07), pose(0.15, -0.05, 0.07)] {
        let bench = Bench::new(SAGS);
        let arm = &mut *bench.arm();
        bench.pick_up(arm);
        for _ in 0..10 {
            let trajectory = bench.plan(arm, target, 10.0);
            bench.follow(arm, &trajectory, 0.1);
            arm.hold(bench.now()).unwrap();
            bench.wait(0.5);
        }
        assert!(bench.sim.truth().tip().z > 0.067, "{}", bench.sim.truth().tip());
        assert!(bench.sim.truth().blocks[&1].z > 0.06);
    }
}

#[test]
fn a_hold_in_mid_move_keeps_the_arm_where_it_is() {
    for seconds in [0.1, 0.4, 0.8, 1.2] {
        let bench = Bench::new(SAGS);
        let arm = &mut *bench.arm();
        bench.move_to(arm, pose(0.26, 0.0, 0.02));
        let trajectory = bench.plan(arm, pose(0.15, 0.1, 0.07), 60.0);
        bench.follow(arm, &trajectory, seconds);
        let then = bench.sim.truth();
        arm.hold(bench.now()).unwrap();
        bench.wait(2.0);
        assert_near(moved(&then, &bench.sim.truth()), 0.0, 2.0);
    }
}

#[test]
fn a_blocked_joint_gets_a_bounded_correction_and_stops_pushing_when_held() {
    for (world, degrees) in [("", 40.0), (SAGS, 40.0), (SAGS, 1.0)] {
        let bench = Bench::new(world);
        let arm = &mut *bench.arm();
        bench.sim.set_faults(|faults| faults.servos_blocked = vec![Servo::ShoulderPan]);
        let trajectory = bench.plan(arm, Joints::from_degrees(&[degrees, -90.0, 80.0, 50.0, 0.0]), 60.0);
        bench.follow(arm, &trajectory, 2.0);
        assert_near(
            f64::from(bench.register(Servo::ShoulderPan, register::GOAL_POSITION) - 2048),
            (degrees + 8.0) / 0.0879,
            1.0,
        );
        arm.hold(bench.now()).unwrap();
        bench.wait(0.4);
        assert_near(bench.push(Servo::ShoulderPan), 0.0, 10.0);
    }
}

#[test]
fn a_limp_arm_falls_onto_the_table_and_rests_there_only_if_the_world_says_so() {
    for falls in [true, false] {
        let bench = Bench::new(&format!("arm: {{falls: {falls}}}"));
        let arm = &mut *bench.arm();
        bench.move_to(arm, pose(0.25, 0.0, 0.07));
        arm.release(bench.now()).unwrap();
        bench.wait(20.0);
        let lowest = gravity::heights(SO101.link_frames(&bench.sim.truth().joints(), 0.0)).fold(1.0, f64::min);
        assert!(if falls { (-1e-6..0.003).contains(&lowest) } else { lowest > 0.05 }, "{lowest}");
        bench.sim.take_recorded();
        bench.wait(1.0);
        assert_eq!(bench.sim.take_recorded(), []);
    }
}

#[test]
fn with_no_table_in_reach_an_end_stop_catches_a_falling_joint() {
    let mut config = Config::default();
    config.arm.table_z = -1.0;
    let bench = Bench::with_config("arm: {falls: true, joints_deg: [0, 45, -45, 0, 0]}", &config);
    bench.wait(20.0);
    assert_near(bench.sim.truth().joints_deg["shoulder_lift"], 105.49, 0.01);
}
