//! Puts the views on the node's topics, and hears rviz's clicks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::geometry_msgs::msg::PointStamped;
use r2r::{PublisherUntyped, QosProfile};

use super::{Node, ros_time};
use crate::bag::Channel;
use crate::control::Loop;
use crate::model::{Point, Time};
use crate::observers::views::{Layout, Previews, Sink, Views};
use crate::robot::Robot;

/// Makes the topics, and returns the loops that serve them. Those keep publishing and planning off
/// the spin thread, which must stay free for a stop.
pub fn show(node: &mut Node, robot: &Robot, layout: &Layout) -> r2r::Result<Vec<Loop>> {
    let views = Views::new(layout);
    let publishers = views.channels().into_iter().map(|channel| {
        let publisher = node.ros.create_publisher_untyped(&channel.name, channel.schema.name, qos(&channel))?;
        Ok((channel.name.into_owned(), publisher))
    });
    let publishers = publishers.collect::<r2r::Result<_>>()?;
    let mut loops = vec![views.into_loop("topics", robot, Publishers { publishers, clock: node.ros.get_ros_clock() })];
    if layout.arm_frame.is_some() {
        let previews = Previews::default();
        loops.push(previews.planning_loop(robot, layout));
        let points = node.ros.subscribe("clicked_point", QosProfile::default().best_effort().keep_last(1))?;
        node.listen(points, move |_, PointStamped { header, point }| {
            previews.click(&header.frame_id, Point::new(point.x, point.y, point.z));
        });
    }
    Ok(loops)
}

fn qos(channel: &Channel) -> QosProfile {
    let qos = QosProfile::default().reliable().keep_last(channel.depth);
    if channel.latched { qos.transient_local() } else { qos.volatile() }
}

struct Publishers {
    publishers: HashMap<String, PublisherUntyped>,
    clock: Arc<Mutex<r2r::Clock>>,
}

impl Sink for Publishers {
    fn date(&self, _: Time) -> Duration {
        ros_time(&self.clock)
    }

    fn wants(&self, topic: &str) -> bool {
        let listeners = self.publishers.get(topic).and_then(|each| each.get_inter_process_subscription_count().ok());
        listeners.is_some_and(|count| count > 0)
    }

    fn send(&mut self, topic: &str, _: Time, bytes: &[u8]) {
        if let Some(Err(error)) = self.publishers.get(topic).map(|publisher| publisher.publish_raw(bytes)) {
            tracing::warn!("a message on {topic} was not sent: {error}");
        }
    }
}
