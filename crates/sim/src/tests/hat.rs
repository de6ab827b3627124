//! The HAT's driver: its bytes, its lines and its traps.

use std::io;

use parking_lot::Mutex;
use reins_drivers::robot_hat::{Car, CarCalibration, HatWires};
use reins_drivers::wire::{I2c, Line};

use super::*;

type Log = Arc<Mutex<Vec<String>>>;

struct Tap<W: ?Sized>(Box<W>, &'static str, Log);

impl I2c for Tap<dyn I2c> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.2.lock().push(hex::encode_upper(bytes));
        self.0.write(bytes)
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        self.2.lock().push(self.1.into());
        self.0.read_byte()
    }

    fn rest(&mut self, span: Duration) {
        self.2.lock().push(format!("{span:?}"));
    }
}

impl Line for Tap<dyn Line> {
    fn set(&mut self, high: bool, settle: Duration) -> io::Result<()> {
        self.2.lock().push(format!("{}={}", self.1, u8::from(high)));
        self.0.set(high, settle)
    }
}

/// The car, and what has crossed its wires since the last look.
fn tapped(bench: &Bench, calibration: CarCalibration) -> (Car, impl Fn() -> String) {
    let (HatWires { i2c, directions: [left, right], reset }, log) = (bench.sim.hat_wires(), Log::default());
    let line = |line: Box<dyn Line>, name| Box::new(Tap(line, name, log.clone())) as Box<dyn Line>;
    let wires = HatWires {
        i2c: Box::new(Tap(i2c, "read", log.clone())),
        directions: [line(left, "GPIO23"), line(right, "GPIO24")],
        reset: line(reset, "GPIO5"),
    };
    let car = Car::open(wires, calibration, &Config::default().base.limits(), bench.interrupt.clone()).unwrap();
    (car, move || std::mem::take(&mut *log.lock()).join(" "))
}

fn speed(percent: f64) -> f64 {
    Config::default().base.limits().scale.speed(percent)
}

fn duties(bench: &Bench) -> [f64; 2] {
    [bench.sim.truth().left, bench.sim.truth().right]
}

#[test]
fn bytes_and_levels_are_those_of_the_vendors_library() {
    let (bench, now) = (Bench::new(""), Time::ZERO);
    let (mut car, traffic) = tapped(&bench, CarCalibration::default());
    assert_eq!(traffic(), "2D0000 2C0000 2ms 2D0000 2C0000", "opening gives no servo a pulse, and resets nothing");
    car.drive(permit(now), speed(50.0), 0.0).unwrap();
    assert_eq!(traffic(), "440FFF 40015F 470FFF 430009 220133 GPIO23=0 2D0BFF GPIO24=1 2C0BFF");
    car.drive(permit(now), speed(-1.0), 0.0).unwrap();
    assert_eq!(traffic(), "220133 GPIO23=1 2D07FF GPIO24=0 2C07FF");
    car.steer(permit(now), -30f64.to_radians()).and_then(|()| car.steer(permit(now), 30f64.to_radians())).unwrap();
    assert_eq!(traffic(), "220177 2200EE");
    car.look(permit(now), Some(-90f64.to_radians()), None)
        .and_then(|()| car.look(permit(now), None, Some(30f64.to_radians())))
        .unwrap();
    assert_eq!(traffic(), "200066 2100EE");
    assert_eq!(bench.sim.head_deg().map(f64::round), [90.0, 30.0]);
    car.brake(now).unwrap();
    assert_eq!(traffic(), "2D0000 2C0000 2ms 2D0000 2C0000");
    let reading = car.sense(now).unwrap();
    assert_eq!(traffic(), "170000 read read 160000 read read 150000 read read 130000 read read");
    assert_near(reading.battery_volts.unwrap(), 8.0, 0.002);
    assert_eq!(reading.cliff, Some(false), "without levels, the floor's are learnt");
}

#[test]
fn trims_and_wiring_follow_the_calibration() {
    let bench = Bench::new("");
    let wiring = CarCalibration { reversed: [true, false], sides_swapped: true, ..CarCalibration::default() };
    let (mut car, traffic) = tapped(&bench, CarCalibration { steering_trim: 30.0, tilt_trim: -30.0, ..wiring });
    car.steer(permit(Time::ZERO), 0.0).and_then(|()| car.look(permit(Time::ZERO), None, Some(0.0))).unwrap();
    assert!(traffic().ends_with("220177 2100EE"));
    car.drive(permit(Time::ZERO), speed(100.0), 30f64.to_radians()).unwrap();
    assert_eq!(duties(&bench), [-1.0, 0.85]);
}

#[test]
fn the_inner_wheel_is_the_slowed_one_in_both_directions() {
    let bench = Bench::new("");
    let (mut car, _) = bench.car();
    let cases =
        [(60.0, 30.0, [0.71, 0.8]), (60.0, -30.0, [0.8, 0.71]), (-60.0, 30.0, [-0.71, -0.8]), (0.0, 30.0, [0.0; 2])];
    for (percent, left_degrees, expected) in cases {
        car.drive(permit(bench.now()), speed(percent), f64::to_radians(left_degrees)).unwrap();
        assert_eq!(duties(&bench), expected);
        assert_near(bench.sim.truth().steer_deg, -left_degrees, 0.44);
    }
    assert!(
        car.drive(permit(bench.now()), f64::NAN, 0.0).is_err()
            && car.drive(permit(bench.now()), 0.2, f64::NAN).is_err()
    );
    assert_eq!(duties(&bench), [0.0; 2]);
}

#[test]
fn a_killed_driver_leaves_the_wheels_turning_until_the_next_one_opens() {
    let bench = Bench::new("");
    let (mut killed, _) = bench.car();
    killed.drive(permit(bench.now()), 0.15, 0.3).unwrap();
    bench.wait(1.0);
    let before = bench.sim.truth();
    assert_eq!(duties(&bench), [0.5; 2]);
    let (mut car, _) = bench.car();
    assert_eq!((duties(&bench), bench.sim.truth().steer_deg), ([0.0; 2], before.steer_deg));
    car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
    drop(car);
    assert_eq!(duties(&bench), [0.0; 2]);
}

#[test]
fn a_stop_keeps_a_drive_from_starting_and_never_hinders_the_brake() {
    let bench = Bench::new("");
    let (mut car, _) = bench.car();
    car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
    bench.interrupt.raise();
    car.brake(bench.now()).unwrap();
    assert_eq!(car.drive(permit(bench.now()), 0.15, 0.0), Err(DeviceError::Interrupted));
    assert_eq!(car.sense(bench.now()), Err(DeviceError::Interrupted));
    assert_eq!(duties(&bench), [0.0; 2]);
}

#[test]
fn when_i2c_fails_the_brake_cuts_the_motors_by_a_reset_and_the_car_drives_again_afterwards() {
    for stuck in [true, false] {
        let bench = Bench::new("");
        let (mut car, _) = bench.car();
        car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
        bench.sim.set_faults(|faults| (faults.hat_stuck, faults.i2c_gone) = (stuck, !stuck));
        assert!(failure(car.sense(bench.now())).starts_with("the Robot HAT does not answer"));
        assert_eq!(duties(&bench), [0.5; 2]);
        assert_eq!(car.brake(bench.now()).is_ok(), stuck);
        assert_eq!(duties(&bench), [0.0; 2]);
        bench.heal();
        car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
        assert_eq!(duties(&bench), [0.5; 2]);
    }
}

#[test]
fn lost_transfers_are_retried_and_never_garble_a_reading() {
    let bench = Bench::new("faults: [{i2c_lost_percent: 5}]");
    let (mut car, _) = bench.car();
    for _ in 0..200 {
        bench.wait(1.0);
        let reading = car.sense(bench.now()).unwrap();
        assert_eq!(reading.cliff, Some(false));
        assert_near(reading.battery_volts.unwrap(), 8.0, 0.002);
    }
}

#[test]
fn what_the_adc_gives_after_a_restart_is_never_taken_for_floor() {
    for (world, settled) in [("", false), ("cliffs: [{x_m: [0.14, 1], y_m: [-1, 1]}]", true)] {
        let bench = Bench::new(world);
        let (mut car, _) = bench.car();
        car.steer(permit(bench.now()), 0.0).unwrap();
        bench.sim.set_faults(|faults| faults.hat_restarts = true);
        for (wait, cliff, battery) in
            [(0.0, None, false), (0.6, settled.then_some(true), false), (0.2, Some(settled), true)]
        {
            bench.wait(wait);
            let reading = car.sense(bench.now()).unwrap();
            assert_eq!((reading.cliff, reading.battery_volts.is_some()), (cliff, battery));
        }
        car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
        assert_eq!(duties(&bench), [0.5; 2], "the timers are set again");
    }
}
