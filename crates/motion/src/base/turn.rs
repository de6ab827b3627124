//! Turns the car where it stands: forward and backward by turns, in as many points as the room needs.

use reins_model::Pose2;

use super::context::BLIND_RESERVE;
use super::{Curve, Path, PlanningContext};

/// The share of a search's radius that a turn uses. It has less far to stray.
const TIGHTER: f64 = 0.87;
const MAX_LEGS: usize = 15;
const STEP: f64 = 2f64.to_radians();
/// A leg that turns the car less than this is not worth its stop.
const MIN_LEG: f64 = 8f64.to_radians();
/// Up to this angle one arc takes the car no further than its own coasting would.
const ONE_ARC: f64 = 25f64.to_radians();
/// How far the car first goes straight, in car widths, where it has no room to turn as it stands.
const RUN_UPS: [f64; 5] = [0.0, 1.0, -1.0, 2.0, -2.0];

impl PlanningContext<'_> {
    /// A path that turns the car left by `angle`. In the open it has three legs, and ends where it began. It reverses
    /// onto floor that the camera has not seen only if there is no other way.
    pub fn turn(&self, start: Pose2, angle: f64) -> Option<Path> {
        let tries = [(1.0, true), (-1.0, true), (1.0, false), (-1.0, false)];
        let mut ways =
            RUN_UPS.into_iter().flat_map(|widths| tries.map(|(gear, seen)| (widths * self.body.width, gear, seen)));
        ways.find_map(|(run_up, gear, keeps_to_the_seen)| self.shunt(start, angle, (run_up, gear), keeps_to_the_seen))
    }

    fn shunt(&self, start: Pose2, angle: f64, (run_up, mut gear): (f64, f64), keeps_to_the_seen: bool) -> Option<Path> {
        let (radius, whole) = (self.radius() * TIGHTER, angle.abs());
        let least = (0.7 * self.margin()).min(self.clearance(start)) - 0.005;
        let may_reach = |there: Pose2, distance: f64, blind_left: f64| {
            let clearance = self.clearance(there);
            let may_go = match distance > 0.0 {
                true => !self.faces_wall(there, clearance),
                false if keeps_to_the_seen && self.backs_into_the_unseen(there) => false,
                false => -distance * BLIND_RESERVE <= blind_left,
            };
            clearance >= least && may_go
        };
        let arc =
            |gear: f64, turn: f64| Curve { distance: gear * radius * turn, curvature: gear * angle.signum() / radius };
        // The middle one of three arcs that bring the car back to its start (Reeds and Shepp).
        let middle = if whole <= ONE_ARC { 0.0 } else { 2.0 * ((whole / 2.0).sin() / 2.0).asin() };
        let (mut curves, mut pose, mut left, mut blind_left) = (Vec::new(), start, whole, self.blind_left);
        if run_up != 0.0 {
            let straight = |share: f64| Curve { distance: share * run_up, curvature: 0.0 };
            [0.25, 0.5, 0.75, 1.0]
                .iter()
                .all(|&it| may_reach(straight(it).end(start), run_up, blind_left))
                .then_some(())?;
            curves.push(straight(1.0));
            (pose, blind_left) = (straight(1.0).end(start), blind_left + run_up.min(0.0) * BLIND_RESERVE);
        }
        for leg in 0..MAX_LEGS {
            let usual = if middle == 0.0 { whole } else { [(whole - middle) / 2.0, middle][leg % 2] };
            let wanted = if left < usual + MIN_LEG { left } else { usual };
            let is_free = |turn: &f64| may_reach(arc(gear, *turn).end(pose), gear * radius * turn, blind_left);
            let steps = (wanted / STEP).ceil();
            let turns = (1..=steps as u32).map(|step| wanted * f64::from(step) / steps);
            let turn = turns.take_while(is_free).last().filter(|&turn| turn >= MIN_LEG.min(wanted * 0.99))?;
            curves.push(arc(gear, turn));
            blind_left -= if gear < 0.0 { radius * turn * BLIND_RESERVE } else { 0.0 };
            (pose, left, gear) = (arc(gear, turn).end(pose), left - turn, -gear);
            if left < STEP {
                return Some(Path::new(start, curves));
            }
        }
        None
    }
}
