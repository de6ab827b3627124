//! Chooses the joints for a pose of the tip.

use reins_model::{Code, Elbow, Joints, Range, Refusal, TipPose, rounded};

use super::Planner;
use super::words::{degrees, place};

/// How many starts a numeric solver gets: for a pose that was asked for, for one of many that might do, and for one
/// that must follow on from the last.
const THOROUGH: usize = 160;
const QUICK: usize = 2;
const ONWARD: usize = 1;
/// The nearest is chosen among this many solutions. The first will do if no joint turns further to it than this.
const RIVALS: usize = 4;
const NEAR: f64 = 60f64.to_radians();
/// The step in which other tilts are tried, and how many are tried each way.
const LEAN: (f64, u8) = (0.5f64.to_radians(), 120);
/// How far from its limits a joint stays, since the curve between two poses may swing out a little.
const LIMIT_SPARE: f64 = 1f64.to_radians();

impl Planner {
    /// The tip's pose at these joints, for an arm that has inverse kinematics.
    pub fn tip_pose(&self, joints: &Joints) -> Option<TipPose> {
        self.limits.model.tip_pose(joints)
    }

    /// The joints for a pose of the tip, inside their limits and near to `near`. It does not look for collisions.
    pub fn solve(&self, near: &Joints, pose: TipPose) -> Result<Joints, Refusal> {
        self.solve_where(near, pose, |_| true)
    }

    /// Likewise, with those that are free before any others.
    pub(super) fn solve_where(
        &self,
        near: &Joints,
        pose: TipPose,
        is_free: impl Fn(&Joints) -> bool,
    ) -> Result<Joints, Refusal> {
        self.needs_shape("move_to_pose")?;
        if !(pose.at.is_finite() && pose.tilt.is_finite() && pose.roll.is_finite()) {
            return Err(Refusal::new(Code::OutOfRange, "The target, tilt and roll must be finite numbers."));
        }
        self.best(near, pose, THOROUGH, is_free).ok_or_else(|| {
            let when = format!("{} is out of reach with a tilt of {} degrees", place(pose.at), degrees(pose.tilt));
            Refusal::new(Code::Unreachable, format!("{when}: {}.", self.why_out_of_reach(pose)))
        })
    }

    /// Like [`Self::solve_where`], for one of many poses that are tried.
    pub(super) fn reach(&self, near: &Joints, pose: TipPose, is_free: impl Fn(&Joints) -> bool) -> Option<Joints> {
        self.best(near, pose, QUICK, is_free)
    }

    /// The joints for exactly this pose that are nearest to `near`, and not at their limits.
    pub fn reach_from(&self, near: &Joints, pose: TipPose) -> Option<Joints> {
        self.nearest_inside(near, pose, QUICK)
    }

    /// Joints for this pose that the arm can go straight on to from `near`, with the nearest tilt that it can keep there.
    pub fn reach_leaning(&self, near: &Joints, pose: TipPose) -> Option<Joints> {
        let leans = (0..=LEAN.1).flat_map(|step| [1.0, -1.0].map(|sign| sign * f64::from(step) * LEAN.0));
        leans.skip(1).find_map(|lean| self.nearest_inside(near, TipPose { tilt: pose.tilt + lean, ..pose }, ONWARD))
    }

    fn best(&self, near: &Joints, pose: TipPose, tries: usize, is_free: impl Fn(&Joints) -> bool) -> Option<Joints> {
        let (model, ranges) = (&self.limits.model, self.limits.ranges());
        let mut found =
            model.solutions(pose, near, &ranges, tries).filter(|joints| self.beyond_limits(joints).next().is_none());
        let first = found.next()?;
        if model.is_planar() || first.distance(near) <= NEAR && is_free(&first) {
            return Some(first);
        }
        let free = [first].into_iter().chain(found).filter(is_free).take(RIVALS);
        Some(free.min_by(|a, b| a.distance(near).total_cmp(&b.distance(near))).unwrap_or(first))
    }

    fn nearest_inside(&self, near: &Joints, pose: TipPose, tries: usize) -> Option<Joints> {
        let inner = |(range, &present): (Range, &f64)| {
            Range::new((range.min + LIMIT_SPARE).min(present), (range.max - LIMIT_SPARE).max(present))
        };
        let ranges = Vec::from_iter(self.limits.ranges().into_iter().zip(near.iter()).map(inner));
        let found = self.limits.model.solutions(pose, near, &ranges, tries);
        let nearest = found.min_by(|a, b| a.distance(near).total_cmp(&b.distance(near)));
        nearest.filter(|joints| ranges.iter().zip(joints.iter()).all(|(range, &angle)| range.contains(angle)))
    }

    fn why_out_of_reach(&self, TipPose { at, tilt, roll, .. }: TipPose) -> String {
        let (model, too_short) = (&self.limits.model, |by: f64| format!("the arm is {} m too short", rounded(by, 4)));
        let (base, length) = model.reach();
        match model.solve(at, tilt, roll, Elbow::Up) {
            _ if !model.is_planar() && at.distance(base) > length => too_short(at.distance(base) - length),
            _ if !model.is_planar() => "no angles within the joints' ranges put the tip there".to_owned(),
            Ok(joints) => self.beyond_limits(&joints).collect::<Vec<_>>().join(" and "),
            Err(missing) if missing > 0.0 => too_short(missing),
            Err(_) => "the point is too near the arm's own base".to_owned(),
        }
    }
}
