//! Tells clients that the list of tools has changed, in the way that their protocol has for it.

use std::convert::Infallible;
use std::sync::OnceLock;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use rmcp::service::SubscriptionContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

const CHANGED: &str = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;

/// The stream of changes for a client that opened with `initialize` over HTTP.
pub fn event_stream<T: Send + Sync + 'static>(changes: watch::Receiver<T>, ended: CancellationToken) -> Response {
    let news = futures::stream::unfold(changes, |mut changes| async move {
        changes.changed().await.ok()?;
        Some((Ok::<_, Infallible>(Event::default().data(CHANGED)), changes))
    });
    Sse::new(news.take_until(ended.cancelled_owned())).keep_alive(KeepAlive::default()).into_response()
}

/// Notifies a client that opened with `initialize` over stdio, until this is dropped with its session.
#[derive(Default)]
pub struct ChangeNotifier(OnceLock<DropGuard>);

impl ChangeNotifier {
    pub fn start<T: Send + Sync + 'static>(&self, client: Peer<RoleServer>, mut changes: watch::Receiver<T>) {
        let session = CancellationToken::new();
        if self.0.set(session.clone().drop_guard()).is_ok() {
            tokio::spawn(session.run_until_cancelled_owned(async move {
                while changes.changed().await.is_ok() && client.notify_tool_list_changed().await.is_ok() {}
            }));
        }
    }
}

/// Notifies a client that sent `subscriptions/listen`, until it cancels or hangs up.
pub async fn tell_listener<T>(listener: SubscriptionContext, mut changes: watch::Receiver<T>) {
    let telling = async {
        while changes.changed().await.is_ok() {
            // A listener that did not ask for this kind of news is not sent it.
            let _ = listener.sink().notify_tool_list_changed().await;
        }
    };
    tokio::select! {
        () = telling => {}
        () = listener.cancelled() => {}
    }
}
