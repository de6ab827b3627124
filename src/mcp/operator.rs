//! The routes behind the operator key. No tool and no MCP session leads here.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::connections::Peer;
use super::endpoint::user_agent;
use crate::model::{ApprovalId, Call, Caller, GoScope, Refusal, Source, stop_routes};
use crate::observers::{Scenery, request_fields};
use crate::robot::{DEFAULT_GO_MINUTES, Operator, Robot, shutting_down};
use crate::safety::{GoEnd, PERIOD, Staleness};
use crate::tools::{Answer, Toolbox};

/// How long an answer waits for a request's plan. The command line hangs up after 5 s.
const PLANNING_TIME: Duration = Duration::from_secs(3);

/// A request's JSON, whatever its Content-Type says. No body is an empty object.
struct JsonBody<T>(T);

impl<T: DeserializeOwned, S: Sync + Send> FromRequest<S> for JsonBody<T> {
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
    only: Option<Vec<String>>,
    zone: Option<String>,
    max_speed_dps: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    request_id: Option<u64>,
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

/// The operator's handle, and the call that a request makes on it.
struct OperatorCall {
    operator: Operator,
    call: Call,
    peer: Peer,
}

impl FromRequestParts<Operator> for OperatorCall {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, operator: &Operator) -> Result<Self, Response> {
        let Extension(peer) = Extension::from_request_parts(parts, &()).await.map_err(IntoResponse::into_response)?;
        let client = Some(user_agent(&parts.headers)).filter(|name| !name.starts_with("Mozilla/")).unwrap_or("console");
        let call = operator.robot().call(Caller::new(Source::Operator, client));
        Ok(Self { operator: operator.clone(), call, peer })
    }
}

impl OperatorCall {
    /// Runs what waits for the disk.
    async fn run(
        self,
        cmd: &str,
        act: impl FnOnce(&Operator, &Call) -> Result<String, Refusal> + Send + 'static,
    ) -> Json<Value> {
        let (robot, Self { operator, mut call, peer }) = (self.operator.robot().clone(), self);
        let acting = tokio::task::spawn_blocking(move || {
            // Whoever gave up waiting believes that nothing was allowed, and may have left the robot.
            call.staleness = peer.has_hung_up().then_some(Staleness::SenderGone);
            act(&operator, &call)
        });
        answer(&robot, cmd, acting.await.unwrap_or_else(|_| Err(shutting_down())))
    }
}

pub fn routes(operator: &Operator, toolbox: &Toolbox, scenery: Arc<Scenery>) -> Router {
    let toolbox = toolbox.clone();
    Router::new()
        .route("/operator/switch", post(move |request, body| switch(toolbox, request, body)))
        .route("/operator/requests", post(move |request, body| requests(scenery, request, body)))
        .route("/operator/go", post(go))
        .route("/operator/approve", post(approve))
        .route("/operator/deny", post(deny))
        .route(stop_routes::REVOKE, post(revoke))
        .route(stop_routes::RELEASE, post(release))
        .route("/operator/forget", post(forget))
        .route("/operator/reset", post(reset))
        .with_state(operator.clone())
}

async fn go(request: OperatorCall, JsonBody(Go { minutes, only, zone, max_speed_dps }): JsonBody<Go>) -> Json<Value> {
    // An empty list must not pass for no limit.
    let only = only.map(|names| if names.is_empty() { vec![String::new()] } else { names }).unwrap_or_default();
    let scope = GoScope { only, zone, max_speed: max_speed_dps.map(f64::to_radians) };
    let minutes = Some(minutes.unwrap_or(DEFAULT_GO_MINUTES));
    request.run("go", move |operator, call| operator.go_within(call, minutes, &scope)).await
}

async fn approve(request: OperatorCall, JsonBody(Named { request_id }): JsonBody<Named>) -> Json<Value> {
    // Settled on arrival, so that no request which comes during the wait is taken for the one that was meant.
    let (robot, named) = (request.operator.robot(), request_id.map(ApprovalId));
    let meant = match robot.request_meant(named) {
        Ok(asked) => Some(asked.id),
        Err(refusal) => return answer(robot, "approve", Err(robot.reject(&request.call, "approve", refusal))),
    };
    await_plan(robot, meant).await;
    request.run("approve", move |operator, call| operator.approve(call, meant)).await
}

async fn deny(request: OperatorCall, JsonBody(Named { request_id }): JsonBody<Named>) -> Json<Value> {
    request.run("deny", move |operator, call| operator.deny(call, request_id.map(ApprovalId))).await
}

/// Lists the open requests. One that is named, or the only one, comes with a picture of its plan.
async fn requests(
    scenery: Arc<Scenery>,
    request: OperatorCall,
    JsonBody(Named { request_id }): JsonBody<Named>,
) -> Json<Value> {
    let (robot, named) = (request.operator.robot(), request_id.map(ApprovalId));
    let meant = robot.request_meant(named).map(|asked| asked.id);
    if let (Err(refusal), Some(_)) = (&meant, named) {
        return answer(robot, "requests", Err(refusal.clone()));
    }
    await_plan(robot, meant.clone().ok()).await;
    let picture = tokio::task::spawn_blocking(move || {
        scenery.picture_of(&scenery.robot().request_meant(Some(meant.ok()?)).ok()?)
    });
    let picture = picture.await.ok().flatten();
    let open = robot.requests().into_iter().filter(|(request, _)| named.is_none_or(|id| id == request.id));
    let open = Vec::from_iter(open.map(|(request, asked)| request_fields(robot, &request, &asked)));
    let words = format!("{} open {}", open.len(), if open.len() == 1 { "request" } else { "requests" });
    let answer = Answer::plain("requests", robot.clock().wall(), Ok(words)).with(json!({"requests": open}));
    Json(answer.showing(Vec::from_iter(picture)).into_json())
}

/// Gives a request that has only just come the time to be planned.
async fn await_plan(robot: &Robot, id: Option<ApprovalId>) {
    let planned = async {
        while id.is_some() && robot.request_meant(id).is_ok_and(|asked| asked.preview.is_none()) {
            tokio::time::sleep(PERIOD).await;
        }
    };
    let _refused_if_still_unplanned = tokio::time::timeout(PLANNING_TIME, planned).await;
}

async fn revoke(OperatorCall { operator, call, .. }: OperatorCall) -> Json<Value> {
    let stop_result = operator.revoke(&call, GoEnd::Revoked).await;
    answer(operator.robot(), "go", stop_result.unwrap_or_else(|_| Err(shutting_down())))
}

async fn release(OperatorCall { operator, call, .. }: OperatorCall) -> Json<Value> {
    let released = async { operator.release(&call)?.await.map_err(|_| shutting_down())? };
    answer(operator.robot(), "release", released.await)
}

async fn reset(request: OperatorCall, JsonBody(Reset { stop_id }): JsonBody<Reset>) -> Json<Value> {
    request.run("reset", move |operator, call| operator.reset(call, stop_id)).await
}

async fn forget(request: OperatorCall) -> Json<Value> {
    request.run("forget", Operator::forget).await
}

async fn switch(
    toolbox: Toolbox,
    request: OperatorCall,
    JsonBody(Switch { tool, on }): JsonBody<Switch>,
) -> Json<Value> {
    let switching = toolbox.clone();
    let mut answer = request.run("switch", move |operator, call| switching.switch(operator, call, &tool, on)).await;
    answer["switches"] = json!(toolbox.switches());
    answer
}

fn answer(robot: &Robot, cmd: &str, result: Result<String, Refusal>) -> Json<Value> {
    Json(Answer::plain(cmd, robot.clock().wall(), result).with_safety(&robot.state().safety).into_json())
}
