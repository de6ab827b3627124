//! Events as reins' own messages.

use std::collections::BTreeMap;

use super::{Out, View, text};
use crate::bag::messages::{Command, Outcome, SafetyState};
use crate::bag::{Channel, Outlet};
use crate::model::{self, Caller, Event, EventKind, Source, Stop};
use crate::robot::Robot;
use crate::store::{command_name, event_record};

const SAFETY_STATE: Outlet<SafetyState> = Outlet::latched("safety_state");
const COMMANDS: Outlet<Command> = Outlet::new("commands", 1000);
/// The most commands remembered: far more than can be under way at once. Only lost events leave any behind.
const MAX_OPEN: usize = 1024;

/// The event's line in the audit log.
pub fn audit_line(event: &Event) -> String {
    serde_json::to_string(&event_record(event)).unwrap_or_default()
}

pub struct Safety;

impl View for Safety {
    fn channels(&self) -> Vec<Channel> {
        vec![SAFETY_STATE.channel()]
    }

    fn begin(&mut self, robot: &Robot, out: &mut Out) {
        let model::SafetyState { stop, go, go_left, .. } = robot.state().safety;
        show_safety(out, stop.as_ref(), go, go_left.map(|left| left.as_secs_f64()));
    }

    fn on_event(&mut self, robot: &Robot, event: &Event, out: &mut Out) {
        match &event.what {
            EventKind::Safety { stop, go, go_seconds_left, .. } => {
                show_safety(out, stop.as_ref(), *go, *go_seconds_left)
            }
            // The last change may be among those that are missing.
            EventKind::Lost { .. } => self.begin(robot, out),
            _ => {}
        }
    }
}

fn show_safety(out: &mut Out, stop: Option<&Stop>, go: bool, seconds_left: Option<f64>) {
    out.send(&SAFETY_STATE, |stamp| SafetyState {
        stamp,
        stopped: stop.is_some(),
        stop_reason: stop.map(|stop| text(&stop.reason)).unwrap_or_default(),
        stop_source: stop.map(|stop| stop.source.to_string()).unwrap_or_default(),
        go,
        go_seconds_left: if go { seconds_left.unwrap_or(f64::INFINITY) } else { 0.0 },
    });
}

/// Remembers the commands that have not ended, because an outcome's event has only their id.
#[derive(Default)]
pub struct Commands(BTreeMap<u64, (Caller, String)>);

impl View for Commands {
    fn channels(&self) -> Vec<Channel> {
        vec![COMMANDS.channel()]
    }

    fn on_event(&mut self, _: &Robot, event: &Event, out: &mut Out) {
        let mut show = |id, caller: &Caller, name: &str, outcome: Option<Outcome>| {
            out.send(&COMMANDS, |stamp| Command {
                stamp,
                id,
                source: caller.source.to_string(),
                client: text(&caller.client),
                name: text(name),
                ended: outcome.is_some(),
                outcome: outcome.unwrap_or_default(),
                record: audit_line(event),
            });
        };
        match &event.what {
            EventKind::Command { id, caller, command, .. } => {
                let name = command_name(command);
                show(*id, caller, &name, None);
                // A cancel shares the id of its motion, and has no outcome of its own.
                if *command != model::Command::Cancel {
                    self.0.insert(*id, (caller.clone(), name));
                }
                if self.0.len() > MAX_OPEN {
                    self.0.pop_first();
                }
            }
            EventKind::Outcome { id, ok, code, message, .. } => {
                let (caller, name) = self.0.remove(id).unwrap_or((Caller::new(Source::Reins, ""), String::new()));
                let code = code.map(|code| code.to_string()).unwrap_or_default();
                show(*id, &caller, &name, Some(Outcome { ok: *ok, code, message: text(message) }));
            }
            // A fault latches a stop with no command, and a replay must know of it.
            EventKind::Safety { stop: Some(stop), .. } => show(0, &Caller::new(stop.source, ""), "stopped", None),
            EventKind::Lost { .. } => show(0, &Caller::new(Source::Reins, ""), "lost", None),
            _ => {}
        }
    }
}
