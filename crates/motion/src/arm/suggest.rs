//! The nearest target that works. Each suggestion has been planned in full, as it will be printed.

use glam::Vec3Swizzles;
use reins_model::{ArmLimits, Code, Joints, Point, Range, Refusal, Suggestion, TipPose, rounded};

use super::Step;
use super::builder::PlanBuilder;
use super::route::PathMode;
use super::words::{degrees, place};

/// A suggestion keeps this far outside the margin, so that an arm which settles a little is still outside it.
const SPARE_CLEARANCE: f64 = 0.002;
/// Shares of the way from the present pose at which to stop short. They are few, because planning is the costly test.
const SHORT_OF: [f64; 5] = [0.85, 0.65, 0.45, 0.25, 0.1];
const TILT_STEP_DEG: f64 = 15.0;

/// A search on a grid of whole units: millimetres, or tenths of a degree.
struct GridSearch {
    wanted: Joints,
    present: Joints,
    bounds: Vec<Range>,
    /// The unit vectors along which it searches.
    directions: Vec<Joints>,
    farthest: f64,
}

impl GridSearch {
    /// The nearest point that works. `fits` is the quick test of the target alone, and `works` plans the way there.
    fn nearest(&self, fits: impl Fn(&Joints) -> bool, works: impl Fn(&Joints) -> bool) -> Option<Joints> {
        let mut radii =
            std::iter::successors(Some(2.0), |radius| Some(radius * 1.6).filter(|&next| next < self.farthest));
        let (found, radius) = radii.find_map(|radius| {
            let mut ring: Vec<Joints> = self.around(&self.wanted, radius).collect();
            ring.sort_by(|a, b| self.error(a).total_cmp(&self.error(b)));
            ring.dedup();
            ring.into_iter().find(&fits).map(|found| (found, radius))
        })?;
        let closest = self.refined(found, radius, &fits);
        // If the way there is blocked, a target that stops short of the obstacle is the next best.
        let short =
            SHORT_OF.map(|part| self.on_grid(&self.present.zip_with(&closest, |from, to| from + (to - from) * part)));
        [closest].into_iter().chain(short).filter(&fits).find(works)
    }

    fn refined(&self, mut best: Joints, mut stride: f64, fits: impl Fn(&Joints) -> bool) -> Joints {
        while stride >= 1.0 {
            let nearer = self.around(&best, stride).find(|next| self.error(next) < self.error(&best) && fits(next));
            match nearer {
                Some(next) => best = next,
                None => stride /= 2.0,
            }
        }
        best
    }

    fn around(&self, centre: &Joints, radius: f64) -> impl Iterator<Item = Joints> {
        self.directions.iter().map(move |way| self.on_grid(&centre.zip_with(way, |at, way| at + way * radius)))
    }

    fn on_grid(&self, point: &Joints) -> Joints {
        let inside = |(at, range): (&f64, &Range)| at.round().max(range.min.ceil()).min(range.max.floor()) + 0.0;
        point.iter().zip(&self.bounds).map(inside).collect()
    }

    fn error(&self, candidate: &Joints) -> f64 {
        length(&candidate.zip_with(&self.wanted, |a, b| a - b))
    }
}

fn length(vector: &Joints) -> f64 {
    vector.iter().map(|value| value * value).sum::<f64>().sqrt()
}

fn scaled(range: Range, by: f64) -> Range {
    Range::new(rounded(range.min * by, 6), rounded(range.max * by, 6))
}

fn advising(refusal: Refusal, advice: &str, suggestion: Option<Suggestion>) -> Refusal {
    Refusal::new(refusal.code, format!("{} {advice}", refusal.message)).suggesting(suggestion)
}

impl PlanBuilder<'_> {
    pub fn suggest_pose(&self, refusal: Refusal, wanted: Point, tilt: f64, roll: f64) -> Refusal {
        if !matches!(refusal.code, Code::Unreachable | Code::Collision | Code::NoGo) {
            return refusal;
        }
        let limits = &self.planner.limits;
        let mut bounds = limits.workspace.ranges();
        bounds[2].min = bounds[2].min.max(limits.lowest_target(self.now().opening, self.now().holding));
        let outward = wanted.xy().try_normalize().unwrap_or(glam::DVec2::X);
        let signs = [0.0, -1.0, 1.0];
        let direction = |way: usize| {
            let level = outward * signs[way % 3] + outward.perp() * signs[way / 9];
            level.extend(signs[way / 3 % 3]).normalize().to_array().into_iter().collect()
        };
        let in_millimetres = |point: Point| (point * 1000.0).to_array().into_iter().collect();
        let search = GridSearch {
            wanted: in_millimetres(wanted),
            present: in_millimetres(limits.model.tip(&self.now().joints)),
            bounds: bounds.map(|range| scaled(range, 1000.0)).into(),
            directions: (1..27).map(direction).collect(),
            farthest: (800.0 * limits.model.reach().1).max(400.0),
        };
        let point = |millimetres: &Joints| Point::from_slice(millimetres) / 1000.0;
        let in_tenths = |angle: f64| rounded(angle.to_degrees(), 1).to_radians();
        let roll = in_tenths(roll);
        // With no point at this tilt, the fingers are lowered towards straight down.
        let lower = |tilt: &f64| (*tilt > 0.0).then(|| in_tenths((tilt - TILT_STEP_DEG.to_radians()).max(0.0)));
        let blocked = std::cell::Cell::new(false);
        for tilt in std::iter::successors(Some(in_tenths(ArmLimits::TILT.clamp(tilt))), lower) {
            let allowed = |at: Point| at.to_array().iter().zip(bounds).all(|(&value, range)| range.contains(value));
            let joints = |at: &Joints| {
                let pose = Some(TipPose::new(point(at), tilt, roll)).filter(|pose| allowed(pose.at))?;
                self.planner.reach(&self.now().joints, pose, |joints| self.has_room(joints))
            };
            let fits = |at: &Joints| joints(at).is_some_and(|joints| self.has_room(&joints));
            let works = |at: &Joints| {
                blocked.set(true);
                joints(at).is_some_and(|joints| self.can_reach(&joints, PathMode::ByTip))
            };
            if let Some(target) = search.nearest(fits, works).as_ref().map(point) {
                let (at, lean) = (place(target), degrees(tilt));
                let advice = format!("The nearest target that works is {at} with a tilt of {lean} degrees.");
                return advising(refusal, &advice, Some(Suggestion::Pose { target, tilt, roll }));
            }
            if blocked.get() {
                break;
            }
        }
        advising(refusal, "No target nearby works from here. Call go_home, or try another tilt or roll.", None)
    }

    pub fn suggest_joints(&self, refusal: Refusal, wanted: &Joints) -> Refusal {
        if !matches!(refusal.code, Code::Collision | Code::NoGo) {
            return refusal;
        }
        let limits = &self.planner.limits;
        let axis = |joint, sign| (0..wanted.len()).map(|index| if index == joint { sign } else { 0.0 }).collect();
        let axes = (0..wanted.len()).flat_map(|joint| [axis(joint, -1.0), axis(joint, 1.0)]);
        let back = [self.now().joints, limits.home].map(|pose| pose.zip_with(wanted, |to, from| to - from));
        let back = back.iter().filter(|way| length(way) > 0.0).map(|way| way.map(|value| value / length(way)));
        let search = GridSearch {
            wanted: wanted.map(|angle| angle.to_degrees() * 10.0),
            present: self.now().joints.map(|angle| angle.to_degrees() * 10.0),
            bounds: limits.joints.iter().map(|joint| scaled(joint.range.to_degrees(), 10.0)).collect(),
            directions: back.chain(axes).collect(),
            farthest: 3600.0,
        };
        let pose = |tenths: &Joints| tenths.map(|tenths| (tenths / 10.0).to_radians());
        let found = search.nearest(|at| self.has_room(&pose(at)), |at| self.can_reach(&pose(at), PathMode::ByJoints));
        let Some(joints) = found.as_ref().map(pose) else {
            return advising(refusal, "No pose nearby works from here. Call go_home.", None);
        };
        let named =
            limits.joints.iter().zip(joints.iter()).map(|(joint, &at)| format!("{} {}", joint.name, degrees(at)));
        let advice = format!("The nearest pose that works is {} degrees.", named.collect::<Vec<_>>().join(", "));
        advising(refusal, &advice, Some(Suggestion::Joints(joints)))
    }

    /// Suggests the whole percent just short of where the jaw touches.
    pub fn suggest_opening(&self, refusal: Refusal, touches_at: f64) -> Refusal {
        let (from, to) = (self.now().opening * 100.0, touches_at * 100.0);
        let back = (1..).map(|percent| to.round() - f64::from(percent).copysign(to - from));
        let mut useful = back.take_while(|percent| (percent - from) * (to - from) > 0.0);
        match useful.find(|percent| self.clone().grip(Step::Close, percent / 100.0).is_ok()) {
            Some(percent) => {
                let advice = format!("From here the gripper can go to {percent} percent.");
                advising(refusal, &advice, Some(Suggestion::Opening(percent / 100.0)))
            }
            None => refusal,
        }
    }

    fn has_room(&self, joints: &Joints) -> bool {
        self.scene.is_clear(joints, self.now().opening, SPARE_CLEARANCE)
            && self.scene.keeps_fences(joints, self.now().opening)
    }

    fn can_reach(&self, joints: &Joints, mode: PathMode) -> bool {
        self.routed_quickly(joints, self.planner.limits.default_speed, mode).is_ok()
    }
}
