//! Takes a stream of events, from any number of server runs, and makes the report.

use anyhow::Result;

use super::run::Run;
use super::stage::{Recorded, Stage};
use super::{ReplayOptions, ReplayReport};
use crate::model::{Code, Event, EventKind, Refusal, Time};

pub struct Engine<'a> {
    pub report: ReplayReport,
    /// Whether the events say how each command ended.
    pub expects_outcomes: bool,
    options: &'a ReplayOptions,
    run: Option<Run>,
}

impl<'a> Engine<'a> {
    pub fn new(options: &'a ReplayOptions) -> Self {
        Self { report: ReplayReport::default(), expects_outcomes: true, options, run: None }
    }

    pub fn play(&mut self, event: Event) -> Result<()> {
        let recorded = match (&event.what, &mut self.run) {
            (EventKind::Serve { config, stop, world, .. }, _) => {
                Recorded { config: Some(config), stop: stop.as_ref(), world: world.as_deref() }
            }
            (_, Some(run)) => return run.play(event, &mut self.report),
            (EventKind::Command { .. }, None) => Recorded::default(),
            _ => return Ok(()),
        };
        if self.expects_outcomes && recorded.config.is_none() {
            self.report.warn("the server's start is missing, so its config, latch and GO are not known".into());
        }
        let start = self.end_run()?;
        let stage = Stage::new(self.options, recorded, start)?;
        self.run.insert(Run::new(stage, self.expects_outcomes)).play(event, &mut self.report)
    }

    pub fn finish(mut self, played: Result<()>) -> ReplayReport {
        let ended = self.end_run();
        self.report.failure = match played.and(ended) {
            Err(error) => {
                Some(error.downcast().unwrap_or_else(|error| Refusal::new(Code::Device, format!("{error:#}."))))
            }
            Ok(_) if self.report.commands == 0 => Some(no_commands(self.options, "")),
            Ok(_) => None,
        };
        self.report
    }

    fn end_run(&mut self) -> Result<Time> {
        self.run.take().map_or(Ok(Time::ZERO), |run| run.finish(&mut self.report))
    }
}

pub fn no_commands(options: &ReplayOptions, detail: &str) -> Refusal {
    Refusal::new(Code::NotFound, format!("{} holds no commands.{detail}", options.path.display()))
}
