//! Where the car is in its room, and the places that it knows.

mod memory;
mod nav2_link;
mod places;

use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use parking_lot::Mutex;

pub use memory::{MarkerSighting, UnfinishedTrip};
pub use nav2_link::{Nav2, Nav2Goal, Nav2News};

use self::memory::Memory;
use self::places::PlaceStore;
use super::{Camera, MarkerDetections};
use crate::base::{Ekf, Fix, Footprint, Localiser, Observation, Path, Room, arc_length};
use crate::config::{Config, Navigation};
use crate::control::{Loop, Notify, SharedScene, SharedState};
use crate::model::{BaseState, Code, Limits, Pose2, Refusal, Time};
use crate::rules::Map;
use crate::safety::PERIOD;
use crate::store::{FrameId, Places};

/// How often a parked car's odometry is read. A drive is short of this, or else straight enough for it, when the first
/// of it is noticed.
const PARKED_PERIOD: Duration = Duration::from_millis(100);
/// A car whose motors were cut gets at least this long to roll to a stand.
const SETTLING: Duration = Duration::from_millis(600);
/// Odometry that changes by less than this, in metres, only jitters.
const JITTER: f64 = 0.003;
const ROUTE_SPACING: f64 = 0.03;
const MAX_ROUTE_POINTS: f64 = 1000.0;

pub struct NavigatorParts {
    room: Arc<Room>,
    body: Footprint,
    wheelbase: f64,
    localiser: Localiser,
    places: Places,
    nav2: Option<Nav2>,
}

impl NavigatorParts {
    /// Reads the parts from the config. With no `room.places_file`, places last as long as the robot does.
    pub fn new(config: &Config, limits: &Limits) -> Self {
        Self {
            room: Arc::new(Room::new(&config.room)),
            wheelbase: config.base.wheelbase_m,
            body: Footprint::new(&config.base.limits(), limits.arm.as_ref().and_then(|arm| arm.mount.as_ref())),
            localiser: Localiser::new(config),
            places: config.room.places_file.clone().map_or(Places::Memory(Vec::new()), Places::File),
            nav2: (config.navigation == Navigation::Nav2).then(Nav2::default),
        }
    }
}

pub struct Navigator {
    pub room: Arc<Room>,
    pub body: Footprint,
    /// The link to Nav2, with `navigation: nav2`.
    pub nav2: Option<Nav2>,
    shared: Arc<SharedState>,
    localiser: Mutex<Localiser>,
    memory: Mutex<Memory>,
    /// When the car will have rolled to a stand, and its odometry when it last moved.
    rest: Mutex<(Time, Pose2)>,
    /// The scene of an arm that rides on the car.
    carried_scene: Option<SharedScene>,
    place_store: PlaceStore,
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
    pub(super) fn new(
        shared: &Arc<SharedState>,
        parts: NavigatorParts,
        carried_scene: Option<SharedScene>,
    ) -> Arc<Self> {
        let NavigatorParts { room, body, wheelbase, localiser, places, nav2 } = parts;
        let (localiser, place_store, run) = (Mutex::new(localiser), PlaceStore::new(places), fastrand::u64(..));
        if nav2.is_none() && (room.has_outline() || room.has_keep_out()) {
            *shared.map.lock() = Map::new(room.clone(), body.clone(), wheelbase);
        }
        let (shared, (memory, rest, route)) = (shared.clone(), Default::default());
        let navigator =
            Self { room, body, nav2, shared, localiser, memory, rest, carried_scene, place_store, run, route };
        navigator.estimate();
        Arc::new(navigator)
    }

    /// Follows the odometry whoever drives, and reads and writes the places.
    pub(super) fn into_loop(self: Arc<Self>) -> Loop {
        let notify: Notify = self.place_store.notify.clone();
        let step = move |now: Time| {
            self.estimate();
            self.place_store.serve();
            now + if self.shared.base.state.lock().speed == 0.0 { PARKED_PERIOD } else { PERIOD }
        };
        Loop::new("navigator", &notify, step).may_hang()
    }

    /// The estimate of the car's pose as of now. `None` in a room with markers, until the car has seen one.
    pub fn estimate(&self) -> Option<Ekf> {
        let mut localiser = self.localiser.lock();
        let state = self.shared.base.state.lock().clone();
        let now = self.shared.clock.now();
        localiser.follow(now, &state);
        self.note_travel(now, &state, localiser.estimate().map_or(0.0, |it| it.settling_seconds()));
        let estimate = localiser.estimate()?;
        self.shared.map.lock().locate(estimate.pose(), state.pose, estimate.uncertainty());
        Some(estimate)
    }

    /// How long the car may yet roll.
    pub fn time_to_rest(&self) -> Duration {
        self.estimate();
        self.rest.lock().0 - self.shared.clock.now()
    }

    /// What an arm on the car has seen is forgotten until the car has come to rest, for it no longer lies there.
    fn note_travel(&self, now: Time, state: &BaseState, settling_seconds: f64) {
        let mut rest = self.rest.lock();
        if state.speed != 0.0 || arc_length(rest.1, state.pose) > JITTER {
            *rest = (now + SETTLING.max(Duration::try_from_secs_f64(settling_seconds).unwrap_or_default()), state.pose);
        }
        if let Some(scene) = self.carried_scene.as_ref().filter(|it| now < rest.0 && !it.current().objects().is_empty())
        {
            scene.update(|scene| scene.set_objects(Vec::new()));
        }
    }

    /// Whether the map keeps the car from driving until it has seen a marker.
    pub fn needs_a_fix(&self) -> bool {
        self.shared.map.lock().needs_a_fix()
    }

    /// Takes back the last `metres`, negative in reverse, in which the wheels ran in vain. The car truly stands at
    /// `odometry`, give or take `uncertainty`.
    pub fn take_back(&self, odometry: Pose2, metres: f64, uncertainty: f64) {
        self.estimate();
        let (mut localiser, mut state) = (self.localiser.lock(), self.shared.base.state.lock());
        localiser.take_back(odometry, metres, uncertainty);
        (state.pose, *self.shared.corrected_pose.lock()) = (odometry, Some(odometry));
    }

    /// What the car's pose, and so a place that is saved now, is measured from.
    pub fn frame(&self) -> FrameId {
        match (&self.nav2, self.room.landmarks.is_empty()) {
            (Some(_), _) => FrameId::Map,
            (None, false) => FrameId::Room,
            (None, true) => {
                FrameId::Odometry { origin: format!("{:016x}-{}", self.run, self.localiser.lock().restarts) }
            }
        }
    }

    /// The room's markers in a picture. An id that is in it twice could be either, and so is of no use.
    pub fn landmarks_in(
        &self,
        camera: &Camera,
        MarkerDetections { markers, frame, .. }: &MarkerDetections,
    ) -> Vec<Observation> {
        let observed = markers.iter().filter_map(|marker| {
            let landmark = *self.room.landmarks.iter().find(|landmark| landmark.id == marker.id)?;
            let is_unique = markers.iter().filter(|other| other.id == marker.id).count() == 1;
            let (lens, position) = (frame.pose?.translation, marker.pose.translation);
            let focal = camera.lens()?.focal().y;
            (is_unique && !marker.faces_up()).then(|| Observation {
                landmark,
                lens: lens.truncate(),
                position: position.truncate(),
                facing: marker.yaw(),
                ambiguous: marker.ambiguous,
                pixels: focal * marker.size / position.distance(lens),
            })
        });
        observed.collect()
    }

    /// Corrects the estimate by markers that the car has seen from where it stands. True if it was far out.
    pub fn see(&self, seen: &[Observation]) -> Result<bool, Refusal> {
        let was_lost = self.estimate().is_none();
        let jumped = correct(&mut self.localiser.lock(), seen);
        if self.estimate().is_some() && (was_lost || jumped == Ok(true)) {
            self.memory.lock().forget_places();
        }
        jumped
    }

    /// What [`Self::see`] would make of the estimate.
    pub fn imagine(&self, seen: &[Observation]) -> Result<Option<Ekf>, Refusal> {
        self.estimate();
        let mut localiser = self.localiser.lock().clone();
        correct(&mut localiser, seen).map(|_| localiser.estimate())
    }

    /// The latest planned path, whether it was driven or only checked. Each is a new `Arc`.
    pub fn route(&self) -> Option<Arc<Route>> {
        self.route.lock().clone()
    }

    pub fn show_route(&self, route: Route) {
        *self.route.lock() = Some(Arc::new(route));
    }

    /// A path as a route. `car` is where the car is in the room.
    pub fn route_of(&self, place: &str, path: &Path, car: Pose2) -> Route {
        let spacing = ROUTE_SPACING.max(path.length() / MAX_ROUTE_POINTS);
        let in_room: Vec<DVec2> = path.poses(spacing).map(|pose| pose.position()).collect();
        let odometry = self.shared.base.state.lock().pose;
        let in_odometry = in_room.iter().map(|&at| odometry.compose(car.inverse()).transform(at)).collect();
        Route { place: place.to_owned(), in_room, in_odometry }
    }
}

fn correct(localiser: &mut Localiser, seen: &[Observation]) -> Result<bool, Refusal> {
    let fix = if seen.is_empty() { Fix::Refined } else { localiser.see(seen) };
    if fix != Fix::Contradictory {
        return Ok(fix == Fix::Jumped);
    }
    let ids: Vec<String> = seen.iter().map(|observed| observed.landmark.id.to_string()).collect();
    let message = format!(
        "The markers {} do not hang as the room's map says, so the car cannot tell where it is. Ask the user to check \
         their places and their printed size.",
        ids.join(", ")
    );
    Err(Refusal::new(Code::NotFound, message))
}
