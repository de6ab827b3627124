//! The car's body: what the HAT's outputs do to it, and what its sensors meet.

use glam::DVec2;
use reins_config::BaseConfig;
use reins_drivers::robot_hat::protocol::{self, BATTERY_VOLTS_PER_COUNT};
use reins_model::{Outline, Pose2, SpeedScale};
use reins_motion::base::{ECHO_RANGE, HALF_BEAM, advance};

use super::hat::Hat;
use super::room::Room;
use super::{CarSetup, Faults, World};

/// The distance between neighbouring grayscale sensors, which sit under the nose.
const GRAYSCALE_SPACING: f64 = 0.02;
const FLOOR_READING: f64 = 900.0;
const TAPE_READING: f64 = 350.0;
const VOID_READING: u16 = 20;
/// The calibration that suits those readings.
pub const CLIFF_LEVELS: [f64; 3] = [200.0; 3];
pub const LINE_LEVELS: [f64; 3] = [f64::midpoint(FLOOR_READING, TAPE_READING); 3];
/// A motor does not turn at this duty or less.
const STALL_DUTY: f64 = 0.25;
/// A coasting car stops below this many m/s.
const CREEP: f64 = 0.002;

/// What has ever happened to the car.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mishaps {
    /// It touched a wall or a box, or with an arm on it, a thing on the floor.
    pub touched_wall: bool,
    /// A wheel left the floor. The car never moves again.
    pub crossed_cliff: bool,
}

pub struct Car {
    pub hat: Hat,
    pub pose: Pose2,
    pub mishaps: Mishaps,
    /// What it stands against.
    pub touching: Vec<String>,
    pub speaker_on: bool,
    /// The button has gone down, and nobody has heard of it yet.
    pub button_fell: bool,
    resting_volts: f64,
    /// The pan, tilt and steering servos, in their own degrees. Without a pulse each stays put.
    servos: [f64; 3],
    speed: f64,
    pub room: Room,
    chassis: Outline,
    setup: CarSetup,
    scale: SpeedScale,
    wheelbase: f64,
}

impl Car {
    /// Makes a car that is as fast and as long as the config says.
    pub fn new(world: &World, config: &BaseConfig) -> Self {
        let setup = world.car.clone();
        let mut car = Self {
            touching: Vec::new(),
            hat: Hat::default(),
            pose: Pose2 { x: setup.x_m, y: setup.y_m, yaw: setup.yaw_deg.to_radians() },
            mishaps: Mishaps::default(),
            speaker_on: false,
            button_fell: false,
            resting_volts: setup.battery_v,
            servos: [0.0; 3],
            speed: 0.0,
            room: Room::new(world),
            chassis: config.limits().chassis,
            setup,
            scale: config.limits().scale,
            wheelbase: config.wheelbase_m,
        };
        car.touching = car.touched_at(car.pose);
        car
    }

    pub fn apply_faults(&mut self, faults: &Faults) {
        self.button_fell |= faults.button_pressed;
        self.resting_volts = faults.battery_v.unwrap_or(self.setup.battery_v);
    }

    pub fn follow_pulses(&mut self) {
        for (channel, angle) in (0..).zip(&mut self.servos) {
            *angle = self.hat.servo_angle(channel).unwrap_or(*angle);
        }
    }

    /// The steering servo's angle, positive to the right. The steering's bias is not in it.
    pub fn steer_deg(&self) -> f64 {
        self.servos[usize::from(protocol::STEERING)]
    }

    /// The head's pan to the right, and its tilt upward.
    pub fn head_deg(&self) -> [f64; 2] {
        [protocol::PAN, protocol::TILT].map(|channel| 0.0 - self.servos[usize::from(channel)])
    }

    /// Advances the car, and returns whether it moves or tries to. `also_touched` gives what else it would meet at a pose.
    pub fn step(&mut self, seconds: f64, also_touched: impl Fn(&Self, Pose2) -> Vec<String>) -> bool {
        let [left, right] = self.hat.duties().map(|duty| self.wheel_speed(duty));
        // With the wheels at odds the car goes nowhere. Otherwise the outer one sets the speed.
        let driven = (left.max(right).max(0.0) + left.min(right).min(0.0)) * (1.0 - self.setup.slip_percent / 100.0);
        let coasting = self.speed * (-seconds / self.setup.coast_s).exp();
        self.speed = if driven == 0.0 && coasting.abs() > CREEP { coasting } else { driven };
        if self.speed != 0.0 {
            self.travel(self.speed * seconds, also_touched);
        }
        self.speed != 0.0 || self.hat.duties() != [0.0; 2]
    }

    fn travel(&mut self, distance: f64, also_touched: impl Fn(&Self, Pose2) -> Vec<String>) {
        let steering = -(self.steer_deg() + self.setup.steering_bias_deg).to_radians();
        let pose = advance(self.pose, distance, steering, self.wheelbase);
        self.touching = [self.touched_at(pose), also_touched(self, pose)].concat();
        let touches = !self.touching.is_empty();
        self.mishaps.touched_wall |= touches;
        if touches || self.mishaps.crossed_cliff {
            self.speed = 0.0;
            return;
        }
        self.pose = pose;
        let wheels = Outline { front: self.wheelbase, rear: 0.0, ..self.chassis }.corners();
        self.mishaps.crossed_cliff = !wheels.iter().all(|&wheel| self.room.has_floor(pose.transform(wheel)));
    }

    fn touched_at(&self, pose: Pose2) -> Vec<String> {
        let corners = self.chassis.corners().map(|corner| pose.transform(corner).extend(0.0));
        let sides = [0, 1, 2, 3].map(|side| [corners[side], corners[(side + 1) % 4]]);
        self.room.touched_by(&sides).into_iter().map(String::from).collect()
    }

    fn wheel_speed(&self, duty: f64) -> f64 {
        let percent = (duty.abs() * 100.0).round();
        let speed = match percent {
            50.0.. => self.scale.speed((2.0 * (percent - 50.0)).max(1.0)),
            _ => self.scale.slowest * (duty.abs() - STALL_DUTY).max(0.0) / (0.5 - STALL_DUTY),
        };
        speed.copysign(duty)
    }

    /// The point so far to the left of the middle of the nose.
    fn nose(&self, left: f64) -> DVec2 {
        self.pose.transform(DVec2::new(self.chassis.front, left))
    }

    pub fn analog(&self, input: u8) -> u16 {
        match input {
            protocol::BATTERY => {
                let dip = if self.hat.duties() == [0.0; 2] { 0.0 } else { self.setup.battery_dip_v };
                ((self.resting_volts - dip) / BATTERY_VOLTS_PER_COUNT).round() as u16
            }
            0..=2 => {
                let under = self.nose((1.0 - f64::from(input)) * GRAYSCALE_SPACING);
                let reading = FLOOR_READING + (TAPE_READING - FLOOR_READING) * self.room.tape_at(under);
                if self.room.has_floor(under) { reading as u16 } else { VOID_READING }
            }
            _ => 0,
        }
    }

    /// The distance from the nose to the nearest surface in the beam that sends sound back.
    pub fn echo_distance(&self) -> Option<f64> {
        let nose = self.nose(0.0);
        let headings = (-HALF_BEAM..=HALF_BEAM).map(|degrees| self.pose.yaw + f64::from(degrees).to_radians());
        let hits = headings.filter_map(|heading| self.room.cast(nose, heading));
        let heard = hits.filter(|(_, slant)| slant.to_degrees() <= self.setup.max_echo_angle_deg);
        let nearest = heard.map(|(distance, _)| distance).min_by(f64::total_cmp)?;
        (nearest <= ECHO_RANGE.max).then(|| ECHO_RANGE.clamp(nearest))
    }
}
