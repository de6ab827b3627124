//! `joint_targets`: the joint stream as a topic.

use futures::StreamExt;
use futures::stream::BoxStream;
use r2r::QosProfile;
use r2r::sensor_msgs::msg::JointState;

use super::goals::{jaw_of, joint_name};
use super::refusal_log::RefusalLog;
use super::{Adapter, Node, Part, Spin, seconds_of, take_next};
use crate::config::GRIPPER;
use crate::model::{Caller, Code, JointTargets, Refusal, Source, Time};
use crate::safety::{JOINT_STREAM_LEASE, Staleness};

const TOPIC: &str = "joint_targets";

struct Input {
    adapter: Adapter,
    messages: BoxStream<'static, JointState>,
    refusals: RefusalLog,
}

pub fn listen(node: &mut Node, adapter: &Adapter) -> r2r::Result<()> {
    let newest = QosProfile::sensor_data().keep_last(1);
    let messages = node.ros.subscribe::<JointState>(&adapter.config.arm_input(TOPIC), newest)?.boxed();
    node.add(Input { adapter: adapter.clone(), messages, refusals: RefusalLog::default() });
    Ok(())
}

impl Input {
    fn read(&self, JointState { name, position, .. }: JointState) -> Result<JointTargets, Refusal> {
        if name.len() != position.len() {
            let message = format!("The message has {} names, but {} positions.", name.len(), position.len());
            return Err(Refusal::new(Code::WrongType, message));
        }
        let jaw = jaw_of(&self.adapter);
        let mut joints = Vec::from_iter(name.iter().map(|name| joint_name(&self.adapter, name)).zip(position));
        let gripper = joints
            .iter()
            .position(|(name, _)| name == GRIPPER || *name == jaw.name)
            .map(|index| joints.remove(index).1);
        Ok(JointTargets { joints, opening: gripper.map(|position| jaw.opening(position)) })
    }
}

impl Part for Input {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        let message = std::iter::from_fn(|| take_next(&mut self.messages)).last()?;
        let mut call = spin.call(Caller::new(Source::RosTopic, TOPIC));
        let by_stamp = Staleness::of_stamp(self.adapter.age_of(seconds_of(&message.header.stamp)), JOINT_STREAM_LEASE);
        call.staleness = spin.batch.after_stall.then_some(Staleness::AfterStall).or(by_stamp);
        if let Err(refusal) = spin.robot.stream(call, self.read(message)) {
            self.refusals.warn(spin.now, TOPIC, &refusal);
        }
        None
    }
}
