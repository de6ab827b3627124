//! The boxes around the arm: its workspace, keep-out boxes, its fence, and the zones that a GO may name.

use std::collections::BTreeMap;

use reins_model::{ArmLimits, ArmModel, Point, Region, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::names::entry_problems;

/// Where the SO-101's pan axis passes through its shoulder.
const SHOULDER: Point = Point::new(0.0388, 0.0, 0.1);
/// Twice what that arm reaches, in metres. A box that begins 1 cm off and is given in cm is about this far.
const OUT_OF_REACH: f64 = 0.9;
/// No fence need reach further, as a multiple of that. One that is given in cm does.
const MAX_FENCE: f64 = 10.0 / 3.0;
const MAX_ZONES: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Workspace {
    /// How far forward of the base `move_to_pose` may send the tip, as `[min, max]` in metres. For an arm with a
    /// `urdf`, x, y and z default to the arm's whole reach.
    pub x: [f64; 2],
    /// Likewise to the left.
    pub y: [f64; 2],
    /// Likewise upward. For an arm on the car, the default reaches down to 0.02 above its table.
    pub z: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeepOut {
    /// What a refusal calls this box.
    pub name: String,
    /// Its extent forward of the base, as `[min, max]` in metres.
    pub x: [f64; 2],
    /// Likewise to the left.
    pub y: [f64; 2],
    /// Likewise upward.
    pub z: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fence {
    /// How far forward of the base the gripper, and what it holds, may go during any motion, as `[min, max]` in metres.
    pub x: [f64; 2],
    /// Likewise to the left.
    pub y: [f64; 2],
    /// Likewise upward.
    pub z: [f64; 2],
}

impl Default for Workspace {
    fn default() -> Self {
        Self { x: [0.10, 0.28], y: [-0.15, 0.15], z: [0.02, 0.07] }
    }
}

impl Workspace {
    pub(super) fn region(&self, described: Option<&ArmModel>, table_z: f64, is_mounted: bool) -> Region {
        let (mut sides, usual) = ([self.x, self.y, self.z], Self::default());
        if let Some((base, length)) = described.map(ArmModel::reach) {
            let (least, most) = ((base - length).with_z(table_z), base + length);
            for (axis, usual) in [usual.x, usual.y, usual.z].into_iter().enumerate() {
                if sides[axis] == usual {
                    sides[axis] = [least[axis], most[axis]].map(|end| rounded(end, 2));
                }
            }
        } else if is_mounted && self.z == usual.z {
            sides[2][0] = rounded(table_z + usual.z[0], 4);
        }
        region("workspace", sides)
    }
}

impl Fence {
    pub(super) fn region(&self, name: &str) -> Region {
        region(name, [self.x, self.y, self.z])
    }
}

pub(super) fn region(name: &str, [x, y, z]: [[f64; 2]; 3]) -> Region {
    Region { name: name.to_owned(), min: Point::new(x[0], y[0], z[0]), max: Point::new(x[1], y[1], z[1]) }
}

/// The owner's zones, and the halves of the table unless the owner has used their names.
pub(super) fn zones(own: &BTreeMap<String, Fence>) -> Vec<Region> {
    let (all, far) = ([f64::NEG_INFINITY, f64::INFINITY], f64::INFINITY);
    let halves = [region("left", [all, [0.0, far], all]), region("right", [all, [-far, 0.0], all])];
    let halves = halves.into_iter().filter(|half| !own.keys().any(|name| name.eq_ignore_ascii_case(&half.name)));
    halves.chain(own.iter().map(|(name, fence)| fence.region(name))).collect()
}

pub(super) fn box_problems(limits: &ArmLimits) -> Vec<Problem> {
    let mut problems = order_problems("arm.workspace", &limits.workspace);
    problems.extend(limits.fence.iter().flat_map(|fence| fence_problems("arm.fence", fence, limits)));
    for (index, keep_out) in limits.keep_out.iter().enumerate() {
        let key = format!("arm.keep_out.{index}");
        problems.extend(order_problems(&key, keep_out));
        let cause = match distance_from_shoulder(keep_out, limits) {
            0.0 => "holds the arm's own shoulder, so no pose would be allowed".to_owned(),
            far if far >= out_of_reach(limits) => format!("is {far:.0} m from the arm, so it guards nothing"),
            _ => continue,
        };
        problems.push(in_other_units(&key, &cause));
    }
    if !limits.model.has_shape() && !limits.keep_out.is_empty() {
        problems.push(needs_a_shape("arm.keep_out"));
    }
    problems
}

pub(super) fn zone_problems(own: &BTreeMap<String, Fence>, limits: Option<&ArmLimits>) -> Vec<Problem> {
    let check = |key: &str, zone: &Fence| limits.map_or_else(Vec::new, |it| fence_problems(key, &zone.region(key), it));
    entry_problems(("zones", MAX_ZONES), own, limits.is_some(), check)
}

fn fence_problems(key: &str, fence: &Region, limits: &ArmLimits) -> Vec<Problem> {
    let (mut problems, farthest) = (order_problems(key, fence), fence.min.abs().max(fence.max.abs()).max_element());
    if !limits.model.has_shape() {
        problems.push(needs_a_shape(key));
    } else if farthest > MAX_FENCE * out_of_reach(limits) {
        problems.push(in_other_units(key, &format!("reaches {farthest} m from the arm")));
    } else if distance_from_shoulder(fence, limits) >= out_of_reach(limits) {
        problems.push(in_other_units(key, "is out of the arm's reach"));
    }
    problems
}

fn order_problems(key: &str, region: &Region) -> Vec<Problem> {
    let reversed = ["x", "y", "z"].iter().zip(region.ranges()).filter(|(_, range)| range.min >= range.max);
    let problem = |(axis, range): (&&str, reins_model::Range)| {
        Problem::new(format!("{key}.{axis}"), format!("{} is not below {}; give the least first", range.min, range.max))
    };
    reversed.map(problem).collect()
}

fn out_of_reach(ArmLimits { model, .. }: &ArmLimits) -> f64 {
    if model.is_planar() { OUT_OF_REACH } else { OUT_OF_REACH.max(2.0 * model.reach().1) }
}

fn distance_from_shoulder(region: &Region, ArmLimits { model, .. }: &ArmLimits) -> f64 {
    let shoulder = if model.is_planar() || !model.has_shape() { SHOULDER } else { model.reach().0 };
    shoulder.distance(shoulder.max(region.min).min(region.max))
}

fn in_other_units(key: &str, cause: &str) -> Problem {
    Problem::new(key, format!("{cause}; give it in metres from the arm's base, not in cm or mm"))
}

fn needs_a_shape(key: &str) -> Problem {
    Problem::new(key, "cannot be kept by an arm whose shape is unknown; give arm.urdf, or narrow its arm.joints")
}
