//! A straight move from where the arm is, which may push one object.

use glam::Vec3Swizzles;
use reins_model::{ArmMotion, Code, Object, Point, Refusal, Shape, Suggestion, TipPose, rounded};

use super::Sequence;

/// How fast the tip may go in a move that may touch something, in m/s.
const TOUCH_SPEED: f64 = 0.03;
/// How fast the joints beyond the pan turn, unless a speed is given. Each trails its goal by another amount, according to
/// its load, and any faster that would bend the line.
const STEADY_SPEED: f64 = 7f64.to_radians();
/// The fingers' boxes are wider than the fingers, and a thing tips a little before it slides. So it begins to move when
/// the tip is this near, or at the latest this much further on than where the boxes touch it.
const FINGERTIP: f64 = 0.005;
const LATEST: f64 = 0.011;
/// The confidence of a pushed object's new place.
const PREDICTED: f64 = 0.3;
/// The step in which a path is searched for its first contact.
const STEP: f64 = 0.001;
/// How deep a finger may seem to come down into an object.
const PRESS: f64 = 0.002;

/// What a move is expected to do to the object that it touches.
#[derive(Clone, Debug)]
pub struct Push {
    /// The object where it ends up.
    pub object: Object,
    pub shift: Point,
}

impl Sequence<'_> {
    /// Adds a straight move of the tip. A refusal suggests as much of it as works.
    pub fn then_move_by(
        self,
        offset: Point,
        speed: Option<f64>,
        touch: Option<&Object>,
    ) -> Result<(Self, Option<Push>), Refusal> {
        self.clone().moving_by(offset, speed, touch).map_err(|refusal| {
            if !matches!(refusal.code, Code::Unreachable | Code::Collision | Code::NoGo) {
                return refusal;
            }
            let mut shorter = (1..20).rev().map(|share| (offset * f64::from(share) * 50.0).round() / 1000.0 + 0.0);
            match shorter.find(|&offset| offset != Point::ZERO && self.clone().moving_by(offset, speed, touch).is_ok())
            {
                Some(offset) => {
                    let message = format!("{} It can go {} m that way.", refusal.message, rounded(offset.length(), 3));
                    Refusal::new(refusal.code, message).suggesting(Some(Suggestion::Offset(offset)))
                }
                None => refusal,
            }
        })
    }

    fn moving_by(
        self,
        offset: Point,
        speed: Option<f64>,
        touch: Option<&Object>,
    ) -> Result<(Self, Option<Push>), Refusal> {
        let (planner, from) = (self.planner, self.now.joints);
        let unreachable = || Refusal::new(Code::Unreachable, "The arm does not reach that far from here.");
        let start = planner.tip_pose(&from).ok_or_else(unreachable)?;
        let end = TipPose { at: start.at + offset, ..start };
        let turns =
            planner.reach_leaning(&from, end).ok_or_else(unreachable)?.zip_with(&from, |to, from| (to - from).abs());
        let [turn, under_load] = [0, 1].map(|first| turns[first..].iter().copied().fold(f64::EPSILON, f64::max));
        let limits = planner.limits();
        let speed = speed.unwrap_or(limits.default_speed.min(STEADY_SPEED * turn / under_load));
        let fastest = if touch.is_some() { TOUCH_SPEED * turn / offset.length() } else { f64::INFINITY };
        let (speed, name) = (Some(speed.min(fastest).max(limits.speed.min)), touch.map(|object| object.name.clone()));
        let moved = self.clone().then(ArmMotion::Line {
            target: end.at,
            tilt: end.tilt,
            roll: end.roll,
            speed,
            touch: name,
        })?;
        match touch.map(|object| self.push(object, start, offset)).transpose()?.flatten() {
            Some(push) => Ok((moved.with(push.object.clone()), Some(push))),
            None => Ok((moved, None)),
        }
    }

    /// The object is taken to go along with the fingers from where they first touch it.
    fn push(&self, object: &Object, start: TipPose, offset: Point) -> Result<Option<Push>, Refusal> {
        let Some(index) = self.scene.index_of(&object.name) else { return Ok(None) };
        let gap = |part: f64| {
            let joints =
                self.planner.reach_leaning(&self.now.joints, TipPose { at: start.at + offset * part, ..start });
            joints.map_or(f64::INFINITY, |joints| self.scene.distance_to(index, &joints, self.now.opening))
        };
        let (samples, floor) = ((offset.length() / STEP).ceil().max(1.0), gap(0.0).min(0.0));
        let first = |depth: f64| {
            (1..=samples as usize).map(|sample| sample as f64 / samples).find(|&part| gap(part) < floor - depth)
        };
        let Some(contact) = first(0.0) else { return Ok(None) };
        let refuse = |code, what: String| Err(Refusal::new(code, format!("{what}.")));
        if -offset.z > offset.xy().length() {
            let words =
                format!("The fingers would come down on {object}. Come down further from it, then push sideways");
            return if first(PRESS).is_some() { refuse(Code::Collision, words) } else { Ok(None) };
        }
        if offset.xy().dot((object.centre - start.at).xy()) <= 0.0 {
            return Ok(None);
        }
        let is_at_tip = |part: &f64| object.distance_from_above((start.at + offset * *part).xy()) < FINGERTIP;
        let at_tip = (0..=samples as usize).map(|sample| sample as f64 / samples).find(is_at_tip).unwrap_or(1.0);
        let moves_from = at_tip.clamp(contact, contact + LATEST / offset.length());
        let [farthest, shift] = [contact, moves_from].map(|part| offset.with_z(0.0) * (1.0 - part));
        let pushed = Object { centre: object.centre + shift, confidence: PREDICTED, ..object.clone() };
        let others = || self.scene.objects().iter();
        if let Some(rider) = others().find(|it| it.is_on(object) && object.shape != Shape::Cup) {
            refuse(Code::Rule, format!("{} stands on {}, and might fall. Take it off first", rider.name, object.name))
        } else if let Some(support) = others().find(|it| object.is_on(it) && !pushed.is_on(it)) {
            refuse(Code::Collision, format!("{} would be pushed off {}", object.name, support.name))
        } else if let Some(obstacle) = self.scene.in_the_way_of(index, farthest) {
            refuse(Code::Collision, format!("{} would be pushed into {obstacle}", object.name))
        } else {
            Ok(Some(Push { object: pushed, shift }))
        }
    }
}
