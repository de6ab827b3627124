//! The `policies` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::names::entry_problems;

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
    entry_problems(("policies", MAX_POLICIES), policies, has_arm, |key, policy| {
        let program = policy.command.first().map_or("", String::as_str);
        let cure = "takes the program and each argument as an item of a list, such as [lerobot-rollout, --fps=30]";
        Vec::from_iter(
            (program.is_empty() || program.contains(" -")).then(|| Problem::new(format!("{key}.command"), cure)),
        )
    })
}
