//! One run of a server, played again.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::ReplayReport;
use super::ending::Ending;
use super::judge::Judge;
use super::pace::Pacer;
use super::played::Played;
use super::stage::Stage;
use crate::control::Subscription;
use crate::model::{ApprovalId, Call, CallContext, Caller, Command, Epoch, Event, EventKind, Source, Stop, Time};
use crate::safety::PERIOD;

/// The timing tolerance. A motion that would end this little before a command that it outlasted in the recording is
/// made to outlast it again. Any more is a true difference.
const JITTER: Duration = Duration::from_millis(100);
const FINE_STEP: Duration = Duration::from_millis(5);
const COARSE_STEP: Duration = Duration::from_millis(200);
/// How long a robot is watched after its last motion, before the clock leaps.
const SETTLING: Duration = Duration::from_secs(1);
/// How long the simulator gets to find a fault that the recorded server found.
const FAULT_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a motion may run with no further command before it is cancelled.
const MAX_MOTION: Duration = Duration::from_secs(3600);
/// The longest replay, in seconds. It is well within what the virtual clock can count.
const MAX_REPLAY: f64 = 100.0 * 365.0 * 24.0 * 3600.0;
/// How many commands may wait for a recorded outcome, which may have been lost.
const MAX_OPEN: usize = 256;

pub struct Run {
    stage: Stage,
    /// The events of the replayed robot.
    events: Subscription,
    expects_outcomes: bool,
    pacer: Pacer,
    judge: Judge,
    open: Vec<Played>,
    /// The recording's latest epoch. A call from an earlier one was overtaken on its way.
    recorded_epoch: u64,
    /// For each recent request for approval in the recording, the one that its call became in the replay.
    requests: BTreeMap<ApprovalId, ApprovalId>,
}

impl Run {
    pub fn new(stage: Stage, expects_outcomes: bool) -> Self {
        let events = stage.robot.events().subscribe(MAX_OPEN, &Default::default());
        let judge = Judge::new(stage.likeness, stage.robot.limits());
        let (pacer, open, requests) = Default::default();
        Self { stage, events, expects_outcomes, judge, pacer, open, recorded_epoch: 0, requests }
    }

    pub fn play(&mut self, Event { ts, t, what }: Event, report: &mut ReplayReport) -> Result<()> {
        match what {
            EventKind::Serve { .. } => self.advance(t, report)?,
            EventKind::Command { id, command: Command::Cancel, .. } => {
                self.advance(t, report)?;
                self.open.iter().filter(|each| each.id == id).for_each(|each| self.stage.robot.cancel(&each.call));
                self.step(self.stage.now())?;
            }
            EventKind::Command { id, caller, mut command, standing, .. } => {
                self.advance(t, report)?;
                if let Command::Approve { request_id: Some(id) } | Command::Deny { request_id: Some(id) } = &mut command
                {
                    *id = self.planned_request(*id)?;
                }
                if matches!(command, Command::Look { .. }) && self.open.iter().any(Played::moves_arm) {
                    self.judge.on_look_in_motion();
                }
                let call = self.call(caller, &command, standing);
                self.open.push(Played::begin(&self.stage.operator, id, ts, call, command));
                report.commands += 1;
                self.step(self.stage.now())?;
                self.open.last_mut().into_iter().for_each(Played::note_start);
            }
            EventKind::Outcome { id, code, message, applied, whereabouts, request_id, .. } => {
                self.on_outcome(t, id, Ending { code, message, applied, whereabouts, request_id }, report)?;
            }
            EventKind::Safety { stop: Some(stop), .. } => self.on_stop(t, &stop, report)?,
            EventKind::Lost { count } => {
                self.judge.on_gap();
                report.warn(format!("{count} events are missing from the recording at {ts}"));
            }
            EventKind::Folded { .. } => self.judge.on_gap(),
            _ => {}
        }
        self.tally(report, MAX_OPEN);
        Ok(())
    }

    /// Lets every motion end, and gives the time.
    pub fn finish(mut self, report: &mut ReplayReport) -> Result<Time> {
        self.wait_for(Self::is_at_rest, report)?;
        self.tally(report, 0);
        self.stage.close(SETTLING)?;
        Ok(self.stage.now())
    }

    /// The replay's own request for a recorded one, once it has its plan.
    fn planned_request(&mut self, recorded: ApprovalId) -> Result<ApprovalId> {
        let id = self.requests.get(&recorded).copied().unwrap_or_default();
        let is_ready = |run: &Self| !run.stage.robot.request_meant(Some(id)).is_ok_and(|asked| asked.preview.is_none());
        self.pass(self.stage.now() + SETTLING, FINE_STEP, is_ready).map(|()| id)
    }

    fn call(&mut self, caller: Caller, command: &Command, standing: Option<CallContext>) -> Call {
        let mut call = self.stage.robot.call(caller);
        let Some(CallContext { epoch, seconds_left, cancelled }) = standing else { return call };
        if epoch < self.recorded_epoch {
            call.epoch = Epoch(call.epoch.0.wrapping_sub(1));
        }
        let begins_epoch = matches!(
            command,
            Command::Stop { .. }
                | Command::Release
                | Command::Halt
                | Command::Revoke
                | Command::Reset { outdated: false }
        );
        self.recorded_epoch = self.recorded_epoch.max(epoch.saturating_add(begins_epoch.into()));
        call.deadline = seconds_left.map(|left| self.stage.now() + (Time::from(left) - Time::ZERO));
        if cancelled {
            call.cancel();
        }
        call
    }

    /// Takes a recorded outcome, and waits for the replayed command to end too, before the next one.
    fn on_outcome(&mut self, t: Time, id: u64, recorded: Ending, report: &mut ReplayReport) -> Result<()> {
        let Some(index) = self.open.iter().position(|each| each.id == id && each.recorded.is_none()) else {
            return Ok(());
        };
        // A stream's next message would have come whatever became of this one.
        let goes_on = self.open[index].is_stream() && recorded.applied.is_none();
        self.open[index].recorded = Some(recorded);
        self.advance(t, report)?;
        self.wait_for(|run| goes_on || run.open[index].replayed.is_some(), report)
    }

    /// Replays a stop that no command caused: a fault, or a latch that was set on disk.
    fn on_stop(&mut self, t: Time, stop: &Stop, report: &mut ReplayReport) -> Result<()> {
        let is_stopped = |run: &Self| run.stage.robot.state().safety.stop.is_some();
        self.advance(t, report)?;
        self.judge.on_stop();
        if stop.source == Source::Reins {
            self.pass(self.stage.now() + FAULT_TIMEOUT, FINE_STEP, is_stopped)?;
        }
        if !is_stopped(self) {
            report.warn(format!("a stop that no command caused was taken from the recording: {}", stop.reason));
            let robot = &self.stage.robot;
            let _unanswered = robot.stop(&robot.call(Caller::new(stop.source, "replay")), &stop.reason);
        }
        self.step(self.stage.now())
    }

    /// Brings the clock to a moment of the recording.
    fn advance(&mut self, recorded: Time, report: &mut ReplayReport) -> Result<()> {
        let now = self.stage.now();
        let (gap, due) = self.pacer.due(recorded, now, self.is_at_rest());
        ensure!(due.seconds() < MAX_REPLAY, "the recording's times are damaged: it spans over a century");
        report.seconds += gap.as_secs_f64();
        let near = if self.expects_outcomes { now + (due - now).saturating_sub(JITTER) } else { due };
        self.pass(near.min(now + MAX_MOTION), COARSE_STEP, Self::is_at_rest)?;
        if self.stage.now() < near {
            self.cancel_overdue(|_| false, report)?;
            let watched = self.stage.faults_end.clamp(self.stage.now(), self.stage.now() + MAX_MOTION) + SETTLING;
            self.pass(near.min(watched), COARSE_STEP, |_| false)?;
            self.stage.leap_to(near)?;
        }
        self.pass(due, FINE_STEP, |run| run.open.iter().any(|each| run.would_end_early(each, due)))?;
        let early = due - self.stage.now();
        self.open.iter_mut().for_each(|each| each.spared += early);
        Ok(())
    }

    fn would_end_early(&self, played: &Played, due: Time) -> bool {
        let now = self.stage.now();
        let (progress, elapsed) = (played.call.progress(), now - played.began);
        // Progress is up to one period old, and the next step may be the last.
        let is_ending = progress > 0.0 && (elapsed + 2 * PERIOD).mul_f64(progress) >= elapsed;
        is_ending && played.recorded.is_none() && played.replayed.is_none() && played.spared + (due - now) <= JITTER
    }

    fn wait_for(&mut self, done: impl Fn(&Self) -> bool, report: &mut ReplayReport) -> Result<()> {
        self.pass(self.stage.now() + MAX_MOTION, FINE_STEP, &done)?;
        self.cancel_overdue(done, report)
    }

    fn cancel_overdue(&mut self, done: impl Fn(&Self) -> bool, report: &mut ReplayReport) -> Result<()> {
        if done(self) || self.is_at_rest() {
            return Ok(());
        }
        report.warn("a motion was cancelled, having run for an hour".into());
        self.open.iter().for_each(|each| self.stage.robot.cancel(&each.call));
        self.step(self.stage.now())
    }

    fn is_at_rest(&self) -> bool {
        self.open.iter().all(|each| each.replayed.is_some())
    }

    fn pass(&mut self, end: Time, step: Duration, done: impl Fn(&Self) -> bool) -> Result<()> {
        while self.stage.now() < end && !done(self) {
            self.step(end.min(self.stage.now() + step))?;
        }
        Ok(())
    }

    fn step(&mut self, end: Time) -> Result<()> {
        self.stage.run_until(end)?;
        self.open.iter_mut().for_each(|each| each.note_look(&self.stage.robot));
        for event in self.events.queue.try_iter() {
            if let EventKind::Outcome { id, code, message, applied, whereabouts, request_id, .. } = &event.what
                && let Some(played) = self.open.iter_mut().find(|each| each.call.id == *id)
            {
                let (message, whereabouts) = (message.clone(), whereabouts.clone());
                played.replayed =
                    Some(Ending { code: *code, message, applied: *applied, whereabouts, request_id: *request_id });
            }
        }
        Ok(())
    }

    /// Counts what has ended on both sides. Beyond `max_open`, the oldest wait no longer for theirs.
    fn tally(&mut self, report: &mut ReplayReport, max_open: usize) {
        let mut excess = self.open.len().saturating_sub(max_open);
        let is_settled = |each: &mut Played| {
            let settled = each.replayed.is_some() && (each.recorded.is_some() || !self.expects_outcomes || excess > 0);
            excess = excess.saturating_sub(settled.into());
            settled
        };
        for played in self.open.extract_if(.., is_settled) {
            let ids = [&played.recorded, &played.replayed].map(|ending| ending.as_ref()?.request_id);
            self.requests.extend(ids[0].zip(ids[1]));
            if self.requests.len() > MAX_OPEN {
                self.requests.pop_first();
            }
            played.count(self.stage.robot.limits(), &mut self.judge, report);
        }
    }
}
