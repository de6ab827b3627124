//! Keeps the pose estimate up with the odometry, and with the markers that the car has seen from where it stands.

use glam::DVec2;
use reins_config::Config;
use reins_model::{BaseState, Pose2, Time};

use super::{Ekf, Observation, arc_length, point, wrapped};

/// What a look at the markers did to the estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fix {
    Refined,
    /// The car is not where it was estimated to be: it was carried, or its wheels spun.
    Jumped,
    /// The markers fit no pose at all.
    Contradictory,
}

#[derive(Clone)]
pub struct Localiser {
    estimate: Ekf,
    /// Whether the pose is known. In a room with markers, it is not until one has been seen.
    located: bool,
    /// The estimate as the car came to stand, if it had one. Looks from one spot share their errors, so
    /// they are applied to this together, and looking again makes the car no surer than it should be.
    on_arrival: Option<Ekf>,
    seen_here: Vec<Observation>,
    last: Option<(Time, BaseState)>,
    top_speed: f64,
    /// How often the odometry has begun anew.
    pub restarts: u32,
}

impl Localiser {
    pub fn new(config: &Config) -> Self {
        let ([x, y], yaw) = (config.room.start_m, config.room.start_yaw_deg.to_radians());
        let (estimate, located) = (Ekf::new(Pose2 { x, y, yaw }, &config.base), config.room.markers.is_empty());
        let (on_arrival, top_speed) = (located.then_some(estimate), config.base.top_speed);
        Self { estimate, located, on_arrival, seen_here: Vec::new(), last: None, top_speed, restarts: 0 }
    }

    pub fn estimate(&self) -> Option<Ekf> {
        self.located.then_some(self.estimate)
    }

    /// Takes in the odometry. Call it often enough that the way since the last call is one arc.
    pub fn follow(&mut self, now: Time, state: &BaseState) {
        let Some((then, last)) = self.last.replace((now, state.clone())) else { return };
        let stopped = state.pose_estimated && state.speed == 0.0 && last.speed != 0.0;
        // A base's first report replaces the reckoning that stood in for it.
        if state.pose_estimated != last.pose_estimated || (state.pose == last.pose && !stopped) {
            return;
        }
        let (from, to) = (last.pose, state.pose);
        let distance = arc_length(from, to);
        if distance > 0.25 + 3.0 * self.top_speed * (now - then).as_secs_f64() {
            self.restarts += 1;
        } else {
            let ahead = DVec2::from_angle(from.yaw).dot(point(to, 0.0) - point(from, 0.0));
            self.estimate.travel(distance.copysign(ahead), wrapped(to.yaw - from.yaw));
        }
        if stopped {
            self.estimate.coast(last.speed, last.steering);
        }
        // Encoders jitter while the car stands.
        if state.pose_estimated || distance > 1e-3 || self.seen_here.is_empty() {
            self.on_arrival = self.estimate();
            self.seen_here.clear();
        }
    }

    /// Undoes the last `metres` of odometry, which now reads `odometry` again.
    pub fn take_back(&mut self, odometry: Pose2, metres: f64, uncertainty: f64) {
        let Some((_, last)) = &mut self.last else { return };
        self.estimate.travel(-metres, wrapped(odometry.yaw - std::mem::replace(&mut last.pose, odometry).yaw));
        self.estimate.widen(uncertainty);
        self.on_arrival = self.estimate();
    }

    /// Corrects the estimate by markers. `seen` is not empty, and has no marker twice.
    pub fn see(&mut self, seen: &[Observation]) -> Fix {
        let is_new = |old: &&Observation| seen.iter().all(|new| new.landmark.id != old.landmark.id);
        let all: Vec<Observation> = self.seen_here.iter().filter(is_new).chain(seen).copied().collect();
        let unmoved = !self.located || self.estimate.corrected(seen).is_some();
        let refined = match self.on_arrival {
            _ if !unmoved => None,
            Some(estimate) => estimate.corrected(&all),
            None => self.estimate.relocated(&all),
        };
        if let Some(estimate) = refined {
            (self.estimate, self.located, self.seen_here) = (estimate, true, all);
            return Fix::Refined;
        }
        let Some(estimate) = self.estimate.relocated(seen) else { return Fix::Contradictory };
        (self.estimate, self.located, self.on_arrival, self.seen_here) = (estimate, true, None, seen.to_vec());
        Fix::Jumped
    }
}
