use std::sync::mpsc;
use std::{io, thread};

use reins::app::assemble;
use reins::model::{Code, Stop};
use reins::store::{LatchStore, MemoryLatch};
use serde_json::json;

use super::*;
use crate::rig::ms;

#[test]
fn across_a_restart_until_a_reset_which_moves_nothing_and_grants_no_go() {
    let mut rig = Rig::ready();
    rig.ok("stop", json!({"reason": "a hand is near"}));
    let mut rig = rig.restarted();
    assert!(rig.refused("go_home", json!({}), "stopped").contains("a hand is near"));
    assert_eq!(rig.robot.go(&rig.call(), None).unwrap_err().code, Code::Stopped);
    rig.robot.reset(&rig.call(), None).unwrap();
    assert_eq!(rig.run(DRIVE), Some(Code::NoGo));
    rig.assert_nothing_moved();
    assert_eq!(rig.restarted().granted().run(DRIVE), None);
}

#[test]
fn a_reset_that_names_a_stop_does_not_clear_a_newer_one() {
    let mut rig = Rig::new();
    let stop = |rig: &mut Rig| {
        rig.wait(rig.robot.stop(&rig.call(), "test")).map(|_| rig.robot.state().safety.stop.unwrap().id)
    };
    let [older, newer] = [stop(&mut rig).unwrap(), stop(&mut rig).unwrap()];
    assert!(rig.robot.reset(&rig.call(), Some(older)).is_err() && rig.latch.load().is_some());
    assert!(rig.robot.reset(&rig.call(), Some(newer)).is_ok() && rig.latch.load().is_none());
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
    let outside = Stop { id: 0, reason: "no server answered".into(), source: Source::Cli };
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

/// Says when a stop is being read, and takes its time over that.
struct SlowToRead(MemoryLatch, mpsc::Sender<()>);

impl LatchStore for SlowToRead {
    fn load(&self) -> Option<Stop> {
        self.0.load().inspect(|_| {
            self.1.send(()).unwrap();
            thread::sleep(ms(50));
        })
    }

    fn save(&self, stop: &Stop) -> io::Result<()> {
        self.0.save(stop)
    }

    fn clear(&self) -> io::Result<()> {
        self.0.clear()
    }
}

#[test]
fn no_motion_slips_in_while_another_thread_reads_a_stop_from_outside() {
    let (rig, (began, reading)) = (Rig::new(), mpsc::channel());
    let disk = Box::new(SlowToRead(rig.latch.clone(), began));
    let robot = assemble(&rig.config, Some(&rig.sim), rig.clock.clone(), disk).unwrap().robot;
    robot.go(&rig.call(), None).unwrap();
    rig.latch.save(&Stop { id: 0, reason: "no server answered".into(), source: Source::Cli }).unwrap();
    let drive = || robot.submit(robot.call(Caller::new(Source::Cli, "test")), DRIVE.into()).try_recv().unwrap();
    thread::scope(|scope| {
        scope.spawn(drive);
        reading.recv().unwrap();
        assert_eq!(drive().and_then(|outcome| outcome.code()), Some(Code::Stopped));
    });
}

#[test]
fn a_halt_holds_the_arm_and_latches_nothing() {
    let mut rig = Rig::ready();
    let tickets = both_moving(&mut rig);
    rig.ok("halt", json!({}));
    assert_stands_still(&mut rig);
    assert_eq!(tickets.map(|ticket| rig.wait(ticket).code()), [Some(Code::Cancelled); 2]);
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
        assert_eq!(rig.robot.reset(&in_flight, None).unwrap_err().code, Code::Stopped);
        assert!(rig.latch.load().is_some());
        rig.robot.reset(&rig.call(), None).unwrap();
        assert!(rig.latch.load().is_none());
    }
}
