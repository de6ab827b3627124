//! Keeps the latch on disk in step with the gate, and answers a stop once it has landed:
//! actuators first, then the disk, then the answer.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::oneshot;
use parking_lot::Mutex;

use super::Receiver;
use crate::control::SharedState;
use crate::model::{AfterStop, Call, Code, Epoch, Limits, Refusal, Stop, Time};
use crate::safety::{OperatorKey, Torque};
use crate::store::LatchStore;

/// How a stop or a halt went: what was confirmed, in words, or what was not.
pub type StopResult = Result<String, Refusal>;

/// The disk waits this long for a slow bus, and no longer.
const DISK_TIMEOUT: Duration = Duration::from_millis(100);
/// After this, the answer says what has not been confirmed.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);
/// How often the disk is checked for a stop that was latched from outside.
const LATCH_CHECK_PERIOD: Duration = Duration::from_millis(200);

/// Why the robot was told to stand still.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Stop,
    Halt,
    EndOfGo,
}

struct Waiter {
    call: Call,
    epoch: Epoch,
    since: Time,
    occasion: Occasion,
    reply: oneshot::Sender<StopResult>,
}

pub struct StopSupervisor {
    stop_torque: Torque,
    /// What a good answer adds about devices that another stack moves.
    remarks: String,
    shared: Arc<SharedState>,
    store: Mutex<Box<dyn LatchStore>>,
    /// The calls that wait for their answer. Each stays for [`ANSWER_TIMEOUT`] at most.
    waiters: Mutex<Vec<Waiter>>,
    /// The epoch of the last answer that told of a problem.
    doubted: Mutex<Option<Epoch>>,
    /// Why the latch is not on disk.
    disk_failure: Mutex<Option<String>>,
}

impl StopSupervisor {
    pub fn new(shared: Arc<SharedState>, store: Box<dyn LatchStore>, limits: &Limits) -> Self {
        let stop_torque = limits.on_stop();
        let mut remarks = String::new();
        if limits.arm.as_ref().is_some_and(|arm| !arm.build.torque_switch) {
            remarks += "; the arm's feedback confirms that it holds, and it stays powered";
        }
        if limits.base.as_ref().is_some_and(|base| !base.confirms_stop) {
            remarks += "; the base was told to stand still, but has no odometry to confirm it";
        }
        let (waiters, doubted, disk_failure) = Default::default();
        Self { stop_torque, remarks, shared, store: Mutex::new(store), waiters, doubted, disk_failure }
    }

    pub fn await_ack(&self, call: &Call, epoch: Epoch, occasion: Occasion) -> Receiver<StopResult> {
        let (reply, receiver) = oneshot::channel();
        self.waiters.lock().push(Waiter { call: call.clone(), epoch, since: self.shared.clock.now(), occasion, reply });
        self.shared.supervisor.notify();
        receiver
    }

    /// Takes on a stop that a command latched on disk while this server did not answer.
    pub fn notice_outside_stop(&self, now: Time) {
        // Asked before the lock too, so as not to wait while a stop is being stored.
        if self.latched(now).is_none() {
            self.adopt(now, self.store.lock().as_ref());
        }
    }

    pub fn reset(
        &self,
        key: &OperatorKey,
        now: Time,
        call: &Call,
        named: Option<u64>,
    ) -> Result<Option<Stop>, Refusal> {
        let store = self.store.lock();
        self.adopt(now, store.as_ref());
        self.shared.with_gate(now, |gate| gate.check_reset(&call.request(), named))?;
        // The disk comes first, so that the gate is never open when that fails. A stop that comes between is stored again.
        store.clear().map_err(|error| {
            Refusal::new(Code::Device, format!("The stop stays, because its latch file cannot be removed: {error}."))
        })?;
        Ok(self.shared.with_gate(now, |gate| gate.reset(key, now, &call.request(), named))?)
    }

    pub fn step(&self, now: Time) -> Time {
        let waiters = std::mem::take(&mut *self.waiters.lock());
        let (ready, mut waiting): (Vec<_>, Vec<_>) = waiters
            .into_iter()
            .partition(|waiter| self.unconfirmed(waiter.epoch).is_empty() || now - waiter.since >= ANSWER_TIMEOUT);
        let disk_due = waiting.iter().map(|waiter| waiter.since + DISK_TIMEOUT).min();
        if !ready.is_empty() || disk_due.is_none_or(|due| now >= due) {
            let mut stored = Ok(());
            if self.shared.latch_checks.make(|| stored = self.synchronise(now)) {
                self.shared.base.notify.notify();
            }
            *self.disk_failure.lock() =
                stored.err().map(|error| format!("the stop would not survive a restart: {error}"));
            ready.into_iter().for_each(|waiter| self.answer(waiter));
        }
        let answer_due = waiting.iter().map(|waiter| waiter.since + ANSWER_TIMEOUT).min();
        self.waiters.lock().append(&mut waiting);
        let go_ends = self.shared.with_gate(now, |gate| gate.go_ends());
        [disk_due.filter(|&due| due > now), answer_due, go_ends]
            .into_iter()
            .flatten()
            .fold(now + LATCH_CHECK_PERIOD, Time::min)
    }

    fn synchronise(&self, now: Time) -> io::Result<()> {
        let store = self.store.lock();
        let Some(stop) = self.latched(now) else {
            self.adopt(now, store.as_ref());
            return Ok(());
        };
        match store.load() {
            None => return store.save(&stop),
            // The stop itself is on disk, whatever becomes of its further reasons.
            Some(stored) if stop.causes.len() > 1 && stored.causes != stop.causes => _ = store.amend(&stop),
            Some(_) => {}
        }
        Ok(())
    }

    fn adopt(&self, now: Time, store: &dyn LatchStore) {
        if let Some(stop) = store.load().filter(|_| self.latched(now).is_none()) {
            for cause in stop.all_causes() {
                self.shared.latch(now, &cause.reason, &cause.caller, self.stop_torque);
            }
        }
    }

    fn latched(&self, now: Time) -> Option<Stop> {
        self.shared.with_gate(now, |gate| gate.state(now).stop)
    }

    /// What an answer has said to be wrong with the latched stop, as far as it still is.
    pub fn problems(&self, now: Time) -> Vec<String> {
        let doubted = *self.doubted.lock();
        doubted.filter(|_| self.latched(now).is_some()).map(|epoch| self.problems_with(epoch)).unwrap_or_default()
    }

    fn problems_with(&self, epoch: Epoch) -> Vec<String> {
        self.unconfirmed(epoch).into_iter().chain(self.disk_failure.lock().clone()).collect()
    }

    /// What stands between `epoch` and a robot that is known to be still.
    fn unconfirmed(&self, epoch: Epoch) -> Vec<String> {
        let devices = [("car", &self.shared.base.ack), ("arm", &self.shared.arm.ack)];
        let problems = devices.into_iter().filter_map(|(name, ack)| {
            let ack = ack.lock().clone()?;
            let silent = (ack.epoch < epoch).then(|| "its loop does not answer".to_owned());
            Some(format!("the {name} has not confirmed it: {}", silent.or(ack.failure)?))
        });
        problems.collect()
    }

    fn confirmation(&self, occasion: Occasion) -> String {
        // An arm with no servos of reins' own is covered by the remarks.
        let arm = self.shared.arm.state.lock().clone().filter(|arm| !arm.servos.is_empty());
        let after_stop = arm.as_ref().and_then(|arm| arm.after_stop);
        let ack = match after_stop {
            Some(AfterStop::Sinking) => "nothing is driven any more",
            _ => "nothing is moving",
        };
        let arm = match (after_stop, arm) {
            (Some(after_stop), _) => format!("; {}", after_stop.words()),
            (None, Some(arm)) if occasion == Occasion::Stop => {
                if arm.torque { "; the arm keeps holding" } else { "; the arm is limp, and its torque is off" }
                    .to_owned()
            }
            _ => String::new(),
        };
        let (name, ending) = match occasion {
            Occasion::Stop => ("stopped", "; only a person can clear this"),
            Occasion::Halt => ("halted", ""),
            Occasion::EndOfGo => ("GO has ended", ""),
        };
        format!("{name}: {ack}{arm}{}{ending}", self.remarks)
    }

    fn answer(&self, waiter: Waiter) {
        let problems = self.problems_with(waiter.epoch);
        *self.doubted.lock() = (!problems.is_empty()).then_some(waiter.epoch);
        let result = if problems.is_empty() {
            Ok(self.confirmation(waiter.occasion))
        } else {
            let next = "reins keeps trying. Tell the user at once, so that they can cut the power.";
            let message = format!("All motion has been ordered to end, but {}. {next}", problems.join(", and "));
            Err(Refusal::new(Code::Device, message))
        };
        self.shared.report(&waiter.call, None, result.as_deref());
        let _ = waiter.reply.send(result);
    }
}
