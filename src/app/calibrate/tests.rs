//! The dialogues, with a scripted person at the simulator.

use std::collections::VecDeque;
use std::sync::Arc;

use super::*;
use crate::config::Config;
use crate::drivers::Interrupt;
use crate::drivers::feetech::{Bus, FeetechArm, Priority, Servo, register};
use crate::drivers::robot_hat::CarCalibration;
use crate::drivers::robot_hat::calibration_file::CarFile;
use crate::model::{BaseMotion, VirtualClock};
use crate::sim::{Simulator, World};

/// Gives the lines that `act` makes of its turn's number and of what it was last told.
struct Script<F> {
    act: F,
    turn: usize,
    told: Vec<String>,
}

fn script<F: FnMut(usize, &str) -> Option<String>>(act: F) -> Script<F> {
    Script { act, turn: 0, told: Vec::new() }
}

impl<F: FnMut(usize, &str) -> Option<String>> Person for Script<F> {
    fn tell(&mut self, text: &str) {
        self.told.push(text.to_owned());
    }

    fn listen(&mut self, _: Duration) -> anyhow::Result<Option<String>> {
        self.turn += 1;
        anyhow::ensure!(self.turn < 100, "the dialogue does not end: {:?}", self.told);
        Ok((self.act)(self.turn, self.told.last().unwrap()))
    }
}

fn simulator() -> (Simulator, Arc<VirtualClock>, impl Fn() -> Bus) {
    let clock = Arc::new(VirtualClock::default());
    let world = World::parse("{arm: {joints_deg: [10, 0, 0, 0, 0]}, blocks: []}").unwrap();
    let sim = Simulator::new(world, &Config::default(), clock.clone()).unwrap();
    (sim.clone(), clock, move || Bus::open(sim.serial(), Interrupt::default()).unwrap())
}

#[test]
fn a_sweep_finds_the_true_angles_wherever_the_middle_was_taken_and_outlasts_the_power() {
    let (sim, clock, bus) = simulator();
    let mut hand = bus();
    let mut person = script(|turn, _| {
        // The third Enter comes before any joint has moved.
        let Some(end) = [(4, 0), (5, 4095)].iter().find(|(when, _)| *when == turn) else { return Some(String::new()) };
        hand.sync_write([register::GOAL_POSITION], &Servo::ALL.map(|servo| (servo, [end.1])), Priority::Routine)
            .ok()?;
        clock.advance(Duration::from_secs(3));
        None
    });
    let calibration = arm::sweep(&mut bus(), &mut person).unwrap();
    assert!(person.told.iter().any(|text| text.starts_with("shoulder_pan has hardly moved")));
    let stored = || FeetechArm::open(sim.serial(), Interrupt::default()).unwrap().calibration().clone();
    assert_eq!(stored(), Simulator::arm_calibration().unwrap());

    arm::store(&mut bus(), &calibration).unwrap();
    sim.set_faults(|faults| faults.servos_unpowered = Servo::ALL.into());
    sim.set_faults(|faults| faults.servos_unpowered.clear());
    assert_eq!(stored(), calibration);
    assert_eq!(calibration[Servo::ShoulderPan].homing_offset, -1400 + 114 + 1);
    let reading = sim.arm(Interrupt::default()).unwrap().sense(crate::model::Time::ZERO).unwrap();
    for joint in 0..4 {
        assert!((reading.joints[joint] - sim.truth().joints()[joint]).abs() < 0.002);
    }
    assert!(!reading.torque && reading.opening == 1.0);
}

#[test]
fn six_new_servos_get_their_ids_one_at_a_time() {
    let (sim, _, bus) = simulator();
    let all_but = |servo: Servo| Servo::ALL.into_iter().filter(|&other| other != servo).collect::<Vec<_>>();
    for servo in &Servo::ALL[1..] {
        bus().write(servo.id(), register::ID, 1).unwrap();
    }
    assert!(sim.arm(Interrupt::default()).is_err());
    // The first Enter comes with all six still chained.
    let mut person = script(|turn, _| {
        if turn > 1 {
            sim.set_faults(|faults| faults.servos_gone = all_but(Servo::ALL[7 - turn]));
        }
        Some(String::new())
    });
    arm::number(&mut bus(), &mut person).unwrap();
    sim.set_faults(|faults| faults.servos_gone.clear());
    let arm = FeetechArm::open(sim.serial(), Interrupt::default()).unwrap();
    assert_eq!(*arm.calibration(), Simulator::arm_calibration().unwrap());
}

/// Remembers its trials, and gives these grayscale readings in turn.
struct FakeCar(Vec<(CarCalibration, BaseMotion)>, VecDeque<[u16; 3]>);

impl car::Trials for FakeCar {
    fn run(&mut self, calibration: &CarCalibration, motion: BaseMotion) -> anyhow::Result<()> {
        self.0.push((calibration.clone(), motion));
        Ok(())
    }

    fn grayscale(&mut self) -> anyhow::Result<[u16; 3]> {
        self.1.pop_front().context("no reading")
    }
}

/// `answers` are separated by commas.
fn car_dialogue(answers: &str, readings: &[[u16; 3]]) -> anyhow::Result<(CarFile, FakeCar)> {
    let (mut file, mut car) = (CarFile::default(), FakeCar(Vec::new(), readings.iter().copied().collect()));
    let mut person = script(|turn, _| answers.split(',').nth(turn - 1).map(str::to_owned));
    car::dialogue(&Config::default(), &mut file, &mut car, &mut person)?;
    Ok((file, car))
}

#[test]
fn each_trim_is_tried_before_it_is_kept_and_a_wild_one_never_is() {
    let (file, car) = car_dialogue("maybe,Y,31,nan,-6.5,,2,,,n,n,n", &[]).unwrap();
    assert_eq!(file.calibration, CarCalibration { steering_trim: -6.5, pan_trim: 2.0, ..CarCalibration::default() });
    assert_eq!(car.0.iter().map(|(trial, _)| trial.steering_trim).collect::<Vec<_>>(), [0.0, -6.5, -6.5, -6.5, -6.5]);
}

#[test]
fn two_runs_tell_reversed_motors_from_swapped_ones() {
    for (first, second, reversed, swapped) in [
        ("y,y", "n,y", [false, false], false),
        ("y,n", "n,n", [false, true], false),
        ("y,n", "y,y", [true, false], true),
        ("n,n", "n,y", [true, true], true),
    ] {
        let found = car_dialogue(&format!("n,y,,{first},,{second},n,n"), &[]).unwrap().0.calibration;
        assert_eq!((found.reversed, found.sides_swapped), (reversed, swapped));
    }
    assert!(car_dialogue("n,y,,y,y,,y,y,n,n", &[]).is_err_and(|error| error.to_string().contains("plugs")));
}

#[test]
fn cliff_levels_lie_between_floor_and_drop_unless_those_are_too_alike() {
    let levels = |drop| car_dialogue("n,n,y,,,n,n", &[[222, 388, 212], drop]).unwrap().0.calibration.cliff_levels;
    assert_eq!(levels([20, 30, 182]), Some([121.0, 209.0, 197.0]));
    assert_eq!(levels([20, 30, 183]), None);
}

#[test]
fn line_levels_lie_between_floor_and_tape_and_never_move_the_cliff_levels() {
    let levels = |tape: u16| {
        let readings = [[400; 3], [20; 3], [900; 3], [tape, 300, 300]];
        let calibration = car_dialogue("n,n,y,,,n,y,,", &readings).unwrap().0.calibration;
        assert_eq!(calibration.cliff_levels, Some([210.0; 3]));
        calibration.line_levels
    };
    assert_eq!([239, 240, 871].map(levels), [None, Some([570.0, 600.0, 600.0]), None]);
}

#[test]
fn the_top_speed_is_worked_out_from_runs_within_the_limit() {
    let (file, car) = car_dialogue("n,n,n,y,,10,,21.8", &[]).unwrap();
    assert_eq!(file.speeds.unwrap().map(|speed| crate::model::rounded(speed, 3)), [0.1, 0.298]);
    assert_eq!(car.0[1].1, BaseMotion::Drive { speed: Config::default().base.limits().max_speed, seconds: 1.0 });
    assert_eq!(car_dialogue("n,n,n,y,,20,,19", &[]).unwrap().0.speeds, None);
}
