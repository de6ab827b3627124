//! Keeps the pose estimate up with the odometry, and with the markers that the car has seen from where it stands.

use glam::DVec2;
use reins_config::Config;
use reins_model::{BaseState, Pose2, Time};

use super::{Anchor, Displacement, Ekf, Observation, arc_length, wrapped};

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
    /// The sum of the uncertainties of the ways between looks, up to the last.
    drift: f64,
    /// How often the odometry has begun anew.
    pub restarts: u32,
}

impl Localiser {
    pub fn new(config: &Config) -> Self {
        let ([x, y], yaw) = (config.room.start_m, config.room.start_yaw_deg.to_radians());
        let (estimate, located) = (Ekf::new(Pose2 { x, y, yaw }, &config.base), config.room.markers.is_empty());
        let (on_arrival, top_speed) = (located.then_some(estimate), config.base.top_speed);
        Self { estimate, located, on_arrival, seen_here: Vec::new(), last: None, top_speed, drift: 0.0, restarts: 0 }
    }

    pub fn estimate(&self) -> Option<Ekf> {
        self.located.then_some(self.estimate)
    }

    /// The pose, which before the first fix is from where the car began.
    pub fn pose(&self) -> Pose2 {
        self.estimate.pose()
    }

    /// How far the estimate may have slid in all, in metres. What was seen so much drift ago may be that far off.
    pub fn drift(&self) -> f64 {
        self.drift + self.since_last_look().uncertainty
    }

    pub fn since_last_look(&self) -> Displacement {
        self.estimate.since(Anchor::LastLook)
    }

    pub fn set_anchor(&mut self, anchor: Anchor) {
        if let Anchor::LastLook = anchor {
            self.drift = self.drift();
        }
        self.estimates().for_each(|estimate| estimate.set_anchor(anchor));
    }

    /// See [`Ekf::settle`].
    pub fn settle(&mut self) {
        self.estimates().for_each(Ekf::settle);
    }

    /// Corrects the estimate by the motion that the floor shows since the last look. Gives the shift in the room by
    /// which that has corrected the pose of the last look.
    pub fn see_floor(&mut self, moved: Pose2) -> Pose2 {
        let before = self.estimate.pose_at(Anchor::LastLook);
        self.estimates().for_each(|estimate| *estimate = estimate.moved_by(moved));
        self.estimate.pose_at(Anchor::LastLook).compose(before.inverse())
    }

    /// Takes in the odometry. Call it often enough that the way since the last call is one arc.
    pub fn follow(&mut self, now: Time, state: &BaseState) {
        let Some((then, last)) = self.last.replace((now, state.clone())) else { return };
        // A short push may begin and end between two calls.
        let stopped = state.pose_estimated && state.speed == 0.0 && (last.speed != 0.0 || state.pose != last.pose);
        // A base's first report replaces the reckoning that stood in for it.
        if state.pose_estimated != last.pose_estimated || (state.pose == last.pose && !stopped) {
            return;
        }
        let (from, to) = (last.pose, state.pose);
        let distance = arc_length(from, to);
        if distance > 0.25 + 3.0 * self.top_speed * (now - then).as_secs_f64() {
            self.restarts += 1;
        } else {
            let ahead = DVec2::from_angle(from.yaw).dot(to.position() - from.position());
            self.estimate.travel(distance.copysign(ahead), wrapped(to.yaw - from.yaw));
        }
        if stopped {
            self.estimate.coast(state.last_speed, state.steering);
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

    /// The estimate and the one on arrival, which must take in all but markers alike.
    fn estimates(&mut self) -> impl Iterator<Item = &mut Ekf> {
        self.on_arrival.iter_mut().chain([&mut self.estimate])
    }
}
