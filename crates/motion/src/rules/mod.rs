//! The limits that a motion is held to, before it begins and while it runs.

mod arm_rules;
mod arm_watch;
mod base_rules;
mod crawl;
mod faults;
mod joint_names;
mod lowering;
mod map;
mod mount_rules;
mod pacing;
mod premises;
mod servo_watch;
mod stream_rules;
#[cfg(test)]
mod tests;
mod trajectory_rules;

pub use arm_rules::{check_arm_arguments, plan_arm, plan_moving_arm, with_others_held};
pub use arm_watch::{Arrival, GripWatch, JointWatch};
pub use base_rules::{BaseOrder, clamp_base};
pub use crawl::Crawl;
pub use faults::Faults;
pub use lowering::{Descent, Lowering};
pub use map::Map;
pub use mount_rules::check_arm_is_stowed;
pub use pacing::Pacing;
pub use premises::Premises;
pub use servo_watch::{Alarm, ServoWatch, servo_alarm};
pub use stream_rules::{JamWatch, NewestTargets, check_targets};
pub use trajectory_rules::within_tolerances;

use reins_model::{Code, Range, Refusal, rounded};

/// The one wording for a value that is outside its range.
pub fn check_range(name: &str, value: f64, range: Range, meaning: &str) -> Result<(), Refusal> {
    if value.is_finite() && range.contains(value) {
        return Ok(());
    }
    // Enough decimals that a value just outside never reads as the limit itself.
    let value = if value.abs() < 1e9 { rounded(value, 9).to_string() } else { format!("{value:e}") };
    let article = if name == "x" || name.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
    let message = match (range.min.is_finite(), range.max.is_finite()) {
        (true, true) => {
            format!("{name} is {value}, outside its {range} ({meaning}). Pick {article} {name} in that range.")
        }
        (true, false) => {
            format!("{name} is {value}, but must be a finite number of {} or more ({meaning}).", range.min)
        }
        _ => format!("{name} is {value}, but must be a finite number ({meaning})."),
    };
    Err(Refusal::new(Code::OutOfRange, message))
}

pub fn all_pass(checks: impl IntoIterator<Item = Result<(), Refusal>>) -> Result<(), Refusal> {
    Refusal::unless_empty(checks.into_iter().filter_map(Result::err).collect())
}
