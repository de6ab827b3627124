//! The routes behind the operator key. No tool and no MCP session leads here.

use axum::body::Bytes;
use axum::extract::{ConnectInfo, FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::connections::Peer;
use super::endpoint::user_agent;
use crate::model::{Call, Caller, Code, Refusal, Source};
use crate::robot::{DEFAULT_GO_MINUTES, Robot, shutting_down};
use crate::tools::{Answer, Toolbox};

/// A request's JSON, whatever its Content-Type says. No body is an empty object.
struct Body<T>(T);

impl<T: DeserializeOwned, S: Sync + Send> FromRequest<S> for Body<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let bytes = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        let text = if bytes.trim_ascii().is_empty() { b"{}" } else { &bytes[..] };
        serde_json::from_slice(text).map(Self).map_err(|error| {
            (StatusCode::BAD_REQUEST, format!("Nothing was done, because the body is not this route's JSON: {error}."))
                .into_response()
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Go {
    minutes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reset {
    stop_id: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Switch {
    tool: String,
    on: bool,
}

pub fn routes(toolbox: &Toolbox) -> Router {
    Router::new()
        .route("/operator/switch", post(switch).with_state(toolbox.clone()))
        .route("/operator/go", post(go))
        .route("/operator/revoke", post(revoke))
        .route("/operator/release", post(release))
        .route("/operator/reset", post(reset))
        .with_state(toolbox.robot().clone())
}

async fn go(
    State(robot): State<Robot>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    Body(Go { minutes }): Body<Go>,
) -> Json<Value> {
    let (granting, call) = (robot.clone(), call(&robot, &headers));
    let result = tokio::task::spawn_blocking(move || {
        still_wanted(&granting, &call, "go", &peer)?;
        granting.go(&call, Some(minutes.unwrap_or(DEFAULT_GO_MINUTES)))
    })
    .await;
    answer(&robot, "go", result.unwrap_or_else(|_| Err(shutting_down())))
}

async fn revoke(State(robot): State<Robot>, headers: HeaderMap) -> Json<Value> {
    let stilled = robot.revoke(&call(&robot, &headers), "GO was revoked").await;
    answer(&robot, "go", stilled.unwrap_or_else(|_| Err(shutting_down())))
}

async fn release(State(robot): State<Robot>, headers: HeaderMap) -> Json<Value> {
    let released = match robot.release(&call(&robot, &headers)) {
        Ok(stilled) => stilled.await.unwrap_or_else(|_| Err(shutting_down())),
        Err(refusal) => Err(refusal),
    };
    answer(&robot, "release", released)
}

async fn reset(
    State(robot): State<Robot>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    Body(Reset { stop_id }): Body<Reset>,
) -> Json<Value> {
    let (resetting, call) = (robot.clone(), call(&robot, &headers));
    let result = tokio::task::spawn_blocking(move || {
        still_wanted(&resetting, &call, "reset", &peer)?;
        resetting.reset(&call, stop_id)
    })
    .await;
    answer(&robot, "reset", result.unwrap_or_else(|_| Err(shutting_down())))
}

async fn switch(
    State(toolbox): State<Toolbox>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    Body(body): Body<Switch>,
) -> Json<Value> {
    let (switching, call) = (toolbox.clone(), call(toolbox.robot(), &headers));
    let result = tokio::task::spawn_blocking(move || {
        if body.on {
            still_wanted(switching.robot(), &call, "switch", &peer)?;
        }
        switching.switch(&call, &body.tool, body.on)
    })
    .await;
    let Json(mut answer) = answer(toolbox.robot(), "switch", result.unwrap_or_else(|_| Err(shutting_down())));
    answer["switches"] = json!(toolbox.switches());
    Json(answer)
}

fn call(robot: &Robot, headers: &HeaderMap) -> Call {
    robot.call(Caller::new(Source::Operator, user_agent(headers)))
}

/// Whoever gave up waiting believes that nothing was allowed, and may have left the robot.
fn still_wanted(robot: &Robot, call: &Call, cmd: &str, peer: &Peer) -> Result<(), Refusal> {
    if !peer.has_hung_up() {
        return Ok(());
    }
    let refusal = Refusal::new(Code::Cancelled, "The sender hung up before this request was read. Send it again.");
    robot.turn_away(call, cmd, refusal.clone());
    Err(refusal)
}

fn answer(robot: &Robot, cmd: &str, result: Result<String, Refusal>) -> Json<Value> {
    Json(Answer::plain(cmd, robot.clock().wall(), result).with_safety(&robot.state().safety).into_json())
}
