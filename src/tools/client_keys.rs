//! Keys that some clients add to the arguments of every call. The model does not see them, and cannot leave them out.

use serde_json::{Map, Value};

use crate::model::nearest;

/// Whether `key`, which is none of `parameters`, is the client's and can be passed over.
pub fn is_clients(key: &str, given: &Map<String, Value>, parameters: &[&str]) -> bool {
    match key {
        // n8n sends all five. A model could mean something by the last two.
        "toolCallId" | "tool_call_id" | "sessionId" | "chatInput" => true,
        "tool" => given.contains_key("toolCallId"),
        "action" => given[key] == "sendMessage",
        // To pass over `_dry_run` would move the robot.
        _ => key.starts_with('_') && nearest(key.trim_start_matches('_'), parameters.iter().copied()).is_none(),
    }
}
