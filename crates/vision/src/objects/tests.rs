use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};
use reins_model::{Object, SO101, Shape};

use super::*;
use crate::render::{Colour, Paint, Scene, add_noise};
use crate::{Dictionary, Intrinsics, Pixels, looking_at};

const RED: Colour = [200, 40, 40];
const BLUE: Colour = [40, 80, 200];
const NO_CLUES: Clues = Clues { arm: &[], markers: &[], block_size: 0.03, known: &[], sheet: None };

fn view_from(eye: DVec3) -> Viewpoint {
    let pose = looking_at(eye, dvec3(0.2, 0.0, 0.0), DVec3::NEG_X).unwrap();
    Viewpoint { lens: Intrinsics::from_fov(640, 480, 1.05).unwrap(), pose, table_z: 0.0 }
}

fn view() -> Viewpoint {
    view_from(dvec3(0.45, 0.0, 0.32))
}

fn block(x: f64, y: f64, bottom: f64) -> Object {
    Object {
        centre: dvec3(x, y, bottom + 0.015),
        size: DVec3::splat(0.03),
        yaw: 0.4,
        confidence: 1.0,
        ..Object::default()
    }
}

/// The simulator's table, which ends inside the picture, with these boxes on it.
fn desk(boxes: &[(&Object, Colour)]) -> Scene {
    let mut scene = Scene::new([60, 70, 90]);
    let table = DAffine3::from_translation(dvec3(0.3, 0.0, 0.0));
    scene.add_quad(table, dvec2(0.66, 1.0), Paint::Mottled { colour: [170, 135, 95], tile: 0.05 });
    boxes.iter().for_each(|(object, colour)| scene.add_box(object.pose(), object.size, Paint::Plain(*colour)));
    scene
}

fn shot(scene: &Scene, view: &Viewpoint) -> Picture {
    add_noise(scene.render(&view.lens, view.pose), 2.0, 1)
}

#[track_caller]
fn assert_shows(found: &[Object], truth: &[&Object]) {
    let is_same = |found: &Object, truth: &Object| {
        let turned = (found.yaw - truth.yaw + 0.05).rem_euclid(FRAC_PI_2) < 0.1;
        let sized = (found.size.element_sum() - truth.size.element_sum()).abs() < 0.003;
        found.shape == truth.shape && found.centre.distance(truth.centre) < 0.0015 && turned && sized
    };
    let all = truth.iter().all(|truth| found.iter().any(|found| is_same(found, truth)));
    assert!(all && found.len() == truth.len(), "{found:#?}");
}

#[test]
fn a_box_is_measured_through_any_lens_and_in_grey() {
    let brick = Object { size: dvec3(0.045, 0.02, 0.03), ..block(0.24, 0.08, 0.0) };
    let scene = desk(&[(&brick, BLUE)]);
    let lenses = [view().lens.with_radial_distortion(-0.2), view().lens.scaled_to(1280, 720).unwrap(), view().lens];
    for view in lenses.map(|lens| Viewpoint { lens, ..view() }) {
        let found = find_objects(&shot(&scene, &view), &view, &NO_CLUES);
        assert_shows(&found, &[&brick]);
        assert!(found[0].colour == "blue" && found[0].height_error < 0.002 && found[0].confidence > 0.7, "{found:?}");
    }
    assert_shows(&find_objects(&shot(&scene, &view()).grey(), &view(), &NO_CLUES), &[&brick]);
}

#[test]
fn the_arm_the_floor_a_sticker_and_a_flat_marker_are_no_objects() {
    let arm = SO101.boxes(&[0.3, -0.5, 0.4, 1.2, 0.0].into_iter().collect(), 0.5);
    let mut scene = desk(&[]);
    arm.iter().for_each(|&(pose, half)| scene.add_box(pose, half * 2.0, Paint::Plain([230, 200, 30])));
    let [sticker, marker] = [0.1, -0.1].map(|y| DAffine3::from_translation(dvec3(0.27, y, 0.0)));
    scene.add_quad(sticker * DAffine3::from_rotation_z(0.5), DVec2::splat(0.03), Paint::Plain(RED));
    scene.add_marker(marker, Dictionary::default().marker(3).unwrap(), 0.04, 0.005);
    let clues = Clues { arm: &arm, markers: &[(3, marker)], sheet: Some(DVec3::ZERO), ..NO_CLUES };
    for view in [view(), view_from(dvec3(0.3, 0.3, 0.35)), view_from(dvec3(0.35, -0.2, 0.5))] {
        assert_shows(&find_objects(&shot(&scene, &view), &view, &clues), &[]);
    }
}

#[test]
fn a_block_on_another_is_not_taken_for_a_larger_one_behind_it() {
    let (lower, upper) = (block(0.22, 0.03, 0.0), block(0.221, 0.031, 0.03));
    let picture = shot(&desk(&[(&lower, RED), (&upper, BLUE)]), &view());
    assert_shows(&find_objects(&picture, &view(), &NO_CLUES), &[&lower, &upper]);
}

#[test]
fn a_marker_at_a_poor_distance_places_its_block_and_the_one_under_it() {
    let (lower, upper) = (block(0.22, 0.03, 0.0), block(0.22, 0.03, 0.03));
    let mut scene = desk(&[(&lower, RED), (&upper, RED)]);
    let mut marker = upper.pose() * DAffine3::from_translation(DVec3::Z * 0.015);
    scene.add_marker(marker, Dictionary::default().marker(7).unwrap(), 0.02, 0.002);
    marker.translation = marker.translation.lerp(view().eye(), 0.015);
    let found = find_objects(&shot(&scene, &view()), &view(), &Clues { markers: &[(7, marker)], ..NO_CLUES });
    assert_shows(&found, &[&lower, &upper]);
    assert!(found.iter().all(|it| it.marker == (it.top() > 0.05).then_some(7)), "{found:?}");
}

#[test]
fn a_marked_block_stands_on_a_thing_of_any_height() {
    for height in [0.012, 0.016, 0.02, 0.025, 0.035, 0.04, 0.045, 0.055] {
        let stand = Object { size: dvec3(0.05, 0.05, height), ..block(0.22, 0.03, height / 2.0 - 0.015) };
        let upper = block(0.22, 0.03, height);
        let mut scene = desk(&[(&stand, BLUE), (&upper, RED)]);
        let marker = upper.pose() * DAffine3::from_translation(DVec3::Z * 0.015);
        scene.add_marker(marker, Dictionary::default().marker(7).unwrap(), 0.02, 0.002);
        let found = find_objects(&shot(&scene, &view()), &view(), &Clues { markers: &[(7, marker)], ..NO_CLUES });
        assert_shows(&found, &[&stand, &upper]);
    }
}

#[test]
fn a_known_thing_keeps_its_name_and_its_hidden_size_and_one_that_is_gone_is_dropped() {
    let named = |name: &str, object| Object { name: name.to_owned(), ..object };
    let known = [named("here", block(0.22, 0.03, 0.0)), named("gone", block(0.2, -0.08, 0.0))];
    let finger = [(DAffine3::from_translation(dvec3(0.26, 0.047, 0.07)), dvec3(0.03, 0.008, 0.005))];
    let mut scene = desk(&[(&known[0], RED)]);
    scene.add_box(finger[0].0, finger[0].1 * 2.0, Paint::Plain([230, 200, 30]));
    assert!((0.2..0.7).contains(&view().visible_share(&known[0], &finger, &known)));
    let found = find_objects(&shot(&scene, &view()), &view(), &Clues { arm: &finger, known: &known, ..NO_CLUES });
    assert_shows(&found, &[&known[0]]);
    assert_eq!(found[0].name, "here");
}

#[test]
fn a_thing_whose_foot_side_or_top_is_hidden_is_unsure_however_often_it_is_seen() {
    let post = Object { size: dvec3(0.04, 0.04, 0.06), yaw: 0.0, ..block(0.22, 0.0, 0.015) };
    let foot = (DAffine3::from_translation(dvec3(0.28, 0.0, 0.035)), dvec3(0.005, 0.08, 0.035));
    let side = (DAffine3::from_translation(dvec3(0.28, 0.04, 0.08)), dvec3(0.005, 0.03, 0.08));
    let top = (DAffine3::from_translation(dvec3(0.28, 0.0, 0.165)), dvec3(0.005, 0.08, 0.03));
    for arm in [[foot], [side], [top]] {
        let mut scene = desk(&[(&post, RED)]);
        scene.add_box(arm[0].0, arm[0].1 * 2.0, Paint::Plain([230, 200, 30]));
        let mut found = Vec::new();
        for _ in 0..2 {
            found = find_objects(&shot(&scene, &view()), &view(), &Clues { arm: &arm, known: &found, ..NO_CLUES });
            assert!(found.len() == 1 && !found[0].is_sure(), "{found:?}");
        }
    }
}

#[test]
fn a_height_that_cannot_be_seen_from_straight_above_is_unsure() {
    let (thing, view) = (block(0.2, 0.0, 0.0), view_from(dvec3(0.2, 0.0, 0.45)));
    let found = find_objects(&shot(&desk(&[(&thing, RED)]), &view), &view, &NO_CLUES);
    assert!(
        found.len() == 1 && found[0].height_error > 0.02 && found[0].top() + found[0].height_error > 0.03,
        "{found:?}"
    );
}

#[test]
fn a_thing_of_no_simple_shape_is_covered_by_what_is_found() {
    let bar =
        |yaw: f64| Object { size: dvec3(0.09, 0.008, 0.02), centre: dvec3(0.22, 0.0, 0.01), yaw, ..Object::default() };
    let bars = [0.2, 1.2, 2.3].map(bar);
    let found = find_objects(&shot(&desk(&bars.each_ref().map(|bar| (bar, RED))), &view()), &view(), &NO_CLUES);
    for end in bars.iter().flat_map(|bar| [-0.04, 0.0, 0.04].map(|x| bar.pose().transform_point3(DVec3::X * x))) {
        let covers = |it: &Object| it.distance_from_above(end.truncate()) < 0.005 && it.top() + it.height_error > 0.015;
        assert!(found.iter().any(covers), "{end} is outside {found:#?}");
    }
}

#[test]
fn no_picture_and_no_clue_makes_it_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let wild = [f64::NAN, f64::INFINITY, 0.0, -1.0, 1e9, 0.02].map(DVec3::splat);
    let arm = wild.map(|it| (DAffine3::from_translation(it), it * 0.1));
    let markers = wild.map(|it| (1, DAffine3::from_translation(it)));
    let known = wild.map(|size| Object { size, shape: Shape::Cup, ..block(0.2, 0.0, 0.0) });
    for (width, height, patch) in [(1, 1, 1), (3, 900, 1), (640, 480, 1), (640, 480, 12), (640, 480, 999)] {
        let colours: Vec<u8> = (0..9973).map(|_| rng.u8(..)).collect();
        let level = |at: usize| colours[(at / 3 / width / patch * 701 + at / 3 % width / patch * 3 + at % 3) % 9973];
        let picture = Picture::new(width, height, Pixels::Rgb, (0..width * height * 3).map(level).collect()).unwrap();
        for eye in [dvec3(0.45, 0.0, 0.32), dvec3(0.2, 0.3, 0.001), dvec3(0.3, 0.0, -0.2)] {
            let view = Viewpoint { lens: Intrinsics::from_fov(width, height, 1.0).unwrap(), ..view_from(eye) };
            for clues in
                [NO_CLUES, Clues { arm: &arm, markers: &markers, known: &known, sheet: Some(wild[0]), ..NO_CLUES }]
            {
                assert!(find_objects(&picture, &view, &clues).len() <= 32);
            }
        }
    }
}

#[test]
fn a_ray_meets_the_nearest_thing_and_a_cup_hides_only_what_is_behind_its_wall() {
    let cup = Object { shape: Shape::Cup, size: dvec3(0.1, 0.1, 0.03), ..block(0.2, 0.0, 0.0) };
    let (view, objects) = (view_from(dvec3(0.25, 0.0, 0.45)), [block(0.2, 0.0, 0.003), cup.clone()]);
    let top = dvec3(0.2, 0.0, 0.033);
    let (index, point) = view.first_hit(view.pixel(top).unwrap(), &objects).unwrap();
    assert!(index == 0 && point.distance(top) < 1e-9);
    assert!(view.on_level(view.pixel(top).unwrap(), top.z).unwrap().distance(top) < 1e-9);
    assert_eq!(view.visible_share(&objects[0], &[], &objects), 1.0);
    assert_eq!(
        view.visible_share(&objects[0], &[], &[Object { shape: Shape::Cylinder, size: cup.size.with_z(0.1), ..cup }]),
        0.0
    );
    assert_eq!(view.visible_share(&block(0.2, 0.6, 0.0), &[], &[]), 0.0);
}
