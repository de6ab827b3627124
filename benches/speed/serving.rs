//! What a server costs, beside the peer.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::Options;
use crate::peer::{Bridge, Peer};
use crate::server::Server;
use crate::table::{Row, Samples, now};

/// Memory is read after this many calls.
const WARM_UP: usize = 200;

fn beside_peer(ours: f64, theirs: f64, unit: &str, decimals: usize) -> String {
    format!("{ours:.decimals$} {unit}, 1/{:.1} of the peer's {theirs:.decimals$} {unit}", theirs / ours)
}

pub fn status(options: &Options) -> Result<Vec<Row>> {
    let (server, bridge) = (Server::simulated(&options.with_ros)?, Bridge::start(&options.python)?);
    let (mut session, mut peer) = (server.session()?, Peer::start(&bridge)?);
    // In turns, so that a slow spell of the machine falls on both.
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..options.rounds(20) {
        ours.push(Samples::timing(100, || session.status())?);
        theirs.push(Samples::timing(100, || peer.cheapest_call())?);
    }
    let [ours, theirs] = [ours, theirs].map(|turns| turns.into_iter().flatten().collect::<Samples>().median());
    let figure = "`get_status` round trip, beside the peer's `get_nodes`";
    Ok(vec![Row::new(figure, beside_peer(ours, theirs, "ms", 2), "p50 ≤ 1/25 of the peer's", ours <= theirs / 25.0)])
}

pub fn start(options: &Options) -> Result<Vec<Row>> {
    let (bridge, rounds) = (Bridge::start(&options.python)?, options.rounds(9));
    let ours = Samples::of(rounds, || {
        let began = now();
        let server = Server::simulated(&options.with_ros)?;
        server.session()?.status()?;
        Ok(now() - began)
    })?;
    let theirs = Samples::of(rounds, || {
        let began = now();
        let mut peer = Peer::start(&bridge)?;
        peer.cheapest_call()?;
        Ok(now() - began)
    })?;
    let (ours, theirs) = (ours.median(), theirs.median());
    let figure = "start to first answer, with ROS";
    Ok(vec![Row::new(figure, beside_peer(ours, theirs, "ms", 0), "≤ 1/15 of the peer's", ours <= theirs / 15.0)])
}

pub fn memory(options: &Options) -> Result<Vec<Row>> {
    let bridge = Bridge::start(&options.python)?;
    let mut peer = Peer::start(&bridge)?;
    (0..WARM_UP).try_for_each(|_| peer.cheapest_call())?;
    let theirs = peer.running.process().resident_mib()?;
    let (with, with_twice) = resident_with_guard(&options.with_ros, true)?;
    let (without, without_twice) = resident_with_guard(&options.without_ros, false)?;
    let twice = |mib: f64| format!("; {mib:.1} MiB if shared pages count twice");
    Ok(vec![
        Row::new(
            "resident memory with ROS, guard included",
            beside_peer(with, theirs, "MiB", 1) + &twice(with_twice),
            "≤ 1/3 of the peer's",
            with <= theirs / 3.0,
        ),
        Row::new(
            "resident memory without ROS, guard included",
            format!("{without:.1} MiB{}", twice(without_twice)),
            "≤ 15 MiB",
            without <= 15.0,
        ),
    ])
}

/// In MiB, with the pages that server and guard share counted once, and counted twice.
fn resident_with_guard(program: &Path, has_ros: bool) -> Result<(f64, f64)> {
    let server = Server::on_ports(program)?;
    ensure!(server.has_ros == has_ros, "{} is the other build", program.display());
    let mut session = server.session()?;
    (0..WARM_UP).try_for_each(|_| session.status())?;
    let (own, guard) = (server.process().resident_mib()?, server.process().only_child()?);
    Ok((own + guard.private_mib()?, own + guard.resident_mib()?))
}

pub fn idle(options: &Options) -> Result<Vec<Row>> {
    let server = Server::on_ports(&options.with_ros)?;
    let guard = server.process().only_child()?;
    let spent = || anyhow::Ok(server.process().cpu_time()? + guard.cpu_time()?);
    let _connected = server.session()?;
    std::thread::sleep(Duration::from_secs(2));
    let (before, began) = (spent()?, Instant::now());
    std::thread::sleep(Duration::from_secs(options.rounds(15) as u64));
    let percent = 100.0 * spent()?.saturating_sub(before).div_duration_f64(began.elapsed());
    Ok(vec![Row::new("idle CPU with ROS, guard included", format!("{percent:.2}% of a core"), "≤ 2%", percent <= 2.0)])
}
