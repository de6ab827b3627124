//! Finds a way between two poses: the direct one if it is free, else a quick detour, else one found by sampling.

use glam::Vec3Swizzles;
use reins_model::{ArmLimits, ArmModel, Code, Joints, Point, Refusal};

use super::Planner;
use super::bezier::Curve;
use super::builder::PlanBuilder;
use super::scene::RESOLUTION;

/// A tip that moves no further than this sideways is not travelling, in metres.
pub const IN_PLACE: f64 = 0.01;
/// Below this height of the tip above the table, a held object may be touching it.
const DRAG_HEIGHT: f64 = 0.035;
/// The least height above the table at which a held object's lowest point travels.
const CARRY_HEIGHT: f64 = 0.008;
/// The heights above the table at which a lifted path crosses, in the order tried.
const CROSSINGS: [f64; 3] = [TRAVEL_HEIGHT, 0.12, 0.2];
/// The least height of the tip above the table at which a held object travels, and how far under it the tip may settle.
pub const TRAVEL_HEIGHT: f64 = 0.06;
const AT_HEIGHT: f64 = 0.003;
/// The least that a lift rises. An object that was gripped high up must leave the table too.
const MIN_LIFT: f64 = 0.02;
const UPRIGHT_DEG: [f64; 5] = [0.0, -20.0, -70.0, 0.0, 0.0];
/// The sizes of the first move out of a start that touches something, in degrees.
const ESCAPES: [f64; 3] = [8.0, 20.0, 45.0];

#[derive(Clone, Copy, PartialEq)]
pub enum PathMode {
    /// Joints that need not move stay still.
    ByJoints,
    /// A move up or down keeps the tip on its line.
    ByTip,
    /// A low gripper rises first, clear of whatever stands between its fingers.
    Withdrawing,
}

/// Watches the tip's path for a held object that slides over the table.
pub struct Drag<'a> {
    model: &'a ArmModel,
    low: f64,
    landed: Option<Point>,
}

impl Drag<'_> {
    pub fn at(&mut self, joints: &Joints) -> bool {
        let tip = self.model.tip(joints);
        self.landed = (tip.z < self.low).then(|| self.landed.unwrap_or(tip));
        self.landed.is_some_and(|landed| landed.xy().distance(tip.xy()) > 1.5 * IN_PLACE)
    }

    pub fn check(&mut self, curve: &Curve) -> Result<(), Refusal> {
        let message = "The held object would be dragged over the table. Move it straight up first.";
        self.along(curve).map_or(Ok(()), |_| Err(Refusal::new(Code::Rule, message)))
    }

    /// The first part of the curve at which it drags.
    pub fn along(&mut self, curve: &Curve) -> Option<f64> {
        let samples = (curve.derivative(1.0).bound().to_degrees() / 2.0).ceil().max(1.0);
        (0..=samples as usize).map(|sample| sample as f64 / samples).find(|&part| self.at(&curve.at(part)))
    }
}

impl<'a> PlanBuilder<'a> {
    /// A watch for dragging the held object, or `None` when that rule does not apply.
    pub fn drag(&self) -> Option<Drag<'a>> {
        let limits = &self.planner.limits;
        let applies = limits.model.has_shape() && self.now().holding && limits.lift_before_travel;
        let joints = &self.now().joints;
        let hang = self
            .scene
            .bottom_of_held(&limits.model.hand_frame(joints))
            .map_or(0.0, |bottom| limits.model.tip(joints).z - bottom);
        let low = limits.table_z + DRAG_HEIGHT.max(hang + CARRY_HEIGHT);
        applies.then_some(Drag { model: &limits.model, low, landed: None })
    }

    /// A copy of this builder, taken on to `target` by the first route that passes.
    pub fn routed(&self, target: &Joints, speed: f64, mode: PathMode) -> Result<Self, Refusal> {
        self.scene.check_clear(target, self.now().opening, RESOLUTION)?;
        self.routed_quickly(target, speed, mode).or_else(|refusal| {
            let way = self.sampled(&self.now().joints, target).ok_or_else(|| refusal.clone())?;
            self.taking(way.windows(2).map(|pair| Curve::line(&pair[0], &pair[1])), speed).map_err(|_| refusal)
        })
    }

    /// Like [`Self::routed`], with no sampling.
    pub fn routed_quickly(&self, target: &Joints, speed: f64, mode: PathMode) -> Result<Self, Refusal> {
        let (planner, from) = (self.planner, self.now().joints);
        self.scene.check_clear(target, self.now().opening, RESOLUTION)?;
        let direct = if mode == PathMode::ByJoints { Curve::line(&from, target) } else { planner.leg(&from, target) };
        if !planner.limits.model.has_ik() {
            return self.taking([direct], speed);
        }
        let (here, there) = (planner.limits.model.tip(&from), planner.limits.model.tip(target));
        let travels = here.xy().distance(there.xy()) > IN_PLACE;
        let is_high = here.z.min(there.z) >= planner.limits.table_z + CROSSINGS[0] - AT_HEIGHT;
        let must_lift = travels && self.drag().is_some() && !is_high;
        let withdraws = travels && mode == PathMode::Withdrawing && here.z < planner.limits.table_z + DRAG_HEIGHT;
        let first = match (must_lift, withdraws) {
            (true, _) => vec![],
            (false, true) => vec![planner.legs(&from, &[planner.lifted(&from, CROSSINGS[0])], target), vec![direct]],
            (false, false) => vec![vec![direct]],
        };
        let detours = std::iter::once_with(|| planner.detours(&from, target, must_lift)).flatten();
        let mut first_refusal = None;
        for legs in first.into_iter().chain(detours.map(|stops| planner.legs(&from, &stops, target))) {
            match self.taking(legs, speed) {
                Ok(builder) => return Ok(builder),
                Err(refusal) => first_refusal.get_or_insert(refusal),
            };
        }
        let freed = self.escaped(speed).find_map(|free| free.routed_quickly(target, speed, mode).ok());
        freed.ok_or_else(|| first_refusal.unwrap_or_else(|| Refusal::new(Code::Collision, "No path to there is free.")))
    }

    pub fn taking(&self, legs: impl IntoIterator<Item = Curve>, speed: f64) -> Result<Self, Refusal> {
        let (mut builder, mut drag) = (self.clone(), self.drag());
        for leg in legs {
            let advice = "No other path that was tried is free either.";
            builder.travel(leg, speed).map_err(|blocked| self.refuse(&blocked, "On the way there", advice))?;
            drag.as_mut().map_or(Ok(()), |drag| drag.check(&leg))?;
        }
        Ok(builder)
    }

    /// A few short moves that take an arm which touches something into the clear. None for an arm that is clear.
    fn escaped(&self, speed: f64) -> impl Iterator<Item = Self> {
        let (planner, scene, now) = (self.planner, self.scene, *self.now());
        let is_clear = move |joints: &Joints| scene.is_clear(joints, now.opening, 2.0 * RESOLUTION);
        let sizes = if is_clear(&now.joints) { &[][..] } else { &ESCAPES };
        let signs = [0.0, -1.0, 1.0];
        // The three joints after the first do most of the lifting, so they are tried together, and the others alone.
        let lifting =
            (0..27).map(move |way| [0.0, signs[way % 3], signs[way / 3 % 3], signs[way / 9], 0.0, 0.0, 0.0, 0.0]);
        let alone = move |sign| {
            [0].into_iter()
                .chain(4..now.joints.len())
                .map(move |only| std::array::from_fn(|joint| if joint == only { sign } else { 0.0 }))
        };
        let ways = lifting.chain([-1.0, 1.0].into_iter().flat_map(alone));
        let turns = sizes.iter().flat_map(move |size| ways.clone().map(move |way| way.map(|sign| sign * size)));
        let ends =
            turns.map(move |turn| planner.within(&now.joints.zip_with(&Joints::from_degrees(&turn), |a, b| a + b)));
        let escape = move |end: Joints| {
            let mut builder = self.clone();
            builder.travel(Curve::line(&now.joints, &end), speed).ok().map(|()| builder)
        };
        ends.filter(is_clear).filter_map(escape).take(2)
    }
}

impl Planner {
    /// The nearest pose inside the joint limits.
    pub fn within(&self, joints: &Joints) -> Joints {
        self.limits.joints.iter().zip(joints.iter()).map(|(limit, &angle)| limit.range.clamp(angle)).collect()
    }

    /// The pose in which the arm sweeps the least room as it pans.
    pub(super) fn upright(&self) -> Joints {
        let ArmLimits { model, home, .. } = &self.limits;
        if model.is_planar() { self.within(&model.to_reported(&Joints::from_degrees(&UPRIGHT_DEG))) } else { *home }
    }

    /// The stops of each way round, shortest first: over the top, by way of home, and with the pan
    /// turning only while the arm is tucked in or upright.
    fn detours(&self, from: &Joints, target: &Joints, must_lift: bool) -> Vec<Vec<Joints>> {
        let mut detours = CROSSINGS.map(|height| vec![self.lifted(from, height), self.lifted(target, height)]).to_vec();
        let (up, over, home) = (detours[0][0], detours[0][1], self.limits.home);
        let facing = |pan: f64, pose: &Joints| [pan].into_iter().chain(pose[1..].iter().copied()).collect();
        let turning_in = |pose: Joints| vec![facing(from[0], &pose), facing(target[0], &pose)];
        for middle in [vec![home], turning_in(home), turning_in(self.upright())] {
            detours.push([&[up], &middle[..], &[over]].concat());
            if !must_lift {
                detours.push(middle);
            }
        }
        detours
    }

    /// The pose above this one from which to cross at `height`. The fingers lean if the wrist cannot keep up.
    fn lifted(&self, joints: &Joints, height: f64) -> Joints {
        let rise = self.limits.table_z + height - self.limits.model.tip(joints).z;
        if rise < -MIN_LIFT { *joints } else { self.within(&self.limits.model.raised(joints, rise.max(MIN_LIFT))) }
    }

    fn legs(&self, from: &Joints, stops: &[Joints], target: &Joints) -> Vec<Curve> {
        let mut poses = [&[*from], stops, &[*target]].concat();
        poses.dedup();
        if poses.len() == 1 {
            poses.push(*target);
        }
        poses.windows(2).map(|pair| self.leg(&pair[0], &pair[1])).collect()
    }

    /// The curve between two poses. A line in joint space bows the tip's path by millimetres, enough to nudge a
    /// block between the fingers. So a steep move follows the arc that keeps the tip straight.
    pub(super) fn leg(&self, from: &Joints, to: &Joints) -> Curve {
        let line = Curve::line(from, to);
        if !self.limits.model.has_ik() {
            return line;
        }
        let shift = self.limits.model.tip(to) - self.limits.model.tip(from);
        if shift.xy().length() >= shift.z.abs() || from.distance(to) > 60f64.to_radians() {
            return line;
        }
        let arc = Curve::arc(from, &self.limits.model.halfway(from, to), to);
        if self.keeps_limits(&arc).is_ok() { arc } else { line }
    }
}
