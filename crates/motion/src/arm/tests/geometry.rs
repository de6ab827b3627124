use glam::{DAffine3, DQuat};
use reins_model::{Code, Elbow};

use super::*;
use crate::arm::bezier::Curve;
use crate::arm::compound_shape::{CompoundShape, Cuboid};
use crate::arm::scene::{Obstacle, PlanningScene};
use crate::arm::sweep::Sweep;

#[test]
fn the_tip_is_where_the_makers_figures_put_it() {
    let tip_at = |degrees: [f64; 5]| SO101.tip(&Joints::from_degrees(&degrees));
    assert!(tip_at([0.0; 5]).abs_diff_eq(Point::new(0.3914, 0.0, 0.2265), 1e-4));
    assert!(tip_at([30.0, -20.0, 40.0, 25.0, 10.0]).abs_diff_eq(Point::new(0.2580, -0.1281, 0.0726), 1e-4));
}

#[test]
fn a_known_target_gives_its_known_joints() {
    let joints = planner().solve(Point::new(0.2, 0.1, 0.05), 0.0, 0.0).unwrap();
    assert!(joints.distance(&Joints::from_degrees(&[-31.8, 2.8, 7.3, 79.9, 0.0])).to_degrees() < 0.05, "{joints:?}");
}

#[test]
fn the_solved_tip_is_exact_for_any_tilt_and_roll() {
    let (mut random, mut solved) = (Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let (target, tilt) = (any_target(&mut random), between(&mut random, ArmLimits::TILT));
        let roll = between(&mut random, Range::symmetric(2.7));
        for elbow in [Elbow::Up, Elbow::Down] {
            let Ok(joints) = SO101.solve(target, tilt, roll, elbow) else { continue };
            solved += 1;
            let frame = SO101.tip_frame(&joints);
            let outward = Point::new(joints[0].cos(), -joints[0].sin(), 0.0);
            assert!(frame.translation.distance(target) < 1e-9);
            assert!(frame.z_axis.distance(outward * tilt.sin() - Point::Z * tilt.cos()) < 1e-9);
            assert_eq!(joints[4], roll);
        }
    }
    assert!(solved > 1800, "{solved}");
}

#[test]
fn boxes_are_measured_across_faces_and_across_edges() {
    let cube = CompoundShape::new(vec![Cuboid { centre: Point::ZERO, half: Point::splat(0.01) }]);
    let here = DAffine3::IDENTITY;
    for (x, expected) in [(0.025, 0.005), (0.017, -0.003)] {
        assert!((cube.distance(&here, &cube, &DAffine3::from_translation(Point::X * x), 0.0) - expected).abs() < 1e-12);
    }
    let quarter = 45f64.to_radians();
    let ridge_up = DAffine3::from_rotation_x(quarter);
    let ridge_down = DAffine3::from_rotation_translation(DQuat::from_rotation_y(quarter), Point::Z * 0.03);
    assert!((cube.distance(&ridge_up, &cube, &ridge_down, 0.0) - (0.03 - 0.02 * 2f64.sqrt())).abs() < 1e-12);
}

#[test]
fn no_corner_of_a_link_outruns_its_levers() {
    let (planner, mut random) =
        (Planner::new(ArmLimits { keep_out: vec![limits().workspace], ..limits() }), Rng::with_seed(2));
    for _ in 0..300 {
        let (joints, opening, joint) = (any_joints(&mut random), random.f64(), random.usize(..6));
        let (mut turned, mut opened) = (joints, opening);
        *turned.get_mut(joint).unwrap_or(&mut opened) += 1e-4;
        let turn = if joint == 5 { 1e-4 * 110f64.to_radians() } else { 1e-4 };
        let (before, after) = (SO101.link_frames(&joints, opening), SO101.link_frames(&turned, opened));
        for gap in planner.scene.gaps.iter().filter(|gap| gap.obstacle == Obstacle::KeepOut(0)) {
            for part in SO101.parts().iter().filter(|part| part.link == gap.link) {
                let corner = part.shape.pose.translation
                    + part.shape.half_extents * Point::from([(); 3].map(|()| if random.bool() { 1.0 } else { -1.0 }));
                let moved =
                    before[gap.link].transform_point3(corner).distance(after[gap.link].transform_point3(corner));
                assert!(moved <= gap.levers[joint] * turn + 1e-12, "{part:?} about joint {joint}");
            }
        }
    }
}

#[test]
fn each_joint_limit_holds_just_inside_and_just_outside() {
    let planner = Planner::joints_only(limits());
    let ends = [[-110.0, 110.0], [-100.0, 100.0], [-96.8, 96.8], [-95.0, 95.0], [-157.0, 160.0f64]];
    for (joint, end) in ends.iter().enumerate().flat_map(|(joint, ends)| ends.map(|end| (joint, end))) {
        let to = |angle: f64| {
            let mut degrees = HOME;
            degrees[joint] = angle;
            planner.to_joints(&configuration(HOME, 0.0), Joints::from_degrees(&degrees), SPEED)
        };
        assert!(to(end).is_ok());
        for outside in [end + 0.01 * end.signum(), f64::NAN, f64::INFINITY] {
            let refusal = to(outside).unwrap_err();
            assert!(refusal.code == Code::OutOfRange && refusal.message.contains(&limits().joints[joint].name));
        }
    }
}

#[test]
fn the_table_and_a_keep_out_box_hold_just_inside_and_just_outside() {
    // The fingers reach 6.5 mm past the tip, and the margin is 3 mm.
    let low = pointing_down_at([0.2, 0.0, 0.03], 0.0).joints;
    let table = |table_z| Planner::new(ArmLimits { table_z, ..limits() }).check_pose(&low, 0.0);
    let boxed = |top| {
        let keep_out = vec![region("mug", [0.15, -0.05, 0.0], [0.25, 0.05, top])];
        Planner::new(ArmLimits { keep_out, ..limits() }).check_pose(&low, 0.0)
    };
    assert_eq!((table(0.020), boxed(0.020)), (Ok(()), Ok(())));
    assert!(table(0.021).unwrap_err().message.contains("would hit the table"));
    assert!(boxed(0.021).unwrap_err().message.contains("would enter the keep-out box \"mug\""));
}

#[test]
fn a_speck_anywhere_in_the_arms_way_stops_the_sweep() {
    let (mut random, mut tried) = (Rng::with_seed(8), 0);
    while tried < 300 {
        let (from, to, opening) = (any_joints(&mut random), any_joints(&mut random), random.f64());
        let curve = Curve::arc(&from, &from.zip_with(&any_joints(&mut random), f64::midpoint), &to);
        let part = &SO101.parts()[random.usize(4..SO101.parts().len())];
        let frame = SO101.link_frames(&curve.at(random.f64()), opening)[part.link];
        let speck = frame.transform_point3(part.shape.pose.translation + part.shape.half_extents * 0.999);
        let keep_out = vec![Region { name: "speck".into(), min: speck, max: speck + 1e-6 }];
        let mut scene = PlanningScene::new(&ArmLimits { keep_out, ..limits() });
        scene.gaps.retain(|gap| gap.obstacle == Obstacle::KeepOut(0));
        if scene.is_clear(&from, opening, 0.001) {
            assert!(Sweep::starting_at(&scene, &from, opening).move_arm(&curve, opening).is_err(), "{part:?}");
            tried += 1;
        }
    }
}
