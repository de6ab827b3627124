use super::*;

fn stream() -> Demand {
    Demand::new(MotionKind::JointStream, &[Device::Arm])
}

fn sender(name: &str) -> Caller {
    Caller::new(Source::Stream, name)
}

#[test]
fn a_stream_writes_for_a_quarter_second_after_each_target_and_is_not_revived() {
    let mut gate = Bench::open();
    let call = gate.begin(&stream());
    assert_eq!(gate.renew_stream(at(249), &call), Ok(()));
    assert_eq!([498, 499].map(|now| gate.permit(at(now), &call).err()), [None, Some(Denial::NoLease)]);
    assert_eq!(gate.renew_stream(at(499), &call), Err(Denial::NoLease));
}

#[test]
fn a_stream_holds_the_arm_and_ends_with_a_halt() {
    let mut gate = Bench::open();
    let call = gate.begin(&stream());
    assert_eq!([stream(), home()].map(|it| gate.try_another(&it)), [(); 2].map(|()| Some(Denial::Busy(Device::Arm))));
    gate.halt();
    assert_eq!(gate.renew_stream(at(1), &call), Err(Denial::Halted));
}

#[test]
fn only_a_message_after_a_quarter_second_of_silence_is_a_first() {
    let mut streams = JointStreams::default();
    assert!(!streams.renew(at(0), &sender("a")));
    assert_eq!([0, 249, 498, 748].map(|now| streams.on_message(at(now), &sender("a"))), [true, false, false, true]);
    assert!(streams.renew(at(900), &sender("a")) && !streams.on_message(at(1100), &sender("a")));
    assert!(streams.on_message(at(1100), &sender("b")));
}

#[test]
fn a_sender_that_there_was_no_room_for_does_not_pass_for_new() {
    let mut streams = JointStreams::default();
    assert!((0..16).all(|number| streams.on_message(at(0), &sender(&number.to_string()))));
    assert!(!streams.on_message(at(0), &sender("late")) && !streams.renew(at(0), &sender("late")));
    assert_eq!(
        [200, 400, 600, 850].map(|now| streams.on_message(at(now), &sender("late"))),
        [false, false, false, true]
    );
}
