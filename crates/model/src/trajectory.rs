//! A trajectory that someone else planned, as it was sent.

use super::Joints;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JointTrajectory {
    /// The joints, in the order of each point's lists.
    pub names: Vec<String>,
    pub points: Vec<Waypoint>,
    pub tolerances: Tolerances,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    /// The time from the trajectory's start.
    pub seconds: f64,
    pub positions: Joints,
    pub velocities: Option<Joints>,
    pub accelerations: Option<Joints>,
}

impl Waypoint {
    /// The most points that one trajectory may have.
    pub const MAX_LEN: usize = 100_000;

    /// Makes one from the lists of a ROS `JointTrajectoryPoint`. An empty list counts as not given.
    pub fn new(seconds: f64, positions: &[f64], velocities: &[f64], accelerations: &[f64]) -> Self {
        // A list that is cut short might fit the arm. An empty one never does.
        let whole = |list: &[f64]| list.iter().copied().filter(|_| list.len() <= Joints::MAX_LEN).collect();
        let given = |list: &[f64]| (!list.is_empty()).then(|| whole(list));
        let [velocities, accelerations] = [velocities, accelerations].map(given);
        Self { seconds, positions: whole(positions), velocities, accelerations }
    }

    /// The lists that are given, by name.
    pub fn lists(&self) -> impl Iterator<Item = (&'static str, &Joints)> {
        let velocities = self.velocities.iter().map(|list| ("velocities", list));
        let accelerations = self.accelerations.iter().map(|list| ("accelerations", list));
        [("positions", &self.positions)].into_iter().chain(velocities).chain(accelerations)
    }
}

/// What the sender demands of the arm's tracking. It adds to the arm's own watch, and never loosens that.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tolerances {
    pub path: Vec<Tolerance>,
    pub goal: Vec<Tolerance>,
    /// How long after the last point the arm has to meet `goal`. 0 is the default.
    pub goal_seconds: f64,
}

/// How far one joint may be off. As in ROS, 0 and -1 demand nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Tolerance {
    pub joint: String,
    pub position: f64,
    pub velocity: f64,
}
