//! Inverse kinematics, by whichever solver an arm has. One that has none reaches nothing.

use glam::DAffine3;

use super::planar_ik::{Elbow, PlanarIk};
use super::tip_pose::TipPose;
use super::{ArmModel, Ik};
use crate::{Joints, Point, Range};

impl ArmModel {
    pub fn has_ik(&self) -> bool {
        self.ik.is_some()
    }

    /// Whether its poses are solved in closed form, as the SO-101's are.
    pub fn is_planar(&self) -> bool {
        matches!(self.ik, Some(Ik::Planar(_)))
    }

    /// In closed form, the joints that put the tip at `target`. It knows no joint limits. An error is the metres of
    /// reach that are missing, and is negative for a target that is too near.
    pub fn solve(&self, target: Point, tilt: f64, roll: f64, elbow: Elbow) -> Result<Joints, f64> {
        let Some(Ik::Planar(ik)) = &self.ik else { return Err(f64::INFINITY) };
        ik.solve(target, tilt, roll, elbow).map(|urdf| self.to_reported(&urdf))
    }

    /// The joints for a pose. The closed form gives the elbow up first, and knows no `ranges`. A numeric solver keeps
    /// to them, and makes so many `tries`, the first from `near`.
    pub fn solutions<'a>(
        &'a self,
        pose: TipPose,
        near: &Joints,
        ranges: &'a [Range],
        tries: usize,
    ) -> Box<dyn Iterator<Item = Joints> + 'a> {
        match &self.ik {
            Some(Ik::Numeric(ik)) => Box::new(ik.tries(&self.chain, pose, *near, ranges).take(tries).flatten()),
            _ => {
                let solve = move |elbow| self.solve(pose.at, pose.tilt, pose.roll, elbow).ok();
                Box::new([Elbow::Up, Elbow::Down].into_iter().map_while(solve))
            }
        }
    }

    pub fn tip_pose(&self, joints: &Joints) -> Option<TipPose> {
        Some(match self.ik.as_ref()? {
            Ik::Planar(_) => {
                let (tilt, roll) = PlanarIk::tilt_and_roll(&self.to_urdf(joints));
                TipPose::new(self.tip(joints), tilt, roll)
            }
            Ik::Numeric(ik) => ik.pose_of(&self.hand_link(joints)),
        })
    }

    /// The hand's frame with the tip in this pose, which may yet be out of reach.
    pub fn hand_frame_at(&self, pose: TipPose) -> Option<DAffine3> {
        match self.ik.as_ref()? {
            Ik::Planar(_) => Some(self.hand_frame(&self.solve(pose.at, pose.tilt, pose.roll, Elbow::Up).ok()?)),
            Ik::Numeric(ik) => Some(ik.hand_link_at(&pose) * self.hand_on_link()),
        }
    }

    /// Whether it has the joints to choose its roll.
    pub fn can_roll(&self) -> bool {
        self.chain.hand >= 5
    }

    /// The pose in which the end of the fixed finger is on `point`, with the gripper not rolled.
    pub fn touching(&self, point: Point, tilt: f64) -> Option<Joints> {
        let solve = |tip| self.solve(tip, tilt, 0.0, Elbow::Up).ok();
        (0..8).try_fold(solve(point)?, |joints, _| solve(self.tip(&joints) + point - self.finger_end(&joints)))
    }

    /// The same pose, higher by `rise`, or as near to that as the arm's length allows.
    pub fn raised(&self, joints: &Joints, rise: f64) -> Joints {
        match &self.ik {
            Some(Ik::Planar(ik)) => self.to_reported(&ik.raised(&self.to_urdf(joints), rise)),
            _ => self.with_tip_at(joints, self.tip(joints) + Point::Z * rise),
        }
    }

    /// The pose whose hand is halfway along the straight line between those of two poses.
    pub fn halfway(&self, from: &Joints, to: &Joints) -> Joints {
        match &self.ik {
            Some(Ik::Planar(ik)) => self.to_reported(&ik.halfway(&self.to_urdf(from), &self.to_urdf(to))),
            _ => self.with_tip_at(&from.zip_with(to, f64::midpoint), self.tip(from).midpoint(self.tip(to))),
        }
    }

    fn with_tip_at(&self, joints: &Joints, at: Point) -> Joints {
        let Some(Ik::Numeric(ik)) = &self.ik else { return *joints };
        ik.descend(&self.chain, TipPose { at, ..ik.pose_of(&self.hand_link(joints)) }, *joints, &self.ranges()).0
    }
}
