//! Makes a request for approval of a motion that GO does not allow, and knows that motion when it comes again.

use super::{AskedCall, SharedState};
use crate::model::{ApprovalId, ArmMotion, Call, GoScope, Motion, Refusal, Time, timestamp};
use crate::rules::Premises;
use crate::safety::{APPROVAL_TIME, Demand};

/// The longest trajectory that is kept for approval, which bounds the memory of all requests.
const MAX_POINTS: usize = 999;

impl SharedState {
    pub fn premises_of(&self, motion: &Motion) -> Premises {
        let car = self.base.state.lock().clone();
        Premises::of(motion, self.arm.state.lock().as_ref(), &car, self.mounted_arm.is_some())
    }

    /// Whether a request's call would still do what was shown.
    pub fn still_holds(&self, asked: &AskedCall) -> bool {
        let car = self.base.state.lock().clone();
        asked.preview.as_ref().is_none_or(|preview| preview.premises.hold_for(self.arm.state.lock().as_ref(), &car))
    }

    /// The open request that this call repeats. One that no longer holds is ended here.
    pub fn repeated_by(&self, now: Time, call: &Call, motion: &Motion) -> Option<AskedCall> {
        let asked = self.requests.calls.lock().same_as(call, motion)?.clone();
        let still_holds = self.still_holds(&asked);
        self.with_gate(now, |gate| {
            if !still_holds {
                gate.withdraw(now, asked.id);
            }
            gate.approvals().get(asked.id).is_some().then_some(asked)
        })
    }

    /// Adds to a refusal for want of GO what GO does allow, and how a person can approve the motion.
    pub(super) fn explain_no_go(
        &self,
        now: Time,
        call: &Call,
        motion: Option<(Motion, Demand)>,
        mut refusal: Refusal,
    ) -> Refusal {
        if let Some(scope) = self.with_gate(now, |gate| gate.state(now).scope) {
            refusal = refusal.and(&format!("The person has granted GO {}.", GoScope::from(&scope)));
        }
        let Some((motion, demand)) = motion.filter(|_| !call.has_begun()) else { return refusal };
        if matches!(&motion, Motion::Arm(ArmMotion::Trajectory(trajectory)) if trajectory.points.len() > MAX_POINTS) {
            return refusal.and(&format!("A trajectory of over {MAX_POINTS} points cannot be approved by itself."));
        }
        let (earlier, asked) = self.ask(now, call, motion, &demand);
        let refusal = earlier.iter().fold(refusal, |refusal, sentence| refusal.and(sentence));
        match asked {
            Ok(id @ ApprovalId(number)) => {
                let next = format!("Then send it again unchanged, within {} s.", APPROVAL_TIME.as_secs());
                let how = format!("They can approve just this call, as request {number}. {next}");
                Refusal { request_id: Some(id), ..refusal.and(&how) }
            }
            Err(why_not) => refusal.and(&why_not.message),
        }
    }

    /// Gives what became of an earlier request for the same call, and the open one.
    fn ask(
        &self,
        now: Time,
        call: &Call,
        motion: Motion,
        demand: &Demand,
    ) -> (Option<String>, Result<ApprovalId, Refusal>) {
        let mut calls = self.requests.calls.lock();
        self.requests.notify.notify();
        self.with_gate(now, |gate| {
            let mut earlier = None;
            if let Some(asked) = calls.same_as(call, &motion) {
                if gate.approvals().get(asked.id).is_some() {
                    // What kept it from being planned may have passed.
                    asked.preview.take_if(|preview| preview.plan.is_err());
                    return (None, Ok(asked.id));
                }
                earlier = asked.answer.map(|approved| match approved {
                    true => format!(
                        "The approval of request {} ran out, or the robot has moved or stopped since.",
                        asked.id.0
                    ),
                    false => format!("The person denied this call, as request {}, so do not insist.", asked.id.0),
                });
            }
            calls.tidy(gate.approvals());
            let opened = gate.request_approval(now, &call.request(), demand).inspect(|&id| {
                let (ts, time) = (timestamp(self.clock.wall()), call.deadline.map(|deadline| deadline - now));
                calls.add(AskedCall { id, call: call.clone(), motion, ts, time, preview: None, answer: None });
            });
            (earlier, opened.map_err(Refusal::from))
        })
    }
}
