//! Progress notifications, for a client that sent a token and takes an event stream.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::model::{Call, rounded};

const PERIOD: Duration = Duration::from_millis(250);

/// A call that has not been answered yet.
struct Pending {
    answering: BoxFuture<'static, Response>,
    call: Call,
    token: Value,
    /// What the client was last told. MCP wants each figure to be greater.
    percent: f64,
}

enum News {
    Progress(Event),
    Answer(Response),
}

impl Pending {
    async fn next(&mut self) -> News {
        loop {
            if let Ok(response) = tokio::time::timeout(PERIOD, &mut self.answering).await {
                return News::Answer(response);
            }
            let percent = rounded(self.call.progress() * 100.0, 1);
            if percent > self.percent {
                self.percent = percent;
                let params = json!({"progressToken": self.token, "progress": percent, "total": 100});
                let message = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params});
                return News::Progress(Event::default().data(message.to_string()));
            }
        }
    }
}

/// The answer as it is, if it comes before any progress. Otherwise an event stream that ends with it.
/// Dropping either drops `answering`.
pub async fn with_progress(answering: BoxFuture<'static, Response>, call: Call, token: Value) -> Response {
    let mut pending = Pending { answering, call, token, percent: 0.0 };
    let first = match pending.next().await {
        News::Answer(response) => return response,
        News::Progress(event) => event,
    };
    let rest = stream::unfold(Some(pending), async |pending| {
        let mut pending = pending?;
        Some(match pending.next().await {
            News::Progress(event) => (event, Some(pending)),
            News::Answer(response) => {
                let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.ok()?;
                (Event::default().data(String::from_utf8_lossy(&body)), None)
            }
        })
    });
    Sse::new(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>)).into_response()
}
