//! Whether a server that has seen much is as quick and as small as before.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::Options;
use crate::mcp::Session;
use crate::server::Server;
use crate::table::{Row, Samples};

const GOALS_FOR_EACH_SESSION: usize = 10;
/// Enough to fill the tables of 256 sessions and of 1024 results twice.
const WARM_SESSIONS: usize = 512;

/// A drive of no length: it goes all the way to the car's loop, and ends there at once.
fn goal(session: &mut Session) -> Result<()> {
    session.call("drive", json!({"speed": 1, "seconds": 0}))
}

fn wear(server: &Server, session: &mut Session, sessions: usize) -> Result<()> {
    (0..sessions).try_for_each(|_| {
        let _abandoned = server.session()?;
        (0..GOALS_FOR_EACH_SESSION).try_for_each(|_| goal(session))
    })
}

/// A goal's median round trip in milliseconds, and resident MiB.
fn condition(server: &Server, session: &mut Session) -> Result<(f64, f64)> {
    Ok((Samples::timing(5000, || goal(session))?.median(), server.process().resident_mib()?))
}

pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let server = Server::simulated(&options.with_ros)?;
    ensure!(server.has_ros, "the program has no ROS");
    let (session, sessions) = (&mut server.session()?, options.rounds(10_000));
    let cold_mib = server.process().resident_mib()?;
    wear(&server, session, WARM_SESSIONS)?;
    let (warm_ms, warm_mib) = condition(&server, session)?;
    wear(&server, session, sessions)?;
    let (worn_ms, worn_mib) = condition(&server, session)?;

    let row = |what: &str, warm: f64, worn: f64, measured: String| {
        let figure =
            format!("{what} after {} goals and {sessions} abandoned sessions", sessions * GOALS_FOR_EACH_SESSION);
        let growth = 100.0 * (worn / warm - 1.0);
        Row::new(figure, format!("{growth:+.1}%: {measured}"), "≤ 10% over the warm start", growth <= 10.0)
    };
    Ok(vec![
        row("a goal's round trip", warm_ms, worn_ms, format!("p50 {warm_ms:.2} ms warm, then {worn_ms:.2}")),
        row("memory", warm_mib, worn_mib, format!("{cold_mib:.1} MiB cold, {warm_mib:.1} warm, then {worn_mib:.1}")),
    ])
}
