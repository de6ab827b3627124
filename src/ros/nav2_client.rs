//! `navigation: nav2`: sends Nav2 its goals, cancels them, and hears from TF where the car is on its map.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use glam::{DQuat, DVec3};
use r2r::geometry_msgs::msg::{Point, Pose, PoseStamped, Quaternion, Transform};
use r2r::nav2_msgs::action::NavigateToPose;
use r2r::std_msgs::msg::Header;
use r2r::tf2_msgs::msg::TFMessage;
use r2r::{QosProfile, WrappedActionTypeSupport};
use serde::Deserialize;

use super::action::{ActionClient, CallError, Ending, Finished, GoalId, Reply};
use super::{Node, Part, Spin, take_next};
use crate::config::Nav2Config;
use crate::model::{Code, Pose2, Refusal, Time, shortened};
use crate::robot::{Nav2, Nav2Goal, Robot};

type Action = NavigateToPose::Action;
type Feedback = <Action as WrappedActionTypeSupport>::FeedbackMessage;

/// How long Nav2 has to appear, to accept a goal, and to end one that is cancelled.
const TIMEOUT: Duration = Duration::from_secs(10);
const WATCH_PERIOD: Duration = Duration::from_millis(100);

enum Stage {
    Seeking(Reply<()>),
    Sent(Reply<bool>),
    Running(Reply<Option<Finished<Action>>>),
    Cancelling(Reply<Option<Finished<Action>>>),
}

struct Goal {
    target: Nav2Goal,
    id: GoalId,
    stage: Stage,
    since: Time,
}

pub struct Nav2Client {
    config: Nav2Config,
    client: ActionClient<Action>,
    feedback: BoxStream<'static, Feedback>,
    /// `tf_static`, then `tf`.
    transforms: [BoxStream<'static, TFMessage>; 2],
    /// The goal that is wanted, and those that have yet to end. [`TIMEOUT`] bounds how many.
    goals: Vec<Goal>,
}

impl Nav2Client {
    /// Adds the client to the node, if the robot navigates with Nav2.
    pub fn add(node: &mut Node, config: &Nav2Config, robot: &Robot) -> r2r::Result<()> {
        let Some(link) = &robot.navigator().nav2 else { return Ok(()) };
        link.attach(node.waker());
        let waker = node.waker();
        let client = ActionClient::new(&mut node.ros, &config.action, waker)?;
        let feedback = ActionClient::<Action>::feedback(&mut node.ros, &config.action)?;
        let transforms = [
            node.ros.subscribe("tf_static", QosProfile::default().keep_last(100).transient_local())?.boxed(),
            node.ros.subscribe("tf", QosProfile::default().keep_last(100))?.boxed(),
        ];
        node.add(Self { config: config.clone(), client, feedback, transforms, goals: Vec::new() });
        Ok(())
    }

    fn listen(&mut self, now: Time, link: &Nav2) {
        let is = |frame: &str, named: &str| frame.trim_start_matches('/') == named.trim_start_matches('/');
        for (messages, heard) in self.transforms.iter_mut().zip([None, Some(now)]) {
            for each in std::iter::from_fn(|| take_next(messages)).flat_map(|message| message.transforms) {
                if is(&each.header.frame_id, &self.config.map_frame)
                    && is(&each.child_frame_id, &self.config.odom_frame)
                    && let Some(pose) = flattened(&each.transform)
                {
                    link.on_transform(heard, pose);
                }
            }
        }
        while let Some(message) = take_next(&mut self.feedback) {
            let (id, feedback) = Action::destructure_feedback_msg(message);
            let left = f64::from(feedback.distance_remaining);
            // It is zero until Nav2 has a path.
            if let Some(goal) = self.goals.iter().find(|goal| goal.id == (&id).into() && left > 0.0 && left.is_finite())
            {
                link.on_progress(goal.target, left);
            }
        }
    }

    /// Moves a goal through its stages, and gives its ending once it has one.
    fn advance(&self, now: Time, goal: &mut Goal, is_wanted: bool) -> Result<Option<Result<(), Refusal>>, CallError> {
        let failed = |code, message: String| Ok(Some(Err(Refusal::new(code, message))));
        let next = match &goal.stage {
            Stage::Seeking(_) if !is_wanted => return Ok(Some(ending_of(Ending::Canceled, &Default::default()))),
            Stage::Seeking(found) => match found.peek().transpose()? {
                Some(()) => Some(Stage::Sent(self.client.send_goal(goal.id, self.message(goal.target.pose))?)),
                None => None,
            },
            Stage::Sent(accepted) => match accepted.peek().transpose()? {
                Some(true) => Some(Stage::Running(self.client.result(goal.id)?)),
                Some(false) => {
                    return failed(Code::Device, "Nav2 rejected the goal: it may not be active. Tell the user.".into());
                }
                None => None,
            },
            Stage::Running(result) | Stage::Cancelling(result) => match result.peek().transpose()? {
                Some(Some((ending, result))) => return Ok(Some(ending_of(ending, &result))),
                Some(None) => return failed(Code::Device, "Nav2 has lost the goal. Call again.".into()),
                None if !is_wanted && matches!(goal.stage, Stage::Running(_)) => {
                    self.client.cancel(goal.id)?;
                    Some(Stage::Cancelling(result.clone()))
                }
                None => None,
            },
        };
        if let Some(stage) = next {
            (goal.stage, goal.since) = (stage, now);
            return self.advance(now, goal, is_wanted);
        }
        if matches!(goal.stage, Stage::Running(_)) || now - goal.since < TIMEOUT {
            return Ok(None);
        }
        let action = shortened(&self.config.action, 100);
        failed(Code::Device, format!("Nav2's action {action} does not answer. Ask the user to start Nav2."))
    }

    /// The goal for a pose. It has no stamp, so Nav2 takes the latest transforms, whichever clock it runs on.
    fn message(&self, Pose2 { x, y, yaw }: Pose2) -> NavigateToPose::Goal {
        let (z, w) = (yaw / 2.0).sin_cos();
        let pose = Pose { position: Point { x, y, z: 0.0 }, orientation: Quaternion { x: 0.0, y: 0.0, z, w } };
        let header = Header { frame_id: self.config.map_frame.clone(), ..Header::default() };
        NavigateToPose::Goal { pose: PoseStamped { header, pose }, ..Default::default() }
    }
}

impl Part for Nav2Client {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        let link = spin.robot.navigator().nav2.as_ref()?;
        self.listen(spin.now, link);
        let wanted = link.wanted();
        if let Some(target) = wanted.filter(|&target| self.goals.iter().all(|goal| goal.target != target)) {
            let (id, since) = (GoalId(fastrand::u128(1..).to_be_bytes()), spin.now);
            match self.client.server_ready() {
                Ok(found) => self.goals.push(Goal { target, id, stage: Stage::Seeking(found), since }),
                Err(error) => link.on_ending(target, Err(out_of_reach(&error))),
            }
        }
        for mut goal in std::mem::take(&mut self.goals) {
            let is_wanted = wanted == Some(goal.target);
            match self.advance(spin.now, &mut goal, is_wanted).unwrap_or_else(|error| Some(Err(out_of_reach(&error)))) {
                Some(ending) => link.on_ending(goal.target, ending),
                None => self.goals.push(goal),
            }
        }
        (!self.goals.is_empty()).then(|| spin.now + WATCH_PERIOD)
    }
}

/// The fields of a result that only some distros have. Humble has neither.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Cause {
    error_code: u16,
    error_msg: String,
}

fn ending_of(ending: Ending, result: &NavigateToPose::Result) -> Result<(), Refusal> {
    match ending {
        Ending::Succeeded => Ok(()),
        Ending::Canceled => Err(Refusal::new(Code::Cancelled, "Somebody cancelled Nav2's goal. Ask before going on.")),
        Ending::Aborted => {
            let Cause { error_code, error_msg } =
                &serde_json::to_value(result).and_then(Cause::deserialize).unwrap_or_default();
            let code = if *error_code == 0 { String::new() } else { format!(" (its error code {error_code})") };
            let said = Some(error_msg.trim()).filter(|words| !words.is_empty());
            let said = said.map(|words| format!(" It says {:?}.", shortened(words, 300))).unwrap_or_default();
            let message = format!("Nav2 gave up: {}{code}.{said} Look around, or tell the user.", meaning(*error_code));
            Err(Refusal::new(Code::Unreachable, message))
        }
    }
}

/// Explains a code of Nav2's controller (100), planner (200), smoother (500), recoveries (700) or navigator (9000).
fn meaning(error_code: u16) -> &'static str {
    match error_code {
        1 | 2 => "one of its servers did not take the goal, and may not be active",
        101 | 201 | 501 => "its settings name a controller, planner or smoother that it does not have",
        102 | 202 | 702 | 712 | 722 | 9002 => "TF does not say where the car is",
        103 => "its controller could not use the planned path",
        104 | 106 => "its controller found no safe way to follow the path",
        105 => "the car made no progress",
        107 | 108 | 207 | 502 | 701 | 711 | 721 | 741 | 9003 => "it ran out of time",
        203 => "the car is off its map",
        204 => "the goal is off its map",
        205 => "its map has an obstacle where the car stands",
        206 => "its map has an obstacle at the goal",
        208 => "it found no path to the goal",
        503..=505 => "it could not smooth the path",
        703 | 714 | 723 => "something was in the way when it tried to free the car",
        9001 => "it could not load its behaviour tree",
        _ => "it names no known cause",
    }
}

fn out_of_reach(error: &CallError) -> Refusal {
    Refusal::new(Code::Device, format!("Nav2 is out of reach: {error}"))
}

/// A transform as seen from above. `None` if it is not finite.
fn flattened(Transform { translation, rotation }: &Transform) -> Option<Pose2> {
    let ahead = DQuat::from_xyzw(rotation.x, rotation.y, rotation.z, rotation.w).normalize() * DVec3::X;
    let pose = Pose2 { x: translation.x, y: translation.y, yaw: ahead.y.atan2(ahead.x) };
    (pose.x + pose.y + pose.yaw).is_finite().then_some(pose)
}
