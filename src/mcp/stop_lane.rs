//! Serves HTTP so that a stop waits behind no other request.
//!
//! Tokio's workers serve the connections in turn. One more thread, the stop lane, accepts them and peeks at what
//! each brings. When that looks like a stop, the lane serves the connection itself, at once. The request takes the
//! same routes and passes the same checks on either thread, so a wrong guess changes only who does the work.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use axum::serve::Listener;
use axum::{Extension, Router};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::runtime::{Builder, Handle, Runtime};
use tower_layer::Layer;

use super::connections::{Connections, registered};
use super::salvaged_stop;
use crate::model::stop_routes;
use crate::robot::{let_control_loops_run, run_in_real_time};
use crate::tools::ends_motion;

/// How far into a request the lane looks. A stop that is named later takes its turn with the workers.
const PEEK_BYTES: usize = 4096;

/// The work of one connection, which either thread may carry on.
type Serving = Shared<BoxFuture<'static, ()>>;

/// Dropping it closes the listener.
pub struct StopLane(Runtime);

impl StopLane {
    pub fn start(listener: TcpListener, router: Router, workers: Handle) -> io::Result<Self> {
        let mut lane = Builder::new_multi_thread();
        let lane =
            lane.worker_threads(1).thread_name("stop-lane").on_thread_start(|| _ = run_in_real_time()).enable_all();
        let lane = lane.build()?;
        listener.set_nonblocking(true)?;
        let mut listener = {
            let _context = lane.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        lane.spawn(async move {
            let connections = Connections::default();
            loop {
                let _the_peer_has_gone = accept(&mut listener, &connections, &router, &workers).await;
                let_control_loops_run();
            }
        });
        Ok(Self(lane))
    }

    /// Runs a task that does nothing but stop the robot.
    pub fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        self.0.spawn(task);
    }
}

/// Takes the next connection, gives it to the workers, and watches it for as long as they serve it.
async fn accept(
    listener: &mut tokio::net::TcpListener,
    connections: &Connections,
    router: &Router,
    workers: &Handle,
) -> io::Result<()> {
    let room = connections.room().await;
    let (stream, _) = Listener::accept(listener).await;
    stream.set_nodelay(true)?;
    let stream = Arc::new(stream.into_std()?);
    let watched = registered(stream.clone(), Interest::READABLE)?;
    let connection = {
        let _context = workers.enter();
        connections.admit(stream, room)?
    };
    let routes = TowerToHyperService::new(Extension(connection.peer()).layer(router.clone()));
    let serving = http1::Builder::new().serve_connection(TokioIo::new(connection), routes).map(drop).boxed().shared();
    let watching = tokio::spawn(watch(watched, serving.clone(), workers.clone()));
    workers.spawn(serving.map(move |()| watching.abort()));
    Ok(())
}

async fn watch(stream: AsyncFd<Arc<TcpStream>>, serving: Serving, workers: Handle) {
    while let Ok(mut arrival) = stream.readable().await {
        let has_ended = arrival.ready().is_read_closed();
        arrival.clear_ready();
        if brings_stop(stream.get_ref()) {
            // What the request leaves to be done later, it leaves to the workers.
            let _context = workers.enter();
            serving.clone().now_or_never();
        }
        let_control_loops_run();
        if has_ended {
            return;
        }
    }
}

fn brings_stop(stream: &TcpStream) -> bool {
    let mut bytes = [0; PEEK_BYTES];
    stream.peek(&mut bytes).is_ok_and(|count| looks_like_stop(&bytes[..count]))
}

/// Whether these bytes begin a request that ends motion, or are the body of one whose head has been read.
fn looks_like_stop(bytes: &[u8]) -> bool {
    let posts_to = |route: &str| bytes.strip_prefix(b"POST ").is_some_and(|rest| rest.starts_with(route.as_bytes()));
    let may_be_call = posts_to("/mcp") || bytes.starts_with(b"{");
    stop_routes::ALL.into_iter().any(posts_to) || (may_be_call && salvaged_stop(bytes, ends_motion).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_is_told_from_other_requests_with_or_without_its_head() {
        let looks = |head: &str, tool: &str| {
            looks_like_stop(format!(r#"{head}{{"method": "tools/call", "params": {{"name": "{tool}"}}}}"#).as_bytes())
        };
        for head in ["POST /mcp HTTP/1.1\r\n\r\n", ""] {
            assert_eq!(["stop", "halt", "get_status"].map(|tool| looks(head, tool)), [true, true, false]);
        }
        assert!(!looks("POST /operator/go HTTP/1.1\r\n\r\n", "stop"));
    }
}
