//! What systemd needs of a server: word that it is ready, a heartbeat, and still wheels once it has ended.

use anyhow::{Context, ensure};
use sd_notify::NotifyState;
use serde::Deserialize;

use super::hardware;
use crate::config::{BaseDriver, Config};
use crate::model::Clock;
use crate::robot::Threads;
use crate::store::StateFolder;

/// Tells systemd that the server is ready, then feeds its watchdog for ever, except while a loop is stuck in its step.
pub async fn notify_systemd(threads: &Threads, clock: &dyn Clock) {
    tell(NotifyState::Ready);
    let Some(timeout) = sd_notify::watchdog_enabled() else { return std::future::pending().await };
    loop {
        if threads.longest_step(clock.now()) < timeout / 2 {
            tell(NotifyState::Watchdog);
        }
        tokio::time::sleep(timeout / 4).await;
    }
}

fn tell(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!("cannot reach systemd: {error}");
    }
}

/// Zeroes the car's motors. Unlike a stop, this latches nothing and leaves the arm's torque as it is.
pub fn brake(folder: &StateFolder) -> anyhow::Result<String> {
    ensure!(!folder.is_owned(), "A server is running, and would drive on. Use `reins halt` or `reins stop`");
    let config = folder.read_last_server()?.map(|server| Config::deserialize(server.config)).transpose();
    match config.context("The last server's settings cannot be read")? {
        Some(config) if config.base_driver() == BaseDriver::RobotHat => Ok(hardware::zero_wheels(&config.base)?.into()),
        _ => Ok("no Robot HAT was last served from this state folder".into()),
    }
}
