use super::*;

const ARM_IS_BUSY: Option<Denial> = Some(Denial::Busy(Device::Arm));
const BASE_IS_BUSY: Option<Denial> = Some(Denial::Busy(Device::Base));
const HEAD_IS_BUSY: Option<Denial> = Some(Denial::Busy(Device::Head));

fn look() -> Demand {
    demand(MotionKind::Single, &[Device::Head], Switch("look"))
}

fn trajectory() -> Demand {
    demand(MotionKind::Trajectory, &[Device::Arm], Switch("joints"))
}

#[test]
fn an_arm_that_rides_on_the_car_waits_for_it_unless_its_own_call_holds_it() {
    let (mut gate, riding) = (Bench::open(), Demand { rides_on: Some(Device::Base), ..home() });
    let driving = gate.begin(&drive());
    assert_eq!([&riding, &home()].map(|demand| gate.try_another(demand)), [BASE_IS_BUSY, None]);
    gate.release(driving.id);
    assert_eq!(gate.try_another(&riding), None);
    let both = gate.begin(&Demand { devices: &[Device::Arm, Device::Base], ..trip() });
    assert_eq!(gate.pass(0, &step_of(&both), &riding), None);
}

#[test]
fn each_device_takes_one_motion() {
    let mut gate = Bench::open();
    let demands = [home(), drive(), look()];
    let calls = demands.each_ref().map(|demand| gate.begin(demand));
    for (demand, call) in demands.iter().zip(&calls) {
        assert!(gate.is_moving());
        assert_eq!(gate.try_another(demand), Some(Denial::Busy(demand.devices[0])));
        gate.release(call.id);
        assert_eq!(gate.try_another(demand), None);
    }
    assert!(!gate.is_moving());
}

#[test]
fn a_behaviour_takes_all_its_devices_or_none() {
    let mut gate = Bench::open();
    let looking = gate.begin(&look());
    assert_eq!([trip(), drive()].map(|demand| gate.try_another(&demand)), [HEAD_IS_BUSY, None]);
    gate.release(looking.id);
    gate.begin(&trip());
    let others = [drive(), look(), stream(0.2), trip(), home()].map(|demand| gate.try_another(&demand));
    assert_eq!(others, [BASE_IS_BUSY, HEAD_IS_BUSY, BASE_IS_BUSY, BASE_IS_BUSY, None]);
}

#[test]
fn a_step_gets_only_what_its_behaviour_holds_and_is_no_start() {
    let mut gate = Bench::open();
    let (whole, other) = (gate.begin(&trip()), gate.call());
    assert_eq!(gate.pass(0, &step_of(&whole), &home()), ARM_IS_BUSY);
    assert_eq!(gate.pass(0, &step_of(&other), &drive()), BASE_IS_BUSY);
    for step in std::iter::repeat_with(|| step_of(&whole)).take(30) {
        assert!(!gate.is_stepping(whole.id.call));
        gate.admit(at(0), &step, &drive()).unwrap();
        assert!(gate.is_stepping(whole.id.call) && !gate.is_stepping(other.id.call));
        gate.release(step.id);
    }
    assert_eq!(gate.try_another(&drive()), BASE_IS_BUSY);
}

#[test]
fn a_step_that_ends_frees_no_other_steps_device() {
    let mut gate = Bench::open();
    let whole = gate.begin(&trip());
    let [driving, looking, refused] = [(); 3].map(|()| step_of(&whole));
    gate.admit(at(0), &driving, &drive()).unwrap();
    gate.admit(at(0), &looking, &look()).unwrap();
    gate.admit(at(0), &refused, &home()).unwrap_err();
    [&refused, &looking, &whole].into_iter().for_each(|request| gate.release(request.id));
    assert!(gate.is_stepping(whole.id.call));
    assert_eq!([drive(), look()].map(|demand| gate.try_another(&demand)), [BASE_IS_BUSY, None]);
}

#[test]
fn a_halt_frees_what_a_behaviour_holds_but_nothing_that_still_moves() {
    let mut gate = Bench::open();
    let whole = gate.begin(&trip());
    gate.begin(&home());
    gate.admit(at(0), &step_of(&whole), &drive()).unwrap();
    gate.halt();
    assert_eq!([look(), drive(), home()].map(|demand| gate.try_another(&demand)), [None, BASE_IS_BUSY, ARM_IS_BUSY]);
}

#[test]
fn a_switch_ends_its_motions_for_good_and_a_step_answers_to_its_behaviours() {
    let mut gate = Bench::open();
    let (whole, homing) = (gate.begin(&trip()), gate.begin(&home()));
    let step = step_of(&whole);
    gate.admit(at(0), &step, &drive()).unwrap();
    let mut without = |switch| {
        gate.set(switch, false);
        gate.set(switch, true);
        [&whole, &step, &homing].map(|request| matches!(gate.check(at(0), request), Err(Denial::SwitchedOff(_))))
    };
    assert_eq!(without(DRIVE), [false, false, false]);
    assert_eq!(without(TRIP), [true, true, false]);
    assert_eq!(without(HOME), [true, true, true]);
}

#[test]
fn a_motion_that_slipped_past_a_switch_is_ended_too() {
    let mut gate = Bench::open();
    gate.set(DRIVE, false);
    let requests = [gate.begin(&drive()), gate.begin(&home())];
    gate.set(HOME, true);
    assert_eq!(requests.map(|request| gate.check(at(0), &request)), [Err(Denial::SwitchedOff(DRIVE)), Ok(())]);
}

#[test]
fn the_wheels_get_permits_only_within_one_lease_of_a_second_at_most() {
    for (asked, given) in [(300, 300), (1000, 1000), (1001, 1000)] {
        let mut gate = Bench::open();
        let driving = gate.begin(&drive());
        assert_eq!(gate.permit(at(0), &driving), Err(Denial::NoLease));
        let lease = Ok(Lease { began: at(10), ends: at(10 + given) });
        assert_eq!(gate.begin_lease(at(10), &driving, ms(asked), ms(10)), lease);
        assert_eq!(gate.begin_lease(at(200), &driving, ms(asked), ms(0)), lease);
        let permitted = |now| gate.permit_on_lease(at(now), &driving, true).map(|permit| permit.is_some());
        assert_eq!([9 + given, 10 + given].map(permitted), [Ok(true), Ok(false)]);
        gate.halt();
        assert_eq!(gate.permit_on_lease(at(10), &driving, true), Err(Denial::Halted));
        assert_eq!(gate.begin_lease(at(10), &driving, ms(asked), ms(0)), Err(Denial::Halted));
    }
}

#[test]
fn a_topics_lease_is_a_dead_man_that_runs_from_its_admission() {
    let mut gate = Bench::open();
    let message = gate.message("cmd_vel");
    gate.admit(at(0), &message, &stream(0.2)).unwrap();
    assert_eq!(gate.begin_lease(at(100), &message, ms(900), ms(100)).map(|lease| lease.ends), Ok(at(500)));
    assert!(gate.permit_on_lease(at(499), &message, true).unwrap().is_some());
    let silent = [true, false].map(|turning| gate.permit_on_lease(at(500), &message, turning));
    assert_eq!(silent, [Err(Denial::StreamWentSilent), Ok(None)]);
}

#[test]
fn a_stream_can_renew_or_end_only_its_own_lease() {
    let mut gate = Bench::open();
    let rests = |gate: &mut Bench, topic| gate.gate.admit_rest(at(0), &gate.message(topic), true);
    gate.begin(&home());
    assert!(!rests(&mut gate, "cmd_vel"));
    gate.gate.admit(at(0), &gate.message("cmd_vel"), &stream(0.2)).unwrap();
    assert_eq!(gate.send(0, "ackermann_cmd", 0.2), BASE_IS_BUSY);
    assert_eq!([rests(&mut gate, "ackermann_cmd"), rests(&mut gate, "cmd_vel")], [false, true]);
}

#[test]
fn a_step_can_ask_for_rest_while_its_behaviour_has_the_wheels() {
    let mut gate = Bench::open();
    let whole = gate.begin(&trip());
    assert!(gate.admit_rest(at(0), &step_of(&whole), true));
    gate.halt();
    assert!(!gate.admit_rest(at(0), &step_of(&whole), true));
}

#[test]
fn sixteen_messages_may_wait_for_the_loop_and_a_zero_always_fits_behind_them() {
    for steers in [false, true] {
        let mut gate = Bench::open();
        let sent = [(); 17].map(|()| gate.gate.admit(at(0), &gate.message("cmd_vel"), &stream(0.2)).err());
        assert!(sent[..16].iter().all(Option::is_none) && sent[16] == BASE_IS_BUSY);
        let zeros = [(); 2].map(|()| match gate.message("cmd_vel") {
            zero if steers => gate.admit(at(0), &zero, &stream(0.0)).is_ok(),
            zero => gate.admit_rest(at(0), &zero, true),
        });
        assert_eq!(zeros, [true, false]);
    }
}

#[test]
fn a_trajectory_runs_on_until_its_successor_needs_it_gone() {
    let mut gate = Bench::open();
    let driving = gate.begin(&drive());
    let calls = [(); 3].map(|()| gate.begin(&trajectory()));
    assert_eq!(gate.try_another(&home()), ARM_IS_BUSY);
    assert_eq!(calls.each_ref().map(|call| gate.has_predecessor(call.id)), [false, true, true]);
    assert_eq!(gate.check(at(0), &calls[0]), Ok(()));

    gate.preempt_predecessors(calls[1].id);
    assert_eq!(gate.check(at(0), &calls[0]), Err(Denial::Preempted));
    assert!([&driving, &calls[1], &calls[2]].iter().all(|call| gate.check(at(0), call).is_ok()));
    gate.release(calls[0].id);
    assert!(!gate.has_predecessor(calls[1].id));
}

#[test]
fn a_trajectory_replaces_no_other_kind_of_motion_and_each_is_a_start() {
    let mut gate = Bench::open();
    let homing = gate.begin(&home());
    assert_eq!(gate.try_another(&trajectory()), ARM_IS_BUSY);
    gate.release(homing.id);
    gate.begin(&trajectory());
    let successors = [(); 19].map(|()| gate.try_another(&trajectory()));
    assert_eq!(successors[17..], [None, Some(Denial::RateLimited { per_second: 20 })]);
}
