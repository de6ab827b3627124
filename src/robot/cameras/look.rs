//! A look at the table: the objects in a picture, and what they change in the scene.

use glam::{DAffine3, DVec2};
use serde_json::{Value, json};

use super::{Camera, Frame, MarkerDetections};
use crate::arm::{Configuration, PlanningScene};
use crate::drivers::camera::Mount;
use crate::model::{ArmMount, Code, Object, Point, Refusal};
use crate::vision::{Clues, Occluder, Viewpoint, find_objects};

/// How far a joint may turn while a picture is taken. Any more, and the arm is not where it is masked out.
const STILL: f64 = 1.5f64.to_radians();
/// The side of a thing that should not go unseen.
const BLOCK: f64 = 0.03;
/// A marker this near to the held object is on it.
const ON_HELD: f64 = 0.015;

#[derive(Clone, Debug)]
pub struct Look {
    pub markers: MarkerDetections,
    /// The objects, or why they cannot be told from the arm.
    pub survey: Result<Survey, Refusal>,
}

#[derive(Clone, Debug)]
pub struct Survey {
    pub frame: Frame,
    pub view: Viewpoint,
    /// What this picture shows, by the names in the scene.
    pub seen: Vec<Object>,
    /// What hid things in it: the arm, and what that holds.
    pub arm: Vec<Occluder>,
    /// The pixels of the picture that an agent is shown, for each pixel of the frame.
    pub(super) scale: f64,
}

impl Look {
    pub(super) fn of(camera: &Camera, frame: Frame, arm_before: Option<Configuration>) -> Result<Self, Refusal> {
        let markers = MarkerDetections::of(camera, frame)?;
        let look = Self { survey: Survey::of(camera, &markers, arm_before), markers };
        *camera.last_look.lock() = Some((camera.shared.robot.clock.now(), look.clone()));
        Ok(look)
    }
}

impl Survey {
    fn of(camera: &Camera, detections: &MarkerDetections, arm_before: Option<Configuration>) -> Result<Self, Refusal> {
        let frame = &detections.frame;
        let (Some(scene), Some(view)) = (camera.shared.scene.as_ref(), camera.view_of(frame)) else {
            return Err(camera.not_over_table());
        };
        let silent = || {
            Refusal::new(Code::Device, "The arm does not answer, so it cannot be told from the objects. Tell the user.")
        };
        let (before, now) = arm_before.zip(frame.arm).ok_or_else(silent)?;
        if before.joints.distance(&now.joints) > STILL {
            return Err(Refusal::new(
                Code::Busy,
                "The arm moved while the picture was taken. Call again when it is at rest.",
            ));
        }
        let known = scene.current();
        let arm = camera.occluders(&known, &now);
        let held = known.held().and(arm.last());
        let is_held = |pose: &DAffine3| {
            held.is_some_and(|(held, half)| {
                (held.inverse().transform_point3(pose.translation).abs() - *half).max_element() < ON_HELD
            })
        };
        let upward = detections.markers.iter().filter(|marker| marker.faces_up() && !is_held(&marker.pose));
        let markers: Vec<_> = upward.map(|marker| (marker.id, marker.pose)).collect();
        let (block_size, sheet) =
            (camera.shared.markers.block_size_m, camera.landmarks.get().map(|(_, origin)| *origin));
        let found = find_objects(
            &frame.picture,
            &view,
            &Clues { arm: &arm, markers: &markers, block_size, known: known.objects(), sheet },
        );
        let seen =
            scene.update(|scene| scene.take_in(found, |object, others| view.visible_share(object, &arm, others)));
        Ok(Self { frame: frame.clone(), view, seen, arm, scale: camera.shown_scale(frame) })
    }

    /// The names in words, such as "red-box and marker-1".
    pub fn in_words(&self) -> String {
        match &Vec::from_iter(self.seen.iter().map(|object| object.name.as_str()))[..] {
            [] => "no object".to_owned(),
            [one] => (*one).to_owned(),
            [rest @ .., last] => format!("{} and {last}", rest.join(", ")),
        }
    }

    /// The middle of the part of the table in front of the arm that the arm hides, if a block could be there unseen.
    pub fn blind_spot(&self) -> Option<Point> {
        let places = (7..=14).flat_map(|ring| {
            (-6..=6).map(move |ray| DVec2::from_angle(f64::from(ray) * 0.17) * f64::from(ring) * 0.02)
        });
        let block = |at: DVec2| Object {
            centre: at.extend(self.view.table_z + BLOCK / 2.0),
            size: Point::splat(BLOCK),
            ..Object::default()
        };
        let is_hidden =
            |it: &Object| self.view.visible_share(it, &self.arm, &[]) < 0.2 * self.view.visible_share(it, &[], &[]);
        let hidden = Vec::from_iter(places.map(block).filter(is_hidden).map(|it| it.centre));
        (!hidden.is_empty()).then(|| hidden.iter().sum::<Point>() / hidden.len() as f64)
    }

    /// Which way the arm's forward and left run in the picture, as a clause. A camera that faces the arm swaps them.
    pub fn directions(&self) -> String {
        let way = |axis: Point| match self.view.pose.inverse().transform_vector3(axis) {
            way if way.x.abs() > way.y.hypot(way.z) => {
                if way.x > 0.0 {
                    "right"
                } else {
                    "left"
                }
            }
            way => {
                if way.y > 0.0 {
                    "down"
                } else {
                    "up"
                }
            }
        };
        format!("the arm's forward (x) runs {} and its left (y) runs {}", way(Point::X), way(Point::Y))
    }

    /// Describes an object as an entry of an answer's `objects`.
    pub fn fields(&self, object: &Object, among: &[Object]) -> Value {
        let pixel = self.view.pixel(object.centre).map(|pixel| ((pixel + 0.5) * self.scale).round());
        let mut fields = object.fields(among);
        fields["pixel"] = json!(pixel.map(|pixel| json!({"x": pixel.x as i64, "y": pixel.y as i64})));
        fields["in_view"] = self.seen.iter().any(|seen| seen.name == object.name).into();
        fields
    }
}

impl Camera {
    /// The car that the arm stands on, the arm's parts, and last what it holds.
    fn occluders(&self, scene: &PlanningScene, arm: &Configuration) -> Vec<Occluder> {
        let (model, mount) = (&self.shared.model, self.shared.robot.mounted_arm.as_ref().and_then(|arm| arm.mount));
        let held = scene.held().map(|held| (model.hand_frame(&arm.joints) * held.grasp, held.object.size / 2.0));
        mount.iter().map(ArmMount::car).chain(model.boxes(&arm.joints, arm.opening)).chain(held).collect()
    }

    /// The share of an object that this camera would see with the arm in this pose, if nothing else hid it.
    pub fn would_see(&self, object: &Object, scene: &PlanningScene, arm: &Configuration) -> f64 {
        let (model, table_z) = (&self.shared.model, self.shared.table_z);
        let view = |(lens, mount): (_, Mount)| Viewpoint {
            lens,
            pose: mount.optical(model.tip_frame(&arm.joints), 0.0, 0.0),
            table_z,
        };
        self.lens()
            .zip(self.mount)
            .map(view)
            .map_or(0.0, |view| view.visible_share(object, &self.occluders(scene, arm), &[]))
    }

    pub fn not_over_table(&self) -> Refusal {
        let message = format!(
            "The camera {} is not one of the arm's, or has not been calibrated, so it cannot place objects. Tell the user.",
            self.name
        );
        Refusal::new(Code::Device, message)
    }

    pub(super) fn view_of(&self, frame: &Frame) -> Option<Viewpoint> {
        self.mount.filter(|mount| mount.carrier.is_arm() && self.shared.model.has_shape())?;
        Some(Viewpoint { lens: self.lens_for(frame)?, pose: frame.pose?, table_z: self.shared.table_z })
    }
}
