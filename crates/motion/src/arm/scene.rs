//! The planning scene: the arm, what is around it and what it holds, and the gaps between them that must stay open.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::DAffine3;
use reins_model::{ArmLimits, ArmModel, Code, Joints, Point, Refusal, Region, rounded};

use super::compound_shape::{CompoundShape, Cuboid};
use super::words::{place, sentence};

/// A gap with less than this beyond its margin counts as closed. It is also a sweep's shortest step.
pub const RESOLUTION: f64 = 0.0005;
/// How far from a joint's axis the arm does its work. An error of that joint's zero is weighed at this distance.
const WORKING_REACH: f64 = 0.28;

/// One figure for each joint, and then one for the jaw.
pub type PerJoint = [f64; Joints::MAX_LEN + 1];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Table,
    Link(usize),
    KeepOut(usize),
}

/// The space between one moving body and one obstacle.
#[derive(Clone, Debug)]
pub struct Gap {
    /// The moving body, as a link's index. Attached bodies are numbered on from the last link.
    pub link: usize,
    pub obstacle: Obstacle,
    /// The most that a radian of each joint can change this gap.
    pub levers: PerJoint,
    /// How wide it must stay. Zero between links, whose boxes are larger than their parts.
    pub margin: f64,
}

/// A link, or something that is attached to one.
#[derive(Clone, Debug)]
struct MovingBody {
    label: String,
    /// The link whose frame it moves with.
    frame: usize,
    shape: CompoundShape,
}

#[derive(Clone, Debug)]
pub struct PlanningScene {
    version: u64,
    pub(super) model: ArmModel,
    pub(super) gaps: Vec<Gap>,
    bodies: Vec<MovingBody>,
    boxes: Vec<(String, CompoundShape)>,
    /// How many of the boxes the owner has configured. Nothing removes those.
    configured: usize,
    /// The table's height. `None` in a scene of boxes alone, which keeps the arm neither off the table nor off itself.
    table_z: Option<f64>,
    margin: f64,
    zero_error: Joints,
}

impl PlanningScene {
    /// The scene that the config describes. For an arm of unknown shape it has no gaps.
    pub fn new(limits: &ArmLimits) -> Self {
        let zero_error = limits.zero_error.unwrap_or_default();
        Self::with(&limits.model, &limits.keep_out, Some(limits.table_z), limits.margin, zero_error)
    }

    /// A scene with nothing to avoid but these boxes, which the arm may come as near to as it likes.
    pub fn of_boxes(model: &ArmModel, boxes: &[Region]) -> Self {
        Self::with(model, boxes, None, 0.0, Joints::default())
    }

    fn with(model: &ArmModel, boxes: &[Region], table_z: Option<f64>, margin: f64, zero_error: Joints) -> Self {
        let body = |link| {
            let parts = model.parts().iter().filter(|part| part.link == link);
            let shape =
                CompoundShape::new(parts.map(|part| Cuboid { centre: part.centre, half: part.half_extents }).collect());
            MovingBody { label: model.chain.label(link), frame: link, shape }
        };
        let (bodies, configured) = ((0..model.chain.links.len()).map(body).collect(), boxes.len());
        let (model, gaps, boxes) = (model.clone(), Vec::new(), boxes.iter().map(named_shape).collect());
        let mut scene = Self { version: 0, model, gaps, bodies, boxes, configured, table_z, margin, zero_error };
        scene.rebuild();
        scene
    }

    /// A number that no scene with other contents has.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Replaces the boxes that stand in the scene besides the configured ones.
    pub fn set_objects(&mut self, objects: &[Region]) {
        self.boxes.truncate(self.configured);
        self.boxes.extend(objects.iter().map(named_shape));
        self.rebuild();
    }

    /// Replaces what is attached to the hand, such as a held object. Each is a box in the hand's frame.
    pub fn set_attached(&mut self, attached: &[Region]) {
        let frame = self.model.chain.hand;
        self.bodies.truncate(self.model.chain.links.len());
        let held = |(name, shape)| MovingBody { label: format!("held {name}"), frame, shape };
        self.bodies.extend(attached.iter().map(named_shape).map(held).filter(|_| self.model.has_shape()));
        self.rebuild();
    }

    /// Whether paths are checked for these two links meeting. `outer` is the farther from the base.
    pub fn keeps_apart(&self, inner: usize, outer: usize) -> bool {
        self.gaps.iter().any(|gap| gap.link == outer && gap.obstacle == Obstacle::Link(inner))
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
        Err(sentence(Code::Collision, &when, &hits.collect::<Vec<_>>().join(" and "), ""))
    }

    /// Takes a new version, and works the gaps out again.
    fn rebuild(&mut self) {
        static NEXT_VERSION: AtomicU64 = AtomicU64::new(1);
        self.version = NEXT_VERSION.fetch_add(1, Ordering::Relaxed);
        let (moving, mut gaps) = (1..self.bodies.len(), Vec::new());
        for body in moving.clone().filter(|_| self.table_z.is_some()) {
            let frame = self.bodies[body].frame;
            if frame > self.level_joints() {
                gaps.push(self.gap(body, Obstacle::Table));
            }
            // Neighbours touch by design, and the joint limits keep the links around the wrist apart.
            let others = 0..(frame - 1).min(self.model.chain.hand.saturating_sub(2));
            gaps.extend(others.map(|other| self.gap(body, Obstacle::Link(other))));
        }
        for index in 0..self.boxes.len() {
            gaps.extend(moving.clone().map(|body| self.gap(body, Obstacle::KeepOut(index))));
        }
        self.gaps = gaps;
    }

    /// How many joints at the base change no height: one if the first is a turntable.
    fn level_joints(&self) -> usize {
        let first_axis =
            self.model.chain.joints.first().map(|pan| pan.origin.transform().transform_vector3(pan.axis()));
        first_axis.is_some_and(|axis| axis.truncate().length() < 1e-9).into()
    }

    fn gap(&self, link: usize, obstacle: Obstacle) -> Gap {
        let first_joint = match obstacle {
            Obstacle::Table => self.level_joints(),
            Obstacle::Link(other) => other,
            Obstacle::KeepOut(_) => 0,
        };
        let body = &self.bodies[link];
        let lever = |joint| if (first_joint..body.frame).contains(&joint) { self.lever(joint, body) } else { 0.0 };
        let levers: PerJoint = std::array::from_fn(lever);
        let widening: f64 =
            self.zero_error.iter().zip(levers).map(|(error, lever)| error * WORKING_REACH.min(lever)).sum();
        let margin = if matches!(obstacle, Obstacle::Link(_)) { 0.0 } else { self.margin + widening };
        Gap { link, obstacle, levers, margin }
    }

    /// The farthest that any point of a body can be from a joint's axis, in any pose.
    fn lever(&self, joint: usize, MovingBody { frame, shape, .. }: &MovingBody) -> f64 {
        let joints = &self.model.chain.joints;
        let across_axis = Point::select(joints[joint].axis().abs().cmpeq(Point::ONE), Point::ZERO, Point::ONE);
        let Some((first, rest)) = joints[joint + 1..*frame].split_first() else { return shape.radius(across_axis) };
        let chain: f64 = rest.iter().map(|joint| Point::from(joint.origin.xyz).length()).sum();
        (Point::from(first.origin.xyz) * across_axis).length() + chain + shape.radius(Point::ONE)
    }

    /// What a gap has beyond its margin, or as a negative what it lacks. It may be too small, but is never too large.
    pub(super) fn clearance(&self, gap: &Gap, frames: &[DAffine3]) -> f64 {
        let (shape, frame) = (&self.bodies[gap.link].shape, &frames[self.bodies[gap.link].frame]);
        let width = match gap.obstacle {
            Obstacle::Table => shape.lowest(frame) - self.table_z.unwrap_or(f64::NEG_INFINITY),
            Obstacle::Link(other) => shape.distance(frame, &self.bodies[other].shape, &frames[other], 0.0),
            Obstacle::KeepOut(index) => shape.distance(frame, &self.boxes[index].1, &DAffine3::IDENTITY, gap.margin),
        };
        width - gap.margin
    }

    pub(super) fn clearances(&self, joints: &Joints, opening: f64) -> impl Iterator<Item = (&Gap, f64)> + use<'_> {
        let frames = self.model.link_frames(joints, opening);
        self.gaps.iter().map(move |gap| (gap, self.clearance(gap, &frames)))
    }

    pub(super) fn is_clear(&self, joints: &Joints, opening: f64, by: f64) -> bool {
        self.clearances(joints, opening).all(|(_, clearance)| clearance >= by)
    }

    /// What a message calls a gap's two sides, such as "wrist" and "the table (at z = 0 m)".
    pub(super) fn sides(&self, gap: &Gap) -> (&str, String) {
        let obstacle = match gap.obstacle {
            Obstacle::Table => format!("the table (at z = {} m)", self.table_z.unwrap_or_default()),
            Obstacle::Link(other) => format!("the {}", self.bodies[other].label),
            Obstacle::KeepOut(index) => format!("the keep-out box {:?}", self.boxes[index].0),
        };
        (&self.bodies[gap.link].label, obstacle)
    }

    /// A closed gap in words, such as "the wrist would hit the table (at z = 0 m) or come within 0.003 m of it".
    pub(super) fn describe(&self, gap: &Gap) -> String {
        let verb = if matches!(gap.obstacle, Obstacle::KeepOut(_)) { "enter" } else { "hit" };
        let (body, obstacle) = self.sides(gap);
        let mut words = format!("the {body} would {verb} {obstacle}");
        if gap.margin > 0.0 {
            words += &format!(" or come within {} m of it", rounded(gap.margin, 3));
        }
        if gap.margin > self.margin {
            words += " (a wide margin, because this arm's calibration is short; the user can measure the desk)";
        }
        words
    }
}

fn named_shape(region: &Region) -> (String, CompoundShape) {
    (region.name.clone(), CompoundShape::new(vec![Cuboid::spanning(region.min, region.max)]))
}
