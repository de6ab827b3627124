//! `reins mcp`: MCP on standard input and output, passed on to the running server.
//!
//! It finds the server anew for each request and keeps no session there, so either may start first,
//! and the server may restart.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::client::Client;
use crate::config::Config;
use crate::mcp::{self, ChangeNotifier};
use crate::model::{Code, Refusal, shortened};
use crate::store::StateFolder;
use crate::tools::{Answer, ToolRegistry, ends_motion};

/// The time between attempts to find a server that is not there.
const RETRY: Duration = Duration::from_millis(500);
/// How long a listing may take. A stalled server must not cost the client its list, and `stop` with it.
const LIST_TIMEOUT: Duration = Duration::from_secs(1);
/// Once the input has ended, a call gets this long to answer before its motion is ended.
const LAST_CALLS: Duration = Duration::from_millis(200);
/// The longest input line, in bytes. It is past the server's limit, so that the server refuses, and with a result.
const MAX_LINE: usize = 4 * mcp::MAX_REQUEST_BYTES;
const AS_TEXT: &str = "as_text";

type FindServer = Box<dyn Fn() -> anyhow::Result<Client> + Send + Sync>;

struct Proxy {
    find_server: FindServer,
    folder: Option<StateFolder>,
    pictures_as_files: bool,
    /// The list of tools as last seen.
    tools: watch::Sender<Option<Vec<Value>>>,
    notifier: ChangeNotifier,
    input_ended: CancellationToken,
}

/// Runs the proxy until standard input ends.
pub fn proxy(find_server: FindServer, folder: Option<StateFolder>, pictures_as_files: bool) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (tools, notifier, input_ended) = Default::default();
    let proxy = Arc::new(Proxy { find_server, folder, pictures_as_files, tools, notifier, input_ended });
    let result = runtime.block_on(async {
        tokio::spawn(proxy.clone().follow_list());
        // rmcp would let calls run on for seconds after the end of its input, so that is watched here.
        let (input, mut feed) = tokio::io::duplex(64 * 1024);
        let ended = proxy.input_ended.clone();
        tokio::spawn(async move {
            let _ = pass_input(&mut feed).await;
            let _ = feed.shutdown().await;
            tokio::time::sleep(LAST_CALLS).await;
            ended.cancel();
        });
        let transport = AsyncRwTransport::new_server(input, tokio::io::stdout()).with_max_line_length(2 * MAX_LINE);
        match proxy.serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).context("the proxy crashed"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the client did not open an MCP connection"),
        }
    });
    // A read of standard input cannot be interrupted.
    runtime.shutdown_background();
    result
}

async fn pass_input(feed: &mut DuplexStream) -> std::io::Result<()> {
    let mut input = BufReader::new(tokio::io::stdin());
    loop {
        let mut line = Vec::new();
        if (&mut input).take(MAX_LINE as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let salvaged = || {
            serde_json::from_slice::<&RawValue>(&line).err()?;
            Some([mcp::salvaged_stop(&line, ends_motion)?, b"\n".to_vec()].concat())
        };
        feed.write_all(&with_arguments_as_text(&line).or_else(salvaged).unwrap_or_else(|| line.clone())).await?;
    }
}

/// Wraps a call's arguments as text, because rmcp would reject a call with unusable ones, though it may be a stop.
fn with_arguments_as_text(line: &[u8]) -> Option<Vec<u8>> {
    type Fields = BTreeMap<String, Box<RawValue>>;
    let mut message: Fields = serde_json::from_slice(line).ok()?;
    serde_json::from_str::<String>(message.get("method")?.get()).ok().filter(|method| method == "tools/call")?;
    let mut params: Fields = serde_json::from_str(message.get("params")?.get()).ok()?;
    let arguments = params.get_mut("arguments")?;
    *arguments = to_raw_value(&json!({AS_TEXT: arguments.get()})).ok()?;
    message.insert("params".to_owned(), to_raw_value(&params).ok()?);
    Some([serde_json::to_vec(&message).ok()?, b"\n".to_vec()].concat())
}

/// Replaces images with a note on their files. Some clients give a model base64, which it pays for and cannot see.
fn point_to_files(result: &mut CallToolResult) {
    let has_files = result.structured_content.as_ref().is_some_and(|envelope| envelope["artifacts"][0].is_string());
    if has_files && result.content.len() > 1 {
        result.content.truncate(1);
        result.content.push(ContentBlock::text("The pictures are the files in `artifacts`. Read one to see it."));
    }
}

impl Proxy {
    async fn follow_list(self: Arc<Self>) {
        loop {
            if let Ok(server) = (self.find_server)()
                && let Ok(mut changes) = server.listen().await
            {
                while changes.expect().await.is_ok() {
                    self.refresh_list().await;
                }
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    /// Fetches the tools. With no server, they are those last seen or last served, and a call says how to start one.
    async fn refresh_list(&self) -> Vec<Value> {
        let asking = async { (self.find_server)()?.named("reins mcp").send("tools/list", json!({}), |_| ()).await };
        let served = tokio::time::timeout(LIST_TIMEOUT, asking).await.ok().and_then(Result::ok);
        let served = served.and_then(|result| result["tools"].as_array().cloned());
        let tools = served.or_else(|| self.tools.borrow().clone()).unwrap_or_else(|| {
            let last = self.folder.as_ref().and_then(StateFolder::last_server);
            let config = last.and_then(|server| Config::restore(server.config).ok());
            ToolRegistry::listing_for(&config.unwrap_or_default())
        });
        self.tools.send_if_modified(|known| known.replace(tools.clone()).is_some_and(|old| old != tools));
        tools
    }

    async fn call(&self, name: &str, arguments: Value, context: &RequestContext<RoleServer>) -> CallToolResult {
        let client = context.client_info().map(|client| shortened(&client.name, 60)).unwrap_or_default();
        let caller = format!("{client} (through reins mcp)");
        let failed = |code, message: String| {
            let answer = Answer::refused(&shortened(name, 60), SystemTime::now(), &Refusal::new(code, message));
            mcp::tool_result(answer.in_vocabulary_of(name))
        };
        if name == "stop" {
            let (server, folder) = ((self.find_server)().ok().map(|server| server.named(&caller)), self.folder.clone());
            let stop = move || super::stop(server, folder.context("there is no state folder"), &arguments);
            let stopped = tokio::task::spawn_blocking(stop).await;
            return stopped.map_or_else(|error| failed(Code::Device, error.to_string()), mcp::tool_result);
        }
        let calling = async {
            let mut params = json!({"name": name, "arguments": arguments});
            if let Some(token) = context.meta.get_progress_token() {
                params["_meta"] = json!({"progressToken": token});
            }
            // Only the newest progress waits for a slow client.
            let (progress, mut newest) = watch::channel(Value::Null);
            let server = (self.find_server)()?.named(&caller);
            let sending = server.send("tools/call", params, move |params| _ = progress.send_replace(params));
            let telling = async {
                while newest.changed().await.is_ok() {
                    let params = Deserialize::deserialize(&*newest.borrow_and_update());
                    if let Ok(params) = params {
                        let _ = context.peer.notify_progress(params).await;
                    }
                }
            };
            let mut result: CallToolResult = serde_json::from_value(tokio::join!(sending, telling).0?)?;
            result.result_type = CallToolResult::success(Vec::new()).result_type;
            if self.pictures_as_files {
                point_to_files(&mut result);
            }
            anyhow::Ok(result)
        };
        // Taking back a halt must not keep it from the robot.
        let may_abandon = !ends_motion(name);
        tokio::select! {
            result = calling => result.unwrap_or_else(|error| failed(Code::Device, format!("{error:#}."))),
            () = context.ct.cancelled(), if may_abandon => failed(Code::Cancelled, "The call was cancelled.".into()),
            () = self.input_ended.cancelled(), if may_abandon => failed(Code::Cancelled, "The client has gone.".into()),
        }
    }
}

impl ServerHandler for Proxy {
    fn get_info(&self) -> ServerConfig {
        mcp::server_info()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        mcp::list_result(self.refresh_list().await)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let text = request.arguments.as_ref().and_then(|wrapped| wrapped.get(AS_TEXT)?.as_str());
        let arguments = match text {
            Some(text) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            None => json!(request.arguments),
        };
        Ok(self.call(&request.name, arguments, &context).await.into())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.notifier.start(context.peer, self.tools.subscribe());
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, listener: SubscriptionContext) -> Result<(), ErrorData> {
        self.input_ended.run_until_cancelled(mcp::tell_listener(listener, self.tools.subscribe())).await;
        Ok(())
    }
}
