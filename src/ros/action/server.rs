//! An action server for one thread: spin the node, then [`ActionServer::poll`] until it has nothing more.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::stream::BoxStream;
use r2r::action_msgs::msg::{GoalInfo, GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::builtin_interfaces::msg::Time as Stamp;
use r2r::{Node, Publisher, QosProfile, ServiceRequest};

use super::goals::{Ending, Goals, Info, Lookup, Rejection, UNKNOWN};
use super::{Action, GoalId, SERVICE_QOS, endpoints};
use crate::model::Time;
use crate::ros::{ros_time, take_next};

const NANOSECONDS: i64 = 1_000_000_000;

pub enum Event<A: Action> {
    Goal(GoalRequest<A>),
    /// This goal is now canceling, and its client has been told so. End its work, then finish it.
    Cancel(GoalId),
}

/// A goal that waits for an answer. Dropping it ignores the goal: its sender hears nothing.
pub struct GoalRequest<A: Action> {
    pub id: GoalId,
    pub goal: A::Goal,
    request: ServiceRequest<A::SendGoal>,
}

impl<A: Action> GoalRequest<A> {
    fn new(mut request: ServiceRequest<A::SendGoal>) -> Self {
        let (id, goal) = A::destructure_goal_request_msg(std::mem::take(&mut request.message));
        Self { id: GoalId::from(&id), goal, request }
    }

    /// Rejects the goal. ROS has no place for a reason. To give one, accept the goal and abort it.
    pub fn reject(self) {
        sent(self.request.respond(A::make_goal_response_msg(false, Stamp::default())));
    }
}

pub struct ActionServer<A: Action> {
    goal_requests: BoxStream<'static, ServiceRequest<A::SendGoal>>,
    cancel_requests: BoxStream<'static, ServiceRequest<CancelGoal::Service>>,
    result_requests: BoxStream<'static, ServiceRequest<A::GetResult>>,
    feedback: Publisher<A::FeedbackMessage>,
    status: Publisher<GoalStatusArray>,
    ros_clock: Arc<Mutex<r2r::Clock>>,
    goals: Goals<A::Result, ServiceRequest<A::GetResult>>,
    /// The goals of one cancel request that [`Self::poll`] has yet to report.
    canceled: VecDeque<GoalId>,
}

impl<A: Action> ActionServer<A> {
    pub fn new(node: &mut Node, name: &str) -> r2r::Result<Self> {
        let endpoint = endpoints(node, name)?;
        let latched = QosProfile::default().keep_last(1).transient_local();
        Ok(Self {
            goal_requests: node.create_service(&endpoint("send_goal"), SERVICE_QOS)?.boxed(),
            cancel_requests: node.create_service(&endpoint("cancel_goal"), SERVICE_QOS)?.boxed(),
            result_requests: node.create_service(&endpoint("get_result"), SERVICE_QOS)?.boxed(),
            feedback: node.create_publisher(&endpoint("feedback"), QosProfile::default())?,
            status: node.create_publisher(&endpoint("status"), latched)?,
            ros_clock: node.get_ros_clock(),
            goals: Goals::new(),
            canceled: VecDeque::new(),
        })
    }

    /// The next thing to act on, cancels first. Result requests are answered along the way.
    pub fn poll(&mut self, now: Time) -> Option<Event<A>> {
        if self.goals.expire(now) {
            self.publish_status();
        }
        while self.canceled.is_empty()
            && let Some(request) = take_next(&mut self.cancel_requests)
        {
            self.answer_cancel(request);
        }
        if let Some(id) = self.canceled.pop_front() {
            return Some(Event::Cancel(id));
        }
        while let Some(request) = take_next(&mut self.result_requests) {
            self.answer_result(request);
        }
        take_next(&mut self.goal_requests).map(|request| Event::Goal(GoalRequest::new(request)))
    }

    /// Starts the goal, which must then be finished. On an error it has been rejected instead.
    pub fn accept(&mut self, request: GoalRequest<A>) -> Result<(GoalId, A::Goal), Rejection> {
        let info = Info { id: request.id, stamp: ros_time(&self.ros_clock).as_nanos() as i64 };
        if let Err(refusal) = self.goals.accept(info) {
            request.reject();
            return Err(refusal);
        }
        sent(request.request.respond(A::make_goal_response_msg(true, GoalInfo::from(info).stamp)));
        self.publish_status();
        Ok((request.id, request.goal))
    }

    /// Whether any client is there. Each subscribes to the feedback, and the graph notices when one ends or dies.
    pub fn has_clients(&self) -> bool {
        self.feedback.get_inter_process_subscription_count().is_ok_and(|count| count > 0)
    }

    /// Publishes feedback, if the goal is running.
    pub fn feedback(&self, id: GoalId, feedback: A::Feedback) {
        if self.goals.is_running(id) {
            sent(self.feedback.publish(&A::make_feedback_msg(id.into(), feedback)));
        }
    }

    /// Ends the goal if it is running, so its first ending stands.
    pub fn finish(&mut self, id: GoalId, ending: Ending, result: A::Result, now: Time) {
        // Only a canceling goal may become canceled, even when the cancel did not come through ROS.
        if ending == Ending::Canceled && self.goals.begin_cancel(id) {
            self.publish_status();
        }
        let Some(waiting) = self.goals.finish(id, ending, result.clone(), now) else { return };
        self.publish_status();
        for request in waiting {
            sent(request.respond(A::make_result_response_msg(ending as i8, result.clone())));
        }
    }

    fn answer_cancel(&mut self, request: ServiceRequest<CancelGoal::Service>) {
        let (code, selected) = self.goals.cancel(Info::from(&request.message.goal_info));
        if !selected.is_empty() {
            self.publish_status();
        }
        self.canceled.extend(selected.iter().map(|info| info.id));
        let goals_canceling = selected.into_iter().map(GoalInfo::from).collect();
        sent(request.respond(CancelGoal::Response { return_code: code as i8, goals_canceling }));
    }

    fn answer_result(&mut self, request: ServiceRequest<A::GetResult>) {
        let id = GoalId::from(&A::destructure_result_request_msg(request.message.clone()));
        let (request, status, result) = match self.goals.result(id, request) {
            Lookup::Deferred => return,
            Lookup::Ready(request, ending, result) => (request, ending as i8, result.clone()),
            Lookup::Unknown(request) => (request, UNKNOWN, A::Result::default()),
        };
        sent(request.respond(A::make_result_response_msg(status, result)));
    }

    fn publish_status(&self) {
        let statuses = self.goals.statuses().map(|(info, status)| GoalStatus { goal_info: info.into(), status });
        sent(self.status.publish(&GoalStatusArray { status_list: statuses.collect() }));
    }
}

/// Only logs a failure to send: a client that has gone away is no reason to disturb the others.
fn sent(outcome: r2r::Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("an action message was not sent: {error}");
    }
}

impl From<&GoalInfo> for Info {
    fn from(GoalInfo { goal_id, stamp }: &GoalInfo) -> Self {
        Self { id: goal_id.into(), stamp: i64::from(stamp.sec) * NANOSECONDS + i64::from(stamp.nanosec) }
    }
}

impl From<Info> for GoalInfo {
    fn from(Info { id, stamp }: Info) -> Self {
        let stamp = Stamp { sec: (stamp / NANOSECONDS) as i32, nanosec: (stamp % NANOSECONDS) as u32 };
        Self { goal_id: id.into(), stamp }
    }
}
