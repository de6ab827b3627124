//! Everything that is simulated, and its passage through time.

use std::io;
use std::time::Duration;

use glam::DAffine3;
use reins_config::Config;
use reins_drivers::feetech::register;
use reins_model::{ArmMount, Time};

use super::arm::Arm;
use super::car::Car;
use super::faults::{chance, timeline};
use super::servo_bus::ServoBus;
use super::trace::TraceFile;
use super::{Faults, Truth, World, mount};

const TRACE_PERIOD: Duration = Duration::from_millis(20);
const MAX_STEP: Duration = Duration::from_millis(5);
/// Of a leap of the clock, only this much is played out, so that no call takes long.
const MAX_LEAP: Duration = Duration::from_secs(60);
/// A write may wake the simulation at any time, and its 50 Hz lines are then at most this late.
const IDLE_PERIOD: Duration = Duration::from_millis(100);

pub struct Physics {
    pub arm: Arm,
    pub car: Car,
    /// Where the arm stands on the car, if it does.
    pub mount: Option<ArmMount>,
    pub faults: Faults,
    /// The sheet of `reins calibrate desk` lies on the table.
    pub has_sheet: bool,
    pub recorded: Option<Vec<Truth>>,
    now: Time,
    bus: ServoBus,
    /// Decides which I2C transfers fail. The servo bus has its own, so its traffic does not change this one's luck.
    i2c_random: fastrand::Rng,
    coming_faults: Vec<(Time, Faults)>,
    trace: Option<TraceFile>,
    /// When the next trace line is due, or `None` while everything is at rest.
    next_line: Option<Time>,
    /// Something has changed since the last 50 Hz line.
    changed: bool,
}

impl Physics {
    pub fn new(world: &World, config: &Config, now: Time) -> io::Result<Self> {
        let (mut arm, mut car) =
            (Arm::new(world, &config.arm).map_err(io::Error::other)?, Car::new(world, &config.base));
        let mount = config.limits().arm.and_then(|arm| arm.mount);
        if let Some(mount) = &mount {
            // The world has their places in the room, and the desk has already set their heights.
            let DAffine3 { matrix3, translation } = mount::arm_in_room(mount, car.pose).inverse();
            arm.desk.shift(DAffine3 { matrix3, translation: translation.with_z(0.0) });
            car.room.things = mount::echoing_sides(mount, &arm, car.pose);
        }
        let first_line = Truth::of(now, &arm, &car, mount.as_ref());
        let trace = config.sim.trace.as_deref().map(|path| TraceFile::open(path, &first_line));
        let mut physics = Self {
            arm,
            car,
            mount,
            faults: Faults::default(),
            has_sheet: false,
            recorded: None,
            now,
            bus: ServoBus::new(world.seed),
            i2c_random: fastrand::Rng::with_seed(!world.seed),
            coming_faults: timeline(&world.faults, now),
            trace: trace.transpose()?,
            next_line: None,
            changed: false,
        };
        physics.set_faults(|_| {});
        Ok(physics)
    }

    pub fn truth(&self) -> Truth {
        Truth::of(self.now, &self.arm, &self.car, self.mount.as_ref())
    }

    /// Takes the arm's base frame into that of the world's things: the room's, if the arm rides on the car.
    pub fn arm_frame(&self) -> DAffine3 {
        self.mount.as_ref().map_or(DAffine3::IDENTITY, |mount| mount::arm_in_room(mount, self.car.pose))
    }

    fn step_car(&mut self, seconds: f64) -> bool {
        let Some(mount) = self.mount else { return self.car.step(seconds, |_, _| Vec::new()) };
        let (before, was) = (self.arm_frame(), self.car.pose);
        let moves = self.car.step(seconds, |car, pose| mount::met_at(&mount, &self.arm, car, pose));
        if self.car.pose != was {
            self.arm.desk.shift(self.arm_frame().inverse() * before);
        }
        self.car.room.things = mount::echoing_sides(&mount, &self.arm, self.car.pose);
        moves
    }

    pub fn next_step(&self) -> Time {
        // Such an arm reports only at a step, and its driver needs to hear from it all the time.
        let idle = if self.arm.controlled.is_some() { TRACE_PERIOD } else { IDLE_PERIOD };
        let due = self.next_line.unwrap_or(self.now + idle);
        self.coming_faults.last().map_or(due, |(at, _)| due.min(*at))
    }

    pub fn advance_to(&mut self, end: Time) {
        let mut played = Duration::ZERO;
        loop {
            while let Some((_, faults)) = self.coming_faults.pop_if(|(at, _)| *at <= self.now) {
                self.set_faults(|present| *present = faults);
            }
            if self.now >= end {
                self.arm.controlled.iter().for_each(|arm| arm.report(self.now));
                return;
            }
            let until = self.coming_faults.last().map_or(end, |(at, _)| end.min(*at));
            match self.next_line {
                Some(line) if played < MAX_LEAP => {
                    let span = (until.min(line) - self.now).min(MAX_STEP);
                    played += span;
                    self.play(span, line);
                }
                moving => (self.now, self.next_line) = (until, moving.map(|_| until + TRACE_PERIOD)),
            }
        }
    }

    fn play(&mut self, span: Duration, line: Time) {
        self.now = self.now + span;
        self.changed |= self.arm.step(span.as_secs_f64(), &self.faults) | self.step_car(span.as_secs_f64());
        if self.now == line {
            self.next_line = std::mem::take(&mut self.changed).then(|| line + TRACE_PERIOD);
            if self.next_line.is_some() {
                self.write_line();
            }
        }
    }

    fn write_line(&mut self) {
        if self.trace.is_some() || self.recorded.is_some() {
            let truth = self.truth();
            self.trace.iter().for_each(|trace| trace.push(&truth));
            if let Some(recorded) = &mut self.recorded {
                recorded.push(truth);
            }
        }
    }

    /// Plays at least one more whole period, to see whether anything moves.
    pub fn wake(&mut self) {
        self.changed |= self.next_line.is_some_and(|line| line != self.now + TRACE_PERIOD);
        self.next_line.get_or_insert(self.now + TRACE_PERIOD);
    }

    /// Makes a change, and traces it if it is one to any actuator.
    fn traced<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let actuators = |physics: &Self| {
            let servos =
                physics.arm.servos.each_ref().map(|servo| (servo.powered(), servo.get(register::GOAL_POSITION)));
            (servos, physics.car.hat.duties(), physics.car.steer_deg(), physics.car.head_deg())
        };
        let before = actuators(self);
        let result = change(self);
        self.car.follow_pulses();
        if actuators(self) != before {
            self.write_line();
            self.wake();
        }
        result
    }

    pub fn set_faults(&mut self, change: impl FnOnce(&mut Faults)) {
        self.traced(|physics| {
            change(&mut physics.faults);
            physics.arm.apply_faults(&physics.faults);
            physics.car.apply_faults(&physics.faults);
            if std::mem::take(&mut physics.faults.hat_restarts) {
                physics.car.hat.restart(physics.now);
            }
        });
        self.wake();
    }

    /// Applies and traces what a person does at the desk.
    pub fn handle<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let result = change(self);
        self.write_line();
        self.wake();
        result
    }

    /// Takes bytes from the host, and gives what it hears in return.
    pub fn serial_write(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        if self.faults.bus_gone {
            return Err(io::Error::new(io::ErrorKind::NotConnected, "the cable is unplugged"));
        }
        let writes = self.arm.servos.each_ref().map(|servo| servo.writes);
        let heard =
            self.traced(|physics| physics.bus.receive(physics.now, bytes, &mut physics.arm.servos, &physics.faults));
        // Any register may set a servo moving, but reads must leave an idle simulation idle.
        if writes != self.arm.servos.each_ref().map(|servo| servo.writes) {
            self.wake();
        }
        Ok(heard)
    }

    fn i2c_transfer(&mut self) -> io::Result<()> {
        let Faults { i2c_gone, hat_stuck, i2c_lost_percent, .. } = self.faults;
        let fails = i2c_gone || hat_stuck || chance(&mut self.i2c_random, i2c_lost_percent);
        if fails { Err(io::Error::other("no acknowledgement")) } else { Ok(()) }
    }

    pub fn i2c_write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.i2c_transfer()?;
        let analog: [u16; 5] = std::array::from_fn(|input| self.car.analog(input as u8));
        self.traced(|physics| physics.car.hat.write(physics.now, bytes, |input| analog[usize::from(input)]))
    }

    pub fn i2c_read(&mut self) -> io::Result<u8> {
        self.i2c_transfer().map(|()| self.car.hat.read_byte())
    }

    pub fn set_direction(&mut self, motor: usize, high: bool) {
        self.traced(|physics| physics.car.hat.directions[motor] = high);
    }

    pub fn reset_hat(&mut self) {
        self.set_faults(|faults| (faults.hat_stuck, faults.hat_restarts) = (false, true));
    }
}
