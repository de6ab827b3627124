use super::*;
use crate::model::{Epoch, SafetyState, Stop};
use crate::safety::{Standstill, Torque};

const SECOND: Duration = Duration::from_secs(1);

fn stop(gate: &mut Gate, id: u64, reason: &str) -> Stop {
    gate.stop(at(0), id, reason, Source::Console, Torque::Release);
    gate.state(at(0)).stop.unwrap()
}

/// Admits a motion that ends at once.
fn pass(gate: &mut Gate, milliseconds: u64, call: &Call, motion: &Motion) -> Option<Code> {
    let admitted = gate.admit(at(milliseconds), call, motion);
    gate.release(call);
    code(admitted)
}

fn hear(gate: &mut Gate, milliseconds: u64, topic: &str, speed: f64) -> Option<Code> {
    pass(gate, milliseconds, &message(gate, topic), &stream(speed))
}

#[test]
fn it_starts_closed() {
    let mut gate = Gate::new(&limits(), &[], None);
    assert_eq!(gate.state(at(0)), SafetyState { stop: None, go: false, go_left: None });
    assert_refused(gate.admit(at(0), &call(&gate, 1), &DRIVE), Code::NoGo, "There is no GO");
    assert!(!gate.is_moving());
}

#[test]
fn a_stop_that_was_left_latched_holds() {
    let latched = Stop { id: 4, reason: "too close".into(), source: Source::Cli };
    let mut gate = Gate::new(&limits(), &[], Some(latched.clone()));
    assert_refused(gate.grant(at(0), None), Code::Stopped, "too close");
    assert_refused(gate.admit(at(0), &call(&gate, 1), &DRIVE), Code::Stopped, "too close");
    assert_eq!(gate.state(at(0)), SafetyState { stop: Some(latched), go: false, go_left: None });
}

#[test]
fn go_lasts_its_span_and_not_a_millisecond_more() {
    let mut gate = Gate::new(&limits(), &[], None);
    gate.grant(at(500), Some(SECOND)).unwrap();
    let old = call(&gate, 1);
    gate.tick(at(1499));
    assert_eq!(gate.go_ends(), Some(at(1500)));
    assert_eq!(gate.state(at(1499)), SafetyState { stop: None, go: true, go_left: Some(Duration::from_millis(1)) });
    assert_eq!(gate.permits(at(1499), &old), Ok(()));

    gate.tick(at(1500));
    assert_eq!((gate.go_ends(), gate.state(at(1500)).go), (None, false));
    assert_refused(gate.permits(at(1500), &old), Code::NoGo, "There is no GO");
    gate.grant(at(1500), None).unwrap();
    assert_refused(gate.permits(at(1500), &old), Code::NoGo, "The GO under which this call began has ended");
}

#[test]
fn a_go_with_no_expiry_lasts_until_it_is_ended() {
    let mut gate = open_gate();
    gate.tick(at(u32::MAX.into()));
    assert_eq!(gate.state(at(0)), SafetyState { stop: None, go: true, go_left: None });
    gate.end_go(at(0), "revoked");
    assert_eq!(code(gate.permits(at(0), &call(&gate, 1))), Some(Code::NoGo));
}

#[test]
fn a_second_go_sets_the_time_and_ends_no_motion() {
    let mut gate = open_gate();
    let running = call(&gate, 1);
    gate.grant(at(100), Some(SECOND)).unwrap();
    assert_eq!((gate.permits(at(100), &running), gate.go_ends()), (Ok(()), Some(at(1100))));
}

#[test]
fn a_halt_ends_older_calls_and_leaves_go() {
    let mut gate = open_gate();
    let old = call(&gate, 1);
    gate.halt();
    assert_refused(gate.permits(at(0), &old), Code::Cancelled, "halted after this call began");
    assert_eq!(gate.permits(at(0), &call(&gate, 2)), Ok(()));
}

#[test]
fn each_change_begins_an_epoch_and_only_a_releasing_stop_asks_for_torque_off() {
    let mut gate = open_gate();
    let owed = |epoch, release| Standstill { epoch: Epoch(epoch), lower: None, release: Epoch(release) };
    assert_eq!(gate.standstill(), owed(0, 0));
    gate.halt();
    gate.end_go(at(0), "revoked");
    gate.stop(at(0), 1, "blocked", Source::Reins, Torque::Keep);
    assert_eq!(gate.standstill(), owed(3, 0));
    gate.stop(at(0), 1, "too hot", Source::Reins, Torque::Release);
    gate.reset(at(0), None).unwrap();
    assert_eq!(gate.standstill(), owed(5, 4));
}

#[test]
fn a_stop_that_lowers_the_arm_outlasts_a_halt_and_ends_with_the_reset() {
    let mut gate = open_gate();
    gate.stop(at(0), 1, "a cat", Source::Cli, Torque::Lower);
    gate.halt();
    assert_eq!(gate.standstill(), Standstill { epoch: Epoch(2), lower: Some(Epoch(1)), release: Epoch(0) });
    gate.reset(at(0), None).unwrap();
    assert_eq!(gate.standstill().lower, None);
}

#[test]
fn a_stop_ends_go_and_a_reset_grants_none() {
    let mut gate = open_gate();
    let latched = stop(&mut gate, 1, "a cat");
    let opened_while_stopped = call(&gate, 1);
    assert_refused(gate.permits(at(0), &opened_while_stopped), Code::Stopped, "a cat");
    assert_eq!(gate.reset(at(0), None), Ok(Some(latched)));
    assert_eq!(gate.state(at(0)), SafetyState::default());
    gate.grant(at(0), None).unwrap();
    assert_eq!(code(gate.permits(at(0), &opened_while_stopped)), Some(Code::Cancelled));
    assert_eq!(gate.reset(at(0), None), Ok(None));
}

#[test]
fn a_reset_clears_only_the_stop_that_it_names() {
    // The id is the date, which may stand still or go back.
    for later_id in [5, 100, 200] {
        let mut gate = open_gate();
        let first = stop(&mut gate, 100, "first");
        gate.stop(at(0), later_id, "second", Source::Mcp, Torque::Keep);
        let second = gate.state(at(0)).stop.unwrap();
        assert_eq!((second.reason.as_str(), second.source), ("first", Source::Console));
        let before = gate.standstill();
        assert_refused(gate.reset(at(0), Some(first.id)), Code::Stopped, "stopped again");
        assert_eq!(gate.standstill(), before);
        assert_eq!(gate.reset(at(0), Some(second.id)), Ok(Some(second)));
    }
}

#[test]
fn changes_of_the_latch_and_of_go_are_told_once_and_in_order() {
    let mut gate = open_gate();
    gate.halt();
    gate.end_go(at(0), "revoked");
    gate.end_go(at(0), "revoked again");
    stop(&mut gate, 1, "a cat");
    gate.reset(at(0), None).unwrap();
    gate.reset(at(0), None).unwrap();
    let changes = gate.take_changes();
    let told: Vec<_> = changes.iter().map(|(cause, state)| (cause.as_str(), state.go, state.stop.is_some())).collect();
    let (granted, reset) = (("GO was granted", true, false), ("the stop was reset", false, false));
    assert_eq!(told, [granted, ("revoked", false, false), ("a cat", false, true), reset]);
    assert_eq!(gate.take_changes(), []);
}

#[test]
fn a_call_ends_with_its_deadline_or_its_cancel() {
    let gate = open_gate();
    let mut timed = call(&gate, 1);
    timed.deadline = Some(at(100));
    assert_eq!(gate.permits(at(99), &timed), Ok(()));
    assert_refused(gate.permits(at(100), &timed), Code::Cancelled, "time for one call ran out");
    let step = timed.step();
    timed.cancel();
    assert_refused(gate.permits(at(0), &step), Code::Cancelled, "The caller cancelled");
}

#[test]
fn twenty_motions_may_start_in_any_second() {
    let mut gate = open_gate();
    let call = call(&gate, 1);
    assert!((0..20).all(|start| pass(&mut gate, start * 10, &call, &DRIVE).is_none()));
    assert_refused(gate.admit(at(999), &call, &DRIVE), Code::RateLimited, "At most 20 motions");
    let later = [1000, 1009, 1010].map(|start| pass(&mut gate, start, &call, &DRIVE));
    assert_eq!(later, [None, Some(Code::RateLimited), None]);
}

#[test]
fn renewals_and_refusals_are_no_starts() {
    let mut gate = open_gate();
    gate.admit(at(0), &message(&gate, "cmd_vel"), &stream(0.2)).unwrap();
    for _ in 0..30 {
        assert_eq!(hear(&mut gate, 0, "cmd_vel", 0.2), None);
        let rival = call(&gate, 1);
        assert_eq!(pass(&mut gate, 0, &rival, &DRIVE), Some(Code::Busy));
    }
}

#[test]
fn after_a_change_a_stream_is_ignored_until_it_has_paused_for_half_a_second() {
    let mut gate = open_gate();
    assert_eq!(hear(&mut gate, 0, "cmd_vel", 0.2), None);
    gate.halt();
    assert_eq!(hear(&mut gate, 100, "ackermann_cmd", 0.2), None);
    assert_refused(gate.admit(at(499), &message(&gate, "cmd_vel"), &stream(0.2)), Code::Cancelled, "pause for 0.5 s");
    let later = [998, 1498, 1500].map(|heard| hear(&mut gate, heard, "cmd_vel", 0.2));
    assert_eq!(later, [Some(Code::Cancelled), None, None]);
}

#[test]
fn a_zero_makes_a_stream_fresh_even_with_no_go_and_nonsense_does_not() {
    for is_zero in [true, false] {
        let mut gate = open_gate();
        hear(&mut gate, 0, "cmd_vel", 0.2);
        gate.end_go(at(0), "revoked");
        assert!(!gate.admit_rest(at(10), &message(&gate, "cmd_vel"), &stream(0.0), is_zero));
        gate.grant(at(20), None).unwrap();
        assert_eq!(hear(&mut gate, 30, "cmd_vel", 0.2), (!is_zero).then_some(Code::Cancelled));
        assert_eq!([0.0, 0.2].map(|speed| hear(&mut gate, 40, "cmd_vel", speed)), [None; 2]);
    }
}

#[test]
fn a_stream_that_flows_through_a_stop_is_not_taken_for_silent() {
    let mut gate = open_gate();
    stop(&mut gate, 1, "a cat");
    assert_eq!([0, 400, 800].map(|heard| hear(&mut gate, heard, "cmd_vel", 0.2)), [Some(Code::Stopped); 3]);
    gate.reset(at(900), None).unwrap();
    gate.grant(at(900), None).unwrap();
    assert_eq!(hear(&mut gate, 1200, "cmd_vel", 0.2), Some(Code::Cancelled));
}
