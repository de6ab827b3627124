//! The planning scene: the arm, what is around it and what it holds, and the gaps between them that must stay open.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::DAffine3;
use reins_model::{
    ArmLimits, ArmModel, Chain, Code, Convex, Joints, Object, Point, Refusal, Region, inverse_of, rounded,
};

use super::compound_shape::Cuboid;
use super::face::Face;
use super::moving_body::{MovingBody, PerJoint};
use super::solid::Solid;
use super::words::{place, sentence};

/// A gap with less than this beyond its margin counts as closed. It is also a sweep's shortest step.
pub const RESOLUTION: f64 = 0.0005;
/// How far a held object may seem to sink into what it is put on. Neither's height is known better.
pub const REST_DEPTH: f64 = 0.003;
/// How far from a joint's axis the arm does its work. An error of that joint's zero is weighed at this distance.
const WORKING_REACH: f64 = 0.28;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Table,
    Link(usize),
    KeepOut(usize),
    /// One face of a fence.
    Fence(usize),
    Object(usize),
}

impl Obstacle {
    /// What a refusal adds about it.
    pub fn advice(self) -> &'static str {
        if matches!(self, Self::Object(_)) { "If that object has been moved, call find_objects." } else { "" }
    }
}

/// The space between one moving body and one obstacle.
#[derive(Clone, Debug)]
pub struct Gap {
    /// The moving body, as a link's index. A held object has the number after the last link's.
    pub link: usize,
    pub obstacle: Obstacle,
    /// The most that a radian of each joint can change this gap.
    pub levers: PerJoint,
    /// How wide it must stay. Zero between links, whose boxes are larger than their parts, and negative
    /// where a held object may rest.
    pub margin: f64,
}

/// What the gripper holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// The object as it stood when it was gripped.
    pub object: Object,
    /// Its pose in the hand's frame.
    pub grasp: DAffine3,
    /// The gripper's opening at that time.
    pub opening: f64,
}

#[derive(Clone, Debug)]
pub struct PlanningScene {
    version: u64,
    pub(super) model: ArmModel,
    pub(super) gaps: Vec<Gap>,
    bodies: Vec<MovingBody>,
    level_joints: usize,
    /// For each link, whether it is kept from each that is nearer to the base.
    checked_links: Vec<Vec<bool>>,
    keep_out: Vec<(String, Solid)>,
    pub(super) faces: Vec<Face>,
    objects: Vec<Object>,
    /// The shape of each object.
    solids: Vec<Solid>,
    held: Option<Held>,
    pub(super) table_z: f64,
    margin: f64,
    zero_error: Joints,
}

impl PlanningScene {
    /// The scene that the config describes. For an arm of unknown shape it has no gaps.
    pub fn new(limits: &ArmLimits) -> Self {
        let model = limits.model.clone();
        let body =
            |link| MovingBody::new(&model, model.chain.label(link), link, Solid::of_parts(model.chain.parts_of(link)));
        let keep_out = limits.keep_out.iter();
        let keep_out = keep_out.map(|it| (it.name.clone(), Solid::of_box(Cuboid::spanning(it.min, it.max))));
        let mut scene = Self {
            version: 0,
            bodies: (0..model.chain.links.len()).map(body).collect(),
            level_joints: model.level_joints(),
            checked_links: checked_links(&model.chain),
            model,
            gaps: Vec::new(),
            keep_out: keep_out.collect(),
            faces: limits.fence.iter().flat_map(|fence| Face::all_of(fence, false, limits.table_z)).collect(),
            objects: Vec::new(),
            solids: Vec::new(),
            held: None,
            table_z: limits.table_z,
            margin: limits.margin,
            zero_error: limits.zero_error.unwrap_or_default(),
        };
        scene.rebuild();
        scene
    }

    /// A number that no scene with other contents has.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// What stands on the table, as far as is known. It has nothing that the owner configured, nor what is held.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub fn held(&self) -> Option<&Held> {
        self.held.as_ref()
    }

    pub fn set_objects(&mut self, objects: Vec<Object>) {
        if objects != self.objects {
            self.solids = objects.iter().map(|object| Solid::of_object(object, object.pose())).collect();
            self.objects = objects;
            self.rebuild();
        }
    }

    /// Adds an object, in place of any of the same name.
    pub fn put(&mut self, object: Object) {
        let others = self.objects.iter().filter(|other| other.name != object.name).cloned();
        self.set_objects(others.chain([object.clone()]).collect());
    }

    pub fn set_held(&mut self, held: Option<Held>) {
        self.bodies.truncate(self.model.chain.links.len());
        self.bodies.extend(held.iter().filter(|_| self.model.has_shape()).map(|Held { object, grasp, .. }| {
            let shape = Solid::of_object(object, self.model.hand_on_link() * *grasp);
            MovingBody::new(&self.model, format!("held {}", object.name), self.model.chain.hand, shape)
        }));
        self.held = held;
        self.rebuild();
    }

    /// Adds things that no part of the arm may enter, each with its name.
    pub fn keep_out_of(&mut self, shapes: impl IntoIterator<Item = (String, Convex)>) {
        self.keep_out.extend(shapes.into_iter().map(|(name, shape)| (name, Solid::of_shape(shape))));
        self.rebuild();
    }

    /// Adds a zone. It keeps its version, since a plan that keeps to a zone is as good without it.
    pub(super) fn add_zone(&mut self, zone: &Region) {
        let version = self.version;
        self.faces.extend(Face::all_of(zone, true, self.table_z));
        self.rebuild();
        self.version = version;
    }

    /// What an object would run into if it slid by `shift`, in words. What it stands on is not in its way.
    pub fn in_the_way_of(&self, index: usize, shift: Point) -> Option<String> {
        let (object, still) = (&self.objects[index], DAffine3::IDENTITY);
        let is_hit = |other: &Solid| {
            let gap =
                |part: f64| self.solids[index].distance(&DAffine3::from_translation(shift * part), other, &still, 0.0);
            let (floor, samples) = (self.margin.min(gap(0.0) - RESOLUTION), (shift.length() / self.margin).ceil());
            (1..=samples as usize).any(|sample| gap(sample as f64 / samples) < floor)
        };
        let others = self
            .objects
            .iter()
            .zip(&self.solids)
            .filter(|(other, _)| other.name != object.name && !object.is_on(other) && !other.is_on(object));
        let boxes = self.keep_out.iter().map(|(name, solid)| (format!("the keep-out box {name:?}"), solid));
        others
            .map(|(other, solid)| (other.to_string(), solid))
            .chain(boxes)
            .find(|(_, solid)| is_hit(solid))
            .map(|(name, _)| name)
    }

    /// The height of the held object's lowest point when the hand has this frame.
    pub fn bottom_of_held(&self, hand: &DAffine3) -> Option<f64> {
        let link = *hand * inverse_of(&self.model.hand_on_link());
        Some(self.bodies.get(self.model.chain.links.len())?.shape.lowest(&link))
    }

    /// Whether the arm keeps its margins in this pose, with `spare` left over. It knows no joint limits.
    pub fn check_clear(&self, joints: &Joints, opening: f64, spare: f64) -> Result<(), Refusal> {
        let mut closed: Vec<_> = self.clearances(joints, opening).filter(|&(_, clearance)| clearance < spare).collect();
        if closed.is_empty() {
            return Ok(());
        }
        // The deepest link for each obstacle is enough to teach.
        closed.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        let is_first =
            |index: &usize| closed[..*index].iter().all(|(gap, _)| gap.obstacle != closed[*index].0.obstacle);
        let hits = (0..closed.len()).filter(is_first).take(3).map(|index| self.describe(closed[index].0));
        let tip = place(self.model.tip(joints));
        let when = format!("With the tip at {tip} and the gripper {:.0} percent open", opening * 100.0);
        let advice = closed.iter().map(|(gap, _)| gap.obstacle.advice()).max().unwrap_or_default();
        // What no GO can allow comes before a zone.
        let code = closed.iter().map(|(gap, _)| self.code_for(gap)).max().unwrap_or(Code::Collision);
        Err(sentence(code, &when, &hits.collect::<Vec<_>>().join(" and "), advice))
    }

    /// Takes a new version, and works the gaps out again.
    fn rebuild(&mut self) {
        static NEXT_VERSION: AtomicU64 = AtomicU64::new(1);
        self.version = NEXT_VERSION.fetch_add(1, Ordering::Relaxed);
        let (chain, mut gaps) = (&self.model.chain, Vec::new());
        let moving = (1..self.bodies.len()).filter(|&body| !self.bodies[body].shape.is_empty());
        for body in moving.clone() {
            let frame = self.bodies[body].frame;
            if frame > self.level_joints {
                gaps.push(self.gap(body, Obstacle::Table));
            }
            let is_checked = |&other: &usize| match body == frame {
                true => self.checked_links[body][other],
                // What is held cannot reach the links around the wrist.
                false => other + 2 < frame && !self.bodies[other].shape.is_empty(),
            };
            gaps.extend((0..frame).filter(is_checked).map(|other| self.gap(body, Obstacle::Link(other))));
        }
        // A body's levers and margin are the same for everything that stands still.
        let to_any: Vec<Gap> = moving.map(|body| self.gap(body, Obstacle::KeepOut(0))).collect();
        let standing =
            (0..self.keep_out.len()).map(Obstacle::KeepOut).chain((0..self.objects.len()).map(Obstacle::Object));
        for obstacle in standing {
            gaps.extend(to_any.iter().map(|gap| Gap { obstacle, ..*gap }));
        }
        for obstacle in (0..self.faces.len()).map(Obstacle::Fence) {
            gaps.extend(to_any.iter().filter(|gap| gap.link >= chain.hand).map(|gap| Gap { obstacle, ..*gap }));
        }
        self.gaps = gaps;
    }

    fn gap(&self, link: usize, obstacle: Obstacle) -> Gap {
        let first_joint = match obstacle {
            Obstacle::Table => self.level_joints,
            Obstacle::Link(other) => other,
            Obstacle::KeepOut(_) | Obstacle::Fence(_) | Obstacle::Object(_) => 0,
        };
        let mut levers = self.bodies[link].levers;
        levers[..first_joint].fill(0.0);
        let widening: f64 =
            self.zero_error.iter().zip(levers).map(|(error, lever)| error * WORKING_REACH.min(lever)).sum();
        let margin = match obstacle {
            Obstacle::Link(_) => 0.0,
            Obstacle::Table if link == self.model.chain.links.len() => -REST_DEPTH,
            _ => self.margin + widening,
        };
        Gap { link, obstacle, levers, margin }
    }

    /// What a gap has beyond its margin, or as a negative what it lacks. It may be too small, but is never too large.
    pub(super) fn clearance(&self, gap: &Gap, frames: &[DAffine3]) -> f64 {
        let (shape, frame) = (&self.bodies[gap.link].shape, &frames[self.bodies[gap.link].frame]);
        let width = match gap.obstacle {
            Obstacle::Table => shape.lowest(frame) - self.table_z,
            Obstacle::Link(other) => {
                let (chain, is_held) = (&self.model.chain, gap.link == frames.len());
                let counts = |ours, theirs| is_held || chain.keeps_apart(ours, theirs);
                shape.distance_where(frame, &self.bodies[other].shape, &frames[other], 0.0, counts)
            }
            Obstacle::KeepOut(index) => shape.distance(frame, &self.keep_out[index].1, &DAffine3::IDENTITY, gap.margin),
            Obstacle::Fence(face) => self.faces[face].width_to(shape, frame),
            Obstacle::Object(index) => shape.distance(frame, &self.solids[index], &DAffine3::IDENTITY, gap.margin),
        };
        width - gap.margin
    }

    pub(super) fn clearances(&self, joints: &Joints, opening: f64) -> impl Iterator<Item = (&Gap, f64)> + use<'_> {
        let frames = self.model.link_frames(joints, opening);
        self.gaps.iter().map(move |gap| (gap, self.clearance(gap, &frames)))
    }

    pub fn is_clear(&self, joints: &Joints, opening: f64, by: f64) -> bool {
        self.clearances(joints, opening).all(|(_, clearance)| clearance >= by)
    }

    /// What a message calls a gap's two sides, such as "wrist" and "the table (at z = 0 m)".
    pub(super) fn sides(&self, gap: &Gap) -> (&str, String) {
        let obstacle = match gap.obstacle {
            Obstacle::Table => format!("the table (at z = {} m)", self.table_z),
            Obstacle::Link(other) => format!("the {}", self.bodies[other].label),
            Obstacle::KeepOut(index) => format!("the keep-out box {:?}", self.keep_out[index].0),
            Obstacle::Fence(face) => format!("the edge of {}", self.faces[face]),
            Obstacle::Object(index) => self.objects[index].to_string(),
        };
        (&self.bodies[gap.link].label, obstacle)
    }

    pub(super) fn code_for(&self, gap: &Gap) -> Code {
        if let Obstacle::Fence(face) = gap.obstacle { self.faces[face].code() } else { Code::Collision }
    }

    /// A closed gap in words, such as "the wrist would hit the table (at z = 0 m) or come within 0.003 m of it".
    pub(super) fn describe(&self, gap: &Gap) -> String {
        let verb = match gap.obstacle {
            Obstacle::KeepOut(_) => "enter",
            Obstacle::Fence(_) => "cross",
            _ => "hit",
        };
        let (body, obstacle) = self.sides(gap);
        let mut words = format!("the {body} would {verb} {obstacle}");
        if gap.margin > 0.0 {
            words += &format!(" or come within {} m of it", rounded(gap.margin, 3));
        }
        if gap.margin > self.margin {
            words += " (a wide margin, because a joint's calibrated range is short; the user can measure the desk)";
        }
        words
    }
}

fn checked_links(chain: &Chain) -> Vec<Vec<bool>> {
    let is_checked = |inner, outer| {
        chain
            .parts_of(inner)
            .any(|ours| chain.parts_of(outer).any(|theirs| chain.keeps_apart(ours.owner, theirs.owner)))
    };
    (0..chain.links.len()).map(|outer| (0..outer).map(|inner| is_checked(inner, outer)).collect()).collect()
}
