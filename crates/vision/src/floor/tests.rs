use glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};
use reins_model::{FloorScan, Pose2};

use super::*;
use crate::render::{Paint, Scene, add_noise};
use crate::{Intrinsics, optical_frame};

const FLOOR: [u8; 3] = [140, 125, 110];
const WINDOW: Pose2 = Pose2 { x: 0.08, y: 0.05, yaw: 0.2 };

fn floor(paint: Paint) -> Scene {
    let mut scene = Scene::new(FLOOR);
    scene.add_quad(DAffine3::IDENTITY, DVec2::splat(6.0), paint);
    scene
}

/// Four views from a lens 11 cm up, which looks further down than is believed by `tilt_error` degrees.
fn look(scene: &Scene, car: Pose2, tilt_error: f64) -> (FloorScan, FloorTexture) {
    let lens = Intrinsics::from_fov(320, 240, 1.0).unwrap();
    let camera = |pan: f64, pitch: f64| {
        let turn = DAffine3::from_rotation_z(pan) * DAffine3::from_rotation_y(pitch);
        optical_frame(DAffine3::from_translation(DVec3::Z * 0.11) * turn)
    };
    let pans = [-1.2, -0.4, 0.4, 1.2];
    let render = |pan| scene.render(&lens, car.frame() * camera(pan, 0.38 + tilt_error.to_radians()));
    let pictures = pans.map(|pan| add_noise(render(pan), 6.0, (car.x + pan).to_bits()));
    let views = [0, 1, 2, 3].map(|view| FloorView { picture: &pictures[view], lens, camera: camera(pans[view], 0.38) });
    let scan = scan_floor(&views).unwrap();
    let texture = FloorTexture::new(&views, &scan);
    (scan, texture)
}

/// With something of this colour and size whose near side is at x = 0.5.
fn obstacles(colour: [u8; 3], size: [f64; 3]) -> Vec<(DVec2, f64)> {
    let mut scene = floor(Paint::Mottled { colour: FLOOR, tile: 0.1 });
    let centre = DAffine3::from_translation(dvec3(0.5 + size[0] / 2.0, 0.0, size[2] / 2.0));
    scene.add_box(centre, size.into(), Paint::Plain(colour));
    look(&scene, Pose2::default(), 0.0).0.obstacles().collect()
}

#[test]
fn a_box_of_another_hue_or_a_black_one_is_found_where_it_stands() {
    for colour in [[185, 130, 65], [60, 100, 200], [20, 20, 20], [195, 195, 180]] {
        let found = obstacles(colour, [0.2; 3]);
        assert!((20..=25).contains(&found.len()), "{found:?}");
        assert!(found.iter().all(|(at, height)| (at.x - 0.49).abs() < 0.03 && *height > 0.11), "{found:?}");
    }
}

#[test]
fn a_block_is_low_and_a_black_leg_is_no_tape() {
    let block = obstacles([60, 165, 80], [0.03; 3]);
    assert!(!block.is_empty() && block.iter().all(|(_, height)| (0.03..0.045).contains(height)), "{block:?}");
    let leg = obstacles([20, 20, 20], [0.02, 0.02, 0.4]);
    assert!(leg.iter().any(|(at, _)| at.distance(dvec2(0.5, 0.0)) < 0.04), "{leg:?}");
}

#[test]
fn a_shadow_and_tape_are_floor() {
    assert_eq!(obstacles([84, 75, 66], [0.2, 0.2, 0.001]), []);
    assert_eq!(obstacles([25, 25, 25], [2.0, 0.02, 0.0001]), []);
    assert_eq!(obstacles([25, 25, 25], [0.02, 2.0, 0.0001]), []);
}

#[test]
fn the_floors_pattern_shows_how_far_the_car_has_come_though_the_camera_is_askew() {
    for (tile, tilt_error) in [(0.1, 0.0), (0.1, 1.0), (0.025, 0.0), (0.025, -0.5)] {
        let scene = floor(Paint::Mottled { colour: FLOOR, tile });
        let before = look(&scene, Pose2::default(), tilt_error).1;
        for (x, y, yaw) in [(0.32, 0.0, 0.0), (0.2, 0.11, 1.0), (-0.2, 0.04, -0.4), (0.0, 0.0, 0.0)] {
            let (moved, guess) = (Pose2 { x, y, yaw }, Pose2 { x: x + 0.05, y: y - 0.02, yaw: yaw + 0.12 });
            let found = before.locate(&look(&scene, moved, tilt_error).1, guess, WINDOW);
            let error = found.map(|found| found.relative_to(moved));
            let is_near = error.is_some_and(|it| it.position().length() < 0.012 && it.yaw.abs() < 0.7f64.to_radians());
            assert!(is_near, "tiles of {tile}, {tilt_error} degrees, {moved:?}: {error:?}");
        }
    }
}

#[test]
fn a_plain_floor_and_one_of_planks_show_nothing() {
    let mut planks = floor(Paint::Plain(FLOOR));
    for joint in -10..10 {
        let centre = DAffine3::from_translation(DVec3::Y * f64::from(joint) * 0.13);
        planks.add_quad(centre, dvec2(6.0, 0.015), Paint::Plain([100, 89, 78]));
    }
    for scene in [floor(Paint::Plain(FLOOR)), planks] {
        let moved = Pose2 { x: 0.3, y: 0.0, yaw: 0.0 };
        assert_eq!(look(&scene, Pose2::default(), 0.0).1.locate(&look(&scene, moved, 0.0).1, moved, WINDOW), None);
    }
}
