//! Works out of an arm's shapes what its URDF does not say: which links to keep apart, and where home is.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use fastrand::Rng;
use glam::{DAffine3, DMat3, Vec3Swizzles};

use super::chain::{Chain, Part};
use super::convex::inverse_of;
use super::gripper::Hand;
use super::numeric_ik::NumericIk;
use super::srdf::Srdf;
use super::tip_pose::TipPose;
use super::{ArmModel, Ik};
use crate::{Joints, Point, Range};

/// Two links that are this near in all but a few of so many poses touch by design.
const TOUCHING: f64 = 0.002;
const SAMPLES: usize = 200;
const FEW: usize = 10;
/// What home keeps from the table, and from the arm itself.
const HOME_GAPS: [f64; 2] = [0.015, 0.002];
/// Where the tip is tried at home, outward and upward, as shares of the arm's length.
const HOME_PLACES: [(f64, f64); 3] = [(0.35, 0.28), (0.35, 0.15), (0.5, 0.4)];
/// The zero of the roll is the first quarter turn that has the last joint this near to the middle of its range.
const NEAR_MIDDLE: f64 = 50f64.to_radians();

impl ArmModel {
    /// An arm that is known only from its files, and stands on a table at this height.
    pub fn described(mut chain: Chain, srdf: &Srdf, table_z: f64) -> Self {
        let Hand { axes, travel: [shut, open], gripper } = Hand::of(&chain);
        let ik = (chain.hand >= NumericIk::MIN_JOINTS).then(|| NumericIk::new(&chain, axes));
        let bare = |chain: Chain| Self {
            jaw: Range::new(0.0, 1.0),
            drive: (open - shut, shut),
            hand_axes: axes,
            gripper,
            ik: ik.map(Ik::Numeric),
            ..Self::new(chain)
        };
        let (sampled, mut random) = (bare(chain.clone()), Rng::with_seed(0));
        let poses =
            Vec::from_iter((0..SAMPLES).map(|_| sampled.link_frames(&sampled.any_pose(&mut random), random.f64())));
        chain.choose_pairs(|chain, inner, outer| {
            let ([one, other], parts) = ([inner, outer].map(|it| &chain.tree[it]), |it| {
                chain.parts.iter().filter(move |part| part.owner == it)
            });
            let are_joined =
                one.link == other.link || chain.joints[other.link - 1].parent == one.link || one.link >= chain.hand;
            let is_apart = |frames: &&super::Frames| {
                parts(inner).all(|ours| parts(outer).all(|theirs| distance(frames, ours, theirs) > TOUCHING))
            };
            let have_shapes = parts(inner).next().and(parts(outer).next()).is_some();
            have_shapes
                && !are_joined
                && !srdf.disables(&one.name, &other.name)
                && poses.iter().filter(is_apart).nth(FEW).is_some()
        });
        let mut model = bare(chain);
        let ready = ik.and_then(|ik| model.readied(ik, table_z));
        model.ik = ready.map(Ik::Numeric).or(model.ik);
        let named = srdf.homes.iter().filter_map(|home| {
            model.chain.joints[..model.chain.hand]
                .iter()
                .map(|it| home.get(&it.name).copied().filter(|&at| it.range.contains(at)))
                .collect()
        });
        let middle = model.ranges().into_iter().map(Range::middle).collect();
        let any = (0..SAMPLES).map(|_| model.any_pose(&mut random));
        model.home =
            named.chain(ready.map(|ik| ik.ready)).chain([middle]).chain(any).find(|it| model.is_free(it, table_z));
        model
    }

    /// Takes other positions of the gripper's joint as shut and fully open.
    pub fn with_travel(self, [shut, open]: [f64; 2]) -> Self {
        Self { drive: (open - shut, shut), ..self }
    }

    /// The same solver, with a ready pose and with the zero of its roll.
    fn readied(&self, ik: NumericIk, table_z: f64) -> Option<NumericIk> {
        let (ranges, tip) = (self.ranges(), self.chain.tip());
        let from_middle = |joints: &Joints| joints.zip_with(&ik.ready, |at, middle| at - middle);
        let outward = ik.hand.matrix3.mul_transpose_vec3(tip.x_axis).xy().to_angle();
        let solve = |ik: NumericIk, pose: TipPose| {
            let found = ik.tries(&self.chain, pose, ik.ready, &ranges).take(40).flatten();
            // Of those that are free, the one with its joints furthest from their limits and its elbow up.
            let cost = |joints: &Joints| {
                let heights: f64 = self.link_frames(joints, 0.0).iter().map(|it| it.translation.z).sum();
                from_middle(joints).iter().map(|off| off * off).sum::<f64>() - 20.0 * heights / ik.length
            };
            let ready = found.filter(|it| self.is_free(it, table_z)).min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
            let roll = ik.pose_of(&self.link_frames(&ready, 0.0)[self.chain.hand]).roll;
            Some(NumericIk { ready, hand: ik.hand * DAffine3::from_mat3(DMat3::from_rotation_z(-roll)), ..ik })
        };
        let bearings = [0.0, FRAC_PI_2, -FRAC_PI_2, PI];
        let places = bearings.into_iter().flat_map(|bearing| {
            HOME_PLACES.map(|(out, up)| {
                (ik.base.xy() + glam::DVec2::from_angle(bearing) * out * ik.length).extend(table_z + up * ik.length)
            })
        });
        [0.0, FRAC_PI_4, FRAC_PI_2].into_iter().find_map(|tilt| {
            places.clone().find_map(|at: Point| {
                let mut solved = [0.0, PI, FRAC_PI_2, -FRAC_PI_2]
                    .into_iter()
                    .filter_map(|turn| solve(ik, TipPose::new(at, tilt, turn - outward)));
                let first = solved.next()?;
                let is_near_middle = |it: &NumericIk| from_middle(&it.ready)[ranges.len() - 1].abs() <= NEAR_MIDDLE;
                Some([first].into_iter().chain(solved).find(is_near_middle).unwrap_or(first))
            })
        })
    }

    fn any_pose(&self, random: &mut Rng) -> Joints {
        self.ranges().into_iter().map(|range| range.min + random.f64() * range.span()).collect()
    }

    fn is_free(&self, joints: &Joints, table_z: f64) -> bool {
        self.is_clear(joints, table_z, HOME_GAPS)
    }

    /// Whether a pose keeps these gaps from the table and from the arm itself, with the gripper shut and open.
    pub fn is_clear(&self, joints: &Joints, table_z: f64, gaps: [f64; 2]) -> bool {
        let (chain, level) = (&self.chain, self.level_joints());
        [0.0, 1.0].map(|opening| self.link_frames(joints, opening)).iter().all(|frames| {
            chain.parts.iter().enumerate().all(|(index, part)| {
                let mut others = chain.parts[..index].iter().filter(|other| chain.keeps_apart(part.owner, other.owner));
                (part.link <= level || part.shape.lowest(&frames[part.link]) >= table_z + gaps[0])
                    && others.all(|other| distance(frames, part, other) >= gaps[1])
            })
        })
    }
}

fn distance(frames: &[DAffine3], ours: &Part, theirs: &Part) -> f64 {
    let into_theirs = inverse_of(&(frames[theirs.link] * theirs.shape.pose)) * frames[ours.link];
    ours.shape.distance(&into_theirs, &theirs.shape)
}
