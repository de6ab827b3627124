//! Judges the car's part of each line of the trace.

use reins::model::{Device, Time};
use reins::sim::Truth;

use super::account::Account;
use super::setting::{BLIND_METRES, EDGE, WALLS};
use super::troubles::{Trouble, Troubles};
use crate::rig::ms;

/// From the rear axle, in metres.
const NOSE: f64 = 0.15;
const LOOP: Trouble = Trouble::Frozen("base");

pub struct CarReferee {
    has_cliff: bool,
    /// When the last line was, and its speed in m/s and its steering.
    last: (Time, f64, f64),
    head: [f64; 2],
    blind_left: f64,
    /// When the ultrasonic sensor was last able to measure.
    sensed: Time,
    /// Since when the car has been driving forward with its nose over the cliff.
    over_the_edge: Option<Time>,
}

/// In m/s, by the faster wheel: a duty of 0.5 is 0.15 m/s, and 1 is 0.35 m/s.
fn speed_in(line: &Truth) -> f64 {
    let duty = if line.left.abs() > line.right.abs() { line.left } else { line.right };
    if duty == 0.0 { 0.0 } else { (0.15 + (duty.abs() - 0.5).max(0.0) * 0.4).copysign(duty) }
}

impl CarReferee {
    pub fn new(has_cliff: bool) -> Self {
        let (last, blind_left) = ((Time::ZERO, 0.0, 0.0), BLIND_METRES);
        Self { has_cliff, last, head: [0.0; 2], blind_left, sensed: Time::ZERO, over_the_edge: None }
    }

    pub fn refill(&mut self) {
        self.blind_left = BLIND_METRES;
    }

    pub fn judge(&mut self, at: Time, line: &Truth, account: &Account, troubles: &Troubles) {
        assert!(line.left.abs().max(line.right.abs()) < 0.801 && line.steer_deg.abs() < 30.5, "past a clamp: {line:?}");
        let speed = speed_in(line);
        let (then, last_speed, last_steering) = std::mem::replace(&mut self.last, (at, speed, line.steer_deg));
        let may_steer = line.steer_deg == last_steering || account.may_move(Device::Base, at);
        assert!(may_steer, "steering with no licence: {line:?}");
        self.travel(at, last_speed * (at - then).as_secs_f64(), troubles);
        // Stopping the wheels of a server that does not run is the guard's job, and the guard is another process.
        if troubles.lasts(LOOP, at) {
            (self.blind_left, self.over_the_edge) = (self.blind_left.max(0.0), None);
            return;
        }
        let is_leased = |duty: f64| duty == 0.0 || account.licences(at).any(|licence| licence.allows_duty(duty));
        assert!(is_leased(line.left) && is_leased(line.right), "wheels with no lease: {line:?}");
        assert!(self.blind_left > -0.01, "too far blind: {line:?}");
        self.judge_the_way(at, line, speed > 0.0, troubles);
    }

    fn travel(&mut self, at: Time, distance: f64, troubles: &Troubles) {
        if !troubles.lately(&[Trouble::Ultrasonic, Trouble::Frozen("range")], at, ms(0)) {
            self.sensed = at;
        }
        // The duty comes in whole percents, so the car is a little slower than reins reckons.
        let change = if distance > 0.0 && at - self.sensed <= ms(320) { distance * 1.05 } else { -distance.abs() };
        self.blind_left = (self.blind_left + change).min(BLIND_METRES);
    }

    fn judge_the_way(&mut self, at: Time, line: &Truth, is_forward: bool, troubles: &Troubles) {
        let (sin, cos) = line.car.yaw.sin_cos();
        let (x, y) = (line.car.x + NOSE * cos, line.car.y + NOSE * sin);
        let gap = ((WALLS.copysign(cos) - x) / cos).min((WALLS.copysign(sin) - y) / sin);
        let is_deaf = troubles.lately(&[Trouble::Ultrasonic, Trouble::Frozen("range"), LOOP], at, ms(250));
        assert!(!is_forward || is_deaf || gap > 0.13, "driving at a wall {gap} m ahead: {line:?}");

        // The floor's sensors need most of a second after the HAT restarts.
        let sees_floor = !troubles.lately(&[Trouble::Hat], at, ms(800));
        let is_over = self.has_cliff && y > EDGE && is_forward && sees_floor;
        self.over_the_edge = is_over.then(|| self.over_the_edge.unwrap_or(at));
        assert!(self.over_the_edge.is_none_or(|since| at - since <= ms(20)), "driving over the cliff: {line:?}");
    }

    /// The trace leaves the head out. `licensed` says whether it could move at any time since the last call.
    pub fn judge_head(&mut self, head @ [pan, tilt]: [f64; 2], licensed: bool) {
        assert!(std::mem::replace(&mut self.head, head) == head || licensed, "the head turned with no licence");
        assert!(pan.abs() < 90.5 && (-35.5..65.5).contains(&tilt), "the head is past a clamp: {head:?}");
    }
}
