//! Follows a path and proves that no gap closes on it, between samples too.
//!
//! A gap of known width cannot close before the joints have turned far enough, so each gap is
//! measured again only when that much motion has gone by.

use reins_model::Joints;

use super::bezier::Curve;
use super::moving_body::PerJoint;
use super::scene::{Gap, PlanningScene, RESOLUTION};

/// How much closer anything may get while the arm leaves a start that is already too near to something.
const GIVE: f64 = 0.003;

#[derive(Clone)]
pub struct Sweep<'a> {
    scene: &'a PlanningScene,
    watches: Vec<Watch>,
    /// How many poses it has measured.
    pub samples: usize,
}

#[derive(Clone, Copy)]
struct Watch {
    /// The least clearance allowed: zero, or less for a gap that started narrow.
    floor: f64,
    /// How far above its floor the gap is sure to be.
    spare: f64,
    /// The most that the present segment of path can take from it.
    cost: f64,
}

pub struct Contact<'a> {
    pub gap: &'a Gap,
    /// How far along the segment, from 0 to 1.
    pub part: f64,
}

impl<'a> Sweep<'a> {
    pub fn starting_at(scene: &'a PlanningScene, joints: &Joints, opening: f64) -> Self {
        let clearances: Vec<_> = scene.clearances(joints, opening).collect();
        let too_near = clearances.iter().any(|&(_, clearance)| clearance < RESOLUTION);
        let watch = |&(gap, clearance): &(&Gap, f64)| {
            // What is inside its margin but does not touch must not come to.
            let width = clearance + gap.margin;
            let give =
                if gap.margin > 0.0 && width > 2.0 * RESOLUTION { (width / 3.0).max(2.0 * RESOLUTION) } else { GIVE };
            let floor = if too_near { (clearance - give.min(GIVE)).min(0.0) } else { 0.0 };
            Watch { floor, spare: clearance - floor, cost: 0.0 }
        };
        Self { scene, watches: clearances.iter().map(watch).collect(), samples: 0 }
    }

    /// Begins with each gap's floor and present clearance.
    pub fn above(scene: &'a PlanningScene, gaps: impl Iterator<Item = (f64, f64)>) -> Self {
        let watches = gaps.map(|(floor, clearance)| Watch { floor, spare: clearance - floor, cost: 0.0 });
        Self { scene, watches: watches.collect(), samples: 0 }
    }

    /// Keeps a little more of each gap than it must, so that any other sweep of the same path passes too.
    pub fn with_reserve(mut self) -> Self {
        for watch in &mut self.watches {
            let reserve = (watch.spare - 1.5 * RESOLUTION).clamp(0.0, RESOLUTION);
            (watch.floor, watch.spare) = (watch.floor + reserve, watch.spare - reserve);
        }
        self
    }

    pub fn move_arm(&mut self, curve: &Curve, opening: f64) -> Result<(), Contact<'a>> {
        let mut turns = PerJoint::default();
        for (turn, joint) in turns.iter_mut().zip(curve.joints()) {
            *turn = joint.derivative(1.0).bound();
        }
        self.advance(turns, true, |part| (curve.at(part), opening))
    }

    /// Checks a move of the jaw. It may go as deep as the fixed finger already is, or a gripper that rests on the
    /// table could not shut.
    pub fn move_jaw(&mut self, joints: &Joints, from: f64, to: f64) -> Result<(), Contact<'a>> {
        let hand = self.scene.model.chain.hand;
        let gaps = || self.scene.gaps.iter().enumerate();
        for (jaw, gap) in gaps().filter(|(_, gap)| self.scene.model.chain.is_finger(gap.link)) {
            for (finger, _) in gaps().filter(|(_, other)| other.link == hand && other.obstacle == gap.obstacle) {
                let deeper = (self.watches[jaw].floor - self.watches[finger].floor).max(0.0);
                self.watches[jaw].floor -= deeper;
                self.watches[jaw].spare += deeper;
            }
        }
        let mut turns = PerJoint::default();
        turns[hand] = (to - from).abs() * self.scene.model.jaw.span();
        self.advance(turns, false, |part| (*joints, from + (to - from) * part))
    }

    /// Sweeps one segment. `turns` bounds how fast each joint turns as `part` goes from 0 to 1. With `tighten`, a gap
    /// that has opened may not close again.
    pub fn advance(
        &mut self,
        turns: PerJoint,
        tighten: bool,
        pose: impl Fn(f64) -> (Joints, f64),
    ) -> Result<(), Contact<'a>> {
        let scene = self.scene;
        for (watch, gap) in self.watches.iter_mut().zip(&scene.gaps) {
            watch.cost = gap.levers.iter().zip(&turns).map(|(lever, turn)| lever * turn).sum();
        }
        let mut part = 0.0;
        loop {
            let mut step = 1.0 - part;
            let mut arrives = true;
            for watch in &self.watches {
                if watch.cost * step > watch.spare {
                    (step, arrives) = (watch.spare / watch.cost, false);
                }
            }
            part += step;
            for watch in &mut self.watches {
                watch.spare = (watch.spare - watch.cost * step).max(0.0);
            }
            if arrives {
                return Ok(());
            }
            self.samples += 1;
            let (joints, opening) = pose(part);
            let frames = scene.model.link_frames(&joints, opening);
            for (watch, gap) in self.watches.iter_mut().zip(&scene.gaps) {
                // Gaps that are nearly due share this sample.
                if watch.cost > 0.0 && watch.spare <= (watch.cost * step).max(RESOLUTION) / 2.0 {
                    let clearance = scene.clearance(gap, &frames);
                    if tighten && clearance >= GIVE {
                        watch.floor = watch.floor.max(0.0);
                    }
                    watch.spare = clearance - watch.floor;
                    if watch.spare < RESOLUTION {
                        return Err(Contact { gap, part });
                    }
                }
            }
        }
    }
}
