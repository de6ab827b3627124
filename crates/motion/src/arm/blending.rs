//! Joins moves into one, so that the arm need not halt between them.

use reins_model::{Joints, Point, Waypoint};

use super::{Planner, Trajectory};

/// How far the tip may cut a corner.
const CORNER: f64 = 0.002;
/// For how many seconds a move may begin before the one before it has ended, in the order tried.
const OVERLAPS: [f64; 6] = [0.5, 0.4, 0.3, 0.2, 0.15, 0.1];
/// The time between the waypoints, in seconds.
const STEP: f64 = 0.02;
/// How much slower the whole runs. The curves between waypoints would else just pass a limit that a move just keeps.
const SLOWING: f64 = 1.03;

impl Planner {
    /// Waypoints along the moves, with each begun while the one before slows down, and the time at which each move
    /// ends. The corners are new paths, so the waypoints have yet to be checked.
    pub fn blend(&self, moves: &[&Trajectory]) -> (Vec<Waypoint>, Vec<f64>) {
        let mut starts = vec![0.0];
        for pair in moves.windows(2) {
            let overlap = OVERLAPS.into_iter().find(|&overlap| self.can_overlap(pair[0], pair[1], overlap));
            starts.push(starts[starts.len() - 1] + pair[0].seconds() - overlap.unwrap_or(0.0));
        }
        let ends: Vec<f64> = starts.iter().zip(moves).map(|(start, each)| start + each.seconds()).collect();
        let (Some(first), Some(&seconds)) = (moves.first(), ends.last()) else { return Default::default() };
        let count = (seconds / STEP).ceil().max(1.0);
        let waypoint = |index: usize| {
            let time = seconds * index as f64 / count;
            let (mut positions, mut velocities) = (first.at(0.0), first.end().map(|_| 0.0));
            for (each, start) in moves.iter().zip(&starts).filter(|(_, start)| **start < time) {
                positions = sum(&positions, &travel(each, time - start));
                velocities = sum(&velocities, &each.velocity_at(time - start).map(|speed| speed / SLOWING));
            }
            Waypoint { seconds: time * SLOWING, positions, velocities: Some(velocities), accelerations: None }
        };
        ((0..=count as usize).map(waypoint).collect(), ends.iter().map(|end| end * SLOWING).collect())
    }

    fn can_overlap(&self, first: &Trajectory, second: &Trajectory, overlap: f64) -> bool {
        let (begins, tick) = (first.seconds() - overlap, overlap / 20.0);
        let velocity = |time: f64| sum(&first.velocity_at(begins + time), &second.velocity_at(time));
        let (rest, tip) = (first.end().map(|_| 0.0), |joints: Joints| self.tip(&joints).unwrap_or_default());
        // No joint goes faster than it did in either move.
        let fastest = [first, second].map(|each| each.velocity_at(each.seconds() / 2.0).distance(&rest));
        let corner = tip(first.end());
        let is_gentle = |time: f64| {
            let at = tip(sum(&first.at(begins + time), &travel(second, time)));
            let off = [first.at(begins), second.at(overlap)].map(|end| off_line(at, corner, tip(end)));
            off[0].min(off[1]) <= CORNER
                && velocity(time).distance(&rest) <= fastest[0].max(fastest[1]).min(self.limits.speed.max) * 1.01
                && velocity(time + tick).distance(&velocity(time)) <= self.limits.acceleration * tick
        };
        2.0 * overlap <= first.seconds().min(second.seconds())
            && (0..20).all(|sample| is_gentle(f64::from(sample) * tick))
    }
}

fn sum(a: &Joints, b: &Joints) -> Joints {
    a.zip_with(b, |a, b| a + b)
}

/// How far each joint has come at this time.
fn travel(trajectory: &Trajectory, seconds: f64) -> Joints {
    trajectory.at(seconds).zip_with(&trajectory.at(0.0), |now, start| now - start)
}

fn off_line(point: Point, from: Point, to: Point) -> f64 {
    (point - from).reject_from_normalized((to - from).normalize_or_zero()).length()
}
