//! A local socket by which a server announces itself, and through which it can only be stopped.
//!
//! It serves whoever runs `reins stop` from another account than the server's. Its name is in Linux's abstract
//! namespace, so it ends with its server and needs no folder that all accounts share. To connect is to stop.

use std::io::{self, Read};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use anyhow::Context;
use tokio::io::AsyncWriteExt;

use crate::model::{Caller, Source};
use crate::robot::{Robot, shutting_down};
use crate::tools::Answer;

const PREFIX: &str = "reins-stop-";
const MAX_SERVERS: usize = 64;
/// How long to wait for the answers. A server says within a second what it could not confirm.
const TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_ANSWER_BYTES: u64 = 16 << 10;

#[cfg(target_os = "linux")]
fn address(name: &str) -> io::Result<SocketAddr> {
    use std::os::linux::net::SocketAddrExt;
    SocketAddr::from_abstract_name(name)
}

#[cfg(not(target_os = "linux"))]
fn address(_: &str) -> io::Result<SocketAddr> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Stops the robot for each connection, one at a time, and answers with the envelope.
pub async fn serve(robot: Robot) -> io::Result<()> {
    let listener = UnixListener::bind_addr(&address(&format!("{PREFIX}{:016x}", fastrand::u64(..)))?)?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::UnixListener::from_std(listener)?;
    loop {
        let Ok((mut caller, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(10)).await;
            continue;
        };
        let call = robot.call(Caller::new(Source::Socket, ""));
        let stop_result = robot.stop(&call, "stop was called (cli)").await.unwrap_or_else(|_| Err(shutting_down()));
        let answer = Answer::plain("stop", robot.clock().wall(), stop_result).into_json().to_string();
        let _nobody_need_listen = caller.write_all(answer.as_bytes()).await;
    }
}

/// The names of the servers that run on this machine.
pub fn announced() -> Vec<String> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let names = table.lines().filter_map(|line| line.rsplit_once(" @")).map(|(_, name)| name);
    let names: std::collections::BTreeSet<&str> = names.filter(|name| name.starts_with(PREFIX)).collect();
    names.into_iter().take(MAX_SERVERS).map(str::to_owned).collect()
}

/// Stops them all at once, and gives what each has confirmed.
pub fn stop_all(names: Vec<String>) -> anyhow::Result<Vec<String>> {
    let (sender, answers) = std::sync::mpsc::channel();
    for name in &names {
        let (sender, name) = (sender.clone(), name.clone());
        // A thread, because connecting to a frozen server can block for good.
        std::thread::Builder::new().spawn(move || sender.send(stop(&name)))?;
    }
    let deadline = std::time::Instant::now() + TIMEOUT;
    let next = |_| answers.recv_timeout(deadline.saturating_duration_since(std::time::Instant::now()));
    let answers: Vec<_> = names.iter().map(next).collect();
    answers.into_iter().map(|answer| answer.context("a server of another state folder does not answer")?).collect()
}

fn stop(name: &str) -> anyhow::Result<String> {
    let server =
        UnixStream::connect_addr(&address(name)?).context("a server of another state folder has just ended")?;
    let answer = serde_json::from_reader(server.take(MAX_ANSWER_BYTES)).ok().and_then(Answer::from_json);
    let answer = answer.context("a server of another state folder gave no answer")?;
    anyhow::ensure!(answer.is_ok(), "{}", answer.words().trim_end_matches('.'));
    Ok(answer.words().to_owned())
}
