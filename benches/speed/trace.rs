//! Follows the simulator's trace as it grows.

use std::path::Path;

use anyhow::{Context, Result};
use reins::sim::Truth;
use reins::store::LogReader;

use crate::process::until;

pub struct Trace {
    reader: LogReader,
    lines: Vec<Truth>,
}

/// In milliseconds.
pub fn time(line: &Truth) -> f64 {
    line.t * 1000.0
}

pub fn wheels_turn(line: &Truth) -> bool {
    line.left != 0.0 || line.right != 0.0
}

pub fn pan(line: &Truth) -> f64 {
    line.joints_deg["shoulder_pan"]
}

impl Trace {
    pub fn follow(path: &Path) -> Result<Self> {
        Ok(Self { reader: LogReader::follow(path)?, lines: Vec::new() })
    }

    pub fn lines(&mut self) -> Result<&[Truth]> {
        while let Some(line) = self.reader.next_line()? {
            self.lines.push(serde_json::from_slice(&line.text)?);
        }
        Ok(&self.lines)
    }

    /// How things stood at that moment.
    pub fn at(&mut self, moment: f64) -> Result<Truth> {
        self.lines()?.iter().rfind(|line| time(line) <= moment).cloned().context("the trace begins later")
    }

    /// How long after `moment` the first line that fits came. Waits for it.
    pub fn delay(&mut self, moment: f64, what: &str, fits: impl Fn(&Truth) -> bool) -> Result<f64> {
        until(what, || {
            let lines = self.lines()?;
            let later = &lines[lines.partition_point(|line| time(line) < moment)..];
            Ok(later.iter().find(|line| fits(line)).map(|line| time(line) - moment))
        })
    }
}
