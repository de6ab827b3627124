//! A move of the tip along a straight line.

use std::sync::Arc;

use reins_model::{Code, Joints, Refusal, TipPose};

use super::bezier::Curve;
use super::builder::PlanBuilder;
use super::words::place;
use super::{Configuration, Plan, Planner, PlanningScene};

/// How far the planned tip may stray from its line.
const STRAY: f64 = 0.0003;
/// How many times a line may be halved to keep to that. The arm slows to a halt between the parts.
const MAX_HALVINGS: u8 = 3;

impl Planner {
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
        let pose_at = |part: f64| start.towards(end, part);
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
