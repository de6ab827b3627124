//! The tools that every robot has.

use serde_json::{Value, json};

use super::parameter::number;
use super::{Action, Answer, Kind, Parameter, Tool, base};
use crate::config::ToolName;
use crate::model::{AfterStop, GoScope, Report, SafetyState, Stop, StopCause, Streaming, rounded, timestamp_of};
use crate::robot::{Navigator, Robot};
use crate::rules::Faults;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            ToolName::GetStatus,
            "Read the robot's status: whether it is stopped, has GO or is moving, and where it is. Call this first.",
            Vec::new(),
            Action::Read(status),
        )
        .with_command("status"),
        Tool::new(
            ToolName::Stop,
            "Emergency stop. Ends all motion at once, and the robot stays stopped until a person clears it. Always works.",
            vec![Parameter::optional("reason", Kind::Text, "why, for the person who will clear it")],
            Action::Stop,
        ),
        Tool::new(
            ToolName::Halt,
            "End all motion and hold still. Milder than stop: the robot may move again afterwards. Use it when unsure.",
            Vec::new(),
            Action::Halt,
        ),
    ]
}

fn safety_fields(safety: &SafetyState) -> Value {
    json!({
        "stopped": safety.stop.is_some(),
        "stop_reason": safety.stop.as_ref().map(|stop| &stop.reason),
        "go": safety.go,
        "go_seconds_left": safety.go_left.map(|left| number(left.as_secs_f64(), 1)).or((!safety.go).then(|| 0.into())),
        "go_scope": safety.scope.as_ref().map(|scope| GoScope::from(scope).fields()),
    })
}

/// One order to stop, as answers and the console give it.
pub fn cause_fields(StopCause { reason, caller, date }: &StopCause) -> Value {
    json!({"reason": reason, "source": caller.source.to_string(), "client": caller.client, "ts": timestamp_of(*date)})
}

/// Who is streaming to the arm, and what holds it back.
pub fn stream_fields(Streaming { sender, held_back_by, .. }: &Streaming) -> Value {
    json!({"source": sender.source.to_string(), "client": sender.client, "held_back_by": held_back_by})
}

impl Answer {
    /// Adds the latch and GO as they now stand.
    pub fn with_safety(self, safety: &SafetyState) -> Self {
        self.with(safety_fields(safety))
    }
}

/// Where `navigate_to` has the car. The odometry in `pose` drifts far from that in a few turns.
fn location(navigator: &Navigator) -> Option<Value> {
    let estimate = navigator.estimate().filter(|_| navigator.nav2.is_none())?;
    let mut fields = estimate.pose().fields();
    fields["uncertainty_m"] = rounded(estimate.uncertainty(), 3).into();
    Some(fields)
}

fn status(robot: &Robot) -> Report {
    let (limits, state) = (robot.limits(), robot.state());
    let after_stop = state.arm.as_ref().and_then(|arm| arm.after_stop);
    let faults = Faults::of(limits, &state);
    let mut message = match (&state.safety.stop, state.safety.go, state.moving) {
        (Some(stop), _, _) => {
            let arm = after_stop.map(|after_stop| format!("; {}", after_stop.words())).unwrap_or_default();
            let reasons = Vec::from_iter(stop.all_causes().into_iter().map(|cause| cause.reason)).join("; then: ");
            format!("stopped: {reasons}{arm}; only a person can clear this")
        }
        (None, false, true) => "moving, for one call that a person approved".to_owned(),
        (None, false, false) => "still; nothing moves until a person grants GO".to_owned(),
        (None, true, true) => "moving".to_owned(),
        (None, true, false) if faults.alarm.is_some() => "still".to_owned(),
        (None, true, false) => "ready to move".to_owned(),
    };
    message.extend(state.safety.scope.iter().map(|scope| format!("; GO is granted {}", GoScope::from(scope))));
    let mut fields = safety_fields(&state.safety);
    fields["stop_causes"] =
        state.safety.stop.iter().flat_map(Stop::all_causes).map(|cause| cause_fields(&cause)).collect();
    fields["stop_id"] = json!(state.safety.stop.as_ref().map(|stop| stop.id));
    fields["moving"] = state.moving.into();
    if let (Some(limits), Some(arm)) = (&limits.arm, &state.arm) {
        limits.add_state(&mut fields, arm);
        fields["stream"] = json!(arm.stream.as_ref().map(stream_fields));
        fields["sinking"] = (after_stop == Some(AfterStop::Sinking)).into();
    }
    if let (Some(limits), Some(base)) = (&limits.base, &state.base) {
        fields["base"] = base::state_fields(limits, base, state.blind_left);
        fields["base"]["location"] = json!(location(robot.navigator()));
    }
    if !faults.silences.is_empty() {
        message = format!("{message}; but {}, so its figures may be old", faults.silences.join(", and "));
    }
    message.extend(faults.alarm.iter().map(|alarm| format!("; the arm cannot move, because {alarm}")));
    message.extend(faults.flat_battery.iter().map(|flat| format!("; the car cannot drive, because {flat}")));
    message.extend(faults.others.iter().map(|fault| format!("; {fault}")));
    fields["faults"] = json!(faults.all());
    Report::new(message, fields)
}
