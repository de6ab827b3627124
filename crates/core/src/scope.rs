//! The scope of a GO: which motions it allows, where, and how fast.

use std::collections::BTreeMap;

use crate::{Demand, Denial, JointSpeed, Switch};

/// What a GO allows. The default is everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Each name that the operator gave, with the switches that it stands for. With none, every switch is in scope.
    pub only: BTreeMap<String, Vec<Switch>>,
    /// The name of the fence that the gripper stays in. The planner holds each path to it.
    pub zone: Option<String>,
    pub max_speed: Option<JointSpeed>,
}

impl Scope {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn check(&self, demand: &Demand) -> Result<(), Denial> {
        let is_inside = |switch: &Switch| self.only.is_empty() || self.only.values().flatten().any(|it| it == switch);
        match demand.switches.iter().find(|switch| !is_inside(switch)) {
            Some(outside) => Err(Denial::OutOfScope(*outside)),
            None => self.check_speed(demand),
        }
    }

    pub(crate) fn check_speed(&self, demand: &Demand) -> Result<(), Denial> {
        match demand.speed.zip(self.max_speed) {
            Some((asked, max)) if asked > max => Err(Denial::TooFast(asked)),
            _ => Ok(()),
        }
    }

    /// What is left of it for a call that is approved by itself: the speed limit, raised to what the call asks for.
    pub(crate) fn for_approval_of(&self, demand: &Demand) -> Self {
        Self { max_speed: self.max_speed.and(self.max_speed.max(demand.speed)), ..Self::default() }
    }
}
