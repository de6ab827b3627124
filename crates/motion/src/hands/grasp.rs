//! Chooses how to take an object, from its outline and its neighbours.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec2, Vec3Swizzles};
use reins_model::{
    ArmLimits, ArmModel, ArmMotion, Code, Joints, Object, Point, Refusal, Shape, TipPose, rounded, wrapped,
};

use super::Sequence;
use crate::arm::TRAVEL_HEIGHT;

/// The gaps beside the object, of the fixed finger and of the jaw, as the gripper comes down: roomy, then tight.
const GAPS: [(f64, f64); 2] = [(0.005, 0.009), (0.0035, 0.005)];
/// The tip's usual height over the object's bottom is half the object's, and at most this.
const GRIP_HEIGHT: f64 = 0.025;
/// A thing that is no taller than wide is gripped this much lower, so that it can be put on a higher tower.
const LOWER: f64 = 0.002;
/// The least height of the fingers' ends over the object's bottom.
const LOWEST: f64 = 0.003;
/// How far under the top the tip may go, and how far it does for a thing so wide that the jaw slants.
const MAX_DEPTH: f64 = 0.035;
const WIDE_DEPTH: f64 = 0.02;
/// The least that the fingers' ends are under the top.
const MIN_DEPTH: f64 = 0.003;
/// How much higher than usual the tip may grip, if something is in the way.
const RAISES_MM: [f64; 11] = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.5, 8.0, 14.0];
/// The tilts of the gripper. Leaning fingers reach further out, and nearer in. A slight lean lifts the jaw, which is
/// the longer finger, so that both get under a small ball.
const TILTS_DEG: [f64; 9] = [0.0, 3.0, -3.0, 10.0, -10.0, 20.0, -20.0, 32.0, 45.0];
/// The sine of the most that the fingers may lean along the line on which they close.
const MAX_OVERHANG: f64 = 0.3;
/// How far from the chosen direction the jaws may close, on an arm that cannot roll.
pub(super) const MAX_ASKEW: f64 = 12f64.to_radians();
/// How many directions are tried around a round thing.
const ROUND_HEADINGS: u8 = 16;
/// How far above the top the fingers' ends begin their descent, and the least that the object is then lifted.
const HOVER: f64 = 0.01;
const LIFT: f64 = 0.025;
/// What a grasp keeps beyond the margin, and the shares of its opening at which that is tested.
const SPARE: f64 = 0.0006;
const JAW_SHARES: [f64; 4] = [1.0, 0.7, 0.5, 0.3];
/// The room beyond the margin that a grasp should have from its neighbours.
const ROOM: f64 = 0.004;
/// How many grasps are planned in full. Each costs several plans, and other behaviours wait meanwhile.
const MAX_TRIED: usize = 6;

/// One way to take the object.
struct Grasp {
    /// The pose with the fingers around it.
    pose: TipPose,
    joints: Joints,
    opening: f64,
    /// What speaks against it. A degree of tilt counts as 2.
    cost: f64,
}

impl Sequence<'_> {
    /// Adds the motions that pick up an object of the scene: above it, open, down, close and up. `heading` is the
    /// direction along which the jaws are to close.
    pub fn then_pick(self, object: &Object, heading: Option<f64>) -> Result<Self, Refusal> {
        if let Some(rider) = self.scene.objects().iter().find(|it| object.shape != Shape::Cup && it.is_on(object)) {
            return Err(Refusal::new(
                Code::Rule,
                format!("{} stands on {}. Take that off first.", rider.name, object.name),
            ));
        }
        let headings = headings(object, heading, self.planner.limits().max_width())?;
        let scene = self.scene.touching(self.scene.index_of(&object.name).as_slice());
        let (mut grasps, mut obstacle) = (Vec::new(), None);
        for (tilt, heading) in
            TILTS_DEG.iter().flat_map(|tilt| headings.iter().map(|&heading| (tilt.to_radians(), heading)))
        {
            let variants = GAPS.iter().flat_map(|&gaps| RAISES_MM.map(|raise| (gaps, raise / 1000.0)));
            for mut grasp in variants.filter_map(|(gaps, raise)| self.grasp(object, heading, tilt, gaps, raise)) {
                let check = |share: f64| scene.check_clear(&grasp.joints, grasp.opening * share, SPARE);
                if let Err(refusal) = JAW_SHARES.into_iter().try_for_each(check) {
                    obstacle.get_or_insert(refusal);
                } else {
                    grasp.cost +=
                        if scene.objects_within(&grasp.joints, grasp.opening, ROOM).is_empty() { 0.0 } else { 25.0 };
                    grasps.push(grasp);
                    break;
                }
            }
        }
        grasps.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut on_the_way = None;
        for grasp in grasps.iter().take(MAX_TRIED) {
            match self.clone().taking(object, grasp) {
                Ok(sequence) => return Ok(sequence),
                Err(refusal) => on_the_way.get_or_insert(refusal),
            };
        }
        Err(match on_the_way.or(obstacle) {
            Some(Refusal { code, message, .. }) => {
                let refusal = Refusal::new(code, format!("No way to {object} is free. {message}"));
                if code == Code::NoGo {
                    refusal
                } else {
                    refusal.and("Take what is in the way first, or ask the user to make room.")
                }
            }
            None => {
                let [near, far] = self.best_reach(0.28);
                let advice = format!(
                    "Ask the user to put it {near} to {far} m from the arm's base, where the arm reaches best."
                );
                Refusal::new(Code::Unreachable, format!("The gripper cannot come down on {object}. {advice}"))
            }
        })
    }

    /// How far from its base the arm works best. The SO-101 does so from 0.15 m to `so101`.
    pub(super) fn best_reach(&self, so101: f64) -> [f64; 2] {
        let model = &self.planner.limits().model;
        if model.is_planar() { [0.15, so101] } else { [0.3, 0.5].map(|share| rounded(share * model.reach().1, 2)) }
    }

    fn taking(self, object: &Object, grasp: &Grasp) -> Result<Self, Refusal> {
        let raised = |rise: f64| TipPose { at: grasp.pose.at + Point::Z * rise, ..grasp.pose };
        let limits = self.planner.limits();
        let over = object.top() + object.height_error + limits.margin + limits.model.beyond_tip() + HOVER;
        let above = self.planner.reach_leaning(&grasp.joints, raised(over - grasp.pose.at.z));
        let above = above.ok_or_else(|| Refusal::new(Code::Unreachable, "The arm does not reach above it."))?;
        let (open, touch) = (ArmMotion::Open { opening: grasp.opening }, Some(object.name.as_str()));
        let opening_last = self.clone().then_to(&above).and_then(|it| it.then(open.clone()));
        let ready =
            opening_last.or_else(|refusal| self.then(open).and_then(|it| it.then_to(&above)).map_err(|_| refusal))?;
        let gripping = ready.then_straight_to(grasp.pose, touch)?.then(ArmMotion::Close)?;
        let to_travel = gripping.planner.limits().table_z + TRAVEL_HEIGHT - grasp.pose.at.z;
        let lifted = gripping.clone().then_straight_to(raised(to_travel.max(LIFT)), touch);
        lifted.or_else(|_| gripping.then_straight_to(raised(LIFT), touch))
    }

    /// The grasp from one side, if the arm reaches it. A fixed finger has the tip, so that comes down beside the object.
    fn grasp(&self, object: &Object, heading: f64, tilt: f64, gaps: (f64, f64), raise: f64) -> Option<Grasp> {
        let (model, across) = (&self.planner.limits().model, DVec2::from_angle(heading));
        let width = object.width_along(across);
        let z = grip_height(model, object, width) + raise;
        let pose_at = |beside: f64| {
            let aside = model.faces(0.0).middle() + if model.centres() { 0.0 } else { width / 2.0 + beside };
            let at = (object.centre.xy() - across * aside).extend(z);
            let pose = TipPose::new(at, tilt, roll_towards(model, at, tilt, heading)?);
            Some((pose, self.planner.reach_from(&self.now.joints, pose)?))
        };
        let roughly = pose_at(gaps.0)?;
        let hand = model.hand_frame(&roughly.1);
        let overhang = hand.z_axis.xy().dot(across);
        let depth = if object.shape == Shape::Ball { 0.0 } else { (object.top() - z).max(0.0) };
        let (pose, joints) = if model.centres() { roughly } else { pose_at(gaps.0 + depth * overhang.max(0.0))? };
        let needed = width + gaps.0 + gaps.1 + depth * overhang.abs();
        let opening = model.opening_for(needed + slant(model, needed) * depth)?.max(ArmLimits::NEARLY_SHUT);
        let turn = joints.distance(&self.now.joints).to_degrees() * 0.2 + pose.roll.abs().to_degrees() * 0.1;
        let awkward = 60.0 * overhang.abs()
            + raise * if object.shape == Shape::Ball { 12_000.0 } else { 1500.0 }
            + if gaps == GAPS[0] { 0.0 } else { 30.0 };
        let cost = 2.0 * tilt.abs().to_degrees() + turn + awkward + 1000.0 * width;
        let is_sound = overhang.abs() <= MAX_OVERHANG
            && hand.x_axis.xy().angle_to(across).abs() <= MAX_ASKEW
            && z - model.beyond_tip() <= object.top() - MIN_DEPTH;
        is_sound.then_some(Grasp { pose, joints, opening, cost })
    }
}

/// The directions along which the jaws can close on an object.
fn headings(object: &Object, asked: Option<f64>, max_width: f64) -> Result<Vec<f64>, Refusal> {
    let all: Vec<f64> = match (asked, object.shape) {
        (Some(heading), _) => vec![heading, heading + PI],
        (None, Shape::Box) => (0..4).map(|side| object.yaw + f64::from(side) * FRAC_PI_2).collect(),
        (None, _) => (0..ROUND_HEADINGS).map(|step| f64::from(step) * TAU / f64::from(ROUND_HEADINGS)).collect(),
    };
    let width = |heading: &f64| object.width_along(DVec2::from_angle(*heading));
    let least = rounded(all.iter().map(width).fold(f64::INFINITY, f64::min), 3);
    if least > max_width {
        let advice = "If it is narrower than it seems, give width_m. If not, push it with move_by, or tell the user.";
        let message =
            format!("{object} is {least} m wide, outside the range 0 to {max_width} that the gripper holds. {advice}");
        return Err(Refusal::new(Code::OutOfRange, message));
    }
    Ok(all.into_iter().filter(|heading| rounded(width(heading), 3) <= max_width).collect())
}

/// The height at which the tip should grip: about the middle, where the object's weight does not turn it.
fn grip_height(model: &ArmModel, object: &Object, width: f64) -> f64 {
    let lowest = object.bottom() + model.beyond_tip() + LOWEST;
    if object.shape == Shape::Ball {
        return (object.centre.z - LOWER / 2.0).max(lowest);
    }
    let low = object.bottom() + (object.size.z / 2.0).min(GRIP_HEIGHT)
        - if object.size.z > 1.1 * width { 0.0 } else { LOWER };
    let under_top = if width > 2.0 * WIDE_DEPTH { WIDE_DEPTH } else { MAX_DEPTH };
    let under_palm = model.gripper.map_or(0.0, |gripper| gripper.palm - LOWEST);
    low.max(object.top() - under_top.min(under_palm)).max(lowest)
}

/// How much narrower the gap between the fingers gets for each metre above their tips. The jaw slants to its hinge.
fn slant(model: &ArmModel, width: f64) -> f64 {
    model.gripper.and_then(|gripper| gripper.hinge).map_or(0.0, |hinge| ((width - hinge.x) / hinge.z).max(0.0))
}

/// The roll at which the jaw opens along `heading`. The pan follows the roll a little, hence the rounds.
fn roll_towards(model: &ArmModel, target: Point, tilt: f64, heading: f64) -> Option<f64> {
    (0..if model.can_roll() { 4 } else { 0 }).try_fold(0.0, |roll, _| {
        let hand = model.hand_frame_at(TipPose::new(target, tilt, roll))?;
        Some(wrapped(roll + hand.x_axis.xy().angle_to(DVec2::from_angle(heading))))
    })
}
