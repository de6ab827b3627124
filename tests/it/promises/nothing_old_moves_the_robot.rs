use reins::model::{Code, Motion};

use super::*;

/// Each begins a new epoch, and leaves the robot free to move.
const CHANGES: [fn(&Rig); 4] = [
    |rig| drop(rig.robot.halt(&rig.call())),
    |rig| drop(rig.operator.reset(&rig.call(), None)),
    |rig| {
        drop(rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked));
        rig.operator.go(&rig.call(), None).unwrap();
    },
    |rig| {
        drop(rig.robot.stop(&rig.call(), "test"));
        rig.operator.reset(&rig.call(), None).unwrap();
        rig.operator.go(&rig.call(), None).unwrap();
    },
];

#[test]
fn a_call_in_flight_during_a_change_never_starts() {
    for change in CHANGES {
        for motion in [Motion::from(DRIVE), pan_to(20.0, 30.0).into()] {
            let mut rig = Rig::ready();
            let (in_transit, in_the_core) = (rig.call(), rig.submit(motion.clone()));
            change(&rig);
            assert!(matches!(rig.wait(in_the_core).code(), Some(Code::Cancelled | Code::NoGo)));
            let late = rig.robot.submit(in_transit, motion.clone());
            assert!(matches!(rig.wait(late).code(), Some(Code::Cancelled | Code::NoGo)));
            rig.assert_nothing_moved();
            assert_eq!(rig.run(motion), None);
        }
    }
}

#[test]
fn a_call_cancelled_before_it_arrives_never_starts() {
    let mut rig = Rig::ready();
    let call = rig.call();
    rig.robot.cancel(&call);
    assert_eq!(rig.wait(rig.robot.submit(call, DRIVE.into())).code(), Some(Code::Cancelled));
    rig.assert_nothing_moved();
}

fn stream_moves(rig: &mut Rig, then_wait_ms: u64) -> bool {
    drop(stream(rig, 0.2, 0.0));
    rig.stepper.settle();
    let moves = rig.wheels_turn();
    rig.pass(then_wait_ms);
    moves
}

#[test]
fn a_stream_is_ignored_until_it_sends_zero_or_is_silent_for_a_lease() {
    for change in CHANGES {
        let mut rig = Rig::ready();
        assert!(stream_moves(&mut rig, 100));
        change(&rig);
        assert!(!stream_moves(&mut rig, 499) && !stream_moves(&mut rig, 499) && !stream_moves(&mut rig, 500));
        assert!(stream_moves(&mut rig, 100));

        change(&rig);
        assert_eq!(rig.wait(stream(&rig, 0.0, 1.0)).code(), Some(Code::Unreachable));
        assert!(!stream_moves(&mut rig, 100), "a turn on the spot is no zero");
        assert_eq!(rig.wait(stream(&rig, 0.0, 0.0)).code(), None);
        assert!(stream_moves(&mut rig, 100));
    }
}
