//! A base's command topic, in each of its three types, and its odometry and range sensors.

use std::sync::{Arc, Mutex};

use r2r::ackermann_msgs::msg::{AckermannDrive, AckermannDriveStamped};
use r2r::geometry_msgs::msg::{Pose, Quaternion, Twist, TwistStamped, Vector3};
use r2r::nav_msgs::msg::Odometry;
use r2r::sensor_msgs::msg::{LaserScan, Range as Ping};
use r2r::std_msgs::msg::Header;
use r2r::{Publisher, QosProfile, WrappedTypesupport};

use super::{LATEST, listen, nanoseconds};
use crate::config::{BaseConfig, CommandType, RosBaseConfig};
use crate::drivers::ros::{
    BaseCommand, BaseFeed, BaseOutput, Names, RangeFeed, RosBase, RosRanger, Scan, Shared, range_echo,
};
use crate::drivers::{BaseDevice, RangeSensor};
use crate::model::{Echo, Pose2, Range};
use crate::ros::{Node, ros_time};

/// The commands' QoS. Reliable reaches every subscriber, and at a depth of one no old command waits to be sent again.
const COMMAND_QOS: QosProfile = QosProfile::default().reliable().keep_last(1);

pub fn connect(
    node: &mut Node,
    config: &BaseConfig,
    names: &Names,
) -> r2r::Result<(Box<dyn BaseDevice>, Box<dyn RangeSensor>)> {
    let ros = &config.ros;
    let feed = Shared::new(BaseFeed::new(ros.odom.as_ref().map(|topic| names.topic(topic))).into());
    if let Some(topic) = &ros.odom {
        let filled = feed.clone();
        listen(node, topic, LATEST, move |now, odometry: Odometry| {
            let (pose, speed) = (on_the_floor(&odometry.pose.pose), odometry.twist.twist.linear.x);
            filled.lock().on_message(now, nanoseconds(&odometry.header), pose, speed);
        })?;
    }
    let lane = ros.clone();
    let sensors = [
        ros.range.as_ref().map(|topic| sensor(node, topic, names, read_ping)),
        ros.scan.as_ref().map(|topic| sensor(node, topic, names, move |scan| read_scan(scan, &lane))),
    ];
    let sensors = sensors.into_iter().flatten().collect::<r2r::Result<_>>()?;
    let output = match ros.command_type {
        CommandType::Twist => output(node, ros, names, "Twist", |_, command| twist(command)),
        CommandType::TwistStamped => {
            output(node, ros, names, "TwistStamped", |header, command| TwistStamped { header, twist: twist(command) })
        }
        CommandType::Ackermann => output(node, ros, names, "AckermannDriveStamped", ackermann),
    }?;
    let base = RosBase::new(feed.clone(), output, ros.command_type, config.wheelbase_m);
    Ok((Box::new(base), Box::new(RosRanger { sensors, base: feed })))
}

fn on_the_floor(pose: &Pose) -> Pose2 {
    let Quaternion { x, y, z, w } = pose.orientation;
    Pose2 { x: pose.position.x, y: pose.position.y, yaw: (2.0 * (w * z + x * y)).atan2(w * w + x * x - y * y - z * z) }
}

/// Subscribes to a range sensor. `read` gives a message's stamp and what it saw.
fn sensor<Message: WrappedTypesupport + Send + 'static>(
    node: &mut Node,
    topic: &str,
    names: &Names,
    read: impl Fn(Message) -> (i64, Echo) + Send + 'static,
) -> r2r::Result<Shared<RangeFeed>> {
    let feed = Shared::new(RangeFeed::new(&names.topic(topic)).into());
    let filled = feed.clone();
    listen(node, topic, LATEST, move |now, message| {
        let (stamp, echo) = read(message);
        filled.lock().on_message(now, stamp, echo);
    })?;
    Ok(feed)
}

fn read_ping(ping: Ping) -> (i64, Echo) {
    (nanoseconds(&ping.header), range_echo(ping.range.into(), ping.max_range.into()))
}

fn read_scan(message: LaserScan, lane: &RosBaseConfig) -> (i64, Echo) {
    let scan = Scan {
        first_angle: message.angle_min.into(),
        angle_step: message.angle_increment.into(),
        valid: Range::new(message.range_min.into(), message.range_max.into()),
        distances: &message.ranges,
    };
    (nanoseconds(&message.header), scan.echo(lane))
}

fn twist(command: BaseCommand) -> Twist {
    let (linear, angular) = (command.speed, command.yaw_rate);
    Twist { linear: Vector3 { x: linear, y: 0.0, z: 0.0 }, angular: Vector3 { x: 0.0, y: 0.0, z: angular } }
}

fn ackermann(header: Header, command: BaseCommand) -> AckermannDriveStamped {
    let (speed, steering_angle) = (command.speed as f32, command.steering as f32);
    AckermannDriveStamped { header, drive: AckermannDrive { speed, steering_angle, ..Default::default() } }
}

struct Output<Message: WrappedTypesupport> {
    publisher: Publisher<Message>,
    write: fn(Header, BaseCommand) -> Message,
    topic: String,
    type_name: &'static str,
    frame: String,
    /// The clock for stamps. A controller drops a command whose stamp is old by its own ROS time.
    clock: Arc<Mutex<r2r::Clock>>,
}

fn output<Message: WrappedTypesupport + 'static>(
    node: &mut Node,
    config: &RosBaseConfig,
    names: &Names,
    type_name: &'static str,
    write: fn(Header, BaseCommand) -> Message,
) -> r2r::Result<Box<dyn BaseOutput>> {
    Ok(Box::new(Output {
        publisher: node.ros.create_publisher(&config.command, COMMAND_QOS)?,
        write,
        topic: names.topic(&config.command),
        type_name,
        frame: config.frame.clone(),
        clock: node.ros.get_ros_clock(),
    }))
}

impl<Message: WrappedTypesupport + 'static> BaseOutput for Output<Message> {
    fn publish(&mut self, command: BaseCommand) -> Result<(), String> {
        let header =
            Header { stamp: r2r::Clock::to_builtin_time(&ros_time(&self.clock)), frame_id: self.frame.clone() };
        let sent = self.publisher.publish(&(self.write)(header, command));
        sent.map_err(|error| format!("ROS could not publish on {}: {error}", self.topic))
    }

    fn absence(&self) -> Option<String> {
        let Self { topic, type_name, .. } = self;
        let listeners = self.publisher.get_inter_process_subscription_count().unwrap_or(0);
        (listeners == 0).then(|| format!("nothing listens on {topic} for {type_name} (base.ros.command_type)"))
    }
}
