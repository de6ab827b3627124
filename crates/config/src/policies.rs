//! The `policies` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::ros_robot::is_identifier;

const MAX_POLICIES: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PolicyConfig {
    /// What it does, in a sentence. An agent chooses by this.
    #[schemars(length(min = 1, max = 200))]
    pub summary: String,
    /// The program that runs it, and its arguments. There is no shell.
    #[schemars(length(min = 1, max = 256))]
    pub command: Vec<String>,
}

pub(super) fn policy_problems(policies: &BTreeMap<String, PolicyConfig>, has_arm: bool) -> Vec<Problem> {
    if policies.len() > MAX_POLICIES || !(has_arm || policies.is_empty()) {
        return vec![Problem::new("policies", format!("are for an arm, which may have up to {MAX_POLICIES}"))];
    }
    let problem = |(index, (name, policy)): (usize, (&String, &PolicyConfig))| {
        let (key, program) = (format!("policies.{name}"), policy.command.first().map_or("", String::as_str));
        if !is_identifier(&name.replace('-', "_")) {
            Some(Problem::new(key, "a policy's name takes letters, digits, - and _, with no digit first"))
        } else if policies.keys().take(index).any(|earlier| earlier.eq_ignore_ascii_case(name)) {
            Some(Problem::new(key, "is given twice"))
        } else if program.is_empty() || program.contains(" -") {
            let cure = "takes the program and each argument as an item of a list, such as [lerobot-rollout, --fps=30]";
            Some(Problem::new(key + ".command", cure))
        } else {
            None
        }
    };
    policies.iter().enumerate().filter_map(problem).collect()
}
