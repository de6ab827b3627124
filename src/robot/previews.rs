//! Plans each request for approval as a dry run, so that a person sees what they would approve.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{Receiver, Robot, shutting_down};
use crate::control::{AskedCall, Loop, Preview};
use crate::model::{Applied, ApprovalId, Call, Device, Done, Motion, Outcome, Refusal, Terms, Time, rounded};
use crate::rules::Premises;
use crate::safety::{IDLE_PERIOD, PERIOD, Scope};

/// One request's dry run.
struct DryRun {
    id: ApprovalId,
    call: Call,
    premises: Premises,
}

impl Robot {
    pub(super) fn preview_loop(self) -> Loop {
        let (notify, mut behaviour) = (self.shared.requests.notify.clone(), None::<(DryRun, Receiver<Outcome>)>);
        let step = move |now: Time| {
            if let Some((run, receiver)) = &mut behaviour {
                let outcome = receiver.try_recv().unwrap_or_else(|_| Some(shutting_down().into()));
                let Some(Outcome { result, .. }) = outcome else { return now + PERIOD };
                self.conclude(
                    run,
                    result.map(|done| if let Done::Behaviour(report) = done { report.message } else { String::new() }),
                );
                behaviour = None;
            }
            let open = self.requests();
            for (_, outdated) in open.iter().filter(|(_, asked)| !self.shared.still_holds(asked)) {
                self.with_gate(|gate| gate.withdraw(now, outdated.id));
            }
            // Set before the arm is found free, so that a motion which comes just then waits for the look.
            self.shared.requests.is_looking.store(true, SeqCst);
            let next = open.iter().find(|(_, asked)| asked.preview.is_none() && self.is_free_for(&asked.motion));
            let looks = next
                .is_some_and(|(_, it)| matches!(&it.motion, Motion::Behaviour(job) if job.devices() == [Device::Arm]));
            self.shared.requests.is_looking.store(looks, SeqCst);
            let Some((request, asked)) = next else {
                return now + if open.is_empty() { Duration::from_secs(3600) } else { IDLE_PERIOD };
            };
            let run = self.dry_run_of(now, asked, &request.scope);
            if let Motion::Behaviour(_) = asked.motion {
                let receiver = self.submit(run.call.clone(), asked.motion.clone());
                behaviour = Some((run, receiver));
            } else {
                self.conclude(&run, self.dry_run(&run.call, &asked.motion).map(|applied| self.in_words(applied)));
            }
            now
        };
        Loop::new("previews", &notify, step).may_hang()
    }

    /// Whether its devices stand still, so that a plan has a start.
    fn is_free_for(&self, motion: &Motion) -> bool {
        let sways = self.shared.arm.state.lock().as_ref().is_some_and(|arm| !arm.is_at_rest() && arm.fault.is_none());
        let is_busy =
            |&device: &Device| self.with_gate(|gate| gate.is_claimed(device)) || (device == Device::Arm && sways);
        !motion.devices().iter().any(is_busy)
    }

    fn dry_run_of(&self, now: Time, asked: &AskedCall, scope: &Scope) -> DryRun {
        let mut call = self.call(asked.call.caller.clone()).dry_run();
        call.deadline = asked.time.map(|time| now + time);
        call.bind(Terms { scope: scope.clone(), is_exact: true, shown: None });
        DryRun { id: asked.id, call, premises: self.shared.premises_of(&asked.motion) }
    }

    fn conclude(&self, DryRun { id, call, premises }: &DryRun, plan: Result<String, Refusal>) {
        let preview = Preview { premises: *premises, plan, path: call.path(), picture: OnceLock::new() };
        if let Some(asked) = self.shared.requests.calls.lock().get_mut(*id) {
            asked.preview = Some(Arc::new(preview));
        }
    }

    fn in_words(&self, applied: Applied) -> String {
        let sideways = |angle: f64| match rounded(angle.to_degrees(), 0) {
            0.0 => "straight ahead".to_owned(),
            degrees => format!("{}° to the {}", degrees.abs(), if degrees > 0.0 { "left" } else { "right" }),
        };
        match applied {
            Applied::Arm { joints, opening, seconds } => {
                let tip = self
                    .planner()
                    .and_then(|(planner, _)| planner.tip(&joints))
                    .map(|tip| tip.map(|metres| rounded(metres, 3)));
                let tip = tip
                    .map(|tip| format!("its tip at x {}, y {}, z {}, and ", tip.x, tip.y, tip.z))
                    .unwrap_or_default();
                let (seconds, percent) = (rounded(seconds, 1), rounded(opening * 100.0, 0));
                format!("the arm would move for {seconds} s, and end with {tip}the gripper {percent} percent open")
            }
            Applied::Drive { speed, steering, seconds } => {
                let (way, metres) =
                    (if speed < 0.0 { "backward" } else { "forward" }, rounded(speed.abs() * seconds, 2));
                let wheels = sideways(steering.unwrap_or_else(|| self.shared.base.state.lock().steering));
                format!("the car would drive about {metres} m {way}, with its front wheels {wheels}")
            }
            Applied::Steer { angle } => format!("the front wheels would point {}", sideways(angle)),
            Applied::Head { pan, tilt } => {
                let tilt = tilt.map(|tilt| {
                    format!("{}° {}", rounded(tilt.abs().to_degrees(), 0), if tilt < 0.0 { "down" } else { "up" })
                });
                format!(
                    "the head would look {}",
                    Vec::from_iter(pan.map(sideways).into_iter().chain(tilt)).join(" and ")
                )
            }
            Applied::Behaviour | Applied::JointStream(_) => String::new(),
        }
    }
}
