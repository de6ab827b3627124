//! The client behind `scripts/bench`. `docs/development/measurements.md` gives the method.

mod endurance;
mod load;
mod mcp;
mod motion;
mod peer;
mod planning;
mod process;
mod server;
mod serving;
mod table;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use table::Row;

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// The program built with ROS
    #[arg(long)]
    with_ros: PathBuf,
    /// The program built without
    #[arg(long)]
    without_ros: PathBuf,
    /// A Python that has ros-mcp
    #[arg(long)]
    python: PathBuf,
    /// A tenth of the rounds, to see that all works
    #[arg(long)]
    quick: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
    /// All, if none is named
    figures: Vec<Figure>,
}

impl Options {
    fn rounds(&self, full: usize) -> usize {
        if self.quick { full.div_ceil(10) } else { full }
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Figure {
    Stop,
    Wires,
    Status,
    Drive,
    Start,
    Memory,
    Idle,
    Planning,
    Period,
    Endurance,
}

impl Figure {
    fn measure(self, options: &Options) -> Result<Vec<Row>> {
        match self {
            Self::Stop => motion::stop(options),
            Self::Wires => motion::stop_on_bad_wires(options),
            Self::Status => serving::status(options),
            Self::Drive => motion::drive(options),
            Self::Start => serving::start(options),
            Self::Memory => serving::memory(options),
            Self::Idle => serving::idle(options),
            Self::Planning => planning::measure(options),
            Self::Period => motion::period(options),
            Self::Endurance => endurance::measure(options),
        }
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let figures = if options.figures.is_empty() { Figure::value_variants() } else { &options.figures };
    println!("{}", table::HEAD);
    let mut all_met = true;
    for figure in figures {
        let rows = figure.measure(&options).unwrap_or_else(|error| vec![Row::failed(format!("{figure:?}"), &error)]);
        for row in rows {
            all_met &= row.met;
            println!("{row}");
        }
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
