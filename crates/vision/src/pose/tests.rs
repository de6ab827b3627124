use std::f64::consts::{FRAC_PI_2, TAU};

use super::*;
use crate::render::{Paint, Scene, add_noise};
use crate::{Dictionary, detect, looking_at, optical_frame};

fn lens() -> Intrinsics {
    Intrinsics::from_fov(640, 480, 60f64.to_radians()).unwrap()
}

fn projected(lens: &Intrinsics, pose: DAffine3, size: f64) -> [DVec2; 4] {
    marker_corners(size).map(|corner| lens.project(pose.transform_point3(corner)).unwrap())
}

/// The corners detected in a noisy picture of a marker on a tile just larger than itself.
fn photographed(camera: DAffine3, marker: DAffine3, size: f64, seed: u64) -> [DVec2; 4] {
    let mut scene = Scene::new([140, 120, 100]);
    scene.add_quad(marker, DVec2::splat(size * 1.4), Paint::Plain([180, 30, 30]));
    scene.add_marker(marker, Dictionary::default().marker(seed as u16 % 50).unwrap(), size, size / 8.0);
    detect(&add_noise(scene.render(&lens(), camera), 2.0, seed), Dictionary::default())[0].corners
}

/// In millimetres and degrees.
fn apart(a: DAffine3, b: DAffine3) -> DVec2 {
    let turn = DQuat::from_mat3(&a.matrix3).angle_between(DQuat::from_mat3(&b.matrix3));
    dvec2(a.translation.distance(b.translation) * 1000.0, turn.to_degrees())
}

fn within(errors: DVec2, millimetres: f64, degrees: f64) -> bool {
    errors.x < millimetres && errors.y < degrees
}

fn tilted(angle: f64, distance: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::Z * distance) * DAffine3::from_rotation_x(TAU / 2.0 + angle)
}

#[test]
fn exact_corners_give_the_exact_pose_whatever_is_known() {
    let distortion = crate::Distortion::standard(&[-0.2, 0.05, 0.002, -0.001, 0.0, 0.0, 0.0, 0.0]);
    let lens = Intrinsics::new(640, 480, dvec2(520.0, 530.0), dvec2(310.0, 250.0), distortion).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for case in 0..100 {
        let place = dvec3(rng.f64() - 0.5, rng.f64() - 0.5, 2.0) * (0.1 + rng.f64());
        let angle = if case % 10 == 0 { 0.0 } else { rng.f64() };
        let mut spin = || DAffine3::from_rotation_z(rng.f64() * TAU);
        let pose = DAffine3::from_translation(place) * spin() * tilted(angle, 0.0) * spin();
        let (facing, point) = (pose.z_axis, pose.transform_point3(DVec3::X));
        for known in [Known::Nothing, Known::Facing(facing), Known::Up(pose.y_axis), Known::Plane { facing, point }] {
            let best = marker_pose(&lens, &projected(&lens, pose, 0.05), 0.05, known).unwrap().best;
            assert!(within(apart(best.pose, pose), 0.01, 0.01) && best.error < 1e-4, "{case} {known:?} {best:?}");
        }
    }
}

#[test]
fn a_distant_marker_has_a_rival_pose_until_its_facing_is_known() {
    let solve = |pose, known| marker_pose(&lens(), &projected(&lens(), pose, 0.05), 0.05, known).unwrap();
    let (near, far) = (tilted(0.5, 0.2), tilted(0.5, 2.0));
    assert_eq!(solve(near, Known::Nothing).rival, None);
    assert!(within(apart(solve(far, Known::Nothing).rival.unwrap().pose, tilted(-0.5, 2.0)), 5.0, 1.0));
    assert_eq!(solve(far, Known::Facing(far.z_axis)).rival, None);
}

#[test]
fn wrong_knowledge_shows_in_the_error() {
    let corners = projected(&lens(), tilted(0.7, 0.3), 0.05);
    assert!(marker_pose(&lens(), &corners, 0.05, Known::Facing(DVec3::NEG_Z)).unwrap().best.error > 5.0);
}

#[test]
fn impossible_corners_sizes_and_planes_give_no_pose() {
    let good @ [a, b, c, d] = projected(&lens(), tilted(0.3, 0.5), 0.05);
    for corners in [[a; 4], [d, c, b, a], [a, c, b, d], [a, b, c, DVec2::NAN]] {
        assert_eq!(marker_pose(&lens(), &corners, 0.05, Known::Nothing), None);
    }
    for size in [0.0, -0.05, f64::NAN, f64::INFINITY] {
        assert_eq!(marker_pose(&lens(), &good, size, Known::Nothing), None);
    }
    let behind = Known::Plane { facing: DVec3::NEG_Z, point: DVec3::NEG_Z };
    assert_eq!(marker_pose(&lens(), &good, 0.05, behind), None);
}

#[test]
fn a_20_mm_marker_half_a_metre_away_is_placed_better_the_more_is_known() {
    let camera = looking_at(dvec3(0.4, 0.0, 0.48), dvec3(0.2, 0.0, 0.0), DVec3::Z).unwrap();
    let mut rng = fastrand::Rng::with_seed(2);
    let mut worst = [DVec2::ZERO; 3];
    for seed in 0..30 {
        let place = dvec3(0.1 + 0.18 * rng.f64(), 0.3 * rng.f64() - 0.15, 0.025);
        let marker = DAffine3::from_rotation_translation(DQuat::from_rotation_z(rng.f64() * TAU), place);
        let corners = photographed(camera, marker, 0.02, seed);
        for (worst, known) in worst.iter_mut().zip([Known::Nothing, Known::flat(camera), Known::flat_at(camera, 0.025)])
        {
            *worst = worst.max(apart(camera * marker_pose(&lens(), &corners, 0.02, known).unwrap().best.pose, marker));
        }
    }
    println!("worst mm and degrees, knowing nothing, the facing and the plane: {worst:.2?}");
    assert!(within(worst[0], 4.0, 2.0) && within(worst[1], 2.5, 0.3) && within(worst[2], 0.1, 0.3));
}

#[test]
fn a_100_mm_wall_marker_seen_at_an_angle_places_a_camera_a_metre_away() {
    let wall = DAffine3::from_translation(DVec3::Z * 0.15) * DAffine3::from_rotation_x(FRAC_PI_2);
    let mut rng = fastrand::Rng::with_seed(3);
    let mut worst = DVec2::ZERO;
    for seed in 0..30 {
        let bearing = (20.0 + 35.0 * rng.f64()).to_radians() * if rng.bool() { 1.0 } else { -1.0 };
        let heading = DQuat::from_rotation_z(FRAC_PI_2 + bearing + 0.6 * (rng.f64() - 0.5));
        let camera =
            optical_frame(DAffine3::from_rotation_translation(heading, dvec3(bearing.sin(), -bearing.cos(), 0.1)));
        let found = marker_pose(&lens(), &photographed(camera, wall, 0.1, seed), 0.1, Known::upright(camera)).unwrap();
        worst = worst.max(apart(found.best.camera(wall), camera));
    }
    println!("worst mm and degrees: {worst:.2?}");
    assert!(within(worst, 15.0, 0.8));
}

#[test]
fn an_80_mm_marker_on_the_table_places_a_camera_half_a_metre_away() {
    let marker = DAffine3::from_translation(dvec3(0.2, 0.0, 0.0));
    let mut rng = fastrand::Rng::with_seed(4);
    let mut worst = DVec2::ZERO;
    for seed in 0..30 {
        let away =
            DQuat::from_rotation_z(rng.f64() * TAU) * DQuat::from_rotation_y((20.0 + 30.0 * rng.f64()).to_radians());
        let camera = looking_at(marker.translation + away * DVec3::Z * 0.5, dvec3(0.15, 0.05, 0.0), DVec3::Z).unwrap();
        let found = marker_pose(&lens(), &photographed(camera, marker, 0.08, seed), 0.08, Known::Nothing).unwrap();
        assert_eq!(found.rival, None);
        worst = worst.max(apart(found.best.camera(marker), camera));
    }
    println!("worst mm and degrees: {worst:.2?}");
    assert!(within(worst, 3.0, 0.3));
}
