//! What the graph tells of other nodes' actions and controllers.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use r2r::rcl_interfaces::srv::GetParameters;

use super::action::SERVICE_QOS;
use super::publishers_on;
use crate::drivers::ros::controller_of;
use crate::model::Time;

const FEEDBACK: &str = "/_action/feedback";
/// A question that goes out before DDS has matched both ends is lost, so it is asked again.
const ASK_AGAIN: Duration = Duration::from_secs(1);
/// r2r keeps each question that is never answered.
const MAX_ASKED: u8 = 20;

/// The type of the action of this full name, if any node but a reins serves it.
pub fn served_as(node: &r2r::Node, action: &str) -> Option<String> {
    let server =
        publishers_on(node, &format!("{action}{FEEDBACK}")).into_iter().find(|it| !it.node.ends_with("/reins"))?;
    Some(server.kind.trim_end_matches("_FeedbackMessage").to_owned())
}

/// Each such action, with its type.
pub fn actions(node: &r2r::Node) -> BTreeMap<String, String> {
    let topics = node.get_topic_names_and_types().unwrap_or_default();
    let names = topics.keys().filter_map(|topic| topic.strip_suffix(FEEDBACK));
    names.filter_map(|name| Some((name.to_owned(), served_as(node, name)?))).collect()
}

/// Asks the controller that serves a trajectory action for its parameter `joints`.
pub struct JointsQuery {
    client: r2r::Client<GetParameters::Service>,
    /// `None` once the service is there.
    absent: Option<BoxFuture<'static, r2r::Result<()>>>,
    asked: Option<(Time, BoxFuture<'static, r2r::Result<GetParameters::Response>>)>,
    times_asked: u8,
    joints: Option<Vec<String>>,
}

impl JointsQuery {
    pub fn new(node: &mut r2r::Node, action: &str) -> r2r::Result<Self> {
        let client = node.create_client(&format!("{}/get_parameters", controller_of(action)), SERVICE_QOS)?;
        let absent = Some(r2r::Node::is_available(&client)?.boxed());
        Ok(Self { client, absent, asked: None, times_asked: 0, joints: None })
    }

    /// The answer, once a spin has brought it. Each call moves the asking on.
    pub fn joints(&mut self, now: Time) -> Option<&Vec<String>> {
        self.absent.take_if(|waiting| waiting.now_or_never().is_some());
        if let Some(answer) = self.asked.as_mut().and_then(|(_, answer)| answer.now_or_never()) {
            let joints = answer.ok().and_then(|it| it.values.into_iter().next()).map(|it| it.string_array_value);
            (self.joints, self.asked, self.times_asked) = (joints.filter(|it| !it.is_empty()), None, MAX_ASKED);
        }
        let is_due = self.asked.as_ref().is_none_or(|(at, _)| now - *at >= ASK_AGAIN);
        if self.absent.is_none() && is_due && self.times_asked < MAX_ASKED {
            let request = self.client.request(&GetParameters::Request { names: vec!["joints".to_owned()] });
            (self.asked, self.times_asked) = (request.ok().map(|answer| (now, answer.boxed())), self.times_asked + 1);
        }
        self.joints.as_ref()
    }
}
