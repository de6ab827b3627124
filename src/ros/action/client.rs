//! An action client that any thread can use while another spins the node.

use std::task::Waker;

use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use parking_lot::Mutex;
use r2r::action_msgs::msg::GoalInfo;
use r2r::action_msgs::srv::CancelGoal;
use r2r::{Node, QosProfile, WrappedServiceTypeSupport};

use super::reply::{CallError, Reply, Unanswered};
use super::{Action, CancelCode, Ending, GoalId, SERVICE_QOS, endpoints};

/// How a goal ended, and its result.
pub type Finished<A> = (Ending, <A as r2r::WrappedActionTypeSupport>::Result);

/// An action client. A request made before the server is discovered is lost, so wait for [`Self::server_ready`].
pub struct ActionClient<A: Action> {
    goals: Service<A::SendGoal, bool>,
    cancels: Service<CancelGoal::Service, CancelCode>,
    results: Service<A::GetResult, Option<Finished<A>>>,
    readiness: Mutex<Option<Reply<()>>>,
    spin_thread: Waker,
}

impl<A: Action> ActionClient<A> {
    pub fn new(node: &mut Node, name: &str, spin_thread: Waker) -> r2r::Result<Self> {
        let endpoint = endpoints(node, name)?;
        Ok(Self {
            goals: Service::new(node, &endpoint("send_goal"))?,
            cancels: Service::new(node, &endpoint("cancel_goal"))?,
            results: Service::new(node, &endpoint("get_result"))?,
            readiness: Mutex::default(),
            spin_thread,
        })
    }

    /// The feedback on all goals, whoever sent them.
    pub fn feedback(node: &mut Node, name: &str) -> r2r::Result<BoxStream<'static, A::FeedbackMessage>>
    where
        A::FeedbackMessage: Send,
    {
        let topic = endpoints(node, name)?("feedback");
        Ok(node.subscribe(&topic, QosProfile::default())?.boxed())
    }

    /// A reply that comes once the server's three services are there. r2r looks as each spin begins, so this wakes the
    /// spin thread; a server that appears later is noticed at a later spin.
    pub fn server_ready(&self) -> Result<Reply<()>, CallError> {
        let mut readiness = self.readiness.lock();
        // r2r keeps each question until the server appears, so all who wait share one.
        let reply = match readiness.take().filter(|reply| reply.peek().is_none()) {
            Some(open) => open,
            None => {
                let all = futures::future::try_join3(
                    Node::is_available(&self.goals.client)?,
                    Node::is_available(&self.cancels.client)?,
                    Node::is_available(&self.results.client)?,
                );
                Reply::new(all.map_ok(|_| ()).err_into())
            }
        };
        self.spin_thread.wake_by_ref();
        Ok(readiness.insert(reply).clone())
    }

    /// Sends a goal. The reply says whether it was accepted.
    pub fn send_goal(&self, id: GoalId, goal: A::Goal) -> Result<Reply<bool>, CallError> {
        self.goals.call(&A::make_goal_request_msg(id.into(), goal), |answer| A::destructure_goal_response_msg(answer).0)
    }

    /// Asks to cancel a goal. The reply says that it is canceling, not that it has ended.
    pub fn cancel(&self, id: GoalId) -> Result<Reply<CancelCode>, CallError> {
        let request = CancelGoal::Request { goal_info: GoalInfo { goal_id: id.into(), ..GoalInfo::default() } };
        self.cancels.call(&request, |answer| CancelCode::from_repr(answer.return_code).unwrap_or(CancelCode::Rejected))
    }

    /// Asks for an accepted goal's result. The reply comes at its end, or is `None` if the server does not know it.
    pub fn result(&self, id: GoalId) -> Result<Reply<Option<Finished<A>>>, CallError> {
        self.results.call(&A::make_result_request_msg(id.into()), |answer| {
            let (status, result) = A::destructure_result_response_msg(answer);
            Ending::from_repr(status).map(|ending| (ending, result))
        })
    }
}

/// One of an action's services, whose answers are read as `T`.
struct Service<S: WrappedServiceTypeSupport, T> {
    client: r2r::Client<S>,
    unanswered: Unanswered<T>,
}

impl<S: WrappedServiceTypeSupport<Response: Send> + 'static, T: Clone + 'static> Service<S, T> {
    fn new(node: &mut Node, name: &str) -> r2r::Result<Self> {
        Ok(Self { client: node.create_client(name, SERVICE_QOS)?, unanswered: Unanswered::new() })
    }

    fn call(&self, request: &S::Request, read: fn(S::Response) -> T) -> Result<Reply<T>, CallError> {
        self.unanswered.admit(|| Ok(Reply::new(self.client.request(request)?.map_ok(read).err_into())))
    }
}
