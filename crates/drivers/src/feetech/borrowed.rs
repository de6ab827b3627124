//! The settings in a servo's RAM that reins changes, and puts back for the next program. LeRobot
//! writes neither the goal speed nor the torque limit, so it would run with whatever it finds there.

use super::register::{self, Register};
use super::{Bus, Feedback, Priority, Servo};
use crate::DeviceError;

/// The acceleration that reins sets: nearly the highest, since the trajectory is what limits acceleration. LeRobot's is
/// 254, so this one also marks a servo whose settings are still those of reins.
pub const ACCELERATION: i32 = 253;
/// The registers to put back. The mark goes last.
const REGISTERS: [Register; 3] = [register::GOAL_SPEED, register::TORQUE_LIMIT, register::ACCELERATION];

/// Each servo's settings as they were found, in the order of [`REGISTERS`].
pub struct Borrowed {
    found: [[i32; 3]; 6],
    changed: [bool; 6],
}

impl Borrowed {
    /// Starts from the settings of power-up, which stand in for what a killed server had found.
    pub fn new(max_torques: [i32; 6]) -> Self {
        Self { found: max_torques.map(|max_torque| [0, max_torque, 0]), changed: [false; 6] }
    }

    pub fn note(&mut self, servo: Servo, feedback: &Feedback) {
        self.changed[servo.index()] = feedback.acceleration == ACCELERATION;
        if !self.changed[servo.index()] {
            self.found[servo.index()] = [feedback.goal_speed, feedback.torque_limit, feedback.acceleration];
        }
    }

    /// The torque limit that the servo was found with.
    pub fn torque_limit(&self, servo: Servo) -> i32 {
        self.found[servo.index()][1]
    }

    pub fn is_any(&self) -> bool {
        self.changed.contains(&true)
    }

    /// Marks these servos as changed by reins. Call it before any other setting is changed.
    pub fn mark(&mut self, bus: &mut Bus, servos: &[Servo]) -> Result<(), DeviceError> {
        let unmarked = servos.iter().filter(|servo| !self.changed[servo.index()]);
        let marks: Vec<_> = unmarked.map(|&servo| (servo, ACCELERATION)).collect();
        servos.iter().for_each(|servo| self.changed[servo.index()] = true);
        bus.write_confirmed(register::ACCELERATION, &marks, Priority::Routine)
    }

    /// Records that a servo is sent the mark along with a goal.
    pub fn note_goal(&mut self, servo: Servo) {
        self.changed[servo.index()] = true;
    }

    /// Puts the settings back. None of them turns torque on. A servo that is gone does not keep the others from it.
    pub fn restore(&mut self, bus: &mut Bus, servos: &[Servo]) -> Result<(), DeviceError> {
        let changed: Vec<Servo> = servos.iter().copied().filter(|servo| self.changed[servo.index()]).collect();
        let mut all_written = Ok(());
        for (index, register) in REGISTERS.into_iter().enumerate() {
            let values: Vec<_> = changed.iter().map(|&servo| (servo, self.found[servo.index()][index])).collect();
            all_written = all_written.and(bus.write_confirmed(register, &values, Priority::MakingSafe));
        }
        all_written.inspect(|()| changed.iter().for_each(|servo| self.changed[servo.index()] = false))
    }
}
