//! Chooses how to put the held object down, and how to let go of it.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec2, Vec3Swizzles};
use reins_model::{ArmLimits, ArmMotion, Code, Joints, Object, Point, Refusal, Shape, TipPose, rounded, wrapped};

use super::Sequence;
use super::grasp::MAX_ASKEW;
use crate::arm::{Held, TRAVEL_HEIGHT};

/// How far over its place, or over a cup's rim, the object begins its descent.
const HOVER: f64 = 0.008;
/// How much wider the jaws open to let go, in the order tried.
const RELEASES: [f64; 2] = [0.014, 0.007];
/// How far the fixed finger moves away from the object as it rises, so that it does not drag it along.
const BACK_OFF: f64 = 0.006;
/// How far a thing slips down between the fingers on its way. Pressed onto its place, it would spring away as they open.
const SLIP: f64 = 0.0015;
/// The least slant of the jaw that is reckoned with, and the most that a thing can slide and still be held.
const MIN_SLANT: f64 = 0.3;
const MAX_SLID: f64 = 0.012;
/// The step in which the object is lowered onto a top whose height is unsure, and how many such steps there may be.
const PROBE: (f64, u8) = (0.003, 8);
/// The most that an object may lean as it is put down. It falls flat from there.
const MAX_LEAN: f64 = 12f64.to_radians();
/// The changes of tilt that are tried, in degrees.
const LEANS_DEG: [f64; 11] = [0.0, 3.0, -3.0, 6.0, -6.0, 10.0, -10.0, 18.0, -18.0, 28.0, 40.0];
const ROLLS: u8 = 12;
/// The share of a cup that things can fill.
const PACKING: f64 = 0.6;
const MAX_TRIED: usize = 6;

/// Where an object is to be put.
#[derive(Clone, Debug)]
pub struct Spot {
    pub at: DVec2,
    /// What it is to stand on or lie in, if that is not the table.
    pub on: Option<Object>,
}

/// One pose in which to let go.
struct Placing {
    pose: TipPose,
    joints: Joints,
    cost: f64,
}

impl Spot {
    pub fn cup(&self) -> Option<&Object> {
        self.on.as_ref().filter(|on| on.shape == Shape::Cup)
    }
}

impl std::fmt::Display for Spot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.on {
            Some(cup) if self.cup().is_some() => write!(formatter, "into {}", cup.name),
            Some(on) => write!(formatter, "on {}", on.name),
            None => write!(formatter, "at x {}, y {}", rounded(self.at.x, 3), rounded(self.at.y, 3)),
        }
    }
}

impl Sequence<'_> {
    /// Adds the motions that bring the held object to rest on a spot, turned to `yaw` if that is given. It has been
    /// checked that [`Self::then_release`] can follow.
    pub fn then_lower(self, spot: &Spot, yaw: Option<f64>) -> Result<Self, Refusal> {
        let nothing = || Refusal::new(Code::Rule, "The gripper holds nothing. Call pick first.");
        let held = self.scene.held().ok_or_else(nothing)?.clone();
        self.check_support(&held.object, spot)?;
        let support = spot.on.as_ref().filter(|_| spot.cup().is_none()).and_then(|on| self.scene.index_of(&on.name));
        let scene = self.scene.touching(support.as_slice());
        let opening = self.opened(RELEASES[1]);
        let (mut placings, mut obstacle) = (Vec::new(), None);
        for (tilt, yaw, awkward) in self.attitudes(&held, spot, yaw) {
            for (depth, floor) in self.floors(spot).into_iter().enumerate() {
                let Some(placing) = self.placing(&held, spot, floor, tilt, yaw) else { continue };
                if [self.now.opening, opening].iter().all(|&opening| scene.is_clear(&placing.joints, opening, 0.001)) {
                    let is_roomy = scene.is_clear(&placing.joints, self.opened(RELEASES[0]), 0.001);
                    let cost = placing.cost + awkward + 4.0 * depth as f64 + if is_roomy { 0.0 } else { 15.0 };
                    placings.push(Placing { cost, ..placing });
                    break;
                }
                obstacle = obstacle.or_else(|| scene.check_clear(&placing.joints, opening, 0.001).err());
            }
        }
        placings.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut on_the_way = None;
        for placing in placings.iter().take(MAX_TRIED) {
            match self.clone().lowering(spot, placing).and_then(|it| it.clone().then_release().map(|_| it)) {
                Ok(sequence) => return Ok(sequence),
                Err(refusal) => on_the_way.get_or_insert(refusal),
            };
        }
        let cannot = format!("{} cannot be put {spot}", held.object.name);
        Err(match on_the_way.or(obstacle) {
            Some(Refusal { code, message, .. }) => {
                Refusal::new(code, format!("{cannot}. {message} Choose another place."))
            }
            None => {
                let [near, far] = self.best_reach(0.25);
                let tower =
                    if self.planner.limits().model.is_planar() { ", and up to the third block of a tower" } else { "" };
                let advice = format!("It reaches best {near} to {far} m from its base{tower}.");
                Refusal::new(
                    Code::Unreachable,
                    format!("{cannot}: the arm does not reach there with the object upright. {advice}"),
                )
            }
        })
    }

    /// Adds the motions that let go of the held object, back away from it, and rise above it.
    pub fn then_release(self) -> Result<Self, Refusal> {
        let (Some(held), Some(pose)) = (self.scene.held(), self.planner.tip_pose(&self.now.joints)) else {
            return Err(Refusal::new(
                Code::NotFound,
                "The gripper has lost what it held. Call find_objects to see where it is.",
            ));
        };
        let (limits, name) = (self.planner.limits(), Some(held.object.name.as_str()));
        let hand = limits.model.hand_frame(&self.now.joints);
        let centre = (hand * held.grasp).translation;
        let rim = self.scene.cup_at(centre.xy()).map_or(f64::NEG_INFINITY, |cup| cup.top() + cup.height_error);
        let top = rim.max(centre.z + held.object.size.z / 2.0 + held.object.height_error);
        let over = (top + limits.margin + limits.model.beyond_tip() + HOVER).max(pose.at.z + HOVER);
        let releasing = |wider: f64, back: f64| {
            let above = TipPose { at: (pose.at - hand.x_axis * back).with_z(over), ..pose };
            self.clone().then(ArmMotion::Open { opening: self.opened(wider) })?.then_straight_to(above, name)
        };
        let backing = if rim.is_finite() || limits.model.centres() { 0.0 } else { BACK_OFF };
        releasing(RELEASES[0], backing)
            .or_else(|_| releasing(RELEASES[1], backing / 2.0))
            .or_else(|_| releasing(RELEASES[1], 0.0))
    }

    /// How far the held object has slid down since it was gripped. The slanting jaw squeezes a wide thing out, and
    /// closes as that goes.
    pub fn slid(&self) -> f64 {
        let model = &self.planner.limits().model;
        let slid = |held: &Held| {
            let closed = model.grip_width(held.opening) - model.grip_width(self.now.opening);
            closed / model.jaw_angle(held.opening).tan().max(MIN_SLANT)
        };
        self.scene.held().filter(|_| model.is_planar()).map_or(0.0, slid).clamp(0.0, MAX_SLID)
    }

    fn lowering(self, spot: &Spot, Placing { pose, joints, .. }: &Placing) -> Result<Self, Refusal> {
        let raised = |rise: f64| TipPose { at: pose.at + Point::Z * rise, ..*pose };
        let (bottom, unsure) = (
            self.scene.bottom_of_held(&self.planner.limits().model.hand_frame(joints)).unwrap_or_default(),
            spot.on.as_ref().map_or(0.0, |on| on.height_error),
        );
        let to_rim = spot.cup().map_or(0.0, |cup| (cup.top() - bottom).max(0.0));
        let limits = self.planner.limits();
        let rise = (to_rim + unsure + limits.margin + HOVER).max(limits.table_z + TRAVEL_HEIGHT - pose.at.z);
        let above = self.planner.reach_leaning(joints, raised(rise));
        let above = above.ok_or_else(|| Refusal::new(Code::Unreachable, "The arm does not reach above that place."))?;
        let support = spot.on.as_ref().filter(|_| spot.cup().is_none());
        let probes = if support.is_some() { (unsure / PROBE.0).floor().min(PROBE.1.into()) as u8 } else { 0 };
        (0..=probes).rev().try_fold(self.then_to(&above)?, |sequence, probe| {
            sequence.then_straight_to(raised(PROBE.0 * f64::from(probe)), support.map(|on| on.name.as_str()))
        })
    }

    fn check_support(&self, object: &Object, spot: &Spot) -> Result<(), Refusal> {
        let Some(on) = &spot.on else { return Ok(()) };
        let riders = || self.scene.objects().iter().filter(|it| it.is_on(on));
        let across = if object.shape == Shape::Box { object.size.xy().length() } else { object.size.x };
        let volume = |it: &Object| it.size.element_product() * if it.shape == Shape::Box { 1.0 } else { PI / 4.0 };
        let problem = match (on.shape, riders().next()) {
            (Shape::Ball, _) => "nothing stands on a ball".to_owned(),
            (Shape::Cup, _) if across > on.size.x - 2.0 * Object::WALL => {
                format!("it is {} m across, and does not fit", rounded(across, 3))
            }
            (Shape::Cup, Some(_)) if riders().chain([object]).map(volume).sum::<f64>() > PACKING * volume(on) => {
                "that is full".to_owned()
            }
            (Shape::Box | Shape::Cylinder, _) if on.distance_from_above(spot.at) > -0.004 => {
                "it would fall off the edge".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Refusal::new(Code::Rule, format!("{} cannot be put {spot}: {problem}. Choose another place.", object.name)))
    }

    /// The heights for the object's bottom, the best first. In a cup it is let go as deep as the gripper fits.
    fn floors(&self, spot: &Spot) -> Vec<f64> {
        let limits = self.planner.limits();
        let Some(cup) = spot.cup() else { return vec![spot.on.as_ref().map_or(limits.table_z, Object::top) + SLIP] };
        let highest = cup.top() + cup.height_error + limits.margin + HOVER;
        std::iter::successors(Some(cup.surface() + 0.001), |floor| Some(floor + 0.006).filter(|&next| next < highest))
            .collect()
    }

    /// The tilts of the gripper and the yaws of the object to try, each with what speaks against it.
    fn attitudes(&self, held: &Held, spot: &Spot, asked: Option<f64>) -> Vec<(f64, f64, f64)> {
        let turns = |from: f64, count: u8, cost: f64| {
            (0..count).map(move |turn| (from + f64::from(turn) * TAU / f64::from(count), cost))
        };
        let is_square = (held.object.size.x - held.object.size.y).abs() < 0.003;
        let present = (self.planner.limits().model.hand_frame(&self.now.joints) * held.grasp).x_axis.xy().to_angle();
        let pan = self.planner.tip(&self.now.joints).map_or(0.0, |tip| tip.xy().angle_to(spot.at));
        let squarely = spot.on.iter().filter(|on| on.shape == Shape::Box && held.object.shape == Shape::Box);
        let yaws: Vec<(f64, f64)> = match asked {
            Some(yaw) => turns(yaw, if is_square { 4 } else { 2 }, 0.0).collect(),
            None => turns(present + pan, ROLLS, 12.0).chain(squarely.flat_map(|on| turns(on.yaw, 4, 0.0))).collect(),
        };
        // The tilt at which it was gripped keeps it upright.
        let gripped = held.grasp.z_axis.z.clamp(-1.0, 1.0).acos();
        let tilts = if gripped < 0.05 { vec![0.0] } else { vec![gripped, -gripped] };
        let tilts = tilts.into_iter().flat_map(|tilt| LEANS_DEG.map(|lean| tilt + lean.to_radians()));
        tilts.flat_map(|tilt| yaws.iter().map(move |&(yaw, cost)| (tilt, yaw, cost))).collect()
    }

    /// The pose that has the object over the spot, turned to `yaw`, with its bottom at `floor`.
    fn placing(&self, held: &Held, spot: &Spot, floor: f64, tilt: f64, yaw: f64) -> Option<Placing> {
        let (model, size) = (&self.planner.limits().model, held.object.size);
        let mut pose = TipPose::new(spot.at.extend(floor + size.z / 2.0), tilt, 0.0);
        let mut askew = 0.0;
        for _ in 0..6 {
            let hand = model.hand_frame_at(pose)?;
            let object = hand * held.grasp;
            pose.at += (spot.at - object.translation.xy()).extend(floor - self.scene.bottom_of_held(&hand)?);
            askew = object.x_axis.xy().angle_to(DVec2::from_angle(yaw));
            pose.roll = if model.can_roll() { wrapped(pose.roll + askew) } else { 0.0 };
        }
        if !model.can_roll() && askew.abs() > MAX_ASKEW {
            return None;
        }
        let joints = self.planner.reach_from(&self.now.joints, pose)?;
        let lean = (model.hand_frame(&joints) * held.grasp).z_axis.z.clamp(-1.0, 1.0).acos();
        let stands = spot.cup().is_none() && held.object.shape != Shape::Ball;
        let most = if stands { MAX_LEAN.min((size.x.min(size.y) / size.z).atan() / 2.0) } else { FRAC_PI_2 / 2.0 };
        let roll = (joints[joints.len() - 1] - self.now.joints[joints.len() - 1]).abs();
        let cost = lean.to_degrees() * if stands { 5.0 } else { 1.0 } + 0.2 * roll.to_degrees();
        (lean <= most).then_some(Placing { pose, joints, cost })
    }

    /// The opening at which the fingers are this much further apart than now.
    fn opened(&self, wider: f64) -> f64 {
        let model = &self.planner.limits().model;
        model.opening_for(model.grip_width(self.now.opening) + wider).unwrap_or(ArmLimits::OPENING.max)
    }
}
