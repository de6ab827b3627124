//! The arm's driver on a bad bus.

use std::io;
use std::sync::atomic::{AtomicU32, Ordering};

use reins_drivers::feetech::FeetechArm;
use reins_drivers::wire::Serial;

use super::*;

/// Hands over a byte at a time, counts the milliseconds that a real port would wait, and can stop the robot.
struct SlowPort {
    wire: Box<dyn Serial>,
    waited_ms: Arc<AtomicU32>,
    stop_at_ms: Option<(u32, Interrupt)>,
}

impl Serial for SlowPort {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(3).try_for_each(|part| self.wire.send(part))
    }

    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<usize> {
        let count = self.wire.receive(&mut buffer[..1], wait)?;
        let wait = if count == 0 { wait.as_millis() as u32 } else { 0 };
        let waited = self.waited_ms.fetch_add(wait, Ordering::SeqCst) + wait;
        self.stop_at_ms.iter().filter(|(at, _)| waited >= *at).for_each(|(_, interrupt)| interrupt.raise());
        Ok(count)
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.wire.discard_input()
    }
}

fn slow_arm(bench: &Bench, stop_at_ms: Option<u32>) -> (FeetechArm, Arc<AtomicU32>) {
    let waited_ms = Arc::new(AtomicU32::new(0));
    let stop_at_ms = stop_at_ms.map(|at| (at, bench.interrupt.clone()));
    let port = SlowPort { wire: bench.sim.serial(), waited_ms: waited_ms.clone(), stop_at_ms };
    let arm = FeetechArm::open(Box::new(port), bench.interrupt.clone()).unwrap();
    waited_ms.store(0, Ordering::SeqCst);
    (arm, waited_ms)
}

#[test]
fn with_five_percent_of_packets_lost_or_damaged_two_hundred_moves_arrive() {
    let bench = Bench::new("faults: [{packets_lost_percent: 2.5, packets_damaged_percent: 2.5}]");
    let (arm, mut random) = (&mut *bench.arm(), fastrand::Rng::with_seed(1));
    let home = Config::default().arm.limits().home;
    for _ in 0..200 {
        let target: Joints = home.iter().map(|angle| angle + (random.f64() - 0.5) * 0.1).collect();
        let trajectory = bench.plan(arm, target, 60.0);
        bench.follow(arm, &trajectory, trajectory.seconds() + 0.1);
        assert!(bench.sim.truth().joints().distance(&target).to_degrees() < 0.15);
    }
}

#[test]
fn a_release_lands_through_heavy_loss() {
    for seed in 0..50 {
        let bench = Bench::new(&format!("seed: {seed}\narm: {{torque: true}}"));
        let mut arm = bench.arm();
        bench.sim.set_faults(|faults| faults.packets_lost_percent = 15.0);
        arm.release(bench.now()).unwrap();
        assert!(!bench.sim.truth().torque);
    }
}

#[test]
fn an_echo_is_never_taken_for_a_reply() {
    let bench = Bench::new("faults: [{bus_echoes: true, servos_gone: [gripper], servos_overvolted: [shoulder_pan]}]");
    let mut bus = bench.bus();
    // This reply is byte for byte the ping itself.
    assert_eq!([1, 2, 6].map(|id| bus.ping(id).unwrap()), [Some(1), Some(0), None]);
    assert!(bus.read(&[Servo::Gripper], [register::POSITION; 2], Priority::Routine).is_err());
    bench.sim.set_faults(|faults| faults.servos_gone.clear());
    bench.pick_up(&mut *bench.arm());
}

#[test]
fn alarms_are_reported_beside_good_data() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    let before = arm.sense(bench.now()).unwrap();
    bench.sim.set_faults(|faults| {
        faults.servos_overloaded = vec![Servo::ShoulderLift];
        faults.servos_hot = vec![Servo::ElbowFlex];
        faults.servos_overvolted = vec![Servo::Gripper];
    });
    let after = arm.sense(bench.now()).unwrap();
    assert_eq!(after.joints, before.joints);
    assert!(after.servos[1].overloaded && !before.servos[1].overloaded);
    assert_eq!((after.servos[2].celsius, after.servos[5].volts), (68.0, 15.0));
}

#[test]
fn servos_that_ignore_sync_reads_are_read_one_by_one_and_soon_without_a_wait() {
    let bench = Bench::new("faults: [{sync_read_broken: true}]");
    let (mut arm, waited_ms) = slow_arm(&bench, None);
    bench.grip(&mut arm, 1.0, 0.4);
    waited_ms.store(0, Ordering::SeqCst);
    assert_eq!(bench.grip(&mut arm, 1.0, 0.7).opening, 1.0);
    assert_eq!(waited_ms.load(Ordering::SeqCst), 0);
}

#[test]
fn a_servo_that_is_gone_is_named_and_the_others_are_still_made_safe() {
    let bench = Bench::new("");
    let arm = &mut *bench.arm();
    let trajectory = bench.plan(arm, pose(0.2, 0.1, 0.05), 60.0);
    bench.follow(arm, &trajectory, 0.5);
    arm.follow(permit(bench.now()), &trajectory, 0.6).unwrap();
    bench.sim.set_faults(|faults| faults.servos_gone = vec![Servo::ElbowFlex]);
    let lift = bench.sim.truth().joints_deg["shoulder_lift"];
    assert_eq!(arm.sense(bench.now()).unwrap().fault.unwrap(), "elbow_flex (servo 3) does not answer");
    assert_eq!(failure(arm.hold(bench.now())), "elbow_flex (servo 3) does not answer");
    bench.wait(1.0);
    assert_near(bench.sim.truth().joints_deg["shoulder_lift"], lift, 0.1);
    assert_eq!(failure(arm.release(bench.now())), "elbow_flex (servo 3) does not answer");
    assert_eq!(Servo::ALL.map(|servo| bench.register(servo, register::TORQUE_ENABLE)), [0, 0, 1, 0, 0, 0]);
}

#[test]
fn a_silent_bus_is_given_up_on_within_a_bounded_wait() {
    let bench = Bench::new("");
    let (mut arm, waited_ms) = slow_arm(&bench, None);
    bench.sim.set_faults(|faults| faults.servos_unpowered = Servo::ALL.into());
    assert!(failure(arm.sense(bench.now())).starts_with("no servo of the arm answers"));
    assert!(waited_ms.load(Ordering::SeqCst) <= 400);
}

#[test]
fn a_stop_ends_a_wait_at_once_and_never_hinders_making_safe() {
    let bench = Bench::new("arm: {torque: true}");
    let (mut arm, waited_ms) = slow_arm(&bench, Some(30));
    bench.sim.set_faults(|faults| faults.servos_gone = vec![Servo::Gripper]);
    assert_eq!(arm.sense(bench.now()), Err(DeviceError::Interrupted));
    assert_eq!(waited_ms.load(Ordering::SeqCst), 30);
    bench.heal();
    assert_eq!(arm.grip(permit(bench.now()), 1.0), Err(DeviceError::Interrupted));
    arm.hold(bench.now()).and_then(|()| arm.release(bench.now())).unwrap();
    assert!(!bench.sim.truth().torque);
}

#[test]
fn after_a_pulled_cable_or_a_power_cut_nothing_moves_by_itself() {
    let cable = Faults { bus_gone: true, ..Faults::default() };
    let power = Faults { servos_unpowered: Servo::ALL.into(), ..Faults::default() };
    for (fault, torque) in [(cable, true), (power, false)] {
        let bench = Bench::new("");
        let arm = &mut *bench.arm();
        let trajectory = bench.plan(arm, pose(0.2, 0.1, 0.05), 60.0);
        bench.follow(arm, &trajectory, 0.5);
        bench.sim.set_faults(|faults| *faults = fault);
        assert!(arm.sense(bench.now()).is_err() && arm.hold(bench.now()).is_err());
        bench.wait(1.0);
        let at_rest = bench.sim.truth();
        bench.heal();
        arm.sense(bench.now()).and_then(|_| arm.hold(bench.now())).unwrap();
        bench.arm().sense(bench.now()).unwrap();
        bench.wait(1.0);
        assert_eq!((moved(&at_rest, &bench.sim.truth()), bench.sim.truth().torque), (0.0, torque));
    }
}
