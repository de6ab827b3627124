//! Times the steps of a joint stream, under targets that jump about among keep-out boxes and a fence.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use reins::arm::{Follower, PlanningScene, Target};
use reins::config::{Config, Override};
use reins::model::ArmState;

const SETTINGS: [&str; 2] = [
    "arm.keep_out=[{name: mug, x: [0.15, 0.25], y: [0.1, 0.2], z: [0, 0.12]}, {name: lamp, x: [0.2, 0.25], y: [-0.2, -0.1], z: [0.15, 0.3]}]",
    "arm.fence={x: [-0.15, 0.36], y: [-0.25, 0.3], z: [0, 0.42]}",
];
/// An hour at 60 Hz.
const STEPS: usize = 216_000;
const SECONDS: f64 = 1.0 / 60.0;
/// How far the arm trails its goal, in seconds.
const LAG: f64 = 0.1;
const MAX_P99: Duration = Duration::from_millis(1);

fn main() -> ExitCode {
    let overrides = SETTINGS.map(|setting| setting.parse::<Override>().unwrap());
    let limits = Config::load(Path::new("sim"), &overrides).unwrap().limits().arm.unwrap();
    let (still, mut random) = (limits.home.map(|_| 0.0), fastrand::Rng::with_seed(0));
    let mut arm = ArmState { joints: limits.home, velocities: still, ..ArmState::default() };
    let mut follower = Follower::new(&limits, &PlanningScene::new(&limits).into(), &arm);
    let mut target = Target { joints: limits.home, velocities: still, opening: None, due: SECONDS, lease: 0.25 };
    let mut times = Vec::from_iter((0..STEPS).map(|_| {
        if random.u8(..60) == 0 {
            target.joints = limits.joints.iter().map(|it| it.range.min + random.f64() * it.range.span()).collect();
            target.opening = Some(random.f64());
        }
        let began = Instant::now();
        let (goal, _) = follower.step(SECONDS, &target, &arm);
        let took = began.elapsed();
        arm.velocities = goal.joints.zip_with(&arm.joints, |goal, at| (goal - at) / LAG);
        arm.joints = arm.joints.zip_with(&arm.velocities, |at, speed| at + speed * SECONDS);
        arm.opening = goal.opening.unwrap_or_default();
        took
    }));
    times.sort();
    let [median, p99, most] = [STEPS / 2, STEPS * 99 / 100, STEPS - 1].map(|index| times[index]);
    println!("a stream's step: {median:.0?} in the median, {p99:.0?} at p99 (target {MAX_P99:?}), {most:.0?} at most");
    ExitCode::from(u8::from(p99 > MAX_P99))
}
