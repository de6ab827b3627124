//! An arm behind its own ROS stack.

use serde_json::json;

use super::{Findings, Verdict};
use crate::config::Config;
use crate::drivers::ros::Fit;
use crate::ros::survey::survey;

const CHECK: &str = "ros arm";

pub(super) fn examine(report: &mut Findings, config: &Config) {
    let Some((survey, names)) = report.need(CHECK, survey()) else { return };
    let fit = match survey.fit(&config.arm, &names) {
        Ok(fit) => fit,
        // The stack may be started later.
        Err(clause) => {
            return report.add(
                CHECK,
                if survey.actions.is_empty() { Verdict::Warning } else { Verdict::Failure },
                clause,
            );
        }
    };
    let Fit { arm, doubts, misfit } = fit;
    match misfit {
        None => report.add(CHECK, Verdict::Ok, "this config fits the stack that is running"),
        Some(clause) => {
            report.add(CHECK, Verdict::Failure, format!("{clause}. Save the config below, and give it as --config"))
        }
    }
    doubts.into_iter().for_each(|doubt| report.add(CHECK, Verdict::Warning, doubt));
    let yaml = report.need(CHECK, serde_saphyr::to_string(&json!({"arm": arm})));
    report.1 = yaml.map(|yaml| format!("# This config fits the stack that is running.\n{yaml}"));
}
