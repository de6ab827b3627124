//! The way of a joint stream's messages to the arm, and the lending of the arm to a policy's process.

use std::time::Duration;

use futures::channel::oneshot;
use subtle::ConstantTimeEq;

use super::{Receiver, Robot};
use crate::control::Sender;
use crate::model::{ArmMotion, Call, Code, JointTargets, Refusal, StreamTally};
use crate::rules::check_targets;
use crate::safety::{Denial, Gate, JOINT_STREAM_LEASE};

/// The arm's loop is woken by a target, but no more often than this.
const MIN_WAKE_GAP: Duration = Duration::from_millis(8);

/// What a policy's process needs to reach the arm.
#[derive(Default)]
pub struct Lending {
    /// Where the stream's route is served. Without it, as in a replay, no policy is started.
    pub address: Option<String>,
    /// The key of the policy that runs, and the call whose steps its streams are.
    pub to: Option<(String, Call)>,
    /// Why its latest message that was no valid target was not.
    pub rejection: Option<Refusal>,
}

impl Robot {
    /// Takes one message of a joint stream. Its first begins a motion under `call`, and the others renew that.
    /// The receiver tells when the arm's loop has acted on it.
    pub fn stream(&self, call: Call, targets: Result<JointTargets, Refusal>) -> Result<Receiver<()>, Refusal> {
        let limits =
            self.limits.arm.as_ref().ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no arm."))?;
        let (now, caller) = (self.clock().now(), call.caller.clone());
        let checked = targets.and_then(|targets| check_targets(limits, &targets).map(|()| targets));
        let mut senders = self.shared.senders.lock();
        let targets = checked.inspect_err(|refusal| {
            if call.is_step() {
                self.lending.lock().rejection = Some(refusal.clone());
            }
            self.with_gate(|gate| gate.joint_streams.renew(now, &caller));
            senders.of(&caller).into_iter().for_each(|sender| sender.tally.rejected += 1);
        })?;

        let (listener, heard) = oneshot::channel();
        let running = senders.of(&caller).and_then(|sender| sender.ending().is_none().then(|| sender.call.request()));
        if let Some(request) = running {
            let renewed =
                Gate::check_age(&call.request()).and_then(|()| self.with_gate(|gate| gate.renew_stream(now, &request)));
            // Its loop is about to end it. The next message is the first of a new stream.
            if renewed == Err(Denial::NoLease) {
                return Ok(heard);
            }
            self.with_gate(|gate| gate.joint_streams.on_message(now, &caller));
            renewed?;
        } else if self.with_gate(|gate| gate.joint_streams.on_message(now, &caller)) {
            let tally = senders.within(&call).map(|sender| sender.tally).unwrap_or_default();
            senders.add(Sender::new(call.clone(), self.submit(call, ArmMotion::JointStream.into()), tally));
        }

        let ignored = |refusal: Refusal| {
            refusal
                .and(&format!("The stream is ignored until it has paused for {} s.", JOINT_STREAM_LEASE.as_secs_f64()))
        };
        let unknown = || {
            Refusal::new(Code::Cancelled, "This stream has ended, or was flowing before the server began to listen.")
        };
        let sender = senders.of(&caller).ok_or_else(|| ignored(unknown()))?;
        if let Some(ending) = sender.ending() {
            return Err(ignored(ending.err().unwrap_or_else(unknown)));
        }
        sender.targets.put(now, limits, &targets);
        (sender.tally.targets, sender.listener) = (sender.tally.targets + 1, Some(listener));
        if now - sender.woke >= MIN_WAKE_GAP {
            sender.woke = now;
            self.shared.arm.notify.notify();
        }
        Ok(heard)
    }

    pub fn serve_streams_at(&self, address: String) {
        self.lending.lock().address = Some(address);
    }

    pub fn stream_address(&self) -> Option<String> {
        self.lending.lock().address.clone()
    }

    /// Lets whoever has this key stream as steps of `parent`, until that is cancelled.
    pub fn lend_arm(&self, key: String, parent: Call) {
        let mut lending = self.lending.lock();
        (lending.to, lending.rejection) = (Some((key, parent)), None);
    }

    pub fn policys_rejection(&self) -> Option<Refusal> {
        self.lending.lock().rejection.clone()
    }

    /// The call for a message that bears a policy's key.
    pub fn call_of_policy(&self, key: &[u8]) -> Option<Call> {
        let (own, parent) = self.lending.lock().to.clone()?;
        (bool::from(own.as_bytes().ct_eq(key)) && !parent.is_cancelled()).then(|| parent.step())
    }

    /// How the streams of this call's steps have gone, and why the last was refused or cut short, if it was.
    pub fn streams_of(&self, call: &Call) -> Option<(StreamTally, Option<Refusal>)> {
        self.shared.senders.lock().within(call).map(|sender| (sender.tally, sender.ending().and_then(Result::err)))
    }
}
