use glam::Vec3Swizzles;
use reins_model::{Code, Refusal, Suggestion, rounded};

use super::*;
use crate::arm::Held;
use crate::arm::Step;
use reins_model::Object;

fn from_home(target: [f64; 3], opening: f64) -> Result<Plan, Refusal> {
    planner().to_pose(&configuration(HOME, opening), target.into(), 0.0, 0.0, SPEED)
}

#[test]
fn a_long_move_cruises_at_the_asked_speed() {
    let (from, to) = (Joints::from_degrees(&[0.0, 10.0]), Joints::from_degrees(&[90.0, -35.0]));
    let trajectory = Trajectory::between(from, to, SPEED, 240f64.to_radians());
    let (speed, acceleration) = peaks(&trajectory);
    assert!((trajectory.seconds() - 3.1875).abs() < 1e-9);
    assert!((speed - 30.0).abs() < 1e-6 && (239.0..=240.0).contains(&acceleration), "{speed} {acceleration}");
    assert!(samples(&trajectory, 50).all(|joints| (joints[1] - from[1] + joints[0] / 2.0).abs() < 1e-12));
    assert_eq!((trajectory.at(-1.0), trajectory.at(9.0)), (from, to));
    assert_eq!(Trajectory::between(to, to, SPEED, 1.0).seconds(), 0.0);
}

#[test]
fn planned_moves_keep_the_speed_and_acceleration_limits() {
    let mut random = Rng::with_seed(3);
    for _ in 0..12 {
        let start = Configuration { holding: random.bool(), ..pointing_down_at([0.2, 0.0, 0.02], 0.4) };
        let target = Point::new(0.2, 0.0, 0.02).lerp(Point::new(0.22, 0.05 * random.f64(), 0.07), random.f64());
        for trajectory in planner().to_pose(&start, target, 0.0, 0.0, 2.0 * SPEED).unwrap().trajectories() {
            let (speed, acceleration) = peaks(trajectory);
            assert!(speed <= 60.0 + 1e-6 && acceleration <= 240.0 + 1e-4, "{speed} {acceleration}");
        }
    }
}

#[test]
fn the_speed_range_holds_just_inside_and_just_outside() {
    let at = |speed: f64| planner().to_joints(&configuration(HOME, 0.0), limits().home, speed.to_radians()).is_ok();
    assert_eq!([4.99, 5.0, 60.0, 60.01, f64::NAN].map(at), [false, true, true, false, false]);
}

#[test]
fn the_far_corner_is_unreachable_and_the_far_edge_is_not() {
    assert!(from_home([0.28, 0.03, 0.05], 0.0).is_ok());
    let refusal = from_home([0.28, 0.14, 0.07], 0.0).unwrap_err();
    assert_eq!(refusal.code, Code::Unreachable);
    let Some(Suggestion::Pose { target, .. }) = refusal.suggestion.as_deref() else { panic!("{refusal:?}") };
    let (planner, wanted) = (planner(), Point::new(0.28, 0.14, 0.07));
    let grid =
        (0..8000).map(|cell| wanted - Point::from([cell % 20, cell / 20 % 20, cell / 400].map(f64::from)) * 0.002);
    let reachable = grid.filter(|&point| planner.solve(point, 0.0, 0.0).ok().is_some());
    let nearest = reachable.map(|point| point.distance(wanted)).fold(1.0, f64::min);
    assert!(target.distance(wanted) < nearest + 0.002, "{refusal} But one is {nearest} m away.");
}

#[test]
fn an_open_gripper_near_the_base_meets_the_shoulder() {
    let refusal = from_home([0.10, 0.0, 0.02], 1.0).unwrap_err();
    assert_eq!(refusal.code, Code::Collision);
    assert!(refusal.message.contains("gripper") && refusal.message.contains("would hit the shoulder"), "{refusal}");
}

#[test]
fn every_target_in_the_workspace_is_reached_or_answered_with_one_that_is() {
    let (planner, mut random) = (planner(), Rng::with_seed(4));
    let (mut start, mut refused) = (configuration(HOME, 0.0), 0);
    for _ in 0..150 {
        let tilt = if random.bool() { 0.0 } else { between(&mut random, ArmLimits::TILT) };
        let roll = between(&mut random, Range::symmetric(2.0));
        start = planner.open(&start, random.f64().powi(2)).map_or(start, |plan| plan.end);
        let plan = planner.to_pose(&start, any_target(&mut random), tilt, roll, SPEED).unwrap_or_else(|refusal| {
            let Some(&Suggestion::Pose { target, tilt, roll }) = refusal.suggestion.as_deref() else {
                panic!("{refusal}")
            };
            assert_eq!(target, target.map(|metres| rounded(metres, 3)));
            assert!(limits().workspace.ranges().iter().zip(target.to_array()).all(|(range, at)| range.contains(at)));
            assert!(start.opening >= 0.2 || target.z >= 0.03);
            refused += 1;
            let printed = |angle: f64| rounded(angle.to_degrees(), 1).to_radians();
            planner.to_pose(&start, target, printed(tilt), printed(roll), SPEED).unwrap()
        });
        assert_keeps_its_promise(&planner, &plan);
        start = plan.end;
    }
    assert!((10..100).contains(&refused), "{refused}");
}

#[test]
fn any_joint_target_is_reached_or_answered_with_one_that_is() {
    let keep_out = vec![region("lamp", [0.1, 0.2, 0.0], [0.2, 0.3, 0.15])];
    let (planner, mut random) = (Planner::new(ArmLimits { keep_out, ..limits() }), Rng::with_seed(5));
    let mut start = configuration(HOME, 0.5);
    for _ in 0..100 {
        let plan = planner.to_joints(&start, any_joints(&mut random), SPEED).unwrap_or_else(|refusal| {
            let Some(Suggestion::Joints(joints)) = refusal.suggestion.as_deref() else { panic!("{refusal}") };
            planner.to_joints(&start, joints.map(|at| rounded(at.to_degrees(), 1).to_radians()), SPEED).unwrap()
        });
        assert_keeps_its_promise(&planner, &plan);
        start = plan.end;
    }
}

#[test]
fn a_pick_comes_down_and_goes_up_on_the_vertical() {
    let planner = planner();
    for [x, y] in [[0.2, 0.0], [0.17, -0.1], [0.25, 0.05]] {
        let to = |start: &Configuration, z| planner.to_pose(start, Point::new(x, y, z), 0.0, 0.0, SPEED).unwrap();
        let above = to(&planner.open(&configuration(HOME, 0.0), 1.0).unwrap().end, 0.07);
        let down = to(&above.end, 0.02);
        let shut = planner.close(&down.end).unwrap();
        let up = to(&Configuration { holding: true, opening: 0.3, ..shut.end }, 0.07);
        for plan in [down, up] {
            assert_eq!(plan.steps.len(), 1);
            let stray = tips(&plan).iter().map(|tip| (tip.x - x).hypot(tip.y - y)).fold(0.0, f64::max);
            assert!(stray < 0.0007, "{stray} m at {x}, {y}");
        }
    }
}

#[test]
fn a_held_object_goes_up_before_it_travels_and_comes_down_last() {
    let (from, to) = (Point::new(0.2, -0.08, 0.02), Point::new(0.24, 0.08, 0.02));
    let start = Configuration { holding: true, ..pointing_down_at(from.into(), 0.3) };
    let lowest_in_transit = |lift_before_travel| {
        let plan = Planner::new(ArmLimits { lift_before_travel, ..limits() }).to_pose(&start, to, 0.0, 0.0, SPEED);
        let in_transit = |tip: &Point| tip.xy().distance(from.xy()).min(tip.xy().distance(to.xy())) > 0.002;
        tips(&plan.unwrap()).into_iter().filter(in_transit).map(|tip| tip.z).fold(1.0, f64::min)
    };
    assert!(lowest_in_transit(true) > 0.055);
    assert!(lowest_in_transit(false) < 0.025);
}

#[test]
fn a_wall_of_no_thickness_is_not_tunnelled_but_crossed_above() {
    let wall = |top| {
        let ceiling = region("shelf", [-1.0, -1.0, 0.35], [1.0, 1.0, 0.4]);
        let keep_out = vec![region("wall", [0.16, 0.0, 0.0], [0.5, 1e-6, top]), ceiling];
        Planner::new(ArmLimits { keep_out, ..limits() })
    };
    let (start, target) = (pointing_down_at([0.2, -0.1, 0.03], 0.0), Point::new(0.2, 0.1, 0.03));
    let plan = wall(0.08).to_pose(&start, target, 0.0, 0.0, SPEED).unwrap();
    assert_keeps_its_promise(&wall(0.08), &plan);
    assert!(tips(&plan).iter().filter(|tip| tip.y.abs() < 0.005).all(|tip| tip.z > 0.08));
    let refusal = wall(1.0).to_pose(&start, target, 0.0, 0.0, SPEED).unwrap_err();
    assert!(refusal.code == Code::Collision && refusal.message.contains("\"wall\""), "{refusal}");
    let Some(Suggestion::Pose { target, .. }) = refusal.suggestion.as_deref() else { panic!("{refusal}") };
    assert!(target.y < 0.0, "{refusal}");
}

#[test]
fn a_jaw_that_would_hit_something_is_refused_with_an_opening_that_works() {
    // Rolled this far, the jaw opens towards the base.
    let mut start = pointing_down_at([0.16, 0.0, 0.03], 0.0);
    start.joints[4] = 155f64.to_radians();
    let refusal = planner().open(&start, 1.0).unwrap_err();
    assert!(refusal.code == Code::Collision && refusal.message.contains("jaw"), "{refusal}");
    let Some(&Suggestion::Opening(opening)) = refusal.suggestion.as_deref() else { panic!("{refusal}") };
    assert!(planner().open(&start, opening).is_ok() && planner().open(&start, opening + 0.03).is_err());
}

#[test]
fn an_arm_of_unknown_shape_moves_by_joints_only() {
    let mut limits = limits();
    limits.joints.extend_from_within(..2);
    limits.home = Joints::from_degrees(&[0.0; 7]);
    let planner = Planner::joints_only(limits);
    let start = Configuration { joints: Joints::from_degrees(&[80.0; 7]), opening: 0.5, holding: false };
    assert!(matches!(planner.home(&start).unwrap().steps[..], [Step::Move(_), Step::Close]));
    assert_eq!(planner.tip(&start.joints), None);
    assert_eq!(planner.park(&start).unwrap_err().code, Code::Disabled);
    assert_eq!(planner.to_pose(&start, Point::X, 0.0, 0.0, SPEED).unwrap_err().code, Code::Disabled);
}

#[test]
fn a_preview_runs_from_the_start_to_the_target() {
    let (planner, plan) = (planner(), from_home([0.2, 0.1, 0.05], 0.0).unwrap());
    for path in [planner.tip_path(&plan), planner.direct_path(&plan.start, plan.end.joints)] {
        assert!(path[0].distance(SO101.tip(&plan.start.joints)) < 1e-9);
        assert!(path[path.len() - 1].distance(Point::new(0.2, 0.1, 0.05)) < 1e-9);
    }
}

#[test]
fn one_planner_plans_in_whatever_scene_it_is_given_and_a_plan_knows_which() {
    let bench = Planner::new(ArmLimits { keep_out: vec![region("mug", [0.1, 0.2, 0.0], [0.2, 0.3, 0.1])], ..limits() });
    let start = Configuration { holding: true, ..pointing_down_at([0.2, 0.0, 0.07], 0.3) };
    let lower = |scene: &PlanningScene| {
        bench.planner.to_pose(&scene.clone().into(), &start, Point::new(0.2, 0.0, 0.03), 0.0, 0.0, SPEED)
    };
    let mut scene = PlanningScene::clone(&bench.scene);
    let first = lower(&scene).unwrap();
    assert_eq!(first.scene_version(), scene.version());

    // The fingers point along the hand's -z, and end 0.104 m from it.
    let stick = Object { name: "stick".into(), size: Point::new(0.02, 0.02, 0.04), ..Object::default() };
    scene.set_held(Some(Held {
        object: stick.clone(),
        grasp: glam::DAffine3::from_translation(Point::Z * -0.12),
        opening: 0.3,
    }));
    assert!(lower(&scene).unwrap_err().message.contains("the held stick would hit the table"));
    scene.set_held(None);
    scene.set_objects(vec![Object { name: "block".into(), centre: Point::new(0.2, 0.0, 0.02), ..stick }]);
    assert!(lower(&scene).unwrap_err().message.contains("block"));
    scene.set_objects(Vec::new());
    assert!(lower(&scene).unwrap().scene_version() != first.scene_version());
    let in_the_mug = pointing_down_at([0.12, 0.22, 0.05], 0.0).joints;
    assert!(scene.check_clear(&in_the_mug, 0.0, 0.0).unwrap_err().message.contains("mug"));
}
