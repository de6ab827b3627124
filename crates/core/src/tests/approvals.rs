use super::*;

impl Bench {
    fn ask(&mut self, demand: &Demand) -> ApprovalId {
        self.gate.request_approval(at(0), &self.call(), demand).unwrap()
    }

    fn allow(&mut self, id: ApprovalId) -> Result<(), Denial> {
        self.gate.approve(&self.key, at(0), &self.call(), id)
    }

    /// The same demand, as the repeat of a request that has been approved.
    fn approved(&mut self, demand: Demand) -> Demand {
        let id = self.ask(&demand);
        self.allow(id).unwrap();
        Demand { repeats: Some(id), ..demand }
    }

    fn ids(&self) -> Vec<u64> {
        self.approvals().open().iter().map(|request| request.id.0).collect()
    }
}

#[test]
fn an_approval_runs_its_own_call_once_and_nothing_else() {
    let mut gate = Bench::new(None);
    let waiting = Demand { repeats: Some(gate.ask(&home())), ..home() };
    let again = gate.approved(home());
    assert_eq!([waiting, home()].map(|demand| gate.try_another(&demand)), [Some(Denial::NoGo), Some(Denial::NoGo)]);
    assert_eq!(gate.pass(0, &gate.message("another caller"), &again), Some(Denial::NoGo));
    let call = gate.begin(&again);
    assert!(gate.permit(at(0), &call).is_ok() && gate.is_claimed(Device::Arm) && !gate.is_claimed(Device::Base));
    assert_eq!(gate.try_another(&drive()), Some(Denial::NoGo));
    assert_eq!(gate.clone().admit(at(0), &call, &drive()), Err(Denial::NoGo));
    gate.release(call.id);
    assert_eq!(gate.check_call(at(0), &call), Err(Denial::NoGo));
    assert_eq!(gate.try_another(&again), Some(Denial::NoGo));
}

#[test]
fn an_approved_behaviour_takes_its_steps_until_it_ends() {
    let mut gate = Bench::new(None);
    let (again, other) = (gate.approved(trip()), gate.approved(home()));
    let (call, beside) = (gate.begin(&again), gate.begin(&other));
    gate.release(beside.id);
    assert_eq!([(); 2].map(|()| gate.pass(0, &step_of(&call), &drive())), [None, None]);
    gate.halt();
    assert_eq!(gate.pass(0, &step_of(&call), &drive()), Some(Denial::Halted));
    gate.release(call.id);
    assert_eq!(gate.pass(0, &step_of(&call), &drive()), Some(Denial::NoGo));
}

#[test]
fn neither_a_stream_nor_a_step_can_use_an_approval() {
    let mut gate = Bench::new(None);
    let (flowing, stepping) = (gate.approved(stream(0.2)), gate.approved(drive()));
    assert_eq!(gate.try_another(&flowing), Some(Denial::NoGo));
    assert_eq!(gate.pass(0, &step_of(&gate.call()), &stepping), Some(Denial::NoGo));
}

#[test]
fn a_call_that_finds_its_device_busy_keeps_its_approval() {
    let mut gate = Bench::new(None);
    let [first, second] = [(); 2].map(|()| gate.approved(home()));
    let call = gate.begin(&first);
    assert_eq!(gate.try_another(&second), Some(Denial::Busy(Device::Arm)));
    gate.release(call.id);
    assert_eq!(gate.try_another(&second), None);
}

#[test]
fn an_approval_lasts_a_minute_and_a_request_ten() {
    let mut gate = Bench::new(None);
    gate.ask(&drive());
    gate.approved(home());
    let open = [59_999, 60_000, 599_999, 600_000].map(|milliseconds| {
        gate.tick(at(milliseconds), Duration::ZERO);
        gate.ids()
    });
    assert_eq!(open, [vec![1, 2], vec![1], vec![1], vec![]]);
}

#[test]
fn a_stop_a_revoke_a_suspend_and_another_go_end_every_approval() {
    type Event = fn(&mut Bench);
    let events: [(Event, bool); 7] = [
        (|gate| _ = gate.latch(1, "a cat", Torque::Keep), false),
        (|gate| gate.end_go(at(0), GoEnd::Revoked), false),
        (|gate| gate.end_go(at(0), GoEnd::Suspended), false),
        (|gate| gate.go(0, None).unwrap(), false),
        (|gate| gate.end_go(at(0), GoEnd::Expired), true),
        (|gate| gate.go_within(only(DRIVE)), false),
        (|gate| gate.halt(), true),
    ];
    for (index, (event, stays)) in events.into_iter().enumerate() {
        let mut gate = Bench::new(None);
        gate.approved(home());
        event(&mut gate);
        assert_eq!(gate.ids().len(), usize::from(stays), "event {index}");
    }
}

#[test]
fn a_stopped_robot_takes_no_request_and_a_stale_approval_counts_for_nothing() {
    let mut gate = Bench::new(None);
    let (id, stale) = (gate.ask(&home()), Request { staleness: Some(Staleness::SenderGone), ..gate.call() });
    assert_eq!(gate.gate.approve(&gate.key, at(0), &stale, id), Err(Denial::Stale(Staleness::SenderGone)));
    gate.latch(1, "a cat", Torque::Keep);
    assert_eq!(gate.gate.request_approval(at(0), &stale, &home()), Err(stopped("a cat")));
    assert_eq!(gate.allow(id), Err(Denial::NotWaiting(Some(id))));
}

#[test]
fn an_approval_raises_the_speed_limit_only_to_what_the_call_asks_for() {
    let mut gate = Bench::new(None);
    gate.go_within(Scope { zone: Some("left".into()), max_speed: up_to(0.25).max_speed, ..only(DRIVE) });
    let scopes = [home(), home_at(0.5)].map(|demand| {
        let again = gate.approved(demand);
        gate.admission_for(&gate.call(), &again).unwrap().scope
    });
    assert_eq!(scopes, [up_to(0.25), up_to(0.5)]);
}

#[test]
fn a_flood_ends_no_request_and_leaves_room_for_other_callers() {
    let mut gate = Bench::new(None);
    gate.gate = gate.gate.clone().numbering_requests_after(ApprovalId(1000));
    let mut flood = |name: &str| {
        let call = gate.message(name);
        (0..40).filter(|_| gate.request_approval(at(0), &call, &home()).is_ok()).count()
    };
    assert_eq!(["a", "b", "c", "d", "e"].map(&mut flood), [32, 32, 32, 32, 0]);
    assert_eq!(gate.ids(), Vec::from_iter(1001..=1128));
}

#[test]
fn an_approval_with_no_id_is_for_the_only_request_that_a_person_can_have_in_mind() {
    let mut gate = Bench::new(None);
    let meant = |gate: &Bench, milliseconds| gate.approvals().meant(at(milliseconds), None);
    assert_eq!(meant(&gate, 0), Err(Denial::NotWaiting(None)));
    let spent = gate.approved(drive());
    let first = gate.ask(&home());
    assert_eq!(gate.allow(spent.repeats.unwrap()), Err(Denial::NotWaiting(spent.repeats)));
    assert_eq!((gate.try_another(&spent), meant(&gate, 0)), (None, Ok(first)));
    let second = gate.ask(&home());
    assert_eq!(meant(&gate, 0), Err(Denial::WhichRequest(vec![first, second])));
    gate.withdraw(at(0), first);
    assert_eq!([meant(&gate, 59_999), meant(&gate, 60_000)], [Err(Denial::WhichRequest(vec![second])), Ok(second)]);
}

#[test]
fn a_denial_ends_one_request_or_all() {
    let mut gate = Bench::new(None);
    let [first, second, third] = [(); 3].map(|()| gate.ask(&home()));
    gate.allow(third).unwrap();
    assert_eq!(gate.gate.deny(&gate.key, Some(second)), [second]);
    assert_eq!(gate.gate.deny(&gate.key, None), [first, third]);
}
