//! What one servo says of itself. It includes the goal, so nothing is lost with a restart.

use reins_model::ServoHealth;

use super::bus::Block;
use super::register::{self, Register, alarm};

/// A gripper this many ticks short of its goal has met something: about 3 mm at the fingertips.
const MIN_SQUEEZE: i32 = 25;
/// The least load that counts as a squeeze, in thousandths of full drive. A jaw that merely sticks takes less.
const MIN_SQUEEZE_LOAD: i32 = 60;

/// One reading of a servo, in its own units.
#[derive(Clone, Copy, Debug, Default)]
pub struct Feedback {
    pub powered: bool,
    pub acceleration: i32,
    pub goal: i32,
    pub goal_speed: i32,
    pub torque_limit: i32,
    pub position: i32,
    pub speed: i32,
    pub load: i32,
    pub decivolts: i32,
    pub celsius: i32,
    pub alarms: u8,
}

impl Feedback {
    pub const REGISTERS: [Register; 2] = [register::TORQUE_ENABLE, register::STATUS];

    pub fn from_block(block: &Block) -> Self {
        Self {
            powered: block.get(register::TORQUE_ENABLE) != 0,
            acceleration: block.get(register::ACCELERATION),
            goal: block.get(register::GOAL_POSITION),
            goal_speed: block.get(register::GOAL_SPEED),
            torque_limit: block.get(register::TORQUE_LIMIT),
            position: block.get(register::POSITION),
            speed: block.get(register::SPEED),
            load: block.get(register::LOAD),
            decivolts: block.get(register::VOLTAGE),
            celsius: block.get(register::TEMPERATURE),
            alarms: block.alarms | block.get(register::STATUS) as u8,
        }
    }

    /// How far a powered servo's goal is from its position. At rest, this is what carries the load.
    pub fn offset(&self) -> i32 {
        if self.powered { self.goal - self.position } else { 0 }
    }

    /// Whether the gripper drives hard towards shut, which is towards fewer ticks. It may still be moving.
    pub fn presses(&self) -> bool {
        self.offset() <= -MIN_SQUEEZE && self.load.abs() >= MIN_SQUEEZE_LOAD
    }

    /// Why the position cannot be used, as the rest of a sentence about the servo.
    pub fn position_fault(&self) -> Option<String> {
        if self.alarms & alarm::ANGLE_SENSOR != 0 {
            return Some("reports a fault of its angle sensor".into());
        }
        // Goals are limited to one turn, so any goal would swing such a servo right round.
        let within_a_turn = (0..register::TICKS_PER_TURN).contains(&self.position);
        (!within_a_turn).then(|| format!("reads {} ticks because it counts turns; calibrate the arm", self.position))
    }

    pub fn health(&self, max_decivolts: i32) -> ServoHealth {
        ServoHealth {
            celsius: self.celsius.into(),
            volts: f64::from(self.decivolts) / 10.0,
            max_volts: f64::from(max_decivolts) / 10.0,
            powered: self.powered,
            load: f64::from(self.load) / 1000.0,
            overheated: self.alarms & alarm::HEAT != 0,
            overloaded: self.alarms & (alarm::OVERLOAD | alarm::CURRENT) != 0,
        }
    }
}
