use super::*;

#[test]
fn a_move_ends_within_a_tick_of_its_goal() {
    let bench = Bench::new("");
    let target = Joints::from_degrees(&[-31.8, 2.8, 7.3, 79.9, 20.0]);
    bench.move_to(&mut *bench.arm(), target);
    assert!(bench.sim.truth().joints().distance(&target).to_degrees() < 0.088);
}

#[test]
fn a_block_is_grasped_carried_and_falls_when_let_go_or_when_torque_goes_off() {
    for limp in [false, true] {
        let bench = Bench::new("");
        let arm = &mut *bench.arm();
        bench.pick_up(arm);
        assert_near(bench.sim.truth().blocks[&1].z, 0.065, 0.001);
        if limp {
            arm.release(bench.now()).unwrap();
        } else {
            bench.grip(arm, 1.0, 0.5);
        }
        bench.wait(0.5);
        assert_eq!(bench.sim.truth().blocks[&1].z, 0.015);
        assert!(!arm.sense(bench.now()).unwrap().squeezing);
    }
}

#[test]
fn opening_sensing_holding_and_dropping_the_driver_write_nothing() {
    for world in ["", "arm: {torque: true}"] {
        let bench = Bench::new(world);
        let writes = || bench.sim.physics().arm.servos.each_ref().map(|servo| servo.writes);
        let before = writes();
        let mut arm = bench.arm();
        assert_eq!(arm.sense(bench.now()).unwrap().torque, !world.is_empty());
        arm.hold(bench.now()).unwrap();
        drop(arm);
        assert_eq!(writes(), before);
    }
}

#[test]
fn no_use_of_the_driver_writes_eeprom() {
    let bench = Bench::new("");
    let eeprom = || bench.sim.physics().arm.servos.each_mut().map(|servo| servo.read(0, 40).unwrap().to_vec());
    let before = eeprom();
    let arm = &mut *bench.arm();
    bench.pick_up(arm);
    arm.hold(bench.now()).and_then(|()| arm.release(bench.now())).unwrap();
    assert_eq!(eeprom(), before);
}

#[test]
fn the_default_arm_is_at_home_and_its_calibration_narrows_no_limit() {
    let bench = Bench::new("");
    let mut limits = Config::default().arm.limits();
    let reading = bench.arm().sense(bench.now()).unwrap();
    assert!(reading.joints.distance(&limits.home).to_degrees() < 0.045 && reading.opening == 0.0);
    limits.fit_to(&bench.arm().calibrated_ranges());
    assert_eq!(limits.joints, Config::default().arm.limits().joints);
}

#[test]
fn a_limp_arm_wakes_where_it_is_though_its_goals_read_zero_and_packets_are_lost() {
    for seed in 0..20 {
        let world = "arm: {joints_deg: [-4, -103, 97, 78, -65]}\nfaults: [{packets_lost_percent: 10}]";
        let bench = Bench::new(&format!("{world}\nseed: {seed}"));
        let (arm, start) = (&mut *bench.arm(), bench.sim.truth());
        let stay = bench.plan(arm, start.joints(), 5.0);
        bench.follow(arm, &stay, 0.1);
        assert!(bench.sim.truth().torque);
        assert!(bench.sim.take_recorded().iter().all(|line| moved(&start, line) < 0.1));
    }
}

#[test]
fn the_speed_setting_is_never_zero_and_limits_a_leap_whatever_its_unit() {
    for phase in [12, 8, 4, 0] {
        let bench = Bench::new("");
        bench.bus().write(1, register::PHASE, phase).unwrap();
        let arm = &mut *bench.arm();
        let far = bench.plan(arm, Joints::from_degrees(&[90.0, -90.0, 80.0, 50.0, 0.0]), 5.0);
        arm.follow(permit(bench.now()), &far, 1000.0).unwrap();
        bench.wait(1.0);
        assert_near(bench.sim.truth().joints_deg["shoulder_pan"], 8.8, 0.1);
    }
}

#[test]
fn velocities_are_those_of_the_move() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    let trajectory = bench.plan(arm, Joints::from_degrees(&[-60.0, -90.0, 80.0, 50.0, 0.0]), 30.0);
    bench.follow(arm, &trajectory, trajectory.seconds() / 2.0);
    assert_near(arm.sense(bench.now()).unwrap().velocities[0].to_degrees(), -30.0, 5.0);
}

#[test]
fn a_move_comes_to_rest_when_it_is_held_and_when_the_calls_cease() {
    for held in [true, false] {
        let bench = Bench::new("");
        let arm = &mut *bench.arm();
        let trajectory = bench.plan(arm, pose(0.2, 0.1, 0.05), 60.0);
        bench.follow(arm, &trajectory, 0.5);
        arm.follow(permit(bench.now()), &trajectory, 0.52).unwrap();
        let then = bench.sim.truth();
        if held {
            arm.hold(bench.now()).unwrap();
        }
        bench.wait(5.0);
        assert!(moved(&then, &bench.sim.truth()) < if held { 0.1 } else { 1.5 });
        assert!(bench.sim.truth().torque);
    }
}

#[test]
fn a_hold_never_powers_a_servo_that_went_limp() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    let trajectory = bench.plan(arm, pose(0.2, 0.1, 0.05), 60.0);
    bench.follow(arm, &trajectory, 0.5);
    bench.sim.set_faults(|faults| faults.servos_overheated = vec![Servo::ElbowFlex]);
    assert!(arm.sense(bench.now()).unwrap().servos[2].overheated);
    bench.heal();
    arm.hold(bench.now()).unwrap();
    assert_eq!(Servo::ALL.map(|servo| bench.register(servo, register::TORQUE_ENABLE)), [1, 1, 0, 1, 1, 0]);
    arm.release(bench.now()).and_then(|()| arm.hold(bench.now())).unwrap();
    assert!(!bench.sim.truth().torque);
}

#[test]
fn the_grippers_stroke_takes_a_second_and_an_empty_one_does_not_squeeze() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    assert_near(bench.grip(arm, 1.0, 0.5).opening, 0.5, 0.01);
    assert_eq!(bench.grip(arm, 1.0, 0.52).opening, 1.0);
    assert!((0..75).all(|_| !bench.grip(arm, 0.0, PERIOD).squeezing));
    assert_eq!(bench.sim.truth().gripper_percent, 0.0);
}

#[test]
fn a_grip_lasts_an_hour_and_outlives_a_restart_and_a_hold() {
    let bench = Bench::new("");
    bench.bus().write(Servo::Gripper.id(), register::OVERLOAD_THRESHOLD, 25).unwrap();
    bench.pick_up(&mut *bench.arm());
    bench.wait(3600.0);
    let restarted = &mut *bench.arm();
    restarted.hold(bench.now()).unwrap();
    bench.wait(1.0);
    let reading = restarted.sense(bench.now()).unwrap();
    assert!(reading.squeezing && !reading.servos[5].overloaded);
    assert_eq!(reading.servos[5].load, -0.083);
    assert!(bench.sim.truth().blocks[&1].z > 0.06);
}

#[test]
fn the_grips_cap_is_set_again_after_a_power_cut() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    bench.grip(arm, 0.5, 0.1);
    bench.sim.set_faults(|faults| faults.servos_unpowered = vec![Servo::Gripper]);
    bench.heal();
    assert_eq!(bench.register(Servo::Gripper, register::TORQUE_LIMIT), 1000);
    bench.grip(arm, 0.5, PERIOD);
    assert_eq!(bench.register(Servo::Gripper, register::TORQUE_LIMIT), 200);
}

#[test]
fn a_gripper_that_is_beside_or_above_the_block_or_came_down_shut_catches_nothing() {
    for (opening, y, z) in [(1.0, 0.03, 0.02), (1.0, 0.0, 0.04), (0.1, 0.0, 0.02)] {
        let bench = Bench::new("");
        let arm = &mut *bench.arm();
        bench.grip(arm, opening, 1.1);
        bench.move_to(arm, pose(0.2, y, z));
        assert!(!bench.grip(arm, 0.0, 1.2).squeezing);
    }
}

#[test]
fn a_block_that_is_let_go_over_another_rests_on_it() {
    let bench = Bench::new("blocks: [{id: 1, x_m: 0.2, y_m: 0}, {id: 2, x_m: 0.2, y_m: 0.08, size_m: 0.025}]");
    let arm = &mut *bench.arm();
    bench.pick_up(arm);
    bench.move_to(arm, pose(0.2, 0.08, 0.07));
    bench.grip(arm, 1.0, 1.0);
    let block = bench.sim.truth().blocks[&1];
    assert_near(block.y, 0.08, 0.001);
    assert_eq!(block.z, 0.04);
}

#[test]
fn a_goal_that_is_no_number_moves_nothing() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    let nowhere = bench.plan(arm, Joints::from_degrees(&[f64::NAN; 5]), 30.0);
    assert!(
        arm.follow(permit(bench.now()), &nowhere, 1.0).is_err() && arm.grip(permit(bench.now()), f64::NAN).is_err()
    );
    assert!(!bench.sim.truth().torque);
}

#[test]
fn a_servo_that_cannot_be_trusted_is_refused_by_name() {
    let cases = [
        (register::MODE, 1, "wrist_flex (servo 4) is in mode 1"),
        (register::MAX_POSITION, 900, "wrist_flex (servo 4) has the range 868 to 900"),
        (register::PHASE, 28, "wrist_flex (servo 4) reads -1479 ticks because it counts turns"),
        (register::ID, 1, "the replies of servo 1 arrive with bad checksums; several servos may share that ID"),
    ];
    for (register, value, expected) in cases {
        let bench = Bench::new("");
        bench.bus().write(4, register, value).unwrap();
        let reading = bench.sim.arm(Interrupt::default()).and_then(|mut arm| arm.sense(bench.now()));
        let message = reading.map_or_else(|error| error.to_string(), |reading| reading.fault.unwrap());
        assert!(message.starts_with(expected), "{message}");
    }
}
