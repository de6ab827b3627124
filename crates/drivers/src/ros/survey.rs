//! Works out, from what a running stack shows, the config that fits it.

use std::collections::BTreeMap;

use reins_config::{ArmConfig, FROM_TOPIC, GRIPPER, GripperType, RosArmConfig};
use reins_model::{Chain, Point, Range, SO101, Urdf, rounded};
use serde_json::{Map, Value, json};

use super::Names;

/// Two arms are built alike if no joint's axis is further than this from its twin's, in metres, or turned by more.
const ALIKE: (f64, f64) = (0.004, 3f64.to_radians());
/// The travel of the gripper in the one well-known stack whose joints' names end in `_joint`.
const SUFFIXED_TRAVEL: Range = Range::new(0.0, 1.0);

/// What the graph shows, under full names. It has nothing of reins' own.
#[derive(Default)]
pub struct Survey {
    /// The type of each action that is served.
    pub actions: BTreeMap<String, String>,
    /// The joints of each trajectory action whose controller tells them.
    pub controlled: BTreeMap<String, Vec<String>>,
    /// The joints that each `JointState` topic has reported.
    pub states: BTreeMap<String, Vec<String>>,
    /// The URDF on each `robot_description` topic.
    pub descriptions: BTreeMap<String, String>,
}

/// An `arm` section, with what it had to take on trust.
pub struct Fit {
    pub arm: Value,
    pub doubts: Vec<String>,
    /// Why the config so far does not fit, as a clause.
    pub misfit: Option<String>,
}

/// The node that serves an action.
pub fn controller_of(action: &str) -> &str {
    action.rsplit_once('/').map_or("", |(node, _)| node)
}

/// The kind of the gripper that a config's action means, and where its goals go. A trajectory controller serves them
/// under another name than `gripper_cmd`. `served` gives an action's type.
pub fn find_gripper(action: &str, served: impl Fn(&str) -> Option<String>) -> Option<(GripperType, String)> {
    let names = [action.to_owned(), format!("{}/follow_joint_trajectory", controller_of(action))];
    names.into_iter().find_map(|name| Some((GripperType::of_action(&served(&name)?)?, name)))
}

pub fn is_of_gripper(name: &str) -> bool {
    ["grip", "finger", "jaw", "hand"].iter().any(|word| name.to_lowercase().contains(word))
}

/// The entry whose name shares the most with `name`, as one in the same namespace does.
fn nearest<'a, T>(entries: impl Iterator<Item = (&'a String, T)>, name: &str) -> Option<(&'a String, T)> {
    let shared = |other: &str| other.split('/').zip(name.split('/')).take_while(|(a, b)| a == b).count();
    entries.min_by_key(|(other, _)| (usize::MAX - shared(other), other.len()))
}

impl Survey {
    /// `given` is the config so far, which says which arm is meant if there are several. An error is a clause, with its cure.
    pub fn fit(&self, given: &ArmConfig, names: &Names) -> Result<Fit, String> {
        let action = self.arm_action(&names.action(&given.ros.trajectory_action))?;
        let controlled = self.controlled.get(action);
        let has_all =
            |(_, names): &(_, &Vec<String>)| controlled.is_none_or(|joints| joints.iter().all(|it| names.contains(it)));
        let (topic, reported) = nearest(self.states.iter().filter(has_all), action).ok_or_else(|| {
            format!("no JointState topic reports the joints of {action}; start joint_state_broadcaster")
        })?;
        let description = nearest(self.descriptions.iter(), action);
        let urdf = description.and_then(|(_, text)| Urdf::parse(text).ok());
        let others = self.actions.iter().filter(|(name, _)| *name != action && is_of_gripper(name));
        let own = nearest(others.filter_map(|(name, kind)| Some((name, GripperType::of_action(kind)?))), action);

        let mut joints = in_order(controlled.unwrap_or(reported));
        let told = own.and_then(|(name, _)| self.controlled.get(name)?.first());
        let spare = in_order(reported).into_iter().filter(|name| controlled.is_some() && !joints.contains(name));
        let by_name = reported
            .iter()
            .filter(|name| is_of_gripper(name) && !urdf.as_ref().is_some_and(|it| it.mimics(name)))
            .min();
        let is_sixth = joints.len() == 6 && (own.is_some() && controlled.is_none() || joints[5] == "6");
        let jaw = told
            .or(by_name)
            .cloned()
            .or_else(|| own.and(spare.into_iter().next()))
            .or_else(|| is_sixth.then(|| joints[5].clone()));
        let is_carried = own.is_none() && jaw.as_ref().is_some_and(|jaw| joints.contains(jaw));
        joints.retain(|name| Some(name) != jaw.as_ref() && !is_of_gripper(name));
        let kind = own.map(|(_, kind)| kind).or(is_carried.then_some(GripperType::Joint));

        let short = |name: &str| name.strip_prefix(&names.topic("")).unwrap_or(name).to_owned();
        let mut ros = json!({"joint_states": short(topic), "trajectory_action": short(action)});
        if !is_carried {
            ros["gripper_action"] = own.map(|(name, _)| short(name)).into();
        }
        kind.inspect(|kind| ros["gripper_type"] = kind.to_string().into());
        let mut fit = Fit { arm: json!({"driver": "ros"}), doubts: Vec::new(), misfit: None };
        if is_carried && controlled.is_none() {
            fit.doubts.push(format!("No gripper has an action, so {action} is taken to move it too"));
        }
        let as_so101 = jaw.filter(|_| joints.len() == SO101.chain.hand && kind.is_some());
        match (as_so101.filter(|_| urdf.as_ref().is_none_or(|urdf| is_so101(urdf, &joints))), description) {
            (Some(jaw), _) => fit.so101(&mut ros, &joints, &jaw, urdf.as_ref()),
            (None, Some((topic, _))) => {
                (fit.arm["urdf"], ros["description"]) = (FROM_TOPIC.into(), short(topic).into());
                if let Some(urdf) = urdf.filter(|urdf| urdf.likely_tip().is_none()) {
                    fit.arm["tip_link"] = joints.last().and_then(|last| urdf.child_of(last)).into();
                    fit.doubts
                        .push("Change tip_link to the link between the fingertips, whose z points out of them".into());
                }
            }
            (None, None) => {
                let cure = "start robot_state_publisher, or give the arm's URDF as arm.urdf";
                return Err(format!("{action} moves {}, which is no SO-101; {cure}", joints.join(", ")));
            }
        }
        fit.arm["ros"] = ros;
        fit.misfit = self.misfit(given, names, (action, &joints, kind), &fit.arm);
        Ok(fit)
    }

    fn misfit(
        &self,
        given: &ArmConfig,
        names: &Names,
        found: (&str, &[String], Option<GripperType>),
        arm: &Value,
    ) -> Option<String> {
        let ((action, joints, kind), ros, limits) = (found, &given.ros, given.limits());
        let gripper = ros
            .gripper_action
            .as_ref()
            .and_then(|it| find_gripper(&names.action(it), |name| self.actions.get(name).cloned()));
        let gripper = if kind == Some(GripperType::Joint) { kind } else { gripper.map(|(kind, _)| kind) };
        let (ours, jaw) = (Vec::from_iter(limits.joints.iter().map(|it| &it.ros_name)), limits.gripper_joint());
        let reported = self.states.get(&names.topic(&ros.joint_states));
        let has_joints = ours.len() == joints.len()
            && joints.iter().all(|joint| ours.contains(&joint))
            && (!limits.build.gripper || reported.is_some_and(|it| it.contains(&jaw.name)));
        let is_usual = given.urdf.is_none() && given.joints.is_empty();
        let flaws = [
            (names.action(&ros.trajectory_action) != action, "trajectory_action"),
            (reported.is_none_or(|reported| !joints.iter().all(|joint| reported.contains(joint))), "joint_states"),
            (limits.build.gripper && gripper.is_none(), "gripper_action"),
            (ros.gripper_type.is_some() && gripper.is_some() && ros.gripper_type != gripper, "gripper_type"),
            (given.awaits_urdf() && !self.descriptions.contains_key(&names.topic(&ros.description)), "description"),
            (!given.awaits_urdf() && !has_joints && arm["urdf"].is_null(), "names"),
            (
                !arm["ros"]["gripper_open"].is_null() && is_usual && jaw.open == RosArmConfig::default().gripper_open,
                "gripper_open",
            ),
        ];
        let mut keys =
            Vec::from_iter(flaws.iter().filter(|(is_wrong, _)| *is_wrong).map(|(_, key)| format!("arm.ros.{key}")));
        if !arm["urdf"].is_null() && !given.awaits_urdf() && (is_usual || !has_joints) {
            keys.push("arm.urdf".to_owned());
        }
        (!keys.is_empty()).then(|| format!("this config does not fit the stack in {}", keys.join(", ")))
    }

    fn arm_action(&self, wanted: &str) -> Result<&String, String> {
        let is_for_arm =
            |name: &&String| self.controlled.get(*name).map_or(!is_of_gripper(name), |joints| joints.len() > 2);
        let all = self.actions.iter().filter(|(_, kind)| GripperType::of_action(kind) == Some(GripperType::Trajectory));
        let all = Vec::from_iter(all.map(|(name, _)| name).filter(is_for_arm));
        let chosen = all.iter().find(|name| **name == wanted).or(all.first().filter(|_| all.len() == 1));
        chosen.copied().ok_or_else(|| match all.len() {
            0 => "no arm serves a FollowJointTrajectory action; start its stack in this ROS_DOMAIN_ID, with a \
                  joint_trajectory_controller"
                .to_owned(),
            _ => format!("{all:?} could each be the arm's; choose one with --set arm.ros.trajectory_action=NAME"),
        })
    }
}

impl Fit {
    fn so101(&mut self, ros: &mut Value, joints: &[String], jaw: &str, urdf: Option<&Urdf>) {
        let ours = SO101.chain.joints.iter().map(|joint| joint.name.as_str());
        let names = ours.zip(joints.iter().map(String::as_str).chain([jaw])).filter(|(ours, theirs)| ours != theirs);
        let names = Map::from_iter(names.map(|(ours, theirs)| (ours.to_owned(), theirs.into())));
        if !names.is_empty() {
            ros["names"] = names.into();
        }
        let (usual, guess) = (RosArmConfig::default(), (jaw == format!("{GRIPPER}_joint")).then_some(SUFFIXED_TRAVEL));
        let is_unusual =
            |it: &Range| (it.min - usual.gripper_shut).abs().max((it.max - usual.gripper_open).abs()) > 0.01;
        if let Some(travel) = urdf.map_or(guess, |urdf| urdf.range_of(jaw)).filter(is_unusual) {
            (ros["gripper_shut"], ros["gripper_open"]) = (travel.min.into(), travel.max.into());
            if Range::new(20.0, 130.0).contains(travel.span().to_degrees()) {
                ros["gripper_stroke_deg"] = rounded(travel.span().to_degrees(), 1).into();
            }
        }
        if urdf.is_none() {
            let doubt =
                "No URDF is published, so the arm is taken to be an SO-101. Check that, and its gripper's travel";
            self.doubts.push(doubt.to_owned());
        }
    }
}

/// Joints from the base outward: by the SO-101's names, or by their numbers, or else as they are given.
fn in_order(names: &[String]) -> Vec<String> {
    let as_so101 = |name: &String| SO101.chain.joints.iter().position(|joint| name.contains(&joint.name));
    let number =
        |name: &String| name.split(|each: char| !each.is_ascii_digit()).rfind(|it| !it.is_empty())?.parse().ok();
    let mut names = names.to_vec();
    names.sort_by_key(|name| as_so101(name).or_else(|| number(name)).unwrap_or(usize::MAX));
    names
}

/// Whether these joints of a URDF turn as the SO-101's do, from the same zeros. Its base frame may lie anywhere level.
fn is_so101(urdf: &Urdf, joints: &[String]) -> bool {
    let chain = joints.last().and_then(|last| urdf.chain(urdf.child_of(last)?, &|_| Ok(None)).ok());
    let Some(chain) = chain.filter(|chain| chain.joints[..chain.hand].iter().map(|it| &it.name).eq(joints)) else {
        return false;
    };
    // A point on each axis and its direction, as the shoulder sees them. Up is the last.
    let axes = |chain: &Chain| {
        let mut frame = chain.joints[0].frame_at(0.0).inverse();
        let up = (Point::ZERO, frame.transform_vector3(Point::Z));
        let axes = chain.joints[..chain.hand].iter().map(|joint| {
            frame *= joint.frame_at(0.0);
            (frame.translation, frame.transform_vector3(joint.axis()))
        });
        Vec::from_iter(axes.chain([up]))
    };
    axes(&chain).into_iter().zip(axes(&SO101.chain)).all(|((at, axis), (our_at, our_axis))| {
        (at - our_at).reject_from_normalized(our_axis).length() <= ALIKE.0 && axis.angle_between(our_axis) <= ALIKE.1
    })
}
