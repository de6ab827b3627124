use super::*;

#[test]
fn a_scope_admits_a_motion_only_with_all_of_its_switches() {
    let mut gate = Bench::open();
    gate.go_within(only(HOME));
    let both = Demand { switches: vec![HOME, DRIVE], ..home() };
    let denials = [home(), drive(), both, trip()].map(|demand| gate.try_another(&demand));
    let outside = |switch| Some(Denial::OutOfScope(switch));
    assert_eq!(denials, [None, outside(DRIVE), outside(DRIVE), outside(TRIP)]);
    assert_eq!(gate.state(at(0)).scope, Some(only(HOME)));
}

#[test]
fn a_speed_may_be_the_scopes_own_and_no_more() {
    let mut gate = Bench::open();
    gate.go_within(up_to(0.25));
    let allowed = [0.25, 0.2500001, -0.3, f64::NAN].map(|speed| gate.try_another(&home_at(speed)).is_none());
    assert_eq!(allowed, [true, false, false, false]);
    assert_eq!(gate.try_another(&home_at(0.5)), Some(Denial::TooFast(JointSpeed::new(0.5))));
    assert_eq!(JointSpeed::new(0.25).radians_per_second(), 0.25);
    let (call, admitted) = (gate.call(), Admission { scope: up_to(0.25), approval: None });
    assert_eq!(gate.admit(at(0), &call, &home()), Ok(admitted));
}

#[test]
fn a_step_keeps_the_speed_and_needs_no_switch_of_its_own() {
    let mut gate = Bench::open();
    gate.go_within(Scope { max_speed: up_to(0.25).max_speed, ..only(TRIP) });
    let call = gate.begin(&trip());
    assert_eq!(gate.pass(0, &step_of(&call), &drive()), None);
    let fast = Demand { speed: Some(JointSpeed::new(0.3)), ..drive() };
    assert_eq!(gate.pass(0, &step_of(&call), &fast), Some(Denial::TooFast(JointSpeed::new(0.3))));
}

#[test]
fn only_another_scope_that_limits_something_ends_what_is_under_way() {
    let ends = [only(HOME), Scope::default(), up_to(0.25)].map(|next| {
        let mut gate = Bench::new(None);
        gate.go_within(only(HOME));
        let call = gate.begin(&home());
        gate.go_within(next);
        gate.permit(at(0), &call).err()
    });
    assert_eq!(ends, [None, None, Some(Denial::GoEnded)]);
}

#[test]
fn a_stream_that_flowed_outside_the_scope_is_not_taken_up_by_a_wider_go() {
    let mut gate = Bench::open();
    gate.go_within(only(HOME));
    assert_eq!(gate.send(0, "cmd_vel", 0.2), Some(Denial::OutOfScope(DRIVE)));
    gate.go(100, None).unwrap();
    assert_eq!(gate.send(200, "cmd_vel", 0.2), Some(Denial::Stale(Staleness::OldStream)));
    assert_eq!(gate.send(700, "cmd_vel", 0.2), None);
}

#[test]
fn the_state_says_why_go_ended_until_the_next_go_or_stop() {
    let mut gate = Bench::open();
    let ended = |gate: &Bench| gate.state(at(0)).go_ended;
    gate.end_go(at(0), GoEnd::Expired);
    gate.end_go(at(0), GoEnd::Revoked);
    assert_eq!(ended(&gate), Some(GoEnd::Expired));
    gate.go(0, None).unwrap();
    assert_eq!(ended(&gate), None);
    gate.end_go(at(0), GoEnd::Revoked);
    gate.latch(1, "a cat", Torque::Keep);
    assert_eq!(ended(&gate), None);
}
