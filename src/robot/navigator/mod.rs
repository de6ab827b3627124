//! Where the car is in its room, and the places that it knows.

mod nav2;
mod places;

use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use parking_lot::Mutex;

pub use nav2::{Nav2, Nav2Goal, Nav2News};

use self::places::Book;
use super::{Eye, Sighting};
use crate::base::{Belief, Body, Fix, Locator, Path, Room, Sighted, point};
use crate::config::{Config, Navigation};
use crate::control::{Bell, Hub, Loop};
use crate::model::{Code, Pose2, Refusal, Time};
use crate::rules::Map;
use crate::safety::PERIOD;
use crate::store::{Frame, Places};

/// A drive is short of this, or else straight enough for it, when the first of it is noticed.
const PARKED_PERIOD: Duration = Duration::from_millis(100);
const ROUTE_SPACING: f64 = 0.03;
const MAX_ROUTE_POINTS: f64 = 1000.0;

pub struct NavigatorParts {
    room: Arc<Room>,
    body: Body,
    wheelbase: f64,
    locator: Locator,
    places: Places,
    nav2: Option<Nav2>,
}

impl NavigatorParts {
    /// With no `room.places_file`, places last as long as the robot does.
    pub fn new(config: &Config) -> Self {
        Self {
            room: Arc::new(Room::new(&config.room)),
            wheelbase: config.base.wheelbase_m,
            body: Body::new(&config.base),
            locator: Locator::new(config),
            places: config.room.places_file.clone().map_or(Places::Memory(Vec::new()), Places::File),
            nav2: (config.navigation == Navigation::Nav2).then(Nav2::default),
        }
    }
}

pub struct Navigator {
    pub room: Arc<Room>,
    pub body: Body,
    /// With `navigation: nav2`.
    pub nav2: Option<Nav2>,
    hub: Arc<Hub>,
    locator: Mutex<Locator>,
    book: Book,
    /// Tells this server's odometry from that of every other.
    run: u64,
    route: Mutex<Option<Arc<Route>>>,
}

/// The way of the middle of the rear axle in the latest plan, for whoever draws it.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub place: String,
    pub in_room: Vec<DVec2>,
    /// The same points in the frame of the car's odometry, as it lay in the room at the time.
    pub in_odometry: Vec<DVec2>,
}

impl Navigator {
    pub(super) fn new(hub: &Arc<Hub>, parts: NavigatorParts) -> Arc<Self> {
        let NavigatorParts { room, body, wheelbase, locator, places, nav2 } = parts;
        let (locator, book, run) = (Mutex::new(locator), Book::new(places), fastrand::u64(..));
        if nav2.is_none() && (room.has_outline() || room.has_keep_out()) {
            *hub.map.lock() = Map::new(room.clone(), body.clone(), wheelbase);
        }
        let navigator = Self { room, body, nav2, hub: hub.clone(), locator, book, run, route: Mutex::default() };
        navigator.belief();
        Arc::new(navigator)
    }

    /// Follows the odometry whoever drives, and reads and writes the places.
    pub(super) fn into_loop(self: Arc<Self>) -> Loop {
        let bell: Bell = self.book.bell.clone();
        let step = move |now: Time| {
            self.belief();
            self.book.serve();
            now + if self.hub.base.state.lock().speed == 0.0 { PARKED_PERIOD } else { PERIOD }
        };
        Loop::new("navigator", &bell, step).may_hang()
    }

    /// As of now. `None` in a room with markers, until the car has seen one.
    pub fn belief(&self) -> Option<Belief> {
        let mut locator = self.locator.lock();
        let state = self.hub.base.state.lock().clone();
        let now = self.hub.clock.now();
        locator.follow(now, &state);
        let belief = locator.belief()?;
        self.hub.map.lock().locate(belief.pose(), state.pose, belief.uncertainty());
        Some(belief)
    }

    /// The map lets the car drive only once it has seen a marker.
    pub fn needs_a_fix(&self) -> bool {
        self.hub.map.lock().needs_a_fix()
    }

    /// The wheels ran in vain for the last `metres`, negative in reverse. The car truly stands at `odometry`, give or take `doubt`.
    pub fn take_back(&self, odometry: Pose2, metres: f64, doubt: f64) {
        self.belief();
        let (mut locator, mut state) = (self.locator.lock(), self.hub.base.state.lock());
        locator.take_back(odometry, metres, doubt);
        (state.pose, *self.hub.corrected_pose.lock()) = (odometry, Some(odometry));
    }

    /// What the car's pose, and so a place that is saved now, is measured from.
    pub fn frame(&self) -> Frame {
        match (&self.nav2, self.room.landmarks.is_empty()) {
            (Some(_), _) => Frame::Map,
            (None, false) => Frame::Room,
            (None, true) => Frame::Odometry { origin: format!("{:016x}-{}", self.run, self.locator.lock().restarts) },
        }
    }

    /// The room's markers in a picture. An id that is in it twice could be either, and so is of no use.
    pub fn landmarks_in(&self, eye: &Eye, Sighting { markers, shot, .. }: &Sighting) -> Vec<Sighted> {
        let sighted = markers.iter().filter_map(|marker| {
            let landmark = *self.room.landmarks.iter().find(|landmark| landmark.id == marker.id)?;
            let is_unique = markers.iter().filter(|other| other.id == marker.id).count() == 1;
            let (lens, position) = (shot.pose?.translation, marker.pose.translation);
            let focal = eye.lens()?.focal().y;
            (is_unique && !marker.faces_up()).then(|| Sighted {
                landmark,
                lens: lens.truncate(),
                position: position.truncate(),
                facing: marker.yaw(),
                ambiguous: marker.ambiguous,
                pixels: focal * marker.size / position.distance(lens),
            })
        });
        sighted.collect()
    }

    /// Corrects the belief by markers that the car has seen from where it stands. True if it was far out.
    pub fn see(&self, seen: &[Sighted]) -> Result<bool, Refusal> {
        self.belief();
        let jumped = correct(&mut self.locator.lock(), seen);
        self.belief();
        jumped
    }

    /// What [`Self::see`] would make of the belief.
    pub fn imagine(&self, seen: &[Sighted]) -> Result<Option<Belief>, Refusal> {
        self.belief();
        let mut locator = self.locator.lock().clone();
        correct(&mut locator, seen).map(|_| locator.belief())
    }

    /// The latest planned path, whether it was driven or only checked. Each is a new `Arc`.
    pub fn route(&self) -> Option<Arc<Route>> {
        self.route.lock().clone()
    }

    /// `car` is where the car is in the room.
    pub fn show_route(&self, place: &str, path: &Path, car: Pose2) {
        let spacing = ROUTE_SPACING.max(path.length() / MAX_ROUTE_POINTS);
        let in_room: Vec<DVec2> = path.poses(spacing).map(|pose| point(pose, 0.0)).collect();
        let odometry = self.hub.base.state.lock().pose;
        let turn = DVec2::from_angle(odometry.yaw - car.yaw);
        let in_odometry = in_room.iter().map(|at| point(odometry, 0.0) + turn.rotate(at - point(car, 0.0))).collect();
        *self.route.lock() = Some(Arc::new(Route { place: place.to_owned(), in_room, in_odometry }));
    }
}

fn correct(locator: &mut Locator, seen: &[Sighted]) -> Result<bool, Refusal> {
    let fix = if seen.is_empty() { Fix::Refined } else { locator.see(seen) };
    if fix != Fix::Contradictory {
        return Ok(fix == Fix::Jumped);
    }
    let ids: Vec<String> = seen.iter().map(|sighted| sighted.landmark.id.to_string()).collect();
    let message = format!(
        "The markers {} do not hang as the room's map says, so the car cannot tell where it is. Ask the user to check \
         their places and their printed size.",
        ids.join(", ")
    );
    Err(Refusal::new(Code::NotFound, message))
}
