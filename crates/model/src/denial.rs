//! Puts the safety core's facts into words.

use reins_core::{ApprovalId, Change, Denial, GoEnd, Hazard, MAX_DELIVERY, STREAM_LEASE, Staleness, Switch};

use super::{Code, Refusal, rounded};

/// The message of a stream's last command when the dead-man ends it.
pub const STREAM_WENT_SILENT: &str = "The stream went silent, so the wheels stopped.";

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        use Code::*;
        match denial {
            Denial::Stopped { reason } => {
                let next = "Only a person can clear a stop. Tell the user, and do not try to move.";
                Self::new(Stopped, format!("The robot is stopped: {reason}. {next}"))
            }
            Denial::GrantWhileStopped { reason } => {
                Self::new(Stopped, format!("The robot is stopped ({reason}). Reset it first."))
            }
            Denial::StoppedAgain { reasons } => Self::new(
                Stopped,
                format!("The robot has been stopped again since ({}). Check it, then reset again.", reasons.join("; ")),
            ),
            Denial::NoGo => Self::new(
                NoGo,
                "There is no GO, so nothing moves. Ask the person at the robot to grant GO, then call again.",
            ),
            Denial::OutOfScope(Switch(name)) => Self::new(NoGo, format!("This GO does not allow {name}.")),
            Denial::TooFast(speed) => {
                let dps = rounded(speed.radians_per_second().to_degrees(), 6);
                Self::new(NoGo, format!("This GO does not allow {dps} degrees a second. Leave the speed out."))
            }
            Denial::TooManyRequests => {
                Self::new(NoGo, "Too many calls wait for approval already, so this one cannot be approved.")
            }
            Denial::NotWaiting(None) => Self::new(NotFound, "No call waits for approval."),
            Denial::NotWaiting(Some(ApprovalId(id))) => Self::new(
                NotFound,
                format!(
                    "Request {id} is not waiting. It was already answered, or has ended. To end a call that is \
                     already running, revoke GO or stop the robot."
                ),
            ),
            Denial::WhichRequest(ids) => {
                let ids = Vec::from_iter(ids.iter().map(|id| id.0.to_string())).join(", ");
                Self::new(
                    MissingParameter,
                    format!("There has been more than one request, so give its id. Waiting: {ids}."),
                )
            }
            Denial::GoEnded => Self::new(NoGo, "The GO under which this call began has ended. Call again."),
            Denial::Halted => {
                Self::new(Cancelled, "The robot was halted after this call began. Check get_status before going on.")
            }
            Denial::Stale(staleness) => stale(staleness),
            Denial::Cancelled => Self::new(Cancelled, "The caller cancelled this motion."),
            Denial::OutOfTime => {
                Self::new(Cancelled, "The time for one call ran out, so the robot halted. Call again to go on.")
            }
            Denial::DryRun => Self::new(Cancelled, "A dry run moves nothing."),
            Denial::NotAdmitted | Denial::NoLease => Self::new(Cancelled, "This motion does not control the robot."),
            Denial::StreamWentSilent => Self::new(Cancelled, STREAM_WENT_SILENT),
            Denial::Preempted => Self::new(Cancelled, "A newer trajectory replaced this one."),
            Denial::Busy(device) => Self::new(
                Busy,
                format!("The {device} is busy with another motion. Wait for that to end, or call halt."),
            ),
            Denial::RateLimited { per_second } => Self::new(
                RateLimited,
                format!("At most {per_second} motions may start in a second. Wait a second, then call again."),
            ),
            Denial::SwitchedOff(Switch(name)) => Self::new(
                Disabled,
                format!("{name} is switched off on this robot. Do not work around that; tell the user."),
            ),
            Denial::LockedOff(Switch(name)) => Self::new(
                Disabled,
                format!("{name} is locked off by tools.disabled. Change the config, and restart the server."),
            ),
            Denial::LockedOn(Switch(name)) => {
                Self::new(Rule, format!("{name} ends motion, so it cannot be switched off."))
            }
        }
    }
}

/// The refusal for an approved call whose plan has changed.
pub fn off_the_approved_path() -> Refusal {
    Refusal::new(Code::NoGo, "The approval has ended, because the path is no longer the one that the person was shown.")
}

fn stale(staleness: Staleness) -> Refusal {
    let (lease, delivery) = (STREAM_LEASE.as_secs_f64(), MAX_DELIVERY.as_secs_f64());
    match staleness {
        Staleness::AfterStall => Refusal::new(
            Code::Cancelled,
            "reins was held up, so this request may be old. Look at the robot, then call again.",
        ),
        Staleness::SenderGone => {
            Refusal::new(Code::Cancelled, "The sender hung up before this request was read. Send it again.")
        }
        Staleness::OldStream => Refusal::new(
            Code::Cancelled,
            format!(
                "This stream began before the robot was halted or got GO. Send a zero speed, or pause for {lease} s."
            ),
        ),
        Staleness::OldStamp { age, lease } => {
            let lease = lease.as_secs_f64();
            let (age, cure) = (rounded(age.as_secs_f64(), 3), "Send a zero stamp, or check the clocks.");
            let message = format!("By its stamp the command is {age} s old, outside the range 0 to {lease}. {cure}");
            Refusal::new(Code::OutOfRange, message)
        }
        Staleness::Overdue => {
            let cure = "Call again, and tell the user if it recurs.";
            let message = format!("Nothing moved, because ROS did not deliver the goal within {delivery} s. {cure}");
            Refusal::new(Code::Device, message)
        }
    }
}

impl From<Hazard> for Refusal {
    fn from(hazard: Hazard) -> Self {
        let spent =
            |blind, budget, cure| format!("{blind}, and the car has used its {budget} m of blind travel. {cure}.");
        let message = match hazard {
            Hazard::FlatBattery => {
                let message =
                    "The battery is flat, or switched off, so the car does not drive. Ask the user to charge it.";
                return Self::new(Code::Device, message);
            }
            Hazard::Cliff => {
                "There is a cliff ahead: the floor ends under the car's nose. Drive backward, away from it.".to_owned()
            }
            Hazard::Obstacle { gap, stop_distance } => {
                let [gap, kept] = [gap, stop_distance].map(|metres| rounded(metres * 100.0, 0));
                let cure = "Drive backward, then steer around it.";
                format!("There is an obstacle {gap} cm ahead, and the car keeps {kept} cm clear. {cure}")
            }
            Hazard::BlindAhead { budget } => spent(
                "The sensors show nothing of the way ahead",
                budget,
                "Ask the person at the robot to look and grant GO again",
            ),
            Hazard::BlindBehind { budget } => spent(
                "No sensor looks backward",
                budget,
                "Drive forward, or ask the person at the robot to look and grant GO again",
            ),
        };
        Self::new(Code::Obstacle, message)
    }
}

/// Why the latch or GO changed, as a clause.
pub fn cause_of(change: Change) -> String {
    match change {
        Change::Stopped { reason } => return reason,
        Change::GoGranted => "GO was granted",
        Change::GoEnded(GoEnd::Expired) => "GO ran out",
        Change::GoEnded(GoEnd::Suspended) => "the computer was suspended",
        Change::GoEnded(GoEnd::Revoked) => "GO was revoked",
        Change::GoEnded(GoEnd::Shutdown) => "the server is shutting down",
        Change::Reset => "the stop was reset",
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use reins_core::Device;

    use super::*;

    #[test]
    fn each_fact_gets_its_code_and_its_figures() {
        let (reason, park) = (|| "a cat".to_owned(), Switch("park"));
        let cases: [(Refusal, Code, &str); 20] = [
            (Denial::Stopped { reason: reason() }.into(), Code::Stopped, "a cat"),
            (Denial::GrantWhileStopped { reason: reason() }.into(), Code::Stopped, "a cat"),
            (
                Denial::StoppedAgain { reasons: vec![reason(), "hot".into()] }.into(),
                Code::Stopped,
                "since (a cat; hot)",
            ),
            (Denial::NoGo.into(), Code::NoGo, "There is no GO"),
            (Denial::GoEnded.into(), Code::NoGo, "The GO under which this call began has ended"),
            (Denial::Halted.into(), Code::Cancelled, "halted after this call began"),
            (Denial::OutOfTime.into(), Code::Cancelled, "time for one call ran out"),
            (Denial::Cancelled.into(), Code::Cancelled, "The caller cancelled"),
            (Denial::Stale(Staleness::OldStream).into(), Code::Cancelled, "pause for 0.5 s"),
            (Denial::Preempted.into(), Code::Cancelled, "A newer trajectory replaced"),
            (Denial::Busy(Device::Head).into(), Code::Busy, "The head is busy"),
            (Denial::RateLimited { per_second: 20 }.into(), Code::RateLimited, "At most 20 motions"),
            (Denial::SwitchedOff(park).into(), Code::Disabled, "park is switched off"),
            (Denial::LockedOff(park).into(), Code::Disabled, "locked off by tools.disabled"),
            (Denial::LockedOn(park).into(), Code::Rule, "cannot be switched off"),
            (Hazard::FlatBattery.into(), Code::Device, "battery is flat"),
            (Hazard::Cliff.into(), Code::Obstacle, "cliff"),
            (
                Hazard::Obstacle { gap: 0.12, stop_distance: 0.15 }.into(),
                Code::Obstacle,
                "12 cm ahead, and the car keeps 15",
            ),
            (Hazard::BlindAhead { budget: 1.0 }.into(), Code::Obstacle, "way ahead, and the car has used its 1 m"),
            (Hazard::BlindBehind { budget: 1.0 }.into(), Code::Obstacle, "No sensor looks backward"),
        ];
        for (refusal, code, words) in cases {
            assert!(refusal.code == code && refusal.message.contains(words), "{refusal:?}");
        }
    }
}
