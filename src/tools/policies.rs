//! The tool that runs one of the owner's policies.

use super::arguments::arguments;
use super::{Kind, Tool};
use crate::config::ToolName;
use crate::model::{Behaviour, Limits, Range, shortened};

const USUAL_SECONDS: f64 = 20.0;

arguments! {
    struct Run(limits: &Limits) {
        name: String = required(Kind::Text, offered(limits)),
        seconds: f64 = optional(Kind::Number(Range::new(0.5, longest(limits))), "how long it moves the arm, once it has started")
            .or(USUAL_SECONDS.min(longest(limits))),
    }
}

fn offered(limits: &Limits) -> String {
    let each = limits.policies.iter().map(|policy| format!("{} ({})", policy.name, policy.summary));
    if limits.policies.is_empty() {
        "one from the config's policies".to_owned()
    } else {
        Vec::from_iter(each).join(", or ")
    }
}

fn longest(limits: &Limits) -> f64 {
    limits.call_time.saturating_sub(crate::behaviours::WIND_DOWN).as_secs_f64().floor().max(2.0) - 1.0
}

pub fn tool(limits: &Limits) -> Tool {
    Tool::behaviour(
        ToolName::RunPolicy,
        "Let one of the user's learned policies move the arm. It may touch objects. Judge the result by the picture.",
        Run::parameters(limits),
        |Run { name, seconds }| Behaviour::RunPolicy { name: shortened(&name, 100), seconds },
    )
}
