//! The watchdogs and the duties.

use super::*;

fn order(epoch: u64, lower: Option<u64>, release: u64) -> StopRequest {
    StopRequest { epoch: Epoch(epoch), lower: lower.map(Epoch), release: Epoch(release) }
}

#[test]
fn a_step_may_be_200_ms_after_the_last_in_motion_and_300_ms_before_one() {
    for (activity, gap, stalled) in [
        (Activity::Moving, 200, false),
        (Activity::Moving, 201, true),
        (Activity::Waiting, 300, false),
        (Activity::Waiting, 301, true),
        (Activity::Idle, 9000, false),
    ] {
        let mut watchdog = Watchdog::default();
        assert!(!watchdog.may_write(at(0)) && !watchdog.has_stalled(at(0), activity));
        assert_eq!((watchdog.has_stalled(at(gap), activity), watchdog.gap()), (stalled, ms(gap)));
        assert_eq!([200, 201].map(|age| watchdog.may_write(at(gap + age))), [true, false]);
    }
}

#[test]
fn a_bus_is_lost_after_200_ms_of_nothing_but_failures() {
    let mut timer = FaultTimer::default();
    let expired =
        [(0, true), (100, false), (150, true), (349, true), (350, true), (351, false)].map(|(now, failed)| {
            timer.on_exchange(at(now), failed);
            timer.has_expired(at(now))
        });
    assert_eq!(expired, [false, false, false, false, true, false]);
}

#[test]
fn wheels_with_no_lease_are_braked_if_they_may_turn_or_the_epoch_is_new() {
    for (epoch, leased, may_turn, owed) in
        [(0, false, false, false), (0, false, true, true), (1, false, false, true), (1, true, true, false)]
    {
        let mut brake = BrakeDuty::default();
        brake.review(order(epoch, None, 0), leased, may_turn);
        assert_eq!(brake.is_owed(), owed);
        brake.review(order(epoch, None, 0), false, false);
        assert_eq!(brake.is_owed(), owed, "it stays until it is confirmed");
        brake.review(order(epoch, None, 0), leased, may_turn);
        assert_eq!(brake.is_owed(), owed);
        brake.confirm();
        brake.review(order(epoch, None, 0), false, false);
        assert!(!brake.is_owed());
    }
}

#[test]
fn the_arm_owes_each_order_once_and_until_it_is_confirmed() {
    let powered = ArmCondition { has_torque_switch: true, ..ArmCondition::default() };
    // Whether it holds, is released and sinks.
    for (order, arm, expected) in [
        (order(1, None, 0), powered, [false, false, false]),
        (order(0, None, 0), ArmCondition { interrupted: true, ..powered }, [true, false, false]),
        (order(1, None, 0), ArmCondition::default(), [true, false, false]),
        (order(1, Some(1), 0), powered, [true, false, true]),
        (order(1, Some(1), 0), ArmCondition { known_limp: true, ..powered }, [false, true, false]),
        (order(1, None, 0), ArmCondition { known_limp: true, ..powered }, [false, false, false]),
        (order(1, None, 1), powered, [false, true, false]),
    ] {
        let mut duty = ArmDuty::default();
        let sinks = duty.review(order, arm);
        assert_eq!(([duty.hold, duty.release, sinks], duty.is_owed()), (expected, expected[0] || expected[1]));
        let calm = ArmCondition { interrupted: false, ..arm };
        assert!(!duty.review(order, calm) && [duty.hold, duty.release] == expected[..2]);
        (duty.hold, duty.release) = (false, false);
        assert!(!duty.review(order, calm) && !duty.is_owed());
    }
    let mut duty = ArmDuty::default();
    for epoch in [1, 2] {
        assert!(duty.review(order(epoch, Some(epoch), epoch), powered) && duty.hold && duty.release);
    }
}
