//! Going home and parking, from starts that already break a limit too.

use reins_model::Code;

use super::*;
use crate::arm::Step;
use crate::arm::scene::Obstacle;

const FOLDED: [f64; 5] = [-4.0, -103.0, 97.0, 78.0, -65.0];

#[track_caller]
fn assert_goes_home(planner: &Planner, start: &Configuration) {
    let plan = planner.home(start).unwrap_or_else(|why| panic!("{why} from {:?}", start.joints.map(f64::to_degrees)));
    assert_keeps_its_promise(planner, &plan);
    assert_eq!(plan.end.joints, Joints::from_degrees(&HOME));
}

fn above_table(planner: &Planner, joints: &Joints, opening: f64) -> f64 {
    let to_table = planner.scene.clearances(joints, opening).filter(|(gap, _)| gap.obstacle == Obstacle::Table);
    to_table.map(|(gap, clearance)| clearance + gap.margin).fold(1.0, f64::min)
}

#[test]
fn home_is_reached_from_the_folded_rest_pose_and_from_poses_near_it() {
    let (planner, mut random) = (planner(), Rng::with_seed(6));
    assert!(planner.check_pose(&configuration(FOLDED, 0.0).joints, 0.0).is_err());
    assert_goes_home(&planner, &configuration(FOLDED, 0.0));
    for _ in 0..100 {
        let near = FOLDED.map(|angle| angle + between(&mut random, Range::symmetric(6.0)));
        assert_goes_home(&planner, &configuration(near, random.f64().powi(2)));
    }
}

#[test]
fn home_is_reached_by_an_arm_that_has_dropped_onto_the_table() {
    let (planner, mut random) = (planner(), Rng::with_seed(7));
    let mut dropped = 0;
    while dropped < 200 {
        let (mut joints, opening) = (any_joints(&mut random), random.f64());
        if planner.check_pose(&joints, opening).is_err() {
            continue;
        }
        // The boxes are larger than the parts, and a measured pose is not exact.
        let depth = between(&mut random, Range::new(0.0, 0.012));
        let sinking = [0.0, random.f64(), random.f64(), random.f64() - 0.5, 0.0].into_iter().collect();
        while above_table(&planner, &joints, opening) > -depth && planner.within(&joints) == joints {
            joints = joints.zip_with(&sinking, |angle, rate| angle + rate * 0.01);
        }
        let against_itself = planner
            .scene
            .clearances(&joints, opening)
            .any(|(gap, width)| gap.obstacle != Obstacle::Table && width < -0.012);
        if above_table(&planner, &joints, opening) <= 0.0 && !against_itself {
            assert_goes_home(&planner, &Configuration { joints, opening, holding: dropped % 4 == 0 });
            dropped += 1;
        }
    }
}

#[test]
fn a_start_in_the_table_may_not_go_deeper() {
    let (planner, start) = (planner(), pointing_down_at([0.2, 0.0, 0.0], 0.0));
    let pressing = |depth: f64| {
        let mut builder = crate::arm::builder::PlanBuilder::new(&planner, &planner.scene, &start).unwrap();
        builder.cross(&planner.leg(&start.joints, &pointing_down_at([0.2, 0.0, -depth], 0.0).joints)).is_ok()
    };
    assert_eq!([0.0024, 0.0031].map(pressing), [true, false]);
}

#[test]
fn a_joint_outside_its_limit_must_come_back_in() {
    let pan = |lift| {
        let start = configuration([0.0, lift, 60.0, 50.0, 0.0], 0.0);
        planner().to_joints(&start, Joints::from_degrees(&[20.0, lift, 60.0, 50.0, 0.0]), SPEED)
    };
    assert_eq!(pan(-100.1).unwrap().end.joints[1], -100f64.to_radians());
    let refusal = pan(-103.0).unwrap_err();
    assert!(refusal.message.contains("shoulder_lift is at -103") && refusal.message.contains("go_home"), "{refusal}");
}

#[test]
fn a_gripper_that_rests_on_the_table_still_opens_and_shuts() {
    for z in [0.006, -0.01] {
        let open = planner().open(&pointing_down_at([0.2, 0.0, z], 0.0), 1.0).unwrap();
        assert_eq!(planner().close(&open.end).unwrap().end.opening, 0.0);
    }
    assert!(planner().close(&configuration(FOLDED, 0.5)).is_ok());
    assert!(planner().open(&configuration(FOLDED, 0.0), 0.3).is_ok());
}

#[test]
fn home_rises_clear_of_a_block_before_it_closes_and_keeps_a_held_one() {
    let start = pointing_down_at([0.22, 0.1, 0.02], 1.0);
    let plan = planner().home(&start).unwrap();
    assert!(matches!(plan.steps[..], [Step::Move(_), Step::Move(_), Step::Close]));
    assert!(tips(&plan).iter().all(|tip| tip.z > 0.055 || (tip.x - 0.22).hypot(tip.y - 0.1) < 0.001));
    let plan = planner().home(&Configuration { holding: true, opening: 0.3, ..start }).unwrap();
    assert!(plan.end.holding && plan.steps.iter().all(|step| matches!(step, Step::Move(_))));
}

#[test]
fn park_ends_just_above_the_table_and_then_releases() {
    let planner = planner();
    for start in [configuration(HOME, 0.0), configuration(FOLDED, 0.0), pointing_down_at([0.22, 0.1, 0.02], 1.0)] {
        let plan = planner.park(&start).unwrap();
        assert_keeps_its_promise(&planner, &plan);
        assert!(matches!(plan.steps.last(), Some(Step::Release)));
        let height = above_table(&planner, &plan.end.joints, plan.end.opening);
        assert!((0.003..0.009).contains(&height), "{height} at {:?}", plan.end.joints.map(f64::to_degrees));
        assert!(planner.park(&plan.end).unwrap().trajectories().all(|path| path.seconds() < 1e-9));
        assert_goes_home(&planner, &plan.end);
    }
    assert_eq!(
        planner.park(&Configuration { holding: true, ..configuration(HOME, 0.3) }).unwrap_err().code,
        Code::Rule
    );
}

#[test]
fn a_start_that_is_not_a_number_plans_nothing() {
    assert_eq!(planner().home(&configuration([f64::NAN; 5], 0.0)).unwrap_err().code, Code::Device);
    assert_eq!(planner().close(&configuration(HOME, f64::NAN)).unwrap_err().code, Code::Device);
}
