//! The objects of the planning scene, as a list for nodes and as markers for rviz.

use glam::{DAffine3, DVec3};

use super::marker::{CUBE, CYLINDER, DELETE_ALL, SPHERE, label, numbered, shape};
use super::{Layout, Out, View, text};
use crate::bag::messages::{Color, Header, Marker, MarkerArray, SceneObject, SceneObjects};
use crate::bag::{Channel, Outlet};
use crate::model::{COLOURS, Object, Shape, State};
use crate::robot::Robot;

const MARKERS: Outlet<MarkerArray> = Outlet::latched("object_markers");
/// How far the held object moves, in metres, or turns, in radians, before it is shown again.
const MOVED: f64 = 0.001;
const TURNED: f64 = 0.01;
const UNSEEN: [u8; 3] = [128; 3];
const WHITE: Color = Color { r: 1.0, g: 1.0, b: 1.0, a: 1.0 };

/// An object of the scene, and where it is now.
pub struct Placed {
    pub object: Object,
    pub pose: DAffine3,
    /// What it stands on. `None` while it is held.
    pub on: Option<String>,
}

/// The scene's objects, and last the held one, which is wherever the gripper is in this state.
pub fn placed(robot: &Robot, state: &State) -> Vec<Placed> {
    let Some((planner, scene)) = robot.planner() else { return Vec::new() };
    let scene = scene.current();
    let standing = scene.objects().iter().map(|object| Placed {
        object: object.clone(),
        pose: object.pose(),
        on: Some(object.support(scene.objects()).to_owned()),
    });
    let held = scene.held().zip(state.arm.as_ref()).map(|(held, arm)| Placed {
        object: held.object.clone(),
        pose: planner.limits().model.hand_frame(&arm.joints) * held.grasp,
        on: None,
    });
    standing.chain(held).collect()
}

pub fn message(header: Header, objects: &[Placed]) -> SceneObjects {
    let entry = |Placed { object, pose, on }: &Placed| SceneObject {
        name: text(&object.name),
        colour: object.colour.to_owned(),
        marker: object.marker.map_or(-1, i32::from),
        shape: object.shape.to_string(),
        pose: (*pose).into(),
        size: object.size.into(),
        on: on.as_deref().map(text).unwrap_or_default(),
        confidence: object.confidence,
        height_error: object.height_error,
        held: on.is_none(),
    };
    SceneObjects { header, objects: objects.iter().map(entry).collect() }
}

pub(super) struct Objects {
    frame: String,
    list: Outlet<SceneObjects>,
    /// The scene's version and the held object's pose in the last message.
    shown: Option<(u64, Option<DAffine3>)>,
}

impl Objects {
    /// The view, or `None` when there is no arm of a known shape.
    pub fn new(layout: &Layout) -> Option<Self> {
        Some(Self {
            frame: layout.arm_frame.clone()?,
            list: Outlet::named_and_latched(layout.objects_topic.clone()),
            shown: None,
        })
    }
}

impl View for Objects {
    fn channels(&self) -> Vec<Channel> {
        vec![self.list.channel(), MARKERS.channel()]
    }

    fn look(&mut self, robot: &Robot, state: &State, out: &mut Out) {
        // The version is read first, so a change in between is shown twice and not missed.
        let Some(version) = robot.planner().map(|(_, scene)| scene.current().version()) else { return };
        if self.shown == Some((version, None)) {
            return;
        }
        let objects = placed(robot, state);
        let held = objects.last().filter(|last| last.on.is_none()).map(|held| held.pose);
        if let (Some((shown_version, Some(was))), Some(is)) = (self.shown, held)
            && shown_version == version
            && was.translation.distance(is.translation) < MOVED
            && was.matrix3.abs_diff_eq(is.matrix3, TURNED)
        {
            return;
        }
        self.shown = Some((version, held));
        out.send(&self.list, |stamp| message(Header::new(stamp, self.frame.as_str()), &objects));
        out.send(&MARKERS, |_| markers(&self.frame, &objects));
    }
}

/// Clears what rviz has, and draws each object with its name.
fn markers(frame: &str, objects: &[Placed]) -> MarkerArray {
    let name = |Placed { object, pose, .. }: &Placed| {
        label(pose.translation + DVec3::Z * object.size.z / 2.0, &object.name, WHITE)
    };
    let markers = numbered(frame, "", [Marker { action: DELETE_ALL, ..Marker::default() }])
        .chain(numbered(frame, "shapes", objects.iter().map(solid)))
        .chain(numbered(frame, "names", objects.iter().map(name)));
    MarkerArray { markers: markers.collect() }
}

fn solid(Placed { object, pose, .. }: &Placed) -> Marker {
    let rgb = COLOURS.iter().find(|(word, _)| *word == object.colour).map_or(UNSEEN, |(_, rgb)| *rgb);
    let [r, g, b] = rgb.map(|level| f32::from(level) / 255.0);
    let (kind, a) = match object.shape {
        Shape::Box => (CUBE, 1.0),
        Shape::Cylinder => (CYLINDER, 1.0),
        Shape::Ball => (SPHERE, 1.0),
        // What lies in a cup shows through it.
        Shape::Cup => (CYLINDER, 0.5),
    };
    Marker { pose: (*pose).into(), ..shape(kind, pose.translation, object.size, Color { r, g, b, a }) }
}
