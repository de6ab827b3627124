//! Watches each servo by itself for heat, overload and too high a supply.

use reins_model::{ArmLimits, ArmState, ServoHealth};

/// How many bad readings in a row raise an alarm. A servo now and then reports one wild figure.
const READINGS_FOR_AN_ALARM: u32 = 3;

/// How many readings in a row each servo has been in distress, while the arm had torque.
#[derive(Default)]
pub struct ServoWatch(Vec<u32>);

/// A servo that must have no torque.
#[derive(Debug, PartialEq)]
pub struct Alarm {
    pub servo: usize,
    /// What is wrong with it, as a clause.
    pub reason: String,
    /// Whether it has only now been raised.
    pub is_new: bool,
}

impl ServoWatch {
    pub fn judge(&mut self, limits: &ArmLimits, arm: &ArmState) -> Vec<Alarm> {
        self.0.resize(arm.servos.len(), 0);
        let judge = |(servo, (readings, health)): (usize, (&mut u32, _))| {
            let reason = distress(limits, servo, health).filter(|_| arm.torque);
            *readings = if reason.is_some() { readings.saturating_add(1) } else { 0 };
            let alarm = Alarm { servo, reason: reason?, is_new: *readings == READINGS_FOR_AN_ALARM };
            (*readings >= READINGS_FOR_AN_ALARM).then_some(alarm)
        };
        self.0.iter_mut().zip(&arm.servos).enumerate().filter_map(judge).collect()
    }

    /// Whether an alarm may be about to be raised.
    pub fn is_suspicious(&self) -> bool {
        self.0.iter().any(|readings| (1..READINGS_FOR_AN_ALARM).contains(readings))
    }
}

/// Why torque must stay off, as a clause.
pub fn servo_alarm(limits: &ArmLimits, arm: &ArmState) -> Option<String> {
    arm.servos.iter().enumerate().find_map(|(servo, health)| distress(limits, servo, health))
}

/// What is wrong with a servo, if anything. A low supply harms nothing, and a weak one dips whenever the arm works.
fn distress(limits: &ArmLimits, servo: usize, health: &ServoHealth) -> Option<String> {
    let (name, ServoHealth { celsius, volts, max_volts, .. }) = (limits.servo_name(servo), *health);
    if volts > max_volts {
        Some(format!("{name} gets {volts} V, but is made for at most {max_volts} V, so the supply is the wrong one"))
    } else if health.overheated || celsius >= limits.max_temperature {
        Some(format!("{name} is too hot, at {celsius} °C"))
    } else {
        health.overloaded.then(|| format!("{name} is overloaded"))
    }
}
