//! Each action's messages, in the core's words and back. The rules are all the core's.

mod arm;
mod base;
mod controllers;
mod run;

pub use self::controllers::jaw_of;
use super::sendable;
use crate::model::Outcome;
pub(super) use arm::joint_name;

fn outcome_message(outcome: &Outcome) -> r2r::reins::msg::Outcome {
    let (code, message) = match &outcome.result {
        Ok(_) => (String::new(), "done".to_owned()),
        Err(refusal) => (refusal.code.to_string(), sendable(&refusal.message)),
    };
    r2r::reins::msg::Outcome { ok: outcome.result.is_ok(), code, message }
}
