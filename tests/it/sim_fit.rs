//! The emulated servos against the log of a real SO-101.

use std::sync::Arc;
use std::time::Duration;

use reins::config::Config;
use reins::drivers::Interrupt;
use reins::drivers::feetech::{Bus, FeetechArm, Priority, Servo, register};
use reins::model::VirtualClock;
use reins::sim::{Simulator, World};

const LOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/recordings/so101_pick_place");

/// Five angles in radians and the gripper's opening, from the part of each row that `cells` picks.
fn rows(file: &str, cells: fn(&str) -> &str) -> Vec<Vec<f64>> {
    let text = std::fs::read_to_string(format!("{LOG}/{file}")).unwrap();
    text.lines().skip(1).map(|row| cells(row).split(',').map(|cell| cell.trim().parse().unwrap()).collect()).collect()
}

/// Sends the log's commands as plain goals, and gives each servo's RMS difference from the real one:
/// degrees, and percent for the gripper.
fn errors(sags: bool) -> [f64; 6] {
    let commands = rows("pick_place.txt", |row| row);
    let measured = rows("state_motor.csv", |row| row.split(['[', ']']).nth(1).unwrap());
    assert_eq!((commands.len(), measured.len()), (4840, 4840));
    let mut world = World { blocks: Vec::new(), ..World::default() };
    world.arm.sags = sags;
    world.arm.joints_deg = Some(Vec::from_iter((0..5).map(|joint| measured[0][joint].to_degrees())));
    world.arm.gripper_percent = measured[0][5] * 100.0;
    let clock = Arc::new(VirtualClock::default());
    let sim = Simulator::new(world, &Config::default(), clock.clone()).unwrap();
    let calibration = FeetechArm::open(sim.serial(), Interrupt::default()).unwrap().calibration().clone();
    let mut bus = Bus::open(sim.serial(), Interrupt::default()).unwrap();
    let mut squares = [0.0; 6];
    for (command, real) in commands.iter().zip(&measured) {
        let goals = Servo::ALL.map(|servo| {
            let (scale, value) = (calibration[servo], command[servo.index()]);
            let ticks =
                if servo == Servo::Gripper { scale.ticks_at_opening(value) } else { scale.ticks_at_angle(value) };
            (servo, [scale.goal(ticks)])
        });
        bus.sync_write([register::GOAL_POSITION], &goals, Priority::Routine).unwrap();
        let truth = sim.truth();
        for (joint, angle) in truth.joints().iter().enumerate() {
            squares[joint] += (angle - real[joint]).to_degrees().powi(2);
        }
        squares[5] += (truth.gripper_percent - real[5] * 100.0).powi(2);
        clock.advance(Duration::from_millis(20));
    }
    squares.map(|sum| (sum / commands.len() as f64).sqrt())
}

#[test]
#[ignore = "needs ../shared"]
fn a_sagging_arm_follows_the_real_log_and_an_ideal_one_does_not() {
    let (fitted, ideal) = (errors(true), errors(false));
    println!("RMS error with sag {fitted:.2?}, without {ideal:.2?}");
    for (index, most) in [0.3, 0.5, 0.7, 0.6, 0.5, 0.6].into_iter().enumerate() {
        assert!(fitted[index] < most, "{}: {}", Servo::ALL[index], fitted[index]);
    }
    assert!((0..4).all(|joint| ideal[joint] > 2.0 * fitted[joint]));
}
