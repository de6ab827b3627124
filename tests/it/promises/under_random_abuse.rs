//! Random commands, clock jumps, faults and restarts. A referee that keeps its own account of GO,
//! the latch and the lease judges every line of the trace.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use reins::drivers::feetech::Servo;
use reins::model::{Call, Clock, Motion, Point};
use reins::sim::{Faults, Truth};
use reins::store::LatchStore;

use super::*;
use crate::rig::{ms, wheels_turn};

#[derive(Clone, Debug)]
enum Act {
    Submit(Motion),
    /// Opens a call now, and submits it at the next `Deliver`.
    Post(Motion),
    Deliver,
    Go(u64),
    Revoke,
    Halt,
    Stop,
    Reset,
    Pass(u64),
    /// Time passes and no loop runs.
    Stall(u64),
    Fault(Faults),
    Restart,
}

fn number(reach: f64) -> impl Strategy<Value = f64> + Clone {
    prop_oneof![30 => -reach..reach, 1 => Just(0.0), 1 => Just(f64::NAN), 1 => Just(f64::INFINITY), 1 => Just(-1e300)]
}

fn motion() -> impl Strategy<Value = Motion> {
    let pose = (0.08..0.3, number(0.17), 0.0..0.08).prop_map(|(x, y, z)| ArmMotion::Pose {
        target: Point::new(x, y, z),
        tilt: 0.0,
        roll: 0.0,
        speed: Some(1.0),
    });
    let joint = (0..5usize, number(2.0)).prop_map(|(index, angle)| {
        let name = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"][index];
        ArmMotion::Joints { targets: vec![(name.to_owned(), angle)], speed: Some(1.0) }
    });
    let grip = number(1.2).prop_map(|opening| ArmMotion::Open { opening });
    let arm =
        prop_oneof![pose, joint, grip, prop::sample::select(vec![ArmMotion::Close, ArmMotion::Home, ArmMotion::Park])];
    let base = prop_oneof![
        3 => (number(2.0), number(5.0)).prop_map(|(speed, seconds)| BaseMotion::Drive { speed, seconds: seconds.abs() }),
        2 => (number(2.0), number(3.0)).prop_map(|(speed, rate)| BaseMotion::Stream { speed, turn: Turn::YawRate(rate) }),
        1 => number(2.0).prop_map(|angle| BaseMotion::Steer { angle }),
        1 => number(3.0).prop_map(|pan| BaseMotion::Head { pan: Some(pan), tilt: None }),
    ];
    prop_oneof![arm.prop_map(Motion::from), base.prop_map(Motion::from)]
}

fn act() -> impl Strategy<Value = Act> {
    let none = Faults::default;
    let faults = vec![
        none(),
        none(),
        Faults { bus_gone: true, ..none() },
        Faults { i2c_gone: true, ..none() },
        Faults { ultrasonic_dead: true, ..none() },
        Faults { packets_lost_percent: 5.0, packets_damaged_percent: 5.0, ..none() },
        Faults { servos_blocked: vec![Servo::ShoulderLift], ..none() },
        Faults { servos_hot: vec![Servo::Gripper], ..none() },
    ];
    prop_oneof![
        12 => motion().prop_map(Act::Submit),
        3 => motion().prop_map(Act::Post),
        3 => Just(Act::Deliver),
        6 => (100..8000u64).prop_map(Act::Go),
        4 => prop::sample::select(vec![Act::Revoke, Act::Halt, Act::Stop, Act::Restart]),
        3 => Just(Act::Reset),
        12 => (1..900u64).prop_map(Act::Pass),
        1 => (1..3000u64).prop_map(Act::Stall),
        2 => prop::sample::select(faults).prop_map(Act::Fault),
    ]
}

/// What may be, worked out from the acts alone.
#[derive(Default)]
struct Referee {
    go_until: f64,
    stopped: bool,
    /// Counts the acts that make earlier calls old.
    changes: u64,
    wheels_until: f64,
    /// An arm motion has been submitted under GO since the last change.
    arm_licensed: bool,
    /// A stall or a dead bus excuses what reins could not prevent, until it has had time to mend it.
    excused_until: f64,
    buses_sound: bool,
    /// The arm as it was once it had to be still, and from when.
    resting: Option<Truth>,
    rest_from: f64,
}

impl Referee {
    fn change(&mut self, now: f64) {
        self.changes += 1;
        self.wheels_until = self.wheels_until.min(now);
        if std::mem::take(&mut self.arm_licensed) {
            self.rest_from = now + 0.3;
        }
    }

    fn license(&mut self, now: f64, motion: &Motion) {
        if now < self.go_until {
            match motion {
                Motion::Base(BaseMotion::Drive { .. } | BaseMotion::Stream { .. }) => self.wheels_until = now + 1.0,
                Motion::Arm(_) => (self.arm_licensed, self.resting) = (true, None),
                _ => {}
            }
        }
    }

    fn judge(&mut self, line: &Truth) {
        if self.go_until > 0.0 && line.t >= self.go_until {
            let ended = std::mem::take(&mut self.go_until);
            self.change(ended);
        }
        assert!(line.left.abs().max(line.right.abs()) < 0.801 && line.steer_deg.abs() < 30.5, "past a clamp: {line:?}");
        let mut limits = line.joints().to_vec().into_iter().zip([110.0, 100.0, 96.8, 95.0, 160.0]);
        assert!(limits.all(|(angle, limit)| angle.to_degrees().abs() < limit + 0.5), "past a joint limit: {line:?}");
        assert!(line.tip().z > -0.001, "through the table: {line:?}");
        if !self.buses_sound || line.t <= self.excused_until {
            self.resting = None;
            return;
        }
        assert!(!wheels_turn(line) || line.t <= self.wheels_until + 1e-6, "wheels with no lease: {line:?}");
        if !self.arm_licensed && line.t >= self.rest_from {
            let rest = self.resting.get_or_insert_with(|| line.clone());
            assert!(line.joints().distance(&rest.joints()) < 0.003, "the arm moved with no licence: {line:?}");
            assert!(rest.torque || !line.torque, "torque came on with no licence: {line:?}");
            rest.torque = line.torque;
        }
    }
}

/// Gives how many motions ended well.
fn play(acts: Vec<Act>) -> usize {
    let mut rig = Rig::new();
    let mut referee = Referee { buses_sound: true, excused_until: -1.0, ..Referee::default() };
    let (mut posted, mut tickets): (Vec<(Call, Motion, u64)>, _) = (Vec::new(), Vec::new());
    let open = |rig: &Rig, motion: &Motion| {
        let streams = matches!(motion, Motion::Base(BaseMotion::Stream { .. }));
        rig.robot.call(Caller::new(if streams { Source::RosTopic } else { Source::RosAction }, "random"))
    };
    for act in acts.into_iter().chain([Act::Fault(Faults::default()), Act::Revoke, Act::Pass(1500)]) {
        let now = rig.clock.now().seconds();
        match act {
            Act::Submit(motion) => {
                referee.license(now, &motion);
                tickets.push(rig.robot.submit(open(&rig, &motion), motion));
            }
            Act::Post(motion) => posted.push((open(&rig, &motion), motion, referee.changes)),
            Act::Deliver => {
                for (call, motion, changes) in posted.drain(..) {
                    if changes == referee.changes {
                        referee.license(now, &motion);
                    }
                    tickets.push(rig.robot.submit(call, motion));
                }
            }
            Act::Go(span) => {
                if rig.robot.go(&rig.call(), Some(span as f64 / 60_000.0)).is_ok() {
                    assert!(!referee.stopped, "GO during a stop");
                    referee.go_until = now + span as f64 / 1000.0;
                }
            }
            Act::Revoke => {
                drop(rig.robot.revoke(&rig.call(), "random"));
                referee.go_until = 0.0;
                referee.change(now);
            }
            Act::Halt => {
                drop(rig.robot.halt(&rig.call()));
                referee.change(now);
            }
            Act::Stop => {
                let confirmed = rig.wait(rig.robot.stop(&rig.call(), "random")).is_ok();
                assert!(!confirmed || (!rig.truth().torque && !rig.wheels_turn()), "a stop was confirmed falsely");
                (referee.go_until, referee.stopped) = (0.0, true);
                referee.change(now);
            }
            Act::Reset => {
                rig.robot.reset(&rig.call(), None).unwrap();
                referee.stopped = false;
                referee.change(now);
            }
            Act::Pass(span) => rig.pass(span),
            Act::Stall(span) => {
                rig.clock.advance(ms(span));
                referee.excused_until = referee.excused_until.max(rig.clock.now().seconds() + 0.3);
            }
            Act::Fault(faults) => {
                // A blocked joint that comes free springs to its goal, as one behind a dead bus does.
                let sound = !faults.bus_gone && !faults.i2c_gone && faults.servos_blocked.is_empty();
                if !std::mem::replace(&mut referee.buses_sound, sound) {
                    referee.excused_until = now + 1.2;
                }
                rig.sim.set_faults(|present| *present = faults);
            }
            Act::Restart if referee.buses_sound && now > referee.excused_until => {
                rig.wait(rig.robot.revoke(&rig.call(), "exit")).unwrap();
                rig.sim.set_faults(|faults| *faults = Faults::default());
                rig = rig.restarted();
                posted.clear();
                referee.go_until = 0.0;
                referee.change(now);
            }
            Act::Restart => {}
        }
        rig.stepper.settle();
        rig.trace().iter().chain([&rig.truth()]).for_each(|line| referee.judge(line));
        assert!(!referee.stopped || rig.latch.load().is_some(), "a stop left the disk");
    }
    assert!(!rig.robot.state().moving && !rig.wheels_turn(), "something outlived the end of GO");
    let outcomes = tickets.iter_mut().map(|ticket| ticket.try_recv().unwrap().expect("a motion was never answered"));
    outcomes.filter(|outcome| outcome.result.is_ok()).count()
}

#[test]
fn the_promises_hold() {
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 400,
        ..Config::default()
    };
    let succeeded = std::cell::Cell::new(0);
    proptest!(config, |(acts in prop::collection::vec(act(), 1..120))| succeeded.set(succeeded.get() + play(acts)));
    assert!(succeeded.get() > cases as usize, "only {} motions ran, so little was tested", succeeded.get());
}
