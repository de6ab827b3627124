//! The switches that allow or forbid kinds of motion. The config locks some, and the operator sets the rest.

use std::collections::BTreeSet;

use crate::{Denial, Switch};

/// The position of every switch. One that has never been named is on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Switches {
    locked_on: BTreeSet<Switch>,
    locked_off: BTreeSet<Switch>,
    switched_off: BTreeSet<Switch>,
}

impl Switches {
    /// A switch that is in both lists is on.
    pub fn new(locked_on: &[Switch], locked_off: &[Switch]) -> Self {
        let locked_off = locked_off.iter().copied().filter(|switch| !locked_on.contains(switch)).collect();
        Self { locked_on: locked_on.iter().copied().collect(), locked_off, switched_off: BTreeSet::new() }
    }

    pub fn is_on(&self, switch: Switch) -> bool {
        !self.locked_off.contains(&switch) && !self.switched_off.contains(&switch)
    }

    /// Whether the operator cannot change it.
    pub fn is_locked(&self, switch: Switch) -> bool {
        self.locked_off.contains(&switch) || self.locked_on.contains(&switch)
    }

    /// The switches that the operator has turned off, whatever the config says.
    pub fn switched_off(&self) -> &BTreeSet<Switch> {
        &self.switched_off
    }

    pub fn check(&self, switches: &[Switch]) -> Result<(), Denial> {
        switches.iter().find(|switch| !self.is_on(**switch)).map_or(Ok(()), |off| Err(Denial::SwitchedOff(*off)))
    }

    pub(crate) fn set(&mut self, switch: Switch, on: bool) -> Result<(), Denial> {
        match on {
            false if self.locked_on.contains(&switch) => return Err(Denial::LockedOn(switch)),
            true if self.locked_off.contains(&switch) => return Err(Denial::LockedOff(switch)),
            false => self.switched_off.insert(switch),
            true => self.switched_off.remove(&switch),
        };
        Ok(())
    }
}
