//! Keeps a moving arm on the path that was checked.
//!
//! A joint may trail its goal or jam at any time, while the others go on to theirs. So the arm may come to be in
//! any pose between the measured one and the one that is asked for, joint by joint. The path goes on only as far
//! as all those poses are clear.

use reins_model::{Frames, Joints};

use super::scene::{Gap, Obstacle, PlanningScene, RESOLUTION};

/// How much of a margin a lagging joint may use up: as a share, and at most in metres.
const LAG_ALLOWANCE: (f64, f64) = (2.0 / 3.0, 0.003);
/// Likewise between links, whose boxes are larger than their parts.
const LAG_ALLOWANCE_BETWEEN_LINKS: f64 = 0.003;
/// How much deeper an arm that began against something may get before it counts as pushing.
const MAX_DEEPENING: f64 = 0.005;
/// How far the arm may seem to be inside an object, which is known only from a picture.
const SEEN_TOO_LARGE: f64 = 0.002;

/// Watches that the arm stays on one trajectory's checked path.
pub struct PathKeeper {
    /// For each gap, the clearance under which the arm has left its path.
    floors: Vec<f64>,
}

impl PathKeeper {
    pub fn new(scene: &PlanningScene, start: &Joints, opening: f64) -> Self {
        let floor = |(gap, clearance): (&Gap, f64)| match gap.obstacle {
            Obstacle::Link(_) => f64::NEG_INFINITY,
            _ if clearance + gap.margin < 2.0 * RESOLUTION => clearance.min(0.0) - MAX_DEEPENING,
            _ if gap.margin < 0.0 => -MAX_DEEPENING,
            Obstacle::Object(_) => -gap.margin - SEEN_TOO_LARGE,
            _ => -gap.margin,
        };
        Self { floors: scene.clearances(start, opening).map(floor).collect() }
    }

    /// What the measured pose has run into, as a clause.
    pub fn trespass(&self, scene: &PlanningScene, measured: &Joints, opening: f64) -> Option<String> {
        let frames = scene.model.link_frames(measured, opening);
        let mut watched = scene.gaps.iter().zip(&self.floors).filter(|(_, floor)| floor.is_finite());
        let (gap, _) = watched.find(|(gap, floor)| scene.clearance(gap, &frames) < **floor)?;
        let (body, obstacle) = scene.sides(gap);
        Some(format!("the {body} has left its checked path and reached {obstacle}"))
    }
}

impl PlanningScene {
    /// How much of the step from `wanted` to `next` may be asked of an arm that is at `measured`, from 0 to 1.
    pub fn safe_share(&self, measured: &Joints, [wanted, next]: [&Joints; 2], opening: f64) -> f64 {
        let (now, then) =
            (Envelope::new(self, measured, wanted, opening), Envelope::new(self, measured, next, opening));
        let share = |gap: &Gap| {
            let present = self.clearance(gap, &now.measured_frames);
            if then.lower_bound(gap, present) >= 0.0 {
                return 1.0;
            }
            let allowance = match gap.obstacle {
                Obstacle::Link(_) => LAG_ALLOWANCE_BETWEEN_LINKS,
                _ => (gap.margin.abs() * LAG_ALLOWANCE.0).min(LAG_ALLOWANCE.1),
            };
            // A path that leaves a start inside the margin cannot be asked for more than it has itself.
            let floor = self.clearance(gap, &then.asked_frames).min(0.0) - allowance;
            let after = then.narrowest(gap, present);
            if after >= floor {
                return 1.0;
            }
            let before = now.narrowest(gap, present);
            if before > floor { (before - floor) / (before - after) } else { 0.0 }
        };
        self.gaps.iter().map(share).fold(1.0, f64::min)
    }

    /// Whether joints that give way from `measured` towards `ahead` would bring the arm too near a keep-out box or a fence.
    pub fn sinks_into_keep_out(&self, measured: &Joints, ahead: &Joints, opening: f64) -> bool {
        let envelope = Envelope::new(self, measured, ahead, opening);
        self.gaps.iter().filter(|gap| matches!(gap.obstacle, Obstacle::KeepOut(_) | Obstacle::Fence(_))).any(|gap| {
            let present = self.clearance(gap, &envelope.measured_frames);
            envelope.lower_bound(gap, present) < 0.0
                && envelope.narrowest(gap, present) < (present - RESOLUTION).min(0.0)
        })
    }
}

/// The poses in which each joint is anywhere between its measured angle and the one that is asked of it.
struct Envelope<'a> {
    scene: &'a PlanningScene,
    measured: Joints,
    asked: Joints,
    opening: f64,
    measured_frames: Frames,
    asked_frames: Frames,
    /// For each joint, the link frames with it alone at the angle that is asked.
    one_moved: std::cell::OnceCell<Vec<Frames>>,
}

impl<'a> Envelope<'a> {
    fn new(scene: &'a PlanningScene, measured: &Joints, asked: &Joints, opening: f64) -> Self {
        let [measured_frames, asked_frames] = [measured, asked].map(|joints| scene.model.link_frames(joints, opening));
        let (measured, asked) = (*measured, *asked);
        Self { scene, measured, asked, opening, measured_frames, asked_frames, one_moved: Default::default() }
    }

    /// A cheap lower bound on the gap's clearance. `present` is the measured pose's clearance.
    fn lower_bound(&self, gap: &Gap, present: f64) -> f64 {
        let turns = self.asked.zip_with(&self.measured, |asked, measured| (asked - measured).abs());
        present - turns.iter().zip(gap.levers).map(|(turn, lever)| turn * lever).sum::<f64>()
    }

    /// The clearance when just those joints have moved that narrow the gap.
    fn narrowest(&self, gap: &Gap, present: f64) -> f64 {
        let one_moved = self
            .one_moved
            .get_or_init(|| (0..self.asked.len()).map(|only| self.frames(|joint| joint == only)).collect());
        let narrows = |joint: usize| gap.levers[joint] > 0.0 && self.scene.clearance(gap, &one_moved[joint]) < present;
        self.scene.clearance(gap, &self.frames(narrows)).min(present)
    }

    fn frames(&self, moved: impl Fn(usize) -> bool) -> Frames {
        let angle = |joint| if moved(joint) { self.asked[joint] } else { self.measured[joint] };
        self.scene.model.link_frames(&(0..self.asked.len()).map(angle).collect(), self.opening)
    }
}
