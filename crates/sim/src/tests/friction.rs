//! The driver's correction and the safety core's watch, together, on joints that stick.

use reins_motion::arm::Planner;
use reins_motion::rules::{Arrival, JointWatch};

use super::*;

/// Moves as the control loop does, until the watch gives its verdict.
fn verdict(bench: &Bench, arm: &mut dyn ArmDevice, trajectory: &Trajectory) -> Arrival {
    let (planner, mut watch) = (Planner::new(Config::default().arm.limits()), JointWatch::default());
    let mut elapsed = 0.0;
    loop {
        let state = arm.sense(bench.now()).unwrap().into_state(bench.now(), &planner);
        match watch.judge(
            bench.now(),
            planner.limits(),
            &trajectory.at(elapsed),
            &state,
            elapsed >= trajectory.seconds(),
        ) {
            Arrival::UnderWay => arm.follow(permit(bench.now()), trajectory, elapsed).unwrap(),
            verdict => return verdict,
        }
        bench.wait(PERIOD);
        elapsed += PERIOD;
    }
}

#[test]
fn an_arm_that_is_looser_or_stickier_than_the_measured_one_arrives_and_is_not_called_blocked() {
    for extra in [-50, 25] {
        let bench = Bench::new(&format!("arm: {{sags: true, extra_friction_percent: {extra}}}"));
        let (arm, mut random) = (&mut *bench.arm(), fastrand::Rng::with_seed(4));
        for turn in 0..36 {
            // Small moves reverse often, and each reversal must cross the friction.
            let spread = if turn % 3 == 0 { 0.4 } else { 0.05 };
            let target = [0.0, 0.2, 0.0, 0.5, 0.0].iter().map(|mid| mid + (random.f64() - 0.5) * spread).collect();
            let trajectory = bench.plan(arm, target, [60.0, 30.0, 10.0, 5.0][turn % 4]);
            assert_eq!(verdict(&bench, arm, &trajectory), Arrival::Arrived, "move {turn} at {extra} percent");
            bench.wait(1.0);
            let miss = bench.sim.truth().tip().distance(SO101.tip(&target));
            assert!(miss <= 0.003, "move {turn} at {extra} percent misses by {miss} m");
        }
    }
}
