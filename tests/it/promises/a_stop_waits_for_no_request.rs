//! The server's workers never run here, as if other requests kept them busy for ever.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reins::console::{self, CallHistory};
use reins::mcp::{self, Access, StopLane};
use reins::observers::Scenery;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::*;

const KEY: &str = "the-operator-key";
const PATIENCE: Duration = Duration::from_secs(60);

struct BusyServer {
    address: SocketAddr,
    _lane: StopLane,
    _workers: Runtime,
}

impl BusyServer {
    fn of(rig: &Rig) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let access = Access::new(address, &rig.config.server, KEY.to_owned()).unwrap();
        let scenery = Arc::new(Scenery::new(&rig.robot, None));
        let (history, _) = CallHistory::new(&rig.robot, "no-audit-log".into());
        let console = console::routes(&rig.toolbox, history, scenery.clone());
        let router = mcp::router(&rig.toolbox, &rig.operator, scenery, console, access);
        let workers = Builder::new_current_thread().enable_all().build().unwrap();
        let lane = StopLane::start(listener, router, workers.handle().clone()).unwrap();
        Self { address, _lane: lane, _workers: workers }
    }

    /// Sends the head and the body apart, as many clients do.
    fn post(&self, route: &str, header: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let (host, length) = (self.address, body.len());
        let head = format!("POST {route} HTTP/1.1\r\nHost: {host}\r\n{header}\r\nContent-Length: {length}\r\n\r\n");
        stream.write_all(head.as_bytes()).unwrap();
        let _a_refused_request_may_be_closed_already = stream.write_all(body.as_bytes());
        stream
    }
}

fn call_of(tool: &str) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}).to_string()
}

/// No time passes for the robot, so no lease runs out and only a request can stop the wheels.
#[track_caller]
fn await_still_wheels(rig: &mut Rig, what: &str) {
    let began = Instant::now();
    while rig.wheels_turn() {
        assert!(began.elapsed() < PATIENCE, "{what} has not stopped the wheels");
        std::thread::sleep(Duration::from_millis(1));
        rig.stepper.settle();
    }
}

#[test]
fn every_request_that_ends_motion_passes_those_before_it() {
    let (json, operator) = ("Content-Type: application/json", format!("Authorization: Bearer {KEY}"));
    for (route, header, body) in [
        ("/mcp", json, call_of("stop")),
        ("/mcp", json, call_of("halt")),
        ("/console/stop", json, "{}".to_owned()),
        ("/operator/release", &operator, "{}".to_owned()),
        ("/operator/revoke", &operator, "{}".to_owned()),
    ] {
        let mut rig = Rig::ready();
        let (_moving, server) = (both_moving(&mut rig), BusyServer::of(&rig));
        let _waiting = [(); 32].map(|()| server.post("/mcp", json, &call_of("get_status")));
        drop(server.post("/mcp", json, "a client that hangs up"));
        assert!(rig.wheels_turn());
        let _asking = server.post(route, header, &body);
        await_still_wheels(&mut rig, &format!("{route} {body}"));
    }
}

#[test]
fn a_stop_that_passes_others_is_still_checked() {
    let mut rig = Rig::ready();
    let (_moving, server) = (both_moving(&mut rig), BusyServer::of(&rig));
    for (route, header, body, status) in [
        ("/mcp", "Origin: http://elsewhere.example", call_of("stop"), "403"),
        ("/operator/release", "Authorization: Bearer wrong", "{}".to_owned(), "401"),
    ] {
        let mut line = String::new();
        BufReader::new(server.post(route, header, &body)).read_line(&mut line).unwrap();
        assert!(line.contains(status), "{line}");
    }
    rig.stepper.settle();
    assert!(rig.wheels_turn());
}
