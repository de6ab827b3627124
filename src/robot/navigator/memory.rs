//! What the car remembers of its surroundings: obstacles, markers, and the floor where it last looked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{JITTER, Navigator};
use crate::base::{Anchor, Obstacles, arc_length};
use crate::model::{Goal, Pose2};
use crate::robot::MarkerDetections;
use crate::vision::FloorTexture;

/// The floor is looked for within so many standard deviations of where odometry has the car.
const WINDOW: f64 = 3.5;
/// And this much further, in metres and in heading, for a bump or a slippery patch.
const MISHAP: (f64, f64) = (0.02, 6f64.to_radians());
/// A marker that seems this far under the floor, in metres, is smaller than its size is set to, as a block's is.
const UNDER_FLOOR: f64 = 0.05;

#[derive(Default)]
pub(super) struct Memory {
    obstacles: Obstacles,
    /// The dictionary bounds them.
    markers: BTreeMap<u16, MarkerSighting>,
    floor: Option<Arc<FloorTexture>>,
    unfinished: Option<UnfinishedTrip>,
}

/// A trip to a relative goal that its call's time has cut short. The car's next look may correct where it stands, which
/// must not move that goal.
pub struct UnfinishedTrip {
    /// The goal of the call that goes on, and the odometry at which that holds.
    pub resumed_by: Goal,
    pub odometry: Pose2,
    /// Where the trip was to end, in the room.
    pub pose: Pose2,
}

/// Where a marker was last seen, in the room.
#[derive(Clone, Copy, Debug)]
pub struct MarkerSighting {
    /// Its middle, and where it faces. One whose picture does not show that is taken to face the camera.
    pub pose: Pose2,
    pub height: f64,
    is_facing_known: bool,
}

impl Memory {
    /// Forgets all that has a place in the room, when the car's own place has turned out to be another.
    pub fn forget_places(&mut self) {
        (self.obstacles, self.markers, self.unfinished) = Default::default();
    }
}

impl Navigator {
    /// The car's pose, in the frame of all that it remembers, and the localiser's drift.
    pub fn viewpoint(&self) -> (Pose2, f64) {
        self.estimate();
        let localiser = self.localiser.lock();
        (localiser.pose(), localiser.drift())
    }

    pub fn leave_unfinished(&self, trip: UnfinishedTrip) {
        self.memory.lock().unfinished = Some(trip);
    }

    /// Where the trip was to end that a call for this goal goes on with.
    pub fn unfinished(&self, goal: &Goal) -> Option<Pose2> {
        let (odometry, memory) = (self.shared.car_pose(), self.memory.lock());
        let is_resumed =
            |trip: &&UnfinishedTrip| trip.resumed_by == *goal && arc_length(trip.odometry, odometry) <= JITTER;
        memory.unfinished.as_ref().filter(is_resumed).map(|trip| trip.pose)
    }

    pub fn begin_trip(&self) {
        self.localiser.lock().set_anchor(Anchor::TripStart);
    }

    /// Corrects the estimate by how the floor has moved since the last look, and gives that motion if it shows.
    /// The car must stand.
    pub fn see_floor(&self, floor: FloorTexture) -> Option<Pose2> {
        self.estimate();
        let floor = Arc::new(floor);
        let earlier = self.memory.lock().floor.replace(floor.clone());
        let since = self.localiser.lock().since_last_look();
        let [x, y] = [since.deviation.x, since.deviation.y].map(|it| WINDOW * it + MISHAP.0);
        let yaw = WINDOW * since.deviation.yaw + MISHAP.1;
        let moved = earlier.and_then(|earlier| earlier.locate(&floor, since.pose, Pose2 { x, y, yaw }));
        if let Some(moved) = moved {
            let shift = self.localiser.lock().see_floor(moved);
            self.memory.lock().obstacles.shift(shift);
        }
        self.localiser.lock().set_anchor(Anchor::LastLook);
        moved
    }

    /// Makes the present pose final, for a place that is saved by it. No later look moves it.
    pub fn settle(&self) {
        let mut localiser = self.localiser.lock();
        localiser.settle();
        let has_moved = localiser.since_last_look().pose.position().length() > JITTER;
        drop(localiser);
        self.memory.lock().floor.take_if(|_| has_moved);
    }

    pub fn obstacles(&self) -> Obstacles {
        let (_, drift) = self.viewpoint();
        let mut memory = self.memory.lock();
        memory.obstacles.fade(drift, &self.body);
        memory.obstacles.clone()
    }

    pub fn set_obstacles(&self, obstacles: Obstacles) {
        self.memory.lock().obstacles = obstacles;
    }

    /// The markers in a picture of the car's camera, unless the car has moved since. An id that is in it twice could
    /// be either, and is left out.
    pub fn sightings_in(
        &self,
        MarkerDetections { markers, frame, carrier }: &MarkerDetections,
    ) -> Vec<(u16, MarkerSighting)> {
        let has_stood = arc_length(frame.odometry, self.shared.car_pose()) <= JITTER;
        let Some(camera) = frame.pose.filter(|_| has_stood && !carrier.is_arm()) else { return Vec::new() };
        let (car, _) = self.viewpoint();
        let is_unique = |id: u16| markers.iter().filter(|other| other.id == id).count() == 1;
        let usable = markers.iter().filter(|marker| is_unique(marker.id) && marker.pose.translation.z > -UNDER_FLOOR);
        Vec::from_iter(usable.map(|marker| {
            let (at, is_facing_known) = (marker.pose.translation, !marker.ambiguous && !marker.faces_up());
            let yaw = if is_facing_known { marker.yaw() } else { (camera.translation - at).truncate().to_angle() };
            (
                marker.id,
                MarkerSighting { pose: car.compose(Pose2 { x: at.x, y: at.y, yaw }), height: at.z, is_facing_known },
            )
        }))
    }

    /// Remembers those markers, and gives them as they are now known.
    pub fn note_markers(&self, detections: &MarkerDetections) -> Vec<(u16, MarkerSighting)> {
        let (mut sightings, mut memory) = (self.sightings_in(detections), self.memory.lock());
        for (id, new) in &mut sightings {
            let is_same =
                |old: &&MarkerSighting| old.pose.position().distance(new.pose.position()) < 2.0 * self.body.width;
            if let Some(old) =
                memory.markers.get(id).filter(is_same).filter(|it| it.is_facing_known && !new.is_facing_known)
            {
                (new.pose.yaw, new.is_facing_known) = (old.pose.yaw, true);
            }
            memory.markers.insert(*id, *new);
        }
        sightings
    }

    pub fn seen_markers(&self) -> BTreeMap<u16, MarkerSighting> {
        self.memory.lock().markers.clone()
    }

    /// Where a marker was last seen, or else where the map has it.
    pub fn marker(&self, id: u16) -> Option<MarkerSighting> {
        let mapped = self.room.landmarks.iter().find(|it| it.id == id && self.estimate().is_some()).map(|it| {
            let pose = Pose2 { x: it.position.x, y: it.position.y, yaw: it.facing };
            MarkerSighting { pose, height: it.position.z, is_facing_known: true }
        });
        self.memory.lock().markers.get(&id).copied().or(mapped)
    }
}
