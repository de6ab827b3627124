use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use reins::app::{Assembly, assemble};
use reins::model::{Code, Stop};
use reins::store::LatchStore;
use serde_json::json;

use super::*;
use crate::rig::ms;

#[test]
fn across_a_restart_until_a_reset_which_moves_nothing_and_grants_no_go() {
    let mut rig = Rig::ready();
    rig.ok("stop", json!({"reason": "a hand is near"}));
    let mut rig = rig.restarted();
    assert!(rig.refused("go_home", json!({}), "stopped").contains("a hand is near"));
    assert_eq!(rig.operator.go(&rig.call(), None).unwrap_err().code, Code::Stopped);
    rig.operator.reset(&rig.call(), None).unwrap();
    assert_eq!(rig.run(DRIVE), Some(Code::NoGo));
    rig.assert_nothing_moved();
    assert_eq!(rig.restarted().granted().run(DRIVE), None);
}

#[test]
fn with_every_reason_that_was_given_and_who_gave_it() {
    let mut rig = Rig::new();
    rig.ok("stop", json!({"reason": "a hand is near"}));
    let first = rig.robot.state().safety.stop.unwrap().id;
    rig.wait(rig.robot.stop(&rig.call(), "smoke")).unwrap();
    let mut rig = rig.restarted();
    assert!(rig.operator.reset(&rig.call(), Some(first)).unwrap_err().message.contains("smoke"));
    let status = rig.ok("get_status", json!({}));
    let causes = status["stop_causes"].as_array().unwrap().iter().map(|it| json!([it["reason"], it["source"]]));
    assert_eq!(Vec::from_iter(causes), [json!(["a hand is near", "mcp"]), json!(["smoke", "ros_action"])]);
}

#[test]
fn a_stream_that_only_steered_does_not_start_the_car_over_a_stop_on_disk() {
    let mut rig = Rig::ready();
    let message = |rig: &Rig, speed| {
        let call = rig.robot.call(Caller::new(Source::RosTopic, "ackermann_cmd"));
        drop(rig.robot.submit(call, BaseMotion::Stream { speed, turn: Turn::Steering(0.2) }.into()));
    };
    message(&rig, 0.0);
    rig.pass(5);
    rig.latch.save(&Stop::new(1, "from outside", Source::Cli)).unwrap();
    message(&rig, 0.2);
    rig.pass(400);
    assert!(!rig.trace().iter().any(crate::rig::wheels_turn));
}

#[test]
fn a_reset_that_names_a_stop_does_not_clear_a_newer_one() {
    let mut rig = Rig::new();
    let stop = |rig: &mut Rig| {
        rig.wait(rig.robot.stop(&rig.call(), "test")).map(|_| rig.robot.state().safety.stop.unwrap().id)
    };
    let [older, newer] = [stop(&mut rig).unwrap(), stop(&mut rig).unwrap()];
    assert!(rig.operator.reset(&rig.call(), Some(older)).is_err() && rig.latch.load().is_some());
    assert!(rig.operator.reset(&rig.call(), Some(newer)).is_ok() && rig.latch.load().is_none());
}

#[test]
fn removing_the_latch_under_a_running_server_clears_nothing() {
    let mut rig = Rig::ready();
    rig.ok("stop", json!({}));
    rig.latch.clear().unwrap();
    rig.pass(300);
    assert_eq!(rig.restarted().run(DRIVE), Some(Code::Stopped));
}

#[test]
fn a_stop_latched_from_outside_is_obeyed() {
    let outside = Stop::new(0, "no server answered", Source::Cli);
    let mut idle = Rig::ready();
    idle.latch.save(&outside).unwrap();
    assert_eq!(idle.run(DRIVE), Some(Code::Stopped));
    idle.assert_nothing_moved();

    let mut moving = Rig::ready();
    let _moving = both_moving(&mut moving);
    moving.latch.save(&outside).unwrap();
    moving.pass(200);
    assert_stands_still(&mut moving);
}

/// Counts its reads, and cannot remove its file, as on a read-only disk.
struct ReadOnly(Arc<AtomicU32>);

impl LatchStore for ReadOnly {
    fn load(&self) -> Option<Stop> {
        self.0.fetch_add(1, Ordering::SeqCst);
        None
    }

    fn save(&self, _: &Stop) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    fn clear(&self) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }
}

#[test]
fn no_motion_or_stop_touches_the_disk_on_its_callers_thread_and_a_reset_that_cannot_leaves_the_stop() {
    let (rig, reads) = (Rig::new(), Arc::<AtomicU32>::default());
    let Assembly { robot, operator, .. } =
        assemble(&rig.config, Some(&rig.sim), rig.clock.clone(), Box::new(ReadOnly(reads.clone()))).unwrap();
    let call = || robot.call(Caller::new(Source::Cli, "test"));
    operator.go(&call(), None).unwrap();
    let before = reads.load(Ordering::SeqCst);
    let _under_way =
        (robot.submit(call(), DRIVE.into()), robot.submit(call(), ArmMotion::Home.into()), robot.stop(&call(), "test"));
    assert_eq!(reads.load(Ordering::SeqCst), before);
    assert!(operator.reset(&call(), None).unwrap_err().message.contains("The stop stays"));
    assert!(robot.state().safety.stop.is_some());
}

#[test]
fn a_car_does_not_start_while_nobody_can_look_for_a_stop_on_the_disk() {
    let mut rig = Rig::ready();
    rig.hang("supervisor", ms(2000));
    assert_eq!(rig.run(DRIVE), Some(Code::Device));
    rig.assert_nothing_moved();
}

#[test]
fn a_slow_look_at_the_disk_shortens_no_drive_and_lengthens_no_streams_lease() {
    for (is_stream, ends_ms) in [(true, 500), (false, 700)] {
        let mut rig = Rig::ready();
        rig.hang("supervisor", ms(200));
        let half_a_second = BaseMotion::Drive { speed: 0.2, seconds: 0.5 };
        let _under_way = if is_stream { stream(&rig, 0.2, 0.0) } else { rig.submit(half_a_second) };
        rig.pass(ends_ms - 5);
        assert!(rig.wheels_turn());
        rig.pass(10);
        assert!(!rig.wheels_turn());
    }
}

#[test]
fn a_halt_holds_the_arm_and_latches_nothing() {
    let mut rig = Rig::ready();
    let tickets = both_moving(&mut rig);
    rig.ok("halt", json!({}));
    assert_stands_still(&mut rig);
    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [Some(Code::Cancelled); 2]);
    assert!(rig.truth().torque && rig.latch.load().is_none());
    assert_eq!(rig.run(ArmMotion::Home), None);
}

#[test]
fn a_reset_in_flight_does_not_clear_a_stop_that_overtook_it() {
    for was_stopped in [false, true] {
        let mut rig = Rig::ready();
        if was_stopped {
            rig.wait(rig.robot.stop(&rig.call(), "first")).unwrap();
        }
        let in_flight = rig.call();
        rig.wait(rig.robot.stop(&rig.call(), "second")).unwrap();
        assert_eq!(rig.operator.reset(&in_flight, None).unwrap_err().code, Code::Stopped);
        assert!(rig.latch.load().is_some());
        rig.operator.reset(&rig.call(), None).unwrap();
        assert!(rig.latch.load().is_none());
    }
}
