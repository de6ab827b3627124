//! Plans are judged by sampling them densely, which shares nothing with the sweep that accepted them.

mod clutter;
mod geometry;
mod looking;
mod moves;
mod recovery;
mod validation;

use fastrand::Rng;
use reins_model::{ArmLimits, JointLimit, Joints, Point, Range, Region, SO101};

use super::{Configuration, Plan, PlanningScene, Trajectory};

const HOME: [f64; 5] = [0.0, -90.0, 80.0, 50.0, 0.0];
const SPEED: f64 = 30f64.to_radians();

/// A planner with the scene that its limits describe.
struct Planner {
    planner: super::Planner,
    scene: std::sync::Arc<PlanningScene>,
}

impl std::ops::Deref for Planner {
    type Target = super::Planner;

    fn deref(&self) -> &super::Planner {
        &self.planner
    }
}

macro_rules! in_its_scene {
    ($($method:ident($($name:ident: $type:ty),*) -> $result:ty;)*) => {
        $(fn $method(&self, $($name: $type),*) -> Result<$result, reins_model::Refusal> {
            self.planner.$method(&self.scene, $($name),*)
        })*
    };
}

impl Planner {
    fn new(limits: ArmLimits) -> Self {
        Self { scene: PlanningScene::new(&limits).into(), planner: super::Planner::new(limits) }
    }

    fn joints_only(limits: ArmLimits) -> Self {
        Self::new(ArmLimits { model: reins_model::ArmModel::shapeless(SO101.jaw), ..limits })
    }

    fn solve(&self, target: Point, tilt: f64, roll: f64) -> Result<Joints, reins_model::Refusal> {
        self.planner.solve(&self.limits().home, reins_model::TipPose::new(target, tilt, roll))
    }

    in_its_scene! {
        to_pose(start: &Configuration, target: Point, tilt: f64, roll: f64, speed: f64) -> Plan;
        to_joints(start: &Configuration, target: Joints, speed: f64) -> Plan;
        through(start: &Configuration, points: &[reins_model::Waypoint], moving: Option<Joints>) -> Plan;
        open(start: &Configuration, opening: f64) -> Plan;
        close(start: &Configuration) -> Plan;
        home(start: &Configuration) -> Plan;
        park(start: &Configuration) -> Plan;
        check_pose(joints: &Joints, opening: f64) -> ();
    }
}

fn limits() -> ArmLimits {
    let names = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"];
    let ranges = [[-110.0, 110.0], [-100.0, 100.0], [-96.8, 96.8], [-95.0, 95.0], [-157.0, 160.0]];
    let joint = |(name, range): (&str, [f64; 2])| JointLimit {
        name: name.into(),
        ros_name: name.into(),
        range: Range::from(range).to_radians(),
    };
    ArmLimits {
        stream: reins_model::StreamLimits { max_speed: 1.0, acceleration: 4.0 },
        calibrated: Vec::new(),
        stacks_gripper: None,
        build: reins_model::ArmBuild { gripper: true, torque_switch: true },
        joints: names.into_iter().zip(ranges).map(joint).collect(),
        model: SO101.clone(),
        home: Joints::from_degrees(&HOME),
        home_is_default: true,
        speed: Range::new(5.0, 60.0).to_radians(),
        default_speed: SPEED,
        travel_speed: SPEED,
        acceleration: 240f64.to_radians(),
        tolerance: 1f64.to_radians(),
        noise: 0.18f64.to_radians(),
        workspace: region("workspace", [0.10, -0.15, 0.02], [0.28, 0.15, 0.07]),
        mount: None,
        table_z: 0.0,
        fence: None,
        zones: Vec::new(),
        keep_out: Vec::new(),
        margin: 0.003,
        zero_error: None,
        open_before_low: true,
        lift_before_travel: true,
        on_stop: reins_core::Torque::Lower,
        max_temperature: 65.0,
    }
}

fn region(name: &str, min: [f64; 3], max: [f64; 3]) -> Region {
    Region { name: name.into(), min: min.into(), max: max.into() }
}

fn planner() -> Planner {
    Planner::new(limits())
}

fn configuration(degrees: [f64; 5], opening: f64) -> Configuration {
    Configuration { joints: Joints::from_degrees(&degrees), opening, holding: false }
}

fn pointing_down_at(target: [f64; 3], opening: f64) -> Configuration {
    Configuration { joints: planner().solve(target.into(), 0.0, 0.0).unwrap(), opening, holding: false }
}

fn between(random: &mut Rng, range: Range) -> f64 {
    range.min + random.f64() * (range.max - range.min)
}

fn any_joints(random: &mut Rng) -> Joints {
    limits().joints.iter().map(|joint| between(random, joint.range)).collect()
}

fn any_target(random: &mut Rng) -> Point {
    limits().workspace.ranges().map(|range| between(random, range)).into()
}

fn samples(trajectory: &Trajectory, count: u32) -> impl Iterator<Item = Joints> {
    (0..=count).map(move |sample| trajectory.at(trajectory.seconds() * f64::from(sample) / f64::from(count)))
}

fn tips(plan: &Plan) -> Vec<Point> {
    plan.trajectories().flat_map(|trajectory| samples(trajectory, 100)).map(|joints| SO101.tip(&joints)).collect()
}

/// The whole path is unbroken and ends valid. From a valid start it is valid throughout. From any
/// other it worsens no joint limit, and no clearance by more than 3 mm.
#[track_caller]
fn assert_keeps_its_promise(planner: &Planner, plan: &Plan) {
    let (mut at, mut opening) = (plan.start.joints, plan.start.opening);
    let widths: Vec<f64> = planner.scene.clearances(&at, opening).map(|(_, width)| width).collect();
    let give = if widths.iter().any(|&width| width < 0.0005) { 0.003 } else { f64::NEG_INFINITY };
    for step in &plan.steps {
        let super::Step::Move(trajectory) = step else {
            opening = plan.end.opening;
            continue;
        };
        assert!(trajectory.at(0.0).distance(&at) < 1e-9, "a jump from {at:?}");
        for joints in samples(trajectory, 40) {
            for ((gap, width), first) in planner.scene.clearances(&joints, opening).zip(&widths) {
                assert!(width >= (first - give).min(0.0), "{gap:?} goes from {first} to {width} in {plan:?}");
            }
            for ((limit, &angle), &first) in
                planner.limits.joints.iter().zip(joints.iter()).zip(plan.start.joints.iter())
            {
                assert!(limit.range.excess(angle) <= limit.range.excess(first) + 1e-9, "{} in {plan:?}", limit.name);
            }
        }
        at = trajectory.end();
    }
    assert_eq!(at, plan.end.joints);
    assert_eq!(planner.check_pose(&at, plan.end.opening), Ok(()));
}

/// By differences of positions, so that it also tests `velocity_at`. Gives the peak speed and acceleration in degrees.
#[track_caller]
fn peaks(trajectory: &Trajectory) -> (f64, f64) {
    const STEP: f64 = 0.002;
    let (mut speed, mut acceleration) = (0f64, 0f64);
    let velocity = |time: f64| trajectory.at(time + STEP).zip_with(&trajectory.at(time), |b, a| (b - a) / STEP);
    for tick in -2..(trajectory.seconds() / STEP) as i32 + 2 {
        let time = f64::from(tick) * STEP;
        assert!(velocity(time).distance(&trajectory.velocity_at(time + STEP / 2.0)) < 2e-3, "at {time} s");
        speed = velocity(time).iter().fold(speed, |most, value| most.max(value.abs()));
        acceleration = acceleration.max(velocity(time + STEP).distance(&velocity(time)) / STEP);
    }
    (speed.to_degrees(), acceleration.to_degrees())
}
