//! Tells clients that the list of tools has changed, in the way that their protocol has for it.

use std::sync::OnceLock;

use rmcp::service::SubscriptionContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

/// For a client that opened with `initialize`. It is told until this is dropped with its session.
#[derive(Default)]
pub struct Herald(OnceLock<DropGuard>);

impl Herald {
    pub fn start<T: Send + Sync + 'static>(&self, client: Peer<RoleServer>, mut changes: watch::Receiver<T>) {
        let session = CancellationToken::new();
        if self.0.set(session.clone().drop_guard()).is_ok() {
            tokio::spawn(session.run_until_cancelled_owned(async move {
                while changes.changed().await.is_ok() && client.notify_tool_list_changed().await.is_ok() {}
            }));
        }
    }
}

/// For a client that sent `subscriptions/listen`. It is told until it cancels or hangs up.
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
