//! What excuses reins: it cannot act through a loop that does not run, or a bus that does not answer.

use std::time::Duration;

use reins::model::Time;
use reins::sim::Faults;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// The loop of this name does not run.
    Frozen(&'static str),
    /// A servo cannot be reached. One packet in twenty lost is no excuse.
    ArmBus,
    /// None can.
    WholeArmBus,
    /// A servo cannot follow.
    Joint,
    /// A servo is too hot, or overloaded.
    Alarm,
    Hat,
    Ultrasonic,
}

/// When each trouble last ended, or will.
#[derive(Default)]
pub struct Troubles(Vec<(Trouble, Time)>);

impl Troubles {
    pub fn end(&self, trouble: Trouble) -> Option<Time> {
        self.0.iter().find(|(known, _)| *known == trouble).map(|&(_, end)| end)
    }

    pub fn lasts(&self, trouble: Trouble, at: Time) -> bool {
        self.lately(&[trouble], at, Duration::ZERO)
    }

    pub fn lately(&self, troubles: &[Trouble], at: Time, within: Duration) -> bool {
        self.0.iter().any(|(trouble, end)| at < *end + within && troubles.contains(trouble))
    }

    pub fn freeze(&mut self, name: &'static str, until: Time) {
        let trouble = Trouble::Frozen(name);
        self.set(trouble, self.end(trouble).map_or(until, |end| end.max(until)));
    }

    pub fn thaw(&mut self, name: &'static str, now: Time) {
        self.set(Trouble::Frozen(name), now);
    }

    pub fn suffer(&mut self, now: Time, faults: &Faults) {
        let any = |lists: &[&Vec<_>]| lists.iter().any(|servos| !servos.is_empty());
        let unreached = any(&[&faults.servos_gone, &faults.servos_unpowered]);
        let none_reached = faults.bus_gone || faults.packets_lost_percent > 5.0;
        let present = [
            (Trouble::ArmBus, none_reached || unreached),
            (Trouble::WholeArmBus, none_reached),
            (Trouble::Joint, any(&[&faults.servos_blocked, &faults.servos_overheated])),
            (Trouble::Alarm, any(&[&faults.servos_hot, &faults.servos_overheated, &faults.servos_overloaded])),
            (Trouble::Hat, faults.i2c_gone || faults.i2c_lost_percent > 0.0 || faults.hat_stuck || faults.hat_restarts),
            (Trouble::Ultrasonic, faults.ultrasonic_dead || faults.ultrasonic_stuck),
        ];
        for (trouble, is_present) in present {
            if is_present {
                self.set(trouble, now + Duration::MAX);
            } else if self.lasts(trouble, now) {
                self.set(trouble, now);
            }
        }
    }

    fn set(&mut self, trouble: Trouble, end: Time) {
        self.0.retain(|(known, _)| *known != trouble);
        self.0.push((trouble, end));
    }
}
