//! The routes behind the operator key. No tool and no MCP session leads here.

use axum::extract::{ConnectInfo, State};
use axum::http::HeaderMap;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connections::Peer;
use super::endpoint::user_agent;
use crate::model::{Call, Caller, Code, Refusal, Source};
use crate::robot::{DEFAULT_GO_MINUTES, Robot, shutting_down};
use crate::tools::{Answer, Toolbox};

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
    body: Option<Json<Go>>,
) -> Json<Value> {
    let minutes = body.and_then(|body| body.minutes).unwrap_or(DEFAULT_GO_MINUTES);
    let call = call(&robot, &headers);
    answer(&robot, "go", still_wanted(&robot, &call, "go", &peer).and_then(|()| robot.go(&call, Some(minutes))))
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
    body: Option<Json<Reset>>,
) -> Json<Value> {
    let (resetting, call) = (robot.clone(), call(&robot, &headers));
    let result = tokio::task::spawn_blocking(move || {
        still_wanted(&resetting, &call, "reset", &peer)?;
        resetting.reset(&call, body.and_then(|body| body.stop_id))
    })
    .await;
    answer(&robot, "reset", result.unwrap_or_else(|_| Err(shutting_down())))
}

async fn switch(
    State(toolbox): State<Toolbox>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    Json(body): Json<Switch>,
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
