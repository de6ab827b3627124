//! `reins voltage-log`: the `health` tool's answers over time, a JSON line each.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Args;
use serde_json::{Value, json};

use super::Connection;
use crate::model::rounded;

#[derive(Args)]
pub struct VoltageLog {
    /// Seconds between lines
    #[arg(long, default_value = "2", value_parser = seconds)]
    interval: Duration,
    /// Seconds until the last line
    #[arg(long, default_value = "120", value_parser = seconds)]
    duration: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse().ok().filter(|number| (0.01..=1e7).contains(number));
    number.map(Duration::from_secs_f64).ok_or("expected seconds, from 0.01 to 10000000")
}

impl VoltageLog {
    pub fn run(self, connection: &Connection) -> anyhow::Result<()> {
        let (client, began) = (connection.client()?, Instant::now());
        for due in (0..).map(|count| self.interval * count).take_while(|&due| due <= self.duration) {
            std::thread::sleep(due.saturating_sub(began.elapsed()));
            let health = client.call("health", json!({}))?;
            ensure!(health.is_ok(), "{}", health.words());
            let fields = ["ts", "battery_v", "battery_percent", "cpu_temp_c", "throttled", "servos", "unknown"];
            let mut line: Value = fields.into_iter().map(|field| (field, health.get(field).clone())).collect();
            line["elapsed_s"] = rounded(began.elapsed().as_secs_f64(), 2).into();
            // The reader has had enough, as `head` does.
            if writeln!(std::io::stdout(), "{line}").is_err() {
                break;
            }
        }
        Ok(())
    }
}
