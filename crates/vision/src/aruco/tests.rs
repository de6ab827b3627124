use glam::{DAffine3, DVec3, dvec2, dvec3};

use super::*;
use crate::render::{Paint, Scene, add_noise};
use crate::{Intrinsics, Pixels, looking_at, marker_corners};

fn lens() -> Intrinsics {
    Intrinsics::from_fov(320, 240, 0.8).unwrap()
}

fn camera() -> DAffine3 {
    looking_at(dvec3(0.0, -0.25, 0.4), DVec3::ZERO, DVec3::Z).unwrap()
}

fn lying(x: f64, yaw: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::X * x) * DAffine3::from_rotation_z(yaw)
}

/// A table with markers 5 cm wide on it.
fn table(dictionary: Dictionary, markers: &[(u16, DAffine3)]) -> Scene {
    let mut scene = Scene::new([0; 3]);
    scene.add_quad(DAffine3::IDENTITY, DVec2::splat(2.0), Paint::Mottled { colour: [150, 120, 90], tile: 0.03 });
    markers.iter().for_each(|&(id, pose)| scene.add_marker(pose, dictionary.marker(id).unwrap(), 0.05, 0.008));
    scene
}

fn ids(picture: &Picture, dictionary: Dictionary) -> Vec<u16> {
    detect(picture, dictionary).iter().map(|marker| marker.id).collect()
}

fn worst_corner(lens: &Intrinsics, found: &Detection, pose: DAffine3) -> f64 {
    let truth = marker_corners(0.05).map(|corner| lens.project((camera().inverse() * pose).transform_point3(corner)));
    found.corners.iter().zip(truth).map(|(corner, truth)| corner.distance(truth.unwrap())).fold(0.0, f64::max)
}

#[test]
fn the_last_marker_of_each_dictionary_is_found_at_any_turn_within_a_fifth_of_a_pixel() {
    for (dictionary, twelfth) in Dictionary::all().zip(0..) {
        let (id, pose) = (dictionary.count() - 1, lying(0.03, f64::from(30 * twelfth).to_radians()));
        let found = detect(&table(dictionary, &[(id, pose)]).render(&lens(), camera()), dictionary);
        assert_eq!(found.iter().map(|marker| marker.id).collect::<Vec<_>>(), [id], "{dictionary}");
        let off = worst_corner(&lens(), &found[0], pose);
        assert!(off < 0.2, "{dictionary}: {off}");
    }
}

#[test]
fn a_marker_is_found_where_a_distorting_lens_shows_it() {
    let distortion = crate::Distortion::standard(&[-0.3, 0.1, 0.002, -0.001, 0.0, 0.0, 0.0, 0.0]);
    let bent = Intrinsics::new(320, 240, dvec2(300.0, 305.0), dvec2(155.0, 125.0), distortion).unwrap();
    let pose = lying(0.2, 0.4);
    let found = detect(&table(Dictionary::default(), &[(5, pose)]).render(&bent, camera()), Dictionary::default());
    assert!(worst_corner(&bent, &found[0], pose) < 0.3);
}

#[test]
fn a_marker_is_found_from_16_pixels_wide_until_it_fills_the_picture() {
    let scene = table(Dictionary::default(), &[(17, lying(0.0, 0.05))]);
    for pixels in [16.0, 24.0, 50.0, 120.0, 215.0] {
        let above = looking_at(DVec3::Z * 0.05 * lens().focal().x / pixels, DVec3::ZERO, DVec3::Y).unwrap();
        assert_eq!(ids(&scene.render(&lens(), above), Dictionary::default()), [17], "{pixels}");
    }
}

#[test]
fn twins_are_both_listed_even_after_noise_and_jpeg() {
    let markers = [(9, lying(-0.1, 0.2)), (3, lying(0.0, 1.0)), (9, lying(0.1, 2.0))];
    let picture = add_noise(table(Dictionary::default(), &markers).render(&lens(), camera()), 15.0, 1);
    assert_eq!(ids(&Picture::decode(&picture.to_jpeg(60).unwrap()).unwrap(), Dictionary::default()), [3, 9, 9]);
}

#[test]
fn a_marker_that_is_half_hidden_or_cut_off_is_not_found() {
    let markers = [(1, lying(-0.1, 0.0)), (2, lying(0.0, 0.0)), (3, lying(0.19, 0.0))];
    let mut scene = table(Dictionary::default(), &markers);
    scene.add_box(lying(0.025, 0.0), dvec3(0.05, 0.08, 0.01), Paint::Plain([20; 3]));
    assert_eq!(ids(&scene.render(&lens(), camera()), Dictionary::default()), [1]);
}

#[test]
fn markers_with_another_grid_are_not_misread() {
    let named = |name: &str| name.parse::<Dictionary>().unwrap();
    for (printed, sought) in [("5x5_50", "4x4_1000"), ("6x6_50", "4x4_1000"), ("4x4_50", "6x6_1000")] {
        for first in (0..48).step_by(3) {
            let markers = [0, 1, 2].map(|n| (first + n, lying(0.1 * f64::from(n) - 0.1, first.into())));
            let picture = table(named(printed), &markers).render(&lens(), camera());
            assert_eq!(detect(&picture, named(sought)), [], "{printed} from {first}");
        }
    }
}

#[test]
fn random_pictures_of_any_size_hold_no_marker() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let (width, height, block) = (rng.usize(1..70), rng.usize(1..70), rng.usize(1..9));
        let shades: Vec<u8> = (0..70 * 70).map(|_| rng.u8(..)).collect();
        let data = (0..width * height).map(|at| shades[at / width / block * 70 + at % width / block]).collect();
        assert_eq!(detect(&Picture::new(width, height, Pixels::Grey, data).unwrap(), Dictionary::default()), []);
    }
}
