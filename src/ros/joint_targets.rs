//! `joint_targets`: the joint stream as a topic.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use r2r::QosProfile;
use r2r::sensor_msgs::msg::JointState;

use super::goals::Jaw;
use super::{Adapter, Node, Part, Spin, seconds_of, take_next};
use crate::config::GRIPPER;
use crate::model::{Caller, Code, JointTargets, Refusal, Source, Time, rounded};
use crate::safety::{JOINT_STREAM_LEASE, Staleness};

const TOPIC: &str = "joint_targets";
/// A topic has nowhere to answer, so refusals go to the log, this far apart.
const WARN_EVERY: Duration = Duration::from_secs(5);

struct Input {
    adapter: Adapter,
    messages: BoxStream<'static, JointState>,
    next_warning: Time,
}

pub fn listen(node: &mut Node, adapter: &Adapter) -> r2r::Result<()> {
    let newest = QosProfile::sensor_data().keep_last(1);
    let messages = node.ros.subscribe::<JointState>(&adapter.config.arm_input(TOPIC), newest)?.boxed();
    node.add(Input { adapter: adapter.clone(), messages, next_warning: Time::ZERO });
    Ok(())
}

impl Input {
    fn read(&self, JointState { header, name, position, .. }: JointState) -> Result<JointTargets, Refusal> {
        let (stamp, lease) = (seconds_of(&header.stamp), JOINT_STREAM_LEASE.as_secs_f64());
        let age = if stamp == 0.0 { 0.0 } else { seconds_of(&self.adapter.stamp()) - stamp };
        if age > lease {
            let age = rounded(age, 3);
            let message = format!(
                "By its stamp the target is {age} s old, and over {lease}. Send a zero stamp, or check the clocks."
            );
            return Err(Refusal::new(Code::OutOfRange, message));
        }
        if name.len() != position.len() {
            let message = format!("The message has {} names, but {} positions.", name.len(), position.len());
            return Err(Refusal::new(Code::WrongType, message));
        }
        let mut joints = Vec::from_iter(name.into_iter().zip(position));
        let gripper = joints.iter().position(|(name, _)| name == GRIPPER).map(|index| joints.remove(index).1);
        Ok(JointTargets { joints, opening: gripper.map(|position| Jaw::of(&self.adapter).opening(position)) })
    }
}

impl Part for Input {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        let message = std::iter::from_fn(|| take_next(&mut self.messages)).last()?;
        let mut call = spin.call(Caller::new(Source::RosTopic, TOPIC));
        call.staleness = spin.batch.after_stall.then_some(Staleness::AfterStall);
        if let Err(refusal) = spin.robot.stream(call, self.read(message))
            && spin.now >= self.next_warning
        {
            self.next_warning = spin.now + WARN_EVERY;
            tracing::warn!("{TOPIC} is refused as {}: {refusal}", refusal.code);
        }
        None
    }
}
