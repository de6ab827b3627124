use super::*;

const SECOND: Duration = Duration::from_secs(1);
const OLD_STREAM: Denial = Denial::Stale(Staleness::OldStream);

#[test]
fn it_starts_closed() {
    let mut gate = Bench::new(None);
    assert_eq!(gate.state(at(0)), SafetyState { stop: None, go: false, go_left: None, ..SafetyState::default() });
    assert_eq!(gate.try_another(&drive()), Some(Denial::NoGo));
    assert!(!gate.is_moving());
}

#[test]
fn a_stop_that_was_left_latched_holds() {
    let latched = Stop::new(4, "too close", Source::Cli);
    let mut gate = Bench::new(Some(latched.clone()));
    assert_eq!(gate.go(0, None), Err(Denial::GrantWhileStopped { reason: "too close".into() }));
    assert_eq!(gate.try_another(&drive()), Some(stopped("too close")));
    assert_eq!(
        gate.state(at(0)),
        SafetyState { stop: Some(latched.clone()), go: false, go_left: None, ..SafetyState::default() }
    );
    assert_eq!(gate.clear(None), Ok(Some(latched)));
}

#[test]
fn go_lasts_its_span_and_not_a_millisecond_more() {
    let mut gate = Bench::new(None);
    gate.go(500, Some(SECOND)).unwrap();
    let old = gate.begin(&home());
    gate.tick(at(1499), ms(0));
    assert_eq!(gate.go_ends(), Some(at(1500)));
    assert_eq!(
        gate.state(at(1499)),
        SafetyState { stop: None, go: true, go_left: Some(ms(1)), ..SafetyState::default() }
    );
    assert_eq!(gate.check(at(1499), &old), Ok(()));

    gate.tick(at(1500), ms(0));
    assert_eq!((gate.go_ends(), gate.state(at(1500)).go), (None, false));
    assert_eq!(gate.check(at(1500), &old), Err(Denial::NoGo));
    gate.go(1500, None).unwrap();
    assert_eq!(gate.check(at(1500), &old), Err(Denial::GoEnded));
    assert_eq!(gate.try_another(&drive()), None);
}

#[test]
fn a_go_with_no_expiry_lasts_until_it_is_ended() {
    let mut gate = Bench::open();
    gate.tick(at(u32::MAX.into()), ms(0));
    assert_eq!(gate.state(at(0)), SafetyState { stop: None, go: true, go_left: None, ..SafetyState::default() });
    gate.end_go(at(0), GoEnd::Revoked);
    assert_eq!(gate.try_another(&drive()), Some(Denial::NoGo));
}

#[test]
fn a_suspend_of_a_second_ends_go() {
    let mut gate = Bench::open();
    let has_go = [5000, 5999, 5000, 6998, 7998].map(|slept| {
        gate.tick(at(0), ms(slept));
        gate.state(at(0)).go
    });
    assert_eq!(has_go, [true, true, true, true, false]);
    assert_eq!(gate.take_changes()[1].0, Change::GoEnded(GoEnd::Suspended));
}

#[test]
fn a_second_go_sets_the_time_and_ends_no_motion() {
    let mut gate = Bench::open();
    let running = gate.begin(&home());
    gate.go(100, Some(SECOND)).unwrap();
    assert_eq!((gate.check(at(100), &running), gate.go_ends()), (Ok(()), Some(at(1100))));
}

#[test]
fn a_halt_ends_older_calls_and_leaves_go() {
    let mut gate = Bench::open();
    let old = gate.begin(&home());
    gate.halt();
    assert_eq!(gate.check(at(0), &old), Err(Denial::Halted));
    assert_eq!(gate.try_another(&drive()), None);
}

#[test]
fn only_a_motion_that_holds_its_device_gets_a_permit() {
    let mut gate = Bench::open();
    let (stranger, homing) = (gate.call(), gate.begin(&home()));
    assert_eq!(gate.permit(at(5), &homing).map(|permit| permit.at()), Ok(at(5)));
    gate.release(homing.id);
    for request in [stranger, homing] {
        assert_eq!(gate.check(at(0), &request), Err(Denial::NotAdmitted));
        assert_eq!(gate.permit(at(0), &request), Err(Denial::NotAdmitted));
        assert_eq!(gate.begin_lease(at(0), &request, SECOND, ms(0)), Err(Denial::NotAdmitted));
    }
    let grasp = gate.begin(&demand(MotionKind::Behaviour, &[Device::Arm], TRIP));
    assert_eq!((gate.check(at(0), &grasp), gate.permit(at(0), &grasp)), (Ok(()), Err(Denial::NotAdmitted)));
}

#[test]
fn a_dry_run_is_never_admitted() {
    let mut gate = Bench::open();
    let dry_run = Request { mode: Mode::DryRun, ..gate.call() };
    assert_eq!(gate.pass(0, &dry_run, &drive()), Some(Denial::DryRun));
}

#[test]
fn a_stale_request_can_end_motion_and_nothing_else() {
    let mut bench = Bench::open();
    let stale = Request { staleness: Some(Staleness::SenderGone), ..bench.call() };
    let (Bench { gate, key }, denied) = (&mut bench, Some(Denial::Stale(Staleness::SenderGone)));
    assert_eq!(gate.admit(at(0), &stale, &drive()).err(), denied);
    assert_eq!(gate.grant(key, at(0), &stale, None, Scope::default()).err(), denied);
    assert_eq!(gate.reset(key, at(0), &stale, None).err(), denied);
    assert_eq!([false, true].map(|on| gate.switch(key, &stale, DRIVE, on).err()), [None, denied]);
    assert!(!gate.switches().is_on(DRIVE));
}

#[test]
fn each_change_begins_an_epoch_and_only_a_releasing_stop_asks_for_torque_off() {
    let mut gate = Bench::open();
    let owed = |epoch, release| StopRequest { epoch: Epoch(epoch), lower: None, release: Epoch(release) };
    assert_eq!(gate.stop_request(), owed(0, 0));
    gate.halt();
    gate.end_go(at(0), GoEnd::Revoked);
    gate.latch(1, "blocked", Torque::Keep);
    assert_eq!(gate.stop_request(), owed(3, 0));
    gate.latch(1, "too hot", Torque::Release);
    gate.clear(None).unwrap();
    assert_eq!(gate.stop_request(), owed(5, 4));
}

#[test]
fn a_stop_that_lowers_the_arm_outlasts_a_halt_and_ends_with_the_reset() {
    let mut gate = Bench::open();
    gate.latch(1, "a cat", Torque::Lower);
    gate.halt();
    assert_eq!(gate.stop_request(), StopRequest { epoch: Epoch(2), lower: Some(Epoch(1)), release: Epoch(0) });
    gate.clear(None).unwrap();
    assert_eq!(gate.stop_request().lower, None);
}

#[test]
fn a_stop_ends_go_and_a_reset_grants_none() {
    let mut gate = Bench::open();
    let latched = gate.latch(1, "a cat", Torque::Release);
    let opened_while_stopped = gate.call();
    assert_eq!(gate.pass(0, &opened_while_stopped, &drive()), Some(stopped("a cat")));
    assert_eq!(gate.clear(None), Ok(Some(latched)));
    assert_eq!(gate.state(at(0)), SafetyState::default());
    gate.go(0, None).unwrap();
    assert_eq!(gate.pass(0, &opened_while_stopped, &drive()), Some(Denial::Halted));
    assert_eq!(gate.clear(None), Ok(None));
}

#[test]
fn a_reset_clears_only_the_stop_that_it_names_or_that_stood_when_it_arrived() {
    // The id is the date, which may stand still or go back.
    for later_id in [5, 100, 200] {
        let mut gate = Bench::open();
        let (first, in_flight) = (gate.latch(100, "first", Torque::Release), gate.call());
        gate.stop(at(0), Stop::new(later_id, "second", Source::Mcp), Torque::Keep);
        let second = gate.state(at(0)).stop.unwrap();
        assert_eq!((second.reason.as_str(), second.source), ("first", Source::Console));
        let (before, again) =
            (gate.stop_request(), Denial::StoppedAgain { reasons: vec!["first".into(), "second".into()] });
        assert_eq!(gate.check_reset(&in_flight, None), Err(again.clone()));
        assert_eq!(gate.clear(Some(first.id)), Err(again));
        assert_eq!(gate.stop_request(), before);
        assert_eq!(gate.clear(Some(second.id)), Ok(Some(second)));
    }
}

#[test]
fn changes_of_the_latch_and_of_go_are_told_once_and_in_order() {
    let mut gate = Bench::open();
    gate.halt();
    gate.end_go(at(0), GoEnd::Revoked);
    gate.end_go(at(0), GoEnd::Shutdown);
    gate.latch(1, "a cat", Torque::Release);
    gate.clear(None).unwrap();
    gate.clear(None).unwrap();
    let told: Vec<_> =
        gate.take_changes().into_iter().map(|(change, state)| (change, state.go, state.stop.is_some())).collect();
    let expected = [
        (Change::GoGranted, true, false),
        (Change::GoEnded(GoEnd::Revoked), false, false),
        (Change::Stopped { reason: "a cat".into() }, false, true),
        (Change::Reset, false, false),
    ];
    assert_eq!((&told[..], gate.take_changes()), (&expected[..], vec![]));
}

#[test]
fn a_call_ends_with_its_deadline_or_its_cancel() {
    let mut gate = Bench::open();
    let timed = Request { deadline: Some(at(100)), ..gate.begin(&home()) };
    assert_eq!([99, 100].map(|now| gate.check(at(now), &timed)), [Ok(()), Err(Denial::OutOfTime)]);
    assert_eq!(gate.check(at(0), &Request { cancelled: true, ..timed }), Err(Denial::Cancelled));
}

#[test]
fn twenty_motions_may_start_in_any_second() {
    let (mut gate, limited) = (Bench::open(), Some(Denial::RateLimited { per_second: 20 }));
    assert!((0..20).all(|start| gate.pass(start * 10, &gate.call(), &drive()).is_none()));
    let later = [999, 1000, 1009, 1010].map(|start| gate.pass(start, &gate.call(), &drive()));
    assert_eq!(later, [limited.clone(), None, limited, None]);
}

#[test]
fn renewals_refusals_and_refunded_motions_are_no_starts() {
    let mut gate = Bench::open();
    let first = gate.message("cmd_vel");
    gate.admit(at(0), &first, &stream(0.2)).unwrap();
    for _ in 0..30 {
        assert_eq!(gate.send(0, "cmd_vel", 0.2), None);
        assert_eq!(gate.try_another(&drive()), Some(Denial::Busy(Device::Base)));
        let refused_later = gate.call();
        assert_eq!(gate.pass(0, &refused_later, &home()), None);
        gate.refund(refused_later.id);
    }
    assert_eq!((0..30).filter(|_| gate.try_another(&home()).is_none()).count(), 19);
}

#[test]
fn a_refund_takes_back_its_own_start_and_no_other() {
    let mut gate = Bench::open();
    let calls: Vec<_> = (0..20).map(|_| gate.call()).collect();
    assert!(calls.iter().all(|call| gate.pass(0, call, &drive()).is_none()));
    gate.refund(calls[7].id);
    assert_eq!((0..20).filter(|_| gate.try_another(&drive()).is_none()).count(), 1);
}

#[test]
fn after_a_change_a_stream_is_ignored_until_it_has_paused_for_half_a_second() {
    let mut gate = Bench::open();
    assert_eq!(gate.send(0, "cmd_vel", 0.2), None);
    gate.halt();
    assert_eq!(gate.send(100, "ackermann_cmd", 0.2), None);
    let later = [499, 998, 1498, 1500].map(|heard| gate.send(heard, "cmd_vel", 0.2));
    assert_eq!(later, [Some(OLD_STREAM), Some(OLD_STREAM), None, None]);
}

#[test]
fn a_zero_makes_a_stream_fresh_even_with_no_go_and_nonsense_does_not() {
    for is_zero in [true, false] {
        let mut gate = Bench::open();
        gate.send(0, "cmd_vel", 0.2);
        gate.end_go(at(0), GoEnd::Revoked);
        let rest = gate.message("cmd_vel");
        assert!(!gate.admit_rest(at(10), &rest, is_zero));
        gate.go(20, None).unwrap();
        assert_eq!(gate.send(30, "cmd_vel", 0.2), (!is_zero).then_some(OLD_STREAM));
        assert_eq!([0.0, 0.2].map(|speed| gate.send(40, "cmd_vel", speed)), [None, None]);
    }
}

#[test]
fn a_stream_that_flows_through_a_stop_is_not_taken_for_silent() {
    let mut gate = Bench::open();
    gate.latch(1, "a cat", Torque::Release);
    assert!([0, 400, 800].into_iter().all(|heard| gate.send(heard, "cmd_vel", 0.2) == Some(stopped("a cat"))));
    gate.clear(None).unwrap();
    gate.go(900, None).unwrap();
    assert_eq!(gate.send(1200, "cmd_vel", 0.2), Some(OLD_STREAM));
}
