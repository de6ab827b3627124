//! The joint stream over HTTP, in LeRobot's units. It is an agent's route, and a running policy's.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use serde_json::{Map, Value, json};

use super::access::token_needed;
use super::connections::Peer;
use super::endpoint::user_agent;
use crate::config::GRIPPER;
use crate::model::{ArmLimits, ArmMotion, Call, Caller, Code, JointTargets, Joints, Rank, Refusal, Source, rounded};
use crate::robot::Robot;
use crate::safety::Staleness;
use crate::tools::Answer;

const POLICY_KEY: &str = "reins-policy-key";
const MAX_BYTES: usize = 4096;
/// How long an answer waits for the arm's loop, so that it can say what was sent.
const STEP_TIME: Duration = Duration::from_millis(25);

pub fn routes(robot: &Robot) -> Router {
    Router::new()
        .route("/stream", get(look).post(send))
        .layer(DefaultBodyLimit::max(MAX_BYTES))
        .with_state(robot.clone())
}

fn call_for(robot: &Robot, rank: Rank, headers: &HeaderMap) -> Result<Call, Box<Response>> {
    match headers.get(POLICY_KEY) {
        Some(key) => robot
            .call_of_policy(key.as_bytes())
            .ok_or_else(|| (StatusCode::FORBIDDEN, "This policy's run has ended.").into_response().into()),
        None if rank == Rank::Anonymous => Err(token_needed().into()),
        None => Ok(robot.call(Caller::new(Source::Stream, user_agent(headers)))),
    }
}

/// Says where the arm is, and whether a stream could begin. It moves nothing, and is no message of a stream.
async fn look(State(robot): State<Robot>, Extension(rank): Extension<Rank>, headers: HeaderMap) -> Response {
    call_for(&robot, rank, &headers).map_or_else(
        |refused| *refused,
        |call| answer(&robot, robot.check_leave(&call, &ArmMotion::JointStream.into())),
    )
}

async fn send(
    State(robot): State<Robot>,
    Extension(rank): Extension<Rank>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut call = match call_for(&robot, rank, &headers) {
        Ok(call) => call,
        Err(refused) => return *refused,
    };
    call.staleness = peer.has_hung_up().then_some(Staleness::SenderGone);
    let mut stepped = robot.stream(call, targets_in(&body));
    if let Ok(stepped) = &mut stepped {
        let _the_last_goal_will_do = tokio::time::timeout(STEP_TIME, stepped).await;
    }
    answer(&robot, stepped.map(drop))
}

fn targets_in(body: &[u8]) -> Result<JointTargets, Refusal> {
    let mut named: BTreeMap<String, f64> = serde_json::from_slice(body).map_err(|error| {
        Refusal::new(
            Code::BadJson,
            format!("Send one JSON object of names and numbers, such as {{\"elbow_flex\": 30}} ({error})."),
        )
    })?;
    let opening = named.remove(GRIPPER).map(|percent| percent / 100.0);
    Ok(JointTargets {
        joints: named.into_iter().map(|(name, degrees)| (name, degrees.to_radians())).collect(),
        opening,
    })
}

fn answer(robot: &Robot, result: Result<(), Refusal>) -> Response {
    let (state, date) = (robot.state(), robot.clock().wall());
    let Some((limits, arm)) = robot.limits().arm.as_ref().zip(state.arm.as_ref().filter(|arm| arm.fault.is_none()))
    else {
        let fault =
            state.arm.and_then(|arm| arm.fault).or(state.arm_silence).unwrap_or("this robot has none".to_owned());
        return Json(
            Answer::refused(
                "stream",
                date,
                &Refusal::new(Code::Device, format!("There is no arm to follow: {fault}.")),
            )
            .into_json(),
        )
        .into_response();
    };
    let stream = arm.stream.as_ref();
    let travel = |(index, name): (usize, String)| {
        let range = limits.calibrated.get(index).unwrap_or(&limits.joints[index].range).to_degrees();
        (name, json!([range.min, range.max]))
    };
    let fields = json!({
        "measured": by_name(limits, &arm.joints, arm.opening),
        "sent": stream.map(|stream| by_name(limits, &stream.sent, stream.sent_opening)),
        "held_back_by": stream.and_then(|stream| stream.held_back_by.as_ref()),
        "travel_deg": Map::from_iter(limits.joint_names().into_iter().enumerate().map(travel)),
    });
    Json(Answer::plain("stream", date, result.map(|()| "ready".to_owned())).with(fields).into_json()).into_response()
}

fn by_name(limits: &ArmLimits, joints: &Joints, opening: f64) -> Value {
    let angles = limits.joint_names().into_iter().zip(joints.iter().map(|angle| angle.to_degrees()));
    let gripper = limits.build.gripper.then(|| (GRIPPER.to_owned(), opening * 100.0));
    angles.chain(gripper).map(|(name, value)| (name, rounded(value, 3))).collect()
}
