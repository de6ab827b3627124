//! A move of the tip along a straight line.

use std::sync::Arc;

use reins_model::{Code, Elbow, Joints, Point, Range, Refusal};

use super::bezier::Curve;
use super::builder::PlanBuilder;
use super::words::place;
use super::{Configuration, Plan, Planner, PlanningScene};

/// How far the planned tip may stray from its line.
const STRAY: f64 = 0.0003;
/// How many times a line may be halved to keep to that. The arm slows to a halt between the parts.
const MAX_HALVINGS: u8 = 3;
/// The step in which other tilts are tried, and how many are tried each way.
const LEAN: (f64, u8) = (0.5f64.to_radians(), 120);
/// How far from its limits a joint stays, since the curve between two poses may swing out a little.
const LIMIT_SPARE: f64 = 1f64.to_radians();

/// A place of the tip, with the fingers' tilt and roll.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TipPose {
    pub at: Point,
    pub tilt: f64,
    pub roll: f64,
}

impl Planner {
    /// The tip's pose at these joints, for an arm that has inverse kinematics.
    pub fn tip_pose(&self, joints: &Joints) -> Option<TipPose> {
        let (tilt, roll) = self.limits.model.tilt_and_roll(joints)?;
        Some(TipPose { at: self.limits.model.tip(joints), tilt, roll })
    }

    /// The joints for exactly this pose that are nearest to `near`, and not at their limits.
    pub fn reach_from(&self, near: &Joints, TipPose { at, tilt, roll }: TipPose) -> Option<Joints> {
        let is_inside = |joints: &Joints| {
            let mut angles = self.limits.joints.iter().zip(joints.iter().zip(near.iter()));
            angles.all(|(limit, (&angle, &present))| {
                let inner = Range::new(limit.range.min + LIMIT_SPARE, limit.range.max - LIMIT_SPARE);
                inner.excess(angle) <= inner.excess(present) + 1e-9
            })
        };
        let solutions = [Elbow::Up, Elbow::Down]
            .into_iter()
            .filter_map(|elbow| self.limits.model.solve(at, tilt, roll, elbow).ok());
        solutions.min_by(|a, b| a.distance(near).total_cmp(&b.distance(near))).filter(is_inside)
    }

    /// Like [`Self::reach_from`], with the nearest tilt that the arm can keep there.
    pub fn reach_leaning(&self, near: &Joints, pose: TipPose) -> Option<Joints> {
        let leans = (0..=LEAN.1).flat_map(|step| [1.0, -1.0].map(|sign| sign * f64::from(step) * LEAN.0));
        leans.skip(1).find_map(|lean| self.reach_from(near, TipPose { tilt: pose.tilt + lean, ..pose }))
    }

    /// Plans a straight line. The tilt gives way where the arm cannot keep it.
    pub fn along_line(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        end: TipPose,
        speed: f64,
    ) -> Result<Plan, Refusal> {
        let (mut builder, target) = (PlanBuilder::new(self, scene, start)?, end.at);
        // A tilt that must give way does so evenly, since a kink would slow the whole line down.
        let end = self.reach_leaning(&start.joints, end).and_then(|joints| self.tip_pose(&joints));
        let curves = end.and_then(|end| self.curves(&start.joints, end, MAX_HALVINGS)).ok_or_else(|| {
            let message = format!("The tip cannot go straight to {}: part of the way is out of reach.", place(target));
            Refusal::new(Code::Unreachable, message)
        })?;
        let mut drag = builder.drag();
        for curve in curves {
            builder.travel(curve, speed).map_err(|blocked| builder.refuse(&blocked, "On the straight line", ""))?;
            drag.as_mut().map_or(Ok(()), |drag| drag.check(&curve))?;
        }
        Ok(builder.finish())
    }

    fn curves(&self, from: &Joints, end: TipPose, halvings: u8) -> Option<Vec<Curve>> {
        let start = self.tip_pose(from)?;
        let pose_at = |part: f64| TipPose {
            at: start.at.lerp(end.at, part),
            tilt: start.tilt + (end.tilt - start.tilt) * part,
            roll: start.roll + (end.roll - start.roll) * part,
        };
        let mut poses = [*from; 6];
        for index in 1..poses.len() {
            poses[index] = self.reach_leaning(&poses[index - 1], pose_at(index as f64 / 5.0))?;
        }
        let curve = Curve::through(&poses);
        let is_on_line = |part: f64| self.limits.model.tip(&curve.at(part)).distance(pose_at(part).at) <= STRAY;
        if (1..20).all(|sample| is_on_line(f64::from(sample) / 20.0)) && self.keeps_limits(&curve).is_ok() {
            return Some(vec![curve]);
        }
        let first = self.curves(from, pose_at(0.5), halvings.checked_sub(1)?)?;
        let second = self.curves(&first.last()?.end(), end, halvings - 1)?;
        Some([first, second].concat())
    }
}
