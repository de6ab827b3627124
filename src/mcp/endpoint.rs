//! `/mcp`. A `tools/call` is read once, and answered here. rmcp speaks the rest of the protocol, with no sessions
//! of its own: each would cost about 190 KiB.
//!
//! A session is only a client's name and its event stream. Every request is answered statelessly,
//! so that no stop ever depends on a session and a dropped connection is noticed.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::rejection::BytesRejection;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Json, Router};
use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::CallToolResult;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::access::token_needed;
use super::changes::event_stream;
use super::connections::Peer;
use super::handler::Handler;
use super::progress::with_progress;
use super::protocol::{self, text_of};
use super::sessions::Sessions;
use super::{MAX_REQUEST_BYTES, salvaged_stop, tool_result};
use crate::model::{Call, Caller, MAX_JSON_VALUES, Rank, Source, has_too_many_values, shortened};
use crate::tools::{Answer, Toolbox, ends_motion};

const SESSION_HEADER: &str = "mcp-session-id";

type Service = StreamableHttpService<Handler, LocalSessionManager>;

struct Endpoint {
    toolbox: Toolbox,
    sessions: Sessions,
    stateless: Service,
    /// Each open `tools/call`.
    running: Mutex<Vec<(RequestName, Call)>>,
}

/// A session and a request's id within it.
#[derive(PartialEq)]
struct RequestName(String, Value);

/// As much of a JSON-RPC message as routing needs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    id: Value,
    method: String,
    #[serde(borrow)]
    params: BTreeMap<String, &'a RawValue>,
}

impl Message<'_> {
    /// A parameter's value. One that cannot be read is given as its text.
    fn param(&self, name: &str) -> Value {
        let Some(text) = self.params.get(name).map(|raw| raw.get()) else { return Value::Null };
        let read = (!has_too_many_values(text.as_bytes())).then(|| serde_json::from_str(text).ok());
        read.flatten().unwrap_or_else(|| text.into())
    }
}

pub fn routes(toolbox: &Toolbox) -> Router {
    // Host and Origin are checked for all routes alike, before this.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts().with_sse_retry(None);
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let served = toolbox.clone();
    let stateless = Service::new(move || Ok(Handler(served.clone())), Arc::default(), config);
    let endpoint =
        Endpoint { toolbox: toolbox.clone(), sessions: Sessions::default(), stateless, running: Mutex::default() };
    Router::new().route("/mcp", any(serve)).route("/mcp/", any(serve)).with_state(Arc::new(endpoint))
}

pub fn user_agent(headers: &HeaderMap) -> &str {
    text_of(headers, header::USER_AGENT.as_str())
}

async fn serve(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(peer): Extension<Peer>,
    Extension(rank): Extension<Rank>,
    mut parts: Parts,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(error) if error.status() == StatusCode::PAYLOAD_TOO_LARGE => return too_large(),
        Err(error) => return error.into_response(),
    };
    let parsed = serde_json::from_slice::<Message>(&body).ok();
    let salvaged = parsed.is_none().then(|| salvaged_stop(&body, ends_motion)).flatten();
    let message = parsed.or_else(|| serde_json::from_slice(salvaged.as_deref()?).ok()).unwrap_or_default();
    if rank == Rank::Anonymous {
        return endpoint.stop_for_anonymous(&parts, message).await;
    }
    let session = text_of(&parts.headers, SESSION_HEADER).to_owned();
    let client = endpoint.sessions.touch(&session);
    if parts.method == Method::GET && !session.is_empty() {
        let ended = endpoint.sessions.listen(&session);
        return ended.map_or_else(unknown_session, |ended| event_stream(endpoint.toolbox.list_changes(), ended));
    }
    if parts.method == Method::DELETE && !session.is_empty() {
        endpoint.sessions.forget(&session);
        return StatusCode::ACCEPTED.into_response();
    }
    if parts.method != Method::POST {
        return forward(&endpoint.stateless, parts, body.clone()).await;
    }
    if message.method == "tools/call" {
        return endpoint.call_tool(&peer, &parts.headers, message, session, client).await;
    }
    // rmcp wants to hear both, though it answers in JSON.
    parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    match message.method.as_str() {
        "notifications/cancelled" => {
            let name = RequestName(session, message.param("requestId"));
            // With no session, nothing says whose request it is. Such a client cancels by hanging up.
            let running = endpoint.running.lock();
            for (_, call) in running.iter().filter(|(each, _)| *each == name && !name.0.is_empty()) {
                endpoint.toolbox.robot().cancel(call);
            }
            StatusCode::ACCEPTED.into_response()
        }
        "initialize" => {
            let client = shortened(message.param("clientInfo")["name"].as_str().unwrap_or_default(), 100);
            let response = forward(&endpoint.stateless, parts, body.clone()).await;
            let opened = response.status().is_success().then(|| [(SESSION_HEADER, endpoint.sessions.open(client))]);
            (opened, response).into_response()
        }
        _ if client.is_none() && !session.is_empty() => unknown_session(),
        _ => forward(&endpoint.stateless, parts, body.clone()).await,
    }
}

async fn forward(service: &Service, parts: Parts, body: impl AsRef<[u8]> + Into<Body>) -> Response {
    if has_too_many_values(body.as_ref()) {
        return too_large();
    }
    service.handle(Request::from_parts(parts, body.into())).await.map(Body::new)
}

fn unknown_session() -> Response {
    (StatusCode::NOT_FOUND, "This session is unknown. Send initialize again.").into_response()
}

fn too_large() -> Response {
    let limits = format!("A request may hold {} MiB and {MAX_JSON_VALUES} values at most.", MAX_REQUEST_BYTES >> 20);
    (StatusCode::PAYLOAD_TOO_LARGE, limits).into_response()
}

impl Endpoint {
    /// Serves a stop, all that an anonymous caller may do. Nothing it says reaches agents, and it hears none of theirs.
    async fn stop_for_anonymous(&self, parts: &Parts, message: Message<'_>) -> Response {
        let name = message.param("name").as_str().unwrap_or_default().to_owned();
        if parts.method != Method::POST || message.method != "tools/call" || !self.toolbox.latches(&name) {
            return token_needed();
        }
        let call = self.toolbox.begin(Caller::new(Source::Mcp, "no token"));
        let mut answer = self.begin(call, name, Value::Null).await;
        answer.withhold(&["stop_reason", "go", "go_seconds_left"]);
        result_response(message.id, tool_result(answer))
    }

    async fn call_tool(
        self: Arc<Self>,
        peer: &Peer,
        headers: &HeaderMap,
        message: Message<'_>,
        session: String,
        client: Option<String>,
    ) -> Response {
        let agent = user_agent(headers);
        let source = if agent.starts_with(crate::model::CLI_USER_AGENT) { Source::Cli } else { Source::Mcp };
        let mut meta = message.param("_meta");
        // From protocol 2026-07-28 on there is no session, and each request names its client.
        let named = meta["io.modelcontextprotocol/clientInfo"]["name"].as_str().or(client.as_deref());
        let call = self.toolbox.begin(Caller::new(source, named.filter(|name| !name.is_empty()).unwrap_or(agent)));
        // It is still served, because it may be a stop.
        if peer.has_hung_up() {
            call.cancel();
        }
        let Value::String(name) = message.param("name") else {
            return protocol_error(&message.id, ErrorData::invalid_params("A tools/call needs a name.", None));
        };
        let answering = self.begin(call.clone(), name.clone(), message.param("arguments"));
        let (id, checked) = (message.id.clone(), protocol::check(headers, &name, &meta));
        match checked {
            _ if !protocol::is_json(headers) => {
                return (StatusCode::UNSUPPORTED_MEDIA_TYPE, "The Content-Type must be application/json.")
                    .into_response();
            }
            Err(error) => return protocol_error(&id, error),
            Ok(()) if id.is_null() => return StatusCode::ACCEPTED.into_response(),
            Ok(()) => {}
        }
        self.running.lock().push((RequestName(session, message.id), call.clone()));
        let waits = !self.toolbox.answers_at_once(&name);
        let open = OpenCall { endpoint: self, call: call.clone(), waits, answered: false };
        let responding = open.respond(answering, id, protocol::is_sessionless(headers));
        let mut accepted = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
        let takes_streams = accepted.any(|kinds| kinds.contains("text/event-stream"));
        match meta.get_mut("progressToken").filter(|token| takes_streams && (token.is_string() || token.is_number())) {
            Some(token) => with_progress(responding.boxed(), call, token.take()).await,
            None => responding.await,
        }
    }

    /// Makes the answer's future. A stop or a halt begins at once, even with wrong headers. Others begin when awaited.
    fn begin(&self, call: Call, name: String, arguments: Value) -> BoxFuture<'static, Answer> {
        let (urgent, toolbox) = (ends_motion(&name), self.toolbox.clone());
        let answering = async move { toolbox.answer(&call, &name, arguments).await }.boxed().shared();
        if urgent && answering.clone().now_or_never().is_none() {
            tokio::spawn(answering.clone());
        }
        answering.boxed()
    }
}

fn result_response(id: Value, result: CallToolResult) -> Response {
    #[derive(Serialize)]
    struct Reply {
        jsonrpc: &'static str,
        id: Value,
        result: CallToolResult,
    }
    Json(Reply { jsonrpc: "2.0", id, result }).into_response()
}

fn protocol_error(id: &Value, error: ErrorData) -> Response {
    (StatusCode::BAD_REQUEST, Json(json!({"jsonrpc": "2.0", "id": id, "error": error}))).into_response()
}

/// A `tools/call` under way. It is dropped unanswered when the caller hangs up, which ends its motion.
struct OpenCall {
    endpoint: Arc<Endpoint>,
    call: Call,
    /// Whether its tool may have to wait for something.
    waits: bool,
    answered: bool,
}

impl OpenCall {
    /// Awaits the answer. A refusal is a result, never a JSON-RPC error: after three of those, a client may block
    /// the whole server, and its stop with it.
    async fn respond(mut self, answering: BoxFuture<'static, Answer>, id: Value, is_sessionless: bool) -> Response {
        // In a task of its own, a call that waits is seen through and logged even if its caller goes away.
        let Ok(answer) = (if self.waits { tokio::spawn(answering).await } else { Ok(answering.await) }) else {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        };
        self.answered = true;
        let mut result = tool_result(answer);
        result.result_type.take_if(|_| !is_sessionless);
        result_response(id, result)
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        if !self.answered {
            self.endpoint.toolbox.robot().cancel(&self.call);
        }
        self.endpoint.running.lock().retain(|(_, call)| call.id != self.call.id);
    }
}
