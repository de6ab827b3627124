//! What the control loops owe their devices when motion must end. A duty stays until the device confirms it.

use crate::Epoch;

/// What a stop does to the arm once it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Torque {
    Keep,
    /// It sinks slowly, and goes limp if it rests low.
    Lower,
    /// It goes limp at once.
    Release,
}

/// The gate's order to the loops: be still as of `epoch`, lower the arm as of `lower`, and be limp as of `release`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StopRequest {
    pub epoch: Epoch,
    /// `None` again after a reset, which moves nothing.
    pub lower: Option<Epoch>,
    pub release: Epoch,
}

/// Whether the car's loop owes a brake.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BrakeDuty {
    obeyed: Epoch,
    owed: bool,
}

impl BrakeDuty {
    /// Wheels with no lease are braked if they may be turning, and in each new epoch whatever is believed of them.
    pub fn review(&mut self, order: StopRequest, leased: bool, may_turn: bool) {
        self.owed |= !leased && (may_turn || order.epoch > self.obeyed);
        self.obeyed = order.epoch;
    }

    pub fn is_owed(&self) -> bool {
        self.owed
    }

    pub fn confirm(&mut self) {
        self.owed = false;
    }
}

/// What the arm's loop knows of its arm.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArmCondition {
    /// A motion has just been cut short.
    pub interrupted: bool,
    /// reins can turn its torque off, and read that back.
    pub has_torque_switch: bool,
    /// The last reading showed no torque, and nothing has been written since.
    pub known_limp: bool,
}

/// Whether the arm's loop owes a hold, or torque off.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArmDuty {
    obeyed: Epoch,
    pub hold: bool,
    pub release: bool,
}

impl ArmDuty {
    /// Takes on what is new in the order, and says whether the arm must begin to sink.
    #[must_use]
    pub fn review(&mut self, order: StopRequest, arm: ArmCondition) -> bool {
        let lowers = order.lower.is_some_and(|epoch| epoch > self.obeyed);
        let sinks = lowers && !arm.known_limp;
        // With no torque to read back as off, only a hold can confirm that even an idle arm stands still.
        let unconfirmed = order.epoch > self.obeyed && !arm.has_torque_switch;
        self.hold |= arm.interrupted || unconfirmed || sinks;
        self.release |= order.release > self.obeyed || (lowers && arm.known_limp);
        self.obeyed = order.epoch;
        sinks
    }

    pub fn is_owed(&self) -> bool {
        self.hold || self.release
    }
}
