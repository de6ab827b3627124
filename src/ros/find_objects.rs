//! `find_objects` as a service. The camera's thread does the looking, and the spin thread only polls for the answer.

use std::task::{Context, Poll, Waker};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use r2r::reins::msg::{Outcome, SceneObjects};
use r2r::reins::srv::FindObjects;
use r2r::{ServiceRequest, WrappedTypesupport};

use super::action::SERVICE_QOS;
use super::{Adapter, Node, Part, Spin, respond, sendable, take_next};
use crate::bag::{encode, messages};
use crate::config::ToolName;
use crate::model::{Call, Caller, Code, Refusal, Source, Time, shortened};
use crate::observers::views::objects;

type Request = ServiceRequest<FindObjects::Service>;
/// A look, which ends in the words for what it saw.
type Looking = BoxFuture<'static, Result<String, Refusal>>;

const NAME: &str = "find_objects";
/// The most looks under way. More are refused, so that a flood leaves room in the camera's queue for an agent.
const MAX_LOOKS: usize = 2;

pub struct FindObjectsService {
    adapter: Adapter,
    requests: BoxStream<'static, Request>,
    looks: Vec<(Request, Call, Looking)>,
    waker: Waker,
}

impl FindObjectsService {
    pub fn new(node: &mut Node, adapter: Adapter) -> r2r::Result<Self> {
        let requests = node.ros.create_service(&adapter.config.arm_input(NAME), SERVICE_QOS)?.boxed();
        Ok(Self { adapter, requests, looks: Vec::new(), waker: node.waker() })
    }

    fn check(&self) -> Result<(), Refusal> {
        let robot = self.adapter.robot();
        robot.check_enabled(ToolName::FindObjects.switch())?;
        // The token keeps the cameras from strangers, and does not guard ROS. Under GO, `run` lets any node look.
        if self.adapter.config.server.token.is_some() && !robot.state().safety.go {
            let message = "This server has an agent token, so a node may look only while there is a GO.";
            return Err(Refusal::new(Code::NoGo, message));
        }
        if self.looks.len() >= MAX_LOOKS {
            return Err(Refusal::new(
                Code::Busy,
                "Other looks are under way. Call again when they have been answered.",
            ));
        }
        Ok(())
    }

    fn look(&self, call: Call, name: String) -> Looking {
        let robot = self.adapter.robot().clone();
        Box::pin(async move {
            let camera = match robot.cameras().on_arm().next() {
                Some(first) if name.is_empty() => first,
                _ => robot.cameras().named(&name)?,
            };
            let survey = robot.look(&call, camera).await?.survey?;
            Ok(format!("the camera {} sees {}", camera.name, survey.in_words()))
        })
    }

    fn answer(&self, request: Request, call: &Call, result: Result<String, Refusal>) {
        let (outcome, scene) = match result {
            Ok(words) => (Outcome { ok: true, code: String::new(), message: sendable(&words) }, self.scene()),
            Err(refusal) => {
                let Refusal { code, message, .. } = self.adapter.robot().reject(call, NAME, refusal);
                (Outcome { ok: false, code: code.to_string(), message: sendable(&message) }, SceneObjects::default())
            }
        };
        respond(request, FindObjects::Response { outcome, scene });
    }

    /// The topic's message, by way of its bytes, so that the two cannot differ.
    fn scene(&self) -> SceneObjects {
        let (robot, stamp) = (self.adapter.robot(), self.adapter.stamp());
        let stamp = messages::Time { sec: stamp.sec, nanosec: stamp.nanosec };
        let header = messages::Header::new(stamp, self.adapter.layout.arm_frame.as_deref().unwrap_or_default());
        let bytes = encode(&objects::message(header, &objects::placed(robot, &robot.state())));
        SceneObjects::from_serialized_bytes(&bytes).unwrap_or_default()
    }
}

impl Part for FindObjectsService {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        let mut due = None;
        while let Some(request) = take_next(&mut self.requests) {
            let call = spin.call(Caller::new(Source::RosService, NAME));
            match self.check() {
                Ok(()) => {
                    let look = self.look(call.clone(), shortened(&request.message.camera, 100));
                    self.looks.push((request, call, look));
                }
                Err(refusal) => self.answer(request, &call, Err(refusal)),
            }
            // More may wait in DDS.
            due = Some(spin.now);
        }
        for (request, call, mut look) in std::mem::take(&mut self.looks) {
            match look.poll_unpin(&mut Context::from_waker(&self.waker)) {
                Poll::Ready(result) => self.answer(request, &call, result),
                Poll::Pending => self.looks.push((request, call, look)),
            }
        }
        due
    }
}
