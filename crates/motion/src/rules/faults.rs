//! What is wrong with the robot now, for whoever shows it.

use reins_model::{Limits, State};

use super::servo_alarm;

/// The robot's present faults, each as a clause.
pub struct Faults {
    /// Devices that do not answer.
    pub silences: Vec<String>,
    /// Why the arm must stay without torque.
    pub alarm: Option<String>,
    /// Why the car does not drive.
    pub flat_battery: Option<String>,
    /// Faults that leave the robot able to move.
    pub others: Vec<String>,
}

impl Faults {
    pub fn of(limits: &Limits, state: &State) -> Self {
        let (arm, base) = (state.arm.as_ref(), state.base.as_ref());
        let (arm_fault, base_fault) = (arm.and_then(|arm| arm.fault.clone()), base.and_then(|base| base.fault.clone()));
        let ranging = base.and_then(|base| base.range_fault()).map(str::to_owned);
        Self {
            silences: [arm_fault, base_fault, state.arm_silence.clone()].into_iter().flatten().collect(),
            alarm: limits.arm.as_ref().zip(arm).and_then(|(limits, arm)| servo_alarm(limits, arm)),
            flat_battery: base
                .and_then(|base| base.battery.filter(|battery| battery.flat && base.fault.is_none()))
                .map(|_| "the battery is flat, or switched off".to_owned()),
            others: ranging.into_iter().chain(state.log_fault.clone()).collect(),
        }
    }

    pub fn all(self) -> Vec<String> {
        self.silences.into_iter().chain(self.alarm).chain(self.flat_battery).chain(self.others).collect()
    }
}
