//! The mistakes in the `arm` section that involve more than one value.

use reins_model::ArmLimits;

use super::Problem;
use super::arm::{ArmConfig, ArmDriver, JointConfig};
use super::boxes::box_problems;
use super::names::is_identifier;
use super::ros_robot::GRIPPER;

/// What the arm's tools call other things than its joints.
const TAKEN: [&str; 3] = [GRIPPER, "speed_dps", "dry_run"];
const SO101_HIGHEST_TABLE: f64 = 0.1;

impl ArmConfig {
    pub(super) fn problems(&self) -> Vec<Problem> {
        let mut problems = self.urdf_problems();
        if self.awaits_urdf() || self.urdf.is_some() && self.described.is_none() {
            return problems;
        }
        let limits = self.limits();
        problems
            .extend([self.joint_problems(&limits), self.shape_problems(&limits), self.ros.problems(&limits)].concat());
        problems.extend(box_problems(&limits));
        problems.extend(self.home_problems(&limits).into_iter().map(|message| Problem::new("arm.home_deg", message)));
        problems
    }

    fn urdf_problems(&self) -> Vec<Problem> {
        let has_urdf = self.urdf.is_some();
        let rules = [
            (
                has_urdf && self.driver == Some(ArmDriver::Feetech),
                "arm.urdf",
                "is for arm.driver: ros or sim; feetech moves an SO-101",
            ),
            (!has_urdf && self.srdf.is_some(), "arm.srdf", "needs arm.urdf"),
            (!has_urdf && self.tip_link.is_some(), "arm.tip_link", "needs arm.urdf"),
            (
                has_urdf && self.ros.gripper_stroke_deg.is_some(),
                "arm.ros.gripper_stroke_deg",
                "is for an SO-101 with no arm.urdf",
            ),
            (has_urdf && self.zero_deg.is_some(), "arm.zero_deg", "is for an SO-101 only; put the zeros into arm.urdf"),
        ];
        rules.into_iter().filter(|rule| rule.0).map(|(_, key, message)| Problem::new(key, message)).collect()
    }

    fn home_problems(&self, limits: &ArmLimits) -> Vec<String> {
        let count = limits.joints.len();
        if self.urdf.is_some() && !self.has_own_home() && limits.model.home.is_none() {
            return vec![format!(
                "is needed, since no pose was found clear of the table; give {count} angles, or check arm.table_z"
            )];
        }
        let given = if self.has_own_home() { self.home_deg.len() } else { limits.home.len() };
        let miscount = (given != count).then(|| format!("has {given} angles, but the arm has {count} joints"));
        let outside =
            limits.joints.iter().zip(limits.home.iter()).filter(|(joint, angle)| !joint.range.contains(**angle));
        let outside = outside.map(|(joint, angle)| {
            format!(
                "{} is {}, outside its {}",
                joint.name,
                reins_model::rounded(angle.to_degrees(), 4),
                joint.range.to_degrees()
            )
        });
        let problems = Vec::from_iter(miscount.into_iter().chain(outside));
        if problems.is_empty() && self.urdf.is_some() && !limits.model.is_clear(&limits.home, self.table_z, [0.0; 2]) {
            return vec!["puts the arm into the table or itself; give another pose, or leave it out".to_owned()];
        }
        problems
    }

    fn joint_problems(&self, limits: &ArmLimits) -> Vec<Problem> {
        let (mut problems, mut taken) = (Vec::new(), TAKEN.to_vec());
        for (index, JointConfig { name, range_deg: [min, max] }) in self.joints.iter().enumerate() {
            let mut complain = |part: &str, message: String| {
                problems.push(Problem::new(format!("arm.joints.{index}.{part}"), message))
            };
            let range = limits.index_of(name).map(|joint| limits.joints[joint].range);
            if !is_identifier(name) {
                complain(
                    "name",
                    "takes letters, digits and _, with no digit first; arm.ros.names can map it to any name".into(),
                );
            } else if taken.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                complain("name", format!("{name} is taken; pick another"));
            } else if range.is_none() {
                complain(
                    "name",
                    format!("arm.urdf has no such joint; the joints are {}", limits.joint_names().join(", ")),
                );
            }
            taken.push(name);
            if min >= max {
                complain("range_deg", format!("{min} is not below {max}; give the least first"));
            } else if range.is_some_and(|range| range.span() <= 0.0) {
                complain("range_deg", "lies outside the range that arm.urdf gives this joint".into());
            }
        }
        let mut taken = TAKEN.to_vec();
        for joint in limits.joints.iter().filter(|_| self.urdf.is_some()) {
            if taken.iter().any(|other| other.eq_ignore_ascii_case(&joint.name)) {
                let cure = "rename it, or give an arm.tip_link that is fixed to the hand";
                problems.push(Problem::new(
                    "arm.urdf",
                    format!("a joint of the arm is called {}, which is taken; {cure}", joint.name),
                ));
            }
            taken.push(&joint.name);
        }
        problems
    }

    fn shape_problems(&self, ArmLimits { model, build, .. }: &ArmLimits) -> Vec<Problem> {
        let (is_so101, mut problems) = (model.is_planar(), Vec::new());
        if is_so101 && !self.joints.is_empty() {
            let message = "is for arm.driver: ros only, or goes with arm.urdf; the other drivers move an SO-101";
            problems.push(Problem::new("arm.joints", message));
        }
        if is_so101 && self.table_z > SO101_HIGHEST_TABLE {
            let message = format!("{} is above {SO101_HIGHEST_TABLE} m, the most for an SO-101", self.table_z);
            problems.push(Problem::new("arm.table_z", message));
        }
        if model.chain.gripper_joint.is_some() && !build.gripper {
            let message = match is_so101 {
                true => {
                    "an SO-101's paths are checked with its gripper; for an arm with none, give arm.urdf or arm.joints"
                }
                false => "paths are checked with the URDF's fingers; for an arm with none, make their joints fixed",
            };
            problems.push(Problem::new("arm.ros.gripper_action", message));
        }
        if !model.has_shape() && self.zero_deg.is_some() {
            problems.push(Problem::new("arm.zero_deg", "is for an SO-101 only; this arm's shape is unknown"));
        }
        problems
    }
}
