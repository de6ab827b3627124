//! What only the person in charge may do. A door calls these after it has seen the operator key.

use std::time::Duration;

use super::{Occasion, Robot, Stilled, Ticket};
use crate::model::{Call, Code, Command, Range, Refusal, ToolName, rounded};
use crate::safety::{Switches, Torque, check_range};

pub const DEFAULT_GO_MINUTES: f64 = 5.0;
/// Up to a day.
pub const GO_MINUTES: Range = Range::new(0.001, 1440.0);

impl Robot {
    /// Grants GO for so many minutes from now, or with no expiry. It waits for the disk.
    pub fn go(&self, call: &Call, minutes: Option<f64>) -> Result<String, Refusal> {
        self.announce(call, Command::Go { seconds: minutes.map(|minutes| minutes * 60.0) });
        let now = self.clock().now();
        self.keeper.notice_outside_stop(now);
        let checked =
            minutes.map_or(Ok(()), |minutes| check_range("minutes", minutes, GO_MINUTES, "how long GO lasts"));
        let result = checked.and_then(|()| {
            let span = minutes.map(|minutes| Duration::from_secs_f64(minutes * 60.0));
            self.hub.with_gate(now, |gate| gate.grant(now, span))?;
            Ok(minutes.map_or("GO with no expiry".to_owned(), |minutes| format!("GO for {} min", rounded(minutes, 3))))
        });
        self.hub.report(call, None, result.as_deref());
        result
    }

    /// Ends GO, and with it all motion.
    pub fn revoke(&self, call: &Call, cause: &str) -> Ticket<Stilled> {
        self.announce(call, Command::Revoke);
        let now = self.clock().now();
        let epoch = self.hub.with_gate(now, |gate| {
            gate.end_go(now, cause);
            gate.standstill().epoch
        });
        self.keeper.await_stillness(call, epoch, Occasion::EndOfGo)
    }

    /// Latches a stop and makes the arm limp at once, as for a pinched finger. A raised arm falls.
    pub fn release(&self, call: &Call) -> Result<Ticket<Stilled>, Refusal> {
        self.announce(call, Command::Release);
        let has_switch = self.limits.arm.as_ref().is_some_and(|arm| arm.build.torque_switch);
        let torque = if has_switch { Torque::Release } else { Torque::Keep };
        let epoch = self.hub.latch(self.clock().now(), "the arm was released", call.caller.source, torque);
        if has_switch {
            return Ok(self.keeper.await_stillness(call, epoch, Occasion::Stop));
        }
        let message = "The robot is stopped, but it has no arm whose torque reins can turn off. Cut its power.";
        let refusal = Refusal::new(Code::Device, message);
        self.hub.report(call, None, Err(&refusal));
        Err(refusal)
    }

    /// Switches a tool on or off for every source. Off also ends a motion of that tool.
    pub fn switch(&self, call: &Call, tool: ToolName, on: bool) -> Result<String, Refusal> {
        self.announce(call, Command::Switch { tool, on });
        let result = self.with_gate(|gate| gate.switch(tool, on));
        self.hub.ring_loops();
        let result = result.map(|()| format!("{tool} is switched {}", if on { "on" } else { "off" }));
        self.hub.report(call, None, result.as_deref());
        result
    }

    pub fn with_switches<T>(&self, read: impl FnOnce(&Switches) -> T) -> T {
        self.with_gate(|gate| read(&gate.switches))
    }

    /// Clears the stop with the id `named`, or else the one that stood when `call` arrived. It waits for the disk.
    pub fn reset(&self, call: &Call, named: Option<u64>) -> Result<String, Refusal> {
        let now = self.clock().now();
        let (latched, epoch) = self.hub.with_gate(now, |gate| (gate.state(now).stop, gate.standstill().epoch));
        let latched = latched.map(|stop| stop.id);
        // No stop that this server latches has the id 0.
        let named = named.or(latched.filter(|_| epoch == call.epoch)).unwrap_or(0);
        let outdated = latched.is_some_and(|latched| latched != named);
        self.announce(call, Command::Reset { outdated });
        let result = self.keeper.reset(now, Some(named)).map(|cleared| match cleared {
            Some(stop) => format!("cleared the stop ({}); nothing moves until GO is granted", stop.reason),
            None => "there was no stop to clear".to_owned(),
        });
        self.hub.report(call, None, result.as_deref());
        result
    }
}
