//! `cmd_vel` and `ackermann_cmd`: streams in which only the newest message counts.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use r2r::ackermann_msgs::msg::AckermannDriveStamped;
use r2r::builtin_interfaces::msg::Time as Stamp;
use r2r::geometry_msgs::msg::{Twist, TwistStamped};
use r2r::{QosProfile, WrappedTypesupport};

use super::refusal_log::RefusalLog;
use super::{Adapter, Node, Part, Spin, names_of, publishers_on, seconds_of, take_next};
use crate::model::{BaseMotion, Call, Caller, Epoch, Source, Time, Turn};
use crate::safety::{PERIOD, StreamIntake};

const CHECK_EVERY: Duration = Duration::from_secs(2);
const CMD_VEL: &str = "cmd_vel";

#[derive(Clone, Copy)]
struct Message {
    speed: f64,
    turn: Turn,
    /// When it was sent, in seconds of ROS time. 0 is now.
    stamp: f64,
}

impl Message {
    fn twist(twist: &Twist, stamp: &Stamp) -> Self {
        Self { speed: twist.linear.x, turn: Turn::YawRate(twist.angular.z), stamp: seconds_of(stamp) }
    }

    fn ackermann(AckermannDriveStamped { header, drive }: AckermannDriveStamped) -> Self {
        let turn = Turn::Steering(drive.steering_angle.into());
        Self { speed: drive.speed.into(), turn, stamp: seconds_of(&header.stamp) }
    }
}

pub fn listen(node: &mut Node, adapter: &Adapter) -> r2r::Result<()> {
    if adapter.config.ros.stamped_cmd_vel {
        Input::add(node, adapter, (CMD_VEL, "geometry_msgs/msg/TwistStamped"), |sent: TwistStamped| {
            Message::twist(&sent.twist, &sent.header.stamp)
        })?;
    } else {
        Input::add(node, adapter, (CMD_VEL, "geometry_msgs/msg/Twist"), |sent: Twist| {
            Message::twist(&sent, &Stamp::default())
        })?;
    }
    Input::add(node, adapter, ("ackermann_cmd", "ackermann_msgs/msg/AckermannDriveStamped"), Message::ackermann)
}

struct Input {
    topic: &'static str,
    full_name: String,
    kind: &'static str,
    adapter: Adapter,
    messages: BoxStream<'static, Message>,
    /// The newest message that has not been passed on. The core gets one a period, whatever the sender's rate.
    waiting: Option<(Call, Message)>,
    next_turn: Time,
    /// The epoch and turn of the last message that was passed on, if it had no speed.
    resting: Option<(Epoch, Turn)>,
    intake: StreamIntake,
    refusals: RefusalLog,
    next_check: Time,
    /// The wrong types that the log has been told of.
    wrong_types: Vec<String>,
}

impl Input {
    fn add<M: WrappedTypesupport + Send + 'static>(
        node: &mut Node,
        adapter: &Adapter,
        (topic, kind): (&'static str, &'static str),
        read: fn(M) -> Message,
    ) -> r2r::Result<()> {
        // Best effort hears every kind of publisher, and asks for no old message again.
        let newest = QosProfile::sensor_data().keep_last(1);
        let name = adapter.config.base_input(topic);
        let input = Self {
            topic,
            full_name: names_of(&node.ros)?.topic(&name),
            kind,
            adapter: adapter.clone(),
            messages: node.ros.subscribe::<M>(&name, newest)?.map(read).boxed(),
            waiting: None,
            next_turn: Time::ZERO,
            resting: None,
            intake: StreamIntake::default(),
            refusals: RefusalLog::default(),
            next_check: Time::ZERO,
            wrong_types: Vec::new(),
        };
        node.add(input);
        Ok(())
    }

    /// Warns of each publisher of another type, which DDS passes over in silence.
    fn warn_of_wrong_types(&mut self, node: &r2r::Node) {
        let publishers = publishers_on(node, &self.full_name);
        let kinds: Vec<_> = publishers.into_iter().map(|each| each.kind).filter(|kind| kind != self.kind).collect();
        for kind in kinds.iter().filter(|kind| !self.wrong_types.contains(kind)) {
            let Self { full_name, kind: wanted, topic, .. } = self;
            let cure = if *topic == CMD_VEL { "; see ros.stamped_cmd_vel" } else { "" };
            tracing::warn!("{full_name} is published as {kind}, which reins does not hear: it takes {wanted}{cure}");
        }
        self.wrong_types = kinds;
    }

    fn on_message(&mut self, spin: &Spin, message: Message) {
        let caller = Caller::new(Source::RosTopic, self.topic);
        self.intake.on_message(&spin.batch, &caller, message.speed == 0.0);
        let call = || spin.call(caller);
        match self.resting.filter(|&(epoch, _)| epoch == spin.batch.epoch) {
            // A zero never waits, so no later message can overwrite it.
            None if message.speed == 0.0 => self.pass_on(spin, call(), message),
            // A joystick at rest would fill the log.
            Some((_, turn)) if message.speed == 0.0 && message.turn == turn => self.waiting = None,
            _ => self.waiting = Some((call(), message)),
        }
    }

    fn pass_on(&mut self, spin: &Spin, mut call: Call, Message { speed, turn, stamp }: Message) {
        (self.waiting, self.next_turn) = (None, spin.now + PERIOD);
        self.resting = (speed == 0.0).then_some((call.epoch, turn));
        call.staleness = self.intake.pass_on(spin.now, self.adapter.age_of(stamp), speed == 0.0);
        let outcome = spin.robot.submit(call, BaseMotion::Stream { speed, turn }.into()).try_recv().ok().flatten();
        if let Some(refusal) = outcome.and_then(|outcome| outcome.result.err()) {
            self.refusals.warn(spin.now, self.topic, &refusal);
        }
    }
}

impl Part for Input {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        while let Some(message) = take_next(&mut self.messages) {
            self.on_message(spin, message);
        }
        if spin.now >= self.next_check {
            self.next_check = spin.now + CHECK_EVERY;
            self.warn_of_wrong_types(spin.node);
        }
        if spin.batch.after_stall {
            self.waiting = None;
        }
        if let Some((call, message)) = self.waiting.take_if(|_| spin.now >= self.next_turn) {
            self.pass_on(spin, call, message);
        }
        self.waiting.as_ref().map(|_| self.next_turn)
    }
}
