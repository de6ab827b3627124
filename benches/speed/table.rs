//! Samples, and the rows that tell of them.

use std::fmt;

use anyhow::Result;
use reins::model::{Clock, SteadyClock};

pub const HEAD: &str = "| figure | measured | target | met |\n|---|---|---|---|";

pub struct Row {
    figure: String,
    measured: String,
    target: &'static str,
    pub met: bool,
}

impl Row {
    pub fn new(figure: impl Into<String>, measured: String, target: &'static str, met: bool) -> Self {
        Self { figure: figure.into(), measured, target, met }
    }

    pub fn failed(figure: String, error: &anyhow::Error) -> Self {
        Self::new(figure, format!("not measured: {error:#}"), "", false)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { figure, measured, target, met } = self;
        write!(out, "| {figure} | {measured} | {target} | {} |", if *met { "yes" } else { "**no**" })
    }
}

/// In milliseconds, on the clock that the trace uses.
pub fn now() -> f64 {
    SteadyClock.now().seconds() * 1000.0
}

/// Times in milliseconds, the shortest first.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn of(count: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<Self> {
        (0..count).map(|_| sample()).collect()
    }

    pub fn timing<T>(count: usize, mut work: impl FnMut() -> Result<T>) -> Result<Self> {
        Self::of(count, || {
            let began = now();
            work()?;
            Ok(now() - began)
        })
    }

    /// By nearest rank. With no samples it is NaN, which meets no target.
    pub fn percentile(&self, percent: usize) -> f64 {
        let rank = (self.0.len() * percent).div_ceil(100);
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort_by(f64::total_cmp);
        Self(times)
    }
}

impl IntoIterator for Samples {
    type Item = f64;
    type IntoIter = std::vec::IntoIter<f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Samples {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [p50, p99, worst] = [50, 99, 100].map(|percent| self.percentile(percent));
        write!(out, "p50 {p50:.2}, p99 {p99:.2}, worst {worst:.2} ms of {}", self.0.len())
    }
}
