//! The last of the way to a goal, which may lie nearer to things than a search would take the car.

use std::f64::consts::TAU;

use glam::DVec2;
use reins_model::Pose2;

use super::{Curve, Obstacles, Path, PlanningContext, moved};

/// The least gap on a lead-in, which is straight and is driven right after a look.
const LEAD_IN_GAP: f64 = 0.02;
/// The longest lead-in, and the steps in which one is tried. Both in car widths.
const MAX_LEAD_IN: f64 = 4.5;
const STEP: f64 = 0.25;
/// A car is lined up with a goal while it is off its line by less than this share of its width, and this angle.
const LINED_UP: (f64, f64) = (0.28, 14f64.to_radians());

/// A goal that the car reaches by a straight lead-in, from a pose that a search can reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Approach {
    pub goal: Pose2,
    pub lead_in: f64,
}

impl Approach {
    pub fn staging(&self) -> Pose2 {
        moved(self.goal, -self.lead_in, 0.0)
    }

    /// A path to the staging pose, with the lead-in added.
    pub fn after(&self, path: Path) -> Path {
        path.then(self.staging(), Curve { distance: self.lead_in, curvature: 0.0 })
    }
}

impl PlanningContext<'_> {
    /// The approach to the pose that is nearest to a place, within the car's width of it, and that it can drive up to.
    pub fn approach_near(&self, place: Pose2) -> Option<Approach> {
        let tall = self.obstacles.taller_than(self.body.underside);
        let past_the_low = PlanningContext { obstacles: &tall, ..*self };
        let fitting = |ring: u8, spoke: u8| {
            let way = DVec2::from_angle(place.yaw + f64::from(spoke) * TAU / 16.0);
            let DVec2 { x, y } = place.position() + way * self.body.width * f64::from(ring) / 14.0;
            let pose = Pose2 { x, y, ..place };
            let approach = past_the_low.is_open(pose).then(|| self.lead_in_to(pose, 0.0, &tall))??;
            Some((self.clearance(pose), approach))
        };
        let clearest = |ring| (0..16).filter_map(|spoke| fitting(ring, spoke)).max_by(|a, b| a.0.total_cmp(&b.0));
        (0..=14).find_map(clearest).map(|(_, approach)| approach)
    }

    /// The approach to the first open pose on the way back from a place, no further than `most` from it.
    pub fn approach_short_of(&self, place: Pose2, most: f64) -> Option<Approach> {
        let goal = self.steps_back(most).map(|back| moved(place, -back, 0.0)).find(|&pose| self.is_open(pose))?;
        Some(Approach { goal, lead_in: 0.0 })
    }

    /// The approach to this very pose, whose lead-in gives the car a width to line up in.
    pub fn approach_exactly(&self, goal: Pose2) -> Option<Approach> {
        self.lead_in_to(goal, self.body.width, &self.obstacles.taller_than(self.body.underside))
    }

    /// The straight way, forward or backward, of a car that is lined up with its goal and near it.
    pub fn straight_to(&self, car: Pose2, approach: &Approach) -> Option<Path> {
        let (Pose2 { x, y, yaw }, width) = (car.relative_to(approach.goal), self.body.width);
        let is_lined_up = y.abs() < LINED_UP.0 * width && yaw.abs() < LINED_UP.1;
        let path = Path::new(moved(approach.goal, x, 0.0), [Curve { distance: -x, curvature: 0.0 }]);
        let tall = self.obstacles.taller_than(self.body.underside);
        let is_near = (-approach.lead_in - 2.0 * width..width).contains(&x);
        (is_lined_up && is_near && path.poses(STEP * width).all(|pose| self.can_pass(pose, &tall))).then_some(path)
    }

    fn lead_in_to(&self, goal: Pose2, least: f64, tall: &Obstacles) -> Option<Approach> {
        let tried = self.steps_back(MAX_LEAD_IN * self.body.width);
        let mut passable = tried.take_while(|&back| self.can_pass(moved(goal, -back, 0.0), tall));
        let lead_in = passable.find(|&back| back >= least && self.is_open(moved(goal, -back, 0.0)))?;
        Some(Approach { goal, lead_in })
    }

    fn steps_back(&self, most: f64) -> impl Iterator<Item = f64> + use<> {
        let step = STEP * self.body.width;
        (0..).map(move |count| f64::from(count) * step).take_while(move |&back| back <= most)
    }

    /// Whether a search can end at this pose.
    fn is_open(&self, pose: Pose2) -> bool {
        let clearance = self.clearance(pose);
        clearance >= self.margin() && !self.faces_wall(pose, clearance) && self.room.allows(pose.position())
    }

    /// Whether the car fits here on a lead-in, with what is low under its arm.
    fn can_pass(&self, pose: Pose2, tall: &Obstacles) -> bool {
        let to_car = pose.inverse();
        self.room.allows(pose.position())
            && PlanningContext { obstacles: tall, ..*self }.clearance(pose) >= LEAD_IN_GAP
            && self.obstacles.points().all(|at| self.body.chassis.distance(to_car.transform(at)) >= LEAD_IN_GAP)
    }
}
