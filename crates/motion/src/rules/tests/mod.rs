//! Each limit just inside and just outside, with the expected numbers written again.

mod arm_rules;
mod arm_watch;
mod base_rules;
mod lowering;
mod servo_watch;
mod trajectory_rules;

use std::fmt::Debug;
use std::time::Duration;

use reins_config::{ArmConfig, BaseConfig};
use reins_model::{ArmLimits, BaseLimits, BaseMotion, Code, Range, Refusal, Time, Turn};

use super::{all_pass, check_range};

const NOT_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

fn arm() -> ArmLimits {
    ArmConfig::default().limits()
}

fn scene() -> std::sync::Arc<crate::arm::PlanningScene> {
    crate::arm::PlanningScene::new(&arm()).into()
}

fn base() -> BaseLimits {
    BaseConfig::default().limits()
}

/// So many milliseconds after a start that is not zero.
fn at(milliseconds: u64) -> Time {
    Time::ZERO + Duration::from_millis(7000 + milliseconds)
}

fn code<T>(result: Result<T, Refusal>) -> Option<Code> {
    result.err().map(|refusal| refusal.code)
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T, Refusal>, code: Code, words: &str) {
    let refusal = result.unwrap_err();
    assert!(refusal.code == code && refusal.message.contains(words), "{refusal:?} is not {code} with {words:?}");
}

#[test]
fn a_range_includes_its_ends_and_nothing_that_is_not_finite() {
    let check = |value| code(check_range("y", value, Range::new(-1.0, 2.0), "metres"));
    assert_eq!([-1.0, 2.0].map(check), [None; 2]);
    assert_eq!([-1.000001, 2.000001].map(check), [Some(Code::OutOfRange); 2]);
    for value in NOT_FINITE {
        assert_eq!(code(check_range("y", value, Range::symmetric(f64::INFINITY), "")), Some(Code::OutOfRange));
    }
}

#[test]
fn a_refusal_gives_the_value_the_range_and_what_to_do() {
    let words = |name, value, min, max| check_range(name, value, Range::new(min, max), "m").unwrap_err().message;
    assert_eq!(words("x", 0.35, 0.1, 0.28), "x is 0.35, outside its range 0.1 to 0.28 (m). Pick an x in that range.");
    assert_eq!(words("y", -1.0, 0.0, f64::INFINITY), "y is -1, but must be a finite number of 0 or more (m).");
    assert_eq!(words("z", f64::NAN, f64::NEG_INFINITY, f64::INFINITY), "z is NaN, but must be a finite number (m).");
    assert!(words("opening", 2.0, 0.0, 1.0).contains("Pick an opening"));
    assert!(words("y", 1.00000001, 0.0, 1.0).starts_with("y is 1.00000001, outside its range 0 to 1 (m). Pick a y"));
    assert!(words("y", 999_999_999.0, 0.0, 1.0).starts_with("y is 999999999,"));
    assert!(words("y", 1e9, 0.0, 1.0).starts_with("y is 1e9,"));
}

#[test]
fn every_problem_is_listed_under_the_code_that_is_checked_first() {
    let checks = [Err(Refusal::new(Code::Busy, "B.")), Ok(()), Err(Refusal::new(Code::Disabled, "A."))];
    assert_eq!(all_pass(checks), Err(Refusal::new(Code::Disabled, "A. B.")));
    assert_eq!(all_pass([Ok(()), Ok(())]), Ok(()));
}
