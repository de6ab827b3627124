use super::*;
use crate::model::{ArmMotion, Behaviour, Course, ToolName};

const HOME: Motion = Motion::Arm(ArmMotion::Home);
const LOOK: Motion = Motion::Base(BaseMotion::Head { pan: Some(0.1), tilt: None });

/// It holds the base and the head.
fn trip() -> Motion {
    Behaviour::NavigateTo { name: "door".into(), speed: 0.2 }.into()
}

fn trajectory() -> Motion {
    Course::default().into()
}

#[track_caller]
fn begin(gate: &mut Gate, id: u64, motion: &Motion) -> Call {
    let call = call(gate, id);
    gate.admit(at(0), &call, motion).unwrap();
    call
}

fn try_another(gate: &mut Gate, motion: &Motion) -> Result<(), Refusal> {
    let call = call(gate, 99);
    gate.admit(at(0), &call, motion).inspect(|()| gate.release(&call))
}

#[test]
fn each_device_takes_one_motion() {
    let mut gate = open_gate();
    let motions = [(1, HOME, "arm"), (2, DRIVE, "base"), (3, LOOK, "head")];
    let calls = motions.each_ref().map(|(id, motion, _)| begin(&mut gate, *id, motion));
    for ((_, motion, device), call) in motions.iter().zip(&calls) {
        assert!(gate.is_moving());
        assert_refused(try_another(&mut gate, motion), Code::Busy, &format!("The {device} is busy"));
        gate.release(call);
        assert_eq!(try_another(&mut gate, motion), Ok(()));
    }
    assert!(!gate.is_moving());
}

#[test]
fn a_behaviour_takes_all_its_devices_or_none() {
    let mut gate = open_gate();
    let looking = begin(&mut gate, 1, &LOOK);
    assert_eq!(code(try_another(&mut gate, &trip())), Some(Code::Busy));
    assert_eq!(try_another(&mut gate, &DRIVE), Ok(()));
    gate.release(&looking);
    begin(&mut gate, 2, &trip());
    let others = [DRIVE, LOOK, stream(0.2), trip(), HOME].map(|motion| code(try_another(&mut gate, &motion)));
    assert_eq!(others, [Some(Code::Busy), Some(Code::Busy), Some(Code::Busy), Some(Code::Busy), None]);
}

#[test]
fn a_step_gets_only_what_its_behaviour_holds_and_is_no_start() {
    let mut gate = open_gate();
    let whole = begin(&mut gate, 1, &trip());
    assert_eq!(code(gate.admit(at(0), &whole.step(), &HOME)), Some(Code::Busy));
    assert_eq!(code(gate.admit(at(0), &call(&gate, 2).step(), &DRIVE)), Some(Code::Busy));
    for step in std::iter::repeat_with(|| whole.step()).take(30) {
        assert!(!gate.is_stepping(&whole));
        gate.admit(at(0), &step, &DRIVE).unwrap();
        assert!(gate.is_stepping(&whole) && !gate.is_stepping(&call(&gate, 2)));
        gate.release(&step);
    }
    assert_eq!(code(try_another(&mut gate, &DRIVE)), Some(Code::Busy));
}

#[test]
fn a_step_that_ends_frees_no_other_steps_device() {
    let mut gate = open_gate();
    let whole = begin(&mut gate, 1, &trip());
    let [driving, looking, refused] = [(); 3].map(|()| whole.step());
    gate.admit(at(0), &driving, &DRIVE).unwrap();
    gate.admit(at(0), &looking, &LOOK).unwrap();
    gate.admit(at(0), &refused, &HOME).unwrap_err();
    [&refused, &looking, &whole].into_iter().for_each(|call| gate.release(call));
    assert!(gate.is_stepping(&whole));
    assert_eq!([DRIVE, LOOK].map(|motion| code(try_another(&mut gate, &motion))), [Some(Code::Busy), None]);
}

#[test]
fn a_halt_frees_what_a_behaviour_holds_but_nothing_that_still_moves() {
    let mut gate = open_gate();
    let whole = begin(&mut gate, 1, &trip());
    begin(&mut gate, 2, &HOME);
    gate.admit(at(0), &whole.step(), &DRIVE).unwrap();
    gate.halt();
    let others = [LOOK, DRIVE, HOME].map(|motion| code(try_another(&mut gate, &motion)));
    assert_eq!(others, [None, Some(Code::Busy), Some(Code::Busy)]);
}

#[test]
fn a_switch_ends_the_motions_of_its_tool_for_good_and_a_step_answers_to_its_behaviours() {
    let mut gate = open_gate();
    let (whole, homing) = (begin(&mut gate, 1, &trip()), begin(&mut gate, 2, &HOME));
    let step = whole.step();
    gate.admit(at(0), &step, &DRIVE).unwrap();
    let mut without = |tool| {
        gate.switch(tool, false).and_then(|()| gate.switch(tool, true)).unwrap();
        [&whole, &step, &homing].map(|call| code(gate.permits(at(0), call)) == Some(Code::Disabled))
    };
    assert_eq!(without(ToolName::Drive), [false, false, false]);
    assert_eq!(without(ToolName::NavigateTo), [true, true, false]);
    assert_eq!(without(ToolName::GoHome), [true, true, true]);
}

#[test]
fn a_motion_that_slipped_past_a_switch_is_ended_too() {
    let mut gate = open_gate();
    gate.switch(ToolName::Drive, false).unwrap();
    let (driving, homing) = (begin(&mut gate, 1, &DRIVE), begin(&mut gate, 2, &HOME));
    gate.switch(ToolName::GoHome, true).unwrap();
    assert_eq!([driving, homing].map(|call| code(gate.permits(at(0), &call))), [Some(Code::Disabled), None]);
}

#[test]
fn a_stream_can_renew_or_end_only_its_own_lease() {
    let mut gate = open_gate();
    let rests = |gate: &mut Gate, topic| gate.admit_rest(at(0), &message(gate, topic), &stream(0.0), true);
    begin(&mut gate, 1, &HOME);
    assert!(!rests(&mut gate, "cmd_vel"));
    gate.admit(at(0), &message(&gate, "cmd_vel"), &stream(0.2)).unwrap();
    assert_eq!(code(gate.admit(at(0), &message(&gate, "ackermann_cmd"), &stream(0.2))), Some(Code::Busy));
    assert_eq!([rests(&mut gate, "ackermann_cmd"), rests(&mut gate, "cmd_vel")], [false, true]);
}

#[test]
fn a_step_can_ask_for_rest_while_its_behaviour_has_the_wheels() {
    let mut gate = open_gate();
    let whole = begin(&mut gate, 1, &trip());
    assert!(gate.admit_rest(at(0), &whole.step(), &stream(0.0), true));
    gate.halt();
    assert!(!gate.admit_rest(at(0), &whole.step(), &stream(0.0), true));
}

#[test]
fn sixteen_messages_may_wait_for_the_loop_and_a_zero_always_fits_behind_them() {
    let steering_at_rest = BaseMotion::Stream { speed: 0.0, turn: Turn::Steering(0.3) }.into();
    for steers in [false, true] {
        let mut gate = open_gate();
        let sent = [(); 17].map(|()| code(gate.admit(at(0), &message(&gate, "cmd_vel"), &stream(0.2))));
        assert_eq!((&sent[..16], sent[16]), (&[None; 16][..], Some(Code::Busy)));
        let zeros = [(); 2].map(|()| match message(&gate, "cmd_vel") {
            zero if steers => gate.admit(at(0), &zero, &steering_at_rest).is_ok(),
            zero => gate.admit_rest(at(0), &zero, &stream(0.0), true),
        });
        assert_eq!(zeros, [true, false]);
    }
}

#[test]
fn a_trajectory_runs_on_until_its_successor_needs_it_gone() {
    let mut gate = open_gate();
    let driving = begin(&mut gate, 1, &DRIVE);
    let calls = [2, 3, 4].map(|id| begin(&mut gate, id, &trajectory()));
    assert_eq!(code(try_another(&mut gate, &HOME)), Some(Code::Busy));
    assert_eq!(calls.each_ref().map(|call| gate.has_forerunner(call)), [false, true, true]);
    assert_eq!(gate.permits(at(0), &calls[0]), Ok(()));

    gate.make_way_for(&calls[1]);
    assert_refused(gate.permits(at(0), &calls[0]), Code::Cancelled, "A newer trajectory replaced");
    assert_eq!([&driving, &calls[1], &calls[2]].map(|call| code(gate.permits(at(0), call))), [None; 3]);
    gate.release(&calls[0]);
    assert!(!gate.has_forerunner(&calls[1]));
}

#[test]
fn a_trajectory_replaces_no_other_kind_of_motion_and_each_is_a_start() {
    let mut gate = open_gate();
    let homing = begin(&mut gate, 1, &HOME);
    assert_eq!(code(try_another(&mut gate, &trajectory())), Some(Code::Busy));
    gate.release(&homing);
    begin(&mut gate, 2, &trajectory());
    let successors = [(); 19].map(|()| code(try_another(&mut gate, &trajectory())));
    assert_eq!(successors[17..], [None, Some(Code::RateLimited)]);
}
